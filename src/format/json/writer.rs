//! JSON lines as output: an object a row, with a member for every column.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};

use crate::api::Field;
use crate::buffer::append;
use crate::format::split::stats::excerpt;
use crate::format::writer::{Buffer, Framing, Record, Schema, Setup, Writer, WriterEntry};
use crate::table::{Batch, Type, Value, escape_bytes};

pub(crate) const WRITER: WriterEntry =
    WriterEntry { names: &["json", "jsonl"], extension: ".json", keys: &[], new };

/// Escaping may add the budget over this to a text.
const GROWN_TEXT_SHARE: usize = 16;

struct JsonWriter {
    /// What comes before each column's value, such as `,"name":`.
    openings: Vec<Vec<u8>>,
    most_added_bytes: usize,
    /// The first text that is not UTF-8, as it was written.
    replaced: OnceLock<String>,
    has_warned: AtomicBool,
}

fn new(setup: Setup) -> Result<Arc<dyn Writer>> {
    let opening = |(index, name): (usize, String)| {
        format!("{}{}:", if index > 0 { "," } else { "" }, serde_json::Value::String(name)).into_bytes()
    };
    let openings = setup.schema.unique_names().into_iter().enumerate().map(opening).collect();
    let most_added_bytes = setup.config.budget_bytes()? / GROWN_TEXT_SHARE;
    Ok(Arc::new(JsonWriter {
        openings,
        most_added_bytes,
        replaced: OnceLock::new(),
        has_warned: false.into(),
    }))
}

impl JsonWriter {
    #[inline]
    fn write(&self, value: Value, of: Type, out: &mut Vec<u8>) -> Result<()> {
        if let Value::Text(text) = value
            && text.len() > self.most_added_bytes / 6
        {
            let added_bytes = escape_bytes(text);
            ensure!(
                added_bytes <= self.most_added_bytes,
                "as JSON a text would grow by {added_bytes} bytes, and the limit is {}; a larger --memory raises it",
                self.most_added_bytes
            );
        }
        if let Some(text) = other_encoding(value) {
            self.replaced.get_or_init(|| excerpt(text));
        }
        value.write_json(of, out);
        Ok(())
    }
}

/// The first text in it that is not UTF-8.
fn other_encoding(value: Value<'_>) -> Option<&[u8]> {
    match value {
        Value::Text(text) => (!text.is_ascii() && str::from_utf8(text).is_err()).then_some(text),
        Value::List(items) => items.iter().find_map(other_encoding),
        Value::Struct(members) => members.iter().find_map(other_encoding),
        _ => None,
    }
}

impl Writer for JsonWriter {
    fn framing(&self) -> Framing {
        Framing::Stream
    }

    fn take_warning(&self) -> Option<String> {
        let text = self.replaced.get().filter(|_| !self.has_warned.swap(true, Relaxed))?;
        Some(format!(
            "JSON holds only UTF-8, so other bytes are lost, as in `{text:.60}`: convert the input, as with \
             `iconv -f WINDOWS-1252 -t UTF-8`, or choose another --format"
        ))
    }

    fn encode(&self, record: Record, out: &mut Vec<u8>) -> Result<()> {
        out.push(b'{');
        record.columns(|index, field| {
            append(out, &self.openings[index]);
            match field {
                Field::Null => Value::Null.write_json(Type::Null, out),
                Field::Text(text) => self.write(Value::Text(text), Type::Text, out)?,
                Field::Double(number) => Value::Float(number).write_json(Type::Float, out),
                Field::Float(number) if !number.is_finite() => {
                    Value::Float(number.into()).write_json(Type::Float, out);
                }
                Field::Bytes(_) => {
                    out.push(b'"');
                    field.write_text(out);
                    out.push(b'"');
                }
                _ => field.write_text(out),
            }
            Ok(())
        })?;
        out.extend_from_slice(b"}\n");
        Ok(())
    }

    fn encode_batch(&self, batch: &Batch, schema: &Schema, out: &mut Buffer) -> Result<()> {
        let out = &mut out.bytes;
        for row in 0..batch.len {
            out.push(b'{');
            for (index, (opening, column)) in self.openings.iter().zip(schema.columns()).enumerate() {
                append(out, opening);
                self.write(batch.column(index).get(row), column.of, out)?;
            }
            out.extend_from_slice(b"}\n");
        }
        Ok(())
    }
}
