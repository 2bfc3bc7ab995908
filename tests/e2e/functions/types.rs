//! Decimals, times, truths and nested values, and text that spells one of them.

use super::{check, query, rows};
use crate::workdir::Workdir;

#[test]
fn decimal_literals_are_exact_and_still_print_as_floats() {
    check(
        "0.06 + 0.01 = 0.07 => 1
        ROUND(2.675::NUMERIC, 2) => 2.68
        0.1 * 3 => 0.3
        0.3 / 0.1 => 3.0
        1.50 => 1.5
        1e-1 + 2e-1 => 0.30000000000000004
        CAST(1.10 AS DECIMAL(5, 2)) * 1.5 - 1 => 0.650
        TYPEOF(CAST(1 AS DECIMAL(5, 2)) * 1.5) => decimal(7,3)
        CAST(1 AS DECIMAL(5, 2)) / 8 => 0.125
        CAST(7.5 AS DECIMAL(5, 2)) % 2 => 1.50
        COALESCE(CAST(NULL AS DECIMAL(5, 2)), 0.5) => 0.50
        '12345678901234567890.123456789'::DECIMAL(38, 9) + 0.000000001 => 12345678901234567890.123456790
        CAST(-2.999 AS DECIMAL(4, 3))::INT => -2
        TRY_CAST(1000 AS DECIMAL(4, 2)) => NULL",
        &[],
    );
    let dir = Workdir::new();
    dir.write("t.csv", "n,rate\n1,0.07\n2,2.675\n3,\n");
    assert_eq!(rows(&dir, "SELECT n * 0.5 FROM 't.csv' WHERE rate <= 0.06 + 0.01", &[]), "0.5");
    assert_eq!(
        rows(&dir, "DESCRIBE SELECT 1.50 AS a, n * 0.5 AS b, n > 1 AS c FROM 't.csv'", &[]),
        "a,float|b,float|c,integer"
    );
    assert_eq!(rows(&dir, "SELECT rate::DECIMAL(4, 2) * n FROM 't.csv'", &[]), "0.07|5.36|NULL");
    query(&dir, "SELECT rate::DECIMAL FROM 't.csv'", &[]).succeeds().says("no places");
    query(&dir, "SELECT rate::DECIMAL(2, 2) FROM 't.csv'", &[]).exits(1).says("2.675").says("more digits");
    query(&dir, "SELECT '1e37'::DECIMAL(38, 0) * n * 4 FROM 't.csv'", &[]).exits(1).says("decimal overflow");
}

#[test]
fn times_and_intervals_add_up() {
    check(
        "DATE '2024-01-31' + INTERVAL '1' MONTH => 2024-02-29
        DATE '2024-01-31' - INTERVAL 90 MINUTE => 2024-01-30 22:30:00
        1 + DATE '2024-02-28' => 2024-02-29
        DATE '2024-03-01' - '2024-02-01' => 29
        TIMESTAMP '2024-03-01 00:00:00' - DATE '2024-02-28' => 2 days
        '2024-01-01 10:00:00' + INTERVAL '1 year 2 days 03:00' => 2025-01-03 13:00:00
        INTERVAL '1-6' YEAR TO MONTH => 1 year 6 months
        -INTERVAL '1 02:03:04' DAY TO SECOND => -1 day -02:03:04
        INTERVAL '1' MONTH / 2 => 15 days
        INTERVAL '1' MONTH < INTERVAL '45' DAY => 1
        DATE '2024-05-01' = TIMESTAMP '2024-05-01 00:00:00' => 1
        TRY_CAST('01/02/2024' AS DATE) => NULL",
        &[],
    );
    let dir = Workdir::new();
    query(&dir, "SELECT DATE '2024-02-30'", &[]).exits(2).says("TO_DATE");
    query(&dir, "SELECT NOW() + 1", &[]).exits(2).says("INTERVAL");
    query(&dir, "SELECT DATE '2024-01-01' > 20240101", &[]).exits(2).says("where a date or time is needed");
    query(&dir, "SELECT DATE '9999-12-31' + 1", &[]).exits(1).says("outside the years");
}

