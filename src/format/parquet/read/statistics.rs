//! What a footer's statistics say: which row groups cannot match, and how large a table is.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use parquet::basic::{ColumnOrder, Type as Stored};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};

use super::footer::Footer;
use super::leaf::{Conversion, Leaf, TimePrecision};
use super::schema::{self, SchemaNode};
use super::values::{self, plain};
use crate::format::parquet::spelled;
use crate::format::table::spelling::{Spelling, SpellingCounts};
use crate::format::table::{self, ScanRequest, Statistics};
use crate::table::{Column, Data, Spelled, Texts, Type, Value};

/// About what a number and its separator take as text, and the least that any value is taken to.
const TEXT_BYTES: u64 = 7;

/// False if no row of `group` passes the request's conditions. `positions` are its columns' in the file.
pub(super) fn may_match(
    footer: &Footer,
    group: &RowGroupMetaData,
    request: &ScanRequest,
    positions: &[Option<usize>],
) -> bool {
    request.conditions.iter().all(|condition| {
        let Some((_, SchemaNode::Leaf(leaf))) = positions[condition.column].map(|at| &footer.columns[at])
        else {
            return true;
        };
        let chunk = group.column(leaf.index);
        let nulls = chunk.statistics().and_then(|statistics| statistics.null_count_opt());
        let ends = ends(footer, leaf, chunk)
            .filter(|_| leaf.of == request.table.columns[condition.column].of.stored());
        let end = |index| ends.as_ref().map_or(Value::Null, |ends| ends.get(index));
        condition.may_hold(&Statistics {
            least: end(0),
            greatest: end(1),
            may_have_nulls: nulls != Some(0),
            may_have_values: nulls != Some(chunk.num_values() as u64),
        })
    })
}

/// A chunk's minimum and maximum, if they were computed in the same order as the table's type uses.
fn ends(footer: &Footer, leaf: &Leaf, chunk: &ColumnChunkMetaData) -> Option<Column> {
    let statistics = chunk.statistics()?;
    let (least, greatest) = (statistics.min_bytes_opt()?, statistics.max_bytes_opt()?);
    let bytes = [least, greatest].concat();
    let numbers = plain(leaf.stored, &bytes);
    let order = footer.file.column_orders().and_then(|orders| orders.get(leaf.index));
    let is_sound = match leaf.meaning {
        Conversion::Int96
        | Conversion::Interval
        | Conversion::Time(_)
        | Conversion::Uuid
        | Conversion::TooWide => false,
        // Old writers compared everything as signed.
        Conversion::Unsigned32 | Conversion::Unsigned64 if statistics.is_min_max_deprecated() => false,
        _ if statistics.is_min_max_deprecated() => numbers.is_some(),
        _ => matches!(order, Some(ColumnOrder::TYPE_DEFINED_ORDER(_) | ColumnOrder::IEEE_754_TOTAL_ORDER)),
    };
    let texts = || {
        let spans = vec![(0, least.len() as u32), (least.len() as u32, bytes.len() as u32)];
        Data::Texts(Texts { bytes: Arc::new(bytes.clone()), spans })
    };
    let data = leaf.convert(numbers.unwrap_or_else(texts)).ok()?;
    (is_sound && values::len(&data) == 2).then(|| Column { nulls: vec![false; 2], data })
}

/// An estimate of one column's distinct values, from the row groups' statistics.
#[derive(Clone, Default)]
struct DistinctEstimate {
    range: Option<(i64, i64)>,
    /// The most that one row group has, of those that have few.
    count: Option<u64>,
    has_many: bool,
}

