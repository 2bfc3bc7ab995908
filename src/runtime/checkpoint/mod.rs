//! `--resume`: keeps what each finished task gave in a hidden folder beside the output, and gives it back in a later run.
//!
//! That run plans every stage again, which yields the same tasks, and restores those that were kept in place of running
//! them. So counters, bad records and line numbers are summed as in any run.
//!
//! | File | Holds |
//! |---|---|
//! | `job` | The [`Fingerprint`] |
//! | `S-map-N`, `S-reduce-N` | The reports, counters and output files of task N of stage S |
//! | `S-runs-N` | That map task's sorted runs, until the stage has ended |
//! | `S-totals` | The summary of a stage that has ended |

mod file;
mod fingerprint;

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::atomic::AtomicU64;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use self::fingerprint::Fingerprint;
pub(super) use self::fingerprint::Premises;
use super::key;
use super::summary::{Activity, PartitionSize, StageSummary};
use crate::api::{Cancel, Counters, Key, Notice, Notifier, usage};
use crate::format::SplitReport;
use crate::output::Written;
use crate::shuffle::{Run, Store, Watch};
use crate::storage::Location;

pub(super) const RESUME: Key = Key::new(
    key::RESUME,
    "false",
    "Keep finished tasks beside the output, and use those of an earlier run: --resume",
);

const SUFFIX: &str = "mr-kept";
const FINGERPRINT: &str = "job";

/// The kept work of one job. The claim on the output keeps other runs out of it.
pub(super) struct Checkpoint {
    folder: Location,
    /// The files that earlier runs left.
    kept: BTreeSet<String>,
    staging: Location,
}

/// What a task told. The content of its files follows.
#[derive(Serialize, Deserialize)]
struct TaskHead<R, C> {
    reports: R,
    counters: C,
    files: Vec<KeptFile>,
}

#[derive(Serialize, Deserialize)]
struct KeptFile {
    /// Within the staging folder.
    path: String,
    len: u64,
    /// What tells a reader how the part was written.
    description: Option<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct Totals {
    counters: Counters,
    partitions: Vec<PartitionSize>,
    largest_keys: Vec<(String, u64)>,
    spilled_bytes: u64,
}

impl Checkpoint {
    pub fn open(
        output: &Location,
        staging: &Location,
        premises: Premises,
        notifier: &Notifier,
    ) -> Result<Self> {
        ensure!(
            staging.shares_file_system(output),
            usage!("--resume needs an output on this machine or on HDFS")
        );
        let fingerprint = Fingerprint::new(premises)?;
        let mut checkpoint =
            Self { folder: output.hidden_sibling(SUFFIX), kept: BTreeSet::new(), staging: staging.clone() };
        if checkpoint.folder.status()?.is_some() {
            match checkpoint.sound_files(&fingerprint, notifier) {
                Ok(kept) => checkpoint.kept = kept,
                Err(cause) => {
                    notifier(Notice::Warning(format!("cannot resume, as {cause:#}: the job starts again")));
                    Self::discard(output)?;
                }
            }
        }
        if checkpoint.kept.is_empty() {
            checkpoint.folder.create_folder()?;
            file::write(&checkpoint.folder.join(FINGERPRINT), &fingerprint, |_| Ok(()))?;
        } else {
            let count = |kind| checkpoint.kept.iter().filter(|name| name.contains(kind)).count();
            let (maps, reduces, stages) = (count("-map-"), count("-reduce-"), count("-totals"));
            notifier(Notice::News(format!(
                "Resuming with what was kept: map tasks {maps}, reduce tasks {reduces}, whole stages {stages}"
            )));
        }
        Ok(checkpoint)
    }

    /// The names of all that was kept. The error says why none of it can be used.
    fn sound_files(&self, now: &Fingerprint, notifier: &Notifier) -> Result<BTreeSet<String>> {
        let (unfinished, files): (Vec<_>, Vec<_>) = self
            .folder
            .list()?
            .into_iter()
            .partition(|file| file.location.name().ends_with(file::UNFINISHED));
        unfinished.iter().try_for_each(|file| file.location.remove(false))?;
        if !files.is_empty() {
            let (earlier, _) =
                file::read(&self.folder.join(FINGERPRINT)).context("the kept work is damaged")?;
            if let Some(what) = now.change_since(&earlier) {
                bail!("{what} has changed");
            }
            if let Some(what) = now.doubt_since(&earlier) {
                notifier(Notice::Warning(format!(
                    "{what} has changed since the kept tasks ran: if they read it, run the job again with --overwrite in place of --resume"
                )));
            }
        }
        files.iter().try_for_each(file::check).context("the kept work is damaged")?;
        Ok(files.iter().map(|file| file.location.name().into_owned()).collect())
    }

