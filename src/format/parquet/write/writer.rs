//! Parquet as a format for a job's output.

use std::sync::Arc;

use anyhow::Result;
use parquet::file::metadata::KeyValue;

use super::compression::{COMPRESSION, Compression};
use super::file::{self, FileWriter};
use super::footer::Footer;
use super::schema::FileSchema;
use crate::api::Config;
use crate::format::parquet::spelled;
use crate::format::writer::{
    Buffer, Framing, PartFile, PartWriter, Record, Schema, Setup, Writer, WriterEntry,
};
use crate::table::{Batch, Field, sortable};

pub(crate) const WRITER: WriterEntry =
    WriterEntry { names: &["parquet", "mapredparquet"], extension: ".parquet", keys: &[COMPRESSION], new };

struct ParquetWriter {
    schema: Arc<FileSchema>,
    compression: Compression,
    note: Option<KeyValue>,
    budget_bytes: usize,
    config: Config,
}

fn new(Setup { schema, config, codec }: Setup) -> Result<Arc<dyn Writer>> {
    let names = schema.unique_names();
    let spelled = names.iter().zip(&schema.query_types).map(|(name, &of)| Field { name: name.clone(), of });
    let note = spelled::note(&spelled.collect::<Vec<_>>(), &schema.query_traits);
    let are_utc = schema.query_traits.iter().map(|traits| traits.is_utc).collect();
    let columns =
        schema.columns().iter().zip(names).map(|(column, name)| Field { name, of: column.of }).collect();
    let (schema, compression) =
        (Arc::new(FileSchema::new(columns, are_utc)?), Compression::new(config, codec)?);
    let budget_bytes = config.budget_bytes()?;
    Ok(Arc::new(ParquetWriter { schema, compression, note, budget_bytes, config: config.clone() }))
}

impl Writer for ParquetWriter {
    fn framing(&self) -> Framing {
        Framing::Container
    }

    /// The file makes batches of these bytes.
    fn encode(&self, record: Record, out: &mut Vec<u8>) -> Result<()> {
        record.values(|_, value| {
            sortable::write(value, out);
            Ok(())
        })
    }

    fn encode_batch(&self, batch: &Batch, _: &Schema, out: &mut Buffer) -> Result<()> {
        let mut batch = batch.clone();
        batch.columns.truncate(self.schema.columns.len());
        out.batches.push(batch);
        Ok(())
    }

    fn open(&self, file: PartFile, threads: usize) -> Box<dyn PartWriter> {
        let footer = Footer::new(self.config.clone(), self.note.clone());
        Box::new(FileWriter::new(
            file,
            self.schema.clone(),
            self.compression,
            threads,
            self.budget_bytes,
            footer,
        ))
    }

    fn file_bytes(&self, threads: usize) -> usize {
        file::memory_bytes(self.schema.descriptor.num_columns(), threads)
    }
}
