//! Faults of the machine and of other processes: each ends with its cause, a failing status and no output.

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process};

use crate::workdir::{Run, Workdir};

const MIB: usize = 1 << 20;
/// More than fits in `--memory 32m`.
const SPILLING_BYTES: usize = 40 * MIB;
/// Far more than a pipe holds, so that a job that has taken it is under way.
const STARTING_BYTES: usize = 4 * MIB;

/// Distinct lines in no order. They are long, so that even a debug build sorts many megabytes quickly.
fn lines(bytes: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let padding = "x".repeat(1007);
    (0..bytes / 1024).map(|_| format!("{:016x}{padding}\n", random.u64(..))).collect()
}

fn sorted(text: &str) -> String {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines.sort_unstable();
    lines.concat()
}

/// A job that is in mid-run, and stays there until its standard input is closed.
struct Paused(Child);

impl Paused {
    /// `/dev/stdin` must be among the inputs in `line`.
    fn start(work: &Workdir, line: &str, input: &str) -> Self {
        Self::of(&mut work.command(&line.split(' ').collect::<Vec<_>>()), input)
    }

    fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        if child.stdin.as_mut().unwrap().write_all(input.as_bytes()).is_err() {
            panic!("the job ended early: {:?}", Self(child).finish());
        }
        Self(child)
    }

    fn finish(self) -> Run {
        Run::ended(self.0.wait_with_output().unwrap())
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    /// Asserts that the job dies of `signal`, though its input is still open.
    fn kill(mut self, signal: Signal) {
        let _open = self.0.stdin.take();
        self.signal(signal);
        assert_eq!(self.0.wait().unwrap().signal(), Some(signal.as_raw()));
    }
}

#[test]
fn a_failed_write_of_a_part_names_it_and_the_cause() {
    let work = Workdir::new();
    work.write("in", lines(MIB));
    for job in ["run sort in out", "streaming -input in -output out -mapper cat -reducer NONE"] {
        work.sh(&format!("ulimit -f 100; $MR {job}")).exits(1).says("part-").says("File too large");
        work.assert_no_output("out");
    }
}

#[test]
fn a_failed_write_of_a_spill_names_its_folder_and_the_cause() {
    let work = Workdir::new();
    work.write("in", lines(SPILLING_BYTES));
    let run = work.sh("ulimit -f 100; $MR run sort --memory 32m -D hadoop.tmp.dir=spills in out");
    run.exits(1).says("a spill file in spills").says("File too large");
    assert_eq!(work.list("spills"), [""; 0]);
    work.assert_no_output("out");

    work.mr("run sort --memory 32m -D hadoop.tmp.dir=in/spills in out").exits(1).says("hadoop.tmp.dir");
    work.assert_no_output("out");
}

#[test]
#[cfg(target_os = "linux")]
fn a_damaged_spill_is_found() {
    use std::os::unix::fs::FileExt;

    let work = Workdir::new();
    let job = Paused::start(&work, "run sort --memory 32m /dev/stdin out", &lines(SPILLING_BYTES));
    // A spill has no name but its descriptor's.
    let folder = work.path("../tmp").canonicalize().unwrap();
    let descriptors =
        fs::read_dir(format!("/proc/{}/fd", job.0.id())).unwrap().map(|entry| entry.unwrap().path());
    let mut spills =
        descriptors.filter(|path| fs::read_link(path).is_ok_and(|file| file.starts_with(&folder)));
    fs::File::options().write(true).open(spills.next().unwrap()).unwrap().write_all_at(b"y", 5000).unwrap();
    job.finish().exits(1).says("spill").says("damaged");
    work.assert_no_output("out");
}

#[test]
fn an_input_that_changes_before_or_after_it_is_read_fails_the_job() {
    for (inputs, gone) in [("/dev/stdin data", "No such file"), ("data /dev/stdin", "vanished")] {
        for (change, cause) in [
            ("head -c 4096 data >cut; cat cut >data", "shrank"),
            (": >data", "shrank"),
            ("rm data", gone),
            ("cp data new; mv new data", "replaced"),
        ] {
            let work = Workdir::new();
            work.write("data", lines(MIB));
            let job =
                Paused::start(&work, &format!("run sort --threads 1 {inputs} out"), &lines(STARTING_BYTES));
            work.sh(change).succeeds();
            job.finish().exits(1).says("data").says(cause);
            work.assert_no_output("out");
        }
    }
}

