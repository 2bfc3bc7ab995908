//! Keeps in a file's footer what its columns of text spell, so that `09` or `1/2/2024` is ordered as it was in CSV.
//!
//! The value of the key `mr.spelled` is a JSON object, from a column's name to one of the [`NAMES`], or to [`NARROW`]. A
//! struct has such an object of its members in place of the name, and a list has what its items would.

use parquet::file::metadata::KeyValue;
use serde_json::{Map, Value};

use crate::format::table::ColumnTraits;
use crate::table::{DecimalMark, Field, Spelled, Type};

const KEY: &str = "mr.spelled";

/// Floats that were read from 32 bits, and are stored in 64.
const NARROW: &str = "float32";

/// Plain dates are left out: they sort as text, and so their statistics can still rule out row groups.
const NAMES: [(&str, Spelled); 15] = [
    ("integer", Spelled::Numeral { is_whole: true, mark: None }),
    ("integer.", Spelled::Numeral { is_whole: true, mark: Some(DecimalMark::Point) }),
    ("integer,", Spelled::Numeral { is_whole: true, mark: Some(DecimalMark::Comma) }),
    ("number", Spelled::Numeral { is_whole: false, mark: None }),
    ("number.", Spelled::Numeral { is_whole: false, mark: Some(DecimalMark::Point) }),
    ("number,", Spelled::Numeral { is_whole: false, mark: Some(DecimalMark::Comma) }),
    ("mostly numbers", Spelled::MostlyNumbers),
    ("timestamp", Spelled::Timestamp),
    ("mostly times", Spelled::MostlyTimes),
    ("other dates", Spelled::OtherDate),
    ("padded dates", Spelled::PaddedDate),
    ("minutes", Spelled::Clock { width_bytes: 5 }),
    ("seconds", Spelled::Clock { width_bytes: 8 }),
    ("milliseconds", Spelled::Clock { width_bytes: 12 }),
    ("microseconds", Spelled::Clock { width_bytes: 15 }),
];

/// Nothing, if no column spells anything. The first so many columns have `traits`.
pub(super) fn note(columns: &[Field], traits: &[ColumnTraits]) -> Option<KeyValue> {
    let narrow = columns
        .iter()
        .zip(traits)
        .filter(|(column, traits)| column.of == Type::Float && traits.is_narrow_float);
    let mut named = names_of(columns);
    named.extend(narrow.map(|(column, _)| (column.name.clone(), NARROW.into())));
    (!named.is_empty()).then(|| KeyValue::new(KEY.to_owned(), Value::Object(named).to_string()))
}

fn names_of(fields: &[Field]) -> Map<String, Value> {
    fields.iter().filter_map(|field| Some((field.name.clone(), name_of(field.of)?))).collect()
}

fn name_of(of: Type) -> Option<Value> {
    match of {
        // It is written as text such as `9 days`.
        Type::Interval => name_of(Type::Spelled(Spelled::MostlyNumbers)),
        Type::List(item) => name_of(*item),
        Type::Struct(members) => {
            Some(names_of(&members)).filter(|names| !names.is_empty()).map(Value::Object)
        }
        _ => NAMES.iter().find(|&&(_, spelled)| of == Type::Spelled(spelled)).map(|&(name, _)| name.into()),
    }
}

/// The note of a file that is read.
pub(super) struct Note(Value);

impl Note {
    pub fn among(notes: &[KeyValue]) -> Self {
        let note = notes.iter().find(|note| note.key == KEY).and_then(|note| note.value.as_deref());
        Self(note.and_then(|note| serde_json::from_str(note).ok()).unwrap_or_default())
    }

    pub fn is_narrow(&self, column: &str) -> bool {
        self.0[column] == NARROW
    }

    /// Another program may have changed the columns and kept the note, so only those that are still text take it.
    pub fn apply(&self, columns: &[Field]) -> Vec<Field> {
        with_names(columns, &self.0)
    }
}

fn with_names(fields: &[Field], names: &Value) -> Vec<Field> {
    fields
        .iter()
        .map(|Field { name, of }| Field { name: name.clone(), of: with_name(*of, &names[name]) })
        .collect()
}

fn with_name(of: Type, given: &Value) -> Type {
    match of {
        _ if given.is_null() => of,
        Type::List(item) => Type::list(with_name(*item, given)),
        Type::Struct(members) => Type::structure(with_names(&members, given)),
        Type::Text | Type::Spelled(_) => {
            NAMES.iter().find(|(name, _)| given == name).map_or(of, |&(_, spelled)| Type::Spelled(spelled))
        }
        _ => of,
    }
}
