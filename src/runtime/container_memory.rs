//! Divides a YARN container's memory between `mr`'s budget and the JVM that Hadoop starts beside it.

use anyhow::Result;

use super::key;
use crate::api::{Config, Key, Size};

pub(super) const MAP_CONTAINER: Key = Key::new(
    "mapreduce.map.memory.mb",
    "1024",
    "A map container's MiB on YARN. It is raised to hold the budget and 512 MiB.",
);
pub(super) const REDUCE_CONTAINER: Key =
    Key::new("mapreduce.reduce.memory.mb", "1024", "A reduce container's MiB on YARN, likewise.");

/// The container's JVM only relays chunks, so it is tuned to start quickly: one compiler, and the serial collector.
/// By default it would reserve 1 GiB for classes, which YARN's check of virtual memory counts.
pub(super) const JVM_OPTIONS: &str =
    "-Xms256m -Xmx256m -XX:TieredStopAtLevel=1 -XX:ActiveProcessorCount=1 -XX:CompressedClassSpaceSize=64m";
pub(super) const JVM_SORT_MIB: u32 = 64;
/// For the JVM's heap, the rest of the JVM, and what no budget counts.
const RESERVED_MIB: u64 = 512;
/// From this budget on, buffers and the longest record are as large as on any machine.
const LEAST_BUDGET_MIB: u64 = 256;

/// Each container's budget. Unless it is set, half of a container is left to the JVM and the job's own commands.
pub(super) fn budget_bytes(config: &Config) -> Result<usize> {
    let mib = asked_mib(config, &MAP_CONTAINER)?.min(asked_mib(config, &REDUCE_CONTAINER)?);
    let default = (mib / 2).min(mib.saturating_sub(RESERVED_MIB)).max(LEAST_BUDGET_MIB) << 20;
    Ok(config.get_or(key::MEMORY, Size(default))?.0.try_into()?)
}

/// How much memory to ask YARN for. `key` says whether for map or for reduce containers.
pub(super) fn container_mib(config: &Config, key: &Key) -> Result<u64> {
    Ok(asked_mib(config, key)?.max((budget_bytes(config)? as u64).div_ceil(1 << 20) + RESERVED_MIB))
}

/// Hadoop writes -1 for its default.
fn asked_mib(config: &Config, key: &Key) -> Result<u64> {
    match config.read::<i32>(key)? {
        ..=0 => Config::new().read(key),
        mib => Ok(mib.unsigned_abs().into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_container_holds_the_budget_and_the_jvm() {
        for (asked, budget, sizes) in [
            ("-1", None, (512, 1024)),
            ("4096", None, (2048, 4096)),
            ("512", None, (256, 768)),
            ("1024", Some("2g"), (2048, 2560)),
            ("1024", Some("64m"), (64, 1024)),
        ] {
            let mut config = Config::new();
            [MAP_CONTAINER, REDUCE_CONTAINER].iter().for_each(|key| config.set(key.name, asked));
            budget.iter().for_each(|budget| config.set(key::MEMORY, budget));
            let budget_mib = budget_bytes(&config).unwrap() >> 20;
            assert_eq!((budget_mib, container_mib(&config, &MAP_CONTAINER).unwrap()), sizes);
        }
    }
}
