//! The engine against a naive MapReduce, with splits and buffers so small that every boundary is met.

use std::cmp::Reverse;

use fastrand::Rng;

use super::{Parts, run, settings};
use crate::api::counter;
use crate::fuzz::seeds;
use crate::{
    Combiner, Config, Context, Identity, Job, Lines, Mapper, Reducer, Result, Sum, TextOutput, Values,
    Writable,
};

const ROUNDS: u64 = 40;

/// Lines of `word number serial`, in files, and a way to run on them.
struct Case {
    files: Vec<String>,
    config: Config,
    threads: usize,
    reducers: u32,
}

impl Case {
    fn each(check: impl Fn(&Self)) {
        seeds(ROUNDS).for_each(|seed| check(&Self::new(seed)));
    }

    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let word = |rng: &mut Rng| {
            let shared = "x".repeat([0, 0, 6, 14, 60, 300][rng.usize(..6)]);
            (0..rng.usize(..4)).fold(shared, |word, _| word + ["\0", "\u{1}", "a", "b", "é"][rng.usize(..5)])
        };
        let words: Vec<String> = (0..[1, 5, 400][rng.usize(..3)]).map(|_| word(&mut rng)).collect();
        let mut serial = 0..;
        let mut file = |rng: &mut Rng| {
            let lines = serial.by_ref().take([0, 1, 30, 700][rng.usize(..4)]);
            let line = |serial| {
                let common = rng.usize(1..=words.len());
                format!("{} {} {serial}\n", words[rng.usize(..common)], rng.i32(-3..3))
            };
            lines.map(line).collect()
        };
        let files = (0..rng.usize(1..6)).map(|_| file(&mut rng)).collect();
        let reducers = [1, 1, 2, 7][rng.usize(..4)];
        let config = settings(&[
            ("mapreduce.job.reduces", &reducers),
            ("mapreduce.input.fileinputformat.split.maxsize", &[250, 4_000, 1 << 20][rng.usize(..3)]),
            ("mr.sort.buffer.bytes", &[64, 400, 5_000, 1 << 20][rng.usize(..4)]),
            ("mr.sort.memory.bytes", &[0, 10_000, 1 << 30][rng.usize(..3)]),
        ]);
        Self { files, config, threads: [1, 2, 3, 4, rng.usize(5..64), 64][rng.usize(..6)], reducers }
    }

    fn run(&self, job: &Job) -> Parts {
        let (parts, counters) = run(job, &self.config, self.threads, &self.files).unwrap();
        assert_eq!(counters.total(counter::MAP_INPUT_RECORDS), self.records().len() as u64);
        parts
    }

    fn records(&self) -> Vec<(&str, i32, &str)> {
        self.files.iter().flat_map(|file| file.lines()).map(|line| parse(line.as_bytes())).collect()
    }

    /// Sorts stably, groups by word, and puts each group's line where the word's hash says.
    fn naive(&self, by_number_too: bool, reduce: impl Fn(&[(&str, i32, &str)]) -> String) -> Parts {
        let mut records = self.records();
        records.sort_by_key(|&(word, number, _)| (word, Reverse(by_number_too.then_some(number))));
        let mut parts: Parts =
            (0..self.reducers).map(|part| (format!("part-r-{part:05}"), "".into())).collect();
        for group in records.chunk_by(|one, next| one.0 == next.0) {
            let part = (group[0].0.hash_code() & i32::MAX) as u32 % self.reducers;
            *parts.get_mut(&format!("part-r-{part:05}")).unwrap() +=
                &format!("{}\t{}\n", group[0].0, reduce(group));
        }
        parts
    }
}

fn parse(line: &[u8]) -> (&str, i32, &str) {
    let fields: Vec<_> = str::from_utf8(line).unwrap().split(' ').collect();
    (fields[0], fields[1].parse().unwrap(), fields[2])
}

fn serials(group: &[(&str, i32, &str)]) -> String {
    group.iter().map(|record| record.2).collect::<Vec<_>>().join(",")
}

macro_rules! mapper {
    ($name:ident, $key:ty, $value:ty, |$record:pat_param| $pair:expr) => {
        #[derive(Clone)]
        struct $name;

        impl Mapper<Lines> for $name {
            type Key = $key;
            type Value = $value;

            fn map(&mut self, line: &[u8], out: &mut Context<$key, $value>) -> Result<()> {
                let $record = parse(line);
                let (key, value) = $pair;
                out.emit(key, value)
            }
        }
    };
}

