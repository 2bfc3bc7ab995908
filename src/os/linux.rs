//! The calls and files that only Linux has. Most calls are hints, whose failure changes no result.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::process::{Child, Command};

use memmap2::{Advice, Mmap, MmapMut, UncheckedAdvice};
use rustix::fs::{
    AtFlags, CWD, FallocateFlags, Mode, OFlags, StatxAttributes, StatxFlags, fallocate, open, statx,
};

/// Shell functions that set `found` to the numbers of a process's children, and of those with a variable.
pub(crate) const PROCESS_SEARCHES: &str = r#"find_children() {
    found=
    for list in /proc/"$1"/task/*/children; do
        children=
        read -r children <"$list"
        found="$found $children"
    done
}
find_by_variable() {
    found=
    for file in $(grep -l -F "$1" /proc/[0-9]*/environ); do
        file=${file#/proc/}
        found="$found ${file%/environ}"
    done
}"#;

/// Starts a child, which gets none of the pipes that other threads are making for theirs.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn().map_err(super::name_process_limit)
}

/// Whether another process with `mr`'s session ID has the pipe open. A daemon has called `setsid`, and so has another.
pub(crate) fn is_held_in_session(pipe: &OwnedFd) -> bool {
    let (Ok(name), Ok(all)) =
        (fs::read_link(format!("/proc/self/fd/{}", pipe.as_raw_fd())), fs::read_dir("/proc"))
    else {
        return true;
    };
    // SAFETY: the call only reads a number. That of rustix panics on the kernel's threads, whose session is 0.
    let is_near = |process: &u32| unsafe { libc::getsid(process.cast_signed()) == libc::getsid(0) };
    let processes = all.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let others = processes.filter(|process| *process != std::process::id()).filter(is_near);
    let mut files =
        others.filter_map(|process| fs::read_dir(format!("/proc/{process}/fd")).ok()).flatten().flatten();
    files.any(|file| fs::read_link(file.path()).is_ok_and(|open| open == name))
}

/// Whether the file is in `/sys`, where each claims to be a page long, whatever it holds.
pub(crate) fn has_false_len(path: &std::path::Path, metadata: &std::fs::Metadata) -> bool {
    const SYSFS_MAGIC: rustix::fs::FsWord = 0x6265_6572;
    std::os::unix::fs::MetadataExt::blocks(metadata) == 0
        && metadata.len() == rustix::param::page_size() as u64
        && rustix::fs::statfs(path).is_ok_and(|system| system.f_type == SYSFS_MAGIC)
}

/// Whether the pipe now holds so many bytes.
pub(crate) fn resize_pipe(pipe: &OwnedFd, bytes: usize) -> bool {
    rustix::pipe::fcntl_setpipe_size(pipe, bytes).is_ok()
}

/// Closes a pipe's writing end, and opens its other end.
pub(crate) fn reading_end(pipe: OwnedFd) -> Option<OwnedFd> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    open(format!("/proc/self/fd/{}", pipe.as_raw_fd()), flags, Mode::empty()).ok()
}

/// Makes `range` resident in one call, which costs less than the page faults would.
pub(crate) fn populate_for_reading(pages: &Mmap, range: Range<usize>) {
    let _ = pages.advise_range(Advice::PopulateRead, range.start, range.len());
}

/// The same, for pages that are about to be written.
pub(crate) fn populate_for_writing(pages: &MmapMut, range: Range<usize>) {
    let _ = pages.advise_range(Advice::PopulateWrite, range.start, range.len());
}

/// Gives back whole pages of anonymous memory, which turn into zeros.
///
/// # Safety
/// `range` lies within `pages`, and no slice of its bytes is read during or after the call.
pub(crate) unsafe fn release(pages: &MmapMut, range: Range<usize>) {
    // SAFETY: the pages stay mapped, and the caller vouches that nobody reads them.
    let _ = unsafe { pages.unchecked_advise_range(UncheckedAdvice::DontNeed, range.start, range.len()) };
}

pub(crate) fn ask_for_huge_pages(start: *const u8, len: usize) {
    // SAFETY: the advice changes no content, and a refusal only leaves the pages small.
    unsafe { libc::madvise(start.cast_mut().cast(), len, libc::MADV_HUGEPAGE) };
}

/// Frees the disk under a range of `file`, which then reads as zeros.
pub(crate) fn punch_hole(file: &File, offset: u64, len: u64) {
    let _ = fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, offset, len);
}

