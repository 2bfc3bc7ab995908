//! One running command, fed and drained by the task's own thread.
//!
//! That thread waits on all three pipes at once and never blocks on one, so no order of reading and writing can
//! deadlock. It also watches the clock, the command's exit and the job's cancellation.

use std::io::ErrorKind;
use std::os::fd::OwnedFd;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread, read, write};

use super::group::ProcessGroup;
use super::stderr::Stderr;
use crate::format::LongRecords;
use crate::os;

/// With 64 commands, pipes of this size stay within what Linux allows a user.
pub(crate) const PIPE_BYTES: usize = 256 << 10;
/// A command reads and writes 4 KiB at a time, and each would wake this thread and take the core from it.
/// So after a turn that moved little, the thread lets the pipes fill.
const LITTLE_BYTES: usize = PIPE_BYTES / 4;
const NAP: Duration = Duration::from_micros(700);
/// The room that so much output took is given back.
const LONG_BYTES: usize = 16 * PIPE_BYTES;
/// How often the exit, the clock and cancellation are looked at while nothing moves.
const TICK: Duration = Duration::from_millis(50);
/// How long the children of a command that has succeeded may keep its pipes open with no output.
const GRACE: Duration = Duration::from_secs(5);

/// Takes the whole records at the start of some output, and returns their length. The flag marks its end.
pub(crate) type OutputHandler<'a> = dyn FnMut(&[u8], bool) -> Result<usize> + 'a;

/// How a command's run ended.
pub(crate) enum Termination {
    Exited(ExitStatus),
    /// It succeeded, but left a process behind that held its stdout and wrote nothing.
    Abandoned,
    TimedOut(Duration),
}

pub(crate) struct Process {
    group: ProcessGroup,
    stdin: Option<OwnedFd>,
    /// The other end of stdin once that is closed, which shows whether the command still reads.
    backlog: Option<OwnedFd>,
    stdout: Option<OwnedFd>,
    stderr: Option<OwnedFd>,
    /// Output that the sink has not taken.
    pending: Vec<u8>,
    /// Doubles while a record is incomplete, so that the time spent on it stays in proportion to its length.
    wanted_bytes: usize,
    record_bytes: usize,
    timeout: Option<Duration>,
    has_large_pipes: bool,
    /// Whether it reads to the end of stdin, and does not answer request by request.
    is_filter: bool,
    ending: Option<Termination>,
}

impl Process {
    /// `record_bytes` is the longest record that the command may write.
    pub fn start(command: &mut Command, timeout: Option<Duration>, record_bytes: usize) -> Result<Self> {
        let mut group =
            ProcessGroup::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let stdin = group.child.stdin.take().map(OwnedFd::from);
        let stdout = group.child.stdout.take().map(OwnedFd::from);
        let stderr = group.child.stderr.take().map(OwnedFd::from);
        stdin.iter().chain(&stdout).chain(&stderr).try_for_each(|pipe| ioctl_fionbio(pipe, true))?;
        Ok(Self {
            has_large_pipes: stdin.iter().chain(&stdout).all(|pipe| os::resize_pipe(pipe, PIPE_BYTES)),
            is_filter: true,
            group,
            stdin,
            backlog: None,
            stdout,
            stderr,
            pending: Vec::new(),
            wanted_bytes: 0,
            record_bytes,
            timeout,
            ending: None,
        })
    }

    /// For a child that answers requests: the sink sees every byte as soon as it comes, with no naps between.
    pub fn interactive(self) -> Self {
        Self { is_filter: false, ..self }
    }

    /// Writes all of `input`, unless the command reads no more: then the result is `false`.
    pub fn feed(&mut self, mut input: &[u8], sink: &mut OutputHandler, log: &mut Stderr) -> Result<bool> {
        self.pump(&mut input, sink, log, |process, input| input.is_empty() || process.stdin.is_none())?;
        Ok(self.stdin.is_some())
    }

    /// Takes output until `is_done`, and leaves stdin open. The result is `false` if the command ended first.
    pub fn wait_until(
        &mut self,
        sink: &mut OutputHandler,
        log: &mut Stderr,
        is_done: &dyn Fn() -> bool,
    ) -> Result<bool> {
        self.pump(&mut &[][..], sink, log, |_, _| is_done())?;
        Ok(is_done())
    }

    /// Closes stdin, and takes the rest of the output.
    pub fn finish(mut self, sink: &mut OutputHandler, log: &mut Stderr) -> Result<Termination> {
        self.backlog = self.stdin.take().and_then(os::reading_end);
        self.pump(&mut &[][..], sink, log, |_, _| false)?;
        let ending = self.ending.take().expect("nothing else stops that pump");
        if !matches!(ending, Termination::TimedOut(_)) {
            self.offer(sink, true)?;
        }
        Ok(ending)
    }

