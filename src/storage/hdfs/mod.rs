//! HDFS, through `hdfs-native` and, for writing, `wire`. What the promise of a whole output rests on:
//!
//! - A rename is the name node's `rename2` without its overwrite flag: atomic, and refused if the target exists.
//! - The crate repeats a change only if it cannot have arrived, so a lost answer is an error, never a second change.
//! - The lease of an open file is renewed in the background. Only its maker ever writes to a file, so a lease
//!   that a dead run still holds is in nobody's way.

mod connection;
mod failure;
mod security;
mod transfer;
mod wire;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use hdfs_native::client::FileStatus;
use hdfs_native::{HdfsError, WriteOptions};

use super::file_system::FileSystem;
use super::metadata::Metadata;
use super::umask::{UMASK, Umask};
use super::{Account, FileSink, Location, Quotas, Replicas, interrupt};
use crate::api::{Config, Key, Size};
use crate::parallel::lock;
use connection::Connection;
pub(super) use connection::{CALL_TIMEOUT, CONNECT_TIMEOUT};
use transfer::{HdfsReader, HdfsWriter};

pub(super) const REPLICATION: Key =
    Key::new("dfs.replication", "", "Copies of each new file on HDFS; if unset, the name node decides");
pub(super) const BLOCK_SIZE: Key =
    Key::new("dfs.blocksize", "", "The block size of new files on HDFS; if unset, the name node decides");

/// The root of the cluster at `address`. A process connects once to each, with the settings that it gives first.
pub(super) fn root(address: &str, config: &Config) -> Result<Location> {
    static ROOTS: Mutex<BTreeMap<String, Location>> = Mutex::new(BTreeMap::new());
    let mut roots = lock(&ROOTS);
    if let Some(root) = roots.get(address) {
        return Ok(root.clone());
    }
    let hdfs = Hdfs::new(address, config).with_context(|| format!("cannot use hdfs://{address}"))?;
    let full_address = hdfs.connection.address().to_owned();
    let root = roots.entry(full_address).or_insert_with(|| Location::root_of(Arc::new(hdfs))).clone();
    roots.insert(address.to_owned(), root.clone());
    Ok(root)
}

struct Hdfs {
    prefix: String,
    connection: Arc<Connection>,
    /// `None` where all writing is left to the crate.
    files: Option<wire::Files>,
    new_file: WriteOptions,
    folder_permission: u32,
}

impl Hdfs {
    fn new(address: &str, config: &Config) -> Result<Self> {
        let Umask(umask) = config.read(&UMASK)?;
        let new_file = WriteOptions {
            block_size: config.get::<Size>(BLOCK_SIZE.name)?.map(|size| size.0),
            replication: config.get(REPLICATION.name)?,
            permission: 0o666 & !umask,
            overwrite: false,
            create_parent: false,
        };
        let connection = Arc::new(Connection::new(address, config)?);
        let prefix = format!("hdfs://{}", connection.address());
        let files = wire::Files::new(&connection, config)?;
        Ok(Self { prefix, connection, files, new_file, folder_permission: 0o777 & !umask })
    }

    /// The writer that outlives a data node, if it can write this file, or a new one in this folder.
    fn files_for(&self, path: &Path) -> io::Result<Option<&wire::Files>> {
        match &self.files {
            Some(files) if files.can_write(text(path)?)? => Ok(Some(files)),
            _ => Ok(None),
        }
    }

    /// Whether a block of the file is being written. The name node does not know its length, so it would be read short.
    fn is_unfinished(&self, path: &str) -> io::Result<bool> {
        if let Some(files) = &self.files {
            return files.is_unfinished(path);
        }
        // The crate does not say that a file is open, but its quota does: such a block is charged in full.
        let file = self.connection.ask(|client| client.get_file_info(path))?;
        let usage = self.connection.ask(|client| client.get_content_summary(path))?;
        Ok(match (usage.length, file.blocksize, file.replication) {
            (0, ..) => usage.space_consumed > 0,
            (len, Some(block_bytes @ 1..), Some(copies @ 1..)) => {
                usage.space_consumed == (len / block_bytes + 1) * block_bytes * u64::from(copies)
            }
            _ => false,
        })
    }
}

