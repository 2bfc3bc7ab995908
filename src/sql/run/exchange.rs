//! Hash partitioning: brings the rows with equal keys together without sorting them.
//!
//! Rows are partitioned into buckets by their keys' hash, and cross the shuffle as chunks of columns. A record's key is
//! its bucket in 16 big-endian bits and then its side of a join; its value is a tag and the chunk. So the shuffle sorts a
//! few records for thousands of rows, and still spills them, keeps their order and carries them across a
//! cluster. A bucket is meant to fit the processor's cache. One that does not fit the budget is repartitioned.

use std::ops::Range;

use anyhow::Result;

use super::context::OperatorContext;
use super::emitter::Emitter;
use super::spool::Spool;
use crate::shuffle::{Collector, Groups, Limits};
use crate::table::hash::hash_rows;
use crate::table::{BATCH_ROWS, Batch, BatchBuilder, Layout, columnar};

/// How many leading bytes of a record's key name its bucket.
pub(super) const BUCKET_KEY_BYTES: usize = 2;
/// A bucket is repartitioned no more often than this. What is still too large then has very few keys.
pub(super) const MOST_DEPTH: u64 = 4;

/// So many rows are partitioned at a time that a bucket gets some hundreds of them.
const MOST_BUFFER_BYTES: usize = 8 << 20;
const BUCKET_BYTES: u64 = 3 << 20;
/// The least gives many threads a share each.
const BUCKETS: std::ops::RangeInclusive<u64> = 128..=512;
const SPILLED_BUCKETS: usize = 16;

/// How many buckets to use for a table that is guessed to take so many bytes.
pub(in crate::sql) fn buckets_for(bytes: u64) -> usize {
    (bytes / BUCKET_BYTES).clamp(*BUCKETS.start(), *BUCKETS.end()) as usize
}

/// Takes a bucket's number and some of its rows.
type Take<'a> = &'a mut dyn FnMut(usize, &Batch, Range<usize>) -> Result<()>;

/// Partitions rows into buckets, keeping their order within each.
struct BucketSplitter<'a> {
    keys: &'a [usize],
    buckets: usize,
    /// Rows that shared a bucket are parted by another seed.
    seed: u64,
    most_bytes: usize,
    rows: BatchBuilder,
    bucket_of: Vec<u16>,
}

impl<'a> BucketSplitter<'a> {
    fn new(layout: &Layout, keys: &'a [usize], buckets: usize, seed: u64, context: OperatorContext) -> Self {
        let most_bytes = (context.limits.table_bytes / 2).min(MOST_BUFFER_BYTES);
        Self { keys, buckets, seed, most_bytes, rows: BatchBuilder::new(layout), bucket_of: Vec::new() }
    }

    fn push(&mut self, batch: &Batch, take: Take) -> Result<()> {
        let hashes = hash_rows(batch.pick(self.keys), batch.len, self.seed);
        self.bucket_of.extend(hashes.iter().map(|hash| (((hash >> 32) * self.buckets as u64) >> 32) as u16));
        self.rows.extend(batch);
        if self.rows.bytes() >= self.most_bytes { self.flush(take) } else { Ok(()) }
    }

    fn flush(&mut self, take: Take) -> Result<()> {
        let (bytes, len) = (self.rows.bytes(), self.rows.len());
        if len == 0 {
            return Ok(());
        }
        let (order, starts) =
            order_by_number(self.bucket_of.iter().map(|&bucket| bucket.into()), self.buckets);
        self.bucket_of.clear();
        let rows = self.rows.finish().gather(&order);
        // A merge holds a block of each run, so a chunk is no larger than one.
        let step = (Limits::BLOCK_BYTES * len / bytes).clamp(1, BATCH_ROWS);
        for (bucket, &[start, end]) in starts.array_windows().enumerate() {
            let (start, end) = (start as usize, end as usize);
            (start..end)
                .step_by(step)
                .try_for_each(|first| take(bucket, &rows, first..end.min(first + step)))?;
        }
        self.rows.reserve(len);
        Ok(())
    }
}

