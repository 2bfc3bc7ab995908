//! JSON lines and arrays.

use crate::workdir::Workdir;

const EVENTS: &str = r#"{"id":9007199254740993,"kind":"view","user":{"id":1,"country":"NO"},"ms":5}
{"kind":"order","id":2,"user":{"country":"SE"},"ms":7.5,"tags":["a","b"]}
{"id":3,"kind":null,"user":null}
"#;
/// So that only the top of a file is sampled.
const SMALL_SAMPLE: &str = "-D mr.json.sample.bytes=1k";

fn numbered(count: usize) -> String {
    (0..count).map(|n| format!("{{\"n\":{n},\"user\":{{\"id\":{n}}},\"error\":null}}\n")).collect()
}

#[test]
fn every_way_to_save_the_records_gives_the_same_rows() {
    let dir = Workdir::new();
    let lines: Vec<_> = EVENTS.lines().collect();
    let pretty = |line: &&str| format!("{:#}\n", line.parse::<serde_json::Value>().unwrap());
    dir.write("e.jsonl", EVENTS).write("E.NDJSON", EVENTS.trim_end()).write("hive/000000_0", EVENTS);
    dir.write("windows.json", format!("\u{feff}{}", EVENTS.replace('\n', "\r\n\r\n")));
    dir.write("array.json", format!("[\n  {}\n]\n", lines.join(",\n  ")));
    dir.write("jq.json", lines.iter().map(pretty).collect::<String>()).write("joined.json", lines.concat());
    dir.sh("gzip -k e.jsonl array.json").succeeds();
    for path in "e.jsonl E.NDJSON hive windows.json array.json jq.json joined.json e.jsonl.gz array.json.gz"
        .split(' ')
    {
        let rows = dir.answer_rows("", &format!("SELECT id, kind, ms FROM '{path}' ORDER BY id"));
        assert_eq!(rows, "2,order,7.5 3,, 9007199254740993,view,5.0", "{path}");
    }
    dir.sh("cat e.jsonl | $MR sql -q \"SELECT SUM(id) FROM '-'\"").succeeds().prints("9007199254740998");
}

