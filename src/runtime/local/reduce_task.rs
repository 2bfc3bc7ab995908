//! One thread's work on a reduce task: all of its partition, or some key ranges of it.

use anyhow::Result;

use crate::api::counter;
use crate::output::{Files, Outputs};
use crate::runtime::crash;
use crate::runtime::ranges::{Claim, Ranges, ReduceTotals};
use crate::runtime::stage::PlannedStage;
use crate::runtime::summary::Activity;

/// Runs one reducer on the key ranges that `claim` hands out. There must be at least one.
pub(super) fn reduce(
    work: &PlannedStage,
    partition: u32,
    attempt: u32,
    files: &Files,
    hold_bytes: usize,
    claim: Claim,
) -> Result<ReduceTotals> {
    crash::catch("the reducer", || {
        let (turn, groups) = claim()?.expect("a reducer has a first range");
        let mut task = work.task(Activity::Reduce, partition, attempt, &[]);
        let mut outputs = Outputs::new(files, turn, hold_bytes);
        let mut ranges = Ranges::new(groups, claim);
        work.context.program.reduce(&mut task, &mut ranges, &mut outputs)?;
        // Later ranges wait for this thread's turn to write, so take the remaining ones even if the reducer has
        // stopped early.
        while ranges.next(&mut outputs)?.is_some() {}
        outputs.warn(&task);
        let mut reduced = ranges.into_totals();
        reduced.counters.tally(counter::REDUCE_OUTPUT_RECORDS, outputs.finish()?);
        reduced.counters.merge(&task.counters);
        Ok(reduced)
    })
}
