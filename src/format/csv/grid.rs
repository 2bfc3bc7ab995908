//! Writes the rows of a batch in two passes, which together take half the time of one.
//!
//! Each column is first spelled into slots of a fixed size, in a loop for its type. The slots are then copied out
//! row by row, with no branch on a field's type or length.

use std::ops::Range;

use super::missing::may_begin_missing_text;
use super::style::Style;
use crate::table::{Batch, Column, Data, DigitBuffer, Field, Texts, Type, Value, spell_float, spell_integer};

/// The slots of so many rows stay in the first cache.
const ROWS: usize = 64;
/// The slots of more would take several MiB outside the budget.
const MOST_COLUMNS: usize = 2_000;
/// A slot's last byte is its text's length. `LONG` there says that the slot holds a range of the long texts.
const LEN: usize = size_of::<DigitBuffer>() - 1;
const LONG: u8 = u8::MAX;
/// Text up to this length is tested and copied as one vector, with the bytes that follow it in its column.
const VECTOR: usize = 16;
/// From `VECTOR - len` on, it selects the first `len` bytes.
const MASKS: [[u8; VECTOR]; 2] = [[0xFF; VECTOR], [0; VECTOR]];

pub(super) struct Grid<'a> {
    style: &'a Style,
    null: &'a [u8],
    /// For each byte, whether text that begins with it may need quotes for that.
    is_doubtful_start: [bool; 256],
    long: Vec<u8>,
}

impl<'a> Grid<'a> {
    pub fn new(style: &'a Style, null: &'a [u8]) -> Self {
        let is_doubtful =
            |byte: u8| byte == b' ' || may_begin_missing_text(byte) || style.null.first() == Some(&byte);
        Self {
            style,
            null,
            is_doubtful_start: std::array::from_fn(|byte| is_doubtful(byte as u8)),
            long: Vec::new(),
        }
    }

    pub fn write(&mut self, batch: &Batch, fields: &[Field], out: &mut Vec<u8>) {
        // A very long row comes alone, and two passes would copy it twice.
        if batch.len == 1 || fields.len() > MOST_COLUMNS {
            return (0..batch.len).for_each(|row| self.write_row(batch, row, fields, out));
        }
        let mut columns = vec![[DigitBuffer::default(); ROWS]; fields.len()];
        for start in (0..batch.len).step_by(ROWS) {
            let rows = start..batch.len.min(start + ROWS);
            self.long.clear();
            for (index, (field, slots)) in fields.iter().zip(&mut columns).enumerate() {
                self.spell(batch.column(index), field.of, rows.clone(), &mut slots[..rows.len()]);
            }
            self.copy_out(&columns, rows.len(), out);
        }
    }

    fn write_row(&self, batch: &Batch, row: usize, fields: &[Field], out: &mut Vec<u8>) {
        for (index, field) in fields.iter().enumerate() {
            match batch.column(index).get(row) {
                Value::Null => out.extend_from_slice(self.null),
                value => self.style.write_value(value, field.of, out),
            }
            out.push(if index + 1 < fields.len() { self.style.separator } else { b'\n' });
        }
    }

    fn spell(&mut self, column: &Column, of: Type, rows: Range<usize>, slots: &mut [DigitBuffer]) {
        fn each<T: Copy>(
            values: &[T],
            slots: &mut [DigitBuffer],
            mut spell: impl FnMut(T, &mut DigitBuffer) -> Option<usize>,
        ) {
            for (&value, slot) in values.iter().zip(slots) {
                slot[LEN] = spell(value, slot).map_or(LONG, |len| len as u8);
            }
        }
        match (&column.data, of) {
            (Data::Integers(values), Type::Integer | Type::Condition) => {
                each(&values[rows.clone()], slots, spell_integer)
            }
            (Data::Floats(values), _) => each(&values[rows.clone()], slots, spell_float),
            (Data::Texts(texts), _) if self.spell_texts(texts, rows.clone(), slots) => {}
            _ => slots.iter_mut().for_each(|slot| slot[LEN] = LONG),
        }
        for ((row, slot), &is_null) in rows.clone().zip(slots).zip(&column.nulls[rows]) {
            if is_null | (slot[LEN] == LONG) {
                self.spell_other(column, of, row, slot);
            }
        }
    }

