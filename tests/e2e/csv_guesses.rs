//! A guess about a CSV file never changes an answer in silence, and a clean file gets no warning.

use crate::workdir::{Run, Workdir};

pub fn query(dir: &Workdir, keys: &[&str], query: &str) -> Run {
    let keys: Vec<_> = keys.iter().flat_map(|key| ["-D", key]).collect();
    dir.run(&[&["sql", "-q"], &keys[..], &[query]].concat())
}

/// Runs `SELECT columns` over a file with these bytes.
pub fn select(file: impl AsRef<[u8]>, keys: &[&str], columns: &str) -> Run {
    query(Workdir::new().write("t.csv", file), keys, &format!("SELECT {columns} FROM 't.csv'"))
}

/// The rows below the header, with `|` between them, and what was said.
#[track_caller]
pub fn answer(run: Run) -> (String, String) {
    let run = run.succeeds();
    (run.stdout.lines().skip(1).collect::<Vec<_>>().join("|"), run.stderr)
}

#[track_caller]
pub fn quietly(run: Run, rows: &str) {
    assert_eq!(answer(run), (rows.to_owned(), String::new()));
}

#[track_caller]
pub fn with_warning(run: Run, rows: &str, warning: &str) {
    assert_eq!(answer(run.says(warning)).0, rows);
}

/// The column `n` is `usual` but in line 402, which lies between two samples and has the pad `x`.
pub fn unsampled(usual: &str, odd: &str, keys: &[&str]) -> Run {
    query(&with_unsampled(usual, odd), keys, "SELECT n FROM 't.csv' WHERE pad = 'x'")
}

/// A folder with that table.
pub fn with_unsampled(usual: &str, odd: &str) -> Workdir {
    let (dir, rows) = (Workdir::new(), format!("{usual},{}\n", "x".repeat(98 - usual.len())));
    dir.write("t.csv", format!("n,pad\n{}{odd},x\n{}", rows.repeat(400), rows.repeat(39_600)));
    dir
}

#[test]
fn clean_files_get_no_warning() {
    for (file, rows) in [
        ("name,city\nAnn,Paris\nBob,Rome\n", "2"),
        ("Code,Description\n\"02Q\",\"Tern Air\"\n\"AA\",\"Auk Air\"\n", "2"),
        ("id\tnote\n1\t\"two\nlines\"\n2\t\"a\tb\"\n3\tThe 12\" single\n", "3"),
        ("id,address,n\n1,\"1 Main St, Oslo\nNorway, Europe\",3\n", "1"),
        ("word,n\ntotal,3\nthe,1\n", "2"),
        ("x\n1\n2\n\n", "2"),
        ("k,v\na,1\nb,2\nc,5\n,3\n", "4"),
    ] {
        quietly(select(file, &[], "COUNT(*)"), rows);
    }
    quietly(
        select("x,y\n0.10000000000000001,1.5\n123456789012345.67,1.25\n", &[], "COUNT(x), SUM(y)"),
        "2,2.75",
    );
    quietly(select("tail,n\nN123,1\nNA,2\n", &[], "COUNT(tail)"), "1");
}

#[test]
fn a_first_row_like_those_below_it_is_warned_of() {
    for file in ["\"02Q\",\"Tern Air\"\n\"04Q\",\"Gull Lines\"\n", "apple\npear\n", "ann,-\nbob,3\n"] {
        with_warning(select(file, &[], "COUNT(*)"), "1", "mr.csv.header");
        quietly(select(file, &["mr.csv.header=false"], "COUNT(*)"), "2");
        quietly(select(file, &["mr.csv.header=true"], "COUNT(*)"), "1");
    }
    with_warning(select("0,1,2\n0.5,7,1\n", &[], "COUNT(*)"), "2", "mr.csv.header");
}

#[test]
fn files_whose_headers_disagree_are_warned_of_and_those_that_agree_are_not() {
    let (dir, count) = (Workdir::new(), "SELECT COUNT(*) FROM 'in'");
    dir.write("in/a", "name,city\nAnn,Paris\n").write("in/b", "Bob,Cape Town\nCy,Rome\n");
    with_warning(query(&dir, &[], count), "2", "in/b: its first row (Bob, Cape Town)");
    dir.write("in/a", "beast,lair\notter,river\n").write("in/b", "beast,lair\nfox,den\n");
    quietly(query(&dir, &[], count), "2");
}

