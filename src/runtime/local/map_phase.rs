//! The map phase. Workers run tasks in any order, and the driver accepts them in input order.
//!
//! Only then is a split's guess at its first record known to be right, and a line's number known. The first
//! error in input order is the one reported, unless a later one has nothing to do with the records.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::thread;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender, bounded};

use super::map_task::{MapResult, MapWorker};
use crate::api::{Counters, counter};
use crate::format::{SplitReport, SplitSpec, Start};
use crate::input::SplitTracker;
use crate::runtime::budget::Budget;
use crate::runtime::crash;
use crate::runtime::stage::PlannedStage;
use crate::runtime::summary::Activity;
use crate::shuffle::{Merged, Merging, Run, RunList, Store, Watch};

/// How many tasks may be done ahead of a slow one. Their reports wait in memory.
const MOST_TASKS_AHEAD: u32 = 1024;
/// For how many tasks past those that run the input is fetched ahead, where it lies on S3.
const TASKS_ANNOUNCED: u32 = 8;

enum Order {
    Map(u32, Option<Start>),
    Merge(Merging),
}

enum Done {
    Map(u32, MapResult),
    Merge(Result<Merged>),
}

/// Gives the runs in input order.
pub(in crate::runtime) fn run(
    work: &PlannedStage,
    budget: &Budget,
    store: &Arc<Store>,
    tracker: &mut SplitTracker,
    counters: &mut Counters,
) -> Result<RunList> {
    let progress = &work.begin(Activity::Map, work.plan.splits().map(SplitSpec::len).sum());
    // One order waits, so that a worker never does.
    let most_orders = budget.map_threads + 1;
    let ((orders, ordered), (report, done)) = (bounded(most_orders), bounded(most_orders));
    let mut driver = Driver {
        work,
        tracker,
        counters,
        runs: RunList::new(store),
        urgent: VecDeque::new(),
        waiting: BTreeMap::new(),
        next: 0,
        announced: 0,
        accepted: 0,
        end: work.plan.tasks.len() as u32,
    };
    thread::scope(|scope| {
        let spawn = |worker| {
            let (mapper, ordered, report) =
                (MapWorker::new(work, store, progress, worker), ordered.clone(), report.clone());
            thread::Builder::new()
                .spawn_scoped(scope, move || serve(work, worker, mapper, &ordered, &report))
                .ok()
        };
        let workers: Vec<_> = (0..budget.map_threads).map_while(spawn).collect();
        anyhow::ensure!(!workers.is_empty(), crate::os::NO_THREADS);
        drop(report);
        let mut outcome = driver.drive(&orders, &done, most_orders);
        if outcome.is_err() {
            work.cancel.cancel();
        }
        drop(orders);
        for worker in workers {
            let kept = worker.join().expect("a worker catches its panics");
            outcome = outcome.and(kept).map(|(runs, counters)| driver.keep(runs, &counters));
        }
        outcome
    })?;
    Ok(driver.runs)
}

fn serve(
    work: &PlannedStage,
    worker: usize,
    mut mapper: MapWorker,
    orders: &Receiver<Order>,
    report: &Sender<Done>,
) -> Result<(Vec<Run>, Counters)> {
    for order in orders {
        let done = match order {
            Order::Map(number, known) => Done::Map(number, mapper.run(number, known)),
            Order::Merge(merging) => Done::Merge(merge(work, worker, merging)),
        };
        report.send(done).expect("the driver outlives its workers");
    }
    if work.cancel.check().is_ok() { mapper.finish() } else { Ok(Default::default()) }
}

pub(in crate::runtime) fn merge(work: &PlannedStage, worker: usize, merging: Merging) -> Result<Merged> {
    let watch = Watch { cancel: &work.cancel, read_bytes: &AtomicU64::new(0) };
    work.context
        .clock
        .time(Activity::Merge, None, worker, || crash::catch("a merge", || merging.merge(watch)))
}

struct Driver<'a> {
    work: &'a PlannedStage<'a>,
    tracker: &'a mut SplitTracker,
    counters: &'a mut Counters,
    runs: RunList,
    /// Orders that come before any new task.
    urgent: VecDeque<Order>,
    /// Tasks that ended before an earlier one.
    waiting: BTreeMap<u32, MapResult>,
    next: u32,
    announced: u32,
    accepted: u32,
    /// No task from this one on is wanted.
    end: u32,
}

