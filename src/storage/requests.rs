//! Makes many small calls to a remote file system side by side, since each waits mostly for the network.

use crate::parallel;

const AT_ONCE: usize = 16;

/// Calls `request` for each item, in any order. After a failure no more are begun.
pub(crate) fn for_each<T: Sync, E: Send>(
    items: &[T],
    request: impl Fn(&T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    map(items, request).map(drop)
}

/// Like [`for_each`], and gives the answers in the order of the items.
pub(crate) fn map<T: Sync, A: Send, E: Send>(
    items: &[T],
    request: impl Fn(&T) -> Result<A, E> + Sync,
) -> Result<Vec<A>, E> {
    parallel::map(AT_ONCE, items, request)
}
