//! Reads gzip, zlib and Zstandard files: members, one after another, each with its own end and checksum.

use std::io::{self, BufRead, Read};

use flate2::{Decompress, FlushDecompress, Status};
use zstd::stream::raw::{self, DParameter, Operation};

use super::{Codec, damage};

pub(super) const INFLATE_BYTES: usize = 64 << 10;
/// The window that is always allowed, and enough for every level below `--ultra`, with the decoder's buffers.
pub(super) const ZSTD_BYTES: usize = (1 << LEAST_WINDOW_LOG) + (512 << 10);
const LEAST_WINDOW_LOG: u32 = 23;
const MOST_WINDOW_LOG: u32 = 27;
pub(super) const DEFLATE_WINDOW_LOG: u8 = 15;

enum Engine {
    Inflate(Decompress),
    Zstd(raw::Decoder<'static>),
}

/// What one call of a decompressor consumed and produced.
struct Progress {
    taken: usize,
    given: usize,
    member_ended: bool,
}

pub(super) struct MemberReader<R> {
    codec: Codec,
    source: R,
    window_log: u32,
    /// Made once the first bytes have been seen.
    engine: Option<Engine>,
    inside_member: bool,
}

impl<R: BufRead> MemberReader<R> {
    pub fn new(codec: Codec, source: R, memory_bytes: usize) -> Self {
        let window_log = memory_bytes.max(1).ilog2().clamp(LEAST_WINDOW_LOG, MOST_WINDOW_LOG);
        Self { codec, source, window_log, engine: None, inside_member: false }
    }

    /// Readies the engine for the next member, if there is one.
    fn begin_member(&mut self) -> io::Result<bool> {
        let head = self.source.fill_buf()?;
        match (head.first(), &self.engine) {
            (None, _) => return Ok(false),
            (Some(_), None) => self.codec.check_start(head)?,
            (Some(0), Some(_)) if self.codec == Codec::Gzip => return self.skip_padding().map(|()| false),
            (Some(_), Some(Engine::Zstd(_))) => return Ok(true),
            (Some(_), Some(Engine::Inflate(_))) => {}
        }
        self.engine = Some(match self.codec {
            Codec::Gzip => Engine::Inflate(Decompress::new_gzip(DEFLATE_WINDOW_LOG)),
            Codec::Deflate => Engine::Inflate(Decompress::new(true)),
            _ => {
                let mut decoder = raw::Decoder::new()?;
                decoder.set_parameter(DParameter::WindowLogMax(self.window_log))?;
                Engine::Zstd(decoder)
            }
        });
        Ok(true)
    }

    /// Tools that write whole records pad a gzip file with zeros, and `gzip` accepts that.
    fn skip_padding(&mut self) -> io::Result<()> {
        for byte in self.source.by_ref().bytes() {
            if byte? != 0 {
                return Err(self.codec.damaged("other data follows its end"));
            }
        }
        Ok(())
    }

    fn step(&mut self, out: &mut [u8]) -> io::Result<Progress> {
        let input = self.source.fill_buf()?;
        match self.engine.as_mut().expect("a member has begun") {
            Engine::Inflate(inflate) => {
                let (taken, given) = (inflate.total_in(), inflate.total_out());
                let status = inflate.decompress(input, out, FlushDecompress::None);
                let status = status.map_err(|error| {
                    self.codec.damaged(match error.message() {
                        Some("incorrect data check") if self.codec == Codec::Gzip => "its CRC is wrong",
                        Some("incorrect header check") => "other data follows its end",
                        message => message.unwrap_or("it cannot be decoded"),
                    })
                })?;
                Ok(Progress {
                    taken: (inflate.total_in() - taken) as usize,
                    given: (inflate.total_out() - given) as usize,
                    member_ended: status == Status::StreamEnd,
                })
            }
            Engine::Zstd(decoder) => match decoder.run_on_buffers(input, out) {
                Ok(status) => Ok(Progress {
                    taken: status.bytes_read,
                    given: status.bytes_written,
                    member_ended: status.remaining == 0,
                }),
                Err(error) if error.to_string().contains("too much memory") => Err(damage(format!(
                    "the zstd data needs a window of more than {} MiB: compress it without --long or --ultra{}",
                    1 << (self.window_log - 20),
                    if self.window_log < MOST_WINDOW_LOG { ", or raise --memory" } else { "" }
                ))),
                Err(error) => Err(self.codec.damaged(error)),
            },
        }
    }
}

impl<R: BufRead> Read for MemberReader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while !out.is_empty() && (self.inside_member || self.begin_member()?) {
            self.inside_member = true;
            let progress = self.step(out)?;
            self.source.consume(progress.taken);
            self.inside_member = !progress.member_ended;
            if progress.given > 0 {
                return Ok(progress.given);
            }
            if progress.taken == 0 && self.inside_member {
                return Err(self.codec.cut_short());
            }
        }
        Ok(0)
    }
}
