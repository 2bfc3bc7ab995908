//! The codecs that pages can be written in.

use std::io::Write;

use anyhow::Result;
use parquet::basic::CompressionCodec;

use crate::api::{Config, Key, usage};
use crate::codec::Codec;

pub(super) const COMPRESSION: Key = Key::new(
    "parquet.compression",
    "snappy",
    "The codec of Parquet's pages: snappy, zstd, gzip, lz4 or uncompressed.",
);
const ZSTD_LEVEL: i32 = 3;

#[derive(Clone, Copy)]
pub(super) struct Compression(pub CompressionCodec);

impl Compression {
    /// Picks the codec by `parquet.compression`, or else by Hadoop's `codec`.
    pub fn new(config: &Config, codec: Option<Codec>) -> Result<Self> {
        let given = config.get::<String>(COMPRESSION.name)?;
        let name = given.as_deref().or(codec.map(Codec::name)).unwrap_or(COMPRESSION.default);
        Ok(Self(match name.trim().to_ascii_lowercase().as_str() {
            "snappy" => CompressionCodec::SNAPPY,
            "zstd" => CompressionCodec::ZSTD,
            "gzip" | "deflate" => CompressionCodec::GZIP,
            "lz4" | "lz4_raw" => CompressionCodec::LZ4_RAW,
            "uncompressed" | "none" => CompressionCodec::UNCOMPRESSED,
            _ => {
                let key = COMPRESSION.name;
                return Err(usage!(
                    "Parquet is not written in {name}: set {key} to snappy, zstd, gzip, lz4 or uncompressed"
                ));
            }
        }))
    }
}

/// Compresses the pages of one file.
pub(super) struct Compressor {
    pub codec: CompressionCodec,
    snappy: snap::raw::Encoder,
}

impl Compressor {
    pub fn new(Compression(codec): Compression) -> Self {
        Self { codec, snappy: snap::raw::Encoder::new() }
    }

    pub fn compress(&mut self, page: &[u8]) -> Result<Vec<u8>> {
        Ok(match self.codec {
            CompressionCodec::SNAPPY => self.snappy.compress_vec(page)?,
            CompressionCodec::ZSTD => zstd::bulk::compress(page, ZSTD_LEVEL)?,
            CompressionCodec::LZ4_RAW => lz4_flex::block::compress(page),
            CompressionCodec::GZIP => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(page)?;
                encoder.finish()?
            }
            _ => page.to_vec(),
        })
    }
}
