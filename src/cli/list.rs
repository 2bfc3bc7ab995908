//! `mr list`: lists the jobs of this program.

use anyhow::Result;
use clap::Args;

use super::{Caller, console};

/// List the jobs that `run` knows
#[derive(Args)]
pub(super) struct List {}

impl List {
    pub fn run(self, caller: &Caller) -> Result<()> {
        let width = caller.jobs.iter().map(|job| job.name.len()).max().unwrap_or(0);
        let lines = caller
            .jobs
            .iter()
            .map(|job| format!("{:width$}  {}\n", job.name, job.about.lines().next().unwrap_or_default()));
        console::print(lines.collect::<String>())
    }
}
