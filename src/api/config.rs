//! A job's settings: text under Hadoop's keys, expanded and parsed when it is read.

use std::collections::BTreeMap;
use std::env;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::old_keys::current_name;
use super::{Setting, usage};

/// A value that needs more `${x}` expansions than this is taken to be circular.
const MAX_EXPANSIONS: usize = 200;
/// What they may add to a value.
const MOST_EXPANDED_BYTES: usize = 256 << 10;

pub(crate) const MEMORY: &str = "mr.memory.bytes";

/// Before a variable's name, a key that holds what another machine made of it.
const PINNED: &str = "mr.variable.";

/// A documented setting. `mr help` lists it, and a mistyped key is compared with it.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub(crate) name: &'static str,
    pub(crate) default: &'static str,
    pub(crate) about: &'static str,
}

impl Key {
    /// Describes a key. An empty `default` means that it has none.
    pub const fn new(name: &'static str, default: &'static str, about: &'static str) -> Self {
        Self { name, default, about }
    }

    /// Whether `name` is its name, or an old one for it.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        current_name(name.trim()) == self.name
    }
}

/// The settings of a job, from `-D` and `-conf`. Hadoop's old key names are the same as its new ones.
///
/// ```
/// const DELAY: mr::Key = mr::Key::new("map.where.delay", "1", "Least delay, in minutes");
///
/// let mut config = mr::Config::new();
/// assert_eq!(config.read::<i32>(&DELAY)?, 1);
/// config.set("late", 100);
/// config.set("map.where.delay", "${late}");
/// assert_eq!(config.read::<i32>(&DELAY)?, 100);
/// assert_eq!(config.get::<bool>("unknown")?, None);
/// # mr::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Config {
    /// Shared until it is changed, so that each task can have its own.
    values: Arc<BTreeMap<String, String>>,
}

impl Config {
    /// Makes settings with no key set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a key. In a task, the change stays in that task.
    pub fn set(&mut self, key: &str, value: impl ToString) {
        Arc::make_mut(&mut self.values).insert(current_name(key.trim()).to_owned(), value.to_string());
    }

    /// Reads a key, with `${x}` expanded. The error for a bad value names the key and the value.
    pub fn get<T: Setting>(&self, key: &str) -> Result<Option<T>> {
        self.raw(key).map(|raw| parse(key, &self.expand(key, raw)?)).transpose()
    }

    /// Reads a key, or gives `default` if it is not set.
    pub fn get_or<T: Setting>(&self, key: &str, default: T) -> Result<T> {
        Ok(self.get(key)?.unwrap_or(default))
    }

    /// Reads a documented key, or its default. It is an error if there is neither.
    pub fn read<T: Setting>(&self, key: &Key) -> Result<T> {
        match self.get(key.name)? {
            Some(value) => Ok(value),
            None if key.default.is_empty() => Err(usage!("give -D {}=VALUE: {}", key.name, key.about)),
            None => parse(key.name, key.default),
        }
    }

    /// The memory budget, which the runtime sets before it builds a job.
    pub(crate) fn budget_bytes(&self) -> Result<usize> {
        self.get_or(MEMORY, usize::MAX)
    }

    pub(crate) fn unset(&mut self, key: &str) {
        Arc::make_mut(&mut self.values).remove(current_name(key));
    }

    /// A key's value as it was given.
    pub(crate) fn raw(&self, key: &str) -> Option<&str> {
        self.values.get(current_name(key)).map(String::as_str)
    }

    /// A key's expanded value, or its raw one if the expansion is circular.
    pub(crate) fn text(&self, key: &str) -> Option<String> {
        self.raw(key).map(|raw| self.expand(key, raw).unwrap_or_else(|_| raw.to_owned()))
    }

    /// The keys that are set, in order, by their new names.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    #[cfg(feature = "s3")]
    pub(crate) fn has_same_values(&self, other: &Self) -> bool {
        self.values == other.values
    }

    /// Sets every key that `other` sets.
    pub(crate) fn extend(&mut self, other: &Self) {
        other.values.iter().for_each(|(key, value)| self.set(key, value));
    }

    /// Settings with which another machine expands these as this one does, whatever its user, folder and variables.
    pub(crate) fn pinned_variables(&self) -> Self {
        let mut pinned = Self::new();
        for (key, raw) in self.values.iter() {
            // A fault is reported where the key is read.
            let _ = self.expand_with(key, raw, |name| {
                let value = self.variable(name);
                if name.starts_with("env.") || java_property(name).is_some() {
                    pinned.set(&format!("{PINNED}{name}"), value.clone().unwrap_or(format!("${{{name}}}")));
                }
                value
            });
        }
        pinned
    }

    fn expand(&self, key: &str, raw: &str) -> Result<String> {
        self.expand_with(key, raw, |name| self.variable(name))
    }

