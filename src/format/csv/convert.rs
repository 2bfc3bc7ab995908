//! Reads any cell as its column's type, for those that the fast paths decline.

use anyhow::Error;
use bstr::ByteSlice;

use super::cell::{Cell, Parse};
use super::dialect::DECIMAL;
use super::kind::{self, BRACKETED, CODE, EVEN_GROUPS, EXPONENT, FRACTION, LONG};
use super::number::{self, NumberReader, ParseFailure};
use crate::api::bad_record;
use crate::format::table::spelling::{infinity, is_rounded, may_be_printed};
use crate::format::table::{ColumnTraits, TYPES, rounding_warning, times, type_option};
use crate::table::time::{self, DAY_MICROS};
use crate::table::{DecimalMark, Type, Value};

/// A column of a table, and how sure its type is.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub name: &'a str,
    pub of: Type,
    /// Whether the user gave the type, so that `02134` may lose its zero and a float its last digits.
    pub is_declared: bool,
    /// How its dates or times are spelled, if not as in ISO 8601.
    pub format: Option<&'a str>,
    pub traits: ColumnTraits,
    /// Whether the query computes with it, and so does not miss the last digits of a float.
    pub is_computed: bool,
}

impl Target<'_> {
    /// For any type but text.
    pub fn value(&self, cell: Cell) -> Result<Value<'static>, ParseFailure> {
        let text = cell.text().trim_ascii();
        match self.of {
            Type::Integer => {
                let number = cell.integer()?;
                let codes = CODE | EXPONENT | if self.traits.has_thousands { 0 } else { EVEN_GROUPS };
                let is_code = !self.is_declared && kind::kind_of(cell) & codes != 0;
                if is_code { Err(ParseFailure::Malformed) } else { Ok(Value::Integer(number)) }
            }
            Type::Float if let Some(number) = cell.non_finite() => Ok(Value::Float(number)),
            Type::Float if self.is_declared => {
                cell.float().or_else(|unfit| infinity(text).ok_or(unfit)).map(Value::Float)
            }
            Type::Float => {
                let number = match cell.float() {
                    Err(ParseFailure::Ambiguous) if self.is_computed && self.traits.has_comma_fractions => {
                        NumberReader(Some(DecimalMark::Comma)).float(text)?
                    }
                    number => number?,
                };
                if is_whole_code(cell, number) {
                    Err(ParseFailure::Malformed)
                } else {
                    Ok(Value::Float(number))
                }
            }
            Type::Truth => bool::parse(cell).map(|flag| Value::Integer(flag.into())),
            Type::Decimal { precision, scale } => decimal(cell, precision, scale).map(Value::Wide),
            _ if cell.dialect().missing.is_number(text) => Err(ParseFailure::Missing),
            _ => self.time(text).map(Value::Integer).ok_or(ParseFailure::Malformed),
        }
    }

    fn time(&self, text: &[u8]) -> Option<i64> {
        let micros = match (self.format, self.of) {
            (None, Type::Date) if let Some(days) = time::parse_plain_date(text) => return Some(days),
            (None, _) => times::iso_timestamp(text)?,
            (Some(format), _) => times::formatted(text, format)?,
        };
        match self.of {
            Type::Timestamp => Some(micros),
            // A format that has a time says that the day is all that is wanted.
            Type::Date if self.format.is_some() || micros % DAY_MICROS == 0 => {
                Some(micros.div_euclid(DAY_MICROS))
            }
            _ => None,
        }
    }

    /// The bad record for a cell that has no [`value`](Self::value).
    #[cold]
    pub fn misfit(&self, cell: Cell, unfit: ParseFailure) -> Error {
        let Self { name, of, .. } = *self;
        let (text, as_text) = (format!("{:.60}", cell.text().to_str_lossy()), type_option(name, Type::Text));
        let is_number = Self { is_declared: true, ..*self }.value(cell).is_ok() && cell.float().is_ok();
        bad_record(match (unfit, of) {
            (ParseFailure::Ambiguous, _) => format!(
                "in {name}, {text:?} may have a decimal mark or one between thousands, or be a list: \
                 give -D {}=comma or point, or {as_text}",
                DECIMAL.name
            ),
            (_, Type::Date | Type::Timestamp) => match self.format {
                Some(format) => format!("{text:?} in {name} is no {of} of the format {format}"),
                None => format!(
                    "{text:?} in {name} is no {of} as ISO 8601 spells it: give {} its format, as in \
                     '{name}:{of}(%d/%m/%Y{})'",
                    TYPES.name,
                    if of == Type::Date { "" } else { " %H:%M" }
                ),
            },
            _ if is_number => format!(
                "{text:?} may be a code{}, unlike the {of}s sampled from {name}: {as_text} keeps it as it is, \
                 and {} reads it as a number",
                if of == Type::Float { " whose digits a float would drop or round" } else { "" },
                type_option(name, of)
            ),
            _ => {
                let wider = if cell.float().is_ok() { Type::Float } else { Type::Text };
                format!(
                    "{text:?} does not fit the {of} column {name}: {} changes its type",
                    type_option(name, wider)
                )
            }
        })
    }

    /// The warning for a float that has lost digits or may be a list, or an integer that may be a label or thousands.
    pub fn doubt(&self, cell: Cell, value: Value) -> Option<String> {
        if let (Value::Integer(..0), Type::Integer) = (value, self.of) {
            let is_doubtful = !self.is_declared && !self.is_computed && kind::kind_of(cell) & BRACKETED != 0;
            return is_doubtful.then(|| {
                let [as_text, as_number] = [Type::Text, Type::Integer].map(|of| type_option(self.name, of));
                format!(
                    "in {}, labels such as (3) and 65- are read as negative numbers, as in accounts: \
                     {as_text} keeps them, and {as_number} says that numbers are meant",
                    self.name
                )
            });
        }
        if self.of == Type::Integer
            && !self.is_declared
            && !self.traits.is_respelled
            && cell.dialect().decimal.is_none()
            && matches!(cell.text().strip_suffix(b".000"), Some([b'1'..=b'9', rest @ ..]) if rest.len() < 3)
        {
            return Some(format!(
                "in {}, a number such as 1.000 is read as 1: -D {}=comma makes it a thousand, and point agrees",
                self.name, DECIMAL.name
            ));
        }
        let Value::Float(number) = value else { return None };
        if self.traits.has_comma_fractions && cell.float() == Err(ParseFailure::Ambiguous) {
            return Some(format!(
                "the commas in {} were read as decimal ones, but may make lists: -D {}=comma says that they are decimal",
                self.name, DECIMAL.name
            ));
        }
        // The test prints the float, which is too slow for each of a column of them.
        let is_trusted = (self.is_computed || self.traits.has_printed_floats)
            && (may_be_printed(cell.text(), number) || cell.text().find_byteset("eE").is_some());
        (!self.is_declared && !is_trusted && is_rounded(cell.text(), number))
            .then(|| rounding_warning(self.name))
    }
}