impl Driver<'_> {
    fn drive(&mut self, orders: &Sender<Order>, done: &Receiver<Done>, most_orders: usize) -> Result<()> {
        let (mut open_orders, mut open_merges) = (0, 0);
        loop {
            while open_orders < most_orders
                && let Some(order) = self.next_order()
            {
                open_orders += 1;
                open_merges += usize::from(matches!(order, Order::Merge(_)));
                orders.send(order).expect("workers wait for orders");
            }
            if open_orders == 0 {
                return std::mem::take(&mut self.waiting)
                    .into_values()
                    .try_for_each(|late| late.written.remove());
            }
            if self.accepted == self.end && self.next > self.end && open_merges == 0 {
                self.work.cancel.cancel();
            }
            match done.recv().expect("workers answer each order") {
                Done::Map(number, mapped) => self.receive(number, mapped)?,
                Done::Merge(merged) => {
                    open_merges -= 1;
                    self.runs.put_back(merged?);
                }
            }
            open_orders -= 1;
        }
    }

    /// Tells storage what the coming tasks will read, so that they do not each begin by waiting for it.
    fn announce(&mut self) {
        self.announced = self.announced.max(self.next);
        // A job with a limit may never get there.
        while self.work.properties.limit.is_none()
            && self.announced < self.end.min(self.next + TASKS_ANNOUNCED)
        {
            // Of a file that is stored by column, only some of the range is read.
            let splits = self.work.plan.tasks[self.announced as usize].splits.iter();
            let mut splits = splits.filter(|split| split.file.format.as_deref() != Some("parquet"));
            let announce =
                |split: &SplitSpec| split.location().announce(split.start..split.end, split.file.len);
            if splits.next().is_some_and(|first| !announce(first)) {
                return;
            }
            splits.all(announce);
            self.announced += 1;
        }
    }

    fn next_order(&mut self) -> Option<Order> {
        self.announce();
        self.urgent.pop_front().or_else(|| {
            (self.next < self.end.min(self.accepted + MOST_TASKS_AHEAD)).then(|| {
                self.next += 1;
                Order::Map(self.next - 1, None)
            })
        })
    }

    fn receive(&mut self, number: u32, mut mapped: MapResult) -> Result<()> {
        let is_certain =
            self.work.properties.limit.is_none() && !self.work.plan.tasks[number as usize].guesses();
        if is_certain && mapped.error.is_some() {
            if !mapped.reports.iter().any(SplitReport::blames_a_record) && number > self.accepted {
                self.counters.merge(&mapped.counters);
                return Err(mapped.error.take().expect("it was just seen"));
            }
            self.end = self.end.min(number + 1);
        }
        self.waiting.insert(number, mapped);
        while self.accepted < self.end
            && let Some(mapped) = self.waiting.remove(&self.accepted)
        {
            let first = &self.work.plan.tasks[self.accepted as usize].splits[0];
            if let Some(start) = mapped.reports.first().and_then(|report| self.tracker.redo(first, report)) {
                self.urgent.push_front(Order::Map(self.accepted, Some(start)));
                return mapped.written.remove();
            }
            self.accept(mapped)?;
        }
        Ok(())
    }

    fn accept(&mut self, mut mapped: MapResult) -> Result<()> {
        mapped.runs.drain(..).for_each(|run| self.runs.push(run));
        mapped.enter(&self.work.plan.tasks[self.accepted as usize], self.tracker, self.counters)?;
        self.accepted += 1;
        if self
            .work
            .properties
            .limit
            .is_some_and(|limit| self.counters.total(counter::MAP_OUTPUT_RECORDS) >= limit)
        {
            self.end = self.accepted;
        }
        while self.accepted < self.end
            && let Some(merging) = self.runs.crowding()
        {
            self.urgent.push_back(Order::Merge(merging));
        }
        Ok(())
    }

    fn keep(&mut self, runs: Vec<Run>, counters: &Counters) {
        runs.into_iter().for_each(|run| self.runs.push(run));
        self.counters.merge(counters);
    }
}
