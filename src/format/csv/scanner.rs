//! Turns a split into blocks of rows that are ready for the mapper.
//!
//! A block is as many usual rows as follow each other in an indexed chunk. Any other row is read by the
//! plain reader, and is then skipped, rejected, or made a block by itself. So all that is rare stays
//! here, and the loop that is compiled with each mapper is tiny.
//!
//! What is `inline(always)` here runs for each row, inside the caller's loop.

use anyhow::Result;
use bstr::ByteSlice;

use super::binding::{Binding, NotData};
use super::block::{RowBlock, RowSpan};
use super::cell::Fields;
use super::dialect::Policy;
use super::index::Index;
use super::plain::{BYTE_ORDER_MARK, PlainReader};
use super::quotes::QuoteCheck;
use super::totals;
use crate::api::bad_record;
use crate::format::split::delimiter::{Delimiter, count_line_ends};
use crate::format::split::stats::ReadStats;
use crate::format::split::{Piece, Split};
use crate::simd::Instructions;

const EXTRA_FIELD: &str = "a row has an empty field after its last column, unlike the first rows: \
    if a value in it holds the separator, it needs quotes";
const EMPTY_ROW: &str = "a row with no value was skipped: \
    set mr.csv.empty.rows to keep if it is a row of NULLs, or to skip";
/// How far past its own rows a split looks to see that only empty ones follow.
const TAIL_BYTES: usize = 1 << 10;

pub(super) struct Scanner<'a> {
    binding: &'a Binding,
    chunk_bytes: usize,
    index: Index,
    plain: PlainReader,
    quotes: QuoteCheck,
    /// Those of the indexed rows, by their numbers. It only grows.
    spans: Vec<RowSpan>,
    /// By a row's first byte: whether its width alone does not show that it is data.
    needs_look: [bool; 256],
}

pub(super) type Take<'a> = &'a mut dyn FnMut(RowBlock, &mut ReadStats) -> Result<()>;

impl<'a> Scanner<'a> {
    pub fn new(binding: &'a Binding, chunk_bytes: usize, instructions: Instructions) -> Self {
        let dialect = binding.layout.dialect;
        let (index, plain) =
            (Index::new(instructions, dialect), PlainReader::new(dialect, binding.row_width));
        let needs_look = std::array::from_fn(|byte| {
            binding.row_width > binding.width || binding.may_not_be_data(byte as u8, || b"")
        });
        Self {
            binding,
            chunk_bytes,
            index,
            plain,
            quotes: QuoteCheck::default(),
            spans: Vec::new(),
            needs_look,
        }
    }

    /// Passes all of the split's rows to `take`.
    pub fn scan(&mut self, split: &mut Split, take: Take) -> Result<()> {
        let layout = &self.binding.layout;
        if split.spec.start == 0 {
            split.stats.lines = layout.skipped_lines;
            split.stats.title_lines = layout.guessed_titles as u64;
            layout.doubtful_rows.iter().for_each(|(line, warning)| split.stats.warn(*line, warning));
        }
        let mut totals_line = None;
        let mut take = |block: RowBlock, stats: &mut ReadStats| {
            let end = block.spans.last().map_or(0, |last| last.end as usize);
            let rows = block.spans.iter().rev().map(|&span| block.fields(span));
            if totals::is_followed_by_data(&block.source[end..], layout.dialect.separator) {
                totals_line = None;
            } else if layout.totals != Policy::Keep {
                let found = totals::closing_row(rows.clone(), layout);
                // Footnotes in a block of their own leave the last block's finding as it is.
                if found.is_some() || rows.clone().any(|row| !totals::is_footnote(row)) {
                    let line = |back: usize| block.line_number(block.spans[block.spans.len() - 1 - back]);
                    totals_line = found.map(|(back, warning)| (line(back), warning));
                }
            }
            take(block, stats)
        };
        split.pieces(&Delimiter::LineEnds, layout.skipped_bytes, &mut |piece, stats| {
            let mut taken = 0;
            while taken < piece.owned {
                let rest = Piece { bytes: &piece.bytes[taken..], owned: piece.owned - taken, ..piece };
                match self.scan_chunk(rest, stats, &mut take)? {
                    0 => break,
                    len => taken += len,
                }
            }
            Ok(taken)
        })?;
        if let Some((line, warning)) = totals_line
            && let (rest, true) = split.peek(TAIL_BYTES)?
            && rest.iter().all(|&byte| byte == layout.dialect.separator || byte.is_ascii_whitespace())
        {
            split.stats.warn(line, warning);
        }
        Ok(())
    }

