//! Aggregates over moving window frames, with and without `EXCLUDE`.

use fastrand::Rng;
use rusqlite::Connection;

use crate::workdir::Workdir;

const CALLS: [&str; 13] = [
    "COUNT(x)",
    "SUM(x)",
    "MIN(x)",
    "BIT_XOR(x)",
    "GROUP_CONCAT(x, ' ')",
    "LAST_VALUE(x IGNORE NULLS)",
    "NTH_VALUE(x, 2)",
    "COUNT(DISTINCT x)",
    "APPROX_COUNT_DISTINCT(x)",
    "SUM(DISTINCT x)",
    "MEDIAN(x)",
    "PERCENTILE_DISC(DISTINCT x, 0.75)",
    "MODE(x)",
];

/// What `CALLS` give for a frame with these values.
fn results(frame: &[Option<i64>]) -> String {
    let values: Vec<_> = frame.iter().flatten().copied().collect();
    let mut sorted = values.clone();
    sorted.sort_unstable();
    let runs: Vec<_> = sorted.chunk_by(|one, next| one == next).collect();
    let distinct: Vec<_> = runs.iter().map(|run| run[0]).collect();
    let shown = |value: Option<i64>| value.map_or(String::new(), |value| value.to_string());
    let sum = |values: &[i64]| shown(values.iter().copied().reduce(|sum, value| sum + value));
    let median = || format!("{:?}", (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) as f64 / 2.0);
    [
        values.len().to_string(),
        sum(&values),
        shown(sorted.first().copied()),
        shown(values.iter().copied().reduce(|bits, value| bits ^ value)),
        values.iter().map(i64::to_string).collect::<Vec<_>>().join(" "),
        shown(values.last().copied()),
        shown(frame.get(1).copied().flatten()),
        distinct.len().to_string(),
        distinct.len().to_string(),
        sum(&distinct),
        if sorted.is_empty() { String::new() } else { median() },
        shown((3 * distinct.len()).div_ceil(4).checked_sub(1).map(|place| distinct[place])),
        shown(runs.iter().rev().max_by_key(|run| run.len()).map(|run| run[0])),
    ]
    .join(",")
}

#[test]
fn any_frame_gives_the_aggregates_of_the_rows_that_sqlite_finds_in_it() {
    let (dir, database, mut random) =
        (Workdir::new(), Connection::open_in_memory().unwrap(), Rng::with_seed(1));
    let rows: Vec<_> = (0..120)
        .map(|id| (id, random.u8(..3), random.u8(..16), Some(random.i64(-3..12)).filter(|x| *x < 9)))
        .collect();
    let spelled = |null: &str| -> Vec<_> {
        rows.iter()
            .map(|(id, p, k, x)| format!("{id},{p},{k},{}", x.map_or(null.into(), |x| x.to_string())))
            .collect()
    };
    dir.write("t.csv", format!("id,p,k,x\n{}\n", spelled("").join("\n")));
    let values = spelled("NULL").join("),(");
    database
        .execute_batch(&format!("CREATE TABLE t (id, p, k, x); INSERT INTO t VALUES ({values})"))
        .unwrap();
    let extents = [
        "UNBOUNDED PRECEDING AND CURRENT ROW",
        "UNBOUNDED PRECEDING AND 2 PRECEDING",
        "4 PRECEDING AND 2 FOLLOWING",
        "1 FOLLOWING AND 5 FOLLOWING",
        "CURRENT ROW AND UNBOUNDED FOLLOWING",
        "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
    ];
    for (number, extent) in (0..).zip(extents) {
        for (units, exclusion) in ["ROWS", "RANGE", "GROUPS"].into_iter().cycle().skip(number).zip([
            "NO OTHERS",
            "CURRENT ROW",
            "GROUP",
            "TIES",
        ]) {
            let window = format!(
                "WINDOW w AS (PARTITION BY p ORDER BY k {units} BETWEEN {extent} EXCLUDE {exclusion})"
            );
            let mut frames = database
                .prepare(&format!("SELECT GROUP_CONCAT(id) OVER w FROM t {window} ORDER BY id"))
                .unwrap();
            let expected = frames.query_map([], |row| row.get::<_, Option<String>>(0)).unwrap().map(|ids| {
                let ids = ids.unwrap().unwrap_or_default();
                let mut frame: Vec<_> =
                    ids.split_terminator(',').map(|id| rows[id.parse::<usize>().unwrap()]).collect();
                frame.sort_by_key(|&(id, _, k, _)| (k, id));
                results(&frame.iter().map(|row| row.3).collect::<Vec<_>>())
            });
            let calls = CALLS.map(|call| format!("{call} OVER w")).join(", ");
            let found = dir.rows(&format!("SELECT {calls} FROM t {window} ORDER BY id"), &[]);
            assert_eq!(found.split('|').collect::<Vec<_>>(), expected.collect::<Vec<_>>(), "{window}");
        }
    }
}

const ROWS: i64 = 40_000;

fn numbers() -> Workdir {
    let dir = Workdir::new();
    dir.write(
        "t.csv",
        format!("n,half\n{}", (0..ROWS).map(|n| format!("{n},{}\n", n / 2)).collect::<String>()),
    );
    dir
}

#[test]
fn a_long_frame_is_not_gone_through_for_each_row() {
    let query = "SELECT SUM(2 * m = n + MAX(n - 9999, 0)), MAX(d) FROM (SELECT n, MEDIAN(n) OVER w AS m, \
                 COUNT(DISTINCT half) OVER w AS d FROM t WINDOW w AS (ORDER BY n ROWS 9999 PRECEDING))";
    assert_eq!(numbers().rows(query, &["--memory=64m"]), format!("{ROWS},5001"));
}

#[test]
fn a_running_distinct_count_and_a_mode_may_have_more_values_than_memory_holds() {
    let query =
        "SELECT SUM(d = half + 1) FROM (SELECT half, COUNT(DISTINCT half) OVER (ORDER BY n) AS d FROM t)";
    assert_eq!(numbers().rows(query, &["--memory=8m"]), ROWS.to_string());
    assert_eq!(numbers().rows("SELECT MODE(MIN(n, 39998)) FROM t", &["--memory=8m"]), "39998");
}

#[test]
fn a_frame_with_too_many_different_values_is_an_error() {
    numbers()
        .sql("SELECT MEDIAN(n) OVER (ORDER BY n) FROM t", &["--memory=8m"])
        .exits(1)
        .says("MEDIAN(n) fails")
        .says("--memory");
}