#[test]
fn a_key_sets_the_zone_of_instants() {
    let cases = "FROM_UNIXTIME(0) => 1970-01-01 05:30:00
        UNIX_TIMESTAMP('1970-01-01 05:30:00') => 0
        TIMESTAMP '2024-05-01T00:00:00Z' => 2024-05-01 05:30:00
        TIMESTAMP '2024-05-01 00:00:00' => 2024-05-01 00:00:00
        DATE_FORMAT('2024-05-01', 'HH XXX') => 00 +05:30";
    check(cases, &["-Dsql.time.zone=+05:30"]);
    let cases = "FROM_UNIXTIME(1710054000) => 2024-03-10 03:00:00
        UNIX_TIMESTAMP('2024-03-10 03:00:00') - UNIX_TIMESTAMP('2024-03-10 01:59:59') => 1";
    match jiff::tz::TimeZone::get("America/New_York") {
        Ok(_) => check(cases, &["-Dsql.time.zone=America/New_York"]),
        Err(_) => eprintln!("skipped a named zone, as the system has no zone database"),
    }
    let (dir, zone) = (Workdir::new(), "-Dsql.time.zone=+02:00");
    dir.write("t.csv", "ts\n2024-05-01T23:00:00Z\n");
    assert_eq!(rows(&dir, "SELECT TO_DATE(ts), HOUR(ts) FROM 't.csv'", &[zone]), "2024-05-02,1");
    query(&dir, "SELECT ts FROM 't.csv'", &[zone, "-Dsql.types=ts:timestamp"])
        .succeeds()
        .says("FROM_UTC_TIMESTAMP");
    query(&dir, "SELECT 1", &["-Dsql.time.zone=Paris"]).exits(2).says("sql.time.zone");
}

#[test]
fn iso_text_stays_text_and_is_read_as_times_where_needed() {
    let dir = Workdir::new();
    dir.write("t.csv", "day,ts\n2024-03-11,2024-03-12T00:00:00Z\n2024-03-12,2024-03-12 01:00:00+02:00\n,2024-03-12 00:00:01\n");
    assert_eq!(rows(&dir, "DESCRIBE 't.csv'", &[]), "day,text|ts,text");
    assert_eq!(
        rows(&dir, "SELECT day FROM 't.csv' WHERE ts <= '2024-03-12' ORDER BY ts", &[]),
        "2024-03-12|2024-03-11"
    );
    assert_eq!(
        rows(&dir, "SELECT ts - day, day + 1, ts > day FROM 't.csv' LIMIT 2", &[]),
        "1 day,2024-03-12,1|-01:00:00,2024-03-13,0"
    );
    assert_eq!(
        rows(
            &dir,
            "SELECT MAX(day) - MIN(day) FROM 't.csv' WHERE day >= '2024-03' AND day LIKE '2024%'",
            &[]
        ),
        "1"
    );
    assert_eq!(
        rows(&dir, "SELECT COUNT(*) FROM 't.csv' WHERE day IN ('2024-3-11', '2024-03-12 00:00:00')", &[]),
        "2"
    );
    query(&dir, "SELECT day FROM 't.csv' WHERE day > '03/11/2024'", &[]).succeeds().says("compared as text");
}

#[test]
fn day_and_month_are_never_guessed() {
    let dir = Workdir::new();
    dir.write("t.csv", "day,n\n1/2/2024,1\n2/1/2023,2\n");
    query(&dir, "SELECT YEAR(day) FROM 't.csv'", &[]).exits(2).says("TO_DATE");
    query(&dir, "SELECT MAX(day) FROM 't.csv'", &[]).succeeds().says("compared as text");
    assert_eq!(rows(&dir, "SELECT MAX(TO_DATE(day, 'd/M/yyyy')) FROM 't.csv'", &[]), "2024-02-01");
}

#[test]
fn numbers_that_are_compared_as_text_get_a_warning() {
    let dir = Workdir::new();
    dir.write("t.csv", "k,v\na,15.52\nb,7.33\nc,-\nd,100\n");
    for clauses in [
        "MAX(v) FROM 't.csv'",
        "k FROM 't.csv' ORDER BY v",
        "k FROM 't.csv' WHERE v > '9'",
        "LEAST(v, k) FROM 't.csv'",
    ] {
        let text = format!("SELECT {clauses}");
        query(&dir, &text, &[]).succeeds().says("compared as text").says("sql.types=v:text");
        rows(&dir, &text, &["-Dsql.types=v:text"]);
    }
    assert_eq!(rows(&dir, "SELECT MAX(TRY_CAST(v AS FLOAT)) FROM 't.csv' WHERE v <> '-'", &[]), "100.0");
}

