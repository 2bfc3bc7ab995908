//! The formats that a job can write, and the choice among them.

use anyhow::Result;

use crate::api::{Config, Key, usage};
use crate::codec::Codec;
use crate::format::writer::WriterEntry;
use crate::format::{csv, json, sequence, text};

pub(crate) const FORMAT: Key = Key::new(
    "mapreduce.job.outputformat.class",
    "text",
    "The output's format, by a name that --format takes, or by Hadoop's class.",
);

const WRITERS: &[WriterEntry] = &[
    text::writer::WRITER,
    csv::writer::WRITER,
    json::writer::WRITER,
    #[cfg(feature = "parquet")]
    crate::format::parquet::WRITER,
    sequence::output::WRITER,
    sequence::output::BINARY_WRITER,
    #[cfg(feature = "sqlite")]
    crate::format::sqlite::WRITER,
];

/// The formats that a build may leave out. Each has a feature of its name.
const OPTIONAL: [&str; 2] = ["parquet", "sqlite"];

pub(super) const FORMAT_KEY_COUNT: usize = {
    let (mut count, mut entry) = (0, 0);
    while entry < WRITERS.len() {
        (count, entry) = (count + WRITERS[entry].keys.len(), entry + 1);
    }
    count
};

/// These keys, and then those of every format.
pub(super) const fn with_format_keys<const COUNT: usize>(first: &[Key]) -> [Key; COUNT] {
    let (mut all, mut count, mut list) = ([FORMAT; COUNT], 0, 0);
    while list <= WRITERS.len() {
        let keys = if list == 0 { first } else { WRITERS[list - 1].keys };
        all.split_at_mut(count).1.split_at_mut(keys.len()).0.copy_from_slice(keys);
        (count, list) = (count + keys.len(), list + 1);
    }
    all
}

/// The names that `--format` takes. Those left out of this build are among them, to be refused with that reason.
pub(crate) fn format_names() -> Vec<&'static str> {
    // Only a Streaming job has the serialised bytes that this one writes, and it uses `-outputformat`.
    let is_offered = |name: &&str| *name != sequence::output::BINARY_WRITER.names[0];
    let built: Vec<_> = WRITERS.iter().map(|entry| entry.names[0]).filter(is_offered).collect();
    built.iter().copied().chain(OPTIONAL.into_iter().filter(|name| !built.contains(name))).collect()
}

/// Whether a format or a codec gives its parts this extension, which comes without its dot.
pub(super) fn is_part_extension(extension: &str) -> bool {
    let mut all = WRITERS.iter().map(|entry| entry.extension).chain(Codec::ALL.map(Codec::extension));
    all.any(|known| known.strip_prefix('.') == Some(extension))
}

/// The short name of the format that the settings name.
pub(crate) fn format_name(config: &Config) -> Result<&'static str> {
    chosen(config).map(|entry| entry.names[0])
}

/// The keys that are named after a format other than the chosen one, as `parquet.compression` is, each with that format.
pub(super) fn keys_of_other_formats(config: &Config) -> Result<Vec<(&'static str, &'static str)>> {
    let chosen = format_name(config)?;
    let all = WRITERS.iter().flat_map(|entry| entry.keys.iter().map(|key| (key.name, entry.names[0])));
    Ok(all.filter(|&(key, format)| format != chosen && key.split('.').any(|word| word == format)).collect())
}

/// The format that the settings name.
pub(super) fn chosen(config: &Config) -> Result<&'static WriterEntry> {
    let given: String = config.read(&FORMAT)?;
    let class = given.trim().rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_of_apache = !given.contains('.') || given.trim().starts_with("org.apache.");
    let name = if is_of_apache { class.trim_end_matches("outputformat") } else { "" };
    if let Some(entry) = WRITERS.iter().find(|entry| entry.names.contains(&name)) {
        return Ok(entry);
    }
    if OPTIONAL.contains(&name) {
        return Err(usage!("this program was built without the `{name}` feature"));
    }
    Err(usage!(
        "bad value for {}: {given:?} is not {}, or Hadoop's \
         TextOutputFormat, SequenceFileOutputFormat or SequenceFileAsBinaryOutputFormat",
        FORMAT.name,
        format_names().join(", ")
    ))
}
