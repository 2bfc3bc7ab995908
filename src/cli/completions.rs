//! `mr completions SHELL`: prints the script that completes `mr`'s commands and options in that shell.

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;

use super::{Caller, console, help};

/// Print a script that completes commands, jobs and options in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  mr completions bash > ~/.local/share/bash-completion/completions/mr")]
pub(super) struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, caller: &Caller) -> Result<()> {
        let mut script = Vec::new();
        let jobs = || PossibleValuesParser::new(caller.jobs.iter().map(|job| job.name));
        let mut command = caller.command().mut_subcommands(|command| {
            command.mut_args(|arg| match arg.get_id().as_str() {
                "job" => arg.value_parser(jobs()),
                "topic" => arg.value_parser(PossibleValuesParser::new(help::topics(caller))),
                _ => arg,
            })
        });
        clap_complete::generate(self.shell, &mut command, &caller.program, &mut script);
        console::print(script)
    }
}
