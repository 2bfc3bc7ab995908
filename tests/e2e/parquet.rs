//! Parquet files of other writers, damaged ones, and mr's own. `scripts/interchange` made those in testdata.

use std::fs;
use std::path::Path;

use parquet::basic::LogicalType;
use parquet::data_type::Int64Type;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::workdir::{Run, Workdir, testdata};

fn query(work: &Workdir, query: &str, options: &str) -> Run {
    work.mr(&format!("sql \"{query}\" {options}"))
}

/// The rows of a table as JSON lines.
#[track_caller]
fn rows(work: &Workdir, path: &str) -> String {
    query(work, &format!("SELECT * FROM '{path}'"), "--format json").succeeds().stdout
}

fn sample(name: &str) -> Vec<u8> {
    fs::read(testdata(&format!("parquet/{name}"))).unwrap()
}

#[test]
fn files_of_pyarrow_duckdb_and_spark_are_known_by_their_content_and_read_as_written() {
    let work = Workdir::new();
    let names: Vec<_> =
        work.list(&testdata("parquet")).into_iter().filter(|name| name.ends_with(".parquet")).collect();
    assert!(names.len() > 20);
    for name in names {
        let expected = sample(&format!("{}.jsonl", name.split('-').next().unwrap()));
        work.write("000000_0", sample(&name));
        assert_eq!(rows(&work, "000000_0"), String::from_utf8(expected).unwrap(), "{name}");
    }
}

#[test]
fn every_type_comes_back_from_every_codec() {
    let work = Workdir::new();
    let cases =
        [("flat", "snappy"), ("flat", "uncompressed"), ("flat", "lz4"), ("nested", "zstd"), ("rare", "gzip")];
    for (table, codec) in cases {
        work.write("in", sample(&format!("{table}-pyarrow-snappy.parquet")));
        query(
            &work,
            "SELECT * FROM 'in'",
            &format!("-o x.parquet --overwrite -D parquet.compression={codec}"),
        )
        .succeeds();
        assert_eq!(work.list("x.parquet"), ["_SUCCESS", "part-m-00000.parquet"]);
        assert_eq!(rows(&work, "x.parquet"), rows(&work, "in"));
        let types = |path| query(&work, &format!("DESCRIBE SELECT * FROM '{path}'"), "").succeeds().stdout;
        assert_eq!(types("x.parquet"), types("in"));
    }
    query(&work, "SELECT * FROM 'in'", "-o y.parquet -D parquet.compression=lzo")
        .exits(2)
        .says("not written in lzo");
}

#[test]
fn jobs_and_streaming_write_their_keys_and_values_as_columns() {
    let work = Workdir::new();
    work.write("in", "b a b\n").write("none", "");
    work.mr("run wordcount --format parquet in counts").succeeds();
    assert_eq!(rows(&work, "counts"), "{\"key\":\"a\",\"value\":1}\n{\"key\":\"b\",\"value\":2}\n");
    work.mr("streaming -input counts -output again.parquet -mapper cat").succeeds();
    assert_eq!(
        rows(&work, "again.parquet"),
        "{\"key\":\"a\",\"value\":\"1\"}\n{\"key\":\"b\",\"value\":\"2\"}\n"
    );
    work.mr("run wordcount none empty.parquet").succeeds();
    assert_eq!(query(&work, "SELECT * FROM 'empty.parquet'", "").succeeds().stdout, "key,value\n");
}

#[test]
fn many_row_groups_have_the_same_bytes_on_any_threads_and_are_skipped_by_their_statistics() {
    let work = Workdir::new();
    let row = |n: u64| {
        format!(
            "{n},{},w{}\n",
            if n.is_multiple_of(50) { String::new() } else { (n * n).to_string() },
            n % 40_000
        )
    };
    work.write("t.csv", format!("n,square,word\n{}", (0..280_000).rev().map(row).collect::<String>()));
    for threads in [1, 3] {
        query(
            &work,
            "SELECT * FROM 't.csv' ORDER BY n",
            &format!("-o {threads}.parquet --threads {threads} --memory 64m"),
        )
        .succeeds();
    }
    assert!(work.parts("1.parquet") == work.parts("3.parquet"));
    let all =
        query(&work, "SELECT * FROM '1.parquet'", "-D mapreduce.input.fileinputformat.split.maxsize=100k")
            .succeeds();
    assert!(all.stdout == format!("n,square,word\n{}", (0..280_000).map(row).collect::<String>()));

    let edge =
        query(&work, "SELECT square FROM '1.parquet' WHERE n >= 131071 AND n < 131073", "-o edge").succeeds();
    assert_eq!(edge.counter("Row groups skipped"), 1);
    let lines: Vec<_> = work.output("edge").lines().filter_map(|line| line.parse::<u64>().ok()).collect();
    assert_eq!(lines, [131_071 * 131_071, 131_072 * 131_072]);
}

