//! Reads files as a runner does, and holds the records against a naive reader at every split size.

use std::io::Write;
use std::num::NonZero;
use std::sync::Arc;

use anyhow::Result;
use bstr::{BString, ByteSlice};

use super::*;
use crate::api::{Cancel, Config, Task, bad_record};
use crate::codec::Codec;
use crate::format::split::{memory, reading, samples};
use crate::format::*;
use crate::fuzz::seeds;
use crate::storage::{Location, MemoryFs};

pub(crate) const SPLIT_MAX: &str = reading::SPLIT_MAX.name;
const BUDGET_BYTES: usize = 1 << 30;

/// One file, and a job's settings.
pub(crate) struct Case {
    memory: MemoryFs,
    file: Location,
    config: Config,
}

#[derive(Debug)]
pub(crate) struct Outcome<T> {
    pub records: Vec<T>,
    pub warnings: Vec<String>,
    pub rejected: String,
    pub redone: usize,
}

impl Case {
    pub fn new(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let memory = MemoryFs::new();
        let file = memory.root().join(name);
        file.write(bytes).unwrap();
        Self { memory, file, config: Config::new() }
    }

    fn on_disk(folder: &tempfile::TempDir, bytes: &[u8]) -> Self {
        let file = Location::local(folder.path().join("in.txt"));
        file.write(bytes).unwrap();
        Self { memory: MemoryFs::new(), file, config: Config::new() }
    }

    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        self.config.set(key, value);
        self
    }

    fn reading(&self) -> Result<ReadOptions> {
        let mut reading = ReadOptions::new(&self.config, BUDGET_BYTES)?;
        reading.memory_bytes = memory::LEAST_BYTES;
        Ok(reading)
    }

    fn task(&self) -> Task {
        Task::new(self.config.clone(), Cancel::default())
    }

    fn plan(&self, inspect: impl Fn(&mut Split) -> Result<Cutting> + Sync) -> Result<Vec<SplitSpec>> {
        plan(vec![self.file.status()?.unwrap()], &self.config, &self.reading()?, &inspect)
    }

    pub fn run<T>(
        &self,
        inspect: impl Fn(&mut Split) -> Result<Cutting> + Sync,
        mut read: impl FnMut(&mut Split, &mut Vec<T>) -> Result<()>,
    ) -> Result<Outcome<T>> {
        let reading = self.reading()?;
        let mut tracker = SplitTracker::new(&reading);
        let (mut records, mut redone) = (Vec::new(), 0);
        for spec in self.plan(inspect)? {
            let kept = records.len();
            let mut known = None;
            loop {
                records.truncate(kept);
                let mut split = Split::open(&spec, known, &reading, self.task(), Arc::default())?;
                let outcome = read(&mut split, &mut records);
                let (report, outcome) = split.finish(outcome);
                known = tracker.redo(&spec, &report);
                if known.is_none() {
                    break tracker.accept(&spec, report, outcome)?;
                }
                redone += 1;
            }
        }
        let staging = MemoryFs::new();
        let warnings = tracker.finish(&staging.root())?.warnings;
        let rejected = staging.root().join("_rejected").read().unwrap_or_default();
        let plain = |text: &str| text.replace(&self.memory.root().join("in").to_string(), "in");
        let warnings = warnings.iter().map(|warning| plain(warning)).collect();
        Ok(Outcome { records, warnings, rejected: plain(&rejected.to_str_lossy()), redone })
    }

    /// Lines that start with `bad` are rejected.
    fn outcome(&self) -> Result<Outcome<BString>> {
        self.run(
            |file| Lines.inspect(file),
            |split, lines| {
                Lines.read(split, |line| {
                    if line.starts_with(b"bad") {
                        return Err(bad_record("it says so"));
                    }
                    lines.push(line.into());
                    Ok(())
                })
            },
        )
    }

    fn lines(&self) -> Vec<BString> {
        self.outcome().unwrap().records
    }

    fn error(&self) -> String {
        format!("{:#}", self.outcome().unwrap_err())
    }
}

