//! `-ls`, `-stat` and `-test`: the commands that show a path's metadata.

use std::cmp::Reverse;
use std::time::SystemTime;

use anyhow::{Result, bail};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rustix::fs::Access;

use super::item::{Item, MISSING};
use super::{Options, Shell, mode, sizes};
use crate::api::usage;
use crate::storage::{self, Status};

pub(super) fn ls(shell: &mut Shell, options: &Options) -> Result<()> {
    let mut listing = Listing { options, zone: TimeZone::system(), widths: [3, 0, 0, 10] };
    shell.each(&options.paths(), |shell, item| {
        if item.is_dir() && !options.has("-d") {
            listing.folder(shell, item.children()?)
        } else {
            listing.widen(item.existing()?);
            listing.line(shell, item)
        }
    })
}

struct Listing<'a> {
    options: &'a Options,
    zone: TimeZone,
    /// Of the replication, owner, group and size. They only ever grow, as in Hadoop.
    widths: [usize; 4],
}

impl Listing<'_> {
    fn folder(&mut self, shell: &mut Shell, mut items: Vec<Item>) -> Result<()> {
        let recursive = self.options.has("-R");
        if !(recursive || items.is_empty() || self.options.has("-C")) {
            shell.print(format_args!("Found {} items", items.len()))?;
        }
        if self.options.has("-t") {
            items.sort_by_key(|item| Reverse(item.status.as_ref().map(|status| self.time(status))));
        } else if self.options.has("-S") {
            items.sort_by_key(|item| Reverse(item.status.as_ref().map(|status| status.len)));
        }
        if self.options.has("-r") {
            items.reverse();
        }
        items.iter().flat_map(|item| &item.status).for_each(|status| self.widen(status));
        for item in &items {
            self.line(shell, item)?;
            if recursive && item.is_dir() {
                shell.attempt(|shell| self.folder(shell, item.descend()?))?;
            }
        }
        Ok(())
    }

    fn widen(&mut self, status: &Status) {
        let cells = [
            status.replication.to_string(),
            status.owner.to_string(),
            status.group.to_string(),
            status.len.to_string(),
        ];
        for (width, cell) in self.widths.iter_mut().zip(cells) {
            *width = cell.chars().count().max(*width);
        }
    }

    fn line(&self, shell: &mut Shell, item: &Item) -> Result<()> {
        let mut path = item.to_string();
        if self.options.has("-q") {
            path = path.replace(char::is_control, "?");
        }
        if self.options.has("-C") {
            return shell.print(path);
        }
        let status @ Status { owner, group, .. } = item.existing()?;
        let (kind, copies) =
            if status.is_dir { ('d', "-".into()) } else { ('-', status.replication.to_string()) };
        let permission = mode::letters(status.permission);
        let size = sizes::show(status.len, self.options);
        let time = Timestamp::try_from(self.time(status))?
            .to_zoned_datetime(self.zone.clone())
            .strftime("%Y-%m-%d %H:%M");
        let [copies_width, owner_width, group_width, size_width] = self.widths;
        shell.print(format_args!(
            "{kind}{permission} {copies:>copies_width$} {owner:owner_width$} {group:group_width$} \
             {size:>size_width$} {time} {path}"
        ))
    }

    fn time(&self, status: &Status) -> SystemTime {
        if self.options.has("-u") { status.accessed } else { status.modified }
    }
}

pub(super) fn stat(shell: &mut Shell, options: &Options) -> Result<()> {
    let (format, paths) = match &options.operands[..] {
        [format, paths @ ..] if format.contains('%') && !paths.is_empty() => (format.as_str(), paths),
        paths => ("%y", paths),
    };
    shell.each(paths, |shell, item| {
        let status = item.existing()?;
        let mut line = String::new();
        let mut letters = format.chars();
        while let Some(letter) = letters.next() {
            match (letter == '%').then(|| letters.next()).flatten() {
                Some(code) => line += &stat_field(code, status)?,
                None => line.push(letter),
            }
        }
        shell.print(line)
    })
}

fn stat_field(code: char, status: &Status) -> Result<String> {
    let time =
        || Timestamp::try_from(if matches!(code, 'x' | 'X') { status.accessed } else { status.modified });
    Ok(match code {
        'a' => format!("{:o}", status.permission),
        'A' => mode::letters(status.permission),
        'b' => status.len.to_string(),
        'F' => if status.is_dir { "directory" } else { "regular file" }.into(),
        'g' => status.group.to_string(),
        'n' => status.location.name().into(),
        'o' => if status.is_dir { 0 } else { status.block_bytes }.to_string(),
        'r' => if status.is_dir { 0 } else { status.replication }.to_string(),
        'u' => status.owner.to_string(),
        'x' | 'y' => time()?.strftime("%Y-%m-%d %H:%M:%S").to_string(),
        'X' | 'Y' => time()?.as_millisecond().to_string(),
        other => other.into(),
    })
}

pub(super) fn test(shell: &mut Shell, options: &Options) -> Result<()> {
    let flag = match options.flags()[..] {
        [flag] => flag,
        [] => bail!(usage!("No test flag given")),
        _ => bail!(usage!("Only one test flag is allowed")),
    };
    shell.each(&options.operands, |shell, item| {
        if item.status.is_none() && storage::is_pattern(&options.operands[0]) {
            bail!(item.fault(MISSING));
        }
        shell.failed |= !item.status.as_ref().is_some_and(|status| passes(flag, status));
        Ok(())
    })
}

fn passes(flag: &str, status: &Status) -> bool {
    match flag {
        "-d" => status.is_dir,
        "-f" => !status.is_dir && !status.is_dangling,
        "-s" => status.len > 0,
        "-z" => status.len == 0,
        "-r" => is_allowed(status, Access::READ_OK),
        "-w" => is_allowed(status, Access::WRITE_OK),
        _ => !status.is_dangling,
    }
}

/// A cluster alone knows the user's groups, so there the group's bits do not count.
fn is_allowed(status: &Status, access: Access) -> bool {
    match status.location.local_path() {
        Some(path) => rustix::fs::access(path, access).is_ok(),
        None => {
            let is_owner = status.owner.to_string() == storage::Account::current_name();
            let bits = if is_owner { status.permission >> 6 } else { status.permission };
            bits & if access == Access::READ_OK { 0o4 } else { 0o2 } != 0
        }
    }
}
