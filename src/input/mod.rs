//! Cuts a job's files into splits, and checks and adds up what the map tasks report of them.
//!
//! [`plan`] makes the splits. What a task found in one is provisional until the [`SplitTracker`] has held it
//! against the split before it.

mod bounds;
mod plan;
#[cfg(feature = "sql")]
mod survey;
#[cfg(test)]
pub(crate) mod tests;
mod tracker;

pub(crate) use bounds::SplitBounds;
pub(crate) use plan::plan;
#[cfg(feature = "sql")]
pub(crate) use survey::Surveyed;
pub(crate) use tracker::REJECTED_NAME;
pub(crate) use tracker::SplitTracker;
