//! Takes what a mapper emits, and makes runs of it: through the combiner, if there is one, and the sort.
//!
//! What is `inline(always)` here runs for each record, inside the task's loop.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use anyhow::{Result, anyhow};

use super::block::BlockBuilder;
use super::cursor::Watch;
use super::groups::Groups;
use super::run::{Run, RunWriter};
use super::run_list::RunList;
use super::sort::{self, Entry, Sorter};
use super::sort_buffer::SortBuffer;
use super::store::Store;
use super::table::{AnyTable, Fold, Table};
use crate::api::{BadRecord, Counters, Task, counter};

/// A batch for a table is small enough that its records, and their slots once fetched, stay in the cache.
const TABLE_BATCH_BYTES: usize = 16 << 10;
/// A table is judged when it is full, and after this many records.
const TRIAL_RECORDS: u64 = 1 << 20;
/// It is of no use if it has this many keys for a hundred records.
const USELESS_KEYS_PERCENT: u64 = 90;
/// Then this many records go past it before it gets another try.
const BYPASS_RECORDS: u64 = 8 * TRIAL_RECORDS;

/// A job's combiner, as the shuffle runs it.
pub(crate) enum Combining {
    /// `exact` says that neither the order nor the grouping of the values can change the result.
    Table {
        table: Box<dyn AnyTable>,
        exact: bool,
    },
    Sorted(SortedCombiner),
}

/// Reads the groups of one partition of a sorted batch, and pushes what stands for them, in any order.
pub(crate) type SortedCombiner =
    Box<dyn FnMut(&mut Task, u32, &mut Groups, &mut SortBuffer) -> Result<()> + Send>;

impl Combining {
    pub fn table(fold: impl Fold, exact: bool) -> Self {
        Self::Table { table: Box::new(Table::new(fold)), exact }
    }
}

/// One worker's way into the shuffle. Its buffers serve task after task.
pub(crate) struct Collector {
    batch: SortBuffer,
    /// What a combiner gives out.
    spare: SortBuffer,
    partitions: u32,
    combining: Option<Combining>,
    /// Records that went into the table since it was empty.
    absorbed: u64,
    bypass_left: u64,
    /// What the task has emitted, with all the rows that are packed in a record.
    emitted_records: u64,
    emitted_bytes: u64,
    /// Whether the table only hands each record on, and so must see all of them.
    is_listening: bool,
    sink: Sink,
}

/// What turns a batch into a run.
struct Sink {
    store: Arc<Store>,
    sorter: Sorter,
    runs: RunList,
    /// The combiner's task, which also keeps the shuffle's counters.
    task: Task,
}

impl Collector {
    /// `task` is the one that `combining` was set up in.
    pub fn new(store: &Arc<Store>, task: Task, combining: Option<Combining>) -> Self {
        let (batch, spare) = batches(store.limits.batch_bytes, combining.as_ref());
        let partitions = if store.cuts.is_empty() { store.partitions } else { 1 };
        let sink = Sink { store: store.clone(), sorter: Sorter::default(), runs: RunList::new(store), task };
        Self {
            batch,
            spare,
            partitions,
            combining,
            absorbed: 0,
            bypass_left: 0,
            emitted_records: 0,
            emitted_bytes: 0,
            is_listening: false,
            sink,
        }
    }

    /// A collector that partitions as this one does, and hands each record to `table` as soon as it is emitted.
    pub(super) fn unbuffered(&self, table: Box<dyn AnyTable>) -> Self {
        let combining = Some(Combining::Table { table, exact: true });
        Self {
            batch: SortBuffer::new(0),
            is_listening: true,
            ..Self::new(&self.sink.store, self.sink.task.fork(), combining)
        }
    }

    pub(super) fn store(&self) -> &Arc<Store> {
        &self.sink.store
    }

    /// Goes on to another task, with a combiner of the same kind. It must have been flushed.
    pub fn restart(&mut self, task: Task, combining: Option<Combining>) {
        (self.sink.task, self.combining) = (task, combining);
    }

    /// How many partitions a record can be emitted to. It is 1 where the shuffle itself cuts a total order.
    #[inline]
    pub fn partitions(&self) -> u32 {
        self.partitions
    }

