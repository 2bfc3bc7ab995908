//! How much memory an open split needs for its buffers.

use super::read_ahead;

/// A buffer of this size stays in the second-level cache between the read and the mapper.
pub(super) const BUFFER_BYTES: usize = 256 << 10;
pub(crate) const LEAST_BYTES: usize = 2 * BUFFER_BYTES;
/// A larger buffer does not make reading any faster.
pub(super) const BEST_BYTES: usize = 8 << 20;
/// The least for a compressed file, not counting its decompressor.
pub(super) const DECOMPRESSING_BYTES: usize = LEAST_BYTES + read_ahead::MEMORY_BYTES;