fn naive_lines(text: &[u8], delimiter: &str) -> Vec<BString> {
    let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
    let mut lines: Vec<BString> = match delimiter {
        "" => text.replace("\r\n", "\n").split(|byte| b"\r\n".contains(byte)).map(Into::into).collect(),
        _ => text.split_str(delimiter).map(Into::into).collect(),
    };
    lines.pop_if(|last| last.is_empty());
    lines
}

pub(crate) fn packed(codec: Codec, plain: &[u8]) -> Vec<u8> {
    let mut encoder = codec.writer(Vec::new(), 1);
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

fn numbered(count: usize) -> Vec<u8> {
    (0..count).flat_map(|number| format!("line {number:09}\r\n").into_bytes()).collect()
}

#[test]
fn every_line_is_read_once_at_any_split_size() {
    for seed in seeds(1500) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut text = if rng.u8(..4) == 0 { b"\xEF\xBB\xBF".to_vec() } else { Vec::new() };
        text.extend((0..rng.usize(..30)).map(|_| *rng.choice(b"aac\r\n\n").unwrap()));
        let delimiter = rng.choice(["", "", "", "\n", "ac", "aac", "\n\n", "aca"]).unwrap();
        let case = Case::new("in", &text).set(SPLIT_MAX, rng.usize(1..12));
        let case = case.set("textinputformat.record.delimiter", delimiter);
        let expected = naive_lines(&text, delimiter);
        assert_eq!(case.lines(), expected, "seed {seed}");

        let blocks = case.run(
            |file| Lines.inspect(file),
            |split, blocks| {
                split.blocks(|block, lines| {
                    blocks.push((block.to_vec(), lines));
                    Ok(())
                })
            },
        );
        let (blocks, counts): (Vec<_>, Vec<_>) = blocks.unwrap().records.into_iter().unzip();
        let joined: Vec<u8> = expected.iter().flat_map(|line| [line, &b"\n"[..]].concat()).collect();
        assert_eq!((blocks.concat(), counts.iter().sum()), (joined, expected.len() as u64), "seed {seed}");
    }
}

#[test]
fn offsets_and_split_edges_are_hadoops() {
    let read = |case: Case, cutting| {
        let lines = case.run(
            |_| Ok(cutting),
            |split, lines| {
                let start = split.spec().start();
                split.lines_at(|offset, line| {
                    lines.push(format!("{start}/{offset}:{}", line.as_bstr()));
                    Ok(())
                })
            },
        );
        lines.unwrap().records.join(" ")
    };
    assert_eq!(
        read(Case::new("in", "a\nb\rc\r\nd\n\re"), Cutting::AtLines),
        "0/0:a 0/2:b 0/4:c 0/7:d 0/9: 0/10:e"
    );
    let bounds = Case::new("in", "aaa\nbbb\nccc\n").set(SPLIT_MAX, 4);
    assert_eq!(read(bounds, Cutting::AtLines), "0/0:aaa 0/4:bbb 4/8:ccc");
    let every = |lines| Cutting::EveryLines(NonZero::new(lines).unwrap());
    assert_eq!(read(Case::new("in", "\u{FEFF}a\nb\r\nc"), every(2)), "0/3:a 0/5:b 8/8:c");
    assert_eq!(read(Case::new("in", "\n\na\n"), every(1)), "0/0: 1/1: 2/2:a");
    assert!(Case::new("in", "").plan(|_| Ok(every(1))).unwrap().is_empty());
}

#[test]
fn a_last_split_may_be_a_tenth_larger() {
    for (len, lens) in
        [(0, &[0][..]), (110, &[110]), (111, &[100, 11]), (210, &[100, 110]), (211, &[100, 100, 11])]
    {
        let specs = Case::new("in", vec![b'a'; len]).set(SPLIT_MAX, 100).plan(|file| Lines.inspect(file));
        assert_eq!(specs.unwrap().iter().map(SplitSpec::len).collect::<Vec<_>>(), lens);
    }
}

