//! The files of one task: its part, and its named outputs.
//!
//! Several threads may each make a key range of one part. They take turns, in the order of the ranges. Where
//! the file can be written at any offset, a turn only claims a place in it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};

use super::writing::{GOOD_NAME, WriteOptions, is_good_name};
use crate::api::Cancelled;
use crate::format::writer::{Buffer, PartFile, PartWriter};
use crate::parallel::lock;
use crate::storage::{Location, ScratchFolder, WriteAt};

/// Named outputs past these are opened for each write, and are compressed and sent last, so that a task
/// needs few descriptors and buffers.
const OPEN_NAMED_FILES: usize = 4;
/// For a larger write the kernel would take huge pages, and not the small ones that runs have just given back.
const WRITE_BYTES: usize = 256 << 10;

/// Where a task's files go, and what they are called.
#[derive(Clone)]
pub(crate) struct Placement {
    /// The folder of the task's part. `None` if the task has none, as when its records are shuffled.
    pub part_folder: Option<Location>,
    /// `None` drops what is written to named outputs.
    pub named_folder: Option<Location>,
    /// What follows a name: `-r-00000`.
    pub suffix: String,
    /// Whether a part with no bytes is left out.
    pub is_lazy: bool,
    /// How many threads may compress the part.
    pub threads: usize,
}

pub(crate) struct Files<'a> {
    pub(super) writing: &'a WriteOptions,
    placement: Placement,
    state: Mutex<State>,
    /// Changed under the lock, but read without it, as that is held while a part encodes its batches.
    turn: AtomicUsize,
    turned: Condvar,
}

#[derive(Default)]
struct State {
    is_abandoned: bool,
    part_name: Option<String>,
    omits_header: bool,
    part: Option<Part>,
    named: BTreeMap<String, Box<dyn PartWriter>>,
    scratch: Option<ScratchFolder>,
    created: Written,
}

struct Part {
    location: Location,
    writer: Box<dyn PartWriter>,
    positional: Option<Arc<dyn WriteAt>>,
    /// How much of the file was claimed for positional writes.
    claimed_bytes: u64,
}

/// The files that a task made.
#[derive(Default)]
pub(crate) struct Written {
    pub bytes: u64,
    pub files: Vec<Location>,
}

impl Written {
    /// Takes back an attempt.
    pub fn remove(self) -> Result<()> {
        // A named output may not have been sent yet.
        self.files.iter().try_for_each(|file| file.status()?.map_or(Ok(()), |_| file.remove(false)))
    }
}

impl<'a> Files<'a> {
    pub fn new(writing: &'a WriteOptions, placement: Placement) -> Self {
        Self {
            writing,
            placement,
            state: Mutex::default(),
            turn: AtomicUsize::new(0),
            turned: Condvar::new(),
        }
    }

    /// A thread that panicked here has failed the job, so what it left is only ever removed.
    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(super) fn name_part(&self, name: String) -> Result<()> {
        ensure!(is_good_name(&name), "the output format's file name {name:?} is not {GOOD_NAME}");
        self.lock().part_name = Some(name);
        Ok(())
    }

    pub(super) fn check_name(&self, name: &str) -> Result<()> {
        ensure!(is_good_name(name), "the named output {name:?} is not {GOOD_NAME}");
        ensure!(name != self.writing.basename, "an output cannot be named {name:?}: the parts are");
        Ok(())
    }

    pub(super) fn named_folder(&self) -> Option<&Location> {
        self.placement.named_folder.as_ref()
    }

    pub(super) fn adopt(&self, file: &Location, target: Location) -> Result<()> {
        file.rename_new(&target)?;
        self.lock().created.files.push(target);
        Ok(())
    }

    pub(super) fn omit_header(&self) {
        self.lock().omits_header = true;
    }

    /// The files of the same task in a folder below its own.
    pub(super) fn below(&self, folder: &str) -> Result<Self> {
        let part_folder = self.placement.part_folder.as_ref().map(|own| own.join(folder));
        part_folder.iter().try_for_each(Location::create_folder)?;
        Ok(Self::new(self.writing, Placement { part_folder, threads: 1, ..self.placement.clone() }))
    }

    /// Counts other files among its own.
    pub(super) fn absorb(&self, written: Written) {
        let created = &mut self.lock().created;
        created.bytes += written.bytes;
        created.files.extend(written.files);
    }

    pub(super) fn is_at(&self, turn: usize) -> bool {
        self.turn.load(SeqCst) == turn
    }

