//! Comparisons and other operators with a boolean result. They give flags, so that a filter needs no column in
//! between.

use crate::sql::constant::equal_any;
use crate::sql::expr::{Comparison, Op};
use crate::sql::function::{Call, order, pairwise};
use crate::table::{Data, Texts, Type, same_text};

/// For each row, the truth and whether it is NULL instead.
pub(super) fn test(op: &Op, call: &Call) -> (Vec<bool>, Vec<bool>) {
    let first = &call.operands[0].column;
    match op {
        Op::Compare(comparison) => (compare(call, *comparison), call.nulls()),
        Op::In(values) => (values.contains(first), call.nulls()),
        Op::Not => (first.as_integers().iter().map(|&value| value == 0).collect(), call.nulls()),
        Op::IsNull => (first.nulls.clone(), vec![false; call.len]),
        Op::NotDistinct => {
            let both_null =
                pairwise(&first.nulls, &call.operands[1].column.nulls, |left, right| left & right);
            let rows = compare(call, Comparison::Equal).into_iter().zip(call.nulls()).zip(both_null);
            (
                rows.map(|((is_equal, any_null), both_null)| is_equal & !any_null | both_null).collect(),
                vec![false; call.len],
            )
        }
        _ => unreachable!("the others give no truth"),
    }
}

/// Every comparison is `=` or `<`, with its sides swapped or its result turned round.
fn compare(call: &Call, comparison: Comparison) -> Vec<bool> {
    use Comparison as C;
    let is_equality = matches!(comparison, C::Equal | C::NotEqual);
    let (mut left, mut right) = (&call.operands[0], &call.operands[1]);
    if matches!(comparison, C::Greater | C::LessOrEqual) {
        (left, right) = (right, left);
    }
    let mut flags = match (&left.column.data, &right.column.data) {
        (Data::Integers(left), Data::Integers(right)) => plain(left, right, is_equality),
        (Data::Wides(values), Data::Wides(others)) if left.of != Type::Interval => {
            plain(values, others, is_equality)
        }
        // NaN equals itself and is the greatest, as in sorting and grouping.
        (Data::Floats(left), Data::Floats(right)) if is_equality => {
            pairwise(left, right, |left, right| (left == right) | (left.is_nan() & right.is_nan()))
        }
        (Data::Floats(left), Data::Floats(right)) => {
            pairwise(left, right, |left, right| (left < right) | (!left.is_nan() & right.is_nan()))
        }
        (Data::Texts(left), Data::Texts(right)) if is_equality => match (left.spans.len(), right.spans.len())
        {
            (_, 1) => equal_any(left, right),
            (1, _) => equal_any(right, left),
            _ => texts(left, right, same_text),
        },
        (Data::Texts(left), Data::Texts(right)) => texts(left, right, |left, right| left < right),
        _ => {
            let orders = (0..call.len).map(|row| order(left.get(row), right.get(row), left.of));
            orders.map(|order| if is_equality { order.is_eq() } else { order.is_lt() }).collect()
        }
    };
    if matches!(comparison, C::NotEqual | C::LessOrEqual | C::GreaterOrEqual) {
        flags.iter_mut().for_each(|flag| *flag = !*flag);
    }
    flags
}

fn plain<T: Copy + Ord>(left: &[T], right: &[T], is_equality: bool) -> Vec<bool> {
    match is_equality {
        true => pairwise(left, right, |left, right| left == right),
        false => pairwise(left, right, |left, right| left < right),
    }
}

#[inline]
fn texts(left: &Texts, right: &Texts, test: impl Fn(&[u8], &[u8]) -> bool) -> Vec<bool> {
    match (left.spans.len(), right.spans.len()) {
        (_, 1) => {
            left.iter().zip(std::iter::repeat(right.get(0))).map(|(left, right)| test(left, right)).collect()
        }
        (1, _) => {
            right.iter().zip(std::iter::repeat(left.get(0))).map(|(right, left)| test(left, right)).collect()
        }
        _ => left.iter().zip(right.iter()).map(|(left, right)| test(left, right)).collect(),
    }
}
