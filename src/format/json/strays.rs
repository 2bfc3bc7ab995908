//! Notices a file that is not of its table, such as a manifest beside the data. Samples may never reach it, so
//! each file's first record is looked at.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use super::records::check;
use super::syntax::{Source, SyntaxError};

/// Files that begin in more ways than this have no usual keys to stray from.
const MOST_KINDS: usize = 64;

/// By the keys of a first record, in lower case: the place and path of the first file that has them.
#[derive(Default)]
pub(super) struct FirstRecords(Mutex<BTreeMap<BTreeSet<String>, (usize, String)>>);

impl FirstRecords {
    pub fn add(&self, place: usize, path: String, head: &[u8]) {
        let source = Source { bytes: head, is_multiline: true };
        let mut keys = BTreeSet::new();
        // The keys before a cut or a fault will do. The task that reads the file tells of the fault.
        let _ = gather_keys(source, &mut keys);
        let mut kinds = self.0.lock().expect("no holder panics");
        if !keys.is_empty() && kinds.len() <= MOST_KINDS {
            let file = (place, path);
            let first = kinds.entry(keys).or_insert_with(|| file.clone());
            *first = file.min(first.clone());
        }
    }

    pub fn warning(&self) -> Option<String> {
        let kinds = self.0.lock().expect("no holder panics");
        if kinds.len() > MOST_KINDS {
            return None;
        }
        let others = |own| kinds.iter().filter(move |(keys, _)| *keys != own);
        let (keys, (_, stray)) =
            kinds.iter().find(|(own, _)| others(*own).all(|(keys, _)| keys.is_disjoint(own)))?;
        let (_, other) = others(keys).map(|(_, file)| file).min()?;
        Some(format!(
            "the first records of {stray} and {other} share no key: if they are not of one table, name its files \
             with a glob"
        ))
    }
}

fn gather_keys(source: Source, keys: &mut BTreeSet<String>) -> Result<(), SyntaxError> {
    let start = source.space(0);
    let start = if source.byte(start) == b'[' { source.space(start + 1) } else { start };
    if source.byte(start) == b'{' {
        let mut gap = source.gap(start, true)?;
        while let Some(key) = gap.key {
            keys.insert(source.key(key).to_lowercase());
            gap = source.gap(check(source, gap.end)?, false)?;
        }
    }
    Ok(())
}
