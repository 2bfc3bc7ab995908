//! Stands in for `linux` on other systems, such as macOS.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::OwnedFd;
use std::process::{Child, Command};
use std::sync::{Mutex, PoisonError};

use memmap2::{Advice, Mmap, MmapMut};

pub(crate) const PROCESS_SEARCHES: &str = r#"find_children() { found=$(pgrep -P "$1"); }
find_by_variable() { found=; }"#;

/// On macOS a new pipe is marked to close on `exec` in a second step. A child that another thread started between the
/// two would keep it open, and its reader would never see its end. So children start one at a time.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    command.spawn().map_err(super::name_process_limit)
}

pub(crate) fn is_held_in_session(_: &OwnedFd) -> bool {
    true
}

pub(crate) fn has_false_len(_: &std::path::Path, _: &std::fs::Metadata) -> bool {
    false
}

pub(crate) fn resize_pipe(_pipe: &OwnedFd, _bytes: usize) -> bool {
    false
}

pub(crate) fn reading_end(_pipe: OwnedFd) -> Option<OwnedFd> {
    None
}

pub(crate) fn populate_for_reading(pages: &Mmap, range: Range<usize>) {
    let _ = pages.advise_range(Advice::WillNeed, range.start, range.len());
}

pub(crate) fn populate_for_writing(_pages: &MmapMut, _range: Range<usize>) {}

/// macOS keeps the pages whatever `madvise` says, so fresh ones are mapped in their place.
///
/// # Safety
/// `range` is whole pages within `pages`, and no slice of its bytes is read during or after the call.
pub(crate) unsafe fn release(pages: &MmapMut, range: Range<usize>) {
    let start = pages.as_ptr().wrapping_add(range.start).cast_mut().cast();
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
    // SAFETY: only the mapping's own pages are replaced, and the caller vouches that nobody reads them.
    unsafe { libc::mmap(start, range.len(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
}

pub(crate) fn ask_for_huge_pages(_start: *const u8, _len: usize) {}

pub(crate) fn peak_resident_bytes_of(_child: u32) -> Option<u64> {
    None
}

pub(crate) fn punch_hole(_file: &File, _offset: u64, _len: u64) {}

pub(crate) fn is_mount_point(_path: &std::path::Path) -> bool {
    false
}

pub(super) fn tune_allocator(_saves_address_space: bool) {}

pub(super) fn set_kept_bytes(_bytes: i32) {}

pub(super) fn confine_lookups_if_static() {}

pub(crate) fn peak_resident_bytes() -> Option<u64> {
    None
}

#[cfg_attr(not(feature = "hdfs"), allow(dead_code))]
pub(crate) fn is_static() -> bool {
    false
}

#[cfg_attr(not(feature = "sql"), allow(dead_code))]
pub(crate) fn own_resident_bytes() -> Option<u64> {
    None
}

pub(crate) fn mapped_bytes() -> Option<u64> {
    None
}

pub(crate) fn data_bytes() -> Option<u64> {
    None
}

pub(crate) fn container_memory_bytes() -> Option<u64> {
    None
}
