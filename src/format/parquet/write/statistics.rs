//! The minimum and maximum of a column chunk, which let readers skip it.

use parquet::basic::Type as Stored;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::statistics::Statistics;

/// A longer minimum or maximum would swell the footer, and is left out.
const MOST_TEXT_BYTES: usize = 256;

#[derive(Default)]
pub(super) struct Extremes {
    /// The minimum and maximum of integers, booleans and decimals.
    integers: Option<(i128, i128)>,
    floats: Option<(f64, f64)>,
    has_nan: bool,
    /// The minimum and maximum of text, cut one byte past the limit so that longer ones are recognised.
    texts: Option<(Vec<u8>, Vec<u8>)>,
}

impl Extremes {
    /// Takes in the bits of integers or floats.
    pub fn see_numbers(&mut self, stored: Stored, numbers: &[u64]) {
        if stored == Stored::DOUBLE {
            for number in numbers.iter().copied().map(f64::from_bits) {
                let (least, greatest) = self.floats.unwrap_or((number, number));
                self.floats = Some((least.min(number), greatest.max(number)));
                self.has_nan |= number.is_nan();
            }
        } else {
            let integers = numbers.iter().map(|&bits| bits as i64);
            [integers.clone().min(), integers.max()]
                .into_iter()
                .flatten()
                .for_each(|end| self.see_integer(end.into()));
        }
    }

    fn see_integer(&mut self, number: i128) {
        let (least, greatest) = self.integers.unwrap_or((number, number));
        self.integers = Some((least.min(number), greatest.max(number)));
    }

    /// Takes in text, or the bytes of a wide decimal.
    #[inline]
    pub fn see_bytes(&mut self, stored: Stored, bytes: &[u8]) {
        if stored == Stored::FIXED_LEN_BYTE_ARRAY {
            return self
                .see_integer(i128::from_be_bytes(bytes.try_into().expect("a wide decimal has 16 bytes")));
        }
        let text = &bytes[..bytes.len().min(MOST_TEXT_BYTES + 1)];
        let (least, greatest) = self.texts.get_or_insert_with(|| (text.to_vec(), text.to_vec()));
        if text < &least[..] {
            text.clone_into(least);
        } else if text > &greatest[..] {
            text.clone_into(greatest);
        }
    }

    pub fn finish(self, stored: Stored, nulls: u64, distinct: Option<u64>) -> Statistics {
        fn ends<T, U>(pair: Option<(T, T)>, convert: impl Fn(T) -> U) -> (Option<U>, Option<U>) {
            pair.map(|(least, greatest)| (convert(least), convert(greatest))).unzip()
        }
        macro_rules! statistics {
            ($new:ident, $pair:expr, $convert:expr) => {{
                let (least, greatest) = ends($pair, $convert);
                Statistics::$new(least, greatest, distinct, Some(nulls), false)
            }};
        }
        match stored {
            Stored::BOOLEAN => statistics!(boolean, self.integers, |flag| flag != 0),
            Stored::INT32 => statistics!(int32, self.integers, |number| number as i32),
            Stored::INT64 => statistics!(int64, self.integers, |number| number as i64),
            Stored::DOUBLE => {
                // Readers disagree on NaN, and the format requires that a bound of zero include both -0 and +0.
                let widened =
                    |(least, greatest): (f64, f64)| (if least == 0.0 { -0.0 } else { least }, greatest + 0.0);
                statistics!(double, self.floats.filter(|_| !self.has_nan).map(widened), |number| number)
            }
            Stored::FIXED_LEN_BYTE_ARRAY => {
                statistics!(fixed_len_byte_array, self.integers, |units: i128| {
                    FixedLenByteArray::from(units.to_be_bytes().to_vec())
                })
            }
            _ => {
                let texts =
                    self.texts.filter(|(least, greatest)| least.len().max(greatest.len()) <= MOST_TEXT_BYTES);
                statistics!(byte_array, texts, ByteArray::from)
            }
        }
    }
}
