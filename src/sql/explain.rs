//! The results of `EXPLAIN` and `DESCRIBE`, which are rows like any query's.

use anyhow::Result;

use super::expr::{Expr, list};
use super::plan::Plan;
use super::run::{
    Aggregation, Bucketed, Destination, Grouped, HashAggregate, Limits, Operator, Origin, Pass, Reducer,
    Shuffle, SortAggregate, Windowing,
};
use crate::table::sortable::Slot;
use crate::table::{BatchBuilder, Field, Type, Value};

pub(super) fn describe(plan: &Plan) -> Result<Pass> {
    let rows = plan.fields.iter().map(|field| [field.name.clone(), field.of.to_string()]);
    listing(["column", "type"], rows)
}

pub(super) fn explain(passes: &[Pass]) -> Result<Pass> {
    let rows = (1..).zip(passes).flat_map(|(number, pass): (usize, _)| {
        roles(pass).into_iter().map(move |(role, work)| [number.to_string(), role.to_owned(), work])
    });
    listing(["job", "role", "work"], rows)
}

fn listing<const N: usize>(names: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Result<Pass> {
    let mut batch = BatchBuilder::new(&[Some(Type::Text); N]);
    for row in rows {
        row.iter()
            .enumerate()
            .for_each(|(index, text)| batch.column(index).push(Value::Text(text.as_bytes())));
        batch.end_rows(1, 0);
    }
    let fields = names.map(|name| Field { name: name.to_owned(), of: Type::Text });
    let reducer = Reducer { shuffle: Shuffle::Listing(batch.finish()), operators: vec![] };
    let destination = Destination::User(fields.to_vec(), Vec::new());
    Ok(Pass { has_shown_parts: true, ..Pass::new(vec![], Some(reducer), destination, Limits::default()) })
}

/// What each role does, in order.
fn roles(pass: &Pass) -> Vec<(&'static str, String)> {
    let mut roles = Vec::new();
    for input in &pass.inputs {
        let read = match &input.origin {
            Origin::Stage(number, _) => format!("read the rows of job {}", number + 1),
            Origin::Table(scan) => match list(scan.columns().map(|(_, column)| &column.name)) {
                names if names.is_empty() => format!("count the rows of {}", scan.table.name),
                names => format!("read {names} from {}", scan.table.name),
            },
        };
        roles.push(("input format", read));
        roles.extend(input.operators.iter().filter_map(work).map(|work| ("mapper", work)));
    }
    if let Some(reducer) = &pass.reducer {
        roles.extend(shuffle_roles(reducer));
        roles.extend(reducer.operators.iter().filter_map(work).map(|work| ("reducer", work)));
    }
    let written = match &pass.destination {
        Destination::LaterStage(_) => "store the rows for a later job".to_owned(),
        Destination::User(fields, _) => format!("write {}", list(fields.iter().map(|field| &field.name))),
    };
    roles.push(("output format", written));
    roles
}

/// A stage's name in the log and the report: what it does, and to which tables.
pub(super) fn name(pass: &Pass) -> String {
    let shuffled = pass.reducer.as_ref().map(|reducer| match &reducer.shuffle {
        Shuffle::Sorted(Grouped::Window(_))
        | Shuffle::Bucketed(Bucketed { work: Grouped::Window(_), .. }) => "window",
        Shuffle::Sorted(_) | Shuffle::Bucketed(_) | Shuffle::HashAggregate(_) => "aggregate",
        Shuffle::Sort(sorting) if sorting.keys.slots.is_empty() => "limit",
        Shuffle::Sort(_) => "sort",
        Shuffle::Join(_) => "join",

        Shuffle::Listing(_) => "list rows",
    });
    let joins = pass.operators().any(|operator| matches!(operator, Operator::Join(_))).then_some("join");
    let mut verbs: Vec<_> = joins.into_iter().chain(shuffled).collect();
    let mut read: Vec<_> = pass
        .inputs
        .iter()
        .map(|input| match &input.origin {
            Origin::Table(scan) => {
                scan.table.name.rsplit('/').find(|step| !step.is_empty()).unwrap_or("/").to_owned()
            }
            Origin::Stage(number, _) => format!("job {}", number + 1),
        })
        .collect();
    verbs.dedup();
    read.dedup();
    let more = if read.drain(read.len().min(3)..).count() > 0 { ", …" } else { "" };
    let verbs = if verbs.is_empty() { "scan".to_owned() } else { verbs.join(" and ") };
    format!("{verbs} {}{more}", list(read)).trim_end().to_owned()
}

fn shuffle_roles(reducer: &Reducer) -> Vec<(&'static str, String)> {
    let partitioner = match (reducer.is_single(), reducer.shuffle.is_ordered()) {
        (true, _) => "send all rows to one reducer",
        (false, true) => "give each reducer a range of the keys",
        (false, false) => "choose a reducer by the key's hash",
    };
    let partitioner = ("partitioner", partitioner.to_owned());
    let grouping = |aggregation: &Aggregation, keys: String, how: &str| {
        let key = if keys.is_empty() { "one key for all rows".to_owned() } else { format!("the key {keys}") };
        let (combine, reduce) = match list(aggregation.calls.iter().map(|(_, call)| &call.result.name)) {
            calls if calls.is_empty() => {
                ("drop repeated keys".to_owned(), "give one row for each key".to_owned())
            }
            calls => (format!("merge partial results of {calls}"), format!("finish {calls}")),
        };
        vec![
            ("mapper", format!("emit {key}")),
            partitioner.clone(),
            ("combiner", combine),
            ("reducer", reduce + how),
        ]
    };
    let (mapper, reducer) = match &reducer.shuffle {
        Shuffle::Sorted(Grouped::Aggregate(aggregate))
        | Shuffle::Bucketed(Bucketed { work: Grouped::Aggregate(aggregate), .. }) => {
            let SortAggregate { aggregation, keys, .. } = &**aggregate;
            let key = |slot: &Slot| format!("{}{}", aggregation.names[slot.column], slot.direction);
            return grouping(aggregation, list(keys.slots.iter().map(key)), "");
        }
        Shuffle::HashAggregate(HashAggregate { aggregation, .. }) => {
            return grouping(
                aggregation,
                list(&aggregation.names[..aggregation.keys.len()]),
                ", in hash tables",
            );
        }
        Shuffle::Sort(sorting) if sorting.keys.slots.is_empty() => return vec![partitioner],
        Shuffle::Sort(sorting) => {
            let top =
                sorting.top.map_or(String::new(), |top| format!(", for each task's top {top} rows only"));
            (format!("emit the key {}{top}", sorting.shown), "give the rows in key order".to_owned())
        }
        Shuffle::Join(join) => {
            ("emit each side's rows under the join's key".to_owned(), join.spec.shown.clone())
        }
        Shuffle::Sorted(Grouped::Window(Windowing { sorting, calls, .. }))
        | Shuffle::Bucketed(Bucketed { work: Grouped::Window(Windowing { sorting, calls, .. }), .. }) => (
            if sorting.shown.is_empty() {
                "emit one key for all rows".to_owned()
            } else {
                format!("emit the key {}", sorting.shown)
            },
            format!("compute the windows {}", list(calls.iter().flatten().map(|call| &call.result.name))),
        ),
        Shuffle::Listing(rows) => return vec![("reducer", format!("list {} rows", rows.len))],
    };
    vec![("mapper", mapper), partitioner, ("reducer", reducer)]
}

fn work(operator: &Operator) -> Option<String> {
    Some(match *operator {
        Operator::Filter(ref condition, _) => format!("keep rows where {}", condition.brief()),
        Operator::KeyFilter(ref filter, _) => {
            format!("drop rows whose keys job {} cannot have", filter.stored.stage + 1)
        }
        Operator::Project(ref exprs) => {
            let computed =
                list(exprs.iter().flatten().filter(|expr| expr.as_column().is_none()).map(Expr::brief));
            (!computed.is_empty()).then(|| format!("compute {computed}"))?
        }
        Operator::Expand(ref sets) => format!("repeat each row for {} grouping sets", sets.len()),
        Operator::Unnest(_) => "give a row for each item of a list".to_owned(),
        Operator::Join(ref join) => {
            format!(
                "{} with the rows of job {}, if they fit in memory",
                join.spec.shown,
                join.stored.stage + 1
            )
        }
        Operator::Top(..) => return None,
        Operator::Limit { offset: 0, end } => format!("stop after {end} rows"),
        Operator::Limit { offset, end: u64::MAX } => format!("skip {offset} rows"),
        Operator::Limit { offset, end } => {
            format!("skip {offset} rows, and stop after {} more", end - offset)
        }
    })
}
