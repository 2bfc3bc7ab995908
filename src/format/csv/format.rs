//! The CSV input format.

use std::sync::Arc;

use anyhow::Result;

use super::adapter::Adapter;
use super::binding::Binding;
use super::block::{RowBlock, RowSpan};
use super::column::Column;
use super::detect::{Expected, layout_of};
use super::dialect::Settings;
use super::integers::{Integers, ROWS};
use super::na::NaCheck;
use super::reader::CsvReader;
use super::row::{Row, TakeRows};
use super::scanner::Scanner;
use super::thousands::ThousandsCheck;
use crate::api::Task;

use crate::format::split::stats::ReadStats;
use crate::format::table::TableFormat;
use crate::format::{Cutting, InputFormat, Split};
use crate::simd::Instructions;

/// A chunk of this size and its index stay in the first-level cache until the mapper has seen it.
const CHUNK_BYTES: usize = 8 << 10;

/// The input format for tables: each record is a [`Row`] with the columns that the job declares.
///
/// It finds each file's separator and header by itself, and refuses a file that lacks a column
/// before any work. A folder such as `year=2024` gives a column that the files in it lack.
/// Empty rows, titles and repeated headers never reach the mapper. Files of JSON or Parquet are read too.
///
/// ```
/// use mr::{Column, Csv, Result, Row};
///
/// let sales = Csv::new([Column::new("city").or("town"), Column::new("amount")]);
///
/// fn read(row: Row<'_>) -> Result<(&str, Option<f64>)> {
///     Ok((row.get(0)?, row.get(1)?))
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Csv {
    columns: Arc<[Column]>,
    standard_order: Arc<[Vec<u8>]>,
    needs_lines: bool,
}

impl Csv {
    /// Reads these columns, given as names or as [`Column`]s, and ignores any others.
    pub fn new(columns: impl IntoIterator<Item = impl Into<Column>>) -> Self {
        Self {
            columns: columns.into_iter().map(Into::into).collect(),
            standard_order: Arc::default(),
            needs_lines: true,
        }
    }

    /// Accepts files with no header too, whose columns are then these, in this order.
    #[must_use]
    pub fn standard_order<'a>(self, names: impl IntoIterator<Item = &'a str>) -> Self {
        Self { standard_order: names.into_iter().map(Vec::from).collect(), ..self }
    }

    /// Decodes only the declared columns of Parquet files, so that [`Row::line`] has no others.
    #[must_use]
    pub fn declared_only(self) -> Self {
        Self { needs_lines: false, ..self }
    }

    fn adapter(&self, split: &mut Split) -> Result<Option<Adapter>> {
        let format = Some(split.table_format()?).filter(|format| format.name() != CsvReader.name());
        format.map(|format| Adapter::new(format, split, &self.columns, self.needs_lines)).transpose()
    }

    pub(super) fn bind(&self, split: &mut Split) -> Result<Binding> {
        let expected = Expected { columns: &self.columns, standard_width: self.standard_order.len() };
        Binding::by_name(layout_of(split, expected)?, &self.columns, &self.standard_order, &split.spec)
    }
}

impl InputFormat for Csv {
    type Record<'a> = Row<'a>;

    fn setup(&mut self, task: &mut Task) -> Result<()> {
        Settings::read(task.config()).map(drop)
    }

    fn inspect(&self, file: &mut Split) -> Result<Cutting> {
        match self.adapter(file)? {
            Some(adapter) => adapter.inspect(file),
            None => self.bind(file).map(|_| Cutting::Guessed),
        }
    }

    fn read(&mut self, split: &mut Split, each: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        let take: TakeRows = &mut mapping(each);
        if let Some(adapter) = self.adapter(split)? {
            return adapter.read(split, take);
        }
        let (binding, instructions) = (self.bind(split)?, Instructions::best());
        let mut check = NaCheck::new(&binding);
        let mut thousands =
            ThousandsCheck::new(binding.positions.iter().copied().filter(|_| binding.layout.doubts_points));
        read_rows(
            &binding,
            CHUNK_BYTES,
            instructions,
            split,
            &mut |block, spans, integers, first, stats| {
                thousands.follow(&RowBlock { spans, ..*block });
                take(block, spans, integers, first, stats).inspect(|()| check.follow(block, spans))
            },
        )?;
        check.warn(&mut split.stats);
        thousands.warn(&mut split.stats);
        Ok(())
    }
}

/// Wraps the mapper in the loop over a block's rows. Only this loop is compiled for each mapper, and all table
/// formats share it.
pub(super) fn mapping(
    mut each: impl FnMut(Row<'_>) -> Result<()>,
) -> impl FnMut(&RowBlock, &[RowSpan], &[[i32; ROWS]], usize, &mut ReadStats) -> Result<()> {
    move |block, spans, integers, first, stats| map_rows(&mut each, block, spans, integers, first, stats)
}

/// A closure that is called through `dyn` is compiled twice, and a large mapper is inlined only if it has one caller.
#[inline(never)]
fn map_rows(
    each: &mut impl FnMut(Row<'_>) -> Result<()>,
    block: &RowBlock,
    spans: &[RowSpan],
    integers: &[[i32; ROWS]],
    first: usize,
    stats: &mut ReadStats,
) -> Result<()> {
    let mut counted = first;
    for (number, span) in (first..).zip(spans) {
        if let Err(error) = each(Row { block, span, integers, number }) {
            stats.records += (number - counted) as u64;
            counted = number + 1;
            block.settle(*span, error, stats)?;
        }
    }
    stats.records += (first + spans.len() - counted) as u64;
    Ok(())
}

pub(super) fn read_rows(
    binding: &Binding,
    chunk_bytes: usize,
    instructions: Instructions,
    split: &mut Split,
    take: TakeRows,
) -> Result<()> {
    let mut integers = Integers::new(binding.positions.len(), instructions);
    Scanner::new(binding, chunk_bytes, instructions).scan(split, &mut |block, stats| {
        block
            .spans
            .chunks(ROWS)
            .try_for_each(|spans| take(&block, spans, integers.parse(&block, spans), 0, stats))
    })
}
