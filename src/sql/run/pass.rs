//! One stage of a query, as the runtime runs it.
//!
//! A mapper passes batches of its input through operators, and into one kind of shuffle. The reducer turns
//! the shuffle's groups into batches again, and passes them through operators of its own.

use anyhow::Result;

use super::bucketed::Grouped;
use super::context::{GROUPED_COPIES, Limits, MOST_BATCH_BYTES, OperatorContext, Sink, allow_rows};
use super::destination::Destination;
use super::operator::{Operator, Pipeline};
use super::shuffle::Shuffle;
use super::stored;
use crate::api::{Config, Task};
use crate::format::{Cutting, SplitPolicy, Stop};
use crate::output::Outputs;
use crate::runtime::{Inspector, Program, Ranges, Reducers, Splits, StageInput, StageProperties, key};
use crate::shuffle::{Collector, GroupLen};
use crate::sql::table::Scan;
use crate::sql::width;
use crate::storage::Status;
use crate::table::Layout;

/// So many keep the cores busy to the end of the map phase.
const SPLITS_PER_CORE: u64 = 4;

pub(in crate::sql) struct Pass {
    pub inputs: Vec<Input>,
    pub reducer: Option<Reducer>,
    pub destination: Destination,
    pub limits: Limits,
    /// Whether its parts become those of the result, one for one.
    pub has_shown_parts: bool,
    /// What the compiler wants to be told again once it has run.
    pub memo: Option<String>,
}

pub(in crate::sql) struct Input {
    pub origin: Origin,
    pub operators: Vec<Operator>,
    /// Which side of a join in the reducer it is of.
    pub side: usize,
}

pub(in crate::sql) enum Origin {
    Table(Scan),
    /// The rows that an earlier stage stored.
    Stage(usize, Layout),
}

pub(in crate::sql) struct Reducer {
    pub shuffle: Shuffle,
    pub operators: Vec<Operator>,
}

impl Input {
    /// Tells a table's scan what its first operators read of nested columns.
    pub fn narrow_structs(&mut self) {
        let Origin::Table(scan) = &mut self.origin else { return };
        let (mut exprs, mut tested, mut passed_on) = (Vec::new(), Vec::<usize>::new(), scan.layout.clone());
        for operator in &self.operators {
            match operator {
                Operator::Filter(condition, kept) => {
                    exprs.push(condition);
                    passed_on.clone_from(kept);
                }
                Operator::KeyFilter(_, columns) => tested.extend(columns),
                Operator::Project(projection) => {
                    exprs.extend(projection.iter().flatten());
                    passed_on.clear();
                    break;
                }
                _ => break,
            }
        }
        scan.want_members(&exprs, |index| {
            tested.contains(&index) || passed_on.get(index).is_some_and(Option::is_some)
        });
    }

    pub fn source(&self) -> StageInput {
        match &self.origin {
            Origin::Table(scan) => scan.table.source(),
            Origin::Stage(number, _) => StageInput::Stage(*number),
        }
    }
}

impl Reducer {
    /// Whether one reducer must see all rows, in order.
    pub fn is_single(&self) -> bool {
        self.shuffle.is_whole()
            || self.operators.iter().any(|operator| matches!(operator, Operator::Limit { .. }))
    }
}

impl Pass {
    pub fn new(
        inputs: Vec<Input>,
        reducer: Option<Reducer>,
        destination: Destination,
        limits: Limits,
    ) -> Self {
        Self { inputs, reducer, destination, limits, has_shown_parts: false, memo: None }
    }

    pub fn operators(&self) -> impl Iterator<Item = &Operator> {
        let reducer = self.reducer.iter().flat_map(|reducer| &reducer.operators);
        self.inputs.iter().flat_map(|input| &input.operators).chain(reducer)
    }

    /// Whether its tasks keep what they load of earlier stages, for as long as it lasts.
    pub fn loads_stored_rows(&self) -> bool {
        self.operators().any(|operator| matches!(operator, Operator::Join(_) | Operator::KeyFilter(..)))
    }

    fn shuffle(&self) -> Option<&Shuffle> {
        self.reducer.as_ref().map(|reducer| &reducer.shuffle)
    }

