//! Hadoop's globs, on any file system: `*`, `?`, `[a-b]`, `[!a-b]`, `[^a-b]`, `{a,b}` and `\`.
//!
//! Braces may nest and hold slashes, so they are multiplied out first. What is left is matched a component at
//! a time. Unlike in Hadoop, a name that exists as it is written means itself: `a[1]` never reads `a1` instead.
//! And `**` also matches across folders that are not hidden, where Hadoop takes it for `*`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::wildcard::Wildcard;
use super::{Location, Status};
use crate::api::{Config, usage};

const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];
/// The most patterns into which a glob's braces may expand.
const MAX_ALTERNATIVES: usize = 100_000;
const MAX_ALTERNATIVE_MIB: usize = 16;

/// Something that a pattern matched.
#[derive(Clone)]
pub(crate) struct Match {
    /// Its path in the form in which the pattern was written: relative, absolute or a URI.
    pub text: String,
    pub status: Status,
}

/// All that `pattern` matches, hidden names too, each once and in order of path. It is for commands that may remove
/// what they match, so `**` takes only the links that `*` would, and goes no deeper through them.
pub(crate) fn glob(pattern: &str, config: &Config) -> Result<Vec<Match>> {
    if let Some(found) = literal(pattern, config)? {
        return Ok(vec![found]);
    }
    let mut matches = Vec::new();
    for alternative in alternatives(pattern)? {
        // A file command takes a folder whole, so for it `in/*` is already all that `in/**` can mean.
        let stem = alternative.trim_end_matches('*');
        let shallow = alternative.get(..stem.len() + 1).filter(|_| !stem.ends_with('\\'));
        matches.extend(match_components(shallow.unwrap_or(&alternative), false, config)?);
    }
    sort_and_dedup(&mut matches);
    Ok(matches)
}

pub(super) fn sort_and_dedup(matches: &mut Vec<Match>) {
    matches.sort_by(|a, b| a.status.location.cmp(&b.status.location));
    matches.dedup_by(|a, b| a.status.location == b.status.location);
}

/// Whether `text` holds any character that a glob gives a meaning to.
pub(crate) fn is_pattern(text: &str) -> bool {
    text.contains(SPECIAL)
}

/// What is there if `text` is taken as it is written.
pub(super) fn literal(text: &str, config: &Config) -> Result<Option<Match>> {
    match Location::parse(text, config).and_then(|location| location.status()) {
        // A list or a pattern may be too long for a name, or no path at all.
        Err(_) if is_pattern(text) || text.contains(',') => Ok(None),
        status => Ok(status?.map(|status| Match { text: text.into(), status })),
    }
}

/// Cuts `text` at the commas that are outside braces.
pub(crate) fn split_at_commas(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut start = 0;
    for (index, _, _) in punctuation(text).filter(|&(_, mark, depth)| mark == ',' && depth == 0) {
        items.push(&text[start..index]);
        start = index + 1;
    }
    items.push(&text[start..]);
    items
}

/// The patterns without braces that `pattern` stands for.
pub(super) fn alternatives(pattern: &str) -> Result<BTreeSet<String>> {
    let mut done = BTreeSet::new();
    let mut pending = vec![pattern.to_owned()];
    let (mut made, mut bytes) = (0, 0);
    while let Some(text) = pending.pop() {
        let outermost = |wanted| punctuation(&text).find(|&(_, mark, depth)| mark == wanted && depth == 0);
        let (Some((open, ..)), Some((close, ..))) = (outermost('{'), outermost('}')) else {
            done.insert(text);
            continue;
        };
        for choice in split_at_commas(&text[open + 1..close]) {
            let alternative = format!("{}{choice}{}", &text[..open], &text[close + 1..]);
            made += 1;
            bytes += alternative.len();
            if made > MAX_ALTERNATIVES || bytes > MAX_ALTERNATIVE_MIB << 20 {
                bail!(usage!(
                    "the braces in {pattern} make more than {MAX_ALTERNATIVES} patterns, or {MAX_ALTERNATIVE_MIB} MiB of them"
                ));
            }
            pending.push(alternative);
        }
    }
    Ok(done)
}

/// Each comma and brace that is not escaped, with its offset and the number of braces around it.
fn punctuation(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut depth, mut escaped) = (0, false);
    text.char_indices().filter_map(move |(index, mark)| {
        match mark {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            ',' => return Some((index, mark, depth)),
            '{' => {
                depth += 1;
                return Some((index, mark, depth - 1));
            }
            '}' if depth > 0 => {
                depth -= 1;
                return Some((index, mark, depth));
            }
            _ => {}
        }
        None
    })
}

/// All that a pattern without braces matches. For a job, `**` follows links, and no wildcard matches a folder of
/// uncommitted files.
pub(super) fn match_components(pattern: &str, for_job: bool, config: &Config) -> Result<Vec<Match>> {
    let Some(special) = pattern.find(SPECIAL) else {
        return Ok(literal(pattern, config)?.into_iter().collect());
    };
    let (base, rest) = pattern.split_at(pattern[..special].rfind('/').map_or(0, |slash| slash + 1));
    let start = Location::parse(if base.is_empty() { "." } else { base }, config)?.status()?;
    let mut matches: Vec<_> = start.map(|status| Match { text: base.into(), status }).into_iter().collect();
    let mut components = rest.split('/').filter(|component| !component.is_empty()).peekable();
    while let Some(component) = components.next() {
        let is_any_depth = component.len() > 1 && component.bytes().all(|byte| byte == b'*');
        matches = match is_any_depth && components.peek().is_some() {
            true => with_folders_below(matches, for_job)?,
            false => match_component(matches, component, for_job)?,
        };
    }
    Ok(matches)
}

