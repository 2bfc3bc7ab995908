//! A job's name, help text, keys and build function, as the command line lists and runs it.

use anyhow::Result;

use super::job::Job;
use crate::api::{Config, Key};

/// A job that [`main`](crate::main) can list, describe and run.
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) keys: &'static [Key],
    pub(crate) build: fn(&Config) -> Result<Job>,
}

impl Definition {
    /// `about` says what the job computes; `list` shows its first line. `build` wires the roles together.
    ///
    /// On a cluster each task calls `build` again, so the same settings must give the same job.
    pub const fn new(name: &'static str, about: &'static str, build: fn(&Config) -> Result<Job>) -> Self {
        Self { name, about, keys: &[], build }
    }

    /// The job's own keys, which `help` describes.
    pub const fn keys(self, keys: &'static [Key]) -> Self {
        Self { keys, ..self }
    }
}
