//! Commands that read and write in odd orders, hang, or start others.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::{many_lines, result, stream, with_input};
use crate::workdir::Workdir;

const DAEMON: &str = "setsid sleep 600 >/dev/null 2>&1 &";

/// A mapper that notes its own number, a child's, that of a child in another process group, and a daemon's.
fn hanging_mapper(work: &Workdir) {
    let pids = work.path("pids").display().to_string();
    let script = format!(
        "#!/bin/sh\ndaemon=$({DAEMON} echo $!)\nsleep 600 &\none=$!\ntimeout 600 sleep 600 &\n\
         echo $$ $daemon $one $! >>{pids}\nwait\n"
    );
    work.script("hang.sh", script);
}

#[track_caller]
fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(30), "never saw that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn assert_all_end(work: &Workdir) {
    // An orphan stays a zombie where the first process reaps none.
    let runs = |pid: &str| {
        std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
    };
    wait_until("the children ended", || !work.read("pids").split_whitespace().any(runs));
}

#[test]
fn no_order_of_reading_and_writing_deadlocks() {
    let work = with_input(many_lines());
    work.script("first.sh", "#!/bin/sh\nyes reporter:status:0123456789 | head -30000 >&2\nseq 100000\ncat\n");
    stream(&work, "-mapper first.sh -reducer first.sh").succeeds();
    assert_eq!(work.output("out").lines().count(), 230_000);
    work.script("closes.sh", "#!/bin/sh\nexec >&- 2>&-\ncat >/dev/null\n");
    assert_eq!(result(&work, "-mapper closes.sh"), "");
}

#[test]
fn a_command_may_stop_reading() {
    let work = with_input(many_lines());
    let first = format!("000000\t{:060}\n", 0);
    assert_eq!(result(&work, "-mapper 'head -1'"), first);
    assert_eq!(result(&work, "-mapper cat -reducer 'head -1'"), first);
    assert_eq!(result(&work, "-mapper cat -combiner 'head -1'"), first);
    assert_eq!(result(&work, "-mapper 'head -1' -inputformat KeyValueTextInputFormat"), first);
    assert_eq!(result(&work, "-mapper 'head -1' -D mapred.max.split.size=700000").lines().count(), 3);
}

#[test]
fn a_silent_attempt_is_ended_with_its_children() {
    let work = with_input("a\n");
    hanging_mapper(&work);
    stream(&work, "-mapper hang.sh -D mapreduce.task.timeout=1000 -D mapreduce.map.maxattempts=2")
        .exits(1)
        .says("timed out on in/a.txt");
    assert_eq!(work.read("pids").lines().count(), 2);
    assert_all_end(&work);
    work.assert_no_output("out");
}

#[test]
fn a_status_line_is_a_sign_of_life() {
    let work = with_input("a\n");
    work.script(
        "slow.sh",
        "#!/bin/sh\nfor i in $(seq 25); do sleep 0.1; echo reporter:status:$i >&2; done\ncat\n",
    );
    let flags = "-mapper slow.sh -D mapreduce.task.timeout=2000 -D mapreduce.map.maxattempts=1";
    assert_eq!(result(&work, flags), "a\t\n");
}

#[test]
fn reading_what_waits_in_the_pipe_is_a_sign_of_life() {
    let work = with_input("a\n".repeat(25));
    work.script("slow.sh", "#!/bin/sh\nwhile read -r line; do sleep 0.1; done\necho done\n");
    stream(&work, "-mapper slow.sh -D mapreduce.task.timeout=1500").succeeds();
    assert_eq!(work.output("out"), "done\t\n");
}

#[test]
fn no_child_outlives_mr() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let work = with_input("a\n");
        hanging_mapper(&work);
        let mut command =
            work.command(&["streaming", "-input", "in", "-output", "out", "-mapper", "hang.sh"]);
        let mut mr = command.stderr(Stdio::null()).spawn().unwrap();
        wait_until("the mapper started", || work.exists("pids") && work.read("pids").ends_with('\n'));
        kill_process(Pid::from_child(&mr), signal).unwrap();
        assert_eq!(mr.wait().unwrap().signal(), Some(signal.as_raw()));
        if signal != Signal::KILL {
            work.assert_no_output("out");
        }
        assert_all_end(&work);
        stream(&work, "-mapper cat").succeeds();
        assert_eq!(work.list("../tmp"), [""; 0]);
    }
}

#[test]
fn what_a_successful_command_leaves_running_is_ended() {
    let work = with_input("a\n");
    let pids = work.path("pids").display().to_string();
    work.script(
        "m.sh",
        format!("#!/bin/sh\nsleep 600 >/dev/null &\necho $! >{pids}\n{DAEMON}\necho $! >>{pids}\n(sleep 0.2; echo late) &\ncat\n"),
    );
    assert_eq!(result(&work, "-mapper m.sh"), "a\t\nlate\t\n");
    assert_all_end(&work);
}

#[test]
fn commands_run_side_by_side_as_far_as_memory_allows() {
    let work = with_input("a\n");
    let here = work.write("in/b.txt", "b\n").path("").display().to_string();
    let meet = format!("cd {here}\ntouch $(cat)\nuntil [ -e a -a -e b ]; do sleep 0.01; done\n");
    work.write("meet.sh", meet)
        .write("alone.sh", format!("set -e\ncd {here}\nmkdir busy\nsleep 0.2\nrmdir busy\n"));
    let flags = "--threads 2 -D mapreduce.map.maxattempts=1 -D mapreduce.task.timeout=30000";
    stream(&work, &format!("{flags} -mapper 'sh meet.sh'")).succeeds();
    stream(&work, &format!("{flags} -mapper 'sh alone.sh' -D mapreduce.map.memory.mb=100000000")).succeeds();
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_that_holds_stderr_is_waited_for_but_a_daemon_is_not() {
    let work = Workdir::new();
    let child = "timeout 60 sh -c 'sleep 0.5; echo reporter:counter:g,late,1 >&2' >/dev/null";
    work.write("in", "a\n")
        .script("start.sh", format!("#!/bin/sh\nsetsid sleep 60 >/dev/null &\n{child} &\ncat\n"));
    assert_eq!(stream(&work, "-mapper start.sh").succeeds().never_says("warning").counter("late"), 1);
}
