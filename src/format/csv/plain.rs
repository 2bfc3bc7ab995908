//! The scalar row parser, for the rows that the vector index cannot handle: spaces around quotes, Spark's
//! backslashes, and quotes that are only text. A stray quote never swallows the fields after it.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::{memchr_iter, memchr2, memchr3};

use super::cell::Fields;
use super::dialect::{Dialect, Quoting};
use crate::format::split::delimiter::Delimiter;

pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// Keeps the memory for a row of bare separators near its length.
const MOST_FIELDS: usize = 100_000;
pub(super) const TOO_MANY_FIELDS: &str = "it has more than 100000 fields";
const OPEN_QUOTE: &str =
    "a quote opens a field and does not close it (if quotes are text, set mr.csv.quotes=false)";

pub(super) struct PlainReader {
    dialect: Dialect,
    /// The fields of a usual line.
    width: usize,
    /// The fields as the index would find them, but with no escapes inside their quotes.
    text: Vec<u8>,
    bounds: Vec<u32>,
}

/// Where a row lies in the bytes that were given.
#[derive(Default)]
pub(super) struct Extent {
    pub line: Range<usize>,
    /// With its line end.
    pub taken: usize,
    /// Why it has no fields. It then ends with the line of the fault, and the next line starts a row.
    pub fault: Option<&'static str>,
    /// Whether a field begins with a quote that was kept as text.
    pub has_stray_quote: bool,
    /// Whether a field was read with backslashes, though the dialect has none.
    pub has_stray_backslash: bool,
}

/// What follows a field's opening quote.
enum Closing {
    /// The field ends here, after its closing quote and any spaces.
    Proper(usize),
    /// A quote ends here, and more text follows it.
    Early(usize),
    Never,
}

impl PlainReader {
    pub fn new(dialect: Dialect, width: usize) -> Self {
        Self { dialect, width, text: Vec::new(), bounds: Vec::new() }
    }

