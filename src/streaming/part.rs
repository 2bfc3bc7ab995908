//! Hadoop's output formats: how a key and a value are written to a part.

use anyhow::Result;

use super::class;
use super::framing::Protocol;
use super::keys::{IGNORE_SEPARATOR, LAZY_OUTPUT, OUTPUT_FORMAT};
use crate::api::{Binary, Config};
use crate::output::{self, Outputs, Schema};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Sequence,
    SequenceAsBinary,
    Null,
}

const FORMATS: [(&str, Format); 4] = [
    ("TextOutputFormat", Format::Text),
    ("SequenceFileOutputFormat", Format::Sequence),
    ("SequenceFileAsBinaryOutputFormat", Format::SequenceAsBinary),
    ("NullOutputFormat", Format::Null),
];
const SEPARATOR: &str = "mapreduce.output.textoutputformat.separator";

pub(super) struct PartFormat {
    format: Format,
    /// How the records came, which decides their classes: `Text`, `NullWritable` values, or `BytesWritable`.
    protocol: Protocol,
    drops_empty_values: bool,
    pub is_lazy: bool,
}

impl PartFormat {
    pub fn new(config: &Config, protocol: Protocol) -> Result<Self> {
        let format = class::choose("-outputformat", &config.read::<String>(&OUTPUT_FORMAT)?, &FORMATS)?;
        Ok(Self {
            format,
            protocol,
            drops_empty_values: config.read(&IGNORE_SEPARATOR)?,
            is_lazy: format == Format::Null || config.read(&LAZY_OUTPUT)?,
        })
    }

    /// What the engine's writer must be told. As in Hadoop's tasks, an empty separator is unset.
    pub fn settings(&self, config: &Config) -> Vec<(&'static str, &'static str)> {
        let format = match self.format {
            Format::Sequence => Some("SequenceFileOutputFormat"),
            Format::SequenceAsBinary => Some("SequenceFileAsBinaryOutputFormat"),
            Format::Text | Format::Null => None,
        };
        let separator = (config.raw(SEPARATOR) == Some("")).then_some((SEPARATOR, "\t"));
        format.map(|format| (output::FORMAT.name, format)).into_iter().chain(separator).collect()
    }

    pub fn schema(&self) -> Schema {
        match self.protocol {
            Protocol::Text => Schema::of::<&[u8], &[u8]>(),
            Protocol::KeyOnlyText => Schema::of::<&[u8], ()>(),
            Protocol::RawBytes => Schema::of::<Binary, Binary>(),
        }
    }

    #[inline]
    pub fn write(&self, key: &[u8], value: &[u8], outputs: &mut Outputs) -> Result<()> {
        let drops_value = self.drops_empty_values && value.is_empty() && outputs.writing().is_text();
        match self.protocol {
            _ if self.format == Format::Null => outputs.write(1, |_| Ok(())),
            Protocol::RawBytes => outputs.emit(&Binary(key), &Binary(value)),
            Protocol::Text if !drops_value => outputs.emit(&key, &value),
            Protocol::Text | Protocol::KeyOnlyText => outputs.emit(&key, &()),
        }
    }
}
