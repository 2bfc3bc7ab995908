//! Functions that choose among their arguments, and the order of values.

use std::cmp::Ordering;

use super::call::{Call, Outcome};
use super::definition::{Form, functions};
use crate::table::{Type, Value, time};

functions! {
    COALESCE (value: Any ..value: Any) -> Decided, "The first value that is not NULL", Spelled(Form::Coalesce);
    IFNULL | NVL | ISNULL (value: Any, other: Any) -> Decided, "The value, or the other if it is NULL", Spelled(Form::Coalesce);
    NULLIF (value: Any, other: Any) -> Decided, "The value, or NULL if it equals the other", Spelled(Form::NullIf);
    IF | IIF (condition: Any, then: Any, otherwise: Any) -> Decided, "One of two values", Spelled(Form::If);
    NVL2 (value: Any, then: Any, otherwise: Any) -> Decided, "The same, by whether the value is not NULL",
        Spelled(Form::IfNotNull);
    ISNULL (value: Any) -> Truth, "Whether it is NULL", Spelled(Form::IsNull);
    ISNOTNULL (value: Any) -> Truth, "Whether it is not", Spelled(Form::IsNotNull);
    NANVL (x: Float, other: Float) -> Float, "x, or the other if it is NaN", Spelled(Form::IfNan);
    DECODE (value: Any, key: Any, result: Any ..more: Any) -> Decided,
        "The result after the first key that is the value, NULL or not; else a last argument with no key", Spelled(Form::Decode);
    ELT (number: Integer, value: Any ..value: Any) -> Decided, "The value of that number, from 1", Spelled(Form::Pick);
    GREATEST (value: Ordered ..value: Ordered) -> First, "The greatest value, or NULL if any is NULL",
        Kernel(|call| extreme(call, Ordering::Greater));
    LEAST (value: Ordered ..value: Ordered) -> First, "The least value, or NULL if any is NULL",
        Kernel(|call| extreme(call, Ordering::Less));
    TYPEOF (value: Any) -> Text, "The name of its type", Spelled(Form::TypeName);
    INT | BIGINT (value: Any) -> Integer, "CAST(value AS INTEGER)", Spelled(Form::Cast(Type::Integer));
    DOUBLE | FLOAT (value: Any) -> Float, "CAST(value AS FLOAT)", Spelled(Form::Cast(Type::Float));
    STRING (value: Any) -> Text, "CAST(value AS TEXT)", Spelled(Form::Cast(Type::Text));
}

fn extreme(call: &Call, side: Ordering) -> Outcome {
    call.build(|row, column| {
        let values = call.operands.iter().map(|operand| operand.get(row));
        let best =
            values.reduce(|best, value| if order(value, best, call.of) == side { value } else { best })?;
        column.push(best);
        Some(())
    })
}

/// The order of two values of one type. NULL is least, and NaN greatest.
pub(crate) fn order(left: Value, right: Value, of: Type) -> Ordering {
    match (left, right, of) {
        (Value::Integer(left), Value::Integer(right), _) => left.cmp(&right),
        (Value::Float(left), Value::Float(right), _) => {
            left.partial_cmp(&right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
        }
        (Value::Wide(left), Value::Wide(right), Type::Interval) => {
            time::interval_length(left).cmp(&time::interval_length(right))
        }
        (Value::Wide(left), Value::Wide(right), _) => left.cmp(&right),
        (Value::Text(left), Value::Text(right), _) => left.cmp(right),
        (Value::List(left), Value::List(right), Type::List(item)) => {
            let mut orders = left.iter().zip(right.iter()).map(|(left, right)| order(left, right, *item));
            orders.find(|order| order.is_ne()).unwrap_or_else(|| left.iter().len().cmp(&right.iter().len()))
        }
        (Value::Struct(left), Value::Struct(right), Type::Struct(fields)) => {
            let members = left.iter().zip(right.iter()).zip(fields.iter());
            members.fold(Ordering::Equal, |so_far, ((left, right), field)| {
                so_far.then(order(left, right, field.of))
            })
        }
        _ => matches!(right, Value::Null).cmp(&matches!(left, Value::Null)),
    }
}
