//! Collects the text of a trace. Tasks write it in any order, and it is printed by stage, phase and task.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Result, ensure};

/// The limit on a trace's text. It bounds the tracer's memory too, since all that the tracer holds is in the text.
const MOST_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TracePhase {
    Map,
    Combine,
    Reduce,
}

/// A stage, a phase and a task.
type SectionKey = (Option<usize>, TracePhase, u32);

#[derive(Default)]
pub(super) struct Transcript(Mutex<Pages>);

#[derive(Default)]
struct Pages {
    sections: BTreeMap<SectionKey, String>,
    bytes: usize,
    /// A step that is written only if a result follows it.
    announced: &'static str,
}

impl Transcript {
    fn lock(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().expect("no holder panics")
    }

    /// Begins a task's section, which is not printed if it stays empty.
    pub fn section(self: &Arc<Self>, stage: Option<usize>, phase: TracePhase, task: u32) -> Section {
        Section { transcript: self.clone(), place: (stage, phase, task) }
    }

    pub fn text(&self) -> String {
        let pages = self.lock();
        let sections = pages.sections.iter().map(|(&(stage, phase, task), lines)| {
            let stage = stage.map(|stage| format!("Stage {stage}: ")).unwrap_or_default();
            let heading = match phase {
                TracePhase::Map => "Map task",
                TracePhase::Combine => "Combiner of map task",
                TracePhase::Reduce => "Reducer of partition",
            };
            format!("{stage}{heading} {task}\n{lines}")
        });
        sections.collect::<Vec<_>>().join("\n")
    }
}

/// One task's lines.
#[derive(Clone)]
pub(super) struct Section {
    transcript: Arc<Transcript>,
    place: SectionKey,
}

impl Section {
    /// Adds a step: the record or group that a role was given.
    pub fn step(&self, text: &str) -> Result<()> {
        self.line("  ", text)
    }

    /// Adds a result: what the role emitted or wrote for the last step.
    pub fn result(&self, text: &str) -> Result<()> {
        let announced = std::mem::take(&mut self.transcript.lock().announced);
        if !announced.is_empty() {
            self.step(announced)?;
        }
        self.line("    ", text)
    }

    /// Names the step of the next result, should one come.
    pub fn announce(&self, step: &'static str) {
        self.transcript.lock().announced = step;
    }

    /// Fails if `bytes` more would take the trace past its limit.
    pub fn check_room(&self, bytes: usize) -> Result<()> {
        let fits = self.transcript.lock().bytes + bytes <= MOST_BYTES;
        ensure!(fits, "the trace is longer than {} MiB: give --trace fewer records", MOST_BYTES >> 20);
        Ok(())
    }

    fn line(&self, indent: &str, text: &str) -> Result<()> {
        self.check_room(text.len())?;
        let mut pages = self.transcript.lock();
        pages.bytes += indent.len() + text.len();
        Ok(writeln!(pages.sections.entry(self.place).or_default(), "{indent}{text}")?)
    }
}