#[test]
fn parts_of_jobs_and_of_hive_have_neither_header_nor_quotes() {
    let dir = Workdir::new();
    dir.write("in", "\"a\tb\nNA\t\"c\"\n")
        .mr("streaming -input in -output parts -mapper cat -reducer cat")
        .succeeds();
    quietly(query(&dir, &[], "SELECT LENGTH(c1), LENGTH(c2) FROM 'parts'"), "2,1|2,3");
    quietly(select("ann\x01\"Slim\"\nbob\x01\"Al\n", &[], "LENGTH(c2), c1"), "6,ann|3,bob");
}

#[test]
fn a_querys_output_reads_back_as_it_was_written() {
    let dir = Workdir::new();
    dir.write("t.csv", "k,t,u,v\n1,,,\n2,t,u,1.50\n3,\"\",(35),2\n4,\"NA\",\"1,5\",\n5,Total,7,3\n");
    for (number, columns) in ["t", "t, u", "u", "v", "t, v, k", "t || u"].into_iter().enumerate() {
        let (first, out) = (format!("SELECT {columns} FROM 't.csv'"), format!("out{number}"));
        let types = "sql.types=t:text,u:text,v:text";
        dir.run(&["sql", "-D", types, &first, "-o", &out]).succeeds();
        let written = answer(query(&dir, &[types], &first)).0;
        let run = query(&dir, &[], &format!("SELECT * FROM '{out}'")).succeeds();
        assert_eq!(answer(run).0, written, "{columns}");
    }
    for out in ["out0", "out1"] {
        assert_eq!(answer(query(&dir, &[], &format!("SELECT COUNT(*), COUNT(t) FROM '{out}'"))).0, "5,4");
    }
    quietly(query(&dir, &[], "SELECT COUNT(*), COUNT(t) FROM 'out4'"), "5,4");
    dir.run(&["sql", "SELECT SUM(k) AS n FROM 't.csv' WHERE k > 9", "-o", "null"]).succeeds();
    quietly(query(&dir, &[], "SELECT COUNT(*), COUNT(n) FROM 'null'"), "1,0");
    dir.run(&["sql", "SELECT CASE WHEN k > 1 THEN DATE '2024-05-01' END AS day FROM 't.csv'", "-o", "days"])
        .succeeds();
    quietly(query(&dir, &[], "SELECT COUNT(*), COUNT(day) FROM 'days'"), "5,4");
    dir.run(&["sql", "SELECT 'x' AS name, 100 FROM 't.csv'", "-o", "constant"]).succeeds();
    quietly(query(&dir, &[], "SELECT COUNT(*) FROM 'constant'"), "5");
}

#[test]
fn rows_with_no_value_are_skipped_with_a_warning_or_kept() {
    for file in ["a,b\n1,2\n,\n3,4\n", "a\n1\n\n3\n"] {
        with_warning(select(file, &[], "COUNT(*)"), "2", "t.csv:3: a row with no value");
        quietly(select(file, &["mr.csv.empty.rows=skip"], "COUNT(*)"), "2");
        quietly(select(file, &["mr.csv.empty.rows=keep"], "COUNT(*), COUNT(a)"), "3,2");
    }
}

#[test]
fn a_closing_row_of_totals_is_warned_of() {
    let rows = "item,n\na,1\nb,2\nc,4\n";
    for end in ["Total,7\n", "GRAND TOTAL:,7\r\n\r\n", "Total sales,7\n", "合计,7\nSource: us,\n", ",7"] {
        with_warning(select(rows.to_owned() + end, &[], "SUM(n)"), "14", "t.csv:5: the last row looks like");
        quietly(select(rows.to_owned() + end, &["mr.csv.totals=keep"], "SUM(n)"), "14");
    }
    let file = format!("item,n\n{}Total,900\n", "a,1\n".repeat(900));
    quietly(select(&file, &["mr.csv.totals=skip"], "SUM(n)"), "900");
    let small_splits = "mapreduce.input.fileinputformat.split.maxsize=500";
    with_warning(select(&file, &[small_splits], "SUM(n)"), "1800", "t.csv:902");
}

#[test]
fn a_stray_quote_stays_in_its_field() {
    let file =
        "id\ttitle\tyear\n1\t\"Open road\t1990\n2\tPlain\t1991\n3\tThe 12\"\t1992\n4\t\"Slim\" Jo\t1993\n";
    with_warning(select(file, &[], "LENGTH(title)"), "10|5|7|9", "mr.csv.quotes");
    quietly(select(file, &["mr.csv.quotes=false"], "LENGTH(title)"), "10|5|7|9");
    with_warning(
        select("id\tt\n1\t\"Heroes\"\n2\tLow\n", &[], "LENGTH(t)"),
        "6|3",
        "t.csv:2: a field lost quotes",
    );
    quietly(select("id\tt\n1\t\"Heroes\"\n2\t\"Low\"\n", &[], "LENGTH(t)"), "6|3");
    with_warning(select("id,name\n1,\"Slim\" Jones\n", &[], "LENGTH(name)"), "12", "kept as text");
    with_warning(select("id,t,y\n1,\"Open,1990\n2,The 12\",1992\n", &[], "COUNT(*)"), "1", "spans lines");
}

