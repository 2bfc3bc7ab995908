//! What one cell spells. The sample chooses a column's type by it, and the scan refuses a cell that would have
//! changed that choice.

use bstr::ByteSlice;

use super::cell::Cell;
use super::digits::EXACT_FLOAT_DIGITS;
use super::number::{self, ParseFailure};
use crate::format::table::times;
use crate::table::{DecimalMark, write_float};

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
/// `1 200`, or a telephone number.
pub(super) const SPACED: Kinds = 1 << 5;
/// `1,105`, while no decimal mark is known.
pub(super) const UNCLEAR: Kinds = 1 << 6;
/// `$9.50` or `5%`.
pub(super) const AMOUNT: Kinds = 1 << 7;
pub(super) const DATE: Kinds = 1 << 8;
pub(super) const TIMESTAMP: Kinds = 1 << 9;
pub(super) const OTHER_DATE: Kinds = 1 << 10;
pub(super) const WORD: Kinds = 1 << 11;

pub(super) const TIMES: Kinds = DATE | TIMESTAMP | OTHER_DATE;
pub(super) const NOT_NUMBERS: Kinds = AMOUNT | TIMES | WORD;

/// Of a cell that is not missing as text.
pub(super) fn kind_of(cell: Cell) -> Kinds {
    let text = cell.text().trim_ascii();
    // Full-width digits begin with this byte.
    if !text.iter().any(|&byte| byte.is_ascii_digit() || byte == 0xEF) {
        return if cell.float() == Err(ParseFailure::Missing) { 0 } else { WORD };
    }
    if times::iso_timestamp(text).is_some() {
        return if crate::table::time::parse_plain_date(text).is_some() { DATE } else { TIMESTAMP };
    }
    if text[0].is_ascii_alphabetic() {
        return if text.contains(&b' ') && times::is_other_date(text) {
            OTHER_DATE
        } else {
            amount_or_word(text)
        };
    }
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let is_plain = digits.iter().all(u8::is_ascii_digit);
    let is_padded = matches!(text, [b'0', b'0'..=b'9' | b'E' | b'e', ..] | [b'+', ..]);
    let is_exponent = !is_plain && text.iter().all(|byte| byte.is_ascii_digit() || b"eE".contains(byte));
    let spelled = |kinds| if is_exponent { EXPONENT } else { kinds } | if is_padded { CODE } else { 0 };
    match cell.integer::<i64>() {
        Ok(number) => {
            // Marks between thousands add no digits, as those of `5.0` do.
            let own_digits = number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize + 1;
            let has_more =
                !is_plain && digits.chars().filter(|sign| sign.is_alphanumeric()).count() != own_digits;
            let long = if number as f64 as i128 == number.into() { 0 } else { LONG };
            let spaced = if text.contains(&b' ') { SPACED } else { 0 };
            spelled(if has_more { FRACTION } else { WHOLE }) | long | spaced
        }
        Err(ParseFailure::Missing) => 0,
        Err(ParseFailure::Ambiguous) => UNCLEAR,
        Err(ParseFailure::Malformed) => match cell.float() {
            Ok(number) if is_plain => CODE | WHOLE | if is_rounded(text, number) { LONG } else { 0 },
            Ok(_) => spelled(FRACTION),
            Err(_) if times::is_other_date(text) => OTHER_DATE,
            Err(_) => amount_or_word(text),
        },
    }
}

/// The same in a query's own output, where a number that is spelled in any other way was text.
pub(super) fn own_kind_of(cell: Cell, is_alone: bool) -> Kinds {
    let (text, kinds) = (cell.text(), kind_of(cell));
    if kinds & NOT_NUMBERS != 0 || text.is_empty() && is_alone {
        return kinds;
    }
    let Some(text) = str::from_utf8(text).ok().filter(|text| text.parse().is_ok_and(f64::is_finite)) else {
        return WORD;
    };
    let mut written = Vec::new();
    match (text.parse::<i64>(), text.parse()) {
        (Ok(_), _) => return kinds,
        (_, number) => write_float(number.unwrap_or_default(), &mut written),
    }
    if written == text.as_bytes() { FRACTION } else { kinds | CODE }
}

fn amount_or_word(text: &[u8]) -> Kinds {
    let bare = text.trim_with(|char| "$€£¥₹₽₩%<>≤≥~*-− ()".contains(char));
    let bare = ["R$", "US$", "USD", "EUR", "GBP", "CHF"]
        .iter()
        .find_map(|currency| {
            bare.strip_prefix(currency.as_bytes()).or(bare.strip_suffix(currency.as_bytes()))
        })
        .unwrap_or(bare)
        .trim_ascii();
    let is_number =
        || [DecimalMark::Point, DecimalMark::Comma].into_iter().any(|mark| number::fits(bare, mark));
    let has_only_figures = bare.iter().all(|byte| b"0123456789.,' ".contains(byte));
    if has_only_figures && is_number() { AMOUNT } else { WORD }
}

/// Whether `text` has digits that are lost in `number`. Those that printing a float makes are not.
pub(super) fn is_rounded(text: &[u8], number: f64) -> bool {
    /// Any float is told from the next by so many digits.
    const PRINTED_DIGITS: usize = 17;
    if text.len() <= EXACT_FLOAT_DIGITS || text.find_byteset("eE").is_some() {
        return false;
    }
    let digits = |text: &[u8]| -> Vec<u8> {
        text.iter().copied().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0').collect()
    };
    // Printing is slow, and a small number with the digits of a float is nearly always one.
    let is_small = number.abs() < 10f64.powi(EXACT_FLOAT_DIGITS as i32 - 2);
    let significant = text.iter().filter(|byte| byte.is_ascii_digit()).skip_while(|&&digit| digit == b'0');
    if is_small && significant.count() <= PRINTED_DIGITS {
        return false;
    }
    let given = digits(text);
    let given = given.trim_end_with(|digit| digit == '0');
    let printed = [format!("{number:e}"), format!("{number:.*e}", given.len().saturating_sub(1))];
    given.len() > EXACT_FLOAT_DIGITS
        && printed
            .iter()
            .all(|printed| digits(printed.split('e').next().unwrap_or_default().as_bytes()) != given)
}
