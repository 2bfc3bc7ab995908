//! What queries mean, above all where the comparison with SQLite cannot tell.

use super::airline;
use crate::workdir::Workdir;

#[track_caller]
pub(super) fn check(cases: &[(&str, &str)]) {
    let dir = airline();
    for (query, expected) in cases {
        assert_eq!(dir.rows(query, &[]), *expected, "{query}");
    }
}

#[test]
fn aliases_serve_later_in_the_list_and_in_the_other_clauses() {
    check(&[
        (
            "SELECT Month, COUNT(1) AS n, COUNT(ArrDelay = 0 OR NULL) / n AS on_time, 1 - on_time AS late \
             FROM 'f.csv' WHERE Origin <> 'JFK' GROUP BY Month",
            "1,2,0.5,0.5|2,2,0.5,0.5",
        ),
        (
            "SELECT LOWER(origin) AS o, COUNT(*) AS n FROM 'f.csv' GROUP BY O HAVING N > 1 ORDER BY -n, o DESC",
            "sfo,2|bos,2",
        ),
        ("SELECT Month, SUM(ArrDelay) AS ArrDelay FROM 'f.csv' GROUP BY 1 HAVING ArrDelay > 15", "2,20"),
    ]);
}

#[test]
fn rows_are_selected_ordered_and_limited() {
    check(&[
        ("select * from 'c.csv' where CODE like 'd_'", "DL,Delta"),
        ("SELECT DISTINCT Origin FROM 'f.csv' ORDER BY 1 NULLS LAST", "BOS|JFK|SFO|\"\""),
        ("SELECT Origin FROM 'f.csv' ORDER BY Month DESC LIMIT 3 OFFSET 1", "SFO|\"\"|BOS"),
        ("SELECT Carrier FROM 'f.csv' LIMIT 2 OFFSET 1", "UA|AA"),
        ("SELECT Carrier FROM 'f.csv' LIMIT 0", ""),
        ("SELECT c.* FROM 'f.csv' JOIN 'c.csv' ON Carrier = Code WHERE Miles = 300", "AA,American"),
        ("WITH w (a, b) AS (SELECT 1, 2) SELECT b, a FROM w", "2,1"),
        ("SELECT Code FROM 'c.csv' ORDER BY (1) DESC LIMIT 1", "UA"),
        ("SELECT Miles, -Miles AS Miles FROM 'f.csv' WHERE Month = 1 ORDER BY Miles LIMIT 1", "300.0,-300.0"),
        ("SELECT COUNT(*), SUM(Month), MIN(Origin) FROM 'f.csv' WHERE Month = 9", "0,,"),
        (
            "WITH w AS (SELECT Code FROM 'c.csv' LIMIT 1) SELECT * FROM w UNION ALL SELECT * FROM (SELECT 'x')",
            "AA|x",
        ),
    ]);
}

#[test]
fn columns_may_have_names_that_other_dialects_reserve() {
    let dir = airline();
    dir.write("t.csv", "top,trim,interval,any,true\n1, x,5,6,7\n");
    let query = "SELECT top, TRIM(trim), interval - 1, any, true, false FROM 't.csv' WHERE 6 = any";
    assert_eq!(dir.rows(query, &[]), "1,x,4,6,7,0");
}

#[test]
fn joins_of_each_kind_give_the_same_rows_in_mapper_and_reducer() {
    let dir = airline();
    for (kind, expected) in [("", "5,5,5"), ("LEFT", "6,6,5"), ("RIGHT", "6,5,6"), ("FULL", "7,6,6")] {
        let query = format!(
            "SELECT COUNT(*), COUNT(Month), COUNT(c.Name) FROM 'f.csv' {kind} JOIN 'c.csv' ON f.Carrier = c.Code"
        );
        for (options, role) in [(&[][..], "mapper"), (&["-Dsql.join.memory.bytes=0"], "reducer")] {
            assert_eq!(dir.rows(&query, options), expected, "{query} in the {role}");
            let role = if kind == "FULL" { "reducer" } else { role };
            let plan = dir.rows(&format!("EXPLAIN {query}"), options);
            assert!(plan.split('|').any(|step| step.contains(role) && step.contains("join on")), "{plan}");
        }
    }
    check(&[
        ("SELECT COUNT(*) FROM 'f.csv' a JOIN 'f.csv' b USING (Month, Carrier)", "8"),
        ("SELECT Name FROM 'f.csv', 'c.csv' WHERE Carrier = Code AND Miles = 300", "American"),
    ]);
}

#[test]
fn group_concat_keeps_the_input_order() {
    let dir = airline();
    let query = "SELECT GROUP_CONCAT(Origin, ' '), GROUP_CONCAT(DISTINCT Origin), SUM(DISTINCT ArrDelay), \
                 AVG(DISTINCT ArrDelay), COUNT(DISTINCT Carrier) FROM 'f.csv'";
    for options in [&[][..], &["-Dmapreduce.input.fileinputformat.split.maxsize=9"]] {
        assert_eq!(dir.rows(query, options), "BOS SFO BOS JFK SFO,\"BOS,SFO,JFK\",15,5.0,4");
    }
}