    /// The most columns that any of its steps holds.
    fn columns(&self) -> usize {
        let count = |layout: &Layout| layout.iter().flatten().count();
        let read = self.inputs.iter().map(|input| match &input.origin {
            Origin::Table(scan) => count(&scan.layout),
            Origin::Stage(_, layout) => count(layout),
        });
        let computed = self.operators().map(|operator| match operator {
            Operator::Project(exprs) => exprs.iter().flatten().count(),
            _ => 0,
        });
        let written = match &self.destination {
            Destination::LaterStage(layout) => count(layout),
            Destination::User(fields, _) => fields.len(),
        };
        read.chain(computed).fold(written.max(self.state_width()), usize::max)
    }

    /// What its aggregates' states weigh, in columns of a table. Three of theirs were measured to take as much as one.
    pub fn state_width(&self) -> usize {
        self.shuffle()
            .and_then(Shuffle::aggregation)
            .map_or(0, |aggregation| aggregation.state_types().len() / 3)
    }

    /// The longest row that may leave its mappers, by how many copies of one the stage was measured to hold.
    fn most_row_bytes(&self) -> usize {
        let joins = self.operators().any(|operator| matches!(operator, Operator::Join(_)));
        let copies = match self.shuffle() {
            _ if joins => None,
            None => Some(5),
            Some(Shuffle::Sort(_)) => Some(7),
            Some(shuffle) => shuffle.aggregation().map(|_| GROUPED_COPIES),
        };
        copies.map_or(self.limits.row_bytes(), |copies| self.limits.copied_row_bytes(copies))
    }

    fn context<'a>(&self, task: &'a Task) -> OperatorContext<'a> {
        OperatorContext { task, limits: self.limits }
    }

    fn read(&self, task: &Task, splits: &mut Splits, sink: Sink) -> Result<()> {
        let input = &self.inputs[splits.source()];
        let mut pipeline = Pipeline::new(&input.operators, self.context(task));
        splits.read(task, |split| {
            let is_observed = split.is_observed();
            let mut each = |batch| {
                pipeline.push(batch, sink)?;
                if is_observed { pipeline.flush(sink) } else { Ok(()) }
            };
            match &input.origin {
                Origin::Table(scan) => scan.read(split, &mut each),
                Origin::Stage(_, layout) => stored::read_split(split, layout, &mut each),
            }
        })?;
        pipeline.flush(sink)
    }
}

impl Program for Pass {
    fn properties(&self, config: &Config) -> Result<StageProperties> {
        let mut properties = StageProperties { reducers: Reducers::Fixed(0), ..StageProperties::default() };
        properties.shared_bytes = super::operator::shared_bytes(self.operators()) as usize;
        properties.width = width::bytes(self.columns());
        let (map_tables, reduce_tables) = self.shuffle().map_or((0, 0), Shuffle::tables);
        let Limits { value_bytes, table_bytes, .. } = self.limits;
        properties.map.memory_bytes = MOST_BATCH_BYTES / 2 + value_bytes + map_tables * table_bytes;
        properties.reduce.memory_bytes = MOST_BATCH_BYTES / 2 + value_bytes + reduce_tables * table_bytes;
        properties.reduce.memory_bytes += self.shuffle().map_or(0, Shuffle::cursor_bytes);
        self.destination.declare(&mut properties);
        properties.has_hidden_parts = !self.has_shown_parts;
        let Some(reducer) = &self.reducer else { return Ok(properties) };
        let is_single = reducer.is_single();
        let is_one = is_single || config.get(key::REDUCES)? == Some(0u32);
        properties.reducers = if is_one { Reducers::Fixed(1) } else { Reducers::Any };
        properties.is_stateless = !is_single;
        properties.total_order = reducer.shuffle.is_ordered();
        properties.needs_input_order = !matches!(&reducer.shuffle, Shuffle::Sorted(Grouped::Aggregate(aggregate)) if aggregate.is_exact());
        if let Shuffle::Sort(sorting) = &reducer.shuffle {
            properties.limit = sorting.top.filter(|_| sorting.keys.slots.is_empty());
        }
        Ok(properties)
    }