/// Whether it is `02134`, or a whole number that the float has rounded.
fn is_whole_code(cell: Cell, number: f64) -> bool {
    let may_be = cell.text().starts_with(b"0") && number >= 1.0 || number.abs() >= number::MOST_EXACT_FLOAT;
    may_be && {
        let kinds = kind::kind_of(cell);
        kinds & LONG != 0 || kinds & (CODE | FRACTION) == CODE && cell.text().starts_with(b"0")
    }
}

/// Units of 10^-`scale`. No digit is dropped but zeros.
fn decimal(cell: Cell, precision: u8, scale: u8) -> Result<i128, ParseFailure> {
    let text = number::respelled(cell.text().trim_ascii(), cell.dialect())?;
    let units = || {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let fraction = fraction.strip_prefix(['+', '-']).is_none().then(|| fraction.trim_end_matches('0'))?;
        let digits: i128 = if mantissa == ".0" { 0 } else { format!("{whole}{fraction}").parse().ok()? };
        let shift = i64::from(exponent.parse::<i32>().ok()?) + i64::from(scale) - fraction.len() as i64;
        let factor = 10i128.checked_pow(shift.unsigned_abs().try_into().ok()?)?;
        if shift >= 0 { digits.checked_mul(factor) } else { (digits % factor == 0).then(|| digits / factor) }
    };
    units().filter(|units| units.unsigned_abs() < 10u128.pow(precision.into())).ok_or(ParseFailure::Malformed)
}
