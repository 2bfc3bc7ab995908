//! Finds Hadoop's jars.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::jar::JarFile;
use super::libraries;
use crate::storage::Location;

/// A class that is in any class path with Hadoop's MapReduce client.
const MARK: &str = "org.apache.hadoop.mapreduce.Job";
const MARK_JARS: [&str; 2] = ["hadoop-client-api", "hadoop-mapreduce-client-core"];
/// Within `share/hadoop` of a Hadoop home.
const HOME_FOLDERS: [&str; 8] =
    ["common/lib", "common", "hdfs/lib", "hdfs", "mapreduce/lib", "mapreduce", "yarn/lib", "yarn"];

#[derive(Debug, thiserror::Error)]
#[error(
    "Hadoop's jars are not in the jar, in HADOOP_CLASSPATH or in HADOOP_HOME: \
     `mr hadoop-home DIR --java` fetches them, once"
)]
pub(crate) struct NoHadoop;

pub(crate) struct ClassPath {
    /// The JVM's own class path, of which there is one copy.
    pub(super) hadoop: Vec<PathBuf>,
    /// What each task loads for itself.
    pub(super) job: Vec<PathBuf>,
    /// Whether Hadoop's jars outlast this run.
    pub(super) is_installed: bool,
}

impl ClassPath {
    /// `own` is the class path of the job's jar. As under Hadoop, an installation comes before it.
    pub fn find(own: Vec<PathBuf>) -> Result<Self> {
        let (listed, folders): (Vec<_>, Vec<_>) = listed().into_iter().partition(|entry| entry.is_file());
        let job = [&folders[..], &listed, &own].concat();
        let is_named =
            |jar: &PathBuf| MARK_JARS.iter().any(|name| Location::local(jar).name().starts_with(name));
        let has_mark = |jar: &PathBuf| JarFile::open(jar).is_ok_and(|jar| jar.has_class(MARK));
        let of_listed =
            || Self { hadoop: listed.clone(), job: [&folders[..], &own].concat(), is_installed: true };
        if listed.iter().any(is_named) {
            return Ok(of_listed());
        }
        if let Some(hadoop) =
            homes().map(|home| of_home(&home)).find(|jars| jars.iter().any(is_named)).or_else(fetched)
        {
            return Ok(Self { hadoop, job, is_installed: true });
        }
        if listed.iter().any(has_mark) {
            return Ok(of_listed());
        }
        let hadoop: Vec<_> = own.into_iter().filter(|entry| entry.is_file()).collect();
        hadoop
            .iter()
            .any(has_mark)
            .then_some(Self { hadoop, job, is_installed: false })
            .ok_or_else(|| NoHadoop.into())
    }

    /// Whether any jar's name starts with `name`.
    pub fn has_jar(&self, name: &str) -> bool {
        self.hadoop.iter().chain(&self.job).any(|jar| Location::local(jar).name().starts_with(name))
    }

    /// All of it, as `java -cp` takes it.
    pub fn joined(&self) -> Result<OsString> {
        join(self.hadoop.iter().chain(&self.job))
    }
}

pub(super) fn join<'a>(entries: impl IntoIterator<Item = &'a PathBuf>) -> Result<OsString> {
    env::join_paths(entries).context("Java cannot take a path with a colon in it on its class path")
}

/// The settings' folder and the entries of `HADOOP_CLASSPATH`, with `folder/*` expanded as Java does.
fn listed() -> Vec<PathBuf> {
    let lists = ["HADOOP_CONF_DIR", "HADOOP_CLASSPATH"].map(|name| env::var_os(name).unwrap_or_default());
    let entries = lists.iter().flat_map(env::split_paths).filter_map(|entry| std::path::absolute(entry).ok());
    let expand = |entry: PathBuf| match entry.parent().filter(|_| entry.ends_with("*")) {
        Some(folder) => jars_in(folder),
        None => vec![entry],
    };
    entries.flat_map(expand).collect()
}

/// `HADOOP_HOME`, and the home of each `hadoop` on `PATH`.
fn homes() -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let home =
        |folder: PathBuf| Some(folder.join("hadoop").canonicalize().ok()?.parent()?.parent()?.to_owned());
    env::var_os("HADOOP_HOME").map(PathBuf::from).into_iter().chain(folders.into_iter().filter_map(home))
}

fn of_home(home: &Path) -> Vec<PathBuf> {
    let jars = |folder: &str| jars_in(&home.join("share/hadoop").join(folder));
    let streaming = jars("tools/lib")
        .into_iter()
        .filter(|jar| Location::local(jar).name().starts_with("hadoop-streaming"));
    HOME_FOLDERS.into_iter().flat_map(jars).chain(streaming).collect()
}

fn fetched() -> Option<Vec<PathBuf>> {
    libraries::all().ok()?.into_iter().map(|library| library.file.is_file().then_some(library.file)).collect()
}

fn jars_in(folder: &Path) -> Vec<PathBuf> {
    let files = Location::local(folder).list().unwrap_or_default();
    let paths = files.iter().filter_map(|file| file.location.local_path());
    paths
        .filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("jar")))
        .map(Path::to_owned)
        .collect()
}
