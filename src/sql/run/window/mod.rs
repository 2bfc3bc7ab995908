//! Window functions: a shuffle by `PARTITION BY`, with a secondary sort by `ORDER BY`.
//!
//! The reducer spools whole partitions, many small ones together or a large one on disk. Each function then walks
//! the rows with `cursor`s of its own, so that only a few batches are in memory however far it looks.

mod counted;
mod cursor;
mod frame;
mod function;
mod multiset;
mod sliding;

use std::sync::Arc;

use anyhow::Result;

use super::context::{MOST_BATCH_BYTES, OperatorContext, Sink, partition, send_bounded};
use super::copies::Copies;
use super::emitter::Emitter;
use super::exchange::order_by_number;
use super::key_table::KeyTable;
use super::order::SortCodes;
use super::sort::Sorting;
use super::spool::Spool;
use crate::shuffle::{Collector, Groups};
use crate::sql::plan::{WindowCall, WindowFunction};
use crate::table::sortable::{Direction, RowFormat};
use crate::table::{BATCH_ROWS, Batch, BatchBuilder, Builder, Column, Type, Value};
use cursor::{BatchCursor, NEW_PARTITION, NEW_PEERS, RowPosition, SAME_PEERS};
use function::Evaluation;

pub(in crate::sql) struct Windowing {
    /// By the partition's keys, then the order's, then any that only settle ties.
    pub sorting: Sorting,
    pub partition: RowFormat,
    /// The partition's keys and the order's.
    pub peers: RowFormat,
    /// That of the first key of the order.
    pub direction: Direction,
    /// `None` for a call whose result is not read.
    pub calls: Vec<Option<WindowCall>>,
}

impl Emitter for &Windowing {
    fn push(&mut self, rows: &Batch, collector: &mut Collector) -> Result<()> {
        let (keys, values) = (self.sorting.keys.writer(rows), self.sorting.values.writer(rows));
        let (partitions, mut key) = (self.partition.writer(rows), Vec::new());
        (0..rows.len).try_for_each(|row| {
            key.clear();
            if collector.partitions() > 1 {
                partitions.write(row, &mut key);
            }
            collector.emit(
                partition(&key, collector),
                |out| keys.write(row, out),
                |out| values.write(row, out),
            )
        })
    }
}

impl Windowing {
    pub(super) fn copies(&self) -> Copies {
        let kept = |call: &WindowCall| match &call.function {
            WindowFunction::Aggregate(call) => Copies::kept_by(call).collect(),
            WindowFunction::Shift { column, .. } | WindowFunction::Nth { column, .. }
                if !call.result.of.is_number() =>
            {
                vec![*column]
            }
            _ => vec![],
        };
        Copies::new(self.calls.iter().flatten().flat_map(kept))
    }

    pub(super) fn reduce(&self, groups: &mut Groups, context: OperatorContext, sink: Sink) -> Result<()> {
        // A last column tells how each row stands to the one before.
        let marks = self.sorting.layout.len();
        let mut rows = BatchBuilder::new(&[&self.sorting.layout[..], &[Some(Type::Integer)]].concat());
        let (mut spool, mut ends, mut peers) =
            (Spool::new(context.task.config(), context.limits.table_bytes), vec![], vec![]);
        let has_tie_keys = self.sorting.keys.slots.len() > self.peers.slots.len();
        let spill = |rows: &mut BatchBuilder, spool: &mut Spool| {
            let batch = rows.finish();
            rows.reserve(batch.len);
            spool.push(&batch, 0..batch.len)
        };
        while groups.next_group()?.is_some() {
            let mut mark = NEW_PARTITION;
            while let Some((key, value)) = groups.next_record()? {
                let own = if has_tie_keys { &key[..self.peers.len(key)] } else { key };
                if own != peers {
                    peers.clear();
                    crate::buffer::append(&mut peers, own);
                    mark = mark.max(NEW_PEERS);
                }
                self.sorting.read(key, value, &mut rows);
                rows.column(marks).push(Value::Integer(std::mem::replace(&mut mark, SAME_PEERS)));
                if rows.end_rows(1, key.len() + value.len()) {
                    spill(&mut rows, &mut spool)?;
                }
            }
            ends.push(spool.rows() + rows.len());
            if spool.rows() > 0 {
                spill(&mut rows, &mut spool)?;
                self.evaluate(&spool, &std::mem::take(&mut ends), context, sink)?;
                spool.clear();
            }
        }
        spill(&mut rows, &mut spool)?;
        self.evaluate(&spool, &ends, context, sink)
    }

