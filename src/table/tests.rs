//! Each encoding against random columns of random types.

use std::sync::Arc;

use super::sortable::{Direction, Slot};
use super::*;

fn random_type(random: &mut fastrand::Rng, depth: u32) -> Type {
    match random.u32(..if depth == 0 { 4 } else { 6 }) {
        0 => Type::Integer,
        1 => Type::Float,
        2 => Type::Text,
        3 => Type::Decimal { precision: 38, scale: 2 },
        4 => Type::list(random_type(random, depth - 1)),
        _ => Type::structure(
            ["a", "b"].map(|name| Field { name: name.into(), of: random_type(random, depth - 1) }).into(),
        ),
    }
}

fn push_random(random: &mut fastrand::Rng, of: Type, column: &mut Builder) {
    let number = random.i128(..) >> random.u32(..128);
    match of.physical() {
        _ if random.u8(..6) == 0 => column.push(Value::Null),
        Physical::Integer => column.push(Value::Integer(number as i64)),
        Physical::Float => column.push(Value::Float(number as f64 / 8.0)),
        Physical::Wide => column.push(Value::Wide(number)),
        Physical::Text => column.push_with(|out| out.extend((0..random.usize(..20)).map(|_| random.u8(..3)))),
        Physical::List(item) => {
            (0..random.u8(..3)).for_each(|_| push_random(random, *item, column.items()));
            column.end_list();
        }
        Physical::Struct(fields) => {
            fields
                .iter()
                .zip(column.members())
                .for_each(|(field, member)| push_random(random, field.of, member));
            column.end_struct();
        }
    }
}

#[test]
fn a_column_keeps_its_values_and_hashes_through_every_encoding() {
    for mut random in crate::fuzz::randoms(256) {
        let (len, descending) = (random.usize(1..40), random.bool());
        let of = random_type(&mut random, 2);
        let mut builder = Builder::new(of);
        (0..len).for_each(|_| push_random(&mut random, of, &mut builder));
        let rows: Vec<u32> = (0..len).map(|_| random.u32(..len as u32)).collect();
        let column = Arc::new(builder.finish().gather(&rows));

        let mut bytes = Vec::new();
        columnar::encode(&Batch { columns: vec![None, Some(column.clone())], len }, 0..len, &mut bytes);
        let decoded = Column::clone(columnar::decode(&bytes).column(1));
        builder.extend(&column);
        let extended = builder.finish();
        let slot = Slot { column: 0, of, direction: Direction { descending, nulls_last: descending } };
        bytes.clear();
        (0..len).for_each(|row| slot.write(column.get(row), &mut bytes));
        let mut rest = &bytes[..];
        (0..len).for_each(|_| slot.read(&mut rest, &mut builder));

        let hashes = |column: &Column| hash::hash_rows([column].into_iter(), len, 0);
        for copy in [decoded, extended, builder.finish()] {
            assert!((0..len).all(|row| copy.get(row) == column.get(row)), "{copy:?} for {column:?}");
            assert_eq!(hashes(&copy), hashes(&column));
        }
    }
}

#[test]
fn days_are_counted_as_the_calendar_has_them() {
    for days in (-4_000_000..2_900_000).step_by(97).chain(-800..800) {
        assert_eq!(time::days(time::date(days).unwrap()), days);
    }
}
