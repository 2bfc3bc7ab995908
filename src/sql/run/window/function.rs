//! Computes one window function, a row at a time.

use std::ops::Range;

use anyhow::Result;

use super::cursor::{Cursor, RowPosition};
use super::frame::Frames;
use super::sliding::Sliding;
use crate::sql::plan::{Bound, WindowCall, WindowFunction};
use crate::sql::run::context::Limits;
use crate::sql::run::spool::Spool;
use crate::table::sortable::Direction;
use crate::table::{Builder, Value};

pub(super) struct Evaluation<'a> {
    function: &'a WindowFunction,
    frames: Frames<'a>,
    own: Cursor<'a>,
    others: Cursor<'a>,
    sliding: Option<Sliding<'a>>,
    /// Rows whose values are known to be NULL, so that a long run of them is searched once.
    nulls: Range<usize>,
}

impl WindowCall {
    pub(super) fn looks_at_peers(&self) -> bool {
        match self.function {
            WindowFunction::RowNumber | WindowFunction::Ntile(_) | WindowFunction::Shift { .. } => false,
            WindowFunction::Nth { .. } | WindowFunction::Aggregate(_) => {
                self.frame.iter().any(|bound| matches!(bound, Bound::Peers | Bound::Value { .. }))
            }
            _ => true,
        }
    }

    /// Whether it must know where the current row's peers end.
    pub(super) fn needs_peers(&self) -> bool {
        match self.function {
            WindowFunction::CumeDist => true,
            WindowFunction::Nth { .. } | WindowFunction::Aggregate(_) => {
                matches!(self.frame[1], Bound::Peers | Bound::Value { .. })
            }
            _ => false,
        }
    }
}

impl<'a> Evaluation<'a> {
    pub fn new(call: &'a WindowCall, direction: Direction, spool: &'a Spool<'a>, limits: Limits) -> Self {
        let sliding = match &call.function {
            WindowFunction::Aggregate(call) => Some(Sliding::new(call, spool, limits.value_bytes)),
            _ => None,
        };
        let (frames, own, others) =
            (Frames::new(call.frame, direction, spool), Cursor::new(spool), Cursor::new(spool));
        Self { function: &call.function, frames, own, others, sliding, nulls: 0..0 }
    }

    #[inline]
    pub fn push(&mut self, place: &RowPosition, results: &mut Builder) -> Result<()> {
        let RowPosition { row, partition, peers, dense_rank } = place;
        let (before, len) = (row - partition.start, partition.len());
        let number = |number: usize| Value::Integer(number as i64);
        let value = match *self.function {
            WindowFunction::RowNumber => number(before + 1),
            WindowFunction::Rank => number(peers.start - partition.start + 1),
            WindowFunction::DenseRank => number(*dense_rank),
            WindowFunction::PercentRank => {
                Value::Float((peers.start - partition.start) as f64 / (len - 1).max(1) as f64)
            }
            WindowFunction::CumeDist => Value::Float((peers.end - partition.start) as f64 / len as f64),
            WindowFunction::Ntile(tiles) => number(tile(before, len, tiles as usize) + 1),
            WindowFunction::Shift { column, offset, default } => {
                match (
                    row.checked_add_signed(offset as isize).filter(|other| partition.contains(other)),
                    default,
                ) {
                    (Some(other), _) => self.others.value(column, other)?,
                    (None, Some(default)) => self.own.value(default, *row)?,
                    (None, None) => Value::Null,
                }
            }
            WindowFunction::Nth { column, place: skipped, from_last, ignores_nulls } => {
                let mut frame = self.frames.of(place)?;
                let found = match (ignores_nulls, from_last) {
                    (true, _) => self.find_value(column, frame, skipped, from_last)?,
                    (false, true) => frame.nth_back(skipped as usize),
                    (false, false) => frame.nth(skipped as usize),
                };
                found.map_or(Ok(Value::Null), |other| self.others.value(column, other))?
            }
            WindowFunction::Aggregate(_) => {
                let frame = self.frames.of(place)?;
                return self.sliding.as_mut().expect("an aggregate has one").push(frame, results);
            }
        };
        results.push(value);
        Ok(())
    }

    /// The row of `frame` that follows so many others whose values are not NULL, from either end.
    fn find_value(
        &mut self,
        column: usize,
        mut frame: Range<usize>,
        mut skipped: u64,
        from_last: bool,
    ) -> Result<Option<usize>> {
        while let Some(row) = if from_last { frame.next_back() } else { frame.next() } {
            if self.nulls.contains(&row) {
                frame = if from_last { frame.start..self.nulls.start } else { self.nulls.end..frame.end };
            } else if self.others.value(column, row)? != Value::Null {
                let Some(fewer) = skipped.checked_sub(1) else { return Ok(Some(row)) };
                skipped = fewer;
            } else if row + 1 >= self.nulls.start && row <= self.nulls.end {
                self.nulls = self.nulls.start.min(row)..self.nulls.end.max(row + 1);
            } else {
                self.nulls = row..row + 1;
            }
        }
        Ok(None)
    }
}

/// Which of so many tiles has the row, from 0. The first tiles have a row more than the others.
fn tile(row: usize, len: usize, tiles: usize) -> usize {
    let (size, larger) = (len / tiles, len % tiles);
    row.checked_sub(larger * (size + 1)).map_or(row / (size + 1), |rest| larger + rest / size)
}