#[test]
fn a_mapped_file_gives_the_same_lines() {
    let folder = tempfile::tempdir().unwrap();
    let text = [numbered(30_000), vec![b'x'; 700_000], numbered(10_000)].concat();
    let case = Case::on_disk(&folder, &text).set(SPLIT_MAX, 300_015);
    assert!(case.lines() == naive_lines(&text, ""));
}

#[test]
fn a_file_that_shrinks_or_vanishes_is_an_error() {
    for (lines, left) in [(100, Some(50)), (100, None), (40_000, Some(400_000)), (40_000, Some(639_999))] {
        let folder = tempfile::tempdir().unwrap();
        let case = Case::on_disk(&folder, &numbered(lines));
        let path = folder.path().join("in.txt");
        let outcome = case.run(
            |file| Lines.inspect(file),
            |split, _: &mut Vec<()>| {
                if lines > 100 {
                    split.peek(1)?;
                }
                match left {
                    Some(left) => std::fs::File::options().write(true).open(&path)?.set_len(left)?,
                    None => std::fs::remove_file(&path)?,
                }
                split.lines(|_| Ok(()))
            },
        );
        let error = format!("{:#}", outcome.unwrap_err());
        assert!(error.contains("in.txt") && (left.is_none() || error.contains("shrank")), "{error}");
    }
}

#[test]
fn every_codec_is_read_and_its_empty_file_adds_nothing() {
    let text = numbered(300);
    for codec in Codec::ALL {
        let name = format!("in{}", codec.extension());
        assert_eq!(
            Case::new(&name, packed(codec, &text)).set(SPLIT_MAX, 200).lines(),
            naive_lines(&text, "")
        );
        assert!(Case::new(&name, "").lines().is_empty());
    }
}

#[test]
fn a_large_gzip_file_is_read_ahead_and_checked() {
    let mut rng = fastrand::Rng::with_seed(1);
    let text: Vec<u8> =
        (0..600_000).map(|_| if rng.u8(..50) == 0 { b'\n' } else { rng.u8(b'c'..=b'z') }).collect();
    let whole = packed(Codec::Gzip, &text);
    assert!(Case::new("in.gz", &whole).lines() == naive_lines(&text, ""));
    assert!(
        Case::new("in.gz", &whole[..whole.len() - 3]).error().contains("in.gz: the gzip data is cut short")
    );
}

#[test]
fn bzip2_is_split_between_blocks_and_none_is_lost() {
    let text = numbered(40);
    let streams: Vec<_> = text.chunks(95).map(|part| packed(Codec::Bzip2, part)).collect();
    let mut whole = streams.concat();
    for split_bytes in [1, 50, 200] {
        assert_eq!(Case::new("in.bz2", &whole).set(SPLIT_MAX, split_bytes).lines(), naive_lines(&text, ""));
    }
    whole[streams[0].len() + streams[1].len() + 6] ^= 1;
    let error = Case::new("in.bz2", &whole).set(SPLIT_MAX, 50).error();
    assert!(error.contains("in.bz2") && error.contains("damaged"), "{error}");
}

#[test]
fn damage_outranks_the_bad_record_that_it_caused() {
    let mut whole = packed(Codec::Gzip, &[&b"bad\n"[..], &numbered(40_000)].concat());
    let crc = whole.len() - 8;
    whole[crc] ^= 1;
    assert!(Case::new("in.gz", whole).error().contains("gzip data is damaged"));
}

#[test]
fn content_must_match_its_ending() {
    assert!(
        Case::new("in.csv", packed(Codec::Gzip, b"a\n"))
            .error()
            .contains("in.csv: the content is not text but gzip")
    );
    assert!(Case::new("in.bz2", "plain text\n").error().contains("in.bz2: the content is not bzip2"));
    assert!(Case::new("in.xlsx", "PK\x03\x04....").error().contains("zip archive"));
}

#[test]
fn utf16_is_read_whole_as_utf8() {
    let units = || "\u{FEFF}näh\r\n日本\n😀".encode_utf16();
    let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
    for (name, bytes) in [("in.bz2", packed(Codec::Bzip2, &little)), ("in", little), ("in", big)] {
        assert_eq!(Case::new(name, bytes).set(SPLIT_MAX, 3).lines(), ["näh", "日本", "😀"]);
    }
}

