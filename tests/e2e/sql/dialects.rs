//! What users of Hive, Spark, DuckDB and others write, beyond the plain forms.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::airline;
use super::language::check;
use crate::workdir::Workdir;

#[test]
fn a_subquery_in_on_may_read_both_sides() {
    let (dir, database) = (Workdir::new(), Connection::open_in_memory().unwrap());
    for (table, rows) in
        [("l", "1,1|1,1|1,2|2,NULL|NULL,3|NULL,NULL|4,4"), ("r", "1,1|1,2|1,2|2,2|NULL,1|NULL,NULL|5,5")]
    {
        dir.write(format!("{table}.csv"), format!("a,b\n{}\n", rows.replace('|', "\n")));
        let values = rows.replace('|', "),(");
        database
            .execute_batch(&format!("CREATE TABLE {table} (a, b); INSERT INTO {table} VALUES ({values})"))
            .unwrap();
    }
    for on in [
        "l.a = r.a AND r.b = (SELECT MAX(x.b) FROM r x WHERE x.a = l.a AND x.b <= r.b + l.b - 1)",
        "NOT EXISTS (SELECT 1 FROM r x WHERE x.a = l.b OR x.b = r.a)",
        "l.b + r.b IN (SELECT a FROM l) OR l.a = r.a + 9",
    ] {
        let pairs = |kind| {
            format!(
                "SELECT IFNULL(l.a, 0) || IFNULL(l.b, 0) || IFNULL(r.a, 0) || IFNULL(r.b, 0) FROM l {kind} JOIN r ON {on} ORDER BY 1"
            )
        };
        let left = |rest| format!("SELECT IFNULL(l.a, 0) || IFNULL(l.b, 0) FROM l {rest} ORDER BY 1");
        let tests = [("SEMI", ""), ("ANTI", "NOT")].map(|(kind, not)| {
            [format!("{kind} JOIN r ON {on}"), format!("WHERE {not} EXISTS (SELECT 1 FROM r WHERE {on})")]
                .map(left)
        });
        for [ours, theirs] in
            ["LEFT", "RIGHT", "FULL"].map(|kind| [pairs(kind), pairs(kind)]).into_iter().chain(tests)
        {
            let mut statement = database.prepare(&theirs).unwrap();
            let expected: Vec<String> =
                statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
            assert_eq!(dir.rows(&ours, &[]).replace('"', ""), expected.join("|"), "{ours}");
        }
    }
}

#[test]
fn generators_give_several_rows_or_columns() {
    let events =
        r#"WITH e (id, js) AS (VALUES (1, '{"n": 5, "$os": "x"}'), (2, 'broken'), (3, '{"n": 12}'))"#;
    check(&[
        (
            &format!("{events} SELECT id, j.* FROM e LATERAL VIEW JSON_TUPLE(js, 'n', '$os') j AS n, os"),
            "1,5,x|2,,|3,12,",
        ),
        (
            &format!("{events} SELECT SUM(n) FROM e LATERAL VIEW JSON_TUPLE(js, 'n') j AS n WHERE n > 6"),
            "12.0",
        ),
        (
            &format!("{events} SELECT id, JSON_TUPLE(js, 'n', '$os') AS (n, os) FROM e WHERE os = 'x'"),
            "1,5,x",
        ),
        (
            &format!(
                "{events} SELECT n, Code FROM e LATERAL VIEW JSON_TUPLE(js, 'n') j AS n RIGHT JOIN c ON id = 3 AND Code = 'AA' ORDER BY 2 LIMIT 2"
            ),
            "12,AA|,DL",
        ),
        ("SELECT POSEXPLODE(SPLIT(Name, ' ')) FROM c WHERE Name LIKE 'N%'", "0,North|1,American"),
        (
            "SELECT k, v FROM c LATERAL VIEW STACK(2, 'code', Code, 'name', Name) s AS k, v WHERE Code = 'DL'",
            "code,DL|name,Delta",
        ),
        ("SELECT STACK(2, 1, 2.5, 3)", "1,2.5|3,"),
        ("SELECT INLINE(ARRAY(STRUCT(Code, 1), STRUCT(Code, 2))) FROM c WHERE Code = 'DL'", "DL,1|DL,2"),
        ("SELECT 1, r.range FROM RANGE(3) r", "1,0|1,1|1,2"),
        (
            "SELECT 1, d FROM GENERATE_SERIES(DATE '2024-02-28', DATE '2024-03-01', INTERVAL 2 DAY) g (d)",
            "1,2024-02-28|1,2024-03-01",
        ),
    ]);
    airline().sql("SELECT 1 + JSON_TUPLE(Name, 'a', 'b') FROM c", &[]).exits(2).says("stands alone");
}

#[test]
fn pivot_and_unpivot_turn_values_into_columns_and_back() {
    let dir = airline();
    let table = "(SELECT Month, Origin, ArrDelay FROM f)";
    for (clause, expected) in [
        ("PIVOT (SUM(ArrDelay) FOR Origin IN ('BOS', 'SFO' AS west))", "Month,BOS,west\n1,0,20\n2,,0\n"),
        ("PIVOT (FIRST(ArrDelay) FOR Origin IN ('JFK', NULL AS none))", "Month,JFK,none\n1,-5,\n2,,20\n"),
        (
            "PIVOT (COUNT(*) AS n, MAX(ArrDelay) AS most FOR (Month, Origin) IN ((1, 'JFK')))",
            "1_JFK_n,1_JFK_most\n1,-5\n",
        ),
        (
            "UNPIVOT (v FOR k IN (Month, ArrDelay AS late)) WHERE Origin = 'BOS'",
            "Origin,k,v\nBOS,Month,1\nBOS,late,0\nBOS,Month,2\n",
        ),
        (
            "UNPIVOT INCLUDE NULLS (v FOR k IN (ArrDelay)) u WHERE u.v IS NULL",
            "Month,Origin,k,v\n2,BOS,ArrDelay,\n",
        ),
    ] {
        let printed = dir.sql(&format!("SELECT * FROM {table} {clause}"), &[]).succeeds().stdout;
        let [found, expected] = [&*printed, expected].map(|text| text.lines().collect::<BTreeSet<_>>());
        assert_eq!(found, expected, "{clause}");
    }
}

