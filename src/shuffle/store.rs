//! Where runs are kept: the memory set aside for them, and the spill files.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::block::BLOCK_BYTES;
use super::key_range::GroupLen;
use crate::api::Config;
use crate::storage::SpillFile;

/// What a run's index takes for one partition, with room for its vector to grow.
pub(super) const INDEX_BYTES_PER_PARTITION: usize = 48;

/// The kernel takes long to free a large file, and does it on one thread. So a file that has reached this size is
/// joined by a new one, until there are so many.
const FULL_FILE_BYTES: u64 = 32 << 20;
const MOST_IDLE_FILES: usize = 32;

/// The sizes that keep a shuffle within its part of the budget.
#[derive(Clone, Debug)]
pub(crate) struct Limits {
    /// What one worker sorts at a time.
    pub batch_bytes: usize,
    /// The same while a table is bypassed, and has given up its memory.
    pub bypass_batch_bytes: usize,
    /// One worker's table, for a combiner that is exact.
    pub table_bytes: usize,
    /// A table for any other. Results may depend on it and on a combiner's batches, so none of them depends on threads.
    pub inexact_table_bytes: usize,
    /// A longer record goes past a sorted combiner, which would make several copies of it.
    pub combined_record_bytes: usize,
    /// All runs in memory, together.
    pub run_bytes: usize,
    /// How many runs are merged into one, by a worker that holds its other buffers too.
    pub fan_in: usize,
    /// How many runs a reducer's merge reads.
    pub last_fan_in: usize,
    /// How many sampled keys a spilled run keeps in memory.
    pub samples: usize,
    pub block_bytes: usize,
}

impl Limits {
    pub const BLOCK_BYTES: usize = BLOCK_BYTES;

    /// A longer record goes to disk with as few copies as may be.
    pub(super) fn long_record_bytes(&self) -> usize {
        (self.run_bytes / 8).max(1 << 20)
    }

    /// What it costs to have one more run in a merge: a block, and the indexes of the runs that wait meanwhile.
    pub fn bytes_per_merged_run(partitions: u32) -> usize {
        BLOCK_BYTES + BLOCK_BYTES / 2 + INDEX_BYTES_PER_PARTITION * partitions as usize
    }
}

/// What all of a stage's tasks share of its shuffle. They touch it once a run, never once a record.
pub(crate) struct Store {
    pub(super) limits: Limits,
    pub(super) partitions: u32,
    /// The first key of each partition but the first, where the order is total.
    pub(super) cuts: Vec<Vec<u8>>,
    pub(super) group_len: Option<GroupLen>,
    config: Config,
    reserved_bytes: Arc<AtomicUsize>,
    /// Files that nobody is writing to. There are at most [`MOST_IDLE_FILES`] more files than writers at one time.
    idle_files: Mutex<Vec<Tail>>,
    spilled_bytes: AtomicU64,
    spilled_records: AtomicU64,
}

/// A spill file and where it ends, held by the one who appends to it.
pub(super) struct Tail {
    pub file: Arc<SpillFile>,
    pub end: u64,
}

impl Store {
    pub fn new(
        config: &Config,
        limits: Limits,
        partitions: u32,
        cuts: Vec<Vec<u8>>,
        group_len: Option<GroupLen>,
    ) -> Arc<Self> {
        Arc::new(Self {
            limits,
            partitions,
            cuts,
            group_len,
            config: config.clone(),
            reserved_bytes: Arc::default(),
            idle_files: Mutex::default(),
            spilled_bytes: AtomicU64::default(),
            spilled_records: AtomicU64::default(),
        })
    }

    pub fn spilled_bytes(&self) -> u64 {
        self.spilled_bytes.load(Relaxed)
    }

    pub fn spilled_records(&self) -> u64 {
        self.spilled_records.load(Relaxed)
    }

    /// `None` if runs have no such room left.
    pub(super) fn try_reserve(&self, bytes: usize) -> Option<Reservation> {
        let fits = |held: usize| held.checked_add(bytes).filter(|&total| total <= self.limits.run_bytes);
        self.reserved_bytes.fetch_update(Relaxed, Relaxed, fits).ok()?;
        Some(Reservation { total: self.reserved_bytes.clone(), bytes })
    }

    /// For memory that is in use already. Later runs make up for it.
    pub(super) fn reserve(&self, bytes: usize) -> Reservation {
        self.reserved_bytes.fetch_add(bytes, Relaxed);
        Reservation { total: self.reserved_bytes.clone(), bytes }
    }

    pub(super) fn take_file(&self) -> Result<Tail> {
        let idle = {
            let mut files = self.idle_files.lock().expect("no holder panics");
            let shortest = (0..files.len()).min_by_key(|&index| files[index].end);
            let has_room =
                |&index: &usize| files[index].end < FULL_FILE_BYTES || files.len() >= MOST_IDLE_FILES;
            shortest.filter(has_room).map(|index| files.swap_remove(index))
        };
        idle.map_or_else(|| Ok(Tail { file: Arc::new(SpillFile::new(&self.config)?), end: 0 }), Ok)
    }

    pub(super) fn take_idle_files(&self) -> Vec<Tail> {
        std::mem::take(&mut self.idle_files.lock().expect("no holder panics"))
    }

    pub(super) fn return_file(&self, tail: Tail, bytes: u64, records: u64) {
        self.spilled_bytes.fetch_add(bytes, Relaxed);
        self.spilled_records.fetch_add(records, Relaxed);
        self.idle_files.lock().expect("no holder panics").push(tail);
    }
}

/// Part of the memory for runs, given back on drop.
pub(super) struct Reservation {
    total: Arc<AtomicUsize>,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}
