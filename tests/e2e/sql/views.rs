//! Views and temporary tables that are built on each other.

use super::airline;
use super::language::check;

const BOTH: &str = "CREATE VIEW v AS SELECT 1 AS x; CREATE VIEW w AS SELECT x + 10 AS y FROM v;";

#[test]
fn a_view_follows_the_views_that_it_reads() {
    check(&[
        (
            &format!("{BOTH} CREATE VIEW z AS FROM w; CREATE OR REPLACE VIEW v AS SELECT 0, 2 AS x; FROM z"),
            "12",
        ),
        (&format!("{BOTH} DROP VIEW v; CREATE VIEW v AS SELECT 3 AS x; FROM w"), "13"),
        (&format!("{BOTH} CREATE OR REPLACE VIEW v AS SELECT x * 5 AS x FROM v; FROM w"), "15"),
        (
            &format!(
                "{BOTH} CREATE OR REPLACE VIEW v AS SELECT 2 AS x; WITH v AS (SELECT 7 AS x) SELECT * FROM w, v"
            ),
            "12,7",
        ),
        (&format!("{BOTH} CREATE VIEW IF NOT EXISTS v AS SELECT * FROM absent; FROM w"), "11"),
    ]);
}

#[test]
fn a_name_that_meant_a_file_still_does() {
    let query = "CREATE VIEW v AS SELECT 'AA' AS k; CREATE VIEW c AS SELECT Name FROM c JOIN v ON Code = k; \
                 CREATE OR REPLACE VIEW v AS SELECT 'DL' AS k; FROM c";
    check(&[(query, "Delta")]);
}

#[test]
fn a_temporary_table_keeps_its_rows() {
    let table = format!("{BOTH} DROP TABLE IF EXISTS t; CREATE TEMP TABLE t AS SELECT * FROM w;");
    check(&[(
        &format!("{table} CREATE OR REPLACE VIEW v AS SELECT 2 AS x; SELECT * FROM t, w; DROP TABLE t"),
        "11,12",
    )]);
}

#[test]
fn a_view_that_has_lost_what_it_reads_is_refused() {
    let dir = airline();
    for (rest, reason) in [
        ("DROP VIEW v; FROM w", "w reads v, which was dropped"),
        ("CREATE OR REPLACE VIEW v AS SELECT 1 AS z; FROM w", "no column x"),
        ("CREATE OR REPLACE VIEW v AS SELECT y AS x FROM w; SELECT 1", "would read itself"),
    ] {
        dir.sql(&format!("{BOTH} {rest}"), &[]).exits(2).says(reason);
    }
}
