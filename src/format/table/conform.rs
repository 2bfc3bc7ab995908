//! Fits the columns of one file to those of its table: by name, and in a type that holds every file's values.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::times;
use crate::table::time::{self, DAY_MICROS};
use crate::table::{
    Builder, Column, Data, DecimalMark, Field, Lists, MOST_DIGITS, Physical, Spelled, Type, Value,
};

/// The digits of the largest integer.
const INTEGER_DIGITS: u8 = 19;

/// Where each of `fields` lies among `names`: the same name first, then one in another letter case.
pub(crate) fn positions(
    fields: &[Field],
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> Vec<Option<usize>> {
    let mut free: Vec<_> = names.into_iter().map(Some).collect();
    let mut positions = vec![None; fields.len()];
    for fold in [str::to_owned, str::to_lowercase] {
        let names = free.iter().enumerate().rev();
        let mut names: HashMap<_, _> =
            names.filter_map(|(position, name)| Some((fold(name.as_ref()?.as_ref()), position))).collect();
        for (field, position) in fields.iter().zip(&mut positions).filter(|(_, position)| position.is_none())
        {
            *position = names.remove(&fold(&field.name)).inspect(|&found| free[found] = None);
        }
    }
    positions
}

/// The type of a column that has these types in two files. Text holds whatever nothing else does.
pub(crate) fn common_type(left: Type, right: Type) -> Type {
    let digits = |of| match of {
        Type::Integer => Some((INTEGER_DIGITS, 0)),
        Type::Decimal { precision, scale } => Some((precision.saturating_sub(scale), scale)),
        _ => None,
    };
    let is_time = |of| matches!(of, Type::Date | Type::Spelled(Spelled::Date | Spelled::Timestamp));
    match (left, right) {
        _ if left == right => left,
        (Type::Null, other) | (other, Type::Null) => other,
        (Type::Float, other) | (other, Type::Float) if other.is_number() => Type::Float,
        // As text, one moment would have a spelling for each file.
        (Type::Timestamp, other) | (other, Type::Timestamp) if is_time(other) => Type::Timestamp,
        (Type::Date, Type::Spelled(Spelled::Timestamp)) | (Type::Spelled(Spelled::Timestamp), Type::Date) => {
            Type::Timestamp
        }
        (Type::List(left), Type::List(right)) => Type::list(common_type(*left, *right)),
        (Type::Struct(left), Type::Struct(right)) => {
            let mut fields = left.to_vec();
            merge_fields(&mut fields, &right);
            Type::structure(fields)
        }
        _ => match (digits(left), digits(right)) {
            (Some(left), Some(right)) => {
                let scale = left.1.max(right.1);
                Type::Decimal { precision: (left.0.max(right.0) + scale).min(MOST_DIGITS), scale }
            }
            _ => common_text(left, right),
        },
    }
}

/// The text that holds both. It spells what both do, and is in doubt if only one spells numbers.
fn common_text(left: Type, right: Type) -> Type {
    use Spelled::{Date, MostlyNumbers, MostlyTimes, Numeral, OtherDate, PaddedDate, Timestamp};
    let spelled = |of| match of {
        Type::Spelled(Spelled::Clock { .. }) => None,
        Type::Spelled(PaddedDate) => Some(OtherDate),
        Type::Spelled(spelled) => Some(spelled),
        Type::Date => Some(Date),
        Type::Timestamp => Some(Timestamp),
        Type::Integer | Type::Decimal { scale: 0, .. } => Some(Numeral { is_whole: true, mark: None }),
        _ => of.is_number().then_some(Numeral { is_whole: false, mark: None }),
    };
    Type::Spelled(match [left, right].map(spelled) {
        [Some(Numeral { is_whole, mark }), Some(Numeral { is_whole: also, mark: other })]
            if mark.or(other) != Some(DecimalMark::Comma) =>
        {
            Numeral { is_whole: is_whole && also, mark: mark.or(other) }
        }
        [Some(Date), Some(Date)] => Date,
        [Some(Date | Timestamp), Some(Date | Timestamp)] => Timestamp,
        both if both.contains(&Some(OtherDate)) => OtherDate,
        [Some(Date | Timestamp | MostlyTimes), _] | [_, Some(Date | Timestamp | MostlyTimes)] => MostlyTimes,
        [None, None] => return Type::Text,
        _ => MostlyNumbers,
    })
}

/// Adds the fields that are new, and widens the others.
pub(super) fn merge_fields(fields: &mut Vec<Field>, more: &[Field]) {
    for (field, position) in more.iter().zip(positions(more, fields.iter().map(|field| &field.name))) {
        match position {
            Some(position) => fields[position].of = common_type(fields[position].of, field.of),
            None => fields.push(field.clone()),
        }
    }
}

/// A column that a file lacks.
pub(crate) fn nulls(of: Type, len: usize) -> Arc<Column> {
    Arc::new(Column::repeat(Value::Null, of, len))
}

/// A file's column of the type `from`, in the table's type. A value that would change is an error.
pub(crate) fn conform(column: Arc<Column>, from: Type, to: Type) -> Result<Arc<Column>> {
    let data = match (&column.data, from, to) {
        (Data::Texts(_), ..) if to.physical() == Physical::Text => return Ok(column),
        _ if from == to => return Ok(column),
        (Data::Lists(lists), Type::List(from), Type::List(to)) => Data::Lists(Lists {
            items: conform(lists.items.clone(), *from, *to)?,
            spans: lists.spans.clone(),
        }),
        (Data::Structs(members), Type::Struct(from), Type::Struct(to)) => {
            let found = positions(&to, from.iter().map(|field| &field.name));
            let members = to.iter().zip(found).map(|(field, position)| match position {
                Some(position) => conform(members[position].clone(), from[position].of, field.of),
                None => Ok(nulls(field.of, column.len())),
            });
            Data::Structs(members.collect::<Result<_>>()?)
        }
        _ => {
            let mut out = Builder::new(to);
            for value in (0..column.len()).map(|row| column.get(row)) {
                match value {
                    Value::Null => out.push(value),
                    _ if to.physical() == Physical::Text => out.push_with(|text| value.write(from, text)),
                    _ => match converted(value, from, to) {
                        Some(value) => out.push(value),
                        None => bail!("the {from} {:.60} does not fit the type {to}", value.shown(from)),
                    },
                }
            }
            return Ok(Arc::new(out.finish()));
        }
    };
    Ok(Arc::new(Column { nulls: column.nulls.clone(), data }))
}

/// The value of this type that all of `text` spells, if the type holds it exactly.
pub(crate) fn parse_as(text: &[u8], of: Type) -> Option<Value<'static>> {
    let text = text.trim_ascii().to_str().ok()?;
    match of {
        Type::Truth => text.parse().ok().map(|flag: bool| Value::Integer(flag.into())),
        Type::Float => text.parse().ok().map(Value::Float),
        Type::Date => time::parse_plain_date(text.as_bytes()).map(Value::Integer),
        Type::Timestamp => times::iso_timestamp(text.as_bytes()).map(Value::Integer),
        _ => {
            let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let fraction = fraction.trim_end_matches('0');
            let units: i128 =
                if fraction.is_empty() { whole.parse() } else { [whole, fraction].concat().parse() }.ok()?;
            let scale = fraction.len() as i64 - i64::from(exponent.parse::<i32>().ok()?);
            let units = units.checked_mul(10i128.checked_pow((-scale).max(0).try_into().ok()?)?)?;
            let from = Type::Decimal { precision: MOST_DIGITS, scale: scale.max(0).try_into().ok()? };
            converted(Value::Wide(units), from, of)
        }
    }
}

