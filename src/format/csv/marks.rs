//! Tells from a file's first rows whether a point or a comma is its decimal mark, and whether that is in doubt.

use bstr::ByteSlice;

use super::cell::{Cell, Fields};
use super::head::HeadRow;
use super::{header, number};
use crate::table::DecimalMark;

/// The decimal mark, if the columns of numbers with commas in them have only one reading.
pub(super) fn decimal_mark(rows: &[HeadRow], separator: u8) -> Option<DecimalMark> {
    let numbers = || rows.iter().flat_map(|row| row.fields().cells()).filter(|cell| cell.is_number());
    let has_comma = |cell: &Cell| cell.text().contains(&b',');
    let has_point = |cell: &Cell| cell.text().contains(&b'.');
    if !rows.iter().any(|row| row.fields().cells().any(|cell| has_comma(&cell) && cell.is_number())) {
        return (separator == b';' && has_only_points_between_thousands(rows)).then_some(DecimalMark::Comma);
    }
    // By itself, `1,5` may be a list. Among semicolons and with no point about, it is not.
    let trusts_commas = separator == b';' && !numbers().any(|cell| has_point(&cell));
    // No list and no thousands are written as `0,125` or `1,05`.
    let is_fraction = |cell: &Cell| match cell.text().trim_start_with(|sign| sign == '-').split_once_str(",")
    {
        Some(([b'0', _, ..], _)) => false,
        Some((whole, fraction)) => fraction.len() > 1 && (whole == b"0" || fraction.starts_with(b"0")),
        None => false,
    };
    let is_shown = |position, mark, other| {
        let is_value = |cell: &Cell| !cell.is_missing() && !header::is_placeholder(cell.text());
        let column = || rows.iter().map(move |row| row.fields().cell(position)).filter(is_value);
        column().any(|cell| {
            has_comma(&cell)
                && (mark == DecimalMark::Point || trusts_commas || has_point(&cell) || is_fraction(&cell))
        }) && column().all(|cell| number::fits(cell.text(), mark))
            && !column().all(|cell| number::fits(cell.text(), other))
    };
    let width = rows.iter().map(HeadRow::width).max()?;
    let marks = [(DecimalMark::Point, DecimalMark::Comma), (DecimalMark::Comma, DecimalMark::Point)];
    let shown = marks.into_iter().find(|&(mark, other)| (0..width).any(|at| is_shown(at, mark, other)));
    // `1.50` in one column settles `68,527` in another, unless semicolons speak for commas.
    let has_fraction = || {
        rows.iter()
            .flat_map(|row| row.fields().cells())
            .any(|cell| needs_mark(cell, DecimalMark::Point, DecimalMark::Comma))
    };
    let mark = shown
        .map(|(mark, _)| mark)
        .or_else(|| (separator != b';' && has_fraction()).then_some(DecimalMark::Point))?;
    numbers().all(|cell| number::fits(cell.text(), mark)).then_some(mark)
}

/// Whether there are numbers with points, and each column of them has one such as `1.234.567`. With a third point,
/// it may be an address.
fn has_only_points_between_thousands(rows: &[HeadRow]) -> bool {
    let column =
        |position| rows.iter().map(move |row| row.fields().cell(position)).filter(|cell| !cell.is_missing());
    let has_points =
        |&position: &usize| column(position).any(|cell| cell.is_number() && cell.text().contains(&b'.'));
    let has_millions = |position| {
        column(position).any(|cell| cell.text().split_str(".").count() == 3)
            && column(position).all(|cell| number::fits(cell.text(), DecimalMark::Comma))
    };
    let mut pointed = (0..rows.first().map_or(0, HeadRow::width)).filter(has_points).peekable();
    pointed.peek().is_some() && pointed.all(has_millions)
}

fn bare_amount(cell: Cell<'_>) -> &[u8] {
    cell.text().trim_with(|char| "€$£% ".contains(char))
}

/// Whether it is a number or an amount with `mark` for its decimal mark, and none with the `other`.
fn needs_mark(cell: Cell, mark: DecimalMark, other: DecimalMark) -> bool {
    let text = bare_amount(cell);
    let has_sign = text.contains(&b'.') || mark == DecimalMark::Comma && text.contains(&b',');
    has_sign && number::fits(text, mark) && !number::fits(text, other)
}

/// Whether a point may stand between thousands: beside a column such as `5,25 €` or `1.250.000`, or where
/// `1.200` keeps its zeros and `950` has none.
pub(super) fn doubts_points(rows: &[Fields]) -> bool {
    let has_both = |position| {
        let any = |test: fn(&[u8]) -> bool| rows.iter().any(|row| test(row.cell(position).text()));
        any(|text| text.ends_with(b"0") && number::is_grouped(text, b'.'))
            && any(|text| matches!(text, [b'1'..=b'9', ..]) && text.iter().all(u8::is_ascii_digit))
    };
    let needs_commas = |position| {
        let column = || rows.iter().map(move |row| row.cell(position)).filter(|cell| !cell.is_missing());
        column().any(|cell| needs_mark(cell, DecimalMark::Comma, DecimalMark::Point))
            && column().all(|cell| number::fits(bare_amount(cell), DecimalMark::Comma))
    };
    (0..rows.first().map_or(0, |row| row.len())).any(|position| has_both(position) || needs_commas(position))
}

/// Whether `1.250` among semicolons is likelier a fraction: a number such as `9.99` is there too, and none has a comma.
pub(super) fn leans_to_points(rows: &[HeadRow]) -> bool {
    let numbers = || rows.iter().flat_map(|row| row.fields().cells()).filter(|cell| cell.is_number());
    numbers().any(|cell| number::is_grouped(cell.text(), b'.'))
        && numbers().any(|cell| needs_mark(cell, DecimalMark::Point, DecimalMark::Comma))
        && !numbers().any(|cell| cell.text().contains(&b','))
}
