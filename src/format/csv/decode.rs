//! Turns the fields of one column into its values, a block of rows at a time.
//!
//! A tight loop reads the usual spellings and lists the other rows, which are then read one by one.

use std::mem::{replace, take};
use std::sync::Arc;

use anyhow::Error;

use super::block::RowBlock;
use super::convert::Target;
use super::decimals::DecimalParser;
use super::dialect::MISSING;
use super::digits::{DECLINED, FieldPrefix, ShortDecimal, lane_integer, plain_integer};
use super::missing::{Missing, PlainText};
use super::number::ParseFailure;
use crate::format::split::simd::{Block, Instructions, Kernel, Positions};
use crate::format::split::stats::ReadStats;
use crate::format::table::type_option;
use crate::table::{Column, Data, Physical, Texts, Type, Value};

/// One vector. Text in quotes tends to be longer, and gets two.
const SHORT_TEXT_BYTES: usize = 32;

/// Short integers are parsed so many at a time.
const LANE_ROWS: usize = 64;

/// One column of the batch that is being made.
pub(super) struct Decoder<'a> {
    target: Target<'a>,
    /// Whether `NA` looks like the column's values.
    has_letter_codes: bool,
    /// Of each doubt, the first in a split is enough.
    has_warned: bool,
    nulls: Vec<bool>,
    values: Values,
}

enum Values {
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    Wides(Vec<i128>),
    Texts(Vec<u8>, Vec<(u32, u32)>),
}

/// What the decoders of one split share.
pub(super) struct Scratch {
    instructions: Instructions,
    /// For the columns whose type is found, and for those that are declared as text.
    missing: [(Missing, Box<PlainText>); 2],
    /// Rows of the block that the fast path declined.
    odd_rows: Vec<u32>,
    /// Rows of the block that are bad records.
    pub rejected: Vec<(usize, Error)>,
}

impl Scratch {
    pub fn new(missing: Missing) -> Self {
        let missing = [missing, missing.keeping_words()].map(|missing| (missing, PlainText::new(missing)));
        Self { instructions: Instructions::best(), missing, odd_rows: Vec::new(), rejected: Vec::new() }
    }
}

impl<'a> Decoder<'a> {
    pub fn new(target: Target<'a>, has_letter_codes: bool) -> Self {
        let values = match target.of.physical() {
            Physical::Integer => Values::Integers(Vec::new()),
            Physical::Float => Values::Floats(Vec::new()),
            Physical::Wide => Values::Wides(Vec::new()),
            _ => Values::Texts(Vec::new(), Vec::new()),
        };
        Self { target, has_letter_codes, has_warned: false, nulls: Vec::new(), values }
    }

    pub fn text_bytes(&self) -> usize {
        if let Values::Texts(bytes, _) = &self.values { bytes.len() } else { 0 }
    }

    /// Adds the block's fields at `position`.
    pub fn extend(&mut self, block: &RowBlock, position: u32, scratch: &mut Scratch, stats: &mut ReadStats) {
        let first = self.nulls.len();
        self.nulls.resize(first + block.spans.len(), false);
        let (missing, plain_text) = &scratch.missing[usize::from(self.target.is_declared)];
        let (values, nulls, odd_rows) = (&mut self.values, &mut self.nulls[first..], &mut scratch.odd_rows);
        scratch.instructions.run(FastPath {
            block,
            position,
            of: self.target.of,
            plain_text,
            values,
            nulls,
            odd_rows,
        });

        for row in scratch.odd_rows.drain(..).map(|row| row as usize) {
            let (span, at) = (block.spans[row], first + row);
            let (cell, mut warning) = (block.cell(span, position), None);
            if let Values::Texts(bytes, spans) = &mut self.values {
                let text = cell.text();
                self.nulls[at] = cell.is_missing_by(*missing);
                spans[at] = (bytes.len() as u32, (bytes.len() + text.len()) as u32);
                bytes.extend_from_slice(text);
                let is_doubtful = self.has_letter_codes && self.nulls[at] && *missing == Missing::Usual;
                warning = (is_doubtful && !self.has_warned && text == b"NA").then(|| self.missing_code());
            } else {
                match self.target.value(cell) {
                    Ok(value) => {
                        self.values.set(at, value);
                        warning = if self.has_warned { None } else { self.target.rounding(cell, value) };
                    }
                    Err(ParseFailure::Missing) => self.nulls[at] = true,
                    Err(unfit) => scratch.rejected.push((row, self.target.misfit(cell, unfit))),
                }
            }
            if let Some(warning) = warning {
                stats.remark(&warning);
                self.has_warned = true;
            }
        }
    }

    fn missing_code(&self) -> String {
        let name = self.target.name;
        format!(
            "NA was read as missing in {name}, whose other values are codes like it: {} keeps it, \
             and -D {}=NA says that it is missing",
            type_option(name, Type::Text),
            MISSING.name
        )
    }

