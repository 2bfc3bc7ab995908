//! Where an attempt began and ended in its split: all that it takes to check a guess, or to spare the next one.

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
    /// Whether the attempt guessed another first record than the one at `start`.
    pub(crate) fn misguessed(&self, Start(start): Start) -> bool {
        self.guessed && self.read.as_ref().map(|read| read.start) != (start <= self.own_len).then_some(start)
    }

    /// The next split's start, given what is known of this one's.
    pub(crate) fn next_start(&self, own: Option<Start>) -> Option<Start> {
        let next_record = self.read.as_ref().map(|read| read.end).or(own.map(|start| start.0))?;
        (!self.stopped).then(|| Start(next_record.saturating_sub(self.own_len)))
    }
}