#[test]
fn sparks_backslashes_are_undone() {
    let (escaped, doubled) = ("1,\"said \\\"no\\\", left\"\n", "2,\"a, \\\\ b\"\n");
    quietly(select(format!("id,t\n{doubled}{escaped}"), &[], "LENGTH(t)"), "6|15");
    quietly(select("id,t\n1,\"C:\\dir\\\"\n2,\"\\\\host\"\n", &[], "LENGTH(t)"), "7|6");
    quietly(select(format!("id,t\n{}{escaped}", "0,x\n".repeat(5000)), &[], "MAX(LENGTH(t))"), "15");
    let late = format!("id,t\n{}{escaped}", doubled.repeat(2000));
    select(&late, &[], "MIN(LENGTH(t))").succeeds().says("t.csv:2002").says("mr.csv.quotes=backslash");
    quietly(select(&late, &["mr.csv.quotes=backslash"], "MIN(LENGTH(t))"), "6");
}

#[test]
fn what_has_one_reading_is_read() {
    quietly(select("k,v\na,\"68,527.00\"\nb,\"1,200\"\nc,12.50\n", &[], "SUM(v)"), "69739.5");
    quietly(select("k;v\na;1.234,5\nb;1.000\n", &[], "SUM(v)"), "2234.5");
    quietly(select("k;v\na;1,5\nb;2\n", &[], "SUM(v)"), "3.5");
    quietly(select("k,v\na,\"1,2,3\"\n", &[], "v"), "\"1,2,3\"");
    select("k,v\na,\"1,200\"\n", &[], "SUM(v)").exits(1).says("mr.csv.decimal");
    quietly(select("x,y\n1,2,\n3,4,\n", &[], "*"), "1,2|3,4");
    with_warning(select("x,y\n1,2\n3,4\n5,6,\n", &[], "SUM(y)"), "12", "t.csv:4: a row has an empty field");
    select("x,y\n1,2,\n3,4,\n5,6,7\n", &[], "*").exits(1).says("t.csv:4").says("3 fields");
}

#[test]
fn a_header_above_short_rows_gives_the_separator() {
    let file = "id,title,tags,note\n1,Survey,red;big\n2,Poll,blue;small\n3,Quiz,green;tiny\n";
    with_warning(select(file, &[], "SUM(id)"), "6", "short rows");
}

#[test]
fn na_among_codes_is_warned_of_and_keys_settle_it() {
    let file = "iso,n\nNO,-999\nNA,NA\nNP,3\n\\N,4\n";
    with_warning(select(file, &[], "COUNT(iso)"), "2", "NA was read as missing in iso");
    quietly(select(file, &[], "COUNT(n)"), "3");
    quietly(select(file, &["sql.types=iso:text"], "COUNT(iso), COUNT(n)"), "3,3");
    quietly(select(file, &["mr.csv.missing=NA,-999"], "COUNT(iso), SUM(n)"), "3,7");
    select("region,n\nNA,1\nEMEA,2\n", &[], "region").succeeds().says("NA was read as missing");
    quietly(select("\"t\",\"n\"\n\"\",\"1\"\n\"x\",\"\"\n", &[], "COUNT(t), COUNT(n)"), "1,1");
    unsampled("NO", "NA", &[]).succeeds().says("NA was read as missing");
}

#[test]
fn digits_that_a_float_would_lose_are_kept_or_warned_of() {
    for values in ["135217135789158401|135217135789158402|1.35217E+17", "12E3|7", "555 123 456|555 987 654"] {
        quietly(select(format!("id\n{}\n", values.replace('|', "\n")), &[], "id"), values);
    }
    with_warning(select("v\n1.1\n1.10\n", &[], "COUNT(DISTINCT v)"), "1", "sql.types=v:text");
    with_warning(select("v\n12345678901234567.89\n", &[], "COUNT(v)"), "1", "rounded");
    for (usual, odd) in [("1", "12E3"), ("1.5", "135217135789158401"), ("1.5", "02134")] {
        unsampled(usual, odd, &[]).exits(1).says("t.csv:402").says("sql.types=n:text");
        quietly(unsampled(usual, odd, &["sql.types=n:text"]), odd);
    }
    quietly(unsampled("1", "1e+05", &[]), "100000");
}

