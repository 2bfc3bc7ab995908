//! `GROUP BY` and its aggregates.
//!
//! Mappers fold their rows into `partial` states, in a `table` of groups. The states then meet in one of two
//! ways: `sorted` by their keys, or `hashed` into buckets. `functions` lists the folds that the other files define.

mod accumulator;
mod bits;
mod exact_sum;
mod extreme;
mod functions;
mod hashed;
mod moments;
mod partial;
mod percentile;
mod picker;
mod sketch;
mod sorted;
mod sum;
mod table;
mod values;

pub(super) use accumulator::Accumulator;
pub(super) use functions::accumulator;
pub(in crate::sql) use hashed::HashAggregate;
pub(super) use percentile::Percentile;
pub(in crate::sql) use sorted::SortAggregate;
pub(in crate::sql) use table::Aggregation;
