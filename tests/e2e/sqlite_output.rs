//! A SQLite table as a job's output.

use mr::{Binary, Job, Lines, TextOutput};
use rusqlite::Connection;
use rusqlite::types::Value::{self, Blob, Integer, Null, Real, Text};

use crate::formats::{mapper, run_job};
use crate::workdir::Workdir;

const FORMAT: &str = "mapreduce.job.outputformat.class";
const SQLITE: &str = "-D mapreduce.job.outputformat.class=sqlite";

/// Checks the output's files and its one table's definition, and gives the rows.
#[track_caller]
fn rows(work: &Workdir, output: &str, definition: &str) -> Vec<Vec<Value>> {
    assert_eq!(work.list(output), ["_SUCCESS", "output.sqlite"]);
    let database = Connection::open(work.path(output).join("output.sqlite")).unwrap();
    let (name, sql): (String, String) =
        database.query_one("SELECT name, sql FROM sqlite_schema", (), |row| row.try_into()).unwrap();
    assert_eq!(sql, format!("CREATE TABLE {definition}"));
    let mut select = database.prepare(&format!("SELECT * FROM [{name}]")).unwrap();
    let width = select.column_count();
    let rows = select.query_map((), |row| (0..width).map(|column| row.get(column)).collect());
    rows.unwrap().map(Result::unwrap).collect()
}

fn text(text: &str) -> Value {
    Text(text.into())
}

#[test]
fn the_rows_of_all_reducers_go_into_one_table_in_order() {
    let work = Workdir::new();
    let lines: Vec<_> = (0..3000).map(|number| format!("{number:04}")).collect();
    work.write("in", lines.join("\n")).write("none", "");
    work.mr(&format!("run sort {SQLITE} -D mapreduce.job.reduces=12 in out")).succeeds();
    let expected: Vec<_> = lines.iter().map(|line| [text(line)]).collect();
    assert_eq!(rows(&work, "out", r#""output" ("key" TEXT)"#), expected);

    work.mr(&format!("run wordcount --overwrite {SQLITE} none out")).succeeds();
    assert!(rows(&work, "out", r#""output" ("key" TEXT, "value" INTEGER)"#).is_empty());
}

#[test]
fn names_and_values_are_never_taken_for_sql() {
    let work = Workdir::new();
    work.write("in", b"');DROP/**/TABLE/**/t;-- caf\xe9 caf\xe9\n");
    let names = r#"-D 'mr.sqlite.table=t"; DROP' -D 'mr.sqlite.columns=the "word", order'"#;
    work.mr(&format!("run wordcount {SQLITE} {names} in './file:out?mode=memory'")).succeeds();
    assert_eq!(
        rows(&work, "file:out?mode=memory", r#""t""; DROP" ("the ""word""" TEXT, "order" INTEGER)"#),
        [[text("');DROP/**/TABLE/**/t;--"), Integer(1)], [Blob(b"caf\xe9".into()), Integer(2)]]
    );
}

#[test]
fn a_table_that_cannot_be_made_is_refused_before_any_work() {
    let work = Workdir::new();
    work.write("in", "a\n");
    for (setting, cause) in [
        ("mr.sqlite.columns=word", r#"is not 2 names, as in "key,value""#),
        ("mr.sqlite.columns=a,A", "duplicate column name"),
        ("mr.sqlite.table=sqlite_x", "reserved"),
        ("mapreduce.output.fileoutputformat.compress=true", "cannot be compressed"),
    ] {
        work.mr(&format!("run wordcount {SQLITE} -D {setting} in out")).exits(2).says(cause);
        work.assert_no_output("out");
    }
    work.mr(&format!("run scores {SQLITE} in out")).exits(2).says("a format of its own");
}

#[test]
fn a_database_that_does_not_fit_leaves_no_output() {
    let work = Workdir::new();
    work.write("in", (0..20_000).map(|number| format!("{number}\n")).collect::<String>());
    let run = work.sh(&format!("ulimit -f 100; $MR run sort {SQLITE} -D mapreduce.job.reduces=20 in out"));
    run.exits(1).says("cannot write").says("output.sqlite");
    work.assert_no_output("out");
}

mr::writable! {
    struct Trip<'a> {
        r#type: &'a [u8],
        late: Option<(i32, bool)>,
        raw: Binary<'a>,
    }
}

mapper!(Trips: f64, Trip<'static>, |line| {
    (0.5, Trip { r#type: line, late: (line == b"a").then_some((-3, true)), raw: Binary(line) })
});
mapper!(Lists: (u8, u8), Vec<i32>, |line| ((1, 2), vec![7; line.len()]));
mapper!(Huge: u64, (), |_line| (u64::MAX, ()));

#[test]
fn a_rust_job_s_types_and_names_make_the_columns() {
    let work = Workdir::new();
    work.write("in/1", "a\n").write("in/2", "bc\n");
    run_job(&work, Job::map(Lines, Trips).write(TextOutput).set(FORMAT, "sqlite")).unwrap();
    assert_eq!(
        rows(
            &work,
            "out",
            r#""output" ("key" REAL, "type" TEXT, "late" INTEGER, "late_2" INTEGER, "raw" BLOB)"#
        ),
        [
            [Real(0.5), text("a"), Integer(-3), Integer(1), Blob(b"a".into())],
            [Real(0.5), text("bc"), Null, Null, Blob(b"bc".into())]
        ]
    );

    let lists = Job::map(Lines, Lists).write(TextOutput).set(FORMAT, "sqlite");
    run_job(&work, lists.clone()).unwrap();
    assert_eq!(
        rows(&work, "out", r#""output" ("key" INTEGER, "key_2" INTEGER, "value" TEXT)"#),
        [[Integer(1), Integer(2), text("7")], [Integer(1), Integer(2), text("7\t7")]]
    );

    let huge = Job::map(Lines, Huge).write(TextOutput).set(FORMAT, "sqlite");
    for (job, cause) in
        [(huge, "too large for a SQLite integer"), (lists.clone().then(lists), "the last job")]
    {
        let error = format!("{:#}", run_job(&work, job).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_database_is_copied_to_storage_that_sqlite_cannot_open() {
    let job = Job::map(Lines, Lists).write(TextOutput).set(FORMAT, "sqlite");
    let tested = job.test(&mr::Config::new(), ["abc"]).unwrap();
    assert_eq!(tested.files().keys().collect::<Vec<_>>(), ["output.sqlite"]);
    let database = &tested.files()["output.sqlite"];
    assert!(database.starts_with("SQLite format 3\0") && database.contains("7\t7\t7"));
}

#[cfg(feature = "sql")]
#[test]
fn decimals_are_numbers_unless_that_would_round_them() {
    let work = Workdir::new();
    let store = |values: &str| {
        let query = format!("SELECT CAST(n AS DECIMAL(30,2)) AS n FROM (VALUES {values}) AS t (n)");
        work.run(&["sql", &query, "--format", "sqlite", "-o", "out", "--overwrite"])
    };
    store("('9.50'), ('100.00')").succeeds();
    assert_eq!(rows(&work, "out", r#""output" ("n" REAL)"#), [[Real(9.5)], [Real(100.0)]]);
    store("('12345678901234567890.12')").exits(1).says("SQLite would round");
}
