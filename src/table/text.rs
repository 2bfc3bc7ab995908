//! Values as text: in a field of a line, in JSON, and as a query would spell them.

use std::io::Write;

use super::digits::{write_float, write_integer};
use super::{Type, Value, time};
use crate::buffer::append;

const INFALLIBLE: &str = "a vector takes any write";
/// What JSON adds to a member's name.
const NAME_SIGNS: usize = "\"\":,".len();

impl Value<'_> {
    /// Appends the value as text. NULL adds nothing, a float has the fewest digits that identify it, and lists
    /// and structs are JSON.
    #[inline]
    pub fn write(self, of: Type, out: &mut Vec<u8>) {
        match (self, of) {
            (Self::Null, _) => {}
            (Self::Text(text), _) => out.extend_from_slice(text),
            (Self::Integer(flag), Type::Truth) => out.extend_from_slice(truth(flag)),
            (Self::Integer(days), Type::Date) => write_date(days, out),
            (Self::Integer(micros), Type::Timestamp) => write_timestamp(micros, out),
            (Self::Integer(number), _) => write_integer(number, out),
            (Self::Float(number), _) => write_float(number, out),
            (Self::Wide(units), Type::Decimal { scale, .. }) => write_decimal(units, scale.into(), out),
            (Self::Wide(interval), _) => write_interval(interval, out),
            (Self::List(_) | Self::Struct(_), _) => self.write_json(of, out),
        }
    }

    /// What JSON's names and escapes add to a list or a struct. Each item of a list repeats the names, even for its NULLs.
    pub fn added_bytes(self, of: Type) -> usize {
        let within = |value: Value, of| {
            if let Value::Text(text) = value { escape_bytes(text) } else { value.added_bytes(of) }
        };
        match (self, of) {
            (Self::List(items), Type::List(item)) if item.may_grow() => {
                items.iter().map(|value| within(value, *item)).sum()
            }
            (Self::Struct(members), Type::Struct(fields)) => {
                let members = members.iter().zip(fields.iter());
                members.map(|(value, field)| field.name.len() + NAME_SIGNS + within(value, field.of)).sum()
            }
            _ => 0,
        }
    }

    /// JSON has no NaN or infinity, so they are strings, as in Spark.
    pub fn write_json(self, of: Type, out: &mut Vec<u8>) {
        let string = |text: &[u8], out: &mut Vec<u8>| {
            if text.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~') & !b"\"\\".contains(byte))
            {
                out.push(b'"');
                append(out, text);
                return out.push(b'"');
            }
            serde_json::to_writer(out, &String::from_utf8_lossy(text)).expect(INFALLIBLE);
        };
        match (self, of) {
            (Self::Null, _) => out.extend_from_slice(b"null"),
            (Self::Text(text), _) => string(text, out),
            (Self::Integer(flag), Type::Condition) => out.extend_from_slice(truth(flag)),
            (Self::List(items), Type::List(item)) => {
                out.push(b'[');
                for (place, value) in items.iter().enumerate() {
                    out.extend((place > 0).then_some(b','));
                    value.write_json(*item, out);
                }
                out.push(b']');
            }
            (Self::Struct(members), Type::Struct(fields)) => {
                out.push(b'{');
                for (place, (value, field)) in members.iter().zip(fields.iter()).enumerate() {
                    out.extend((place > 0).then_some(b','));
                    string(field.name.as_bytes(), out);
                    out.push(b':');
                    value.write_json(field.of, out);
                }
                out.push(b'}');
            }
            (Self::List(_) | Self::Struct(_), _) => unreachable!("a nested value has a nested type"),
            _ => {
                let is_quoted = matches!(of, Type::Date | Type::Timestamp | Type::Interval)
                    || matches!(self, Self::Float(number) if !number.is_finite());
                out.extend(is_quoted.then_some(b'"'));
                self.write(of, out);
                out.extend(is_quoted.then_some(b'"'));
            }
        }
    }

    /// The value as a query would spell it, for messages.
    pub fn shown(self, of: Type) -> String {
        let mut text = Vec::new();
        self.write(of, &mut text);
        let text = String::from_utf8_lossy(&text);
        match (self, of) {
            (Self::Null, _) => "NULL".to_owned(),
            (Self::Text(_), _) => format!("'{}'", text.replace('\'', "''")),
            (_, Type::Date | Type::Timestamp | Type::Interval) => {
                format!("{} '{text}'", of.to_string().to_uppercase())
            }
            _ => text.into_owned(),
        }
    }
}