    /// The same result, for all the rows of some partitions.
    pub(super) fn reduce_in_memory(&self, rows: &Batch, context: OperatorContext, sink: Sink) -> Result<()> {
        let (partition, order) = self.peers.slots.split_at(self.partition.slots.len());
        let mut partitions = KeyTable::new(partition.iter().map(|slot| slot.of));
        let numbers =
            partitions.insert_all(partition.iter().map(|slot| &**rows.column(slot.column)), rows.len);
        let (mut sorted, starts) = order_by_number(numbers.iter().copied(), partitions.len());
        let mut codes = SortCodes::new(rows.len);
        let peer_words = codes.add_keys(rows, order);
        codes.add_keys(rows, &self.sorting.keys.slots[self.peers.slots.len()..]);
        let has_peers = self.calls.iter().flatten().any(WindowCall::looks_at_peers);
        let (mut marks, mut spare) = (vec![NEW_PEERS; rows.len], Vec::new());
        for &[start, end] in starts.array_windows() {
            let (own, marks) = (&mut sorted[start as usize..end as usize], &mut marks[start as usize..]);
            spare.resize(own.len(), 0);
            codes.sort(own, &mut spare);
            marks[0] = NEW_PARTITION;
            for (mark, &[one, next]) in
                marks[1..].iter_mut().zip(own.array_windows()).take_while(|_| has_peers)
            {
                *mark = if codes.tie(peer_words, one, next) { SAME_PEERS } else { NEW_PEERS };
            }
        }
        let mut spool = Spool::new(context.task.config(), usize::MAX);
        for (sorted, marks) in sorted.chunks(BATCH_ROWS).zip(marks.chunks(BATCH_ROWS)) {
            let mut batch = rows.gather(sorted);
            batch.columns.push(Some(Arc::new(Column::integers(marks.to_vec(), vec![false; marks.len()]))));
            spool.push(&batch, 0..batch.len)?;
        }
        let ends: Vec<usize> = starts[1..].iter().map(|&end| end as usize).collect();
        self.evaluate(&spool, &ends, context, &mut |batch| send_bounded(batch, sink))
    }

    /// `ends` has the end of each partition in the spool.
    fn evaluate(&self, spool: &Spool, ends: &[usize], context: OperatorContext, sink: Sink) -> Result<()> {
        let marks = self.sorting.layout.len();
        let counting = self.calls.iter().flatten().filter(|call| call.counts_values()).count();
        let begin = |call| Evaluation::new(call, self.direction, spool, context.limits, counting);
        let mut evaluations: Vec<_> = self.calls.iter().flatten().map(begin).collect();
        let mut results: Vec<_> =
            self.calls.iter().flatten().map(|call| Builder::new(call.result.of)).collect();
        let (mut place, mut ahead, mut ends) =
            (RowPosition::default(), BatchCursor::new(spool), ends.iter().copied());
        let needs_peers = self.calls.iter().flatten().any(WindowCall::needs_peers);
        for batch in spool.batches() {
            let (batch, mut given) = (batch?, 0);
            results.iter_mut().for_each(|results| results.reserve(batch.len.min(BATCH_ROWS)));
            for (row, &mark) in batch.column(marks).as_integers().iter().enumerate() {
                place.enter(mark, &mut ends);
                if needs_peers && mark != SAME_PEERS {
                    place.find_peers(&mut ahead, marks)?;
                }
                let mut bytes = 0;
                for (evaluation, results) in evaluations.iter_mut().zip(&mut results) {
                    evaluation.push(&place, results)?;
                    bytes += results.text_bytes();
                }
                place.row += 1;
                if row + 1 == batch.len || bytes > MOST_BATCH_BYTES {
                    let mut rows = if given == 0 && row + 1 == batch.len {
                        batch.clone()
                    } else {
                        batch.slice(given, row + 1)
                    };
                    let mut results = results.iter_mut().map(|results| Arc::new(results.finish()));
                    rows.columns.pop();
                    rows.columns
                        .extend(self.calls.iter().map(|call| call.as_ref().and_then(|_| results.next())));
                    given = row + 1;
                    sink(rows)?;
                }
            }
        }
        Ok(())
    }
}
