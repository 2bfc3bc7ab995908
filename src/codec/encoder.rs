//! Writes compressed files, on several threads.
//!
//! The data is cut into pieces of a fixed size, and each is compressed alone, so the bytes depend neither on the
//! threads nor on the sizes of the writes. A piece of Zstandard, Snappy or LZ4 is a whole member. Those of
//! gzip, zlib and bzip2 are stretches of one stream, since many readers stop after the first member.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::thread::JoinHandle;

use flate2::{Compress, Compression, FlushCompress};

use super::bzip2::splice::{self, Splicer};
use super::{Codec, framing};

const PIECE_BYTES: usize = 512 << 10;
const BZIP2_STATE_BYTES: usize = 7600 << 10;
const OTHER_STATE_BYTES: usize = 1 << 20;
/// Less than this hardly shrinks, and a SequenceFile may compress millions of such values one by one.
const STORED_BYTES: usize = 128;
const LAST_STORED_BLOCK: u8 = 1;
/// Hadoop's default.
const ZSTD_LEVEL: i32 = 3;

/// Deflate, with no name and no time, from an unknown system.
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// Deflate with a window of 32 KiB, at the default level.
const ZLIB_HEADER: [u8; 2] = [0x78, 0x9c];

fn piece_bytes(codec: Codec) -> usize {
    if codec == Codec::Bzip2 { splice::BLOCK_BYTES } else { PIECE_BYTES }
}

/// Each thread holds a piece, its compressed form and a compressor, and one more piece is being filled.
pub(super) fn memory_bytes(codec: Codec, threads: usize) -> usize {
    let state_bytes = if codec == Codec::Bzip2 { BZIP2_STATE_BYTES } else { OTHER_STATE_BYTES };
    piece_bytes(codec) + threads.max(1) * (2 * piece_bytes(codec) + state_bytes)
}

/// A compressing writer. Its output is whole only after [`finish`](Self::finish).
pub(crate) struct Encoder<W> {
    codec: Codec,
    sink: W,
    threads: usize,
    piece: Vec<u8>,
    /// The pieces that are being compressed, oldest first.
    compressing: VecDeque<JoinHandle<io::Result<Vec<u8>>>>,
    /// The length and checksum of the pieces before the present one.
    plain_len: u64,
    checksum: u32,
    splicer: Splicer,
}

impl<W: Write> Encoder<W> {
    pub(super) fn new(codec: Codec, sink: W, threads: usize) -> Self {
        let checksum = if codec == Codec::Deflate { ADLER_START } else { 0 };
        let (piece, compressing, splicer) = Default::default();
        Self { codec, sink, threads, piece, compressing, plain_len: 0, checksum, splicer }
    }

    /// Ends the data, and gives back the sink, not yet flushed.
    pub fn finish(mut self) -> io::Result<W> {
        let piece = self.take_piece()?;
        let last = compress(self.codec, &piece, FlushCompress::Finish)?;
        self.write_compressed(0)?;
        self.write_piece(&last)?;
        match self.codec {
            Codec::Gzip => {
                self.sink.write_all(&self.checksum.to_le_bytes())?;
                self.sink.write_all(&(self.plain_len as u32).to_le_bytes())?;
            }
            Codec::Deflate => self.sink.write_all(&self.checksum.to_be_bytes())?,
            Codec::Bzip2 => self.sink.write_all(&self.splicer.finish())?,
            _ => {}
        }
        Ok(self.sink)
    }

    /// Takes the present piece into account, and writes the header before the first.
    fn take_piece(&mut self) -> io::Result<Vec<u8>> {
        let piece = std::mem::take(&mut self.piece);
        let header: &[u8] = match self.codec {
            Codec::Gzip => {
                let mut crc = crc32fast::Hasher::new_with_initial(self.checksum);
                crc.update(&piece);
                self.checksum = crc.finalize();
                &GZIP_HEADER
            }
            Codec::Deflate => {
                self.checksum = adler32(self.checksum, &piece);
                &ZLIB_HEADER
            }
            Codec::Bzip2 => splice::HEADER,
            _ => &[],
        };
        if self.plain_len == 0 {
            self.sink.write_all(header)?;
        }
        self.plain_len += piece.len() as u64;
        Ok(piece)
    }

