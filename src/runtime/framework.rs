//! Reads `mapreduce.framework.name`, which says whether jobs run on this machine or on YARN.

use anyhow::Result;

use crate::api::{Config, Key, usage};

pub(super) const FRAMEWORK: Key = Key::new(
    "mapreduce.framework.name",
    "local",
    "Where a job runs: local, or yarn for the cluster of your Hadoop client.",
);

/// Whether the settings send jobs to a cluster.
pub(crate) fn is_yarn(config: &Config) -> Result<bool> {
    match config.read::<String>(&FRAMEWORK)?.trim() {
        "yarn" => Ok(true),
        "local" | "" => Ok(false),
        other => Err(usage!("bad value for {}: {other:?} is not local or yarn", FRAMEWORK.name)),
    }
}

/// Keeps a job on this machine, whatever the site's files say.
pub(crate) fn decline(config: &mut Config) {
    config.set(FRAMEWORK.name, "local");
}
