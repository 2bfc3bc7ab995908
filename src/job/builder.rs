//! The builder that wires roles into a job. Its types ensure that each role takes what the one before it emits.

use super::program::{self, Format, Roles};
use super::{Combiner, Mapper, Partitioner, Reducer, combiner};
use crate::api::{Owned, Writable};
use crate::format::InputFormat;
use crate::output::{OutputFormat, Schema};
use crate::runtime::{Job, Reducers, StageInput, StageProperties};

impl Job {
    /// Begins a job with its input format and its mapper.
    pub fn map<I: InputFormat, M: Mapper<I>>(input: I, mapper: M) -> Mapped<M::Key, M::Value> {
        Mapped(Roles {
            properties: StageProperties::default(),
            inputs: vec![(StageInput::JobInput, Box::new((input, mapper)))],
            partitioner: None,
            combiner: None,
            group_fields: None,
            map_format: None,
            reduce_side: None,
            warnings: Vec::new(),
        })
    }
}

/// A job as far as its mapper, which emits keys `K` and values `V`.
#[must_use]
pub struct Mapped<K: Writable, V: Writable>(Roles<K, V>);

impl<K: Writable + 'static, V: Writable + 'static> Mapped<K, V> {
    /// Also reads `path` with a format and a mapper of its own, as Hadoop's `MultipleInputs` does.
    ///
    /// `path` is a file, a folder, a glob or a comma list. The inputs' records reach the reducer in the order in
    /// which the inputs were added, the job's own first.
    pub fn and_map<I: InputFormat>(
        mut self,
        path: &str,
        input: I,
        mapper: impl Mapper<I, Key = K, Value = V>,
    ) -> Self {
        self.0.inputs.push((StageInput::Paths(vec![path.to_owned()]), Box::new((input, mapper))));
        self
    }

    /// Picks each record's reducer, in place of the key's hash.
    pub fn partition(mut self, partitioner: impl Partitioner<K, V>) -> Self {
        self.0.partitioner = Some(Box::new(partitioner));
        self.0.properties.total_order = false;
        self
    }

    /// Partitions by key ranges, so that the parts are sorted as a whole and about even.
    ///
    /// To find the ranges, the mapper first runs on samples of the input.
    pub fn total_order(mut self) -> Self {
        (self.0.partitioner, self.0.properties.total_order) = (None, true);
        self
    }

    /// Merges the values of equal keys on the map side, two at a time, in a hash table.
    pub fn combine(mut self, combiner: impl Combiner<V>) -> Self
    where
        V: Owned,
    {
        self.0.combiner = Some(combiner::in_table(combiner));
        self
    }

    /// Runs a reducer on the map side's sorted buffers, as Hadoop runs a combiner. It is slower than
    /// [`combine`](Self::combine), but its values may borrow and it may emit any number of them.
    pub fn combine_sorted(mut self, combiner: impl Reducer<K, V, Key = K, Value = V>) -> Self {
        self.0.combiner = Some(combiner::on_sorted(combiner));
        self
    }

    /// Groups, and hashes, by the key's first `fields` fields. The others then only sort the group's values.
    ///
    /// Only a tuple or a struct has fields. An array, a `Vec` or an `Option` counts as one.
    pub fn group_by_first(mut self, fields: usize) -> Self {
        if K::FIELDS == 1 && fields > 0 {
            let key = std::any::type_name::<K>();
            self.0.warnings.push(format!(
                "group_by_first has no effect on {key}, which is one field: use a tuple or a struct"
            ));
        }
        self.0.group_fields = (fields < K::FIELDS).then_some(fields);
        self
    }

    /// Declares that the result depends on a key's values coming in input order, as they always do in `mr`.
    /// `--verify` then does not reverse them.
    pub fn in_input_order(mut self) -> Self {
        self.0.properties.needs_input_order = true;
        self
    }

    /// Fixes the number of reducers, which `mapreduce.job.reduces` sets otherwise.
    pub fn reducers(mut self, count: u32) -> Self {
        self.0.properties.reducers = Reducers::Fixed(count);
        self
    }

    /// Shuffles the records to `reducer`.
    pub fn reduce<R: Reducer<K, V>>(mut self, reducer: R) -> Reduced<R::Key, R::Value> {
        Reduced(Box::new(move |format, is_stateless| {
            self.0.properties.is_stateless = R::STATELESS && is_stateless;
            self.0.properties.has_own_format = format.is_some();
            self.0.properties.schema = Schema::of::<R::Key, R::Value>();
            self.0.reduce_side = Some(program::reduce_side(reducer, format));
            self.0.into_job()
        }))
    }

    /// Ends a job that has no reducers: each map task writes a part, in the order of its input.
    pub fn write(mut self, format: impl OutputFormat<K, V>) -> Job {
        let Roles { properties, partitioner, combiner, .. } = &self.0;
        if properties.total_order
            || matches!(properties.reducers, Reducers::Fixed(1..))
            || partitioner.is_some()
            || combiner.is_some()
        {
            let warning =
                "a job with no reducer is not partitioned, combined or sorted: .reduce(Identity) sorts it";
            self.0.warnings.push(warning.to_owned());
        }
        self.0.map_format = own(format);
        self.0.properties.has_own_format = self.0.map_format.is_some();
        self.0.properties.schema = Schema::of::<K, V>();
        self.0.properties.reducers = Reducers::Fixed(0);
        self.0.into_job()
    }
}

/// A job as far as its reducer, which emits keys `K` and values `V`.
#[must_use]
pub struct Reduced<K: Writable, V: Writable>(Finish<K, V>);

/// Takes the output format, and whether that is stateless.
type Finish<K, V> = Box<dyn FnOnce(Format<K, V>, bool) -> Job>;

impl<K: Writable, V: Writable> Reduced<K, V> {
    /// Ends the job: each reducer writes a part.
    pub fn write<F: OutputFormat<K, V>>(self, format: F) -> Job {
        self.0(own(format), F::STATELESS)
    }
}

fn own<K: Writable, V: Writable, F: OutputFormat<K, V>>(format: F) -> Format<K, V> {
    if F::FOLLOWS_SETTINGS { None } else { Some(Box::new(format)) }
}