    /// Takes the column, and makes room for another like it.
    pub fn finish(&mut self) -> Column {
        fn renew<T>(values: &mut Vec<T>, more: usize) -> Vec<T> {
            replace(values, Vec::with_capacity(values.len() + more))
        }
        let spare_rows = if self.nulls.len() < LANE_ROWS { 0 } else { LANE_ROWS };
        let data = match &mut self.values {
            Values::Integers(values) => Data::Integers(renew(values, spare_rows)),
            Values::Floats(values) => Data::Floats(renew(values, 0)),
            Values::Wides(values) => Data::Wides(renew(values, 0)),
            Values::Texts(bytes, spans) => {
                let more = bytes.len() / 16 + SHORT_TEXT_BYTES;
                Data::Texts(Texts { bytes: Arc::new(renew(bytes, more)), spans: renew(spans, 0) })
            }
        };
        Column { nulls: renew(&mut self.nulls, 0), data }
    }
}

impl Values {
    fn set(&mut self, row: usize, value: Value) {
        match (self, value) {
            (Self::Integers(values), Value::Integer(number)) => values[row] = number,
            (Self::Floats(values), Value::Float(number)) => values[row] = number,
            (Self::Wides(values), Value::Wide(number)) => values[row] = number,
            _ => unreachable!("a value fits its column's type"),
        }
    }
}

struct FastPath<'a> {
    block: &'a RowBlock<'a>,
    position: u32,
    of: Type,
    plain_text: &'a PlainText,
    values: &'a mut Values,
    nulls: &'a mut [bool],
    odd_rows: &'a mut Vec<u32>,
}

/// It is a kernel for the newer processors' shifts and wider copies.
impl Kernel for FastPath<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, _: impl Fn(&Block, u8) -> u64, _: impl Fn(u64, u32, &mut Positions)) {
        let Self { block, position, of, plain_text, values, nulls, odd_rows } = self;
        let (block, decimals) = (*block, DecimalParser::new(block.fields.dialect.mark()));
        // Quotes cost every row some steps, so they are looked for only in a column that begins with one.
        let is_quoted = block.cell(block.spans[0], position).is_quoted();
        match (values, of) {
            (Values::Texts(bytes, spans), _) if is_quoted => {
                texts::<true, { 2 * SHORT_TEXT_BYTES }>(
                    block,
                    position,
                    plain_text,
                    (bytes, spans),
                    nulls,
                    odd_rows,
                );
            }
            (Values::Texts(bytes, spans), _) => {
                texts::<false, SHORT_TEXT_BYTES>(block, position, plain_text, (bytes, spans), nulls, odd_rows)
            }
            (Values::Integers(values), Type::Integer)
                if !is_quoted && has_short_integers(&block, position) =>
            {
                short_integers(block, position, values, odd_rows);
            }
            #[expect(clippy::redundant_closure, reason = "the function itself would not be inlined")]
            (Values::Integers(values), Type::Integer) => numbers(
                block,
                position,
                is_quoted,
                values,
                odd_rows,
                #[inline(always)]
                |prefix, len| plain_integer(prefix, len),
            ),
            (Values::Floats(values), _) => numbers(
                block,
                position,
                is_quoted,
                values,
                odd_rows,
                #[inline(always)]
                |prefix, len| decimals.parse(prefix, len).map(ShortDecimal::to_float),
            ),
            (Values::Wides(values), Type::Decimal { precision, scale }) => {
                let limit = 10i128.pow(precision.into());
                numbers(block, position, is_quoted, values, odd_rows, |prefix, len| {
                    let number = decimals.parse(prefix, len)?;
                    let factor = 10i64.checked_pow(u32::from(scale).checked_sub(number.scale)?)?;
                    let units =
                        Some(i128::from(number.units) * i128::from(factor)).filter(|&units| units < limit)?;
                    Some(if number.is_negative { -units } else { units })
                });
            }
            (Values::Integers(values), _) => {
                numbers(block, position, is_quoted, values, odd_rows, |_, _| None)
            }
            (Values::Wides(values), _) => numbers(block, position, is_quoted, values, odd_rows, |_, _| None),
        }
    }
}

