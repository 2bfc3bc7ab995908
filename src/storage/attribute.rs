//! Extended attributes of local files, which no listing shows. Many file systems and copies keep none, and a reader
//! must do without.
//!
//! A description of a file's contents is its length and time of modification, a space, and the text. So it lapses when the
//! file is edited.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use rustix::fs::{XattrFlags, getxattr, setxattr};

use super::location::Location;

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
