//! The `-k` options of the key-field partitioner and comparator, and the bytes of a key that they select.

use anyhow::Result;
use memchr::memmem::Finder;

use super::keys::{self, KEY_FIELD_SEPARATOR};
use crate::api::{Config, usage};

/// `-k F[.C][nr][,F[.C][nr]]`. Fields and bytes count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FieldRange {
    first_field: usize,
    first_byte: usize,
    /// 0 is the end of the key.
    last_field: usize,
    /// 0 is the end of the field.
    last_byte: usize,
    pub numeric: bool,
    pub reverse: bool,
}

impl FieldRange {
    const WHOLE: Self =
        Self { first_field: 1, first_byte: 1, last_field: 0, last_byte: 0, numeric: false, reverse: false };

    fn parse(text: &str) -> Option<Self> {
        let mut range = Self::WHOLE;
        let mut position = |text: &str, usual_byte| {
            let place = text.trim_end_matches(['n', 'r']);
            range.numeric |= text.contains('n');
            range.reverse |= text.contains('r');
            let number = |text: &str| text.parse::<u32>().ok().map(|number| number as usize);
            match place.split_once('.') {
                Some((field, byte)) => number(field).zip(number(byte)),
                None => Some((number(place)?, usual_byte)),
            }
        };
        let (first, last) = text.split_once(',').unwrap_or((text, "0"));
        let ((first_field, first_byte), (last_field, last_byte)) = (position(first, 1)?, position(last, 0)?);
        Some(Self { first_field, first_byte, last_field, last_byte, ..range })
    }
}

/// Some ranges, and the separator that their fields are cut at.
pub(super) struct KeyFields {
    /// Never empty.
    pub ranges: Vec<FieldRange>,
    /// Words that Hadoop passes over in silence, such as `-rn`.
    pub ignored: Vec<String>,
    /// Whether `1e-05` is a small number. To Hadoop it is 1.
    pub reads_exponents: bool,
    separator: Finder<'static>,
}

impl KeyFields {
    /// Reads `options`, which are the value of `key`.
    pub fn parse(key: &str, options: &str, config: &Config) -> Result<Self> {
        let (mut ranges, mut ignored, mut global) = (Vec::new(), Vec::new(), FieldRange::WHOLE);
        let mut words = options.split_ascii_whitespace();
        while let Some(word) = words.next() {
            let range = match word.strip_prefix("-k") {
                Some("") => words.next(),
                range => range,
            };
            match (word, range) {
                (_, Some(range)) => ranges.push(FieldRange::parse(range).ok_or_else(|| {
                    usage!("bad value for {key}: -k{range} is not of the form -kF[.C][nr][,F[.C][nr]]")
                })?),
                ("-n" | "-r" | "-nr", _) => {
                    global.numeric |= word.contains('n');
                    global.reverse |= word.contains('r');
                }
                _ => ignored.push(word.to_owned()),
            }
        }
        if ranges.is_empty() {
            ranges.push(FieldRange::WHOLE);
        }
        for range in ranges.iter_mut().filter(|range| !range.numeric && !range.reverse) {
            (range.numeric, range.reverse) = (global.numeric, global.reverse);
        }
        let separator = Finder::new(&keys::separator(config, &KEY_FIELD_SEPARATOR)?).into_owned();
        Ok(Self { ranges, ignored, reads_exponents: config.raw(keys::READS_EXPONENTS).is_some(), separator })
    }

    /// The bytes of `key` in `range`; `None` if the key ends before the range begins.
    pub fn select<'a>(&self, key: &'a [u8], range: &FieldRange) -> Option<&'a [u8]> {
        let (field_start, _) = self.field(key, range.first_field)?;
        let start = (field_start + range.first_byte).checked_sub(1).filter(|&start| start < key.len())?;
        let end = match (range.last_field > 0).then(|| self.field(key, range.last_field)).flatten() {
            Some((start, len)) => start + if range.last_byte == 0 { len } else { range.last_byte },
            None => key.len(),
        };
        Some(&key[start..end.clamp(start, key.len())])
    }

    /// A field's start and length. Hadoop counts all but the first byte of a separator both as the separator's
    /// and as the next field's. Parts and order would differ from its own if this were put right.
    fn field(&self, key: &[u8], number: usize) -> Option<(usize, usize)> {
        let (mut rest, mut start) = (key, 0);
        for _ in 1..number {
            let len = self.separator.find(rest)?;
            start += len + self.separator.needle().len();
            rest = &rest[len + 1..];
        }
        Some((start, self.separator.find(rest).unwrap_or(rest.len())))
    }
}
