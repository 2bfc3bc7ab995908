//! Keeps the regular expressions of one query within a share of the budget.
//!
//! Each has a program, which all threads share, and a table of states in each thread that has used it. The programs
//! are counted as the query is bound. Only the first few keep their tables from one batch to the next.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use regex::bytes::{Regex, RegexBuilder};

/// The `regex` crate tells only whether a program fits a size, so these are tried in turn.
const PROGRAM_SIZES: [usize; 6] = [2 << 10, 8 << 10, 32 << 10, 128 << 10, 512 << 10, MOST_PROGRAM_BYTES];
const MOST_PROGRAM_BYTES: usize = 2 << 20;
/// An expression has a program for each direction, and may have a faster one besides.
const PROGRAMS_PER_REGEX: usize = 3;
const KEPT_TABLES: usize = 6;
const TABLE_BYTES: usize = 1 << 20;
/// Several of those that come from a column are held at once.
const ROW_TABLE_BYTES: usize = 256 << 10;
/// The programs may take the budget over this.
const BUDGET_SHARE: usize = 4;

/// The constant expressions of the query that this thread binds, by their text and flags.
#[derive(Default)]
struct Compiled {
    known: HashMap<(String, String), Constant>,
    bytes: usize,
    most_bytes: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Constant {
    pub regex: Arc<Regex>,
    pub keeps_tables: bool,
}

thread_local! {
    static COMPILED: RefCell<Compiled> = RefCell::default();
}

/// Starts the count for the query that this thread is about to bind.
pub(in crate::sql) fn begin(budget_bytes: usize) {
    COMPILED.set(Compiled { most_bytes: Some(budget_bytes / BUDGET_SHARE), ..Compiled::default() });
}

/// Compiles an expression that is written in the query, once however often it is bound.
pub(super) fn constant(text: &str, flags: &str) -> Result<Constant, String> {
    COMPILED.with_borrow_mut(|compiled| {
        let key = (text.to_owned(), flags.to_owned());
        if let Some(known) = compiled.known.get(&key) {
            return Ok(known.clone());
        }
        let fitting = |&bytes: &usize| match build(text, flags, bytes, TABLE_BYTES) {
            Err(regex::Error::CompiledTooBig(_)) if bytes < MOST_PROGRAM_BYTES => None,
            outcome => Some((outcome, bytes)),
        };
        let (regex, bytes) = PROGRAM_SIZES.iter().find_map(fitting).expect("the last size gives an outcome");
        let constant = Constant {
            regex: Arc::new(regex.map_err(explain)?),
            keeps_tables: compiled.known.len() < KEPT_TABLES,
        };
        compiled.bytes += PROGRAMS_PER_REGEX * bytes;
        if let Some(most_bytes) = compiled.most_bytes.filter(|&most_bytes| compiled.bytes > most_bytes) {
            return Err(format!(
                "the query's regular expressions would pass the limit of {most_bytes} bytes in all; a larger --memory raises it"
            ));
        }
        compiled.known.insert(key, constant.clone());
        Ok(constant)
    })
}

/// Compiles an expression that comes from a row.
pub(super) fn of_row(text: &str, flags: &str) -> Result<Arc<Regex>, String> {
    build(text, flags, MOST_PROGRAM_BYTES, ROW_TABLE_BYTES).map(Arc::new).map_err(explain)
}

/// The same program with tables of its own, which go when it is dropped.
pub(super) fn with_own_tables(regex: &Arc<Regex>) -> Arc<Regex> {
    Arc::new(Regex::clone(regex))
}

fn build(text: &str, flags: &str, program_bytes: usize, table_bytes: usize) -> Result<Regex, regex::Error> {
    let mut builder = RegexBuilder::new(text);
    builder.case_insensitive(flags.contains('i')).multi_line(flags.contains('m'));
    builder
        .dot_matches_new_line(flags.contains('s'))
        .size_limit(program_bytes)
        .dfa_size_limit(table_bytes)
        .build()
}

fn explain(error: regex::Error) -> String {
    let reason = error.to_string();
    let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
    format!("the regular expression is not valid: {reason}")
}
