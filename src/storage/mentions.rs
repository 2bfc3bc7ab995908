//! The files that a setting or a script seems to name, as a table to join or a list of stop words is named.

use super::Location;

/// The files of this machine whose path is all of `text`, or a word of it.
pub(crate) fn files_named_in(text: &str) -> Vec<Location> {
    let words = text.split(|char: char| char.is_whitespace() || ",=\"'()<>;\0".contains(char)).chain([text]);
    let places = words.map(|path| Location::local(path.trim().trim_start_matches("file:")));
    places.filter(|place| place.path().is_file()).collect()
}
