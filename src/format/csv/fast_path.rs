//! Tight loops that read the usual spellings in one column of a block, and list the other rows.
//!
//! Each loop is a function of its own, so that it keeps to registers. Those that fetch fields are compiled for the
//! plainest processor: with newer instructions the compiler makes vector gathers of them, which are slower.

use super::block::{RowBlock, RowSpan};
use super::decimals::DecimalParser;
use super::digits::{DECLINED, FieldPrefix, ShortDecimal, lane_integer, plain_integer};
use super::missing::PlainText;
use crate::simd::{Block, Instructions, Kernel, Positions};

/// Short integers are parsed so many at a time.
pub(super) const LANE_ROWS: usize = 64;
/// Text up to this length is copied as a whole block of this size, because a copy of fixed length needs no call to
/// `memcpy`.
const SHORT_TEXT_BYTES: usize = 32;

/// The fields at one position in each row of a block.
pub(super) struct FieldColumn<'a> {
    block: &'a RowBlock<'a>,
    position: u32,
    /// Handling quotes slows every row, so they are expected only in a column whose first field has them.
    is_quoted: bool,
    odd_rows: &'a mut Vec<u32>,
}

impl<'a> FieldColumn<'a> {
    pub fn new(block: &'a RowBlock<'a>, position: u32, odd_rows: &'a mut Vec<u32>) -> Self {
        Self { block, position, is_quoted: block.cell(block.spans[0], position).is_quoted(), odd_rows }
    }

    pub fn decline_all<T: Copy + Default>(self, values: &mut Vec<T>) {
        values.resize(values.len() + self.block.spans.len(), T::default());
        self.odd_rows.extend(0..self.block.spans.len() as u32);
    }

    pub fn integers(self, instructions: Instructions, values: &mut Vec<i64>) {
        let Self { block, position, .. } = self;
        let is_short = |&span| block.locate(span, position).is_some_and(|(_, len)| len < 8);
        let has_lanes = !self.is_quoted
            && block.spans.len() >= LANE_ROWS / 2
            && !block.fields.dialect.missing.is_listed()
            && block.spans.iter().take(2).all(is_short);
        if has_lanes {
            self.short_integers(instructions, values)
        } else {
            instructions.run(LongIntegers(self, values))
        }
    }

    pub fn floats(self, instructions: Instructions, values: &mut Vec<f64>) {
        instructions.run(Floats(self, values));
    }

    pub fn decimals(self, precision: u8, scale: u8, values: &mut Vec<i128>) {
        let (parser, limit) =
            (DecimalParser::new(self.block.fields.dialect.mark()), 10i128.pow(precision.into()));
        self.numbers(values, |prefix, len| {
            let number = parser.parse(prefix, len)?;
            let factor = 10i64.checked_pow(u32::from(scale).checked_sub(number.scale)?)?;
            let units = Some(i128::from(number.units) * i128::from(factor)).filter(|&units| units < limit)?;
            Some(if number.is_negative { -units } else { units })
        });
    }

    #[inline(always)]
    fn numbers<T: Copy + Default>(self, values: &mut Vec<T>, parse: impl Fn(&FieldPrefix, u32) -> Option<T>) {
        if self.block.fields.dialect.missing.is_listed() {
            return self.decline_all(values);
        }
        let (block, first) = (*self.block, values.len());
        values.resize(first + block.spans.len(), T::default());
        for (row, (&span, value)) in (0..).zip(block.spans.iter().zip(&mut values[first..])) {
            let field = match self.is_quoted {
                true => block.quoted_prefix(span, self.position),
                false => block.prefix(span, self.position),
            };
            match field {
                Some((prefix, len)) if let Some(number) = parse(prefix, len) => *value = number,
                _ => decline(self.odd_rows, row),
            }
        }
    }

