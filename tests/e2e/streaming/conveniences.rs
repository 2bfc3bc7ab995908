//! Many small files, the short flags of a secondary sort, and advice on failures.

use crate::workdir::Workdir;

#[test]
fn small_files_can_share_a_mapper() {
    let work = Workdir::new();
    for file in 100..220 {
        work.write(format!("in/{file}"), "ab\ncd");
    }
    let job = "streaming -input in -output out --overwrite -mapper cat -reducer NONE";
    work.mr(job).succeeds().says("-inputformat CombineTextInputFormat -D stream.map.input.ignoreKey=true");

    let job = format!("{job} -inputformat org.apache.hadoop.mapred.lib.CombineTextInputFormat");
    work.mr(&job).succeeds().never_says("Advice");
    assert_eq!((work.parts("out").len(), work.output("out")), (1, "0\tab\n3\tcd\n".repeat(120)));
    let options = "-D stream.map.input.ignoreKey=true -D mapreduce.input.fileinputformat.split.maxsize=98";
    work.mr(&format!("{job} {options}")).succeeds();
    assert_eq!((work.parts("out").len(), work.output("out")), (6, "ab\t\ncd\t\n".repeat(120)));
}

#[test]
fn two_flags_make_a_secondary_sort() {
    let work = Workdir::new();
    work.write("in", "b\t9\tx\na\t9\ty\nb\t10\ty\na\t9\tx\nb\t2\tx\n");
    let job = "streaming -input in -output out -mapper cat -reducer 'cut -f 1-3' -numReduceTasks 2";
    work.mr(&format!("{job} --sort-by 1")).exits(1).says("--sort-by");
    work.mr(&format!("{job} --sort-by 2 -partitioner HashPartitioner"))
        .exits(1)
        .says("only one or the other");
    work.mr(&format!("{job} --group-by 1 --sort-by 2nr,3")).succeeds();
    let parts: Vec<_> = work.parts("out").into_values().collect();
    assert_eq!(parts, [&b"b\t10\ty\nb\t9\tx\nb\t2\tx\n"[..], b"a\t9\tx\na\t9\ty\n"]);
}

#[test]
fn the_advice_reruns_a_command_on_its_own_input() {
    let work = Workdir::new();
    work.write("my in", "one\ntwo\nthree\nbad\nfive\nsix\nseven\n");
    work.script("bin/check.sh", "#!/bin/sh\nawk '{ print } /bad/ { status = 3 } END { exit status }'\n");
    let job = "streaming -files bin/check.sh -input 'my in' -output out -D mapreduce.input.fileinputformat.split.maxsize=10";
    let failed = work.mr(&format!("{job} -mapper check.sh")).exits(1);
    let rerun = failed.stderr.lines().find_map(|line| line.split_once("To rerun it: ")).unwrap().1;
    assert_eq!(work.sh(rerun).exits(3).stdout, "bad\nfive\n");

    let failed = work.mr(&format!("{job} -reducer check.sh")).exits(1);
    let advice = failed.stderr.lines().find_map(|line| line.split_once("running the job with ")).unwrap().1;
    let (flag, rerun) = advice.split_once(", then: ").unwrap();
    work.sh(&format!("$MR {job} {flag} && {rerun}")).exits(3).prints("bad\t\nfive\t\none\t\n");
}

#[test]
fn a_grep_with_no_match_is_explained() {
    let work = Workdir::new();
    work.write("in", "x\n")
        .mr("streaming -input in -output out -mapper 'grep y'")
        .exits(1)
        .says("non.zero.exit");
}

#[test]
fn commands_find_what_they_do_under_hadoop() {
    let work = Workdir::new();
    work.write("in", "a\n").mr("streaming -input in -output out -mapper ./env -reducer NONE").succeeds();
    for name in [
        "user_name",
        "mapreduce_job_user_name",
        "fs_defaultFS",
        "mapreduce_job_queuename",
        "mapreduce_job_working_dir",
    ] {
        assert!(work.output("out").lines().any(|line| line.starts_with(&format!("{name}="))), "{name}");
    }
    let job = "streaming -input in -output other -mapper cat";
    work.mr(&format!("{job} -D stream.recordreader.class=my.Reader")).exits(1).says("my.Reader");
    work.mr(&format!("{job} -mapdebug x.sh")).succeeds().says("-mapdebug is ignored");
}

#[test]
fn an_ignored_sigchld_hides_no_status() {
    let work = Workdir::new();
    let ignoring = "python3 -c 'import os, signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN); \
        os.execv(sys.argv[1], sys.argv[1:])' $MR streaming -input in -output out";
    work.write("in", "a\n").sh(&format!("{ignoring} -mapper false")).exits(1).says("exited with status 1");
    work.sh(&format!("{ignoring} -mapper cat")).succeeds();
}

#[test]
fn a_trace_samples_every_input() {
    let work = Workdir::new();
    work.write("a/1", "a1\na2\n").write("a/2", "a3\n").write("b", "b1\nb2\n").write("c", "c1\nc2\n");
    let traced = work.mr("streaming --trace 1 -input a -input b,c -mapper cat").succeeds().stdout;
    let records: Vec<_> = traced.lines().filter_map(|line| line.trim().strip_prefix("record ")).collect();
    assert_eq!(records, ["1: a1", "1: b1", "1: c1"]);
}

#[test]
fn sort_by_reads_numbers_as_programs_print_them() {
    let work = Workdir::new();
    work.write("in", "a\t1e-05\na\t0.5\na\tinf\na\t+7\na\t-2E3\n");
    work.mr("streaming -input in -output out -mapper cat -reducer cat --sort-by 2nr")
        .succeeds()
        .never_says("warning");
    let output = work.output("out");
    let numbers: Vec<_> = output.split_whitespace().filter(|field| *field != "a").collect();
    assert_eq!(numbers, ["inf", "+7", "0.5", "1e-05", "-2E3"]);
}

#[test]
fn sort_by_warns_once_of_fields_that_are_no_numbers() {
    for (lines, shown) in
        [("a\t1,200\na\t9\na\t1,300\n", "`1,200`"), ("a\t$5\n", "`$5`"), ("a,5\n", "key `a,5`")]
    {
        let work = Workdir::new();
        let run = work
            .write("in", lines)
            .mr("streaming -input in -output out -mapper cat -reducer cat --sort-by 2n");
        assert_eq!(run.succeeds().says(shown).stderr.matches("expects a number").count(), 1);
    }
}
