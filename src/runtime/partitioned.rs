//! The stage that `--partition-by` adds to a job: it shuffles the rows by folder, and writes a file in each.
//!
//! Parquet for stdout must be one file, so it is written as the one partition by no columns.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, ensure};

use super::job::{Job, Stage, StageInput};
use super::key;
use super::program::{Inspector, Program, Reducers, StageProperties};
use super::ranges::Ranges;
use super::splits::Splits;
use crate::api::{Binary, Config, Task, usage};
use crate::codec;
use crate::format::csv::writer::PRINTED;
use crate::format::{InputFormat, SequenceInput};
use crate::output::{self, Outputs, PARTITION_BY, PartitionColumns, Schema, WriteOptions};
use crate::shuffle::{Collector, Groups};
use crate::table::sortable::RowFormat;
use crate::table::{BATCH_BYTES, BatchBuilder, Layout};

const NO_COLUMNS: &str = ",";
/// The name of each partition is held until the commit. So many fit beside any budget.
const FREE_PARTITIONS: usize = 100_000;
/// Each further one needs this much of the budget, of which its name is a small share.
const BUDGET_BYTES_PER_PARTITION: usize = 2 << 10;

/// The job, with one more stage if its output is to be partitioned.
pub(super) fn with_partitions(mut job: Job, config: &Config) -> Result<Job> {
    let last = job.stages.len() - 1;
    let (stage, mut config) = (&mut job.stages[last], config.clone());
    config.extend(&job.notes);
    config.extend(&stage.settings);
    let columns = config.get::<String>(PARTITION_BY.name)?.filter(|list| !list.trim().is_empty());
    let is_printed = config.read::<bool>(&PRINTED)?;
    let columns = match columns {
        Some(_) if is_printed => return Err(usage!("partitions cannot be printed: name an output folder")),
        Some(columns) => columns,
        None if is_printed && output::format_name(&config)? == "parquet" => NO_COLUMNS.to_owned(),
        None => return Ok(job),
    };
    config.set(PARTITION_BY.name, &columns);
    let properties = stage.program.properties(&config)?;
    ensure!(
        !properties.has_own_format,
        usage!("--partition-by cannot apply: the job has a format of its own")
    );
    let schema = output::named(&properties.schema, &config)?;
    let schema = PartitionColumns::new(&schema, &config)?.expect("columns are named").remainder();

    // The job's own output settings move to the new stage, except for the columns' names, which apply where the rows
    // are made.
    let mut settings = Config::new();
    for key in output::KEYS.iter().chain(codec::KEYS) {
        stage.settings.raw(key.name).into_iter().for_each(|value| settings.set(key.name, value));
        stage.settings.unset(key.name);
    }
    stage.settings.set(PARTITION_BY.name, columns);
    config
        .raw(output::COLUMNS.name)
        .into_iter()
        .for_each(|names| stage.settings.set(output::COLUMNS.name, names));
    [PARTITION_BY, output::COLUMNS].iter().for_each(|key| settings.set(key.name, ""));
    settings.set(PRINTED.name, false);
    if is_printed || config.get(key::REDUCES)? == Some(0u32) {
        settings.set(key::REDUCES, 1);
    }
    config.extend(&settings);
    let is_database = WriteOptions::new(&config, Some(&schema))?.is_database();
    ensure!(!is_database, usage!("a database is one table, and cannot be partitioned"));

    let program = Partitioned {
        schema,
        has_plain_names: properties.has_plain_names,
        is_whole: is_printed,
        written: AtomicUsize::new(0),
    };
    job.stages
        .push(Stage { settings, ..Stage::new("partition".into(), vec![StageInput::Stage(last)], program) });
    Ok(job)
}

/// Whether [`with_partitions`] has added its stage.
pub(super) fn is_partitioned(job: &Job) -> bool {
    job.stages.iter().any(|stage| stage.settings.raw(PARTITION_BY.name).is_some_and(|list| !list.is_empty()))
}

struct Partitioned {
    schema: Schema,
    has_plain_names: bool,
    /// Whether all rows go into one part, which is there even if there are none.
    is_whole: bool,
    /// How many partitions this process has begun.
    written: AtomicUsize,
}

type Spooled = SequenceInput<Binary<'static>, Binary<'static>>;

impl Partitioned {
    fn write_group(&self, groups: &mut Groups, outputs: &mut Outputs) -> Result<()> {
        let layout: Layout = self.schema.columns().iter().map(|column| Some(column.of)).collect();
        let (format, mut rows) = (RowFormat::of(&layout), BatchBuilder::new(&layout));
        while let Some((_, mut row)) = groups.next_record()? {
            let len = row.len();
            format.read(&mut row, &mut rows);
            if rows.end_rows(1, len) {
                outputs.write_batch(&rows.finish())?;
            }
        }
        outputs.write_batch(&rows.finish())
    }
}

impl Program for Partitioned {
    fn properties(&self, _: &Config) -> Result<StageProperties> {
        let mut properties = StageProperties {
            reducers: Reducers::Any,
            is_stateless: true,
            needs_input_order: true,
            schema: self.schema.clone(),
            has_plain_names: self.has_plain_names,
            is_lazy: !self.is_whole,
            ..StageProperties::default()
        };
        properties.reduce.memory_bytes = 2 * BATCH_BYTES;
        Ok(properties)
    }

    fn inspector(&self, _: usize, _: &mut Task) -> Result<Inspector<'_>> {
        Ok(Box::new(|file| Spooled::default().inspect(file)))
    }

    fn map(
        &self,
        task: &mut Task,
        splits: &mut Splits,
        collector: Option<&mut Collector>,
        _: &mut Outputs,
    ) -> Result<()> {
        let collector = collector.expect("the stage has reducers");
        splits.read(task, |split| {
            Spooled::default().read(split, |(Binary(folder), Binary(row))| {
                let partition = crc32fast::hash(folder) % collector.partitions();
                collector.emit(
                    partition,
                    |out| out.extend_from_slice(folder),
                    |out| out.extend_from_slice(row),
                )
            })
        })
    }

    fn reduce(&self, task: &mut Task, ranges: &mut Ranges, outputs: &mut Outputs) -> Result<()> {
        let most = FREE_PARTITIONS + super::budget_bytes(task.config())? / BUDGET_BYTES_PER_PARTITION;
        while let Some(groups) = ranges.next(outputs)? {
            while let Some(folder) = groups.next_group()? {
                let folder = String::from_utf8_lossy(folder).into_owned();
                ensure!(
                    self.written.fetch_add(1, Relaxed) < most,
                    "the output has more than {most} partitions, such as {folder}: \
                     partition by a column with fewer values, or give a larger --memory"
                );
                match self.is_whole {
                    true => self.write_group(groups, outputs)?,
                    false => outputs.write_in(&folder, |outputs| self.write_group(groups, outputs))?,
                }
            }
        }
        Ok(())
    }

    fn show_key(&self, key: &[u8]) -> String {
        String::from_utf8_lossy(key).into_owned()
    }

    fn show_value(&self, value: &[u8]) -> String {
        format!("a row of {} bytes", value.len())
    }
}
