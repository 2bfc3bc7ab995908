//! One field of a row, and the types that it can be read as.
//!
//! What is `inline(always)` here runs for each field, inside the caller's loop over the rows.

use super::dialect::Dialect;
use super::digits::{UNPARSED, short_integer};
use super::missing::Missing;
use super::number::{self, ParseFailure};

/// The fields of a row. Field `n` is `bytes[bounds[n]..bounds[n + 1] - 1]`, with its quotes if it
/// has any, and no escapes inside them.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub bytes: &'a [u8],
    pub bounds: &'a [u32],
    pub dialect: &'a Dialect,
}

impl<'a> Fields<'a> {
    pub fn len(self) -> usize {
        self.bounds.len() - 1
    }

    /// An empty cell stands for a field that is not there.
    #[inline(always)]
    pub fn cell(self, position: usize) -> Cell<'a> {
        let (start, end) = match self.bounds.get(position..position + 2) {
            Some(&[start, next]) => (start, next - 1),
            _ => (0, 0),
        };
        Cell { bytes: self.bytes, start, end, dialect: self.dialect }
    }

    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        (0..self.len()).map(move |position| self.cell(position))
    }
}

/// A field, not yet parsed.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    bytes: &'a [u8],
    start: u32,
    end: u32,
    dialect: &'a Dialect,
}

impl<'a> Cell<'a> {
    pub(super) fn dialect(self) -> &'a Dialect {
        self.dialect
    }

    #[inline]
    pub(super) fn spelling(self) -> &'a [u8] {
        &self.bytes[self.start as usize..self.end as usize]
    }

    /// What lies within its quotes, or else the field without the spaces around it.
    #[inline(always)]
    pub(super) fn text(self) -> &'a [u8] {
        match self.spelling() {
            bare @ [b'#'..=u8::MAX, .., b'!'..=u8::MAX] => bare,
            [b'"', inside @ .., b'"'] if self.dialect.has_quotes() => inside,
            padded if self.dialect.keeps_spaces => padded,
            padded => padded.trim_ascii(),
        }
    }

    #[inline]
    pub(super) fn is_quoted(self) -> bool {
        self.spelling().starts_with(b"\"") && self.dialect.has_quotes()
    }

    /// Whether it is a missing value in a column of text.
    #[inline(always)]
    pub(super) fn is_missing(self) -> bool {
        self.is_missing_by(self.dialect.missing)
    }

    #[inline(always)]
    pub(super) fn is_missing_by(self, missing: Missing) -> bool {
        let text = self.text();
        if self.is_quoted() { text.is_empty() && self.dialect.quotes_all } else { missing.is_text(text) }
    }

    /// Whether it has quotes that no writer of tabs would need. Excel gives them to text with a comma.
    pub(super) fn has_needless_quotes(self) -> bool {
        let text = self.text();
        let is_plain = || !text.iter().any(|byte| b"\t\r\n\",;".contains(byte)) && text.trim_ascii() == text;
        self.is_quoted() && is_plain() && !self.dialect.missing.is_text(text)
    }

    #[inline(always)]
    pub(super) fn integer<T: TryFrom<i64> + TryFrom<i128>>(self) -> Result<T, ParseFailure> {
        let word = self.bytes.get(self.start as usize..).and_then(<[u8]>::first_chunk);
        match word.and_then(|word| short_integer(*word, self.end.wrapping_sub(self.start))) {
            Some(number) if !self.dialect.missing.is_listed() => {
                number.try_into().map_err(|_| ParseFailure::Malformed)
            }
            _ => self.spelled_integer()?.try_into().map_err(|_| ParseFailure::Malformed),
        }
    }

    #[cold]
    fn spelled_integer(self) -> Result<i128, ParseFailure> {
        match self.spelling() {
            b"" => Err(ParseFailure::Missing),
            b"NA" if !self.dialect.missing.is_listed() => Err(ParseFailure::Missing),
            _ => number::integer(self.text().trim_ascii(), self.dialect),
        }
    }

    pub(super) fn float(self) -> Result<f64, ParseFailure> {
        number::float(self.text().trim_ascii(), self.dialect)
    }

    /// A NaN or an infinity that `mr` wrote, unless the user has it stand for a missing value.
    #[inline]
    pub(super) fn non_finite(self) -> Option<f64> {
        let Dialect { spells_floats: true, missing, .. } = self.dialect else { return None };
        let number = match self.spelling() {
            b"NaN" => f64::NAN,
            b"inf" => f64::INFINITY,
            b"-inf" => f64::NEG_INFINITY,
            _ => return None,
        };
        (!(missing.is_listed() && self.is_missing())).then_some(number)
    }

    /// Whether it is a number, with either decimal mark.
    pub(super) fn is_number(self) -> bool {
        matches!(self.float(), Ok(_) | Err(ParseFailure::Ambiguous))
    }

    #[cold]
    fn spelled_bool(self) -> Result<bool, ParseFailure> {
        let is_one_of = |words: [&[u8]; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(self.text()));
        match self.spelled_integer() {
            Ok(number @ 0..=1) => Ok(number == 1),
            Err(ParseFailure::Missing) => Err(ParseFailure::Missing),
            _ if is_one_of([b"true", b"t", b"yes", b"y"]) => Ok(true),
            _ if is_one_of([b"false", b"f", b"no", b"n"]) => Ok(false),
            _ => Err(ParseFailure::Malformed),
        }
    }
}

