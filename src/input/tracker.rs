//! Takes the splits' reports in input order. It checks each split's first record against the split before, turns line
//! numbers within a split into those of the file, and counts bad records over the whole job.

use std::io::{self, BufRead};

use anyhow::{Context, Result, anyhow};
use bstr::ByteSlice;

use crate::api::{Cancelled, Counters, counter};
use crate::codec::bzip2::Chain;
use crate::format::csv::HEADER;
use crate::format::split::reading::BAD_RECORDS_MAX;
use crate::format::split::rejected::Rejected;
use crate::format::split::stats::{MOST_WARNINGS, ReadStats, Warning, excerpt};
use crate::format::split::{ReadOptions, SplitReport, SplitSpec, Start};
use crate::storage::Location;

pub(crate) const REJECTED_NAME: &str = "_rejected";

pub(crate) struct SplitTracker {
    reading: ReadOptions,
    /// The current file. `None` once one of its splits has stopped early, since nothing is then known about the next.
    file: Option<FileProgress>,
    counters: Counters,
    rejected: Rejected,
    bad_records: Occurrences,
    short_rows: Occurrences,
    title_lines: Occurrences,
    /// What the readers warned of, with no count if it is not about lines.
    warnings: Vec<(String, Occurrences)>,
}

#[derive(Default)]
struct FileProgress {
    lines: u64,
    /// Decompressed bytes from the next split's start to the next record.
    next_record: u64,
    /// `None` unless every split so far was of bzip2 blocks.
    chain: Option<Chain>,
}

/// A count, and the place of the first that it counts.
#[derive(Default)]
struct Occurrences {
    count: u64,
    first: String,
}

impl Occurrences {
    fn add(&mut self, count: u64, place: impl FnOnce() -> String) {
        if self.count == 0 && count > 0 {
            self.first = place();
        }
        self.count += count;
    }
}

/// What the input adds to a job's result.
pub(crate) struct InputSummary {
    /// Counters to add to those in the splits' own reports.
    pub(crate) counters: Counters,
    pub(crate) warnings: Vec<String>,
}

impl SplitTracker {
    pub(crate) fn new(reading: &ReadOptions) -> Self {
        Self {
            reading: reading.clone(),
            file: None,
            counters: Counters::default(),
            rejected: Rejected::default(),
            bad_records: Occurrences::default(),
            short_rows: Occurrences::default(),
            title_lines: Occurrences::default(),
            warnings: Vec::new(),
        }
    }

    /// Takes the allowance for bad records of the next stage. Those of earlier stages count against it.
    pub(crate) fn begin_stage(&mut self, reading: ReadOptions) {
        self.reading = reading;
    }

    /// Where the split must be read again from, if it guessed its first record wrongly. The attempt must then be
    /// discarded, along with any error that it had.
    pub(crate) fn redo(&self, spec: &SplitSpec, report: &SplitReport) -> Option<Start> {
        let start = Start(self.file.as_ref().filter(|_| spec.guesses())?.next_record);
        report.bounds().misguessed(start).then_some(start)
    }

