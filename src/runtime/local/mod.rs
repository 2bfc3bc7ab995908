//! Runs a stage's tasks on this machine's threads. A YARN container runs its share with the same code.

mod claims;
pub(super) mod map_phase;
pub(super) mod map_task;
pub(super) mod reduce_phase;
mod reduce_task;

use anyhow::Result;

use crate::api::{Cancel, counter};
use crate::input::SplitTracker;
use crate::runtime::budget::Budget;
use crate::runtime::runner::Runner;
use crate::runtime::stage::PlannedStage;
use crate::runtime::summary::{Activity, StageSummary};

pub(super) struct Threads;

impl Runner for Threads {
    fn run(
        &self,
        mut work: PlannedStage,
        budget: &Budget,
        tracker: &mut SplitTracker,
        summary: &mut StageSummary,
    ) -> Result<()> {
        let clock = work.context.clock;
        let (store, reducers) = (work.store(budget), work.plan.reducers);
        let start = clock.now();
        work.context.program.prepare(work.context.threads)?;
        let runs = map_phase::run(&work, budget, &store, tracker, &mut summary.counters);
        summary.steps.push(clock.span(Activity::Map, None, 0, start, runs.is_err()));
        let runs = runs?;
        if reducers > 0 {
            let start = clock.now();
            // The reduce phase needs a new flag, since the map phase is cancelled when it reaches a `LIMIT`.
            work.cancel = Cancel::default();
            let outcome = reduce_phase::run(&work, budget, &store, runs, 0..reducers, summary);
            summary.steps.push(clock.span(Activity::Reduce, None, 0, start, outcome.is_err()));
            outcome?;
        }
        summary.spilled_bytes = store.spilled_bytes();
        summary.counters.tally(counter::SPILLED_RECORDS, store.spilled_records());
        Ok(())
    }
}
