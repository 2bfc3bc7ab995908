//! The seeds of property tests, and damage for their input. A test that takes its seeds from here is also a target
//! of `scripts/fuzz`.

use std::time::{Duration, Instant};

use fastrand::Rng;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

/// `rounds` seeds from 0. With `MR_FUZZ_SEED` they start there, and with `MR_FUZZ_SECONDS` they go on so long.
pub(crate) fn seeds(rounds: u64) -> Seeds {
    let variable = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let first = variable("MR_FUZZ_SEED").unwrap_or(0);
    let deadline = variable("MR_FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    Seeds { first, given: 0, rounds, deadline }
}

/// A generator for each of [`seeds`].
pub(crate) fn randoms(rounds: u64) -> impl Iterator<Item = Rng> {
    seeds(rounds).map(Rng::with_seed)
}

/// Tests a value of `strategy` for each of [`seeds`], and shrinks one that fails.
pub(crate) fn check<S: Strategy>(rounds: u64, strategy: S, test: impl Fn(S::Value) -> TestCaseResult) {
    for seed in seeds(rounds) {
        let config = Config {
            cases: 1,
            rng_seed: RngSeed::Fixed(seed),
            failure_persistence: None,
            ..Config::default()
        };
        TestRunner::new(config).run(&strategy, &test).unwrap();
    }
}

pub(crate) fn pick<T>(random: &mut Rng, choices: impl IntoIterator<Item = T>) -> T {
    random.choice(Vec::from_iter(choices)).expect("there is a choice")
}

/// `clean` after a few edits, which lose, repeat or replace its items. New ones come from `telling`.
pub(crate) fn damaged<T: Copy>(random: &mut Rng, clean: &[T], telling: &[T]) -> Vec<T> {
    let mut items = clean.to_vec();
    for _ in 0..random.usize(1..4) {
        let (at, new) = (random.usize(..=items.len()), telling[random.usize(..telling.len())]);
        let end = items.len().min(at + random.usize(1..9));
        let (end, replacement) = match random.u8(..12) {
            0 => (items.len(), Vec::new()),
            1 | 2 => (end, Vec::new()),
            3 | 4 => (end, items[at..end].repeat(random.usize(2..6))),
            5..8 => (at, vec![new]),
            _ => (end.min(at + 1), vec![new]),
        };
        items.splice(at..end, replacement);
    }
    items
}

/// The same, where any byte is as telling as another.
pub(crate) fn damaged_bytes(random: &mut Rng, clean: &[u8]) -> Vec<u8> {
    let telling = [0, 1, 0x7F, 0x80, 0xFF, random.u8(..), random.u8(..), random.u8(..)];
    damaged(random, clean, &telling)
}

/// The same for text. A character that is cut becomes U+FFFD.
pub(crate) fn damaged_text(random: &mut Rng, clean: &str, telling: &[u8]) -> String {
    String::from_utf8_lossy(&damaged(random, clean.as_bytes(), telling)).into_owned()
}

pub(crate) struct Seeds {
    first: u64,
    given: u64,
    rounds: u64,
    deadline: Option<Instant>,
}

impl Iterator for Seeds {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        let goes_on = self.deadline.map_or(self.given < self.rounds, |deadline| Instant::now() < deadline);
        goes_on.then(|| {
            self.given += 1;
            self.first + self.given - 1
        })
    }
}

/// A panic in the code under test does not know its seed.
impl Drop for Seeds {
    fn drop(&mut self) {
        let thread = std::thread::current();
        let test = thread.name().unwrap_or_default();
        if std::thread::panicking() {
            println!("MR_FUZZ_SEED={} repeats this failure of {test}", self.first + self.given - 1);
        } else if self.deadline.is_some() {
            println!("{test}: {} seeds from {} passed", self.given, self.first);
        }
    }
}
