//! The files that a script may load from its own folder, as far as that shows without running it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::storage::{Location, Status};

/// A longer file is data, whatever its extension.
const MOST_SCRIPT_BYTES: u64 = 1 << 20;

/// The files with the script's extension: those beside it, and those in the packages that any of them imports.
pub(crate) fn neighbours(script: &Path) -> Vec<PathBuf> {
    let (Some(extension), Some(parent)) = (script.extension(), script.parent()) else { return Vec::new() };
    let list = |folder: &Location| folder.list().unwrap_or_default();
    let (mut packages, mut pending): (Vec<_>, Vec<_>) =
        list(&Location::local(parent)).into_iter().partition(|entry| entry.is_dir);
    let mut files = Vec::new();
    while let Some(entry) = pending.pop() {
        if entry.is_dir && entry.refuse_loop().is_ok() {
            pending.extend(list(&entry.location));
        } else if !entry.is_dir && entry.location.path().extension() == Some(extension) {
            let imported = imports(&entry);
            pending.extend(
                packages.extract_if(.., |package| imported.contains(package.location.name().as_bytes())),
            );
            files.push(entry.location.path().to_owned());
        }
    }
    files
}

/// The words in its lines of imports.
fn imports(file: &Status) -> BTreeSet<Vec<u8>> {
    let is_script = !file.is_pipe && file.len <= MOST_SCRIPT_BYTES;
    let text = is_script.then(|| file.location.read().ok()).flatten().unwrap_or_default();
    let lines = text.lines().filter(|line| line.contains_str("import"));
    let words = lines.flat_map(|line| line.fields_with(|char| !char.is_alphanumeric() && char != '_'));
    words.map(<[u8]>::to_vec).collect()
}
