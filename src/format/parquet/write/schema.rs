//! The Parquet schema of a table's columns. Every field is optional, and lists have the standard three levels.

use std::sync::Arc;

use anyhow::{Result, ensure};
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Stored};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type as SchemaType, TypePtr};

use crate::api::usage;
use crate::table::{Field, Type};

/// The most digits that fit 32 bits, and 64.
const INT32_DIGITS: u8 = 9;
const INT64_DIGITS: u8 = 18;

pub(super) struct FileSchema {
    pub columns: Vec<Field>,
    /// For the first so many columns: whether their timestamps are moments.
    are_utc: Vec<bool>,
    /// With all text as strings.
    pub descriptor: SchemaDescPtr,
}

impl FileSchema {
    pub fn new(columns: Vec<Field>, are_utc: Vec<bool>) -> Result<Self> {
        ensure!(!columns.is_empty(), usage!("Parquet needs a column, and the job's records have no field"));
        Ok(Self { descriptor: describe(&columns, &are_utc, &mut std::iter::repeat(true))?, columns, are_utc })
    }

    /// `is_utf8` has a flag for each leaf. Readers refuse a string that is not UTF-8, so such a leaf is plain binary.
    pub fn with_binary(&self, is_utf8: &mut dyn Iterator<Item = bool>) -> Result<SchemaDescPtr> {
        describe(&self.columns, &self.are_utc, is_utf8)
    }
}

fn describe(
    columns: &[Field],
    are_utc: &[bool],
    is_utf8: &mut dyn Iterator<Item = bool>,
) -> Result<SchemaDescPtr> {
    let root =
        SchemaType::group_type_builder("schema").with_fields(fields(columns, are_utc, is_utf8)?).build()?;
    Ok(Arc::new(SchemaDescriptor::new(Arc::new(root))))
}

fn fields(
    columns: &[Field],
    are_utc: &[bool],
    is_utf8: &mut dyn Iterator<Item = bool>,
) -> Result<Vec<TypePtr>> {
    let columns = columns.iter().enumerate();
    columns
        .map(|(place, column)| field(&column.name, column.of, are_utc.get(place) == Some(&true), is_utf8))
        .collect()
}

fn field(name: &str, of: Type, is_utc: bool, is_utf8: &mut dyn Iterator<Item = bool>) -> Result<TypePtr> {
    let group = |name, repetition, fields| {
        SchemaType::group_type_builder(name).with_repetition(repetition).with_fields(fields)
    };
    Ok(Arc::new(match of {
        Type::List(item) => {
            let repeated =
                group("list", Repetition::REPEATED, vec![field("element", *item, is_utc, is_utf8)?])
                    .build()?;
            let list = group(name, Repetition::OPTIONAL, vec![Arc::new(repeated)]);
            list.with_logical_type(Some(LogicalType::List)).build()?
        }
        Type::Struct(members) if !members.is_empty() => {
            group(name, Repetition::OPTIONAL, fields(&members, &[], is_utf8)?).build()?
        }
        _ => primitive(name, of, is_utc, is_utf8.next().expect("each leaf has a flag"))?,
    }))
}

fn primitive(name: &str, of: Type, is_utc: bool, is_utf8: bool) -> Result<SchemaType> {
    let of_type =
        |stored| SchemaType::primitive_type_builder(name, stored).with_repetition(Repetition::OPTIONAL);
    let builder = match of.stored() {
        Type::Truth | Type::Condition => of_type(Stored::BOOLEAN),
        Type::Integer => of_type(Stored::INT64),
        Type::Float => of_type(Stored::DOUBLE),
        Type::Date => of_type(Stored::INT32).with_logical_type(Some(LogicalType::Date)),
        Type::Timestamp => {
            of_type(Stored::INT64).with_logical_type(Some(LogicalType::timestamp(is_utc, TimeUnit::MICROS)))
        }
        Type::Decimal { precision, scale } => {
            let builder = match precision {
                ..=INT32_DIGITS => of_type(Stored::INT32),
                _ if precision <= INT64_DIGITS => of_type(Stored::INT64),
                _ => of_type(Stored::FIXED_LEN_BYTE_ARRAY).with_length(size_of::<i128>() as i32),
            };
            let (precision, scale) = (precision.into(), scale.into());
            let logical = LogicalType::decimal(scale, precision);
            builder.with_logical_type(Some(logical)).with_precision(precision).with_scale(scale)
        }
        // Text, and the text of what other readers have no type for: an interval, a struct with no members.
        _ => of_type(Stored::BYTE_ARRAY).with_logical_type(is_utf8.then_some(LogicalType::String)),
    };
    Ok(builder.build()?)
}
