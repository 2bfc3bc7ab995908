//! The settings of tasks whose work a child process does.

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::api::{Config, Key, usage};
use crate::runtime::machine;
use crate::runtime::program::Needs;

pub(crate) const MAP_ATTEMPTS: Key =
    Key::new("mapreduce.map.maxattempts", "4", "How often a map task may be attempted");
pub(crate) const REDUCE_ATTEMPTS: Key =
    Key::new("mapreduce.reduce.maxattempts", "4", "How often a reduce task may be attempted");
pub(crate) const MAP_MEMORY: Key =
    Key::new("mapreduce.map.memory.mb", "", "MiB that one mapper needs, so that fewer run side by side");
pub(crate) const REDUCE_MEMORY: Key =
    Key::new("mapreduce.reduce.memory.mb", "", "MiB that one reducer needs, so that fewer run side by side");
pub(crate) const MAP_ENVIRONMENT: Key =
    Key::new("mapreduce.map.env", "", "NAME=VALUE pairs for mappers and combiners, with commas between");
pub(crate) const REDUCE_ENVIRONMENT: Key = Key::new("mapreduce.reduce.env", "", "The same for reducers");
pub(crate) const CHILD_ENVIRONMENT: Key =
    Key::new("mapred.child.env", "", "The same for either, where its own key is unset");
pub(crate) const ADMIN_ENVIRONMENT: Key =
    Key::new("mapreduce.admin.user.env", "", "The same for both, for variables that are otherwise unset");
pub(crate) const TIMEOUT: Key = Key::new(
    "mapreduce.task.timeout",
    "600000",
    "Milliseconds after which a command that neither reads nor writes is ended; 0 for never",
);
pub(crate) const REPORTER_PREFIX: Key =
    Key::new("stream.stderr.reporter.prefix", "reporter:", "Starts the lines of stderr that are for mr");

/// How long a child may be silent.
pub(crate) fn timeout(config: &Config) -> Result<Option<Duration>> {
    Ok(u64::try_from(config.read::<i64>(&TIMEOUT)?).ok().filter(|&ms| ms > 0).map(Duration::from_millis))
}

/// The needs of a task that starts child processes. `memory_bytes` is what `mr` itself holds for them, or 0 if it
/// starts none.
pub(crate) fn needs(config: &Config, attempts: &Key, memory: &Key, memory_bytes: usize) -> Result<Needs> {
    let attempts = NonZeroU32::new(config.read(attempts)?)
        .with_context(|| usage!("{} must be at least 1, not 0", attempts.name))?;
    // Hadoop's own default is -1.
    let task_mib = config.get::<i64>(memory.name)?.filter(|&mib| mib > 0 && memory_bytes > 0);
    let most_at_once = |mib| ((machine::memory_bytes() >> 20) / mib as u64).max(1) as usize;
    Ok(Needs {
        attempts: attempts.get(),
        most_at_once: task_mib.map_or(usize::MAX, most_at_once),
        memory_bytes,
        is_piped: memory_bytes > 0,
    })
}
