//! The list of formats that can be read as tables, and the detection of a file's format.

use anyhow::{Result, ensure};

use super::csv::CsvReader;
use super::json::JsonReader;
use super::split::Split;
use super::table::TableFormat;

/// Such a file is read from its end, so a stream of it or its top is of no use.
pub(crate) const PARQUET_MAGIC: &[u8] = b"PAR1";

/// A file has the first of these formats that recognises it. CSV is last, and takes whatever is left.
const FORMATS: &[&dyn TableFormat] = &[
    #[cfg(feature = "parquet")]
    &super::parquet::ParquetReader,
    &JsonReader,
    &CsvReader,
];

pub(crate) fn named(name: &str) -> Option<&'static dyn TableFormat> {
    FORMATS.iter().copied().find(|format| format.name() == name)
}

impl Split {
    /// The format of the split's file. It is found at the top, and then kept for the file's other splits.
    pub(crate) fn table_format(&mut self) -> Result<&'static dyn TableFormat> {
        if let Some(format) = self.binary_format()? {
            return Ok(format);
        }
        let mut format = self.format.as_deref().or(self.reading.format.table_format()).and_then(named);
        if format.is_none() && self.spec.start == 0 {
            let (path, extension, head) = (self.path(), self.spec.extension(), self.head()?);
            // Parquet in a pipe or within a compressed file is refused as that, when it is read.
            ensure!(
                !matches!(extension.as_str(), "parquet" | "pq") || head.starts_with(PARQUET_MAGIC),
                "{path} is named as a Parquet file, but is not one"
            );
            format = FORMATS
                .iter()
                .copied()
                .find(|format| format.is_text() && format.recognises(&extension, head));
        }
        let format = format.unwrap_or(&CsvReader);
        self.format = Some(format.name().into());
        Ok(format)
    }

    /// The format of the split's file, if it is binary. Such a file is recognised by its content, whatever its name.
    pub(crate) fn binary_format(&mut self) -> Result<Option<&'static dyn TableFormat>> {
        let mut binary = FORMATS.iter().copied().filter(|format| !format.is_text());
        // A format that the user names overrules the extension.
        let is_named = self.reading.format.table_format().is_some();
        let format = match self.format.as_deref() {
            Some(name) => binary.find(|format| format.name() == name),
            None if self.spec.start > 0 || self.spec.is_pipe() || self.is_binary => None,
            None if self.spec.file.codec.is_none() => {
                let (extension, head) = (self.spec.extension(), self.head()?);
                binary.find(|format| format.recognises(if is_named { "" } else { extension.as_str() }, head))
            }
            // In `x.parquet.gz` the codec is usually that of the pages inside.
            None => match binary.find(|format| format.name() == self.spec.extension()) {
                Some(format) if format.recognises("", &self.stored_head()?) => Some(format),
                _ => None,
            },
        };
        if let Some(format) = format {
            self.format = Some(format.name().into());
            self.read_as_stored();
        }
        Ok(format)
    }
}
