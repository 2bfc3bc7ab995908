//! Shares one memory budget out among a stage's workers and its runs.
//!
//! Workers take at most three quarters, and fewer run if theirs would take more. Runs stay in memory within
//! what the workers leave. The sizes that could change what an inexact combiner gives do not depend on threads.

use anyhow::Result;

use super::plan::StagePlan;
use super::program::{StageProperties, WidthBytes};
use super::{container_memory, framework, key, machine};
use crate::api::{Config, Key, Size, usage};
use crate::format::{ReadOptions, SplitSpec};
use crate::output::{Outputs, WriteOptions};
use crate::shuffle::{Limits, Partition, RunList};

pub(super) const MEMORY: Key = Key::new(
    key::MEMORY,
    "",
    "The memory budget, as --memory sets it: a quarter of what the machine or its cgroup allows.",
);
pub(super) const SORT_BUFFER: Key = Key::new(
    "mr.sort.buffer.bytes",
    "",
    "How much a thread sorts at a time: 8 MiB; more for a large input or a Streaming combiner, less in a small budget.",
);
pub(super) const SORT_MEMORY: Key = Key::new(
    "mr.sort.memory.bytes",
    "",
    "How much sorted data stays in memory before any is spilled, if less than the budget allows.",
);

const MIB: usize = 1 << 20;
const LEAST_BYTES: usize = 8 * MIB;
/// The least budget, with the stacks of one task and of a query's planner.
const LEAST_ROOM_BYTES: u64 = 32 << 20;
const LEAST_DEFAULT_BYTES: u64 = 32 << 20;
/// A batch of this size is sorted in the last-level cache.
const BEST_BATCH_BYTES: usize = 8 * MIB;
/// A large input gets larger batches, so that its runs are about so many and one merge can read them all.
const BEST_RUNS: u64 = 200;
/// It holds all that a split of the usual size gives, and a task ends its last run in any case.
const MOST_GROWN_BATCH_BYTES: usize = 64 * MIB;
/// A costly combiner is called for each partition of a batch, so its batch grows with their number, up to this.
const COSTLY_BATCH_BYTES: usize = 128 * MIB;
/// Each batch becomes a run, so a sort buffer that was set smaller is raised to the input over this, within the range.
const INPUT_BYTES_PER_BATCH_BYTE: u64 = 256;
const LEAST_BATCH_BYTES: std::ops::RangeInclusive<u64> = 64..=64 << 10;
const FAN_IN: std::ops::RangeInclusive<usize> = 4..=512;
/// A reducer's merge has more memory than a map worker's, and may read so many times its runs, up to the most.
const LAST_FAN_IN_FACTOR: usize = 4;
const MOST_LAST_FAN_IN: usize = 1024;
const LEAST_SAMPLES: usize = 512;
const BUDGET_BYTES_PER_SAMPLE: usize = 128 << 10;
/// More than this of a key range, held while an earlier one is written, gains nothing.
const BEST_HOLD_BYTES: usize = 64 * MIB;
/// A held range may have twice its size in a growing buffer, and as much again is left for codecs and merges.
const HOLDS_PER_REDUCER: usize = 4;
const MOST_READ_AHEAD_BYTES: usize = 1024 * MIB;
/// A record of the greatest length may come at any time, so runs in memory leave room for so many copies of one.
const RECORD_COPIES: usize = 4;
/// How many copies of a record are held on its way from a mapper's command through a combiner's.
const COMBINED_COPIES: usize = 8;
/// Copies of a long record may use this much of the 64 MiB by which the process may pass its budget.
pub(crate) const MARGIN_BYTES: usize = 32 * MIB;

/// What `ulimit -v` and `-d` leave, unless that is too little for any job.
pub(crate) fn room_bytes() -> Result<u64> {
    let room_bytes = machine::mapping_room_bytes().unwrap_or(u64::MAX);
    if room_bytes < LEAST_ROOM_BYTES {
        let lacking_mib = (LEAST_ROOM_BYTES - room_bytes).div_ceil(MIB as u64);
        return Err(usage!(
            "ulimit -v or -d leaves too little memory for a job: raise it by {lacking_mib} MiB or more"
        ));
    }
    Ok(room_bytes)
}