    /// Adds a record whose key and value the two functions append.
    #[inline(always)]
    pub fn emit(
        &mut self,
        partition: u32,
        key: impl FnOnce(&mut Vec<u8>),
        value: impl FnOnce(&mut Vec<u8>),
    ) -> Result<()> {
        debug_assert!(partition < self.partitions);
        self.batch.push(partition, key, value);
        if self.batch.is_full() { self.pass_batch_on() } else { Ok(()) }
    }

    /// Counts the next record as the `rows` that are packed in it.
    #[cfg(feature = "sql")]
    pub fn count_packed(&mut self, rows: u64) {
        self.emitted_records += rows - 1;
    }

    /// Counts the work of a combiner that ran before the records were emitted.
    #[cfg(feature = "sql")]
    pub fn count_combined(&mut self, input: u64, output: u64) {
        self.emitted_records += input - output;
        self.sink.task.counters.tally(counter::COMBINE_INPUT_RECORDS, input);
        self.sink.task.counters.tally(counter::COMBINE_OUTPUT_RECORDS, output);
    }

    /// Ends a task, and gives its runs and counters. Without `flush`, a table keeps what it holds.
    pub fn take(&mut self, flush: bool) -> Result<(Vec<Run>, Counters)> {
        self.pass_batch_on()?;
        let counters = &mut self.sink.task.counters;
        counters.tally(counter::MAP_OUTPUT_RECORDS, std::mem::take(&mut self.emitted_records));
        counters.tally(counter::MAP_OUTPUT_BYTES, std::mem::take(&mut self.emitted_bytes));
        if flush {
            self.end_bypass();
            self.drain_table()?;
            if let Some(Combining::Table { mut table, .. }) = self.combining.take() {
                table.finish(&mut self.sink.task)?;
            }
        }
        Ok((self.sink.runs.take(), std::mem::take(&mut self.sink.task.counters)))
    }

    /// A combiner's error must not pass for the rejection of the record that happened to fill the batch.
    #[inline(never)]
    fn pass_batch_on(&mut self) -> Result<()> {
        self.empty_batch().map_err(|error| match error.is::<BadRecord>() {
            true => anyhow!("the combiner failed: {error:#}"),
            false => error,
        })
    }

    fn empty_batch(&mut self) -> Result<()> {
        self.batch.check_size()?;
        let records = self.batch.records() as u64;
        self.emitted_records += records;
        self.emitted_bytes += self.batch.content_bytes() as u64;
        let is_long =
            !self.is_listening && self.batch.content_bytes() > self.sink.store.limits.long_record_bytes();
        match &mut self.combining {
            None => self.sink.sort(&mut self.batch),
            Some(Combining::Sorted(combine)) => {
                // Hadoop too spills a record that is too long for its buffer without the combiner.
                let Some(mut others) =
                    self.batch.split_off_before_long(self.sink.store.limits.combined_record_bytes)
                else {
                    return self.sink.combine(&mut self.batch, &mut self.spare, combine);
                };
                self.sink.combine(&mut others, &mut self.spare, combine)?;
                self.sink.sort(&mut self.batch)
            }
            // A very long record would be copied into the table, and again out of it.
            Some(Combining::Table { .. }) if self.bypass_left == 0 && is_long => {
                self.drain_table()?;
                self.sink.sort(&mut self.batch)
            }
            Some(Combining::Table { .. }) if self.bypass_left == 0 => self.absorb(),
            Some(Combining::Table { .. }) => {
                self.sink.sort(&mut self.batch)?;
                match self.bypass_left.saturating_sub(records) {
                    0 => self.end_bypass(),
                    left => self.bypass_left = left,
                }
                Ok(())
            }
        }
    }

    fn absorb(&mut self) -> Result<()> {
        let Some(Combining::Table { table, exact }) = &mut self.combining else { return Ok(()) };
        let limits = &self.sink.store.limits;
        let limit_bytes = if *exact { limits.table_bytes } else { limits.inexact_table_bytes };
        let records = self.batch.records();
        let is_full = !table.make_room(records, limit_bytes);
        let is_useless = (is_full || self.absorbed >= TRIAL_RECORDS)
            && 100 * table.keys() as u64 > USELESS_KEYS_PERCENT * self.absorbed;
        if is_useless {
            self.drain_table()?;
            self.sink.sort(&mut self.batch)?;
            self.begin_bypass();
        } else if is_full {
            self.drain_table()?;
            self.absorb()?;
        } else {
            table.absorb(&self.batch)?;
            self.absorbed += records as u64;
            // A very long record is not kept until the next batch, by when other threads have theirs.
            let is_overfull = self.batch.content_bytes() > limits.batch_bytes.max(TABLE_BATCH_BYTES);
            self.batch.clear();
            if is_overfull {
                self.drain_table()?;
            }
        }
        Ok(())
    }