    /// Reads some rows from the start of `piece`, and returns their length: 0 if the first is not whole.
    fn scan_chunk(&mut self, piece: Piece, stats: &mut ReadStats, take: Take) -> Result<usize> {
        self.index.build(&piece.bytes[..piece.bytes.len().min(self.chunk_bytes)]);
        self.spans.resize(self.spans.len().max(self.index.found.rows), RowSpan::default());
        let mut at = RowStart::default();
        loop {
            let (first_row, block_start) = (at.row, at.byte);
            let first_line = stats.lines;
            let least_fields = self.gather(piece, &mut at, stats);
            if let spans @ [_, ..] = &self.spans[first_row..at.row] {
                stats.lines += match self.index.found.has_quoted_line_ends {
                    true => count_line_ends(&piece.bytes[block_start..at.byte]),
                    false => spans.len() as u64,
                };
                let dialect = &self.binding.layout.dialect;
                let fields = Fields { bytes: piece.bytes, bounds: &self.index.bounds, dialect };
                let (source, binding) = (piece.bytes, self.binding);
                let block = RowBlock {
                    spans,
                    fields,
                    least_fields,
                    source,
                    first_line,
                    first_byte: spans[0].start,
                    binding,
                    typed: None,
                };
                if self.index.found.has_quotes {
                    self.quotes.check(&block, self.index.found.has_quoted_line_ends, stats);
                }
                take(block, stats)?;
            }
            let is_indexed = at.row < self.index.found.rows;
            if at.byte >= piece.owned || !is_indexed && at.byte > 0 {
                return Ok(at.byte);
            }
            let len = self.read_plainly(&piece.bytes[at.byte..], piece.is_last, stats, take)?;
            let end = at.byte + len;
            if len == 0 || !is_indexed {
                return Ok(end);
            }
            at = at.past(at.span(self.index.row_ends[at.row], &self.index.bounds), piece.bytes);
            if at.byte != end {
                return Ok(end);
            }
        }
    }

    /// Moves past the usual rows that follow `at`, and lists their spans. Gives the fewest fields that one has.
    fn gather(&mut self, piece: Piece, at: &mut RowStart, stats: &mut ReadStats) -> u32 {
        let (binding, found) = (self.binding, self.index.found);
        let (bytes, bounds) = (piece.bytes, &self.index.bounds[..]);
        let mut row_ends = &self.index.row_ends[..found.rows];
        // An LF may yet follow a CR at the very end.
        if let [earlier @ .., last] = row_ends
            && bounds[*last as usize] as usize == bytes.len()
            && !piece.is_last
            && bytes.ends_with(b"\r")
        {
            row_ends = earlier;
        }
        let (mut spans, first_row) = (std::mem::take(&mut self.spans), at.row);
        let mut least_fields = binding.row_width as u32;
        let has_weak_line_ends = found.has_quoted_line_ends && binding.layout.dialect.has_weak_quotes;
        loop {
            if !found.has_doubled_quotes && !has_weak_line_ends {
                *at = self.gather_whole(piece, row_ends, *at, &mut spans);
            }
            let Some(&last) = row_ends.get(at.row).filter(|_| at.byte < piece.owned) else { break };
            let span = at.span(last, bounds);
            if !self.is_usual(span, bytes, &spans[first_row..at.row], stats) {
                break;
            }
            least_fields = least_fields.min(span.last - span.first);
            spans[at.row] = span;
            *at = at.past(span, bytes);
        }
        self.spans = spans;
        least_fields
    }

    /// Lists the rows from `at` on that are data as they stand, and moves past them. It is a separate function so that
    /// its loop's variables stay in registers.
    #[inline(never)]
    fn gather_whole(&self, piece: Piece, row_ends: &[u32], at: RowStart, spans: &mut [RowSpan]) -> RowStart {
        let (bytes, bounds, width) = (piece.bytes, &self.index.bounds[..], self.binding.row_width as u32);
        let rows = row_ends.get(at.row..).unwrap_or_default().iter().zip(&mut spans[at.row..]);
        let (owned, mut next) = (&bytes[..piece.owned.min(bytes.len())], at);
        for (&last, span) in rows {
            let Some(&first_byte) = owned.get(next.byte).filter(|_| last - next.bound == width) else {
                break;
            };
            *span = next.span(last, bounds);
            if self.needs_look[usize::from(first_byte)] {
                std::hint::cold_path();
                if !self.is_plain_data(span, bytes) {
                    break;
                }
            }
            next = next.past(*span, bytes);
        }
        next
    }

    /// Whether a row of the usual width is surely data, and has nothing in the fields after its last column.
    #[inline(never)]
    fn is_plain_data(&self, span: &RowSpan, bytes: &[u8]) -> bool {
        let (bounds, start, last) = (&self.index.bounds, span.start as usize, span.last as usize);
        let extra = self.binding.row_width - self.binding.width;
        let first_field = || &bytes[start..bounds[span.first as usize + 1] as usize - 1];
        !self.binding.may_not_be_data(bytes[start], first_field)
            && (bounds[last] - bounds[last - extra]) as usize == extra
    }

