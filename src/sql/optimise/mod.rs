//! Rewrites a plan into one that gives the same rows sooner.
//!
//! One walk from the top carries conditions down to the scans. On its way it finds the keys of each `join`, and
//! gives inner joins an `order`, with the help of what the `conditions` imply. Some aggregates are done `early`.
//! Before the walk, `repeats` become shared plans. After it so do some `scans`, and shared plans lose the `columns`
//! that nobody reads.

mod columns;
mod conditions;
mod early;
mod graph;
mod join;
mod order;
mod repeats;
mod rewrite;
mod scans;
mod values;

use std::collections::HashMap;

use super::expr::Expr;
use super::plan::{Node, Plan, conjuncts};

/// A condition is rewritten for the input of a projection only if that adds no more terms than this.
const MOST_ADDED_TERMS: usize = 200;
/// Rows that are used twice are stored, and not read again, if they are at most this share of their table.
const STORED_SHARE: f64 = 0.2;
/// Comparing this many pairs of rows takes minutes.
const HUGE_PAIRS: f64 = 1e10;

/// Returns the optimised plan, and warnings to print before it runs.
pub(super) fn optimise(plan: &Plan) -> (Plan, Vec<String>) {
    let (mut optimiser, plan) = (Optimiser::default(), &repeats::merged(plan));
    optimiser.count_uses(plan);
    let plan = columns::narrowed(&scans::shared(&optimiser.filtered(plan, vec![])));
    let mut warnings = Vec::new();
    warn_of_products(&plan, &mut warnings);
    (plan, warnings)
}

#[derive(Default)]
struct Optimiser {
    uses: HashMap<*const Node, usize>,
    /// What has become of the plans that stay shared.
    shared: HashMap<*const Node, Plan>,
}

impl Optimiser {
    fn count_uses(&mut self, plan: &Plan) {
        let uses = self.uses.entry(plan.identity()).or_default();
        *uses += 1;
        // Each use of a product has its own copy, and all must get the same rows from a `LIMIT` below it.
        if *uses == 1 || *uses == 2 && is_product(plan) {
            plan.node.inputs().iter().for_each(|input| self.count_uses(input));
        }
    }

    /// Whether the plan is computed once for several uses, so that no use's conditions may be pushed into it.
    fn is_shared(&self, plan: &Plan) -> bool {
        self.uses.get(&plan.identity()).is_some_and(|&uses| uses > 1)
            && !is_product(plan)
            && rows_read(plan).is_none_or(|read| plan.estimate().rows <= STORED_SHARE * read)
    }

    /// The best plan for the rows of `plan` that meet the conditions, which are tested in their order.
    fn filtered(&mut self, plan: &Plan, conditions: Vec<Expr>) -> Plan {
        if !self.is_shared(plan) {
            return self.rebuilt(plan, conditions);
        }
        if !self.shared.contains_key(&plan.identity()) {
            let rebuilt = self.rebuilt(plan, vec![]);
            self.shared.insert(plan.identity(), rebuilt);
        }
        self.shared[&plan.identity()].clone().filter(conditions)
    }

    fn rebuilt(&mut self, plan: &Plan, conditions: Vec<Expr>) -> Plan {
        let reads_only = |conditions: Vec<Expr>, test: &dyn Fn(usize) -> bool| -> (Vec<_>, Vec<_>) {
            conditions.into_iter().partition(|condition| condition.all_columns(test))
        };
        let (moving, staying) = match &*plan.node {
            Node::Filter(input, own) => {
                let own = conjuncts(own).iter().flat_map(conditions::factored).collect();
                return self.filtered(input, [own, conditions].concat());
            }
            Node::Join(join) => return self.join(plan, join, conditions),
            Node::Project(_, exprs) => through_projection(conditions, exprs),
            Node::Sort(..) | Node::Union(_) => (conditions, vec![]),
            Node::Aggregate { keys: keys @ 1.., .. } => reads_only(conditions, &|column| column < *keys),
            Node::Window(window) => reads_only(conditions, &|column| window.partition.contains(&column)),
            Node::Unnest { input, .. } => reads_only(conditions, &|column| column < input.width()),
            _ => (vec![], conditions),
        };
        let plan = rewrite::with_inputs(plan, |input| self.filtered(input, moving.clone()));
        early::aggregated_early(&plan).or_else(|| values::as_values(&plan)).unwrap_or(plan).filter(staying)
    }
}

/// Splits the conditions into those that can be pushed below a projection, rewritten for its input, and the others.
fn through_projection(conditions: Vec<Expr>, exprs: &[Expr]) -> (Vec<Expr>, Vec<Expr>) {
    // A condition that can fail must not be moved to where it would see rows that an inner `WHERE` or a join drops.
    let (moving, staying): (Vec<_>, _) = conditions.into_iter().partition(|condition| {
        let mut added = 0;
        let obstacle = condition.find(&mut |node| {
            node.as_column().is_some_and(|column| {
                added += exprs[column].size - 1;
                added > MOST_ADDED_TERMS || !exprs[column].is_harmless()
            })
        });
        obstacle.is_none()
    });
    (moving.iter().flat_map(|condition| conjuncts(&condition.over(exprs))).collect(), staying)
}

/// Whether it pairs all rows with all, so that it depends on the conditions of its uses to be a real join.
fn is_product(plan: &Plan) -> bool {
    match &*plan.node {
        Node::Project(input, _) => is_product(input),
        Node::Join(join) => join.is_inner() && join.keys.is_empty() && join.conditions.is_empty(),
        _ => false,
    }
}

/// How many rows of files it reads, if it needs no shuffle.
fn rows_read(plan: &Plan) -> Option<f64> {
    match &*plan.node {
        Node::Scan(_) => Some(plan.estimate().rows),
        Node::Values(_) | Node::LastRound(_) | Node::Filter(..) | Node::Project(..) | Node::Union(_) => {
            plan.node.inputs().iter().map(rows_read).sum()
        }
        _ => None,
    }
}

fn warn_of_products(plan: &Plan, warnings: &mut Vec<String>) {
    plan.node.inputs().iter().for_each(|input| warn_of_products(input, warnings));
    let Node::Join(join) = &*plan.node else { return };
    let [left, right] = join.sides.each_ref().map(Plan::estimated_rows);
    let is_test_for_any_row =
        join.conditions.is_empty() && plan.width() < join.sides[0].width() + join.sides[1].width();
    if join.keys.is_empty()
        && !is_test_for_any_row
        && left as f64 * right as f64 >= HUGE_PAIRS
        && warnings.is_empty()
    {
        warnings.push(format!(
            "line {}, column {}: this join pairs each of about {left} rows with each of about {right}, which will take long: \
             an equality between its sides, as in ON a.id = b.id, avoids that",
            join.at.line, join.at.column
        ));
    }
}
