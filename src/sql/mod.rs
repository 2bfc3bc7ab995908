//! SQL, compiled to MapReduce jobs.
//!
//! `parse` and `bind` turn the text into a typed `plan`, or refuse it with its place; `decorrelate` makes joins of its
//! subqueries. `optimise` moves its conditions down and orders its joins. `compile` cuts it into stages, which `run`
//! gives to the runtime.

mod aggregate;
mod bind;
mod compile;
mod constant;
mod decimal;
mod decorrelate;
mod deferred;
mod eval;
mod explain;
mod expr;
mod function;
mod help;
mod optimise;
mod parse;
mod plan;
mod planner_thread;
mod run;
mod session;
mod suggest;
mod table;
#[cfg(test)]
mod tests;
mod variables;
mod width;

use anyhow::Result;

use crate::api::{Config, usage};
use crate::format::csv::writer::{HEADER, NULL};
use crate::runtime::{Definition, FinishedStage, Job, Stage, StageInput, yarn};
use bind::TablePaths;
pub(crate) use bind::{FOLDER, PARAMETER, TABLE, key_for};
pub(crate) use help::function_list;
pub(crate) use parse::{MOST_QUERY_BYTES, QueryMode};
use parse::{QueryStatement, Statement, Tokens, refuse};
use run::Pass;
pub(crate) use session::QUERY;
use table::Catalog;

pub(crate) const DEFINITION: Definition = Definition::replanning(
    "sql",
    "Answers a SQL query over CSV, JSON and Parquet files\n\nThe result is CSV. `mr sql` takes the query as an argument, and prints the result.",
    build,
)
.keys(&[QUERY, FOLDER, TABLE, PARAMETER, table::TYPES, session::TIME_ZONE, session::NOW, HEADER, NULL, compile::JOIN_MEMORY, compile::CORES, compile::MOST_ROUNDS]);

/// Which of the statements that have a result the job answers, from 0. Without it there may be only one.
pub(crate) const ANSWERED: &str = "mr.sql.statement";

/// What each statement that has a result asks for. Nothing if they cannot be parsed, which the job will tell.
pub(crate) fn answers(query: &str) -> Vec<QueryMode> {
    let list = |query: &str| {
        Ok(questions(&parse::parse(&Tokens::new(query)?)?).map(|question| question.answer).collect())
    };
    planner_thread::run(query, usize::MAX, list).unwrap_or_default()
}

fn questions(statements: &[Statement]) -> impl Iterator<Item = &QueryStatement> {
    statements.iter().filter_map(|statement| {
        if let Statement::Question(question) = statement { Some(question) } else { None }
    })
}

fn build(config: &Config, finished: &[FinishedStage]) -> Result<Job> {
    // `${x}` in a query is the user's text, and no setting's name.
    let query =
        config.raw(QUERY.name).ok_or_else(|| usage!("give -D {}='SELECT … FROM input'", QUERY.name))?;
    let budget_bytes = config.budget_bytes()?;
    let (config, finished) = (config.clone(), finished.to_vec());
    planner_thread::run(query, budget_bytes, move |query| job_of(query, budget_bytes, &config, &finished))
}

fn job_of(query: &str, budget_bytes: usize, config: &Config, finished: &[FinishedStage]) -> Result<Job> {
    let (tokens, mut catalog, mut paths) =
        (Tokens::new(query)?, Catalog::new(config)?, TablePaths::new(config)?);
    tokens.check_budget(budget_bytes)?;
    function::regex_memory::begin(budget_bytes);
    let statements = parse::parse(&tokens)?;
    let (number, second) = (config.get::<usize>(ANSWERED)?, questions(&statements).nth(1));
    if let (None, Some(second)) = (number, second) {
        let advice = "a folder holds one result, so run them apart or print them";
        return Err(refuse(
            second.at,
            format!("a second statement with a result is not supported here: {advice}"),
        ));
    }
    let number = number.unwrap_or(0);
    let question = questions(&statements)
        .nth(number)
        .ok_or_else(|| usage!("no statement has a result: end with a SELECT"))?;
    session::begin(config)?;
    let (passes, settled_stages, of_plan) = catalog.settle(|catalog| {
        // All are bound, so that a mistake in a later one is found before any work.
        let plan = bind::bind(&statements, &tokens, catalog, &mut paths, config)?.swap_remove(number);
        width::check_names(&plan.fields, config)?;
        if question.answer == QueryMode::Describe {
            return Ok((vec![explain::describe(&plan)?], 0, vec![]));
        }
        let (plan, warnings) = optimise::optimise(&plan);
        let (passes, settled) = compile::compile(&plan, config, finished)?;
        if passes.len() > 1 || passes[0].reducer.is_some() {
            width::check(
                passes.iter().map(Pass::state_width).fold(plan.fields.len(), usize::max),
                1,
                config,
            )?;
        }
        Ok((
            if question.answer == QueryMode::Explain { vec![explain::explain(&passes)?] } else { passes },
            settled,
            warnings,
        ))
    })?;
    if let Some(second) = second.filter(|_| !catalog.scratch.is_empty()) {
        return Err(refuse(
            second.at,
            "a pipe can serve only one statement with a result: save it in a file first",
        ));
    }
    let reads_input =
        passes.iter().flat_map(|pass| &pass.inputs).any(|input| input.source() == StageInput::JobInput);
    let given = config.text(crate::runtime::key::INPUT_DIR).filter(|given| !given.is_empty());
    if let Some(given) =
        given.filter(|_| !reads_input && finished.is_empty() && question.answer == QueryMode::Rows)
    {
        session::warn(format!("{given} is not read, as the query does not use the table input"));
    }
    let unused = [
        paths.unused_warning(config),
        catalog.csv_key_warning(config),
        variables::substitution_warning(query, &tokens),
        variables::unused_warning(&tokens.parameters(), config),
    ];
    unused.into_iter().flatten().for_each(session::warn);
    let stage = |mut pass: Pass| {
        let sources = pass.inputs.iter().map(|input| input.source()).collect();
        Stage { memo: pass.memo.take(), ..Stage::new(explain::name(&pass), sources, pass) }
    };
    let replans = passes.len() > 1;
    let stages = passes.into_iter().map(stage).collect();
    let mut notes = catalog.notes()?;
    paths.note(&mut notes)?;
    // The first statement's job has given the binder's warnings about all.
    let warnings = session::end(&mut notes).into_iter().filter(|_| number == 0).chain(of_plan).collect();
    // A plan or a list of columns is known by now, and needs no cluster to be printed.
    if question.answer != QueryMode::Rows {
        yarn::decline(&mut notes);
    }
    Ok(Job {
        stages,
        replans,
        settled_stages,
        notes,
        warnings,
        tables: catalog.places(),
        scratch: catalog.scratch.into(),
    })
}
