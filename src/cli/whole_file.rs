//! Files that a command writes for the user. Like a job's output, each is whole or absent.

use std::io::Write;

use anyhow::{Context, Result};

use crate::storage::{Location, checksum, interrupt};

/// Writes `file` under a hidden name and then renames it, over any file that has its name.
/// The folders that lead to it are made.
pub(super) fn write(
    file: &Location,
    syncs: Option<bool>,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    with_draft(file, |draft| {
        let mut sink = draft.create()?;
        fill(&mut sink)?;
        sink.close()?;
        checksum::forget(file)?;
        draft.replace_durably(file, syncs)
    })
}

/// Fails now if [`write`] would not be allowed to begin later.
pub(super) fn check(file: &Location) -> Result<()> {
    with_draft(file, |draft| draft.write(""))
}

/// Lends a free name beside `file`, and removes whatever is left under it.
fn with_draft(file: &Location, work: impl FnOnce(&Location) -> Result<()>) -> Result<()> {
    let folder = file.parent().with_context(|| format!("{file} is not a file's name"))?;
    let draft = folder.join(format!(".mr-draft-{:016x}", fastrand::u64(..)));
    let remove_draft = {
        let draft = draft.clone();
        move || drop(draft.remove(false))
    };
    let _on_interrupt = interrupt::on_interrupt(remove_draft.clone());
    let outcome = folder.create_folder().and_then(|()| work(&draft));
    remove_draft();
    outcome.with_context(|| format!("cannot write {file}"))
}
