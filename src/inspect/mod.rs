//! Debugging tools: `--trace` shows what a job does to some records, and `--verify` tests that its result does not
//! depend on how it is run.
//!
//! Both wrap each stage's program in a [`Probe`](probe::Probe), and run the job on the usual runtime into a
//! scratch folder. So they serve every front end alike, and a job that asks for neither meets none of this.

mod probe;
mod text;
mod trace;
mod verify;

pub(crate) use trace::{MOST_TRACED_RECORDS, trace};
pub(crate) use verify::{KEYS, verify};
