//! The metadata of a file or folder, as in Hadoop's `FileStatus`.

use std::time::SystemTime;

use anyhow::{Result, bail, ensure};

use super::{Account, Location, is_hidden, requests};

/// The block size that Hadoop reports where there are no blocks.
const PLAIN_BLOCK_BYTES: u64 = 32 << 20;

/// A file or folder. Symbolic links are followed.
#[derive(Clone, Debug)]
pub(crate) struct Status {
    pub location: Location,
    pub len: u64,
    pub is_dir: bool,
    /// In a job's input, how many folders lie between this file and the one that was named.
    pub depth: usize,
    /// A pipe, terminal or device: it has no length, and can be read only once.
    pub is_pipe: bool,
    /// The name is a symbolic link; the other fields describe what it leads to.
    pub is_link: bool,
    /// The name is a symbolic link that leads nowhere.
    pub is_dangling: bool,
    pub modified: SystemTime,
    pub accessed: SystemTime,
    pub permission: u32,
    pub owner: Account,
    pub group: Account,
    pub replication: u32,
    pub block_bytes: u64,
    /// Tells a file from another that later took its name; 0 where the file system does not say.
    pub inode: u64,
}

impl Status {
    /// A file or folder of which nothing more is known.
    pub(super) fn plain(location: Location, len: u64, is_dir: bool) -> Self {
        Self {
            location,
            len,
            is_dir,
            depth: 0,
            is_pipe: false,
            is_link: false,
            is_dangling: false,
            modified: SystemTime::UNIX_EPOCH,
            accessed: SystemTime::UNIX_EPOCH,
            permission: if is_dir { 0o755 } else { 0o644 },
            owner: Account::Name(String::new()),
            group: Account::Name(String::new()),
            replication: 1,
            block_bytes: PLAIN_BLOCK_BYTES,
            inode: 0,
        }
    }

    /// Whether this is a folder called `column=value`.
    pub fn is_partition(&self) -> bool {
        let name = self.location.name();
        self.is_dir && name.find('=').is_some_and(|at| at > 0) && !name.starts_with('.')
    }

    /// Whether a job passes over it. A partition counts even if its column's name begins with `_`.
    pub fn is_hidden(&self) -> bool {
        is_hidden(&self.location.name()) && !self.is_partition()
    }

    /// Fails if this is a link to a folder on the way to it, so that a walk into it would never end.
    pub fn refuse_loop(&self) -> Result<()> {
        if self.is_link && self.is_dir {
            for above in std::iter::successors(self.location.parent(), Location::parent) {
                ensure!(
                    !above.is_within(&self.location)?,
                    "{} is a link to a folder that holds it",
                    self.location
                );
            }
        }
        Ok(())
    }

    /// [`Self::check_unchanged`] for each of `files`. Those on a network are asked for several at a time.
    pub fn check_all_unchanged(files: &[Self]) -> Result<()> {
        match files.iter().all(|file| file.location.local_path().is_some()) {
            true => files.iter().try_for_each(Self::check_unchanged),
            false => requests::for_each(files, Self::check_unchanged),
        }
    }

    /// Fails if the file may no longer hold the bytes that it held. It may have grown, as a log does.
    pub fn check_unchanged(&self) -> Result<()> {
        if self.is_pipe {
            return Ok(());
        }
        let file = &self.location;
        let Some(now) = file.status()?.filter(|now| !now.is_dangling) else {
            bail!("{file} vanished while the job ran: it no longer exists");
        };
        ensure!(
            now.len >= self.len,
            "{file} shrank from {} to {} bytes while the job ran",
            self.len,
            now.len
        );
        let rewritten = now.len == self.len && now.modified != self.modified;
        ensure!(now.inode == self.inode && !rewritten, "{file} was changed or replaced while the job ran");
        Ok(())
    }
}
