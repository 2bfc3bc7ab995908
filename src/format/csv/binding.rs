//! Binds a job's columns to their positions in one file, and tells that file's data rows from titles, totals and
//! repeated headers.
//!
//! What is `inline(always)` here runs for each row, inside the caller's loop.

use std::cell::{Cell, OnceCell};
use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use bstr::ByteSlice;

use super::cell::Fields;
use super::column::{Column, Name};
use super::dialect::{HEADER, Policy, SEPARATOR};
use super::layout::{CsvLayout, Lookalike};
use super::missing::{PlainText, length_bit};
use super::plain::BYTE_ORDER_MARK;
use super::totals;
use crate::format::split::SplitSpec;
use crate::format::split::stats::{ReadStats, excerpt};

/// The position given to a column that the file lacks. It is past the end of any row, so the column reads as empty.
pub(super) const NOWHERE: u32 = u32::MAX - 2;
/// The explanation for a zero byte in a header.
pub(super) const NOT_TEXT: &str = "it is not text, or is UTF-16 with no byte-order mark";
/// A row with this many of the header's names is another header. With fewer, it may be data by chance.
const NAMES_OF_ANOTHER_HEADER: usize = 3;
/// What Windows' `copy a+b` puts after the files that it joins.
const END_OF_FILE_MARK: &[u8] = b"\x1A";

pub(super) struct Binding {
    pub layout: Arc<CsvLayout>,
    /// The position in the file of each of the job's columns.
    pub positions: Vec<u32>,
    pub names: Vec<String>,
    /// The bounds and bytes of the columns whose value comes from a partition folder.
    pub constants: Vec<Option<([u32; 2], Vec<u8>)>>,
    /// For each column, how often the mapper has lately read it as a short integer that was not parsed ahead.
    pub short_reads: Vec<Cell<u64>>,
    /// For each column, whether the mapper has read a bare `NA` in it as a missing text.
    pub met_na: Vec<Cell<bool>>,
    pub plain_text: Box<PlainText>,
    /// A row has values in at most `width` fields, needs `least_width`, and usually has `row_width`.
    pub width: usize,
    pub row_width: usize,
    pub least_width: usize,
    /// The header, or the one that a file in the standard order would have.
    header: Vec<Vec<u8>>,
    /// Its folded names, in order and as a set. Few files need them.
    folded: OnceCell<(Vec<Name>, HashSet<String>)>,
    /// By a row's first byte: bit `n` is set if a first field of `n` bytes needs a closer look.
    suspects: Box<[u32; 256]>,
}

/// What a row is, other than data.
#[derive(PartialEq, Eq)]
pub(super) enum NotData {
    /// A row to skip: an empty line, a repeated title, or one that the user's settings skip.
    Nothing,
    /// A row of the right width with no value.
    MaybeNulls,
    SameHeader,
    OtherHeader,
    DataOrHeader,
}

impl NotData {
    /// Skips the row, which is on `line`, or fails the split.
    pub fn enter(self, line: u64, stats: &mut ReadStats) -> Result<()> {
        let error = match self {
            Self::Nothing | Self::MaybeNulls | Self::SameHeader => {
                stats.repeated_headers += u64::from(matches!(self, Self::SameHeader));
                return Ok(());
            }
            Self::OtherHeader => {
                anyhow!("here a header with other columns begins: give the joined files one by one")
            }
            Self::DataOrHeader => anyhow!(
                "this row may be data, or the header of a joined file: give joined files one by one, or, \
                 to read it as data, set {} to true or false",
                HEADER.name
            ),
        };
        Err(stats.fail(error, line))
    }
}

impl Binding {
    /// Finds `columns` by name in the header, or else in `standard_order`.
    pub fn by_name(
        layout: Arc<CsvLayout>,
        columns: &[Column],
        standard_order: &[Vec<u8>],
        file: &SplitSpec,
    ) -> Result<Self> {
        let (path, folders) = (file.location(), file.partitions());
        let in_folders = Name::all(folders.iter().map(|folder| folder.name.as_bytes()));
        let mut constants = Vec::new();
        let header = layout.header.clone().unwrap_or_else(|| standard_order.to_vec());
        let in_file = Name::all(header.iter().map(Vec::as_slice));
        let (mut positions, mut names, mut missing, mut least_width) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for column in columns {
            let (name, found) = column.find(&in_file).unwrap_or((&column.names[0], Vec::new()));
            let position = match found[..] {
                [first, second, ..] if column.is_required => bail!(
                    "{path}: columns {} and {} are both named {}: rename one of them",
                    first + 1,
                    second + 1,
                    name.text
                ),
                [position, ..] if position < layout.width => position as u32,
                _ => NOWHERE,
            };
            let folder = column.find(&in_folders).filter(|_| position == NOWHERE);
            let name = folder.as_ref().map_or(name, |(name, _)| name);
            constants.push(folder.as_ref().map(|(_, found)| {
                let value = folders[found[found.len() - 1]].value.clone().unwrap_or_default();
                ([0, value.len() as u32 + 1], value)
            }));
            match position {
                _ if folder.is_some() => {}
                _ if !column.is_required || layout.width == 0 => {}
                NOWHERE => missing.push(name.text.as_str()),
                _ => least_width = least_width.max(position as usize + 1),
            }
            positions.push(position);
            names.push(name.text.clone());
        }
        if !missing.is_empty() {
            let plural = if missing.len() == 1 { "" } else { "s" };
            bail!(
                "{path} lacks the column{plural} {}: {}",
                missing.join(", "),
                what_it_has(&layout, &header)
            );
        }
        Ok(Self { names, constants, least_width, ..Self::new(layout, header, positions) })
    }

