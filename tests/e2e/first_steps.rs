//! What a new user runs first: `flights`, `new`, `completions` and `man`. `scripts/install-test` builds the crate.

use std::collections::BTreeSet;
use std::process::Command;

use crate::workdir::{Run, Workdir, testdata};

#[test]
fn made_up_flights_have_the_size_asked_for_and_fit_the_jobs() {
    let dir = Workdir::new();
    dir.mr("flights 200k in/flights.csv").succeeds();
    assert!((200 << 10..201 << 10).contains(&dir.bytes("in/flights.csv").len()));
    dir.mr("run where -D map.where.delay=100 in late").succeeds();
    assert!(dir.output("late").contains(",B\n"));
    dir.mr("run aggregate in months").succeeds();
    assert_eq!(dir.output("months").lines().count(), 12);
}

#[test]
fn flights_depend_on_size_and_seed_alone() {
    let dir = Workdir::new();
    let printed = dir.mr("flights 100k").succeeds().stdout;
    assert!(printed == std::fs::read_to_string(testdata("flights.csv")).unwrap());
    assert!(printed != dir.mr("flights 100k --seed 2").succeeds().stdout);
    dir.mr("flights 100k packed.csv.gz").succeeds();
    assert!(printed == dir.sh("gzip -dc packed.csv.gz").succeeds().stdout);
}

#[test]
fn flights_replace_no_file_and_end_quietly_in_a_pipe() {
    let dir = Workdir::new();
    dir.write("mine.csv", "mine\n").mr("flights 1k mine.csv").exits(1).says("already exists");
    assert_eq!(dir.read("mine.csv"), "mine\n");
    assert_eq!(dir.sh("$MR flights 1t | head -n 1").succeeds().prints("Year,Month").stderr, "");
}

#[test]
fn new_makes_a_crate_of_the_engine_alone_that_can_be_moved() {
    let dir = Workdir::new();
    dir.mr("new jobs/my-job").succeeds().prints("cd jobs/my-job");
    assert!(dir.read("jobs/my-job/src/main.rs").contains("#[test]"));
    std::fs::rename(dir.path("jobs/my-job"), dir.path("moved")).unwrap();
    assert!(!dir.read("moved/Cargo.toml").contains(env!("CARGO_MANIFEST_DIR")));

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--offline", "--prefix", "none"]).current_dir(dir.path("moved"));
    let tree = Run::of(&mut cargo).succeeds().prints("my-job v0.1.0").prints("/moved/vendor/mr)").stdout;
    let packages: BTreeSet<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    for optional in ["sqlparser", "hdfs-native", "rusqlite", "parquet", "rustls"] {
        assert!(!packages.contains(optional), "{tree}");
    }
}

#[test]
fn new_can_point_at_the_library_in_place_of_a_copy() {
    let (dir, library) = (Workdir::new(), env!("CARGO_MANIFEST_DIR"));
    dir.run(&["new", "job", "--mr-path", library]).succeeds();
    assert!(dir.read("job/Cargo.toml").contains(library) && !dir.exists("job/vendor"));
}

#[test]
fn new_refuses_what_would_not_build_or_would_replace_files() {
    let dir = Workdir::new();
    dir.write("taken/notes", "");
    dir.mr("new taken").exits(1).says("already exists");
    dir.mr("new 1st").exits(2).says("cannot name a crate");
    dir.mr("new job --mr-path taken").exits(2).says("does not hold mr's source");
    assert_eq!(dir.list("."), ["taken"]);
    assert_eq!(dir.list("taken"), ["notes"]);
}

#[test]
fn bash_completes_commands_jobs_and_options() {
    let dir = Workdir::new();
    dir.write("mr.bash", dir.mr("completions bash").succeeds().stdout);
    for (words, expected) in [
        ("mr fli", "flights"),
        ("mr run wordc", "wordcount"),
        ("mr help ke", "keys"),
        ("mr run sort --thr", "--threads"),
    ] {
        let script = r#"source mr.bash; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _mr mr "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
        let run = dir.write("try", script).sh(&format!("bash try {words}"));
        assert_eq!(run.succeeds().stdout.trim(), expected);
    }
    dir.mr("completions zsh").succeeds().prints("#compdef mr");
}

#[test]
fn the_man_page_has_commands_options_jobs_and_keys() {
    Workdir::new()
        .mr("man")
        .succeeds()
        .prints(".TH mr 1")
        .prints("\"MR RUN\"")
        .prints("\"MR FS\"")
        .prints(r"\-\-threads")
        .prints(".SS wordcount")
        .prints("mapreduce.job.reduces (default 1)");
}
