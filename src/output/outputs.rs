//! Buffers one thread's records for a task's part and its named outputs.
//!
//! What is `inline(always)` here runs for each record, inside the task's loop.

use anyhow::{Context, Result};
use foldhash::HashMap;

use super::files::Files;
use super::writing::WriteOptions;
use crate::api::Writable;
use crate::api::{Notice, Task};
use crate::format::writer::Buffer;
use crate::storage::Location;
use crate::table::Batch;

/// Large enough to make a write cheap, and small enough to be copied from the cache.
const FLUSH_BYTES: usize = 256 << 10;
/// What a named output's buffer costs beyond its content.
const NAMED_OVERHEAD_BYTES: usize = 128;

/// Is called with each record as it is written: the name of its named output, if it has one, and its bytes.
type Listener = Box<dyn FnMut(Option<&str>, &[u8]) -> Result<()>>;

pub(crate) struct Outputs<'a> {
    files: &'a Files<'a>,
    turn: usize,
    part: Buffer,
    named: HashMap<String, Buffer>,
    /// What the named outputs and the part's batches hold.
    other_bytes: usize,
    /// How much is buffered when the next flush is tried.
    due_bytes: usize,
    /// How much may be buffered before the thread waits for its turn.
    hold_bytes: usize,
    /// How many records the part was given.
    pub records: u64,
    /// Whether the part is wanted for its records alone, with no header and in no format of the job's own.
    pub is_bare: bool,
    listener: Option<Listener>,
}

impl<'a> Outputs<'a> {
    /// What the buffers take if the thread never has to wait for its turn.
    pub const LEAST_BYTES: usize = 2 * FLUSH_BYTES;

    pub fn new(files: &'a Files<'a>, turn: usize, hold_bytes: usize) -> Self {
        let (part, named, is_bare, listener) = Default::default();
        Self {
            files,
            turn,
            part,
            named,
            other_bytes: 0,
            due_bytes: FLUSH_BYTES,
            hold_bytes,
            records: 0,
            is_bare,
            listener,
        }
    }

    /// Calls `hear` for each record. That is done by flushing after every record, so jobs with no listener pay
    /// nothing for it.
    pub fn listen(&mut self, hear: impl FnMut(Option<&str>, &[u8]) -> Result<()> + 'static) {
        self.listener = Some(Box::new(hear));
        self.due_bytes = 0;
    }

    /// Whether there is a listener, so that each record should be written as soon as it is made.
    pub fn has_listener(&self) -> bool {
        self.listener.is_some()
    }

