//! JSON's tokens. Each function takes the position of one and gives the position after it.
//!
//! Beyond the standard it takes Python's `NaN`, `Infinity` and `-Infinity`, and strings that are not UTF-8.
//!
//! What is `inline(always)` here runs for each field, inside the caller's loop over the rows.

use crate::buffer::{append, append_first};

/// Objects and arrays may lie this deep within each other.
pub(super) const MOST_DEPTH: usize = 128;

/// Where the text stops being JSON.
#[derive(Clone, Copy, Debug)]
pub(super) struct SyntaxError {
    pub at: u32,
    pub problem: SyntaxErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(super) enum SyntaxErrorKind {
    #[error("expected a value")]
    Value,
    #[error("expected a digit")]
    Digit,
    #[error("expected a key in double quotes")]
    Key,
    #[error("expected `:`")]
    Colon,
    #[error("expected `,` or `}}`")]
    InObject,
    #[error("expected `,` or `]`")]
    InArray,
    #[error("a string has a control character or no closing quote")]
    InString,
    #[error("a string has an unknown escape")]
    Escape,
    #[error("objects and arrays are nested more than {MOST_DEPTH} deep")]
    Depth,
    #[error("expected an object")]
    Object,
    #[error("expected the end of the line")]
    LineEnd,
}

impl SyntaxErrorKind {
    #[cold]
    pub fn at(self, at: usize) -> SyntaxError {
        SyntaxError { at: at as u32, problem: self }
    }
}

/// Where a value lies. The empty span stands for a key that is absent.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.end == 0
    }
}

/// What lies between two values of an object, or before its first or after its last.
pub(super) struct Gap {
    pub end: usize,
    /// With its quotes. `None` at the object's end.
    pub key: Option<Span>,
}

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub bytes: &'a [u8],
    /// Whether a line end is space, and not the end of a record.
    pub is_multiline: bool,
}

impl<'a> Source<'a> {
    /// The byte at `at`, or 0 past the end, which no token accepts.
    #[inline]
    pub fn byte(self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub fn text(self, span: Span) -> &'a [u8] {
        &self.bytes[span.start as usize..span.end as usize]
    }

    #[inline]
    pub fn space(self, mut at: usize) -> usize {
        loop {
            match self.byte(at) {
                b'!'.. => return at,
                b' ' | b'\t' => at += 1,
                b'\n' | b'\r' if self.is_multiline => at += 1,
                _ => return at,
            }
        }
    }

    /// A usual string, number or truth, or `None` for whatever needs a closer look. It has one bounds check.
    #[inline(always)]
    pub fn short_scalar(self, at: usize) -> Option<usize> {
        let bytes: &[u8; 64] = self.bytes.get(at..)?.first_chunk()?;
        let word =
            |at: usize| u64::from_le_bytes(*bytes[at..].first_chunk().expect("no scalar is that long"));
        let len = if bytes[0] == b'"' {
            let mut end = 1 + plain_len(&bytes[1..33]);
            if end == 33 {
                end = self.plain_text(at + end) - at;
                return (self.byte(at + end) == b'"').then_some(at + end + 1);
            }
            (bytes[end] == b'"').then_some(end + 1)?
        } else if bytes[0].is_ascii_digit() {
            let mut end = leading_digits(word(0));
            if (bytes[0] == b'0') & (end > 1) {
                return None;
            } else if bytes[end] == b'.' {
                end += 1 + Some(leading_digits(word(end + 1))).filter(|&digits| digits > 0)?;
            }
            // Neither more digits nor an exponent may follow.
            (!bytes[end].is_ascii_digit() & (bytes[end] | 0x20 != b'e')).then_some(end)?
        } else {
            // Branch-free, since the order of trues and falses cannot be predicted.
            let is_false = word(0) << 24 == u64::from_le_bytes(*b"\0\0\0false");
            let is_other = (word(0) as u32 == u32::from_le_bytes(*b"true"))
                | (word(0) as u32 == u32::from_le_bytes(*b"null"));
            (is_false | is_other).then_some(4 + usize::from(is_false))?
        };
        Some(at + len)
    }

