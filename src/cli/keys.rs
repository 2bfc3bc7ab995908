//! Every key that `mr` reads, and warnings for keys that look like mistyped ones.
//!
//! An unknown key is never an error: a job may read any key, and Hadoop has a thousand that mean nothing here.
//! The few that do matter are in [`foreign_keys`].

use std::collections::BTreeSet;

use anyhow::Result;

use super::suggest;
use crate::api::{Config, Key, OLD_KEYS};
use crate::job::foreign_keys;
use crate::runtime::child::keys::{MAP_ENVIRONMENT, REDUCE_ENVIRONMENT};
use crate::{codec, format, inspect, output, runtime, storage, streaming};

/// The keys of each module, under a heading for users.
const TOPICS: &[(&str, &[&[Key]])] = &[
    ("Running", &[runtime::KEYS]),
    ("Input", &[format::KEYS]),
    ("CSV", &[format::CSV_KEYS]),
    ("JSON", &[&[format::json::SAMPLE_BYTES]]),
    ("Output", &[output::KEYS, codec::KEYS, output::committer::KEYS]),
    ("Files", &[storage::KEYS, super::fs::KEYS]),
    #[cfg(feature = "s3")]
    ("S3", &[storage::s3::KEYS]),
    ("Cluster", &[runtime::yarn::KEYS]),
    ("--verify", &[inspect::KEYS]),
    ("Python", &[crate::python::KEYS]),
    ("Java", &[crate::java::KEYS]),
    ("Streaming", &[streaming::keys::KEYS]),
];

/// Keys of Hadoop that `mr` does not read, but that lie within a slip or two of one that it knows.
const LOOKALIKES: &[&str] = &["mapreduce.job.dir", "mapreduce.job.tags", "mapreduce.job.output.key.class"];

/// The keys of Hive and Spark begin so, and a query would be expected to obey them.
const OTHER_ENGINES: [&str; 5] = ["hive.", "spark.", "serialization.", "skip.", "field.delim"];
/// Those of them that `mr` has under other names.
const COUNTERPARTS: [(&str, &str); 8] = [
    ("hive.local.time.zone", "sql.time.zone"),
    ("spark.sql.session.timeZone", "sql.time.zone"),
    ("hive.cli.print.header", "sql.output.header"),
    ("hive.exec.compress.output", "mapreduce.output.fileoutputformat.compress"),
    ("skip.header.line.count", "mr.csv.header"),
    ("skip.footer.line.count", "mr.csv.totals"),
    ("serialization.null.format", "mr.csv.missing"),
    ("field.delim", "mr.csv.separator"),
];

/// Each heading with its keys.
pub(super) fn by_topic() -> impl Iterator<Item = (&'static str, Vec<Key>)> {
    TOPICS.iter().map(|(topic, lists)| (*topic, lists.concat()))
}

/// A key's name with its default, and what it does, with no full stop at the end as in clap's help.
pub(super) fn describe(Key { name, default, about }: &Key) -> (String, &'static str) {
    let head = match *default {
        "" => (*name).to_owned(),
        _ => format!("{name} (default {})", default.replace('\t', "tab")),
    };
    (head, about.trim_end_matches('.'))
}

/// Refuses, or warns of, the keys that a Rust program has set, as if they had been typed.
pub(super) fn check<'a>(settings: impl Iterator<Item = &'a Config>, own: &[Key]) -> Result<Vec<String>> {
    // The jobs of a chain often share a setting.
    let mut warnings = BTreeSet::new();
    for config in settings.filter(|config| config.keys().next().is_some()) {
        warnings.extend(config.keys().filter_map(|key| doubt(key, own)));
        warnings.extend(foreign_keys::check(config, own, false)?);
    }
    Ok(warnings.into_iter().collect())
}

/// Each warning of a type names a `-D` of its own, and users paste several.
pub(super) fn dropped_types(defines: &[(String, String)]) -> Option<String> {
    let key = format::table::TYPES.name;
    let mut lists = defines.iter().filter(|(name, _)| name == key).map(|(_, list)| list);
    let last = lists.next_back()?;
    let dropped = lists.find(|list| !last.contains(*list))?;
    Some(format!(
        "{key} is given more than once, and only the last counts, not {dropped}: join them with commas"
    ))
}

/// What to tell a user who set `key` for a job with these keys of its own, if anything.
pub(super) fn doubt(key: &str, own: &[Key]) -> Option<String> {
    let of_mr = TOPICS.iter().flat_map(|(_, lists)| lists.iter().copied().flatten());
    let of_hadoop = OLD_KEYS.iter().flat_map(|&(old, new)| [new, old]);
    let known: Vec<_> = own.iter().chain(of_mr).map(|key| key.name).chain(of_hadoop).collect();
    if known.contains(&key) || foreign_keys::names().any(|name| name == key) || LOOKALIKES.contains(&key) {
        return None;
    }
    if [MAP_ENVIRONMENT, REDUCE_ENVIRONMENT].iter().any(|list| key.starts_with(&format!("{}.", list.name))) {
        return None;
    }
    let is_query = own.iter().any(|own| own.name == "sql.query");
    if !is_query && key == format::table::TYPES.name {
        return Some(format!(
            "{key} has no effect, as only a query reads it: mr.csv.missing says which values are missing"
        ));
    }
    if is_query && OTHER_ENGINES.iter().any(|start| key.starts_with(start)) {
        let counterpart = COUNTERPARTS.iter().find(|(other, _)| *other == key);
        let advice = counterpart.map_or("`mr help keys`", |(_, own)| own);
        return Some(format!("{key} is a key of Hive or Spark, and has no effect: see {advice}"));
    }
    let meant = suggest::nearest(key, known.iter().copied())
        .or_else(|| own.iter().map(|key| key.name).find(|name| is_shortened(key, name)))
        .or_else(|| with_other_prefix(key, &known));
    match meant {
        Some(meant) => Some(format!("{key} is not a known key: did you mean {meant}?")),
        None => {
            key.starts_with("mr.").then(|| format!("{key} is not a known key: `mr help keys` lists them"))
        }
    }
}

/// Whether `key` is `name` with words left out before the last, as `delay` is of `map.where.delay`.
fn is_shortened(key: &str, name: &str) -> bool {
    let mut words = name.split('.');
    key.rsplit('.').next() == name.rsplit('.').next()
        && key.split('.').all(|word| words.any(|other| other == word))
}

/// Old and new names get mixed: `mapreduce.reduce.tasks`, `mapred.job.reduces`.
fn with_other_prefix<'a>(key: &str, known: &[&'a str]) -> Option<&'a str> {
    let other = match key.split_once('.')? {
        ("mapred", rest) => format!("mapreduce.{rest}"),
        ("mapreduce", rest) => format!("mapred.{rest}"),
        _ => return None,
    };
    known.iter().copied().find(|name| *name == other)
}