#[test]
fn files_are_matched_by_key_and_types_hold_every_value() {
    let dir = Workdir::new();
    dir.write("t/a.json", r#"{"id":18446744073709551615,"v":1,"x":NaN}"#).write("t/empty.json", "");
    dir.write("t/b.json", r#"{"V":{"a":[1]},"ID":-1,"ok":true}"#);
    assert_eq!(
        dir.answer_rows("", "SELECT id, v, ok FROM 't/*.json'"),
        r#"18446744073709551615,1, -1,"{""a"":[1]}",true"#
    );
}

#[test]
fn a_broken_line_is_a_bad_record_with_its_line() {
    let dir = Workdir::new();
    let broken = [
        "{\"n\":1,",
        "{\"n\":1,\"unread\":tru}",
        "[1]",
        "{\"n\":1} x",
        &format!("{{\"a\":{}", "[".repeat(200)),
    ];
    for line in broken {
        dir.write("t.jsonl", format!("{}{line}\n{}", numbered(500), numbered(2)));
        let options = "-D mapreduce.input.fileinputformat.split.maxsize=1000";
        dir.ask(options, "SELECT SUM(n) FROM 't.jsonl'")
            .exits(1)
            .says("t.jsonl:501: bad record: not valid JSON");
        let run = dir.ask("-D mr.bad.records.max=1", "SELECT COUNT(*) FROM 't.jsonl'");
        run.succeeds().prints("502").says("t.jsonl:501");
    }
}

#[test]
fn a_file_with_no_valid_record_is_refused_for_that() {
    let run =
        Workdir::new().write("t.json", "\n// export\n[{\n\"a\": 1\n}]").ask("", "SELECT a FROM 't.json'");
    run.exits(1).says("t.json:2: not valid JSON: expected a value at `// export`");
}

#[test]
fn numbers_in_quotes_work_as_numbers() {
    let dir = Workdir::new();
    dir.write("t.jsonl", "{\"n\":\"9\"}\n{\"n\":10}\n{\"n\":\"011\"}\n");
    assert_eq!(dir.answer_rows("", "SELECT n FROM 't.jsonl' WHERE n > 9"), "10 011");
    dir.write("late.jsonl", numbered(3001) + "{\"n\":\"-5\"}\n" + &numbered(40));
    assert_eq!(dir.answer_rows(SMALL_SAMPLE, "SELECT MIN(n) FROM 'late.jsonl'"), "-5");
}

#[test]
fn an_array_that_is_cut_short_fails() {
    let dir = Workdir::new();
    for text in ["[{\"a\":1},\n{\"a\":2}", "[{\"a\":1},\n{\"a\":2},", "[{\"a\":1},\n{\"a\""] {
        let run = dir.write("t.json", text).ask("-D mr.bad.records.max=9", "SELECT COUNT(*) FROM 't.json'");
        run.exits(1).says("t.json:2").says("cut short");
    }
}

#[test]
fn a_key_that_the_samples_lacked_is_found() {
    let dir = Workdir::new();
    let late = "{\"n\":-1,\"late\":12,\"error\":{\"code\":7}}\n";
    dir.write("t.jsonl", numbered(3001) + late + &numbered(40));
    assert_eq!(dir.answer_rows(SMALL_SAMPLE, "SELECT SUM(late) FROM 't.jsonl'"), "12");
    assert_eq!(
        dir.answer_rows(SMALL_SAMPLE, "SELECT * FROM 't.jsonl' WHERE n < 0"),
        r#"-1,,"{""code"":7}",12"#
    );
    dir.ask(SMALL_SAMPLE, "SELECT never FROM 't.jsonl'").exits(2).says("there is no column never");
}

#[test]
fn members_are_found_at_any_depth_and_however_late() {
    let dir = Workdir::new();
    let late = "{\"n\":-1,\"user\":{\"id\":5,\"n\":{\"id\":6}},\"error\":{\"code\":7}}\n";
    dir.write("t.jsonl", numbered(3001) + late + &numbered(40));
    assert_eq!(
        dir.answer_rows(SMALL_SAMPLE, "SELECT t.user.id, t.user.n.id FROM 't.jsonl' t WHERE n < 0"),
        "5,6"
    );
    assert_eq!(dir.answer_rows(SMALL_SAMPLE, "SELECT MAX(error.code) FROM 't.jsonl'"), "7");
    dir.ask(SMALL_SAMPLE, "SELECT t.user.never FROM 't.jsonl' t").exits(2).says("has no member never");
}

#[test]
fn only_the_members_that_a_query_reads_must_fit_their_types() {
    let dir = Workdir::new();
    let line = |b: &str| format!("{{\"u\":{{\"a\":1,\"b\":{b}}}}}\n");
    dir.write("t.jsonl", line("2").repeat(3001) + &line("[]") + &line("2").repeat(40));
    assert_eq!(dir.answer_rows(SMALL_SAMPLE, "SELECT SUM(u.a) FROM 't.jsonl' WHERE u.a > 0"), "3042");
    dir.ask(SMALL_SAMPLE, "SELECT u FROM 't.jsonl' WHERE u.a > 0")
        .exits(1)
        .says("t.jsonl:3002")
        .says("u.b:text");
}

#[test]
fn a_late_value_of_another_type_stops_the_query_and_names_the_remedy() {
    let dir = Workdir::new();
    dir.write("t.jsonl", numbered(3001) + "{\"n\":0.5,\"user\":{\"id\":\"x\"}}\n" + &numbered(40));
    let run = dir.ask(SMALL_SAMPLE, "SELECT SUM(n) FROM 't.jsonl'").exits(1);
    run.says("t.jsonl:3002: bad record: 0.5 does not fit the integer column n: -D sql.types=n:float");
    let typed = format!("{SMALL_SAMPLE} -D sql.types=n:float,user.id:text");
    assert_eq!(
        dir.answer_rows(&typed, "SELECT t.user FROM 't.jsonl' t WHERE n = 0.5"),
        r#""{""id"":""x""}""#
    );
}

#[test]
fn limits_are_refused_by_name() {
    let dir = Workdir::new();
    let keys: Vec<_> = (0..10_001).map(|key| format!("\"k{key}\":0")).collect();
    dir.write("wide.json", format!("{{{}}}", keys.join(",")));
    dir.ask("", "SELECT COUNT(*) FROM 'wide.json'").exits(1).says("more than 10000 different keys");
    dir.write("map.json", format!("{{\"m\":{{{}}}}}", keys.join(",")));
    dir.ask("", "DESCRIBE 'map.json'").succeeds().prints("m,text");
    dir.write("list.json", format!("{{\"l\":[{}0]}}", "0,".repeat(40_000)));
    dir.ask("-D mr.record.max.bytes=100k", "SELECT l FROM 'list.json'")
        .exits(1)
        .says(":1: its lists hold more than");
}

#[test]
fn jobs_on_lines_read_json_as_lines() {
    let dir = Workdir::new();
    dir.write("t.jsonl", "{\"b\":1}\nbroken\n").mr("run sort t.jsonl out").succeeds();
    assert_eq!(dir.output("out"), "broken\n{\"b\":1}\n");
}

#[test]
fn keys_of_one_object_that_differ_in_letter_case_are_two_columns() {
    let dir = Workdir::new();
    assert_eq!(dir.write("t.json", r#"{"e":1,"E":2}"#).answer_rows("", "SELECT E - e FROM 't.json'"), "1");
}

#[test]
fn a_value_that_the_samples_had_only_as_null_or_an_empty_list_gets_its_type() {
    let dir = Workdir::new();
    for (usual, late) in [
        ("null", "7"),
        ("[]", "[3]"),
        ("[[null]]", "[[true]]"),
        (r#"{"a":null}"#, r#"{"a":1.5}"#),
        (r#"[{"a":null}]"#, r#"[{"a":1}]"#),
        (r#"[{"a":[]}]"#, r#"[{"a":[1]}]"#),
    ] {
        let line = |n: u32, value: &str| format!("{{\"n\":{n},\"v\":{value},\"unread\":0}}\n");
        dir.write("t.jsonl", line(0, usual).repeat(3001) + &line(1, late) + &line(0, usual).repeat(40));
        let run = dir.ask(&format!("{SMALL_SAMPLE} --format json"), "SELECT v FROM 't.jsonl' WHERE n = 1");
        assert_eq!(run.succeeds().stdout, format!("{{\"v\":{late}}}\n"));
    }
}

#[test]
fn a_single_value_among_lists_is_warned_of_wherever_it_stands() {
    let lists = "{\"n\":1,\"tags\":[\"a\",\"b\"]}\n".repeat(300);
    let single = "{\"n\":1,\"tags\":\"abc\"}\n";
    for file in [format!("{single}{lists}"), format!("{lists}{single}")] {
        let dir = Workdir::new();
        dir.write("t.jsonl", file);
        let longest = "sql 'SELECT MAX(LEN(tags)) FROM t'";
        dir.mr(longest).succeeds().says("tags has lists in some records");
        dir.mr(&format!("{longest} -D sql.types=tags:text")).succeeds().prints("\n9\n").never_says("warning");
        dir.mr("sql 'SELECT SUM(n) FROM t'").succeeds().never_says("warning");
    }
}