    /// Any value but an object or an array.
    #[inline(never)]
    pub fn scalar(self, at: usize) -> Result<usize, SyntaxError> {
        let words: [&[u8]; 6] = [b"null", b"true", b"false", b"NaN", b"Infinity", b"-Infinity"];
        match self.bytes.get(at..).unwrap_or_default() {
            [b'"', ..] => self.string(at),
            [b'0'..=b'9', ..] => self.number(at),
            [b'-', b'0'..=b'9', ..] => self.number(at + 1),
            rest => match words.iter().find(|word| rest.starts_with(word)) {
                Some(word) => Ok(at + word.len()),
                None => Err(SyntaxErrorKind::Value.at(at)),
            },
        }
    }

    #[inline(always)]
    fn string(self, at: usize) -> Result<usize, SyntaxError> {
        let end = self.plain_text(at + 1);
        if self.byte(end) == b'"' { Ok(end + 1) } else { self.escaped_string(end) }
    }

    fn escaped_string(self, mut at: usize) -> Result<usize, SyntaxError> {
        loop {
            let len = match &self.bytes[at..] {
                [b'"', ..] => return Ok(at + 1),
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                rest @ [b'\\', ..] => {
                    code_unit(rest).map(|_| 6).ok_or_else(|| SyntaxErrorKind::Escape.at(at))?
                }
                _ => return Err(SyntaxErrorKind::InString.at(at)),
            };
            at = self.plain_text(at + len);
        }
    }

    /// Passes over all but quotes, backslashes and control characters.
    #[inline(always)]
    pub fn plain_text(self, mut at: usize) -> usize {
        while let Some(block) = self.bytes.get(at..at + 32) {
            match plain_len(block) {
                32 => at += 32,
                len => return at + len,
            }
        }
        while !is_special(self.byte(at)) {
            at += 1;
        }
        at
    }

