//! Compares lines with a tolerance for floats, whose last digits change when they are summed in another order.

/// The relative tolerance for a sum of doubles. It is also the absolute one for a sum that cancels to nearly zero.
const DOUBLE_ERROR: f64 = 1e-9;
/// The relative tolerance for numbers that are printed with no more digits than an `f32` has.
const SINGLE_ERROR: f64 = 1e-4;
/// A rounded number may be off by one in its last place, if that is at most this share of it, or of 1.
const LAST_PLACE_SHARE: f64 = 0.01;

/// A line's text with a zero byte for each number, and those numbers.
pub(super) struct Parsed {
    pub text: Vec<u8>,
    pub numbers: Vec<Number>,
}

pub(super) struct Number {
    digits: String,
    pub value: f64,
}

impl Parsed {
    pub fn new(mut line: &[u8]) -> Self {
        let (mut text, mut numbers) = (Vec::new(), Vec::new());
        while let Some(&byte) = line.first() {
            let (digits, rest) = line.split_at(number_len(line).max(1));
            let number = str::from_utf8(digits)
                .ok()
                .and_then(|digits| Some(Number { value: digits.parse().ok()?, digits: digits.to_owned() }));
            text.push(if number.is_some() { 0 } else { byte });
            numbers.extend(number);
            line = rest;
        }
        Self { text, numbers }
    }

    pub fn is_near(&self, other: &Self) -> bool {
        self.text == other.text
            && self.numbers.len() == other.numbers.len()
            && self.numbers.iter().zip(&other.numbers).all(|(one, other)| one.is_near(other))
    }
}

/// The length of the number that `text` starts with, or 0.
fn number_len(text: &[u8]) -> usize {
    let past =
        |at: usize, marks: &[u8]| at + usize::from(text.get(at).is_some_and(|byte| marks.contains(byte)));
    let past_digits = |at: usize| {
        Some(at + text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&end| end > at)
    };
    let Some(whole) = past_digits(past(0, b"-")) else { return 0 };
    let fraction = past_digits(past(whole, b".")).unwrap_or(whole);
    // Without a point or a sign, as in 12e45, it is more likely part of a hash.
    let (mark, sign) = (past(fraction, b"eE"), past(past(fraction, b"eE"), b"+-"));
    past_digits(sign).filter(|_| mark > fraction && (fraction > whole || sign > mark)).unwrap_or(fraction)
}

impl Number {
    fn is_integer(&self) -> bool {
        !self.digits.contains(['.', 'e', 'E'])
    }

    /// What a 1 in its last printed place is worth.
    fn last_place(&self) -> f64 {
        let (mantissa, exponent) = self.digits.split_once(['e', 'E']).unwrap_or((&self.digits, "0"));
        let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        10f64.powf(exponent.parse().unwrap_or(0.0) - decimals as f64)
    }

    fn is_single(&self) -> bool {
        (self.value as f32).to_string().parse() == Ok(self.value)
    }

    /// Whether an `f32` sum would have been exact, as a count's is.
    fn is_small_and_whole(&self) -> bool {
        self.value.fract() == 0.0 && self.value.abs() < f64::from(1 << f32::MANTISSA_DIGITS)
    }

    fn is_near(&self, other: &Self) -> bool {
        if self.digits == other.digits || (self.is_integer() && other.is_integer()) {
            return self.digits == other.digits;
        }
        let (gap, size) = ((self.value - other.value).abs(), self.value.abs().max(other.value.abs()));
        let (place, scale) = (self.last_place().min(other.last_place()), size.max(1.0));
        let are_counts = self.is_small_and_whole() && other.is_small_and_whole();
        size.is_finite()
            && (gap <= DOUBLE_ERROR * scale
                || (gap <= SINGLE_ERROR * size && self.is_single() && other.is_single() && !are_counts)
                || (gap < 1.5 * place && place < 1.001 * LAST_PLACE_SHARE * scale))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_near(pair: &str) -> bool {
        let (one, other) = pair.split_once('|').unwrap();
        Parsed::new(one.as_bytes()).is_near(&Parsed::new(other.as_bytes()))
    }

    #[test]
    fn the_last_digits_of_a_float_do_not_count() {
        for pair in [
            "a\t0.6|a\t0.6000000000000001",
            "3|2.9999999999999996",
            "5.551115123125783E-17|0.0",
            "-0.00|0.00",
            "x=12.34%|x=12.35%",
            "0.07|0.08",
            "1.23457e+06|1.23456e+06",
            "4999.127|4999.1196",
            "1e+06|1000000",
        ] {
            assert!(is_near(pair), "{pair}");
        }
    }

    #[test]
    fn anything_else_does() {
        for pair in [
            "a\t0.6|b\t0.6",
            "2.5|2.6",
            "2.25|2.3",
            "12.34|12.36",
            "2|2.25",
            "1.5|-1.5",
            "007|7",
            "9007199254740993|9007199254740992",
            "100000.0|100001.0",
            "1.0001000000001|1.0001100000001",
            "1.0e999|2.0",
            "1000e10|1001e10",
            "1 2|1",
        ] {
            assert!(!is_near(pair), "{pair}");
        }
    }
}
