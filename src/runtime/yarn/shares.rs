//! Divides a stage's map tasks among containers, and checks that each container began where the one before it ended.
//!
//! A container takes seconds to start, so it runs many tasks in a row. Within it, each split learns its first
//! record from the one before. Only its first split guesses. If that guess is wrong, the stage runs again with
//! the container joined to the one before it.

use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::api::{Config, Key, Size};
use crate::codec::Codec;
use crate::format::{self, SplitSpec, Start};
use crate::input::SplitBounds;
use crate::runtime::key;
use crate::runtime::program::StageProperties;
use crate::runtime::splits::MapTask;

pub(super) const MAPS: Key = Key::new(
    key::MAPS,
    "1",
    "On YARN, the least number of map containers. Each reads at most 512 MiB, or 64 MiB that are compressed.",
);

/// A container's work, in plain bytes.
const SHARE_BYTES: u64 = 512 << 20;
const COMPRESSION_RATIO: u64 = 8;
/// What it costs to open a split on a cluster, as bytes read in the same time.
const OPENING_BYTES: u64 = 1 << 20;

/// The numbers of one container's tasks.
pub(super) type Share = Range<usize>;

/// There is always a first share, since a reducer starts only if something is sent to it.
pub(super) fn cut(tasks: &[MapTask], properties: &StageProperties, config: &Config) -> Result<Vec<Share>> {
    // Which tasks a limit leaves out depends on all those before them.
    if properties.limit.is_some() || tasks.is_empty() {
        return Ok(Vec::from([0..tasks.len(); 1]));
    }
    let cost = |split: &SplitSpec| {
        OPENING_BYTES
            + split.len() * Codec::of_file(&split.location().name()).map_or(1, |_| COMPRESSION_RATIO)
    };
    let sum = |task: &MapTask, of: &dyn Fn(&SplitSpec) -> u64| task.splits.iter().map(of).sum::<u64>();
    let sizes: Vec<_> = tasks.iter().map(|task| (sum(task, &cost), sum(task, &SplitSpec::len))).collect();
    let most_bytes = match properties.packs {
        true => config.get_or(format::SPLIT_MAX.name, Size(u64::MAX))?.0,
        false => 0,
    };
    Ok(cut_evenly(&sizes, config.read::<i64>(&MAPS)?.max(1).unsigned_abs(), most_bytes))
}

/// `sizes` has each task's cost and its stored bytes.
fn cut_evenly(sizes: &[(u64, u64)], least_shares: u64, most_bytes: u64) -> Vec<Share> {
    let total_cost: u64 = sizes.iter().map(|(cost, _)| cost).sum();
    let share_cost = total_cost.div_ceil(total_cost.div_ceil(SHARE_BYTES).max(least_shares));
    let mut shares: Vec<Share> = Vec::new();
    let (mut cost_before, mut last_slot, mut room_bytes) = (0, 0, 0);
    for (number, &(cost, bytes)) in sizes.iter().enumerate() {
        let slot = (cost_before + cost / 2) / share_cost;
        match shares.last_mut() {
            Some(share) if slot == last_slot && bytes < room_bytes => share.end += 1,
            _ => {
                shares.push(number..number + 1);
                room_bytes = most_bytes;
            }
        }
        (cost_before, last_slot, room_bytes) = (cost_before + cost, slot, room_bytes.saturating_sub(bytes));
    }
    shares
}

/// Joins each share that misguessed to the one before it.
pub(super) fn mend(shares: Vec<Share>, verdicts: &[Verdict]) -> Vec<Share> {
    let mut mended: Vec<Share> = Vec::new();
    for (share, verdict) in shares.into_iter().zip(verdicts) {
        match mended.last_mut() {
            Some(last) if *verdict == Verdict::Misguessed => last.end = share.end,
            _ => mended.push(share),
        }
    }
    mended
}

/// Where a container's tasks began and ended.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ShareBounds {
    /// Of each task that ran. Of several whole files, the last one's.
    pub bounds: Vec<SplitBounds>,
    /// Whether the last of them failed.
    pub has_failed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Sound,
    /// It began in the right place, so its error is the job's.
    Failed,
    /// It began in the wrong place, or nothing shows that it did not. All that it gave is void.
    Misguessed,
}

/// Holds each container against the one before it. The driver and every reducer come to the same verdicts.
#[derive(Default)]
pub(super) struct BoundsCheck {
    next: Option<Start>,
    /// Whether an earlier container went wrong in the file at hand.
    is_lost: bool,
}

impl BoundsCheck {
    pub fn judge(&mut self, tasks: &[MapTask], outline: &ShareBounds) -> Verdict {
        let mut has_misguessed = self.is_lost && tasks.first().is_some_and(MapTask::guesses);
        for (task, bounds) in tasks.iter().zip(&outline.bounds) {
            if !task.guesses() {
                (self.next, self.is_lost) = (Some(Start::TOP), false);
            } else if self.next.is_some_and(|start| bounds.misguessed(start)) {
                (has_misguessed, self.is_lost) = (true, true);
            }
            self.next = bounds.next_start(self.next);
        }
        self.is_lost |= outline.has_failed;
        match (has_misguessed, outline.has_failed) {
            (true, _) => Verdict::Misguessed,
            (false, true) => Verdict::Failed,
            (false, false) => Verdict::Sound,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_even_and_as_few_as_the_settings_allow() {
        let sizes = [(32 << 20, 32 << 20); 20];
        assert_eq!(cut_evenly(&sizes, 1, u64::MAX), [0..10, 10..20]);
        assert_eq!(cut_evenly(&sizes, 4, u64::MAX), [0..5, 5..10, 10..15, 15..20]);
        assert_eq!(cut_evenly(&sizes[..4], 1, 100 << 20), [0..3, 3..4]);
        assert_eq!(cut_evenly(&sizes[..2], 1000, u64::MAX), [0..1, 1..2]);
        assert_eq!(cut_evenly(&[(1, 0); 2], 1, 0), [0..1, 1..2]);
    }

    #[test]
    fn mending_keeps_every_task_and_the_sound_cuts() {
        use Verdict::*;
        let mended = mend(vec![0..2, 2..3, 3..5, 5..6], &[Sound, Misguessed, Misguessed, Failed]);
        assert_eq!(mended, [0..5, 5..6]);
    }
}
