//! Window functions in a plan.

use super::Plan;
use crate::sql::aggregate::AggregateCall;
use crate::sql::parse::Exclusion;
use crate::table::Field;
use crate::table::sortable::Direction;

/// The input's columns, then one for each call. All numbers are of the input's columns.
#[derive(Clone)]
pub(in crate::sql) struct Window {
    pub input: Plan,
    pub partition: Vec<usize>,
    pub order: Vec<(usize, Direction)>,
    pub calls: Vec<WindowCall>,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::sql) struct WindowCall {
    pub function: WindowFunction,
    /// Its first and its last row. Only `Nth` and aggregates look at it.
    pub frame: [Bound; 2],
    pub exclusion: Exclusion,
    pub result: Field,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::sql) enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile(u64),
    /// `LEAD`, or `LAG` if the offset is negative. The default has the column's type.
    Shift {
        column: usize,
        offset: i64,
        default: Option<usize>,
    },
    /// The frame's value number `place`, counted from 0 and from either end.
    Nth {
        column: usize,
        place: u64,
        from_last: bool,
        ignores_nulls: bool,
    },
    Aggregate(AggregateCall),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sql) enum Bound {
    Unbounded,
    /// So many rows after the current one, or before it if negative.
    Rows(i64),
    /// `RANGE`'s `CURRENT ROW`: the rows that tie with it.
    Peers,
    /// `RANGE`'s offset: the rows whose `key` reaches the current row's `limit`, in the order's one direction.
    /// They are two columns of one type: the ordering value, and the same with the offset applied.
    Value {
        key: usize,
        limit: usize,
    },
}

impl WindowCall {
    /// Its frame is the whole partition.
    pub fn new(function: WindowFunction, result: Field) -> Self {
        Self { function, frame: [Bound::Unbounded; 2], exclusion: Exclusion::NoOthers, result }
    }

    /// The columns that it reads.
    pub fn columns(&self) -> Vec<usize> {
        let mut columns = match &self.function {
            &WindowFunction::Shift { column, default, .. } => default.into_iter().chain([column]).collect(),
            &WindowFunction::Nth { column, .. } => vec![column],
            WindowFunction::Aggregate(call) => call.columns().collect(),
            _ => vec![],
        };
        for bound in self.frame {
            if let Bound::Value { key, limit } = bound {
                columns.extend([key, limit]);
            }
        }
        columns
    }

    /// The same call over an input whose columns lie elsewhere.
    pub fn moved(&self, place: &dyn Fn(usize) -> usize) -> Self {
        let mut call = self.clone();
        match &mut call.function {
            WindowFunction::Shift { column, default, .. } => {
                (*column, *default) = (place(*column), default.map(place))
            }
            WindowFunction::Nth { column, .. } => *column = place(*column),
            WindowFunction::Aggregate(aggregate) => *aggregate = aggregate.moved(place),
            _ => {}
        }
        for bound in &mut call.frame {
            if let Bound::Value { key, limit } = bound {
                (*key, *limit) = (place(*key), place(*limit));
            }
        }
        call
    }
}