    /// As in Hadoop, expansion ends at the first name that is unknown or that refers to itself.
    fn expand_with(
        &self,
        key: &str,
        raw: &str,
        mut value_of: impl FnMut(&str) -> Option<String>,
    ) -> Result<String> {
        let mut text = raw.to_owned();
        for _ in 0..MAX_EXPANSIONS {
            let Some(variable) = first_variable(&text) else { return Ok(text) };
            match value_of(&variable[2..variable.len() - 1]) {
                Some(value) if !value.contains(variable) => text = text.replacen(variable, &value, 1),
                _ => return Ok(text),
            }
            if text.len() > raw.len() + MOST_EXPANDED_BYTES {
                return Err(usage!(
                    "the ${{…}} names in {key} add more than {MOST_EXPANDED_BYTES} bytes to it"
                ));
            }
        }
        Err(usage!("{key}={raw}: its ${{…}} names refer to each other without end"))
    }

    fn variable(&self, name: &str) -> Option<String> {
        if let Some(value) = self.raw(&format!("{PINNED}{name}")) {
            return Some(value.to_owned());
        }
        let Some(name) = name.strip_prefix("env.") else {
            return java_property(name).or_else(|| self.raw(name).map(str::to_owned));
        };
        let Some((name, default)) = name.split_once('-') else { return env::var(name).ok() };
        let value = match name.strip_suffix(':') {
            Some(name) => env::var(name).ok().filter(|value| !value.is_empty()),
            None => env::var(name).ok(),
        };
        Some(value.unwrap_or_else(|| default.to_owned()))
    }
}

fn parse<T: Setting>(key: &str, text: &str) -> Result<T> {
    T::parse(text).ok_or_else(|| usage!("bad value for {key}: {text:?} is not {}", T::EXPECTED))
}

/// The first innermost `${name}`, braces included.
fn first_variable(text: &str) -> Option<&str> {
    text.match_indices("${").find_map(|(start, _)| {
        let end = start + 2 + text[start + 2..].find(['}', '$', ' '])?;
        (end > start + 2 && text[end..].starts_with('}')).then(|| &text[start..=end])
    })
}

/// The Java system properties that Hadoop's configuration files refer to.
fn java_property(name: &str) -> Option<String> {
    match name {
        "user.name" => Some(user_name()),
        "user.home" => env::home_dir().map(|home| home.display().to_string()),
        "user.dir" => env::current_dir().ok().map(|folder| folder.display().to_string()),
        "java.io.tmpdir" => Some(env::temp_dir().display().to_string()),
        _ => None,
    }
}

/// Who runs this process.
pub(crate) fn user_name() -> String {
    env::var("USER").ok().filter(|name| !name.is_empty()).unwrap_or_else(|| {
        let uid = rustix::process::getuid();
        uzers::get_user_by_uid(uid.as_raw())
            .map_or_else(|| uid.as_raw().to_string(), |user| user.name().to_string_lossy().into_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(pairs: &[(&str, &str)]) -> Config {
        let mut config = Config::new();
        pairs.iter().for_each(|(key, value)| config.set(key, value));
        config
    }

    #[test]
    fn old_and_new_names_are_one_setting() {
        let config = config(&[("mapreduce.job.reduces", "2"), (" mapred.reduce.tasks ", "3")]);
        assert_eq!(config.get::<u32>("mapreduce.job.reduces").unwrap(), Some(3));
        assert_eq!(config.get::<u32>("mapred.reduce.tasks").unwrap(), Some(3));
    }

    #[test]
    fn variables_expand_as_in_hadoop() {
        for (raw, expanded) in [
            ("${a}/${b}", "1/1x"),
            ("${k${a}}", "nested"),
            ("${a}${unknown}${a}", "1${unknown}${a}"),
            ("${key}", "${key}"),
            ("${HOME} ${ } $a ${", "${HOME} ${ } $a ${"),
            ("${env.MR_NEVER_SET:-x-y}${env.MR_NEVER_SET-z}", "x-yz"),
            ("${env.CARGO_PKG_NAME}", env!("CARGO_PKG_NAME")),
        ] {
            let config = config(&[("a", "1"), ("b", "${a}x"), ("k1", "nested"), ("key", raw)]);
            assert_eq!(config.get::<String>("key").unwrap().unwrap(), expanded);
        }
    }

    #[test]
    fn keys_that_refer_to_each_other_are_refused() {
        let error = config(&[("a", "${b}${b}"), ("b", "${a}")]).get::<String>("a").unwrap_err();
        assert!(error.to_string().contains("refer to each other"), "{error}");
    }

    #[test]
    fn a_bad_value_is_refused_with_its_key() {
        let error = config(&[("n", "1k")]).get::<i32>("n").unwrap_err();
        assert!(error.to_string().starts_with("bad value for n: \"1k\" is not a whole number"), "{error}");
    }
}
