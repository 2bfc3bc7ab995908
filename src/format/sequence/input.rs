//! SequenceFiles as input, split at their sync marks.

use std::any::type_name;
use std::marker::PhantomData;

use anyhow::{Context, Result, anyhow};

use crate::api::{Binary, Field, Writable, bad_record};
use crate::format::sequence::{Class, SequenceHeader, SequenceReader, write_string};
use crate::format::split::named::NamedFormat;
use crate::format::split::spec::SplitKind;
use crate::format::split::stream::Stored;
use crate::format::split::{Cutting, InputFormat, Split};

/// How much is read between two reports of progress.
const PROGRESS_BYTES: u64 = 256 << 10;

/// The input format for Hadoop's SequenceFiles, compressed or not. Each record is a key and a value.
///
/// `K` and `V` are [`FromSequence`] types. A file of other classes is refused before any work.
///
/// ```
/// // Reads `Text` keys and `IntWritable` values. The mapper receives `(&str, i32)`.
/// let input = mr::SequenceInput::<&str, i32>::default();
/// ```
pub struct SequenceInput<K, V>(PhantomData<fn() -> (K, V)>);

impl<K, V> Default for SequenceInput<K, V> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<K, V> Clone for SequenceInput<K, V> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<K: FromSequence + 'static, V: FromSequence + 'static> InputFormat for SequenceInput<K, V> {
    type Record<'a> = (K::At<'a>, V::At<'a>);
    const READS_TABLES: bool = false;

    fn inspect(&self, file: &mut Split) -> Result<Cutting> {
        file.inspect_sequence(check_classes::<K, V>)
    }

