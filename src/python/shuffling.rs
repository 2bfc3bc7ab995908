//! Takes a mapper's pairs into the shuffle.
//!
//! Most jobs with a combiner count: they yield a word and `1`. For as long as a mapper does, its worker sends only the
//! words, and they are counted here in a hash table. A count then enters the shuffle as a few records, each of whose
//! values is several ones end to end. A reducer or combiner reads those as it would single ones.

use std::collections::HashMap;

use anyhow::Result;
use foldhash::fast::FixedState;

use super::pickle::{self, Item, ONE};
use super::record::Encoder;
use super::worker::Sink;
use crate::api::{Counters, counter};
use crate::buffer::append;
use crate::shuffle::Collector;

/// A word that was seen more often makes several records, and so meets the combiner.
const MOST_ONES: usize = 16;
/// A slot of the table, with its share of the empty ones and of the old table while that grows.
const BYTES_PER_WORD: usize = 80;
const MOST_TABLE_BYTES: usize = 32 << 20;
const BUDGET_DIVISOR: usize = 32;
const MOST_WORD_BYTES: usize = 15;

/// What one task's table may take of the job's budget.
pub(super) fn table_bytes(budget_bytes: usize) -> usize {
    (budget_bytes / BUDGET_DIVISOR).min(MOST_TABLE_BYTES)
}

pub(super) struct Shuffler<'a> {
    collector: &'a mut Collector,
    encoder: Encoder,
    /// The key is a word's bytes, padded with zeros; no word here contains a zero. The hash is fixed so that every
    /// run combines in the same way.
    counts: HashMap<[u64; 2], u64, FixedState>,
    most_words: usize,
    /// How many more pairs were yielded than records made.
    folded: u64,
}

impl<'a> Shuffler<'a> {
    pub fn new(collector: &'a mut Collector, secondary_sort: bool, table_bytes: usize) -> Self {
        let encoder = Encoder::new(secondary_sort, collector.partitions());
        Self {
            collector,
            encoder,
            counts: HashMap::default(),
            most_words: table_bytes / BYTES_PER_WORD,
            folded: 0,
        }
    }

    #[inline]
    fn emit(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let (partition, encoder) = (self.encoder.set_key(key)?, &self.encoder);
        self.collector.emit(
            partition,
            |out| append(out, &encoder.key),
            |out| encoder.write_value(key, value, out),
        )
    }

    fn emit_ones(&mut self, word: &[u8], mut count: u64, key: &mut Vec<u8>) -> Result<()> {
        key.clear();
        pickle::write_str(word, key);
        while count > 0 {
            let ones = count.min(MOST_ONES as u64);
            self.emit(key, [ONE; MOST_ONES][..ones as usize].as_flattened())?;
            self.folded += ones - 1;
            count -= ones;
        }
        Ok(())
    }

    #[inline(never)]
    fn drain(&mut self) -> Result<()> {
        let (mut counts, mut key) = (std::mem::take(&mut self.counts), Vec::new());
        for ([low, high], count) in counts.drain() {
            let word = u128::from(high) << 64 | u128::from(low);
            let len = (u128::BITS - word.leading_zeros()).div_ceil(8) as usize;
            self.emit_ones(&word.to_le_bytes()[..len], count, &mut key)?;
        }
        self.counts = counts;
        Ok(())
    }

    pub fn finish(mut self, counters: &mut Counters) -> Result<()> {
        self.drain()?;
        if self.folded > 0 {
            counters.tally(counter::MAP_OUTPUT_RECORDS, self.folded);
            counters.tally(counter::COMBINE_INPUT_RECORDS, self.folded);
        }
        Ok(())
    }
}

impl Sink for Shuffler<'_> {
    #[inline]
    fn take(&mut self, item: Item) -> Result<()> {
        // The counted ones were yielded earlier, so they must be emitted first to keep a key's values in order.
        if !self.counts.is_empty() {
            self.drain()?;
        }
        let (key, value) = item.pair("mapper")?;
        self.emit(key, value)
    }

    fn take_words(&mut self, words: &[u8]) -> Result<()> {
        let (mut start, mut key) = (0, Vec::new());
        // Finding all the words first lets the hash lookups overlap.
        let mut short = Vec::with_capacity(words.len() / 4);
        for end in memchr::memchr_iter(0, words).chain([words.len()]) {
            let (word, rest) = (&words[start..end], &words[start..]);
            start = end + 1;
            if word.len() > MOST_WORD_BYTES {
                self.emit_ones(word, 1, &mut key)?;
                continue;
            }
            let bytes = rest
                .first_chunk()
                .copied()
                .unwrap_or_else(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
            let word = u128::from_le_bytes(bytes) & ((1 << (8 * word.len())) - 1);
            short.push([word as u64, (word >> 64) as u64]);
        }
        if self.counts.len() + short.len() > self.most_words {
            self.drain()?;
        }
        short.into_iter().for_each(|word| *self.counts.entry(word).or_default() += 1);
        Ok(())
    }
}
