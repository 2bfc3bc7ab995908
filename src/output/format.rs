//! The output format: the role that turns records into the bytes of a part.

use anyhow::Result;

use crate::api::{Task, Writable};
use crate::format::text::writer::{SEPARATOR, write_line};

/// Turns a task's records into the bytes of its file. Each task works on a clone of its own.
///
/// `mr` creates the file, compresses it if the settings say so, and publishes it with the whole output.
///
/// ```
/// use std::io::Write;
///
/// use mr::{OutputFormat, Result};
///
/// /// Writes `name=total` into `totals-0.ini`, `totals-1.ini` and so on.
/// #[derive(Clone)]
/// struct Ini;
///
/// impl OutputFormat<&str, u64> for Ini {
///     fn file_name(&self, part: u32) -> Option<String> {
///         Some(format!("totals-{part}.ini"))
///     }
///
///     fn write(&mut self, name: &str, total: u64, out: &mut Vec<u8>) -> Result<()> {
///         Ok(writeln!(out, "{name}={total}")?)
///     }
/// }
///
/// let mut out = Vec::new();
/// Ini.write("cat", 2, &mut out)?;
/// assert_eq!(out, b"cat=2\n");
/// # Ok::<(), mr::Error>(())
/// ```
pub trait OutputFormat<K: Writable, V: Writable>: Clone + Send + Sync + 'static {
    /// Says that a record's bytes depend on that record alone, and that `begin` and `end` write nothing.
    /// Several threads can then write one part, each with a clone.
    const STATELESS: bool = false;

    /// Whether the bytes are in the format that the settings name, and not in one of its own.
    #[doc(hidden)]
    const FOLLOWS_SETTINGS: bool = false;

    /// Runs first in each task.
    fn setup(&mut self, _task: &mut Task) -> Result<()> {
        Ok(())
    }

    /// The name of the file of task number `part`, in place of `part-r-00000` and its like.
    fn file_name(&self, _part: u32) -> Option<String> {
        None
    }

    /// Appends what comes before the first record.
    fn begin(&mut self, _out: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    /// Appends one record.
    fn write(&mut self, key: K::At<'_>, value: V::At<'_>, out: &mut Vec<u8>) -> Result<()>;

    /// Appends what comes after the last record.
    fn end(&mut self, _out: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }

    /// Runs last in each task.
    fn cleanup(&mut self, _task: &mut Task) -> Result<()> {
        Ok(())
    }
}

/// The usual output format: a line a record, with a tab between the fields of its key and its value.
///
/// `()` has no field, and `None` is an empty one. Numbers are written as Java writes them.
///
/// The setting `mapreduce.job.outputformat.class` makes it write `csv`, `json`, `parquet`, `sequence` or `sqlite`
/// instead. A job can choose so itself, with [`Job::set`](crate::Job::set).
#[derive(Clone, Copy, Debug, Default)]
pub struct TextOutput;

// It leaves the work to the task's `WriteOptions`, which has read the settings.
impl<K: Writable, V: Writable> OutputFormat<K, V> for TextOutput {
    const STATELESS: bool = true;
    const FOLLOWS_SETTINGS: bool = true;

    fn write(&mut self, key: K::At<'_>, value: V::At<'_>, out: &mut Vec<u8>) -> Result<()> {
        write_line(&key, &value, SEPARATOR.default.as_bytes(), out);
        Ok(())
    }
}