    fn read(
        &mut self,
        split: &mut Split,
        mut each: impl FnMut(Self::Record<'_>) -> Result<()>,
    ) -> Result<()> {
        split.sequence_fields(check_classes::<K, V>, |key, value| {
            each((convert::<K>(key)?, convert::<V>(value)?))
        })
    }
}

/// A type that a SequenceFile's keys or values can be read as.
///
/// | Type | Classes |
/// |---|---|
/// | `&str`, `String` | `Text`; one that is not UTF-8 is a bad record |
/// | `&[u8]`, [`Binary`] | `Text`, `BytesWritable` |
/// | `i32` | `IntWritable`, `VIntWritable`, `ShortWritable`, `ByteWritable` |
/// | `i64`, `u64` | Those, `LongWritable`, `VLongWritable`; a negative `u64` is a bad record |
/// | `f32`, `f64` | `FloatWritable`; for `f64` also `DoubleWritable` |
/// | `bool` | `BooleanWritable` |
/// | `()` | `NullWritable`, or any of the above that the job does not need |
pub trait FromSequence: Writable {
    #[doc(hidden)]
    fn from_field(field: Field<'_>) -> Option<Self::At<'_>>;
}

macro_rules! from_sequence {
    ($($type:ty { $($pattern:pat => $value:expr),+ })*) => {$(
        impl FromSequence for $type {
            #[inline]
            fn from_field(field: Field<'_>) -> Option<Self::At<'_>> {
                match field {
                    $($pattern => Some($value),)+
                    _ => None,
                }
            }
        }
    )*};
}

from_sequence! {
    &str { Field::Text(text) => str::from_utf8(text).ok()? }
    String { Field::Text(text) => str::from_utf8(text).ok()?.to_owned() }
    &[u8] { Field::Text(bytes) | Field::Bytes(bytes) => bytes }
    Binary<'_> { Field::Text(bytes) | Field::Bytes(bytes) => Binary(bytes) }
    i32 { Field::Int(number) => number }
    i64 { Field::Int(number) => number.into(), Field::Long(number) => number }
    u64 { Field::Int(number) => number.try_into().ok()?, Field::Long(number) => number.try_into().ok()? }
    f32 { Field::Float(number) => number }
    f64 { Field::Float(number) => number.into(), Field::Double(number) => number }
    bool { Field::Bool(flag) => flag }
}

impl FromSequence for () {
    fn from_field(_: Field<'_>) -> Option<()> {
        Some(())
    }
}

fn convert<T: FromSequence>(field: Field<'_>) -> Result<T::At<'_>> {
    T::from_field(field).ok_or_else(|| match field {
        Field::Text(_) => bad_record("the text is not UTF-8"),
        _ => bad_record(format!("the number does not fit {}", type_name::<T>())),
    })
}

fn check_classes<K: FromSequence, V: FromSequence>(header: &SequenceHeader) -> Result<()> {
    fn check<T: FromSequence>(class: &Class, side: &str) -> Result<()> {
        let refusal =
            || anyhow!("its {side} are {}, which cannot be read as {}", class.name(), type_name::<T>());
        T::from_field(class.example()?).map(drop).ok_or_else(refusal)
    }
    check::<K>(&header.key, "keys")?;
    check::<V>(&header.value, "values")
}

impl Split {
    /// Refuses a file that is no SequenceFile, or whose header `check` refuses. An empty file passes.
    pub(crate) fn inspect_sequence(
        &mut self,
        check: impl Fn(&SequenceHeader) -> Result<()>,
    ) -> Result<Cutting> {
        self.open_sequence(check).map(|_| Cutting::AtLines)
    }

    /// Calls `each` with the key and value of every record that the split owns.
    pub(crate) fn sequence_fields(
        &mut self,
        check: impl Fn(&SequenceHeader) -> Result<()>,
        each: impl FnMut(Field, Field) -> Result<()>,
    ) -> Result<()> {
        self.read_sequence(check, Class::decode, each)
    }

    /// Like `sequence_fields`, but gives the serialised bytes of any class, as Hadoop's `AsBinary` formats do.
    pub(crate) fn sequence_bytes(&mut self, each: impl FnMut(Field, Field) -> Result<()>) -> Result<()> {
        self.read_sequence(|_| Ok(()), |_, bytes| Ok(Field::Bytes(bytes)), each)
    }

    /// Whether the settings say that the input is SequenceFiles.
    pub(crate) fn is_named_sequence(&self) -> bool {
        self.reading.format == NamedFormat::Sequence
    }

    /// Calls `each` with the key, a tab and the value of every record. A null is left out, with the tab.
    pub(crate) fn sequence_lines(&mut self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut line = Vec::new();
        self.sequence_fields(SequenceHeader::check_classes, |key, value| {
            line.clear();
            key.write_text(&mut line);
            if key != Field::Null && value != Field::Null {
                line.push(b'\t');
            }
            value.write_text(&mut line);
            each(&line)
        })
    }

    fn read_sequence(
        &mut self,
        check: impl Fn(&SequenceHeader) -> Result<()>,
        decode: impl for<'a> Fn(&Class, &'a [u8]) -> Result<Field<'a>>,
        mut each: impl FnMut(Field, Field) -> Result<()>,
    ) -> Result<()> {
        let path = self.path();
        let cannot_read = || format!("cannot read {path}");
        let Some(reader) = self.open_sequence(check)? else { return Ok(()) };
        let (start, end) =
            (self.spec.start, if self.spec.is_whole_file() { u64::MAX } else { self.spec.end });
        let reader = reader.split(start..end, |offset| self.raw(offset)).with_context(cannot_read)?;
        let Some(mut reader) = reader else { return Ok(()) };

        let header = reader.header().clone();
        let mut wanted_bytes = match self.spec.kind {
            // With a step of 0 the observer is told of every record, and the loop needs no extra test for it.
            _ if self.is_observed() => 0,
            SplitKind::Sample { plain_bytes } => plain_bytes,
            _ => u64::MAX,
        };
        let mut next_report = start;
        while let Some((key, value)) = reader.next_record().with_context(cannot_read)? {
            wanted_bytes = wanted_bytes.saturating_sub((key.len() + value.len()) as u64);
            let key = decode(&header.key, key).with_context(cannot_read)?;
            let value = decode(&header.value, value).with_context(cannot_read)?;
            let bad_records = self.stats.bad_records;
            self.settle(each(key, value), || row(key, value))?;
            if wanted_bytes == 0 {
                if !self.is_observed() {
                    break;
                }
                self.show_record(&row(key, value), self.stats.bad_records > bad_records)?;
                if !self.is_wanted() {
                    break;
                }
            }
            if reader.position() >= next_report {
                next_report = reader.position() + PROGRESS_BYTES;
                self.report_bytes(reader.position().min(end).saturating_sub(start));
                self.task().cancel().check()?;
            }
        }
        Ok(())
    }

    /// `None` for a file of no bytes.
    fn open_sequence(
        &mut self,
        check: impl Fn(&SequenceHeader) -> Result<()>,
    ) -> Result<Option<SequenceReader<Stored>>> {
        self.is_binary = true;
        // HDFS gives 0 for a file that is being written, which only opening it shows.
        if self.spec.file.len == 0 && !self.spec.file.is_pipe && self.stored_head()?.is_empty() {
            return Ok(None);
        }
        SequenceReader::new(self.raw(0)?, self.record_bytes())
            .and_then(|reader| check(reader.header()).map(|()| Some(reader)))
            .with_context(|| format!("cannot read {}", self.path()))
    }
}

/// A record as `mr fs -text` shows it.
fn row(key: Field, value: Field) -> Vec<u8> {
    let mut row = Vec::new();
    write_string(key, &mut row);
    row.push(b'\t');
    write_string(value, &mut row);
    row
}
