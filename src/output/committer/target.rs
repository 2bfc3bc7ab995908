//! Where a job's output is to go, and the rules for what is there already.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::added::{Mark, is_part};
use crate::api::{Config, Key, usage};
use crate::storage::shipping::shipments;
use crate::storage::{Location, SUCCESS, SYNC, Status, files_named_in};

const MARK_SUCCESS: Key = Key::new(
    "mapreduce.fileoutputcommitter.marksuccessfuljobs",
    "true",
    "Put an empty _SUCCESS into the finished output",
);
const MERGE: Key = Key::new(
    "mr.output.merge",
    "false",
    "Add the parts to an output folder that exists, if it has no files of their names",
);
pub(super) const LEASE_PERIOD: Key = Key::new(
    "mr.s3.lease.period",
    "15s",
    "How long a commit to S3 may be silent before it is taken for dead",
);

/// The settings that committers read.
pub(crate) const KEYS: &[Key] = &[MARK_SUCCESS, SYNC, MERGE, LEASE_PERIOD];

/// The error for an output that is there and may not be replaced, or that another run is writing.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct OutputExists(pub(super) String);

/// A job's output, and how it may be written.
pub(crate) struct OutputTarget {
    pub(super) output: Location,
    pub(super) overwrite: bool,
    /// Whether the job writes `column=value` folders, even if it has no rows for any.
    pub is_partitioned: bool,
    /// Whether its tasks may name files of their own, so that only its end shows whether it writes partitions.
    pub names_files: bool,
    /// Whether the tasks run on other machines, which must all reach the staging folder.
    #[cfg_attr(not(feature = "s3"), allow(dead_code))]
    pub is_from_cluster: bool,
    inputs: Arc<[Status]>,
    /// What the job reads besides its inputs, if it may overwrite.
    own_files: Vec<Location>,
    merge: bool,
    mark_success: bool,
    sync: Option<bool>,
}

/// How the new output takes its place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum WriteMode {
    Create,
    Replace,
    Merge,
}

impl OutputTarget {
    /// `inputs` are never removed, and must be unchanged when the job commits.
    pub fn new(output: &Location, overwrite: bool, inputs: Arc<[Status]>, config: &Config) -> Result<Self> {
        let merge = config.read::<bool>(&MERGE)?;
        ensure!(
            !(overwrite && merge),
            usage!("--overwrite removes what the output holds, and {} keeps it: give only one", MERGE.name)
        );
        let old = if overwrite && output.is_on_machine() { output.status()? } else { None };
        // A link stays, and leads to the new output.
        let output = if old.is_some_and(|old| old.is_link && old.is_dir) {
            output.resolved()?
        } else {
            output.clone()
        };
        if output.parent().is_none() {
            bail!(OutputExists(format!("Output directory {output} already exists: name a new folder in it")));
        }
        let mut own_files: Vec<Location> = Vec::new();
        if overwrite {
            own_files.extend(shipments(config)?.into_iter().map(|shipment| shipment.source));
            own_files.extend(
                config.keys().filter_map(|key| config.text(key)).flat_map(|value| files_named_in(&value)),
            );
            own_files.extend(
                std::env::current_exe().into_iter().chain(std::env::current_dir()).map(Location::local),
            );
        }
        Ok(Self {
            output,
            overwrite,
            is_partitioned: false,
            names_files: true,
            is_from_cluster: false,
            inputs,
            own_files,
            merge,
            mark_success: config.read(&MARK_SUCCESS)?,
            sync: config.get(SYNC.name)?,
        })
    }

    /// Keeps `--overwrite` from removing these files, which the job needs.
    pub fn spare(&mut self, files: impl IntoIterator<Item = Location>) {
        self.own_files.extend(files);
    }

    pub(super) fn syncs(&self, arrival: WriteMode) -> bool {
        self.sync.unwrap_or(arrival == WriteMode::Replace)
    }

    /// Whether the output gets `_SUCCESS`. A user's folder that parts are added to does not, or `--overwrite` would
    /// take it for a job's.
    pub(super) fn marks(&self, arrival: WriteMode) -> Result<bool> {
        Ok(self.mark_success && (arrival != WriteMode::Merge || self.is_job_output()?))
    }

