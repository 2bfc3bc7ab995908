//! Jobs that succeed.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{has_java, jar, script, with_trials};
use crate::workdir::Workdir;

#[test]
fn a_jar_is_reported_as_any_job_is_and_tasks_print_on_stderr() {
    let Some(work) = with_trials() else { return };
    work.write("in/a", "b a b !print\n").write("in/b", "b\n");
    let run =
        jar(&work, "trials.jar Words in plain").succeeds().says("from a task").says("completed successfully");
    assert_eq!((run.stdout.as_str(), run.counter("Map output records")), ("from the driver\n", 4));
    assert_eq!(work.list("plain"), ["_SUCCESS", "part-r-00000"]);

    let run =
        jar(&work, "--json --report run.html --threads 1 --memory 200m trials.jar Words in out").succeeds();
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(work.output("out"), "a\t1\nb\t3\n");
    assert_eq!((&report["status"], &report["job"]), (&"succeeded".into(), &"words".into()));
    assert_eq!(report["parts"][0]["name"], "part-r-00000");
    assert_eq!(report["counters"]["Map-Reduce Framework"]["Reduce input groups"], 2);
    assert_eq!(report["stages"][0]["largest_keys"][0]["key"], "b");
    assert_eq!(report["memory_budget_bytes"], 200 << 20);
    assert!(work.read("run.html").contains("Map input records"));
}

#[test]
fn a_reducer_may_leave_its_thread_interrupted() {
    let Some(work) = with_trials() else { return };
    work.write("in", "!interrupt a b\n");
    jar(&work, "trials.jar Words in out").succeeds();
    assert_eq!(work.output("out"), "!interrupt\t1\na\t1\nb\t1\n");
}

#[test]
fn static_fields_are_a_tasks_own_unless_they_are_shared() {
    let Some(work) = with_trials() else { return };
    work.write("in/a", "x\n").write("in/b", "x\n").write("in/c", "x\n");
    let run = jar(&work, "trials.jar Words -D prefix=my- in own").succeeds();
    assert_eq!(run.says("Words.prefix").says("mr.java.share.statics=true").counter("earlier tasks"), 0);
    assert_eq!(work.output("own"), "x\t3\n");
    let run = jar(&work, "trials.jar Words -D prefix=my- -D mr.java.share.statics=true in shared").succeeds();
    assert_eq!(run.never_says("warning").counter("earlier tasks"), 3);
    assert_eq!(work.output("shared"), "my-x\t3\n");
    jar(&work, "trials.jar Words in unchanged").succeeds().never_says("warning");
}

#[test]
fn a_job_outlives_its_driver_and_finds_hdfs_under_a_listed_address() {
    let Some(work) = with_trials() else { return };
    work.write("words", "a\n");
    let job = "yarn jar trials.jar Words -D leave=true hdfs://namenode.invalid:9000/in /../out";
    let run = script(&work, &format!("hadoop fs -put words /in; {job}; hadoop fs -cat /out/part-r-00000"));
    assert_eq!(run.succeeds().stdout, "a\t1\n");
}

#[test]
fn chains_job_control_compression_and_total_order_work() {
    let Some(work) = with_trials() else { return };
    work.write("in/a", "D c B a\n").write("in/b", "A a\n");
    jar(&work, "trials.jar Pipeline in out").succeeds();
    assert_eq!(work.mr("fs -text out/part-r-00000.gz").stdout, "a\t303\nb\t101\n");
    assert_eq!(work.mr("fs -text out/part-r-00001.gz").stdout, "c\t101\nd\t101\n");
}

#[test]
fn a_users_order_holds_across_spills_and_merges_within_the_budget() {
    let Some(work) = with_trials() else { return };
    let mut random = fastrand::Rng::with_seed(1);
    let numbers: Vec<i64> = (0..600_000).map(|_| random.i64(-400_000..400_000)).collect();
    work.write("in", numbers.iter().map(|number| format!("{number}\n")).collect::<String>());
    let splits = "-D mapreduce.input.fileinputformat.split.maxsize=200000";
    let run = jar(&work, &format!("--json --memory 128m trials.jar Orders {splits} in out")).succeeds();
    let mut counts = BTreeMap::<_, u32>::new();
    numbers.iter().for_each(|number| *counts.entry(number).or_default() += 1);
    let expected: String =
        counts.iter().rev().map(|(number, count)| format!("{number}\t{count}\n")).collect();
    assert!(work.output("out") == expected);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(
        report["peak_memory_bytes"].as_u64().unwrap_or(0) < (128 + 64) << 20,
        "{}",
        report["peak_memory_bytes"]
    );
}

