//! Converts Hadoop's standard key classes between their serialised form and bytes that sort as their comparators do.

use bstr::ByteSlice;
use serde::Deserialize;

use crate::format::sequence::vint;

const SIGN: u8 = 0x80;

/// `Order.java` has the same list.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) enum KeyClass {
    Text,
    #[serde(rename = "BytesWritable")]
    Bytes,
    #[serde(rename = "IntWritable", alias = "LongWritable", alias = "ShortWritable", alias = "ByteWritable")]
    Integer,
    #[serde(rename = "FloatWritable", alias = "DoubleWritable")]
    Float,
    #[serde(rename = "NullWritable", alias = "BooleanWritable")]
    Plain,
}

impl KeyClass {
    /// Appends the bytes to sort by.
    #[inline]
    pub fn encode(self, key: &[u8], out: &mut Vec<u8>) {
        let start = out.len();
        let length_bytes = match self {
            // A first byte below -112 tells how many more the length has.
            Self::Text => 1 + (-112 - i32::from(key[0] as i8)).max(0) as usize,
            Self::Bytes => size_of::<u32>(),
            _ => 0,
        };
        out.extend_from_slice(&key[length_bytes..]);
        match self {
            Self::Float if key[0] & SIGN != 0 => out[start..].iter_mut().for_each(|byte| *byte = !*byte),
            Self::Integer | Self::Float => out[start] ^= SIGN,
            _ => {}
        }
    }

    /// Appends the serialised form.
    #[inline]
    pub fn decode(self, key: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Text => vint::write(key.len() as i64, out),
            Self::Bytes => out.extend((key.len() as u32).to_be_bytes()),
            _ => {}
        }
        let start = out.len();
        out.extend_from_slice(key);
        match self {
            Self::Float if key[0] & SIGN == 0 => out[start..].iter_mut().for_each(|byte| *byte = !*byte),
            Self::Integer | Self::Float => out[start] ^= SIGN,
            _ => {}
        }
    }

    pub fn show(self, key: &[u8]) -> String {
        let mut bytes = Vec::new();
        self.decode(key, &mut bytes);
        let number =
            || bytes[1..].iter().fold(i64::from(bytes[0] as i8), |high, &low| high << 8 | i64::from(low));
        match self {
            Self::Integer => number().to_string(),
            Self::Float if key.len() == size_of::<f32>() => f32::from_bits(number() as u32).to_string(),
            Self::Float => f64::from_bits(number() as u64).to_string(),
            _ => key.as_bstr().to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `keys` are serialised, and in Hadoop's order.
    fn check(class: KeyClass, keys: &[impl AsRef<[u8]>]) {
        let encode = |key: &[u8]| {
            let (mut encoded, mut decoded) = (Vec::new(), Vec::new());
            class.encode(key, &mut encoded);
            class.decode(&encoded, &mut decoded);
            assert_eq!(decoded, key);
            encoded
        };
        assert!(
            keys.iter()
                .map(|key| encode(key.as_ref()))
                .collect::<Vec<_>>()
                .is_sorted_by(|one, next| one < next)
        );
    }

    #[test]
    fn keys_keep_their_order_and_come_back() {
        check(KeyClass::Integer, &[i32::MIN, -256, -1, 0, 1, i32::MAX].map(i32::to_be_bytes));
        check(KeyClass::Float, &[f64::NEG_INFINITY, -1.5, -0.0, 0.0, 2.0, f64::NAN].map(f64::to_be_bytes));
        check(KeyClass::Bytes, &[&[0, 0, 0, 2, 1, 1][..], &[0, 0, 0, 1, 2]]);
        let long = |header: &[u8], len| [header, &vec![b'a'; len]].concat();
        check(KeyClass::Text, &[vec![0], long(&[0x8f, 200], 200), long(&[0x8e, 1, 0], 256), vec![1, b'b']]);
        assert_eq!(KeyClass::Integer.show(&[0x7f, 0xfe]), "-2");
    }
}
