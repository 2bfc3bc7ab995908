//! JSON: an object on each line, or a file that is one array of them.
//!
//! `records` finds the objects in a split. The `scanner` checks each one whole, and notes where the wanted values
//! lie; the `decoder` then parses only those, a column at a time. `inference` learns the columns from samples.

mod decoder;
mod inference;
mod reader;
mod records;
mod scanner;
mod strays;
mod survey;
mod syntax;
#[cfg(test)]
mod tests;
pub(crate) mod writer;

pub(crate) use reader::JsonReader;
pub(crate) use survey::SAMPLE_BYTES;