#[test]
fn a_column_may_be_given_any_type() {
    let file =
        "a,b,c,d,e\nyes,1.5,31/01/2024,2024-05-01T12:30:00+02:00,inf\n0,\"-1,200.25\",NA,2024-05-02,1\n";
    let types = "sql.types=a:boolean,b:decimal(9,2),c:date(%d/%m/%Y),d:timestamp,e:float";
    let rows = "true,1.50,2024-01-31,2024-05-01 10:30:00,inf|false,-1200.25,,2024-05-02 00:00:00,1.0";
    quietly(select(file, &[types], "*"), rows);
    select(file, &["sql.types=c:date"], "c").exits(1).says("t.csv:2").says("c:date(%d/%m/%Y)");
    select(file, &["sql.types=b:decimal(9,1)"], "b").exits(1).says("t.csv:3");
}

#[test]
fn texts_and_floats_of_any_length_are_read_as_they_are_spelled() {
    let rows =
        (1..150).map(|len| "abcdefghij".repeat(15)[..len].to_owned() + &format!(",{:?}", len as f64 / -64.0));
    let rows: Vec<_> = rows.collect();
    let quoted = rows.iter().map(|row| format!("\"{}\"", row.replace(',', "\",\"")));
    for spelled in [rows.clone(), quoted.collect(), rows.iter().map(|row| row.replace(',', " , ")).collect()]
    {
        quietly(select(format!("t,v\n{}", spelled.join("\r\n")), &[], "*"), &rows.join("|"));
    }
}

#[test]
fn dates_and_numbers_that_stay_text_are_not_ordered_as_text_in_silence() {
    quietly(select("day\n2024-01-31\n2024-12-05\n", &[], "MAX(day), MAX(MONTH(day))"), "2024-12-05,12");
    for values in ["15.52\n7.33\n-", "$9.50\n$10.00", "1/31/2024\n12/5/2023"] {
        select(format!("v\n{values}\n"), &[], "MAX(v)").says("text").says("sql.types");
    }
}

#[test]
fn short_integers_are_read_alike_among_long_missing_and_respelled_ones() {
    let odd =
        [("NA", ""), ("", ""), (" 7", "7"), ("\"8\"", "8"), ("-123456789012", "-123456789012"), ("0", "0")];
    let rows = (1..3000i64).map(|row| match odd.get(row as usize % 97).filter(|_| row > 9) {
        Some((spelled, read)) => (format!("{row},{spelled}"), format!("{row},{read}")),
        None => (format!("{row},{}", row * (1500 - row)), format!("{row},{}", row * (1500 - row))),
    });
    let (spelled, read): (Vec<_>, Vec<_>) = rows.unzip();
    quietly(select(format!("k,v\n{}", spelled.join("\n")), &[], "*"), &read.join("|"));
}

#[test]
fn names_that_are_not_utf8_stay_apart() {
    let run = select(b"name,pay (\xA3),pay (\x80)\nann,1,2\n", &[], "*").succeeds().says("not UTF-8");
    assert_eq!(run.stdout, "name,pay (\\xA3),pay (\\x80)\nann,1,2\n");
}

#[test]
fn a_table_too_wide_for_the_budget_is_refused_with_the_budget_that_it_needs() {
    let dir = Workdir::new();
    dir.write("t.csv", format!("{}1\n", "1,".repeat(21_999)));
    let count = |memory| dir.run(&["sql", "-q", "--memory", memory, "SELECT c22000 FROM 't.csv'"]);
    count("32m").exits(1).says("22000 columns, which need --memory 36m");
    quietly(count("36m"), "1");
    for file in 0..3 {
        let names: Vec<_> = (0..8000).map(|column| format!("f{file}c{column}")).collect();
        dir.write(format!("wide/{file}.csv"), format!("{}\n{}1\n", names.join(","), "1,".repeat(7999)));
    }
    dir.run(&["sql", "--memory", "32m", "SELECT COUNT(*) FROM wide"]).exits(1).says("24000 columns");
}

#[test]
fn a_folder_gives_a_rust_job_the_column_that_its_files_lack() {
    let dir = Workdir::new();
    dir.write("in/course=Art/a.csv", "name,score\nAda,80\n").mr("run scores in out").succeeds();
    assert_eq!(dir.output("out"), "Ada yaya Art均分:80\n");
}

