//! A path on a file system, and all that can be done there.
//!
//! A path on the machine stays as it was typed, so that messages show what the user wrote. Any other path is
//! absolute and free of `..`, and no `join` or `parent` leads out of its file system's root.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::file_system::{FileSystem, NamelessFile};
use super::local::{LocalFs, refuse_links};
use super::metadata::Metadata;
use super::named::Named;
use super::pipe_path::shown_path;
use super::{Account, FileSink, Quotas};

/// How much of a name goes into its hidden sibling's, which must fit in 255 bytes.
const NAME_PREFIX_BYTES: usize = 200;

/// Whether a job passes over a file of this name.
pub(crate) fn is_hidden(name: &str) -> bool {
    name.starts_with(['_', '.'])
}

/// A file or folder that was found.
pub(crate) type Status = Metadata<Location>;

/// Where a file or folder is, or is to be.
#[derive(Clone)]
pub(crate) struct Location {
    system: System,
    path: PathBuf,
}

#[derive(Clone)]
enum System {
    Machine,
    /// The folder that stands in for HDFS. The location's path begins with it.
    StandIn(Arc<Path>),
    Other(Arc<dyn FileSystem>),
}

impl Location {
    /// A path on the machine, whatever the settings say.
    pub fn local(path: impl AsRef<Path>) -> Self {
        Self { system: System::Machine, path: path.as_ref().components().collect() }
    }

    pub(super) fn root_of(system: Arc<dyn FileSystem>) -> Self {
        Self { system: System::Other(system), path: "/".into() }
    }

    pub(super) fn root_of_stand_in(folder: PathBuf) -> Self {
        Self { system: System::StandIn(folder.as_path().into()), path: folder }
    }

    /// The absolute form, which means the same under any settings: `file:/data/in`, `hdfs://host:8020/in`.
    pub fn uri(&self) -> String {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        format!("{}{}", self.system().prefix(), path.display())
    }

    /// The location of `relative` below this one, even if it starts with a slash.
    pub fn join(&self, relative: impl AsRef<Path>) -> Self {
        let mut joined = self.clone();
        for component in relative.as_ref().components() {
            match component {
                Component::ParentDir if !matches!(self.system, System::Machine) => {
                    joined = joined.parent().unwrap_or(joined);
                }
                Component::Normal(_) | Component::ParentDir if joined.path == Path::new(".") => {
                    joined.path = component.as_os_str().into();
                }
                Component::Normal(_) | Component::ParentDir => joined.path.push(component),
                Component::RootDir | Component::CurDir | Component::Prefix(_) => {}
            }
        }
        joined
    }

    /// `None` for a root, and for the machine's `.` and `..`.
    pub fn parent(&self) -> Option<Self> {
        self.file_name()?;
        let parent = self.path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
        Some(self.with_path(parent.into()))
    }

    /// The user's home, if this is the root of a file system.
    pub(super) fn home(&self) -> Self {
        self.join("user").join(Account::current_name())
    }

    /// `.NAME.suffix`, beside this.
    pub fn hidden_sibling(&self, suffix: &str) -> Self {
        let name = self.name();
        let (prefix, rest) = name.split_at(name.floor_char_boundary(NAME_PREFIX_BYTES));
        let hash =
            if rest.is_empty() { String::new() } else { format!("{:08x}", crc32fast::hash(name.as_bytes())) };
        self.parent().unwrap_or_else(|| self.clone()).join(format!(".{prefix}{hash}.{suffix}"))
    }

    /// The last component, or `None` where there is no parent.
    pub fn file_name(&self) -> Option<&std::ffi::OsStr> {
        self.path_from_root().file_name()
    }

