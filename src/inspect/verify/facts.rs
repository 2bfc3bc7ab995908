//! What a run has shown about a stage, such as whether it has a combiner. That decides which variations apply to it.

use std::collections::BTreeMap;

use super::sample::InputSample;

/// What a run has shown of a stage.
#[derive(Default)]
pub(super) struct StageFacts {
    pub reducers: u32,
    /// Whether the job fixes its number of reducers.
    pub is_fixed: bool,
    pub has_combiner: bool,
    pub needs_input_order: bool,
    /// The message about a group that was seen in two partitions, if one was.
    pub parted: Option<String>,
    /// One for each source from outside the job.
    pub samples: Vec<InputSample>,
    /// The partition of each watched group, by the group's hash.
    pub partitions: BTreeMap<u64, u32>,
}
