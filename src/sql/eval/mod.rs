//! Evaluates expressions on a batch, one operator at a time over whole columns.
//!
//! An operand is computed only for the rows that need it. So a branch of `CASE` that a row does not take, or the
//! right side of an `AND` that is already false, costs that row nothing and raises no error for it. What appears
//! twice is computed once, and a constant stays a column of one row.

mod arithmetic;
mod cast;
mod compare;
mod rows;
mod walk;

use std::sync::Arc;

use anyhow::Result;

use super::expr::{Expr, Op};
use crate::api::Task;
use crate::table::{Batch, Column};
use rows::Rows;
pub(super) use walk::TooMuchText;
use walk::Walk;

/// Evaluates expressions on the rows of one batch.
pub(super) struct Evaluator<'a> {
    pub batch: &'a Batch,
    /// The most text that a single row may compute.
    pub most_text_bytes: usize,
    /// Who takes the warnings, if any task is running.
    pub task: Option<&'a Task>,
}

/// The most text that an operator computes for several rows at once.
const BATCH_TEXT_BYTES: usize = 1 << 20;

impl<'a> Evaluator<'a> {
    pub fn evaluate(&self, expr: &Expr) -> Result<Arc<Column>> {
        self.walk().column(expr)
    }

    /// Evaluates each in turn. What they have in common is computed once.
    pub fn evaluate_all(
        &self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> impl Iterator<Item = Result<Arc<Column>>> {
        let mut walk = self.walk();
        exprs.into_iter().map(move |expr| walk.column(expr))
    }

    /// The rows in which a condition is true.
    pub fn select(&self, condition: &Expr) -> Result<Vec<u32>> {
        Ok(self.walk().select(condition, &Rows::All(self.batch.len), true)?.into_vec())
    }

    fn walk(&self) -> Walk<'a> {
        let most_bytes = if self.batch.len > 1 { BATCH_TEXT_BYTES } else { usize::MAX };
        Walk::new(self.batch, most_bytes.min(self.most_text_bytes), self.task)
    }
}

/// Constant folding: replaces an operator on constants with its result. One that fails is kept, to fail only if a row
/// reaches it.
pub(super) fn fold(expr: Expr) -> Expr {
    /// The plan keeps the result, and a query may hold many.
    const MOST_FOLDED_BYTES: usize = 1024;
    if matches!(expr.op, Op::Column(..) | Op::Constant(_) | Op::Deferred(_))
        || expr.operands.iter().any(|operand| operand.as_constant().is_none())
    {
        return expr;
    }
    let evaluator = Evaluator {
        batch: &Batch { columns: Vec::new(), len: 1 },
        most_text_bytes: MOST_FOLDED_BYTES,
        task: None,
    };
    match evaluator.evaluate(&expr) {
        Ok(result) if result.bytes() <= MOST_FOLDED_BYTES => Expr::typed(result.get(0), expr.of, expr.at),
        _ => expr,
    }
}
