//! Hive's layout of an output: a folder such as `dt=2024-05-01/country=NO` for each value of some columns.
//!
//! A stage that is to write partitions writes a SequenceFile in their place. Each key is a row's folder, and each
//! value its other columns, as [`sortable`] encodes them. The runtime adds a stage that shuffles these by folder. So
//! one file is open at a time, however many partitions there are, and each partition is one file.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::api::{Binary, Config, Field, Key, usage};
use crate::format::sequence;
use crate::format::writer::{Buffer, Framing, PartFile, PartWriter, Record, Schema, Setup, Writer};
use crate::table::{Batch, Value, sortable};

pub(crate) const PARTITION_BY: Key = Key::new(
    "mr.output.partition.by",
    "",
    "The columns whose values name the output's folders, as --partition-by sets them.",
);

const NULL_PARTITION: &[u8] = b"__HIVE_DEFAULT_PARTITION__";
/// What Hive escapes, beside control characters.
const ESCAPED: &str = "\"#%'*/:=?\\{[]^";
const MOST_NAME_BYTES: usize = 255;
/// A row may take the budget over this, as it is copied several times on its way.
const ROW_SHARE: usize = 6;

/// Which columns of a schema name the folders.
pub(crate) struct PartitionColumns {
    schema: Schema,
    /// From the outermost folder inwards.
    columns: Vec<usize>,
}

impl PartitionColumns {
    /// `None` unless the settings ask for partitions.
    pub fn new(schema: &Schema, config: &Config) -> Result<Option<Self>> {
        let list = config.get_or(PARTITION_BY.name, String::new())?;
        if list.trim().is_empty() {
            return Ok(None);
        }
        let (all, mut columns) = (schema.columns(), Vec::new());
        for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            let mut named = (0..all.len()).filter(|&index| all[index].name.eq_ignore_ascii_case(name));
            let Some(index) = named.next() else {
                let names = schema.unique_names().join(", ");
                return Err(usage!("cannot partition by {name:?}: the output's columns are {names}"));
            };
            // The folder would overrule the other as it is read back.
            ensure!(
                named.next().is_none(),
                usage!("cannot partition by {name}: two columns have that name, so rename one")
            );
            let of = all[index].of;
            ensure!(!columns.contains(&index), usage!("cannot partition by {name} twice"));
            ensure!(!of.is_nested(), usage!("cannot partition by {name}: its type is {of}"));
            columns.push(index);
        }
        ensure!(columns.len() < all.len(), usage!("cannot partition by every column: the files need one"));
        Ok(Some(Self { schema: schema.clone(), columns }))
    }

    /// The schema of the files in the folders.
    pub fn remainder(&self) -> Schema {
        self.schema.without(&self.columns)
    }

    pub(super) fn into_writer(self, config: &Config) -> Result<Arc<dyn Writer>> {
        let pairs = Schema::of::<Binary, Binary>();
        let file = (sequence::output::WRITER.new)(Setup { schema: &pairs, config, codec: None })?;
        let places = 0..self.schema.columns().len();
        let depths = places.map(|index| self.columns.iter().position(|&column| column == index)).collect();
        let most_row_bytes = config.budget_bytes()? / ROW_SHARE;
        Ok(Arc::new(PartitionWriter { partitioning: self, depths, pairs, file, most_row_bytes }))
    }
}

/// Writes each row under the name of its folder.
struct PartitionWriter {
    partitioning: PartitionColumns,
    /// For each column that names a folder, how deeply that folder is nested.
    depths: Vec<Option<usize>>,
    pairs: Schema,
    file: Arc<dyn Writer>,
    most_row_bytes: usize,
}

/// The row that is being encoded.
#[derive(Default)]
struct Pending {
    /// The text of each partition column, and whether it is NULL.
    texts: Vec<(Vec<u8>, bool)>,
    folder: Vec<u8>,
    others: Vec<u8>,
}

impl PartitionWriter {
    fn pending(&self) -> Pending {
        Pending { texts: vec![Default::default(); self.partitioning.columns.len()], ..Pending::default() }
    }

    fn add(&self, index: usize, value: Value, row: &mut Pending) {
        match self.depths[index] {
            Some(depth) => {
                let (text, is_null) = &mut row.texts[depth];
                *is_null = matches!(value, Value::Null);
                value.write(self.partitioning.schema.columns()[index].of, text);
            }
            None => sortable::write(value, &mut row.others),
        }
    }

