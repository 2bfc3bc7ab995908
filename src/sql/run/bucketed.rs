//! Windows and percentiles over many groups. They need each group's rows together, but no order among the groups.
//!
//! So the rows cross the shuffle in an exchange, and each bucket is put in order within the processor's cache. A
//! bucket that does not fit is sorted on disk, as the shuffle would have sorted it.

use anyhow::Result;

use super::aggregate::SortAggregate;
use super::context::{OperatorContext, Sink};
use super::copies::Copies;
use super::emitter::Emitter;
use super::exchange::{Exchange, chunks};
use super::window::Windowing;
use crate::api::Task;
use crate::shuffle::{Collector, Groups, sort_externally};
use crate::table::{BatchBuilder, Layout};

/// What a row takes while it is put in order, beyond itself.
const ROW_BYTES: usize = 48;

pub(in crate::sql) struct Bucketed {
    pub work: Grouped,
    pub layout: Layout,
    pub keys: Vec<usize>,
    pub buckets: usize,
}

/// What is computed of each group.
pub(in crate::sql) enum Grouped {
    Aggregate(Box<SortAggregate>),
    Window(Windowing),
}

impl Bucketed {
    pub(super) fn emitter(&self, context: OperatorContext) -> Exchange<'_> {
        Exchange::new(&self.layout, &self.keys, self.buckets, 0, context)
    }

    pub(super) fn reduce(&self, groups: &mut Groups, context: OperatorContext, sink: Sink) -> Result<()> {
        let (mut rows, copies) = (BatchBuilder::new(&self.layout), self.work.copies());
        'buckets: while groups.next_group()?.is_some() {
            let (mut chunks, mut copied_bytes) = (chunks(groups), 0);
            while let Some(chunk) = chunks.next() {
                let (_, chunk) = chunk?;
                rows.extend(&chunk);
                copied_bytes += copies.bytes(&chunk);
                if rows.bytes() + copied_bytes + rows.len() * ROW_BYTES > context.limits.table_bytes {
                    let fill = |collector: &mut Collector| {
                        let mut emitter = self.work.emitter(context);
                        emitter.push(&rows.finish(), collector)?;
                        chunks.try_for_each(|chunk| emitter.push(&chunk?.1, collector))?;
                        emitter.flush(collector)
                    };
                    let task = Task::new(context.task.config().clone(), context.task.cancel().clone());
                    let read = |groups: &mut Groups| self.work.reduce(groups, context, sink);
                    sort_externally(task, context.limits.table_bytes, self.work.group_len(), fill, read)?;
                    continue 'buckets;
                }
            }
            let bucket = rows.finish();
            rows.reserve(bucket.len + bucket.len / 4);
            match &self.work {
                Grouped::Aggregate(aggregate) => aggregate.reduce_in_memory(&bucket, sink)?,
                Grouped::Window(windowing) => windowing.reduce_in_memory(&bucket, context, sink)?,
            }
        }
        Ok(())
    }
}

/// The way through a sort.
impl Grouped {
    pub(super) fn emitter<'a>(&'a self, context: OperatorContext<'a>) -> Box<dyn Emitter + 'a> {
        match self {
            Self::Aggregate(aggregate) => self.copies().guard(aggregate.emitter(context), context.limits),
            Self::Window(windowing) => self.copies().guard(windowing, context.limits),
        }
    }

    fn copies(&self) -> Copies {
        match self {
            Self::Aggregate(aggregate) => aggregate.aggregation.copies(),
            Self::Window(windowing) => windowing.copies(),
        }
    }

    pub(super) fn group_len(&self) -> Option<crate::shuffle::GroupLen> {
        let keys = match self {
            Self::Aggregate(aggregate) => aggregate.sorts_values().then(|| aggregate.keys.clone())?,
            Self::Window(windowing) => windowing.partition.clone(),
        };
        Some(std::sync::Arc::new(move |key| keys.len(key)))
    }

    pub(super) fn reduce(&self, groups: &mut Groups, context: OperatorContext, sink: Sink) -> Result<()> {
        match self {
            Self::Aggregate(aggregate) => aggregate.reduce(groups, sink),
            Self::Window(windowing) => windowing.reduce(groups, context, sink),
        }
    }
}
