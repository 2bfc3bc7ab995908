//! Reads the columns that a query needs from a split of CSV, in batches.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::block::RowBlock;
use super::convert::Target;
use super::decode::{Decoder, Scratch};
use super::file::CsvFile;
use super::full_rows::FullRows;
use super::recheck::Recheck;
use super::thousands::ThousandsCheck;
use crate::format::split::Split;
use crate::format::split::stats::ReadStats;
use crate::format::table::{BatchSink, ScanRequest};
use crate::table::{BATCH_BYTES, BATCH_ROWS, Batch, CELL_BYTES, Type};

/// Its name, twice, and its bounds.
const BINDING_BYTES_PER_COLUMN: usize = 200;
/// With the vectors of two batches.
const DECODER_BYTES: usize = 1200;
/// With fewer, a very wide table spends its time on making columns.
const LEAST_BATCH_ROWS: usize = 16;

/// Finds the wanted columns in a file, or refuses it.
pub(super) fn open(split: &mut Split, request: &ScanRequest) -> Result<(CsvFile, Vec<Option<usize>>)> {
    let file = CsvFile::of(split)?;
    let (positions, width) = (file.positions(request.table), file.layout.width);
    if let Some((_, lacking, _)) =
        request.columns().find(|&(index, ..)| width > 0 && positions[index].is_none())
    {
        let why = match file.has_header() {
            true => " (if the files have no header, set mr.csv.header=false)".to_owned(),
            false => format!(": it has no header, and {width} columns where they have {}", positions.len()),
        };
        bail!("{} lacks the column {lacking}, which other files of {} have{why}", split.path(), request.name);
    }
    split.reader_bytes = width * BINDING_BYTES_PER_COLUMN + request.columns().count() * DECODER_BYTES;
    Ok((file, request.columns().map(|(index, ..)| positions[index]).collect()))
}

pub(super) fn read(split: &mut Split, request: &ScanRequest, each: BatchSink) -> Result<()> {
    let ((file, positions), table) = (open(split, request)?, request.table);
    let (mut rechecks, mut float_positions) = (Vec::new(), Vec::new());
    let doubts_points =
        file.layout.doubts_points || table.has_decimal_commas && file.layout.dialect.decimal.is_none();
    let decoders = request.columns().enumerate().map(|(place, (index, name, of))| {
        let (is_declared, format) = (table.typed.contains(&index), table.time_formats.get(name));
        let (traits, is_computed) = (table.traits_of(index), request.computed.contains(&index));
        rechecks.extend(Recheck::all(place, name, traits, is_computed, request.ordered.contains(&index)));
        if doubts_points && matches!(of, Type::Float | Type::Decimal { .. }) || traits.has_comma_fractions {
            float_positions.extend(positions[place].map(|position| position as u32));
        }
        let target =
            Target { name, of, is_declared, format: format.map(String::as_str), traits, is_computed };
        Decoder::new(target)
    });
    let decoders: Vec<_> = decoders.collect();
    let mut thousands = ThousandsCheck::new(float_positions);
    let full_rows = (BATCH_BYTES / (CELL_BYTES * decoders.len().max(1))).clamp(LEAST_BATCH_ROWS, BATCH_ROWS);
    let full_bytes = BATCH_BYTES.max(LEAST_BATCH_ROWS * CELL_BYTES * decoders.len());
    let scratch = Scratch::new(file.layout.dialect.missing);
    let mut batch = NextBatch { request, decoders, scratch, len: 0, rejected: Vec::new() };
    let is_observed = split.is_observed();
    file.scan(split, &positions, &mut |block, stats| {
        rechecks.retain_mut(|check| check.goes_on(&block, stats));
        thousands.follow(&block);
        let mut rest = block.spans;
        while !rest.is_empty() {
            let spans;
            (spans, rest) = rest.split_at(rest.len().min(full_rows - batch.len));
            batch.extend(RowBlock { spans, ..block }, stats)?;
            if batch.len == full_rows || batch.text_bytes() >= full_bytes || is_observed {
                each(batch.finish())?;
            }
        }
        Ok(())
    })?;
    thousands.warn(&mut split.stats);
    each(batch.finish())
}

struct NextBatch<'a> {
    request: &'a ScanRequest<'a>,
    decoders: Vec<Decoder<'a>>,
    scratch: Scratch,
    len: usize,
    rejected: Vec<usize>,
}

impl NextBatch<'_> {
    fn extend(&mut self, block: RowBlock, stats: &mut ReadStats) -> Result<()> {
        let rows = FullRows::new(&block, block.spans);
        for (decoder, &position) in self.decoders.iter_mut().zip(&block.binding.positions) {
            decoder.extend(&block, rows, position, &mut self.scratch, stats);
        }
        // They were found column by column, and only a row's first counts.
        let errors = &mut self.scratch.rejected;
        errors.sort_by_key(|(row, _)| *row);
        errors.dedup_by_key(|(row, _)| *row);
        stats.records += (block.spans.len() - errors.len()) as u64;
        for (row, error) in errors.drain(..) {
            self.rejected.push(self.len + row);
            block.settle(block.spans[row], error, stats)?;
        }
        self.len += block.spans.len();
        Ok(())
    }

    fn text_bytes(&self) -> usize {
        self.decoders.iter().map(Decoder::text_bytes).sum()
    }

    fn finish(&mut self) -> Batch {
        let mut batch =
            Batch { columns: vec![None; self.request.layout.len()], len: std::mem::take(&mut self.len) };
        for ((index, ..), decoder) in self.request.columns().zip(&mut self.decoders) {
            batch.columns[index] = Some(Arc::new(decoder.finish()));
        }
        if self.rejected.is_empty() {
            return batch;
        }
        let mut keep = vec![true; batch.len];
        self.rejected.drain(..).for_each(|row| keep[row] = false);
        batch.filter(&keep)
    }
}
