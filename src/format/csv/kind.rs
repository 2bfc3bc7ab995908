//! What kind of number one cell spells. The sample chooses a column's type by it, and the scan refuses a cell
//! that would have changed that choice.

use std::net::Ipv4Addr;

use bstr::ByteSlice;

use super::cell::Cell;
use super::number::ParseFailure;
use crate::format::table::spelling::is_rounded;
use crate::table::write_float;

/// A set of the flags below. A missing value has none.
pub(super) type Kinds = u16;

pub(super) const WHOLE: Kinds = 1;
pub(super) const FRACTION: Kinds = 1 << 1;
/// `02134`, `+49` or twenty digits: to read it as a number could lose something.
pub(super) const CODE: Kinds = 1 << 2;
/// `12E3`, which may be a code.
pub(super) const EXPONENT: Kinds = 1 << 3;
/// A whole number that a float would round.
pub(super) const LONG: Kinds = 1 << 4;
/// `1,105`, while no decimal mark is known.
pub(super) const UNCLEAR: Kinds = 1 << 5;
/// `1,200`: its first group is shorter than the others, so they are thousands.
pub(super) const GROUPED: Kinds = 1 << 6;
/// `101,102`, `555 123 456` or `10.100.200.100`, which may be a list, a telephone number or an address.
pub(super) const EVEN_GROUPS: Kinds = 1 << 7;
/// `(1)` or `1-`, which may be a label.
pub(super) const BRACKETED: Kinds = 1 << 8;
/// It has more than digits, a minus before them and a point between them.
pub(super) const RESPELLED: Kinds = 1 << 9;
/// No number.
pub(super) const TEXT: Kinds = 1 << 10;

/// Of a cell that is not missing as text.
pub(super) fn kind_of(cell: Cell) -> Kinds {
    let text = cell.text().trim_ascii();
    if !may_be_number(text) {
        return if cell.dialect().missing.is_number(text) { 0 } else { TEXT };
    }
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let is_plain = digits.iter().all(u8::is_ascii_digit);
    let is_padded = matches!(text, [b'0', b'0'..=b'9' | b'E' | b'e', ..] | [b'+', ..]);
    let is_exponent = !is_plain && text.iter().all(|byte| byte.is_ascii_digit() || b"eE".contains(byte));
    let is_respelled = digits.starts_with(b".") || digits.find_not_byteset("0123456789.").is_some();
    let spelled = |kinds| {
        let kinds = if is_exponent { EXPONENT } else { kinds };
        kinds | if is_padded { CODE } else { 0 } | if is_respelled { RESPELLED } else { 0 }
    };
    match cell.integer::<i64>() {
        Ok(number) => {
            // Marks between thousands add no digits, as those of `5.0` do.
            let own_digits = number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1;
            let has_more =
                !is_plain && digits.chars().filter(|sign| sign.is_alphanumeric()).count() != own_digits;
            let long = if number as f64 as i128 == number.into() { 0 } else { LONG };
            let marks = if is_plain || has_more { 0 } else { marks_of(digits, own_digits) };
            spelled(if has_more { FRACTION } else { WHOLE | marks }) | long
        }
        Err(ParseFailure::Missing) => 0,
        Err(ParseFailure::Ambiguous) if is_address(text) => TEXT,
        Err(ParseFailure::Ambiguous) => UNCLEAR,
        Err(ParseFailure::Malformed) => match cell.float() {
            Ok(number) if is_plain => CODE | WHOLE | if is_rounded(text, number) { LONG } else { 0 },
            Ok(_) => spelled(FRACTION),
            Err(_) => TEXT,
        },
    }
}

/// False for nearly all words, codes and dates, at their first bytes.
fn may_be_number(text: &[u8]) -> bool {
    let is_possible = |(at, &byte): (usize, &u8)| match byte {
        b'-' => at == 0 || at + 1 == text.len() || matches!(text[at - 1], b'e' | b'E'),
        b'e' | b'E' => at > 0,
        _ => matches!(byte, b'0'..=b'9' | b'.' | b',' | b' ' | b'\'' | b'(' | b')' | b'+' | 0x80..),
    };
    // Full-width digits begin with this byte.
    text.iter().enumerate().all(is_possible) && text.iter().any(|&byte| byte.is_ascii_digit() || byte == 0xEF)
}

/// What the marks of a whole number of so many digits may mean.
fn marks_of(text: &[u8], digits: usize) -> Kinds {
    let groups = || text.split(|byte| !byte.is_ascii_digit()).filter(|group| !group.is_empty());
    // `9,10,100` is also how India groups digits, but no list has `1,00,000`.
    let is_list = groups().skip(1).any(|group| group.len() == 2) && !groups().any(|group| group[0] == b'0');
    match groups().next() {
        Some(_) if is_list || is_address(text) => EVEN_GROUPS,
        Some(first) if first.len() < digits && groups().all(|group| group.len() == 3) => EVEN_GROUPS,
        Some(first) if first.len() < digits => GROUPED,
        _ if text.ends_with(b")") || text.ends_with(b"-") => BRACKETED,
        _ => 0,
    }
}

fn is_address(text: &[u8]) -> bool {
    text.to_str().is_ok_and(|text| text.parse::<Ipv4Addr>().is_ok())
}

/// The same in a query's own output, where a number that is spelled in any other way was text.
pub(super) fn own_kind_of(cell: Cell, may_be_lone_null: bool) -> Kinds {
    let (text, kinds) = (cell.text(), kind_of(cell));
    if kinds == TEXT || text.is_empty() && may_be_lone_null {
        return kinds;
    }
    let Some(text) = str::from_utf8(text).ok().filter(|text| text.parse().is_ok_and(f64::is_finite)) else {
        return TEXT;
    };
    let mut written = Vec::new();
    match (text.parse::<i64>(), text.parse()) {
        (Ok(_), _) if text.starts_with("-0") => return kinds | CODE,
        (Ok(_), _) => return kinds,
        (_, number) => write_float(number.unwrap_or_default(), &mut written),
    }
    if written == text.as_bytes() { FRACTION } else { kinds | CODE }
}
