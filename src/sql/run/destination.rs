//! Where a stage's rows go: to a later stage, or to the user in the format that the settings name.

use anyhow::Result;

use super::context::{Limits, allow_rows, pieces};
use super::stored;
use crate::api::{Config, Counters, counter};
use crate::format::table::ColumnTraits;
use crate::output::{Outputs, PARTITION_BY, Schema, format_name};
use crate::runtime::StageProperties;
use crate::table::{Batch, Field, Layout, Type};

/// How many copies of a long row a stage was measured to hold on its way into partitions.
const PARTITIONED_COPIES: usize = 6;

pub(in crate::sql) enum Destination {
    LaterStage(Layout),
    /// With how the sources of each column were stored.
    User(Vec<Field>, Vec<ColumnTraits>),
}

/// One task's way there.
pub(super) struct DestinationSink<'a> {
    stored: Option<stored::StoredWriter<'a>>,
    /// The lists and structs that grow as they are written as text.
    nested: Vec<(usize, Type)>,
    is_partitioned: bool,
    limits: Limits,
}

impl Destination {
    pub(super) fn declare(&self, shape: &mut StageProperties) {
        if let Self::User(fields, traits) = self {
            shape.schema = Schema::rows(fields.clone());
            shape.schema.query_traits.clone_from(traits);
        }
    }

    pub(super) fn begin(
        &self,
        outputs: &mut Outputs,
        config: &Config,
        limits: Limits,
    ) -> Result<DestinationSink<'_>> {
        outputs.announce_header()?;
        let is_partitioned = config.raw(PARTITION_BY.name).is_some_and(|columns| !columns.is_empty());
        let mut sink = DestinationSink { stored: None, nested: Vec::new(), is_partitioned, limits };
        match self {
            Self::LaterStage(layout) => sink.stored = Some(stored::StoredWriter::new(layout)),
            Self::User(fields, _) => sink.nested.extend(
                fields
                    .iter()
                    .map(|field| field.of)
                    .enumerate()
                    .filter(|(_, of)| of.is_nested() && of.may_grow()),
            ),
        }
        if !sink.nested.is_empty() && format_name(config)? == "parquet" {
            sink.nested.clear();
        }
        Ok(sink)
    }
}

impl DestinationSink<'_> {
    pub fn write(&mut self, batch: Batch, outputs: &mut Outputs) -> Result<()> {
        if let Some(writer) = &mut self.stored {
            return writer.write(batch, outputs);
        }
        if self.is_partitioned {
            allow_rows(&batch, self.limits.copied_row_bytes(PARTITIONED_COPIES))?;
        }
        let added_bytes = |rows: &Batch| {
            let of_column = |&(column, of): &(usize, Type)| -> usize {
                (0..rows.len).map(|row| rows.column(column).get(row).added_bytes(of)).sum()
            };
            self.nested.iter().map(of_column).sum()
        };
        pieces(batch, self.limits, &added_bytes)?.iter().try_for_each(|piece| outputs.write_batch(piece))
    }

    /// Ends a task, or one of its key ranges.
    pub fn flush(&mut self, outputs: &mut Outputs, counters: &mut Counters) -> Result<()> {
        let Some(writer) = &mut self.stored else { return Ok(()) };
        writer.flush(outputs)?;
        counters.tally(counter::STORED_ROW_BYTES, std::mem::take(&mut writer.bytes));
        Ok(())
    }
}
