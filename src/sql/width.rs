//! The limit on the columns of a result that is sorted, joined or summarized.
//!
//! Every step holds a builder and a buffer for each column, however few rows it has.

use anyhow::Result;

use crate::api::{Config, usage};
use crate::runtime::key;

/// So many fit in what the process may hold beyond its budget.
const FREE_COLUMNS: usize = 5_000;
const BYTES_PER_COLUMN: usize = 8 << 10;

/// Refuses a query that holds `copies` columns for each of those in its result.
pub(super) fn check(columns: usize, copies: usize, config: &Config) -> Result<()> {
    let mib = ((columns * copies).saturating_sub(FREE_COLUMNS) * BYTES_PER_COLUMN).div_ceil(1 << 20);
    if mib << 20 > config.get_or(key::MEMORY, usize::MAX)? {
        return Err(usage!("the query works on {columns} columns, which need --memory {mib}m or more"));
    }
    Ok(())
}