/// A type that [`Row::get`](crate::Row::get) can read a field as.
///
/// | Type | Takes |
/// |---|---|
/// | Integers | `-35`, `0905`, `-35.0`, `1.2e3`, if whole and in range |
/// | `f32`, `f64` | Any finite number |
/// | `bool` | `0`, `1`, `true`, `false`, `yes`, `no`, and their initials |
/// | `&[u8]`, `&str`, `String` | Any text, without its quotes or the spaces around it; only `&[u8]` need not be UTF-8 |
/// | `Option` of these | Also a missing value: an empty field, `NA`, `\N`, `NULL`, `NaN`, `N/A` |
///
/// In quotes, `"NA"` is text, but still a missing number.
pub trait FromCell<'a>: Parse<'a> {}

impl<'a, T: Parse<'a>> FromCell<'a> for T {}

/// Not exported, so that [`FromCell`] can change.
pub trait Parse<'a>: Sized {
    /// What a valid value is, for an error message that says "is not …".
    const EXPECTED: &'static str;
    /// Whether this is a text type. Fewer spellings count as missing for text than for numbers.
    const IS_TEXT: bool = false;
    /// Whether it is an `Option` of one.
    const IS_OPTIONAL_TEXT: bool = false;
    /// Whether it has `from_plain_text`.
    const HAS_PLAIN_TEXT: bool = false;
    /// Whether it has `from_integer`.
    const IS_INTEGER: bool = false;

    fn parse(cell: Cell<'a>) -> Result<Self, ParseFailure>;

    /// What `parse` gives for a field that was parsed ahead, if it was and it fits.
    fn from_integer(_number: i32) -> Option<Self> {
        None
    }

    /// What `parse` gives for a text with no quotes or spaces around it that is not missing, if it fits.
    fn from_plain_text(_text: &'a [u8]) -> Option<Self> {
        None
    }
}

macro_rules! integers {
    ($($integer:ty: $expected:literal,)*) => {$(
        impl Parse<'_> for $integer {
            const EXPECTED: &'static str = $expected;
            const IS_INTEGER: bool = true;

            #[inline(always)]
            fn parse(cell: Cell) -> Result<Self, ParseFailure> {
                cell.integer()
            }

            #[inline]
            fn from_integer(number: i32) -> Option<Self> {
                i64::from(number).try_into().ok().filter(|_| number != UNPARSED)
            }
        }
    )*};
}

