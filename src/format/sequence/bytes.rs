//! The constants of the layout, and reads of exact lengths that tell when the file is cut short.

use std::io::{self, BufRead, Read};

use anyhow::{Result, ensure};

pub(super) const CUT_SHORT: &str = "the SequenceFile is cut short: unexpected end of file";
pub(super) const DAMAGED: &str = "the SequenceFile is damaged";
/// Stands in the place of a record's length before a marker.
pub(super) const SYNC_ESCAPE: [u8; 4] = [0xff; 4];
pub(super) const MARKER_BYTES: usize = 16;

pub(super) fn read_array<const N: usize>(source: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    match source.read_exact(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => anyhow::bail!(CUT_SHORT),
        outcome => Ok(outcome.map(|()| bytes)?),
    }
}

/// Replaces `out` by the next `len` bytes. It grows only as they arrive.
pub(super) fn read_bytes(source: &mut impl BufRead, len: usize, out: &mut Vec<u8>) -> Result<()> {
    out.clear();
    while out.len() < len {
        let bytes = source.fill_buf()?;
        ensure!(!bytes.is_empty(), CUT_SHORT);
        let count = bytes.len().min(len - out.len());
        out.extend_from_slice(&bytes[..count]);
        source.consume(count);
    }
    Ok(())
}
