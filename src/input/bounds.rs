//! Where an attempt's records began and ended in its split. That shows whether it guessed its first record rightly,
//! and where the next split's first record is.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::format::split::{SplitReport, Start};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SplitBounds {
    read: Option<Range<u64>>,
    own_len: u64,
    guessed: bool,
    stopped: bool,
}

impl Start {
    pub(crate) const TOP: Self = Self(0);
}

impl SplitReport {
    pub(crate) fn bounds(&self) -> SplitBounds {
        SplitBounds {
            read: self.read.clone(),
            own_len: self.own_len,
            guessed: self.guessed,
            stopped: self.stopped,
        }
    }
}

impl SplitBounds {
    /// Whether the attempt guessed its first record, and the real one, at `start`, is elsewhere.
    pub(crate) fn misguessed(&self, Start(start): Start) -> bool {
        self.guessed && self.read.as_ref().map(|read| read.start) != (start <= self.own_len).then_some(start)
    }

    /// Where the next split's first record is, if that is known. `own` is where this split's is.
    pub(crate) fn next_start(&self, own: Option<Start>) -> Option<Start> {
        let next_record = self.read.as_ref().map(|read| read.end).or(own.map(|start| start.0))?;
        (!self.stopped).then(|| Start(next_record.saturating_sub(self.own_len)))
    }
}
