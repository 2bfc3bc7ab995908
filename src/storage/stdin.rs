//! The standard input, as a file that a job or a command reads.

use std::io::{self, Read};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Access, access, tell};

/// Fails if it is closed, and waits if whoever started `mr` left it non-blocking.
pub(crate) struct Stdin;

impl Read for Stdin {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        crate::os::expect_stdin()?;
        loop {
            match io::stdin().read(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let _ = poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], None);
                }
                outcome => return outcome,
            }
        }
    }
}

fn is_named_by(path: &Path) -> bool {
    ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"].iter().any(|name| path == *name)
}

/// Whether `path` names it, and only [`Stdin`] reads it rightly. To open the path would rewind a file that the caller
/// has read from, and would fail on a socket or on another user's pipe.
pub(super) fn is_stream_at(path: &Path) -> bool {
    is_named_by(path) && !(tell(io::stdin()) == Ok(0) && access(path, Access::READ_OK).is_ok())
}

/// Fails if `path` names it, and it is closed.
pub(super) fn refuse_closed(path: &Path) -> io::Result<()> {
    if is_named_by(path) { crate::os::expect_stdin() } else { Ok(()) }
}
