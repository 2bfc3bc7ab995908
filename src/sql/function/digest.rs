//! Hashes, and bytes spelled as text.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bstr::ByteSlice;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::call::{Call, Outcome, Problem};
use super::definition::{functions, kernel};
use crate::table::{Type, Value};

functions! {
    MD5 (text: Text) -> Text, "Its MD5, in hexadecimal", Kernel(digest::<Md5>);
    SHA1 | SHA (text: Text) -> Text, "Its SHA-1", Kernel(digest::<Sha1>);
    SHA256 (text: Text) -> Text, "Its SHA-256", Kernel(digest::<Sha256>);
    SHA2 (text: Text, bits: Integer) -> Text, "Its SHA-2 of 224, 256, 384 or 512 bits", Prepared(|binding| match binding.constants[1] {
        Some(Value::Integer(224)) => kernel(digest::<Sha224>),
        Some(Value::Integer(0 | 256)) => kernel(digest::<Sha256>),
        Some(Value::Integer(384)) => kernel(digest::<Sha384>),
        Some(Value::Integer(512)) => kernel(digest::<Sha512>),
        _ => Err("it has 224, 256, 384 or 512 bits".to_owned()),
    });
    CRC32 (text: Text) -> Integer, "Its CRC-32", Kernel(|call| call.map(|row| i64::from(crc32fast::hash(call.text(0, row)))));
    HASH (value: Any ..value: Any) -> Integer, "A hash of 32 bits, which for integers and text is Hive's",
        Kernel(|call| call.build_all(|row, column| {
        column.push(Value::Integer(combined(call.operands.iter().map(|operand| hash(operand.get(row)))).into()));
    }));
    HEX (value: Any) -> Text, "An integer, or the bytes of a text, in hexadecimal", Kernel(|call| call.write(|row, out| {
        match (call.get(0, row), call.operands[0].of) {
            (Value::Integer(number), Type::Integer) => write!(out, "{number:X}").expect("a vector takes any write"),
            (value, of) => {
                let mut text = Vec::new();
                call.allow(if let Value::Text(bytes) = value { 2 * bytes.len() } else { value.added_bytes(of) })?;
                value.write(of, &mut text);
                out.extend(hex::encode_upper(text).bytes());
            }
        }
        Ok::<_, Problem>(())
    }));
    UNHEX (text: Text) -> Text, "The bytes that it spells in hexadecimal, or NULL",
        Kernel(|call| call.write(|row, out| hex::decode(call.text(0, row)).ok().map(|bytes| out.extend(bytes))));
    BASE64 | TO_BASE64 (text: Text) -> Text, "Its bytes in Base64",
        Kernel(|call| call.write(|row, out| {
        let text = call.text(0, row);
        call.allow(text.len()).map(|()| out.extend(STANDARD.encode(text).bytes()))
    }));
    UNBASE64 | FROM_BASE64 (text: Text) -> Text, "The bytes that it spells in Base64, or NULL",
        Kernel(|call| call.write(|row, out| STANDARD.decode_vec(call.text(0, row), out).ok()));
    BIN (x: Integer) -> Text, "The integer in binary",
        Kernel(|call| call.write(|row, out| out.extend(format!("{:b}", call.integer(0, row)).bytes())));
    CONV (digits: Text, from: Integer, to: Integer) -> Text, "A number of 64 bits in another base, from 2 to 36, or NULL",
        Kernel(|call| call.write(|row, out| rebased(call, row, out)));
}

fn digest<D: Digest>(call: &Call) -> Outcome {
    call.write(|row, out| out.extend(hex::encode(D::digest(call.text(0, row))).bytes()))
}

fn combined(hashes: impl Iterator<Item = i32>) -> i32 {
    hashes.fold(0, |hash, next| hash.wrapping_mul(31).wrapping_add(next))
}

/// Java's `hashCode`. An integer counts as an `int` where it fits one.
fn hash(value: Value) -> i32 {
    let folded = |bits: u64| (bits ^ bits >> 32) as i32;
    match value {
        Value::Null => 0,
        Value::Integer(number) => i32::try_from(number).unwrap_or(folded(number as u64)),
        Value::Float(number) => folded((number + 0.0).to_bits()),
        Value::Wide(units) => folded((units ^ units >> 64) as u64),
        Value::Text(text) => combined(text.iter().map(|&byte| i32::from(byte as i8))),
        Value::List(items) => combined(items.iter().map(hash)),
        Value::Struct(members) => combined(members.iter().map(hash)),
    }
}

/// A negative number is taken as its 64 bits, as in Hive.
fn rebased(call: &Call, row: usize, out: &mut Vec<u8>) -> Option<()> {
    let base = |place| u32::try_from(call.integer(place, row)).ok().filter(|base| (2..=36).contains(base));
    let (digits, from, to) = (call.text(0, row).trim_ascii().to_str().ok()?, base(1)?, u64::from(base(2)?));
    let number = u64::from_str_radix(digits, from)
        .or_else(|_| i64::from_str_radix(digits, from).map(i64::cast_unsigned));
    let start = out.len();
    for rest in std::iter::successors(Some(number.ok()?), |rest| Some(rest / to).filter(|&rest| rest > 0)) {
        out.push(char::from_digit((rest % to) as u32, to as u32)?.to_ascii_uppercase() as u8);
    }
    out[start..].reverse();
    Some(())
}