#[test]
fn operators_and_functions_give_what_the_manual_says() {
    check(&[
        ("SELECT 7 / 2, 7 % 2, 1 / 0, -2 * 3", "3.5,1,,-6"),
        ("SELECT 7.5 % 2, ROUND(1250, -2), ROUND(2.675, 2), 2 * 3 || 4", "1.5,1300.0,2.67,64"),
        ("SELECT '5%' LIKE '5!%' ESCAPE '!', '55' LIKE '5!%' ESCAPE '!'", "1,0"),
        ("SELECT IFNULL(NULL, 2), TRIM('xax', 'x')", "2,a"),
        ("SELECT NULL AND 0, NULL OR 1, NOT NULL, 1 IN (2, NULL), 2 BETWEEN 1 AND 3", "0,1,,,1"),
        (
            "SELECT ROUND(2.5), ROUND(1.26, 1), ABS(-3), CAST('12' AS INTEGER) + 1, TRY_CAST('x' AS FLOAT)",
            "3.0,1.3,3,13,",
        ),
        (
            "SELECT LPAD(7, 3, '0'), LPAD('abcd', 2), RPAD('é', 2, '.'), 'a' || 1, '${user.name}'",
            "007,ab,é.,a1,${user.name}",
        ),
    ]);
}

#[test]
fn overflow_and_a_failed_cast_are_errors() {
    let dir = airline();
    for query in [
        "SELECT 9223372036854775807 + Month FROM 'f.csv'",
        "SELECT 4611686018427387904 * Month FROM 'f.csv'",
        "SELECT SUM(9223372036854775807) FROM 'f.csv'",
        "SELECT ABS(-9223372036854775808)",
        "SELECT CAST(1e19 AS INTEGER)",
        "SELECT CAST('-9223372036854775809' AS INTEGER)",
    ] {
        assert_eq!(dir.sql(query, &[]).exits(1).says("integer overflow").stdout, "");
    }
    dir.sql("SELECT CAST(Origin AS INTEGER) FROM 'f.csv'", &[]).exits(1).says("'BOS'").says("TRY_CAST");
    let guarded = "SELECT MAX(CASE WHEN Month = 1 THEN 9223372036854775806 + Month END) FROM 'f.csv'";
    assert_eq!(dir.rows(guarded, &[]), "9223372036854775807");
}

#[test]
fn a_sum_of_floats_is_exact_however_the_work_is_shared() {
    let dir = airline();
    dir.write("x.csv", format!("x\n{}", "1e20\n0.25\n-1e20\n".repeat(100)));
    for options in
        [&["--threads=1"][..], &["--threads=4", "-Dmapreduce.input.fileinputformat.split.maxsize=50"]]
    {
        assert_eq!(dir.rows("SELECT SUM(x) FROM 'x.csv'", options), "25.0");
    }
}

#[test]
fn a_recursion_may_read_the_one_around_it() {
    let inner = "WITH RECURSIVE i (m) AS (SELECT n + 1 FROM o WHERE n < 3 UNION ALL SELECT m + 10 FROM i WHERE m < 5) FROM i";
    let query =
        format!("WITH RECURSIVE o (n) AS (SELECT 1 UNION ALL SELECT m FROM ({inner}) t) FROM o ORDER BY 1");
    assert_eq!(Workdir::new().rows(&query, &[]), "1|2|3|12|13");
}

#[test]
fn extreme_floats_have_a_median_and_zero_has_no_sign() {
    let dir = Workdir::new();
    dir.write("t.csv", "x,zero\n-1e308,-0.0\n1e308,-0.0\n");
    assert_eq!(
        dir.rows("SELECT MEDIAN(x), MAX(ATAN2(zero, -1)) > 0 FROM t", &["-Dsql.types=x:float"]),
        "0.0,1"
    );
}

#[test]
fn two_spellings_of_a_moment_tie_and_are_not_grouped_apart_in_silence() {
    let dir = Workdir::new();
    dir.write("t.csv", "at,n\n2024-01-01T10:00:00Z,1\n2024-01-01T12:00:00+02:00,2\n2024-01-01T11:00:00Z,4\n");
    assert_eq!(
        dir.rows("SELECT n, RANK() OVER (ORDER BY at) FROM t ORDER BY at, n DESC", &[]),
        "2,1|1,1|4,3"
    );
    dir.write("z.csv", "at,n\n2024-01-01T10:00:00Z,1\n").write("plain.csv", "at,n\n2024-01-01 10:00:00,1\n");
    let count =
        |other| dir.run(&["sql", &format!("SELECT COUNT(DISTINCT at) FROM (FROM z UNION ALL FROM {other})")]);
    count("plain").succeeds().says("grouped apart");
    count("z").succeeds().never_says("warning");
    let fine = |n| format!("{{\"s\":{{\"at\":\"2025-01-01T10:00:00.00000000{n}Z\"}},\"n\":{n}}}\n");
    assert_eq!(
        dir.write("fine.jsonl", fine(2) + &fine(1)).rows("SELECT n FROM fine ORDER BY s.at", &[]),
        "1|2"
    );
}

#[test]
fn intervals_sort_as_they_compare() {
    let (dir, from) = (Workdir::new(), "FROM (VALUES (INTERVAL '45' DAY), (INTERVAL '1' MONTH)) v (x)");
    assert_eq!(dir.rows(&format!("SELECT x {from} ORDER BY x"), &[]), "1 month|45 days");
    assert_eq!(dir.rows(&format!("SELECT MIN(x), MAX(x) {from}"), &[]), "1 month,45 days");
    assert_eq!(dir.rows("SELECT MEDIAN(INTERVAL '1' YEAR)", &[]), "1 year");
    assert!(dir.rows(&format!("SUMMARIZE SELECT x {from}"), &[]).contains("1 month,45 days"));
    assert_eq!(dir.rows(&format!("SELECT INTERVAL '40' DAY > ALL (SELECT x {from})"), &[]), "0");
}
