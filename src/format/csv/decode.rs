//! Turns the fields of one column into its values, a block of rows at a time.
//!
//! The `fast_path` reads the usual spellings and lists the other rows, which are then read one by one.

use std::mem::replace;
use std::sync::Arc;

use anyhow::Error;

use super::block::RowBlock;
use super::convert::Target;
use super::dialect::MISSING;
use super::fast_path::{FieldColumn, LANE_ROWS};
use super::full_rows::FullRows;
use super::missing::{Missing, PlainText};
use super::na::NA;
use super::number::ParseFailure;
use crate::format::split::stats::ReadStats;
use crate::format::table::{TruthCases, type_option};
use crate::simd::Instructions;
use crate::table::{Column, Data, Physical, Texts, Type, Value};

/// One column of the batch that is being made.
pub(super) struct Decoder<'a> {
    target: Target<'a>,
    /// Whether this split has already warned about the column. One warning is enough.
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
    /// Where the fast path gathers text.
    text: Vec<u8>,
    /// Rows of the block that the fast path declined.
    odd_rows: Vec<u32>,
    /// Rows of the block that are bad records.
    pub rejected: Vec<(usize, Error)>,
}

impl Scratch {
    pub fn new(missing: Missing) -> Self {
        let missing = [missing, missing.keeping_words()].map(|missing| (missing, PlainText::new(missing)));
        Self {
            instructions: Instructions::best(),
            missing,
            text: Vec::new(),
            odd_rows: Vec::new(),
            rejected: Vec::new(),
        }
    }
}

impl<'a> Decoder<'a> {
    pub fn new(target: Target<'a>) -> Self {
        let values = match target.of.physical() {
            Physical::Integer => Values::Integers(Vec::new()),
            Physical::Float => Values::Floats(Vec::new()),
            Physical::Wide => Values::Wides(Vec::new()),
            _ => Values::Texts(Vec::new(), Vec::new()),
        };
        Self { target, has_warned: false, nulls: Vec::new(), values }
    }

    pub fn text_bytes(&self) -> usize {
        if let Values::Texts(bytes, _) = &self.values { bytes.len() } else { 0 }
    }

    /// Adds the block's fields at `position`.
    pub fn extend(
        &mut self,
        block: &RowBlock,
        rows: FullRows,
        position: u32,
        scratch: &mut Scratch,
        stats: &mut ReadStats,
    ) {
        let (first, first_byte) = (self.nulls.len(), self.text_bytes());
        self.nulls.resize(first + block.spans.len(), false);
        let (missing, plain_text) = &scratch.missing[usize::from(self.target.is_declared)];
        let (instructions, odd_rows) = (scratch.instructions, &mut scratch.odd_rows);
        let fields = FieldColumn::new(block, rows, position, odd_rows);
        match (&mut self.values, self.target.of) {
            (Values::Texts(bytes, spans), _) => {
                fields.texts(plain_text, &mut scratch.text, (bytes, spans), &mut self.nulls[first..]);
            }
            (Values::Integers(values), Type::Integer) => fields.integers(instructions, values),
            (Values::Floats(values), _) => fields.floats(instructions, values),
            (Values::Wides(values), Type::Decimal { precision, scale }) => {
                fields.decimals(precision, scale, values)
            }
            (Values::Integers(values), _) => fields.decline_all(values),
            (Values::Wides(values), _) => fields.decline_all(values),
        }

        for row in scratch.odd_rows.drain(..).map(|row| row as usize) {
            let (span, at) = (block.spans[row], first + row);
            let (cell, mut warning) = (block.cell(span, position), None);
            if let Values::Texts(bytes, spans) = &mut self.values {
                let text = cell.text();
                self.nulls[at] = cell.is_missing_by(*missing);
                spans[at] = (bytes.len() as u32, (bytes.len() + text.len()) as u32);
                bytes.extend_from_slice(text);
                let traits = &self.target.traits;
                let may_be_value = || match text {
                    NA => traits.has_letter_codes || traits.has_words,
                    b"nan" => traits.has_small_codes || traits.is_word_list,
                    b"null" => traits.is_word_list,
                    _ => false,
                };
                let is_doubtful = self.nulls[at] && *missing == Missing::Usual && may_be_value();
                warning = (is_doubtful && !self.has_warned).then(|| self.missing_code(text));
            } else {
                match self.target.value(cell) {
                    Ok(value) => {
                        self.values.set(at, value);
                        warning = if self.has_warned { None } else { self.target.doubt(cell, value) };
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
        if let Values::Texts(bytes, _) = &self.values
            && !self.has_warned
            && self.target.traits.truth_cases.is_contradicted_by(&bytes[first_byte..])
        {
            stats.remark(&TruthCases::warning(self.target.name));
            self.has_warned = true;
        }
    }

    fn missing_code(&self, code: &[u8]) -> String {
        let (name, code) = (self.target.name, code.escape_ascii());
        format!(
            "{code} was read as missing in {name}, but may be a value like its others: {} keeps it, \
             and -D {}={code} says that it is missing",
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
            Values::Floats(values) => Data::Floats(renew(values, spare_rows)),
            Values::Wides(values) => Data::Wides(renew(values, 0)),
            Values::Texts(bytes, spans) => {
                let more = bytes.len() / 16;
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
