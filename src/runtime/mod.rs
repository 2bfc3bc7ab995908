//! Runs jobs: plans each stage into tasks, runs them on threads or on YARN, and commits the output.
//!
//! A front end hands over a [`Job`], whose stages each have a [`Program`]: the six roles with their types
//! hidden. Tasks are numbered in input order, and what they give is provisional until the driver accepts it in
//! that order. So results do not depend on threads or memory.

mod budget;
mod claims;
mod crash;
mod job;
mod machine;
mod map_phase;
mod map_task;
mod plan;
mod program;
mod progress;
mod reduce_phase;
mod reduce_task;
mod run;
mod sampling;
mod stage;
mod summary;
pub(crate) mod yarn;

pub use job::Job;
pub(crate) use job::Source;
#[cfg(feature = "sql")]
pub(crate) use job::Stage;
pub(crate) use machine::memory_bytes as machine_memory_bytes;
pub(crate) use map_task::Splits;
pub(crate) use program::{Inspector, Needs, Program, Reducers, Shape};
pub(crate) use progress::{Phase, Progress};
pub(crate) use reduce_task::Ranges;
pub(crate) use run::{Run, run, run_after};
pub(crate) use summary::{Part, PartitionSize, Span, StageSummary, Step, Summary};

use crate::api::Key;

/// The settings that this module reads.
pub(crate) const KEYS: &[Key] = &[plan::REDUCES, budget::MEMORY, budget::SORT_BUFFER, budget::SORT_MEMORY];

/// The keys under which roles find what the runtime knows.
pub(crate) mod key {
    pub const INPUT_DIR: &str = "mapreduce.input.fileinputformat.inputdir";
    /// The input paths as they were given, as a list in JSON.
    pub const INPUTS: &str = "mr.input.paths";
    pub const OUTPUT_DIR: &str = "mapreduce.output.fileoutputformat.outputdir";
    pub const JOB_ID: &str = "mapreduce.job.id";
    pub const JOB_NAME: &str = "mapreduce.job.name";
    pub const MAPS: &str = "mapreduce.job.maps";
    pub const REDUCES: &str = super::plan::REDUCES.name;
    pub const MEMORY: &str = super::budget::MEMORY.name;
    pub const PARTITION: &str = "mapreduce.task.partition";
    pub const IS_MAP: &str = "mapreduce.task.ismap";
    pub const TASK_ID: &str = "mapreduce.task.id";
    pub const ATTEMPT_ID: &str = "mapreduce.task.attempt.id";
    pub const INPUT_FILE: &str = "mapreduce.map.input.file";
    pub const INPUT_START: &str = "mapreduce.map.input.start";
    pub const INPUT_LENGTH: &str = "mapreduce.map.input.length";
}
