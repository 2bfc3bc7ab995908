//! The limits that Hadoop's keys put on one job: on its tasks at a time, and on its counters.

use anyhow::{Result, ensure};

use crate::api::{Config, Counters, Key, counter};

pub(super) const RUNNING_MAPS: Key = Key::new(
    "mapreduce.job.running.map.limit",
    "0",
    "Above 0, the most tasks at a time, of either kind, whatever --threads says.",
);
pub(super) const RUNNING_REDUCES: Key = Key::new("mapreduce.job.running.reduce.limit", "0", "The same.");
pub(super) const LOCAL_MAPS: Key = Key::new("mapreduce.local.map.tasks.maximum", "0", "The same.");
pub(super) const LOCAL_REDUCES: Key = Key::new("mapreduce.local.reduce.tasks.maximum", "0", "The same.");
pub(super) const COUNTERS: Key =
    Key::new("mapreduce.job.counters.max", "", "A job that makes more counters of its own fails.");

pub(super) fn most_tasks(config: &Config) -> Result<usize> {
    let keys = [RUNNING_MAPS, RUNNING_REDUCES, LOCAL_MAPS, LOCAL_REDUCES];
    let limits = keys.iter().map(|key| config.read(key)).collect::<Result<Vec<i64>>>()?;
    Ok(limits.into_iter().filter(|&limit| limit > 0).min().map_or(usize::MAX, |limit| limit as usize))
}

pub(super) fn most_counters(config: &Config) -> Result<usize> {
    config.get_or(COUNTERS.name, usize::MAX)
}

pub(super) fn check_counters(counters: &Counters, most: usize) -> Result<()> {
    let framework = [counter::JOB, counter::FRAMEWORK, counter::FILE_INPUT, counter::FILE_OUTPUT];
    let count = counters.iter().filter(|(group, ..)| !framework.contains(group)).count();
    ensure!(count <= most, "too many counters: the job has {count}, and {} is {most}", COUNTERS.name);
    Ok(())
}
