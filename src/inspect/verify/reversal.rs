//! Gives each key's values from the last to the first. Keys keep their order, so a secondary sort holds.

use std::iter::Peekable;

use anyhow::Result;

use crate::api::Config;
use crate::shuffle::OwnedRecord;
use crate::storage::SpillFile;

/// More than this of one key's values goes to disk.
const HELD_BYTES: usize = 256 << 10;

pub(super) struct Reversal<I: Iterator> {
    records: Peekable<I>,
    /// The first of the key that is being given.
    first: Option<OwnedRecord>,
    stack: Stack,
}

impl<I: Iterator<Item = Result<OwnedRecord>>> Reversal<I> {
    pub fn new(records: I, config: Config) -> Self {
        let stack = Stack { config, top: Vec::new(), file: None, ends: Vec::new() };
        Self { records: records.peekable(), first: None, stack }
    }

    fn step(&mut self) -> Result<Option<OwnedRecord>> {
        if self.first.is_none() {
            let Some(first) = self.records.next().transpose()? else { return Ok(None) };
            while let Some(next) =
                self.records.next_if(|next| next.as_ref().is_ok_and(|next| next.key == first.key))
            {
                self.stack.push(&next?.value)?;
            }
            self.first = Some(first);
        }
        Ok(match (self.stack.pop()?, &self.first) {
            (Some(value), Some(first)) => {
                Some(OwnedRecord { partition: first.partition, key: first.key.clone(), value })
            }
            _ => self.first.take(),
        })
    }
}

impl<I: Iterator<Item = Result<OwnedRecord>>> Iterator for Reversal<I> {
    type Item = Result<OwnedRecord>;

    fn next(&mut self) -> Option<Self::Item> {
        self.step().transpose()
    }
}

/// Values, each followed by its length in 32 native bits.
struct Stack {
    config: Config,
    top: Vec<u8>,
    file: Option<SpillFile>,
    /// Where each earlier top ends in the file.
    ends: Vec<u64>,
}

impl Stack {
    fn end(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    fn push(&mut self, value: &[u8]) -> Result<()> {
        if self.top.len() >= HELD_BYTES {
            let start = self.end();
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(SpillFile::new(&self.config)?),
            };
            file.write_all_at(&self.top, start)?;
            self.ends.push(start + self.top.len() as u64);
            self.top.clear();
        }
        self.top.extend_from_slice(value);
        self.top.extend((value.len() as u32).to_ne_bytes());
        Ok(())
    }

    fn pop(&mut self) -> Result<Option<Vec<u8>>> {
        if self.top.is_empty()
            && let (Some(end), Some(file)) = (self.ends.pop(), &self.file)
        {
            let start = self.end();
            self.top.resize((end - start) as usize, 0);
            file.read_exact_at(&mut self.top, start)?;
        }
        let Some((rest, len)) = self.top.split_last_chunk() else { return Ok(None) };
        let start = rest.len() - u32::from_ne_bytes(*len) as usize;
        let value = rest[start..].to_vec();
        self.top.truncate(start);
        Ok(Some(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_with_more_values_than_are_held_is_reversed_too() {
        let record = |key: u8, value: u32| OwnedRecord {
            partition: 0,
            key: vec![key],
            value: value.to_string().into(),
        };
        let counts = [(1, 100_000), (2, 1), (3, 70_000)];
        let records =
            counts.iter().flat_map(|&(key, count)| (0..count).map(move |value| Ok(record(key, value))));
        let expected =
            counts.iter().flat_map(|&(key, count)| (0..count).rev().map(move |value| record(key, value)));
        let pair = |record: OwnedRecord| (record.key, record.value);
        assert!(
            Reversal::new(records, Config::new()).map(|record| pair(record.unwrap())).eq(expected.map(pair))
        );
    }
}
