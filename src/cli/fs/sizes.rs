//! `-du` and `-count`: the bytes, files and folders below a path.

use anyhow::Result;

use super::item::Item;
use super::{Options, Shell};
use crate::storage::Quotas;

#[derive(Default)]
struct Totals {
    folders: u64,
    files: u64,
    bytes: u64,
    /// With every replica.
    stored_bytes: u64,
}

impl Totals {
    fn of(item: &Item) -> Result<Self> {
        let mut totals = Self::default();
        totals.add(item)?;
        Ok(totals)
    }

    fn add(&mut self, item: &Item) -> Result<()> {
        let status = item.existing()?;
        if status.is_dir {
            self.folders += 1;
            return item.descend()?.iter().try_for_each(|child| self.add(child));
        }
        self.files += 1;
        self.bytes += status.len;
        self.stored_bytes += status.len * u64::from(status.replication);
        Ok(())
    }
}

pub(super) fn count_files(item: &Item) -> Result<u64> {
    Ok(Totals::of(item)?.files)
}

pub(super) fn du(shell: &mut Shell, options: &Options) -> Result<()> {
    let mut rows = Vec::new();
    if options.has("-v") {
        rows.push(["SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"].map(String::from));
    }
    shell.each(&options.paths(), |shell, item| {
        let items = if item.is_dir() && !options.has("-s") { item.children()? } else { vec![item.clone()] };
        items.iter().try_for_each(|item| {
            shell.attempt(|_| {
                let totals = Totals::of(item)?;
                rows.push([
                    show(totals.bytes, options),
                    show(totals.stored_bytes, options),
                    item.to_string(),
                ]);
                Ok(())
            })
        })
    })?;
    let [size_width, stored_width] =
        [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    rows.iter().try_for_each(|[size, stored, path]| {
        shell.print(format_args!("{size:size_width$}  {stored:stored_width$}  {path}"))
    })
}

pub(super) fn count(shell: &mut Shell, options: &Options) -> Result<()> {
    let line = |quotas: [&str; 4], counts: [&str; 3], path: &str| {
        let ([names, names_left, space, space_left], [folders, files, bytes]) = (quotas, counts);
        let quotas = format!("{names:>12} {names_left:>15} {space:>15} {space_left:>15} ");
        let counts = format!("{folders:>12} {files:>12} {bytes:>18} ");
        match (options.has("-q"), options.has("-u")) {
            (true, _) => quotas + &counts + path,
            (false, true) => quotas + path,
            (false, false) => counts + path,
        }
    };
    if options.has("-v") {
        let quotas = ["QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA"];
        shell.print(line(quotas, ["DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE"], "PATHNAME"))?;
    }
    shell.each(&options.operands, |shell, item| {
        let totals = Totals::of(item)?;
        let [folders, files, bytes] =
            [totals.folders, totals.files, totals.bytes].map(|count| show(count, options));
        let quotas =
            if options.has("-q") || options.has("-u") { item.location.quotas()? } else { Quotas::default() };
        let quota_and_rest = |quota: Option<u64>, used: u64| match quota {
            Some(quota) if used > quota => {
                [show(quota, options), format!("-{}", show(used - quota, options))]
            }
            Some(quota) => [show(quota, options), show(quota - used, options)],
            None => ["none".into(), "inf".into()],
        };
        let [names, names_left] = quota_and_rest(quotas.names, totals.folders + totals.files);
        let [space, space_left] = quota_and_rest(quotas.bytes, totals.stored_bytes);
        shell.print(line(
            [&names, &names_left, &space, &space_left],
            [&folders, &files, &bytes],
            &item.to_string(),
        ))
    })
}

/// A number in full, or under `-h` in Hadoop's short form.
pub(super) fn show(number: u64, options: &Options) -> String {
    if options.has("-h") { short_form(number) } else { number.to_string() }
}

/// `1023`, `4 K`, `1.4 M`: a whole number only if it is exact, and halves round up.
fn short_form(number: u64) -> String {
    let number = u128::from(number);
    let units = ["K", "M", "G", "T", "P", "E"].into_iter().zip((1..).map(|power| 1u128 << (10 * power)));
    for (letter, unit) in units.filter(|_| number >= 1024) {
        let tenths = (number * 10 + unit / 2) / unit;
        match tenths / 10 {
            1024.. => {}
            whole if number % unit == 0 => return format!("{whole} {letter}"),
            whole => return format!("{whole}.{} {letter}", tenths % 10),
        }
    }
    number.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_forms_are_hadoops() {
        for (number, text) in [
            (1023, "1023"),
            (1024, "1 K"),
            (1025, "1.0 K"),
            (1280, "1.3 K"),
            ((1 << 20) - 1, "1.0 M"),
            (u64::MAX, "16.0 E"),
        ] {
            assert_eq!(short_form(number), text);
        }
    }
}
