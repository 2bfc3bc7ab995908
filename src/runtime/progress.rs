//! A job's progress, for the progress bar and the log. Tasks update it once a buffer, not once a record.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::summary::Activity;

#[derive(Default)]
pub(crate) struct Progress {
    current: Mutex<Option<Phase>>,
}

/// The map or the reduce phase of one stage.
#[derive(Clone)]
pub(crate) struct Phase {
    pub stage: usize,
    pub stages: usize,
    pub step: Activity,
    /// Stored bytes of input, or bytes of runs. A pipe adds none.
    pub total_bytes: u64,
    pub began: Instant,
    pub(super) done_bytes: Arc<AtomicU64>,
}

impl Phase {
    /// It can exceed the total, since work that is redone is counted again.
    pub fn done_bytes(&self) -> u64 {
        self.done_bytes.load(Relaxed)
    }

    /// From 0 to 1. It stays 0 while the total is unknown.
    pub fn share_done(&self) -> f64 {
        self.done_bytes().min(self.total_bytes) as f64 / self.total_bytes.max(1) as f64
    }
}

impl Progress {
    /// The phase that began last.
    pub fn current(&self) -> Option<Phase> {
        self.current.lock().expect("no holder panics").clone()
    }

    pub(super) fn begin(&self, phase: Phase) {
        *self.current.lock().expect("no holder panics") = Some(phase);
    }
}
