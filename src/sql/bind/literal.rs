//! Binds literals and casts: where a query itself gives a value or names a type.

use anyhow::Result;
use sqlparser::ast::{self, ArrayElemTypeDef, CastKind, DataType, DateTimeField};

use super::scope::Names;
use super::slips::warn_of_length;
use super::{Binder, typing};
use crate::api::Setting;
use crate::sql::expr::{Arithmetic, Cast, Expr};
use crate::sql::parse::refuse;
use crate::sql::session;
use crate::table::time::{self, Unit};
use crate::table::{MOST_DIGITS, Type, Value};

impl Binder<'_, '_> {
    pub(super) fn literal(&mut self, literal: &ast::ValueWithSpan, sign: &str) -> Result<Expr> {
        let at = literal.span.start;
        self.at = at;
        let value = match &literal.value {
            ast::Value::Null => Value::Null,
            ast::Value::Boolean(flag) => {
                return Ok(Expr::typed(Value::Integer((*flag).into()), Type::Condition, at));
            }
            ast::Value::SingleQuotedString(text) => Value::Text(text.as_bytes()),
            ast::Value::Number(digits, _) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                let reason =
                    format!("{digits:.40} does not fit an integer: add .0 for a float, or quotes for text");
                Value::Integer(format!("{sign}{digits}").parse().map_err(|_| refuse(at, reason))?)
            }
            ast::Value::Number(digits, false) => {
                return typing::number_literal(format!("{sign}{digits}").as_bytes(), at).ok_or_else(|| {
                    refuse(at, format!("{digits:.40} is not a plain number that fits a float"))
                });
            }
            other => return Err(self.unsupported(other)),
        };
        Ok(Expr::constant(value, at))
    }

    /// As in `DATE '2024-05-01'`.
    pub(super) fn typed_literal(&mut self, literal: &ast::TypedString) -> Result<Expr> {
        let text = self.literal(&literal.value, "")?;
        typing::convert(text, self.named_type(&literal.data_type)?, Cast::Written)
    }

    pub(super) fn cast(
        &mut self,
        value: &ast::Expr,
        to: &DataType,
        kind: &CastKind,
        names: Names,
    ) -> Result<Expr> {
        let value = self.expression(value, names)?;
        if to.to_string().eq_ignore_ascii_case("DECIMAL") && value.of.stored() != Type::Integer {
            session::warn(
                "DECIMAL alone has no places, as in Hive: DECIMAL(18, 2) keeps two, and DECIMAL(10, 0) none"
                    .to_owned(),
            );
        }
        warn_of_length(&value, &to.to_string().to_uppercase());
        let is_tried = matches!(kind, CastKind::TryCast | CastKind::SafeCast);
        typing::convert(value, self.named_type(to)?, if is_tried { Cast::Tried } else { Cast::Written })
    }

    fn named_type(&self, name: &DataType) -> Result<Type> {
        use ArrayElemTypeDef::{AngleBracket, SquareBracket};
        let written = name.to_string();
        let word = written.split([' ', '(']).next().unwrap_or_default().to_ascii_uppercase();
        Ok(match (name, word.as_str()) {
            (DataType::Array(AngleBracket(item) | SquareBracket(item, _)), _) => {
                Type::list(self.named_type(item)?)
            }
            (_, "INTERVAL") => Type::Interval,
            (_, "TIMESTAMP" | "TIMESTAMPTZ") => Type::Timestamp,
            (_, "SIGNED" | "INT2" | "INT4" | "INT8" | "LONG") => Type::Integer,
            // Users who write plain `NUMERIC`, as in `ROUND(x::NUMERIC, 2)`, expect the fraction to be kept.
            (_, "NUMERIC") if !written.contains('(') => Type::Decimal { precision: MOST_DIGITS, scale: 9 },
            (_, "HUGEINT") => Type::Decimal { precision: MOST_DIGITS, scale: 0 },
            (_, "JSON") => Type::Text,
            _ => Type::parse(&written).ok_or_else(|| {
                let reason = format!("the type {written:.60} is not supported: use {}", Type::EXPECTED);
                refuse(self.tokens.find(&written, self.at), reason)
            })?,
        })
    }

    pub(super) fn interval(&mut self, interval: &ast::Interval, names: Names) -> Result<Expr> {
        let ast::Interval {
            value,
            leading_field,
            last_field,
            leading_precision: _,
            fractional_seconds_precision: _,
        } = interval;
        let value = self.expression(value, names)?;
        let Some(first) = leading_field else { return typing::interval(value) };
        let length = match last_field {
            None => Unit::parse(&first.to_string()).map(Unit::interval),
            Some(last) => span_of_fields(&value, first, last),
        };
        let length =
            length.ok_or_else(|| refuse(value.at, "this is not an interval such as INTERVAL '3' DAY"))?;
        let length = Expr::typed(Value::Wide(length), Type::Interval, value.at);
        if last_field.is_some() {
            Ok(length)
        } else {
            typing::arithmetic(Arithmetic::Multiply, length, value)
        }
    }
}

/// As in `'1-6' YEAR TO MONTH` and `'2 12:30:00' DAY TO SECOND`.
fn span_of_fields(value: &Expr, first: &DateTimeField, last: &DateTimeField) -> Option<i128> {
    const FIELDS: [&str; 6] = ["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"];
    let Some(Value::Text(text)) = value.as_constant() else { return None };
    let place = |field: &DateTimeField| FIELDS.iter().position(|name| *name == field.to_string());
    let (text, units) = (str::from_utf8(text).ok()?.trim(), FIELDS.get(place(first)?..=place(last)?)?);
    let (sign, text) = text.strip_prefix('-').map_or(("", text), |text| ("-", text));
    let counts: Vec<_> = text.split(['-', ' ', ':']).collect();
    let words: Vec<_> =
        counts.iter().zip(units).map(|(count, unit)| format!("{sign}{count} {unit}")).collect();
    time::parse_interval(&words.join(" ")).filter(|_| counts.len() == units.len())
}