    #[inline]
    pub fn writing(&self) -> &'a WriteOptions {
        self.files.writing
    }

    /// Gives the listener the part's header, which does not pass through the buffers.
    #[cfg(feature = "sql")]
    pub fn announce_header(&mut self) -> Result<()> {
        match &mut self.listener {
            Some(hear) if self.turn == 0 => hear(None, self.files.writing.header()),
            _ => Ok(()),
        }
    }

    /// Where named outputs go, unless they are dropped.
    pub fn named_folder(&self) -> Option<&'a Location> {
        self.files.named_folder()
    }

    /// Moves the files that another program wrote from `from` to `to`. They are removed there if the attempt fails.
    pub fn adopt_all(&self, from: &Location, to: &Location) -> Result<()> {
        for entry in from.list()? {
            let target = to.join(entry.location.file_name().unwrap_or_default());
            if entry.is_dir && !entry.is_link {
                target.create_folder()?;
                self.adopt_all(&entry.location, &target)?;
            } else {
                self.files.adopt(&entry.location, target).with_context(|| {
                    format!(
                        "cannot add the file {} to the output, where each needs a name of its own",
                        entry.location.name()
                    )
                })?;
            }
        }
        Ok(())
    }

    /// Gives the part another name than the usual one. Nothing may have been written yet.
    pub fn name_part(&mut self, name: String) -> Result<()> {
        self.files.name_part(name)
    }

    /// Adds a record to the part, in the format that the settings name.
    #[inline(always)]
    pub fn emit(&mut self, key: &impl Writable, value: &impl Writable) -> Result<()> {
        self.files.writing.encode(key, value, &mut self.part.bytes)?;
        self.records += 1;
        self.flush_if_due()
    }

    /// Adds rows to the part. They have the columns of the stage's schema.
    pub fn write_batch(&mut self, batch: &Batch) -> Result<()> {
        match batch.len {
            0 => return Ok(()),
            2.. if self.listener.is_some() => {
                return (0..batch.len).try_for_each(|row| self.write_batch(&batch.slice(row, row + 1)));
            }
            _ => {}
        }
        let held = self.part.batches.len();
        self.files.writing.encode_batch(batch, &mut self.part)?;
        self.other_bytes += self.part.batch_bytes(held);
        self.records += batch.len as u64;
        self.flush_if_due()
    }

    /// Writes a whole part in a `folder` below the task's own, without waiting for a turn.
    pub fn write_in(&mut self, folder: &str, write: impl FnOnce(&mut Outputs) -> Result<()>) -> Result<()> {
        let files = self.files.below(folder)?;
        let mut outputs = Outputs::new(&files, 0, 0);
        let outcome = write(&mut outputs).and_then(|()| Ok((outputs.finish()?, files.close()?)));
        let (records, written) = outcome.inspect_err(|_| self.files.absorb(files.abandon()))?;
        self.files.absorb(written);
        self.records += records;
        Ok(())
    }

    /// Adds the bytes that `append` writes to the part, and counts them as `records` records. If it fails, none of
    /// its bytes stay.
    #[inline(always)]
    pub fn write(&mut self, records: u64, append: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let len = self.part.bytes.len();
        append(&mut self.part.bytes).inspect_err(|_| self.part.bytes.truncate(len))?;
        self.records += records;
        self.flush_if_due()
    }

    /// Adds a line to a named output.
    pub fn emit_to(&mut self, name: &str, key: &impl Writable, value: &impl Writable) -> Result<()> {
        let buffer = match self.named.get_mut(name) {
            Some(buffer) => buffer,
            None => {
                self.files.check_name(name)?;
                self.other_bytes += name.len() + NAMED_OVERHEAD_BYTES;
                self.named.entry(name.to_owned()).or_default()
            }
        };
        let len = buffer.bytes.len();
        self.files.writing.encode_line(key, value, &mut buffer.bytes);
        self.other_bytes += buffer.bytes.len() - len;
        self.flush_if_due()
    }

    #[inline]
    fn flush_if_due(&mut self) -> Result<()> {
        if self.part.bytes.len() + self.other_bytes < self.due_bytes { Ok(()) } else { self.try_flush() }
    }

    #[inline(never)]
    fn try_flush(&mut self) -> Result<()> {
        let held_bytes = self.part.bytes.len() + self.other_bytes;
        if held_bytes < self.hold_bytes && !self.files.is_at(self.turn) {
            self.due_bytes = held_bytes + FLUSH_BYTES;
            return Ok(());
        }
        self.flush(false)
    }

    fn flush(&mut self, ends_turn: bool) -> Result<()> {
        let named = self.named.iter().map(|(name, records)| (name.as_str(), records));
        if let Some(hear) = &mut self.listener {
            hear(None, &self.part.bytes)?;
            named.clone().try_for_each(|(name, records)| hear(Some(name), &records.bytes))?;
        }
        if self.is_bare {
            self.files.omit_header();
        }
        self.files.write(self.turn, ends_turn, &self.part, named)?;
        self.part.clear();
        self.named.clear();
        (self.other_bytes, self.due_bytes) = (0, if self.listener.is_some() { 0 } else { FLUSH_BYTES });
        Ok(())
    }

    /// Flushes the current key range's records, and starts on the range with this `turn`.
    pub fn move_to(&mut self, turn: usize) -> Result<()> {
        self.flush(true)?;
        self.turn = turn;
        Ok(())
    }

    /// Tells `task` what the format has to say of the records so far.
    pub fn warn(&self, task: &Task) {
        self.writing().take_warning().into_iter().for_each(|warning| task.notify(Notice::Warning(warning)));
    }

    /// Writes out the rest, and gives how many records the part was given.
    pub fn finish(mut self) -> Result<u64> {
        self.flush(true).map(|()| self.records)
    }
}
