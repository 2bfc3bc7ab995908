//! The sort buffer: a map task's records in the order in which they were emitted, packed into one allocation.
//!
//! A record is its key's length, its value's length and its partition, each in 32 native bits, then the key and
//! the value. Roles encode straight into the buffer, and it is sorted where it lies.
//!
//! What is `inline(always)` here runs for each record, inside the task's loop.

use std::ops::Range;

use anyhow::{Result, ensure};

use crate::buffer::{append_first, huge_vec};

/// What sorting adds for each record: its entry, and a second one that the radix sort moves it to.
pub(super) const SORT_BYTES_PER_RECORD: usize = 32;
const HEADER_BYTES: usize = 12;
/// Room for the record that crosses the limit, so that the buffer seldom has to move.
const SLACK_BYTES: usize = 16 << 10;
/// Positions are kept in 32 bits.
const MAX_BYTES: usize = 2 << 30;

pub(crate) struct SortBuffer {
    bytes: Vec<u8>,
    records: usize,
    limit_bytes: usize,
}

/// Where one record lies in a batch.
#[derive(Clone, Copy)]
pub(super) struct RecordSpan {
    pub start: usize,
    pub key_len: usize,
    pub value_len: usize,
    pub partition: u32,
}

impl RecordSpan {
    #[inline]
    pub fn key(self) -> Range<usize> {
        self.start + HEADER_BYTES..self.start + HEADER_BYTES + self.key_len
    }

    #[inline]
    pub fn value(self) -> Range<usize> {
        self.key().end..self.key().end + self.value_len
    }
}

impl SortBuffer {
    /// `limit_bytes` includes the memory that sorting the records will take.
    pub(super) fn new(limit_bytes: usize) -> Self {
        Self { bytes: huge_vec(limit_bytes + SLACK_BYTES), records: 0, limit_bytes }
    }

    /// Adds a record whose key and value the two functions append.
    #[inline(always)]
    pub fn push(&mut self, partition: u32, key: impl FnOnce(&mut Vec<u8>), value: impl FnOnce(&mut Vec<u8>)) {
        // The vector is moved to a local so that the compiler knows that the writes cannot change its fields, and
        // keeps them in registers.
        let mut bytes = std::mem::take(&mut self.bytes);
        let (start, records) = (bytes.len(), self.records);
        append_first(&mut bytes, &[0; HEADER_BYTES], HEADER_BYTES);
        key(&mut bytes);
        let key_end = bytes.len();
        value(&mut bytes);
        let (key_len, value_len) = (key_end - start - HEADER_BYTES, bytes.len() - key_end);
        let header = &mut bytes[start..start + HEADER_BYTES];
        header[..4].copy_from_slice(&(key_len as u32).to_ne_bytes());
        header[4..8].copy_from_slice(&(value_len as u32).to_ne_bytes());
        header[8..].copy_from_slice(&partition.to_ne_bytes());
        // The empty vector that `take` left owns no memory, so forgetting it only skips a needless drop.
        std::mem::forget(std::mem::replace(&mut self.bytes, bytes));
        self.records = records + 1;
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.bytes.len() + self.records * SORT_BYTES_PER_RECORD >= self.limit_bytes
    }

    /// Fails if the buffer has outgrown its 32-bit positions. Call it before reading any record back.
    pub(super) fn check_size(&self) -> Result<()> {
        ensure!(self.bytes.len() < MAX_BYTES, "a key and its value are too large: the limit is 2 GiB");
        Ok(())
    }

    pub(super) fn records(&self) -> usize {
        self.records
    }

    /// The bytes of all keys and values.
    pub(super) fn content_bytes(&self) -> usize {
        self.bytes.len() - self.records * HEADER_BYTES
    }

    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub(super) fn span(&self, start: usize) -> RecordSpan {
        let (fields, _) = self.bytes[start..start + HEADER_BYTES].as_chunks();
        let [key_len, value_len, partition] = [0, 1, 2].map(|field| u32::from_ne_bytes(fields[field]));
        RecordSpan { start, key_len: key_len as usize, value_len: value_len as usize, partition }
    }

    /// The records in the order in which they came.
    #[inline]
    pub(super) fn spans(&self) -> impl Iterator<Item = RecordSpan> {
        let mut start = 0;
        (0..self.records).map(move |_| {
            let span = self.span(start);
            start = span.value().end;
            span
        })
    }

    /// If the last record is longer than `most_bytes`, keeps only that, and gives the others.
    pub(super) fn split_off_before_long(&mut self, most_bytes: usize) -> Option<Self> {
        let last = (self.content_bytes() > most_bytes).then(|| self.spans().last())??;
        (last.key_len + last.value_len > most_bytes).then(|| Self {
            bytes: self.bytes.drain(..last.start).as_slice().to_vec(),
            records: std::mem::replace(&mut self.records, 1) - 1,
            limit_bytes: self.limit_bytes,
        })
    }

    /// Also gives back what a very large record made the buffer grow by.
    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.bytes.shrink_to(2 * (self.limit_bytes + SLACK_BYTES));
        self.records = 0;
    }
}