/// A column of text as dates or timestamps, which it spells in a `strftime` format.
pub(crate) fn parse_times(column: &Column, format: &str, of: Type) -> Result<Arc<Column>> {
    let (mut out, unit) = (Builder::new(of), if of == Type::Date { DAY_MICROS } else { 1 });
    for value in (0..column.len()).map(|row| column.get(row)) {
        out.push(match value {
            Value::Text(text @ [_, ..]) => match times::formatted(text, format) {
                Some(micros) => Value::Integer(micros.div_euclid(unit)),
                None => bail!("{:.60} is no {of} in the format {format}", value.shown(Type::Text)),
            },
            _ => Value::Null,
        });
    }
    Ok(Arc::new(out.finish()))
}

fn converted(value: Value, from: Type, to: Type) -> Option<Value<'static>> {
    let (units, scale) = match (value, from, to) {
        (Value::Integer(days), Type::Date, Type::Timestamp) => {
            return days.checked_mul(DAY_MICROS).map(Value::Integer);
        }
        (Value::Text(text), ..) => return parse_as(text, to),
        (Value::Float(number), _, Type::Float) => return Some(Value::Float(number)),
        (Value::Float(number), ..) if number as i64 as f64 == number => (number as i128, 0),
        (Value::Integer(number), Type::Integer | Type::Truth, _) => (i128::from(number), 0),
        (Value::Wide(units), Type::Decimal { scale, .. }, _) => (units, scale),
        _ => return None,
    };
    let rescaled = |wanted: u8| {
        let factor = 10i128.checked_pow(wanted.abs_diff(scale).into())?;
        if wanted >= scale {
            units.checked_mul(factor)
        } else {
            (units % factor == 0).then(|| units / factor)
        }
    };
    match to {
        Type::Integer => rescaled(0)?.try_into().ok().map(Value::Integer),
        Type::Float if scale == 0 => (units as f64 as i128 == units).then_some(Value::Float(units as f64)),
        Type::Float => Some(Value::Float(units as f64 / 10f64.powi(scale.into()))),
        Type::Decimal { precision, scale } => rescaled(scale)
            .filter(|units| units.unsigned_abs() < 10u128.pow(precision.into()))
            .map(Value::Wide),
        _ => None,
    }
}
