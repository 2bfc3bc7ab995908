//! Dates, timestamps and intervals, between the numbers that columns hold and the calendar.

use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span};

pub(crate) const SECOND_MICROS: i64 = 1_000_000;
pub(crate) const DAY_MICROS: i64 = 86_400 * SECOND_MICROS;
const MONTH_MICROS: i64 = 30 * DAY_MICROS;
/// The years 0 to 9999, within which dates are computed.
pub(crate) const DAYS: RangeInclusive<i64> = -719_528..=2_932_896;
const EPOCH: Date = Date::constant(1970, 1, 1);

const NEAR_YEARS: Range<i16> = 1900..2100;
/// The first day of each of their months. It saves half the time of reading a date.
static MONTH_STARTS: LazyLock<Vec<i32>> = LazyLock::new(|| {
    NEAR_YEARS
        .flat_map(|year| (1..=12).map(move |month| days(jiff::civil::date(year, month, 1)) as i32))
        .collect()
});

/// `None` beyond the year 9999, either way.
#[inline]
pub(crate) fn date(days: i64) -> Option<Date> {
    EPOCH.checked_add(SignedDuration::from_secs(days.checked_mul(DAY_MICROS / SECOND_MICROS)?)).ok()
}

/// `jiff` has no such count, and a difference of two dates took 4% of a query that filters by dates.
#[inline]
pub(crate) fn days(date: Date) -> i64 {
    // A year that begins in March ends with its leap day, and its months repeat their lengths every 153 days.
    let (year, month) =
        (i64::from(date.year()) - i64::from(date.month() < 3), (i64::from(date.month()) + 9) % 12);
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 + i64::from(date.day()) - 719_469
}

#[inline]
pub(crate) fn datetime(micros: i64) -> Option<DateTime> {
    DateTime::from(EPOCH).checked_add(SignedDuration::from_micros(micros)).ok()
}

#[inline]
pub(crate) fn micros(datetime: DateTime) -> i64 {
    datetime.duration_since(EPOCH.into()).as_nanos().div_euclid(1000) as i64
}

/// Packs an interval into one number. Adding or negating such numbers adds or negates the intervals.
#[inline]
pub(crate) fn interval(months: i64, micros: i64) -> i128 {
    (i128::from(months) << 64) + i128::from(micros)
}

/// An interval's months and microseconds.
#[inline]
pub(crate) fn interval_parts(interval: i128) -> (i64, i64) {
    let micros = interval as i64;
    (((interval - i128::from(micros)) >> 64) as i64, micros)
}

/// The days of a text that is exactly `YYYY-MM-DD`.
#[inline]
pub(crate) fn parse_plain_date(text: &[u8]) -> Option<i64> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text else { return None };
    let [century, year, month, day] = pairs([y0, y1, y2, y3, m0, m1, d0, d1])?;
    let year = i16::from(century) * 100 + i16::from(year);
    let place = ((year - NEAR_YEARS.start) as usize).wrapping_mul(12).wrapping_add((month - 1) as usize);
    match MONTH_STARTS.get(place..place.wrapping_add(2)).filter(|_| (1..=12).contains(&month)) {
        Some(&[first, next]) => {
            Some(first + i32::from(day) - 1).filter(|days| (first..next).contains(days)).map(i64::from)
        }
        _ => Date::new(year, month, day).ok().map(days),
    }
}

/// Four numbers of two digits each.
#[inline]
fn pairs(digits: [u8; 8]) -> Option<[i8; 4]> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let digits = u64::from_le_bytes(digits) ^ (EACH * u64::from(b'0'));
    let are_digits = (digits.wrapping_add(EACH * (0x80 - 10)) | digits) & (EACH * 0x80) == 0;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    are_digits.then(|| [0, 16, 32, 48].map(|shift| (pairs >> shift) as i8))
}

/// Reads an ISO 8601 date, with or without a time. A time with an offset becomes what clocks in `zone` showed.
#[inline]
pub(crate) fn parse_timestamp(text: &[u8], zone: &TimeZone) -> Option<i64> {
    let plain = || {
        let (day, clock) = text.split_at_checked("YYYY-MM-DD".len())?;
        let seconds = match *clock {
            [] => 0,
            [b' ' | b'T', h0, h1, b':', m0, m1, b':', s0, s1] => {
                let [hour, minute, second, _] = pairs([h0, h1, m0, m1, s0, s1, b'0', b'0'])?.map(i64::from);
                (hour < 24 && minute < 60 && second < 60).then_some((hour * 60 + minute) * 60 + second)?
            }
            _ => return None,
        };
        Some(parse_plain_date(day)? * DAY_MICROS + seconds * SECOND_MICROS)
    };
    plain().or_else(|| parse_other_timestamp(text.trim_ascii(), zone))
}

