//! Maps Parquet's physical and logical types to those of a table, and converts a primitive column's values.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Stored};
use parquet::schema::types::Type as SchemaType;

use crate::table::time::{self, DAY_MICROS};
use crate::table::{Builder, Data, MOST_DIGITS, Spelled, Type, Value};

const CLOCK: Type = Type::Spelled(Spelled::Clock { width_bytes: "09:05:00".len() as u8 });

/// The Julian day of 1970-01-01, from which INT96 counts.
const JULIAN_EPOCH: i64 = 2_440_588;
/// The digits of the largest unsigned integer of 64 bits.
const UNSIGNED_DIGITS: u8 = 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Conversion {
    /// The stored values are the table's.
    Same,
    Unsigned32,
    Unsigned64,
    Decimal,
    Timestamp(TimePrecision),
    /// A time of day, which becomes text.
    Time(TimePrecision),
    Int96,
    Float16,
    Uuid,
    Interval,
    /// A decimal with more digits than a table's can have. Only reading it is an error.
    TooWide,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TimePrecision {
    Millis,
    Micros,
    Nanos,
}

impl TimePrecision {
    fn of(unit: &TimeUnit) -> Self {
        match unit {
            TimeUnit::MILLIS => Self::Millis,
            TimeUnit::MICROS => Self::Micros,
            TimeUnit::NANOS => Self::Nanos,
        }
    }

    fn micros(self, count: i64) -> i64 {
        match self {
            Self::Millis => count.saturating_mul(1000),
            Self::Micros => count,
            Self::Nanos => count.div_euclid(1000),
        }
    }
}

/// A primitive column: a leaf of the schema's tree.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    /// Its place among the chunks of a row group.
    pub index: usize,
    pub stored: Stored,
    /// The length of each value. 0 for truths, and where it varies.
    pub width: usize,
    pub meaning: Conversion,
    pub of: Type,
    /// Whether it holds moments, and not what some clock showed.
    pub is_utc: bool,
    /// The greatest repetition and definition level.
    pub most_levels: [u8; 2],
}

impl Leaf {
    /// The crate has checked that the annotations suit the stored type.
    pub fn new(column: &SchemaType, index: usize, most_levels: [u8; 2]) -> Self {
        use ConvertedType as Old;
        let (info, stored) = (column.get_basic_info(), column.get_physical_type());
        let width = match (stored, column) {
            (Stored::INT32 | Stored::FLOAT, _) => 4,
            (Stored::INT64 | Stored::DOUBLE, _) => 8,
            (Stored::INT96, _) => 12,
            (Stored::FIXED_LEN_BYTE_ARRAY, SchemaType::PrimitiveType { type_length, .. }) => {
                *type_length as usize
            }
            _ => 0,
        };
        let (meaning, of) = match (stored, info.logical_type_ref(), info.converted_type()) {
            (Stored::BOOLEAN, ..) => (Conversion::Same, Type::Truth),
            (Stored::FLOAT | Stored::DOUBLE, ..) => (Conversion::Same, Type::Float),
            (Stored::INT96, ..) => (Conversion::Int96, Type::Timestamp),
            (_, _, Old::DECIMAL) if column.get_precision() > MOST_DIGITS.into() => {
                (Conversion::TooWide, Type::Text)
            }
            (_, _, Old::DECIMAL) => {
                let (precision, scale) = (column.get_precision() as u8, column.get_scale() as u8);
                (Conversion::Decimal, Type::Decimal { precision, scale })
            }
            (_, Some(LogicalType::Timestamp(of)), _) => {
                (Conversion::Timestamp(TimePrecision::of(&of.unit)), Type::Timestamp)
            }
            (_, _, Old::TIMESTAMP_MILLIS) => (Conversion::Timestamp(TimePrecision::Millis), Type::Timestamp),
            (_, _, Old::TIMESTAMP_MICROS) => (Conversion::Timestamp(TimePrecision::Micros), Type::Timestamp),
            (_, Some(LogicalType::Time(of)), _) => (Conversion::Time(TimePrecision::of(&of.unit)), CLOCK),
            (_, _, Old::TIME_MILLIS) => (Conversion::Time(TimePrecision::Millis), CLOCK),
            (_, _, Old::TIME_MICROS) => (Conversion::Time(TimePrecision::Micros), CLOCK),
            (Stored::INT32, _, Old::DATE) => (Conversion::Same, Type::Date),
            (Stored::INT32, _, Old::UINT_8 | Old::UINT_16 | Old::UINT_32) => {
                (Conversion::Unsigned32, Type::Integer)
            }
            (Stored::INT64, _, Old::UINT_64) => {
                (Conversion::Unsigned64, Type::Decimal { precision: UNSIGNED_DIGITS, scale: 0 })
            }
            (Stored::INT32 | Stored::INT64, ..) => (Conversion::Same, Type::Integer),
            (_, Some(LogicalType::Float16), _) => (Conversion::Float16, Type::Float),
            (_, Some(LogicalType::Uuid), _) => (Conversion::Uuid, Type::Text),
            (_, _, Old::INTERVAL) => (Conversion::Interval, Type::Interval),
            _ => (Conversion::Same, Type::Text),
        };
        // The older annotations mean moments. Hive and Impala differ on what INT96 means.
        let is_utc = match info.logical_type_ref() {
            Some(LogicalType::Timestamp(of)) => of.is_adjusted_to_u_t_c,
            _ => matches!(meaning, Conversion::Timestamp(_)),
        };
        Self { index, stored, width, meaning, of, is_utc, most_levels }
    }

