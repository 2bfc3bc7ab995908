//! The order of keys. The key-field comparator is compiled to shuffle keys that sort as bytes:
//!
//! | Part | Bytes |
//! |---|---|
//! | Each range | `00` if the key lacks it, else `01` and its text or number; every bit flipped for `r` |
//! | Text | Escaped, with an end mark |
//! | Number | Sign; count of whole digits in 32 bits; digits; `00`; a byte for ties. Flipped if negative |
//! | Last | The key itself, then the length of all before it in 32 bits |
//!
//! So keys that tie stay distinct, and equal keys are always neighbours.

use anyhow::{Result, ensure};

use super::class;
use super::key_fields::KeyFields;
use super::keys::{COMPARATOR, COMPARATOR_OPTIONS, GROUP_COMPARATOR, MAP_KEY_FIELDS, MAP_OUTPUT_SEPARATOR};
use crate::api::{Config, Key};
use crate::buffer::{append, escape};
use crate::format::split::reading::RECORD_MAX;
use crate::format::split::stats::excerpt;

pub(super) enum KeyOrder {
    /// By the key's bytes, which are then the shuffle's key.
    Bytes,
    Fields(Box<KeyFields>),
}

impl KeyOrder {
    pub fn new(config: &Config) -> Result<Self> {
        let is_by_fields = |key: &Key| match config.get::<String>(key.name)?.filter(|name| !name.is_empty()) {
            Some(name) => class::choose(
                key.name,
                &name,
                &[("KeyFieldBasedComparator", true), ("Text$Comparator", false)],
            ),
            None => Ok(false),
        };
        is_by_fields(&GROUP_COMPARATOR)?;
        if !is_by_fields(&COMPARATOR)? {
            return Ok(Self::Bytes);
        }
        let options = config.get_or(COMPARATOR_OPTIONS.name, String::new())?;
        Ok(Self::Fields(KeyFields::parse(COMPARATOR_OPTIONS.name, &options, config)?.into()))
    }

    /// Appends the shuffle's key for `key`.
    #[inline]
    pub fn encode(&self, key: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Bytes => append(out, key),
            Self::Fields(fields) => encode_fields(fields, key, out),
        }
    }

    /// Refuses a record that is too long once the fields that it is sorted by are copied before it.
    #[inline]
    pub fn admit(&self, key: &[u8], value: &[u8], most_bytes: usize) -> Result<()> {
        if let Self::Fields(fields) = self
            && key.len() * (fields.ranges.len() + 1) + value.len() > most_bytes
        {
            let sorted = fields.ranges.iter().filter_map(|range| fields.select(key, range));
            let bytes = sorted.map(<[u8]>::len).sum::<usize>() + key.len() + value.len();
            ensure!(
                bytes <= most_bytes,
                "a record with a copy of its sort fields has {bytes} bytes, past the limit of {most_bytes}: -D {}=SIZE raises it",
                RECORD_MAX.name
            );
        }
        Ok(())
    }

    /// The first field of `key` that `--sort-by` orders as a number, if it is none.
    #[inline]
    pub fn stray<'a>(&self, key: &'a [u8]) -> Option<&'a [u8]> {
        let Self::Fields(fields) = self else { return None };
        let is_number = |text: &[u8]| {
            !text.is_empty() && text.iter().all(u8::is_ascii_digit)
                || str::from_utf8(text)
                    .is_ok_and(|text| text.trim_end().parse().is_ok_and(|number: f64| !number.is_nan()))
        };
        let numeric = fields.ranges.iter().filter(|range| range.numeric && fields.reads_exponents);
        numeric.map(|range| fields.select(key, range).unwrap_or_default()).find(|text| !is_number(text))
    }

    /// Whether `key` has all the fields that it is sorted by.
    pub fn finds_fields(&self, key: &[u8]) -> bool {
        let Self::Fields(fields) = self else { return true };
        fields.ranges.iter().all(|range| fields.select(key, range).is_some())
    }

    /// The key that [`Self::encode`] was given.
    #[inline]
    pub fn decode<'a>(&self, encoded: &'a [u8]) -> &'a [u8] {
        match self {
            Self::Bytes => encoded,
            Self::Fields(_) => {
                let (rest, ranges_len) = encoded.split_last_chunk().expect("`encode` ended it with a length");
                &rest[u32::from_be_bytes(*ranges_len) as usize..]
            }
        }
    }
}

pub(super) fn short_key_warning(key: &[u8]) -> String {
    format!(
        "no key has all the fields that it is sorted by, as `{}` shows: -D {} says what separates them, and -D {} how many a key has",
        excerpt(key),
        MAP_OUTPUT_SEPARATOR.name,
        MAP_KEY_FIELDS.name
    )
}

pub(super) fn stray_warning(stray: &[u8], key: &[u8]) -> String {
    format!(
        "--sort-by finds `{}` where it expects a number, in the key `{}`. Such a field counts as its first digits, \
         or else as the least or 0: have the mapper print plain numbers",
        excerpt(stray),
        excerpt(key)
    )
}

fn encode_fields(fields: &KeyFields, key: &[u8], out: &mut Vec<u8>) {
    let key_start = out.len();
    for range in &fields.ranges {
        let start = out.len();
        let selected = fields.select(key, range);
        out.push(selected.is_some().into());
        match selected {
            Some(text)
                if range.numeric
                    && fields.reads_exponents
                    && let Some(plain) = spelled_out(text) =>
            {
                encode_number(plain.as_bytes(), out);
            }
            Some(text) if range.numeric => encode_number(text, out),
            Some(text) => escape(text, out),
            None => {}
        }
        if range.reverse {
            flip(&mut out[start..]);
        }
    }
    let ranges_len = (out.len() - key_start) as u32;
    out.extend_from_slice(key);
    out.extend(ranges_len.to_be_bytes());
}

