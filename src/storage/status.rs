//! What a job asks about a listed file: whether it is hidden, a partition or a loop, and whether it has changed.

use anyhow::{Result, bail, ensure};

use super::{Location, Status, TEMPORARY, is_hidden, requests};

impl Status {
    /// Whether this is a folder called `column=value`.
    pub fn is_partition(&self) -> bool {
        let name = self.location.name();
        self.is_dir && name.find('=').is_some_and(|at| at > 0) && !name.starts_with('.')
    }

    /// Whether a job passes over it. A partition counts even if its column's name begins with `_`.
    pub fn is_hidden(&self) -> bool {
        is_hidden(&self.location.name()) && !self.is_partition()
    }

    /// Whether this is a folder in which a job keeps files that it has not published: Hadoop's `_temporary`, or
    /// one of those that `mr` makes beside an output.
    pub fn is_uncommitted(&self) -> bool {
        const SUFFIXES: [&str; 4] = ["mr-tmp", "mr-kept", "mr-tasks", "mr-added"];
        let name = self.location.name();
        let suffix = name.strip_prefix('.').and_then(|name| name.rsplit_once('.')).map(|(_, suffix)| suffix);
        let is_own = suffix.is_some_and(|suffix| SUFFIXES.iter().any(|own| suffix.starts_with(own)));
        self.is_dir && (is_own || name == TEMPORARY)
    }

    /// What to say of a pipe that lies in an input folder, since the job hangs if nothing writes to it.
    pub fn stray_pipe_warning(&self) -> Option<String> {
        (self.is_pipe && self.is_unnamed).then(|| {
            format!("the input folder holds the pipe {}, and the job waits for its writer", self.location)
        })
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

    /// Fails if the file may no longer hold the bytes that it held. It may have grown, as a log does, if its inode
    /// shows that it is the same file.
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
        let rewritten = (now.len == self.len || now.inode == 0) && now.modified != self.modified;
        ensure!(now.inode == self.inode && !rewritten, "{file} was changed or replaced while the job ran");
        Ok(())
    }
}
