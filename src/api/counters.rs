//! Named totals. Each task keeps its own, and the job adds up those of the attempts that it accepts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The framework's counters, as group and name. They are Hadoop's, trailing spaces included.
pub(crate) mod counter {
    pub type Name = (&'static str, &'static str);

    pub const JOB: &str = "Job Counters ";
    pub const FRAMEWORK: &str = "Map-Reduce Framework";
    pub const FILE_INPUT: &str = "File Input Format Counters ";
    pub const FILE_OUTPUT: &str = "File Output Format Counters ";

    pub const LAUNCHED_MAPS: Name = (JOB, "Launched map tasks");
    pub const LAUNCHED_REDUCES: Name = (JOB, "Launched reduce tasks");
    pub const FAILED_MAPS: Name = (JOB, "Failed map tasks");
    pub const FAILED_REDUCES: Name = (JOB, "Failed reduce tasks");
    pub const MAP_INPUT_RECORDS: Name = (FRAMEWORK, "Map input records");
    pub const MAP_OUTPUT_RECORDS: Name = (FRAMEWORK, "Map output records");
    pub const MAP_OUTPUT_BYTES: Name = (FRAMEWORK, "Map output bytes");
    pub const MATERIALIZED_BYTES: Name = (FRAMEWORK, "Map output materialized bytes");
    pub const COMBINE_INPUT_RECORDS: Name = (FRAMEWORK, "Combine input records");
    pub const COMBINE_OUTPUT_RECORDS: Name = (FRAMEWORK, "Combine output records");
    pub const REDUCE_INPUT_GROUPS: Name = (FRAMEWORK, "Reduce input groups");
    pub const SHUFFLE_BYTES: Name = (FRAMEWORK, "Reduce shuffle bytes");
    pub const REDUCE_INPUT_RECORDS: Name = (FRAMEWORK, "Reduce input records");
    pub const REDUCE_OUTPUT_RECORDS: Name = (FRAMEWORK, "Reduce output records");
    pub const SPILLED_RECORDS: Name = (FRAMEWORK, "Spilled Records");
    /// What the rows that a stage stores for a later one take in memory.
    pub const STORED_ROW_BYTES: Name = (FRAMEWORK, "Stored row bytes");
    pub const BYTES_READ: Name = (FILE_INPUT, "Bytes Read");
    pub const BYTES_WRITTEN: Name = (FILE_OUTPUT, "Bytes Written");
}

/// A limit is needed because counters lie outside the memory budget, and a job may put its data in their names.
const MAX_COUNTERS: usize = 20_000;
const MAX_NAME_BYTES: usize = 1 << 20;
/// Counts the increments that were dropped for passing those limits. Being a counter, it is merged along with the
/// others.
const DROPPED: counter::Name = ("mr", "Increments dropped");

/// A job's counters, by group and name.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Counters {
    groups: BTreeMap<String, BTreeMap<String, i64>>,
    /// How many counters `add` has made, and the length of their names.
    #[serde(skip)]
    made: (usize, usize),
}

impl PartialEq for Counters {
    fn eq(&self, other: &Self) -> bool {
        self.groups == other.groups
    }
}

impl Counters {
    /// A counter's total; 0 if nothing was added to it.
    pub fn get(&self, group: &str, name: &str) -> i64 {
        self.groups.get(group).and_then(|names| names.get(name)).copied().unwrap_or(0)
    }

    /// Every counter as group, name and total, in the order of groups and names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, i64)> {
        self.groups.iter().flat_map(|(group, names)| {
            names.iter().map(move |(name, total)| (group.as_str(), name.as_str(), *total))
        })
    }

    /// Allocates only the first time that a counter is seen.
    pub(crate) fn add(&mut self, group: &str, name: &str, amount: i64) {
        match self.groups.get_mut(group).and_then(|names| names.get_mut(name)) {
            Some(total) => *total = total.saturating_add(amount),
            None => self.make(group, name, amount),
        }
    }

    #[cold]
    fn make(&mut self, group: &str, name: &str, amount: i64) {
        let made = (self.made.0 + 1, self.made.1 + group.len() + name.len());
        if (made.0 > MAX_COUNTERS || made.1 > MAX_NAME_BYTES) && (group, name) != DROPPED {
            return self.tally(DROPPED, 1);
        }
        self.made = made;
        self.groups.entry(group.to_owned()).or_default().insert(name.to_owned(), amount);
    }

    /// Fails if counters were dropped, here or in any that were merged in.
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.total(DROPPED) == 0,
            "too many counters: a job may have {MAX_COUNTERS}, with {} MiB of names in all. To count by key, emit records",
            MAX_NAME_BYTES >> 20
        );
        Ok(())
    }

    /// Adds to one of the framework's counters.
    pub(crate) fn tally(&mut self, (group, name): counter::Name, amount: u64) {
        self.add(group, name, amount.try_into().unwrap_or(i64::MAX));
    }

    /// Reads one of the framework's counters.
    pub(crate) fn total(&self, (group, name): counter::Name) -> u64 {
        self.get(group, name).try_into().unwrap_or(0)
    }

    /// Puts `other`'s counters of this group in place of its own.
    pub(crate) fn replace_group(&mut self, group: &str, other: &Self) {
        self.groups.remove(group);
        self.groups.extend(other.groups.get(group).map(|names| (group.to_owned(), names.clone())));
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(group, name, total)| self.add(group, name, total));
    }
}
