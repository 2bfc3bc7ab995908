//! Hadoop's framing of Snappy and LZ4, which has no magic number and no checksum.
//!
//! ```text
//! file  = block*
//! block = plain length(u32)  chunk* until that length is reached
//! chunk = compressed length(u32)  a raw Snappy or LZ4 block
//! ```
//!
//! Numbers are big-endian. An empty block is not the end of the file, though Hadoop takes it so.

use std::io::{self, BufRead, Read};

use super::{Codec, damage};

/// What we put in a chunk. Compressed, it fits the 256 KiB buffers of Hadoop's readers.
const CHUNK_BYTES: usize = 128 << 10;
/// The largest chunk that we read, compressed or plain: 32 times Hadoop's default.
const MAX_CHUNK_BYTES: usize = 8 << 20;
/// Two buffers for chunks of Hadoop's default size.
pub(super) const READER_BYTES: usize = 512 << 10;
/// The most plain bytes that one byte of LZ4 stands for.
const LZ4_MAX_RATIO: usize = 255;
/// How the files of the `lz4` and `snzip` commands begin.
const STANDARD_MAGICS: [&[u8]; 2] = [b"\x04\x22\x4d\x18", b"\xff\x06\x00\x00sNaPpY"];

/// Frames `plain` as blocks of one chunk each.
pub(super) fn compress(codec: Codec, plain: &[u8]) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    if plain.is_empty() {
        out.extend(0u32.to_be_bytes());
    }
    for chunk in plain.chunks(CHUNK_BYTES) {
        let compressed = match codec {
            Codec::Snappy => snap::raw::Encoder::new().compress_vec(chunk)?,
            _ => lz4_flex::block::compress(chunk),
        };
        out.extend((chunk.len() as u32).to_be_bytes());
        out.extend((compressed.len() as u32).to_be_bytes());
        out.extend(compressed);
    }
    Ok(out)
}

pub(super) struct FrameReader<R> {
    codec: Codec,
    source: R,
    has_begun: bool,
    /// How many decompressed bytes the current block's remaining chunks must still give.
    owed: usize,
    compressed: Vec<u8>,
    plain: Vec<u8>,
    unread: std::ops::Range<usize>,
}

impl<R: BufRead> FrameReader<R> {
    pub fn new(codec: Codec, source: R) -> Self {
        Self {
            codec,
            source,
            has_begun: false,
            owed: 0,
            compressed: Vec::new(),
            plain: Vec::new(),
            unread: 0..0,
        }
    }

    fn check_start(&mut self) -> io::Result<()> {
        let head = self.source.fill_buf()?;
        if STANDARD_MAGICS.iter().any(|magic| head.starts_with(magic)) {
            return Err(damage(format!(
                "the content is a standard frame, not Hadoop's framing of {}: unpack it first",
                self.codec.name()
            )));
        }
        self.codec.check_start(head)
    }

    /// Reads `len` bytes into `compressed`, which grows only as they arrive.
    fn read_compressed(&mut self, len: usize) -> io::Result<()> {
        self.compressed.clear();
        if self.source.by_ref().take(len as u64).read_to_end(&mut self.compressed)? < len {
            return Err(self.codec.cut_short());
        }
        Ok(())
    }

    fn read_length(&mut self) -> io::Result<usize> {
        self.read_compressed(4)?;
        Ok(u32::from_be_bytes(self.compressed[..].try_into().expect("four bytes were read")) as usize)
    }

    fn read_chunk(&mut self) -> io::Result<()> {
        let codec = self.codec;
        let compressed_len = self.read_length()?;
        if compressed_len > MAX_CHUNK_BYTES {
            return Err(damage(format!(
                "the content is not {} in Hadoop's framing, or is damaged: it claims a chunk of {compressed_len} bytes",
                codec.name()
            )));
        }
        self.read_compressed(compressed_len)?;
        let room = self.owed.min(MAX_CHUNK_BYTES).min(compressed_len * LZ4_MAX_RATIO);
        if self.plain.len() < room {
            // A new zeroed vector takes no resident memory until it is written.
            self.plain = vec![0; room];
        }
        let plain = &mut self.plain[..room];
        let len = match codec {
            Codec::Snappy => {
                snap::raw::Decoder::new().decompress(&self.compressed, plain).map_err(|e| codec.damaged(e))
            }
            _ => lz4_flex::block::decompress_into(&self.compressed, plain).map_err(|e| codec.damaged(e)),
        }?;
        self.owed -= len;
        self.unread = 0..len;
        Ok(())
    }
}

impl<R: BufRead> Read for FrameReader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if !self.has_begun {
            self.check_start()?;
            self.has_begun = true;
        }
        while self.unread.is_empty() {
            if self.owed > 0 {
                self.read_chunk()?;
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.owed = self.read_length()?;
            }
        }
        let len = (&self.plain[self.unread.clone()]).read(out)?;
        self.unread.start += len;
        Ok(len)
    }
}
