//! The crate that `mr new` makes: one job on the engine alone, without the library's optional features.
//!
//! The library is in no registry, so the crate gets a copy of its source, and then builds on any machine.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::api::usage;
use crate::storage::Location;

pub(super) const PACKAGE: &str = env!("CARGO_PKG_NAME");
/// Where the copy goes, within the crate.
const COPY: &str = "vendor/mr";
/// What the library's manifest refers to.
const SOURCES: [&str; 4] = ["Cargo.toml", "README.md", "src", "jobs"];

/// With `shared`, the crate depends on the source in that folder, and gets no copy.
pub(super) fn make(folder: &Location, shared: Option<&Path>) -> Result<()> {
    let library = checked(shared.unwrap_or(Path::new(env!("CARGO_MANIFEST_DIR"))))?;
    let dependency = if shared.is_some() { library.as_path() } else { Path::new(COPY) };
    // A string in JSON is one in TOML too.
    let dependency = serde_json::to_string(dependency).context("the library's path is not UTF-8")?;
    let manifest = format!(
        include_str!("Cargo.toml.in"),
        name = folder.name(),
        package = PACKAGE,
        dependency = dependency
    );
    if shared.is_none() {
        copy_sources(&Location::local(&library), &folder.join(COPY))?;
    }
    folder.join("src").create_folder()?;
    folder.join("Cargo.toml").write(manifest)?;
    folder.join("src/main.rs").write(include_str!("main.rs.in"))?;
    folder.join(".gitignore").write("/target\n/out\n")?;
    // The crate starts from the versions that the library was tested with. Cargo drops those that it does not need.
    if let Ok(lock) = Location::local(library.join("Cargo.lock")).read() {
        folder.join("Cargo.lock").write(lock)?;
    }
    Ok(())
}

fn checked(library: &Path) -> Result<PathBuf> {
    let manifest = Location::local(library).join("Cargo.toml").read().unwrap_or_default();
    ensure!(
        String::from_utf8_lossy(&manifest).contains(&format!("name = \"{PACKAGE}\"")),
        usage!(
            "{} does not hold mr's source: give --mr-path with the folder of its Cargo.toml",
            library.display()
        )
    );
    Ok(library.canonicalize()?)
}

fn copy_sources(library: &Location, copy: &Location) -> Result<()> {
    // All is read before anything is written, since the copy may lie within the library.
    let (mut pending, mut files) = (SOURCES.map(PathBuf::from).to_vec(), Vec::new());
    while let Some(path) = pending.pop() {
        let source = library.join(&path);
        if source.status()?.is_some_and(|status| status.is_dir) {
            let names = source.list()?.into_iter().map(|entry| entry.location.name().into_owned());
            let is_source = |name: &String| !name.starts_with('.') && name != "__pycache__";
            pending.extend(names.filter(is_source).map(|name| path.join(name)));
        } else {
            files.push((copy.join(&path), source.read()?));
        }
    }
    for (file, bytes) in files {
        file.parent().expect("it lies within the copy").create_folder()?;
        file.write(bytes)?;
    }
    Ok(())
}
