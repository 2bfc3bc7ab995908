//! What the samples left in doubt about the columns of the query's tables, for the warnings of the typing rules.
//!
//! Like the [session](crate::sql::session), it is kept by the thread that binds the query. Each query has a new thread.

use std::cell::RefCell;
use std::sync::Arc;

use crate::sql::table::{Guesses, Table};

thread_local! {
    static TABLES: RefCell<Vec<Arc<Table>>> = RefCell::default();
}

/// Adds a table, or replaces what was known of it.
pub(in crate::sql::bind) fn note_table(table: &Arc<Table>) {
    TABLES.with_borrow_mut(|tables| {
        tables.retain(|known| known.name != table.name);
        tables.push(table.clone());
    });
}

/// What was guessed about the tables' columns of this name, if there is one.
pub(super) fn guesses(column: &str) -> Option<Guesses> {
    TABLES.with_borrow(|tables| tables.iter().filter_map(|table| table.guesses(column)).reduce(Guesses::or))
}

/// What was guessed about any column, for one that the query has renamed.
pub(super) fn guesses_of_any() -> Guesses {
    TABLES.with_borrow(|tables| {
        tables.iter().map(|table| table.guesses_of_any()).fold(Guesses::default(), Guesses::or)
    })
}
