//! The `.NAME.crc` that Hadoop keeps beside a file on the machine, and checks on every read.
//!
//! It holds `crc\0`, the length of a chunk, and each chunk's CRC-32, all as 32 big-endian bits.

use std::io::{BufReader, BufWriter, Read, Write};

use anyhow::Result;

use super::{Location, Status};

const MAGIC: &[u8; 4] = b"crc\0";
const CHUNK_BYTES: u32 = 512;

/// Removes the checksums of a file that has changed or gone. Hadoop would take the new bytes for damage.
pub(crate) fn forget(file: &Location) -> Result<()> {
    // A name too long for a companion has none.
    match beside(file).and_then(|sums| sums.status().ok()?) {
        Some(sums) if sums.len > 0 && is_checksum(&sums) => sums.location.remove(false),
        _ => Ok(()),
    }
}

/// Whether this is such a file, and not a user's own with a name like it.
pub(crate) fn is_checksum(file: &Status) -> bool {
    let (name, mut magic) = (file.location.name(), [0; MAGIC.len()]);
    let is_named = file.location.is_on_machine() && name.starts_with('.') && name.ends_with(".crc");
    is_named
        && !file.is_dir
        && (file.len == 0
            || file.location.open(0).is_ok_and(|mut sums| sums.read_exact(&mut magic).is_ok())
                && magic == *MAGIC)
}

/// What to say of a part whose checksums are those of a longer file. Only their number is looked at.
pub(super) fn cut_warning(part: &Status) -> Option<String> {
    let sums =
        beside(&part.location).filter(|_| part.location.name().starts_with("part-"))?.status().ok()??;
    let mut head = [[0; MAGIC.len()]; 2];
    sums.location.open(0).ok()?.read_exact(head.as_flattened_mut()).ok()?;
    let (chunk_bytes, chunks) = (u64::from(u32::from_be_bytes(head[1])), (sums.len / 4).checked_sub(2)?);
    (head[0] == *MAGIC && chunk_bytes > 0 && part.len.div_ceil(chunk_bytes) < chunks).then(|| {
        format!(
            "{} is shorter than Hadoop wrote it: if it was edited and not cut, remove {}",
            part.location, sums.location
        )
    })
}

/// Writes the checksums of a file that has none.
pub(crate) fn write(file: &Location) -> Result<()> {
    let Some(sums) = beside(file) else { return Ok(()) };
    let (mut source, mut sink) = (BufReader::new(file.open(0)?), sums.create()?);
    let (mut out, mut chunk) = (BufWriter::new(&mut sink), Vec::new());
    out.write_all(&[*MAGIC, CHUNK_BYTES.to_be_bytes()].concat())?;
    while source.by_ref().take(CHUNK_BYTES.into()).read_to_end(&mut chunk)? > 0 {
        out.write_all(&crc32fast::hash(&chunk).to_be_bytes())?;
        chunk.clear();
    }
    out.flush()?;
    drop(out);
    sink.close()
}

fn beside(file: &Location) -> Option<Location> {
    file.local_path()?;
    Some(file.parent()?.join(format!(".{}.crc", file.name())))
}