    pub fn new(layout: Arc<CsvLayout>, header: Vec<Vec<u8>>, positions: Vec<u32>) -> Self {
        let mut suspects = Box::new([0; 256]);
        let labels = totals::INNER_LABELS.into_iter().filter(|_| layout.totals == Policy::Guess);
        for name in header.iter().map(Vec::as_slice).filter(|name| !name.is_empty()).chain(labels) {
            for first in [name[0].to_ascii_lowercase(), name[0].to_ascii_uppercase()] {
                suspects[usize::from(first)] |= length_bit(name.len());
            }
        }
        let titles =
            layout.titles.iter().filter_map(|title| title.iter().copied().find(|&byte| byte != b'"'));
        let padding = [layout.dialect.separator, b'"', b' ', b'\t', b'\r', b'\n', BYTE_ORDER_MARK[0]];
        for first in titles.chain(padding).chain([END_OF_FILE_MARK[0]]) {
            suspects[usize::from(first)] = u32::MAX;
        }
        if layout.totals == Policy::Skip {
            suspects.fill(u32::MAX);
        }
        let width = layout.width.max(header.len());
        Self {
            plain_text: PlainText::new(layout.dialect.missing),
            row_width: width.max(layout.row_width),
            layout,
            short_reads: vec![Cell::new(0); positions.len()],
            met_na: vec![Cell::new(false); positions.len()],
            positions,
            names: Vec::new(),
            constants: Vec::new(),
            width,
            least_width: 0,
            header,
            folded: OnceCell::new(),
            suspects,
        }
    }