    fn end_row(&self, row: &mut Pending, out: &mut Vec<u8>) -> Result<()> {
        let Pending { texts, folder, others } = row;
        ensure!(
            others.len() <= self.most_row_bytes,
            "a row of {} bytes is too long to be partitioned, as the limit is {}; a larger --memory raises it",
            others.len(),
            self.most_row_bytes
        );
        folder.clear();
        for (&index, (text, is_null)) in self.partitioning.columns.iter().zip(texts) {
            folder.extend((!folder.is_empty()).then_some(b'/'));
            write_folder(
                &self.partitioning.schema.columns()[index].name,
                (!*is_null).then_some(text),
                folder,
            )?;
            text.clear();
        }
        let key = &mut |each: &mut dyn FnMut(Field)| each(Field::Bytes(folder));
        let value = &mut |each: &mut dyn FnMut(Field)| each(Field::Bytes(others));
        self.file.encode(Record { key, value, schema: &self.pairs }, out)?;
        others.clear();
        Ok(())
    }
}

impl Writer for PartitionWriter {
    fn framing(&self) -> Framing {
        Framing::Container
    }

    fn encode(&self, record: Record, out: &mut Vec<u8>) -> Result<()> {
        let mut row = self.pending();
        record.values(|index, value| {
            self.add(index, value, &mut row);
            Ok(())
        })?;
        self.end_row(&mut row, out)
    }

    fn encode_batch(&self, batch: &Batch, _: &Schema, out: &mut Buffer) -> Result<()> {
        let mut pending = self.pending();
        (0..batch.len).try_for_each(|row| {
            (0..self.depths.len())
                .for_each(|index| self.add(index, batch.column(index).get(row), &mut pending));
            self.end_row(&mut pending, &mut out.bytes)
        })
    }

    fn open(&self, file: PartFile, threads: usize) -> Box<dyn PartWriter> {
        self.file.open(file, threads)
    }

    fn file_bytes(&self, threads: usize) -> usize {
        self.file.file_bytes(threads)
    }
}

/// Appends `column=value`. Hive puts empty text with NULL, but it would then not read back.
fn write_folder(column: &str, value: Option<&[u8]>, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    // A folder that begins with `_` or `.` would be skipped as hidden by the next job.
    escape(column.as_bytes(), column.starts_with(['_', '.']), out);
    out.push(b'=');
    match value {
        None => out.extend_from_slice(NULL_PARTITION),
        Some(value) => escape(value, value == NULL_PARTITION, out),
    }
    ensure!(
        out.len() - start <= MOST_NAME_BYTES,
        "cannot partition by {column}: the folder {}… would have a name of over {MOST_NAME_BYTES} bytes",
        String::from_utf8_lossy(&out[start..start + 60])
    );
    Ok(())
}

/// With `escapes_first` the first byte is escaped, whatever it is.
fn escape(text: &[u8], escapes_first: bool, out: &mut Vec<u8>) {
    let percent =
        |byte: &u8, out: &mut Vec<u8>| write!(out, "%{byte:02X}").expect("a vector takes any write");
    let (first, rest) = text.split_at(usize::from(escapes_first));
    first.iter().for_each(|byte| percent(byte, out));
    for chunk in rest.utf8_chunks() {
        for byte in chunk.valid().as_bytes() {
            match byte.is_ascii_control() || ESCAPED.as_bytes().contains(byte) {
                true => percent(byte, out),
                false => out.push(*byte),
            }
        }
        chunk.invalid().iter().for_each(|byte| percent(byte, out));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_value_is_one_visible_name() {
        for (column, value, name) in [
            ("k", &b"../x"[..], "k=..%2Fx"),
            ("k", b"", "k="),
            ("k", NULL_PARTITION, "k=%5F_HIVE_DEFAULT_PARTITION__"),
            ("_a=b", b"12:30 \xc3\xa9\xff\0%", "%5Fa%3Db=12%3A30 é%FF%00%25"),
        ] {
            let mut out = Vec::new();
            write_folder(column, Some(value), &mut out).unwrap();
            assert_eq!(String::from_utf8(out).unwrap(), name);
        }
        assert!(write_folder("k", Some(&[b'/'; 85]), &mut Vec::new()).is_err());
    }
}
