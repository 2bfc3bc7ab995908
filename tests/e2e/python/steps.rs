//! Secondary sorts, several steps, and steps that repeat.

use super::{job, output, run};

#[test]
fn a_secondary_sort_orders_each_keys_values() {
    let code = "
SECONDARY_SORT = True
def mapper(line):
    name, score = line.split()
    yield (name, -int(score)), int(score)
def reducer(name, scores):
    yield name, list(scores)
";
    let work = job(code, "b 2\na 9\nab 1\na 10\nb 30\n");
    run(&work, "--verify").succeeds();
    assert_eq!(work.output("out"), "a\t[10, 9]\nab\t[1]\nb\t[30, 2]\n");
}

#[test]
fn a_secondary_sort_that_no_step_has_is_refused() {
    let code = "import mr\nSECONDARY_SORT = True\nSTEPS = [mr.Step(lambda line: [((line, 1), 1)])]\n";
    let work = job(code, "a\n");
    run(&work, "").says("give the step secondary_sort=True");
    work.assert_no_output("out");
}

const HALVING: &str = r"
import mr
def halve(key, number):
    mr.count('left', number > 1)
    yield key, number // 2
STEPS = [mr.Step(lambda line: [((line, b'\n\r\0\\n'), int(line))]), mr.Step(halve, ROUNDS), LAST]
";

#[test]
fn a_step_repeats_until_its_counter_is_zero_or_its_rounds_are_over() {
    let last = r"mr.Step(lambda key, number: [(key[0], (number, key[1] == b'\n\r\0\\n', mr.total('left')))])";
    let code = |rounds| HALVING.replace("ROUNDS", rounds).replace("LAST", last);
    assert_eq!(output(&code("until_zero='left'"), "20\n3\n"), "20\t0\tTrue\t0\n3\t0\tTrue\t0\n");
    assert_eq!(output(&code("rounds=2"), "20\n3\n"), "20\t5\tTrue\t1\n3\t0\tTrue\t1\n");
    assert_eq!(output(&code("rounds=3, until_zero='left'"), "20\n"), "20\t2\tTrue\t1\n");
}

#[test]
fn a_counter_that_the_first_round_never_counts_is_warned_of_once() {
    let code = |rounds| HALVING.replace("ROUNDS", rounds).replace("LAST", "mr.Step(), mr.Step()");
    let warning = "step 2 ran only once, as nothing counted its until_zero counter";
    let misspelt = run(&job(&code("until_zero='lfet'"), "20\n"), "").succeeds();
    assert_eq!(misspelt.stderr.matches(warning).count(), 1, "{}", misspelt.stderr);
    run(&job(&code("until_zero='left'"), "1\n"), "").succeeds().never_says(warning);
}

#[test]
fn the_last_step_can_repeat_too() {
    let code = HALVING
        .replace("ROUNDS", "until_zero='left'")
        .replace("LAST", "")
        .replace(r"(line, b'\n\r\0\\n')", "line");
    let work = job(&code, "5\n");
    run(&work, "--report page.html").succeeds();
    assert_eq!(work.output("out"), "5\t0\n");
    assert!(work.read("page.html").contains("step 2, round 3"));
}

#[test]
fn a_round_frees_the_disk_of_the_one_before() {
    let code = "
import glob, mr
def look(key, most):
    yield key, max(most, len(glob.glob('.out*/**/_stage-*/part*', recursive=True)))
STEPS = [mr.Step(lambda line: [(line, 0)]), mr.Step(look, rounds=6)]
";
    assert_eq!(output(code, "a\n"), "a\t1\n");
}

#[test]
fn mappers_and_reducers_get_their_own_variables() {
    let code = "import os\ndef mapper(line): yield os.environ['A'], 1\ndef reducer(key, _): yield key, os.environ['A']\n";
    let work = job(code, "x\n");
    run(&work, "-D mapred.child.env=A=map -D mapreduce.reduce.env.A=reduce").succeeds().never_says("warning");
    assert_eq!(work.output("out"), "map\treduce\n");
}

