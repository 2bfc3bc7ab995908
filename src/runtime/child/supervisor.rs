//! Runs a command once on the input of one attempt at a task, as a filter from stdin to stdout.

use std::collections::HashMap;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};

use super::failure::Failed;
use super::group::Sweeper;
use super::keys;
use super::process::{OutputHandler, PIPE_BYTES, Process, Termination};
use super::stderr::Stderr;
use crate::api::{Config, Notice, Task};
use crate::format::Stop;
use crate::parallel::lock;

/// Half a pipe, so that the command has the other half to read while the next block is made.
const BLOCK_BYTES: usize = PIPE_BYTES / 2;

/// One run of a command.
pub(crate) struct Attempt<'a> {
    pub command: Command,
    /// What messages call the command, and its input.
    pub name: &'a str,
    pub input: &'a str,
    /// Whether a status other than 0 fails the attempt.
    pub exit_is_failure: bool,
    /// Gives lines of advice about a failure.
    pub advise: &'a dyn Fn(&Command, &Termination, &Stderr) -> Vec<String>,
}

/// Runs all the commands of one job, and ends what is left of them when it is dropped.
pub(crate) struct Supervisor {
    sweeper: Sweeper,
    timeout: Option<Duration>,
    record_bytes: usize,
    /// By command and input: the stderr of a failed attempt, which is shown if a later one succeeds.
    withheld: Mutex<HashMap<String, Vec<u8>>>,
}

impl Supervisor {
    /// `record_bytes` is the longest record that a command may write.
    pub fn new(config: &Config, record_bytes: usize) -> Result<Self> {
        Ok(Self {
            timeout: keys::timeout(config)?,
            record_bytes,
            withheld: Mutex::default(),
            sweeper: Sweeper::start()?,
        })
    }

    /// Runs the command on what `feed` writes. Its counters go to `task`.
    pub fn run(
        &self,
        attempt: Attempt,
        task: &mut Task,
        sink: &mut OutputHandler,
        feed: impl FnOnce(&mut Stdin) -> Result<()>,
    ) -> Result<()> {
        let Attempt { mut command, name, input, exit_is_failure, advise } = attempt;
        self.sweeper.mark(&mut command);
        let mut log = Stderr::new(task.fork())?;
        let process = Process::start(&mut command, self.timeout, self.record_bytes)
            .with_context(|| format!("{name} cannot be started"))?;

        let mut stdin = Stdin { block: Vec::new(), process, sink, log: &mut log, fault: None };
        if let Err(error) = feed(&mut stdin).and_then(|()| stdin.flush())
            && !error.is::<Stop>()
        {
            return Err(error);
        }
        let ending = stdin.close();
        task.cancel().check()?;
        log.take(b"");

        let attempt = format!("{name} on {input}");
        let failure = match ending {
            Ok(Termination::Exited(status)) if status.success() || !exit_is_failure => None,
            Ok(Termination::Abandoned) => {
                let warning = format!(
                    "{attempt} left a process running with its stdout or stderr; mr ended that process"
                );
                task.notify(Notice::Warning(warning));
                None
            }
            Ok(ending) => Some(ending),
            // The failure of a combiner that ran on this command's output.
            Err(error) if error.is::<Failed>() => return Err(error),
            Err(error) => {
                log.pass_on_all();
                return Err(error.context(attempt));
            }
        };
        let mut withheld = lock(&self.withheld);
        let earlier = withheld.remove(&attempt);
        let Some(ending) = failure else {
            drop(withheld);
            earlier.into_iter().for_each(|lines| task.notify(Notice::Stderr(lines)));
            log.pass_on_all();
            task.counters.merge(&log.task.counters);
            return Ok(());
        };
        if earlier.is_none() {
            log.pass_on_all_but_tail();
        }
        withheld.insert(attempt, [&earlier.unwrap_or_default(), log.held()].concat());
        Err(Failed::new(name, input, &ending, &log).advise(advise(&command, &ending, &log)).into())
    }
}

/// A command's stdin. Writing fails with [`Stop`] once the command can take no more, whatever the reason.
pub(crate) struct Stdin<'a, 'b> {
    block: Vec<u8>,
    process: Process,
    sink: &'a mut OutputHandler<'b>,
    log: &'a mut Stderr,
    /// An error that is not passed to the writer's caller, which would blame whatever input record it had reached.
    fault: Option<Error>,
}

impl Stdin<'_, '_> {
    /// Writes the record that `encode` appends.
    #[inline]
    pub fn record(&mut self, encode: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        encode(&mut self.block);
        if self.block.len() < BLOCK_BYTES { Ok(()) } else { self.flush() }
    }

    /// Writes many records at once, with no copy. It is not to be mixed with [`Self::record`].
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        ensure!(self.fault.is_none(), Stop);
        match self.process.feed(bytes, self.sink, self.log) {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(fault) => self.fault = Some(fault),
        }
        Err(Stop.into())
    }

    /// Returns when the command and all that it started have ended.
    fn close(self) -> Result<Termination> {
        self.fault.map_or_else(|| self.process.finish(self.sink, self.log), Err)
    }

    fn flush(&mut self) -> Result<()> {
        let mut block = std::mem::take(&mut self.block);
        self.write(&block)?;
        block.clear();
        self.block = block;
        Ok(())
    }
}