    fn send_piece(&mut self) -> io::Result<()> {
        let (codec, piece) = (self.codec, self.take_piece()?);
        let piece = std::sync::Arc::new(piece);
        let work = move || compress(codec, &piece, FlushCompress::Sync);
        self.write_compressed(self.threads.saturating_sub(1))?;
        let start = || std::thread::Builder::new().name("compress".into()).spawn(work.clone()).ok();
        if let Some(thread) = (self.threads > 1).then(start).flatten() {
            self.compressing.push_back(thread);
        } else {
            self.write_compressed(0)?;
            self.write_piece(&work()?)?;
        }
        drop(work);
        self.piece.reserve_exact(piece_bytes(codec));
        Ok(())
    }

    /// Waits for the oldest pieces and writes them, until only `left` are being compressed.
    fn write_compressed(&mut self, left: usize) -> io::Result<()> {
        while self.compressing.len() > left
            && let Some(thread) = self.compressing.pop_front()
        {
            let compressed = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            self.write_piece(&compressed)?;
        }
        Ok(())
    }

    fn write_piece(&mut self, compressed: &[u8]) -> io::Result<()> {
        match self.codec {
            Codec::Bzip2 => self.sink.write_all(&self.splicer.add(compressed)),
            _ => self.sink.write_all(compressed),
        }
    }
}

impl<W: Write> Write for Encoder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.piece.len() == piece_bytes(self.codec) && !bytes.is_empty() {
            self.send_piece()?;
        }
        let len = bytes.len().min(piece_bytes(self.codec) - self.piece.len());
        self.piece.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    /// Flushes the sink only: ending a piece early would change the bytes.
    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

/// Compresses one piece. `flush` says whether a deflate stream ends with it.
fn compress(codec: Codec, plain: &[u8], flush: FlushCompress) -> io::Result<Vec<u8>> {
    match codec {
        Codec::Gzip | Codec::Deflate if plain.len() < STORED_BYTES && flush == FlushCompress::Finish => {
            let len = plain.len() as u16;
            Ok([&[LAST_STORED_BLOCK][..], &len.to_le_bytes(), &(!len).to_le_bytes(), plain].concat())
        }
        Codec::Gzip | Codec::Deflate => {
            // zlib's bound for data that does not shrink, and the mark that ends a piece.
            let mut compressed = Vec::with_capacity(plain.len() + plain.len() / 8 + 64);
            let mut deflate = Compress::new(Compression::default(), false);
            deflate.compress_vec(plain, &mut compressed, flush)?;
            assert!(compressed.len() < compressed.capacity(), "deflate keeps to its bound");
            Ok(compressed)
        }
        Codec::Bzip2 => {
            let mut encoder = ::bzip2::write::BzEncoder::new(Vec::new(), ::bzip2::Compression::best());
            encoder.write_all(plain)?;
            encoder.finish()
        }
        Codec::Zstd => {
            let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
            compressor.include_checksum(true)?;
            compressor.compress(plain)
        }
        Codec::Snappy | Codec::Lz4 => framing::compress(codec, plain),
    }
}

const ADLER_START: u32 = 1;

/// Continues zlib's checksum, which `flate2` keeps to itself.
fn adler32(checksum: u32, bytes: &[u8]) -> u32 {
    const MODULUS: u32 = 65521;
    /// The most bytes whose sums fit 32 bits.
    const RUN_BYTES: usize = 5552;
    let (mut sum, mut sum_of_sums) = (checksum & 0xffff, checksum >> 16);
    for run in bytes.chunks(RUN_BYTES) {
        for &byte in run {
            sum += u32::from(byte);
            sum_of_sums += sum;
        }
        (sum, sum_of_sums) = (sum % MODULUS, sum_of_sums % MODULUS);
    }
    sum_of_sums << 16 | sum
}
