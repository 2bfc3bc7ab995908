//! Batches as bytes, a column at a time: in the shuffle, in spill files, and between stages.
//!
//! A batch is its row count and its column count, each in 32 little-endian bits, then each column:
//!
//! | Part | Bytes |
//! |---|---|
//! | Kind | One byte. An absent column has nothing more |
//! | NULLs | A run of 0s and 1s |
//! | Integers, floats | A run of their bits |
//! | Wide numbers | A run of their low halves, signed, then one of what remains |
//! | Text | A run of lengths, then all bytes |
//! | Lists | A run of lengths, then a column of all items |
//! | Structs | A count of members in 32 bits, then a column for each |
//!
//! A run is a width of 0, 1, 2, 4 or 8, then each number in so many little-endian bytes. With 0, all are 0.
//! Only `mr` writes these bytes, and whatever stores them has a checksum, so the decoder trusts them.

use std::ops::Range;
use std::sync::Arc;

use super::{Batch, Column, Data, Lists, Texts, any_null};

const ABSENT: u8 = 0;
const INTEGERS: u8 = 1;
const FLOATS: u8 = 2;
const WIDES: u8 = 3;
const TEXTS: u8 = 4;
const LISTS: u8 = 5;
const STRUCTS: u8 = 6;

const WHOLE: &str = "an encoded batch is whole";

pub(crate) fn encode(batch: &Batch, rows: Range<usize>, out: &mut Vec<u8>) {
    out.extend([rows.len(), batch.columns.len()].into_iter().flat_map(|count| (count as u32).to_le_bytes()));
    for column in &batch.columns {
        match column {
            Some(column) => encode_column(column, rows.clone(), out),
            None => out.push(ABSENT),
        }
    }
}

fn encode_column(column: &Column, rows: Range<usize>, out: &mut Vec<u8>) {
    let mut begin = |kind| {
        let nulls = &column.nulls[rows.clone()];
        let has_nulls = any_null(nulls);
        out.extend([kind, has_nulls.into()]);
        out.extend_from_slice(if has_nulls { bytemuck::cast_slice(nulls) } else { &[] });
    };
    let len = |&(start, end): &(u32, u32)| i64::from(end - start);
    match &column.data {
        Data::Integers(values) => {
            begin(INTEGERS);
            write_run(values[rows].iter().copied(), out);
        }
        Data::Floats(values) => {
            begin(FLOATS);
            write_run(values[rows].iter().map(|value| value.to_bits() as i64), out);
        }
        Data::Wides(values) => {
            begin(WIDES);
            let values = values[rows].iter();
            write_run(values.clone().map(|&value| value as i64), out);
            write_run(values.map(|&value| (value.wrapping_sub((value as i64).into()) >> 64) as i64), out);
        }
        Data::Texts(texts) => {
            begin(TEXTS);
            write_run(texts.spans[rows.clone()].iter().map(len), out);
            texts.copy_to(rows, out);
        }
        Data::Lists(lists) => {
            begin(LISTS);
            write_run(lists.spans[rows.clone()].iter().map(len), out);
            let items: Vec<u32> = lists.spans[rows].iter().flat_map(|&(start, end)| start..end).collect();
            encode_column(&lists.items.gather(&items), 0..items.len(), out);
        }
        Data::Structs(members) => {
            begin(STRUCTS);
            out.extend((members.len() as u32).to_le_bytes());
            members.iter().for_each(|member| encode_column(member, rows.clone(), out));
        }
    }
}

#[inline]
fn write_run(numbers: impl ExactSizeIterator<Item = i64> + Clone, out: &mut Vec<u8>) {
    fn write<const WIDTH: usize>(numbers: impl ExactSizeIterator<Item = i64>, out: &mut Vec<u8>) {
        out.push(WIDTH as u8);
        let start = out.len();
        out.resize(start + WIDTH * numbers.len(), 0);
        for (place, number) in out[start..].as_chunks_mut::<WIDTH>().0.iter_mut().zip(numbers) {
            place.copy_from_slice(&number.to_le_bytes()[..WIDTH]);
        }
    }
    // The sign moves to the lowest bit, so that the highest bit that is set tells the width.
    match numbers.clone().fold(0, |bits, number| bits | ((number << 1) ^ (number >> 63)) as u64) {
        0 => out.push(0),
        1..0x100 => write::<1>(numbers, out),
        0x100..0x1_0000 => write::<2>(numbers, out),
        0x1_0000..0x1_0000_0000 => write::<4>(numbers, out),
        _ => write::<8>(numbers, out),
    }
}

pub(crate) fn decode(mut bytes: &[u8]) -> Batch {
    let (len, columns) = (read_count(&mut bytes), read_count(&mut bytes));
    Batch { columns: (0..columns).map(|_| decode_column(&mut bytes, len)).collect(), len }
}

fn decode_column(bytes: &mut &[u8], len: usize) -> Option<Arc<Column>> {
    let kind = take(bytes, 1)[0];
    if kind == ABSENT {
        return None;
    }
    let nulls = match take(bytes, 1) {
        [0] => vec![false; len],
        _ => take(bytes, len).iter().map(|&null| null != 0).collect(),
    };
    let data = match kind {
        INTEGERS => Data::Integers(read_run(bytes, len, |number| number)),
        FLOATS => Data::Floats(read_run(bytes, len, |bits| f64::from_bits(bits as u64))),
        WIDES => {
            let mut lows = read_run(bytes, len, |low| low).into_iter();
            let join = |high| (i128::from(high) << 64).wrapping_add(lows.next().expect(WHOLE).into());
            Data::Wides(read_run(bytes, len, join))
        }
        TEXTS => {
            let (spans, total) = read_spans(bytes, len);
            Data::Texts(Texts { spans, bytes: Arc::new(take(bytes, total).to_vec()) })
        }
        LISTS => {
            let (spans, total) = read_spans(bytes, len);
            Data::Lists(Lists { spans, items: decode_column(bytes, total)? })
        }
        _ => Data::Structs((0..read_count(bytes)).map(|_| decode_column(bytes, len)).collect::<Option<_>>()?),
    };
    Some(Arc::new(Column { nulls, data }))
}

fn read_spans(bytes: &mut &[u8], len: usize) -> (Vec<(u32, u32)>, usize) {
    let mut end = 0;
    let spans = read_run(bytes, len, |len| {
        end += len as u32;
        (end - len as u32, end)
    });
    (spans, end as usize)
}

#[inline]
fn read_run<T>(bytes: &mut &[u8], len: usize, mut make: impl FnMut(i64) -> T) -> Vec<T> {
    let width = usize::from(take(bytes, 1)[0]);
    let run = take(bytes, width * len);
    match width {
        0 => (0..len).map(|_| make(0)).collect(),
        1 => run.iter().map(|&byte| make((byte as i8).into())).collect(),
        2 => run.as_chunks().0.iter().map(|&bytes| make(i16::from_le_bytes(bytes).into())).collect(),
        4 => run.as_chunks().0.iter().map(|&bytes| make(i32::from_le_bytes(bytes).into())).collect(),
        _ => run.as_chunks().0.iter().map(|&bytes| make(i64::from_le_bytes(bytes))).collect(),
    }
}

fn read_count(bytes: &mut &[u8]) -> usize {
    u32::from_le_bytes(take(bytes, 4).try_into().expect(WHOLE)) as usize
}

fn take<'a>(bytes: &mut &'a [u8], len: usize) -> &'a [u8] {
    bytes.split_off(..len).expect(WHOLE)
}
