//! Keys and values must come back from their bytes, and the bytes of keys must sort as the keys do.

use std::cmp::Reverse;
use std::fmt::Debug;

use proptest::array::uniform2;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::fuzz::check;

crate::writable! {
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Mixed<'a> {
        name: &'a [u8],
        down: Reverse<(Option<String>, Reverse<i16>)>,
        list: Vec<(bool, &'a [u8])>,
        pair: [u8; 2],
        number: i64,
        tail: Option<&'a [u8]>,
    }
}

const TEXTS: [&[u8]; 10] = [b"", b"\0", b"\0\0", b"\x01", b"\x01\x01", b"\x02", b"a", b"a\0", b"ab", b"\xff"];

/// Few choices for each field, so that pairs often tie on the leading ones.
fn mixed() -> impl Strategy<Value = Mixed<'static>> {
    let texts = |count: usize| select(TEXTS[..count].to_vec());
    let word = option::of(select(vec!["", "\0", "é"]).prop_map(str::to_owned));
    let down = (word, (-1..1i16).prop_map(Reverse)).prop_map(Reverse);
    let list = vec((any::<bool>(), texts(10)), 0..2);
    let number = select(vec![i64::MIN, -1, 0, i64::MAX]);
    (texts(4), down, list, select(vec![[0, 0], [0, 255]]), number, option::of(texts(10)))
        .prop_map(|(name, down, list, pair, number, tail)| Mixed { name, down, list, pair, number, tail })
}

fn key_bytes(key: &impl Writable) -> Vec<u8> {
    let mut bytes = Vec::new();
    key.write_key(&mut bytes, true);
    bytes
}

#[test]
fn keys_round_trip_and_their_bytes_sort_as_they_do() {
    check(20_000, (mixed(), mixed()), |(left, right)| {
        let (mut left_bytes, right_bytes) = (key_bytes(&left), key_bytes(&right));
        assert_eq!(left_bytes.cmp(&right_bytes), left.cmp(&right), "{left:?} {right:?}");

        let group = &left_bytes[..Mixed::key_len(&left_bytes, 2, 0)];
        assert_eq!(right_bytes.starts_with(group), (left.name, &left.down) == (right.name, &right.down));
        assert_eq!(Mixed::read_key(&mut left_bytes.as_mut_slice(), true), left);

        let mut value = Vec::new();
        right.write_value(&mut value, true);
        assert_eq!(Mixed::read_value(&mut value.as_slice(), true), right);
        Ok(())
    });
}

/// Checks keys of one type in last place, where their end is not marked, and as the group of a longer key.
fn check_type<T: Owned + Ord + Debug>(keys: impl Strategy<Value = T>) {
    check(2_000, ((&keys, &keys), (&keys, &keys)), |(left, right)| {
        let (mut left_bytes, right_bytes) = (key_bytes(&left), key_bytes(&right));
        assert_eq!(left_bytes.cmp(&right_bytes), left.cmp(&right));
        assert_eq!(key_bytes(&left.1).cmp(&key_bytes(&right.1)), left.1.cmp(&right.1));

        let group = &left_bytes[..<(T, T)>::key_len(&left_bytes, 1, 0)];
        assert_eq!(right_bytes.starts_with(group), left.0 == right.0);
        assert_eq!(<(T, T)>::read_key(&mut left_bytes.as_mut_slice(), true), left);

        let mut value = Vec::new();
        right.write_value(&mut value, true);
        assert_eq!(<(T, T)>::read_value(&mut value.as_slice(), true), right);
        Ok(())
    });
}

#[test]
fn nested_keys_round_trip_and_sort() {
    // There are so few values that two keys often tie.
    let text = || vec(select(vec!['\0', '\x01', '\x02', 'é']), 0..4).prop_map(String::from_iter);
    let byte = select(vec![i8::MIN, -1, 0, 1, i8::MAX]);
    let unsigned = (0..3u32, 0..32u32).prop_map(|(bits, shift)| bits << shift);
    let signed = (any::<i64>(), 0..64u32).prop_map(|(bits, shift)| bits >> shift);

    check_type(text());
    check_type(text().prop_map(Reverse));
    check_type(option::of(option::of(text())));
    check_type(vec(vec(byte, 0..3), 0..3));
    check_type(vec(option::of(text()).prop_map(Reverse), 0..3).prop_map(Reverse));
    check_type(uniform2((any::<bool>(), text()).prop_map(Reverse)));
    check_type((option::of(signed.prop_map(Reverse)), uniform2(vec(unsigned, 0..3)).prop_map(Reverse)));
}

#[test]
fn floats_sort_in_total_order() {
    let floats =
        [f64::NEG_INFINITY, -1.5, -f64::MIN_POSITIVE, -0.0, 0.0, 1e-300, 2.0, f64::INFINITY, f64::NAN];
    assert!(floats.iter().map(key_bytes).is_sorted_by(|left, right| left < right));
    for float in floats {
        assert_eq!(f64::read_key(&mut key_bytes(&float).as_mut_slice(), true).to_bits(), float.to_bits());
    }
}

#[test]
fn hashes_are_hadoops() {
    for (text, hash) in [("", 1), ("a", 128), ("Hadoop", -1253493882), ("é", -1017), ("日本語", 1243476185)]
    {
        assert_eq!(text.hash_code(), hash);
    }
    assert_eq!(Binary(b"\xff\0").hash_code(), 930);
    assert_eq!((-1i32).hash_code(), -1);
    assert_eq!(4294967301i64.hash_code(), 5);
    assert_eq!(1700000000000i64.hash_code(), -807049216);
    assert_eq!(("a", 7).hash_fields(1), 128);
}

#[test]
fn fields_print_as_in_java() {
    for (field, text) in [
        (Field::Double(10.0), "10.0"),
        (Field::Double(1e7), "1.0E7"),
        (Field::Double(1.5e10), "1.5E10"),
        (Field::Double(-1e-4), "-1.0E-4"),
        (Field::Double(0.001), "0.001"),
        (Field::Double(f64::NEG_INFINITY), "-Infinity"),
        (Field::Float(0.1), "0.1"),
        (Field::Bytes(b"\x01\xff"), "01 ff"),
    ] {
        let mut out = Vec::new();
        field.write_text(&mut out);
        assert_eq!(String::from_utf8(out).unwrap(), text);
    }
}

#[test]
fn a_list_is_not_weighed_by_its_last_item_alone() {
    let pairs: Vec<_> = (0..100).flat_map(|_| ["x".repeat(10_000), "en".to_owned()]).collect();
    assert!(pairs.heap_bytes() >= 100 * 10_000);
    assert!(pairs[..2].to_vec().heap_bytes() >= 10_000);
}
