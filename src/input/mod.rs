//! Input: from files to the records that mappers see.
//!
//! [`plan`] cuts files into splits. A task opens one as a [`Split`], and an [`InputFormat`] turns
//! its bytes into records. What the task found is provisional until the [`Ledger`] has held it
//! against the split before it.
//!
//! Every record is read exactly once at any split size, by Hadoop's rule: a split owns the records
//! that start in `(start, end]`, and a file's first split also owns the one at offset 0.

mod csv;
mod delimiter;
mod edges;
mod follower;
mod format;
mod ledger;
mod lines;
mod long_records;
mod magic;
mod plan;
mod positions;
mod read_ahead;
mod reading;
mod rejected;
mod sequence;
mod simd;
mod spec;
mod split;
mod stream;
mod tally;
#[cfg(test)]
mod tests;
mod window;

pub(crate) use self::csv::CSV_KEYS;
pub use self::csv::{Column, Csv, FromCell, Row};
#[cfg(feature = "sql")]
pub(crate) use self::{
    csv::{Cell, Spelling, Table, Unfit, folded_name, is_missing_text},
    ledger::REJECTED_NAME,
    reading::{DELIMITER, SPLIT_MIN},
};
pub(crate) use delimiter::Delimiter;
pub(crate) use edges::Edges;
pub(crate) use follower::Follower;
pub(crate) use format::Stop;
pub use format::{Cutting, InputFormat};
pub(crate) use ledger::Ledger;
pub use lines::Lines;
pub(crate) use long_records::LongRecords;
pub(crate) use plan::{plan, samples};
pub(crate) use positions::each_position;
pub(crate) use reading::{Cuts, FORMAT_KEYS, KEYS, Reading, SPLIT_MAX, Scope};
pub use sequence::{FromSequence, SequenceInput};
pub(crate) use spec::SplitSpec;
pub use split::Split;
pub(crate) use split::{SplitReport, Start};