    /// Accepts an attempt that needs no [`redo`](Self::redo). An error fails the job.
    pub(crate) fn accept(
        &mut self,
        spec: &SplitSpec,
        report: SplitReport,
        outcome: Result<()>,
    ) -> Result<()> {
        if spec.start == 0 {
            self.file = Some(FileProgress { chain: Some(Chain::default()), ..FileProgress::default() });
        }
        // Check for lost bzip2 blocks first: they garble the rows around them, and are the real cause of those
        // errors.
        self.check_blocks(spec, &report).with_context(|| format!("cannot read {}", spec.location()))?;

        let lines_before = self.file.as_ref().map(|file| file.lines);
        let place = |line: u64| match lines_before {
            Some(lines_before) => format!("{}:{}", spec.location(), lines_before + line + 1),
            None => spec.location().to_string(),
        };
        let stats = &report.stats;
        self.enter_bad_records(stats, place)?;
        outcome.map_err(|error| match stats.failed_line {
            Some(line) if !error.is::<Cancelled>() => error.context(place(line)),
            _ => error,
        })?;

        for Warning { text, line, count } in &stats.warnings {
            if self.warnings.len() < MOST_WARNINGS && self.warnings.iter().all(|(known, _)| known != text) {
                self.warnings.push((text.clone(), Occurrences::default()));
            }
            if let (Some((_, seen)), Some(line)) =
                (self.warnings.iter_mut().find(|(known, _)| known == text), line)
            {
                seen.add(*count, || place(*line));
            }
        }
        self.short_rows.add(stats.short_rows, || place(stats.first_short_line));
        self.title_lines.add(stats.title_lines, || {
            format!("{}; if that is wrong, set {} to the header's line", spec.location(), HEADER.name)
        });
        for (name, count) in [
            ("Bad records", stats.bad_records),
            ("Short rows", stats.short_rows),
            ("Repeated headers", stats.repeated_headers),
        ] {
            if count > 0 {
                self.counters.tally((counter::FILE_INPUT, name), count);
            }
        }
        self.file.take_if(|_| report.stopped);
        if let Some(file) = &mut self.file {
            file.lines += stats.lines;
            let next_record = report.read.map_or(file.next_record, |read| read.end);
            file.next_record = next_record.saturating_sub(report.own_len);
        }
        Ok(())
    }

    fn check_blocks(&mut self, spec: &SplitSpec, report: &SplitReport) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let (Some(mut chain), Some(span)) = (file.chain.take(), &report.span) else { return Ok(()) };
        chain.push(span.clone())?;
        if spec.end == spec.file.len {
            return chain.finish(spec.file.len);
        }
        file.chain = Some(chain);
        Ok(())
    }

    fn enter_bad_records(&mut self, stats: &ReadStats, place: impl Fn(u64) -> String) -> Result<()> {
        if stats.bad_records == 0 {
            return Ok(());
        }
        for entry in stats.rejected.reader().split(b'\n') {
            let entry = entry?;
            let (line, rest) = entry.split_once_str("\t").context("a report of bad records is damaged")?;
            let place = place(line.to_str()?.parse()?);
            self.bad_records.add(1, || place.clone());
            let allowed = self.reading.bad_records_max;
            if self.bad_records.count > allowed {
                let (reason, row) = rest.split_once_str("\t").unwrap_or((rest, b""));
                let key = BAD_RECORDS_MAX.name;
                let advice = match allowed {
                    0 => format!("-D {key}=N sets up to N bad records aside in {REJECTED_NAME}"),
                    _ => format!("That is one more bad record than {key}={allowed} allows"),
                };
                return Err(anyhow!(
                    "{place}: bad record: {}\n  {}\n{advice}",
                    reason.as_bstr(),
                    excerpt(row)
                ));
            }
            for part in [place.as_bytes(), b"\t", rest, b"\n"] {
                self.rejected.append(part, &self.reading.config)?;
            }
        }
        Ok(())
    }

    /// Writes `_rejected` into `staging` if any record was rejected, and returns the input's counters and warnings.
    pub(crate) fn finish(self, staging: &Location) -> Result<InputSummary> {
        if self.bad_records.count > 0 {
            let mut sink = staging.join(REJECTED_NAME).create()?;
            io::copy(&mut self.rejected.reader(), &mut sink)?;
            sink.close()?;
        }
        let warnings = [
            (self.bad_records, "bad record", "set aside in _rejected", "at"),
            (self.short_rows, "short row", "used, with fewer fields than the header", "at"),
            (self.title_lines, "title line", "skipped above the table", "in"),
        ];
        let warnings =
            warnings.into_iter().filter(|(seen, ..)| seen.count > 0).map(|(seen, what, fate, at)| match seen
                .count
            {
                1 => format!("1 {what} was {fate}, {at} {}", seen.first),
                count => format!("{count} {what}s were {fate}, the first {at} {}", seen.first),
            });
        let of_readers = self.warnings.into_iter().map(|(text, seen)| match seen.count {
            0 => text,
            1 => format!("{}: {text}", seen.first),
            count => format!("{} and {} more: {text}", seen.first, count - 1),
        });
        Ok(InputSummary { counters: self.counters, warnings: warnings.chain(of_readers).collect() })
    }
}
