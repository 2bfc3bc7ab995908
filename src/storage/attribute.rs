//! Extended attributes of local files, which no listing shows. Many file systems and copies keep none, and a reader
//! must do without.
//!
//! A description of a file's contents is its length and time of modification, a space, and the text. So it lapses when the
//! file is edited.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use rustix::fs::{XattrFlags, getxattr, setxattr};

use super::{Location, Status, checksum};

const DESCRIPTION: &str = "user.mr.format";
const MOST_BYTES: usize = 1 << 10;

impl Location {
    /// False if its file system does not allow that.
    pub fn set_attribute(&self, name: &str, value: &[u8]) -> bool {
        self.local_path().is_some_and(|path| setxattr(path, name, value, XattrFlags::empty()).is_ok())
    }

    pub fn attribute(&self, name: &str) -> Option<Vec<u8>> {
        let mut value = [0u8; MOST_BYTES];
        let len = getxattr(self.local_path()?, name, &mut value[..]).ok()?;
        Some(value[..len].to_vec())
    }

    /// Describes a closed file, if its file system allows that.
    pub fn set_description(&self, description: &[u8]) {
        if let Some(version) = self.version() {
            self.set_attribute(DESCRIPTION, &[version.as_bytes(), description].concat());
        }
    }

    /// What was set, unless the file has changed since.
    pub fn description(&self) -> Option<Vec<u8>> {
        self.attribute(DESCRIPTION)?.strip_prefix(self.version()?.as_bytes()).map(<[u8]>::to_vec)
    }

    /// The length that it had when it was described.
    fn described_len(&self) -> Option<u64> {
        str::from_utf8(self.attribute(DESCRIPTION)?.split(|&byte| byte == b',').next()?).ok()?.parse().ok()
    }

    /// When a local file was last written, moved or given other attributes.
    pub fn changed(&self) -> Option<SystemTime> {
        let file = self.local_path()?.symlink_metadata().ok()?;
        Some(SystemTime::UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32))
    }

    /// A text that changes whenever a local file is written.
    pub fn version(&self) -> Option<String> {
        let file = self.local_path()?.metadata().ok()?;
        Some(format!("{},{}.{} ", file.len(), file.mtime(), file.mtime_nsec()))
    }
}

impl Status {
    /// What to say of a part that is shorter than it was written, as after a loss of power. One that ends a line was
    /// more likely edited.
    pub fn cut_warning(&self) -> Option<String> {
        let part = &self.location;
        let is_shorter =
            part.name().starts_with("part-") && part.described_len().is_some_and(|len| self.len < len);
        let ends_line = || {
            let mut last = [0];
            part.open(self.len.checked_sub(1)?).ok()?.read_exact(&mut last).ok()?;
            Some(last == *b"\n")
        };
        match is_shorter && ends_line() != Some(true) {
            true => Some(format!("{part} is shorter than mr wrote it, and seems cut: run its job again")),
            false => checksum::cut_warning(self),
        }
    }
}
