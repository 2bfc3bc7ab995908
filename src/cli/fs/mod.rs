//! `mr fs`: Hadoop's file commands, with its flags, output and statuses, since scripts parse them.
//!
//! A command goes on after a path fails, and then ends with status 1. Bad usage is 255, as in Hadoop.

mod change;
mod copy;
mod item;
mod list;
mod mode;
mod options;
mod shell;
mod show;
mod sizes;

use anyhow::Result;
use clap::Args;

use super::exit::Exit;
use super::generic::Generic;
use super::{Caller, console, keys};
use crate::api::{Config, Key, Usage};
use options::Options;
use shell::Shell;

const BAD_USAGE: u8 = 255;

/// The settings that the file commands read.
pub(super) const KEYS: &[Key] = &[change::SAFE_FILES];

/// List, copy, print and remove files, as `hadoop fs` does
#[derive(Args)]
#[command(disable_help_flag = true, after_help = overview())]
pub(super) struct Fs {
    /// Generic options, a command such as -ls, and its arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<String>,
}

impl Fs {
    pub fn run(self, caller: &Caller) -> Result<()> {
        let (generic, args) = Generic::extract(&self.args)?;
        let config = generic.config(&caller.base)?;
        generic.defines.iter().filter_map(|(key, _)| keys::doubt(key, &[])).for_each(console::warn);
        crate::storage::umask::adopt(&config)?;
        match run(&args, &config) {
            0 => Ok(()),
            status => Err(Exit(status).into()),
        }
    }
}

struct Command {
    name: &'static str,
    /// Flags in brackets, then operands. [`Options::parse`] reads the grammar from it.
    usage: &'static str,
    about: &'static str,
    run: fn(&mut Shell, &Options) -> Result<()>,
}

const fn command(
    name: &'static str,
    usage: &'static str,
    about: &'static str,
    run: fn(&mut Shell, &Options) -> Result<()>,
) -> Command {
    Command { name, usage, about, run }
}

const PUT: &str = "[-f] [-p] [-l] [-d] [-t <threads>] [-q <queue>] <localsrc> ... [<dst>]";
const GET: &str = "[-f] [-p] [-crc] [-ignoreCrc] [-t <threads>] [-q <queue>] <src> ... [<localdst>]";
const NO_EFFECT: &str = "Has no effect where mr stands in for HDFS, and is refused elsewhere";

#[rustfmt::skip]
const COMMANDS: &[Command] = &[
    command("appendToFile", "<localsrc> ... <dst>", "Add local files, or stdin (-), to a file", copy::append),
    command("cat", "[-ignoreCrc] <src> ...", "Print files", show::cat),
    command("chgrp", "[-R] <group> <path> ...", NO_EFFECT, change::pass_over),
    command("chmod", "[-R] <mode> <path> ...", "Set permissions: 755, g+w", change::chmod),
    command("chown", "[-R] <owner> <path> ...", NO_EFFECT, change::pass_over),
    command("copyFromLocal", PUT, "The same as -put", copy::put),
    command("copyToLocal", GET, "The same as -get", copy::get),
    command("count", "[-q] [-u] [-h] [-v] [-x] <path> ...", "Count folders, files and bytes", sizes::count),
    command("cp", "[-f] [-p[topax]] [-d] [-t <threads>] [-q <queue>] <src> ... <dst>",
        "Copy; -f replaces files, -p keeps times and permissions", copy::cp),
    command("du", "[-s] [-h] [-v] [-x] [<path> ...]", "Show sizes; -s sums each path", sizes::du),
    command("get", GET, "Copy to this machine; -f replaces files, -crc writes checksums", copy::get),
    command("getmerge", "[-nl] [-skip-empty-file] <src> ... <localdst>",
        "Join files, in name order, into one on this machine", copy::getmerge),
    command("head", "<file>", "Print a file's first kilobyte", show::head),
    command("help", "[<command> ...]", "Describe commands", help),
    command("ls", "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]",
        "List; -R goes into folders, -C gives paths alone, -t and -S sort by time and size", list::ls),
    command("mkdir", "[-p] <path> ...", "Make folders; -p makes parents too", change::mkdir),
    command("moveFromLocal", PUT, "Like -put, then remove the source", copy::move_from_local),
    command("mv", "<src> ... <dst>", "Move within one file system", copy::mv),
    command("put", PUT, "Copy from this machine, or from stdin (-); -f replaces files", copy::put),
    command("rm", "[-f] [-r] [-R] [-skipTrash] [-safely] <src> ...",
        "Remove, into the trash if there is one; -r takes folders, -f passes over what is missing, -safely asks first", change::rm),
    command("rmdir", "[--ignore-fail-on-non-empty] <dir> ...", "Remove empty folders", change::rmdir),
    command("setrep", "[-R] [-w] <copies> <path> ...", NO_EFFECT, change::pass_over),
    command("stat", "[<format>] <path> ...", "Print %a %A %b %F %g %n %o %r %u %x %X %y %Y of each path", list::stat),
    command("tail", "[-f] [-s <milliseconds>] <file>", "Print a file's last kilobyte; -f follows it", show::tail),
    command("test", "[-d] [-e] [-f] [-s] [-w] [-r] [-z] <path>",
        "Status 0 if it is a folder, exists, is a file, is not empty, is writable, readable or empty", list::test),
    command("text", "[-ignoreCrc] <src> ...", "Print files, decompressing them and decoding SequenceFiles", show::text),
    command("touch", "[-c] <path> ...", "Set the times of files to now, making those that are missing", change::touch),
    command("touchz", "<path> ...", "Make empty files", change::touchz),
    command("usage", "[<command> ...]", "The same as -help", help),
];

