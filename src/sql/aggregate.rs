//! The aggregates that the engine computes. The binder maps SQL's many names to these.

use std::sync::Arc;

use crate::table::sortable::Slot;
use crate::table::{Batch, Column, Field, Type};

/// Each skips the rows in which an argument is NULL, and all but the counts and lists give NULL for no rows.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Aggregate {
    /// Of any type, or of no argument for all rows.
    Count,
    /// Of integers, floats, decimals or intervals. Decimals keep their scale.
    Sum,
    /// Of integers, floats or decimals, as a float.
    Avg,
    Min,
    Max,
    /// The first argument, NULL or not, of the row with the least second one. Of ties, the least value.
    MinBy,
    MaxBy,
    /// Of text, with its separator.
    GroupConcat(Arc<[u8]>),
    /// A list of the values.
    Collect,
    /// Between the two nearest floats, or else the nearest value of any type. Its `order` is its argument alone.
    Percentile {
        fraction: f64,
        is_discrete: bool,
    },
    /// The commonest value, and of those that tie the first. Its `order` is its argument alone.
    Mode,
    /// Of floats. Its root is the standard deviation.
    Variance {
        is_sample: bool,
        is_root: bool,
    },
    /// Of two floats.
    Covariance {
        is_sample: bool,
    },
    /// Of two floats.
    Correlation,
    /// An estimate of how many distinct values there are.
    ApproxDistinct,
    /// Of integers: the bits that all have, that any has, and that an odd number have.
    BitAnd,
    BitOr,
    BitXor,
}

impl Aggregate {
    /// Whether its result is made of unchanged values of its first argument.
    pub fn keeps_first_argument(&self) -> bool {
        matches!(
            self,
            Self::Min
                | Self::Max
                | Self::MinBy
                | Self::MaxBy
                | Self::Collect
                | Self::Mode
                | Self::Percentile { is_discrete: true, .. }
        )
    }

    /// Whether it picks its result from its values in order.
    pub fn is_picked(&self) -> bool {
        matches!(self, Self::Percentile { .. } | Self::Mode)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct AggregateCall {
    pub function: Aggregate,
    pub distinct: bool,
    /// Columns of the input.
    pub arguments: Vec<(usize, Type)>,
    /// The `ORDER BY` within a list or a percentile, by columns of the input.
    pub order: Vec<Slot>,
    pub result: Field,
}

impl AggregateCall {
    pub fn argument<'a>(&self, place: usize, batch: &'a Batch) -> &'a Column {
        batch.column(self.arguments[place].0)
    }

    /// The columns in which a NULL has it skip the row.
    pub fn strict_arguments(&self) -> impl Iterator<Item = usize> {
        let lenient = usize::from(matches!(self.function, Aggregate::MinBy | Aggregate::MaxBy));
        self.arguments.iter().skip(lenient).map(|(column, _)| *column)
    }

    /// All the columns that it reads.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.arguments.iter().map(|(column, _)| *column).chain(self.order.iter().map(|slot| slot.column))
    }

    /// How the values of a percentile or a mode sort.
    pub fn percentile_slot(&self) -> Slot {
        let (column, of) = self.arguments[0];
        Slot {
            direction: self.order.first().map(|slot| slot.direction).unwrap_or_default(),
            ..Slot::ascending(column, of)
        }
    }

    /// Whether its result holds its values, in some order.
    pub fn is_list(&self) -> bool {
        matches!(self.function, Aggregate::GroupConcat(_) | Aggregate::Collect)
    }

    /// Whether its state grows with its rows.
    pub fn keeps_values(&self) -> bool {
        self.distinct || self.is_list() || self.function.is_picked()
    }
}