#[inline(always)]
fn numbers<T: Copy + Default>(
    block: RowBlock,
    position: u32,
    is_quoted: bool,
    values: &mut Vec<T>,
    odd_rows: &mut Vec<u32>,
    parse: impl Fn(&FieldPrefix, u32) -> Option<T>,
) {
    let first = values.len();
    values.resize(first + block.spans.len(), T::default());
    let rows = (0..).zip(block.spans.iter().zip(&mut values[first..]));
    if block.fields.dialect.missing.is_listed() {
        odd_rows.extend(rows.map(|(row, _)| row));
    } else if is_quoted {
        for (row, (&span, value)) in rows {
            match block.quoted_window(span, position) {
                Some((prefix, len)) if let Some(number) = parse(prefix, len) => *value = number,
                _ => decline(odd_rows, row),
            }
        }
    } else {
        for (row, (&span, value)) in rows {
            match block.prefix(span, position) {
                Some((prefix, len)) if let Some(number) = parse(prefix, len) => *value = number,
                _ => decline(odd_rows, row),
            }
        }
    }
}

/// Whether the block has enough rows, and its column begins with room to spare in eight bytes.
fn has_short_integers(block: &RowBlock, position: u32) -> bool {
    let is_short = |&span| block.locate(span, position).is_some_and(|(_, len)| len < 8);
    block.spans.len() >= LANE_ROWS / 2
        && !block.fields.dialect.missing.is_listed()
        && block.spans.iter().take(2).all(is_short)
}

/// Gathers the fields' first bytes, and then parses them in vectors.
#[inline(always)]
fn short_integers(block: RowBlock, position: u32, values: &mut Vec<i64>, odd_rows: &mut Vec<u32>) {
    let first = values.len();
    values.resize(first + block.spans.len().next_multiple_of(LANE_ROWS), 0);
    let (mut words, mut lens) = ([0; LANE_ROWS], [0; LANE_ROWS]);
    let groups = block.spans.chunks(LANE_ROWS).zip(values[first..].as_chunks_mut::<LANE_ROWS>().0);
    for (first_row, (spans, values)) in (0..).step_by(LANE_ROWS).zip(groups) {
        for (&span, (word, len)) in spans.iter().zip(words.iter_mut().zip(&mut lens)) {
            match block.prefix(span, position) {
                Some((prefix, field_len)) => {
                    *word = u64::from_le_bytes(*prefix.first_chunk().expect("a prefix holds a word"));
                    *len = field_len.into();
                }
                None => *len = 0,
            }
        }
        let mut has_odd = false;
        for (value, (&word, &len)) in values.iter_mut().zip(words.iter().zip(&lens)) {
            *value = lane_integer(word, len);
            has_odd |= *value == DECLINED;
        }
        if has_odd {
            let flags = values[..spans.len()].iter().enumerate();
            let mut odd = flags.fold(0u64, |odd, (row, &value)| odd | u64::from(value == DECLINED) << row);
            while odd != 0 {
                values[odd.trailing_zeros() as usize] = 0;
                odd_rows.push(first_row + odd.trailing_zeros());
                odd &= odd - 1;
            }
        }
    }
    values.truncate(first + block.spans.len());
}

#[cold]
#[inline(never)]
fn decline(odd_rows: &mut Vec<u32>, row: u32) {
    odd_rows.push(row);
}

/// A text of up to `SHORT` bytes is copied with what follows it, as a fixed length needs no call.
#[inline(always)]
fn texts<const MAY_BE_QUOTED: bool, const SHORT: usize>(
    block: RowBlock,
    position: u32,
    plain_text: &PlainText,
    (column_bytes, spans): (&mut Vec<u8>, &mut Vec<(u32, u32)>),
    nulls: &mut [bool],
    odd_rows: &mut Vec<u32>,
) {
    let (source, first) = (block.fields.bytes, spans.len());
    spans.resize(first + block.spans.len(), (0, 0));
    let quotes_all = block.fields.dialect.quotes_all;
    // Its length stays in a register while the vector is a local one.
    let mut bytes = take(column_bytes);
    for (row, (&span, (out, null))) in (0..).zip(block.spans.iter().zip(spans[first..].iter_mut().zip(nulls)))
    {
        let Some((mut start, len)) = block.locate(span, position) else {
            *null = true;
            continue;
        };
        let is_quoted = MAY_BE_QUOTED && source.get(start) == Some(&b'"');
        start += usize::from(is_quoted);
        let (len, at) = (len as usize - 2 * usize::from(is_quoted), bytes.len());
        let is_plain = |first, last| is_quoted | (len == 0) | plain_text.is(first, last, len);
        match source.get(start..start + SHORT).and_then(<[u8]>::as_array::<SHORT>) {
            Some(short) if len <= SHORT && is_plain(short[0], short[len.wrapping_sub(1) % SHORT]) => {
                bytes.extend_from_slice(short);
                bytes.truncate(at + len);
            }
            _ if len > SHORT && is_plain(source[start], source[start + len - 1]) => {
                bytes.extend_from_slice(&source[start..start + len]);
            }
            _ => {
                decline(odd_rows, row);
                continue;
            }
        }
        *null = (len == 0) & (!is_quoted | quotes_all);
        *out = (at as u32, (at + len) as u32);
    }
    *column_bytes = bytes;
}
