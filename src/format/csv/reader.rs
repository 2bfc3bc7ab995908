//! Implements [`TableFormat`] for CSV, so that SQL and Python can read it as batches of columns.

use anyhow::Result;

use super::file::CsvFile;
use super::scan;
use super::survey::CsvSurvey;
use crate::format::split::{Cutting, Split};
use crate::format::table::{BatchSink, ScanRequest, Survey, TableFormat};

pub(crate) struct CsvReader;

impl TableFormat for CsvReader {
    fn name(&self) -> &'static str {
        "csv"
    }

    fn recognises(&self, _: &str, _: &[u8]) -> bool {
        true
    }

    fn is_text(&self) -> bool {
        true
    }

    fn reads_time_formats(&self) -> bool {
        true
    }

    fn survey(&self) -> Box<dyn Survey> {
        Box::<CsvSurvey>::default()
    }

    fn names(&self, file: &mut Split) -> Result<Vec<String>> {
        Ok(CsvFile::of(file)?.names())
    }

    fn inspect(&self, file: &mut Split, request: &ScanRequest) -> Result<Cutting> {
        scan::open(file, request).map(|_| Cutting::Guessed)
    }

    fn read(&self, split: &mut Split, request: &ScanRequest, each: BatchSink) -> Result<()> {
        scan::read(split, request, each)
    }
}