    /// Moves bytes until `is_done`, or until the run has an ending. Only time spent here counts as silence.
    fn pump(
        &mut self,
        input: &mut &[u8],
        sink: &mut OutputHandler,
        log: &mut Stderr,
        is_done: impl Fn(&Self, &[u8]) -> bool,
    ) -> Result<()> {
        let mut last_sign = Instant::now();
        let (mut exit_seen, mut unread_bytes) = (None, None);
        while self.ending.is_none() && !is_done(self, input) {
            log.task.cancel().check()?;
            log.tick();
            // The exit is looked at first, so that an empty turn then proves that the pipes are drained.
            let status = self.group.status()?;
            // A child may still pass on counters, or finish a side file. A daemon is not waited for.
            let is_ending = status.is_some() && self.stdout.is_none();
            let awaits_stderr =
                self.is_filter && (!is_ending || self.stderr.as_ref().is_some_and(os::is_held_in_session));
            let (moved_bytes, logged_bytes) = (self.write(input)? + self.drain(sink)?, self.listen(log)?);
            if moved_bytes + logged_bytes > 0 || self.has_read(&mut unread_bytes) {
                last_sign = Instant::now();
            }
            if let Some(status) = status {
                self.stdin = None;
                let quiet_since = exit_seen.get_or_insert_with(Instant::now);
                if moved_bytes > 0 {
                    *quiet_since = Instant::now();
                }
                let is_closed = self.stdout.is_none() && (self.stderr.is_none() || !awaits_stderr);
                let is_over = is_closed || !status.success();
                if is_over && (moved_bytes + logged_bytes == 0 || quiet_since.elapsed() > GRACE) {
                    self.ending = Some(Termination::Exited(status));
                } else if quiet_since.elapsed() > GRACE {
                    self.ending = Some(Termination::Abandoned);
                }
            } else if let Some(timeout) = self.timeout.filter(|timeout| last_sign.elapsed() > *timeout) {
                (self.stdin, self.ending) = (None, Some(Termination::TimedOut(timeout)));
            }
            if self.ending.is_some() || is_done(self, input) {
                break;
            }
            match moved_bytes + logged_bytes {
                0 => self.wait(last_sign.elapsed(), !input.is_empty())?,
                1..LITTLE_BYTES if self.is_filter && self.has_large_pipes && logged_bytes == 0 => {
                    thread::sleep(NAP)
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether its stdin holds less than at the last look. A slow command may take minutes over one pipeful.
    fn has_read(&self, unread_bytes: &mut Option<u64>) -> bool {
        let now = self.stdin.as_ref().or(self.backlog.as_ref()).and_then(|pipe| ioctl_fionread(pipe).ok());
        now.is_some() && now < std::mem::replace(unread_bytes, now)
    }

    /// Waits for a pipe to be ready. No pipe tells of the exit, which mostly follows the last bytes at once.
    fn wait(&self, silence: Duration, has_input: bool) -> Result<()> {
        // An open stdin is nearly always ready.
        let stdin = if has_input { &self.stdin } else { &None };
        let pipes = [(stdin, PollFlags::OUT), (&self.stdout, PollFlags::IN), (&self.stderr, PollFlags::IN)];
        let open = pipes.into_iter().filter_map(|(pipe, ready)| Some(PollFd::new(pipe.as_ref()?, ready)));
        let longest = if self.stdout.is_some() { TICK } else { (silence / 4).clamp(NAP / 4, TICK) };
        match poll(&mut open.collect::<Vec<_>>(), Some(&Timespec::try_from(longest)?)) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn write(&mut self, input: &mut &[u8]) -> Result<usize> {
        let Some(stdin) = &self.stdin else { return Ok(0) };
        let written = match write(stdin, input) {
            // What a command does not read is no failure of its own: its status will tell.
            Err(Errno::PIPE) => {
                self.stdin = None;
                0
            }
            outcome => ready(outcome)?.unwrap_or(0),
        };
        *input = &input[written..];
        Ok(written)
    }

    fn drain(&mut self, sink: &mut OutputHandler) -> Result<usize> {
        let Some(stdout) = &self.stdout else { return Ok(0) };
        self.pending.reserve(PIPE_BYTES);
        let Some(read_bytes) = ready(read(stdout, spare_capacity(&mut self.pending)))? else { return Ok(0) };
        if read_bytes == 0 {
            self.stdout = None;
        } else if self.pending.len() >= self.wanted_bytes || !self.is_filter {
            self.offer(sink, false)?;
        }
        Ok(read_bytes)
    }

    fn offer(&mut self, sink: &mut OutputHandler, is_last: bool) -> Result<()> {
        let taken = sink(&self.pending, is_last)?;
        self.pending.drain(..taken);
        if taken > LONG_BYTES {
            self.pending.shrink_to(PIPE_BYTES);
        }
        self.wanted_bytes = (2 * self.pending.len()).min(self.record_bytes + 1);
        ensure!(
            self.pending.len() <= self.record_bytes,
            "it wrote a record longer than the limit of {} bytes; -D mr.record.max.bytes=SIZE sets the limit",
            self.record_bytes
        );
        LongRecords::wait_for_turn(self.wanted_bytes);
        Ok(())
    }

    fn listen(&mut self, log: &mut Stderr) -> Result<usize> {
        let Some(stderr) = &self.stderr else { return Ok(0) };
        let mut buffer = [std::mem::MaybeUninit::uninit(); LITTLE_BYTES];
        let Some((bytes, _)) = ready(read(stderr, &mut buffer))? else { return Ok(0) };
        log.take(bytes);
        if bytes.is_empty() {
            self.stderr = None;
        }
        Ok(bytes.len())
    }
}

/// `None` if the pipe was not ready.
fn ready<T>(outcome: rustix::io::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(None),
        outcome => Ok(Some(outcome?)),
    }
}
