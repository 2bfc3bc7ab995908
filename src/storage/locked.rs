//! A temporary folder with a lock, so that a later run can tell whether its owner still lives.
//!
//! The run holds an `flock` on a file inside. The system lets go of it however the run ends, so a lock that can
//! be taken marks leftovers. The lock file is removed last, and only by its holder.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::interrupt::{self, Guard};

const LOCK_NAME: &str = ".lock";
/// How often to retry when the folder disappears because its last holder is just removing it.
const CLAIM_TRIES: usize = 100;

/// Removed with all that it holds, on drop and on interrupt.
pub(crate) struct LockedFolder {
    path: PathBuf,
    lock: Option<File>,
    _on_interrupt: Guard,
}

/// The outcome of claiming a folder.
pub(crate) enum Claimed {
    Ours(LockedFolder),
    /// A run that is still alive holds it.
    Taken,
    /// The file system has no `flock`, so a live run's folder cannot be told from a dead one's.
    NoLocks,
}

impl LockedFolder {
    /// Makes the folder with permission `mode`, or empties the one that a dead run left.
    pub fn claim(path: &Path, mode: u32) -> Result<Claimed> {
        Self::take(path, mode, false)
    }

    /// Like `claim`, for a name that only this run can know. It works even where there are no locks.
    pub fn claim_unique(path: &Path, mode: u32) -> Result<Claimed> {
        Self::take(path, mode, true)
    }

    fn take(path: &Path, mode: u32, is_unique: bool) -> Result<Claimed> {
        let context = || format!("cannot create the folder {}", path.display());
        let (lock, on_interrupt) = interrupt::make_guarded(|| {
            let lock = lock(path, mode, is_unique).with_context(context)?;
            let owned = lock.is_ok().then(|| path.to_owned());
            Ok((lock, move || owned.into_iter().for_each(|path| remove(&path, None))))
        })?;
        let folder = match lock {
            Ok(lock) => Self { path: path.to_owned(), lock: Some(lock), _on_interrupt: on_interrupt },
            Err(refusal) => return Ok(refusal),
        };
        empty(path).with_context(|| format!("cannot clear what a dead run left in {}", path.display()))?;
        Ok(Claimed::Ours(folder))
    }

    /// Removes all that it holds.
    pub fn clear(&self) -> io::Result<()> {
        empty(&self.path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for LockedFolder {
    fn drop(&mut self) {
        remove(&self.path, self.lock.take());
    }
}

/// The locked file, or why there is none.
type Lock = Result<File, Claimed>;

fn lock(folder: &Path, mode: u32, is_unique: bool) -> io::Result<Lock> {
    let mut outcome = try_lock(folder, mode, is_unique);
    for _ in 1..CLAIM_TRIES {
        match outcome {
            Err(error) if error.kind() == ErrorKind::NotFound => outcome = try_lock(folder, mode, is_unique),
            _ => break,
        }
    }
    outcome
}

fn try_lock(folder: &Path, mode: u32, is_unique: bool) -> io::Result<Lock> {
    let is_new = match DirBuilder::new().mode(mode).create(folder) {
        // A link in the folder's place would have us empty whatever it leads to.
        Err(error) if error.kind() == ErrorKind::AlreadyExists && fs::symlink_metadata(folder)?.is_dir() => {
            false
        }
        outcome => outcome.map(|()| true)?,
    };
    let path = folder.join(LOCK_NAME);
    let file = File::options().append(true).create(true).custom_flags(libc::O_NOFOLLOW).open(&path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(Err(Claimed::Taken)),
        // Lustre, some FUSE mounts, and NFS without its lock daemon. Each has an error of its own for it.
        Err(TryLockError::Error(_)) if !is_unique => {
            if is_new {
                remove(folder, Some(file));
            }
            return Ok(Err(Claimed::NoLocks));
        }
        Ok(()) | Err(TryLockError::Error(_)) => {}
    }
    if fs::metadata(&path)?.ino() != file.metadata()?.ino() {
        return Err(ErrorKind::NotFound.into());
    }
    Ok(Ok(file))
}

/// What cannot be removed now is left for the next run.
fn remove(folder: &Path, lock: Option<File>) {
    if empty(folder).is_ok() && fs::remove_file(folder.join(LOCK_NAME)).is_ok() {
        // NFS keeps an open file in its folder under another name.
        drop(lock);
        let _ = fs::remove_dir(folder);
    }
}

/// Removes all but the lock file.
fn empty(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path()).or_else(|_| {
                make_writable(&entry.path())?;
                fs::remove_dir_all(entry.path())
            })?;
        } else if entry.file_name() != LOCK_NAME {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// An extracted archive may hold read-only folders, from which nothing can be removed.
fn make_writable(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            make_writable(&entry.path())?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_has_one_holder_and_goes_with_it() {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("work");
        fs::create_dir_all(path.join("left/over")).unwrap();
        let first = LockedFolder::claim(&path, 0o700).unwrap();
        assert!(!path.join("left").exists());
        fs::write(path.join("mine"), "").unwrap();
        assert!(matches!(LockedFolder::claim(&path, 0o700).unwrap(), Claimed::Taken));
        assert!(path.join("mine").exists());
        drop(first);
        assert!(!path.exists());
    }

    #[test]
    fn a_link_in_its_place_is_not_followed() {
        let parent = tempfile::tempdir().unwrap();
        fs::write(parent.path().join("precious"), "").unwrap();
        std::os::unix::fs::symlink(parent.path(), parent.path().join("work")).unwrap();
        assert!(LockedFolder::claim(&parent.path().join("work"), 0o700).is_err());
        assert!(parent.path().join("precious").exists());
    }
}
