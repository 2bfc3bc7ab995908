//! Decodes the DELTA encodings: integers by their differences, and text by its lengths and shared prefixes.
//!
//! ```text
//! integers = values a block  miniblocks a block  count  first value  block*       (varints)
//! block    = least difference(varint)  width(u8) of each miniblock  miniblock*    (packed, low bits first)
//! text     = [integers: prefix lengths]  integers: suffix lengths  suffixes
//! ```

use std::sync::Arc;
use std::vec;

use anyhow::{Context, Result, ensure};

use super::page_buffer::{CUT_SHORT, PageBuffer};
use crate::table::{BATCH_BYTES, Texts};

const DAMAGED: &str = "a DELTA encoding is damaged";
/// This many values fill whole bytes at any bit width, and every miniblock holds a multiple of it.
const GROUP: usize = 32;
const MOST_WIDTH: usize = 64;
const MOST_BLOCK_VALUES: u64 = 1 << 20;

pub(super) struct DeltaIntegers {
    bytes: PageBuffer,
    miniblocks: usize,
    miniblock_groups: usize,
    /// How many values are not yet in `decoded`.
    left: u64,
    last: i64,
    least_difference: i64,
    widths: vec::IntoIter<u8>,
    width: usize,
    groups_left: usize,
    decoded: Vec<i64>,
}

impl DeltaIntegers {
    pub fn new(mut bytes: PageBuffer) -> Result<Self> {
        let (block, miniblocks, count) = (bytes.varint()?, bytes.varint()?, bytes.varint()?);
        let is_sound = (1..=MOST_BLOCK_VALUES).contains(&block)
            && (1..=block).contains(&miniblocks)
            && block % (miniblocks * GROUP as u64) == 0;
        ensure!(is_sound, DAMAGED);
        let last = bytes.signed_varint()?;
        Ok(Self {
            bytes,
            miniblocks: miniblocks as usize,
            miniblock_groups: (block / miniblocks) as usize / GROUP,
            left: count.saturating_sub(1),
            last,
            least_difference: 0,
            widths: Vec::new().into_iter(),
            width: 0,
            groups_left: 0,
            decoded: if count > 0 { vec![last] } else { Vec::new() },
        })
    }

    /// The next `count` values. For a column of 32 bits, only the low ones count.
    pub fn read(&mut self, count: usize) -> Result<Vec<i64>> {
        self.decoded.reserve(count + GROUP);
        while self.decoded.len() < count {
            self.decode_group()?;
        }
        let rest = self.decoded.split_off(count);
        Ok(std::mem::replace(&mut self.decoded, rest))
    }

    fn decode_group(&mut self) -> Result<()> {
        ensure!(self.left > 0, CUT_SHORT);
        if self.groups_left == 0 {
            if self.widths.len() == 0 {
                self.least_difference = self.bytes.signed_varint()?;
                self.widths = Vec::from(self.bytes.take(self.miniblocks)?).into_iter();
            }
            self.width = self.widths.next().expect("a block has miniblocks").into();
            ensure!(self.width <= MOST_WIDTH, DAMAGED);
            self.groups_left = self.miniblock_groups;
        }
        let (width, count) = (self.width, self.left.min(GROUP as u64) as usize);
        // Some writers leave out the padding after the last value.
        let len = (GROUP * width / 8).min(self.bytes.len() as usize);
        ensure!(len * 8 >= count * width, CUT_SHORT);
        let mut packed = [0; GROUP * MOST_WIDTH / 8 + size_of::<u128>()];
        packed[..len].copy_from_slice(self.bytes.take(len)?);
        let (mask, least, mut last) = ((1u128 << width) - 1, self.least_difference, self.last);
        self.decoded.extend((0..count).map(|index| {
            let word = packed[index * width / 8..].first_chunk().expect("there is slack");
            let difference = (u128::from_le_bytes(*word) >> (index * width % 8) & mask) as i64;
            last = last.wrapping_add(least).wrapping_add(difference);
            last
        }));
        (self.last, self.left, self.groups_left) = (last, self.left - count as u64, self.groups_left - 1);
        Ok(())
    }
}

/// All the lengths at the start of `bytes`, and what follows them.
fn lengths(bytes: PageBuffer) -> Result<(vec::IntoIter<u32>, PageBuffer)> {
    let mut decoder = DeltaIntegers::new(bytes)?;
    let count = decoder.left as usize + decoder.decoded.len();
    decoder.bytes.limits.admit("a page's list of lengths", count.saturating_mul(size_of::<u32>()))?;
    let mut lengths = Vec::new();
    while lengths.len() < count {
        let some = decoder.read((count - lengths.len()).min(GROUP * GROUP))?;
        lengths.extend(some.into_iter().map(|len| len as u32));
    }
    let padding = decoder.groups_left * GROUP * decoder.width / 8;
    decoder.bytes.take(padding.min(decoder.bytes.len() as usize))?;
    Ok((lengths.into_iter(), decoder.bytes))
}

pub(super) struct DeltaTexts {
    prefixes: Option<vec::IntoIter<u32>>,
    suffixes: vec::IntoIter<u32>,
    bytes: PageBuffer,
    last: Vec<u8>,
}

impl DeltaTexts {
    pub fn new(bytes: PageBuffer, has_prefixes: bool) -> Result<Self> {
        let (prefixes, bytes) = match has_prefixes {
            true => lengths(bytes).map(|(prefixes, rest)| (Some(prefixes), rest))?,
            false => (None, bytes),
        };
        let (suffixes, bytes) = lengths(bytes)?;
        Ok(Self { prefixes, suffixes, bytes, last: Vec::new() })
    }

    /// The next `count` values, or fewer if they are long.
    pub fn read(&mut self, count: usize) -> Result<Texts> {
        let (mut bytes, mut spans) = (std::mem::take(&mut self.last), Vec::with_capacity(count));
        let (mut last, most_bytes) = (0..bytes.len(), bytes.len() + BATCH_BYTES);
        while spans.len() < count && bytes.len() < most_bytes {
            let prefix = self.prefixes.as_mut().map_or(Some(0), Iterator::next).context(CUT_SHORT)? as usize;
            let (start, suffix) = (bytes.len(), self.suffixes.next().context(CUT_SHORT)? as usize);
            ensure!(prefix <= last.len(), DAMAGED);
            self.bytes.limits.admit("a value", prefix + suffix)?;
            bytes.extend_from_within(last.start..last.start + prefix);
            bytes.extend_from_slice(self.bytes.take(suffix)?);
            last = start..bytes.len();
            spans.push((start as u32, bytes.len() as u32));
        }
        self.last = bytes[last].to_vec();
        Ok(Texts { bytes: Arc::new(bytes), spans })
    }
}