    /// False if any of the short ones has a byte that may need quotes.
    fn spell_texts(&self, texts: &Texts, rows: Range<usize>, slots: &mut [DigitBuffer]) -> bool {
        let (all, separator, mut suspects) = (&texts.bytes[..], self.style.separator, [0; VECTOR]);
        let [semicolon, bar] = self.style.other_separators();
        for (&(start, end), slot) in texts.spans[rows].iter().zip(slots) {
            let len = (end - start) as usize;
            slot[LEN] = LONG;
            if let Some(bytes) = all[start as usize..].first_chunk::<VECTOR>()
                && (1..=VECTOR).contains(&len)
                && !self.is_doubtful_start[usize::from(bytes[0])]
                && bytes[len - 1] != b' '
            {
                let mask = &MASKS.as_flattened()[VECTOR - len..][..VECTOR];
                for ((suspect, mask), &byte) in suspects.iter_mut().zip(mask).zip(bytes) {
                    let is_separator = (byte == separator) | (byte == semicolon) | (byte == bar);
                    *suspect |=
                        mask & u8::from(is_separator | (byte == b'"') | (byte <= b'\r')).wrapping_neg();
                }
                slot[..VECTOR].copy_from_slice(bytes);
                slot[LEN] = len as u8;
            }
        }
        suspects == [0; VECTOR]
    }

    #[inline(never)]
    fn spell_other(&mut self, column: &Column, of: Type, row: usize, slot: &mut DigitBuffer) {
        let start = self.long.len();
        match column.nulls[row] {
            true if self.null.is_empty() => return slot[LEN] = 0,
            true => self.long.extend_from_slice(self.null),
            false => self.style.write_value(column.get(row), of, &mut self.long),
        }
        slot[..size_of::<[usize; 2]>()].copy_from_slice(bytemuck::bytes_of(&[start, self.long.len()]));
        slot[LEN] = LONG;
    }

    fn copy_out(&self, columns: &[[DigitBuffer; ROWS]], rows: usize, out: &mut Vec<u8>) {
        let (mut end, separator) = (out.len(), self.style.separator);
        out.resize(end + self.long.len() + rows * columns.len() * size_of::<DigitBuffer>(), 0);
        let room = &mut out[..];
        for row in 0..rows {
            for slot in columns.iter().map(|slots| &slots[row]) {
                if slot[LEN] == LONG {
                    let [from, to]: [usize; 2] =
                        bytemuck::pod_read_unaligned(&slot[..size_of::<[usize; 2]>()]);
                    room[end..end + (to - from)].copy_from_slice(&self.long[from..to]);
                    end += to - from;
                } else {
                    room[end..end + slot.len()].copy_from_slice(slot);
                    end += usize::from(slot[LEN]);
                }
                room[end] = separator;
                end += 1;
            }
            room[end - 1] = b'\n';
        }
        out.truncate(end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Config;
    use crate::format::text::writer::SEPARATOR;
    use crate::table::BatchBuilder;

    #[test]
    fn a_batch_is_written_as_its_values_are_one_by_one() {
        let types = [Type::Text, Type::Integer, Type::Float, Type::Timestamp];
        let fields = types.map(|of| Field { name: String::new(), of });
        for seed in crate::fuzz::seeds(400) {
            let (mut random, mut config) = (fastrand::Rng::with_seed(seed), Config::new());
            config.set(SEPARATOR.name, [",", ":", "\t"][random.usize(..3)]);
            config.set("sql.output.null", ["", "b"][random.usize(..2)]);
            let (style, mut rows) = (Style::new(&config).unwrap(), BatchBuilder::new(&types.map(Some)));
            let (mut expected, mut written) = (Vec::new(), Vec::new());
            for _ in 0..random.usize(..150) {
                let (len, number) =
                    (random.usize(..40) >> random.usize(..5), random.i64(..) >> random.u32(..64));
                let byte = |_| {
                    if random.u8(..) == 0 {
                        b",:\t\"\n\r\x0c"[random.usize(..7)]
                    } else {
                        b"abNA "[random.usize(..5)]
                    }
                };
                let text: Vec<_> = (0..len).map(byte).collect();
                let values = [
                    Value::Text(&text),
                    Value::Integer(number),
                    Value::Float(number as f64 / 100.0),
                    Value::Integer(number),
                ];
                for (index, value) in values.into_iter().enumerate() {
                    let is_null = random.u8(..9) == 0;
                    rows.column(index).push(if is_null { Value::Null } else { value });
                    match is_null {
                        true => expected.extend_from_slice(&style.null),
                        false => style.write_value(value, types[index], &mut expected),
                    }
                    expected.push(if index + 1 == types.len() { b'\n' } else { style.separator });
                }
                rows.end_rows(1, 0);
            }
            Grid::new(&style, &style.null).write(&rows.finish(), &fields, &mut written);
            assert_eq!(bstr::BStr::new(&written), bstr::BStr::new(&expected));
        }
    }
}
