//! An open split: the part of a file that one task reads, decompressed, and what the task counts in it.
//!
//! Every record is read exactly once at any split size, by Hadoop's rule: a split owns the records
//! that start in `(start, end]`, and a file's first split also owns the one at offset 0.

mod cutting;
pub(crate) mod delimiter;
mod file_metadata;
mod input_format;
mod long_records;
mod magic;
pub(crate) mod memory;
pub(crate) mod named;
mod observer;
mod open;
pub(crate) mod partition;
mod piece;
mod positions;
mod read_ahead;
mod read_buffer;
pub(crate) mod reading;
pub(crate) mod rejected;
mod sample;
pub(crate) mod spec;
pub(crate) mod stats;
pub(crate) mod stream;

pub use cutting::Cutting;
pub(crate) use cutting::Stop;
pub(crate) use delimiter::Delimiter;
pub(crate) use file_metadata::FileMetadata;
pub use input_format::InputFormat;
pub(crate) use long_records::LongRecords;
pub(crate) use magic::{
    HEAD_BYTES as MAGIC_BYTES, is_binary, is_parquet_file, is_sequence_file, other_format,
};
pub(crate) use observer::RecordObserver;
pub use open::Split;
pub(crate) use open::{SplitReport, Start};
pub(crate) use piece::Piece;
pub(crate) use positions::each_position;
pub(crate) use reading::ReadOptions;
pub(crate) use sample::samples;
pub(crate) use spec::SplitSpec;
