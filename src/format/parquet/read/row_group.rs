//! Reads the wanted columns of row groups as batches.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};

use super::chunk::ColumnChunkReader;
use super::compression::state_bytes;
use super::footer::{Footer, chunk_range};
use super::leaf::Leaf;
use super::nesting::assemble;
use super::page_buffer::{ReaderLimits, SPARE_BYTES};
use super::rows::RowReader;
use super::schema::SchemaNode;
use crate::format::table::{ScanRequest, conform, nulls, positions};
use crate::storage::Location;
use crate::table::{BATCH_ROWS, Batch, Physical, Type};

const PIECE_BYTES: std::ops::RangeInclusive<usize> = 16 << 10..=8 << 20;
/// The entries of all columns that are decoded at a time: fewer rows of a wide table.
const MOST_CELLS: usize = 128 * BATCH_ROWS;
const CELL_BYTES: u64 = 20;

/// The limits for each of so many `leaves`, under a job's whole budget.
pub(super) fn limits(budget_bytes: usize, leaves: usize) -> ReaderLimits {
    ReaderLimits {
        piece_bytes: (budget_bytes / 16 / leaves.max(1)).clamp(*PIECE_BYTES.start(), *PIECE_BYTES.end()),
        whole_bytes: (budget_bytes / 4).min(i32::MAX as usize),
    }
}

/// What a request wants of one file.
pub(super) struct Projection {
    /// Where each of the table's columns lies in the file.
    pub positions: Vec<Option<usize>>,
    columns: Vec<Wanted>,
    leaves: Vec<Leaf>,
    width: usize,
    pub limits: ReaderLimits,
}

struct Wanted {
    index: usize,
    name: String,
    of: Type,
    /// What is read for it, and the type of that. `None` if the file lacks the column.
    source: Option<(SchemaNode, Type)>,
}

impl Projection {
    pub fn new(footer: &Footer, request: &ScanRequest, budget_bytes: usize) -> Self {
        let positions = positions(&request.table.columns, footer.columns.iter().map(|(name, _)| name));
        let mut leaves = Vec::new();
        let wanted = |(index, name, of): (usize, &str, Type)| {
            let source = positions[index].map(|position| {
                let node = footer.columns[position].1.narrowed(of);
                node.leaves(&mut leaves);
                let of = node.of();
                (node, of)
            });
            Wanted { index, name: name.to_owned(), of, source }
        };
        let columns = request.columns().map(wanted).collect();
        let limits = limits(budget_bytes, leaves.len());
        Self { positions, columns, leaves, width: request.layout.len(), limits }
    }

    fn batch_rows(&self) -> usize {
        (MOST_CELLS / self.leaves.len().max(1)).clamp(1, BATCH_ROWS)
    }

    /// About the most that reading `group` holds.
    pub fn memory_bytes(&self, group: &RowGroupMetaData) -> usize {
        let rows = (group.num_rows() as u64).min(self.batch_rows() as u64);
        let bytes =
            |leaf: &Leaf| chunk_bytes(leaf, group.column(leaf.index), self.limits) + rows * CELL_BYTES;
        let bytes = self.leaves.iter().map(bytes).sum::<u64>() as usize;
        bytes + bytes.min(SPARE_BYTES)
    }
}

/// What the reader of a chunk holds: its dictionary, a piece of its stored bytes, a piece of a page and the next
/// one, and the state of a codec. The footer states neither the dictionary's size nor a page's.
fn chunk_bytes(leaf: &Leaf, chunk: &ColumnChunkMetaData, limits: ReaderLimits) -> u64 {
    let (range, plain, piece) =
        (chunk_range(chunk), chunk.uncompressed_size().max(0) as u64, limits.piece_bytes as u64);
    let stored = range.end - range.start;
    let stored_dictionary = (chunk.data_page_offset() as u64 - range.start).min(stored);
    let dictionary = stored_dictionary
        .saturating_mul(plain / stored.max(1) + 1)
        .min(plain.saturating_sub(stored - stored_dictionary));
    let pages = plain - dictionary;
    let widening = if leaf.width == size_of::<i64>() && leaf.of.physical() != Physical::Wide { 1 } else { 2 };
    let codec = if pages > piece { state_bytes(chunk.compression_codec()).min(pages) } else { 0 };
    dictionary.saturating_mul(widening).min(limits.whole_bytes as u64)
        + stored.min(piece)
        + pages.min(2 * piece)
        + codec
}

pub(super) struct RowGroup<'a> {
    projection: &'a Projection,
    metadata: &'a RowGroupMetaData,
    chunks: Vec<RowReader>,
    rows_left: u64,
}

impl<'a> RowGroup<'a> {
    pub fn new(file: &Location, projection: &'a Projection, metadata: &'a RowGroupMetaData) -> Self {
        let open = |&leaf: &Leaf| {
            let chunk = metadata.column(leaf.index);
            let (range, entries) = (chunk_range(chunk), chunk.num_values() as u64);
            ColumnChunkReader::new(leaf, file, range, chunk.compression_codec(), entries, projection.limits)
        };
        let chunks =
            projection.leaves.iter().map(|leaf| RowReader::new(open(leaf), projection.limits)).collect();
        Self { projection, metadata, chunks, rows_left: metadata.num_rows() as u64 }
    }

    pub fn next(&mut self) -> Result<Option<Batch>> {
        let metadata = self.metadata;
        let blame = |rows: &RowReader| in_column(metadata.column(rows.chunk.leaf.index));
        if self.rows_left == 0 {
            for chunk in &mut self.chunks {
                let more = chunk.prepare(1).with_context(|| blame(chunk))?;
                ensure!(more == 0, "{}: it has more rows than the footer states", blame(chunk));
            }
            return Ok(None);
        }
        // Taking no more rows than the shortest column has left over brings all columns into step again.
        let most = self.rows_left.min(self.projection.batch_rows() as u64) as usize;
        let mut len =
            self.chunks.iter().map(RowReader::ready).filter(|&ready| ready > 0).fold(most, usize::min);
        let mut row_bytes = 0;
        for chunk in &mut self.chunks {
            len = len.min(chunk.prepare(len).with_context(|| blame(chunk))?);
            ensure!(len > 0, "{}: it has fewer rows than the footer states", blame(chunk));
            row_bytes += chunk.next_row_bytes();
            self.projection.limits.admit("a row", row_bytes)?;
        }
        self.rows_left -= len as u64;
        let mut leaves: VecDeque<_> = self.chunks.iter_mut().map(|chunk| chunk.take(len)).collect();
        let (mut columns, mut json_bytes) = (vec![None; self.projection.width], row_bytes);
        for Wanted { index, name, of, source } in &self.projection.columns {
            let column = match source {
                Some((node, from)) => assemble(node, &mut leaves).and_then(|column| {
                    if from.is_nested() && !of.is_nested() {
                        json_bytes += (0..len).map(|row| column.get(row).added_bytes(*from)).sum::<usize>();
                        self.projection.limits.admit("a row as text", json_bytes)?;
                    }
                    conform(Arc::new(column), *from, *of)
                }),
                None => Ok(nulls(*of, len)),
            };
            columns[*index] = Some(column.with_context(|| format!("in the column {name}"))?);
        }
        Ok(Some(Batch { columns, len }))
    }
}

fn in_column(chunk: &ColumnChunkMetaData) -> String {
    format!(
        "in the column {}, which begins at byte {}",
        chunk.column_path().string(),
        chunk_range(chunk).start
    )
}