    /// Gathers the fields' first bytes, and then parses them in vectors.
    #[inline(never)]
    fn short_integers(self, instructions: Instructions, values: &mut Vec<i64>) {
        let (block, first) = (*self.block, values.len());
        values.resize(first + block.spans.len().next_multiple_of(LANE_ROWS), 0);
        let mut fields = [[0; LANE_ROWS]; 2];
        let groups = block.spans.chunks(LANE_ROWS).zip(values[first..].as_chunks_mut::<LANE_ROWS>().0);
        for (first_row, (spans, values)) in (0..).step_by(LANE_ROWS).zip(groups) {
            gather_words(&block, spans, self.position, &mut fields);
            let mut odd = instructions.run(Lanes(&fields, values)) & u64::MAX >> (LANE_ROWS - spans.len());
            while odd != 0 {
                values[odd.trailing_zeros() as usize] = 0;
                self.odd_rows.push(first_row + odd.trailing_zeros());
                odd &= odd - 1;
            }
        }
        values.truncate(first + block.spans.len());
    }

    /// `scratch` keeps its length from call to call, so that it is not cleared for each.
    pub fn texts(
        self,
        plain: &PlainText,
        scratch: &mut Vec<u8>,
        (bytes, spans): (&mut Vec<u8>, &mut Vec<(u32, u32)>),
        nulls: &mut [bool],
    ) {
        let (RowBlock { spans: rows, fields, .. }, first) = (self.block, spans.len());
        let [start, end] =
            [rows[0].first, rows[rows.len() - 1].last].map(|bound| fields.bounds[bound as usize]);
        // A single row may be huge, and the reused buffer would then stay that large.
        if rows.len() == 1 && (end - start) as usize > crate::table::BATCH_BYTES {
            return self.decline_all(spans);
        }
        scratch.resize(scratch.len().max((end - start) as usize + 2 * SHORT_TEXT_BYTES), 0);
        spans.resize(first + rows.len(), (0, 0));
        let (spans, base) = (&mut spans[first..], bytes.len() as u32);
        let len = if self.is_quoted {
            self.quoted_texts(plain, scratch, spans, nulls)
        } else {
            let len = self.bare_texts(plain, scratch, spans);
            nulls.iter_mut().zip(&*spans).for_each(|(null, (start, end))| *null = start == end);
            len
        };
        spans.iter_mut().for_each(|(start, end)| (*start, *end) = (*start + base, *end + base));
        bytes.extend_from_slice(&scratch[..len]);
    }

    /// Gives the length of all that it has written.
    #[inline(never)]
    fn bare_texts(self, plain: &PlainText, out: &mut [u8], spans: &mut [(u32, u32)]) -> usize {
        /// An empty field is NULL, whatever bytes lie around it.
        static DOUBTS: [u64; SHORT_TEXT_BYTES + 1] = {
            let (mut doubts, mut len) = ([0; SHORT_TEXT_BYTES + 1], 1);
            while len <= SHORT_TEXT_BYTES {
                doubts[len] = PlainText::doubts_of_length(len);
                len += 1;
            }
            doubts
        };
        let (block, mut at) = (*self.block, 0);
        for (row, (&span, own)) in (0..).zip(block.spans.iter().zip(spans)) {
            let Some((start, len)) = block.locate(span, self.position) else { continue };
            let (source, len) = (block.fields.bytes, len as usize);
            if let Some(short) = source.get(start..start + SHORT_TEXT_BYTES)
                && let Some(doubts) = DOUBTS.get(len)
                && plain.doubts(short[0], short[len.wrapping_sub(1) % SHORT_TEXT_BYTES]) & doubts == 0
            {
                out[at..at + SHORT_TEXT_BYTES].copy_from_slice(short);
            } else if !copy_plain(plain, &source[start..start + len], &mut out[at..]) {
                decline(self.odd_rows, row);
                continue;
            }
            *own = (at as u32, (at + len) as u32);
            at += len;
        }
        at
    }

