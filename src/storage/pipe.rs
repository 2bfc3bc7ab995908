//! Standard input and other pipes, and the copies that let them be read twice.

use std::io::{self, Read};
use std::path::Component;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};

use super::pipe_path::{COPIES, RELATIVE_COPIES, shown_path};
use super::{Location, ScratchFolder, Status};

/// How long a pipe that was only found in a folder may wait for a writer.
const STRAY_PIPE_WAIT: Duration = Duration::from_secs(5);

impl Status {
    /// Opening a pipe waits for its writer, and a forgotten one has none. Its thread then ends with the process.
    fn open_pipe(&self) -> Result<Box<dyn Read + Send>> {
        if !self.is_unnamed {
            return self.location.open(0);
        }
        let (pipe, (give, opened)) = (self.location.clone(), mpsc::channel());
        thread::Builder::new().spawn(move || drop(give.send(pipe.open(0)))).context(crate::os::NO_THREADS)?;
        opened.recv_timeout(STRAY_PIPE_WAIT).ok().with_context(|| {
            format!("nothing writes to the pipe {}: remove it from the folder, or name it", self.location)
        })?
    }

    /// Opens this pipe, and an empty copy of it in `folder`.
    #[cfg_attr(not(feature = "sql"), allow(dead_code))]
    pub fn copy_pipe(&self, folder: &ScratchFolder) -> Result<PipeCopy> {
        let path = self.location.path();
        let top =
            Location::local(folder.path()).join(if path.is_absolute() { COPIES } else { RELATIVE_COPIES });
        let steps = path.components().filter(|step| matches!(step, Component::Normal(_)));
        let copy = steps.fold(top, |above, step| above.join(step));
        copy.parent().iter().try_for_each(Location::create_folder)?;
        copy.write([])?;
        Ok(PipeCopy { pipe: self.open_pipe()?, copy, has_ended: false })
    }
}

/// A pipe, and the file that holds what has been read of it.
#[cfg_attr(not(feature = "sql"), allow(dead_code))]
pub(crate) struct PipeCopy {
    pipe: Box<dyn Read + Send>,
    copy: Location,
    pub has_ended: bool,
}

#[cfg_attr(not(feature = "sql"), allow(dead_code))]
impl PipeCopy {
    /// Copies up to so many more bytes, and gives the file as it is then.
    pub fn extend(&mut self, most_bytes: u64) -> Result<Status> {
        let (copy, mut sink) = (&self.copy, self.copy.append()?);
        let bytes = io::copy(&mut self.pipe.by_ref().take(most_bytes), &mut sink)
            .with_context(|| format!("cannot copy {copy}"))?;
        sink.close()?;
        self.has_ended = bytes < most_bytes;
        copy.status()?.with_context(|| format!("{copy} has gone"))
    }
}

impl Location {
    /// Whether this is a descriptor that the shell has opened, and so has no extension to tell what it holds.
    pub fn is_descriptor(&self) -> bool {
        let path = shown_path(self.path());
        self.is_on_machine()
            && ["/dev/stdin", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start))
    }
}