/// The budget that `config` sets, or the default.
pub(crate) fn total_bytes(config: &Config) -> Result<usize> {
    if framework::is_yarn(config)? && config.raw(MEMORY.name).is_none() {
        return container_memory::budget_bytes(config);
    }
    let default = || (machine::memory_bytes() / 4).max(LEAST_DEFAULT_BYTES);
    let bytes = config.get::<Size>(MEMORY.name)?.map_or_else(default, |size| size.0);
    // Under `ulimit -v` buffers count by their capacity, and stacks count too.
    let bytes = bytes.min(room_bytes()? / 5 * 2);
    Ok(usize::try_from(bytes).unwrap_or(usize::MAX).min(usize::MAX / 16))
}

fn least_batch_bytes(plan: &StagePlan) -> u64 {
    let bytes = |split: &SplitSpec| if split.is_pipe() { u64::MAX } else { split.text_bytes() };
    let input_bytes = plan.splits().map(bytes).fold(0, u64::saturating_add);
    (input_bytes / INPUT_BYTES_PER_BATCH_BYTE).clamp(*LEAST_BATCH_BYTES.start(), *LEAST_BATCH_BYTES.end())
}

/// How many tasks of `task_bytes` fit, where each but the first also needs room for its columns.
fn tasks_within(room_bytes: usize, task_bytes: usize, width: WidthBytes) -> usize {
    (room_bytes + width.further) / (task_bytes + width.further)
}

/// The kinds of combiner, as far as memory tells them apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Combines {
    Not,
    Sorted,
    Inexactly,
    Exactly,
}

/// What a stage asks of the budget.
pub(super) struct MemoryDemand<'a> {
    pub plan: &'a StagePlan,
    pub properties: &'a StageProperties,
    pub writing: &'a WriteOptions,
    pub combines: Combines,
    pub threads: usize,
}

/// A [`MemoryDemand`] in plain numbers.
#[derive(Clone, Copy)]
struct Costs {
    threads: usize,
    /// How many map tasks could run at once.
    map_tasks: usize,
    input_bytes: u64,
    reducers: u32,
    combines: Combines,
    has_costly_combiner: bool,
    /// The sort buffer, if the user has set it.
    set_batch_bytes: Option<usize>,
    /// What is held once for all tasks.
    shared_bytes: usize,
    width: WidthBytes,
    /// Whether readers fetch ahead from S3.
    fetches_ahead: bool,
    /// What the most demanding split's reader needs, and what it could use.
    least_reader_bytes: usize,
    best_reader_bytes: usize,
    /// What the program holds in one task.
    mapper_bytes: usize,
    reducer_bytes: usize,
    /// What one open part holds.
    output_bytes: usize,
}

impl Costs {
    fn read_ahead_bytes(&self, total_bytes: usize) -> usize {
        if self.fetches_ahead { (total_bytes / 8).min(MOST_READ_AHEAD_BYTES) } else { 0 }
    }

    fn of(demand: &MemoryDemand, set_batch_bytes: Option<usize>) -> Self {
        let MemoryDemand { plan, properties, writing, combines, threads } = *demand;
        let most = |bytes: fn(&SplitSpec) -> usize| plan.splits().map(bytes).max().unwrap_or(0);
        Self {
            threads,
            map_tasks: properties.map.most_at_once.min(plan.tasks.len()),
            input_bytes: plan.splits().map(SplitSpec::len).fold(0, u64::saturating_add),
            reducers: plan.reducers,
            combines,
            has_costly_combiner: properties.has_costly_combiner,
            set_batch_bytes,
            shared_bytes: properties.shared_bytes,
            width: properties.width,
            fetches_ahead: plan.splits().any(|split| split.location().is_on_s3()),
            least_reader_bytes: most(SplitSpec::least_memory_bytes),
            best_reader_bytes: most(SplitSpec::best_memory_bytes),
            mapper_bytes: properties.map.memory_bytes,
            reducer_bytes: properties.reduce.memory_bytes,
            output_bytes: Outputs::LEAST_BYTES + writing.file_bytes(1),
        }
    }
}

pub(super) struct Budget {
    pub total_bytes: usize,
    pub map_threads: usize,
    pub reader_bytes: usize,
    pub limits: Limits,
    merge_threads: usize,
    /// What all threads of the reduce phase may hold.
    reduce_bytes: usize,
}

/// How the reduce phase runs.
pub(super) struct ReduceBudget {
    pub threads: usize,
    /// What each may buffer while it waits for its turn.
    pub hold_bytes: usize,
    /// How many threads compress one part.
    pub codec_threads: usize,
}

