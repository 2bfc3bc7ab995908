//! Hadoop's variable-length integers: `VInt` and `VLong`.
//!
//! From -112 to 127, a number is one byte. Otherwise the first byte is `-112 - n` for a positive number and
//! `-120 - n` for a negative one, and `n` bytes follow, big-endian, inverted if the number is negative.

use std::io::Read;

use anyhow::{Context, Result};

use super::bytes::{DAMAGED, read_array};

const POSITIVE: i8 = -112;
const NEGATIVE: i8 = -120;

pub(crate) fn write(number: i64, out: &mut Vec<u8>) {
    if let Ok(small @ POSITIVE..) = i8::try_from(number) {
        return out.push(small as u8);
    }
    let (base, magnitude) = if number < 0 { (NEGATIVE, !number) } else { (POSITIVE, number) };
    let bytes = &magnitude.to_be_bytes()[magnitude.leading_zeros() as usize / 8..];
    out.push((base - bytes.len() as i8) as u8);
    out.extend_from_slice(bytes);
}

pub(super) fn read(source: &mut impl Read) -> Result<i64> {
    let first = i8::from_be_bytes(read_array(source)?);
    if first >= POSITIVE {
        return Ok(first.into());
    }
    let base = if first < NEGATIVE { NEGATIVE } else { POSITIVE };
    let mut magnitude = 0;
    for _ in first..base {
        magnitude = magnitude << 8 | i64::from(u8::from_be_bytes(read_array(source)?));
    }
    Ok(if base == NEGATIVE { !magnitude } else { magnitude })
}

pub(super) fn read_len(source: &mut impl Read) -> Result<usize> {
    usize::try_from(read(source)?).ok().with_context(|| format!("{DAMAGED}: a length is negative"))
}

/// Writes bytes after their length.
pub(super) fn write_sized(bytes: &[u8], out: &mut Vec<u8>) {
    write(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_hadoops_bytes_and_come_back() {
        let bytes = |number| {
            let mut out = Vec::new();
            write(number, &mut out);
            out
        };
        assert_eq!(
            [127, 128, 300, -112, -113].map(bytes),
            [&b"\x7f"[..], b"\x8f\x80", b"\x8e\x01\x2c", b"\x90", b"\x87\x70"]
        );
        for number in (0..64).flat_map(|shift| [i64::MAX >> shift, i64::MIN >> shift, 1 << shift]) {
            assert_eq!(read(&mut &bytes(number)[..]).unwrap(), number);
        }
    }
}
