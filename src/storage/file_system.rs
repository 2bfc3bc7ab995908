//! The trait that each kind of storage implements behind a [`Location`](super::Location).
//!
//! Implementations return bare errors with a true [`io::ErrorKind`]; `Location` adds the path.

use std::any::Any;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::metadata::Metadata;
use crate::api::Key;

pub(crate) const DEFAULT_FS: Key =
    Key::new("fs.defaultFS", "", "The file system of plain paths: file:/// or hdfs://host:port");

/// A tree of files and folders. Paths are absolute and hold no `..`, except on the machine's own disks.
pub(super) trait FileSystem: Any + Send + Sync {
    /// What comes before the path in a URI, such as `hdfs://host:8020`.
    fn prefix(&self) -> &str;

    /// The same for all the prefixes that mean one file system, as `s3://b` and `s3a://b` do.
    fn identity(&self) -> &str {
        self.prefix()
    }

    /// `None` if nothing is there.
    fn status(&self, path: &Path) -> io::Result<Option<Metadata>>;

    /// What a folder holds, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<Metadata>>;

    /// Only their names, where to ask for each one's status later costs no more than `list` does.
    fn names(&self, _folder: &Path) -> Option<io::Result<Vec<OsString>>> {
        None
    }

    fn open(&self, path: &Path, offset: u64) -> io::Result<Box<dyn Read + Send>>;

    /// As `open` at the start of `expected`, for a file system that gains by fetching ahead.
    fn open_ahead(&self, path: &Path, expected: Range<u64>) -> io::Result<Box<dyn Read + Send>> {
        self.open(path, expected.start)
    }

    /// A hint that `range` of a file of `len` bytes will be opened soon. Returns `false` if there is no room to
    /// prefetch it now.
    fn announce(&self, _path: &Path, _range: Range<u64>, _len: u64) -> bool {
        true
    }

    /// A handle to this file system that has begun to fetch `range` of a file. `None` where reads are local and
    /// quick.
    fn prefetching(&self, _path: &Path, _range: Range<u64>) -> Option<Arc<dyn FileSystem>> {
        None
    }

    /// Fails if the file exists or its folder does not, so that a removed staging folder stays removed.
    fn create(&self, path: &Path) -> io::Result<Box<dyn FileSink>>;

    /// As `create`, with a copy on each of `nodes` where the file system can see to that.
    fn create_on(&self, path: &Path, _nodes: &[String]) -> io::Result<Box<dyn FileSink>> {
        self.create(path)
    }

    /// Where the blocks in `range` of a file lie. Empty if that is not known.
    fn replicas(&self, _path: &Path, _range: Range<u64>) -> io::Result<Vec<Replicas>> {
        Ok(Vec::new())
    }

    /// A file that takes the place of any other when it is closed, in one step. Only an object store has that.
    fn replace(&self, _path: &Path) -> io::Result<Box<dyn FileSink>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Makes missing parents too. The folder may exist.
    fn create_folder(&self, path: &Path) -> io::Result<()>;

    /// Renames without replacing: fails with `AlreadyExists` if `to` exists. It is atomic except on S3.
    fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Renames a file, over any file that has the name. It is atomic where the file system allows.
    fn rename_over(&self, from: &Path, to: &Path) -> io::Result<()> {
        match self.remove(to, false) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => self.rename_new(from, to),
        }
    }

    /// Makes a closed file's bytes, or a folder's entries, survive a power loss.
    fn sync(&self, _path: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Without `recursive`, a folder must be empty.
    fn remove(&self, path: &Path, recursive: bool) -> io::Result<()>;

    /// Moves `path` into the user's trash and says where, unless there is no trash or it lies there already.
    fn trash(&self, _path: &Path) -> io::Result<Option<String>> {
        Ok(None)
    }

    fn quotas(&self, _folder: &Path) -> io::Result<Quotas> {
        Ok(Quotas::default())
    }

    /// Gives `path` the times and the permission of `model`, and its owner where that is allowed.
    fn set_attributes(&self, path: &Path, model: &Metadata) -> io::Result<()>;

    /// Gives `to` the entries of the ACL of `from` that its permission does not show.
    fn copy_acl(&self, _from: &Path, _to: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Opens an existing file to write at its end.
    fn append(&self, _path: &Path) -> io::Result<Box<dyn FileSink>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Swaps two entries atomically.
    fn exchange(&self, _first: &Path, _second: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// A file that has no name, and so cannot outlive the process.
    fn create_nameless(&self, _folder: &Path) -> io::Result<Box<dyn NamelessFile>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// The most names, and the most bytes with all replicas, that a folder may hold.
#[derive(Default)]
pub(crate) struct Quotas {
    pub names: Option<u64>,
    pub bytes: Option<u64>,
}

/// So many bytes of a file, and the data nodes that each have a copy of them.
pub(crate) struct Replicas {
    pub bytes: u64,
    pub nodes: Vec<String>,
}

/// A new file, unbuffered. It is whole only once `close` has succeeded.
pub(crate) trait FileSink: Write + Send {
    /// Closes the file, and reports errors that the system deferred, such as a full disk on NFS.
    fn close(self: Box<Self>) -> Result<()>;

    /// A way for several threads to fill the file at once, where the file system has one.
    fn positional(&self) -> Option<Arc<dyn WriteAt>> {
        None
    }
}

/// Writes at any offset, from any thread. It does not move the position of the [`FileSink`] it came from.
pub(crate) trait WriteAt: Send + Sync {
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
}

/// What lies behind a [`SpillFile`](super::SpillFile).
pub(super) trait NamelessFile: WriteAt {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;

    /// Gives back the space of bytes that will not be read again, if the file system can.
    fn discard(&self, _offset: u64, _len: u64) {}
}
