//! Runs a job from Rust, with no command line: on files, or in memory for a test.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result, ensure};

use super::conf_file::ConfFiles;
use super::generic::{CONF_DIR, SITE_FILES, conf_dir};
use super::{idle_keys, keys};
use crate::api::{Config, Counters, Notice, usage};
use crate::os;
use crate::runtime::{self, Job, JobRun, Progress, Summary, key, yarn};
use crate::storage::shipping::{self, Shipment};
use crate::storage::umask::UMASK;
use crate::storage::{DEFAULT_FS, Location, MemoryFs};

/// That of a main thread.
const STACK_BYTES: usize = 8 << 20;

impl Job {
    /// Runs the job on files, folders or globs, into the new folder `output`. It prints only warnings, to stderr.
    ///
    /// Unlike [`main`](crate::main), it leaves the process's signal handlers, panic hook and allocator alone. So
    /// a signal leaves the staging folder for the next run to clear, and files are read rather than mapped. Only under
    /// `ulimit -v` does it keep glibc's allocator to one arena, as each would take 64 MiB of the limit.
    pub fn run(&self, config: &Config, inputs: &[&str], output: &str) -> Result<Counters> {
        self.run_with_warnings(config, inputs, output, print_warning)
    }

    /// Like [`run`](Self::run), but gives each warning to `warn` and prints nothing.
    pub fn run_with_warnings(
        &self,
        config: &Config,
        inputs: &[&str],
        output: &str,
        warn: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Counters> {
        unreached(config, inputs)?.iter().for_each(|warning| warn(warning));
        // The caller's thread may belong to an asynchronous runtime, in which the HDFS client could not wait.
        thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let run = builder.spawn_scoped(scope, || self.summarize(config, inputs, output, warn));
            let outcome = run.context("cannot start a thread")?.join();
            Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic))?.counters)
        })
    }

    /// Runs the job in memory on these lines, through the same engine, and gives what it wrote.
    pub fn test(&self, config: &Config, lines: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Tested> {
        let memory = MemoryFs::new();
        let (input, output) = (memory.root().join("input"), memory.root().join("output"));
        input
            .write(lines.into_iter().flat_map(|line| [line.as_ref(), b"\n"].concat()).collect::<Vec<_>>())?;
        let Summary { parts, counters, .. } =
            self.summarize(config, &[&input.uri()], &output.uri(), print_warning)?;
        let read = |name: String| {
            let text = String::from_utf8_lossy(&output.join(&name).read()?).into_owned();
            Ok((name, text))
        };
        Ok(Tested { files: parts.into_iter().map(|part| read(part.name)).collect::<Result<_>>()?, counters })
    }

    fn summarize(
        &self,
        config: &Config,
        inputs: &[&str],
        output: &str,
        warn: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Summary> {
        // A container finds a job by its name among those of `main`.
        ensure!(!yarn::is_chosen(config)?, usage!("only a job that was given to mr::main can run on YARN"));
        let all_settings = self.stages.iter().map(|stage| &stage.settings).chain([config]);
        for config in all_settings.clone() {
            // Nothing shows what the caller built this job from, and so whether kept work is still its own.
            ensure!(
                !config.get_or(key::RESUME, false)?,
                usage!("only a job that was given to mr::main can be resumed")
            );
        }
        let warnings = [
            keys::check(all_settings, &[])?,
            idle_keys::of_formats(self, config, |key| config.raw(key).is_some())?,
            idle_keys::out_of_reach(self, config),
            shipping::clashes(config)?,
        ];
        warnings.iter().flatten().for_each(|warning| warn(warning));
        os::save_address_space();
        if config.raw(UMASK.name).is_some() && Location::parse(output, config)?.is_on_machine() {
            warn(&format!("{} has no effect on this machine's files: set the process's umask", UMASK.name));
        }
        let mut summary = Summary::default();
        let run = JobRun {
            name: "the job",
            build: &|_, _| Ok(self.clone()),
            config: config.clone(),
            inputs: &inputs.iter().map(ToString::to_string).collect::<Vec<_>>(),
            output,
            overwrite: false,
            read_files: &[],
            threads: None,
            progress: &Progress::default(),
            notifier: Arc::new(move |notice| {
                if let Notice::Warning(warning) = notice {
                    warn(&warning);
                }
            }),
        };
        runtime::run(&run, &mut summary).map(|()| summary)
    }
}

/// Warnings for what the command line would do with these settings, and [`Job::run`] does not.
fn unreached(config: &Config, inputs: &[&str]) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    let mut site = ConfFiles::within(runtime::budget_bytes(config)?);
    // They are not obeyed, so a fault in them is no reason to stop.
    let _ = conf_dir().map(|folder| site.read_those_present(&folder, &SITE_FILES));
    if let (Some(system), None) = (site.config().raw(DEFAULT_FS.name), config.raw(DEFAULT_FS.name))
        && !system.starts_with("file:")
    {
        warnings.push(format!(
            "Job::run does not read {CONF_DIR}, so its paths are not on {system}: set {} in its Config",
            DEFAULT_FS.name
        ));
    }
    for Shipment { source, name, .. } in shipping::absent(config)? {
        warnings.push(format!(
            "Job::run ships no files, so {} is not {source}: open that by its path",
            name.display()
        ));
    }
    if inputs.is_empty() {
        warnings.push("Job::run was given no input".to_owned());
    }
    Ok(warnings)
}

/// A warning may say that the result is not what was meant, so it is never dropped.
fn print_warning(warning: &str) {
    let _ = writeln!(io::stderr(), "warning: {warning}");
}

/// What a job wrote in [`Job::test`].
#[derive(Debug)]
pub struct Tested {
    files: BTreeMap<String, String>,
    counters: Counters,
}

impl Tested {
    /// The records of all files, named outputs included, in the order of the files' names.
    pub fn lines(&self) -> Vec<&str> {
        self.files.values().flat_map(|text| text.lines()).collect()
    }

    /// Each file's name in the output folder, with its text.
    pub fn files(&self) -> &BTreeMap<String, String> {
        &self.files
    }

    /// The job's counters.
    pub fn counters(&self) -> &Counters {
        &self.counters
    }
}
