//! Dictionary encoding: the distinct values of a column chunk, numbered as they first appear.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

const MOST_ENTRIES: usize = u16::MAX as usize;
const FREE: u16 = u16::MAX;
const LEAST_SLOTS: usize = 256;
/// The table is kept sparse so that lookups seldom collide, since each collision costs a mispredicted branch.
const SLOTS_PER_ENTRY: usize = 4;
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
const LENGTH_BYTES: usize = size_of::<u32>();
/// Text up to this length is its own key, with its length in the highest byte.
const SHORT_BYTES: usize = 7;
const LONG: u64 = 0xFF << 56;

#[derive(Default)]
pub(super) struct DictionaryBuilder {
    /// For each entry: a number's bits, short text, or long text's hash.
    pub keys: Vec<u64>,
    /// Each entry that is text, after its length.
    pub texts: Vec<u8>,
    starts: Vec<u32>,
    slots: Vec<u16>,
    shift: u32,
}

/// The values in `bytes`, each of which follows its length.
pub(super) fn sized(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (len, rest) = bytes.split_first_chunk()?;
        let text;
        (text, bytes) = rest.split_at(u32::from_le_bytes(*len) as usize);
        Some(text)
    })
}

impl DictionaryBuilder {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn memory_bytes(&self) -> usize {
        size_of_val(&self.keys[..])
            + self.texts.len()
            + size_of_val(&self.starts[..])
            + size_of_val(&self.slots[..])
    }

    /// Appends each number's index. False if there are too many different ones.
    pub fn index_numbers(&mut self, numbers: &[u64], indices: &mut Vec<u16>) -> bool {
        indices.resize(numbers.len(), 0);
        for (&number, index) in numbers.iter().zip(indices) {
            let Some(found) = self.find(number, |_| true).or_else(|| self.insert(number)) else {
                return false;
            };
            *index = found;
        }
        true
    }

    /// Like `index_numbers`, for texts that each follow their length.
    pub fn index_texts(&mut self, mut texts: &[u8], indices: &mut Vec<u16>) -> bool {
        while let Some((len, rest)) = texts.split_first_chunk() {
            let len = u32::from_le_bytes(*len) as usize;
            let whole = &texts[..LENGTH_BYTES + len];
            let key = match rest.first_chunk() {
                _ if len > SHORT_BYTES => FixedState::default().hash_one(whole) | LONG,
                Some(word) => u64::from_le_bytes(*word) & ((1 << (8 * len)) - 1) | (len as u64) << 56,
                None => {
                    rest[..len].iter().rev().fold(0, |key, &byte| key << 8 | u64::from(byte))
                        | (len as u64) << 56
                }
            };
            let is_same = |index: usize| {
                len <= SHORT_BYTES || self.texts[self.starts[index] as usize..].starts_with(whole)
            };
            indices.push(match self.find(key, is_same) {
                Some(index) => index,
                None => {
                    let Some(index) = self.insert(key) else { return false };
                    self.starts.push(self.texts.len() as u32);
                    self.texts.extend_from_slice(whole);
                    index
                }
            });
            texts = &rest[len..];
        }
        true
    }

    #[inline]
    fn home(&self, key: u64) -> usize {
        (key.wrapping_mul(GOLDEN_RATIO) >> self.shift) as usize
    }

    #[inline]
    fn find(&self, key: u64, is_same: impl Fn(usize) -> bool) -> Option<u16> {
        let mut slot = self.home(key);
        loop {
            // A free slot holds an index past the end of `keys`.
            let index = *self.slots.get(slot)?;
            if *self.keys.get(usize::from(index))? == key && is_same(index.into()) {
                return Some(index);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
    }

    #[inline(never)]
    fn insert(&mut self, key: u64) -> Option<u16> {
        if self.len() == MOST_ENTRIES {
            return None;
        }
        self.keys.push(key);
        let mut unplaced = self.len() - 1;
        if self.len() * SLOTS_PER_ENTRY > self.slots.len() {
            self.slots = vec![FREE; (2 * self.slots.len()).max(LEAST_SLOTS)];
            (self.shift, unplaced) = (u64::BITS - self.slots.len().ilog2(), 0);
        }
        for index in unplaced..self.len() {
            let mut slot = self.home(self.keys[index]);
            while self.slots[slot] != FREE {
                slot = (slot + 1) & (self.slots.len() - 1);
            }
            self.slots[slot] = index as u16;
        }
        Some(self.len() as u16 - 1)
    }
}
