//! Exact decimal numbers. Each is a whole number of units of 10^-scale, with at most 38 digits.

use crate::table::{MOST_DIGITS, Type};

const POWERS: [i128; MOST_DIGITS as usize + 1] = {
    let (mut powers, mut exponent) = ([1; _], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Up to here, floats hold every whole number and every power of ten.
const MOST_EXACT_UNITS: u128 = 1 << f64::MANTISSA_DIGITS;
const MOST_EXACT_SCALE: u8 = 22;

#[inline]
pub(super) fn power(exponent: u8) -> i128 {
    POWERS[usize::from(exponent)]
}

#[inline]
pub(super) fn fits(units: i128, precision: u8) -> bool {
    units.unsigned_abs() < power(precision).unsigned_abs()
}

/// The type with so many digits before and after the point, as far as there is room.
pub(super) fn sized(whole_digits: u8, scale: u8) -> Type {
    Type::Decimal { precision: (whole_digits + scale).clamp(1, MOST_DIGITS), scale }
}

/// The digits before and after the point, of a type whose numbers are exact.
pub(super) fn digits(of: Type) -> Option<(u8, u8)> {
    const INTEGER_DIGITS: u8 = 19;
    match of {
        Type::Decimal { precision, scale } => Some((precision.saturating_sub(scale), scale)),
        Type::Integer => Some((INTEGER_DIGITS, 0)),
        Type::Condition | Type::Truth => Some((1, 0)),
        _ => None,
    }
}

/// It is 0 for every type but a decimal.
#[inline]
pub(super) fn scale(of: Type) -> u8 {
    if let Type::Decimal { scale, .. } = of { scale } else { 0 }
}

/// Halves go away from zero.
#[inline]
pub(super) fn rescaled(units: i128, from: u8, to: u8) -> Option<i128> {
    if to >= from {
        return units.checked_mul(power(to - from));
    }
    let unit = power(from - to);
    Some(units / unit + i128::from((units % unit).abs() >= unit / 2) * units.signum())
}

/// The nearest float.
#[inline]
pub(super) fn to_float(units: i128, scale: u8) -> f64 {
    const FLOAT_POWERS: [f64; MOST_EXACT_SCALE as usize + 1] = {
        let (mut powers, mut exponent) = ([1.0; _], 0);
        while exponent < powers.len() {
            powers[exponent] = POWERS[exponent] as f64;
            exponent += 1;
        }
        powers
    };
    if units.unsigned_abs() <= MOST_EXACT_UNITS && scale <= MOST_EXACT_SCALE {
        units as i64 as f64 / FLOAT_POWERS[usize::from(scale)]
    } else {
        format!("{units}e-{scale}").parse().expect("it is a number")
    }
}

/// Rounds the float's shortest digits, which are those that a file spelled it with: 2.675 gives 2.68.
#[inline]
pub(super) fn from_float(number: f64, scale: u8) -> Option<i128> {
    /// Below this, the product is too near its true value to have crossed a half unnoticed.
    const MOST_SCALED: f64 = 1e12;
    let scaled = number * 10f64.powi(scale.into());
    let nearest = (scaled + 0.5f64.copysign(scaled)) as i64;
    if scaled.abs() < MOST_SCALED && (scaled - nearest as f64).abs() < 0.49 {
        Some(nearest.into())
    } else {
        parse(format!("{number:e}").as_bytes(), scale)
    }
}

/// Reads a number such as `-1.25` or `3e4`, rounded to `scale` places.
pub(super) fn parse(text: &[u8], scale: u8) -> Option<i128> {
    let text = str::from_utf8(text.trim_ascii()).ok()?;
    let (digits, exponent) = match text.split_once(['e', 'E']) {
        Some((digits, exponent)) => (digits, exponent.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let magnitude = digits.strip_prefix(['-', '+']).unwrap_or(digits);
    let (whole, fraction) = magnitude.split_once('.').unwrap_or((magnitude, ""));
    let all = whole.bytes().chain(fraction.bytes());
    if whole.len() + fraction.len() == 0 || !all.clone().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let Ok(kept) = usize::try_from(whole.len() as i64 + i64::from(exponent) + i64::from(scale)) else {
        return Some(0);
    };
    let mut all = all.map(|digit| i128::from(digit - b'0')).chain(std::iter::repeat(0));
    let units =
        all.by_ref().take(kept).try_fold(0i128, |units, digit| units.checked_mul(10)?.checked_add(digit))?;
    let units = units.checked_add((all.next()? >= 5).into()).filter(|&units| fits(units, MOST_DIGITS))?;
    Some(if digits.starts_with('-') { -units } else { units })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_rounded_half_away_from_zero() {
        for (text, expected) in [
            ("1.005", Some(101)),
            ("-1.005", Some(-101)),
            (" +.5 ", Some(50)),
            ("5e-3", Some(1)),
            ("5e-4", Some(0)),
            ("12e3", Some(1_200_000)),
            ("1e36", None),
            (".", None),
            ("1.2.3", None),
            ("NaN", None),
        ] {
            assert_eq!(parse(text.as_bytes(), 2), expected, "{text}");
        }
    }

    #[test]
    fn the_fast_conversions_agree_with_those_through_text() {
        for mut random in crate::fuzz::randoms(20_000) {
            let (units, from, to) = (random.i64(..) >> random.u8(14..64), random.u8(..8), random.u8(..8));
            let number = to_float(units.into(), from);
            assert_eq!(Ok(number), format!("{units}e-{from}").parse());
            assert_eq!(from_float(number, to), rescaled(units.into(), from, to), "{number} to {to}");
        }
    }
}