#[test]
fn literals_and_folders_do_not_hide_an_order_as_text() {
    for columns in ["MAX(COALESCE(v, '0'))", "MAX(CASE WHEN v = '-' THEN '0' ELSE v END)"] {
        with_warning(select("v\n10\n9\n-\n", &[], columns), "9", "compared as text");
    }
    quietly(select("zip\n02134\n10001\n99\n", &[], "MAX(COALESCE(zip, '0'))"), "10001");
    for (values, last) in
        [(["9", "10", "-"], "9"), (["31-01-2023", "01-02-2024", "02-02-2024"], "31-01-2023")]
    {
        let dir = Workdir::new();
        for value in values {
            dir.write(format!("t/k={value}/a.csv"), "n\n1\n");
        }
        with_warning(query(&dir, &[], "SELECT MAX(k) FROM t"), last, "compared as text");
    }
}

#[test]
fn a_first_row_of_years_or_with_a_word_for_no_number_is_warned_of() {
    with_warning(select("2019,2020\n5,7\n", &[], "COUNT(*)"), "2", "mr.csv.header");
    quietly(select("2019,2020\n1999,2001\n", &[], "COUNT(*)"), "2");
    for file in ["Ada,None\nBo,5\nCy,7\n", "Ada,unknown\nBo,5\nCy,7\n"] {
        with_warning(select(file, &[], "COUNT(*)"), "2", "mr.csv.header");
    }
}

#[test]
fn a_comparison_with_a_spelling_of_a_missing_value_is_warned_of() {
    let dir = Workdir::new();
    dir.write("t.csv", "region,n\nNA,1\nPacific,2\nNordics,3\n");
    let count =
        |keys: &[&str], test: &str| query(&dir, keys, &format!("SELECT COUNT(*) FROM t WHERE {test}"));
    for test in ["region = 'NA'", "region IN ('NA', 'Africa')", "UPPER(region) = 'NA'"] {
        with_warning(count(&[], test), "0", "mr.csv.missing");
        quietly(count(&["mr.csv.missing=NULL"], test), "1");
        quietly(count(&["sql.types=region:text"], test), "1");
    }
    quietly(count(&[], "COALESCE(region, 'NA') = 'NA'"), "1");
    count(&[], "region <> ''").succeeds().never_says("is compared with");
}

#[test]
fn tidying_unions_and_a_stray_word_do_not_hide_an_order_as_text() {
    for columns in ["MAX(TRIM(v))", "MAX(REPLACE(v, '$', ''))", "MAX(REGEXP_REPLACE(v, '[$]', ''))"] {
        for file in ["v\n10\n9\n-\n", "v\n10\n9\n007\n"] {
            with_warning(select(file, &[], columns), "9", "sql.types=v:text");
            quietly(select(file, &["sql.types=v:text"], columns), "9");
        }
    }
    let (dir, union) = (Workdir::new(), "SELECT MAX(v) FROM (SELECT v FROM t UNION ALL SELECT '0') u");
    with_warning(query(dir.write("t.csv", "v\n10\n9\n-\n"), &[], union), "9", "compared as text");
    quietly(query(dir.write("t.csv", "v\n10\n9\n007\n"), &[], union), "10");
    for file in ["day\n2024-01-31\n2024-12-05\nTBD\n", "day\n1/31/2024\n12/5/2023\nTBD\n"] {
        with_warning(select(file, &[], "MAX(day)"), "TBD", "compared as text");
    }
}

#[test]
fn a_computed_row_too_large_for_the_budget_is_refused() {
    let dir = Workdir::new();
    dir.write("t.csv", "n\n1\n2\n");
    let values = |count: usize, base: &str| {
        (0..count).map(|more| format!("REPEAT('x', {base} + {more})")).collect::<Vec<_>>().join(", ")
    };
    for query in [
        format!("SELECT {}", values(150, "1900000")),
        format!("SELECT {} FROM t", values(150, "1900000 + n")),
        format!("SELECT {} FROM t", values(150, "200000")),
        format!("SELECT * FROM (VALUES ({})) v", values(150, "1900000")),
    ] {
        dir.run(&["sql", "--memory", "64m", &query, "-o", "out"]).exits(1).says("computed for one row");
    }
    dir.run(&["sql", "--memory", "64m", &format!("SELECT {}", values(3, "1900000")), "-o", "out"]).succeeds();
}

#[test]
fn a_title_with_total_in_it_and_a_header_of_roles_get_no_warning() {
    quietly(select("title,year\nAlien,1979\nHeat,1995\nTotal Recall,1990\n", &[], "COUNT(*)"), "3");
    quietly(select("winner,loser\nann,bob\ncy,dee\n", &[], "COUNT(*)"), "2");
    select("item,n\na,1\nb,2\nTotal sales,3\n", &[], "SUM(n)").says("totals=keep").never_says("totals=skip");
}