/// The file's columns and size, for a query's planner.
pub(super) fn summary(footer: &Footer) -> Result<table::FileSummary> {
    let (mut rows, mut bytes, mut varieties) =
        (0u64, 0u64, vec![DistinctEstimate::default(); footer.columns.len()]);
    let (mut columns, mut traits) = (schema::fields(&footer.columns), BTreeMap::new());
    let (mut doubts, omissions) = super::opaque::warnings(&footer.file);
    for (number, group) in footer.groups.iter().enumerate() {
        let decoded = footer.decode(group)?;
        let group = decoded.row_group(0);
        rows = rows.saturating_add(group.num_rows() as u64);
        bytes = group.columns().iter().map(text_bytes).fold(bytes, u64::saturating_add);
        for (((name, node), variety), column) in footer.columns.iter().zip(&mut varieties).zip(&mut columns) {
            let SchemaNode::Leaf(leaf) = node else { continue };
            let chunk = group.column(leaf.index);
            if number == 0
                && leaf.of == Type::Text
                && let Some(ends) = ends(footer, leaf, chunk)
            {
                column.of = other_dates(&ends).unwrap_or(column.of);
                let table::ColumnTraits { time_styles, has_nanoseconds, .. } =
                    spellings(&ends).traits(Type::Text);
                // As timestamps, they would lose digits.
                if let bounds @ Some(_) = bounds(&ends).filter(|_| !has_nanoseconds) {
                    traits.insert(
                        name.clone(),
                        table::ColumnTraits { bounds, time_styles, ..Default::default() },
                    );
                }
            }
            if shows_nanoseconds(leaf, chunk) {
                doubts.entry(name.clone()).or_insert_with(|| table::nanoseconds_warning(name));
            }
            let count = chunk.statistics().and_then(|statistics| statistics.distinct_count_opt());
            variety.has_many |= count.is_none_or(|count| count > group.num_rows() as u64 / 4);
            variety.count = variety.count.max(count);
            if matches!(leaf.of, Type::Integer | Type::Date | Type::Truth)
                && let Some(ends) = ends(footer, leaf, chunk)
            {
                let (least, greatest) = (ends.as_integers()[0], ends.as_integers()[1]);
                let (low, high) = variety.range.unwrap_or((least, greatest));
                variety.range = Some((low.min(least), high.max(greatest)));
            }
        }
    }
    let distinct = |DistinctEstimate { range, count, has_many }| match range {
        Some((low, high)) => Some(i64::abs_diff(high, low).saturating_add(1).min(rows)),
        None => count.filter(|_| !has_many),
    };
    let distinct = varieties.into_iter().map(distinct).collect();
    let note = spelled::Note::among(footer.file.key_value_metadata().map_or(&[], Vec::as_slice));
    let columns = note.apply(&columns);
    for (name, node) in &footer.columns {
        traits.extend(stored_traits(node, note.is_narrow(name)).map(|own| (name.clone(), own)));
    }
    Ok(table::FileSummary { columns, rows, bytes, distinct, traits, doubts, omissions })
}

fn spellings(ends: &Column) -> SpellingCounts {
    let mut spellings = SpellingCounts::default();
    ends.as_texts().iter().for_each(|end| spellings.add(Spelling::of(end), end));
    spellings
}

fn bounds(ends: &Column) -> Option<table::Bounds> {
    let [least, greatest] = [0, 1].map(|end| ends.as_texts().get(end));
    let are_digits = !least.is_empty() && least.iter().chain(greatest).all(u8::is_ascii_digit);
    match [least, greatest].map(Spelling::of) {
        [Spelling::Date, Spelling::Date] => Some(table::Bounds::Days),
        [Spelling::Date | Spelling::Timestamp, Spelling::Date | Spelling::Timestamp] => {
            Some(table::Bounds::Times)
        }
        _ => (are_digits && least.len() == greatest.len()).then_some(table::Bounds::Digits(least.len())),
    }
}

/// The type of strings whose least and greatest are dates that ISO 8601 does not spell, so that a query warns of them.
fn other_dates(ends: &Column) -> Option<Type> {
    let padded = spellings(ends).padded_type();
    let ends = ends.as_texts();
    let padded = padded.filter(|_| ends.get(0).len() == ends.get(1).len());
    ends.iter()
        .all(|end| Spelling::of(end) == Spelling::OtherTime)
        .then(|| padded.unwrap_or(Type::Spelled(Spelled::OtherDate)))
}

/// What a column's stored type says besides the table's, if anything.
fn stored_traits(node: &SchemaNode, was_narrow: bool) -> Option<table::ColumnTraits> {
    let &SchemaNode::Leaf(Leaf { stored, is_utc, .. }) = node else { return None };
    let is_narrow_float = stored == Stored::FLOAT || stored == Stored::DOUBLE && was_narrow;
    (is_narrow_float || is_utc).then(|| table::ColumnTraits { is_narrow_float, is_utc, ..Default::default() })
}

/// Whether a timestamp's least or greatest value has any. pandas stores all its times in that unit.
fn shows_nanoseconds(leaf: &Leaf, chunk: &ColumnChunkMetaData) -> bool {
    let has_some = |end: Option<&[u8]>| {
        end.and_then(|bytes| bytes.try_into().ok()).is_some_and(|bytes| i64::from_le_bytes(bytes) % 1000 != 0)
    };
    leaf.meaning == Conversion::Timestamp(TimePrecision::Nanos)
        && chunk
            .statistics()
            .is_some_and(|ends| has_some(ends.min_bytes_opt()) || has_some(ends.max_bytes_opt()))
}

/// About what a chunk's values take once they are decoded.
fn text_bytes(chunk: &ColumnChunkMetaData) -> u64 {
    let text = match chunk.column_type() {
        Stored::BYTE_ARRAY | Stored::FIXED_LEN_BYTE_ARRAY => {
            chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size())
        }
        _ => 0,
    };
    (chunk.num_values() as u64).saturating_mul(TEXT_BYTES).max(text.max(0) as u64)
}
