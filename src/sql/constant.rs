//! The values that a query itself holds: one constant, or those of an `IN` list.

use std::sync::Arc;

use foldhash::HashSet;

use super::decimal;
use crate::table::{Builder, Column, Data, Texts, Type, Value, sortable};

#[derive(Clone, Debug)]
pub(super) struct Constant {
    /// Of one row, which kernels take for all rows.
    pub column: Arc<Column>,
    /// The units and the scale of a float that was written as a decimal, or computed from such.
    pub digits: Option<(i128, u8)>,
}

impl Constant {
    pub fn new(value: Value, of: Type) -> Self {
        Self { column: Arc::new(Column::repeat(value, of, 1)), digits: None }
    }

    pub fn exact(units: i128, scale: u8) -> Self {
        let float = Self::new(Value::Float(decimal::to_float(units, scale)), Type::Float);
        Self { digits: Some((units, scale)), ..float }
    }

    pub fn value(&self) -> Value<'_> {
        self.column.get(0)
    }
}

impl PartialEq for Constant {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.column, &other.column) || self.value() == other.value()
    }
}

/// Up to this many values are faster to compare one by one than to hash.
const MOST_COMPARED: usize = 8;

/// Distinct values of one type, none of them NULL.
#[derive(Debug)]
pub(super) struct ValueSet {
    values: Column,
    integers: HashSet<i64>,
    /// Text as it is, and any other value in its sortable form.
    keys: HashSet<Vec<u8>>,
}

impl ValueSet {
    pub fn new<'v>(values: impl Iterator<Item = Value<'v>>, of: Type) -> Self {
        let (mut column, mut integers, mut keys) = (Builder::new(of), HashSet::default(), HashSet::default());
        for value in values {
            let is_new = match value {
                Value::Integer(number) => integers.insert(number),
                Value::Text(text) => keys.insert(text.to_vec()),
                _ => keys.insert(key(value, &mut Vec::new()).to_vec()),
            };
            if is_new {
                column.push(value);
            }
        }
        Self { values: column.finish(), integers, keys }
    }

    pub fn values(&self) -> &Column {
        &self.values
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether each row's value is among them. For a NULL that means nothing.
    pub fn contains(&self, column: &Column) -> Vec<bool> {
        let is_few = self.len() <= MOST_COMPARED;
        match &column.data {
            Data::Integers(numbers) if is_few => {
                let few = self.values.as_integers();
                numbers
                    .iter()
                    .map(|number| few.iter().fold(false, |any, other| any | (other == number)))
                    .collect()
            }
            Data::Integers(numbers) => numbers.iter().map(|number| self.integers.contains(number)).collect(),
            Data::Texts(texts) if is_few => equal_any(texts, self.values.as_texts()),
            Data::Texts(texts) => texts.iter().map(|text| self.keys.contains(text)).collect(),
            _ => {
                let mut buffer = Vec::new();
                (0..column.len()).map(|row| self.keys.contains(key(column.get(row), &mut buffer))).collect()
            }
        }
    }
}

/// Whether each text equals one of a few. Lengths and first bytes are compared as numbers, since a branch on a
/// length is mispredicted in most rows.
pub(super) fn equal_any(texts: &Texts, few: &Texts) -> Vec<bool> {
    const HEAD: usize = size_of::<u128>();
    /// A dictionary is this small, and many of its texts lie within a head of its end.
    const MOST_PADDED_BYTES: usize = 4096;
    let head = |text: &[u8]| text.iter().take(HEAD).rev().fold(0, |head, &byte| head << 8 | u128::from(byte));
    let masks: [u128; HEAD + 1] = std::array::from_fn(|len| head(&[0xFF; HEAD][..len]));
    let wanted: Vec<_> = few.iter().map(|text| (head(text), text.len())).collect();
    let are_short = wanted.iter().all(|&(_, len)| len <= HEAD);
    let padded = (texts.bytes.len() <= MOST_PADDED_BYTES).then(|| [&texts.bytes[..], &[0; HEAD]].concat());
    let bytes = padded.as_deref().unwrap_or(&texts.bytes);
    let is_equal = |&(start, end): &(u32, u32)| {
        let (rest, len) = (&bytes[start as usize..], (end - start) as usize);
        let own = rest.first_chunk().map_or_else(|| head(rest), |first| u128::from_le_bytes(*first))
            & masks[len.min(HEAD)];
        let begins_alike =
            wanted.iter().fold(false, |any, other| any | ((other.0 == own) & (other.1 == len)));
        if are_short { begins_alike } else { begins_alike && few.iter().any(|other| *other == rest[..len]) }
    };
    texts.spans.iter().map(is_equal).collect()
}

fn key<'b>(value: Value, buffer: &'b mut Vec<u8>) -> &'b [u8] {
    buffer.clear();
    sortable::write(value, buffer);
    buffer
}

impl PartialEq for ValueSet {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (&self.integers, &self.keys) == (&other.integers, &other.keys)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_found_as_plain_equality_finds_them() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut column = |rows| {
            let mut column = Builder::new(Type::Text);
            for _ in 0..rows {
                let mut text = vec![0; random.usize(..20)];
                text.last_mut().into_iter().for_each(|last| *last = random.u8(..2));
                column.push(Value::Text(&text));
            }
            column.finish()
        };
        for rows in (1..1000).step_by(7) {
            let (texts, few) = (column(rows), column(1 + rows % 4));
            let (texts, few) = (texts.as_texts(), few.as_texts());
            let expected: Vec<_> = texts.iter().map(|text| few.iter().any(|other| other == text)).collect();
            assert_eq!(equal_any(texts, few), expected);
        }
    }
}
