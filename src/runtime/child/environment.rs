//! The variables that the user's settings give to the child processes of one kind of task.

use std::env;

use super::keys::{ADMIN_ENVIRONMENT, CHILD_ENVIRONMENT, MAP_ENVIRONMENT, REDUCE_ENVIRONMENT};
use crate::api::Config;
use crate::runtime::key;

/// Names and values. Of two with one name, the later counts.
pub(crate) fn of_task(config: &Config) -> Vec<(String, String)> {
    let own = if config.raw(key::IS_MAP) == Some("false") { REDUCE_ENVIRONMENT } else { MAP_ENVIRONMENT };
    let listed = config.text(own.name).or_else(|| config.text(CHILD_ENVIRONMENT.name)).unwrap_or_default();
    let prefix = format!("{}.", own.name);
    let single = config.keys().filter_map(|key| Some((key.strip_prefix(&prefix)?.into(), config.text(key)?)));
    // Site files set it for a cluster's nodes, so what the user has exported here stays.
    let of_site = config.text(ADMIN_ENVIRONMENT.name).unwrap_or_default();
    let unset = pairs(&of_site, ',').filter(|(name, _)| env::var_os(name).is_none());
    unset.chain(pairs(&listed, ',')).chain(single).map(|(name, value)| (name, expand(&value))).collect()
}

pub(crate) fn pairs(list: &str, separator: char) -> impl Iterator<Item = (String, String)> {
    let pairs = list.split(separator).filter_map(|pair| pair.trim_start().split_once('='));
    pairs.filter(|(name, _)| !name.is_empty()).map(|(name, value)| (name.to_owned(), value.to_owned()))
}

/// Replaces each `$NAME`, as in `PATH=$PATH:bin`. `$PWD` is the task's folder.
fn expand(value: &str) -> String {
    let mut pieces = value.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        expanded += &match &piece[..piece.len() - rest.len()] {
            "" => "$".into(),
            "PWD" => ".".into(),
            name => env::var(name).unwrap_or_default(),
        };
        expanded += rest;
    }
    expanded
}