#[test]
fn long_lists_among_empty_ones_are_read_a_few_rows_at_a_time() {
    let work = Workdir::new();
    let row = |n: usize| {
        let len = if n < 40 { 20_000 } else { n % 2 };
        format!("{{\"n\":{n},\"long\":[{}],\"short\":[{n}]}}\n", vec!["7"; len].join(","))
    };
    work.write("t.jsonl", (0..20_000).map(row).collect::<String>());
    query(&work, "SELECT * FROM 't.jsonl'", "-o t.parquet").succeeds();
    let back = query(&work, "SELECT * FROM 't.parquet'", "--format json --memory 32m").succeeds();
    assert!(back.stdout == work.read("t.jsonl"));
}

#[test]
fn parquet_on_stdout_is_one_file() {
    let work = Workdir::new();
    work.write("in/1.csv", "n\n3\n1\n").write("in/2.csv", "n\n2\n");
    for (condition, expected) in [("n > 0", "n\n3\n1\n2\n"), ("n < 0", "n\n")] {
        work.sh(&format!("$MR sql --format parquet \"SELECT * FROM 'in' WHERE {condition}\" > one"))
            .succeeds();
        assert_eq!(query(&work, "SELECT * FROM 'one'", "").succeeds().stdout, expected);
    }
}

#[test]
fn partitions_of_parquet_read_back_as_the_table() {
    let work = Workdir::new();
    work.write("t.csv", "n,dt\n1,a/b\n2,\n3,a/b\n");
    query(&work, "SELECT * FROM 't.csv'", "-o out.parquet --partition-by dt").succeeds();
    assert_eq!(work.list("out.parquet/dt=a%2Fb"), ["part-r-00000.parquet"]);
    let back = query(&work, "SELECT * FROM 'out.parquet' ORDER BY n", "").succeeds();
    assert_eq!(back.stdout, work.read("t.csv"));
}

