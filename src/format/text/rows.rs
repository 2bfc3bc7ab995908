//! The rows of a file that is not text, as lines: what Hive's `TRANSFORM` gives to a script.
//!
//! Tabs separate the values, NULL is `\N`, lists and structs are JSON, and the partitions' values come last.

use anyhow::Result;

use crate::format::split::{Cutting, Split};
use crate::format::table::{ScanRequest, TableDescription, TableFormat, TableRow};
use crate::table::Value;

/// A small file with one of these extensions is assumed to be text, which saves opening it during planning.
const TEXT_EXTENSIONS: [&str; 6] = ["txt", "log", "csv", "tsv", "json", "jsonl"];

impl Split {
    /// For a job on lines: how a file that is not text may be cut, and its columns.
    pub(crate) fn inspect_rows(&mut self, is_small: bool) -> Result<Option<(Cutting, Vec<String>)>> {
        let extension = self.spec.extension();
        if self.format.is_some() || is_small && TEXT_EXTENSIONS.contains(&extension.as_str()) {
            return Ok(None);
        }
        let Some(format) = self.binary_format()? else { return Ok(None) };
        let names = format.names(self)?;
        let cutting = format.inspect(self, &ScanRequest::whole(&TableDescription::of_text(names.clone())))?;
        Ok(Some((cutting, names)))
    }

    /// Calls `each` with every row's line. Its offset is the split's plus the length of the lines before it.
    pub(super) fn rows_as_lines(
        &mut self,
        format: &dyn TableFormat,
        each: &mut dyn FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut names = match &self.spec.file.columns {
            Some(names) => names.to_vec(),
            None => format.names(self)?,
        };
        let mut partitions = Vec::new();
        for partition in self.spec.partitions() {
            names.retain(|name| !name.eq_ignore_ascii_case(&partition.name));
            write_value(partition.value.as_deref().map_or(Value::Null, Value::Text), &mut partitions);
        }
        let (table, mut line, mut offset) = (TableDescription::of_text(names), Vec::new(), self.spec.start);
        // A line is one more copy of its row, and its escapes may double it.
        self.reading.budget_bytes /= 2;
        format.records(self, &ScanRequest::whole(&table), &mut |TableRow { batch, row, .. }| {
            line.clear();
            batch.columns.iter().flatten().for_each(|column| write_value(column.get(row), &mut line));
            line.extend_from_slice(&partitions);
            let start = offset;
            offset += line.len() as u64;
            line.pop();
            each(start, &line)
        })
    }
}

/// Appends a value and a tab. A tab or line end within the value would break the row, and so is escaped.
fn write_value(value: Value, line: &mut Vec<u8>) {
    match value {
        Value::Text(text) => {
            for &byte in text {
                match byte {
                    b'\t' => line.extend_from_slice(b"\\t"),
                    b'\n' => line.extend_from_slice(b"\\n"),
                    b'\r' => line.extend_from_slice(b"\\r"),
                    _ => line.push(byte),
                }
            }
        }
        _ => line.extend_from_slice(b"\\N"),
    }
    line.push(b'\t');
}
