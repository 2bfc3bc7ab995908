//! What is known of a file before its rows are read: its dialect, its header and where its data begins.

use serde::{Deserialize, Serialize};

use super::dialect::{Dialect, Policy};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct CsvLayout {
    pub(super) dialect: Dialect,
    pub(super) header: Option<Vec<Vec<u8>>>,
    /// How sure it is that the first row is a header, or that it is none.
    pub(super) certainty: Certainty,
    /// The header's fields, or those of the usual row. 0 for an empty file.
    pub(super) width: usize,
    /// More than `width` if the rows end in separators that the header lacks.
    pub(super) row_width: usize,
    /// The lines above the table, to know them again where files were joined.
    pub(super) titles: Vec<Vec<u8>>,
    pub(super) lookalike: Lookalike,
    /// Whether it is a job's part, read as a table: every row is data, and is spelled as `mr` spells values.
    pub(super) is_verbatim: bool,
    /// Whether it is only a guess that quotes enclose fields.
    pub(super) doubts_quotes: bool,
    /// Whether a row of numbers with an empty first field would be the totals.
    pub(super) has_row_labels: bool,
    /// Whether it is only a guess that `""`, as a whole row, is missing.
    pub(super) guesses_lone_nulls: bool,
    /// Of a row among the first that holds sums, but is not both labelled as totals and the last.
    pub(super) inner_totals_line: Option<u64>,
    /// Whether quotes tell the header from a row of the same numbers.
    pub(super) quotes_names: bool,
    /// The positions at which the first rows have `NA` among codes like it.
    pub(super) doubtful_na: Vec<u32>,
    pub(super) empty_rows: Policy,
    pub(super) totals: Policy,
    /// What lies before the first row of data, after any byte-order mark.
    pub(super) skipped_bytes: usize,
    pub(super) skipped_lines: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Certainty {
    Doubtful,
    /// Its words say so.
    Likely,
    /// The user, the job's names or the numbers say so.
    Sure,
}

/// What a later row is that has only the header's names, but too few of them to prove that it is a header.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Lookalike {
    /// The data has figures, which such a row lacks.
    Header,
    /// The user has said where the header is.
    Data,
    Ambiguous,
}
