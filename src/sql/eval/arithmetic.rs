//! Arithmetic on numbers and times. A result that does not fit its type is an error; division by zero is NULL.
//!
//! The usual operators first run through all rows in a loop with no branch, which only notes whether anything was
//! amiss. If so, the rows are done again one by one, with their NULLs in mind.

use crate::sql::decimal;
use crate::sql::expr::Arithmetic::{self, Add, Divide, Multiply, Quotient, Remainder, Subtract};
use crate::sql::function::{
    Call, DECIMAL_OVERFLOW, FLOAT_OVERFLOW, Fixed, INTEGER_OVERFLOW, OUT_OF_RANGE, Outcome, pairwise,
};
use crate::table::time::{self, DAY_MICROS};
use crate::table::{Column, MOST_DIGITS, Type};

pub(super) fn apply(call: &Call, operator: Arithmetic) -> Outcome {
    match call.operands[0].of {
        Type::Float => floats(call, operator),
        Type::Decimal { .. } => decimals(call, operator),
        Type::Date | Type::Timestamp => times(call, operator),
        Type::Interval => intervals(call, operator),
        _ => integers(call, operator),
    }
}

/// The fast path. `combine` also returns whether its result may be wrong, in which case this returns no column.
#[inline]
fn hopeful<T: Fixed>(
    call: &Call,
    values: fn(&Column) -> &[T],
    combine: impl Fn(T, T) -> (T, bool),
) -> Option<Column> {
    let mut is_amiss = false;
    let results =
        pairwise(values(&call.operands[0].column), values(&call.operands[1].column), |left, right| {
            let (result, is_doubtful) = combine(left, right);
            is_amiss |= is_doubtful;
            result
        });
    (!is_amiss).then(|| Column { nulls: call.nulls(), data: T::data(results) })
}

fn integers(call: &Call, operator: Arithmetic) -> Outcome {
    let quick = match operator {
        Add => hopeful(call, Column::as_integers, i64::overflowing_add),
        Subtract => hopeful(call, Column::as_integers, i64::overflowing_sub),
        Multiply => hopeful(call, Column::as_integers, i64::overflowing_mul),
        Divide | Quotient | Remainder => None,
    };
    quick.map_or_else(|| call.map(|row| whole(call.integer(0, row), operator, call.integer(1, row))), Ok)
}

#[inline]
fn whole(left: i64, operator: Arithmetic, right: i64) -> Result<Option<i64>, &'static str> {
    let result = match operator {
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        _ if right == 0 => return Ok(None),
        Remainder => Some(left.wrapping_rem(right)),
        Divide | Quotient => left.checked_div(right),
    };
    result.map(Some).ok_or(INTEGER_OVERFLOW)
}

fn floats(call: &Call, operator: Arithmetic) -> Outcome {
    let checked = |result: f64| (result, !result.is_finite());
    let quick = match operator {
        Add => hopeful(call, Column::as_floats, |left, right| checked(left + right)),
        Subtract => hopeful(call, Column::as_floats, |left, right| checked(left - right)),
        Multiply => hopeful(call, Column::as_floats, |left, right| checked(left * right)),
        Divide => hopeful(call, Column::as_floats, |left, right| checked(left / right)),
        Quotient | Remainder => None,
    };
    let careful = |row| {
        let (left, right) = (call.float(0, row), call.float(1, row));
        let result = match operator {
            Add => left + right,
            Subtract => left - right,
            Multiply => left * right,
            _ if right == 0.0 => return Ok(None),
            Divide => left / right,
            Quotient => (left / right).trunc(),
            Remainder => left % right,
        };
        // A file may hold infinities and NaN, and then so may what is computed from them.
        if !result.is_finite() && left.is_finite() && right.is_finite() {
            Err(FLOAT_OVERFLOW)
        } else {
            Ok(Some(result))
        }
    };
    quick.map_or_else(|| call.map(careful), Ok)
}

/// Arithmetic on decimals. Except in a product, both operands have the same scale.
fn decimals(call: &Call, operator: Arithmetic) -> Outcome {
    // An operation on two 64-bit numbers takes one instruction, and its result has at most 38 digits.
    let narrow = |units: i128| i128::from(units as i64);
    let are_wide = |left, right| (narrow(left) != left) | (narrow(right) != right);
    let quick = match operator {
        Add => hopeful(call, Column::as_wides, |left, right| {
            (narrow(left) + narrow(right), are_wide(left, right))
        }),
        Subtract => hopeful(call, Column::as_wides, |left, right| {
            (narrow(left) - narrow(right), are_wide(left, right))
        }),
        Multiply => hopeful(call, Column::as_wides, |left, right| {
            (narrow(left) * narrow(right), are_wide(left, right))
        }),
        Divide => {
            let float = |place, row| decimal::to_float(call.wide(place, row), 0);
            return call.map(|row| (call.wide(1, row) != 0).then(|| float(0, row) / float(1, row)));
        }
        Quotient | Remainder => None,
    };
    let careful = |row| {
        let (left, right) = (call.wide(0, row), call.wide(1, row));
        let result = match operator {
            Add => left.checked_add(right),
            Subtract => left.checked_sub(right),
            Multiply => left.checked_mul(right),
            _ if right == 0 => return Ok(None),
            Remainder => left.checked_rem(right),
            Divide | Quotient => left.checked_div(right),
        };
        result.filter(|&units| decimal::fits(units, MOST_DIGITS)).map(Some).ok_or(DECIMAL_OVERFLOW)
    };
    quick.map_or_else(|| call.map(careful), Ok)
}

/// A date or a timestamp, plus or minus something.
fn times(call: &Call, operator: Arithmetic) -> Outcome {
    let sign = if operator == Add { 1 } else { -1 };
    match (call.operands[0].of, call.operands[1].of) {
        (Type::Date, Type::Date) => integers(call, operator),
        (_, Type::Timestamp) => call.map(|row| {
            call.integer(0, row)
                .checked_sub(call.integer(1, row))
                .map(|micros| time::interval(0, micros))
                .ok_or(OUT_OF_RANGE)
        }),
        (Type::Timestamp, _) => {
            call.map(|row| time::shifted(call.integer(0, row), sign * call.wide(1, row)).ok_or(OUT_OF_RANGE))
        }
        (_, Type::Interval) => call.map(|row| {
            let midnight = call.integer(0, row).checked_mul(DAY_MICROS);
            let later = midnight.and_then(|midnight| time::shifted(midnight, sign * call.wide(1, row)));
            later.map(|micros| micros.div_euclid(DAY_MICROS)).ok_or(OUT_OF_RANGE)
        }),
        _ => call.map(|row| {
            let days = whole(call.integer(0, row), operator, call.integer(1, row)).ok().flatten();
            days.filter(|days| time::DAYS.contains(days)).ok_or(OUT_OF_RANGE)
        }),
    }
}

pub(super) fn length(call: &Call) -> Outcome {
    call.map(|row| time::interval_length(call.wide(0, row)).clamp(i64::MIN.into(), i64::MAX.into()))
}

fn intervals(call: &Call, operator: Arithmetic) -> Outcome {
    call.map(|row| {
        let left = call.wide(0, row);
        let result = match operator {
            Add => time::interval_sum(left, call.wide(1, row)),
            Subtract => time::interval_sum(left, -call.wide(1, row)),
            Multiply => time::scaled_interval(left, call.float(1, row)),
            _ if call.float(1, row) == 0.0 => return Ok(None),
            _ => time::scaled_interval(left, call.float(1, row).recip()),
        };
        result.map(Some).ok_or("interval overflow")
    })
}
