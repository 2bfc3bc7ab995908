//! The Java classes that Streaming's flags and keys name. `mr` has its own version of some, and refuses the others.

use anyhow::Result;

use crate::api::Config;

/// The error for a Java class that `mr` does not implement.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct UnknownClass(String);

/// Keys that put a class of the user's into Streaming itself, each with Hadoop's own class for it, if it has one.
const PLUGINS: [(&str, &str); 6] = [
    ("stream.recordreader.class", ""),
    ("stream.io.identifier.resolver.class", "IdentifierResolver"),
    ("stream.map.input.writer.class", "TextInputWriter"),
    ("stream.map.output.reader.class", "TextOutputReader"),
    ("stream.reduce.input.writer.class", "TextInputWriter"),
    ("stream.reduce.output.reader.class", "TextOutputReader"),
];

pub(super) fn refuse_unknown(config: &Config) -> Result<()> {
    for (key, usual) in PLUGINS {
        if let Some(name) =
            config.text(key).filter(|name| !name.is_empty() && find(name, &[(usual, ())]).is_none())
        {
            return Err(UnknownClass(format!("{key}: mr has no version of the Java class {name}")).into());
        }
    }
    Ok(())
}

/// The choice that `name` means: one of Hadoop's classes, from any of its packages or by its short name.
/// `what` is the flag or key, for the refusal.
pub(super) fn choose<T: Copy>(what: &str, name: &str, known: &[(&str, T)]) -> Result<T> {
    find(name, known).ok_or_else(|| {
        let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
        UnknownClass(format!(
            "{what}: mr has no version of the Java class {name}. It knows {}",
            names.join(", ")
        ))
        .into()
    })
}

pub(super) fn find<T: Copy>(name: &str, known: &[(&str, T)]) -> Option<T> {
    let short = match name.trim().rsplit_once('.') {
        Some((package, short)) => package.starts_with("org.apache.hadoop.").then_some(short)?,
        None => name.trim(),
    };
    known.iter().find(|(name, _)| *name == short).map(|(_, choice)| *choice)
}

/// Whether `word` has the shape `com.example.Name`, which `Mapper.py` and `model.R` do not.
pub(super) fn looks_like_class(word: &str) -> bool {
    let is_name =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
    word.split('.').all(is_name)
        && word.rsplit_once('.').is_some_and(|(_, short)| {
            short.starts_with(char::is_uppercase) && short.contains(char::is_lowercase)
        })
}