#[test]
fn a_record_past_the_limit_is_refused_with_its_line() {
    for split_bytes in [1, 7, 1000] {
        let case = |text| Case::new("in", text).set("mr.record.max.bytes", 6).set(SPLIT_MAX, split_bytes);
        assert_eq!(case("a\n12345\n123456").lines(), ["a", "12345", "123456"]);
        assert!(case("a\nb\n123456\nc\n").error().contains("in:3: the record is longer than the limit of 6"));
    }
}

#[test]
fn bad_records_are_allowed_over_the_whole_job() {
    for split_bytes in [1, 5, 1000] {
        let case = |allowed: u64| {
            Case::new("in", "a\nbad 1\r\nb\n\nbad 2\n")
                .set(SPLIT_MAX, split_bytes)
                .set("mr.bad.records.max", allowed)
        };
        assert!(case(0).error().contains("in:2: bad record: it says so\n  bad 1"));
        assert!(case(1).error().contains("in:5: bad record: it says so\n  bad 2"));
        let outcome = case(2).outcome().unwrap();
        assert_eq!(outcome.records, ["a", "b", ""]);
        assert_eq!(outcome.rejected, "in:2\tit says so\tbad 1\nin:5\tit says so\tbad 2\n");
        assert_eq!(outcome.warnings, ["2 bad records were set aside in _rejected, the first at in:2"]);
    }
}

#[test]
fn many_bad_records_go_through_a_spill() {
    let row = format!("bad{}", "x".repeat(997));
    let outcome = Case::new("in", format!("{row}\n").repeat(900)).set("mr.bad.records.max", 900).outcome();
    let expected: String = (1..=900).map(|line| format!("in:{line}\tit says so\t{row}\n")).collect();
    assert!(outcome.unwrap().rejected == expected);
}

#[test]
fn a_split_and_its_report_survive_the_trip_to_another_process() {
    let case = Case::new("in", "a\nbad\nc\nd\n").set(SPLIT_MAX, 4);
    let reading = case.reading().unwrap();
    let sent = serde_json::to_string(&case.plan(|file| Lines.inspect(file)).unwrap()[0]).unwrap();
    let spec: SplitSpec = serde_json::from_str(&sent).unwrap();
    let mut split = Split::open(&spec, None, &reading, case.task(), Arc::default()).unwrap();
    let outcome = split.lines(|line| if line == b"bad" { Err(bad_record("no")) } else { Ok(()) });
    let report = serde_json::from_str(&serde_json::to_string(&split.finish(outcome).0).unwrap()).unwrap();
    let error = SplitTracker::new(&reading).accept(&spec, report, Ok(())).unwrap_err();
    assert!(error.to_string().contains("in:2: bad record: no"));
}

#[test]
fn a_mapper_can_stop_early() {
    let case = Case::new("in", numbered(10)).set(SPLIT_MAX, 70);
    let first_lines = case.run(
        |file| Lines.inspect(file),
        |split, lines| {
            split.lines(|line| {
                lines.push(BString::from(line));
                Err(Stop.into())
            })
        },
    );
    assert_eq!(first_lines.unwrap().records, ["line 000000000", "line 000000005", "line 000000009"]);
}

#[test]
fn samples_are_whole_lines_from_all_over_the_input() {
    let case = Case::new("in", numbered(40_000));
    let mut numbers: Vec<u32> = Vec::new();
    for spec in samples(&case.plan(|file| Lines.inspect(file)).unwrap(), 4, 32) {
        let number = |line: &[u8]| {
            numbers.push(line.strip_prefix(b"line ").unwrap().to_str()?.parse()?);
            Ok(())
        };
        Split::look(&spec, &case.reading().unwrap(), case.task(), |split| split.lines(number)).unwrap();
    }
    assert_eq!(numbers, [0, 1, 2, 10_001, 10_002, 20_001, 20_002, 30_001, 30_002]);
}