    /// Removes what any run has kept for this output. Once that is written, with `--resume` or not, it is of no use.
    pub fn discard(output: &Location) -> Result<()> {
        let folder = output.hidden_sibling(SUFFIX);
        folder.status()?.map_or(Ok(()), |_| folder.remove(true))
    }

    pub fn stage(&self, number: usize) -> KeptStage<'_> {
        KeptStage { checkpoint: self, number }
    }
}

/// One stage's share of a checkpoint.
#[derive(Clone, Copy)]
pub(super) struct KeptStage<'a> {
    checkpoint: &'a Checkpoint,
    number: usize,
}

impl KeptStage<'_> {
    fn file(self, name: &str) -> Location {
        self.checkpoint.folder.join(format!("{}-{name}", self.number))
    }

    /// The file, if an earlier run left it.
    fn kept(self, name: &str) -> Option<Location> {
        self.checkpoint.kept.contains(&format!("{}-{name}", self.number)).then(|| self.file(name))
    }

    pub fn has(self, step: Activity, task: u32) -> bool {
        self.kept(&task_name(step, task)).is_some()
    }

    pub fn keep_task(
        self,
        step: Activity,
        task: u32,
        reports: &[SplitReport],
        counters: &Counters,
        written: &Written,
    ) -> Result<()> {
        let inside = self.checkpoint.staging.uri().len() + 1;
        let describe = |file: &Location| {
            let len = file.status()?.with_context(|| format!("{file} has gone"))?.len;
            Ok(KeptFile { path: file.uri()[inside..].to_owned(), len, description: file.description() })
        };
        let head =
            TaskHead { reports, counters, files: written.files.iter().map(describe).collect::<Result<_>>()? };
        file::write(&self.file(&task_name(step, task)), &head, |out| {
            written.files.iter().try_for_each(|file| Ok(io::copy(&mut file.open(0)?, out).map(drop)?))
        })
    }

    /// Puts a task's files back. It must have been [kept](Self::has).
    pub fn restore_task(self, step: Activity, task: u32) -> Result<(Vec<SplitReport>, Counters, Written)> {
        let (TaskHead { reports, counters, files }, mut body) =
            file::read(&self.file(&task_name(step, task)))?;
        let mut written = Written::default();
        for KeptFile { path, len, description } in files {
            let file = self.checkpoint.staging.join(path);
            file.parent().iter().try_for_each(Location::create_folder)?;
            let mut sink = file.create()?;
            written.bytes += io::copy(&mut body.by_ref().take(len), &mut sink)?;
            sink.close()?;
            description.iter().for_each(|description| file.set_description(description));
            written.files.push(file);
        }
        Ok((reports, counters, written))
    }

    pub fn keep_runs(self, task: u32, runs: &[Run], cancel: &Cancel) -> Result<()> {
        let watch = Watch { cancel, read_bytes: &AtomicU64::new(0) };
        file::write(&self.file(&runs_name(task)), &runs.len(), |mut out| {
            runs.iter().try_for_each(|run| run.save(watch, &mut out))
        })
    }

    /// What the reducers still need of a map task, if that was kept.
    pub fn restore_runs(self, task: u32, reducers: u32, store: &Store) -> Result<Option<Vec<Run>>> {
        if (0..reducers).all(|reducer| self.has(Activity::Reduce, reducer)) {
            return Ok(Some(Vec::new()));
        }
        let Some(file) = self.kept(&runs_name(task)) else { return Ok(None) };
        let (count, mut body) = file::read::<usize>(&file)?;
        (0..count).map(|_| Run::load(store, &mut body).map(Some)).collect()
    }

    /// Keeps the summary of a stage that has ended, or restores the one from when it first did. Its runs then go.
    pub fn conclude(self, summary: &mut StageSummary) -> Result<()> {
        let StageSummary { counters, partitions, largest_keys, spilled_bytes, .. } = summary;
        let totals = match self.kept("totals") {
            Some(file) => file::read(&file)?.0,
            None => {
                let (counters, partitions, largest_keys) =
                    (counters.clone(), partitions.clone(), largest_keys.clone());
                let totals = Totals { counters, partitions, largest_keys, spilled_bytes: *spilled_bytes };
                file::write(&self.file("totals"), &totals, |_| Ok(()))?;
                totals
            }
        };
        Totals {
            counters: *counters,
            partitions: *partitions,
            largest_keys: *largest_keys,
            spilled_bytes: *spilled_bytes,
        } = totals;
        let prefix = format!("{}-runs-", self.number);
        let files = self.checkpoint.folder.list()?;
        files
            .iter()
            .filter(|file| file.location.name().starts_with(&prefix))
            .try_for_each(|file| file.location.remove(false))
    }
}

fn task_name(step: Activity, task: u32) -> String {
    format!("{}-{task:05}", if step == Activity::Map { "map" } else { "reduce" })
}

fn runs_name(task: u32) -> String {
    format!("runs-{task:05}")
}
