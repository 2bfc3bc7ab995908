//! The partitioned hash join, for two large sides: both are hashed into the buckets of an exchange.
//!
//! A bucket's held rows come first. If they do not fit, both sides are repartitioned into smaller buckets on disk. Rows that
//! no hash separates, as those of one common key or of a join without keys, are held a piece at a time, and the
//! streamed rows are read again for each piece.

use anyhow::Result;

use super::spec::JoinSpec;
use super::table::{JoinTable, Matched};
use crate::shuffle::Groups;
use crate::sql::run::context::{OperatorContext, Sink};

use crate::sql::run::exchange::{Exchange, MOST_DEPTH, Overflow, chunks};
use crate::sql::run::spool::Spool;
use crate::table::{Batch, BatchBuilder};

/// The sides as the exchange numbers them.
const HELD: u8 = 0;
const STREAMED: u8 = 1;

type Chunks<'a> = &'a mut dyn Iterator<Item = Result<(u8, Batch)>>;

pub(in crate::sql) struct PartitionedJoin {
    pub spec: JoinSpec,
    pub buckets: usize,
}

impl PartitionedJoin {
    pub(in crate::sql::run) fn emitter<'a>(&'a self, side: usize, context: OperatorContext) -> Exchange<'a> {
        let (own, role) = (&self.spec.sides[side], if side == self.spec.held { HELD } else { STREAMED });
        Exchange::new(&own.layout, &own.keys, self.buckets, role, context)
    }

    pub(in crate::sql::run) fn reduce(
        &self,
        groups: &mut Groups,
        context: OperatorContext,
        sink: Sink,
    ) -> Result<()> {
        while groups.next_group()?.is_some() {
            self.join_bucket(&mut chunks(groups), 1, context, sink)?;
        }
        Ok(())
    }

    fn new_rows(&self) -> BatchBuilder {
        BatchBuilder::new(&self.spec.sides[self.spec.held].layout)
    }

    fn fit(&self, rows: &BatchBuilder, more: &Batch, context: OperatorContext) -> bool {
        let (len, bytes) = (rows.len() + more.len, rows.bytes() + more.copy_bytes());
        self.spec.sides[self.spec.held].table_bytes(len as u64, bytes as u64)
            <= context.limits.table_bytes as u64
    }

    fn join_bucket(&self, chunks: Chunks, depth: u64, context: OperatorContext, sink: Sink) -> Result<()> {
        let (mut rows, mut chunks) = (self.new_rows(), chunks.peekable());
        let is_held = |chunk: &Result<(u8, Batch)>| !matches!(chunk, Ok((STREAMED, _)));
        while let Some(chunk) = chunks.next_if(is_held) {
            let (_, batch) = chunk?;
            if !self.fit(&rows, &batch, context) {
                let mut all = [Ok((HELD, rows.finish())), Ok((HELD, batch))].into_iter().chain(chunks);
                return self.join_overflow(&mut all, depth, context, sink);
            }
            rows.extend(&batch);
        }
        self.join_piece(rows, &mut chunks.map(|chunk| Ok(chunk?.1)), None, true, context, sink)
    }

    fn join_overflow(&self, chunks: Chunks, depth: u64, context: OperatorContext, sink: Sink) -> Result<()> {
        let sides = [self.spec.held, 1 - self.spec.held].map(|side| &self.spec.sides[side]);
        let mut overflows = sides.map(|side| Overflow::new(&side.layout, &side.keys, depth, context));
        for chunk in chunks {
            let (role, batch) = chunk?;
            overflows[usize::from(role)].push(&batch)?;
        }
        let [held, streamed] = overflows;
        let (held, streamed) = (held.finish()?, streamed.finish()?);
        let total: usize = held.iter().map(Spool::rows).sum();
        for (held, streamed) in held.into_iter().zip(streamed) {
            context.task.cancel().check()?;
            if depth >= MOST_DEPTH || held.rows() == total {
                self.join_in_pieces(&held, &streamed, context, sink)?;
                continue;
            }
            let with = |role| move |batch: Result<Batch>| Ok((role, batch?));
            let mut chunks = held.batches().map(with(HELD)).chain(streamed.batches().map(with(STREAMED)));
            self.join_bucket(&mut chunks, depth + 1, context, sink)?;
        }
        Ok(())
    }

    /// A piece ends at the same row however the rows were batched.
    fn join_in_pieces(
        &self,
        held: &Spool,
        streamed: &Spool,
        context: OperatorContext,
        sink: Sink,
    ) -> Result<()> {
        let (mut rows, mut matched) = (self.new_rows(), vec![0; streamed.rows().div_ceil(64)]);
        for batch in held.batches() {
            let mut pending = vec![batch?];
            while let Some(batch) = pending.pop() {
                if self.fit(&rows, &batch, context) || rows.len() + batch.len == 1 {
                    rows.extend(&batch);
                } else if batch.len > 1 {
                    pending.extend(batch.halves().into_iter().rev());
                } else {
                    let piece = std::mem::replace(&mut rows, self.new_rows());
                    self.join_piece(
                        piece,
                        &mut streamed.batches(),
                        Some(&mut matched),
                        false,
                        context,
                        sink,
                    )?;
                    pending.push(batch);
                }
            }
        }
        self.join_piece(rows, &mut streamed.batches(), Some(&mut matched), true, context, sink)
    }

    /// `earlier` has a bit for each streamed row that had a match in another piece.
    fn join_piece(
        &self,
        rows: BatchBuilder,
        streamed: &mut dyn Iterator<Item = Result<Batch>>,
        mut earlier: Option<&mut [u64]>,
        is_last: bool,
        context: OperatorContext,
        sink: Sink,
    ) -> Result<()> {
        let table = JoinTable::new(&self.spec, rows, 1);
        let mut held = vec![false; if self.spec.sides[self.spec.held].is_outer { table.len() } else { 0 }];
        let mut first = 0;
        for batch in streamed {
            let batch = batch?;
            let mut flags = vec![false; batch.len];
            if let Some(bits) = &earlier {
                flags
                    .iter_mut()
                    .zip(first..)
                    .for_each(|(flag, row)| *flag = bits[row / 64] >> (row % 64) & 1 != 0);
            }
            table.probe(
                &self.spec,
                &batch,
                Matched { streamed: &mut flags, held: &mut held, is_last },
                context,
                sink,
            )?;
            if let Some(bits) = &mut earlier {
                flags
                    .iter()
                    .zip(first..)
                    .for_each(|(&flag, row)| bits[row / 64] |= u64::from(flag) << (row % 64));
            }
            first += batch.len;
        }
        table.give_unmatched(&self.spec, &held, sink)
    }
}