    /// The last component as text; empty where there is no parent.
    pub fn name(&self) -> Cow<'_, str> {
        self.file_name().unwrap_or_default().to_string_lossy()
    }

    /// The path by which another program on this machine finds the file, if it can.
    pub fn local_path(&self) -> Option<&Path> {
        (!matches!(self.system, System::Other(_))).then_some(&self.path)
    }

    /// Whether this is one of the machine's own paths, rather than one of HDFS or of its stand-in.
    pub fn is_on_machine(&self) -> bool {
        matches!(self.system, System::Machine)
    }

    pub fn is_on_s3(&self) -> bool {
        self.system().identity().starts_with("s3:")
    }

    pub fn shares_file_system(&self, other: &Self) -> bool {
        self.is_on_machine() == other.is_on_machine() && self.system().identity() == other.system().identity()
    }

    /// Whether this is `folder` or lies below it, once links and `..` are resolved. Both must exist.
    pub fn is_within(&self, folder: &Self) -> Result<bool> {
        let identities = [self, folder].map(|place| place.system().identity());
        if identities[0] == identities[1] {
            return Ok(self.resolved()?.path.starts_with(folder.resolved()?.path));
        }
        // A name node has many addresses, and no two clusters change one path in the same millisecond.
        let modified = |place: &Self| Ok::<_, anyhow::Error>(place.status()?.map(|status| status.modified));
        Ok(identities.iter().all(|identity| identity.starts_with("hdfs:"))
            && self.path.starts_with(&folder.path)
            && modified(&self.with_path(folder.path.clone()))? == modified(folder)?)
    }

    /// The same file by a path that holds no link. It must exist.
    pub fn resolved(&self) -> Result<Self> {
        match self.local_path() {
            Some(path) => {
                Ok(Self::local(path.canonicalize().with_context(|| format!("cannot find {self}"))?))
            }
            None => Ok(self.clone()),
        }
    }

    /// `None` if nothing is there.
    pub fn status(&self) -> Result<Option<Status>> {
        let found = self.system().status(&self.path).with_context(|| format!("cannot look at {self}"))?;
        Ok(found.map(|found| found.located(|path| self.with_path(path))))
    }

    /// What this folder holds, hidden names too, in the order of the names' bytes.
    pub fn list(&self) -> Result<Vec<Status>> {
        let mut entries = self.system().list(&self.path).with_context(|| format!("cannot list {self}"))?;
        entries.sort_unstable_by(|a, b| a.location.as_os_str().cmp(b.location.as_os_str()));
        let child = |path: PathBuf| self.join(path.file_name().unwrap_or_default());
        Ok(entries.into_iter().map(|entry| entry.located(child)).collect())
    }

    /// As `list`, for a folder of any size: on this machine only the names are held.
    pub fn entries(&self) -> Result<Box<dyn Iterator<Item = Result<Status>>>> {
        let Some(names) = self.system().names(&self.path) else {
            return Ok(Box::new(self.list()?.into_iter().map(Ok)));
        };
        let mut names = names.with_context(|| format!("cannot list {self}"))?;
        names.sort_unstable();
        let folder = self.clone();
        Ok(Box::new(names.into_iter().filter_map(move |name| folder.join(name).status().transpose())))
    }

    /// An unbuffered reader that starts at `offset`.
    pub fn open(&self, offset: u64) -> Result<Box<dyn Read + Send>> {
        self.open_ahead(offset..offset)
    }

    /// A reader from the start of `expected`, all of which S3 fetches several pieces at a time. It can read on
    /// past the end.
    pub fn open_ahead(&self, expected: Range<u64>) -> Result<Box<dyn Read + Send>> {
        let inner = self.system().open_ahead(&self.path, expected);
        Ok(Box::new(Named {
            inner: inner.with_context(|| format!("cannot open {self}"))?,
            name: self.clone(),
        }))
    }

    /// Says that `range` of this file, which has `len` bytes, will soon be opened once. S3 begins to fetch it, or
    /// gives `false` if it has no room yet.
    pub fn announce(&self, range: Range<u64>, len: u64) -> bool {
        self.system().announce(&self.path, range, len)
    }

    /// The same file, of which S3 now begins to fetch `range`. What has come is held while the result lives, for
    /// every reader that is opened from it.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub fn prefetching(&self, range: Range<u64>) -> Self {
        let system = self.system().prefetching(&self.path, range);
        Self { system: system.map_or_else(|| self.system.clone(), System::Other), path: self.path.clone() }
    }

    /// The whole of a small file.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(0)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// A new file. It must not exist, and its folder must.
    pub fn create(&self) -> Result<Box<dyn FileSink>> {
        let inner = self.change("create", |system| system.create(&self.path))?;
        Ok(Box::new(Named { inner, name: self.clone() }))
    }

    /// As `create`. On HDFS the file has a copy on each of `nodes`, if they take it.
    pub fn create_on(&self, nodes: &[String]) -> Result<Box<dyn FileSink>> {
        let inner = self.change("create", |system| system.create_on(&self.path, nodes))?;
        Ok(Box::new(Named { inner, name: self.clone() }))
    }

    /// On HDFS: where the blocks in `range` of this file lie.
    pub fn replicas(&self, range: Range<u64>) -> Result<Vec<super::Replicas>> {
        self.system().replicas(&self.path, range).with_context(|| format!("cannot find the blocks of {self}"))
    }

    /// On S3: a file that takes the place of any other when it is closed.
    pub fn replace(&self) -> Result<Box<dyn FileSink>> {
        let inner = self.change("create", |system| system.replace(&self.path))?;
        Ok(Box::new(Named { inner, name: self.clone() }))
    }

    /// An existing file or pipe, to write at its end.
    pub fn append(&self) -> Result<Box<dyn FileSink>> {
        let inner = self.change_contents("append to", |system| system.append(&self.path))?;
        Ok(Box::new(Named { inner, name: self.clone() }))
    }

    /// Creates a new file that holds `bytes`.
    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let mut sink = self.create()?;
        sink.write_all(bytes.as_ref())?;
        sink.close()
    }

    /// Makes this a symbolic link to `target`.
    pub fn create_link(&self, target: &Path) -> Result<()> {
        ensure!(self.is_on_machine(), "cannot create the link {self}: only this machine has links");
        self.change("create the link", |_| std::os::unix::fs::symlink(target, &self.path))
    }

    /// Makes this folder and its parents, unless they exist.
    pub fn create_folder(&self) -> Result<()> {
        self.change("create the folder", |system| system.create_folder(&self.path))
    }

    /// Renames atomically within one file system. Fails if `to` exists.
    pub fn rename_new(&self, to: &Self) -> Result<()> {
        self.rename_by(to, |system| system.rename_new(&self.path, &to.path))
    }

    /// Renames a file over any file called `to`. On the machine there is no moment at which `to` is missing.
    pub fn rename_over(&self, to: &Self) -> Result<()> {
        self.rename_by(to, |system| system.rename_over(&self.path, &to.path))
    }

    /// Moves all that this folder holds into `to`, which may have folders of the same names but no such file.
    pub fn move_contents(&self, to: &Self) -> Result<()> {
        for entry in self.entries()? {
            let entry = entry?;
            let target = to.join(entry.location.file_name().unwrap_or_default());
            if entry.is_dir {
                target.create_folder()?;
                entry.location.move_contents(&target)?;
            } else {
                entry.location.rename_new(&target)?;
            }
        }
        Ok(())
    }

    fn rename_by(&self, to: &Self, rename: impl FnOnce(&dyn FileSystem) -> io::Result<()>) -> Result<()> {
        ensure!(
            self.system().identity() == to.system().identity(),
            "{self} and {to} are on different file systems"
        );
        self.change("rename", |_| Ok(()))?;
        to.change(&format!("rename {self} to"), rename)
    }

    /// Makes a closed file's bytes, or a folder's names, outlast a loss of power.
    pub fn sync(&self) -> Result<()> {
        self.system().sync(&self.path).with_context(|| format!("cannot sync {self} to the disk"))
    }

    /// Swaps with `other` atomically. `false` if the file system cannot.
    pub fn exchange(&self, other: &Self) -> Result<bool> {
        other.change("replace", |system| match system.exchange(&self.path, &other.path) {
            Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(false),
            outcome => outcome.map(|()| true),
        })
    }

    /// Removes a file, a link or a folder, which without `recursive` must be empty. Follows no link.
    pub fn remove(&self, recursive: bool) -> Result<()> {
        self.change("remove", |system| system.remove(&self.path, recursive))
    }

    /// Moves this into the trash and says where. `None` if it stayed: only a cluster may have a trash.
    pub(super) fn move_to_servers_trash(&self) -> Result<Option<Self>> {
        let moved = self.change("move to the trash", |system| system.trash(&self.path))?;
        Ok(moved.map(|path| self.with_path(path.into())))
    }

    /// What this folder may hold.
    pub fn quotas(&self) -> Result<Quotas> {
        self.system().quotas(&self.path).with_context(|| format!("cannot look at {self}"))
    }

    /// Takes the times and the permission of `model`, and its owner where that is allowed.
    pub fn set_attributes(&self, model: &Status) -> Result<()> {
        let model = model.clone().located(|location| location.path);
        self.change_contents("set the attributes of", |system| system.set_attributes(&self.path, &model))
    }

    pub(super) fn create_nameless(&self) -> Result<Box<dyn NamelessFile>> {
        self.change("create a temporary file in", |system| system.create_nameless(&self.path))
    }

    /// The path that the file system is given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn with_path(&self, path: PathBuf) -> Self {
        Self { system: self.system.clone(), path }
    }

    /// Makes a change to this name in its folder.
    fn change<T>(&self, verb: &str, change: impl FnOnce(&dyn FileSystem) -> io::Result<T>) -> Result<T> {
        let confined = self.parent().map_or(Ok(()), |folder| folder.confine());
        confined.and_then(|()| change(self.system())).with_context(|| format!("cannot {verb} {self}"))
    }

    /// Makes a change to what this name leads to.
    fn change_contents<T>(
        &self,
        verb: &str,
        change: impl FnOnce(&dyn FileSystem) -> io::Result<T>,
    ) -> Result<T> {
        self.change(verb, |system| self.confine().and_then(|()| change(system)))
    }

    fn confine(&self) -> io::Result<()> {
        match &self.system {
            System::StandIn(root) => refuse_links(root, &self.path),
            System::Machine | System::Other(_) => Ok(()),
        }
    }

    pub(super) fn system(&self) -> &dyn FileSystem {
        match &self.system {
            System::Machine | System::StandIn(_) => &LocalFs,
            System::Other(system) => &**system,
        }
    }

    pub(super) fn path_from_root(&self) -> &Path {
        match &self.system {
            System::StandIn(root) => self.path.strip_prefix(root).expect("no path leaves its root"),
            System::Machine | System::Other(_) => &self.path,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let prefix = match &self.system {
            System::Machine => return shown_path(&self.path).display().fmt(f),
            System::StandIn(_) => "hdfs:///",
            System::Other(system) => system.prefix(),
        };
        write!(f, "{prefix}{}", self.path_from_root().display())
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Ord for Location {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.system().identity(), &self.path).cmp(&(other.system().identity(), &other.path))
    }
}

impl PartialOrd for Location {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Location {}
