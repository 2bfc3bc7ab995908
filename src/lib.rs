//! MapReduce in one binary, with no JVM.
//!
//! A job is made of six roles: an [`InputFormat`], a [`Mapper`], a [`Partitioner`], a [`Combiner`], a
//! [`Reducer`] and an [`OutputFormat`]. Most jobs write one or two of them. This is a whole word count:
//!
//! ```
//! use mr::{Config, Context, Definition, Job, Lines, Mapper, Result, Sum, TextOutput};
//!
//! #[derive(Clone)]
//! struct Words;
//!
//! impl Mapper<Lines> for Words {
//!     type Key = &'static [u8];
//!     type Value = u64;
//!
//!     fn map(&mut self, line: &[u8], out: &mut Context<&[u8], u64>) -> Result<()> {
//!         for word in line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
//!             out.emit(word, 1)?;
//!         }
//!         Ok(())
//!     }
//! }
//!
//! fn job(_: &Config) -> Result<Job> {
//!     Ok(Job::map(Lines, Words).combine(Sum).reduce(Sum).write(TextOutput))
//! }
//!
//! // A program whose `main` is `mr::main(JOBS)` has the whole command line.
//! const JOBS: &[Definition] = &[Definition::new("words", "Counts words", job)];
//!
//! let config = Config::new();
//! let counted = job(&config)?.test(&config, ["to be or", "not to be"])?;
//! assert_eq!(counted.lines(), ["be\t2", "not\t1", "or\t1", "to\t2"]);
//! # Ok::<(), mr::Error>(())
//! ```

mod api;
mod buffer;
mod cli;
mod codec;
mod format;
#[cfg(test)]
mod fuzz;
mod input;
mod inspect;
mod java;
mod job;
mod os;
mod output;
mod parallel;
mod python;
mod runtime;
mod shuffle;
mod simd;
#[cfg(feature = "sql")]
mod sql;
mod storage;
mod streaming;
mod table;

pub use anyhow::{Error, Result};
#[doc(hidden)]
pub use api::writable::{Field as __Field, FieldType as __FieldType};
pub use api::{Binary, Config, Counters, Key, Owned, Setting, Size, Task, Text, Writable, bad_record};
pub use cli::{Tested, main};
pub use format::{
    Column, Csv, Cutting, FromCell, FromSequence, InputFormat, Lines, Row, SequenceInput, Split,
};
pub use job::{Combiner, Context, Identity, Mapped, Mapper, Partitioner, Reduced, Reducer, Sum, Values};
pub use output::{OutputFormat, TextOutput};
pub use runtime::{Definition, Job};
