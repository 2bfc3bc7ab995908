//! Runs jobs: plans each stage into tasks, runs them on threads or on YARN, and commits the output.
//!
//! A front end hands over a [`Job`], whose stages each have a [`Program`]: the six roles with their types
//! hidden. Tasks are numbered in input order, and what they give is provisional until the driver accepts it in
//! that order. So results do not depend on threads or memory.

mod budget;
mod checkpoint;
pub(crate) mod child;
mod clock;
mod container_memory;
mod crash;
mod definition;
mod finished_stage;
mod framework;
mod job;
mod job_limits;
pub(crate) mod key;
mod local;
mod machine;
mod partitioned;
mod plan;
mod program;
mod progress;
mod ranges;
mod run;
mod runner;
mod sampling;
mod splits;
mod stage;
mod summary;
pub(crate) mod yarn;

pub(crate) use budget::{MARGIN_BYTES, room_bytes, total_bytes as budget_bytes};
pub use definition::Definition;
pub(crate) use finished_stage::FinishedStage;
pub use job::Job;
pub(crate) use job::Stage;
pub(crate) use job::StageInput;
pub(crate) use machine::{expect_threads, threads};
#[cfg(feature = "sql")]
pub(crate) use program::WidthBytes;
pub(crate) use program::{Inspector, Needs, Program, Reducers, StageProperties};
pub(crate) use progress::{Phase, Progress};
pub(crate) use ranges::Ranges;
pub(crate) use run::{Build, JobRun, run, run_after};
pub(crate) use splits::Splits;
pub(crate) use summary::{Activity, PartSummary, PartitionSize, StageSummary, Summary, TimeSpan};

use crate::api::Key;

/// The settings that this module reads.
pub(crate) const KEYS: &[Key] = &[
    plan::REDUCES,
    budget::MEMORY,
    budget::SORT_BUFFER,
    budget::SORT_MEMORY,
    checkpoint::RESUME,
    job_limits::RUNNING_MAPS,
    job_limits::RUNNING_REDUCES,
    job_limits::LOCAL_MAPS,
    job_limits::LOCAL_REDUCES,
    job_limits::COUNTERS,
];