    /// From its first digit.
    #[inline(always)]
    fn number(self, at: usize) -> Result<usize, SyntaxError> {
        let mut end = self.digits(at)?;
        if (self.byte(at) == b'0') & (end > at + 1) {
            return Err(SyntaxErrorKind::Value.at(at));
        }
        if self.byte(end) == b'.' {
            end = self.digits(end + 1)?;
        }
        if self.byte(end) | 0x20 == b'e' {
            end = self.digits(end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-')))?;
        }
        Ok(end)
    }

    /// One or more, eight at a time.
    #[inline(always)]
    fn digits(self, start: usize) -> Result<usize, SyntaxError> {
        let mut at = start;
        while let Some(word) = self.bytes.get(at..).and_then(<[u8]>::first_chunk) {
            match leading_digits(u64::from_le_bytes(*word)) {
                8 => at += 8,
                digits => {
                    at += digits;
                    break;
                }
            }
        }
        at += (at..).take_while(|&at| self.byte(at).is_ascii_digit()).count();
        if at > start { Ok(at) } else { Err(SyntaxErrorKind::Digit.at(at)) }
    }

    /// From an object's `{` if `is_first`, and otherwise from the end of one of its values.
    pub fn gap(self, at: usize, is_first: bool) -> Result<Gap, SyntaxError> {
        let at = self.space(at + usize::from(is_first));
        let start = match self.byte(at) {
            b'}' => return Ok(Gap { end: at + 1, key: None }),
            _ if is_first => at,
            b',' => self.space(at + 1),
            _ => return Err(SyntaxErrorKind::InObject.at(at)),
        };
        if self.byte(start) != b'"' {
            return Err(SyntaxErrorKind::Key.at(start));
        }
        let end = self.string(start)?;
        let colon = self.space(end);
        match self.byte(colon) {
            b':' => Ok(Gap { end: self.space(colon + 1), key: Some(Span::new(start, end)) }),
            _ => Err(SyntaxErrorKind::Colon.at(colon)),
        }
    }

    /// An array, whose every item is passed over by `item`.
    #[inline]
    pub fn array(
        self,
        at: usize,
        mut item: impl FnMut(usize) -> Result<usize, SyntaxError>,
    ) -> Result<usize, SyntaxError> {
        let mut at = self.space(at + 1);
        if self.byte(at) == b']' {
            return Ok(at + 1);
        }
        loop {
            at = self.space(item(at)?);
            match self.byte(at) {
                b',' => at = self.space(at + 1),
                b']' => return Ok(at + 1),
                _ => return Err(SyntaxErrorKind::InArray.at(at)),
            }
        }
    }

    /// Appends what a valid string stands for. Half a surrogate pair becomes U+FFFD.
    #[inline(always)]
    pub fn unescape(self, string: Span, out: &mut Vec<u8>) {
        // Most are short and have no escape, and are copied with no branch on their length.
        let (start, len) = (string.start as usize + 1, (string.end - string.start) as usize - 2);
        match self.bytes[start..].first_chunk() {
            Some(block) if special_bits(block).trailing_zeros() as usize == len && len < block.len() => {
                append_first(out, block, len)
            }
            _ => self.unescape_any(string, out),
        }
    }

    fn unescape_any(self, string: Span, out: &mut Vec<u8>) {
        let mut at = string.start as usize + 1;
        loop {
            let end = self.plain_text(at);
            append(out, &self.bytes[at..end]);
            if end + 1 == string.end as usize {
                return;
            }
            at = end + unescape_one(&self.bytes[end..], out);
        }
    }

    pub fn key(self, string: Span) -> String {
        let mut key = Vec::new();
        self.unescape(string, &mut key);
        String::from_utf8_lossy(&key).into_owned()
    }
}

/// Gives the length of the escape.
fn unescape_one(escape: &[u8], out: &mut Vec<u8>) -> usize {
    let Some(first) = code_unit(escape) else {
        out.push(match escape[1] {
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            itself => itself,
        });
        return 2;
    };
    let units = [first].into_iter().chain(code_unit(&escape[6..]));
    let char = char::decode_utf16(units).next().and_then(Result::ok).unwrap_or(char::REPLACEMENT_CHARACTER);
    out.extend_from_slice(char.encode_utf8(&mut [0; 4]).as_bytes());
    6 * char.len_utf16()
}

/// The number in `\u00e9`.
fn code_unit(escape: &[u8]) -> Option<u16> {
    let digits = escape.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

#[inline]
fn leading_digits(word: u64) -> usize {
    const EACH: u64 = u64::from_ne_bytes([1; 8]);
    // A byte's top bit is set if it is not from 0 to 9. A carry spoils only the bytes after such a one.
    let values = word ^ (EACH * 0x30);
    ((values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80)).trailing_zeros() as usize / 8
}

/// How many of 32 bytes come before the first that [is special](is_special).
#[inline]
fn plain_len(block: &[u8]) -> usize {
    let (halves, _) = block.as_chunks();
    (special_bits(&halves[0]) | special_bits(&halves[1]) << 16).trailing_zeros() as usize
}

#[inline]
fn is_special(byte: u8) -> bool {
    matches!(byte, b'"' | b'\\' | ..b' ')
}

/// Bit `n` is set if byte `n` [is special](is_special).
#[inline(always)]
fn special_bits(block: &[u8; 16]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2, and the load is of the block's 16 bytes.
    unsafe {
        use std::arch::x86_64::*;
        let bytes = _mm_loadu_si128(block.as_ptr().cast());
        // The flip turns the quote into 0x20, the space into 0x22, and control characters into each other.
        let flipped = _mm_xor_si128(bytes, _mm_set1_epi8(2));
        let low = _mm_cmpeq_epi8(_mm_min_epu8(flipped, _mm_set1_epi8(0x20)), flipped);
        _mm_movemask_epi8(_mm_or_si128(low, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b'\\' as i8)))) as u32
    }
    #[cfg(not(target_arch = "x86_64"))]
    block.iter().enumerate().fold(0, |bits, (at, &byte)| bits | u32::from(is_special(byte)) << at)
}
