//! The trait that runs a planned stage's tasks, with one implementation for this machine and one for YARN.

use anyhow::Result;

use super::budget::{self, Budget};
use super::plan::StagePlan;
use super::sampling;
use super::stage::{PlannedStage, StageContext};
use super::summary::{Activity, StageSummary};
use crate::api::Config;
use crate::format::ReadOptions;
use crate::input::SplitTracker;
use crate::os;
use crate::storage::Status;

/// Runs a stage's tasks, either on this machine or on YARN.
pub(super) trait Runner {
    /// Runs both phases, and leaves the stage's files in its folders. Map tasks reach `tracker` in input order.
    fn run(
        &self,
        work: PlannedStage,
        budget: &Budget,
        tracker: &mut SplitTracker,
        summary: &mut StageSummary,
    ) -> Result<()>;
}

/// The allocator may keep freed memory up to the budget divided by this.
const FREED_SHARE: usize = 64;

/// Plans a stage, and has `runner` run its tasks.
pub(super) fn run_stage(
    runner: &dyn Runner,
    context: StageContext,
    sources: Vec<Vec<Status>>,
    config: Config,
    tracker: &mut SplitTracker,
    summary: &mut StageSummary,
) -> Result<()> {
    let clock = context.clock;
    let start = clock.now();
    let mut properties = context.program.properties(&config)?;
    // `--resume` keeps a part as the result of one task, so threads must not share a part.
    properties.is_stateless &= context.kept.is_none();
    let reading = ReadOptions::new(&config, budget::total_bytes(&config)?)?;
    let consumed: Vec<_> = sources.iter().flatten().filter(|_| properties.consumes_input).cloned().collect();
    let plan = StagePlan::new(context.program, &properties, sources, config, &reading)?;
    let (mut work, budget) = PlannedStage::new(context, plan, properties, reading)?;
    os::keep_freed_memory(budget.total_bytes / FREED_SHARE / work.context.threads);
    if work.properties.total_order && work.plan.reducers > 1 {
        work.plan.cuts = sampling::cuts(&work, &budget)?;
    }
    let uncut = work.plan.splits().filter(|split| split.cannot_be_cut()).max_by_key(|split| split.len());
    summary.largest_uncut = uncut.map(|split| (split.location().to_string(), split.len()));
    summary.steps.push(clock.span(Activity::Plan, None, 0, start, false));

    runner.run(work, &budget, tracker, summary)?;
    consumed.iter().try_for_each(|part| part.location.remove(false))?;
    context.kept.map_or(Ok(()), |kept| kept.conclude(summary))
}
