//! Syncs that make files outlast a loss of power, and the setting that turns them on and off.

use anyhow::Result;

use super::Location;
use crate::api::Key;

pub(crate) const SYNC: Key = Key::new(
    "mr.output.sync",
    "",
    "Whether the output is synced to the disk before it appears; if unset, only when it replaces another",
);

impl Location {
    /// Syncs this file, or this folder and all below it. Links are not followed.
    pub fn sync_tree(&self) -> Result<()> {
        // Other file systems make their files durable by themselves, and a listing there is slow.
        if self.local_path().is_none() {
            return Ok(());
        }
        match self.status()?.filter(|own| !own.is_link && !own.is_pipe) {
            Some(own) if own.is_dir => self.entries()?.try_for_each(|entry| entry?.location.sync_tree())?,
            Some(_) => {}
            None => return Ok(()),
        }
        self.sync()
    }

    /// Syncs the folder that holds this name.
    pub fn sync_name(&self) -> Result<()> {
        self.parent().iter().try_for_each(Self::sync)
    }

    /// Makes the folders that lead to this name, and with `syncs` waits until the disk has them.
    pub fn create_parents(&self, syncs: bool) -> Result<()> {
        let is_missing = |folder: &Self| syncs && folder.local_path().is_some_and(|path| !path.exists());
        let missing: Vec<_> =
            std::iter::successors(self.parent(), Self::parent).take_while(is_missing).collect();
        self.parent().iter().try_for_each(Self::create_folder)?;
        missing.iter().try_for_each(Self::sync_name)
    }

    /// Renames this closed file over `to`. A file that is there goes only once the new bytes are on the disk.
    pub fn replace_durably(&self, to: &Self, syncs: Option<bool>) -> Result<()> {
        let syncs = syncs.unwrap_or(to.status()?.is_some());
        if syncs {
            self.sync()?;
        }
        self.rename_over(to)?;
        if syncs { to.sync_name() } else { Ok(()) }
    }
}
