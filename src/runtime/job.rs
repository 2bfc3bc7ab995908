//! A job as the runtime sees it: stages that run one after the other.

use std::sync::Arc;

use super::program::Program;
use crate::api::Config;
use crate::storage::{Location, ScratchFolder};
use crate::{codec, output};

/// A job that is ready to run: one pass of MapReduce, or a chain of them. [`Job::map`] begins one.
#[derive(Clone)]
#[must_use]
pub struct Job {
    /// In the order in which they run. The last one writes the output.
    pub(crate) stages: Vec<Stage>,
    /// Whether the job is built again after each stage, with a [`FinishedStage`](super::FinishedStage) for each
    /// one that has run. A new build must leave those stages as they were.
    pub(crate) replans: bool,
    /// So many of its first stages run before it is built again, as nothing that they tell could change one of them.
    pub(crate) settled_stages: usize,
    /// Results of building the job that are costly to find, such as a table's types. Every later build, on a cluster
    /// too, gets them among its settings.
    pub(crate) notes: Config,
    /// Warnings from building the job. Each is printed once: a later build adds its own at the end.
    pub(crate) warnings: Vec<String>,
    /// Folders of files that the job made for its own input, such as the copy of a pipe. They are removed when it
    /// ends.
    pub(crate) scratch: Arc<[ScratchFolder]>,
    /// Where the tables lie that it names, even if no stage reads them. Overwriting spares them.
    pub(crate) tables: Vec<Location>,
}

/// One pass of map, shuffle and reduce.
#[derive(Clone)]
pub(crate) struct Stage {
    /// Empty for the job's own name.
    pub name: String,
    /// They are read in this order.
    pub sources: Vec<StageInput>,
    pub program: Arc<dyn Program>,
    /// Settings that override the job's for this stage.
    pub settings: Config,
    /// What later builds get back in its [`FinishedStage`](super::FinishedStage).
    pub memo: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum StageInput {
    /// The paths that the job was given.
    JobInput,
    /// Files, folders, comma lists and globs.
    Paths(Vec<String>),
    /// The parts of an earlier stage.
    Stage(usize),
}

impl Stage {
    pub fn new(name: String, sources: Vec<StageInput>, program: impl Program + 'static) -> Self {
        Self { name, sources, program: Arc::new(program), settings: Config::new(), memo: None }
    }

    /// The earlier stages whose parts it reads.
    pub fn read_stages(&self) -> impl Iterator<Item = usize> {
        self.sources
            .iter()
            .filter_map(|source| if let StageInput::Stage(earlier) = source { Some(*earlier) } else { None })
    }
}

impl Job {
    /// One stage that reads the job's input.
    pub(crate) fn of(program: impl Program + 'static) -> Self {
        Self::of_stages(vec![Stage::new(String::new(), vec![StageInput::JobInput], program)])
    }

    pub(crate) fn of_stages(stages: Vec<Stage>) -> Self {
        let (notes, warnings, tables) = Default::default();
        Self { stages, replans: false, settled_stages: 0, notes, warnings, tables, scratch: Arc::new([]) }
    }

    /// Runs `next` on this job's parts. The output has the parts of `next`, and the named outputs of both.
    pub fn then(mut self, next: Self) -> Self {
        let before = self.stages.len();
        for mut stage in next.stages {
            for source in &mut stage.sources {
                match source {
                    StageInput::JobInput => *source = StageInput::Stage(before - 1),
                    StageInput::Stage(number) => *number += before,
                    StageInput::Paths(_) => {}
                }
            }
            self.stages.push(stage);
        }
        self.warnings.extend(next.warnings);
        self
    }

    /// Fixes a setting for this job, whatever the command line says. It does not reach a job chained later.
    ///
    /// In a chain, the output's format and codec hold for the last job alone. The keys of file systems, of YARN and of
    /// shipped files belong to the whole run, and get a warning here.
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        let value = value.to_string();
        let is_of_output = [output::KEYS, codec::KEYS].concat().iter().any(|known| known.is_called(key));
        let first = if is_of_output { self.stages.len() - 1 } else { 0 };
        self.stages[first..].iter_mut().for_each(|stage| stage.settings.set(key, &value));
        self
    }
}