    /// The empty table's memory goes to the batch, which makes for fewer runs.
    fn begin_bypass(&mut self) {
        if let Some(Combining::Table { table, .. }) = &mut self.combining {
            table.shrink();
        }
        self.bypass_left = BYPASS_RECORDS;
        (self.batch, self.spare) = batches(self.sink.store.limits.bypass_batch_bytes, None);
    }

    fn end_bypass(&mut self) {
        if std::mem::take(&mut self.bypass_left) > 0 {
            (self.batch, self.spare) = batches(self.sink.store.limits.batch_bytes, self.combining.as_ref());
            self.sink.sorter = Sorter::default();
        }
    }

    fn drain_table(&mut self) -> Result<()> {
        let Some(Combining::Table { table, .. }) = &mut self.combining else { return Ok(()) };
        let counters = &mut self.sink.task.counters;
        counters.tally(counter::COMBINE_INPUT_RECORDS, std::mem::take(&mut self.absorbed));
        counters.tally(counter::COMBINE_OUTPUT_RECORDS, table.keys() as u64);
        table.drain(&mut self.spare, &mut |batch| self.sink.sort(batch))?;
        self.sink.sort(&mut self.spare)
    }
}

/// The batch that a mapper fills, and the one that its combiner fills.
fn batches(batch_bytes: usize, combining: Option<&Combining>) -> (SortBuffer, SortBuffer) {
    match combining {
        None => (SortBuffer::new(batch_bytes), SortBuffer::new(0)),
        Some(Combining::Sorted(_)) => (SortBuffer::new(batch_bytes), SortBuffer::new(batch_bytes)),
        Some(Combining::Table { .. }) => {
            (SortBuffer::new(TABLE_BATCH_BYTES.min(batch_bytes)), SortBuffer::new(batch_bytes))
        }
    }
}

impl Sink {
    /// Empties the batch into a run.
    fn sort(&mut self, batch: &mut SortBuffer) -> Result<()> {
        if batch.records() == 0 {
            return Ok(());
        }
        batch.check_size()?;
        let entries = self.sorter.sort(batch, self.store.partitions, &self.store.cuts);
        let mut writer = RunWriter::new(&self.store, batch.records() as u64, batch.content_bytes() as u64)?;
        for record in sort::records(batch, entries) {
            writer.push(record.partition, record.key, record.value, record.repeats_key)?;
        }
        let run = writer.finish()?;
        batch.clear();
        self.task.counters.tally(counter::MATERIALIZED_BYTES, run.bytes());
        let watch = Watch { cancel: self.task.cancel(), read_bytes: &AtomicU64::new(0) };
        self.runs.push_and_merge(run, |merging| merging.merge(watch))
    }

    /// What the combiner gives is sorted again, since nothing makes it keep its keys or their order.
    fn combine(
        &mut self,
        batch: &mut SortBuffer,
        combined: &mut SortBuffer,
        combine: &mut SortedCombiner,
    ) -> Result<()> {
        let entries = self.sorter.sort(batch, self.store.partitions, &self.store.cuts);
        for entries in entries.chunk_by(|one, next| one.partition() == next.partition()) {
            let blocks = blocks(batch, entries, self.store.limits.block_bytes);
            let mut groups = Groups::of_blocks(Box::new(blocks), None)?;
            combine(&mut self.task, entries[0].partition(), &mut groups, combined)?;
        }
        self.task.counters.tally(counter::COMBINE_INPUT_RECORDS, batch.records() as u64);
        self.task.counters.tally(counter::COMBINE_OUTPUT_RECORDS, combined.records() as u64);
        batch.clear();
        self.sort(combined)
    }
}

fn blocks<'a>(
    batch: &'a SortBuffer,
    entries: &'a [Entry],
    block_bytes: usize,
) -> impl Iterator<Item = Result<Vec<u8>>> {
    let mut records = sort::records(batch, entries).peekable();
    std::iter::from_fn(move || {
        let mut block = BlockBuilder::default();
        while let Some(record) = records.next_if(|record| !block.is_full(block_bytes, record.repeats_key)) {
            block.push(record.key, record.value, record.repeats_key);
        }
        (!block.bytes.is_empty()).then_some(Ok(block.bytes))
    })
}