#[test]
fn another_separator_in_a_querys_output_does_not_cut_it() {
    let dir = Workdir::new();
    dir.write("t.csv", "name,city\nann,rome\nbob,oslo\n");
    for (number, (columns, rows)) in [
        ("name || ';' || city", "ann;rome|bob;oslo"),
        ("name || '|' || city AS \"name|city\"", "ann|rome|bob|oslo"),
        ("name, name || ';' || city", "ann,ann;rome|bob,bob;oslo"),
    ]
    .into_iter()
    .enumerate()
    {
        let out = format!("out{number}");
        dir.run(&["sql", &format!("SELECT {columns} FROM t"), "-o", &out]).succeeds();
        assert_eq!(answer(query(&dir, &[], &format!("SELECT * FROM '{out}'"))).0, rows, "{columns}");
    }
}

#[test]
fn quotes_that_a_files_writer_may_mean_otherwise_are_warned_of() {
    let read = |name: &str, file: &str, keys: &[&str], columns: &str| {
        query(Workdir::new().write(format!("t/{name}"), file), keys, &format!("SELECT {columns} FROM t"))
    };
    let (spark, path) = ("part-00001-ab-c000.csv", "id,v\n2,\"C:\\\\x,y\"\n");
    with_warning(read(spark, path, &[], "LENGTH(v)"), "7", "mr.csv.quotes");
    quietly(read(spark, path, &["mr.csv.quotes=backslash"], "LENGTH(v)"), "6");
    quietly(read("a.csv", path, &[], "LENGTH(v)"), "7");
    with_warning(read("000000_0", "1,\"Heroes\"\n2,b\n3,\\N\n", &[], "MIN(c2)"), "Heroes", "mr.csv.quotes");
    quietly(
        read("000000_0", "\"1\",\"Heroes\"\n\"2\",\"b\"\n", &["mr.csv.header=false"], "MIN(c2)"),
        "Heroes",
    );
    let tabs = "id\tv\tw\n1\ta\t\"x\n2\tb\n3\t5\"\n4\tc\td\n";
    with_warning(read("a.tsv", tabs, &[], "COUNT(*)"), "2", "mr.csv.quotes");
}

#[test]
fn rows_that_may_begin_another_table_or_underline_the_header_are_warned_of() {
    let count = |file: &str| select(file, &[], "COUNT(*)");
    with_warning(
        count("Account name,Ada\nCurrency,EUR\n\ndate,amount\n2024-01-01,5\n2024-01-02,6\n"),
        "4",
        "looks like a header",
    );
    with_warning(count("name,age\nAda,30\nBo,40\n\ncity,pop\nOslo,700\n"), "4", "looks like a header");
    with_warning(count("name,city\n----,----\nAda,Oslo\n"), "2", "mr.csv.header");
    quietly(count("name,age\nAda,30\n\nBo,40\nCy,50\n"), "3");
}

#[test]
fn a_subtotal_is_warned_of_anywhere_in_a_file() {
    let rows = "tea,1\n".repeat(150);
    let file = format!("item,n\n{rows}Subtotal,150\n{rows}");
    with_warning(select(&file, &[], "SUM(n)"), "450", ":152:");
    quietly(select(&file, &["mr.csv.totals=skip"], "SUM(n)"), "300");
}

#[test]
fn sparks_only_row_is_not_taken_for_a_header_in_silence() {
    let dir = Workdir::new();
    dir.write("t/part-00000-ab-c000.csv", "Ada,Oslo\n");
    with_warning(query(&dir, &[], "SELECT COUNT(*) FROM t"), "0", "mr.csv.header");
}

#[test]
fn spaces_are_text_where_the_writer_had_no_quotes() {
    let dir = Workdir::new();
    dir.write("t/000000_0", "1\x01Ada \n2\x01Ada\n").write("in", " a\na\n").mr("run sort in own").succeeds();
    quietly(query(&dir, &[], "SELECT SUM(LENGTH(c2)) FROM t"), "7");
    dir.write("in", "x\t a\ny\ta\n").mr("run sort --overwrite in own").succeeds();
    quietly(query(&dir, &[], "SELECT COUNT(DISTINCT c2) FROM own"), "2");
}

