//! A command's stderr: `reporter:` lines are obeyed, and the others passed on.
//!
//! Those are held back for a moment. If the command fails, its last lines then appear once, in the error, and
//! not also once for every attempt.

use std::time::{Duration, Instant};

use anyhow::Result;
use bstr::ByteSlice;

use super::keys::REPORTER_PREFIX;
use crate::api::{Notice, Task};
use crate::format::Delimiter;

/// How many lines of stderr a failure shows. With the lines around them, they fit a terminal of 25.
const TAIL_LINES: usize = 15;
const TAIL_LINE_CHARS: usize = 500;
const HOLD_TIME: Duration = Duration::from_secs(3);
const HOLD_BYTES: usize = 64 << 10;
/// A longer line is broken.
const LINE_BYTES: usize = 64 << 10;
/// A script that gets one `reporter:` line wrong does so for every record, so only a few are reported.
const MOST_WARNINGS: usize = 3;

pub(crate) struct Stderr {
    /// Takes the command's counters.
    pub task: Task,
    /// The text of the last `reporter:status:` line.
    pub status: Option<String>,
    prefix: String,
    /// The start of a line whose end is still to come.
    unread: Vec<u8>,
    /// The last lines, of which the first `passed_len` bytes have been passed on.
    lines: Vec<u8>,
    passed_len: usize,
    held_since: Option<Instant>,
    warnings: usize,
}

impl Stderr {
    pub fn new(task: Task) -> Result<Self> {
        Ok(Self {
            prefix: task.config().read(&REPORTER_PREFIX)?,
            task,
            status: None,
            unread: Vec::new(),
            lines: Vec::new(),
            passed_len: 0,
            held_since: None,
            warnings: 0,
        })
    }

    /// Takes more of the stream. Empty `bytes` mean its end.
    pub fn take(&mut self, bytes: &[u8]) {
        let mut unread = std::mem::take(&mut self.unread);
        unread.extend_from_slice(bytes);
        let mut read_lines = |bytes: &[u8], is_last| {
            let each = |line: &[u8]| {
                self.take_line(line);
                Ok(())
            };
            lines(bytes, is_last, each).expect("no line is refused")
        };
        let mut taken = read_lines(&unread, bytes.is_empty());
        if unread.len() - taken > LINE_BYTES {
            taken += read_lines(&unread[taken..], true);
        }
        unread.drain(..taken);
        self.unread = unread;
        if self.lines.len() - self.passed_len > HOLD_BYTES {
            self.pass_on_all_but_tail();
        }
    }

    /// Passes on what has been held long enough, so that the user can follow a long task.
    pub fn tick(&mut self) {
        if self.held_since.is_some_and(|since| since.elapsed() > HOLD_TIME) {
            self.pass_on_all();
        }
    }

    pub fn pass_on_all(&mut self) {
        self.pass_on(self.lines.len());
        self.held_since = None;
    }

    pub fn pass_on_all_but_tail(&mut self) {
        self.pass_on(self.tail_start());
    }

    /// The lines that have not been passed on.
    pub fn held(&self) -> &[u8] {
        &self.lines[self.passed_len..]
    }

    /// The last lines, for a message.
    pub fn tail(&self) -> impl Iterator<Item = String> {
        let shorten = |line: &[u8]| line.chars().take(TAIL_LINE_CHARS).collect();
        self.lines[self.tail_start()..].lines().map(shorten)
    }

    fn tail_start(&self) -> usize {
        memchr::memrchr_iter(b'\n', &self.lines).nth(TAIL_LINES).map_or(0, |end| end + 1)
    }

    fn pass_on(&mut self, end: usize) {
        if end > self.passed_len {
            self.task.notify(Notice::Stderr(self.lines[self.passed_len..end].to_vec()));
            let forgotten = self.lines.drain(..self.tail_start()).len();
            self.passed_len = end - forgotten;
        }
    }

    fn take_line(&mut self, line: &[u8]) {
        let Some(report) = line.strip_prefix(self.prefix.as_bytes()) else {
            self.lines.extend_from_slice(line);
            self.lines.push(b'\n');
            self.held_since.get_or_insert_with(Instant::now);
            return;
        };
        let report = report.to_str_lossy();
        if let Some(status) = report.strip_prefix("status:") {
            self.status = Some(status.trim().chars().take(TAIL_LINE_CHARS).collect());
        } else if let Some((group, name, amount)) = report.strip_prefix("counter:").and_then(counter) {
            self.task.count(group, name, amount);
        } else if self.warnings < MOST_WARNINGS {
            self.warnings += 1;
            let prefix = &self.prefix;
            self.task.notify(Notice::Warning(format!(
                "ignored the line {prefix}{report:.TAIL_LINE_CHARS$}: it is neither \
                 {prefix}counter:GROUP,NAME,AMOUNT nor {prefix}status:TEXT"
            )));
        }
    }
}

/// Gives `each` the whole lines at the start of `bytes`, and returns their length. LF, CRLF and CR end one.
pub(crate) fn lines(bytes: &[u8], is_last: bool, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<usize> {
    let mut rest = bytes;
    while let Some(end) = Delimiter::LineEnds.find(rest, is_last) {
        each(&rest[..end.start])?;
        rest = &rest[end.end..];
    }
    if is_last && !rest.is_empty() {
        each(std::mem::take(&mut rest))?;
    }
    Ok(bytes.len() - rest.len())
}

fn counter(text: &str) -> Option<(&str, &str, i64)> {
    let (group, rest) = text.trim().trim_end_matches(',').split_once(',')?;
    let (name, amount) = rest.split_once(',')?;
    Some((group, name, amount.parse().ok()?))
}