#[test]
fn a_cut_or_damaged_file_fails_by_name() {
    let work = Workdir::new();
    let whole = sample("flat-pyarrow-checksums.parquet");
    let fails = |bytes: &[u8], cause| {
        work.write("bad.parquet", bytes);
        let run = query(&work, "SELECT * FROM 'bad.parquet'", "-o out").says("bad.parquet").says(cause);
        assert_ne!(run.status, Some(0));
        work.assert_no_output("out");
    };
    for len in [0, 4, 20, whole.len() / 2, whole.len() - 1] {
        fails(&whole[..len], "cut short");
    }
    let mut flipped = whole.clone();
    flipped[100] ^= 1;
    fails(&flipped, "checksum");
    fails(&[&whole[..whole.len() - 8], &[0xFF; 4], b"PAR1"].concat(), "longer than the file");

    // A schema of 1000 groups, each the only child of the one before.
    let footer = [b"\x15\x02\x19\xFC\xE8\x07".to_vec(), b"\x48\x01a\x15\x02\x00".repeat(1000)].concat();
    fails(&[b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat(), "64 levels");
}

#[test]
fn text_that_is_named_as_parquet_fails_by_name() {
    let (work, page) = (Workdir::new(), "<?xml version=\"1.0\"?>\n<Error>AccessDenied</Error>\n");
    work.write("in/a.parquet", sample("flat-pyarrow-checksums.parquet")).write("in/b.parquet", page);
    query(&work, "SELECT COUNT(*) FROM 'in'", "").exits(1).says("b.parquet");
    work.mr("run wordcount in out").exits(1).says("b.parquet");
    work.write("c.pq", page).sh("gzip < c.pq > d.parquet.gz").succeeds();
    for name in ["c.pq", "d.parquet.gz"] {
        query(&work, &format!("SELECT COUNT(*) FROM '{name}'"), "").exits(1).says(name);
    }
    work.write("e.parquet", "n\n1\n2\n");
    let run = query(&work, "SELECT SUM(n) AS n FROM 'e.parquet'", "-D mapreduce.job.inputformat.class=csv");
    assert_eq!(run.succeeds().stdout, "n\n3\n");
}

/// The file has `r`, of 32 bits: 0.1, 0.3 and 0.7. Its times `fine` are a nanosecond apart, and `coarse` a microsecond.
#[test]
fn a_precision_that_mr_lacks_changes_no_answer_in_silence() {
    let work = Workdir::new();
    work.write("t.parquet", sample("precision/pyarrow.parquet"));
    let select = |columns: &str| query(&work, &format!("SELECT {columns} FROM t"), "-q").succeeds();
    let counts = "COUNT_IF(r = 0.3), COUNT_IF(r >= 0.7), COUNT_IF(r > 0.1), COUNT_IF(r IN (0.1, 0.7))";
    select(&format!("{counts}, COUNT(DISTINCT coarse)")).prints("\n1,1,2,2,3\n").never_says("warning");
    query(&work, "SELECT COUNT(*) FROM t WHERE r >= 0.7", "").prints("\n1\n");
    let mixed = "COUNT_IF(IF(r > 0.2, r, -999.9) = -999.9), COUNT_IF(COALESCE(IF(r > 0.2, r, NULL), 0) = 0.3), MIN(GREATEST(r, 9.1))";
    select(mixed).prints("\n1,1,9.1\n");
    query(&work, "SELECT 1 AS n FROM t QUALIFY LAG(r, 1, 9.1) OVER () = 9.1", "").prints("n\n1\n");
    select("COUNT(DISTINCT fine)").says("fine has nanoseconds");
}

#[test]
fn an_empty_text_that_is_read_as_a_date_is_found_as_null() {
    let work = Workdir::new();
    query(&work, "SELECT '' AS u", "-o t.parquet").succeeds();
    query(&work, "SELECT COUNT(*) FROM t WHERE u IS NULL", "-D 'sql.types=u:date(%d/%m/%Y)'").prints("\n1\n");
}

#[test]
fn text_beside_parquet_is_warned_of_only_if_a_value_may_change() {
    let work = Workdir::new();
    query(&work, "SELECT TIMESTAMP '2024-01-01 10:00:00' AS at, 1.5::float AS x", "-o t.parquet").succeeds();
    work.write("t.parquet/more.csv", "at,x\n2024-01-01 10:00:00.000000001,\n");
    query(&work, "SELECT at FROM t", "").succeeds().says("at has nanoseconds");
    query(&work, "SELECT x FROM t", "").succeeds().never_says("two spellings");
}

#[test]
fn a_time_of_day_is_compared_as_one() {
    let work = Workdir::new();
    work.write("t.parquet", sample("rare-pyarrow-snappy.parquet"));
    let count = |test: &str| {
        query(&work, &format!("SELECT COUNT(*) FROM t WHERE clock {test}"), "").never_says("warn").stdout
    };
    assert_eq!(count("BETWEEN '9:00' AND '17:30'"), count("BETWEEN '09:00:00' AND '17:30:00'"));
    assert_eq!(count("= '17:05:06.000700'"), count("LIKE '17:%'"));
    assert_ne!(count("LIKE '17:%'"), count("LIKE 'none'"));
}

#[test]
fn partitions_keep_what_their_texts_spell() {
    let work = Workdir::new();
    work.write("t.csv", "dt,code\na,010\na,9\n");
    query(&work, "FROM 't.csv'", "-o out.parquet --partition-by dt").succeeds();
    query(&work, "SELECT MAX(code) AS top FROM 'out.parquet'", "").succeeds().prints("top\n010\n");
}

/// Writes a file with one moment, `t`, and pandas' note of a duration, `wait`, and of an index that it did not store.
fn write_as_pandas(path: &Path) {
    let schema = "message m { required int64 t (TIMESTAMP(MICROS,true)); required int64 wait; }";
    let note = r#"{"index_columns": [{"kind": "range", "name": "year"}],
                   "columns": [{"field_name": "wait", "numpy_type": "timedelta64[s]"}]}"#;
    let notes = vec![KeyValue::new("pandas".to_owned(), note.to_owned())];
    let properties = WriterProperties::builder().set_key_value_metadata(Some(notes)).build();
    let (file, schema) = (fs::File::create(path).unwrap(), parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(file, schema.into(), properties.into()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        column.typed::<Int64Type>().write_batch(&[3600], None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.close().unwrap();
}

#[test]
fn what_pandas_only_noted_is_warned_of_where_it_is_read() {
    let work = Workdir::new();
    write_as_pandas(&work.path("t.parquet"));
    query(&work, "FROM t", "").succeeds().says("the index year").says("wait is pandas' timedelta64[s]");
    query(&work, "SELECT t FROM t", "").succeeds().never_says("warning");
}

#[test]
fn a_moment_that_is_passed_on_stays_marked_as_utc() {
    let work = Workdir::new();
    write_as_pandas(&work.path("t.parquet"));
    let columns = "1 AS k, t, MAX(t) AS last, FROM_UTC_TIMESTAMP(t, '+02:00') AS clock";
    for (options, part) in [("", ""), ("--partition-by k", "k=1/")] {
        let output = format!("out{}.parquet", part.len());
        query(&work, &format!("SELECT {columns} FROM t GROUP BY t"), &format!("-o {output} {options}"))
            .succeeds();
        let part = fs::File::open(work.path(format!("{output}/{part}part-r-00000.parquet"))).unwrap();
        let footer = ParquetMetaDataReader::new().parse_and_finish(&part).unwrap();
        let are_utc =
            footer.file_metadata().schema_descr().columns().iter().filter_map(|column| {
                match column.logical_type_ref() {
                    Some(LogicalType::Timestamp(of)) => Some(of.is_adjusted_to_u_t_c),
                    _ => None,
                }
            });
        assert_eq!(are_utc.collect::<Vec<_>>(), [true, true, false]);
    }
}
