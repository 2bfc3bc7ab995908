//! Derives further conditions from a query's own, so that they can be applied earlier.

use crate::sql::expr::{Expr, Op};
use crate::sql::plan::conjuncts;
use crate::table::{Type, Value};

/// The limit on the terms of an `OR` that is factored, since comparing them takes quadratic time.
const MOST_FACTORED_TERMS: usize = 2000;

fn any(mut conditions: Vec<Expr>) -> Expr {
    let at = conditions[0].at;
    if conditions.len() == 1 {
        conditions.remove(0)
    } else {
        Expr::new(Op::Or, conditions, Type::Condition, at)
    }
}

/// The conjuncts of each alternative of an `OR`.
fn alternatives(condition: &Expr) -> Option<Vec<Vec<Expr>>> {
    (condition.op == Op::Or && condition.size <= MOST_FACTORED_TERMS)
        .then(|| condition.operands.iter().map(conjuncts).collect())
}

/// Turns `(a AND b) OR (a AND c)` into `a` and `b OR c`, and drops what is always true.
pub(super) fn factored(condition: &Expr) -> Vec<Expr> {
    if matches!(condition.as_constant(), Some(Value::Integer(1))) {
        return vec![];
    }
    let Some(alternatives) = alternatives(condition) else { return vec![condition.clone()] };
    let is_among = |part: &Expr, others: &[Expr]| {
        others.iter().any(|other| {
            other == part
                || other
                    .as_equality()
                    .zip(part.as_equality())
                    .is_some_and(|([a, b], [c, d])| a == d && b == c)
        })
    };
    // A condition that can fail may be guarded by one that comes before it.
    let is_common =
        |part: &&Expr| part.is_harmless() && alternatives.iter().all(|parts| is_among(part, parts));
    let mut common: Vec<_> = alternatives[0].iter().filter(is_common).cloned().collect();
    if common.is_empty() {
        return vec![condition.clone()];
    }
    let rest = |parts: &Vec<Expr>| {
        Expr::all(parts.iter().filter(|part| !is_among(part, &common)).cloned().collect())
    };
    let rests: Option<Vec<_>> = alternatives.iter().map(rest).collect();
    common.extend(rests.map(any));
    common
}

/// What an `OR` says of some columns alone: `(a AND x) OR (b AND y)` implies `a OR b`.
pub(super) fn implied_for(condition: &Expr, has_column: impl Fn(usize) -> bool) -> Option<Expr> {
    let is_own = |part: &Expr| part.reads_columns() && part.all_columns(&has_column) && part.is_harmless();
    let own = |parts: Vec<Expr>| Expr::all(parts.into_iter().filter(is_own).collect());
    alternatives(condition)?.into_iter().map(own).collect::<Option<_>>().map(any)
}

/// If `condition` compares `known` with constants, the same test of something that equals it.
pub(super) fn carried_over(condition: &Expr, known: &Expr, equal: &Expr) -> Option<Expr> {
    let is_test = matches!(condition.op, Op::Compare(_) | Op::In(_))
        && condition.operands.iter().any(|operand| operand == known)
        && condition.operands.iter().all(|operand| operand == known || operand.as_constant().is_some());
    (is_test && known.of == equal.of && equal.is_harmless())
        .then(|| condition.rewritten(&mut |node| (node == known).then(|| equal.clone())))
}