#[test]
fn a_lone_column_of_empty_texts_reads_back() {
    let dir = Workdir::new();
    dir.mr("sql \"SELECT '' AS s\" -o texts").succeeds();
    dir.mr("sql \"SELECT CAST(NULL AS INT) AS s\" -o nulls").succeeds();
    quietly(query(&dir, &[], "SELECT COUNT(*), COUNT(s) FROM texts"), "1,1");
    quietly(query(&dir, &[], "SELECT COUNT(*), COUNT(s) FROM nulls"), "1,0");
}

#[test]
fn totals_at_the_top_between_joined_files_or_below_the_sum_are_warned_of() {
    let (rows, many) = ("a,1\nb,2\nc,4\nd,8\n", "a,1\n".repeat(150));
    for file in [
        format!("{rows}Total,11\n"),
        format!("Total,16\n{rows}"),
        format!(",15\n{rows}"),
        format!("{many}Total,150\nitem,n\n{many}"),
        format!("{many}Grand Total,150\n{many}"),
    ] {
        select(format!("item,n\n{file}"), &[], "SUM(n)").succeeds().says("mr.csv.totals");
    }
}

#[test]
fn the_header_of_a_series_from_pandas_is_not_data_in_silence() {
    with_warning(select("0\n5.5\n7.0\n", &[], "COUNT(*)"), "3", "mr.csv.header");
    quietly(select("0\n5.5\n7\n", &[], "COUNT(*)"), "3");
}

#[test]
fn a_ranking_may_begin_with_any_title() {
    quietly(select("film,n\nTotal Recall,900\nB,800\nC,700\nD,600\n", &[], "SUM(n)"), "3000");
}

#[test]
fn a_usual_name_before_years_is_a_header_once_the_query_uses_it() {
    let file = "country,2019,2020\nNorway,5.3,5.4\nSweden,10.2,10.3\n";
    quietly(select(file, &[], "MAX(country)"), "Sweden");
    with_warning(select(file, &[], "COUNT(*)"), "2", "mr.csv.header");
}

#[test]
fn a_stray_quote_swallows_no_rows_of_a_lone_column_that_is_named_as_tabs() {
    let dir = Workdir::new();
    dir.write("t.tsv", "size\n\"Big\nsmall\n12\"\nx\n");
    with_warning(query(&dir, &[], "SELECT COUNT(*) FROM t"), "4", "mr.csv.quotes");
}

#[test]
fn a_part_keeps_the_spaces_of_its_names_and_a_last_control_z() {
    let dir = Workdir::new();
    dir.run(&["sql", "SELECT 1 AS \"a \", 2 AS a", "-o", "names"]).succeeds();
    dir.run(&["sql", "SELECT 'x' AS a UNION ALL SELECT CHR(26)", "-o", "rows"]).succeeds();
    quietly(query(&dir, &[], "SELECT a FROM names"), "2");
    quietly(query(&dir, &[], "SELECT COUNT(*) FROM 'rows'"), "2");
}

#[test]
fn quoted_lines_among_tabs_are_one_field_though_some_look_like_rows() {
    let file = "id\tcode\n1\tplain\n2\t\"def f():\n    x=1\n\treturn 1\"\n3\tx\n";
    with_warning(select(file, &[], "SUM(id)"), "6", "mr.csv.quotes");
}

#[test]
fn a_file_that_hive_added_has_no_quotes_either() {
    let dir = Workdir::new();
    dir.write("t/000000_0_copy_1", "1\t\"Heroes\"\n2\tLow\n");
    quietly(query(&dir, &[], "SELECT MAX(LENGTH(c2)) FROM t"), "8");
}

#[test]
fn totals_above_a_few_more_figures_are_warned_of() {
    let items: String = (0..300).map(|number| format!("item{number},10\n")).collect();
    with_warning(
        select(format!("item,amt\n{items}Total,3000\nTax,300\nAmount due,3300\n"), &[], "SUM(amt)"),
        "9600",
        "mr.csv.totals",
    );
    quietly(select("word,n\nable,3\nabout,9\nafter,4\nall,20\nalso,5\n", &[], "SUM(n)"), "41");
    quietly(select(format!("item,amt\n{items}Total,7\nShell,9\nEni,3\n"), &[], "SUM(amt)"), "3019");
}

#[test]
fn a_word_above_dates_may_begin_a_header_of_numbers() {
    let file = "Ticker,7203,6758\n2024-01-02,2500,13000\n2024-01-03,2510,13100\n";
    with_warning(select(file, &[], "COUNT(*)"), "3", "may be a header");
}

#[test]
fn points_between_millions_have_one_reading_among_semicolons() {
    quietly(select("id;amt\n1;1.234.567\n2;2.000\n", &[], "SUM(amt)"), "1236567");
    select("id;kg\n12.345.678;1.250\n", &[], "SUM(kg)").exits(1).says("mr.csv.decimal");
}

