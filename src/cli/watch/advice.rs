//! The line of advice after a job that was slowed by skew, by input that cannot be split, or by spills.

use indicatif::BinaryBytes;

use crate::api::counter;
use crate::runtime::{PartitionSize, StageSummary, Summary};
use crate::streaming;

/// A stage that moves less is too quick for advice to matter.
const LEAST_BYTES: u64 = 4 << 20;
/// A record is work even if it takes no room, as one with a repeated key may.
const RECORD_BYTES: u64 = 32;
/// A reducer has most of the data if it has this share, and this many times its due.
const SKEWED_SHARE: f64 = 0.5;
const SKEWED_FACTOR: f64 = 1.6;
/// The most characters of a key that are quoted.
const KEY_CHARS: usize = 40;

pub(in crate::cli) fn advice(summary: &Summary) -> Option<String> {
    let first = |cause: &dyn Fn(&StageSummary) -> Option<String>| summary.stages.iter().find_map(cause);
    streaming::small_files(&summary.config, &summary.counters)
        .or_else(|| first(&skew))
        .or_else(|| first(&|stage| uncut_input(stage, summary.threads)))
        .or_else(|| first(&|stage| spilling(stage, summary.memory_bytes)))
}

fn skew(stage: &StageSummary) -> Option<String> {
    let load = |size: &PartitionSize| size.bytes + size.records * RECORD_BYTES;
    let (number, largest) = stage.partitions.iter().enumerate().max_by_key(|(_, size)| load(size))?;
    let share = load(largest) as f64 / stage.partitions.iter().map(load).sum::<u64>() as f64;
    let reducers = stage.partitions.len();
    if load(largest) < LEAST_BYTES || share <= SKEWED_SHARE.max(SKEWED_FACTOR / reducers as f64) {
        return None;
    }
    let remedy = match stage.largest_keys.first().filter(|(_, records)| *records > largest.records / 2) {
        Some((key, _)) => {
            let key: String = key.chars().take(KEY_CHARS).collect();
            format!(", mostly the key {key:?}: a combiner or a finer key would lighten it")
        }
        None => ": another partitioner would spread it".into(),
    };
    Some(format!("reducer {number} of {reducers} got {:.0}% of the data{remedy}", 100.0 * share))
}

fn uncut_input(stage: &StageSummary, threads: usize) -> Option<String> {
    let (name, bytes) = stage.largest_uncut.as_ref()?;
    let due_bytes = stage.counters.total(counter::BYTES_READ) as f64 / threads as f64;
    (*bytes >= LEAST_BYTES && *bytes as f64 > SKEWED_FACTOR * due_bytes).then(|| {
        format!(
            "{name} cannot be split, so one task read all of it: several smaller files would use all cores"
        )
    })
}

/// Spilling is heavy once more went to disk than the budget holds.
fn spilling(stage: &StageSummary, memory_bytes: usize) -> Option<String> {
    (stage.spilled_bytes > LEAST_BYTES.max(memory_bytes as u64)).then(|| {
        let (spilled, budget) = (BinaryBytes(stage.spilled_bytes), BinaryBytes(memory_bytes as u64));
        format!(
            "{spilled} were spilled to disk from a budget of {budget}: a larger --memory would spill less"
        )
    })
}
