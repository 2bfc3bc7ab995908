//! What a stage that has run tells the later builds of its job, so that they can plan with real sizes.
//!
//! It travels in the settings, under `mr.stage.N`, because those are all that a YARN container or a Python worker
//! is given to build the job from. Python's `mr` module reads the counters there too.

use anyhow::Result;

use crate::api::{Config, Counters};
use crate::storage::Location;

pub(crate) struct FinishedStage {
    /// Where its parts are.
    pub folder: Location,
    pub records: u64,
    /// The size of the rows that it stored for a later stage of a query.
    pub bytes: u64,
    pub counters: Counters,
}

fn key(stage: usize, field: &str) -> String {
    format!("mr.stage.{stage}.{field}")
}

impl FinishedStage {
    pub(super) fn write(&self, stage: usize, config: &mut Config) {
        config.set(&key(stage, "dir"), self.folder.uri());
        config.set(&key(stage, "records"), self.records);
        config.set(&key(stage, "bytes"), self.bytes);
        config.set(&key(stage, "counters"), serde_json::json!(self.counters));
    }

    /// `None` until the stage has run.
    pub fn read(stage: usize, config: &Config) -> Result<Option<Self>> {
        let fields = ["dir", "records", "bytes", "counters"].map(|field| config.raw(&key(stage, field)));
        let [Some(folder), Some(records), Some(bytes), Some(counters)] = fields else { return Ok(None) };
        Ok(Some(Self {
            folder: Location::parse(folder, config)?,
            records: records.parse()?,
            bytes: bytes.parse()?,
            counters: serde_json::from_str(counters)?,
        }))
    }
}
