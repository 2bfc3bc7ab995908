//! Warnings about settings that Hadoop accepts silently, though they cannot do what was meant.

use anyhow::Result;

use super::keys::{
    COMPARATOR, COMPARATOR_OPTIONS, ENVIRONMENT, IGNORE_KEY, IGNORE_SEPARATOR, INPUT_FORMAT,
    KEY_VALUE_SEPARATOR, MAPPER, OUTPUT_FORMAT, PARTITION_FIELDS, PARTITIONER_OPTIONS,
};
use super::order::KeyOrder;
use super::partitioner::KeyPartitioner;
use crate::api::{Config, Counters, counter};
use crate::format::SPLIT_MAX;
use crate::output::{FORMAT, format_name};

/// Starting a command takes as long as it does to work through a file of about this size.
const SMALL_FILE_BYTES: u64 = 256 << 10;
const MANY_FILES: u64 = 100;

/// For a job with these settings and counters, if it started a mapper for each of many small files.
pub(crate) fn small_files(config: &Config, counters: &Counters) -> Option<String> {
    let (tasks, bytes) = (counters.total(counter::LAUNCHED_MAPS), counters.total(counter::BYTES_READ));
    let is_text = config
        .raw(INPUT_FORMAT.name)
        .is_none_or(|name| name.rsplit('.').next() == Some(INPUT_FORMAT.default));
    let is_by_file = is_text && config.raw(MAPPER.name).is_some() && config.raw(SPLIT_MAX.name).is_none();
    (is_by_file && tasks >= MANY_FILES && bytes / tasks < SMALL_FILE_BYTES).then(|| {
        format!(
            "a mapper was started for each of {tasks} small files. Unless it needs each file's name or first line, \
             one can read many: -inputformat CombineTextInputFormat -D {}=true -D {}=32m",
            IGNORE_KEY.name, SPLIT_MAX.name
        )
    })
}

/// Warnings about the job's settings. The job still runs as it would on Hadoop.
pub(crate) fn warnings(config: &Config) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    match KeyOrder::new(config)? {
        KeyOrder::Fields(fields) => warnings.extend(fields.ignored.iter().map(|word| {
            format!(
                "{}: as in Hadoop, {word} is ignored; only -n, -r, -nr and -k count",
                COMPARATOR_OPTIONS.name
            )
        })),
        KeyOrder::Bytes if config.raw(COMPARATOR_OPTIONS.name).is_some() => warnings.push(format!(
            "{} has no effect without -D {}=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
            COMPARATOR_OPTIONS.name, COMPARATOR.name
        )),
        KeyOrder::Bytes => {}
    }
    if matches!(KeyPartitioner::new(config)?, KeyPartitioner::Text) {
        let given =
            [PARTITIONER_OPTIONS, PARTITION_FIELDS].into_iter().filter(|key| config.raw(key.name).is_some());
        warnings.extend(given.map(|key| {
            format!(
                "{} has no effect without -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
                key.name
            )
        }));
    }
    for key in config.keys().filter(|key| key.ends_with(".separator")) {
        let separator = config.text(key).unwrap_or_default();
        if separator.is_empty() {
            warnings.push(format!(
                "{key}: as in Hadoop, an empty separator is a tab. To end no line in a tab, set {}=true",
                IGNORE_SEPARATOR.name
            ));
        } else if key == KEY_VALUE_SEPARATOR.name && separator.chars().count() > 1 {
            warnings.push(format!("{key}: as in Hadoop, only the first character of {separator:?} counts"));
        }
    }
    let class = config
        .text(OUTPUT_FORMAT.name)
        .filter(|class| class.rsplit('.').next() != Some(OUTPUT_FORMAT.default));
    if let (Some(class), Some(format)) = (class, config.text(FORMAT.name))
        && !(class.contains("Sequence") && format_name(config)?.starts_with("sequence"))
    {
        warnings.push(format!("the format {format} is ignored, as -outputformat is {class}"));
    }
    if let format @ ("parquet" | "sqlite") = format_name(config)? {
        warnings.push(format!(
            "keys and values are stored in {format} as text, even if they are numbers: a query over text parts gives them types"
        ));
    }
    let pairs = config.text(ENVIRONMENT.name).unwrap_or_default();
    if let Some(word) = pairs.split(' ').find(|word| !word.is_empty() && !word.contains('=')) {
        warnings.push(format!(
            "-cmdenv takes NAME=VALUE and, as in Hadoop, a space ends the value: {word:?} is lost"
        ));
    }
    Ok(warnings)
}
