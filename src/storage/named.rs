//! Puts a file's name into the errors of its readers and writers, which pass through code that does not know it.

use std::io::{self, Read, Write};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{FileSink, Location, WriteAt};

pub(super) struct WithLocation<T> {
    pub inner: T,
    pub location: Location,
}

impl<T> WithLocation<T> {
    fn failure(&self, verb: &str, error: &io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot {verb} {}: {error}", self.location))
    }
}

impl<T: Read> Read for WithLocation<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).map_err(|error| self.failure("read", &error))
    }
}

impl<T: Write> Write for WithLocation<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).map_err(|error| self.failure("write", &error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush().map_err(|error| self.failure("write", &error))
    }
}

impl FileSink for WithLocation<Box<dyn FileSink>> {
    fn close(self: Box<Self>) -> Result<()> {
        self.inner.close().with_context(|| format!("cannot write {}", self.location))
    }

    fn positional(&self) -> Option<Arc<dyn WriteAt>> {
        Some(Arc::new(WithLocation { inner: self.inner.positional()?, location: self.location.clone() }))
    }
}

impl WriteAt for WithLocation<Arc<dyn WriteAt>> {
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.inner.write_all_at(bytes, offset).map_err(|error| self.failure("write", &error))
    }
}
