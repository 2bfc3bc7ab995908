//! Stands in for `linux` on other systems, such as macOS.

use std::fs::File;
use std::ops::Range;
use std::os::fd::OwnedFd;

use memmap2::{Advice, Mmap, MmapMut};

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

pub(crate) fn ask_for_huge_pages(_start: *const u8, _len: usize) {}

pub(crate) fn peak_resident_bytes_of(_child: u32) -> Option<u64> {
    None
}

pub(crate) fn punch_hole(_file: &File, _offset: u64, _len: u64) {}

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

pub(crate) fn mapped_bytes() -> Option<u64> {
    None
}

pub(crate) fn data_bytes() -> Option<u64> {
    None
}

pub(crate) fn container_memory_bytes() -> Option<u64> {
    None
}