impl Budget {
    pub fn new(demand: &MemoryDemand) -> Result<Self> {
        let config = &demand.plan.config;
        let (total_bytes, batch_bytes) = (total_bytes(config)?, config.get::<Size>(SORT_BUFFER.name)?);
        let batch_bytes =
            batch_bytes.map(|size| size.0.clamp(least_batch_bytes(demand.plan), 1 << 30) as usize);
        let costs = Costs::of(demand, batch_bytes);
        let Some(mut budget) = Self::within(total_bytes, &costs) else {
            let fits = |mib: &usize| Self::within(mib * MIB, &costs).is_some();
            let least = (total_bytes / MIB..).find(fits).expect("a large enough budget fits");
            // What a program holds may itself grow with the budget, and a later stage may need more.
            let holds_more = costs.shared_bytes + costs.mapper_bytes + costs.reducer_bytes > 0;
            let least = if holds_more { (2 * least).next_multiple_of(32) } else { least };
            let limit = match machine::mapping_room_bytes() {
                Some(_) => ", and keep ulimit -v and -d at three times that and 100 MiB",
                None => "",
            };
            return Err(usage!(
                "the memory budget is too small for this job: give --memory {least}m or more{limit}"
            ));
        };
        #[cfg(feature = "s3")]
        if costs.fetches_ahead {
            crate::storage::s3::allow_read_ahead(costs.read_ahead_bytes(total_bytes));
        }
        let record_bytes =
            ReadOptions::new(config, total_bytes)?.record_bytes().min(total_bytes / RECORD_COPIES);
        let room_bytes = total_bytes + MARGIN_BYTES - RECORD_COPIES * record_bytes;
        budget.limits.run_bytes = budget.limits.run_bytes.min(room_bytes);
        if let Some(Size(bytes)) = config.get(SORT_MEMORY.name)? {
            budget.limits.run_bytes = budget.limits.run_bytes.min(bytes.try_into().unwrap_or(usize::MAX));
        }
        Ok(budget)
    }

