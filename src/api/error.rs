//! The error types that callers match on: a bad record, bad usage and cancellation. Every other error is an `anyhow`
//! message with context.

use std::fmt::Display;

/// Makes the error by which a mapper or an input format rejects the current record.
///
/// The job fails with the record's file, line and text, unless `mr.bad.records.max` allows it to go on.
/// What the mapper emitted before it rejected the record stays, so check first and emit last.
///
/// ```
/// fn check(month: i32) -> mr::Result<()> {
///     if !(1..=12).contains(&month) {
///         return Err(mr::bad_record(format!("there is no month {month}")));
///     }
///     Ok(())
/// }
/// assert!(check(13).is_err());
/// ```
#[cold]
pub fn bad_record(reason: impl Display) -> anyhow::Error {
    BadRecord { reason: reason.to_string() }.into()
}

/// An error in one record. The job can go on without that record.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub(crate) struct BadRecord {
    pub reason: String,
}

/// An error in how `mr` was called, which the command line reports as bad usage.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Usage(pub String);

/// Makes a [`Usage`] error from a format string.
macro_rules! usage {
    ($($format:tt)*) => {
        anyhow::Error::new($crate::api::Usage(format!($($format)*)))
    };
}
pub(crate) use usage;

/// The task stopped because its result is no longer wanted. It is never the cause of a failure.
#[derive(Debug, thiserror::Error)]
#[error("the task was cancelled")]
pub(crate) struct Cancelled;
