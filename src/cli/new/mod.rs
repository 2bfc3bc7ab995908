//! `mr new NAME [--mr-path DIR | --python | --java]`: a Rust, Python or Java project with one job and its test.

mod java;
mod python;
mod rust;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::console;
use crate::api::usage;
use crate::storage::Location;

/// Cargo keeps these names for folders of its own.
const RESERVED_NAMES: [&str; 5] = ["build", "deps", "examples", "incremental", rust::PACKAGE];

/// Make a Rust, Python or Java project with one job and its test
#[derive(Args)]
pub(super) struct New {
    /// The job's folder, which must be new or empty
    name: PathBuf,

    /// Depend on mr's source in this folder [default: on a copy of the source that this program was built from]
    #[arg(long, value_name = "DIR")]
    mr_path: Option<PathBuf>,

    /// Make a Python job with a pytest test
    #[arg(long, conflicts_with = "mr_path")]
    python: bool,

    /// Make a Java job, with scripts that build and test its jar
    #[arg(long, conflicts_with_all = ["mr_path", "python"])]
    java: bool,
}

impl New {
    pub fn run(self) -> Result<()> {
        let folder = Location::local(&self.name);
        let name = folder.name();
        let is_fit = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let what = if self.python || self.java { "job" } else { "crate" };
        ensure!(
            is_fit,
            usage!("{name:?} cannot name a {what}: start with a letter, then use letters, digits, - and _")
        );
        ensure!(
            self.python || self.java || !RESERVED_NAMES.contains(&&*name),
            usage!("{name:?} cannot name a crate: cargo needs that name")
        );
        if let Some(status) = folder.status()? {
            ensure!(status.is_dir && folder.list()?.is_empty(), "{} already exists", self.name.display());
        }

        let path = self.name.to_string_lossy();
        let quoted = shlex::try_quote(&path)?;
        if self.java {
            java::make(&folder)?;
            return console::print(format!(
                "Made {path}. Its job is in src/WordCount.java. Next:\n  eval \"$(mr hadoop-home ~/hadoop --java)\"\n  \
                cd {quoted}\n  ./test\n  mr jar -fs local job.jar src out\n"
            ));
        }
        if self.python {
            let file = python::make(&folder)?;
            return console::print(format!(
                "Made {path}. Its job is in {file}. Next:\n  cd {quoted}\n  pytest\n  mr run {file} {file} out\n"
            ));
        }
        rust::make(&folder, self.mr_path.as_deref())?;
        console::print(format!(
            "Made {path}. Its job is in src/main.rs. Next:\n  cd {quoted}\n  cargo test\n  \
            cargo run --release -- run words src/main.rs out\n"
        ))
    }
}