/// Whether it is a time with an offset, and so names one moment in every zone.
pub(crate) fn has_offset(text: &[u8]) -> bool {
    parse_timestamp(text, &TimeZone::UTC) != parse_timestamp(text, &TimeZone::fixed(jiff::tz::offset(1)))
}

fn parse_other_timestamp(text: &[u8], zone: &TimeZone) -> Option<i64> {
    // With the year in full and first, day and month cannot be mistaken.
    if !matches!(text, [b'0'..=b'9', _, _, b'0'..=b'9', b'-', ..]) {
        return None;
    }
    let text = str::from_utf8(text).ok()?;
    let joined = || {
        Pieces::parse(&text.replace(" UTC", "Z").replace(" +", "+").replace(" -", "-"))
            .map(Pieces::into_owned)
    };
    let Ok(pieces) = Pieces::parse(text).or_else(|_| joined()) else {
        // Hive takes fields of one digit.
        let patterns = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S%.f"];
        return patterns.into_iter().find_map(|pattern| DateTime::strptime(pattern, text).ok()).map(micros);
    };
    let written = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    match pieces.to_numeric_offset() {
        Some(offset) => Some(micros(zone.to_datetime(offset.to_timestamp(written).ok()?))),
        None => Some(micros(written)),
    }
}

/// A name of the IANA database, or an offset such as `+05:30` or `GMT+8`.
pub(crate) fn parse_zone(name: &str) -> Option<TimeZone> {
    let offset = name.trim_start_matches("GMT").trim_start_matches("UTC");
    let sign = match offset.as_bytes() {
        [] | b"Z" => return (!name.is_empty()).then_some(TimeZone::UTC),
        [b'+', ..] => 1,
        [b'-', ..] => -1,
        _ => return TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()),
    };
    let (hours, minutes) = offset[1..].split_once(':').unwrap_or((&offset[1..], "0"));
    let [hours, minutes] = [hours.parse::<u8>().ok()?, minutes.parse().ok()?].map(i32::from);
    Offset::from_seconds(sign * (hours * 60 + minutes) * 60).ok().map(TimeZone::fixed)
}

/// A unit of time. Months differ in length, so units made of months are kept apart from the fixed ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Micros(i64),
    Months(i64),
}

impl Unit {
    pub const WEEK: Self = Self::Micros(7 * DAY_MICROS);

    /// Takes the plural too, and Hive's short names for `TRUNC`.
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_lowercase();
        Some(match name.strip_suffix('s').unwrap_or(&name) {
            "microsecond" => Self::Micros(1),
            "millisecond" => Self::Micros(1000),
            "second" | "sec" => Self::Micros(SECOND_MICROS),
            "minute" | "min" => Self::Micros(60 * SECOND_MICROS),
            "hour" => Self::Micros(3600 * SECOND_MICROS),
            "day" | "dd" => Self::Micros(DAY_MICROS),
            "week" => Self::WEEK,
            "month" | "mon" | "mm" => Self::Months(1),
            "quarter" | "q" => Self::Months(3),
            "year" | "yyyy" | "yy" => Self::Months(12),
            "decade" => Self::Months(120),
            _ => return None,
        })
    }

    pub fn interval(self) -> i128 {
        match self {
            Self::Micros(micros) => interval(0, micros),
            Self::Months(months) => interval(months, 0),
        }
    }
}

/// Multiplies an interval by `factor`. A fraction of a month becomes days, at 30 to the month.
pub(crate) fn scaled_interval(length: i128, factor: f64) -> Option<i128> {
    const MOST: f64 = i64::MAX as f64;
    let (months, micros) = interval_parts(length);
    let months = months as f64 * factor;
    let micros = (micros as f64).mul_add(factor, months.fract() * MONTH_MICROS as f64).round();
    (months.abs() < f64::from(i32::MAX) && micros.abs() < MOST)
        .then(|| interval(months as i64, micros as i64))
}

/// `None` if the months or the microseconds overflow.
pub(crate) fn interval_sum(left: i128, right: i128) -> Option<i128> {
    let (left, right) = (interval_parts(left), interval_parts(right));
    Some(interval(i32::try_from(left.0.checked_add(right.0)?).ok()?.into(), left.1.checked_add(right.1)?))
}

