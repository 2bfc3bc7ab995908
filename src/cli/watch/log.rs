//! The lines of Hadoop's log that scripts and mrjob parse.

use std::fmt::Display;

use crate::cli::{console, counter_log};
use crate::runtime::{Activity, Phase, Summary, key};

pub(super) fn info(message: impl Display) {
    console::log("INFO", "mapreduce.Job", message);
}

/// How far the maps and the reduces of all stages have come, as last shown.
#[derive(Default)]
pub(super) struct Percentages {
    map: u32,
    reduce: u32,
}

impl Percentages {
    /// Logs a line if either has grown.
    pub fn show(&mut self, phase: &Phase) {
        let percent = |share: f64| (100.0 * (phase.stage as f64 + share) / phase.stages as f64) as u32;
        let (map, reduce) = match phase.step {
            Activity::Map => (percent(phase.share_done()), self.reduce),
            // Only the line that a finished job gets says 100% of both.
            _ => (percent(1.0), percent(phase.share_done()).min(99)),
        };
        if map > self.map || reduce > self.reduce {
            *self = Self { map, reduce };
            info(format_args!(" map {map}% reduce {reduce}%"));
        }
    }
}

/// `output` is `None` if the job failed.
pub(super) fn conclude(summary: &Summary, output: Option<&str>, advice: Option<String>) {
    let id = summary.config.text(key::JOB_ID).unwrap_or_default();
    if output.is_some() {
        let has_reducers = summary.stages.iter().any(|stage| !stage.partitions.is_empty());
        info(format_args!(" map 100% reduce {}%", if has_reducers { 100 } else { 0 }));
        info(format_args!("Job {id} completed successfully"));
    } else {
        info(format_args!("Job {id} failed with state FAILED due to: the error below"));
    }
    info(counter_log::message(&summary.counters));
    if let Some(advice) = advice {
        info(format_args!("Advice: {advice}"));
    }
    match output {
        Some(output) => info(format_args!("Output directory: {output}")),
        // Without an entry here, mrjob would read the error as more counters, and drop it.
        None => console::log("ERROR", "mapreduce.Job", "Job not successful!"),
    }
}
