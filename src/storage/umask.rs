//! The umask: the permission bits that are cleared on new files.

use anyhow::Result;
use rustix::fs::Mode;

use crate::api::{Config, Key, Setting};

pub(crate) const UMASK: Key = Key::new(
    "fs.permissions.umask-mode",
    "022",
    "What new files may not do, as 027 or u=rwx,g=rx,o=; if unset, the shell's umask holds on this machine",
);

const ALL: u32 = 0o777;

pub(super) struct Umask(pub u32);

impl Setting for Umask {
    const EXPECTED: &str = "a mask such as 022 or u=rwx,g=rx,o=";

    /// Octal digits name what is forbidden, and letters what is allowed.
    fn parse(text: &str) -> Option<Self> {
        if let Ok(mask) = u32::from_str_radix(text.trim(), 8) {
            return (mask <= ALL).then_some(Self(mask));
        }
        let bits = |letters: &str, table: &[(char, u32)]| {
            letters
                .chars()
                .try_fold(0, |bits, letter| Some(bits | table.iter().find(|row| row.0 == letter)?.1))
        };
        let allow = |allowed: u32, clause: &str| {
            let (who, rest) = clause.split_at(clause.find(['=', '+', '-'])?);
            let who = bits(who, &[('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', ALL)])?;
            let who = if who == 0 { ALL } else { who };
            let what = who & bits(&rest[1..], &[('r', 0o444), ('w', 0o222), ('x', 0o111)])?;
            Some(match &rest[..1] {
                "+" => allowed | what,
                "-" => allowed & !what,
                _ => allowed & !who | what,
            })
        };
        text.split(',').map(str::trim).try_fold(0, allow).map(|allowed| Self(ALL & !allowed))
    }
}

/// Makes the key, if it is set, the process's own mask, since Hadoop applies it to the machine's files too.
pub(crate) fn adopt(config: &Config) -> Result<()> {
    if let Some(Umask(mask)) = config.get(UMASK.name)? {
        rustix::process::umask(Mode::from_bits_truncate(mask as _));
    }
    Ok(())
}
