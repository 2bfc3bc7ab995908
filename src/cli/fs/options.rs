//! A file command's flags and operands, read by the grammar in its usage line.
//!
//! These are not options as clap knows them: a flag is one dash and a whole word, flags do not join (`-lR`),
//! and they end at the first operand.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::api::usage;

pub(super) struct Options {
    flags: BTreeMap<String, String>,
    pub operands: Vec<String>,
}

impl Options {
    /// In `usage`, `[-f]` is a flag and `[-t <n>]` one with a value; `[-p[abc]]` may have those letters as its value.
    /// `<a>` is an operand, `[<a>]` an optional one, and `...` allows any more.
    pub fn parse(usage: &str, args: &[String]) -> Result<Self> {
        let mut flags = BTreeMap::new();
        let mut args = args.iter().peekable();
        while let Some(arg) = args.next_if(|arg| arg.starts_with('-') && arg.len() > 1) {
            if arg == "--" {
                break;
            } else if usage.contains(&format!("[{arg}]")) {
                flags.insert(arg.clone(), String::new());
            } else if usage.contains(&format!("[{arg} <")) {
                let value = args.next().ok_or_else(|| usage!("Option {arg} needs a value"))?;
                flags.insert(arg.clone(), value.clone());
            } else if let Some(flag) = flag_with_letters(usage, arg) {
                flags.insert(flag.into(), arg[flag.len()..].into());
            } else {
                bail!(usage!("Illegal option {arg}"));
            }
        }
        let operands: Vec<_> = args.cloned().collect();
        let count = operands.len();
        let least = usage.split(' ').filter(|word| word.starts_with('<') && word.ends_with('>')).count();
        if count < least {
            bail!(usage!("Not enough arguments: expected {least} but got {count}"));
        }
        if count > least && !usage.contains("...") {
            bail!(usage!("Too many arguments: expected {least} but got {count}"));
        }
        Ok(Self { flags, operands })
    }

    pub fn of_flags(flags: &[&str]) -> Self {
        Self { flags: flags.iter().map(|&flag| (flag.into(), String::new())).collect(), operands: Vec::new() }
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains_key(flag)
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.flags.get(flag).map(String::as_str)
    }

    pub fn flags(&self) -> Vec<&str> {
        self.flags.keys().map(String::as_str).collect()
    }

    /// The operands, or the current folder if there are none.
    pub fn paths(&self) -> Vec<String> {
        if self.operands.is_empty() { vec![".".into()] } else { self.operands.clone() }
    }

    /// All operands but the last, and the last. A lone operand is a source, to go to the current folder.
    pub fn sources_and_destination(&self) -> (&[String], &str) {
        match &self.operands[..] {
            [sources @ .., destination] if !sources.is_empty() => (sources, destination),
            sources => (sources, "."),
        }
    }
}

fn flag_with_letters<'a>(usage: &str, arg: &'a str) -> Option<&'a str> {
    let (flag, letters) = arg.split_at_checked(2)?;
    let (allowed, _) = usage.split_once(&format!("[{flag}["))?.1.split_once(']')?;
    letters.chars().all(|letter| allowed.contains(letter)).then_some(flag)
}
