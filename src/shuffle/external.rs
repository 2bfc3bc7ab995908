//! An external sort for one task's own use, made of the shuffle's parts.

use std::sync::atomic::AtomicU64;

use anyhow::Result;

use super::collector::Collector;
use super::cursor::Watch;
use super::groups::Groups;
use super::key_range::GroupLen;
use super::store::{Limits, Store};
use super::{KeyRange, Partition};
use crate::api::Task;

/// Sorts the records that `fill` emits, on disk and in about `memory_bytes`, and shows them to `read`.
pub(crate) fn sort_externally(
    task: Task,
    memory_bytes: usize,
    group_len: Option<GroupLen>,
    fill: impl FnOnce(&mut Collector) -> Result<()>,
    read: impl FnOnce(&mut Groups) -> Result<()>,
) -> Result<()> {
    let batch_bytes = memory_bytes / 2;
    // A run list grows to twice its fan-in before it merges.
    let fan_in = (memory_bytes / 4 / Limits::bytes_per_merged_run(1)).max(2);
    let limits = Limits {
        batch_bytes,
        bypass_batch_bytes: batch_bytes,
        table_bytes: 0,
        inexact_table_bytes: 0,
        combined_record_bytes: 0,
        run_bytes: 0,
        fan_in,
        last_fan_in: 2 * fan_in,
        samples: 1,
        block_bytes: Limits::BLOCK_BYTES,
    };
    let store = Store::new(task.config(), limits, 1, Vec::new(), group_len);
    let mut collector = Collector::new(&store, task.fork(), None);
    fill(&mut collector)?;
    let (runs, _) = collector.take(true)?;
    drop(collector);
    let watch = Watch { cancel: task.cancel(), read_bytes: &AtomicU64::new(0) };
    read(&mut Partition::new(&store, &runs, 0).groups(KeyRange::default(), watch)?)
}
