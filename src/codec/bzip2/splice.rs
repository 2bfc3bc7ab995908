//! Joins blocks that were compressed in parallel into one bzip2 stream, because Hadoop 2 reads only a file's first
//! stream.

use super::chain::CrcShare;
use super::split::{self, END_MARKER};

/// The most plain bytes that always fit one block, though runs of four bytes grow to five.
pub(crate) const BLOCK_BYTES: usize = 719_000;
/// Level 9.
pub(crate) const HEADER: &[u8] = b"BZh9";
const MARKER_BITS: usize = split::MARKER_BITS as usize;
const CRC_BITS: usize = 32;

/// The stream so far. Blocks end at any bit, so up to seven bits wait for the next one.
#[derive(Default)]
pub(crate) struct Splicer {
    /// In the low end.
    bits: u64,
    bit_count: usize,
    crc: CrcShare,
}

impl Splicer {
    /// The next bytes of the joined stream, given a whole stream of one block or none.
    pub fn add(&mut self, stream: &[u8]) -> Vec<u8> {
        let body = &stream[HEADER.len()..];
        let tail = body.iter().skip(body.len().saturating_sub(16));
        let tail = tail.fold(0u128, |tail, &byte| tail << 8 | u128::from(byte));
        let is_padding =
            |&bits: &usize| (tail >> (bits + CRC_BITS)) as u64 & ((1 << MARKER_BITS) - 1) == END_MARKER;
        let padding = (0..8).find(is_padding).expect("a stream ends with its marker");
        let block_bits = 8 * body.len() - padding - CRC_BITS - MARKER_BITS;
        let mut out = Vec::with_capacity(body.len());
        if block_bits > 0 {
            // The CRC of a stream of one block is that block's.
            self.crc = self.crc.then(CrcShare::of_block((tail >> padding) as u32));
            let (bytes, odd_bits) = (block_bits / 8, block_bits % 8);
            body[..bytes].iter().for_each(|&byte| self.push(byte.into(), 8, &mut out));
            self.push(u64::from(body[bytes]) >> (8 - odd_bits), odd_bits, &mut out);
        }
        out
    }

    /// The last bytes of the joined stream.
    pub fn finish(mut self) -> Vec<u8> {
        let mut out = Vec::new();
        self.push(END_MARKER, MARKER_BITS, &mut out);
        self.push(self.crc.crc.into(), CRC_BITS, &mut out);
        self.push(0, 7, &mut out);
        out
    }

    fn push(&mut self, bits: u64, count: usize, out: &mut Vec<u8>) {
        self.bits = self.bits << count | bits;
        self.bit_count += count;
        while self.bit_count >= 8 {
            self.bit_count -= 8;
            out.push((self.bits >> self.bit_count) as u8);
        }
    }
}
