//! One Parquet file: cuts its rows into pages and row groups, and ends it with the footer.

use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use parquet::file::metadata::RowGroupMetaData;

use super::chunk::{ColumnChunkWriter, PageScratch};
use super::compression::Compression;
use super::footer::{self, Footer, MAGIC};
use super::schema::FileSchema;
use super::shred;
use crate::format::writer::{Buffer, PartFile, PartWriter};
use crate::parallel;
use crate::table::sortable::RowFormat;
use crate::table::{Batch, BatchBuilder, Layout};

/// The pages of all columns end together: at so many rows, values, or bytes of text and lists.
const PAGE_ROWS: usize = 8192;
const PAGE_VALUES: usize = 256 << 10;
const PAGE_BYTES: usize = 1 << 20;
/// A row group ends with the page that brings it to so many rows, or encoded bytes.
const GROUP_ROWS: usize = 16 * PAGE_ROWS;
const GROUP_BYTES: usize = 8 << 20;
/// About a fifth of a millisecond's work, which pays for starting a thread.
const THREAD_VALUES: usize = 32 << 10;

/// What a column's writer holds with nothing in it. A row group of many columns is larger, to hold some rows.
const LEAF_BYTES: usize = 2 << 10;
const GROUP_BYTES_PER_LEAF: usize = 4 << 10;
/// A row may take the budget over this, as it is copied at each step.
const ROW_SHARE: usize = 16;

fn group_bytes(leaves: usize) -> usize {
    GROUP_BYTES.max(leaves * GROUP_BYTES_PER_LEAF)
}

/// A row group, the staged pages, and for each thread a page as it is encoded and compressed.
pub(super) fn memory_bytes(leaves: usize, threads: usize) -> usize {
    group_bytes(leaves)
        + leaves * LEAF_BYTES
        + footer::HELD_BYTES
        + PAGE_VALUES * size_of::<u64>()
        + (2 + 2 * threads.clamp(1, PAGE_VALUES / THREAD_VALUES)) * PAGE_BYTES
}

pub(super) struct FileWriter {
    file: PartFile,
    schema: Arc<FileSchema>,
    leaves: Vec<ColumnChunkWriter>,
    /// One for each thread.
    scratch: Vec<PageScratch>,
    most_page_rows: usize,
    page_rows: usize,
    page_bytes: usize,
    group_rows: usize,
    footer: Footer,
    budget_bytes: usize,
}

impl FileWriter {
    pub fn new(
        file: PartFile,
        schema: Arc<FileSchema>,
        compression: Compression,
        threads: usize,
        budget_bytes: usize,
        footer: Footer,
    ) -> Self {
        let leaves: Vec<_> =
            schema.descriptor.columns().iter().cloned().map(ColumnChunkWriter::new).collect();
        let scratch = (0..threads.clamp(1, PAGE_VALUES / THREAD_VALUES))
            .map(|_| PageScratch::new(compression))
            .collect();
        let most_page_rows = (PAGE_VALUES / leaves.len()).clamp(1, PAGE_ROWS);
        let (page_rows, page_bytes, group_rows) = Default::default();
        Self {
            file,
            schema,
            leaves,
            scratch,
            most_page_rows,
            page_rows,
            page_bytes,
            group_rows,
            footer,
            budget_bytes,
        }
    }

