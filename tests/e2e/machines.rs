//! Machines that are set up otherwise than a developer's: limits, missing features, and many users at once.

#![cfg(target_os = "linux")]

use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, c_int, c_long};

use crate::workdir::{Run, Workdir};

fn with_input() -> Workdir {
    let work = Workdir::new();
    work.write("in", "b\na\n");
    work
}

/// Runs `command` on a system where the call `number` fails with `errno`.
fn with_failing_call(mut command: Command, number: c_long, errno: c_int) -> Run {
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, 1, number as u32),
        step(BPF_RET | BPF_K, 0, libc::SECCOMP_RET_ERRNO | errno as u32),
        step(BPF_RET | BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let install = move || {
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // SAFETY: the program outlives the call, which copies it.
        let failed = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
                || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const program) != 0
        };
        if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: between fork and exec it makes two system calls, and allocates nothing.
    Run::of(unsafe { command.pre_exec(install) })
}

#[test]
fn limits_on_mapped_memory_shrink_the_budget_and_the_threads() {
    let work = Workdir::new();
    work.write("in", (0..400_000).map(|number| format!("{number:0100}\n")).collect::<String>());
    for limit in ["-v 200000", "-d 70000"] {
        work.sh(&format!("ulimit {limit}; $MR run sort --overwrite --threads 64 --memory 4g in out"))
            .succeeds();
        assert!(work.bytes("out/part-r-00000") == work.bytes("in"), "{limit}");
    }
    work.sh("ulimit -d 16000; $MR run sort in small").exits(2).says("ulimit");
}

#[test]
fn a_limit_on_processes_shrinks_the_threads_or_is_named() {
    let work = with_input();
    let mut succeeded = false;
    for limit in [1, 2, 3, 5, 8, 20] {
        // The limit does not bind root, and counts all of a user's processes.
        let user = "$([ $(id -u) = 0 ] && echo setpriv --reuid 54321)";
        let job = "run sort --overwrite --threads 16 -D mapreduce.job.reduces=4 in out";
        let run = work.sh(&format!(
            "[ -e mr ] || cp $MR mr; chmod 777 . .. ../tmp; {user} prlimit --nproc={limit} ./mr {job}"
        ));
        match run.status {
            Some(0) => succeeded = work.output("out") == "a\nb\n",
            _ => drop(run.exits(1).says("ulimit -u")),
        }
    }
    assert!(succeeded || !rustix::process::geteuid().is_root());
}

#[test]
fn a_command_that_the_limit_on_processes_stops_names_it() {
    let work = with_input();
    let user = "$([ $(id -u) = 0 ] && echo setpriv --reuid 54322)";
    let job = "streaming -input in -output out -mapper cat -reducer cat";
    let script = format!("cp $MR mr; chmod 777 . .. ../tmp; {user} prlimit --nproc=4 ./mr {job}");
    work.sh(&script).says("ulimit -u");
}

#[cfg(feature = "sql")]
#[test]
fn a_small_limit_on_the_stack_changes_nothing() {
    Workdir::new().sh("ulimit -s 64; $MR sql 'SELECT 6 * 7'").succeeds().prints("42");
}

#[test]
fn a_file_of_the_kernel_is_read_whatever_length_it_claims() {
    const FILE: &str = "/sys/devices/system/cpu/online";
    let Ok(text) = std::fs::read_to_string(FILE) else { return eprintln!("skipped: no {FILE}") };
    let work = Workdir::new();
    work.run(&["run", "sort", FILE, "out"]).succeeds();
    assert_eq!(work.output("out"), text);
}

#[test]
fn a_file_system_without_locks_does_for_outputs_and_scratch() {
    let work = with_input();
    for errno in [libc::ENOLCK, libc::ENOSYS] {
        let job =
            work.command(&["streaming", "--overwrite", "-input", "in", "-output", "out", "-mapper", "cat"]);
        with_failing_call(job, libc::SYS_flock, errno).succeeds();
        assert_eq!((work.list("."), work.list("../tmp")), (vec!["in".into(), "out".into()], vec![]));
    }
}

#[test]
fn the_old_output_stays_until_the_new_one_is_on_the_disk() {
    let work = with_input();
    let unsyncable = |args: &str| {
        with_failing_call(work.command(&args.split(' ').collect::<Vec<_>>()), libc::SYS_fsync, libc::EIO)
    };
    unsyncable("run sort -D mr.output.sync=true in out").exits(1).says("cannot sync");
    work.assert_no_output("out");
    unsyncable("run sort in out").succeeds();
    unsyncable("run wordcount --overwrite in out").exits(1).says("cannot sync");
    assert_eq!(work.output("out"), "a\nb\n");
    unsyncable("run wordcount --overwrite -D mr.output.sync=false in out").succeeds();
}

#[test]
fn a_closed_stdout_fails_only_what_prints() {
    let work = with_input();
    for command in ["fs -cat in >&-", "run sort in - >&-", "list 1< in", "--version >&-"] {
        work.sh(&format!("$MR {command}")).exits(1).says("standard output is closed");
    }
    work.sh("$MR run sort in out >&- 2>&- <&- && $MR fs -cat in 1<> /dev/null").succeeds();
    assert_eq!(work.output("out"), "a\nb\n");
}