    /// Shares out `total_bytes`, or gives `None` if not even one worker fits.
    ///
    /// ```text
    /// map phase     | shared | worker | worker | …   | unused | runs in memory |
    /// reduce phase  | shared | reduce_bytes                   | runs in memory |
    /// ```
    fn within(total_bytes: usize, costs: &Costs) -> Option<Self> {
        let Costs { threads, reducers, combines, set_batch_bytes, least_reader_bytes, output_bytes, .. } =
            *costs;
        let free_bytes = total_bytes
            .checked_sub(costs.shared_bytes + costs.read_ahead_bytes(total_bytes))
            .filter(|_| total_bytes >= LEAST_BYTES)?;

        // These sizes decide where a combiner runs, so they follow from the total alone, never from the threads.
        let best_batch_bytes = match costs.has_costly_combiner {
            true => (BEST_BATCH_BYTES * reducers.max(1) as usize).min(COSTLY_BATCH_BYTES),
            false => BEST_BATCH_BYTES,
        };
        let batch_bytes = set_batch_bytes.unwrap_or((total_bytes / 16).min(best_batch_bytes));
        let block_bytes = Limits::BLOCK_BYTES.min(batch_bytes / 4);
        let small_table_bytes = 2 * batch_bytes;
        // A map worker's merge holds a block of each run, in an eighth of the budget or four batches.
        let merged_run_bytes = Limits::bytes_per_merged_run(reducers);
        let fan_in = (total_bytes.min(batch_bytes.saturating_mul(32)) / 8 / merged_run_bytes)
            .clamp(*FAN_IN.start(), *FAN_IN.end());
        let merge_bytes = fan_in * merged_run_bytes;

        // The least that one worker of each phase needs. A mapper's records go to a part or into the shuffle,
        // where a sorted combiner writes a second batch and any other keeps a hash table.
        let sink_bytes = match combines {
            _ if reducers == 0 => output_bytes,
            Combines::Not => merge_bytes + batch_bytes,
            Combines::Sorted => merge_bytes + 2 * batch_bytes,
            Combines::Inexactly | Combines::Exactly => merge_bytes + batch_bytes + small_table_bytes,
        };
        let least_worker_bytes = least_reader_bytes + sink_bytes + costs.mapper_bytes;
        let least_reducer_bytes =
            if reducers == 0 { 0 } else { merge_bytes + output_bytes + costs.reducer_bytes };
        let least_free_bytes = least_worker_bytes.max(least_reducer_bytes).div_ceil(3) * 4;
        let free_bytes = free_bytes - costs.width.first.min(free_bytes.checked_sub(least_free_bytes)?);
        let workers_bytes = free_bytes / 4 * 3;

        // More workers gain more than larger ones. What each has to spare goes first to its reader, and then to
        // the table or the batch, where their size cannot change the result.
        let fitting = tasks_within(workers_bytes, least_worker_bytes, costs.width);
        let map_threads = threads.min(costs.map_tasks).max(1).min(fitting);
        let width_bytes = (map_threads - 1) * costs.width.further;
        let mut spare_bytes = (workers_bytes - width_bytes) / map_threads - least_worker_bytes;
        let mut grant = |wanted_bytes: usize| {
            let bytes = wanted_bytes.min(spare_bytes);
            spare_bytes -= bytes;
            bytes
        };
        let more_reader_bytes = costs.best_reader_bytes - least_reader_bytes;
        let reader_bytes = least_reader_bytes + grant(more_reader_bytes.min(total_bytes / 16));
        let grows = |kind| combines == kind && reducers > 0 && set_batch_bytes.is_none();
        let table_bytes = small_table_bytes + if grows(Combines::Exactly) { grant(usize::MAX) } else { 0 };
        // A table that finds few repeats steps aside, and leaves its memory to the batch.
        let bypass_batch_bytes =
            set_batch_bytes.unwrap_or((batch_bytes + small_table_bytes).min(best_batch_bytes));
        let grown_bytes = (costs.input_bytes / BEST_RUNS)
            .min((total_bytes / 16).min(MOST_GROWN_BATCH_BYTES) as u64) as usize;
        let batch_bytes = batch_bytes
            + if grows(Combines::Not) { grant(best_batch_bytes.max(grown_bytes) - batch_bytes) } else { 0 };

        // Reducers take over the map workers' memory, and at least half, or a quarter where that is all that they can
        // use. Runs outlive both, and get the rest.
        let map_bytes = workers_bytes - spare_bytes * map_threads;
        let useful_bytes = threads.saturating_mul(least_reducer_bytes + HOLDS_PER_REDUCER * BEST_HOLD_BYTES);
        let reduce_bytes =
            map_bytes.max(useful_bytes.clamp(free_bytes / 4, free_bytes / 2)).max(least_reducer_bytes);
        // The last merges leave a quarter for key ranges that wait their turn.
        let open_parts = threads.min(reducers as usize).max(1);
        let last_merge_bytes =
            (reduce_bytes / 4 * 3 / open_parts).saturating_sub(output_bytes + costs.reducer_bytes);
        let limits = Limits {
            batch_bytes,
            bypass_batch_bytes,
            table_bytes,
            inexact_table_bytes: small_table_bytes,
            combined_record_bytes: (total_bytes + MARGIN_BYTES) / COMBINED_COPIES,
            run_bytes: free_bytes - reduce_bytes,
            fan_in,
            last_fan_in: (last_merge_bytes / merged_run_bytes)
                .clamp(fan_in, (LAST_FAN_IN_FACTOR * fan_in).min(MOST_LAST_FAN_IN)),
            samples: (total_bytes / BUDGET_BYTES_PER_SAMPLE).max(LEAST_SAMPLES),
            block_bytes,
        };
        let merge_threads = threads.min(reduce_bytes / merge_bytes).max(1);
        Some(Self { total_bytes, map_threads, reader_bytes, limits, merge_threads, reduce_bytes })
    }

    /// How many threads may merge at once between the phases.
    pub fn merge_threads(&self, runs: &RunList) -> usize {
        self.merge_threads.min(self.reduce_bytes / runs.least_merge_bytes().max(1)).max(1)
    }

