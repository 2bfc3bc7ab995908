//! Prunes a scan by its conditions: files by their partition folders, and blocks by their statistics.

use std::cmp::Ordering;
use std::sync::Arc;

use super::definition::Table;
use super::partitions;
use crate::format::split::partition::partitions;
use crate::format::table::{Condition, Test, nulls};
use crate::sql::eval::Evaluator;
use crate::sql::expr::{Comparison, Expr, Op};
use crate::storage::{Location, Status};
use crate::table::{BATCH_BYTES, Batch, Column, Type, Value};

/// False if the file's path shows that none of its rows passes all of `conditions`.
pub(super) fn may_pass(table: &Table, conditions: &[Expr], file: &Location, depth: usize) -> bool {
    may_pass_holding(table, conditions, file, depth, table.stored.columns.len())
}

/// The same while the table is only a guess: a file may then hold any column for which it has no folder.
pub(super) fn may_pass_unsurveyed(table: &Table, conditions: &[Expr], file: &Status) -> bool {
    may_pass_holding(table, conditions, &file.location, file.depth, table.columns.len())
}

/// The file may hold the first `held_count` columns.
fn may_pass_holding(
    table: &Table,
    conditions: &[Expr],
    file: &Location,
    depth: usize,
    held_count: usize,
) -> bool {
    if conditions.is_empty() || table.partitioned.is_empty() && table.file_name_column().is_none() {
        return true;
    }
    let folders = partitions(file, depth);
    let mut row = Batch { columns: vec![None; table.columns.len()], len: 1 };
    for &index in &table.partitioned {
        let column = &table.columns[index];
        row.columns[index] = match partitions::value(&folders, column) {
            None if index >= held_count => Some(nulls(column.of, 1)),
            value => value.and_then(Result::ok),
        };
    }
    if let Some(index) = table.file_name_column() {
        row.columns[index] = Some(file_name(&file.to_string()));
    }
    let mut known =
        conditions.iter().filter(|condition| condition.all_columns(|index| row.columns[index].is_some()));
    // An error is left for the rows to meet, if there are any.
    known.all(|condition| evaluated(condition, &row).is_none_or(|result| result.truths()[0]))
}

pub(super) fn file_name(path: &str) -> Arc<Column> {
    Arc::new(Column::repeat(Value::Text(path.as_bytes()), Type::Text, 1))
}

fn evaluated(expr: &Expr, row: &Batch) -> Option<Arc<Column>> {
    Evaluator { batch: row, most_text_bytes: BATCH_BYTES, task: None }.evaluate(expr).ok()
}

/// The condition as a test of one column that the files hold, if it is one.
pub(super) fn simple(table: &Table, condition: &Expr) -> Option<Condition> {
    let stored = |expr: &Expr| {
        let index = expr.as_column().filter(|index| !table.partitioned.contains(index))?;
        // Statistics know the text of such a column, and an empty one is not NULL to them.
        (!table.stored.time_formats.contains_key(&table.stored.columns.get(index)?.name)).then_some(index)
    };
    let (column, test) = match (&condition.op, &condition.operands[..]) {
        (Op::IsNull, [operand]) => (stored(operand)?, Test::IsNull),
        (Op::Not, [inner]) if inner.op == Op::IsNull => (stored(&inner.operands[0])?, Test::IsNotNull),
        (Op::In(values), [operand]) => (stored(operand)?, Test::OneOf(values.values().clone())),
        (Op::Compare(comparison), [left, right]) => {
            let (column, constant, below) = match stored(left) {
                Some(_) => (left, right, Ordering::Less),
                None => (right, left, Ordering::Greater),
            };
            let index = stored(column).filter(|_| is_same_scale(column.of, constant.of))?;
            let row = constant.all_columns(|_| false).then_some(Batch { columns: vec![], len: 1 })?;
            let value = Arc::unwrap_or_clone(evaluated(constant, &row)?);
            let (side, or_equal) = match comparison {
                Comparison::Equal => return Some(Condition { column: index, test: Test::OneOf(value) }),
                Comparison::NotEqual => return None,
                Comparison::Less => (below, false),
                Comparison::LessOrEqual => (below, true),
                Comparison::Greater => (below.reverse(), false),
                Comparison::GreaterOrEqual => (below.reverse(), true),
            };
            (index, Test::Beyond { value, side, or_equal })
        }
        _ => return None,
    };
    Some(Condition { column, test })
}

/// Whether values of the two types compare as they are held.
fn is_same_scale(left: Type, right: Type) -> bool {
    match (left, right) {
        (Type::Decimal { scale: left, .. }, Type::Decimal { scale: right, .. }) => left == right,
        _ => left == right,
    }
}
