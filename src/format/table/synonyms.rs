//! Finds one number or moment that a column of text spells in two ways, as `1` and `01`, so that it groups as two.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use super::padding::unpadded;
use super::times::iso_timestamp;

const SPELLING_BITS: u32 = 16;

/// For each value, the hash of its meaning above that of its spelling.
#[derive(Clone, Default)]
pub(super) struct Synonyms(Vec<u64>);

impl Synonyms {
    #[inline]
    pub fn add_number(&mut self, text: &[u8]) {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        self.add((digits.len() < text.len(), unpadded(digits)), text);
    }

    pub fn add_time(&mut self, text: &[u8]) {
        if let Some(moment) = iso_timestamp(text.trim_ascii()) {
            self.add(moment, text);
        }
    }

    #[inline]
    fn add(&mut self, meaning: impl Hash, text: &[u8]) {
        let hasher = FixedState::default();
        let entry =
            hasher.hash_one(meaning) << SPELLING_BITS | hasher.hash_one(text) >> (u64::BITS - SPELLING_BITS);
        if self.0.last() != Some(&entry) {
            self.0.push(entry);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// Whether all its values are the same, and it has some.
    pub fn are_one(&self) -> bool {
        self.0.first().is_some_and(|first| self.0.iter().all(|entry| entry == first))
    }

    pub fn any(&self) -> bool {
        let mut entries = self.0.clone();
        entries.sort_unstable();
        entries
            .windows(2)
            .any(|pair| pair[0] != pair[1] && pair[0] >> SPELLING_BITS == pair[1] >> SPELLING_BITS)
    }
}
