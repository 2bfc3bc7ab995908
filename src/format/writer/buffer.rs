//! A thread's buffer of encoded records, which waits to be appended to a part.

use crate::table::Batch;

/// Encoded bytes or batches of rows. A stage uses only one of the two.
#[derive(Default)]
pub(crate) struct Buffer {
    pub bytes: Vec<u8>,
    /// For a format that lays out its file by columns.
    pub batches: Vec<Batch>,
}

impl Buffer {
    /// The memory that its batches keep, from number `first` on.
    pub fn batch_bytes(&self, first: usize) -> usize {
        let columns = self.batches[first..].iter().flat_map(|batch| batch.columns.iter().flatten());
        columns.map(|column| column.bytes()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty() && self.batches.is_empty()
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.batches.clear();
    }
}
