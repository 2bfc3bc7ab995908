//! `mr help [JOB | COMMAND | keys | functions]`: describes a job, a command, the shared keys or SQL's functions.

use std::collections::BTreeSet;

use anyhow::Result;
use clap::Args;

use super::{Caller, console, dispatch, keys, suggest};
use crate::api::{Key, usage};
use crate::runtime::Definition;

/// Say what a job computes and which keys it reads, or how to use a command
#[derive(Args)]
pub(super) struct Help {
    /// A job, a command, `keys` for the keys that all jobs share, or `functions` for SQL's functions
    topic: Option<String>,
}

impl Help {
    pub fn run(self, caller: &Caller) -> Result<()> {
        let Some(topic) = self.topic else { return dispatch(caller, &["--help".into()]) };
        let is_command = caller.command().find_subcommand(&topic).is_some();
        match caller.job(&topic) {
            Ok(job) => console::print(of_job(job, &caller.program, is_command)),
            Err(_) if is_command => dispatch(caller, &[topic, "--help".into()]),
            Err(_) if topic == "keys" => {
                let topics: Vec<_> =
                    keys::by_topic().map(|(topic, keys)| format!("{topic}:\n{}", table(&keys))).collect();
                console::print(topics.join("\n"))
            }
            #[cfg(feature = "sql")]
            Err(_) if topic == "functions" => console::print(crate::sql::function_list()),
            Err(no_job) => Err(suggest::nearest(&topic, topics(caller).iter().map(String::as_str))
                .map_or(no_job, |meant| usage!("there is no help on {topic:?}: did you mean {meant}?"))),
        }
    }
}

/// All that there is help on.
pub(super) fn topics(caller: &Caller) -> BTreeSet<String> {
    let command = caller.command();
    let commands = command.get_subcommands().filter(|command| !command.is_hide_set());
    let jobs = caller.jobs.iter().map(|job| job.name);
    let lists = ["keys"].into_iter().chain(cfg!(feature = "sql").then_some("functions"));
    jobs.chain(commands.map(clap::Command::get_name)).chain(lists).map(str::to_owned).collect()
}

fn of_job(job: &Definition, program: &str, is_command_too: bool) -> String {
    let Definition { name, about, keys, .. } = job;
    let keys = if keys.is_empty() {
        "It has no keys of its own.\n".into()
    } else {
        format!("Keys:\n{}", table(keys))
    };
    let command = if is_command_too {
        format!("`{program} {name} --help` describes the command of this name.\n")
    } else {
        String::new()
    };
    format!(
        "{}\n\nUsage: {program} run {name} [-D KEY=VALUE]... [OPTIONS] IN... OUT\n\n{keys}\n\
        `{program} help run` lists the options, and `{program} help keys` the keys that all jobs share.\n{command}",
        about.trim_end()
    )
}

fn table(keys: &[Key]) -> String {
    keys.iter().map(keys::describe).map(|(head, about)| format!("  {head}\n      {about}\n")).collect()
}