#[test]
fn an_ignored_sigchld_does_not_hide_a_commands_status() {
    let work = with_input();
    let job = "env --ignore-signal=CHLD $MR streaming -input in -output out -mapper";
    work.sh(&format!("{job} 'sh -c \"cat; exit 3\"'")).exits(1).says("3");
    work.sh(&format!("{job} cat")).succeeds();
}

#[test]
fn a_site_files_temporary_folder_counts_only_where_it_can_be_written() {
    let work = with_input();
    let property = "<property><name>hadoop.tmp.dir</name><value>/proc/hadoop/tmp</value></property>";
    work.write("site/core-site.xml", format!("<configuration>{property}</configuration>"));
    work.sh("HADOOP_CONF_DIR=site $MR streaming -input in -output out -mapper cat").succeeds();
    work.mr("streaming -conf site/core-site.xml -input in -output asked -mapper cat").says("hadoop.tmp.dir");
    work.assert_no_output("asked");
}

#[test]
fn a_hadoop_home_can_be_made_again_while_it_is_in_use() {
    let script = "again() { for _ in $(seq 20); do \"$@\" > /dev/null || echo failed; done; }
        again $MR hadoop-home home & again $MR hadoop-home home &
        $MR hadoop-home home > /dev/null && again home/bin/hadoop version; wait";
    assert_eq!(Workdir::new().sh(script).succeeds().stdout, "");
}

#[test]
fn no_limit_on_memory_ends_in_an_abort_or_a_panic() {
    let work = with_input();
    let jobs = [
        "run sort in out",
        "flights 100k out.bz2",
        #[cfg(feature = "sql")]
        "sql 'SELECT COUNT(*) FROM \"in\"' -o out",
    ];
    for (job, mib) in jobs.into_iter().flat_map(|job| [8, 12, 16, 24, 32, 40, 48, 64].map(|mib| (job, mib))) {
        let run = work.sh(&format!("rm -rf out out.bz2; ulimit -d {}; exec $MR {job}", mib << 10));
        assert!(
            run.status == Some(0) || run.status.is_some() && run.stderr.contains("ulimit"),
            "{job}, {mib}: {run:?}"
        );
    }
}

#[test]
fn a_closed_stdin_is_not_an_empty_one() {
    let work = with_input();
    for command in [
        "run sort - out",
        "run sort /dev/stdin out",
        "run sort /dev/fd/0 out",
        "fs -put - out",
        "fs -put /dev/stdin out",
        "fs -appendToFile - out",
    ] {
        work.sh(&format!("$MR {command} <&-")).exits(1).says("standard input is closed");
        work.assert_no_output("out");
    }
    for command in ["-get in /dev/stdout", "-get in /dev/fd/1", "-appendToFile in /dev/stdout"] {
        work.sh(&format!("$MR fs {command} >&-")).exits(1).says("standard output is closed");
    }
    work.sh("$MR run sort in out <&-").succeeds();
}

#[test]
fn an_empty_tmpdir_is_an_unset_one() {
    assert_eq!(with_input().sh("TMPDIR= $MR run sort in -").succeeds().stdout, "a\nb\n");
}

#[test]
fn a_job_without_locks_keeps_its_scratch_folder_from_one_with_them() {
    let work = with_input();
    let waits =
        format!("touch {0}/begun; until test -e {0}/done; do sleep 0.05; done", work.path("").display());
    work.script("map", format!("#!/bin/sh\n{waits}; test -d \"$PWD\" && cat"));
    std::thread::scope(|scope| {
        scope.spawn(|| work.sh("until test -e begun; do sleep 0.05; done; $MR run sort in -; touch done"));
        let job = work.command(&["streaming", "-input", "in", "-output", "out", "-mapper", "./map"]);
        let run = with_failing_call(job, libc::SYS_flock, libc::ENOLCK);
        work.write("begun", "");
        run.succeeds().never_says("Failed map tasks");
    });
    assert_eq!(work.output("out"), "a\t\nb\t\n");
}

#[test]
fn an_old_output_that_cannot_be_removed_is_reported_and_blocks_no_later_run() {
    if !rustix::process::geteuid().is_root() {
        return eprintln!("skipped: only root can give files to two users");
    }
    let work = with_input();
    let job = "setpriv --reuid 54321 ./mr run sort --overwrite in out";
    work.sh(
        "cp $MR mr; chmod 777 . .. ../tmp; mkdir -p out/_temporary/0; touch out/_SUCCESS; chown 54321 out",
    )
    .succeeds();
    work.sh(job).succeeds().says("some of the old out is left");
    work.sh(job).succeeds().never_says("warning");
}

#[test]
fn standard_input_is_read_from_where_the_caller_left_it() {
    let work = Workdir::new();
    work.write("in", "header\nb\na\n").sh("{ read -r header; $MR run sort - out; } < in").succeeds();
    assert_eq!(work.output("out"), "a\nb\n");
    let (mut sender, socket) = std::os::unix::net::UnixStream::pair().unwrap();
    socket.set_nonblocking(true).unwrap();
    let mut command = work.command(&["run", "sort", "-", "more"]);
    let mut job = command.stdin(std::os::fd::OwnedFd::from(socket)).spawn().unwrap();
    std::io::Write::write_all(&mut sender, b"d\nc\n").unwrap();
    std::thread::sleep(std::time::Duration::from_millis(200));
    drop(sender);
    assert!(job.wait().unwrap().success());
    assert_eq!(work.output("more"), "c\nd\n");
}