#[test]
fn a_package_needs_no_init_file() {
    let work = job("from lib import util\ndef mapper(line): yield line, util.twice(3)\n", "a\n");
    run(work.write("lib/util.py", "def twice(n): return 2 * n\n"), "").succeeds();
    assert_eq!(work.output("out"), "a\t6\n");
}

#[test]
fn exit_handlers_run_at_the_end_of_each_task() {
    let code = "import atexit, mr\nseen = []\natexit.register(lambda: mr.count('seen', len(seen)))\n\
                def mapper(line): seen.append(line)\n";
    assert_eq!(run(&job(code, "a\nb\n"), "").succeeds().counter("seen"), 2);
}

#[test]
fn no_task_sees_what_an_earlier_one_left() {
    let code = "import sys\nsys.path.append('lib')\nimport tally\n\
                def mapper(line): tally.seen.append(line)\ndef mapper_cleanup(): yield 'n', len(tally.seen)\n\
                def reducer(key, counts): yield key, sum(counts)\n";
    let work = job(code, "a\n".repeat(9));
    work.write("lib/tally.py", "seen = []\n");
    run(&work, "--threads 1 -D mapreduce.input.fileinputformat.split.maxsize=4").succeeds();
    assert_eq!(work.output("out"), "n\t9\n");
    let early = "import mr\ndef mapper_setup(): mr.input_file()\ndef mapper(line): pass\n";
    run(&job(early, "a\n"), "").exits(1).says("a task may read several files");
}

#[test]
fn a_large_input_gives_what_a_small_one_does_or_fails() {
    let lines = "a\n".repeat(100_000);
    let members = "import enum\nclass Kind(str, enum.Enum): A = 'a'\ndef mapper(line): yield Kind(line), 1\n\
                   def combiner(key, ones): yield key, sum(ones)\ndef reducer(key, ones): yield key.name, sum(ones)\n";
    assert_eq!(output(members, &lines), "A\t100000\n");
    let late = "kept = []\ndef mapper(line): yield line, 1\ndef reducer(key, ones): kept.append(ones)\n\
                def reducer_cleanup(): yield 'n', sum(kept[0])\n";
    run(&job(late, &lines), "").exits(1).says("keep list(values)");
}

#[test]
fn a_file_that_a_job_leaves_open_is_whole() {
    let work = job("class Log: file = open('side', 'a')\ndef mapper(line): Log.file.write(line)\n", "a\nb\n");
    run(&work, "").succeeds();
    assert_eq!(work.read("side"), "ab");
}

#[test]
fn exit_handlers_can_be_withdrawn_and_fail_nothing() {
    let code = "import atexit, mr\ndef note(): mr.count('ran')\natexit.register(note)\natexit.unregister(note)\n\
                atexit.register(lambda: 1 / 0)\ndef mapper(line): mr.count('ran')\n";
    assert_eq!(run(&job(code, "a\n"), "").succeeds().says("ZeroDivisionError").counter("ran"), 1);
}

#[test]
fn a_setting_is_found_under_its_old_name_too() {
    let work = job("import mr\ndef mapper(line): yield line, mr.setting('mapred.job.name')\n", "a\n");
    run(&work, "-D mapred.job.name=old").succeeds();
    assert_eq!(work.output("out"), "a\told\n");
}

#[test]
fn a_job_with_a_compiled_module_of_its_own_gets_a_new_process_for_each_task() {
    let code = "import os, fast\ndef mapper(line): yield os.getpid(), 1\ndef reducer(key, ones): yield None, sum(ones)\n";
    let work = job(code, "a\nb\n");
    work.write("fast/__init__.py", "__file__ = __path__[0] + '/__init__.so'\n");
    run(&work, "--threads 1 -D mapreduce.input.fileinputformat.split.maxsize=1").succeeds();
    assert_eq!(work.output("out"), "1\n1\n");
}
