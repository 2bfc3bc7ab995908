//! Ranges and groups of keys, in terms of their bytes.

use std::sync::Arc;

/// Gives the length of the prefix of a key that identifies its group. No group's prefix may be a prefix of another's.
pub(crate) type GroupLen = Arc<dyn Fn(&[u8]) -> usize + Send + Sync>;

/// The keys in `from..until`. A group of keys never straddles either end.
#[derive(Clone, Copy, Default)]
pub(crate) struct KeyRange<'a> {
    pub(super) from: &'a [u8],
    pub(super) until: Option<&'a [u8]>,
}

impl KeyRange<'_> {
    /// How many leading bytes all its keys share.
    pub(super) fn shared_len(self) -> usize {
        self.from.iter().zip(self.until.unwrap_or_default()).take_while(|(from, until)| from == until).count()
    }
}
