//! Rows in the files between two stages.
//!
//! A file is a series of frames: a 16-byte marker, a batch's length and its CRC-32 in 32 little-endian bits each,
//! a mask byte, and the batch in its [`columnar`] form with the mask XORed into every byte. The mask is the least
//! that keeps the marker out of the batch, so a split finds its first frame by the marker alone.

use std::io::{BufRead, BufReader, Read};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use memchr::memmem;

use super::context::Sink;
use crate::format::{Split, Stop};
use crate::output::Outputs;
use crate::parallel::lock;
use crate::sql::expr::list;
use crate::storage::{Location, is_hidden};
use crate::table::{BATCH_BYTES, BATCH_ROWS, Batch, BatchBuilder, Column, Data, Layout, Type, columnar};

/// No byte comes twice in it.
const MARKER: [u8; 16] = *b"\xD7mr-batch\x01\xA6\x5E\xF1\x8C\x39\xE4";
const HEADER_BYTES: usize = MARKER.len() + 9;

/// The rows of an earlier stage.
#[derive(Clone)]
pub(in crate::sql) struct Stored {
    pub stage: usize,
    pub layout: Layout,
    /// Both are known once the stage has run.
    pub folder: Option<Location>,
    pub size: Option<Size>,
}

#[derive(Clone, Copy)]
pub(in crate::sql) struct Size {
    pub rows: u64,
    /// What they take in memory.
    pub bytes: u64,
}

impl Stored {
    /// Reads all of them, in order.
    pub(super) fn read(&self, each: &mut dyn FnMut(&Batch)) -> Result<()> {
        let parts = self.folder.as_ref().context("a join's other side has not been stored")?.list()?;
        for part in parts.iter().filter(|part| !is_hidden(&part.location.name())) {
            let (mut file, mut bytes, mut offset) = (part.location.open(0)?, Vec::new(), 0);
            while offset < part.len {
                offset += read_frame(&mut file, &mut bytes)
                    .with_context(|| format!("cannot read {}", part.location))?;
                each(&columnar::decode(&bytes));
            }
        }
        Ok(())
    }
}

/// What the first task that needs it makes of stored rows, for all tasks.
pub(super) struct Loaded<T>(Mutex<Option<Arc<T>>>);

impl<T> Default for Loaded<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Loaded<T> {
    pub fn get_or_load(&self, load: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut loaded = lock(&self.0);
        Ok(match &*loaded {
            Some(value) => value.clone(),
            None => loaded.insert(Arc::new(load()?)).clone(),
        })
    }
}

/// Writes a task's rows, joining small batches.
pub(super) struct StoredWriter<'a> {
    layout: &'a Layout,
    waiting: BatchBuilder,
    /// What all its rows take in memory.
    pub bytes: u64,
}

impl<'a> StoredWriter<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self { layout, waiting: BatchBuilder::new(layout), bytes: 0 }
    }

    pub fn write(&mut self, batch: Batch, outputs: &mut Outputs) -> Result<()> {
        if self.waiting.len() == 0 && batch.len >= BATCH_ROWS / 2 {
            return self.write_frame(batch.narrowed(self.layout), outputs);
        }
        self.waiting.extend(&batch);
        let is_full = self.waiting.len() >= BATCH_ROWS / 2 || self.waiting.bytes() >= BATCH_BYTES;
        if is_full { self.flush(outputs) } else { Ok(()) }
    }

    pub fn flush(&mut self, outputs: &mut Outputs) -> Result<()> {
        let batch = self.waiting.finish();
        if batch.len == 0 { Ok(()) } else { self.write_frame(batch, outputs) }
    }

    fn write_frame(&mut self, batch: Batch, outputs: &mut Outputs) -> Result<()> {
        // The size decides later joins, and whether text stays under a NULL may depend on the budget.
        let dead_bytes: usize = batch.columns.iter().flatten().map(|column| text_under_nulls(column)).sum();
        self.bytes += (batch.copy_bytes() - dead_bytes) as u64;
        outputs.write(batch.len as u64, |out| {
            let start = out.len();
            out.resize(start + HEADER_BYTES, 0);
            columnar::encode(&batch, 0..batch.len, out);
            let (header, body) = out[start..].split_at_mut(HEADER_BYTES);
            let mut mask = 0u8;
            while memmem::find(body, &MARKER).is_some() {
                let next =
                    mask.checked_add(1).context("the rows cannot be stored: they imitate every marker")?;
                body.iter_mut().for_each(|byte| *byte ^= mask ^ next);
                mask = next;
            }
            let numbers = [body.len() as u32, crc32fast::hash(body)].map(u32::to_le_bytes);
            header.copy_from_slice(&[&MARKER[..], numbers.as_flattened(), &[mask]].concat());
            Ok(())
        })
    }
}

