//! A join's hash table: the rows of the build side, and the probe for each streamed row's matches.
//!
//! Joined rows come in the order of the streamed ones, and each one's matches in the order of the held ones.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::spec::JoinSpec;
use crate::sql::plan::JoinKind;
use crate::sql::run::context::{OperatorContext, Sink, send_bounded};
use crate::sql::run::exchange::order_by_number;
use crate::sql::run::key_table::{ABSENT, KeyTable};
use crate::table::sortable::RowFormat;
use crate::table::{BATCH_ROWS, Batch, BatchBuilder, Column, Layout, true_rows};

pub(super) struct JoinTable {
    /// With a last row of NULLs, for the streamed rows that match none.
    rows: Batch,
    keys: KeyTable,
    /// The rows of each key, and where those start and end. `None` if each key has the row of its own number.
    lists: Option<(Vec<u32>, Vec<u32>)>,
}

/// Which rows have had a match.
pub(super) struct Matched<'a> {
    /// Of the batch, in this table or in earlier ones.
    pub streamed: &'a mut [bool],
    /// Empty unless the held side is outer.
    pub held: &'a mut [bool],
    /// Whether the batch has no further table to meet.
    pub is_last: bool,
}

fn with_null_row(mut rows: BatchBuilder, layout: &Layout) -> Batch {
    RowFormat::of(layout).push_nulls(&mut rows);
    rows.end_rows(1, 0);
    rows.finish()
}

impl JoinTable {
    pub fn new(spec: &JoinSpec, rows: BatchBuilder, threads: usize) -> Self {
        let (side, len) = (&spec.sides[spec.held], rows.len());
        let rows = with_null_row(rows, &side.layout);
        let mut keys = KeyTable::new(side.keys.iter().filter_map(|&key| side.layout[key]));
        let numbers = keys.index_rows(&Vec::from_iter(rows.pick(&side.keys)), len, threads);
        let lists = numbers.map(|numbers| order_by_number(numbers.iter().copied(), len));
        Self { rows, keys, lists }
    }

    pub fn len(&self) -> usize {
        self.rows.len - 1
    }

    pub fn probe(
        &self,
        spec: &JoinSpec,
        batch: &Batch,
        matched: Matched,
        context: OperatorContext,
        sink: Sink,
    ) -> Result<()> {
        let side = &spec.sides[1 - spec.held];
        let mut numbers = self.keys.find(batch.pick(&side.keys), batch.len);
        let has_strict_nulls =
            |(place, key): &(usize, &Column)| !spec.null_safe.contains(place) && key.has_nulls();
        for (_, key) in batch.pick(&side.keys).enumerate().filter(has_strict_nulls) {
            numbers
                .iter_mut()
                .zip(&key.nulls)
                .for_each(|(number, &null)| *number |= 0u32.wrapping_sub(null.into()));
        }
        let found: Vec<bool> = numbers.iter().map(|&number| number != ABSENT).collect();
        let mut probe = Probe { table: self, spec, batch, matched, context, given: 0 };
        match &self.lists {
            _ if !probe.gives_pairs() && spec.condition.is_none() => {
                probe.matched.streamed.iter_mut().zip(found).for_each(|(matched, found)| *matched |= found);
            }
            None => {
                let own = true_rows(&found);
                let held = own.iter().map(|&row| numbers[row as usize]).collect();
                probe.decide([own, held], sink)?;
            }
            Some((rows, starts)) => {
                let mut pairs: [Vec<u32>; 2] = Default::default();
                for row in true_rows(&found) {
                    let number = numbers[row as usize] as usize;
                    for rows in rows[starts[number] as usize..starts[number + 1] as usize].chunks(BATCH_ROWS)
                    {
                        if !probe.gives_pairs() && probe.matched.streamed[row as usize] {
                            break;
                        }
                        pairs[0].extend(std::iter::repeat_n(row, rows.len()));
                        pairs[1].extend(rows.iter().copied());
                        if pairs[0].len() >= BATCH_ROWS {
                            probe.decide(std::mem::take(&mut pairs), sink)?;
                        }
                    }
                }
                probe.decide(pairs, sink)?;
            }
        }
        probe.finish(sink)
    }

    /// Gives the held rows that had no match, beside NULLs.
    pub fn give_unmatched(&self, spec: &JoinSpec, matched: &[bool], sink: Sink) -> Result<()> {
        let layout = &spec.sides[1 - spec.held].layout;
        let nulls = with_null_row(BatchBuilder::new(layout), layout);
        let rows = true_rows(&matched.iter().map(|matched| !matched).collect::<Vec<_>>());
        rows.chunks(BATCH_ROWS).try_for_each(|rows| {
            send_bounded(self.joined(spec, &spec.needed, &nulls, [&vec![0; rows.len()], rows]), sink)
        })
    }

