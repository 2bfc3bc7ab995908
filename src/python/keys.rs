//! The settings of a Python job.

use crate::api::Key;

pub(super) const FILE: Key = Key::new("mr.python.file", "", "The job's file, as `mr run FILE.py` sets it");
pub(super) const COMMAND: Key =
    Key::new("mr.python.command", "python3", "The interpreter that runs a Python job, with any options");

/// Caches the job's description, so that only the first build of the job has to start Python for it.
pub(super) const DESCRIPTION: &str = "mr.python.description";

/// The settings that this module reads.
pub(crate) const KEYS: &[Key] = &[FILE, COMMAND];
