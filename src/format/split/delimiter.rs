//! What ends a line: LF, CRLF and a lone CR, or bytes of the user's choice.

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem::Finder;
use memchr::{memchr2, memrchr2};

#[derive(Clone)]
pub(crate) enum Delimiter {
    LineEnds,
    Custom(Arc<Finder<'static>>),
}

impl Delimiter {
    /// Empty `bytes` mean the usual line ends: LF, CRLF and CR.
    pub fn new(bytes: &[u8]) -> Self {
        match bytes {
            [] => Self::LineEnds,
            _ => Self::Custom(Arc::new(Finder::new(bytes).into_owned())),
        }
    }

    /// Whether two occurrences can overlap, as in `\n\n\n`. Only a reader that started at the top of
    /// the file knows which of them counts.
    pub fn overlaps_itself(&self) -> bool {
        let Self::Custom(finder) = self else { return false };
        let bytes = finder.needle();
        (1..bytes.len()).any(|shift| bytes.starts_with(&bytes[shift..]))
    }

    /// How far past a split's end its last record may start: a split finds only the delimiters
    /// that begin inside it, and the LF of a CRLF is a line end by itself.
    pub fn reach(&self) -> usize {
        match self {
            Self::LineEnds => 1,
            Self::Custom(finder) => finder.needle().len(),
        }
    }

    /// The first delimiter in `bytes`. A CR at their end counts only if `is_last`, as an LF may follow.
    #[inline]
    pub fn find(&self, bytes: &[u8], is_last: bool) -> Option<Range<usize>> {
        match self {
            Self::LineEnds => {
                let at = memchr2(b'\n', b'\r', bytes)?;
                match (bytes[at], bytes.get(at + 1)) {
                    (b'\r', Some(b'\n')) => Some(at..at + 2),
                    (b'\r', None) if !is_last => None,
                    _ => Some(at..at + 1),
                }
            }
            Self::Custom(finder) => finder.find(bytes).map(|at| at..at + finder.needle().len()),
        }
    }
}

/// The length of the whole lines at the start of `bytes`, which more bytes follow.
pub(crate) fn whole_lines_len(bytes: &[u8]) -> usize {
    let sure = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    memrchr2(b'\n', b'\r', sure).map_or(0, |at| at + 1)
}

/// How many line ends `bytes` hold.
pub(crate) fn count_line_ends(bytes: &[u8]) -> u64 {
    let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}
