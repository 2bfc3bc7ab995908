//! Finds the rows below a header that may be headers too: units, an underline, or the start of another table.

use super::head::HeadRow;

/// Surveys and data loggers put two or three rows of labels, units and types below the names.
const MOST_UNIT_ROWS: usize = 3;
const UNITS_WARNING: &str = "the row below the header was read as data, but may hold units or more names: \
    if so, remove it or filter it out, and if not, set mr.csv.header=true";
const SECOND_HEADER_WARNING: &str = "a row was read as data, but looks like a header: \
    set mr.csv.header to its line if the table begins there, or to true if it is data. \
    A second table needs a file of its own";

/// Their places among the `rows` of data, with their warnings.
pub(super) fn find(header: &HeadRow, rows: &[HeadRow]) -> Vec<(usize, &'static str)> {
    let are_units = |(units, below): (&[HeadRow], _)| units.iter().all(|row| row.may_be_units(below));
    let has_units = rows.first().is_some_and(HeadRow::is_underline)
        || (1..=MOST_UNIT_ROWS).filter_map(|count| rows.split_at_checked(count)).any(are_units);
    let second = second_header(header, rows).or_else(|| below_preamble(header, rows));
    let second = second.filter(|&row| row > 0 || !has_units);
    let units = has_units.then_some((0, UNITS_WARNING));
    units.into_iter().chain(second.map(|row| (row, SECOND_HEADER_WARNING))).collect()
}

/// The first of `rows` that has an empty line above it, and reads as the header of those below.
fn second_header(header: &HeadRow, rows: &[HeadRow]) -> Option<usize> {
    let follows_gap =
        |at: usize| rows[at].span.start > at.checked_sub(1).map_or(header, |at| &rows[at]).span.end;
    let gaps: Vec<_> = (0..rows.len()).filter(|&at| follows_gap(at)).collect();
    // Some files have an empty line after every row.
    gaps.iter().copied().filter(|_| 2 * gaps.len() <= rows.len()).enumerate().find_map(|(number, at)| {
        let end = gaps.get(number + 1).copied().unwrap_or(rows.len());
        (rows[at].line != header.line && rows[at].heads_numbers(&rows[at + 1..end])).then_some(at)
    })
}

/// The row that reads as the header, where the `header` and the rows between are shorter, as `Account,Checking,` is.
fn below_preamble(header: &HeadRow, rows: &[HeadRow]) -> Option<usize> {
    let at = rows.iter().position(|row| !row.has_empty_end()).filter(|_| header.has_empty_end())?;
    rows[at].heads_numbers(&rows[at + 1..]).then_some(at)
}