    fn narrow(&self, source: usize, files: &mut Vec<Status>) -> SplitPolicy {
        if let Origin::Table(scan) = &self.inputs[source].origin {
            // With no reducer, only a map task writes a part, and so the header or the schema.
            scan.prune(files, self.reducer.is_none());
        }
        let combines = self.shuffle().is_some_and(Shuffle::combines);
        SplitPolicy {
            is_dense: matches!(self.inputs[source].origin, Origin::Stage(..)),
            few_splits: combines.then_some(SPLITS_PER_CORE * self.limits.cores),
            ..SplitPolicy::default()
        }
    }

    fn inspector(&self, source: usize, _: &mut Task) -> Result<Inspector<'_>> {
        // Where stored frames end depends on the threads, which must not change what each part holds.
        let cutting =
            if self.reducer.is_some() || !self.has_shown_parts { Cutting::AtLines } else { Cutting::Never };
        Ok(match &self.inputs[source].origin {
            Origin::Table(scan) => Box::new(|file| scan.inspect(file)),
            Origin::Stage(..) => Box::new(move |file| {
                file.read_as_stored();
                Ok(cutting)
            }),
        })
    }

    fn prepare(&self, threads: usize) -> Result<()> {
        self.operators().try_for_each(|operator| match operator {
            Operator::Join(join) => join.prepare(threads),
            _ => Ok(()),
        })
    }

    fn map(
        &self,
        task: &mut Task,
        splits: &mut Splits,
        collector: Option<&mut Collector>,
        outputs: &mut Outputs,
    ) -> Result<()> {
        // A trace shows what each row gives, and a sample may end at any row.
        let (is_eager, own) = (splits.observer.is_some() || splits.is_sample, task.fork());
        let most_row_bytes = self.most_row_bytes();
        let (Some(shuffle), Some(collector)) = (self.shuffle(), collector) else {
            let mut delivery = self.destination.begin(outputs, own.config(), self.limits)?;
            self.read(&own, splits, &mut |batch| {
                allow_rows(&batch, most_row_bytes)?;
                delivery.write(batch, outputs)?;
                if is_eager { delivery.flush(outputs, &mut task.counters) } else { Ok(()) }
            })?;
            return delivery.flush(outputs, &mut task.counters);
        };
        let mut emitter = shuffle.emitter(self.inputs[splits.source()].side, self.context(task));
        self.read(task, splits, &mut |batch| {
            allow_rows(&batch, most_row_bytes)?;
            emitter.push(&batch, collector)?;
            if is_eager { emitter.flush(collector) } else { Ok(()) }
        })?;
        emitter.flush(collector)
    }

    fn names_files(&self) -> bool {
        false
    }

    fn group_len(&self) -> Option<GroupLen> {
        self.shuffle()?.group_len()
    }

    fn reduce(&self, task: &mut Task, ranges: &mut Ranges, outputs: &mut Outputs) -> Result<()> {
        let reducer = self.reducer.as_ref().expect("a stage with no reducer has no reduce task");
        let own = task.fork();
        let mut pipeline = Pipeline::new(&reducer.operators, self.context(&own));
        let mut delivery = self.destination.begin(outputs, own.config(), self.limits)?;
        while let Some(groups) = ranges.next(outputs)? {
            let sink = &mut |batch| pipeline.push(batch, &mut |batch| delivery.write(batch, outputs));
            let outcome = reducer.shuffle.reduce(groups, self.context(&own), sink);
            outcome.or_else(|error| if error.is::<Stop>() { Ok(()) } else { Err(error) })?;
            pipeline.flush(&mut |batch| delivery.write(batch, outputs))?;
            delivery.flush(outputs, &mut task.counters)?;
        }
        Ok(())
    }

    fn show_key(&self, key: &[u8]) -> String {
        self.shuffle().map(|shuffle| shuffle.show_key(key)).unwrap_or_default()
    }

    fn show_value(&self, value: &[u8]) -> String {
        self.shuffle().map(|shuffle| shuffle.show_value(value)).unwrap_or_default()
    }

    fn show_records(&self, written: &[u8]) -> Option<Vec<String>> {
        let Destination::LaterStage(layout) = &self.destination else { return None };
        Some(stored::show_frames(written, layout))
    }
}
