//! The aggregates that pick their result from values that come in order: percentiles and the mode.

use super::percentile::Percentile;
use crate::sql::aggregate::Aggregate;
use crate::table::sortable::Slot;
use crate::table::{Builder, Value};

pub(super) enum Picker {
    Percentile(Percentile),
    Mode { longest: Streak, current: Streak },
}

/// Equal values in a row.
#[derive(Default)]
pub(super) struct Streak {
    value: Vec<u8>,
    len: u64,
}

impl Picker {
    /// For `count` values.
    pub fn new(function: &Aggregate, count: u64) -> Self {
        match *function {
            Aggregate::Percentile { fraction, is_discrete } => {
                Self::Percentile(Percentile::new(fraction, is_discrete, count))
            }
            _ => Self::Mode { longest: Streak::default(), current: Streak::default() },
        }
    }

    /// Takes a value's sortable bytes.
    #[inline]
    pub fn see(&mut self, value: &[u8]) {
        match self {
            Self::Percentile(percentile) => percentile.see(value),
            Self::Mode { current, .. } if current.value == value => current.len += 1,
            Self::Mode { longest, current } => {
                if current.len > longest.len {
                    std::mem::swap(longest, current);
                }
                value.clone_into(&mut current.value);
                current.len = 1;
            }
        }
    }

    pub fn finish(&self, slot: Slot, results: &mut Builder) {
        match self {
            Self::Percentile(percentile) => percentile.finish(slot, results),
            Self::Mode { current: Streak { len: 0, .. }, .. } => results.push(Value::Null),
            Self::Mode { longest, current } => {
                let mode = if current.len > longest.len { current } else { longest };
                slot.read(&mut &mode.value[..], results);
            }
        }
    }
}
