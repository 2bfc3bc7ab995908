//! Suggests what an unknown name in a query was meant to be.

use super::expr::list;

/// A message lists no more columns than this.
const MOST_LISTED: usize = 40;

/// The end of an error about an unknown name: "did you mean", or a list of the `known` names.
pub(super) fn advice<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let mut known: Vec<_> = known.into_iter().collect();
    known.dedup();
    let letters = |name: &str| {
        name.to_lowercase()
            .chars()
            .filter(|character| character.is_alphanumeric())
            .take(100)
            .collect::<String>()
    };
    let typed = letters(typed);
    let slips = known.iter().map(|name| (strsim::osa_distance(&typed, &letters(name)), name));
    let spelled =
        |name: &str| match name.chars().all(|character| character.is_alphanumeric() || character == '_') {
            true => name.to_owned(),
            false => format!("\"{}\"", name.escape_debug()),
        };
    match slips.min_by_key(|(slips, _)| *slips) {
        None => String::new(),
        Some((slips, name)) if slips <= typed.len().div_ceil(4).min(typed.len() / 2) => {
            format!(": did you mean {}?", spelled(name))
        }
        Some(_) => {
            let more = if known.len() > MOST_LISTED { ", …" } else { "" };
            format!(". There are: {}{more}", list(known.iter().take(MOST_LISTED).map(|name| spelled(name))))
        }
    }
}
