//! The progress bar that a terminal shows while a job runs, with the phase, throughput and time left.

use std::time::Duration;

use indicatif::{BinaryBytes, FormattedDuration, ProgressBar, ProgressStyle};

use crate::runtime::{Activity, Phase};
use crate::storage::interrupt::{self, Guard};

const TEMPLATE: &str = "{prefix:.bold} {wide_bar:.cyan/blue} {msg}";
const STEPS: u64 = 1000;

#[derive(Clone)]
pub(super) struct Bar(ProgressBar);

impl Bar {
    /// It draws nothing before the first [`show`](Self::show), so a quick job has no bar.
    pub fn new() -> Self {
        Self(ProgressBar::new(STEPS).with_style(ProgressStyle::with_template("").expect("it is well formed")))
    }

    pub fn show(&self, phase: &Phase) {
        let step = if phase.step == Activity::Map { "map" } else { "reduce" };
        self.0.set_prefix(match phase.stages {
            1 => format!("{step:6}"),
            stages => format!("stage {}/{stages} {step:6}", phase.stage + 1),
        });
        self.0.set_message(figures(phase));
        self.0.set_style(
            ProgressStyle::with_template(TEMPLATE).expect("it is well formed").progress_chars("█░"),
        );
        self.0.set_position((phase.share_done() * STEPS as f64) as u64);
    }

    /// Takes the bar away while `print` runs.
    pub fn make_room(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }

    pub fn clear(&self) {
        self.0.finish_and_clear();
    }

    pub fn clear_on_interrupt(&self) -> Guard {
        let bar = self.clone();
        interrupt::on_interrupt(move || bar.clear())
    }
}

/// The widths are fixed, so that the bar does not jitter.
fn figures(phase: &Phase) -> String {
    let (seconds, share) = (phase.began.elapsed().as_secs_f64(), phase.share_done());
    let rate = BinaryBytes((phase.done_bytes() as f64 / seconds) as u64).to_string();
    if phase.total_bytes == 0 {
        return format!("{:>11} {rate:>11}/s", BinaryBytes(phase.done_bytes()).to_string());
    }
    let left = Duration::try_from_secs_f64((seconds * (1.0 - share) / share).ceil());
    let left = left.map_or("--:--:--".into(), |left| FormattedDuration(left).to_string());
    format!("{:3}% {rate:>11}/s  {left} left", (100.0 * share) as u32)
}
