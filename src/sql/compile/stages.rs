//! The stages that have been compiled so far, and the real sizes of those that have already run.

use anyhow::Result;

use super::flow::{Flow, Order};
use crate::api::{self, Config, Key};
use crate::runtime::FinishedStage;
use crate::sql::run::{Destination, Input, Limits, Pass, Size, Stored};
use crate::storage::Location;
use crate::table::Layout;

pub(in crate::sql) const JOIN_MEMORY: Key = Key::new(
    "sql.join.memory.bytes",
    "",
    "What a stage's joins in mappers may hold, if less than a quarter of the budget. With 0, joins run in reducers.",
);

pub(in crate::sql) const CORES: Key = Key::new(
    "sql.plan.cores",
    "",
    "How many cores the input of a GROUP BY is cut for, if not this machine's. It changes no result.",
);

/// The budget is divided by this for the tables of one stage's broadcast joins.
const JOINS_SHARE: u64 = 4;

pub(super) struct Stages<'a> {
    pub config: &'a Config,
    pub finished: &'a [FinishedStage],
    /// One that has run is a stand-in, which only keeps its number.
    pub passes: Vec<Pass>,
    /// The first stage that may change once the size of an earlier one is known.
    first_guess: Option<usize>,
    pub limits: Limits,
    /// What one stage's broadcast joins may hold.
    pub room_bytes: u64,
}

impl<'a> Stages<'a> {
    pub fn new(config: &'a Config, finished: &'a [FinishedStage]) -> Result<Self> {
        let budget = config.budget_bytes()?;
        let room_bytes =
            config.get_or(JOIN_MEMORY.name, api::Size(u64::MAX))?.0.min(budget as u64 / JOINS_SHARE);
        let cores =
            config.get_or(CORES.name, std::thread::available_parallelism()?.get() as u64)?.clamp(1, 1 << 16);
        Ok(Self {
            config,
            finished,
            passes: Vec::new(),
            first_guess: None,
            limits: Limits::of(budget, cores),
            room_bytes,
        })
    }

    pub fn end(&mut self, Flow { mut inputs, reducer, .. }: Flow, destination: Destination) {
        inputs.iter_mut().for_each(|input| input.narrow_structs());
        self.passes.push(Pass::new(inputs, reducer, destination, self.limits));
    }

    pub fn store(&mut self, flow: Flow, layout: &Layout) -> Result<(Stored, Order)> {
        let (stage, order) = (self.passes.len(), flow.order.clone());
        match stage < self.finished.len() {
            true => self.pass_over(stage),
            false => self.end(flow, Destination::LaterStage(layout.clone())),
        }
        Ok((self.stored(stage, layout)?, order))
    }

    /// Takes the stages up to `last` as compiled. They have run.
    pub fn pass_over(&mut self, last: usize) {
        let stand_in = || Pass::new(vec![], None, Destination::LaterStage(Layout::new()), self.limits);
        self.passes.resize_with(last + 1, stand_in);
    }

    pub fn stored(&self, stage: usize, layout: &Layout) -> Result<Stored> {
        let finished = self.finished.get(stage);
        let size = finished.map(|finished| Size { rows: finished.records, bytes: finished.bytes });
        let folder = finished.map(|finished| Location::parse(&finished.folder, self.config)).transpose()?;
        Ok(Stored { stage, layout: layout.clone(), folder, size })
    }

    /// Its size, for a choice that shapes the stages from here on.
    pub fn size_of(&mut self, stored: &Stored) -> Option<Size> {
        if stored.size.is_none() {
            self.first_guess.get_or_insert(self.passes.len());
        }
        stored.size
    }

    /// How many stages may run before the query is compiled again. That also frees what one of them has loaded.
    pub fn settled(&self) -> usize {
        let loading = self.passes.iter().position(Pass::loads_stored_rows).map(|stage| stage + 1);
        self.first_guess.into_iter().chain(loading).min().unwrap_or(usize::MAX)
    }

    /// Ends the flow's stage, and goes on with its rows in a new one.
    pub fn restart(&mut self, flow: Flow, layout: &Layout) -> Result<Flow> {
        self.store(flow, layout).map(|(stored, order)| Flow::of_stored(&stored, order))
    }

    /// Mappers that give the flow's rows, in a stage whose other joins hold so much.
    pub fn mappers(&mut self, flow: Flow, layout: &Layout, held_bytes: &mut u64) -> Result<Vec<Input>> {
        let is_crowded =
            *held_bytes > 0 && *held_bytes + flow.shared_bytes() > self.room_bytes.max(*held_bytes);
        let flow = if flow.reducer.is_some() || is_crowded { self.restart(flow, layout)? } else { flow };
        *held_bytes += flow.shared_bytes();
        Ok(flow.inputs)
    }
}
