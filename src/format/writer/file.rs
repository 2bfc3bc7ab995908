//! One file of the output.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;

use super::buffer::Buffer;
use crate::codec::Encoder;
use crate::storage::{FileSink, Location, WriteAt};

/// Takes buffers of whole records, in order.
pub(crate) trait PartWriter: Send {
    fn append(&mut self, records: &Buffer) -> Result<()>;

    /// Gives the file's length.
    fn close(self: Box<Self>) -> Result<u64>;
}

/// A new file. One that does not stay open is opened again for each write, so any number can be written.
pub(crate) struct PartFile {
    location: Location,
    sink: Option<Box<dyn FileSink>>,
    len: u64,
}

impl PartFile {
    pub fn create(location: &Location, stays_open: bool) -> Result<Self> {
        let mut sink = Some(location.create()?);
        sink.take_if(|_| !stays_open).map_or(Ok(()), FileSink::close)?;
        Ok(Self { location: location.clone(), sink, len: 0 })
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// How many bytes have been written.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn positional(&self) -> Option<Arc<dyn WriteAt>> {
        self.sink.as_ref()?.positional()
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        if let Some(sink) = &mut self.sink {
            return Ok(sink.write_all(bytes)?);
        }
        let mut sink = self.location.append()?;
        sink.write_all(bytes)?;
        sink.close()
    }

    /// Gives the file's length.
    pub fn finish(mut self) -> Result<u64> {
        self.sink.take().map_or(Ok(()), FileSink::close).map(|()| self.len())
    }
}

impl Write for PartFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.put(bytes).map(|()| bytes.len()).map_err(|error| io::Error::other(format!("{error:#}")))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl PartWriter for PartFile {
    fn append(&mut self, records: &Buffer) -> Result<()> {
        self.put(&records.bytes)
    }

    fn close(self: Box<Self>) -> Result<u64> {
        self.finish()
    }
}

impl PartWriter for Encoder<PartFile> {
    fn append(&mut self, records: &Buffer) -> Result<()> {
        Ok(self.write_all(&records.bytes)?)
    }

    fn close(self: Box<Self>) -> Result<u64> {
        self.finish()?.finish()
    }
}