mapper!(Numbers, &'static str, i32, |(word, number, _)| (word, number));
mapper!(Serials, &'static str, String, |(word, _, serial)| (word, serial.to_owned()));
mapper!(Ranked, (&'static str, Reverse<i32>), String, |(word, number, serial)| (
    (word, Reverse(number)),
    serial.to_owned()
));

/// Joins values with commas, which shows their order.
#[derive(Clone)]
struct Join<const STATELESS: bool>;

impl Combiner<String> for Join<true> {
    fn combine(&mut self, total: &mut String, next: String) -> Result<()> {
        *total += &format!(",{next}");
        Ok(())
    }
}

impl<const STATELESS: bool> Reducer<&str, String> for Join<STATELESS> {
    type Key = &'static str;
    type Value = String;
    const STATELESS: bool = STATELESS;

    fn reduce(
        &mut self,
        word: &str,
        values: Values<&str, String>,
        out: &mut Context<&str, String>,
    ) -> Result<()> {
        out.emit(word, values.collect::<Vec<_>>().join(","))
    }
}

impl Reducer<(&str, Reverse<i32>), String> for Join<true> {
    type Key = &'static str;
    type Value = String;
    const STATELESS: bool = true;

    fn reduce(
        &mut self,
        (word, _): (&str, Reverse<i32>),
        values: Values<(&str, Reverse<i32>), String>,
        out: &mut Context<&str, String>,
    ) -> Result<()> {
        out.emit(word, values.collect::<Vec<_>>().join(","))
    }
}

/// Leaves most of its group unread.
#[derive(Clone)]
struct First;

impl Reducer<&str, String> for First {
    type Key = &'static str;
    type Value = String;

    fn reduce(
        &mut self,
        word: &str,
        mut values: Values<&str, String>,
        out: &mut Context<&str, String>,
    ) -> Result<()> {
        out.emit(word, values.next().unwrap())
    }
}

#[test]
fn values_come_in_input_order_to_any_reducer() {
    Case::each(|case| {
        let expected = case.naive(false, serials);
        assert_eq!(case.run(&Job::map(Lines, Serials).reduce(Join::<true>).write(TextOutput)), expected);
        assert_eq!(case.run(&Job::map(Lines, Serials).reduce(Join::<false>).write(TextOutput)), expected);
    });
}

#[test]
fn combiners_keep_the_order_of_values() {
    Case::each(|case| {
        let expected = case.naive(false, serials);
        let in_table = Job::map(Lines, Serials).combine(Join::<true>);
        assert_eq!(case.run(&in_table.reduce(Join::<true>).write(TextOutput)), expected);
        let sorted = Job::map(Lines, Serials).combine_sorted(Join::<false>);
        assert_eq!(case.run(&sorted.reduce(Join::<true>).write(TextOutput)), expected);
    });
}

#[test]
fn an_exact_combiner_loses_nothing() {
    Case::each(|case| {
        let expected =
            case.naive(false, |group| group.iter().map(|record| record.1).sum::<i32>().to_string());
        assert_eq!(case.run(&Job::map(Lines, Numbers).combine(Sum).reduce(Sum).write(TextOutput)), expected);
    });
}

#[test]
fn a_secondary_sort_orders_each_group() {
    Case::each(|case| {
        let job = Job::map(Lines, Ranked).group_by_first(1).reduce(Join::<true>).write(TextOutput);
        assert_eq!(case.run(&job), case.naive(true, serials));
    });
}

#[test]
fn unread_values_are_skipped() {
    Case::each(|case| {
        let job = Job::map(Lines, Serials).reduce(First).write(TextOutput);
        assert_eq!(case.run(&job), case.naive(false, |group| group[0].2.to_owned()));
    });
}

#[test]
fn a_total_order_holds_across_parts_and_parts_no_group() {
    Case::each(|case| {
        let job =
            Job::map(Lines, Ranked).group_by_first(1).total_order().reduce(Join::<true>).write(TextOutput);
        let parts = case.run(&job);
        assert_eq!(parts.len(), case.reducers as usize);
        let one = Case { reducers: 1, files: case.files.clone(), config: Config::new(), threads: 1 };
        assert_eq!(parts.into_values().collect::<String>(), one.naive(true, serials)["part-r-00000"]);
    });
}

#[test]
fn a_map_only_job_keeps_the_input_order_at_any_split_size() {
    let case = Case::new(1);
    let files: Vec<String> =
        case.files.iter().map(|file| file.split_inclusive('\n').take(5).collect()).collect();
    let records = files.iter().flat_map(|file| file.lines()).map(|line| parse(line.as_bytes()));
    let expected: String = records.map(|(word, _, serial)| format!("{word}\t{serial}\n")).collect();
    for split_bytes in [1, 2, 7, 100] {
        let config = settings(&[("mapreduce.input.fileinputformat.split.maxsize", &split_bytes)]);
        let (parts, _) = run(&Job::map(Lines, Serials).write(TextOutput), &config, 3, &files).unwrap();
        assert_eq!(parts.into_values().collect::<String>(), expected);
    }
}

#[test]
fn threads_share_one_large_partition_and_write_the_same_bytes() {
    let mut rng = Rng::with_seed(3);
    let filler = "y".repeat(200);
    let file: String = (0..30_000).map(|serial| format!("{} 0 {filler}{serial}\n", rng.u16(..))).collect();
    let config = settings(&[("mr.sort.buffer.bytes", &(1 << 20)), ("mr.sort.memory.bytes", &(3 << 20))]);
    let case = Case { files: vec![file], config, threads: 3, reducers: 1 };
    let expected = case.naive(false, serials);
    assert!(case.run(&Job::map(Lines, Serials).reduce(Join::<true>).write(TextOutput)) == expected);
    assert!(case.run(&Job::map(Lines, Serials).reduce(Join::<false>).write(TextOutput)) == expected);
    let identity = Job::map(Lines, Serials).reduce(Identity).write(TextOutput);
    let parts = case.run(&identity);
    let alone = Case { threads: 1, ..case };
    assert!(alone.run(&identity) == parts);
    assert!(Case { threads: 64, ..alone }.run(&identity) == parts);
}

#[test]
fn ranges_that_give_their_memory_back_leave_the_others_whole() {
    let mut rng = Rng::with_seed(6);
    // Keys that share more than a sample holds, and one that fills many ranges.
    let mut line = |serial| {
        let word = format!("{}{}{}", rng.u8(..20), "x".repeat([0, 70][rng.usize(..2)]), rng.u8(..));
        format!("{} 0 {}{serial}\n", [&word, &word, "15"][rng.usize(..3)], "y".repeat(100))
    };
    let files = vec![(0..70_000).map(&mut line).collect::<String>(); 2];
    for (reducers, buffer_bytes) in [(1, 64 << 10), (2, 4 << 20)] {
        let config =
            settings(&[("mr.sort.buffer.bytes", &buffer_bytes), ("mapreduce.job.reduces", &reducers)]);
        let case = Case { files: files.clone(), config, threads: 4, reducers };
        let job = Job::map(Lines, Serials).reduce(Join::<true>).write(TextOutput);
        assert!(case.run(&job) == case.naive(false, serials));
    }
}

#[test]
fn a_large_table_keeps_the_order_of_values() {
    let mut rng = Rng::with_seed(4);
    let mut line =
        |serial| format!("{}{} 0 {serial}\n", "x".repeat([0, 20][rng.usize(..2)]), rng.u16(..1_500));
    let files = vec![(0..20_000).map(&mut line).collect()];
    let case = Case { files, config: settings(&[("mapreduce.job.reduces", &3)]), threads: 2, reducers: 3 };
    let job = Job::map(Lines, Serials).combine(Join::<true>).reduce(Join::<true>).write(TextOutput);
    assert!(case.run(&job) == case.naive(false, serials));
}

#[test]
fn runs_that_hardly_overlap_merge_in_order() {
    let mut rng = Rng::with_seed(5);
    let mut line = |serial: usize| format!("{:012} 0 {serial}\n", serial / 3 + rng.usize(..4));
    let files = vec![(0..2_000).map(&mut line).collect(), (0..500).map(&mut line).collect()];
    let case = Case { files, config: settings(&[("mr.sort.buffer.bytes", &5_000)]), threads: 1, reducers: 1 };
    let job = Job::map(Lines, Serials).reduce(Join::<true>).write(TextOutput);
    assert!(case.run(&job) == case.naive(false, serials));
}
