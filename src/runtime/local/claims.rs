//! Tracks which key ranges of a partition are being reduced and which are done, so that their memory can be released.
//!
//! The memory of those goes back while the part is written, so that the two need not fit side by side.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

/// Releasing memory takes a system call for each run, so it is done for this many ranges at once.
const RELEASED_AT_ONCE: usize = 8;

#[derive(Default)]
pub(super) struct Claims(Mutex<State>);

#[derive(Default)]
struct State {
    claimed: usize,
    being_read: BTreeSet<usize>,
    released: usize,
}

impl Claims {
    /// The next of `count` ranges, if one is left.
    pub fn claim(&self, count: usize) -> Option<usize> {
        let mut state = self.0.lock().expect("no holder panics");
        let range = Some(state.claimed).filter(|&range| range < count)?;
        state.claimed += 1;
        state.being_read.insert(range);
        Some(range)
    }

    /// Notes that `range` has been read. Returns the ranges whose memory can now be released: they and all before
    /// them have been read.
    pub fn end(&self, range: usize, count: usize) -> Range<usize> {
        let mut state = self.0.lock().expect("no holder panics");
        state.being_read.remove(&range);
        let (start, read) = (state.released, state.being_read.first().copied().unwrap_or(state.claimed));
        if read >= count.min(start + RELEASED_AT_ONCE) {
            state.released = read;
        }
        start..state.released
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_range_holds_back_the_release_of_all_after_it() {
        let claims = Claims::default();
        assert!(std::iter::from_fn(|| claims.claim(20)).eq(0..20));
        let released = (0..20).filter(|&range| range != 10).chain([10]).map(|range| claims.end(range, 20));
        assert_eq!(released.filter(|ranges| !ranges.is_empty()).collect::<Vec<_>>(), [0..8, 8..20]);
    }
}