#[test]
fn lines_are_those_of_hadoops_reader_in_any_split() {
    let Some(work) = with_trials() else { return };
    work.write("short/ends", "\u{feff}a\r\nb\r\rc\td\n\n\r\né\x0b\r")
        .write("short/mark", "\u{feff}")
        .write("short/open", "x\ny");
    work.write("long", ["a".repeat((128 << 10) - 9), "b".repeat(700_000), "c".into()].join("\r\n"));
    for (input, split_bytes) in [("short", 1), ("long", 300_000)] {
        jar(&work, &format!("trials.jar Lines {input} {split_bytes}")).succeeds();
        let (own, hadoops) = (
            work.parts(&format!("TextInputFormat{split_bytes}")),
            work.parts(&format!("Hadoops{split_bytes}")),
        );
        assert!(own.len() > 1 && own == hadoops, "{input}");
    }
}

#[test]
fn classes_come_from_a_lib_folder_or_from_hadoop_classpath() {
    let Some(work) = with_trials() else { return };
    work.write("in/a", "a\n").write("in/b", "a\n").write("lib/trials.jar", work.bytes("trials.jar"));
    script(&work, "jar cfe outer.jar Words lib").succeeds();
    jar(&work, "outer.jar in nested").succeeds();
    let run = script(&work, "HADOOP_CLASSPATH=trials.jar hadoop Words -fs local in listed").succeeds();
    assert_eq!((work.output("nested"), work.output("listed")), ("a\t2\n".into(), "a\t2\n".into()));
    assert_eq!(run.counter("earlier tasks"), 0);
    // With an empty cache, Hadoop's jars can only be the job's own.
    script(&work, "cp $(hadoop classpath | tr : '\\n' | grep -E 'hadoop-client|4j|logging') lib; jar c0fe fat.jar Words lib").succeeds();
    work.sh("XDG_CACHE_HOME=$PWD/cache $MR jar -fs local fat.jar in fat").succeeds();
    assert_eq!(work.output("fat"), "a\t2\n");
}

#[test]
fn a_new_project_builds_and_passes_its_test() {
    if has_java() {
        let work = Workdir::new();
        script(&work, "$MR new --java counts; cd counts; ./test").succeeds().prints("passed");
    }
}

#[test]
fn streaming_takes_a_java_class_of_the_users() {
    let Some(work) = with_trials() else { return };
    work.write("in", "a\t1\nb\t2\na\t3\n").script("scripts/upper", "#!/bin/sh\ntr a-z A-Z\n");
    let flags = "-libjars trials.jar -files scripts/upper -input in -output out -mapper upper -reducer cat";
    work.mr(&format!("streaming {flags} -outputformat ByKey")).succeeds();
    assert_eq!(
        (work.read("out/A-part-00000"), work.read("out/B-part-00000")),
        ("A\t1\nA\t3\n".into(), "B\t2\n".into())
    );
}

#[test]
fn keys_that_tie_keep_their_input_order_in_any_budget() {
    let Some(work) = with_trials() else { return };
    let mut random = fastrand::Rng::with_seed(1);
    let mut line =
        |_| format!("{}{}\t{}\n", ["k", "K"][random.usize(..2)], random.u32(..30_000), random.u8(..3));
    let mut lines: Vec<_> = (0..200_000).map(&mut line).collect();
    work.write("in", lines.concat());
    lines.sort_by_cached_key(|line| line[..line.len() - 3].to_lowercase());
    for memory in ["128m", "1g"] {
        jar(&work, &format!("--memory {memory} trials.jar Ties in {memory}")).succeeds();
        assert!(work.output(memory) == lines.concat(), "{memory}");
    }
}

#[test]
fn a_jar_obeys_the_umask_and_reports_what_it_cannot_obey() {
    let Some(work) = with_trials() else { return };
    work.write("in/a/x.txt", "a\n").write("in/y.avro", "Obj\x01");
    let keys = "-D fs.permissions.umask-mode=077 -D mapreduce.map.env=A=1 -D mr.bad.records.max=1 -D mapreduce.job.reduce=2";
    jar(&work, &format!("trials.jar Words {keys} 'in/**/*.txt' out"))
        .succeeds()
        .says("mapreduce.map.env has no effect")
        .says("mr.bad.records.max has no effect")
        .says("did you mean mapreduce.job.reduces")
        .says("to a jar ** is *");
    work.sh("ls -ld out out/part-r-00000").succeeds().prints("drwx------").prints("-rw-------");
    jar(&work, "trials.jar Unruly -D 'input=in/**/*.txt' multiple").succeeds().says("to a jar ** is *");
    work.mr("run wordcount --format sequence in/a pairs").succeeds();
    jar(&work, "trials.jar Words pairs junk").succeeds().says("part-r-00000 is not text");
    jar(&work, "trials.jar Words -D mapreduce.job.encrypted-intermediate-data=true in/a refused")
        .exits(7)
        .says("not encrypted");
    jar(&work, "trials.jar Words in/y.avro refused").exits(1).says("y.avro is not text");
    work.assert_no_output("refused");
}

#[test]
fn files_left_open_are_whole_and_a_hidden_cache_folder_is_warned_of() {
    let Some(work) = with_trials() else { return };
    work.write("in/a", "a\n").write("model/a", "other\n");
    jar(&work, "trials.jar Careless").succeeds().says("the working folder has another in");
    assert_eq!((work.read("out/copy-m-00000"), work.read("note")), ("a\n".into(), "42".into()));
}

