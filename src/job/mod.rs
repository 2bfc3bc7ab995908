//! Jobs written in Rust: the roles that users implement, and the wiring that makes a [`Program`] of them.
//!
//! [`Program`]: crate::runtime::Program

mod builder;
mod combiner;
mod context;
pub(crate) mod foreign_keys;
mod mapper;
mod partitioner;
mod program;
mod reducer;
mod sum;
#[cfg(test)]
mod tests;

pub use builder::{Mapped, Reduced};
pub use combiner::Combiner;
pub use context::Context;
pub use mapper::Mapper;
pub use partitioner::Partitioner;
pub use reducer::{Identity, Reducer, Values};
pub use sum::Sum;
