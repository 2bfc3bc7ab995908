//! The Writable classes of keys and values, and their bytes.
//!
//! `Text` is a vint length and the bytes, `BytesWritable` an `i32` length and the bytes, `NullWritable` nothing.
//! Numbers are big-endian, or vints.

use anyhow::{Context, Result, bail};

use super::bytes::DAMAGED;
use super::vint;
use crate::api::Field;

const PACKAGE: &str = "org.apache.hadoop.io.";
const NAMES: [(Class, &str); 12] = [
    (Class::Null, "NullWritable"),
    (Class::Text, "Text"),
    (Class::Bytes, "BytesWritable"),
    (Class::Boolean, "BooleanWritable"),
    (Class::Byte, "ByteWritable"),
    (Class::Short, "ShortWritable"),
    (Class::Int, "IntWritable"),
    (Class::Long, "LongWritable"),
    (Class::VInt, "VIntWritable"),
    (Class::VLong, "VLongWritable"),
    (Class::Float, "FloatWritable"),
    (Class::Double, "DoubleWritable"),
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Class {
    Null,
    Text,
    Bytes,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    VInt,
    VLong,
    Float,
    Double,
    /// A class that only Java code can decode, by its full name.
    Other(String),
}

impl Class {
    /// The class with this full name.
    pub fn named(name: &str) -> Self {
        let known = NAMES.into_iter().find(|(_, short)| name.strip_prefix(PACKAGE) == Some(short));
        known.map_or_else(|| Self::Other(name.to_owned()), |(class, _)| class)
    }

    pub fn name(&self) -> String {
        match self {
            Self::Other(name) => name.clone(),
            _ => {
                PACKAGE.to_owned() + NAMES.iter().find(|(class, _)| class == self).expect("all are listed").1
            }
        }
    }

    /// The class that `field` is written as.
    pub fn of(field: Field) -> Self {
        match field {
            Field::Null => Self::Null,
            Field::Bool(_) => Self::Boolean,
            Field::Int(_) => Self::Int,
            Field::Long(_) | Field::Unsigned(_) => Self::Long,
            Field::Float(_) => Self::Float,
            Field::Double(_) => Self::Double,
            Field::Text(_) => Self::Text,
            Field::Bytes(_) => Self::Bytes,
        }
    }

    /// A field of the kind that `decode` gives.
    pub fn example(&self) -> Result<Field<'static>> {
        Ok(match self {
            Self::Null => Field::Null,
            Self::Text => Field::Text(b""),
            Self::Bytes => Field::Bytes(b""),
            Self::Boolean => Field::Bool(false),
            Self::Byte | Self::Short | Self::Int | Self::VInt => Field::Int(0),
            Self::Long | Self::VLong => Field::Long(0),
            Self::Float => Field::Float(0.0),
            Self::Double => Field::Double(0.0),
            Self::Other(name) => bail!("the SequenceFile holds {name}, a class that only Java code can read"),
        })
    }

    /// The field that all of `bytes` stand for.
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> Result<Field<'a>> {
        if let Some(field) = self.field(bytes) {
            return Ok(field);
        }
        self.example()?;
        bail!("{DAMAGED}: {} bytes are no {}", bytes.len(), self.name())
    }

    fn field<'a>(&self, mut bytes: &'a [u8]) -> Option<Field<'a>> {
        let whole_vint = |mut bytes: &[u8]| vint::read(&mut bytes).ok().filter(|_| bytes.is_empty());
        Some(match self {
            Self::Null => bytes.is_empty().then_some(Field::Null)?,
            Self::Text => (vint::read_len(&mut bytes).ok()? == bytes.len()).then_some(Field::Text(bytes))?,
            Self::Bytes => {
                let (len, content) = bytes.split_first_chunk()?;
                (u32::from_be_bytes(*len) as usize == content.len()).then_some(Field::Bytes(content))?
            }
            Self::Boolean => Field::Bool(u8::from_be_bytes(bytes.try_into().ok()?) != 0),
            Self::Byte => Field::Int(i8::from_be_bytes(bytes.try_into().ok()?).into()),
            Self::Short => Field::Int(i16::from_be_bytes(bytes.try_into().ok()?).into()),
            Self::Int => Field::Int(i32::from_be_bytes(bytes.try_into().ok()?)),
            Self::Long => Field::Long(i64::from_be_bytes(bytes.try_into().ok()?)),
            Self::VInt => Field::Int(whole_vint(bytes)?.try_into().ok()?),
            Self::VLong => Field::Long(whole_vint(bytes)?),
            Self::Float => Field::Float(f32::from_be_bytes(bytes.try_into().ok()?)),
            Self::Double => Field::Double(f64::from_be_bytes(bytes.try_into().ok()?)),
            Self::Other(_) => return None,
        })
    }

    /// Appends `field` in the bytes of the class that it is [`of`](Self::of).
    pub fn encode(field: Field, out: &mut Vec<u8>) -> Result<()> {
        match field {
            Field::Null => {}
            Field::Bool(flag) => out.push(flag.into()),
            Field::Int(number) => out.extend(number.to_be_bytes()),
            Field::Long(number) => out.extend(number.to_be_bytes()),
            Field::Unsigned(number) => {
                let long = i64::try_from(number).ok();
                out.extend(
                    long.with_context(|| format!("{number} is too large for a LongWritable"))?.to_be_bytes(),
                );
            }
            Field::Float(number) => out.extend(number.to_be_bytes()),
            Field::Double(number) => out.extend(number.to_be_bytes()),
            Field::Text(text) => vint::write_sized(text, out),
            Field::Bytes(bytes) => {
                out.extend((bytes.len() as u32).to_be_bytes());
                out.extend_from_slice(bytes);
            }
        }
        Ok(())
    }
}

/// Appends what the Writable's `toString` gives, as `hadoop fs -text` and Streaming show it.
pub(crate) fn write_string(field: Field, out: &mut Vec<u8>) {
    match field {
        Field::Null => out.extend_from_slice(b"(null)"),
        field => field.write_text(out),
    }
}
