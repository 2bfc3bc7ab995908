//! Large buffers that are mapped straight from the kernel, so that freeing one lowers resident memory at once.
//!
//! A buffer that is accessed at random asks for huge pages, which cause fewer TLB misses.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut, Range};

use anyhow::{Context, Result};
use memmap2::MmapMut;

use crate::os;

pub(crate) const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Zeroed pages that become resident when they are touched, and go back to the system on drop.
pub(crate) struct PageBlock {
    pages: MmapMut,
    start: usize,
    len: usize,
}

impl PageBlock {
    /// Maps `len` bytes in small pages. A virtual machine returns its free huge pages to its host, and faulting
    /// them in again takes several times as long. That does not pay for a buffer that is written once.
    pub fn new(len: usize) -> Result<Self> {
        let pages = MmapMut::map_anon(len)
            .with_context(|| format!("cannot get {len} bytes of memory: see ulimit -v and -d"))?;
        Ok(Self { pages, start: 0, len })
    }

    /// Maps `len` bytes, aligned so that they can lie in huge pages.
    pub fn huge(len: usize) -> Result<Self> {
        let Self { pages, .. } = Self::new(len + HUGE_PAGE_BYTES)?;
        let block = Self { start: pages.as_ptr().align_offset(HUGE_PAGE_BYTES), pages, len };
        ask_for_huge_pages(block.as_ptr(), len);
        Ok(block)
    }

    /// Makes `range` resident in one call, which costs less than the page faults would.
    pub fn prepare(&self, range: Range<usize>) {
        os::populate_for_writing(&self.pages, self.start + range.start..self.start + range.end);
    }

    /// Gives back the whole pages in `range`, which turn into zeros.
    ///
    /// # Safety
    /// No slice of those bytes may be read during or after the call.
    pub unsafe fn release(&self, range: Range<usize>) {
        let page_bytes = rustix::param::page_size();
        let (start, end) = (range.start.next_multiple_of(page_bytes), range.end.min(self.len()));
        if let len @ 1.. = (end - end % page_bytes).saturating_sub(start) {
            // SAFETY: the pages are whole and the block's own. The caller vouches that nobody reads them.
            unsafe { os::release(&self.pages, self.start + start..self.start + start + len) };
        }
    }
}

impl Deref for PageBlock {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.pages[self.start..self.start + self.len]
    }
}

impl DerefMut for PageBlock {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.pages[self.start..self.start + self.len]
    }
}

/// An empty vector whose capacity lies in huge pages, as far as whole ones fit in it.
pub(crate) fn huge_vec<T>(capacity: usize) -> Vec<T> {
    let mut vec = Vec::with_capacity(capacity);
    let spare: &[MaybeUninit<T>] = vec.spare_capacity_mut();
    ask_for_huge_pages(spare.as_ptr().cast(), size_of_val(spare));
    vec
}

/// Only whole huge pages inside the range are asked for, so no memory outside it becomes resident.
fn ask_for_huge_pages(start: *const u8, len: usize) {
    let skip = start.align_offset(HUGE_PAGE_BYTES);
    let whole = len.saturating_sub(skip) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if whole > 0 {
        os::ask_for_huge_pages(start.wrapping_add(skip), whole);
    }
}
