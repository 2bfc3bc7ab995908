//! Predicate pushdown: the conditions that a reader can test against the minimum and maximum of a block of rows.

use std::cmp::Ordering;

use crate::table::{Column, Value};

/// A test of one of a table's columns. Its constants are of the column's type.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub column: usize,
    pub test: Test,
}

#[derive(Clone, Debug)]
pub(crate) enum Test {
    IsNull,
    IsNotNull,
    /// It equals one of these.
    OneOf(Column),
    /// It lies on this side of the one value, or equals it if that is allowed.
    Beyond {
        value: Column,
        side: Ordering,
        or_equal: bool,
    },
}

/// What a file says of a column in a block, in the table's type for that column.
pub(crate) struct Statistics<'a> {
    /// The minimum, or NULL if it is unknown.
    pub least: Value<'a>,
    /// The maximum, ignoring NaN, or NULL if it is unknown.
    pub greatest: Value<'a>,
    pub may_have_nulls: bool,
    pub may_have_values: bool,
}

impl Condition {
    /// False only if no row of the block can pass.
    pub fn may_hold(&self, block: &Statistics) -> bool {
        let is_below = |value| order(value, block.least) == Some(Ordering::Less);
        let is_above = |value| order(value, block.greatest) == Some(Ordering::Greater);
        match &self.test {
            Test::IsNull => block.may_have_nulls,
            _ if !block.may_have_values => false,
            Test::IsNotNull => true,
            Test::OneOf(values) => {
                (0..values.len()).map(|row| values.get(row)).any(|value| !is_below(value) && !is_above(value))
            }
            // NaN sorts above all numbers, and statistics leave it out.
            Test::Beyond { side: Ordering::Greater, .. } if matches!(block.greatest, Value::Float(_)) => true,
            Test::Beyond { value, side, or_equal } => {
                let end = if side.is_lt() { block.least } else { block.greatest };
                order(end, value.get(0)).is_none_or(|found| found == *side || found.is_eq() && *or_equal)
            }
        }
    }
}

fn order(left: Value, right: Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Integer(left), Value::Integer(right)) => Some(left.cmp(&right)),
        (Value::Wide(left), Value::Wide(right)) => Some(left.cmp(&right)),
        (Value::Float(left), Value::Float(right)) => left.partial_cmp(&right),
        (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_ruled_out_exactly_when_no_value_between_its_ends_passes() {
        let block = Statistics {
            least: Value::Integer(3),
            greatest: Value::Integer(5),
            may_have_nulls: false,
            may_have_values: true,
        };
        let may_hold = |test| Condition { column: 0, test }.may_hold(&block);
        for constant in 1..8 {
            let value = || Column::integers(vec![constant], vec![false]);
            assert_eq!(may_hold(Test::OneOf(value())), (3..=5).contains(&constant));
            for (side, or_equal) in
                [Ordering::Less, Ordering::Greater].map(|side| [(side, false), (side, true)]).concat()
            {
                let passes = |number: i64| number.cmp(&constant) == side || or_equal && number == constant;
                assert_eq!(may_hold(Test::Beyond { value: value(), side, or_equal }), (3..=5).any(passes));
            }
        }
        assert!(!may_hold(Test::IsNull) && may_hold(Test::IsNotNull));
    }
}
