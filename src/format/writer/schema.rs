//! The types of a stage's records, both as keys and values and as the columns of a table.

use std::collections::HashSet;

use anyhow::{Result, anyhow};

use crate::api::{Config, Field, FieldType, Key, Writable, usage};
use crate::format::table::ColumnTraits;
use crate::table::{self, Type, Value};

/// Calls its argument once with each field of a key or a value.
pub(crate) type Fields<'a> = &'a mut dyn FnMut(&mut dyn FnMut(Field));

#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub key: Vec<FieldType>,
    pub value: Vec<FieldType>,
    /// Whether its text is a query's CSV, and not Hadoop's lines.
    pub is_query: bool,
    /// What stands between fields that are joined into one text.
    pub separator: Vec<u8>,
    columns: Vec<table::Field>,
    /// Those of a query's columns, with what their texts spell.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub query_types: Vec<Type>,
    /// For each of a query's columns: how the files that its values come from stored them.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub query_traits: Vec<ColumnTraits>,
    /// For the key and the value: whether its number of fields varies, so that it is one column of text.
    is_joined: [bool; 2],
}

impl Schema {
    pub fn of<K: Writable, V: Writable>() -> Self {
        Self::of_fields(K::field_types(), V::field_types())
    }

    /// Fields with no name are called `key` and `value`.
    pub fn of_fields(key: Vec<FieldType>, value: Vec<FieldType>) -> Self {
        let is_joined = [&key, &value].map(|side| side.iter().any(|field| field.repeats));
        let separator = b"\t".into();
        let mut schema = Self {
            key,
            value,
            is_query: false,
            separator,
            columns: Vec::new(),
            query_types: Vec::new(),
            query_traits: Vec::new(),
            is_joined,
        };
        let column = |field: FieldType| table::Field { name: field.name, of: column_type(field.example) };
        schema.columns = schema.column_fields().into_iter().map(column).collect();
        schema.rename(schema.unique_names());
        schema
    }

    /// The rows of a query: records with no key, in which any field may be NULL.
    pub fn rows(columns: Vec<table::Field>) -> Self {
        let query_types = columns.iter().map(|column| column.of).collect();
        let columns: Vec<_> =
            columns.into_iter().map(|column| table::Field { of: column.of.stored(), ..column }).collect();
        let field = |column: &table::Field| FieldType {
            name: column.name.clone(),
            is_optional: true,
            ..FieldType::like(example(column.of))
        };
        let value = columns.iter().map(field).collect();
        Self {
            key: Vec::new(),
            value,
            is_query: true,
            separator: b"\t".into(),
            columns,
            query_types,
            query_traits: Vec::new(),
            is_joined: [false; 2],
        }
    }

    /// Its columns but those at `places`, as rows.
    pub fn without(&self, places: &[usize]) -> Self {
        fn kept<T: Clone>(all: &[T], places: &[usize]) -> Vec<T> {
            let others = all.iter().enumerate().filter(|(place, _)| !places.contains(place));
            others.map(|(_, one)| one.clone()).collect()
        }
        Self {
            is_query: self.is_query,
            query_types: kept(&self.query_types, places),
            query_traits: kept(&self.query_traits, places),
            ..Self::rows(kept(&self.columns, places))
        }
    }

    pub fn columns(&self) -> &[table::Field] {
        &self.columns
    }

    /// The field that each column holds.
    pub fn column_fields(&self) -> Vec<FieldType> {
        let side = |fields: &[FieldType], is_joined, name| {
            let fields = if is_joined { vec![FieldType::like(Field::Text(b""))] } else { fields.to_vec() };
            fields
                .into_iter()
                .map(move |field| if field.name.is_empty() { field.within(name) } else { field })
        };
        side(&self.key, self.is_joined[0], "key")
            .chain(side(&self.value, self.is_joined[1], "value"))
            .collect()
    }

    /// The columns' names, of which the second `x` becomes `x_2`.
    pub fn unique_names(&self) -> Vec<String> {
        let mut taken = HashSet::new();
        let unique = |table::Field { name, .. }: &table::Field| {
            let numbered = (2..).map(|number| format!("{name}_{number}"));
            let mut choices = std::iter::once(name.clone()).chain(numbered);
            choices.find(|choice| taken.insert(choice.to_ascii_lowercase())).expect("the choices have no end")
        };
        self.columns.iter().map(unique).collect()
    }

