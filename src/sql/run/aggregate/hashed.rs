//! `GROUP BY` for many groups: their states meet in the buckets of an exchange, and nothing is sorted.

use anyhow::Result;

use super::partial::Partial;
use super::table::{Aggregation, GroupTable};
use crate::shuffle::{Collector, Groups};
use crate::sql::run::context::{OperatorContext, Sink};
use crate::sql::run::emitter::Emitter;
use crate::sql::run::exchange::{Exchange, MOST_DEPTH, Overflow, chunks};
use crate::table::{Batch, Layout};

/// What a chunk holds.
const STATES: u8 = 0;
const ROWS: u8 = 1;

pub(in crate::sql) struct HashAggregate {
    pub aggregation: Aggregation,
    rows: Layout,
    states: Layout,
    keys: Vec<usize>,
    buckets: usize,
}

impl HashAggregate {
    pub fn new(aggregation: Aggregation, rows: Layout, buckets: usize) -> Self {
        let states = aggregation.state_types().into_iter().map(Some).collect();
        Self { keys: (0..aggregation.keys.len()).collect(), aggregation, rows, states, buckets }
    }

    pub(in crate::sql::run) fn emitter<'a>(&'a self, context: OperatorContext) -> impl Emitter + 'a {
        let exchange = |layout, tag| Exchange::new(layout, &self.keys, self.buckets, 0, context).tagged(tag);
        let partial = Partial::new(&self.aggregation, context.limits.table_bytes);
        HashEmitter { partial, states: exchange(&self.states, STATES), rows: exchange(&self.rows, ROWS) }
    }

    pub(in crate::sql::run) fn reduce(
        &self,
        groups: &mut Groups,
        context: OperatorContext,
        sink: Sink,
    ) -> Result<()> {
        let mut table = GroupTable::new(&self.aggregation);
        let copies = self.aggregation.copies();
        let pieces = |chunk| match chunk {
            Ok((ROWS, rows)) => match copies.pieces(rows, context.limits) {
                Ok(pieces) => pieces.into_iter().map(|rows| Ok((ROWS, rows))).collect(),
                Err(error) => vec![Err(error)],
            },
            other => vec![other],
        };
        while groups.next_group()?.is_some() {
            self.reduce_bucket(&mut table, &mut chunks(groups).flat_map(pieces), 1, context, sink)?;
        }
        Ok(())
    }

    fn reduce_bucket(
        &self,
        table: &mut GroupTable,
        chunks: &mut dyn Iterator<Item = Result<(u8, Batch)>>,
        depth: u64,
        context: OperatorContext,
        sink: Sink,
    ) -> Result<()> {
        while let Some(chunk) = chunks.next() {
            match chunk? {
                (ROWS, rows) => table.add(&rows)?,
                (_, states) => table.merge(&states)?,
            }
            if table.bytes() > context.limits.table_bytes && table.len() > 1 && depth <= 2 * MOST_DEPTH {
                let mut overflow = Overflow::new(&self.states, &self.keys, depth, context);
                table.drain_states(&mut |states| overflow.push(&states))?;
                for chunk in chunks {
                    match chunk? {
                        (ROWS, rows) => overflow.push(&table.states_of(&rows)?)?,
                        (_, states) => overflow.push(&states)?,
                    }
                }
                return overflow.finish()?.into_iter().try_for_each(|spool| {
                    context.task.cancel().check()?;
                    let chunks = &mut spool.batches().map(|states| Ok((STATES, states?)));
                    self.reduce_bucket(table, chunks, depth + 1, context, sink)
                });
            }
        }
        table.drain_results(sink)
    }
}

/// Rows that go past the table are sent as they are, which is less than their states. One exchange is flushed
/// before the other is used, so that all stay in input order.
struct HashEmitter<'a> {
    partial: Partial<'a>,
    states: Exchange<'a>,
    rows: Exchange<'a>,
}

impl Emitter for HashEmitter<'_> {
    fn push(&mut self, rows: &Batch, collector: &mut Collector) -> Result<()> {
        if self.partial.bypasses(rows) {
            self.states.flush(collector)?;
            return self.rows.push(rows, collector);
        }
        self.rows.flush(collector)?;
        self.partial.push(rows, &mut |states| self.states.push(&states, collector))
    }

    fn flush(&mut self, collector: &mut Collector) -> Result<()> {
        self.partial.flush(&mut |states| self.states.push(&states, collector))?;
        self.partial.count(collector);
        self.states.flush(collector)?;
        self.rows.flush(collector)
    }
}
