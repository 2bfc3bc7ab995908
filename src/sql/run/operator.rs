//! The operators that transform batches within a stage, before a shuffle or after one.

use std::sync::Arc;

use anyhow::Result;

use super::context::{MOST_BATCH_BYTES, OperatorContext, Sink, send_bounded};
use super::join::{BroadcastJoin, KeyFilter};
use super::sort::Sorting;
use super::top::Best;
use crate::format::Stop;
use crate::sql::eval::TooMuchText;
use crate::sql::expr::Expr;
use crate::table::{BATCH_ROWS, Batch, Builder, CELL_BYTES, Column, Layout, Type, Value};

/// `None` for a column that is not read later.
pub(in crate::sql) type Projection = Vec<Option<Expr>>;

/// Copies share a join's table.
#[derive(Clone)]
pub(in crate::sql) enum Operator {
    /// With the columns that are read later.
    Filter(Expr, Layout),
    /// With the columns that it tests.
    KeyFilter(Arc<KeyFilter>, Vec<usize>),
    Project(Projection),
    /// Each row once for each projection.
    Expand(Vec<Projection>),
    Unnest(Unnest),
    Join(Arc<BroadcastJoin>),
    /// Keeps the rows that can be among the sort's top ones. No operator follows it.
    Top(Sorting),
    /// Keeps the rows from number `offset` until `end`.
    Limit {
        offset: u64,
        end: u64,
    },
}

/// Each row once for each item of a list: its columns, the item's place, and the item.
#[derive(Clone)]
pub(in crate::sql) struct Unnest {
    pub list: usize,
    pub item: Type,
    pub is_outer: bool,
    /// The input's columns that are read later.
    pub kept: Layout,
}

/// What some operators hold for all tasks together. Copies of one count once.
pub(in crate::sql) fn shared_bytes<'a>(operators: impl Iterator<Item = &'a Operator>) -> u64 {
    let held = operators.filter_map(|operator| match operator {
        Operator::Join(join) => Some((Arc::as_ptr(join).addr(), join.bytes)),
        Operator::KeyFilter(filter, _) => Some((Arc::as_ptr(filter).addr(), filter.bytes)),
        _ => None,
    });
    held.collect::<std::collections::BTreeMap<_, _>>().into_values().sum()
}

/// One task's run of some operators.
pub(super) struct Pipeline<'a> {
    operators: &'a [Operator],
    /// For each operator, the rows that a limit has met and the best that a top has.
    states: Vec<(u64, Best)>,
    context: OperatorContext<'a>,
}

impl<'a> Pipeline<'a> {
    pub fn new(operators: &'a [Operator], context: OperatorContext<'a>) -> Self {
        Self { operators, states: operators.iter().map(|_| Default::default()).collect(), context }
    }

    pub fn push(&mut self, batch: Batch, sink: Sink) -> Result<()> {
        self.push_at(0, batch, sink)
    }

    /// Gives the rows that it holds.
    pub fn flush(&mut self, sink: Sink) -> Result<()> {
        match self.operators.last().zip(self.states.last_mut()) {
            Some((Operator::Top(sorting), (_, best))) => best.flush(sorting, sink),
            _ => Ok(()),
        }
    }

