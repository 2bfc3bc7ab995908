//! Typed rows, held as columns: what passes between formats, operators and stages.
//!
//! A [`Type`] says what a column means, and a [`Column`] holds its values in one of a few physical forms. A
//! [`Batch`] is some rows of several columns, few enough to stay in the processor's cache.

// Much of this module is used only by SQL, or by one format.
#![cfg_attr(not(all(feature = "sql", feature = "parquet")), allow(dead_code, unused_imports))]

mod batch;
mod builder;
mod column;
pub(crate) mod columnar;
mod digits;
pub(crate) mod hash;
mod selection;
pub(crate) mod sortable;
#[cfg(test)]
mod tests;
mod text;
pub(crate) mod time;
mod types;

pub(crate) use batch::{BATCH_BYTES, BATCH_ROWS, Batch, BatchBuilder, Layout};
pub(crate) use builder::Builder;
pub(crate) use column::{CELL_BYTES, Column, Data, Items, Lists, Texts, Value, any_null, same_text};
pub(crate) use digits::{DigitBuffer, spell_float, spell_integer, write_float};
pub(crate) use selection::true_rows;
pub(crate) use text::{escape_bytes, parse_number};
pub(crate) use types::{DecimalMark, Field, MOST_DIGITS, Physical, Spelled, Type};