    /// Says at the start what `--overwrite` will not keep, and that it may be refused at the job's end.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.overwrite && self.output.quotas().is_ok_and(|quotas| quotas.names.or(quotas.bytes).is_some())
        {
            warnings.push(format!(
                "{} has a quota, which the folder that replaces it will not have",
                self.output
            ));
        }
        let is_open = self.overwrite && self.names_files && !self.is_partitioned;
        if let Some(Ok(Some(partition))) = is_open.then(|| first_partition(&self.output)) {
            warnings.push(format!(
                "{partition} is a partition: unless this job's own code writes some, --overwrite will refuse at its end"
            ));
        }
        warnings
    }

    pub(super) fn check_inputs(&self) -> Result<()> {
        Status::check_all_unchanged(&self.inputs)
    }

    pub(super) fn taken(&self) -> OutputExists {
        OutputExists(format!("Output directory {} is being written by another run", self.output))
    }

    /// Looks at what is there now, and fails if it is in the way and must stay.
    ///
    /// Only a finished job has `staged` files, which show whether named outputs have made partitions.
    pub(super) fn arrival(&self, staged: Option<&Location>) -> Result<WriteMode> {
        let output = &self.output;
        let Some(old) = output.status()? else { return Ok(WriteMode::Create) };
        if !self.overwrite {
            if self.merge && old.is_dir {
                staged.map_or(Ok(()), |staged| refuse_clashes(staged, output))?;
                return Ok(WriteMode::Merge);
            }
            bail!(OutputExists(format!(
                "Output directory {output} already exists: remove it, or pass --overwrite to replace a job's output"
            )));
        }
        let refusal = |why: String| OutputExists(format!("--overwrite will not replace {output}: {why}"));
        if let Some(input) = self.input_within_output()? {
            bail!(refusal(format!("that would remove the input {input}")));
        }
        if !old.is_dir || !self.is_job_output()? {
            bail!(refusal(format!("it is not a job's output, which is a folder with {SUCCESS} in it")));
        }
        if let Some(file) = self.own_file_within_output() {
            bail!(refusal(format!("that would remove {file}, which the job needs")));
        }
        if !self.is_partitioned
            && (staged.is_some() || !self.names_files)
            && let Some(partition) = first_partition(output)?
            && staged.map_or(Ok(None), first_partition)?.is_none()
        {
            bail!(refusal(format!("it holds partitions such as {partition}, and this job writes none")));
        }
        if let Some(folder) = first_output_below(output)? {
            bail!(refusal(format!("it holds {folder}, which is another job's output")));
        }
        Ok(WriteMode::Replace)
    }

    /// Parts alone prove nothing, as `split` names its files so too. They must do for a job that leaves no mark
    /// either, which then sets aside all but those that it replaces.
    fn is_job_output(&self) -> Result<bool> {
        let is_file = |entry: &Status| !(entry.is_dir || entry.is_pipe || entry.is_dangling);
        if self.output.join(SUCCESS).status()?.is_some_and(|mark| is_file(&mark)) {
            return Ok(true);
        }
        let entries = self.output.list()?;
        Ok(entries.iter().all(|entry| is_file(entry) && is_part(entry))
            && (entries.is_empty()
                || !self.mark_success
                || matches!(Mark::of_any_job(&self.output), Ok(Some(_)))))
    }

    /// One that has no path to resolve, such as a pipe, is in no folder.
    fn own_file_within_output(&self) -> Option<&Location> {
        self.own_files.iter().find(|&file| {
            std::iter::successors(Some(file.clone()), Location::parent)
                .any(|place| place.is_within(&self.output).unwrap_or(false))
        })
    }

    fn input_within_output(&self) -> Result<Option<&Location>> {
        let mut folders_seen = BTreeSet::new();
        for input in self.inputs.iter() {
            // An anonymous pipe has no path to resolve.
            if !input.is_pipe && input.location.is_within(&self.output)? {
                return Ok(Some(&input.location));
            }
            // The input may also be reached through a link that lies in the output.
            for folder in std::iter::successors(input.location.parent(), Location::parent) {
                if folders_seen.insert(folder.clone()) && folder.is_within(&self.output)? {
                    return Ok(Some(&input.location));
                }
            }
        }
        Ok(None)
    }
}

/// Links are left out: removing one does not remove what it leads to.
fn folders_in(
    folder: &Location,
    is_wanted: fn(&Status) -> bool,
) -> Result<impl Iterator<Item = Result<Status>> + use<>> {
    let is_kept =
        move |entry: &Status| entry.is_dir && !entry.is_link && !entry.is_uncommitted() && is_wanted(entry);
    Ok(folder.entries()?.filter(move |entry| entry.as_ref().map_or(true, is_kept)))
}

/// The first `column=value` folder at any depth below `top`.
fn first_partition(top: &Location) -> Result<Option<Location>> {
    for folder in folders_in(top, |folder| !folder.is_hidden())? {
        let folder = folder?;
        let found =
            if folder.is_partition() { Some(folder.location) } else { first_partition(&folder.location)? };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// The first folder with a mark of success at any depth below `top`, hidden or not, outside its partitions.
fn first_output_below(top: &Location) -> Result<Option<Location>> {
    for folder in folders_in(top, |folder| !folder.is_partition())? {
        let folder = folder?.location;
        let is_marked = folder.join(SUCCESS).status()?.is_some();
        let found = if is_marked { Some(folder) } else { first_output_below(&folder)? };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

fn refuse_clashes(staged: &Location, output: &Location) -> Result<()> {
    for new in staged.entries()? {
        let new = new?;
        let place = output.join(new.location.file_name().unwrap_or_default());
        match place.status()? {
            _ if new.location.name() == SUCCESS => {}
            Some(old) if old.is_dir && new.is_dir => refuse_clashes(&new.location, &place)?,
            Some(_) => bail!(OutputExists(format!("Output file {place} already exists"))),
            None => {}
        }
    }
    Ok(())
}
