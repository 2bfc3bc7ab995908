//! The socket over which `mr` and the JVM exchange messages.
//!
//! A frame is its kind in one byte, its content's length, and the content. A frame of records holds, for each, its
//! partition, its key's length, its value's length, the key and the value, as Hadoop serialises them. Numbers have 32
//! bits, little-endian. `mr`'s messages are words with NUL between them, and the JVM's are JSON.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use crate::api::Cancel;

pub(super) const RECORDS: u8 = b'R';
/// How many more bytes of its split a task has read, in digits.
pub(super) const PROGRESS: u8 = b'P';
const MESSAGE: u8 = b'M';
/// The last record was sent. From a task it also says that the task has succeeded.
pub(super) const END: u8 = b'E';
pub(super) const FAILED: u8 = b'F';
/// In place of a key's length: the key is that of the record before.
pub(super) const SAME_KEY: u32 = u32::MAX;
pub(super) const RECORD_HEADER_BYTES: usize = 12;
/// How often a thread that waits for the JVM checks whether its task has been cancelled.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Debug, thiserror::Error)]
#[error("the JVM ended while the job ran: a task called Runtime.halt, or the JVM crashed or was killed")]
pub(super) struct Closed;

pub(super) struct Channel {
    stream: UnixStream,
    cancel: Cancel,
    received: Vec<u8>,
}

impl Channel {
    pub fn connect(socket: &Path, cancel: Cancel) -> io::Result<Self> {
        let stream = UnixStream::connect(socket)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        Ok(Self { stream, cancel, received: Vec::new() })
    }

    pub fn send(&mut self, kind: u8, content: &[u8]) -> Result<()> {
        let [a, b, c, d] = u32::try_from(content.len())?.to_le_bytes();
        for bytes in [&[kind, a, b, c, d], content] {
            transfer(bytes.len(), &self.cancel, |done| (&self.stream).write(&bytes[done..]))?;
        }
        Ok(())
    }

    pub fn tell(&mut self, words: &[&str]) -> Result<()> {
        self.send(
            MESSAGE,
            words.iter().map(|word| word.replace('\0', " ")).collect::<Vec<_>>().join("\0").as_bytes(),
        )
    }

    /// The next frame's kind and content.
    pub fn receive(&mut self) -> Result<(u8, &[u8])> {
        let mut header = [0; 5];
        transfer(header.len(), &self.cancel, |done| (&self.stream).read(&mut header[done..]))?;
        let [kind, len @ ..] = header;
        self.received.resize(u32::from_le_bytes(len) as usize, 0);
        transfer(self.received.len(), &self.cancel, |done| (&self.stream).read(&mut self.received[done..]))?;
        Ok((kind, &self.received))
    }

    pub fn hear<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_slice(self.receive()?.1).context("the JVM's message is garbled")
    }
}

/// Repeats `step`, which is told how many bytes are done, until all are.
fn transfer(len: usize, cancel: &Cancel, mut step: impl FnMut(usize) -> io::Result<usize>) -> Result<()> {
    let mut done = 0;
    while done < len {
        cancel.check()?;
        match step(done) {
            Ok(count @ 1..) => done += count,
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            _ => return Err(Closed.into()),
        }
    }
    Ok(())
}

/// Takes the first record off a frame, as its partition, key and value.
#[inline]
pub(super) fn next_record<'a>(frame: &mut &'a [u8]) -> Option<(u32, &'a [u8], &'a [u8])> {
    let (header, rest) = frame.split_first_chunk::<RECORD_HEADER_BYTES>()?;
    let (fields, _) = header.as_chunks();
    let [partition, key_len, value_len] = [0, 1, 2].map(|field| u32::from_le_bytes(fields[field]));
    let (key, rest) = rest.split_at_checked(key_len as usize)?;
    let (value, rest) = rest.split_at_checked(value_len as usize)?;
    *frame = rest;
    Some((partition, key, value))
}