    /// The row that was last read.
    pub fn fields(&self) -> Fields<'_> {
        Fields { bytes: &self.text, bounds: &self.bounds, dialect: &self.dialect }
    }

    /// Reads the row that `bytes` start with, or returns `None` if more bytes are needed.
    pub fn read(&mut self, bytes: &[u8], is_last: bool) -> Option<Extent> {
        let separator = self.dialect.separator;
        self.text.clear();
        self.bounds.clear();
        self.bounds.push(0);
        // Files that were joined keep their marks.
        let first = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let (mut at, mut extent) = (first, Extent::default());
        let mut source = Source { bytes, is_last, line: 0..0, is_full: None };
        extent.fault = loop {
            match self.read_field(&mut source, at, &mut extent)? {
                Some(end) => at = end,
                None => break Some(OPEN_QUOTE),
            }
            self.text.push(separator);
            self.bounds.push(self.text.len() as u32);
            match bytes.get(at) {
                Some(&byte) if byte == separator && self.bounds.len() > MOST_FIELDS => {
                    break Some(TOO_MANY_FIELDS);
                }
                Some(&byte) if byte == separator => at += 1,
                _ => break None,
            }
        };
        let rest = &bytes[at..];
        let line_end =
            Delimiter::LineEnds.find(rest, is_last).or(is_last.then_some(rest.len()..rest.len()))?;
        Some(Extent { line: first..at + line_end.start, taken: at + line_end.end, ..extent })
    }

    /// Where the field at `at` ends, unless its quote is broken.
    fn read_field(&mut self, source: &mut Source, at: usize, extent: &mut Extent) -> Option<Option<usize>> {
        let (separator, bytes) = (self.dialect.separator, source.bytes);
        let bare_len = memchr3(separator, b'\n', b'\r', &bytes[at..]);
        let bare_end = bare_len.map(|len| at + len).or(source.is_last.then_some(bytes.len()))?;
        let bare = &bytes[at..bare_end];
        let padding = bare.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        if !self.dialect.has_quotes() || bare.get(padding) != Some(&b'"') {
            self.text.extend_from_slice(bare);
            return Some(Some(bare_end));
        }
        self.text.push(b'"');
        let (open, start) = (at + padding, self.text.len());
        let has_backslashes = self.dialect.quoting == Quoting::Backslash;
        let closing = match self.unquote(&bytes[..bare_end], open, start, has_backslashes, true)? {
            Closing::Never if self.is_text_by_width(source, open, start)? => Closing::Early(open),
            Closing::Never => self.unquote(bytes, open, start, has_backslashes, source.is_last)?,
            closing => closing,
        };
        let end = match closing {
            Closing::Proper(end) => end,
            _ => match self.unescape(source, open, start)? {
                Some(end) => {
                    extent.has_stray_backslash = true;
                    end
                }
                // Quotes that may belong to two fields are no text, unless tabs are trusted before them.
                None if self.dialect.has_weak_quotes
                    || matches!(closing, Closing::Early(end) if end <= bare_end) =>
                {
                    extent.has_stray_quote = true;
                    self.text.truncate(start);
                    self.text.extend_from_slice(bare.trim_ascii());
                    bare_end
                }
                None => return Some(None),
            },
        };
        self.text.push(b'"');
        Some(Some(end))
    }

    /// Whether a weak quote that would take in a tab is text: its line is a full row without it, and so is the
    /// next one if the quote does not close before that.
    fn is_text_by_width(&mut self, source: &mut Source, open: usize, start: usize) -> Option<bool> {
        if !self.dialect.has_weak_quotes {
            return Some(false);
        }
        let (bytes, line) = (source.bytes, source.line_at(open)?);
        let (separator, width) = (self.dialect.separator, self.width);
        let is_full = |line: &[u8]| memchr_iter(separator, line).count() + 1 == width;
        if line.start > 0 || !*source.is_full.get_or_insert_with(|| is_full(&bytes[line.clone()])) {
            return Some(false);
        }
        if !matches!(self.unquote(&bytes[..line.end], open, start, false, true)?, Closing::Never) {
            return Some(true);
        }
        let rest = bytes[line.end..].trim_start_with(|char| matches!(char, '\n' | '\r'));
        let next_len = memchr2(b'\n', b'\r', rest).or(source.is_last.then_some(rest.len()))?;
        Some(is_full(&rest[..next_len]))
    }

    /// The second reading of a field that is not well formed: with `\"` for a quote, on one line.
    fn unescape(&mut self, source: &mut Source, open: usize, start: usize) -> Option<Option<usize>> {
        let line = &source.bytes[..source.line_at(open)?.end];
        Some(match self.unquote(line, open, start, true, true)? {
            Closing::Proper(end) if line[open..end].contains_str("\\\"") => Some(end),
            _ => None,
        })
    }

    /// Puts the value of the field whose quote is at `open` in place of `text[start..]`.
    fn unquote(
        &mut self,
        bytes: &[u8],
        open: usize,
        start: usize,
        has_backslashes: bool,
        is_last: bool,
    ) -> Option<Closing> {
        let (separator, escape) = (self.dialect.separator, if has_backslashes { b'\\' } else { b'"' });
        self.text.truncate(start);
        let mut at = open + 1;
        loop {
            let Some(len) = memchr2(b'"', escape, &bytes[at..]) else {
                return is_last.then_some(Closing::Never);
            };
            self.text.extend_from_slice(&bytes[at..at + len]);
            at += len;
            let (byte, skipped) = match bytes[at..] {
                [b'"', b'"', ..] | [b'\\', b'"', ..] => (b'"', 2),
                [b'\\', b'\\', ..] => (b'\\', 2),
                [b'\\', ..] => (b'\\', 1),
                _ => break,
            };
            self.text.push(byte);
            at += skipped;
        }
        let spaces = bytes[at + 1..].iter().take_while(|&&byte| byte == b' ' && byte != separator).count();
        let end = at + 1 + spaces;
        match bytes.get(end) {
            None => is_last.then_some(Closing::Proper(end)),
            Some(&byte) if [separator, b'\n', b'\r'].contains(&byte) => Some(Closing::Proper(end)),
            Some(_) => Some(Closing::Early(at + 1)),
        }
    }
}

/// The bytes that start with a row. What is known of its lines is kept, so that many quotes take linear time.
struct Source<'a> {
    bytes: &'a [u8],
    is_last: bool,
    line: Range<usize>,
    /// Whether the first line has the usual width if no quote counts.
    is_full: Option<bool>,
}

impl Source<'_> {
    fn line_at(&mut self, at: usize) -> Option<Range<usize>> {
        if !self.line.contains(&at) {
            let start = memchr::memrchr2(b'\n', b'\r', &self.bytes[..at]).map_or(0, |end| end + 1);
            let end = memchr2(b'\n', b'\r', &self.bytes[at..]).map(|len| at + len);
            self.line = start..end.or(self.is_last.then_some(self.bytes.len()))?;
        }
        Some(self.line.clone())
    }
}
