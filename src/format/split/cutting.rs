//! How a format allows a file to be cut into splits, and the signal that ends a split early.

use std::num::NonZeroU64;

/// Where a file may be cut into splits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cutting {
    /// Nowhere: one task reads the whole file.
    Never,
    /// Anywhere: no record spans lines.
    AtLines,
    /// Anywhere, though a record may span lines, as in [`Csv`](crate::Csv). A split guesses that its
    /// first line starts a record, and is read again if the split before it shows otherwise.
    ///
    /// It is for formats that read through `Csv`. [`Split::lines`](crate::Split::lines) ends with its split's last line,
    /// so a format that joins lines itself must give [`Never`](Self::Never).
    Guessed,
    /// After every so many lines, as Hadoop's `NLineInputFormat` does. Compressed files stay whole.
    EveryLines(NonZeroU64),
}

/// The error by which a mapper ends its split early, with success.
#[derive(Debug, thiserror::Error)]
#[error("no more records are wanted")]
pub(crate) struct Stop;
