//! The summary of a run, whether or not it succeeded: its counters, times, parts and tasks.

use serde::{Deserialize, Serialize};

use crate::api::{Config, Counters, counter};

#[derive(Default)]
pub(crate) struct Summary {
    /// The settings that the job was built with.
    pub config: Config,
    pub threads: usize,
    pub memory_bytes: usize,
    pub seconds: f64,
    /// The peak resident memory of the whole process, if the system reports it.
    pub peak_memory_bytes: Option<u64>,
    /// The stages that were started.
    pub stages: Vec<StageSummary>,
    /// Of all stages together.
    pub counters: Counters,
    /// The files of the output, once it is published.
    pub parts: Vec<PartSummary>,
}

impl Summary {
    /// The records that all stages read of the job's inputs.
    pub fn input_records(&self) -> u64 {
        self.of_inputs(counter::MAP_INPUT_RECORDS, StageSummary::output_records)
    }

    pub fn input_bytes(&self) -> u64 {
        self.of_inputs(counter::BYTES_READ, |stage| stage.counters.total(counter::BYTES_WRITTEN))
    }

    /// The counter `read` over all stages, less what earlier stages had `written` for later ones.
    fn of_inputs(&self, read: counter::Name, written: fn(&StageSummary) -> u64) -> u64 {
        let own = |stage: &StageSummary| {
            let passed_on = stage.read_stages.iter().map(|&earlier| written(&self.stages[earlier])).sum();
            stage.counters.total(read).saturating_sub(passed_on)
        };
        self.stages.iter().map(own).sum()
    }
}

#[derive(Default)]
pub(crate) struct StageSummary {
    pub name: String,
    /// Hadoop's id for it, if it ran on YARN.
    pub job_id: Option<String>,
    pub counters: Counters,
    /// The earlier stages whose parts it read.
    pub read_stages: Vec<usize>,
    /// What the driver's thread did, step by step.
    pub steps: Vec<TimeSpan>,
    /// What the workers did.
    pub tasks: Vec<TimeSpan>,
    pub partitions: Vec<PartitionSize>,
    /// The groups with the most records, as first key and records.
    pub largest_keys: Vec<(String, u64)>,
    pub spilled_bytes: u64,
    /// The largest input that one task had to read whole, and its stored bytes.
    pub largest_uncut: Option<(String, u64)>,
}

impl StageSummary {
    pub fn output_records(&self) -> u64 {
        self.counters.total(match self.partitions.is_empty() {
            true => counter::MAP_OUTPUT_RECORDS,
            false => counter::REDUCE_OUTPUT_RECORDS,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Activity {
    Plan,
    Map,
    Merge,
    Reduce,
    Commit,
}

/// A stretch of one thread's time, in seconds since the job began.
#[derive(Clone, Serialize)]
pub(crate) struct TimeSpan {
    pub step: Activity,
    /// The task's number, if the work was one task's.
    pub task: Option<u32>,
    pub worker: usize,
    pub start: f64,
    pub end: f64,
    pub failed: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct PartitionSize {
    pub records: u64,
    pub bytes: u64,
}

#[derive(Clone, Serialize)]
pub(crate) struct PartSummary {
    /// Its path within the output folder.
    pub name: String,
    pub bytes: u64,
}
