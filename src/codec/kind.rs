//! The codecs: their names, their extensions, and how their files begin.

use std::io;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::damage;
use crate::api::{Config, Key, usage};

pub(crate) const COMPRESS: Key =
    Key::new("mapreduce.output.fileoutputformat.compress", "false", "Compress the output.");
const COMPRESS_CODEC: Key = Key::new(
    "mapreduce.output.fileoutputformat.compress.codec",
    "deflate",
    "The output's codec: gzip, bzip2, deflate, zstd, snappy, lz4, or Hadoop's class name.",
);
pub(crate) const KEYS: &[Key] = &[COMPRESS, COMPRESS_CODEC];

const CLASS_PACKAGE: &str = "org.apache.hadoop.io.compress.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Codec {
    Gzip,
    Bzip2,
    /// A zlib stream, as Hadoop's `DefaultCodec` writes.
    Deflate,
    Zstd,
    Snappy,
    Lz4,
}

impl Codec {
    pub const ALL: [Self; 6] = [Self::Gzip, Self::Bzip2, Self::Deflate, Self::Zstd, Self::Snappy, Self::Lz4];

    /// What [`Self::of_magic`] needs.
    pub const MAGIC_BYTES: u64 = 10;

    /// The short name, the extension and Hadoop's class.
    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Gzip => ("gzip", ".gz", "org.apache.hadoop.io.compress.GzipCodec"),
            Self::Bzip2 => ("bzip2", ".bz2", "org.apache.hadoop.io.compress.BZip2Codec"),
            Self::Deflate => ("deflate", ".deflate", "org.apache.hadoop.io.compress.DefaultCodec"),
            Self::Zstd => ("zstd", ".zst", "org.apache.hadoop.io.compress.ZStandardCodec"),
            Self::Snappy => ("snappy", ".snappy", "org.apache.hadoop.io.compress.SnappyCodec"),
            Self::Lz4 => ("lz4", ".lz4", "org.apache.hadoop.io.compress.Lz4Codec"),
        }
    }

    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// The extension of its files, with the dot.
    pub fn extension(self) -> &'static str {
        self.names().1
    }

    /// The full name of Hadoop's class.
    pub fn class(self) -> &'static str {
        self.names().2
    }

    /// The codec that a file's name calls for, in any case.
    pub fn of_file(name: &str) -> Option<Self> {
        let extension = &name[name.rfind('.')?..];
        Self::ALL.into_iter().find(|codec| codec.extension().eq_ignore_ascii_case(extension))
    }

    /// The codec with this short name, extension or class.
    pub fn named(name: &str) -> Result<Self> {
        fn stem(name: &str) -> String {
            let name = name.trim().trim_start_matches(CLASS_PACKAGE).trim_start_matches('.');
            name.to_ascii_lowercase().trim_end_matches("codec").to_owned()
        }
        let wanted = stem(name);
        let is_called =
            |codec: &Self| [codec.name(), codec.extension(), codec.class()].map(stem).contains(&wanted);
        Self::ALL.into_iter().find(is_called).ok_or_else(|| {
            usage!(
                "unknown codec `{name}`: use {}, or Hadoop's class for one",
                Self::ALL.map(Self::name).join(", ")
            )
        })
    }

    /// The codec that a job's output is to have, if any.
    pub fn of_output(config: &Config) -> Result<Option<Self>> {
        if !config.read::<bool>(&COMPRESS)? {
            return Ok(None);
        }
        Self::named(&config.read::<String>(&COMPRESS_CODEC)?).context(COMPRESS_CODEC.name).map(Some)
    }

    /// The codec that a file's first ten bytes show, where no text would begin so.
    pub fn of_magic(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] => {
                (rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90")).then_some(Self::Bzip2)
            }
            [0x78, 0x9c, ..] => Some(Self::Deflate),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Refuses a file whose first bytes cannot begin this codec's data, and says what it is instead.
    pub(super) fn check_start(self, head: &[u8]) -> io::Result<()> {
        let other = Self::of_magic(head).filter(|&other| other != self);
        let fits = match (self, head) {
            (Self::Gzip, &[first, second, ..]) => [first, second] == [0x1f, 0x8b],
            (Self::Bzip2, _) => head.starts_with(b"BZ"),
            (Self::Deflate, &[method, flags, ..]) => {
                method % 16 == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31)
            }
            // A file may also begin with a frame that is to be skipped.
            (Self::Zstd, &[first, second, ..]) => {
                matches!([first, second], [0x28, 0xb5] | [0x50..=0x5f, 0x2a])
            }
            _ => other.is_none(),
        };
        match other {
            _ if fits => Ok(()),
            Some(other) => Err(damage(format!(
                "the content is not {} but {}: give the file the ending {}",
                self.name(),
                other.name(),
                other.extension()
            ))),
            None => Err(damage(format!(
                "the content is not {}: it is damaged, or should not have the ending {}",
                self.name(),
                self.extension()
            ))),
        }
    }

    pub(super) fn cut_short(self) -> io::Error {
        damage(format!("the {} data is cut short: unexpected end of file", self.name()))
    }

    pub(super) fn damaged(self, why: impl std::fmt::Display) -> io::Error {
        damage(format!("the {} data is damaged: {why}", self.name()))
    }
}