fn text_under_nulls(column: &Column) -> usize {
    let Data::Texts(texts) = &column.data else { return 0 };
    let bytes =
        |(&(start, end), &is_null): (&(u32, u32), &bool)| (end - start) as usize * usize::from(is_null);
    texts.spans.iter().zip(&column.nulls).map(bytes).sum()
}

/// Reads a frame's batch into `bytes`, and gives the frame's length.
fn read_frame(file: &mut dyn Read, bytes: &mut Vec<u8>) -> Result<u64> {
    let mut header = [0; HEADER_BYTES];
    file.read_exact(&mut header)?;
    let (marker, rest) = header.split_at(MARKER.len());
    let (numbers, mask) = rest.as_chunks();
    ensure!(marker == MARKER, "a stage's rows are damaged");
    bytes.resize(u32::from_le_bytes(numbers[0]) as usize, 0);
    file.read_exact(bytes)?;
    ensure!(crc32fast::hash(bytes) == u32::from_le_bytes(numbers[1]), "a stage's rows are damaged");
    if mask[0] != 0 {
        bytes.iter_mut().for_each(|byte| *byte ^= mask[0]);
    }
    Ok((HEADER_BYTES + bytes.len()) as u64)
}

/// Reads the frames that start within a split.
pub(super) fn read_split(split: &mut Split, layout: &Layout, sink: Sink) -> Result<()> {
    let (start, end, mut left_bytes) = (split.spec.start, split.spec.end, split.spec.sample_bytes());
    let (mut file, mut offset, mut bytes) = (BufReader::new(split.raw(start)?), start, Vec::new());
    // The marker's last byte is nowhere else in it, so no marker lies across two of these pieces.
    loop {
        bytes.clear();
        let len = file.read_until(MARKER[MARKER.len() - 1], &mut bytes)?;
        offset += len as u64;
        if len == 0 || offset >= end + MARKER.len() as u64 {
            return Ok(());
        }
        if bytes.ends_with(&MARKER) {
            break;
        }
    }
    let (mut file, mut offset) = (MARKER.as_slice().chain(file), offset - MARKER.len() as u64);
    while offset < end {
        let len = read_frame(&mut file, &mut bytes)?;
        offset += len;
        split.report_bytes(offset.min(end) - start);
        give(columnar::decode(&bytes), split, layout, sink)?;
        left_bytes = left_bytes.checked_sub(len).ok_or(Stop)?;
    }
    Ok(())
}

/// Counts the rows on their way to `sink`.
fn give(batch: Batch, split: &mut Split, layout: &Layout, sink: Sink) -> Result<()> {
    let show = |row: &Batch| show_rows(row, layout).concat().into_bytes();
    split.row_feed().give(batch, &mut split.stats, &show, &mut |batch, stats| {
        stats.lines += batch.len as u64;
        stats.records += batch.len as u64;
        sink(batch)
    })
}

/// The rows of some frames, for a person.
pub(super) fn show_frames(mut frames: &[u8], layout: &Layout) -> Vec<String> {
    let mut bytes = Vec::new();
    let batches =
        std::iter::from_fn(|| read_frame(&mut frames, &mut bytes).ok().map(|_| columnar::decode(&bytes)));
    batches.flat_map(|batch| show_rows(&batch, layout)).collect()
}

fn show_rows(batch: &Batch, layout: &[Option<Type>]) -> Vec<String> {
    let columns = || layout.iter().zip(&batch.columns).filter_map(|(of, column)| of.zip(column.as_ref()));
    let show = |row| list(columns().map(|(of, column)| column.get(row).shown(of)));
    (0..batch.len).map(show).collect()
}