    /// Text in quotes tends to be longer, so more is copied at a time.
    #[inline(never)]
    fn quoted_texts(
        self,
        plain: &PlainText,
        out: &mut [u8],
        spans: &mut [(u32, u32)],
        nulls: &mut [bool],
    ) -> usize {
        const SHORT_BYTES: usize = 2 * SHORT_TEXT_BYTES;
        let (block, mut at) = (*self.block, 0);
        let (source, quotes_all) = (block.fields.bytes, block.fields.dialect.quotes_all);
        for (row, (&span, (own, null))) in (0..).zip(block.spans.iter().zip(spans.iter_mut().zip(nulls))) {
            let Some((start, len)) = block.locate(span, self.position) else {
                *null = true;
                continue;
            };
            let quotes = usize::from(source.get(start) == Some(&b'"'));
            let (start, len) = (start + quotes, len as usize - 2 * quotes);
            match source.get(start..start + SHORT_BYTES) {
                Some(short) if quotes == 1 && len <= SHORT_BYTES => {
                    out[at..at + SHORT_BYTES].copy_from_slice(short)
                }
                _ if quotes == 1 => out[at..at + len].copy_from_slice(&source[start..start + len]),
                _ if copy_plain(plain, &source[start..start + len], &mut out[at..]) => {}
                _ => {
                    decline(self.odd_rows, row);
                    continue;
                }
            }
            *null = (len == 0) & ((quotes == 0) | quotes_all);
            *own = (at as u32, (at + len) as u32);
            at += len;
        }
        at
    }
}

/// Tells whether the field was plain or empty.
#[inline(never)]
fn copy_plain(plain: &PlainText, field: &[u8], out: &mut [u8]) -> bool {
    out[..field.len()].copy_from_slice(field);
    field.first().zip(field.last()).is_none_or(|(&first, &last)| plain.is(first, last, field.len()))
}

/// The first eight bytes of each field, and then its length.
#[inline(never)]
fn gather_words(
    block: &RowBlock,
    spans: &[RowSpan],
    position: u32,
    [words, lens]: &mut [[u64; LANE_ROWS]; 2],
) {
    let block = *block;
    for (&span, (word, len)) in spans.iter().zip(words.iter_mut().zip(lens)) {
        match block.prefix(span, position) {
            Some((prefix, field_len)) => {
                *word = u64::from_le_bytes(*prefix.first_chunk().expect("a prefix holds a word"));
                *len = field_len.into();
            }
            None => *len = 0,
        }
    }
}

#[cold]
#[inline(never)]
fn decline(odd_rows: &mut Vec<u32>, row: u32) {
    odd_rows.push(row);
}

/// Parses what [`gather_words`] gave, and gives a bit for each field that it declines.
struct Lanes<'a>(&'a [[u64; LANE_ROWS]; 2], &'a mut [i64; LANE_ROWS]);

impl Kernel for Lanes<'_> {
    type Output = u64;

    #[inline(always)]
    fn run(self, equal: impl Fn(&Block, u8) -> u64, _: impl Fn(u64, u32, &mut Positions)) -> u64 {
        let (Self([words, lens], values), mut declined) = (self, [0; LANE_ROWS]);
        for lane in 0..LANE_ROWS {
            values[lane] = lane_integer(words[lane], lens[lane]);
            declined[lane] = u8::from(values[lane] == DECLINED);
        }
        equal(&declined, 1)
    }
}

/// These two are kernels for the newer processors' shifts and shuffles.
struct LongIntegers<'a>(FieldColumn<'a>, &'a mut Vec<i64>);
struct Floats<'a>(FieldColumn<'a>, &'a mut Vec<f64>);

impl Kernel for LongIntegers<'_> {
    type Output = ();

    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "the function itself would not be inlined")]
    fn run(self, _: impl Fn(&Block, u8) -> u64, _: impl Fn(u64, u32, &mut Positions)) {
        self.0.numbers(
            self.1,
            #[inline(always)]
            |prefix, len| plain_integer(prefix, len),
        );
    }
}

impl Kernel for Floats<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, _: impl Fn(&Block, u8) -> u64, _: impl Fn(u64, u32, &mut Positions)) {
        let parser = DecimalParser::new(self.0.block.fields.dialect.mark());
        self.0.numbers(
            self.1,
            #[inline(always)]
            |prefix, len| parser.parse(prefix, len).map(ShortDecimal::to_float),
        );
    }
}
