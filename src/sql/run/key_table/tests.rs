//! Tests of the key table.

use std::collections::HashMap;

use fastrand::Rng;

use super::{ABSENT, KeyTable};
use crate::fuzz::seeds;
use crate::table::{Builder, Column, Type, Value};

const TYPES: [Type; 4] = [Type::Integer, Type::Float, Type::Text, Type::Decimal { precision: 38, scale: 0 }];

/// Values of up to so many bits or quarter bytes, with many repeats.
fn column(rng: &mut Rng, of: Type, len: usize, size: u32) -> Column {
    let mut column = Builder::new(of);
    for _ in 0..len {
        let number = i128::from(rng.i8(-2..3)).wrapping_shl(rng.u32(..=size)) - i128::from(rng.bool());
        let text: Vec<_> =
            (0..rng.u32(..=size / 4)).map(|_| *rng.choice(b"aaaaaaaab\xFF\0").unwrap()).collect();
        column.push(match of {
            _ if rng.u8(..10) == 0 => Value::Null,
            Type::Integer => Value::Integer(number as i64),
            Type::Float => Value::Float(number as f64),
            Type::Text => Value::Text(&text),
            _ => Value::Wide(number),
        });
    }
    column.finish()
}

fn shown(columns: &[Column], len: usize) -> Vec<String> {
    (0..len)
        .map(|row| format!("{:?}", Vec::from_iter(columns.iter().map(|column| column.get(row)))))
        .collect()
}

#[test]
fn keys_keep_their_numbers_while_the_packing_widens() {
    for seed in seeds(200) {
        let rng = &mut Rng::with_seed(seed);
        let types: Vec<_> = (0..rng.usize(1..5)).map(|_| *rng.choice(&TYPES).unwrap()).collect();
        let (mut table, mut model) = (KeyTable::new(types.clone()), HashMap::new());
        for step in 0..20 {
            let mut batch = || {
                let column = |&of| {
                    let size = rng.u32(..=5 * step);
                    column(rng, of, 30, size)
                };
                Vec::from_iter(types.iter().map(column))
            };
            let (sought, added) = (batch(), batch());
            let expected = shown(&sought, 30).into_iter().map(|key| *model.get(&key).unwrap_or(&ABSENT));
            assert_eq!(table.find(sought.iter(), 30), Vec::from_iter(expected));
            let number = |key| {
                let next = model.len() as u32;
                *model.entry(key).or_insert(next)
            };
            assert_eq!(
                table.insert_all(added.iter(), 30),
                Vec::from_iter(shown(&added, 30).into_iter().map(number))
            );
            assert!(table.packing.width <= table.most_width);
        }
        let keys = shown(&table.keys(0..table.len()), table.len());
        assert!(keys.iter().zip(0..).all(|(key, number)| model[key] == number));
    }
}

#[test]
fn any_number_of_threads_gives_a_key_the_number_of_its_first_row() {
    for seed in seeds(60) {
        let rng = &mut Rng::with_seed(seed);
        let (len, size) = (*rng.choice(&[0, 1, 16, 64, 3000]).unwrap(), rng.u32(..90));
        let types: Vec<_> = (0..rng.usize(..3)).map(|_| *rng.choice(&TYPES).unwrap()).collect();
        let keys: Vec<_> = types.iter().map(|&of| column(rng, of, len, size)).collect();
        let mut firsts = HashMap::new();
        let expected: Vec<_> =
            (0..).zip(shown(&keys, len)).map(|(row, key)| *firsts.entry(key).or_insert(row)).collect();
        let mut table = KeyTable::new(types);
        let numbers = table.index_rows(&Vec::from_iter(&keys), len, rng.usize(1..20));
        assert_eq!(numbers.unwrap_or_else(|| (0..len as u32).collect()), expected);
        assert_eq!(table.find(keys.iter(), len), expected);
    }
}
