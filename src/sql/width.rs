//! The limits on a query's columns and their names, which all follow the budget.

use anyhow::Result;

use crate::api::{Config, usage};
use crate::runtime::WidthBytes;
use crate::table::Field;

/// So many fit in what the process may hold beyond its budget.
const FREE_COLUMNS: usize = 5_000;
/// Every step holds a builder and a buffer for each column, however few rows it has.
const BYTES_PER_COLUMN: usize = 8 << 10;
/// What one more task holds for a column. `DISTINCT` takes the most, at 2.7 KiB.
const TASK_BYTES_PER_COLUMN: usize = 3 << 10;
/// This much of the copies of a result's names fits beyond the budget too.
const FREE_BYTES: usize = 32 << 20;

/// What a stage holds for so many columns.
pub(super) fn bytes(columns: usize) -> WidthBytes {
    WidthBytes {
        first: columns.saturating_sub(FREE_COLUMNS) * BYTES_PER_COLUMN,
        further: columns * TASK_BYTES_PER_COLUMN,
    }
}

/// Refuses a query that holds `copies` columns for each of those in its result.
pub(super) fn check(columns: usize, copies: usize, config: &Config) -> Result<()> {
    let mib = bytes(columns * copies).first.div_ceil(1 << 20);
    if mib << 20 > config.budget_bytes()? {
        return Err(usage!("the query works on {columns} columns, which need --memory {mib}m or more"));
    }
    Ok(())
}

/// Refuses a result whose names are too long for each step and each writer to have a copy.
pub(super) fn check_names(fields: &[Field], config: &Config) -> Result<()> {
    const COPIES: usize = 24;
    let bytes: usize = fields.iter().map(|field| field.name.len()).sum();
    let mib = (bytes * COPIES).saturating_sub(FREE_BYTES).div_ceil(1 << 20);
    if mib << 20 > config.budget_bytes()? {
        return Err(usage!("the columns' names have {bytes} bytes, which need --memory {mib}m or more"));
    }
    Ok(())
}
