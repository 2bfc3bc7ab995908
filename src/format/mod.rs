//! The file formats: a folder for each, with its reader and its writer.
//!
//! [`split`] lies below them all. It opens a part of a file and shows its bytes to a reader.

pub(crate) mod csv;
pub(crate) mod json;
pub(crate) mod origin;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
mod registry;
pub(crate) mod sequence;
pub(crate) mod split;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod writer;

pub(crate) use self::csv::CSV_KEYS;
pub use self::csv::{Column, Csv, FromCell, Row};
#[cfg(feature = "sql")]
pub(crate) use self::csv::{NumberReader, ParseFailure, is_missing_text};
#[cfg(feature = "sql")]
pub(crate) use registry::{PARQUET_MAGIC, named};
pub use sequence::{FromSequence, SequenceInput};
#[cfg(feature = "sql")]
pub(crate) use split::reading::SPLIT_MIN;
pub(crate) use split::reading::{FORMAT_KEYS, KEYS, RECORD_MAX, SPLIT_MAX, SplitPolicy, SplitSize};
pub use split::{Cutting, InputFormat, Split};
pub(crate) use split::{
    Delimiter, LongRecords, ReadOptions, RecordObserver, SplitReport, SplitSpec, Start, Stop, each_position,
};
pub use text::Lines;