    fn push_at(&mut self, step: usize, batch: Batch, sink: Sink) -> Result<()> {
        let context = self.context;
        if batch.len == 0 {
            return Ok(());
        }
        let Some(operator) = self.operators.get(step) else {
            return context.task.cancel().check().and_then(|()| sink(batch));
        };
        let (before, len) = (self.states[step].0, batch.len as u64);
        self.states[step].0 += len;
        let (rows, batch) = match operator {
            Operator::Filter(condition, layout) => {
                (context.select(&batch, condition)?, batch.narrowed(layout))
            }
            Operator::KeyFilter(filter, keys) => (filter.select(&batch, keys)?, batch),
            Operator::Top(sorting) => {
                return self.states[step].1.push(sorting, &batch, context.limits.value_bytes / 2, sink);
            }
            Operator::Project(exprs) => {
                return project(&batch, exprs, context, &mut |rows| self.push_at(step + 1, rows, sink));
            }
            Operator::Expand(projections) => {
                let next = &mut |rows| self.push_at(step + 1, rows, sink);
                return projections.iter().try_for_each(|exprs| project(&batch, exprs, context, next));
            }
            Operator::Unnest(unnest) => {
                return unnest.apply(batch, &mut |rows| self.push_at(step + 1, rows, sink));
            }
            Operator::Join(join) => {
                return join.probe(&batch, context, &mut |rows| self.push_at(step + 1, rows, sink));
            }
            &Operator::Limit { offset, end } => {
                let [start, stop] = [offset, end].map(|row| row.saturating_sub(before).min(len) as usize);
                self.push_at(step + 1, batch.slice(start, stop), sink)?;
                return if before + len < end { Ok(()) } else { Err(Stop.into()) };
            }
        };
        self.push_at(step + 1, batch.keep(&rows), sink)
    }
}

/// Takes fewer rows at a time where they compute too much text.
fn project(batch: &Batch, exprs: &Projection, context: OperatorContext, sink: Sink) -> Result<()> {
    let evaluate = || {
        let (evaluator, mut new_bytes) = (context.evaluator(batch), 0);
        let mut results = evaluator.evaluate_all(exprs.iter().flatten());
        let mut columns = Vec::with_capacity(exprs.len());
        for expr in exprs {
            let column = expr.as_ref().and_then(|_| results.next()).transpose()?;
            if let (Some(column), Some(expr)) = (&column, expr)
                && expr.as_column().is_none()
            {
                // Text that was too long to fold is new, though the evaluator may still share it.
                let is_unfolded = expr.as_constant().is_none() && expr.all_columns(|_| false);
                new_bytes += if is_unfolded {
                    column.bytes()
                } else {
                    batch.len * CELL_BYTES + column.own_text_bytes()
                };
            }
            // Many columns that each fit may still be too much together.
            if batch.len > 1 && new_bytes > MOST_BATCH_BYTES {
                return Err(TooMuchText(new_bytes).into());
            }
            context.limits.allow_row(new_bytes)?;
            columns.push(column);
        }
        anyhow::Ok((Batch { columns, len: batch.len }, new_bytes))
    };
    match evaluate() {
        Err(error) if error.is::<TooMuchText>() && batch.len > 1 => {
            batch.halves().iter().try_for_each(|half| project(half, exprs, context, sink))
        }
        Ok((rows, 0)) => sink(rows),
        // A long constant is shared by all rows.
        rows => send_bounded(rows?.0, sink),
    }
}

impl Unnest {
    fn apply(&self, batch: Batch, sink: Sink) -> Result<()> {
        let lists = batch.column(self.list).clone();
        let batch = batch.narrowed(&self.kept);
        let (mut rows, mut places, mut items) =
            (Vec::new(), Builder::new(Type::Integer), Builder::new(self.item));
        let mut flush = |rows: &mut Vec<u32>, added: [Column; 2]| {
            let mut unnested = batch.gather(&std::mem::take(rows));
            unnested.columns.extend(added.map(|column| Some(Arc::new(column))));
            send_bounded(unnested, sink)
        };
        for row in 0..batch.len {
            let own = if let Value::List(own) = lists.get(row) { Some(own.iter()) } else { None };
            let is_alone = self.is_outer && own.as_ref().is_none_or(|own| own.len() == 0);
            let own = own.into_iter().flatten().zip(0..).map(|(item, place)| (item, Value::Integer(place)));
            for (item, place) in own.chain(is_alone.then_some((Value::Null, Value::Null))) {
                rows.push(row as u32);
                places.push(place);
                items.push(item);
                if rows.len() >= BATCH_ROWS || items.text_bytes() >= MOST_BATCH_BYTES {
                    flush(&mut rows, [places.finish(), items.finish()])?;
                }
            }
        }
        flush(&mut rows, [places.finish(), items.finish()])
    }
}