/// Lets each thread keep so much of what it frees, and has larger buffers returned to the system at once.
///
/// By default glibc learns to keep up to 64 MiB a thread, which no budget could account for.
pub(super) fn set_kept_bytes(bytes: i32) {
    // SAFETY: `mallopt` takes the allocator's own lock, and may be called at any time.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, bytes / 2);
        libc::mallopt(libc::M_TRIM_THRESHOLD, bytes);
    }
    let _ = bytes;
}

/// glibc reserves 64 MiB of address space for each thread's arena.
pub(super) fn tune_allocator(saves_address_space: bool) {
    #[cfg(target_env = "gnu")]
    if saves_address_space {
        // SAFETY: as above.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
    let _ = saves_address_space;
}

/// Keeps a static binary to its built-in ways of finding hosts and users.
///
/// glibc loads the plug-ins that a machine's `nsswitch.conf` names. They belong to that machine's glibc, and can
/// crash a static binary that was linked with another.
pub(super) fn confine_lookups_if_static() {
    #[cfg(target_env = "gnu")]
    {
        use std::ffi::{c_char, c_int};

        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
        }
        if is_static() {
            for (database, sources) in [(c"hosts", c"files dns"), (c"passwd", c"files"), (c"group", c"files")]
            {
                // SAFETY: both strings end in NUL and live for ever.
                unsafe { __nss_configure_lookup(database.as_ptr(), sources.as_ptr()) };
            }
        }
    }
}

/// Whether this program is linked statically.
#[cfg_attr(not(feature = "hdfs"), allow(dead_code))]
pub(crate) fn is_static() -> bool {
    // SAFETY: it only reads a number: the address of the dynamic loader, if there is one.
    unsafe { libc::getauxval(libc::AT_BASE) == 0 }
}

/// The most memory that this process has held. `getrusage` would count that of the program that started it.
pub(crate) fn peak_resident_bytes() -> Option<u64> {
    own_status_bytes("VmHWM:")
}

/// The same of a child that still runs.
pub(crate) fn peak_resident_bytes_of(child: u32) -> Option<u64> {
    status_bytes(child, "VmHWM:")
}

/// What is resident now, without mapped files.
#[cfg_attr(not(feature = "sql"), allow(dead_code))]
pub(crate) fn own_resident_bytes() -> Option<u64> {
    own_status_bytes("RssAnon:")
}

/// What counts against `ulimit -v` now.
pub(crate) fn mapped_bytes() -> Option<u64> {
    own_status_bytes("VmSize:")
}

/// What counts against `ulimit -d` now.
pub(crate) fn data_bytes() -> Option<u64> {
    own_status_bytes("VmData:")
}

fn own_status_bytes(label: &str) -> Option<u64> {
    status_bytes("self", label)
}

fn status_bytes(process: impl std::fmt::Display, label: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.split_once(label)?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

/// The tightest memory limit of this process's cgroups.
pub(crate) fn container_memory_bytes() -> Option<u64> {
    cgroup_limit(&|path| fs::read_to_string(path).ok())
}

/// A limit holds for all the groups below it, and a container may see only the top of its own tree.
fn cgroup_limit(read: &dyn Fn(&Path) -> Option<String>) -> Option<u64> {
    let groups = read(Path::new("/proc/self/cgroup"))?;
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit = |group| read(&Path::new(root).join(group).join(file))?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(limit).min()
    };
    groups.lines().filter_map(limit_of).min()
}

pub(crate) fn is_mount_point(path: &Path) -> bool {
    statx(CWD, path, AtFlags::empty(), StatxFlags::empty())
        .is_ok_and(|found| found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(files: &[(&str, &str)]) -> Option<u64> {
        cgroup_limit(&|path| files.iter().find(|(name, _)| Path::new(name) == path).map(|file| file.1.into()))
    }

    #[test]
    fn the_tightest_cgroup_above_the_process_counts() {
        let unified = [
            ("/proc/self/cgroup", "0::/pod/job\n"),
            ("/sys/fs/cgroup/pod/job/memory.max", "max\n"),
            ("/sys/fs/cgroup/pod/memory.max", "1000\n"),
            ("/sys/fs/cgroup/memory.max", "2000\n"),
        ];
        assert_eq!(limit(&unified), Some(1000));
        assert_eq!(limit(&unified[..2]), None);
        let old = [
            ("/proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/abc\n"),
            ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "500\n"),
        ];
        assert_eq!(limit(&old), Some(500));
    }

    #[test]
    fn a_new_folder_is_no_mount_point_and_proc_is_one() {
        let folder = tempfile::tempdir().unwrap();
        assert!(!is_mount_point(folder.path()) && is_mount_point(Path::new("/proc")));
    }
}
