//! Functions that lay numbers out as text.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Captures, Regex};

use super::call::{Call, Operand, Problem};
use super::characters::{count, offset};
use super::definition::functions;
use super::number::{Rounding, rounded_units};
use crate::sql::decimal;
use crate::table::{MOST_DIGITS, Type, Value};

functions! {
    FORMAT_NUMBER (x: Number, places: Integer) -> Text, "With so many places, and commas between thousands",
        Kernel(|call| call.write(|row, out| {
        let places = usize::try_from(call.integer(1, row)).ok()?;
        Some(fixed(&call.operands[0], row, places).map(|number| out.extend(grouped(&number))))
    }));
    PRINTF | FORMAT_STRING (pattern: Text ..value: Any) -> Text, "The values in the place of %s, %d, %05d, %.2f, %,d, %-8s and %x",
        Kernel(|call| call.write(|row, out| printf(call, row, out)));
}

/// A number with exactly so many places. Halves go to the even digit.
fn fixed(operand: &Operand, row: usize, places: usize) -> Result<Vec<u8>, Problem> {
    let places = u8::try_from(places)
        .ok()
        .filter(|&places| places <= MOST_DIGITS)
        .ok_or("it has at most 38 places")?;
    let units = match operand.get(row) {
        Value::Float(number) => return Ok(format!("{number:.*}", places.into()).into_bytes()),
        Value::Integer(number) if operand.of.is_number() => number.into(),
        Value::Wide(units) if operand.of.is_number() => units,
        _ => return Err("a number is needed".into()),
    };
    let scale = decimal::scale(operand.of);
    let units = rounded_units(units, i64::from(scale) - i64::from(places), Rounding::HalfEven);
    let units =
        units.and_then(|units| decimal::rescaled(units, scale, places)).ok_or("it has too many digits")?;
    let mut text = Vec::new();
    Value::Wide(units).write(Type::Decimal { precision: MOST_DIGITS, scale: places }, &mut text);
    Ok(text)
}

fn grouped(number: &[u8]) -> Vec<u8> {
    let (sign, number) = number.split_at(number.starts_with(b"-").into());
    let (whole, fraction) = number.split_at(number.iter().take_while(|digit| digit.is_ascii_digit()).count());
    [sign, &bstr::join(",", whole.rchunks(3).rev()), fraction].concat()
}

fn printf(call: &Call, row: usize, out: &mut Vec<u8>) -> Result<(), Problem> {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s-u)%([-0,+]*)([0-9]{0,4})(?:\.([0-9]{1,4}))?(.?)").expect("it is valid")
    });
    let (pattern, mut operands, mut end) = (call.text(0, row), call.operands[1..].iter(), 0);
    for directive in DIRECTIVE.captures_iter(pattern) {
        out.extend_from_slice(&pattern[end..directive.get_match().start()]);
        end = directive.get_match().end();
        match &directive[4] {
            b"%" => out.push(b'%'),
            _ => print(call, &directive, operands.next().ok_or("the pattern needs more values")?, row, out)?,
        }
        call.allow(out.len())?;
    }
    out.extend_from_slice(&pattern[end..]);
    Ok(())
}

fn print(
    call: &Call,
    directive: &Captures,
    operand: &Operand,
    row: usize,
    out: &mut Vec<u8>,
) -> Result<(), Problem> {
    const USUAL_PLACES: usize = 6;
    let has = |flag: u8| directive[1].contains(&flag);
    let size = |group| directive.get(group)?.as_bytes().to_str().ok()?.parse::<usize>().ok();
    let mut text = Vec::new();
    match (&directive[4], operand.get(row)) {
        (b"s", Value::Text(whole)) => {
            let part = &whole[..offset(whole, size(3).unwrap_or(usize::MAX))];
            call.allow(part.len())?;
            text = part.to_vec();
        }
        (b"s", value) => {
            value.write(operand.of, &mut text);
            text.truncate(offset(&text, size(3).unwrap_or(usize::MAX)));
        }
        (b"x", Value::Integer(number)) => text = format!("{number:x}").into_bytes(),
        (b"d", _) => text = fixed(operand, row, 0)?,
        (b"f", _) => text = fixed(operand, row, size(3).unwrap_or(USUAL_PLACES))?,
        _ => return Err("the pattern may have %s, %d, %f, %%, and %x for an integer".into()),
    }
    if has(b',') {
        text = grouped(&text);
    }
    if has(b'+') && !text.starts_with(b"-") {
        text.insert(0, b'+');
    }
    let (place, filling) = match text[..] {
        _ if has(b'-') => (text.len(), b' '),
        [b'-' | b'+', ..] if has(b'0') => (1, b'0'),
        _ => (0, if has(b'0') { b'0' } else { b' ' }),
    };
    let filling = std::iter::repeat_n(&filling, size(2).unwrap_or(0).saturating_sub(count(&text)));
    out.extend(text[..place].iter().chain(filling).chain(&text[place..]));
    Ok(())
}