#[test]
fn an_input_that_is_cut_while_it_is_mapped_fails_the_job() {
    let work = Workdir::new();
    work.write("data", lines(16 * MIB));
    work.script("cut.sh", format!("#!/bin/sh\nread -r line; : >'{}'; wc -l\n", work.path("data").display()));
    work.mr("streaming -input data -output out -file cut.sh -mapper cut.sh").exits(1).says("data shrank");
    work.assert_no_output("out");
}

#[test]
fn an_input_that_grows_is_read_to_its_first_length() {
    let work = Workdir::new();
    work.write("log", "b\n");
    let job = Paused::start(&work, "run sort --threads 1 /dev/stdin log out", &lines(STARTING_BYTES));
    work.sh("echo later >>log").succeeds();
    job.finish().succeeds();
    assert!(work.output("out") == sorted(&(lines(STARTING_BYTES) + "b\n")));
}

#[test]
fn a_signal_stops_a_spilling_job_and_leaves_nothing() {
    let input = lines(SPILLING_BYTES);
    for signal in [Signal::INT, Signal::TERM] {
        let work = Workdir::new();
        let job = Paused::start(&work, "run sort --memory 32m /dev/stdin out", &input);
        assert_eq!(work.list("."), [".out.mr-tmp"]);
        job.kill(signal);
        work.assert_no_output("out");
    }
}

#[test]
fn a_signal_at_any_moment_leaves_the_whole_output_or_nothing() {
    let work = Workdir::new();
    (0..60).for_each(|number| _ = work.write(format!("in/{number}"), "a\n"));
    let line = ["streaming", "-input", "in", "-output", "out", "-mapper", "cat", "-reducer", "NONE"];
    let started = Instant::now();
    work.run(&line).succeeds();
    let duration = started.elapsed();
    for tenths in 0..12 {
        let _ = fs::remove_dir_all(work.path("out"));
        let mut job = work.command(&line).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(duration * tenths / 10);
        kill_process(Pid::from_child(&job), Signal::TERM).unwrap();
        let status = job.wait().unwrap();
        assert!(status.success() || status.signal() == Some(Signal::TERM.as_raw()), "{status}");
        if work.exists("out") {
            assert_eq!(work.output("out"), "a\t\n".repeat(60));
            fs::remove_dir_all(work.path("out")).unwrap();
        }
        work.assert_no_output("out");
    }
}

#[test]
fn a_hangup_is_ignored_under_nohup() {
    let work = Workdir::new();
    let mut shell = work.program("sh");
    let job = Paused::of(
        shell.args(["-c", "trap '' HUP; exec $MR run sort /dev/stdin out"]),
        &lines(STARTING_BYTES),
    );
    job.signal(Signal::HUP);
    job.finish().succeeds();
}

#[test]
fn after_sigkill_the_same_command_works_and_clears_the_leftovers() {
    let input = lines(SPILLING_BYTES);
    for line in [
        "run sort --memory 32m /dev/stdin out",
        "streaming --memory 32m -input /dev/stdin -output out -mapper cat -reducer cat",
    ] {
        let work = Workdir::new();
        Paused::start(&work, line, &input).kill(Signal::KILL);
        assert_eq!(work.list("."), [".out.mr-tmp"]);
        Paused::start(&work, line, "b\t1\na\t2\n").finish().succeeds();
        assert_eq!(work.output("out"), "a\t2\nb\t1\n");
        assert_eq!((work.list("."), work.list("../tmp")), (vec!["out".into()], vec![]));
    }
}

#[test]
fn a_second_run_is_refused_and_does_the_first_no_harm() {
    let work = Workdir::new();
    let input = lines(STARTING_BYTES);
    let first = Paused::start(&work, "run sort /dev/stdin out", &input);
    work.write("in", "a\n").mr("run sort in out").exits(1).says("out is being written by another run");
    work.mr("run sort --overwrite in ./out/").exits(1).says("another run");
    first.finish().succeeds();
    assert!(work.output("out") == sorted(&input));
}