#[test]
fn codes_that_are_matched_as_numbers_get_a_warning() {
    let dir = Workdir::new();
    dir.write("a.csv", "code,v\n007,a\n").write("b.csv", "id,w\n7,x\n");
    let join = "SELECT COUNT(*) FROM 'a.csv' JOIN 'b.csv' ON code = id";
    query(&dir, join, &[]).succeeds().prints("1").says("007 equals 7");
    assert_eq!(rows(&dir, join, &["-Dsql.types=id:text"]), "0");
    assert_eq!(rows(&dir, join, &["-Dsql.types=code:integer"]), "1");
}

#[test]
fn numbers_too_long_for_an_integer_keep_their_order() {
    let dir = Workdir::new();
    dir.write("t.csv", "id\n100000000000000000001\n99999999999999999999\n");
    assert_eq!(rows(&dir, "SELECT id FROM 't.csv' ORDER BY id LIMIT 1", &[]), "99999999999999999999");
    assert_eq!(rows(&dir, "SELECT MAX(id) FROM 't.csv'", &[]), "100000000000000000001");
    query(&dir, "SELECT SUM(id) FROM 't.csv'", &[]).exits(1).says("sql.types='COLUMN:decimal(38,0)'");
}

#[test]
fn tests_treat_null_as_the_standard_says() {
    check(
        "NULL IS DISTINCT FROM 1 => 1
        NULL IS NOT DISTINCT FROM NULL => 1
        1 <=> NULL => 0
        2 IS 2.0 => 1
        (NULL > 1) IS UNKNOWN => 1
        NULL IS NOT TRUE => 1
        2 IS TRUE => 1
        0 IS FALSE => 1
        (1, 'a') = (1, 'a') => 1
        (1, NULL) = (2, 3) => 0
        (1, NULL) <> (1, 3) => NULL
        (1, 2) < (1, 3) => 1
        (2, 0) <= (1, 3) => 0
        (1, 2) IN ((0, 0), (1, 2)) => 1
        (1, 2) NOT IN ((1, NULL)) => NULL
        CAST('yes' AS BOOLEAN) => true
        CAST(0 AS BOOLEAN) + 1 => 1",
        &[],
    );
}

#[test]
fn members_and_items_are_reached_by_name_and_index() {
    let dir = Workdir::new();
    dir.write("t.jsonl", "{\"user\":{\"Name\":\"Ann\",\"geo\":{\"cc\":\"FR\"}},\"ok\":true,\"tags\":[1,2]}\n{\"user\":null,\"ok\":false}\n");
    assert_eq!(
        rows(
            &dir,
            "SELECT t.user.geo.cc, user.name, user -> 'geo' ->> 'cc', tags -> 1, ok, ok = TRUE FROM 't.jsonl' t",
            &[]
        ),
        "FR,Ann,FR,2,true,1|NULL,NULL,NULL,NULL,false,0"
    );
    query(&dir, "SELECT user.nmae FROM 't.jsonl'", &[]).exits(2).says("did you mean Name?");
}

#[test]
fn a_row_meets_only_the_errors_of_the_operands_that_it_needs() {
    let dir = Workdir::new();
    dir.write("t.csv", "kind,v\nn,1\nword,x\nn,3\nword,y\nNA,NA\n");
    for (clauses, expected) in [
        ("v FROM 't.csv' WHERE kind = 'n' AND v::INT > 1 AND v::INT < 5", "3"),
        ("v FROM 't.csv' WHERE NOT (kind <> 'n' OR v::INT > 1)", "1"),
        ("CASE WHEN kind = 'n' THEN v::INT + v::INT WHEN v = 'x' THEN 0 END FROM 't.csv'", "2|0|6|NULL|NULL"),
        ("kind = 'word' OR v::INT > 1 FROM 't.csv'", "0|1|1|1|NULL"),
        ("COALESCE(NULLIF(kind, 'n'), v::INT || '!', '?') FROM 't.csv'", "1!|word|3!|word|?"),
    ] {
        assert_eq!(rows(&dir, &format!("SELECT {clauses}"), &[]), expected, "{clauses}");
    }
}