/// The plain decimal for a number with an exponent or a plus, or for an infinity.
fn spelled_out(text: &[u8]) -> Option<String> {
    let text = Some(text).filter(|text| text.iter().any(|byte| b"eE+fF".contains(byte)))?;
    let number: f64 = str::from_utf8(text).ok()?.parse().ok()?;
    Some(number.clamp(f64::MIN, f64::MAX).to_string())
}

/// Reads a leading decimal of any length. Text that has none is 0.
fn encode_number(text: &[u8], out: &mut Vec<u8>) {
    const PLAIN: u8 = b'1';
    let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let (padded, rest) = unsigned.split_at(digits(unsigned));
    let whole = &padded[padded.iter().take_while(|&&digit| digit == b'0').count()..];
    let fraction = rest.strip_prefix(b".").map_or(&[][..], |after| &after[..digits(after)]);
    let fraction = &fraction[..fraction.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1)];
    let (has_minus, is_zero) = (unsigned.len() < text.len(), whole.is_empty() && fraction.is_empty());

    // Hadoop orders equal whole numbers by the signed byte that follows them, or else by their first byte: `5 x` <
    // `005` < `5` < `5a` < `5b`.
    let tie = match rest.first() {
        _ if has_minus && is_zero => PLAIN,
        Some(b'.') => PLAIN,
        Some(&byte) => byte,
        None if text.is_empty() => b'\t',
        None if text[0] == b'0' && !is_zero => b'0',
        None => PLAIN,
    };
    let is_negative = has_minus && !is_zero;
    out.push((!is_negative).into());
    let start = out.len();
    out.extend((whole.len() as u32).to_be_bytes());
    out.extend_from_slice(whole);
    out.extend_from_slice(fraction);
    out.extend([0, tie ^ 0x80]);
    if is_negative {
        flip(&mut out[start..]);
    }
}

fn flip(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

#[cfg(test)]
mod tests {
    use std::cmp::Ordering::{self, Equal, Less};

    use super::super::keys::KEY_FIELD_SEPARATOR;
    use super::*;
    use crate::fuzz::{damaged, damaged_text, pick, randoms};

    /// How the ranges alone compare two keys.
    fn compare(options: &str, keys: [&str; 2]) -> Ordering {
        let mut config = Config::new();
        config.set(COMPARATOR.name, "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator");
        config.set(COMPARATOR_OPTIONS.name, options);
        let order = KeyOrder::new(&config).unwrap();
        let [first, second] = keys.map(|key| {
            let mut encoded = Vec::new();
            order.encode(key.as_bytes(), &mut encoded);
            assert_eq!(order.decode(&encoded), key.as_bytes());
            encoded.truncate(encoded.len() - key.len() - size_of::<u32>());
            encoded
        });
        first.cmp(&second)
    }

    #[test]
    fn keys_compare_as_hadoop_compared_them() {
        let numbers = "9<10 -10<-2 -0=0 1.50=1.5 .5=0.5 1.=1 99999999999999999999<100000000000000000000 007<7 \
                       1e3<5 0.5<1.0E-4 +5<3 1,000<2 0<abc abc<1 abc=abd 5a<5b 20kg<21 -0.5<-0.25 -1<-.5";
        for case in numbers.split(' ') {
            let (first, second) = case.split_once(['<', '=']).unwrap();
            assert_eq!(
                compare("-n", [first, second]),
                if case.contains('<') { Less } else { Equal },
                "{case}"
            );
        }
        for (options, first, second) in [
            ("-n", " 5", "3"),
            ("-nr", "10", "9"),
            ("-n -r", "10", "9"),
            ("-k1,1rn", "10", "9"),
            ("-rn", "10", "9"),
            ("-n -k1,1r", "9", "10"),
            ("-n -k1,1", "9", "10"),
            ("-r", "ab", "a"),
            ("-k2,2n", "a\t9", "a\t10"),
            ("-k2,2n", "z", "a\t-5"),
            ("-k2,2", "z\t", "a\t\t"),
            ("-k2,2r", "z\ta", "a"),
            ("-k1,1 -k2,2", "a\tz", "a\0\ta"),
        ] {
            assert_eq!(compare(options, [first, second]), Less, "{options} {first:?} {second:?}");
        }
        assert_eq!(compare("-k2,2n", ["a\t1", "b\t1"]), Equal);
    }

    #[test]
    fn decimals_sort_by_value() {
        for mut random in randoms(2000) {
            let [a, b] = [(); 2].map(|()| random.i32(-30_000..30_000) / 10_i32.pow(random.u32(0..4)));
            let [first, second] = [a, b].map(|hundredths| (f64::from(hundredths) / 100.0).to_string());
            assert_eq!(compare("-n", [&first, &second]), a.cmp(&b), "{first} {second}");
            assert_eq!(compare("-nr", [&first, &second]), b.cmp(&a), "{first} {second}");
        }
    }

    #[test]
    fn any_key_comes_back_under_any_options() {
        for mut random in randoms(2000) {
            let mut config = Config::new();
            config.set(KEY_FIELD_SEPARATOR.name, pick(&mut random, [":", "::", ":-:"]));
            let options = damaged_text(&mut random, "-k2.2,3.1nr -n -k1,2 -k 3", b"0149.,nrk- ");
            let Ok(fields) = KeyFields::parse("options", &options, &config) else { continue };
            let (order, key) =
                (KeyOrder::Fields(fields.into()), damaged(&mut random, b"a::-01.50:-:7:", b":-.0\0\xFF"));
            let mut encoded = Vec::new();
            order.encode(&key, &mut encoded);
            assert_eq!(order.decode(&encoded), key, "{options}");
        }
    }
}
