//! The summaries of the flights that were late. It has no reducers.

use mr::{Config, Context, Definition, Job, Key, Mapper, Result, Text, TextOutput};

use crate::flight::Field::{ArrDelay, DepDelay};
use crate::flight::{DATE_FORMAT, Flight, Flights};
use crate::select::{FIELDS, summarise};

pub const JOB: Definition = Definition::new(
    "where",
    "Summarise the flights that left or came late\n\n\
     Writes the row of select, then ,O (left late), ,D (came late) or ,B (both). A missing delay counts as 0.",
    job,
)
.keys(&[DELAY, DATE_FORMAT]);

const DELAY: Key = Key::new("map.where.delay", "1", "The least delay that counts as late, in minutes.");

#[derive(Clone)]
struct Late {
    least_minutes: i32,
    row: Text,
}

impl Mapper<Flights> for Late {
    type Key = ();
    type Value = &'static [u8];

    // It is too large for the compiler to inline by itself, and a call for each row costs a tenth of the time.
    #[inline(always)]
    fn map(&mut self, flight: Flight, out: &mut Context<(), &[u8]>) -> Result<()> {
        let left_late = flight.amount(DepDelay)?.unwrap_or(0) >= self.least_minutes;
        let came_late = flight.amount(ArrDelay)?.unwrap_or(0) >= self.least_minutes;
        let mark = match (left_late, came_late) {
            (false, false) => return Ok(()),
            (true, false) => b",O",
            (false, true) => b",D",
            (true, true) => b",B",
        };
        summarise(&flight, &mut self.row)?;
        out.emit((), self.row.push(mark).as_bytes())
    }
}

fn job(config: &Config) -> Result<Job> {
    let late = Late { least_minutes: config.read(&DELAY)?, row: Text::new() };
    Ok(Job::map(Flights::reading(FIELDS), late).write(TextOutput))
}