#[test]
fn a_mappers_threads_may_write_at_once() {
    let Some(work) = with_trials() else { return };
    work.write("in/a", "threads\n");
    work.sh("HADOOP_OPTS=-Djava.util.concurrent.ForkJoinPool.common.parallelism=4 $MR jar -fs local trials.jar Unruly out").succeeds();
    assert_eq!(work.output("out"), "k0\t100000\nk1\t100000\n");
    assert!(work.read("side") == "line\n".repeat(200_000));
}

#[test]
fn what_tasks_share_with_the_driver_is_warned_of_and_names_need_no_locale() {
    let Some(work) = with_trials() else { return };
    work.write("in/münchen", "scratch\n").write("in/b", "b\n");
    let options = "-D mapreduce.map.java.opts='-Xmx1g -Duser.timezone=UTC'";
    work.sh(&format!(
        "unset LC_ALL LC_CTYPE LANG; $MR jar -fs local --threads 2 trials.jar Unruly {options} out"
    ))
    .succeeds()
    .says("batch appeared in the working folder")
    .says("-Duser.timezone in mapreduce.map.java.opts has no effect");
}

#[test]
fn the_jobs_copy_of_a_library_comes_first_if_it_asks_for_that() {
    let Some(work) = with_trials() else { return };
    work.write("in/a", "codec\n")
        .write("Charsets.java", "package org.apache.commons.codec; public class Charsets { }");
    work.sh("javac -d . Charsets.java && jar uf trials.jar org").succeeds();
    jar(&work, "trials.jar Unruly theirs").succeeds();
    jar(&work, "trials.jar Unruly -D mapreduce.job.user.classpath.first=true own").succeeds();
    assert!(work.output("theirs").contains("commons-codec") && work.output("own").contains("trials.jar"));
}

#[test]
fn a_static_field_in_a_neighbouring_package_is_warned_of() {
    let Some(work) = with_trials() else { return };
    let mapper = "package etl.mapper; public class Filter extends org.apache.hadoop.mapreduce.Mapper<Object, Object, Object, Object> { \
                  public static int least; protected void setup(Context context) { System.err.println(least); } }";
    let driver = "package etl.driver; import org.apache.hadoop.fs.Path; import org.apache.hadoop.mapreduce.*; \
                  public class Main { public static void main(String[] args) throws Exception { \
                  etl.mapper.Filter.least = 5; Job job = Job.getInstance(); job.setMapperClass(etl.mapper.Filter.class); \
                  org.apache.hadoop.mapreduce.lib.input.FileInputFormat.addInputPath(job, new Path(\"in\")); \
                  org.apache.hadoop.mapreduce.lib.output.FileOutputFormat.setOutputPath(job, new Path(\"out\")); \
                  job.waitForCompletion(false); } }";
    work.write("Filter.java", mapper).write("Main.java", driver).write("in", "1\n");
    script(&work, "hadoop com.sun.tools.javac.Main -d . *.java; jar cf etl.jar etl").succeeds();
    jar(&work, "etl.jar etl.driver.Main").succeeds().says("etl.mapper.Filter.least");
}

#[test]
fn a_cached_files_local_path_opens_with_java_io() {
    let Some(work) = with_trials() else { return };
    work.write("in/a", "cached\n").write("lists/stop", "the\n");
    jar(&work, "trials.jar Unruly -files lists/stop out").succeeds();
    assert_eq!(work.output("out"), "the\t1\n");
}

#[test]
fn a_jars_limit_on_running_tasks_is_obeyed() {
    let Some(work) = with_trials() else { return };
    let job = "import java.nio.file.*; import org.apache.hadoop.mapreduce.*; \
               public class Alone extends Mapper<Object, Object, Object, Object> { \
               protected void setup(Context context) throws java.io.IOException, InterruptedException { \
               Path busy = Files.createDirectory(Path.of(\"busy\")); Thread.sleep(300); Files.delete(busy); } \
               public static void main(String[] args) throws Exception { \
               Job job = Job.getInstance(); job.setMapperClass(Alone.class); \
               job.getConfiguration().setInt(\"mapreduce.job.running.map.limit\", 1); \
               org.apache.hadoop.mapreduce.lib.input.FileInputFormat.addInputPaths(job, \"in\"); \
               org.apache.hadoop.mapreduce.lib.output.FileOutputFormat.setOutputPath(job, new org.apache.hadoop.fs.Path(\"out\")); \
               System.exit(job.waitForCompletion(false) ? 0 : 1); } }";
    work.write("Alone.java", job).write("in/a", "1\n").write("in/b", "2\n");
    script(&work, "hadoop com.sun.tools.javac.Main -d . Alone.java; jar cf alone.jar Alone.class").succeeds();
    jar(&work, "--threads 2 alone.jar Alone").succeeds();
    assert_eq!(work.output("out"), "0\t1\n0\t2\n");
}
