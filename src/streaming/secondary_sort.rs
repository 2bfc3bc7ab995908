//! `--group-by` and `--sort-by`, which stand for the five settings of a secondary sort.

use anyhow::{Context, Result, ensure};

use super::keys::*;
use crate::api::{Config, usage};

/// The first `group_fields` of a mapper's line pick its reducer and sort first. `sort_by` then has fields such as `3nr`.
pub(crate) fn set_secondary_sort(group_fields: u16, sort_by: &[String], config: &mut Config) -> Result<()> {
    let (mut key_fields, mut order) = (group_fields, format!("-k1,{group_fields}"));
    for item in sort_by {
        let digits = item.trim_end_matches(['n', 'r']);
        let field: u16 = digits.parse().ok().filter(|&field| field > group_fields).with_context(|| {
            usage!("--sort-by: {item:?} is not the number of a field after field {group_fields}, with n for numbers or r to reverse")
        })?;
        let letters: String = "nr".chars().filter(|&letter| item.contains(letter)).collect();
        key_fields = key_fields.max(field);
        order += &format!(" -k{field},{field}{letters}");
    }
    for (key, value) in [
        (MAP_KEY_FIELDS, key_fields.to_string()),
        (PARTITIONER, "KeyFieldBasedPartitioner".into()),
        (PARTITIONER_OPTIONS, format!("-k1,{group_fields}")),
        (COMPARATOR, "KeyFieldBasedComparator".into()),
        (COMPARATOR_OPTIONS, order),
    ] {
        ensure!(
            config.raw(key.name).is_none(),
            usage!("--group-by and --sort-by set {}: give only one or the other", key.name)
        );
        config.set(key.name, value);
    }
    config.set(READS_EXPONENTS, true);
    if let Some(separator) = config.text(MAP_OUTPUT_SEPARATOR.name) {
        // The key's fields, and the line that the reducer reads, are divided as the mapper divided them.
        for key in [KEY_FIELD_SEPARATOR, REDUCE_INPUT_SEPARATOR] {
            if config.raw(key.name).is_none() {
                config.set(key.name, &separator);
            }
        }
    }
    Ok(())
}
