//! `--resume` for a job from a jar. `Resumption.java` is the other side.
//!
//! The runtime keeps the files that a task adds to its output. So each task leaves all that it made in a folder of the
//! runtime's own output, `map-N` or `reduce-N`: its `counters`, its output `files`, and any runs that the JVM sorted.
//! Once all tasks are there, their files move to the job's real output.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::output::Outputs;
use crate::storage::Location;

/// Where Hadoop's committer has the tasks write.
const PENDING: &str = "_temporary";

#[derive(Clone)]
pub(super) struct Resumption {
    /// The runtime's output folder. Its name is the same in every run, since the checkpoint is found by that name.
    pub tasks: Location,
    /// The staging folder of the job's real output.
    pub staging: Location,
    /// What the job's result depends on, as reported by the JVM.
    pub premises: BTreeMap<String, String>,
}

impl Resumption {
    /// Runs the task called `name` with a folder of its own, and adds what it leaves there to `outputs`.
    pub fn keep(
        &self,
        name: &str,
        outputs: &mut Outputs,
        task: impl FnOnce(&str, &mut Outputs) -> Result<()>,
    ) -> Result<()> {
        let all = outputs.named_folder().context("a task has an output")?;
        let own = all.join(format!("_{name}"));
        own.create_folder()?;
        task(&own.local_path().context("the output is on this machine")?.to_string_lossy(), outputs)?;
        let entries = self.staging.list()?;
        ensure!(
            entries.iter().all(|entry| entry.location.name() == PENDING),
            "--resume cannot keep a task that writes into the output folder, and not into its own: run the job without"
        );
        all.join(name).create_folder()?;
        outputs.adopt_all(&own, &all.join(name))?;
        own.remove(true)
    }

    /// Moves every task's files to the real output.
    pub fn gather(&self) -> Result<()> {
        for task in self.tasks.list()?.iter().filter(|entry| entry.is_dir) {
            let files = task.location.join("files");
            if files.status()?.is_some() {
                files.move_contents(&self.staging)?;
            }
        }
        self.clear()
    }

    pub fn clear(&self) -> Result<()> {
        self.tasks.status()?.map_or(Ok(()), |_| self.tasks.remove(true))
    }
}
