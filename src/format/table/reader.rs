//! The trait that each format's reader implements.

use anyhow::Result;

use super::description::{ScanRequest, TableDescription};
use crate::format::split::stats::ReadStats;
use crate::format::split::{Cutting, ReadOptions, Split, SplitSpec, Stop};
use crate::table::Batch;

/// Takes the next rows. [`Stop`] says that no more are wanted.
pub(crate) type BatchSink<'a> = &'a mut dyn FnMut(Batch) -> Result<()>;

/// One row, for jobs that take a row at a time.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub batch: &'a Batch,
    pub row: usize,
    /// As it is in the file, if that is text.
    pub text: Option<&'a [u8]>,
}

pub(crate) trait TableFormat: Sync {
    /// As `mapreduce.job.inputformat.class` spells it.
    fn name(&self) -> &'static str;

    /// `extension` is in lower case, and is the one before any codec's. `head` is the file's first few
    /// kilobytes, decompressed.
    fn recognises(&self, extension: &str, head: &[u8]) -> bool;

    /// A text format reads through [`Split::pieces`], and counts its own lines and records. Any other reads
    /// through [`Split::raw`], and its rows are counted for it.
    fn is_text(&self) -> bool;

    /// Whether it parses the columns of [`TableDescription::time_formats`] itself. Otherwise they are asked for as text.
    fn reads_time_formats(&self) -> bool {
        false
    }

    fn survey(&self) -> Box<dyn Survey>;

    /// Adds to an open `table` the keys that its samples lacked: until one has this `name`, or else all of them.
    fn search(
        &self,
        _splits: &[SplitSpec],
        _: &ReadOptions,
        _name: Option<&str>,
        _table: &mut TableDescription,
    ) {
    }

    /// The columns of one file. A format that is not text tells them from any split.
    fn names(&self, file: &mut Split) -> Result<Vec<String>>;

    /// Looks at a file before any work, to refuse it or to say how it may be cut. A format with blocks of its
    /// own answers with [`Split::cut_at`].
    fn inspect(&self, file: &mut Split, request: &ScanRequest) -> Result<Cutting>;

    /// Gives the split's rows, in the request's layout.
    fn read(&self, split: &mut Split, request: &ScanRequest, each: BatchSink) -> Result<()>;

    /// The same a row at a time, setting aside those that `each` calls bad. A text format has its own, which
    /// knows the rows' lines.
    fn records(
        &self,
        split: &mut Split,
        request: &ScanRequest,
        each: &mut dyn FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        self.counted(split, request, &mut |batch, stats| {
            for row in 0..batch.len {
                match each(Record { batch: &batch, row, text: None }) {
                    Ok(()) => stats.records += 1,
                    Err(error) => stats.settle(error, stats.lines, &shown(&batch, row, request))?,
                }
                stats.lines += 1;
            }
            Ok(())
        })
    }

    /// [`read`](Self::read), with the rows counted, followed and sampled as those of text are.
    fn batches(&self, split: &mut Split, request: &ScanRequest, each: BatchSink) -> Result<()> {
        if self.is_text() {
            return self.read(split, request, each);
        }
        self.counted(split, request, &mut |batch, stats| {
            stats.lines += batch.len as u64;
            stats.records += batch.len as u64;
            each(batch)
        })
    }

    /// Lends `each` the stats of a split that is not text. A sample ends early, and an observer sees single rows.
    fn counted(
        &self,
        split: &mut Split,
        request: &ScanRequest,
        each: &mut dyn FnMut(Batch, &mut ReadStats) -> Result<()>,
    ) -> Result<()> {
        let (mut stats, mut left_bytes) = (std::mem::take(&mut split.stats), split.spec.sample_bytes());
        let (path, observer, cancel) = (split.path(), split.observer.clone(), split.task().cancel().clone());
        let outcome = self.read(split, request, &mut |batch| {
            cancel.check()?;
            let bytes =
                batch.len + batch.columns.iter().flatten().map(|column| column.bytes()).sum::<usize>();
            match &observer {
                None => each(batch, &mut stats)?,
                Some(observer) => (0..batch.len).try_for_each(|row| {
                    anyhow::ensure!(observer.wants_more(), Stop);
                    let bad_records = stats.bad_records;
                    let outcome = each(batch.slice(row, row + 1), &mut stats);
                    observer.saw(&path, &shown(&batch, row, request), stats.bad_records > bad_records)?;
                    outcome
                })?,
            }
            left_bytes = left_bytes.checked_sub(bytes as u64).ok_or(Stop)?;
            Ok(())
        });
        split.stats = stats;
        outcome
    }
}

/// The values that were read of a row, for people.
fn shown(batch: &Batch, row: usize, request: &ScanRequest) -> Vec<u8> {
    let mut text = Vec::new();
    for (index, _, of) in request.columns() {
        batch.column(index).get(row).write(of, &mut text);
        text.push(b'\t');
    }
    text.pop();
    text
}

/// Learns the columns of a table's files that are of one format.
pub(crate) trait Survey: Send + Sync {
    /// Looks at the top of a file, which has this `place` among the table's. Threads call it in any order.
    fn enter(&self, place: usize, file: &mut Split) -> Result<Cutting>;

    /// `splits` are those of the files that were entered, to take samples from.
    fn finish(&self, splits: &[SplitSpec], reading: &ReadOptions) -> Result<TableDescription>;
}
