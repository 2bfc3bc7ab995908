//! Records, groups and written lines, as a trace shows them.

use anyhow::Result;

use super::transcript::Section;
use crate::inspect::text::{count, readable};
use crate::runtime::Program;
use crate::shuffle::OwnedRecord;

/// A line of the trace for each line that was written to the part, or to the output with this `name`.
pub(super) fn written<'a>(
    program: &'a dyn Program,
    name: Option<&'a str>,
    bytes: &'a [u8],
) -> impl Iterator<Item = String> {
    let records = program.show_records(bytes).filter(|_| name.is_none());
    let lines =
        bytes[..if records.is_some() { 0 } else { bytes.len() }].split_inclusive(|&byte| byte == b'\n');
    let records = records.into_iter().flatten().map(|record| format!("writes {}", readable(record)));
    records.chain(lines.map(move |line| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        match name {
            Some(name) => format!("writes to {}: {}", readable(name), readable(line)),
            None => format!("writes {}", readable(program.show_line(line))),
        }
    }))
}

/// Quotes text that would otherwise be hard to see: empty text, and text with white space at an end.
fn field(text: String) -> String {
    let is_plain = !text.is_empty() && text.trim() == text;
    if is_plain { readable(text) } else { format!("\"{}\"", readable(text)) }
}

pub(super) fn pair(program: &dyn Program, record: &OwnedRecord) -> String {
    format!("{} => {}", field(program.show_key(&record.key)), field(program.show_value(&record.value)))
}

fn values(program: &dyn Program, records: &[OwnedRecord]) -> String {
    let values: Vec<_> = records.iter().map(|record| field(program.show_value(&record.value))).collect();
    format!("[{}]", values.join(" | "))
}

/// A combiner may drop a key or make one up, so the keys of both sides are shown.
pub(super) fn show_combined<'a>(
    program: &dyn Program,
    mut before: &'a [OwnedRecord],
    mut after: &'a [OwnedRecord],
    section: &Section,
) -> Result<()> {
    while let Some(key) = before.first().into_iter().chain(after.first()).map(|record| &record.key).min() {
        let [taken, made] = [&mut before, &mut after].map(|records| {
            let (own, rest) = records.split_at(records.partition_point(|record| record.key == *key));
            *records = rest;
            values(program, own)
        });
        section.step(&format!("{} => {taken} becomes {made}", field(program.show_key(key))))?;
    }
    Ok(())
}

pub(super) fn show_group(program: &dyn Program, group: &[OwnedRecord], section: &Section) -> Result<()> {
    let key = field(program.show_key(&group[0].key));
    if group.iter().all(|record| record.key == group[0].key) {
        return section.step(&format!("group {key} => {}", values(program, group)));
    }
    section.step(&format!("group of {}", count(group.len() as u64, "record")))?;
    group.iter().try_for_each(|record| section.result(&format!("reads {}", pair(program, record))))
}