    /// Waits for `turn`, and writes. With `ends_turn` the next one begins.
    pub(super) fn write<'b>(
        &self,
        turn: usize,
        ends_turn: bool,
        part: &Buffer,
        named: impl Iterator<Item = (&'b str, &'b Buffer)>,
    ) -> Result<()> {
        let waits = |state: &mut State| !self.is_at(turn) && !state.is_abandoned;
        let mut state = self.turned.wait_while(self.lock(), waits).unwrap_or_else(PoisonError::into_inner);
        if state.is_abandoned {
            return Err(Cancelled.into());
        }
        for (name, records) in named {
            self.write_named(&mut state, name, records)?;
        }
        let mut claim = None;
        if !part.is_empty()
            && let Some(file) = self.part(&mut state)?
        {
            match &file.positional {
                Some(positional) => {
                    claim = Some((positional.clone(), file.claimed_bytes));
                    file.claimed_bytes += part.bytes.len() as u64;
                }
                None => file.writer.append(part)?,
            }
        }
        if ends_turn {
            self.turn.fetch_add(1, SeqCst);
            self.turned.notify_all();
        }
        drop(state);
        let Some((file, offset)) = claim else { return Ok(()) };
        let mut pieces = part.bytes.chunks(WRITE_BYTES).zip((offset..).step_by(WRITE_BYTES));
        Ok(pieces.try_for_each(|(piece, offset)| file.write_all_at(piece, offset))?)
    }

    fn part<'s>(&self, state: &'s mut State) -> Result<Option<&'s mut Part>> {
        if let (None, Some(folder)) = (&state.part, &self.placement.part_folder) {
            let usual = || format!("{}{}", self.writing.basename, self.placement.suffix);
            let name = state.part_name.clone().unwrap_or_else(usual) + &self.writing.part_extension();
            let location = place(folder, &name)?;
            let file = PartFile::create(&location, true)?;
            state.created.files.push(location.clone());
            let positional = file.positional().filter(|_| self.writing.is_verbatim());
            let mut writer = self.writing.part_writer(file, self.placement.threads);
            let header = if state.omits_header { &[] } else { self.writing.header() };
            let mut claimed_bytes = 0;
            match &positional {
                _ if header.is_empty() => {}
                Some(positional) => {
                    positional.write_all_at(header, 0)?;
                    claimed_bytes = header.len() as u64;
                }
                None => writer.append(&Buffer { bytes: header.to_vec(), ..Buffer::default() })?,
            }
            state.part = Some(Part { location, writer, positional, claimed_bytes });
        }
        Ok(state.part.as_mut())
    }

    fn write_named(&self, state: &mut State, name: &str, records: &Buffer) -> Result<()> {
        let Some(folder) = &self.placement.named_folder else { return Ok(()) };
        if !state.named.contains_key(name) {
            let file_name = format!("{name}{}{}", self.placement.suffix, self.writing.named_extension());
            let target = place(folder, &file_name)?;
            let writer = if state.named.len() < OPEN_NAMED_FILES {
                self.writing.named_writer(PartFile::create(&target, true)?)
            } else {
                let plain =
                    if folder.local_path().is_some() { target.clone() } else { self.scratch_file(state)? };
                self.writing.later_writer(PartFile::create(&plain, false)?, target.clone())
            };
            state.created.files.push(target);
            state.named.insert(name.to_owned(), writer);
        }
        state.named.get_mut(name).expect("it was just opened").append(records)
    }

    /// Where the next named output waits until it is sent.
    fn scratch_file(&self, state: &mut State) -> Result<Location> {
        let scratch = match &mut state.scratch {
            Some(scratch) => scratch,
            none => none.insert(self.writing.scratch_folder()?),
        };
        Ok(Location::local(scratch.path().join(state.named.len().to_string())))
    }

    /// Ends the files, once no thread writes any more.
    pub fn close(&self) -> Result<Written> {
        let mut state = self.lock();
        if !self.placement.is_lazy {
            self.part(&mut state)?;
        }
        if let Some(part) = state.part.take() {
            state.created.bytes += part.claimed_bytes + part.writer.close()?;
            if let Some(description) = self.writing.description().filter(|_| !state.omits_header) {
                part.location.set_description(description);
            }
        }
        for writer in std::mem::take(&mut state.named).into_values() {
            state.created.bytes += writer.close()?;
        }
        Ok(std::mem::take(&mut state.created))
    }

    /// Gives up on the files, and releases the threads that wait for a turn.
    pub fn abandon(&self) -> Written {
        let mut state = self.lock();
        let left = std::mem::replace(&mut *state, State { is_abandoned: true, ..State::default() });
        self.turned.notify_all();
        left.created
    }
}

/// The file `name` in `folder`, whose own folders are made.
fn place(folder: &Location, name: &str) -> Result<Location> {
    if let Some((subfolder, _)) = name.rsplit_once('/') {
        folder.join(subfolder).create_folder()?;
    }
    Ok(folder.join(name))
}