/// A counting sort: the places of `numbers` in stable order, and where each number's places start and end.
pub(super) fn order_by_number(
    numbers: impl ExactSizeIterator<Item = u32> + Clone,
    count: usize,
) -> (Vec<u32>, Vec<u32>) {
    let (mut order, mut starts) = (vec![0; numbers.len()], vec![0u32; count + 2]);
    numbers.clone().for_each(|number| starts[number as usize + 2] += 1);
    (2..starts.len()).for_each(|place| starts[place] += starts[place - 1]);
    for (place, number) in numbers.enumerate() {
        let next = &mut starts[number as usize + 1];
        order[*next as usize] = place as u32;
        *next += 1;
    }
    starts.pop();
    (order, starts)
}

/// A map task's way into the shuffle.
pub(super) struct Exchange<'a> {
    splitter: BucketSplitter<'a>,
    side: u8,
    tag: u8,
}

impl<'a> Exchange<'a> {
    pub fn new(
        layout: &Layout,
        keys: &'a [usize],
        buckets: usize,
        side: u8,
        context: OperatorContext,
    ) -> Self {
        Self { splitter: BucketSplitter::new(layout, keys, buckets, 0, context), side, tag: side }
    }

    /// Has the reducer tell its chunks from those of another exchange on the same side.
    pub fn tagged(self, tag: u8) -> Self {
        Self { tag, ..self }
    }
}

impl Emitter for Exchange<'_> {
    fn push(&mut self, batch: &Batch, collector: &mut Collector) -> Result<()> {
        self.splitter.push(batch, &mut emit(self.side, self.tag, collector))
    }

    fn flush(&mut self, collector: &mut Collector) -> Result<()> {
        self.splitter.flush(&mut emit(self.side, self.tag, collector))
    }
}

fn emit(
    side: u8,
    tag: u8,
    collector: &mut Collector,
) -> impl FnMut(usize, &Batch, Range<usize>) -> Result<()> {
    move |bucket, batch, rows| {
        let [high, low] = (bucket as u16).to_be_bytes();
        collector.count_packed(rows.len() as u64);
        let value = |out: &mut Vec<u8>| {
            out.push(tag);
            columnar::encode(batch, rows, out);
        };
        collector.emit(bucket as u32 % collector.partitions(), |out| out.extend([high, low, side]), value)
    }
}

/// The chunks of the current bucket, each with its tag.
pub(super) fn chunks<'a>(groups: &'a mut Groups) -> impl Iterator<Item = Result<(u8, Batch)>> + 'a {
    std::iter::from_fn(|| {
        let chunk =
            groups.next_record().transpose()?.map(|(_, value)| (value[0], columnar::decode(&value[1..])));
        Some(chunk.inspect(|(_, batch)| groups.count_packed(batch.len as u64)))
    })
}

pub(super) fn show_value(value: &[u8]) -> String {
    format!("{} rows", columnar::decode(&value[1..]).len)
}

pub(super) fn show_key(key: &[u8]) -> String {
    format!("hash bucket {}", u16::from_be_bytes([key[0], key[1]]))
}

/// A bucket that was too large, as smaller ones on disk.
pub(super) struct Overflow<'a> {
    splitter: BucketSplitter<'a>,
    spools: Vec<Spool<'a>>,
}

impl<'a> Overflow<'a> {
    /// `depth` is how often its rows were partitioned before.
    pub fn new(layout: &Layout, keys: &'a [usize], depth: u64, context: OperatorContext<'a>) -> Self {
        let spools = (0..SPILLED_BUCKETS).map(|_| Spool::new(context.task.config(), 0)).collect();
        Self { splitter: BucketSplitter::new(layout, keys, SPILLED_BUCKETS, depth, context), spools }
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        self.splitter.push(batch, &mut |bucket, batch, rows| self.spools[bucket].push(batch, rows))
    }

    pub fn finish(mut self) -> Result<Vec<Spool<'a>>> {
        self.splitter.flush(&mut |bucket, batch, rows| self.spools[bucket].push(batch, rows))?;
        Ok(self.spools)
    }
}
