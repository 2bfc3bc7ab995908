//! Explains why a child process failed.
//!
//! The first line is whole: the child, what became of it, and its input. The end of its stderr follows.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::keys::TIMEOUT;
use super::process::Termination;
use super::stderr::Stderr;

/// The child itself failed, so another attempt may succeed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Failed(pub String);

impl Failed {
    /// The error for the child called `name`, which ended as `ending` says while it worked on `input`.
    pub fn new(name: &str, input: &str, ending: &Termination, log: &Stderr) -> Self {
        let mut lines = vec![match ending {
            Termination::Exited(status) => format!("{name} {} on {input}", describe(*status)),
            Termination::Abandoned => format!("{name} exited with status 0 on {input}"),
            Termination::TimedOut(timeout) => format!(
                "{name} timed out on {input}: it neither read nor wrote for {} ms ({})",
                timeout.as_millis(),
                TIMEOUT.name
            ),
        }];
        lines.extend(log.status.as_ref().map(|status| format!("Its last status was: {status}")));
        let mut tail = log.tail().map(|line| format!("    {line}")).peekable();
        lines.push(
            if tail.peek().is_some() { "The end of its stderr:" } else { "It wrote nothing to stderr." }
                .into(),
        );
        lines.extend(tail);
        Self(lines.join("\n"))
    }

    /// Adds lines of advice.
    pub fn advise(self, advice: impl IntoIterator<Item = String>) -> Self {
        Self(advice.into_iter().fold(self.0, |message, line| format!("{message}\n{line}")))
    }
}

fn describe(status: ExitStatus) -> String {
    match status.signal() {
        Some(signal) => {
            let name = signal_hook::low_level::signal_name(signal).map(|name| format!(" ({name})"));
            format!("was killed by signal {signal}{}", name.unwrap_or_default())
        }
        None => format!("exited with status {}", status.code().unwrap_or_default()),
    }
}
