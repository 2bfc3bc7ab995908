//! One worker's attempts at map tasks.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Error, Result};

use crate::api::{Counters, Task, counter};
use crate::format::{LongRecords, SplitReport, SplitSpec, Start};
use crate::input::SplitTracker;
use crate::output::{Files, Outputs, Written};
use crate::runtime::budget::Combines;
use crate::runtime::checkpoint::KeptStage;
use crate::runtime::crash;
use crate::runtime::splits::{MapTask, Splits};
use crate::runtime::stage::PlannedStage;
use crate::runtime::summary::Activity;
use crate::shuffle::{Collector, Run, Store};

/// What a map task gave. It is provisional until the driver accepts it.
#[derive(Default)]
pub(in crate::runtime) struct MapResult {
    /// One for each split that was opened. An error belongs to the last.
    pub reports: Vec<SplitReport>,
    pub error: Option<Error>,
    pub counters: Counters,
    pub runs: Vec<Run>,
    pub written: Written,
}

impl MapResult {
    /// Accepts its reports and its counters. An error fails the job.
    pub fn enter(self, task: &MapTask, tracker: &mut SplitTracker, totals: &mut Counters) -> Result<()> {
        let Self { reports, mut error, counters, .. } = self;
        totals.merge(&counters);
        let opened = reports.len();
        for (index, report) in reports.into_iter().enumerate() {
            totals.merge(&report.counters);
            let outcome = error.take_if(|_| index + 1 == opened).map_or(Ok(()), Err);
            tracker.accept(&task.splits[index], report, outcome)?;
        }
        error.map_or_else(|| totals.check(), Err)
    }
}

pub(in crate::runtime) struct MapWorker<'a> {
    work: &'a PlannedStage<'a>,
    store: &'a Arc<Store>,
    progress: &'a Arc<AtomicU64>,
    worker: usize,
    collector: Option<Collector>,
    /// Whether one table serves task after task. Then no task can be taken back.
    keeps_table: bool,
}

impl<'a> MapWorker<'a> {
    pub fn new(
        work: &'a PlannedStage,
        store: &'a Arc<Store>,
        progress: &'a Arc<AtomicU64>,
        worker: usize,
    ) -> Self {
        let keeps_table = work.combines == Combines::Exactly
            && work.properties.map.attempts == 1
            && work.properties.limit.is_none()
            && work.context.kept.is_none()
            && !work.plan.tasks.iter().any(MapTask::guesses);
        Self { work, store, progress, worker, collector: None, keeps_table }
    }

    /// Runs a task, or restores it if it was kept. `known` overrules the guess at its first record.
    pub fn run(&mut self, number: u32, known: Option<Start>) -> MapResult {
        let Some(kept) = self.work.context.kept else { return self.retry(number, known) };
        self.resume(kept, number, known)
            .unwrap_or_else(|error| MapResult { error: Some(error), ..MapResult::default() })
    }

    fn resume(&mut self, kept: KeptStage, number: u32, known: Option<Start>) -> Result<MapResult> {
        let PlannedStage { plan, cancel, reading, .. } = self.work;
        // To keep or restore its runs copies a task's records again.
        let _turns = reading.long_records.as_ref().and_then(LongRecords::join);
        if known.is_none()
            && kept.has(Activity::Map, number)
            && let Some(runs) = kept.restore_runs(number, plan.reducers, self.store)?
        {
            let (reports, counters, written) = kept.restore_task(Activity::Map, number)?;
            self.progress
                .fetch_add(plan.tasks[number as usize].splits.iter().map(SplitSpec::len).sum(), Relaxed);
            return Ok(MapResult { reports, error: None, counters, runs, written });
        }
        let mapped = self.retry(number, known);
        if mapped.error.is_none() {
            if plan.reducers > 0 {
                kept.keep_runs(number, &mapped.runs, cancel)?;
            }
            kept.keep_task(Activity::Map, number, &mapped.reports, &mapped.counters, &mapped.written)?;
        }
        Ok(mapped)
    }

    /// Tries a task as often as the stage allows.
    fn retry(&mut self, number: u32, known: Option<Start>) -> MapResult {
        let PlannedStage { context, plan, properties, .. } = self.work;
        let task = &plan.tasks[number as usize];
        let attempts = if task.splits.iter().any(SplitSpec::is_pipe) { 1 } else { properties.map.attempts };
        let (worker, mut failures) = (self.worker, 0);
        loop {
            let mut mapped = MapResult::default();
            let attempt = || self.attempt(number, failures, known, &mut mapped);
            mapped.error = context.clock.time(Activity::Map, Some(number), worker, attempt).err();
            mapped.counters.tally(counter::LAUNCHED_MAPS, u64::from(failures) + 1);
            if let Some(error) = &mapped.error {
                self.collector = None;
                failures += 1;
                if failures < attempts && context.program.is_worth_retrying(error) {
                    match std::mem::take(&mut mapped.written).remove() {
                        Ok(()) => continue,
                        Err(error) => mapped.error = Some(error),
                    }
                }
            }
            if failures > 0 {
                mapped.counters.tally(counter::FAILED_MAPS, failures.into());
            }
            return mapped;
        }
    }

    fn attempt(
        &mut self,
        number: u32,
        attempt: u32,
        known: Option<Start>,
        mapped: &mut MapResult,
    ) -> Result<()> {
        let work = self.work;
        let _turns = work.reading.long_records.as_ref().and_then(LongRecords::join);
        let input = &work.plan.tasks[number as usize];
        let mut task = work.task(Activity::Map, number, attempt, &input.splits);
        let mut splits = Splits::new(input, known, &work.reading, self.progress.clone());
        let files = Files::new(&work.writing, work.placement(Activity::Map, number, 1));
        let outcome = crash::catch("the mapper", || {
            self.prepare_collector(&task)?;
            let mut outputs = Outputs::new(&files, 0, 0);
            work.context.program.map(&mut task, &mut splits, self.collector.as_mut(), &mut outputs)?;
            outputs.warn(&task);
            mapped.counters.tally(counter::MAP_OUTPUT_RECORDS, outputs.finish()?);
            if let Some(collector) = &mut self.collector {
                let (runs, counters) = crash::catch("the combiner", || collector.take(!self.keeps_table))?;
                mapped.runs = runs;
                mapped.counters.merge(&counters);
            }
            files.close()
        });
        mapped.reports = splits.reports;
        mapped.written = outcome.inspect_err(|_| mapped.written = files.abandon())?;
        mapped.counters.tally(counter::BYTES_WRITTEN, mapped.written.bytes);
        mapped.counters.merge(&task.counters);
        Ok(())
    }

    fn prepare_collector(&mut self, task: &Task) -> Result<()> {
        if self.work.plan.reducers == 0 || (self.keeps_table && self.collector.is_some()) {
            return Ok(());
        }
        let mut task = task.fork();
        let combining = self.work.context.program.combiner(&mut task)?;
        match &mut self.collector {
            Some(collector) => collector.restart(task, combining),
            None => self.collector = Some(Collector::new(self.store, task, combining)),
        }
        Ok(())
    }

    /// Empties a table that was kept across tasks.
    pub fn finish(self) -> Result<(Vec<Run>, Counters)> {
        let Some(mut collector) = self.collector.filter(|_| self.keeps_table) else {
            return Ok(Default::default());
        };
        let drain = || crash::catch("the combiner", || collector.take(true));
        self.work.context.clock.time(Activity::Map, None, self.worker, drain)
    }
}