    /// The names that the setting `key` lists, unless it is empty.
    pub fn given_names(&self, key: &Key, config: &Config) -> Result<Option<Vec<String>>> {
        let Some(list) = config.get::<String>(key.name)?.filter(|list| !list.is_empty()) else {
            return Ok(None);
        };
        let given: Vec<_> = list.split(',').map(|name| name.trim().to_owned()).collect();
        if given.len() != self.columns.len() || given.iter().any(String::is_empty) {
            let (key, count, own) = (key.name, self.columns.len(), self.unique_names().join(","));
            return Err(usage!("bad value for {key}: {list:?} is not {count} names, as in {own:?}"));
        }
        Ok(Some(given))
    }

    pub fn rename(&mut self, names: Vec<String>) {
        self.columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
    }
}

fn column_type(example: Field) -> Type {
    match example {
        Field::Bool(_) => Type::Truth,
        Field::Int(_) | Field::Long(_) | Field::Unsigned(_) => Type::Integer,
        Field::Float(_) | Field::Double(_) => Type::Float,
        Field::Null | Field::Text(_) | Field::Bytes(_) => Type::Text,
    }
}

fn example(of: Type) -> Field<'static> {
    match of {
        Type::Truth => Field::Bool(false),
        Type::Integer | Type::Condition => Field::Long(0),
        Type::Float => Field::Double(0.0),
        _ => Field::Text(b""),
    }
}

/// One key and its value.
pub(crate) struct Record<'a> {
    pub key: Fields<'a>,
    pub value: Fields<'a>,
    pub schema: &'a Schema,
}

impl Record<'_> {
    /// Calls `each` with the number and the field of every column of the schema, until it fails.
    pub fn columns(self, mut each: impl FnMut(usize, Field) -> Result<()>) -> Result<()> {
        let (schema, mut count, mut outcome) = (self.schema, 0, Ok(()));
        let mut show = |field: Field| {
            if outcome.is_ok() && count < schema.columns.len() {
                outcome = each(count, field);
            }
            count += 1;
        };
        for (fields, is_joined) in [self.key, self.value].into_iter().zip(schema.is_joined) {
            if is_joined {
                let mut text = Vec::new();
                join(fields, &schema.separator, &mut text);
                show(Field::Text(&text));
            } else {
                fields(&mut show);
            }
        }
        match schema.columns.len() {
            columns if columns == count => outcome,
            columns => Err(anyhow!("a record has {count} fields, but the output has {columns} columns")),
        }
    }

    /// Like `columns`, with each field converted to a value of its column's type.
    pub fn values(self, mut each: impl FnMut(usize, Value) -> Result<()>) -> Result<()> {
        let (columns, mut text) = (self.schema.columns(), Vec::new());
        self.columns(|index, field| {
            let table::Field { name, of } = &columns[index];
            let value = match (field, of) {
                (Field::Null, _) => Value::Null,
                (Field::Text(bytes) | Field::Bytes(bytes), Type::Text) => Value::Text(bytes),
                (_, Type::Text) => {
                    text.clear();
                    field.write_text(&mut text);
                    Value::Text(&text)
                }
                (Field::Bool(flag), Type::Truth) => Value::Integer(flag.into()),
                (Field::Int(number), Type::Integer) => Value::Integer(number.into()),
                (Field::Long(number), Type::Integer) => Value::Integer(number),
                (Field::Unsigned(number), Type::Integer) if number <= i64::MAX as u64 => {
                    Value::Integer(number as i64)
                }
                (Field::Float(number), Type::Float) => Value::Float(number.into()),
                (Field::Double(number), Type::Float) => Value::Float(number),
                _ => {
                    text.clear();
                    field.write_text(&mut text);
                    let text = String::from_utf8_lossy(&text);
                    return Err(anyhow!("{text} does not fit the output's {of} column {name}"));
                }
            };
            each(index, value)
        })
    }
}

/// Appends the fields' text, with `separator` between them.
pub(crate) fn join(fields: Fields, separator: &[u8], out: &mut Vec<u8>) {
    let mut is_first = true;
    fields(&mut |field| {
        if !std::mem::take(&mut is_first) {
            out.extend_from_slice(separator);
        }
        field.write_text(out);
    });
}
