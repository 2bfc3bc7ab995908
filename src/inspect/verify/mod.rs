//! `--verify`: runs a job as it is and in other legal ways, and fails if the results differ.
//!
//! Each way changes one thing, so that a difference has one cause. The combiner is tried first and then left
//! out, as it would hide a key's values from the reducer.

mod comparison;
mod facts;
mod number;
mod reversal;
mod sample;
#[cfg(test)]
mod tests;
mod variant;
mod variation;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};

use self::comparison::{Difference, RunOutput};
use self::facts::StageFacts;
use self::sample::SAMPLE;
use self::variant::{FactsByStage, Variant};
use self::variation::{SKIP, Skipped, Trial, TrialPlan, Variation};
use super::probe;
use crate::api::{Config, Key, Size, usage};
use crate::format::{RECORD_MAX, ReadOptions};
use crate::output::SEPARATOR;
use crate::runtime::{JobRun, MARGIN_BYTES, budget_bytes};
use crate::storage::{Location, ScratchFolder, Status};

/// The settings that this module reads.
pub(crate) const KEYS: &[Key] = &[SAMPLE, SKIP];

/// How many copies of a record a trial may hold, with the job's own.
const RECORD_COPIES: usize = 16;

/// `config` and `files` are those of the job that is about to run. `say` is told what is checked.
pub(crate) fn verify(run: &JobRun, config: &Config, files: &[Status], say: &dyn Fn(&str)) -> Result<()> {
    if let Some(pipe) = files.iter().find(|file| file.is_pipe) {
        return Err(usage!(
            "--verify reads the input several times, and {} is a pipe: save it first",
            pipe.location
        ));
    }
    let (skipped, Size(sample_bytes)) = (Skipped::new(config)?, config.read(&SAMPLE)?);
    let scratch = ScratchFolder::new(config)?;
    let mut config = config.clone();
    // A difference is told by its key, which ends at the usual separator.
    config.unset(SEPARATOR.name);
    if config.raw(RECORD_MAX.name).is_none() {
        let budget_bytes = budget_bytes(&config)?;
        let usual_bytes = ReadOptions::new(&config, budget_bytes)?.record_bytes();
        config.set(RECORD_MAX.name, usual_bytes.min((budget_bytes + MARGIN_BYTES) / RECORD_COPIES));
    }
    let run = JobRun { config, notifier: Arc::new(drop), ..*run };
    let bench = Verifier { run, folder: Location::local(scratch.path()), sample_bytes };
    let (expected, facts) = bench.run(Trial::AS_IT_IS, "expected").map_err(|error| {
        let is_limit = format!("{error:#}").contains(RECORD_MAX.name);
        error.context(if is_limit {
            "--verify takes shorter records than the job"
        } else {
            "--verify cannot run the job"
        })
    })?;
    say(&sample::describe(facts.iter().flat_map(|stage| &stage.samples)));
    for plan in variation::plans(&facts, &skipped) {
        match plan {
            TrialPlan::Run(trials) => {
                let (mut splits, mut reserve) = (0, "");
                for &trial in &trials {
                    let found = bench.check(trial, &facts, &expected)?;
                    splits = found.splits;
                    if !found.equals(&expected) {
                        reserve = ", but for the last digits of some numbers";
                    }
                }
                let way = trials[0].way;
                let manner =
                    if way == Variation::Splits { variation::in_splits(splits) } else { way.manner() };
                say(&format!("the same {manner}{reserve}"));
            }
            TrialPlan::Skip(why) => say(&why),
        }
    }
    Ok(())
}

struct Verifier<'a> {
    run: JobRun<'a>,
    folder: Location,
    sample_bytes: u64,
}

impl Verifier<'_> {
    fn run(&self, trial: Trial, name: &str) -> Result<(RunOutput, Vec<StageFacts>)> {
        let (notes, output) = (Arc::<FactsByStage>::default(), self.folder.join(name));
        let variant =
            |job: &_, stage| Variant::new(job, stage, trial.way_of(stage), self.sample_bytes, &notes);
        let summary = probe::run(&self.run, &output, self.run.notifier.clone(), variant)?;
        // A job that plans again as it goes may end with fewer stages than it began with.
        let facts = notes.take().into_iter().take(summary.stages.len()).collect();
        Ok((RunOutput::new(output, &summary)?, facts))
    }

    /// `facts` are those of the job as it is. Gives what was found, whose files are gone.
    fn check(&self, trial: Trial, facts: &[StageFacts], expected: &RunOutput) -> Result<RunOutput> {
        let (found, _) = self.run(trial, "found").map_err(|error| {
            let manner = trial.way.manner();
            anyhow!("--verify failed: the job works as it is, but fails {manner}: {error:#}")
        })?;
        let Some(difference) = self.compare(expected, &found)? else {
            return found.remove().map(|()| found);
        };
        let (again, _) = self.run(Trial::AS_IT_IS, "again").context("--verify cannot run the job again")?;
        let (trial, difference) =
            self.compare(expected, &again)?.map_or((trial, difference), |own| (Trial::AS_IT_IS, own));
        let results = difference.show(&trial.way.manner());
        bail!("--verify failed: {}\n{results}{}", trial.cause(facts), trial.way.advice())
    }

    fn compare(&self, expected: &RunOutput, found: &RunOutput) -> Result<Option<Difference>> {
        comparison::compare([expected, found], &self.run, &self.folder)
            .context("--verify cannot compare the results")
    }
}
