//! What every operator of a task is given, and how it passes its rows on.

use anyhow::{Result, ensure};

use crate::api::Task;
use crate::shuffle::Collector;
use crate::sql::eval::{Evaluator, TooMuchText};
use crate::table::{BATCH_BYTES, Batch, BatchBuilder};

/// Takes the next rows. [`Stop`](crate::format::Stop) says that no more are wanted.
pub(super) type Sink<'a> = &'a mut dyn FnMut(Batch) -> Result<()>;

/// The most that a copy of a batch of several rows may take.
pub(super) const MOST_BATCH_BYTES: usize = 4 * BATCH_BYTES;
/// How many copies of a long row a `GROUP BY` was measured to hold.
pub(super) const GROUPED_COPIES: usize = 9;
/// The same for the aggregates of one group.
const STATE_COPIES: usize = 8;
const MOST_ROW_BYTES: usize = 1 << 30;
/// The copies of a long row may use this much of the 64 MiB by which the process may pass its budget.
const MARGIN_BYTES: usize = 52 << 20;

/// What one task may hold. The sizes follow from the budget alone, so that threads cannot change a result.
#[derive(Clone, Copy, Default)]
pub(in crate::sql) struct Limits {
    /// One text or list.
    pub value_bytes: usize,
    budget_bytes: usize,
    /// A hash table, or the rows of a window.
    pub table_bytes: usize,
    /// How many cores the tasks are cut for. No result depends on it.
    pub cores: u64,
}

impl Limits {
    pub fn of(budget_bytes: usize, cores: u64) -> Self {
        Self {
            value_bytes: (budget_bytes / 32).min(64 << 20),
            budget_bytes,
            table_bytes: (budget_bytes / 16).min(32 << 20),
            cores,
        }
    }

    /// Refuses a row whose computed values each fit, but are too much together.
    pub fn allow_row(self, bytes: usize) -> Result<()> {
        let most_bytes = self.row_bytes();
        ensure!(
            bytes <= most_bytes,
            "the values computed for one row would pass the limit of {most_bytes} bytes; a larger --memory raises it"
        );
        Ok(())
    }

    /// The longest row of which so many copies fit. Tasks take turns at such rows, and no record is longer than a
    /// quarter of the budget.
    pub(super) fn copied_row_bytes(self, copies: usize) -> usize {
        let fitting_bytes = self.budget_bytes.saturating_add(MARGIN_BYTES) / copies;
        fitting_bytes.min(self.budget_bytes / 4).min(MOST_ROW_BYTES).max(self.row_bytes())
    }

    /// What the aggregates of one group may hold: the least and the greatest of the longest rows, if their copies fit.
    pub(super) fn group_bytes(self) -> usize {
        let fitting_bytes = self.budget_bytes.saturating_add(MARGIN_BYTES) / STATE_COPIES;
        (2 * self.copied_row_bytes(GROUPED_COPIES)).min(fitting_bytes)
    }

    /// The longest row that any step may compute or copy.
    pub(super) fn row_bytes(self) -> usize {
        (self.budget_bytes / 8).clamp(MOST_BATCH_BYTES, MOST_ROW_BYTES)
    }
}

/// Refuses a row that is too long to be sorted, joined or written, each of which makes several copies of it.
pub(super) fn allow_rows(batch: &Batch, most_bytes: usize) -> Result<()> {
    let columns = || batch.columns.iter().flatten();
    if columns().map(|column| column.bytes()).sum::<usize>() <= most_bytes || batch.copy_bytes() <= most_bytes
    {
        return Ok(());
    }
    for row in 0..batch.len {
        let bytes: usize = columns().map(|column| column.copy_bytes(row..row + 1)).sum();
        ensure!(
            bytes <= most_bytes,
            "a row of {bytes} bytes is longer than the limit of {most_bytes} bytes; a larger --memory raises it"
        );
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub(super) struct OperatorContext<'a> {
    pub task: &'a Task,
    pub limits: Limits,
}

impl OperatorContext<'_> {
    pub fn evaluator<'b>(&'b self, batch: &'b Batch) -> Evaluator<'b> {
        Evaluator { batch, most_text_bytes: self.limits.value_bytes, task: Some(self.task) }
    }

    /// The rows that meet a condition, which may compute more text for all rows than it can hold at once.
    pub fn select(&self, batch: &Batch, condition: &crate::sql::expr::Expr) -> Result<Vec<u32>> {
        match self.evaluator(batch).select(condition) {
            Err(error) if error.is::<TooMuchText>() && batch.len > 1 => {
                let [first, second] = batch.halves();
                let mut rows = self.select(&first, condition)?;
                rows.extend(self.select(&second, condition)?.iter().map(|row| row + first.len as u32));
                Ok(rows)
            }
            rows => rows,
        }
    }
}

/// Passes on rows that may share long text, in batches that can be copied.
pub(super) fn send_bounded(batch: Batch, sink: Sink) -> Result<()> {
    if batch.len <= 1 || batch.copy_bytes() <= MOST_BATCH_BYTES {
        return sink(batch);
    }
    let halves = batch.halves();
    drop(batch);
    halves.into_iter().try_for_each(|half| send_bounded(half, sink))
}

/// Cuts rows into batches for which a step adds few bytes, and refuses a row for which it adds too many.
pub(super) fn pieces(
    rows: Batch,
    limits: Limits,
    added_bytes: &dyn Fn(&Batch) -> usize,
) -> Result<Vec<Batch>> {
    let bytes = added_bytes(&rows);
    if rows.len <= 1 || bytes <= MOST_BATCH_BYTES {
        return limits.allow_row(bytes).map(|()| vec![rows]);
    }
    let [first, second] = rows.halves().map(|half| pieces(half, limits, added_bytes));
    Ok([first?, second?].concat())
}

/// Counts a row that `rows` was given, and passes on a batch that is full.
#[inline]
pub(super) fn end_row(rows: &mut BatchBuilder, text_bytes: usize, sink: Sink) -> Result<()> {
    if rows.end_rows(1, text_bytes) { sink(rows.finish()) } else { Ok(()) }
}

/// The reducer of a sortable key. It is the same on every machine, as a cluster needs.
#[inline]
pub(super) fn partition(key: &[u8], collector: &Collector) -> u32 {
    if collector.partitions() == 1 { 0 } else { crc32fast::hash(key) % collector.partitions() }
}
