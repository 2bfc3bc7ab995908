//! What decides in which other ways a stage may be run.

use std::collections::BTreeMap;

use super::sample::Sample;

/// What a run has shown of a stage.
#[derive(Default)]
pub(super) struct StageFacts {
    pub reducers: u32,
    /// Whether the job must have so many.
    pub is_fixed: bool,
    pub has_combiner: bool,
    pub needs_input_order: bool,
    /// Tells of a group that went to two partitions.
    pub parted: Option<String>,
    /// One for each source from outside the job.
    pub samples: Vec<Sample>,
    /// By the hash of a group.
    pub partitions: BTreeMap<u64, u32>,
}
