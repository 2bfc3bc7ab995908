//! Packs a job's shipped files for the trip to a cluster's nodes.
//!
//! Hadoop refuses a name with a space, and takes two files of one name for the same. So it carries by name only
//! what lies on HDFS under a plain one. The rest is laid out as for a local run, and travels as one archive.

use std::fs;
use std::io::{BufWriter, Write};
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Cargo, Shipment, Shipped, shipments};
use crate::api::Config;
use crate::storage::Location;

/// The archive's name, and that of the folder which Hadoop makes of it in a container.
const PARCEL: &str = "_mr-files.tar";

/// What Hadoop must carry for the job. The archive, if one is needed, is made in `folder`.
pub(crate) fn pack(config: &Config, folder: &Location) -> Result<Vec<Shipment>> {
    let (mut carried, packed): (Vec<_>, Vec<_>) = shipments(config)?.into_iter().partition(travels_alone);
    if packed.is_empty() {
        return Ok(carried);
    }
    let (shipped, source) = (Shipped::of(packed, config)?, folder.join(PARCEL));
    let mut sink = source.create()?;
    let mut archive = tar::Builder::new(BufWriter::new(&mut sink));
    archive.follow_symlinks(false);
    archive.sparse(false);
    archive.append_dir_all(".", shipped.path()).context("cannot pack the shipped files")?;
    archive.into_inner()?.flush()?;
    sink.close()?;
    carried.push(Shipment { source, name: PARCEL.into(), cargo: Cargo::Archive });
    Ok(carried)
}

fn travels_alone(Shipment { source, name, .. }: &Shipment) -> bool {
    let is_plain = |path: &Path, signs: &[u8]| {
        path.as_os_str()
            .as_encoded_bytes()
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || signs.contains(byte))
    };
    source.local_path().is_none()
        && !source.is_on_s3()
        && is_plain(source.path(), b"._-/")
        && is_plain(name, b"._-")
        && name != Path::new("")
}

/// In a container: gives the packed files their names in the working directory.
pub(crate) fn open_parcel() -> Result<()> {
    if !Path::new(PARCEL).exists() {
        return Ok(());
    }
    for entry in fs::read_dir(PARCEL)? {
        let entry = entry?;
        let name = entry.file_name();
        symlink(entry.path(), &name).with_context(|| {
            format!("cannot ship {} to a container: give it another #alias", name.display())
        })?;
    }
    Ok(())
}
