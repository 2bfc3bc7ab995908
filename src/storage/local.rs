//! The local file system.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use rustix::fs::{AtFlags, CWD, RenameFlags, Timespec, Timestamps, renameat_with, utimensat};
use rustix::io::Errno;

use super::file_system::{FileSystem, NamelessFile};
use super::metadata::Metadata;
use super::{Account, FileSink, Stdin, WriteAt, interrupt, stdin};

/// The bits of a mode that Hadoop knows.
const PERMISSION: u32 = 0o1777;

pub(super) struct LocalFs;

/// Fails if `path`, or a folder on the way to it from `root`, is a symbolic link.
pub(super) fn refuse_links(root: &Path, path: &Path) -> io::Result<()> {
    let mut folders = path.ancestors().take_while(|folder| folder.starts_with(root) && *folder != root);
    match folders.find(|folder| folder.is_symlink()) {
        Some(link) => {
            Err(io::Error::other(format!("{} is a symbolic link, and HDFS has none", link.display())))
        }
        None => Ok(()),
    }
}

impl FileSystem for LocalFs {
    fn prefix(&self) -> &str {
        "file:"
    }

    fn status(&self, path: &Path) -> io::Result<Option<Metadata>> {
        let own = match fs::symlink_metadata(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            own => own?,
        };
        let is_link = own.is_symlink();
        let metadata = if is_link { fs::metadata(path).unwrap_or(own) } else { own };
        let is_dangling = metadata.is_symlink();
        let is_file = metadata.is_file() && !stdin::is_stream_at(path);
        let has_len = is_file && !crate::os::has_false_len(path, &metadata);
        Ok(Some(Metadata {
            is_pipe: !(is_file || metadata.is_dir() || is_dangling),
            is_link,
            is_dangling,
            modified: metadata.modified()?,
            accessed: metadata.accessed()?,
            permission: metadata.mode() & PERMISSION,
            owner: Account::User(metadata.uid()),
            group: Account::Group(metadata.gid()),
            inode: metadata.ino(),
            ..Metadata::plain(path.into(), if has_len { metadata.len() } else { 0 }, metadata.is_dir())
        }))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Metadata>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            entries.extend(self.status(&folder.join(entry?.file_name()))?);
        }
        Ok(entries)
    }

    fn names(&self, folder: &Path) -> Option<io::Result<Vec<OsString>>> {
        Some(fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.file_name())).collect()))
    }

    fn open(&self, path: &Path, offset: u64) -> io::Result<Box<dyn Read + Send>> {
        stdin::refuse_closed(path)?;
        if stdin::is_stream_at(path) {
            return Ok(Box::new(Stdin));
        }
        let mut file = File::open(path)?;
        // A pipe cannot seek, even to its start.
        if offset > 0 {
            file.seek(SeekFrom::Start(offset))?;
        }
        Ok(Box::new(file))
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn FileSink>> {
        let file = interrupt::unless_stopping(|| File::create_new(path))?;
        Ok(Box::new(LocalSink(Arc::new(file))))
    }

    fn append(&self, path: &Path) -> io::Result<Box<dyn FileSink>> {
        Ok(Box::new(LocalSink(Arc::new(File::options().append(true).open(path)?))))
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        interrupt::unless_stopping(|| fs::create_dir_all(path))
    }

    fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        match rename_with(from, to, RenameFlags::NOREPLACE) {
            // NFS does not support the no-replace flag. Even a plain rename never replaces a folder that holds
            // anything.
            Err(error) if error.kind() == ErrorKind::Unsupported => match fs::symlink_metadata(to) {
                Ok(_) => Err(Errno::EXIST.into()),
                Err(_) => interrupt::unless_stopping(|| fs::rename(from, to)),
            },
            outcome => outcome,
        }
    }

    fn rename_over(&self, from: &Path, to: &Path) -> io::Result<()> {
        interrupt::unless_stopping(|| fs::rename(from, to))
    }

    fn sync(&self, path: &Path) -> io::Result<()> {
        use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
        match File::open(path).and_then(|file| file.sync_all()) {
            // Some file systems cannot sync a folder.
            Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
            // A write-only folder cannot be opened, so only a sync of all disks reaches it. That is slow, and rare.
            Err(error) if error.kind() == PermissionDenied => {
                rustix::fs::sync();
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn exchange(&self, first: &Path, second: &Path) -> io::Result<()> {
        rename_with(first, second, RenameFlags::EXCHANGE)
    }

    fn remove(&self, path: &Path, recursive: bool) -> io::Result<()> {
        match (fs::symlink_metadata(path)?.is_dir(), recursive) {
            (true, true) => fs::remove_dir_all(path),
            (true, false) => fs::remove_dir(path),
            (false, _) => fs::remove_file(path),
        }
    }

    fn set_attributes(&self, path: &Path, model: &Metadata) -> io::Result<()> {
        const SET_GROUP: u32 = 0o2000;
        // All by path: opening would fail on an unreadable file, and wait on a pipe.
        let old = fs::metadata(path)?;
        let times =
            Timestamps { last_access: timespec(model.accessed), last_modification: timespec(model.modified) };
        utimensat(CWD, path, &times, AtFlags::empty())?;
        if let (Account::User(user), Account::Group(group)) = (&model.owner, &model.group)
            && (*user, *group) != (old.uid(), old.gid())
        {
            // Only root may give a file away; `cp -p` passes over that too.
            let _ = std::os::unix::fs::chown(path, Some(*user), Some(*group));
        }
        if old.mode() & PERMISSION == model.permission {
            return Ok(());
        }
        // As with the system's `chmod`, a shared folder goes on handing its group down.
        let kept = if old.is_dir() { old.mode() & SET_GROUP } else { 0 };
        fs::set_permissions(path, Permissions::from_mode(model.permission | kept))
    }

    fn create_nameless(&self, folder: &Path) -> io::Result<Box<dyn NamelessFile>> {
        Ok(Box::new(tempfile::tempfile_in(folder)?))
    }
}

fn rename_with(from: &Path, to: &Path, flags: RenameFlags) -> io::Result<()> {
    interrupt::unless_stopping(|| renameat_with(CWD, from, CWD, to, flags)).map_err(|errno| match errno {
        Errno::INVAL | Errno::NOSYS | Errno::NOTSUP => ErrorKind::Unsupported.into(),
        errno => errno.into(),
    })
}

fn timespec(time: SystemTime) -> Timespec {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    Timespec { tv_sec: since_1970.as_secs().cast_signed(), tv_nsec: since_1970.subsec_nanos().into() }
}

struct LocalSink(Arc<File>);

impl Write for LocalSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl FileSink for LocalSink {
    fn close(self: Box<Self>) -> Result<()> {
        // Dropping a `File` hides the error. Closing any copy of the descriptor reports it.
        let file = Arc::try_unwrap(self.0).or_else(|shared| shared.try_clone())?;
        // SAFETY: the descriptor was taken out of its only owner, so it is closed once.
        if unsafe { libc::close(file.into_raw_fd()) } != 0 {
            return Err(io::Error::last_os_error().into());
        }
        Ok(())
    }

    fn positional(&self) -> Option<Arc<dyn WriteAt>> {
        Some(self.0.clone())
    }
}

impl WriteAt for File {
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        FileExt::write_all_at(self, bytes, offset)
    }
}

impl NamelessFile for File {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        FileExt::read_exact_at(self, buffer, offset)
    }

    fn discard(&self, offset: u64, len: u64) {
        // Where there are no holes, the space comes back when the file is closed.
        crate::os::punch_hole(self, offset, len);
    }
}
