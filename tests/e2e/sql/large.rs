//! Queries on more than the budget holds, and the work that a query saves.

use crate::workdir::Workdir;

const ROWS: i64 = 60_000;
const SMALL_SPLITS: &str = "-Dmapreduce.input.fileinputformat.split.maxsize=100k";

/// `t.csv` has the key 0 in all but ten rows.
fn skewed() -> Workdir {
    let dir = Workdir::new();
    let rows = (0..ROWS).map(|id| format!("{id},{},{id:x>40}\n", if id < 10 { id + 1 } else { 0 }));
    dir.write("t.csv", format!("id,k,pad\n{}", rows.collect::<String>())).write("u.csv", "k\n0\n0\n1\n99\n");
    dir
}

#[test]
fn a_side_that_does_not_fit_is_joined_in_the_reducer() {
    let query = "SELECT COUNT(*), MAX(b.pad) = MAX(a.pad) FROM 't.csv' a JOIN 't.csv' b USING (id)";
    assert_eq!(skewed().rows(query, &["--memory=8m"]), format!("{ROWS},1"));
}

#[test]
fn one_key_may_have_more_rows_than_a_task_holds() {
    let query = "SELECT COUNT(*), COUNT(DISTINCT pad) FROM 'u.csv' LEFT JOIN 't.csv' USING (k)";
    assert_eq!(skewed().rows(query, &["--memory=8m"]), format!("{},{}", 2 * (ROWS - 10) + 2, ROWS - 9));
}

#[test]
fn a_text_too_long_for_the_budget_is_an_error() {
    let dir = skewed();
    dir.sql("SELECT GROUP_CONCAT(pad) FROM 't.csv'", &["--memory=8m"]).exits(1).says("--memory");
    let shared = "SELECT GROUP_CONCAT(x) FROM 't.csv' JOIN (SELECT 0 AS k, LPAD('', 200000) AS x) USING (k)";
    dir.sql(shared, &["--memory=8m"]).exits(1).says("GROUP_CONCAT(x) fails");
    dir.sql("SELECT LPAD('x', 4000000000)", &[]).exits(1).says("limit");
}

#[test]
fn filters_combiners_and_top_rows_keep_the_shuffle_small() {
    let dir = skewed();
    for (query, counter, most, expected) in [
        ("SELECT id FROM 't.csv' ORDER BY id DESC LIMIT 2", "Map output records", 2, "id\n59999\n59998\n"),
        ("SELECT id FROM 't.csv' WHERE k > 8 ORDER BY id", "Map output records", 2, "id\n8\n9\n"),
        ("SELECT COUNT(*) AS n FROM 't.csv' GROUP BY id % 2", "Reduce input records", 2, "n\n30000\n30000\n"),
    ] {
        let run = dir.sql(query, &["-o", "out", "--overwrite"]).succeeds();
        assert_eq!(dir.output("out"), expected);
        assert!(run.counter(counter) <= most, "{query}\n{}", run.stderr);
    }
}

#[test]
fn a_bare_limit_stops_reading() {
    let dir = skewed();
    let run = dir.sql("SELECT id FROM 't.csv' LIMIT 2", &["-o", "out", SMALL_SPLITS]).succeeds();
    assert_eq!(dir.output("out"), "id\n0\n1\n");
    assert!(run.counter("Map input records") < ROWS / 10, "{}", run.stderr);
}

#[test]
fn no_budget_or_room_for_joins_changes_how_ties_are_settled() {
    let dir = skewed();
    dir.write("small.csv", "id,g\n3,1\n1,1\n2,1\n");
    for table in ["'small.csv'", "(SELECT 59999 - id AS id, k AS g, pad FROM 't.csv')"] {
        let from = format!("FROM {table} a JOIN {table} b USING (id)");
        for query in [
            format!("SELECT id, b.* {from} ORDER BY a.g LIMIT 2"),
            format!("SELECT a.g, GROUP_CONCAT(id) {from} WHERE id + b.g < 9 GROUP BY 1 ORDER BY 1"),
            format!("SELECT DISTINCT ON (a.g) id, ROW_NUMBER() OVER (ORDER BY b.g) {from} ORDER BY a.g"),
        ] {
            let usual = dir.sql(&query, &["--memory=1g"]).succeeds().stdout;
            for option in ["--memory=12m", "-Dsql.join.memory.bytes=0"] {
                assert_eq!(dir.sql(&query, &[option]).succeeds().stdout, usual, "{query} {option}");
            }
        }
    }
}

#[test]
fn every_use_of_a_limit_below_a_product_gets_the_same_rows() {
    let dir = Workdir::new();
    let rows: String = (0..100_000).map(|k| format!("{k},{}\n", 99_999 - k)).collect();
    dir.write("big.csv", format!("k,v\n{rows}")).write("one.csv", "n\n1\n");
    let top = "SELECT a.k, b.v FROM big a JOIN big b ON a.k = b.k ORDER BY a.k * 0 LIMIT 2";
    let query = format!("WITH p AS (SELECT * FROM ({top}) x, one) SELECT k, v, MEDIAN(v) OVER () FROM p");
    assert_eq!(dir.rows(&query, &[]), "0,99999,99998.5|1,99998,99998.5");
}

#[test]
fn a_join_of_loose_rows_does_not_decide_the_order_of_a_later_one() {
    let dir = Workdir::new();
    dir.write("big.csv", format!("k\n{}", (0..100_000).rev().map(|k| format!("{k}\n")).collect::<String>()));
    let query = "WITH l AS (SELECT COUNT(*) c FROM (SELECT k FROM big GROUP BY k) g \
                     LEFT JOIN (SELECT k FROM big WHERE k < 20000) s ON g.k = s.k), \
                 r AS (SELECT GROUP_CONCAT(b.k, '-') t FROM (SELECT k FROM big WHERE k < 3) b \
                     LEFT JOIN (SELECT k FROM big WHERE k < 20001) u ON b.k = u.k) \
                 SELECT c::text FROM l UNION ALL SELECT t FROM r ORDER BY 1";
    for room in ["-Dsql.join.memory.bytes=0", "-Dsql.join.memory.bytes=100m"] {
        assert_eq!(dir.rows(query, &[room]), "100000|2-1-0");
    }
}