    /// A quick filter for [`not_data`](Self::not_data): true for every row that it would catch, and false for nearly
    /// all data rows.
    #[inline(always)]
    pub fn may_not_be_data<'a>(&self, first_byte: u8, first_field: impl FnOnce() -> &'a [u8]) -> bool {
        self.suspects[usize::from(first_byte)] != 0 && {
            let ([b'"', text @ .., b'"'] | text) = first_field();
            let is_suspect = |&first: &u8| self.suspects[usize::from(first)] & length_bit(text.len()) != 0;
            text.first().is_none_or(is_suspect) || text.last().is_some_and(u8::is_ascii_whitespace)
        }
    }

    pub fn not_data(&self, fields: Fields, line: &[u8]) -> Option<NotData> {
        if line == END_OF_FILE_MARK && !self.layout.is_described
            || self.layout.titles.iter().any(|title| title == line)
        {
            return Some(NotData::Nothing);
        }
        if self.layout.totals == Policy::Skip && totals::is_labelled(fields) {
            return Some(NotData::Nothing);
        }
        let first = fields.cell(0).text();
        if first.first().is_some_and(|&byte| self.suspects[usize::from(byte)] & length_bit(first.len()) == 0)
        {
            return None;
        }
        // In a table of one column, `""` is the way to write an empty value.
        if fields.cells().all(|cell| cell.text().is_empty()) {
            return match self.layout.empty_rows {
                _ if self.width == 1 && fields.cell(0).is_quoted() => None,
                Policy::Keep if fields.len() == self.row_width => None,
                Policy::Guess if fields.len() == self.row_width => Some(NotData::MaybeNulls),
                _ => Some(NotData::Nothing),
            };
        }
        let is_told_apart = self.layout.quotes_names;
        if is_told_apart && !line.contains(&b'"') || !is_told_apart && self.layout.names_values {
            return None;
        }
        let texts = || fields.cells().map(|cell| cell.text());
        if self.layout.is_verbatim {
            let is_header = self.layout.may_be_joined() && texts().eq(self.header.iter().map(Vec::as_slice));
            return is_header.then_some(NotData::SameHeader);
        }
        let is_name = |text: &[u8]| self.header.iter().any(|name| name.eq_ignore_ascii_case(text));
        if !texts().find(|text| !text.is_empty()).is_some_and(is_name) {
            return None;
        }
        if fields.len() >= self.header.len()
            && texts().zip(&self.header).all(|(text, name)| name.eq_ignore_ascii_case(text))
            && (self.layout.header.is_none() || texts().skip(self.header.len()).all(<[u8]>::is_empty))
        {
            return match &self.header[..] {
                [name] if first != name && self.layout.lookalike != Lookalike::Header => None,
                [_] => self.lookalike(NotData::SameHeader),
                _ if self.layout.header.is_none() => self.lookalike(NotData::SameHeader),
                _ => Some(NotData::SameHeader),
            };
        }
        // A number is no sign of a header, though one may be a name.
        let words = || fields.cells().filter(|cell| !cell.is_number()).map(|cell| cell.text());
        if self.header.len() == 2 && words().eq(self.header.iter().rev().map(Vec::as_slice)) {
            return self.lookalike(NotData::OtherHeader);
        }
        let in_place = texts().zip(&self.header).filter(|(text, name)| !name.is_empty() && name == text);
        // Among rows of figures, two names of three show a header in which the third has changed.
        if self.layout.lookalike == Lookalike::Header
            && in_place.count() == 2
            && words().count() == 3
            && fields.len() == 3
        {
            return Some(NotData::OtherHeader);
        }
        let texts: HashSet<_> = words().map(<[u8]>::to_ascii_lowercase).collect();
        let named = self.header.iter().filter(|name| !name.is_empty());
        let named = named.filter(|name| texts.contains(&name.to_ascii_lowercase())).count();
        if named < NAMES_OF_ANOTHER_HEADER || 2 * named <= fields.len() {
            return None;
        }
        self.respelled_header(fields).or(Some(NotData::OtherHeader))
    }

    fn lookalike(&self, as_header: NotData) -> Option<NotData> {
        match self.layout.lookalike {
            Lookalike::Header => Some(as_header),
            Lookalike::Data => None,
            Lookalike::Ambiguous => Some(NotData::DataOrHeader),
        }
    }

    /// Whether a bad record is a header with its names spelled another way. Were it only set aside,
    /// the rows below it would be read by the wrong header.
    pub fn respelled_header(&self, fields: Fields) -> Option<NotData> {
        if fields.cells().any(|cell| cell.float().is_ok()) {
            return None;
        }
        let (header, known) = self.folded.get_or_init(|| {
            let header = Name::all(self.header.iter().map(Vec::as_slice));
            let known =
                header.iter().map(|name| name.folded.clone()).filter(|name| !name.is_empty()).collect();
            (header, known)
        });
        let names = Name::all(fields.cells().map(|cell| cell.text()));
        let named: HashSet<_> =
            names.iter().map(|name| &name.folded).filter(|&name| known.contains(name)).collect();
        if !named.is_empty()
            && names.iter().map(|name| &name.folded).eq(header.iter().map(|name| &name.folded))
        {
            return Some(NotData::SameHeader);
        }
        (named.len() >= NAMES_OF_ANOTHER_HEADER).then_some(NotData::OtherHeader)
    }

    /// Why a row has too many or too few fields, if it has.
    pub fn misfit(&self, row: Fields) -> Option<String> {
        let count = row.len();
        let has_more = (self.width..count).any(|position| !row.cell(position).text().is_empty());
        if count >= self.least_width && !has_more {
            return None;
        }
        let standard = if self.layout.header.is_some() { "the header has" } else { "the file's rows have" };
        let fields = if count == 1 { "1 field".to_owned() } else { format!("{count} fields") };
        if count > self.width {
            return Some(format!("it has {fields}, but {standard} {}", self.width));
        }
        let last_needed =
            self.positions.iter().position(|&position| position as usize + 1 == self.least_width);
        let lacking = &self.names[last_needed.filter(|_| count < self.least_width)?];
        Some(format!("it has {fields} where {standard} {}, and so lacks {lacking}", self.width))
    }
}

fn what_it_has(layout: &CsvLayout, header: &[Vec<u8>]) -> String {
    let names = bstr::join(", ", header);
    match layout.header {
        Some(_) if names.contains_str("\0") => NOT_TEXT.to_owned(),
        Some(_) if header.len() == 1 => {
            format!(
                "its header is the one field `{}`; if that is wrong, set {}",
                excerpt(&names),
                SEPARATOR.name
            )
        }
        Some(_) => format!("its header is `{}`; if that is wrong, set {}", excerpt(&names), HEADER.name),
        None if header.is_empty() => format!("it has no header; if that is wrong, set {}", HEADER.name),
        None => {
            format!("it has no header, and only {} of the {} standard columns", layout.width, header.len())
        }
    }
}
