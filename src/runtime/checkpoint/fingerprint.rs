//! A fingerprint of all that a job's result depends on, to tell whether a checkpoint can still be used.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::api::Config;
use crate::runtime::key;
use crate::runtime::program::Program;
use crate::storage::shipping::shipments;
use crate::storage::{Location, Status, files_named_in, files_named_in_script};

/// A program up to this size is fingerprinted by its content and not its time, so that saving it again changes
/// nothing.
const MOST_READ_BYTES: u64 = 16 << 20;
/// A longer file is data, and is not searched for the names of others.
const MOST_SCRIPT_BYTES: u64 = 64 << 10;
/// A limit on the depth of folders, since symbolic links may form a cycle.
const MOST_DEPTH: usize = 16;

/// The fingerprint of each thing, under the name by which a message calls it.
type Marks = BTreeMap<String, String>;

/// All that must be unchanged for a checkpoint to be used.
pub(in crate::runtime) struct Premises<'a> {
    pub job_name: &'a str,
    pub config: &'a Config,
    pub inputs: &'a [Status],
    pub programs: Vec<&'a dyn Program>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Fingerprint {
    strict: Marks,
    /// Files that a program names. One that appears or disappears, as a log does, does not invalidate the checkpoint.
    named: Marks,
    /// Files whose names stand in a setting or a script. The job may read them, or only write them.
    #[serde(default)]
    mentioned: Marks,
}

impl Fingerprint {
    pub fn new(Premises { job_name, config, inputs, programs }: Premises) -> Result<Self> {
        let mut strict = Marks::from([("the job".into(), job_name.into())]);
        // Settings may hold secrets, which are not to be left on disk.
        for key in config.keys().filter(|key| *key != key::JOB_ID) {
            strict.insert(
                format!("the setting {key}"),
                digest(config.text(key).unwrap_or_default().as_bytes()),
            );
        }
        for (place, input) in inputs.iter().enumerate() {
            let mark = strict.entry(format!("the input {}", input.location.uri())).or_default();
            *mark += &format!("{place} {} {} ", input.inode, stamp(input));
        }
        let mut texts: Vec<_> = config.keys().filter_map(|key| config.text(key)).collect();
        for (name, mark) in programs.iter().flat_map(|program| program.premises()) {
            strict.insert(name, digest(mark.as_bytes()));
            texts.push(mark);
        }
        let own = Location::local(std::env::current_exe()?).status()?;
        strict.extend(own.map(|own| ("the program mr".into(), stamp(&own))));
        for shipment in shipments(config)? {
            shipment.source.status()?.iter().try_for_each(|file| mark_all(file, MOST_DEPTH, &mut strict))?;
        }
        let mut named = Marks::new();
        let mut others: BTreeSet<_> = texts.iter().flat_map(|text| files_named_in(text)).collect();
        for path in programs.iter().flat_map(|program| program.files()) {
            let Some(file) = Location::local(path).status()? else { continue };
            mark_all(&file, 0, &mut named)?;
            let is_script = (1..=MOST_SCRIPT_BYTES).contains(&file.len);
            let text = is_script.then(|| String::from_utf8(file.location.read().ok()?).ok()).flatten();
            let folder = file.location.path().parent().unwrap_or(Path::new(""));
            others.extend(files_named_in_script(&text.unwrap_or_default(), folder));
        }
        let mut mentioned = Marks::new();
        for file in others.iter().filter(|file| !strict.contains_key(&format!("the input {}", file.uri()))) {
            file.status()?.iter().try_for_each(|file| mark_all(file, 0, &mut mentioned))?;
        }
        Ok(Self { strict, named, mentioned })
    }

    /// The name of the first file that the job may read, and that differs from `earlier`.
    pub fn doubt_since<'a>(&'a self, earlier: &Self) -> Option<&'a String> {
        first_changed(&self.mentioned, &earlier.mentioned)
    }

    /// The name of the first thing that differs from `earlier`.
    pub fn change_since<'a>(&'a self, earlier: &'a Self) -> Option<&'a String> {
        let mut names = self.strict.keys().chain(earlier.strict.keys());
        names
            .find(|name| self.strict.get(*name) != earlier.strict.get(*name))
            .or_else(|| first_changed(&self.named, &earlier.named))
    }
}

/// Of the things that both have.
fn first_changed<'a>(now: &'a Marks, earlier: &Marks) -> Option<&'a String> {
    now.iter().find(|(name, mark)| earlier.get(*name).is_some_and(|own| own != *mark)).map(|(name, _)| name)
}

/// Marks a file, or those in a folder down to `depth`.
fn mark_all(file: &Status, depth: usize, marks: &mut Marks) -> Result<()> {
    if file.is_dir && depth > 0 {
        // Skip the caches that Python writes as it runs.
        let mut entries =
            file.location.list()?.into_iter().filter(|entry| entry.location.name() != "__pycache__");
        return entries.try_for_each(|entry| mark_all(&entry, depth - 1, marks));
    }
    if !(file.is_dir || file.is_pipe || file.is_dangling) {
        let content = (file.len <= MOST_READ_BYTES).then(|| file.location.read().ok()).flatten();
        marks.insert(
            format!("the file {}", file.location.uri()),
            content.map_or_else(|| stamp(file), |bytes| digest(&bytes)),
        );
    }
    Ok(())
}

fn stamp(file: &Status) -> String {
    format!("{} {:?}", file.len, file.modified.duration_since(std::time::UNIX_EPOCH).unwrap_or_default())
}

fn digest(bytes: &[u8]) -> String {
    use md5::Digest;
    format!("{:032x}", u128::from_be_bytes(md5::Md5::digest(bytes).into()))
}
