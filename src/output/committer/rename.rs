//! The committer for file systems that can rename a folder: the machine's, and HDFS.
//!
//! Tasks write into a hidden sibling of the output, and one rename puts it in place with `_SUCCESS` inside.
//! Where there are locks the sibling has a fixed name: a second run is refused at once, and the next run
//! clears what a killed one left. Elsewhere each run has a sibling of its own, and the rename, which never
//! overwrites, picks the winner.

use anyhow::{Context, Result, bail, ensure};

use super::added::{Mark, added_files, after_setting_aside};
use super::seal::Seal;
use super::target::{OutputExists, OutputTarget, WriteMode};
use crate::storage::{Claimed, Location, LockedFolder, SUCCESS, UniqueFolder, checksum, interrupt};

pub(super) struct RenameCommitter {
    target: OutputTarget,
    parent: Location,
    /// The parent, and the folders above it that got a new entry when it was made.
    changed_folders: Vec<Location>,
    pub staging: Location,
    sibling: Sibling,
}

/// The hidden folder around the staging folder. It is removed on drop and on interrupt.
enum Sibling {
    Locked(LockedFolder),
    Unique { _folder: UniqueFolder },
}

impl RenameCommitter {
    /// Makes the output's missing parents, and an empty staging folder.
    pub fn begin(target: OutputTarget) -> Result<Self> {
        let context = || format!("cannot write the output {}", target.output);
        let parent = target.output.parent().expect("a target has a parent");
        let output = &target.output;
        ensure!(
            !output.local_path().is_some_and(crate::os::is_mount_point),
            OutputExists(format!(
                "Output directory {output} is a mount point, which no rename can fill or replace: name a new folder in it"
            ))
        );
        let is_missing = |folder: &&Location| folder.local_path().is_some_and(|path| !path.exists());
        let above = |folder: &Location| Some(folder).filter(is_missing)?.parent();
        let changed_folders = std::iter::successors(Some(parent.clone()), above).collect();
        parent.create_folder().with_context(context)?;
        let folder = target.output.hidden_sibling("mr-tmp");
        let claimed =
            folder.local_path().map_or(Ok(Claimed::NoLocks), |path| LockedFolder::claim(path, 0o777));
        let (staging, sibling) = match claimed.with_context(context)? {
            Claimed::Ours(locked) => (folder.join("_new"), Sibling::Locked(locked)),
            Claimed::Taken => bail!(target.taken()),
            Claimed::NoLocks => {
                let unique = UniqueFolder::new(&parent, &folder.name());
                (unique.location().join("_new"), Sibling::Unique { _folder: unique })
            }
        };
        let arrival = target.arrival(None)?;
        staging.create_folder().with_context(context)?;
        if arrival != WriteMode::Create {
            staging.take_access_of(&target.output);
        }
        Ok(Self { target, parent, changed_folders, staging, sibling })
    }

    pub fn publish(&self) -> Result<Option<String>> {
        let Self { target, staging, .. } = self;
        target.check_inputs()?;
        // What is there now may not be what was there at the start.
        let arrival = target.arrival(Some(staging))?;
        let syncs = target.syncs(arrival);
        let success = staging.join(SUCCESS);
        let mut marks = target.marks(arrival)? && success.status()?.is_none();
        // A mark with no seal would vouch by its time for all that is there.
        let holds_others = arrival == WriteMode::Merge && !added_files(&target.output, staging)?.is_empty();
        let seal = match arrival {
            WriteMode::Merge => {
                Mark::of_any_job(&target.output)?.and_then(Mark::seal).or(holds_others.then(Seal::new))
            }
            _ if !marks => Mark::of_job_above(&target.output)?.and_then(Mark::seal),
            _ => Some(Seal::new()),
        };
        let is_sealed = seal.map_or(Ok(false), |seal| seal.seal_files(staging))?;
        marks &= is_sealed || !holds_others;
        if syncs {
            staging.sync_tree()?;
        }
        if marks {
            success.write([])?;
            seal.filter(|_| is_sealed).inspect(|seal| seal.seal_mark(&success));
            sync_if(syncs, &success)?;
            sync_if(syncs, staging)?;
        }
        let aside = target.output.hidden_sibling(&format!("mr-tmp-old-{:016x}", fastrand::u64(..)));
        let added = interrupt::deferring(|| match arrival {
            WriteMode::Create => self.create(syncs).map(|()| None),
            WriteMode::Replace => {
                after_setting_aside(&target.output, staging, syncs, || self.replace(&aside, syncs))
            }
            WriteMode::Merge => merge(staging, &target.output, syncs).map(|()| None),
        })?;
        let left = if arrival == WriteMode::Replace { self.remove_old(&aside) } else { None };
        Ok(added.into_iter().chain(left).reduce(|first, second| format!("{first}; {second}")))
    }

