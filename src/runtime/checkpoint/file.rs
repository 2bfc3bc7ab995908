//! The files of a checkpoint. Each appears whole or not at all, and ends in the CRC-32 of its name and its content.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use anyhow::{Context, Result, ensure};
use flate2::{Crc, CrcReader, CrcWriter};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::storage::{Location, Status};

/// The suffix of a file that is still being written.
pub(super) const UNFINISHED: &str = ".unfinished";
const BUFFER_BYTES: usize = 256 << 10;
const CRC_BYTES: u64 = 4;

/// Writes `head` as a line of JSON, and then what `body` writes.
pub(super) fn write(
    file: &Location,
    head: &impl Serialize,
    body: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let unfinished = file.parent().context("it is in a folder")?.join(format!("{}{UNFINISHED}", file.name()));
    let mut sink = unfinished.create()?;
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, CrcWriter::new(&mut sink));
    serde_json::to_writer(&mut out, head)?;
    out.write_all(b"\n")?;
    body(&mut out)?;
    out.flush()?;
    let checksum = checksum(file, out.get_ref().crc());
    drop(out);
    sink.write_all(&checksum)?;
    sink.close()?;
    unfinished.rename_over(file)
}

/// Gives the head, and a reader of the body.
pub(super) fn read<T: DeserializeOwned>(file: &Location) -> Result<(T, impl BufRead + Send + use<T>)> {
    let (mut input, mut line) = (BufReader::with_capacity(BUFFER_BYTES, file.open(0)?), Vec::new());
    input.read_until(b'\n', &mut line)?;
    Ok((serde_json::from_slice(&line).with_context(|| format!("cannot read {file}"))?, input))
}

pub(super) fn check(file: &Status) -> Result<()> {
    let mut content = CrcReader::new(file.location.open(0)?.take(file.len.saturating_sub(CRC_BYTES)));
    io::copy(&mut BufReader::with_capacity(BUFFER_BYTES, &mut content), &mut io::sink())?;
    let (expected, mut stored) = (checksum(&file.location, content.crc()), Vec::new());
    content.into_inner().into_inner().read_to_end(&mut stored)?;
    ensure!(stored == expected, "the checksum of {} does not hold", file.location);
    Ok(())
}

fn checksum(file: &Location, content: &Crc) -> [u8; CRC_BYTES as usize] {
    (content.sum() ^ crc32fast::hash(file.name().as_bytes())).to_le_bytes()
}