    /// The `wanted` columns of some pairs of a streamed and a held row.
    fn joined(&self, spec: &JoinSpec, wanted: &[bool], batch: &Batch, pairs: [&[u32]; 2]) -> Batch {
        let is_whole =
            pairs[0].len() == batch.len && pairs[0].iter().zip(0..).all(|(&row, place)| row == place);
        let column = |(number, &wanted): (usize, &bool)| {
            let (side, number) =
                number.checked_sub(spec.sides[0].width).map_or((0, number), |number| (1, number));
            wanted.then(|| match side == spec.held {
                true => Arc::new(self.rows.column(number).gather(pairs[1])),
                false if is_whole => batch.column(number).clone(),
                false => Arc::new(batch.column(number).gather(pairs[0])),
            })
        };
        Batch { columns: wanted.iter().enumerate().map(column).collect(), len: pairs[0].len() }
    }
}

/// One batch on its way past a table.
struct Probe<'a> {
    table: &'a JoinTable,
    spec: &'a JoinSpec,
    batch: &'a Batch,
    matched: Matched<'a>,
    context: OperatorContext<'a>,
    /// The rows before this one need not be given beside NULLs any more.
    given: u32,
}

impl Probe<'_> {
    fn gives_pairs(&self) -> bool {
        matches!(self.spec.kind, JoinKind::Pairs | JoinKind::Single)
    }

    fn gives_unmatched(&self) -> bool {
        self.matched.is_last && self.spec.sides[1 - self.spec.held].is_outer
    }

    /// Takes the next pairs whose keys are equal.
    fn decide(&mut self, mut pairs: [Vec<u32>; 2], sink: Sink) -> Result<()> {
        self.context.task.cancel().check()?;
        if let Some((condition, read)) = self.spec.condition.as_ref().filter(|_| !pairs[0].is_empty()) {
            let joined = self.table.joined(self.spec, read, self.batch, [&pairs[0], &pairs[1]]);
            let kept = self.context.select(&joined, condition)?;
            pairs = pairs.map(|rows| kept.iter().map(|&pair| rows[pair as usize]).collect());
        }
        for &row in &pairs[0] {
            let had_match = std::mem::replace(&mut self.matched.streamed[row as usize], true);
            ensure!(
                !(had_match && self.spec.kind == JoinKind::Single),
                "a subquery that stands for one value gives more than one row"
            );
        }
        if !self.matched.held.is_empty() {
            pairs[1].iter().for_each(|&row| self.matched.held[row as usize] = true);
        }
        match pairs[0].last() {
            Some(&last) if self.gives_pairs() => self.give(pairs, last, sink),
            _ => Ok(()),
        }
    }

    /// Gives matches, and in their places the rows before `end` that are known to have none.
    fn give(&mut self, mut pairs: [Vec<u32>; 2], end: u32, sink: Sink) -> Result<()> {
        let alone = (self.given..end).filter(|&row| !self.matched.streamed[row as usize]);
        if self.gives_unmatched() && alone.clone().next().is_some() {
            let mut all: Vec<_> = pairs[0].iter().copied().zip(pairs[1].iter().copied()).collect();
            all.extend(alone.map(|row| (row, self.table.len() as u32)));
            // It merges the two runs.
            all.sort_by_key(|(row, _)| *row);
            pairs = <(_, _)>::from_iter(all).into();
        }
        self.given = end;
        send_bounded(
            self.table.joined(self.spec, &self.spec.needed, self.batch, [&pairs[0], &pairs[1]]),
            sink,
        )
    }

    fn finish(mut self, sink: Sink) -> Result<()> {
        if self.gives_pairs() {
            return self.give(Default::default(), self.batch.len as u32, sink);
        }
        if !self.matched.is_last {
            return Ok(());
        }
        let (mut rows, matched) = (self.batch.clone(), &*self.matched.streamed);
        rows.columns.truncate(self.spec.sides[0].width);
        rows.columns
            .iter_mut()
            .zip(&self.spec.needed)
            .for_each(|(column, needed)| drop(column.take_if(|_| !needed)));
        sink(match self.spec.kind {
            JoinKind::Semi => rows.filter(matched),
            JoinKind::Anti => rows.filter(&matched.iter().map(|matched| !matched).collect::<Vec<_>>()),
            _ => {
                let marks = matched.iter().map(|&matched| matched.into()).collect();
                rows.columns.push(Some(Arc::new(Column::integers(marks, vec![false; rows.len]))));
                rows
            }
        })
    }
}
