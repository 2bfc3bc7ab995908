//! Shipped files for jobs that run in this process, whose threads share one working directory.
//!
//! As under Hadoop's local runner, links to them stand in that directory while the job runs. Nothing that is
//! there already is replaced.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Cargo, Shipment, Shipped, shipments};
use crate::api::{Config, usage};
use crate::storage::temporary::SCRATCH_PREFIX;
use crate::storage::{Location, interrupt, list_inputs};

/// The links go on drop and on interrupt.
pub(crate) struct Links {
    links: Vec<Link>,
    shipped: Shipped,
}

impl Links {
    /// `None` if every shipped file is in the working directory already, under its name.
    pub fn make(config: &Config, inputs: &[String]) -> Result<Option<Self>> {
        let absent = absent(config)?;
        if absent.is_empty() {
            return Ok(None);
        }
        let mut made = Self { links: Vec::new(), shipped: Shipped::of(absent, config)? };
        let folder = Location::local(made.shipped.path());
        for entry in folder.list()? {
            let name = Path::new(entry.location.file_name().unwrap_or_default());
            made.links.push(Link::make(name, &made.shipped.path().join(name))?);
        }
        for input in list_inputs(inputs, config).unwrap_or_default() {
            let (input, is_shipped) = (&input.location, input.location.is_within(&folder).unwrap_or(false));
            ensure!(
                !is_shipped,
                usage!("the shipped {input} would be read as input: give it another #alias")
            );
        }
        Ok(Some(made))
    }
}

/// One link in the working directory, to a file in a scratch folder.
pub(crate) struct Link {
    name: PathBuf,
    _on_interrupt: interrupt::Guard,
}

impl Link {
    pub fn make(name: &Path, target: &Path) -> Result<Self> {
        let is_ours =
            fs::read_link(name).is_ok_and(|target| target.to_string_lossy().contains(SCRATCH_PREFIX));
        if is_ours && !name.exists() {
            // A killed run left it.
            fs::remove_file(name).with_context(|| format!("cannot remove {}", name.display()))?;
        }
        ensure!(
            name.symlink_metadata().is_err(),
            usage!(
                "cannot ship {0}: the working directory has another {0}{1}, so give it an #alias",
                name.display(),
                if is_ours { " while another job runs here" } else { "" }
            )
        );
        let (name, _on_interrupt) = interrupt::make_guarded(|| {
            symlink(target, name).with_context(|| {
                format!(
                    "cannot link to {} in the working directory: start the job in one that you can write in",
                    name.display()
                )
            })?;
            let link = name.to_owned();
            Ok((link.clone(), move || drop(fs::remove_file(link))))
        })?;
        Ok(Self { name, _on_interrupt })
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.name);
    }
}

/// The shipped files that the working directory lacks.
pub(crate) fn absent(config: &Config) -> Result<Vec<Shipment>> {
    Ok(shipments(config)?.into_iter().filter(|shipment| !is_in_place(shipment)).collect())
}

fn is_in_place(Shipment { source, name, cargo }: &Shipment) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    *cargo == Cargo::File && source.local_path().and_then(real).is_some_and(|path| Some(path) == real(name))
}