    /// The job has succeeded, whether or not this does. What stays must not be in the way of the next run.
    fn remove_old(&self, aside: &Location) -> Option<String> {
        if let Sibling::Locked(folder) = &self.sibling
            && folder.clear().is_err()
        {
            self.staging.rename_new(aside).ok()?;
        }
        aside.status().ok()??;
        let error = aside.remove(true).err()?;
        Some(format!("some of the old {} is left: {error:#}", self.target.output))
    }

    fn create(&self, syncs: bool) -> Result<()> {
        if let Err(error) = self.staging.rename_new(&self.target.output) {
            // If another run has just won, that is the better message.
            self.target.arrival(None)?;
            return Err(error);
        }
        self.changed_folders.iter().try_for_each(|folder| sync_if(syncs, folder))
    }

    /// The old output goes only once the new one's name is on the disk.
    fn replace(&self, aside: &Location, syncs: bool) -> Result<()> {
        let output = &self.target.output;
        // After an exchange the old output is in the staging folder, and goes with it.
        if self.staging.exchange(output)? {
            return sync_if(syncs, &self.parent).inspect_err(|_| drop(self.staging.exchange(output)));
        }
        self.refuse_encryption_zone()?;
        // HDFS and NFS need two renames. A run that dies between them leaves the old output under a name that
        // no later run clears.
        output.rename_new(aside)?;
        if let Err(error) = self.staging.rename_new(output) {
            aside.rename_new(output).with_context(|| format!("{error:#}; the old output is in {aside}"))?;
            return Err(error);
        }
        sync_if(syncs, &self.parent)
    }

    /// The zone would go with its folder, and plain text take its place. HDFS shows one by refusing a move into it.
    fn refuse_encryption_zone(&self) -> Result<()> {
        let (output, probe) = (&self.target.output, self.staging.hidden_sibling("probe"));
        if output.local_path().is_some() {
            return Ok(());
        }
        probe.create_folder()?;
        let moved = probe.rename_new(&output.join(probe.name().as_ref()));
        ensure!(
            !moved.is_err_and(|error| format!("{error:#}").contains("encryption zone")),
            OutputExists(format!("--overwrite will not replace {output}: it is an encryption zone"))
        );
        Ok(())
    }
}

/// Moves the staged files in one by one. `_SUCCESS` is absent meanwhile, and a failure takes them out again.
fn merge(staging: &Location, output: &Location, syncs: bool) -> Result<()> {
    let (mark, staged_mark) = (output.join(SUCCESS), staging.join(SUCCESS));
    let old_mark = staging.hidden_sibling("old-mark");
    let had_mark = mark.status()?.is_some();
    if had_mark {
        mark.rename_new(&old_mark)?;
    }
    let mut moved = Vec::new();
    // The old mark must be gone from the disk before it could stand beside some of the new parts.
    let outcome = sync_if(syncs && had_mark, output)
        .and_then(|()| move_into(staging, output, &staged_mark, syncs, &mut moved))
        .and_then(|()| match staged_mark.status()? {
            Some(_) => staged_mark.rename_new(&mark),
            None if had_mark => old_mark.rename_new(&mark),
            None => Ok(()),
        });
    if outcome.is_err() && moved.iter().all(|entry| entry.remove(true).is_ok()) && had_mark {
        let _ = old_mark.rename_new(&mark);
    }
    outcome.and_then(|()| sync_if(syncs, output))
}

fn move_into(
    from: &Location,
    to: &Location,
    but: &Location,
    syncs: bool,
    moved: &mut Vec<Location>,
) -> Result<()> {
    for entry in from.entries()? {
        let entry = entry?;
        let place = to.join(entry.location.file_name().unwrap_or_default());
        if entry.location == *but {
            continue;
        } else if entry.is_dir && place.status()?.is_some() {
            move_into(&entry.location, &place, but, syncs, moved)?;
        } else {
            entry.location.rename_new(&place)?;
            moved.push(place.clone());
            checksum::forget(&place)?;
        }
    }
    sync_if(syncs, to)
}

fn sync_if(syncs: bool, location: &Location) -> Result<()> {
    if syncs { location.sync() } else { Ok(()) }
}
