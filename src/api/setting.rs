//! Parses a setting's text as a number, a boolean, a path or a size.

use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

/// A type that [`Config`](crate::Config) can read a value as.
///
/// ```
/// struct Airport(String);
///
/// impl mr::Setting for Airport {
///     const EXPECTED: &str = "a three-letter code";
///
///     fn parse(text: &str) -> Option<Self> {
///         (text.len() == 3).then(|| Airport(text.to_uppercase()))
///     }
/// }
///
/// let mut config = mr::Config::new();
/// config.set("origin", "Boston");
/// assert!(config.get::<Airport>("origin").is_err());
/// ```
pub trait Setting: Sized {
    /// What a good value is, to follow the words "is not".
    const EXPECTED: &str;

    /// Gives `None` for a bad value.
    fn parse(text: &str) -> Option<Self>;
}

impl Setting for String {
    const EXPECTED: &str = "text";

    fn parse(text: &str) -> Option<Self> {
        Some(text.to_owned())
    }
}

impl Setting for PathBuf {
    const EXPECTED: &str = "a path";

    fn parse(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| text.into())
    }
}

impl Setting for bool {
    const EXPECTED: &str = "true or false";

    fn parse(text: &str) -> Option<Self> {
        text.trim().to_ascii_lowercase().parse().ok()
    }
}

impl Setting for f64 {
    const EXPECTED: &str = "a number";

    fn parse(text: &str) -> Option<Self> {
        text.trim().parse().ok().filter(|number: &f64| !number.is_nan())
    }
}

/// Decimal, or hexadecimal after `0x`, as Hadoop's `getInt` reads them.
fn whole_number(text: &str) -> Option<i128> {
    let text = text.trim();
    match text.to_ascii_lowercase().split_once("0x") {
        Some((sign @ ("" | "-" | "+"), digits)) if !digits.starts_with(['-', '+']) => {
            i128::from_str_radix(&format!("{sign}{digits}"), 16).ok()
        }
        _ => text.parse().ok(),
    }
}

macro_rules! whole_numbers {
    ($($integer:ty: $expected:literal,)*) => {$(
        impl Setting for $integer {
            const EXPECTED: &str = $expected;

            fn parse(text: &str) -> Option<Self> {
                whole_number(text)?.try_into().ok()
            }
        }
    )*};
}

whole_numbers! {
    u8: "a whole number from 0 to 255",
    u16: "a whole number from 0 to 65535",
    i16: "a whole number from -32768 to 32767",
    u32: "a whole number from 0 to 4294967295",
    i32: "a whole number of 32 bits",
    u64: "a whole number, 0 or more",
    i64: "a whole number",
    usize: "a whole number, 0 or more",
}

/// A number of bytes, written as `4096`, `64m`, `64MB` or `1.5g`. The units are powers of 1024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

const UNITS: [&str; 7] = ["", "k", "m", "g", "t", "p", "e"];

impl Setting for Size {
    const EXPECTED: &str = "a size, such as 4096, 64m or 2g";

    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        if let Some(bytes) = whole_number(&text) {
            return bytes.try_into().ok().map(Self);
        }
        let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
        let unit = unit.strip_suffix("ib").or_else(|| unit.strip_suffix('b')).unwrap_or(unit);
        let power = UNITS.iter().position(|known| *known == unit)?;
        let bytes = number.trim().parse::<f64>().ok()? * (1u64 << (10 * power)) as f64;
        (0.0..u64::MAX as f64).contains(&bytes).then_some(Self(bytes as u64))
    }
}

/// Writes the size exactly, in the largest unit that divides it.
impl Display for Size {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let power = if self.0 == 0 { 0 } else { self.0.trailing_zeros() as usize / 10 };
        write!(f, "{}{}", self.0 >> (10 * power), UNITS[power])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_read_as_in_hadoop() {
        for (text, number) in [(" 5 ", 5), ("+5", 5), ("-5", -5), ("0x1F", 31), ("-0x10", -16), ("010", 10)] {
            assert_eq!(i32::parse(text), Some(number), "{text}");
        }
        for text in ["1k", "1.0", "1e3", "1_000", "", "2147483648", "0x-1", "10x1"] {
            assert_eq!(i32::parse(text), None, "{text}");
        }
    }

    #[test]
    fn sizes_take_units_and_print_exactly() {
        for (text, shown) in
            [("4096", "4k"), ("64m", "64m"), ("64 MiB", "64m"), ("1.5G", "1536m"), ("7b", "7")]
        {
            assert_eq!(Size::parse(text).unwrap().to_string(), shown);
        }
        for text in ["", "m", "-1", "-1m", "1.5", "12x", "99e"] {
            assert_eq!(Size::parse(text), None, "{text}");
        }
    }

    #[test]
    fn any_size_comes_back_and_damaged_numbers_are_never_misread() {
        for mut random in crate::fuzz::randoms(3000) {
            let size = Size(random.u64(..1 << 40) >> random.u8(..40) << random.u8(..24));
            assert_eq!(Size::parse(&size.to_string()).map(|read| read.0), Some(size.0));
            let text = crate::fuzz::damaged_text(&mut random, &size.to_string(), b"09-+.xekib \xC3");
            let _ = Size::parse(&text);
            assert!(
                text.parse::<i64>().ok().is_none_or(|number| i64::parse(&text) == Some(number)),
                "{text}"
            );
        }
    }
}