    /// Turns stored integers, floats or strings of bytes into the table's values.
    pub fn convert(&self, stored: Data) -> Result<Data> {
        Ok(match (self.meaning, stored) {
            (Conversion::Same | Conversion::Timestamp(TimePrecision::Micros), data) => data,
            (Conversion::TooWide, _) => bail!("it is a decimal of over {MOST_DIGITS} digits"),
            (Conversion::Decimal, Data::Integers(units)) => {
                Data::Wides(units.into_iter().map(i128::from).collect())
            }
            (Conversion::Unsigned64, Data::Integers(bits)) => {
                Data::Wides(bits.into_iter().map(|bits| (bits as u64).into()).collect())
            }
            (Conversion::Unsigned32, Data::Integers(bits)) => {
                Data::Integers(bits.into_iter().map(|bits| (bits as u32).into()).collect())
            }
            (Conversion::Timestamp(unit), Data::Integers(counts)) => {
                Data::Integers(counts.into_iter().map(|count| unit.micros(count)).collect())
            }
            (Conversion::Time(unit), Data::Integers(counts)) => {
                let mut out = Builder::new(Type::Text);
                counts
                    .into_iter()
                    .for_each(|count| out.push_with(|text| write_time(unit.micros(count), text)));
                out.finish().data
            }
            (meaning, Data::Texts(texts)) => {
                let mut out = Builder::new(self.of);
                texts.iter().try_for_each(|bytes| push_binary(meaning, bytes, &mut out))?;
                out.finish().data
            }
            _ => bail!("its type does not suit its values"),
        })
    }
}

fn write_time(micros: i64, out: &mut Vec<u8>) {
    match time::datetime(micros).filter(|_| micros != DAY_MICROS) {
        Some(moment) => write!(out, "{}", moment.time()).expect("a vector takes any write"),
        None => out.extend_from_slice(b"24:00:00"),
    }
}

fn push_binary(meaning: Conversion, bytes: &[u8], out: &mut Builder) -> Result<()> {
    let word = |index: usize| -> Result<i64> {
        Ok(i32::from_le_bytes(
            bytes.get(4 * index..4 * index + 4).context("a value is too short")?.try_into()?,
        )
        .into())
    };
    let value = match meaning {
        Conversion::Decimal => {
            let sign: i128 = if bytes.first().is_some_and(|&first| first >= 0x80) { -1 } else { 0 };
            let (excess, digits) = bytes.split_at(bytes.len().saturating_sub(size_of::<i128>()));
            ensure!(excess.iter().all(|&byte| byte == sign as u8), "a decimal has over {MOST_DIGITS} digits");
            Value::Wide(digits.iter().fold(sign, |units, &byte| units << 8 | i128::from(byte)))
        }
        Conversion::Int96 => {
            let nanos = word(1)? << 32 | i64::from(word(0)? as u32);
            // It wraps as in Spark, which writes far dates so.
            Value::Integer(
                (word(2)? - JULIAN_EPOCH).wrapping_mul(DAY_MICROS).wrapping_add(nanos.div_euclid(1000)),
            )
        }
        Conversion::Interval => {
            let micros =
                word(1)?.saturating_mul(DAY_MICROS).saturating_add(i64::from(word(2)? as u32) * 1000);
            Value::Wide(time::interval(word(0)?, micros))
        }
        Conversion::Float16 => Value::Float(half::f16::from_le_bytes(bytes.try_into()?).into()),
        _ => {
            let hex = format!("{:032x}", u128::from_be_bytes(bytes.try_into()?));
            let uuid = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-");
            out.push(Value::Text(uuid.as_bytes()));
            return Ok(());
        }
    };
    out.push(value);
    Ok(())
}