    /// Whether a row that needs a closer look is data as it stands. A short one is counted.
    #[inline(never)]
    fn is_usual(&self, span: RowSpan, bytes: &[u8], earlier: &[RowSpan], stats: &mut ReadStats) -> bool {
        let binding = self.binding;
        let bounds = &self.index.bounds[span.first as usize..=span.last as usize];
        let fields = Fields { bytes, bounds, dialect: &binding.layout.dialect };
        let line = &bytes[span.start as usize..span.end as usize];
        let has_escape = |&position: &u32| {
            let cell = fields.cell(position as usize);
            cell.is_quoted() && cell.text().contains(&b'"')
        };
        let may_have_stray_quote =
            || line.contains(&b'"') && (fields.len() < binding.width || line.find_byteset("\r\n").is_some());
        let is_usual = (binding.least_width..=binding.row_width).contains(&fields.len())
            && binding.misfit(fields).is_none()
            && !line.starts_with(BYTE_ORDER_MARK)
            && !(self.index.found.has_doubled_quotes && binding.positions.iter().chain([&0]).any(has_escape))
            && !(binding.layout.dialect.has_weak_quotes && may_have_stray_quote())
            && binding.not_data(fields, line).is_none();
        let block_start = earlier.first().unwrap_or(&span).start as usize;
        let lines_ahead = || count_line_ends(&bytes[block_start..span.start as usize]);
        if is_usual && fields.len() < binding.width {
            stats.count_short_row(lines_ahead);
        }
        // The first rows may have had their warning.
        let layout = &binding.layout;
        if layout.totals == Policy::Guess
            && layout.doubtful_rows.is_empty()
            && totals::is_inner(
                fields,
                &bytes[span.end as usize..],
                layout.header.as_deref().unwrap_or_default(),
            )
        {
            stats.warn_ahead(lines_ahead, totals::INNER_WARNING);
        }
        is_usual
    }

    /// Deals with the row that starts `bytes`, and returns its length: 0 if more bytes are needed.
    fn read_plainly(
        &mut self,
        bytes: &[u8],
        is_last: bool,
        stats: &mut ReadStats,
        take: Take,
    ) -> Result<usize> {
        let Some(extent) = self.plain.read(bytes, is_last) else { return Ok(0) };
        let (binding, fields, first_line) = (self.binding, self.plain.fields(), stats.lines);
        let line = &bytes[extent.line.clone()];
        if let Some(fault) = extent.fault {
            stats.settle(bad_record(fault), first_line, line)?;
        } else if let Some(other) = binding.not_data(fields, line) {
            if other == NotData::MaybeNulls {
                // An editor leaves empty lines at the end.
                let next = bytes.get(extent.taken);
                if next.is_none() && !is_last {
                    return Ok(0);
                } else if !line.is_empty() || next.is_some_and(|next| !b"\r\n".contains(next)) {
                    stats.warn(first_line, EMPTY_ROW);
                }
            }
            other.enter(first_line, stats)?;
        } else if let Some(misfit) = binding.misfit(fields) {
            match binding.respelled_header(fields) {
                Some(header) => header.enter(first_line, stats)?,
                None => stats.settle(bad_record(misfit), first_line, line)?,
            }
        } else {
            if fields.len() < binding.width {
                stats.count_short_row(|| 0);
            } else if fields.len() > binding.row_width {
                stats.warn(first_line, EXTRA_FIELD);
            }
            let spans = &[RowSpan { first: 0, last: fields.len() as u32, start: 0, end: line.len() as u32 }];
            let block = RowBlock {
                spans,
                fields,
                least_fields: spans[0].last,
                source: line,
                first_line,
                first_byte: 0,
                binding,
                typed: None,
            };
            self.quotes.check_plain(&block, &extent, stats);
            take(block, stats)?;
        }
        stats.lines += count_line_ends(&bytes[..extent.taken]);
        Ok(extent.taken)
    }
}

/// The start of a row: among the index's rows, among its bounds, and in the chunk.
#[derive(Clone, Copy, Default)]
struct RowStart {
    row: usize,
    bound: u32,
    byte: usize,
}

impl RowStart {
    /// This row's span, given its last bound.
    #[inline]
    fn span(self, last: u32, bounds: &[u32]) -> RowSpan {
        RowSpan { first: self.bound, last, start: self.byte as u32, end: bounds[last as usize] - 1 }
    }

    /// The start of the next row. The LF of a CRLF has a bound of its own.
    #[inline(always)]
    fn past(self, span: RowSpan, bytes: &[u8]) -> Self {
        let end = span.end as usize;
        let next = Self { row: self.row + 1, bound: span.last, byte: end + 1 };
        if bytes.get(end..end + 2) != Some(b"\r\n") {
            return next;
        }
        std::hint::cold_path();
        Self { bound: next.bound + 1, byte: next.byte + 1, ..next }
    }
}
