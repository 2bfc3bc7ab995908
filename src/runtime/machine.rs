//! What this machine, its container and the shell's `ulimit` allow.

use std::num::NonZero;
use std::sync::{LazyLock, RwLock};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use rustix::process::{Resource, getrlimit};

use crate::os;

/// Descriptors that are open whatever the tasks do.
const SPARE_FILES: u64 = 16;
/// An input, a spill, a part, and either named outputs or the pipes to a command and its combiner.
const FILES_PER_TASK: u64 = 12;
/// A worker, its decompressor and its compressor, or the processes of a command and its combiner.
const THREADS_PER_TASK: usize = 6;
/// With fewer than this not even one task runs.
const LEAST_THREADS: usize = 2;
/// The stacks of a task's threads.
const STACK_BYTES_PER_TASK: u64 = 8 << 20;
/// A limit that allows this many threads is taken for none.
const MOST_TRIAL_THREADS: usize = 1024;
const TRIAL_STACK_BYTES: usize = 64 << 10;
/// A thread still counts against the limit for a moment after it was joined.
const THREAD_EXIT_PAUSE: Duration = Duration::from_millis(20);

/// How many tasks run at once: those `wanted`, or one a core, as far as the limits on this process allow.
pub(crate) fn threads(wanted: Option<usize>) -> Result<usize> {
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let by_files = files.saturating_sub(SPARE_FILES) / FILES_PER_TASK;
    // Stacks get a quarter of the address space, and the budget at most half.
    let by_stacks = mapping_room_bytes().map_or(u64::MAX, |bytes| bytes / 4 / STACK_BYTES_PER_TASK);
    let tasks = wanted.unwrap_or_else(|| thread::available_parallelism().map_or(1, NonZero::get));
    let tasks = tasks.min(by_files.min(by_stacks).try_into().unwrap_or(usize::MAX)).max(1);

    let needed = tasks.saturating_mul(THREADS_PER_TASK).min(MOST_TRIAL_THREADS);
    let started = try_threads(needed);
    if started == needed {
        return Ok(tasks);
    }
    ensure!(started >= LEAST_THREADS, os::NO_THREADS);
    thread::sleep(THREAD_EXIT_PAUSE);
    Ok((started / THREADS_PER_TASK).max(1))
}

/// Fails unless so many more threads can run.
pub(crate) fn expect_threads(count: usize) -> Result<()> {
    ensure!(try_threads(count) == count, os::NO_THREADS);
    Ok(())
}

/// How many of `count` threads can run at once. Only trying tells: `ulimit -u` counts all of the user's
/// processes, and a container has a limit of its own.
fn try_threads(count: usize) -> usize {
    let gate = RwLock::new(());
    thread::scope(|scope| {
        let _closed = gate.write();
        let wait = || drop(gate.read());
        let start = |_: &usize| {
            thread::Builder::new().stack_size(TRIAL_STACK_BYTES).spawn_scoped(scope, wait).is_ok()
        };
        (0..count).take_while(start).count()
    })
}

/// The least of the machine's memory, its cgroups' limits and what `ulimit` leaves.
pub(crate) fn memory_bytes() -> u64 {
    // SAFETY: `sysconf` only reads a number.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    let physical = u64::try_from(pages).unwrap_or(0).saturating_mul(rustix::param::page_size() as u64);
    [os::container_memory_bytes(), mapping_room_bytes()].into_iter().flatten().fold(physical, u64::min)
}

/// What `ulimit -v` and `-d` left when the first job began. Past it an allocation fails, and that ends the process.
pub(super) fn mapping_room_bytes() -> Option<u64> {
    static ROOM: LazyLock<Option<u64>> = LazyLock::new(|| {
        let room = |resource, used: fn() -> Option<u64>| {
            Some(getrlimit(resource).current?.saturating_sub(used().unwrap_or(0)))
        };
        [room(Resource::As, os::mapped_bytes), room(Resource::Data, os::data_bytes)]
            .into_iter()
            .flatten()
            .min()
    });
    *ROOM
}
