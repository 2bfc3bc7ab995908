//! Feeds a reducer the key ranges of its partition, one after another.

use anyhow::Result;

use crate::api::{Counters, counter};
use crate::output::Outputs;
use crate::shuffle::{Groups, LargestKeys};

/// Claims a key range that no thread has yet, and returns it with its number in the partition.
pub(crate) type Claim<'a, 'g> = &'a mut dyn FnMut() -> Result<Option<(usize, Groups<'g>)>>;

/// The input of one reducer. Unless the reducer is stateless, its one range is the whole partition.
pub(crate) struct Ranges<'a, 'g> {
    claim: Claim<'a, 'g>,
    current: Option<Groups<'g>>,
    has_begun: bool,
    reduced: ReduceTotals,
}

/// A reducer's counters, and its keys with the most records.
#[derive(Default)]
pub(super) struct ReduceTotals {
    pub counters: Counters,
    pub largest: LargestKeys,
}

impl ReduceTotals {
    pub fn merge(&mut self, other: Self) {
        self.counters.merge(&other.counters);
        self.largest.merge(other.largest);
    }
}

impl<'a, 'g> Ranges<'a, 'g> {
    /// `first` is the range that `claim` gave before.
    pub(super) fn new(first: Groups<'g>, claim: Claim<'a, 'g>) -> Self {
        Self { claim, current: Some(first), has_begun: false, reduced: ReduceTotals::default() }
    }

    /// The totals of the ranges that are done.
    pub(super) fn into_totals(self) -> ReduceTotals {
        self.reduced
    }

    /// Other groups for a reducer whose task has one range. `claim` must number them from 1.
    pub fn of(claim: Claim<'a, 'g>) -> Result<Self> {
        let current = Some(Groups::of_records(std::iter::empty(), None)?);
        Ok(Self { claim, current, has_begun: true, reduced: ReduceTotals::default() })
    }

    /// Moves to the next range, and `outputs` with it.
    pub fn next(&mut self, outputs: &mut Outputs) -> Result<Option<&mut Groups<'g>>> {
        if std::mem::replace(&mut self.has_begun, true)
            && let Some(groups) = self.current.take()
        {
            let (groups, records, largest) = groups.into_totals();
            self.reduced.counters.tally(counter::REDUCE_INPUT_GROUPS, groups);
            self.reduced.counters.tally(counter::REDUCE_INPUT_RECORDS, records);
            self.reduced.largest.merge(largest);
            if let Some((turn, groups)) = (self.claim)()? {
                outputs.move_to(turn)?;
                self.current = Some(groups);
            }
        }
        Ok(self.current.as_mut())
    }
}