    fn write(&mut self, batch: &Batch) -> Result<()> {
        let mut sizes = vec![0; batch.len];
        (0..self.schema.columns.len()).for_each(|index| shred::add_sizes(batch.column(index), &mut sizes));
        let most_bytes = (self.budget_bytes / ROW_SHARE).max(PAGE_BYTES);
        let longest_bytes = sizes.iter().copied().max().unwrap_or(0);
        ensure!(
            longest_bytes <= most_bytes,
            "a row is longer than Parquet's limit of {most_bytes} bytes: it needs --memory {}m or more",
            (longest_bytes * ROW_SHARE).div_ceil(1 << 20)
        );
        let mut start = 0;
        while start < batch.len {
            let mut end = start;
            while end < batch.len && !self.is_page_full() {
                (self.page_rows, self.page_bytes) = (self.page_rows + 1, self.page_bytes + sizes[end]);
                end += 1;
            }
            let mut leaves = &mut self.leaves[..];
            for (index, column) in self.schema.columns.iter().enumerate() {
                let own =
                    leaves.split_off_mut(..shred::leaf_count(column.of)).expect("each column has its leaves");
                shred::stage(batch.column(index), column.of, start..end, own)?;
            }
            if self.is_page_full() {
                self.end_page()?;
                let held_bytes: usize = self.leaves.iter().map(ColumnChunkWriter::memory_bytes).sum();
                if self.group_rows >= GROUP_ROWS || held_bytes >= group_bytes(self.leaves.len()) {
                    self.end_group()?;
                }
            }
            start = end;
        }
        Ok(())
    }

    fn is_page_full(&self) -> bool {
        self.page_rows >= self.most_page_rows || self.page_bytes >= PAGE_BYTES
    }

    fn end_page(&mut self) -> Result<()> {
        let values = self.page_rows * self.leaves.len() + self.page_bytes / size_of::<u64>();
        let threads = (values / THREAD_VALUES).clamp(1, self.scratch.len()).min(self.leaves.len());
        self.group_rows += self.page_rows;
        (self.page_rows, self.page_bytes) = (0, 0);
        let leaves = Mutex::new(self.leaves.iter_mut());
        let next = || parallel::lock(&leaves).next();
        let encode =
            |scratch: &mut PageScratch| std::iter::from_fn(next).try_for_each(|leaf| leaf.end_page(scratch));
        parallel::map(threads, &mut self.scratch[..threads], encode).map(drop)
    }

    fn begin_file(&mut self) -> Result<()> {
        if self.file.len() == 0 { self.file.put(MAGIC) } else { Ok(()) }
    }

    fn end_group(&mut self) -> Result<()> {
        self.begin_file()?;
        let start = self.file.len() as i64;
        let chunks = self.leaves.iter_mut().map(|leaf| leaf.end_chunk(&mut self.scratch[0], &mut self.file));
        let chunks = chunks.collect::<Result<Vec<_>>>()?;
        let group = RowGroupMetaData::builder(self.schema.descriptor.clone())
            .set_num_rows(std::mem::take(&mut self.group_rows) as i64)
            .set_file_offset(start)
            .set_total_byte_size(chunks.iter().map(|chunk| chunk.uncompressed_size()).sum())
            .set_column_metadata(chunks);
        self.footer.add(group.build()?)
    }
}

impl PartWriter for FileWriter {
    fn append(&mut self, records: &Buffer) -> Result<()> {
        let mut bytes = &records.bytes[..];
        if !bytes.is_empty() {
            let layout: Layout = self.schema.columns.iter().map(|column| Some(column.of)).collect();
            let (format, mut rows) = (RowFormat::of(&layout), BatchBuilder::new(&layout));
            while !bytes.is_empty() {
                let before = bytes.len();
                format.read(&mut bytes, &mut rows);
                if rows.end_rows(1, before - bytes.len()) || bytes.is_empty() {
                    self.write(&rows.finish())?;
                }
            }
        }
        records.batches.iter().try_for_each(|batch| self.write(batch))
    }

    fn close(mut self: Box<Self>) -> Result<u64> {
        if self.page_rows > 0 {
            self.end_page()?;
        }
        if self.group_rows > 0 {
            self.end_group()?;
        }
        self.begin_file()?;
        let schema = self.schema.with_binary(&mut self.leaves.iter().map(|leaf| leaf.is_utf8))?;
        self.footer.write(schema, &mut self.file)?;
        self.file.finish()
    }
}
