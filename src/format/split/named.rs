//! Parses `mapreduce.job.inputformat.class`, by which the user overrules the detection of a file's format.

use crate::api::{Key, Setting};

pub(crate) const INPUT_FORMAT: Key = Key::new(
    "mapreduce.job.inputformat.class",
    "",
    "`sequence`, or one of Hadoop's SequenceFile formats, makes a job that takes lines read SequenceFiles. \
     `csv` or `json` settles the format of a table.",
);

/// What [`INPUT_FORMAT`] names.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NamedFormat {
    Text,
    Sequence,
    /// The format of tables, whatever their files' names and content suggest.
    Table(&'static str),
}

impl NamedFormat {
    pub fn table_format(self) -> Option<&'static str> {
        if let Self::Table(name) = self { Some(name) } else { None }
    }
}

impl Setting for NamedFormat {
    const EXPECTED: &str = "text, csv, json, parquet, sequence, or Hadoop's class for text or SequenceFiles";

    fn parse(text: &str) -> Option<Self> {
        let name = text.trim().to_ascii_lowercase();
        let class = if name.starts_with("org.apache.hadoop.") { name.rsplit('.').next()? } else { &name };
        match class.trim_start_matches("combine").trim_end_matches("inputformat") {
            // Parquet is known by its content.
            "" | "text" | "parquet" | "mapredparquet" => Some(Self::Text),
            "csv" => Some(Self::Table("csv")),
            "json" => Some(Self::Table("json")),
            "sequence" | "sequencefile" | "sequencefileastext" | "sequencefileasbinary" => {
                Some(Self::Sequence)
            }
            _ => None,
        }
    }
}
