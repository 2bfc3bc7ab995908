//! Runs a slow reader, a decompressor, on a thread of its own while the mapper works.

use std::io::{self, Cursor, Read};
use std::thread;

use crossbeam_channel::{Receiver, Sender, bounded};

const BUFFER_BYTES: usize = 256 << 10;
const BUFFERS: usize = 4;
pub(crate) const MEMORY_BYTES: usize = BUFFERS * BUFFER_BYTES;

/// The reading end. Dropping it ends the thread at its next buffer.
pub(crate) struct ReadAhead {
    current: Cursor<Vec<u8>>,
    /// An empty buffer marks the end, so that a thread that panicked is not mistaken for the end of the file.
    filled: Receiver<io::Result<Vec<u8>>>,
    emptied: Sender<Vec<u8>>,
    at_end: bool,
}

impl ReadAhead {
    pub fn spawn(mut source: Box<dyn Read + Send>) -> io::Result<Self> {
        let (send_filled, filled) = bounded(BUFFERS);
        let (emptied, receive_emptied) = bounded::<Vec<u8>>(BUFFERS);
        for _ in 1..BUFFERS {
            emptied.send(Vec::new()).expect("the receiver is here");
        }
        thread::Builder::new().name("unpack".into()).spawn(move || {
            for mut buffer in receive_emptied {
                let outcome = fill(&mut source, &mut buffer);
                let is_last = outcome.is_err() || buffer.is_empty();
                if send_filled.send(outcome.map(|()| buffer)).is_err() || is_last {
                    break;
                }
            }
        })?;
        Ok(Self { current: Cursor::default(), filled, emptied, at_end: false })
    }
}

fn fill(source: &mut dyn Read, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.clear();
    buffer.reserve_exact(BUFFER_BYTES);
    source.take(BUFFER_BYTES as u64).read_to_end(buffer).map(drop)
}

impl Read for ReadAhead {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if !self.at_end && self.current.position() == self.current.get_ref().len() as u64 {
            let next = self.filled.recv().map_err(|_| io::Error::other("its decompressor stopped"))??;
            self.at_end = next.is_empty();
            let used = std::mem::replace(&mut self.current, Cursor::new(next));
            // The thread has gone once it sent the end.
            let _ = self.emptied.send(used.into_inner());
        }
        self.current.read(out)
    }
}