/// Old names, with the command and flag that each stands for, and how Hadoop's warning spells those.
const DEPRECATED: [(&str, &str, &str, &str); 3] =
    [("dus", "du", "-s", "du -s"), ("lsr", "ls", "-R", "ls -R"), ("rmr", "rm", "-r", "-rm -r")];

/// Runs the command in `args`, such as `-ls -R /`, and gives the exit status.
fn run(args: &[String], config: &Config) -> u8 {
    let Some((first, rest)) = args.split_first() else {
        console::relay(overview().as_bytes());
        return BAD_USAGE;
    };
    let typed = match first.as_str() {
        "-h" | "--help" => "help",
        first => first.strip_prefix('-').unwrap_or_default(),
    };
    let mut args = rest.to_vec();
    let mut name = typed;
    if let Some((_, current, flag, spelled)) = DEPRECATED.into_iter().find(|(old, ..)| *old == typed) {
        console::say(format_args!("{typed}: DEPRECATED: Please use '{spelled}' instead."));
        name = current;
        args.insert(0, flag.into());
    }
    let Some(command) = find(name) else {
        console::say(format_args!("{first}: Unknown command"));
        if find(first).is_some() {
            console::say(format_args!("Did you mean -{first}?  This command begins with a dash."));
        }
        console::relay(overview().as_bytes());
        return BAD_USAGE;
    };
    let mut shell = Shell::new(typed, config);
    match Options::parse(command.usage, &args).and_then(|options| (command.run)(&mut shell, &options)) {
        Err(error) if error.is::<Usage>() => {
            console::say(format_args!("{first}: {error:#}\n{}", synopsis(command)));
            BAD_USAGE
        }
        outcome => shell.finish(outcome),
    }
}

fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == name)
}

fn synopsis(command: &Command) -> String {
    format!("Usage: hadoop fs [generic options] -{} {}", command.name, command.usage)
}

fn overview() -> String {
    let lines = COMMANDS
        .iter()
        .map(|Command { name, usage, about, .. }| format!("  -{name} {usage}\n      {about}\n"));
    format!(
        "Usage: hadoop fs [generic options] COMMAND, where COMMAND is one of:\n{}",
        lines.collect::<String>()
    )
}

fn help(shell: &mut Shell, options: &Options) -> Result<()> {
    if options.operands.is_empty() {
        return shell.print(overview().trim_end());
    }
    for name in &options.operands {
        match find(name.trim_start_matches('-')) {
            Some(command) => shell.print(format_args!("{}\n  {}", synopsis(command), command.about))?,
            None => shell.attempt(|_| anyhow::bail!("`{name}': Unknown command"))?,
        }
    }
    Ok(())
}
