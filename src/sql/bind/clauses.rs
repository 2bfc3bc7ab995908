//! The clauses of an aggregate or a window function, once bound: `DISTINCT`, `ORDER BY`, `FILTER` and `OVER`.

use super::order::SortKeys;
use crate::sql::expr::Expr;
use crate::sql::parse::{Exclusion, Position};
use crate::sql::plan::Bound;
use crate::table::sortable::Direction;

/// What a call says beside its arguments.
pub(super) struct Clauses {
    pub name: &'static str,
    pub at: Position,
    pub ignores_nulls: bool,
    pub over: Option<Over>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    pub order: SortKeys,
}

/// What `OVER` says.
#[derive(Clone)]
pub(super) struct Over {
    /// The partition's keys, then the order's, then what the frame's bounds refer to by number.
    pub operands: Vec<Expr>,
    pub partition: usize,
    pub order: Vec<Direction>,
    pub frame: [Bound; 2],
    pub exclusion: Exclusion,
}

impl Over {
    pub fn new(partition: Vec<Expr>, order: SortKeys) -> Self {
        let frame = [Bound::Unbounded, if order.is_empty() { Bound::Unbounded } else { Bound::Peers }];
        let (keys, order): (Vec<_>, _) = order.into_iter().unzip();
        Self {
            partition: partition.len(),
            operands: [partition, keys].concat(),
            order,
            frame,
            exclusion: Exclusion::NoOthers,
        }
    }

    /// Whether a frame only gains rows as it moves.
    pub fn is_running(&self) -> bool {
        self.frame[0] == Bound::Unbounded && self.exclusion == Exclusion::NoOthers
    }

    pub fn sort_keys(&self) -> SortKeys {
        self.operands[self.partition..].iter().cloned().zip(self.order.iter().copied()).collect()
    }
}