#[test]
fn the_rarer_aggregates_skip_nulls() {
    check(&[
        (
            "SELECT Month, MODE(Carrier), MODE(ArrDelay), MEDIAN(Miles) FROM f GROUP BY Month",
            "1,AA,-5,200.25|2,AA,0,75.25",
        ),
        (
            "SELECT MODE() WITHIN GROUP (ORDER BY ArrDelay DESC), MODE(Origin) FILTER (WHERE Month > 5) FROM f",
            "20,",
        ),
        ("SELECT DISTINCT Month, MODE(Carrier) OVER (PARTITION BY Month) FROM f", "1,AA|2,AA"),
        (
            "SELECT BIT_AND(ArrDelay), BIT_OR(Month), BIT_XOR(Month), ANY(Month > 1) FROM f WHERE ArrDelay <> 0",
            "16,3,2,1",
        ),
        ("SELECT AVG(INTERVAL '1' HOUR * Month) = INTERVAL '90' MINUTE FROM f", "1"),
        (
            "SELECT REGR_COUNT(y, x), REGR_AVGX(y, x), REGR_AVGY(y, x), REGR_SXX(y, x), REGR_SYY(y, x), REGR_SXY(y, x), \
             REGR_R2(y, x), REGR_R2(7, x), REGR_R2(y, 7) FROM (VALUES (1, 2), (3, 6), (9, NULL)) v (x, y)",
            "2,2.0,4.0,2.0,8.0,4.0,1.0,1.0,",
        ),
    ]);
}

#[test]
fn other_dialects_spellings_mean_the_same() {
    check(&[
        ("SELECT Code FROM c WHERE !(Code < 'D' OR Code > 'E')", "DL"),
        ("FROM c SELECT Code WHERE Code < 'N'", "AA|DL"),
        ("FROM c WHERE Code = 'DL'", "DL,Delta"),
        ("SELECT COUNT(*), 2, FROM (FROM c WHERE Code < 'N')", "2,2"),
        ("SELECT TOP 1 Code FROM c ORDER BY Name DESC", "UA"),
        ("SELECT k FROM (SELECT * RENAME (Code AS k) FROM c) LIMIT 1", "AA"),
        ("SELECT GROUP_CONCAT(Code ORDER BY Name DESC SEPARATOR '-') FROM c", "UA-NA-DL-AA"),
        (
            "SELECT Name FROM c WHERE Name LIKE ALL ('%n', '%h%') OR Name ILIKE ANY ('d%', 'x')",
            "North American|Delta",
        ),
        ("SELECT Code FROM c WHERE Name NOT LIKE ALL ('%n', 'D%')", "UA"),
        (
            "SELECT RANK() OVER (DISTRIBUTE BY Month SORT BY Miles DESC) FROM f WHERE Month = 1 ORDER BY Miles",
            "3|2|1",
        ),
        ("SELECT (DATE '2024-02-01' + 30 days), 1 + 2 days", "2024-03-02,3"),
        ("SELECT 1 AS a, 2 AS b UNION ALL BY NAME SELECT 'x' AS c, 3 AS A", "1,2,|3,,x"),
        (
            "SELECT Month, COUNT(*) FROM f GROUP BY GROUPING SETS (ROLLUP (Month), ()) ORDER BY 1",
            ",6|,6|1,3|2,3",
        ),
    ]);
    airline()
        .sql("SELECT DATEDIFF(month, '2024-01-31', '2024-02-01') AS n", &[])
        .succeeds()
        .prints("n\n1\n")
        .says("TIMESTAMPDIFF");
}

#[test]
fn a_map_explodes_into_its_keys_and_values() {
    check(&[
        (
            "SELECT k, v FROM c LATERAL VIEW EXPLODE(MAP('code', Code, 'name', Name)) m AS k, v WHERE Code = 'DL'",
            "code,DL|name,Delta",
        ),
        ("SELECT EXPLODE(STR_TO_MAP('a:1,b:2')) AS (k, v)", "a,1|b,2"),
    ]);
}

#[test]
fn an_index_that_may_be_meant_to_count_from_one_gets_a_warning() {
    let query = |split| format!("SELECT words[1] AS word FROM (SELECT {split}('a b', ' ') AS words)");
    airline().sql(&query("STRING_SPLIT"), &[]).succeeds().prints("word\nb\n").says("ELEMENT_AT");
    airline().sql(&query("SPLIT"), &[]).succeeds().prints("word\nb\n").never_says("ELEMENT_AT");
}

#[test]
fn in_a_set_operation_a_day_equals_its_midnight() {
    let dir = Workdir::new();
    dir.write("t.csv", "n,day,moment\n1,2024-01-01,2024-01-01 09:00:00\n2,2024-01-02,2024-01-02 00:00:00\n");
    assert_eq!(dir.rows("SELECT day FROM t INTERSECT SELECT moment FROM t", &[]), "2024-01-02 00:00:00");
    assert_eq!(dir.rows("SELECT COUNT(*) FROM (SELECT day FROM t UNION SELECT moment FROM t)", &[]), "3");
}
