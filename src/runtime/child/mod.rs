//! Child processes that do a task's work, for every front end that has them.
//!
//! | To | Use |
//! |---|---|
//! | Start a process that never outlives `mr`, with all that it starts | [`ProcessGroup`], and [`Sweeper`] for daemons |
//! | Feed and drain it with no deadlock, under a timeout | [`Process`] |
//! | Pass its stderr on, and obey `reporter:` lines | [`Stderr`] |
//! | Say why it failed, so that the task is tried again | [`Failed`] |
//! | Do all of that for a command that runs once on a task's input | [`Supervisor`] |

pub(crate) mod environment;
mod failure;
mod group;
pub(crate) mod keys;
mod neighbours;
mod process;
mod stderr;
mod supervisor;

pub(crate) use failure::Failed;
pub(crate) use group::{Sweeper, keep_exit_statuses};
pub(crate) use neighbours::neighbours;
pub(crate) use process::{OutputHandler, PIPE_BYTES, Process, Termination};
pub(crate) use stderr::{Stderr, lines};
pub(crate) use supervisor::{Attempt, Stdin, Supervisor};
