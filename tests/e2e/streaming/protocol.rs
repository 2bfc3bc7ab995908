//! What commands read, write and find in their environment.

use super::{many_lines, result, stream, with_input};

#[test]
fn each_separator_applies_at_its_own_place() {
    let work = with_input("b,2,x\na,1\nc\n");
    let flags = "-inputformat KeyValueTextInputFormat -D key.value.separator.in.input.line=, \
                 -D stream.map.input.field.separator=:: -D stream.map.output.field.separator=:: \
                 -D stream.reduce.input.field.separator=, -D stream.reduce.output.field.separator=, \
                 -D stream.num.reduce.output.key.fields=2 -D mapred.textoutputformat.separator=+ \
                 -mapper cat -reducer cat";
    assert_eq!(result(&work, flags), "a,1+\nb,2+x\nc,+\n");
}

#[test]
fn any_line_end_ends_a_line_of_output() {
    let work = with_input("x\n");
    assert_eq!(
        result(&work, r#"-mapper 'printf "c\r\nb\ra\n\nd"' -reducer NONE"#),
        "c\t\nb\t\na\t\n\t\nd\t\n"
    );
}

#[test]
fn a_command_finds_its_task_in_the_environment() {
    let work = with_input("a\n");
    work.script("env.sh", "#!/bin/sh\ncat >/dev/null\nenv\n");
    let flags =
        "-D my.key-1=x -D mapred.reduce.tasks=0 -D my.home='${my.key-1}/y' -cmdenv 'CUT=a b' -mapper env.sh";
    let map = result(&work, flags).replace('\t', "");
    let file = work.path("in/a.txt").canonicalize().unwrap();
    let value = |text: &str, name: &str| {
        text.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    };
    for (new, old, expected) in [
        ("mapreduce_map_input_file", "map_input_file", format!("file:{}", file.display()).as_str()),
        ("mapreduce_map_input_start", "map_input_start", "0"),
        ("mapreduce_map_input_length", "map_input_length", "2"),
        ("mapreduce_task_partition", "mapred_task_partition", "0"),
        ("mapreduce_task_ismap", "mapred_task_is_map", "true"),
        ("mapreduce_task_id", "mapred_tip_id", "_m_000000"),
        ("mapreduce_task_attempt_id", "mapred_task_id", "_m_000000_0"),
        ("mapreduce_job_id", "mapred_job_id", "_0001"),
        ("mapreduce_task_timeout", "mapred_task_timeout", "600000"),
        ("mapreduce_task_output_dir", "mapred_work_output_dir", ""),
    ] {
        assert!(value(&map, new).is_some_and(|value| value.ends_with(expected)), "{new} in {map}");
        assert_eq!(value(&map, old), value(&map, new));
    }
    let own = [("my_key_1", "x"), ("my_home", "x/y"), ("CUT", "a")];
    for (name, expected) in
        own.into_iter().chain([("mapreduce_job_reduces", "0"), ("mapreduce_job_maps", "1")])
    {
        assert_eq!(value(&map, name).as_deref(), Some(expected), "{name}");
    }
    assert_eq!(value(&map, "mapred_reduce_tasks"), None);

    let reduce = result(&work, "-mapper cat -reducer env.sh").replace('\t', "");
    assert_eq!(value(&reduce, "mapreduce_task_ismap").as_deref(), Some("false"));
    assert_eq!(value(&reduce, "mapreduce_job_reduces").as_deref(), Some("1"));
    assert_eq!(value(&reduce, "mapreduce_map_input_file"), None);
}

#[test]
fn each_kind_of_task_gets_its_own_variables() {
    let work = with_input("a\n");
    work.script("tools/show", "#!/bin/sh\ncat\necho $mapreduce_task_ismap $A $B $C\n");
    let flags = "-D mapred.child.env=A=child -D 'mapreduce.reduce.env=A=1, B=2,PATH=$PWD/tools:$PATH' \
                 -D mapreduce.reduce.env.C=x,y -cmdenv B=3 -files tools -mapper tools/show -reducer show";
    assert_eq!(result(&work, flags), "a\t\ntrue child 3\t\nfalse 1 3 x,y\t\n");
}

#[test]
fn a_sites_variables_yield_to_all_others() {
    let work = with_input("a\n");
    work.script("show", "#!/bin/sh\ncat\necho $A $B\n");
    let flags = "-D mapreduce.admin.user.env=A=1,B=2,PATH=/nowhere -D mapreduce.map.env=B=3 \
                 -files show -mapper show -reducer NONE";
    assert_eq!(result(&work, flags), "a\t\n1 3\t\n");
}

#[test]
fn a_child_that_has_only_stderr_may_still_count() {
    let work = with_input("a\n");
    work.script("late", "#!/bin/sh\n(sleep 0.2; echo reporter:counter:G,late,5 >&2) > /dev/null &\ncat\n");
    assert_eq!(work.mr("streaming -input in -output out -mapper ./late").succeeds().counter("late"), 5);
}

#[test]
fn a_command_is_not_expanded_as_settings_are() {
    let work = with_input("a\n");
    assert_eq!(result(&work, "-D x=1 -mapper 'echo ${x} 100%+' -reducer NONE"), "${x} 100%+\t\n");
}

#[test]
fn reporter_lines_are_obeyed_and_others_passed_on() {
    let work = with_input("a\n");
    let lines = "reporter:counter:g,seen,5 reporter:counter:g,seen,-1 reporter:counter:g,bad reporter:status:busy plain";
    work.script("m.sh", format!("#!/bin/sh\nprintf '%s\\n' {lines} >&2\ncat\n"));
    let run = stream(&work, "-mapper m.sh -combiner m.sh -reducer m.sh").succeeds();
    assert_eq!(run.counter("seen"), 12);
    assert_eq!(run.stderr.lines().filter(|line| *line == "plain").count(), 3);
    run.says("ignored the line reporter:counter:g,bad").never_says("busy");
}

#[test]
fn a_process_sees_one_split_or_one_whole_partition_in_order() {
    let work = with_input(many_lines());
    work.write("in/empty.txt", "").write("in/z.txt", "z\n");
    let counts = result(&work, "-D mapred.max.split.size=1020000 -mapper 'wc -l' -reducer NONE");
    assert_eq!(counts, "15001\t\n14999\t\n0\t\n1\t\n");
    let sorted = result(&work, "-D mapred.max.split.size=100000 -mapper tac -reducer cat --memory 32m");
    assert!(sorted == many_lines() + "z\t\n");
    assert_eq!(result(&work, "-mapper cat -reducer 'wc -l'"), "30001\t\n");
}

#[test]
fn a_combiner_keeps_a_key_of_several_fields_in_order() {
    let work = with_input("a\t2\tx\n");
    work.write("in/b.txt", "a\t1\ty\n");
    let flags = "-D stream.num.map.output.key.fields=2 -mapper cat -combiner cat -reducer cat";
    assert_eq!(result(&work, flags), "a\t1\ty\na\t2\tx\n");
}

#[test]
fn keys_that_tie_keep_their_own_text() {
    let work = with_input("b\t1\na\t1\nb\t1\nc\t0\n");
    let flags = "-D stream.num.map.output.key.fields=2 -D mapred.text.key.comparator.options=-k2,2n \
                 -D mapred.output.key.comparator.class=KeyFieldBasedComparator -mapper cat -reducer 'cut -f 1'";
    assert_eq!(result(&work, flags), "c\t\na\t\nb\t\nb\t\n");
}

#[test]
fn the_identity_classes_need_no_command() {
    let work = with_input("b\t1\na\n");
    let [mapper, reducer] =
        ["Mapper", "Reducer"].map(|role| format!("org.apache.hadoop.mapred.lib.Identity{role}"));
    for flags in [
        String::new(),
        format!("-mapper {mapper} -reducer cat"),
        format!(
            "-mapper {mapper} -combiner {reducer} -reducer {reducer} -inputformat KeyValueTextInputFormat"
        ),
    ] {
        assert_eq!(result(&work, &flags), "a\t\nb\t1\n", "{flags}");
    }
    assert_eq!(result(&work, "-D stream.map.input.ignoreKey=false -reducer NONE"), "0\tb\t1\n4\ta\n");
}

#[test]
fn aggregate_merges_across_tasks() {
    let lines = "LongValueSum:s\t+2\nUniqValueCount:u\tx\nUniqValueCount:u\t\nValueHistogram:h\ta\t2\n\
                 ValueHistogram:h\tb\nDoubleValueSum:d\t 5e9\nStringValueMax:m\t😀\nStringValueMax:m\t～\n\
                 LongValueMin:a:b\t-7\n";
    let work = with_input(lines);
    work.write("in/b.txt", lines).write("in/c.txt", "UniqValueCount:u\ty\nDoubleValueSum:d\t5e9d\n");
    let expected = "d\t1.5E10\na:b\t-7\ns\t4\nm\t～\nu\t3\nh\t2\t2\t4\t4\t3.0\t1.0\n";
    assert_eq!(result(&work, "-mapper cat -reducer aggregate"), expected);
}

#[test]
fn aggregate_names_the_line_that_it_cannot_use() {
    for (lines, reason) in [
        ("word\t1\n", "LongValueSum, LongValueMax"),
        ("LongValueSum:x\t1.5\n", r"LongValueSum:x\t1.5"),
        ("LongValueSum:x\t9223372036854775807\nLongValueSum:x\t1\n", "does not fit 64 bits"),
    ] {
        let work = with_input(lines);
        stream(&work, "-mapper cat -reducer aggregate").exits(1).says(reason);
        work.assert_no_output("out");
    }
}