/// All that one component matches in `folders`. `**.csv` is `**/*.csv`, and `a**.csv` is `a*.csv` and `a*/**.csv`.
fn match_component(folders: Vec<Match>, component: &str, for_job: bool) -> Result<Vec<Match>> {
    let match_in_all = |folders: &[Match], component: &str| {
        let mut children = Vec::new();
        for folder in folders {
            if folder.status.is_dangling {
                bail!("{} is a link that leads nowhere", folder.status.location);
            } else if folder.status.is_dir {
                children.extend(match_in(folder, component)?);
            }
        }
        children.retain(|child: &Match| {
            !(for_job && child.status.is_uncommitted() && child.status.location.name() != component)
        });
        Ok(children)
    };
    let Some((head, tail)) = component.split_once("**").filter(|(head, _)| !head.ends_with('\\')) else {
        return match_in_all(&folders, component);
    };
    let tail = tail.trim_start_matches('*');
    if tail.contains("**") {
        bail!(usage!("Illegal file pattern {component}: ** may stand only once between two slashes"));
    }
    if head.is_empty() {
        return match_in_all(&with_folders_below(folders, for_job)?, &format!("*{tail}"));
    }
    let mut tops = match_in_all(&folders, &format!("{head}*"))?;
    tops.retain(|top| top.status.is_dir && !top.status.is_hidden() && (for_job || !top.status.is_link));
    let mut matches = match_in_all(&folders, component)?;
    matches.extend(match_in_all(&with_folders_below(tops, for_job)?, &format!("*{tail}"))?);
    sort_and_dedup(&mut matches);
    Ok(matches)
}

/// `tops`, and the folders at any depth in them, each once.
fn with_folders_below(tops: Vec<Match>, for_job: bool) -> Result<Vec<Match>> {
    let (mut all, mut pending) = (Vec::new(), Vec::from_iter(tops.into_iter().map(|top| (top, true))));
    while let Some((folder, is_top)) = pending.pop() {
        if folder.status.is_dir && (for_job || is_top || !folder.status.is_link) {
            folder.status.refuse_loop()?;
            // A link with no extension may have led to a folder, which a job must not miss in silence.
            let is_lost =
                |entry: &Status| for_job && entry.is_dangling && !entry.location.name().contains('.');
            let is_wanted = |entry: &Status| {
                (entry.is_dir || is_lost(entry))
                    && !entry.is_hidden()
                    && (for_job || is_top || !entry.is_link)
            };
            let entries = folder.status.location.list()?.into_iter().filter(is_wanted);
            pending.extend(entries.map(|entry| (folder.child(entry), false)));
        }
        all.push(folder);
    }
    sort_and_dedup(&mut all);
    Ok(all)
}

impl Match {
    fn child(&self, status: Status) -> Self {
        self.child_called(status.location.name().into_owned(), status)
    }

    fn child_called(&self, name: impl std::fmt::Display, status: Status) -> Self {
        let slash = if self.text.is_empty() || self.text.ends_with('/') { "" } else { "/" };
        Self { text: format!("{}{slash}{name}", self.text), status }
    }
}

fn match_in(folder: &Match, component: &str) -> Result<Vec<Match>> {
    // A stray file named `*.csv` must not hide the others.
    if !component.contains(['*', '?']) {
        let as_written = folder.status.location.join(component).status()?;
        if as_written.is_some() || !is_pattern(component) {
            return Ok(as_written.map(|status| folder.child_called(component, status)).into_iter().collect());
        }
    }
    let wildcard = Wildcard::new(component)?;
    let entries = folder.status.location.list()?.into_iter();
    Ok(entries
        .filter(|entry| wildcard.matches(&entry.location.name()))
        .map(|entry| folder.child(entry))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::{damaged_text, pick, randoms};

    /// A pattern, and all that it stands for.
    fn braces(random: &mut fastrand::Rng, depth: u32) -> (String, BTreeSet<String>) {
        let start = pick(random, ["", "a", "é/", "\\,", "\\{", "\\}"]);
        if depth == 0 || random.u8(..3) == 0 {
            return (start.into(), [start.into()].into());
        }
        let (choices, middles): (Vec<_>, Vec<_>) =
            (0..random.usize(1..4)).map(|_| braces(random, depth - 1)).unzip();
        let (rest, ends) = braces(random, depth - 1);
        let all = middles
            .iter()
            .flatten()
            .flat_map(|middle| ends.iter().map(move |end| format!("{start}{middle}{end}")));
        (format!("{start}{{{}}}{rest}", choices.join(",")), all.collect())
    }

    #[test]
    fn braces_are_multiplied_out_and_damaged_ones_lose_no_text() {
        for mut random in randoms(1000) {
            let (pattern, all) = braces(&mut random, 2);
            assert_eq!(alternatives(&pattern).unwrap(), all, "{pattern}");
            let pattern = damaged_text(&mut random, &pattern, b"{},\\");
            assert_eq!(split_at_commas(&pattern).join(","), pattern);
            assert!(alternatives(&pattern).ok().is_none_or(|all| !all.is_empty()), "{pattern}");
        }
    }
}
