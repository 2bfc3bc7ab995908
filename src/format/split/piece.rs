//! The piece of a split's bytes that a record reader works on at a time.

/// Bytes that start with a record.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    pub bytes: &'a [u8],
    /// Records that start before this index belong to the split. It is at most the length of `bytes`.
    pub owned: usize,
    /// Whether the file ends with these bytes.
    pub is_last: bool,
    /// Where they start in the file, if it is plain or read from the top.
    pub offset: u64,
}
