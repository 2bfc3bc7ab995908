//! Times a stage's steps and tasks, for the report.

use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;

use super::summary::{Activity, TimeSpan};

/// Records when each worker ran each task.
pub(super) struct Clock {
    pub began: Instant,
    pub spans: Mutex<Vec<TimeSpan>>,
}

impl Clock {
    pub fn now(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    /// From `start` until now.
    pub fn span(
        &self,
        step: Activity,
        task: Option<u32>,
        worker: usize,
        start: f64,
        failed: bool,
    ) -> TimeSpan {
        TimeSpan { step, task, worker, start, end: self.now(), failed }
    }

    pub fn time<T>(
        &self,
        step: Activity,
        task: Option<u32>,
        worker: usize,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let start = self.now();
        let outcome = work();
        self.note(self.span(step, task, worker, start, outcome.is_err()));
        outcome
    }

    pub fn note(&self, span: TimeSpan) {
        self.spans.lock().expect("no holder panics").push(span);
    }

    pub fn take(&self) -> Vec<TimeSpan> {
        std::mem::take(&mut self.spans.lock().expect("no holder panics"))
    }
}