impl FileSystem for Hdfs {
    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn status(&self, path: &Path) -> io::Result<Option<Metadata>> {
        let path = text(path)?;
        match self.connection.ask(|client| client.get_file_info(path)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            // The crate drops the reason that a name node gives as it hangs up.
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => {
                Err(self.files.as_ref().and_then(wire::Files::refusal).unwrap_or(error))
            }
            found => Ok(Some(status(path.into(), found?))),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Metadata>> {
        let path = text(folder)?;
        let entries = self.connection.ask(|client| client.list_status(path, false))?;
        let child = |entry: FileStatus| match Path::new(&entry.path).file_name() {
            // HDFS lists a file as itself.
            Some(name) if entry.path != path => Ok(status(folder.join(name), entry)),
            _ => Err(ErrorKind::NotADirectory.into()),
        };
        entries.into_iter().map(child).collect()
    }

    fn open(&self, path: &Path, offset: u64) -> io::Result<Box<dyn Read + Send>> {
        let path = text(path)?;
        if self.is_unfinished(path)? {
            let advice = "if its writer has died, run `hdfs debug recoverLease -path` on it";
            return Err(io::Error::other(format!("it is still being written; {advice}")));
        }
        let file = self.connection.ask(|client| client.read(path))?;
        Ok(Box::new(HdfsReader::new(self.connection.clone(), file, offset)))
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn FileSink>> {
        self.create_on(path, &[])
    }

    fn create_on(&self, path: &Path, nodes: &[String]) -> io::Result<Box<dyn FileSink>> {
        let (files, path) = (self.files_for(path.parent().unwrap_or(path))?, text(path)?);
        if let Some(files) = files {
            return interrupt::unless_stopping(|| files.create(path, &self.new_file, nodes));
        }
        let file =
            interrupt::unless_stopping(|| self.connection.ask(|client| client.create(path, &self.new_file)))?;
        Ok(Box::new(HdfsWriter::new(self.connection.clone(), path, file, 0)))
    }

    fn append(&self, path: &Path) -> io::Result<Box<dyn FileSink>> {
        let (files, path) = (self.files_for(path)?, text(path)?);
        if let Some(files) = files {
            return files.append(path);
        }
        let file = self.connection.ask(|client| client.append(path))?;
        let len = self.connection.ask(|client| client.get_file_info(path))?.length;
        Ok(Box::new(HdfsWriter::new(self.connection.clone(), path, file, len)))
    }

    fn replicas(&self, path: &Path, range: Range<u64>) -> io::Result<Vec<Replicas>> {
        self.files.as_ref().map_or(Ok(Vec::new()), |files| files.replicas(text(path)?, range))
    }

    fn quotas(&self, folder: &Path) -> io::Result<Quotas> {
        let path = text(folder)?;
        let summary = self.connection.ask(|client| client.get_content_summary(path))?;
        // No quota is sent as -1.
        let limit = |quota: u64| Some(quota).filter(|quota| quota.cast_signed() >= 0);
        Ok(Quotas { names: limit(summary.quota), bytes: limit(summary.space_quota) })
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        let path = text(path)?;
        interrupt::unless_stopping(|| {
            self.connection.ask(|client| client.mkdirs(path, self.folder_permission, true))
        })
    }

    fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        let (from, to) = (text(from)?, text(to)?);
        interrupt::unless_stopping(|| self.connection.ask(|client| client.rename(from, to, false)))
    }

    fn remove(&self, path: &Path, recursive: bool) -> io::Result<()> {
        let path = text(path)?;
        let removed = self.connection.ask(|client| client.delete(path, recursive))?;
        if removed { Ok(()) } else { Err(ErrorKind::NotFound.into()) }
    }

    fn trash(&self, path: &Path) -> io::Result<Option<String>> {
        let path = text(path)?;
        self.connection.ask(|client| async {
            match client.trash(path).await {
                Err(HdfsError::TrashNotEnabled) => Ok(None),
                moved => moved,
            }
        })
    }

    fn set_attributes(&self, path: &Path, model: &Metadata) -> io::Result<()> {
        let path = text(path)?;
        let millis = |time: SystemTime| {
            time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
        };
        // Only what differs is set: times need leave to write, which the owner of a read-only file lacks.
        let now = self.connection.ask(|client| client.get_file_info(path))?;
        let (modified, accessed) = (millis(model.modified), millis(model.accessed));
        if (now.modification_time, now.access_time) != (modified, accessed) {
            self.connection.ask(|client| client.set_times(path, modified, accessed))?;
        }
        if u32::from(now.permission) & 0o1777 != model.permission {
            self.connection.ask(|client| client.set_permission(path, model.permission))?;
        }
        let (owner, group) = (model.owner.to_string(), model.group.to_string());
        if (&now.owner, &now.group) == (&owner, &group) {
            return Ok(());
        }
        // Only the superuser may give a file away, or give it a group that its owner is not in.
        for owner in [Some(owner.as_str()), None] {
            match self.connection.ask(|client| client.set_owner(path, owner, Some(&group))) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
                outcome => return outcome,
            }
        }
        Ok(())
    }

    fn copy_acl(&self, from: &Path, to: &Path) -> io::Result<()> {
        let (from, to) = (text(from)?, text(to)?);
        let entries = self.connection.ask(|client| client.get_acl_status(from))?.entries;
        self.connection.ask(|client| client.remove_acl(to))?;
        if entries.is_empty() {
            Ok(())
        } else {
            self.connection.ask(|client| client.modify_acl_entries(to, entries))
        }
    }
}

fn text(path: &Path) -> io::Result<&str> {
    path.to_str().ok_or_else(|| io::Error::new(ErrorKind::InvalidInput, "a name on HDFS must be UTF-8"))
}

fn status(path: PathBuf, found: FileStatus) -> Metadata {
    let time = |millis| SystemTime::UNIX_EPOCH + Duration::from_millis(millis);
    Metadata {
        modified: time(found.modification_time),
        accessed: time(found.access_time),
        permission: u32::from(found.permission) & 0o1777,
        owner: Account::Name(found.owner),
        group: Account::Name(found.group),
        replication: found.replication.unwrap_or_default(),
        block_bytes: found.blocksize.unwrap_or_default(),
        ..Metadata::plain(path, found.length as u64, found.isdir)
    }
}