#[test]
fn null_may_be_a_word_in_a_list_of_words() {
    let words: String = ('a'..='z').map(|letter| format!("{letter}ay,1\n")).collect();
    with_warning(select(format!("word,n\nnull,5\n{words}"), &[], "COUNT(word)"), "26", "word:text");
    quietly(select(format!("word,n\nnull,5\n{words}{words}"), &[], "COUNT(word)"), "52");
}

#[test]
fn a_copy_of_a_part_reads_back_as_the_part_does() {
    let dir = Workdir::new();
    dir.mr("sql \"SELECT '1.10' AS v, 2 AS n\" -o out").succeeds();
    let part = format!("out/{}", dir.parts("out").keys().next().unwrap());
    // Not every file system has extended attributes.
    if rustix::fs::getxattr(dir.path(&part), "user.mr.format", &mut [0u8; 200]).is_ok() {
        dir.sh(&format!("$MR fs -getmerge out a.csv && $MR fs -cp {part} b.csv")).succeeds();
        ["FROM a", "FROM b"].into_iter().for_each(|all| quietly(query(&dir, &[], all), "1.10,2"));
    }
}

#[test]
fn a_footnote_does_not_hide_a_row_of_sums() {
    for label in ["", "United Kingdom"] {
        let file = format!("desc,amount\na,10\nb,20\nc,5\nd,25\n{label},60\nSource: a survey,\n");
        with_warning(select(file, &[], "SUM(amount)"), "120", "mr.csv.totals");
    }
}

#[test]
fn addresses_and_lists_that_could_be_grouped_digits_keep_their_marks() {
    quietly(select("host;ip\na;192.168.178.101\nb;192.168.178.102\n", &[], "MAX(ip)"), "192.168.178.102");
    let file = "ip;p\n192.168.100.200;1,5\n10.100.200.100;3,25\n";
    quietly(select(file, &[], "*"), "192.168.100.200,1.5|10.100.200.100,3.25");
    let file = "k,v\na,\"9,10,100\"\nb,\"3,12,104\"\nc,7\n";
    quietly(select(file, &[], "v"), "\"9,10,100\"|\"3,12,104\"|7");
    quietly(select("k,v\na,\"9,10,100\"\nb,\"1,00,000\"\n", &[], "v"), "910100|100000");
}

#[test]
fn rows_of_csv_that_streaming_ended_with_a_tab_keep_their_columns() {
    let dir = Workdir::new();
    dir.write("in.csv", "id,name,city\n2,Bo,Oslo\n1,Al,Oslo\n");
    dir.mr("streaming -input in.csv -output t -mapper 'grep Oslo' -reducer NONE").succeeds();
    quietly(query(&dir, &[], "SELECT SUM(c1) FROM t WHERE c3 = 'Oslo'"), "3");
}

#[test]
fn a_shells_count_of_rows_below_one_column_is_warned_of() {
    with_warning(select("id\n5\n6\n(2 rows)\n", &[], "COUNT(*)"), "3", "t.csv:4");
}

#[test]
fn a_sign_or_a_date_in_another_order_is_warned_of_past_the_sample() {
    let ask = |usual, odd, columns: &str| {
        query(&with_unsampled(usual, odd), &[], &format!("SELECT {columns} FROM t"))
    };
    with_warning(ask("2024-01-05", "-", "COUNT(n)"), "40001", "'-' among its figures");
    with_warning(ask("02134", "?", "COUNT_IF(n IS NULL)"), "0", "'?' among its figures");
    quietly(ask("2024-01-05", "-", "COUNT(NULLIF(n, '-'))"), "40000");
    with_warning(ask("2024/01/05", "20/07/2024", "COUNT_IF(n > '2024/07/01')"), "0", "20/07/2024");
    let dir = Workdir::new();
    dir.write("t.jsonl", "{\"v\": \"\"}\n{\"v\": 5}\n");
    with_warning(query(&dir, &[], "SELECT COUNT(v) FROM t"), "2", "'' among its figures");
}

#[test]
fn an_empty_text_among_digits_in_a_lone_column_reads_back() {
    let dir = Workdir::new();
    dir.write("in.csv", "k,v\na,\na,5\n");
    dir.mr("sql \"SELECT k, COALESCE(v, '') AS v FROM 'in.csv'\" -o t --partition-by k").succeeds();
    quietly(query(&dir, &[], "SELECT COUNT_IF(v = '') FROM t"), "1");
}
