//! Formats users' data and counts for the messages of `--trace` and `--verify`.

use bstr::ByteSlice;

/// Escapes users' text so that it takes one line and has no terminal control characters.
pub(super) fn readable(text: impl AsRef<[u8]>) -> String {
    let mut shown = String::new();
    for char in text.as_ref().chars() {
        match char.is_control() && char != '\t' {
            true => shown.extend(char.escape_default()),
            false => shown.push(char),
        }
    }
    shown
}

/// `1 record` or `2 records`.
pub(super) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
