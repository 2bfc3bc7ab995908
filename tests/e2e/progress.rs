//! What standard error shows of a job: Hadoop's log, or a bar and a summary on a terminal, and advice.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use rustix::pty::{self, OpenptFlags};

use crate::workdir::Workdir;

/// A program whose standard error is a terminal.
struct OnTerminal {
    child: Child,
    terminal: File,
    shown: Vec<u8>,
}

impl OnTerminal {
    fn start(mut command: Command) -> Self {
        let terminal = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&terminal, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&terminal).and_then(|()| pty::unlockpt(&terminal)).unwrap();
        let name = pty::ptsname(&terminal, Vec::new()).unwrap().into_string().unwrap();
        let screen = File::options().write(true).open(name).unwrap();
        let child = command.env("TERM", "xterm").stdin(Stdio::piped()).stderr(screen).spawn().unwrap();
        Self { child, terminal: terminal.into(), shown: Vec::new() }
    }

    fn wait_for(&mut self, text: &str) {
        while !String::from_utf8_lossy(&self.shown).contains(text) {
            let mut byte = [0];
            self.terminal.read_exact(&mut byte).unwrap();
            self.shown.extend(byte);
        }
    }

    /// Closes the program's input, and gives all that it showed.
    fn finish(mut self) -> String {
        drop(self.child.stdin.take());
        // A terminal whose program has ended gives an error.
        let _ = self.terminal.read_to_end(&mut self.shown);
        let shown = String::from_utf8(self.shown).unwrap();
        assert!(self.child.wait().unwrap().success(), "{shown}");
        shown
    }
}

/// The messages of the log, without their dates and times.
fn messages(log: &str) -> Vec<&str> {
    log.lines().filter_map(|line| Some(line.split_once(" INFO mapreduce.Job: ")?.1)).collect()
}

#[test]
fn the_log_has_hadoops_lines_in_hadoops_order() {
    let dir = Workdir::new();
    dir.write("in", "a b\na\n");
    let run = dir.mr("run wordcount in out").succeeds().never_says("\x1b").never_says("Advice");
    let log = messages(&run.stderr);
    let id = log[0].strip_prefix("Running job: ").unwrap();
    assert!(id.starts_with("job_local") && id.ends_with("_0001"), "{id}");
    assert_eq!(log[1], " map 0% reduce 0%");
    let counters = format!("Counters: {}", run.stderr.matches("\n\t\t").count());
    let completed = format!("Job {id} completed successfully");
    assert_eq!(
        log[log.len() - 4..],
        [" map 100% reduce 100%", &completed, &counters, "Output directory: out"]
    );
    assert_eq!(run.stdout, "");
    assert_eq!(run.counter("Map output records"), 3);
    dir.mr("run wordcount -D mapreduce.job.reduces=0 in mapped").succeeds().says(" map 100% reduce 0%\n");
}

#[test]
fn the_log_of_a_failed_job_says_so_and_ends_with_the_cause() {
    let dir = Workdir::new();
    dir.write("in", "no scores\n");
    let run = dir.mr("run scores in out").exits(1).says("failed with state FAILED").says("Counters: ");
    run.never_says("completed").never_says("Output directory").says("\nerror: ");
}

#[test]
fn quiet_leaves_only_warnings_and_errors() {
    let dir = Workdir::new();
    dir.write("in", "a\n");
    assert_eq!(dir.mr("run wordcount --quiet in out").succeeds().stderr, "");
    assert_eq!(OnTerminal::start(dir.command(&["run", "wordcount", "-q", "in", "out2"])).finish(), "");
    assert!(dir.mr("run scores -q in out3").exits(1).stderr.starts_with("error: "));
}

#[test]
fn a_terminal_gets_a_bar_and_then_a_summary() {
    let dir = Workdir::new();
    let mut run = OnTerminal::start(dir.command(&["run", "wordcount", "/dev/stdin", "out"]));
    run.child.stdin.as_ref().unwrap().write_all(b"a b\na\nb\n").unwrap();
    run.wait_for("B/s");
    let shown = run.finish();
    for text in ["map", "3 records, 8 B", "2 records, 8 B", "out/part-r-00000", "\x1b[32m"] {
        assert!(shown.contains(text), "{shown:?} lacks {text:?}");
    }
    assert_eq!(shown.contains("peak memory"), cfg!(target_os = "linux"));
    assert!(!shown.contains("INFO"), "{shown}");
}

#[test]
fn no_color_takes_the_colours_away() {
    let dir = Workdir::new();
    dir.write("in", "a\n");
    let mut command = dir.command(&["run", "wordcount", "in", "out"]);
    command.env("NO_COLOR", "1");
    let shown = OnTerminal::start(command).finish();
    assert!(shown.contains("   Read  1 record, 2 B") && !shown.contains("\x1b[0m"), "{shown:?}");
}

#[test]
fn the_stand_in_for_hadoop_logs_even_on_a_terminal() {
    let dir = Workdir::new();
    dir.write("in", "a\n").sh("ln -s $MR hadoop").succeeds();
    let mut command = dir.program(dir.path("hadoop"));
    command.args("jar hadoop-streaming.jar -fs local -input in -output out -mapper cat".split(' '));
    assert!(OnTerminal::start(command).finish().contains("INFO mapreduce.Job: Running job: "));
}

#[test]
fn advice_names_a_reducer_with_most_of_the_data() {
    let dir = Workdir::new();
    dir.write("in", "heavy\n".repeat(150_000) + "a\nb\n");
    let run = dir.mr("run sort -D mapreduce.job.reduces=3 in out").succeeds();
    run.says("of 3 got 100% of the data, mostly the key \"heavy\"");
    dir.mr("run sort in one").succeeds().never_says("Advice");
}

#[test]
fn advice_names_an_input_that_cannot_be_split() {
    let dir = Workdir::new();
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    packer.write_all(format!("{}\n", "y".repeat(1000)).repeat(5000).as_bytes()).unwrap();
    dir.write("in.gz", packer.finish().unwrap());
    dir.mr("run wordcount --threads 2 in.gz out").succeeds().says("Advice: in.gz cannot be split");
    dir.mr("run wordcount --threads 1 in.gz alone").succeeds().never_says("Advice");
}

#[test]
fn advice_names_heavy_spilling() {
    let dir = Workdir::new();
    dir.write("in", (0..5000).map(|number| format!("{number:<9999}\n")).collect::<String>());
    dir.mr("run sort --memory 32m in out").succeeds().says("a larger --memory would spill less");
}
