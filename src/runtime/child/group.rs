//! A command and all that it starts, which never outlive `mr`, not even when `mr` is killed.
//!
//! They share a process group with a watchdog: a shell that waits for the end of a pipe from `mr`, and then kills
//! them. The system closes that pipe however `mr` ends. The watchdog starts first and leads the group, and the
//! command is reaped last, so no number that is signalled can have passed to a stranger.
//!
//! A daemon leaves both its parent and its group. The job's [`Sweeper`] knows it by a variable that it inherited.

use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use crate::os::{self, PROCESS_SEARCHES};
use crate::parallel::lock;
use crate::storage::interrupt::{self, Guard};

/// Reads the command's number, then waits. It also ends the children that left the group, as `timeout` does.
const WATCHDOG: &str = r#"end() {
    kill -s STOP "$1"
    find_children "$1"
    for child in $found; do end "$child"; done
    kill -s KILL -- "-$1" "$1"
}
read -r command && { read -r _; end "$command"; }
kill -s KILL 0"#;
/// Waits, then ends what has the variable `$1`. A second round meets what was being started during the first.
const SWEEPER: &str = r#"read -r _
for round in 1 2 3; do
    find_by_variable "$1"
    [ -n "$found" ] || break
    for process in $found; do kill -s KILL "$process"; done
done"#;
/// Scripts signal their own group, and a watchdog must outlast that.
const IGNORE_SIGNALS: &str = "trap '' HUP INT QUIT TERM USR1 USR2 TSTP TTIN TTOU";

/// Ends all that is left of the commands that it has marked, when dropped and when `mr` ends.
pub(crate) struct Sweeper {
    /// The name is unique, not the value, so that a job within a job keeps both marks.
    variable: String,
    watchdog: Arc<Watchdog>,
    _on_interrupt: Guard,
}

impl Sweeper {
    pub fn start() -> Result<Self> {
        let variable = format!("MR_JOB_{:032X}", fastrand::u128(..));
        let (watchdog, _, on_interrupt) = Watchdog::start(SWEEPER, &variable)?;
        Ok(Self { variable, watchdog, _on_interrupt: on_interrupt })
    }

    pub fn mark(&self, command: &mut Command) {
        command.env(&self.variable, "1");
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        self.watchdog.release();
    }
}

/// Ends every member when dropped.
pub(crate) struct ProcessGroup {
    pub child: Child,
    watchdog: Arc<Watchdog>,
    _on_interrupt: Guard,
}

impl ProcessGroup {
    pub fn start(command: &mut Command) -> Result<Self> {
        let (watchdog, group, on_interrupt) = Watchdog::start(WATCHDOG, "")?;
        command.process_group(group.as_raw_pid());
        let members = Self { child: os::spawn(command)?, watchdog, _on_interrupt: on_interrupt };
        members.watchdog.watch(members.child.id());
        Ok(members)
    }

    /// How the command itself ended, if it has.
    pub fn status(&self) -> io::Result<Option<ExitStatus>> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = waitid(WaitId::Pid(Pid::from_child(&self.child)), options)?;
        Ok(status.and_then(|status| {
            let raw = status.exit_status().map(|code| code << 8).or(status.terminating_signal());
            raw.map(ExitStatus::from_raw)
        }))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.watchdog.release();
        // For a watchdog that something else has killed.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Stops ignoring SIGCHLD, which a caller may have passed on. While it is ignored, the system throws away the
/// status of every child, and the children inherit the same trouble.
pub(crate) fn keep_exit_statuses() {
    // SAFETY: zeros are a valid `sigaction`, the first call only fills it in, and the default needs no handler.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        if libc::sigaction(libc::SIGCHLD, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
        {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        }
    }
}

struct Watchdog(Mutex<Option<Child>>);

impl Watchdog {
    /// Runs `script` as the leader of a new group, whose number it also gives.
    fn start(script: &str, argument: &str) -> Result<(Arc<Self>, Pid, Guard)> {
        keep_exit_statuses();
        let mut shell = Command::new("/bin/sh");
        shell.args([
            "-c",
            &format!("{IGNORE_SIGNALS}\n{PROCESS_SEARCHES}\n{script}"),
            "mr-watchdog",
            argument,
        ]);
        shell.env_clear().current_dir("/").process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let shell = os::spawn(&mut shell).context("cannot start /bin/sh")?;
        let group = Pid::from_child(&shell);
        let watchdog = Arc::new(Self(Mutex::new(Some(shell))));
        let shared = Arc::clone(&watchdog);
        Ok((watchdog, group, interrupt::on_interrupt(move || shared.release())))
    }

    fn watch(&self, command: u32) {
        let mut shell = lock(&self.0);
        if let Some(pipe) = shell.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            let _ = pipe.write_all(format!("{command}\n").as_bytes());
        }
    }

    /// Closes the pipe, and returns once the script has done its work.
    fn release(&self) {
        if let Some(mut shell) = lock(&self.0).take() {
            let _ = kill_process(Pid::from_child(&shell), Signal::CONT);
            let _ = shell.wait();
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.release();
    }
}