#[test]
fn of_runs_that_start_together_exactly_one_succeeds() {
    for _ in 0..10 {
        let work = Workdir::new();
        let names = ["a", "b", "c", "d"];
        names.iter().for_each(|name| _ = work.write(name, format!("{name}\n")));
        let jobs = names.map(|name| {
            work.command(&["run", "sort", name, "new/out"]).stderr(Stdio::null()).spawn().unwrap()
        });
        let succeeded = jobs.map(|mut job| job.wait().unwrap().success());
        let winners: String =
            names.iter().zip(succeeded).filter(|run| run.1).map(|run| format!("{}\n", run.0)).collect();
        assert_eq!((work.output("new/out"), work.list("new")), (winners, vec!["out".into()]));
    }
}

#[test]
fn overwrite_keeps_the_old_output_until_the_new_one_is_whole() {
    let work = Workdir::new();
    work.write("old", "old\n").write("new", "new\n").write("bad.gz", "not gzip");
    work.mr("run sort -D mapreduce.job.reduces=3 old out").succeeds();
    work.mr("run sort new out").exits(1).says("out already exists").says("--overwrite");
    work.mr("run sort --overwrite new bad.gz out").exits(1);
    for signal in [Signal::INT, Signal::KILL] {
        let job = Paused::start(&work, "run sort --overwrite /dev/stdin out", &lines(STARTING_BYTES));
        assert_eq!(work.output("out"), "old\n");
        job.kill(signal);
        assert_eq!(work.output("out"), "old\n");
    }
    work.mr("run sort --overwrite new out").succeeds();
    assert_eq!((work.output("out"), work.parts("out").len()), ("new\n".into(), 1));
    assert_eq!(work.list("."), ["bad.gz", "new", "old", "out"]);
}

#[test]
fn overwrite_removes_no_input_and_nothing_that_no_job_wrote() {
    let work = Workdir::new();
    work.write("in", "a\n").write("mine/notes", "precious").mr("run sort in out").succeeds();
    work.sh("ln -s out link; ln -s out/part-r-00000 part; ln -s ../in out/.back; ln -s ../mine out/.mine")
        .succeeds();
    for paths in
        ["out out", "'out/part-*' ./out/", "link out", "out link", "part out", "out/.mine/notes out", "in in"]
    {
        work.mr(&format!("run sort --overwrite {paths}")).exits(1).says("would remove the input");
    }
    work.sh("$MR run sort --overwrite /dev/stdin out <out/part-r-00000")
        .exits(1)
        .says("would remove the input");
    for output in ["mine", "mine/notes"] {
        work.mr(&format!("run sort --overwrite in {output}")).exits(1).says("not a job's output");
    }
    work.mr("run sort --overwrite in .").exits(1);
    assert_eq!((work.output("out"), work.read("mine/notes")), ("a\n".into(), "precious".into()));

    work.write("in", "b\n").mr("run sort --overwrite out/../in link").succeeds();
    assert_eq!((work.output("out"), work.read("mine/notes")), ("b\n".into(), "precious".into()));
}

#[test]
fn five_thousand_files_need_few_descriptors() {
    let work = Workdir::new();
    (0..5000).for_each(|number| _ = work.write(format!("in/{number}"), "word\n"));
    work.sh("ulimit -n 64; $MR run wordcount --threads 64 in out").succeeds();
    assert_eq!(work.output("out"), "word\t5000\n");
}

#[test]
fn five_hundred_reducers_with_spills_need_few_descriptors() {
    let work = Workdir::new();
    let input = lines(SPILLING_BYTES);
    work.write("in", &input);
    let run =
        work.sh("ulimit -n 64; $MR run sort --threads 64 --memory 32m -D mapreduce.job.reduces=500 in out");
    assert!(run.succeeds().counter("Spilled Records") > 0);
    assert_eq!(work.parts("out").len(), 500);
    assert!(work.output("out") == sorted(&input));
}