impl Type {
    /// What JSON's names add to a value whose lists each have one item.
    pub fn name_bytes(self) -> usize {
        match self {
            Self::List(item) => item.name_bytes(),
            Self::Struct(fields) => {
                fields.iter().map(|field| field.name.len() + NAME_SIGNS + field.of.name_bytes()).sum()
            }
            _ => 0,
        }
    }

    /// Whether JSON has names or escapes for it.
    pub fn may_grow(self) -> bool {
        match self {
            Self::List(item) => item.may_grow(),
            of => matches!(of, Self::Struct(_) | Self::Text | Self::Spelled(_)),
        }
    }
}

/// About what JSON adds to a text: a control character takes six bytes, and a byte that is not UTF-8 three.
pub(crate) fn escape_bytes(text: &[u8]) -> usize {
    if text.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~')) {
        return 0;
    }
    let controls = text.iter().filter(|&&byte| byte < b' ' && !byte.is_ascii_whitespace()).count();
    5 * controls + 2 * text.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>()
}

fn truth(flag: i64) -> &'static [u8] {
    if flag == 0 { b"false" } else { b"true" }
}

fn write_decimal(units: i128, scale: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(units.unsigned_abs()).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend((units < 0).then_some(b'-'));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    out.extend((scale > 0).then_some(b'.'));
    out.extend(std::iter::repeat_n(b'0', scale - fraction.len()));
    out.extend_from_slice(fraction);
}

/// Some writers use the ends of the range to mean "always" and "never".
fn write_date(days: i64, out: &mut Vec<u8>) {
    match time::date(days) {
        Some(date) => write!(out, "{date}").expect(INFALLIBLE),
        None => out.extend_from_slice(if days < 0 { b"-infinity" } else { b"infinity" }),
    }
}

fn write_timestamp(micros: i64, out: &mut Vec<u8>) {
    match time::datetime(micros) {
        Some(moment) => write!(out, "{} {}", moment.date(), moment.time()).expect(INFALLIBLE),
        None => write_date(micros, out),
    }
}

/// As in `1 year 2 months 3 days 04:05:06`.
fn write_interval(interval: i128, out: &mut Vec<u8>) {
    let (months, micros) = time::interval_parts(interval);
    let counts = [(months / 12, "year"), (months % 12, "month"), (micros / time::DAY_MICROS, "day")];
    let plural = |count: i64| if count.abs() == 1 { "" } else { "s" };
    let counts = counts.into_iter().filter(|(count, _)| *count != 0);
    let mut parts: Vec<_> = counts.map(|(count, unit)| format!("{count} {unit}{}", plural(count))).collect();
    let rest = micros % time::DAY_MICROS;
    if rest != 0 || parts.is_empty() {
        let clock = time::datetime(rest.abs()).expect("it is less than a day").time();
        parts.push(format!("{}{clock}", if rest < 0 { "-" } else { "" }));
    }
    out.extend_from_slice(parts.join(" ").as_bytes());
}

/// The integer or finite float that all of `text` spells, spaces around it aside.
pub(crate) fn parse_number(text: &[u8]) -> Option<Value<'static>> {
    let text = str::from_utf8(text).ok()?.trim_ascii();
    let float = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(Value::Float);
    text.parse().ok().map(Value::Integer).or_else(float)
}
