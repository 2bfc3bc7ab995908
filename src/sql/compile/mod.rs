//! From a [`Plan`] to the stages that compute it.
//!
//! The plan is walked from the top with the columns that are needed, so that no other is read or shuffled.
//! Operators are added to the mappers or to the reducer that give their input, and a stage ends only where a
//! second shuffle is needed, or where its rows are held for a join.
//!
//! The query is compiled again before a stage that depends on the true size of an earlier one. That shapes only later
//! stages, so those that have run stay as they were.

mod aggregate;
mod flow;
mod join;
mod recursion;
mod sort;
mod stages;
mod window;

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::eval::Evaluator;
use super::expr::Expr;
use super::plan::{Node, Plan};
use super::run::{Destination, Operator, Origin, Pass, Projection, Shuffle, Stored, Unnest};
use super::table::Scan;
use crate::api::Config;
use crate::runtime::FinishedStage;
use crate::table::{Batch, BatchBuilder, Layout};
use flow::{Demand, Flow, Order};
pub(super) use recursion::MOST_ROUNDS;
use recursion::PastRound;
use stages::Stages;
pub(super) use stages::{CORES, JOIN_MEMORY};

/// Compiles a plan into stages, of which the last writes the result. So many of them depend on no guessed size.
pub(super) fn compile(
    plan: &Plan,
    config: &Config,
    finished: &[FinishedStage],
) -> Result<(Vec<Pass>, usize)> {
    let mut compiler = Compiler {
        stages: Stages::new(config, finished)?,
        shared: HashMap::new(),
        last_rounds: Vec::new(),
        past_rounds: PastRound::all_of(finished)?,
        has_order: false,
        small_joins_bytes: 0,
    };
    compiler.survey(plan, &[]);
    let flow = compiler.flow(plan, Demand { is_shown: true, ..Demand::all(plan) })?;
    let traits = plan.columns().iter().map(|column| column.lineage.stored_traits()).collect();
    compiler.stages.end(flow, Destination::User(plan.fields.to_vec(), traits));
    mark_shown_parts(&mut compiler.stages.passes);
    let settled = compiler.stages.settled();
    Ok((compiler.stages.passes, settled))
}

/// A stage that only maps writes a part for each that it reads, so those of its inputs show as its own do.
fn mark_shown_parts(passes: &mut [Pass]) {
    let mut shown = vec![passes.len() - 1];
    while let Some(pass) = shown.pop().map(|number| &mut passes[number]) {
        if !std::mem::replace(&mut pass.has_shown_parts, true) && pass.reducer.is_none() {
            shown.extend(pass.inputs.iter().filter_map(|input| match input.origin {
                Origin::Stage(number, _) => Some(number),
                Origin::Table(_) => None,
            }));
        }
    }
}

struct Compiler<'a> {
    stages: Stages<'a>,
    shared: HashMap<*const Node, Sharing>,
    /// The recursions that are being compiled, the innermost last.
    last_rounds: Vec<(String, Vec<(Stored, Order)>)>,
    /// By their first stages.
    past_rounds: HashMap<usize, PastRound>,
    /// Whether the query has an `ORDER BY`, so that its result may not depend on the budget.
    has_order: bool,
    small_joins_bytes: u64,
}

/// A node that is used twice is stored once. The optimiser has copied those that are cheaper to read again.
#[derive(Default)]
struct Sharing {
    uses: usize,
    /// Whether its rows differ in each round of a recursion.
    varies: bool,
    stored: Option<(Stored, Order)>,
}