integers! {
    u8: "a whole number from 0 to 255",
    u16: "a whole number from 0 to 65535",
    u32: "a whole number from 0 to 4294967295",
    u64: "a whole number of 64 bits, 0 or more",
    usize: "a whole number, 0 or more",
    i8: "a whole number from -128 to 127",
    i16: "a whole number from -32768 to 32767",
    i32: "a whole number of 32 bits",
    i64: "a whole number of 64 bits",
}

impl Parse<'_> for f64 {
    const EXPECTED: &'static str = "a number";

    #[inline]
    fn parse(cell: Cell) -> Result<Self, ParseFailure> {
        cell.float()
    }
}

impl Parse<'_> for f32 {
    const EXPECTED: &'static str = "a number of 32 bits";

    #[inline]
    fn parse(cell: Cell) -> Result<Self, ParseFailure> {
        Some(cell.float()? as Self).filter(|number| number.is_finite()).ok_or(ParseFailure::Malformed)
    }
}

impl Parse<'_> for bool {
    const EXPECTED: &'static str = "0, 1, true or false";
    const IS_INTEGER: bool = true;

    #[inline(always)]
    fn parse(cell: Cell) -> Result<Self, ParseFailure> {
        match cell.spelling() {
            &[digit @ (b'0' | b'1')] if !cell.dialect.missing.is_listed() => Ok(digit == b'1'),
            _ => cell.spelled_bool(),
        }
    }

    #[inline]
    fn from_integer(number: i32) -> Option<Self> {
        matches!(number, 0..=1).then_some(number != 0)
    }
}

impl<'a> Parse<'a> for &'a [u8] {
    const EXPECTED: &'static str = "text";
    const IS_TEXT: bool = true;
    const HAS_PLAIN_TEXT: bool = true;

    #[inline(always)]
    fn parse(cell: Cell<'a>) -> Result<Self, ParseFailure> {
        Ok(cell.text())
    }

    #[inline]
    fn from_plain_text(text: &'a [u8]) -> Option<Self> {
        Some(text)
    }
}

impl<'a> Parse<'a> for &'a str {
    const EXPECTED: &'static str = "UTF-8 text";
    const IS_TEXT: bool = true;
    const HAS_PLAIN_TEXT: bool = true;

    #[inline(always)]
    fn parse(cell: Cell<'a>) -> Result<Self, ParseFailure> {
        str::from_utf8(cell.text()).map_err(|_| ParseFailure::Malformed)
    }

    #[inline]
    fn from_plain_text(text: &'a [u8]) -> Option<Self> {
        str::from_utf8(text).ok()
    }
}

impl Parse<'_> for String {
    const EXPECTED: &'static str = "UTF-8 text";
    const IS_TEXT: bool = true;

    #[inline]
    fn parse(cell: Cell) -> Result<Self, ParseFailure> {
        <&str>::parse(cell).map(str::to_owned)
    }
}

impl<'a, T: Parse<'a>> Parse<'a> for Option<T> {
    const EXPECTED: &'static str = T::EXPECTED;
    const IS_OPTIONAL_TEXT: bool = T::IS_TEXT;
    const HAS_PLAIN_TEXT: bool = T::HAS_PLAIN_TEXT;
    const IS_INTEGER: bool = T::IS_INTEGER;

    #[inline(always)]
    fn parse(cell: Cell<'a>) -> Result<Self, ParseFailure> {
        if T::IS_TEXT && cell.is_missing() {
            return Ok(None);
        }
        match T::parse(cell) {
            Err(ParseFailure::Missing) => Ok(None),
            parsed => parsed.map(Some),
        }
    }

    #[inline]
    fn from_integer(number: i32) -> Option<Self> {
        T::from_integer(number).map(Some)
    }

    #[inline]
    fn from_plain_text(text: &'a [u8]) -> Option<Self> {
        T::from_plain_text(text).map(Some)
    }
}
