//! What is known of a file before its rows are read: its dialect, its header and where its data begins.

use serde::{Deserialize, Serialize};

use super::dialect::{Dialect, Policy};
use super::missing::Missing;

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
    /// How many of those to warn of: not Excel's `sep=` line, nor those above a header whose line was given.
    pub(super) guessed_titles: usize,
    pub(super) lookalike: Lookalike,
    /// Whether it is a job's part, read as a table: every row is data.
    pub(super) is_verbatim: bool,
    /// Whether it is such a part, and its values are spelled as `mr` spells them.
    pub(super) is_own: bool,
    /// Whether the writer has said how it wrote the file.
    pub(super) is_described: bool,
    /// Whether its name suggests Spark's escapes, and the user has not said.
    pub(super) may_have_escapes: bool,
    /// Whether it is only a guess that quotes enclose fields.
    pub(super) doubts_quotes: bool,
    /// Whether `1.500` may have a point between thousands.
    pub(super) doubts_points: bool,
    /// Whether a row of numbers with an empty first field would be the totals.
    pub(super) has_row_labels: bool,
    /// Whether it is only a guess that `""`, as a whole row, is missing.
    pub(super) guesses_lone_nulls: bool,
    /// The lines among the first that were taken for data but may be none, with their warnings.
    pub(super) doubtful_rows: Vec<(u64, String)>,
    /// Whether quotes tell the header from a row of the same numbers.
    pub(super) quotes_names: bool,
    /// Whether nothing does, as the header's names are usual values.
    pub(super) names_values: bool,
    pub(super) empty_rows: Policy,
    pub(super) totals: Policy,
    /// What lies before the first row of data, after any byte-order mark.
    pub(super) skipped_bytes: usize,
    pub(super) skipped_lines: u64,
}

impl CsvLayout {
    /// What the header calls a column. Spaces around it count only where `mr` wrote them.
    pub(super) fn given_name(&self, position: usize) -> Option<&[u8]> {
        let name = self.header.as_ref()?.get(position)?;
        Some(if self.is_described { name } else { name.trim_ascii() })
    }

    /// Whether a part's header, further down, would come from another part: among figures, no query writes such a row.
    pub(super) fn may_be_joined(&self) -> bool {
        !self.is_described && self.header.is_some() && self.width > 1 && self.lookalike == Lookalike::Header
    }

    /// Whether a query may have written it, with a word of the user's for NULL.
    pub(super) fn may_spell_null(&self) -> bool {
        self.is_verbatim && !self.is_described && self.dialect.missing == Missing::Usual
    }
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