impl Compiler<'_> {
    /// `recursions` are the names of those that the plan lies in.
    fn survey(&mut self, plan: &Plan, recursions: &[&str]) -> &Sharing {
        let node = Rc::as_ptr(&plan.node);
        if !self.shared.contains_key(&node) {
            let (mut sharing, mut inner) = (Sharing::default(), recursions.to_vec());
            match &*plan.node {
                Node::Sort(..) => self.has_order = true,
                Node::LastRound(_) => sharing.varies = true,
                Node::Recursive(recursion) => {
                    sharing.varies = recursions.iter().any(|name| plan.reads_last_round(name));
                    inner.push(&recursion.name);
                }
                _ => {}
            }
            for input in plan.node.inputs() {
                let input = self.survey(input, &inner);
                sharing.varies |= input.varies && !matches!(&*plan.node, Node::Recursive(_));
            }
            self.shared.insert(node, sharing);
        }
        let sharing = self.shared.get_mut(&node).expect("it was just entered");
        sharing.uses += 1;
        sharing
    }

    fn flow(&mut self, plan: &Plan, mut demand: Demand) -> Result<Flow> {
        let node = Rc::as_ptr(&plan.node);
        let is_in_round = !self.last_rounds.is_empty();
        let has_needed = |stored: &Stored| {
            demand.needed.iter().zip(&stored.layout).all(|(needed, of)| !needed || of.is_some())
        };
        let flow = match self.shared.get(&node) {
            Some(Sharing { stored: Some((stored, order)), .. }) if has_needed(stored) => {
                Flow::of_stored(stored, order.clone())
            }
            Some(sharing) if !sharing.varies && (is_in_round || sharing.uses > 1) => {
                // Every round reads the same columns. The optimiser has narrowed what is used twice.
                let is_first_use = sharing.uses == 1 && sharing.stored.is_none();
                let wanted = if is_first_use { Demand::of(demand.needed.clone()) } else { Demand::all(plan) };
                let (mut wanted, rounds) =
                    (Demand { is_shown: demand.is_shown, ..wanted }, std::mem::take(&mut self.last_rounds));
                let layout = wanted.layout(plan);
                let flow = self.node(plan, &mut wanted)?;
                let (stored, order) = self.stages.store(flow, &layout)?;
                self.last_rounds = rounds;
                self.shared.entry(node).or_default().stored = Some((stored.clone(), order.clone()));
                Flow::of_stored(&stored, order)
            }
            _ => self.node(plan, &mut demand)?,
        };
        Ok(filtered(flow, &mut demand))
    }

    /// Compiles one node. It removes from `demand` the filters that it has applied.
    fn node(&mut self, plan: &Plan, demand: &mut Demand) -> Result<Flow> {
        let kept = demand.layout(plan);
        match &*plan.node {
            Node::Scan(table) => Ok(Flow::of(Origin::Table(Scan::new(table.clone(), kept, vec![])))),
            Node::Filter(input, condition) => {
                let mut below = Demand { filters: demand.hand_down(Some), ..demand.clone() };
                condition.mark_columns(&mut below.needed);
                let flow = match &*input.node {
                    Node::Scan(table) => {
                        let mut conditions = Vec::new();
                        condition.split_and(&mut conditions);
                        let scan = Scan::new(table.clone(), below.layout(input), conditions);
                        filtered(Flow::of(Origin::Table(scan)), &mut below)
                    }
                    _ => self.flow(input, below)?,
                };
                Ok(flow.then(Operator::Filter(condition.clone(), kept)))
            }
            Node::Project(input, exprs) => self.project(input, projection(exprs, &demand.needed), demand),
            Node::Expand(input, lists) => {
                let lists: Vec<_> = lists.iter().map(|exprs| projection(exprs, &demand.needed)).collect();
                let needed = columns_of(input, lists.iter().flatten().flatten());
                // Each batch is given once for each list, and where batches end must not show.
                let flow = Flow { order: Order::Loose(vec![]), ..self.flow(input, Demand::of(needed))? };
                Ok(flow.then(Operator::Expand(lists)))
            }
            &Node::Unnest { ref input, list, is_outer } => {
                let width = input.fields.len();
                let filters = demand.hand_down(|column| (column < width).then_some(column));
                let mut below = Demand { needed: demand.needed[..width].to_vec(), filters, ..*demand };
                let (kept, item) = (below.layout(input), plan.fields[width + 1].of);
                below.needed[list] = true;
                Ok(self.flow(input, below)?.then(Operator::Unnest(Unnest { list, item, is_outer, kept })))
            }
            Node::Values(rows) => self.values(rows, &kept),
            Node::Union(parts) => {
                let below = Demand { filters: demand.hand_down(Some), ..demand.clone() };
                let flows = parts.iter().map(|part| self.flow(part, below.clone())).collect::<Result<_>>()?;
                self.union(flows, &kept)
            }
            Node::Join(join) => self.join(join, demand),
            Node::Aggregate { input, keys, calls } => self.aggregate(plan, input, *keys, calls, demand),
            Node::Sort(input, keys) => self.sort(input, keys, None, demand),
            &Node::Limit { ref input, offset, count } => {
                self.limit(input, offset, offset.saturating_add(count), demand)
            }
            Node::Window(window) => self.window(window, demand),
            Node::Recursive(recursion) => self.recursion(plan, recursion),
            Node::LastRound(name) => {
                let (_, rounds) =
                    self.last_rounds.iter().rfind(|(own, ..)| own == name).expect("the binder checks names");
                self.read_rounds(&rounds.clone())
            }
        }
    }

    fn project(&mut self, input: &Plan, exprs: Projection, demand: &mut Demand) -> Result<Flow> {
        let filters = demand.hand_down(|column| exprs[column].as_ref()?.as_column());
        let below = Demand { needed: columns_of(input, exprs.iter().flatten()), filters, ..*demand };
        Ok(self.flow(input, below)?.then(Operator::Project(exprs)))
    }

    fn union(&mut self, mut flows: Vec<Flow>, layout: &Layout) -> Result<Flow> {
        if flows.len() == 1 {
            return Ok(flows.remove(0));
        }
        let (mut all, mut held_bytes) = (Flow::default(), 0);
        for flow in flows {
            if matches!(flow.order, Order::Loose(_)) {
                all.order = Order::Loose(vec![]);
            }
            all.inputs.extend(self.stages.mappers(flow, layout, &mut held_bytes)?);
        }
        Ok(all)
    }

    fn values(&self, rows: &[Vec<Expr>], layout: &Layout) -> Result<Flow> {
        let (mut listing, one_row) = (BatchBuilder::new(layout), Batch { columns: vec![], len: 1 });
        let evaluator =
            Evaluator { batch: &one_row, most_text_bytes: self.stages.limits.value_bytes, task: None };
        for row in rows {
            let (mut columns, mut new_bytes) = (Vec::with_capacity(row.len()), 0);
            for (expr, of) in row.iter().zip(layout) {
                let column = of.map(|_| evaluator.evaluate(expr)).transpose()?;
                if let Some(column) = &column
                    && expr.as_constant().is_none()
                {
                    new_bytes += column.bytes();
                    self.stages.limits.allow_row(new_bytes)?;
                }
                columns.push(column);
            }
            listing.extend(&Batch { columns, len: 1 });
        }
        Ok(Flow::shuffled(vec![], Shuffle::Listing(listing.finish()), Order::Fixed))
    }
}

/// Applies the remaining filters, the most selective first.
fn filtered(flow: Flow, demand: &mut Demand) -> Flow {
    demand.filters.sort_by_key(|(filter, _)| filter.percent);
    demand
        .filters
        .drain(..)
        .fold(flow, |flow, (filter, columns)| flow.then(Operator::KeyFilter(filter, columns)))
}

fn projection(exprs: &[Expr], needed: &[bool]) -> Projection {
    exprs.iter().zip(needed).map(|(expr, needed)| needed.then(|| expr.clone())).collect()
}

/// The columns of `input` that some expressions read.
fn columns_of<'a>(input: &Plan, exprs: impl Iterator<Item = &'a Expr>) -> Vec<bool> {
    let mut needed = vec![false; input.fields.len()];
    exprs.for_each(|expr| expr.mark_columns(&mut needed));
    needed
}
