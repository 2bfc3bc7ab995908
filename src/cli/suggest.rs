//! "Did you mean": finds the known name that is nearest to a mistyped one.

/// A name of fewer bytes allows one slip, and a longer one two.
const LONG_NAME_BYTES: usize = 8;

/// The known name nearest to `typed`, if a slip or two of the fingers explain the difference.
/// Letter case does not count.
pub(super) fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase().replace(['_', '-'], ".");
    let most_slips = if typed.len() < LONG_NAME_BYTES { 1 } else { 2 };
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(typed.len()) <= most_slips)
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase().replace(['_', '-'], ".")), name))
        .filter(|&(slips, _)| slips <= most_slips)
        .min_by_key(|&(slips, _)| slips)
        .map(|(_, name)| name)
}
