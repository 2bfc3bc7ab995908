//! A submitted job as a stage. Each task is a thread of the JVM, on a channel of its own.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::channel::{self, Channel, Closed, END, FAILED, PROGRESS, RECORD_HEADER_BYTES, RECORDS, SAME_KEY};
use super::key::KeyClass;
use super::resumption::Resumption;
use crate::api::{Config, Task};
use crate::format::SplitSpec;
use crate::output::Outputs;
use crate::runtime::{Inspector, Program, Ranges, Reducers, Splits, StageProperties, key};
use crate::shuffle::{Collector, Groups};

/// A frame of this size is still in the cache when the JVM reads it.
const FRAME_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub(super) struct JavaProgram {
    pub socket: PathBuf,
    pub splits: Vec<SplitSpec>,
    pub reducers: u32,
    pub key_class: KeyClass,
    pub most_at_once: usize,
    pub resumption: Option<Resumption>,
}

impl JavaProgram {
    /// Tells the JVM to start a task of this `kind`, and calls `follow` to talk to the task until it ends.
    fn order(
        &self,
        kind: &str,
        task: &Task,
        outputs: &mut Outputs,
        follow: impl FnOnce(Channel, &mut Outputs) -> Result<()>,
    ) -> Result<()> {
        let number = task.config().raw(key::PARTITION).unwrap_or_default();
        let run = |own_folder: &str, outputs: &mut Outputs| {
            let mut channel = Channel::connect(&self.socket, task.cancel().clone()).or(Err(Closed))?;
            channel.tell(&[kind, number, own_folder])?;
            follow(channel, outputs)
        };
        match &self.resumption {
            Some(resumption) => resumption.keep(&format!("{kind}-{number}"), outputs, run),
            None => run("", outputs),
        }
    }

    fn collect(&self, mut frame: &[u8], collector: &mut Collector) -> Result<()> {
        while !frame.is_empty() {
            let (partition, key, value) =
                channel::next_record(&mut frame).context("the JVM's records are garbled")?;
            collector.emit(
                partition,
                |out| self.key_class.encode(key, out),
                |out| out.extend_from_slice(value),
            )?;
        }
        Ok(())
    }

    fn feed(&self, groups: &mut Groups, channel: &mut Channel) -> Result<()> {
        let mut frame = Vec::with_capacity(2 * FRAME_BYTES);
        while groups.next_group()?.is_some() {
            let mut is_first = true;
            while let Some((key, value)) = groups.next_record()? {
                let start = frame.len();
                frame.extend_from_slice(&[0; RECORD_HEADER_BYTES]);
                let mut key_len = SAME_KEY;
                if std::mem::take(&mut is_first) {
                    self.key_class.decode(key, &mut frame);
                    key_len = (frame.len() - start - RECORD_HEADER_BYTES) as u32;
                }
                frame[start + 4..start + 8].copy_from_slice(&key_len.to_le_bytes());
                frame[start + 8..start + 12].copy_from_slice(&(value.len() as u32).to_le_bytes());
                frame.extend_from_slice(value);
                if frame.len() >= FRAME_BYTES {
                    channel.send(RECORDS, &frame)?;
                    frame.clear();
                }
            }
        }
        if !frame.is_empty() {
            channel.send(RECORDS, &frame)?;
        }
        channel.send(END, &[])
    }
}

impl Program for JavaProgram {
    fn properties(&self, _config: &Config) -> Result<StageProperties> {
        // The job's own output format writes the parts.
        let mut properties =
            StageProperties { has_own_format: true, is_lazy: true, ..StageProperties::default() };
        properties.reducers = Reducers::Fixed(self.reducers);
        (properties.map.most_at_once, properties.reduce.most_at_once) =
            (self.most_at_once, self.most_at_once);
        Ok(properties)
    }

    fn own_splits(&self) -> Vec<SplitSpec> {
        self.splits.clone()
    }

    fn inspector(&self, _source: usize, _task: &mut Task) -> Result<Inspector<'_>> {
        bail!("a Java job's input format reads its files itself")
    }

    fn map(
        &self,
        task: &mut Task,
        splits: &mut Splits,
        mut collector: Option<&mut Collector>,
        outputs: &mut Outputs,
    ) -> Result<()> {
        self.order("map", task, outputs, |mut channel, _| {
            loop {
                match (channel.receive()?, &mut collector) {
                    ((RECORDS, frame), Some(collector)) => self.collect(frame, collector)?,
                    ((PROGRESS, bytes), _) => splits.advance(bytes.to_str()?.parse()?),
                    (last, _) => return conclude(last),
                }
            }
        })
    }

    fn reduce(&self, task: &mut Task, ranges: &mut Ranges, outputs: &mut Outputs) -> Result<()> {
        self.order("reduce", task, outputs, |mut channel, outputs| {
            let groups = ranges.next(outputs)?.expect("a reducer has a first range");
            match self.feed(groups, &mut channel) {
                // A task that failed or stopped early has sent a message before it closed the channel.
                Err(error) if !error.is::<Closed>() => Err(error),
                _ => conclude(channel.receive()?),
            }
        })
    }

    fn premises(&self) -> BTreeMap<String, String> {
        self.resumption.iter().flat_map(|resumption| resumption.premises.clone()).collect()
    }

    fn show_key(&self, key: &[u8]) -> String {
        self.key_class.show(key)
    }

    fn show_value(&self, value: &[u8]) -> String {
        value.as_bstr().to_string()
    }
}

fn conclude((kind, content): (u8, &[u8])) -> Result<()> {
    match kind {
        END => Ok(()),
        FAILED => bail!("{}", content.as_bstr()),
        _ => bail!("the JVM's message is garbled"),
    }
}