/// An interval's length in microseconds, with months of 30 days.
#[inline]
pub(crate) fn interval_length(interval: i128) -> i128 {
    let (months, micros) = interval_parts(interval);
    i128::from(months) * i128::from(MONTH_MICROS) + i128::from(micros)
}

/// Reads counts with their units and a clock's time, as in `1 year 3 days 04:05:06`.
pub(crate) fn parse_interval(text: &str) -> Option<i128> {
    let (mut words, mut total) = (text.split_whitespace(), None);
    while let Some(word) = words.next() {
        let mut add = |count: f64, unit: Unit| {
            total = Some(interval_sum(total.unwrap_or(0), scaled_interval(unit.interval(), count)?)?);
            Some(())
        };
        if !word.contains(':') {
            add(word.parse().ok()?, Unit::parse(words.next()?)?)?;
            continue;
        }
        let (sign, clock) = word.strip_prefix('-').map_or((1.0, word), |clock| (-1.0, clock));
        for (count, seconds) in clock.splitn(3, ':').zip([3600, 60, 1]) {
            add(sign * count.parse::<f64>().ok()?, Unit::Micros(seconds * SECOND_MICROS))?;
        }
    }
    total
}

/// A timestamp some months and microseconds later. A day that the new month lacks becomes its last.
#[inline]
pub(crate) fn shifted(timestamp: i64, interval: i128) -> Option<i64> {
    let start = match interval_parts(interval) {
        (0, _) => timestamp,
        (months, _) => micros(datetime(timestamp)?.checked_add(Span::new().try_months(months).ok()?).ok()?),
    };
    start.checked_add(interval_parts(interval).1).filter(|end| DAYS.contains(&end.div_euclid(DAY_MICROS)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::{damaged_text, randoms};

    #[test]
    fn the_fast_readers_agree_with_the_calendar() {
        assert_eq!([*DAYS.start(), *DAYS.end()], [days(Date::ZERO), days(Date::MAX)]);
        assert!(
            (days(Date::MIN)..=days(Date::MAX)).step_by(61).all(|count| date(count).map(days) == Some(count))
        );
        for mut random in randoms(20_000) {
            let mut text = *b"2024-02-28 23:50:59";
            for _ in 0..random.usize(1..4) {
                text[random.usize(..text.len())] = random.choice(*b"0123456789012/:a\xFF").unwrap();
            }
            let day = Pieces::parse(&text[..10]).ok().filter(|_| text[4] == b'-');
            assert_eq!(parse_plain_date(&text[..10]), day.map(|pieces| days(pieces.date())), "{text:?}");
            let zone = TimeZone::UTC;
            assert_eq!(parse_timestamp(&text, &zone), parse_other_timestamp(&text, &zone), "{text:?}");
        }
    }

    #[test]
    fn printed_times_come_back_and_damaged_ones_give_a_time_or_none() {
        for mut random in randoms(3000) {
            let moment = random.i64((DAYS.start() + 2) * DAY_MICROS..(DAYS.end() - 2) * DAY_MICROS);
            let (hours, minutes) = (random.i64(-14..15), random.i64(0..60));
            let zone = format!("{hours:+03}:{minutes:02}");
            let offset = (hours * 60 + if hours < 0 { -minutes } else { minutes }) * 60;
            assert_eq!(
                parse_zone(&zone),
                Some(TimeZone::fixed(Offset::from_seconds(offset as i32).unwrap()))
            );
            let time = format!("{}{zone}", datetime(moment).unwrap());
            assert_eq!(
                parse_timestamp(time.as_bytes(), &TimeZone::UTC),
                Some(moment - offset * SECOND_MICROS)
            );
            let length = format!("{hours} months 00:{minutes}:01");
            assert_eq!(parse_interval(&length), Some(interval(hours, (minutes * 60 + 1) * SECOND_MICROS)));

            let [zone, time, length] =
                [zone, time, length].map(|text| damaged_text(&mut random, &text, b"09-+:. TZe\xC3"));
            let time = parse_timestamp(time.as_bytes(), &parse_zone(&zone).unwrap_or(TimeZone::UTC));
            assert!(time.is_none_or(|micros| datetime(micros).is_some()));
            let later = parse_interval(&length).and_then(|length| shifted(moment, length));
            assert!(later.is_none_or(|micros| datetime(micros).is_some()));
        }
    }
}