    /// Threads beyond one a partition can only work on key ranges, so only as many run as have room to hold one.
    pub fn for_reduce(&self, demand: &MemoryDemand, partitions: &[Partition]) -> ReduceBudget {
        let MemoryDemand { properties, writing, .. } = *demand;
        let merge_bytes = partitions.iter().map(Partition::merge_bytes).max().unwrap_or(0);
        let range_bytes = partitions.iter().map(Partition::range_bytes).max().unwrap_or(0) as usize;
        // A reducer's output may be less than its range, but a merger holds all of it.
        let range_bytes = if properties.is_shared_by_ranges() { range_bytes } else { 2 * range_bytes };
        let least_bytes =
            merge_bytes + Outputs::LEAST_BYTES + writing.file_bytes(1) + properties.reduce.memory_bytes;
        let fitting = |task_bytes| tasks_within(self.reduce_bytes, task_bytes, properties.width);
        let open_parts = demand.threads.min(partitions.len()).min(fitting(least_bytes)).max(1);
        let threads = demand.threads.min(fitting(least_bytes + range_bytes)).max(open_parts);
        let width_bytes = (threads - 1) * properties.width.further;
        let spare_bytes = self.reduce_bytes.saturating_sub(threads * least_bytes + width_bytes);
        let fits = |count: &usize| {
            open_parts * (writing.file_bytes(*count) - writing.file_bytes(1)) <= spare_bytes / 2
        };
        let codec_threads = (1..=demand.threads / open_parts).rev().find(fits).unwrap_or(1);
        // A buffer that grows may hold twice its content.
        let hold_bytes = (spare_bytes / 2 / threads).min(BEST_HOLD_BYTES);
        ReduceBudget { threads, hold_bytes, codec_threads }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Jobs of each kind, with light and heavy readers, on one thread.
    fn jobs() -> impl Iterator<Item = Costs> {
        let kinds = [Combines::Not, Combines::Sorted, Combines::Inexactly, Combines::Exactly];
        kinds.into_iter().flat_map(|combines| {
            [(0, 1), (1, 1), (7, 9), (500, 2)].map(|(reducers, reader_mib)| Costs {
                threads: 1,
                map_tasks: 100,
                input_bytes: u64::from(reducers) << 30,
                reducers,
                combines,
                has_costly_combiner: combines == Combines::Sorted,
                set_batch_bytes: None,
                shared_bytes: reader_mib * MIB / 2,
                width: WidthBytes { first: (reader_mib - 1) * MIB, further: reader_mib * MIB / 8 },
                fetches_ahead: reducers == 7,
                least_reader_bytes: reader_mib * MIB,
                best_reader_bytes: 16 * MIB,
                mapper_bytes: MIB / 4,
                reducer_bytes: MIB / 4,
                output_bytes: MIB,
            })
        })
    }

    fn totals() -> impl Iterator<Item = usize> {
        (1..80).chain([256, 1000, 1 << 16]).map(|mib| mib * MIB)
    }

    #[test]
    fn each_phase_fits_beside_the_runs_in_memory() {
        for (job, threads) in jobs().flat_map(|job| [1, 2, 5, 64].map(|threads| (job, threads))) {
            for budget in totals().filter_map(|total| Budget::within(total, &Costs { threads, ..job })) {
                let Limits { batch_bytes, table_bytes, fan_in, run_bytes, .. } = budget.limits;
                let merge_bytes = fan_in * Limits::bytes_per_merged_run(job.reducers);
                let sink_bytes = match job.combines {
                    _ if job.reducers == 0 => job.output_bytes,
                    Combines::Not => merge_bytes + batch_bytes,
                    Combines::Sorted => merge_bytes + 2 * batch_bytes,
                    Combines::Inexactly | Combines::Exactly => merge_bytes + batch_bytes + table_bytes,
                };
                let map_bytes = budget.map_threads * (budget.reader_bytes + job.mapper_bytes + sink_bytes);
                let run_bytes = run_bytes + job.read_ahead_bytes(budget.total_bytes);
                assert!((1..=threads).contains(&budget.map_threads));
                assert!(
                    job.shared_bytes + run_bytes + map_bytes.max(budget.reduce_bytes) <= budget.total_bytes
                );
            }
        }
    }

    #[test]
    fn threads_change_neither_what_fits_nor_where_an_inexact_combiner_runs() {
        for job in jobs().filter(|job| matches!(job.combines, Combines::Sorted | Combines::Inexactly)) {
            for total in totals() {
                let sizes = |threads| {
                    let Limits { batch_bytes, bypass_batch_bytes, inexact_table_bytes, fan_in, .. } =
                        Budget::within(total, &Costs { threads, ..job })?.limits;
                    Some([batch_bytes, bypass_batch_bytes, inexact_table_bytes, fan_in])
                };
                assert_eq!(sizes(1), sizes(64));
            }
        }
    }

    #[test]
    fn a_larger_budget_never_fails_where_a_smaller_one_fits() {
        for job in jobs() {
            let fits: Vec<_> = totals().map(|total| Budget::within(total, &job).is_some()).collect();
            assert!(fits.is_sorted() && !fits[0] && fits[fits.len() - 1]);
        }
    }
}
