//! Moves conditions into joins and below them.

use super::conditions::{carried_over, factored, implied_for};
use super::graph::{Graph, MOST_RELATIONS};
use super::{Optimiser, order};
use crate::sql::expr::Expr;
use crate::sql::parse::Position;
use crate::sql::plan::{Join, JoinKind, Node, Plan, conjuncts, equal, share_matched};

/// A semi join goes below other joins only if it keeps at most this share of its rows.
const SELECTIVE_SHARE: f64 = 0.7;

/// Inner joins that lie directly on each other. Their columns are numbered through all the relations.
#[derive(Default)]
struct Region {
    relations: Vec<(Plan, Position)>,
    width: usize,
    conditions: Vec<Expr>,
}

impl Optimiser {
    pub(super) fn join(&mut self, plan: &Plan, join: &Join, conditions: Vec<Expr>) -> Plan {
        let mut join = join.clone();
        if join.kind == JoinKind::Pairs {
            // A side's unmatched rows need not be kept if a condition drops the NULLs that come with them.
            for side in 0..2 {
                let is_filled = |column| join.place_in(1 - side, column).is_some();
                let is_dropped = conditions.iter().any(|condition| condition.rejects_null(&is_filled));
                join.outer[side] &= !is_dropped;
            }
        }
        if join.is_inner() {
            return self.inner_joins(plan, &join, conditions);
        }
        join.conditions =
            join.conditions.iter().flat_map(conjuncts).flat_map(|part| factored(&part)).collect();
        let (mut below, mut staying) = ([vec![], vec![]], vec![]);
        let has_right = matches!(join.kind, JoinKind::Pairs | JoinKind::Single);
        for condition in conditions {
            // A condition on a side that the join pads with NULLs must be tested after the join.
            let is_open = |side: usize| !join.outer[1 - side] && (side == 0 || has_right);
            if !(0..2).any(|side| is_open(side) && hand_down(&join, side, &condition, &mut below)) {
                staying.push(condition);
            }
        }
        for condition in std::mem::take(&mut join.conditions) {
            // A side whose unmatched rows are dropped can be filtered before the join.
            if !(0..2).any(|side| !join.outer[side] && hand_down(&join, side, &condition, &mut below)) {
                join.add_condition(condition);
            }
        }
        for side in (0..2).filter(|&side| !join.outer[side]) {
            let keys = join.keys.iter().enumerate().filter(|(number, _)| !join.null_safe.contains(number));
            let carried = keys.flat_map(|(_, pair)| {
                below[1 - side].iter().filter_map(|known| carried_over(known, &pair[1 - side], &pair[side]))
            });
            let carried: Vec<_> = carried.filter(|condition| !below[side].contains(condition)).collect();
            below[side].extend(carried);
        }
        let ([left, right], input) = (below, join.sides[0].clone());
        join.sides[1] = self.filtered(&join.sides[1], right);
        if join.kind == JoinKind::Semi && self.has_inner_join(&input) {
            let mut region = Region::default();
            let columns = self.gather(&input, join.at, &mut region);
            if region.relations.len() <= MOST_RELATIONS {
                let mut graph = self.graph(region, &columns, &left);
                let is_sunk = sink(&join, &columns, &mut graph);
                join.sides[0] = ordered(&graph, &columns, &input);
                return if is_sunk { join.sides[0].clone() } else { join.plan() }.filter(staying);
            }
        }
        join.sides[0] = self.filtered(&input, left);
        Plan::new(Node::Join(join), plan.fields.clone()).filter(staying)
    }

    /// Whether an inner join lies below nothing but filters and choices of columns.
    fn has_inner_join(&self, plan: &Plan) -> bool {
        !self.is_shared(plan)
            && match &*plan.node {
                Node::Join(join) => join.is_inner(),
                Node::Filter(input, _) => self.has_inner_join(input),
                Node::Project(input, exprs) => {
                    exprs.iter().all(|expr| expr.size == 1 && expr.is_harmless())
                        && self.has_inner_join(input)
                }
                _ => false,
            }
    }

    /// Adds a plan's relations to the region, and gives its columns there.
    fn gather(&self, plan: &Plan, at: Position, region: &mut Region) -> Vec<Expr> {
        match &*plan.node {
            Node::Join(join) if self.has_inner_join(plan) => self.gather_sides(join, region),
            Node::Filter(input, condition) if self.has_inner_join(plan) => {
                let columns = self.gather(input, at, region);
                region.conditions.extend(conjuncts(&condition.over(&columns)).iter().flat_map(factored));
                columns
            }
            Node::Project(input, exprs) if self.has_inner_join(plan) => {
                let columns = self.gather(input, at, region);
                exprs.iter().map(|expr| expr.over(&columns)).collect()
            }
            _ => region.add(plan, at),
        }
    }

    fn gather_sides(&self, join: &Join, region: &mut Region) -> Vec<Expr> {
        let [left, right] = join.sides.each_ref().map(|side| self.gather(side, join.at, region));
        region.joined(join, left, right)
    }

    fn inner_joins(&mut self, plan: &Plan, top: &Join, conditions: Vec<Expr>) -> Plan {
        let mut region = Region::default();
        let mut columns = self.gather_sides(top, &mut region);
        if region.relations.len() > MOST_RELATIONS {
            // The topmost join stays where it was written.
            region = Region::default();
            let [left, right] = top.sides.each_ref().map(|side| region.add(side, top.at));
            columns = region.joined(top, left, right);
        }
        ordered(&self.graph(region, &columns, &conditions), &columns, plan)
    }

    /// With each relation optimised. The further `conditions` are over `columns`.
    fn graph(&mut self, mut region: Region, columns: &[Expr], conditions: &[Expr]) -> Graph {
        region.conditions.extend(conditions.iter().map(|condition| condition.over(columns)));
        let (mut graph, own) = Graph::new(region.relations, region.conditions);
        for (relation, conditions) in graph.relations.iter_mut().zip(own) {
            relation.plan = self.filtered(&relation.plan, conditions);
        }
        graph
    }
}

/// Joins the relations, and gives `columns` the names that they have in `written`.
fn ordered(graph: &Graph, columns: &[Expr], written: &Plan) -> Plan {
    let (joined, places) = order::joined(graph);
    let exprs = columns.iter().map(|column| column.moved(&|index| places[index])).collect();
    Plan::new(Node::Project(joined, exprs), written.fields.clone())
}

impl Region {
    fn add(&mut self, plan: &Plan, at: Position) -> Vec<Expr> {
        let start = self.width;
        self.relations.push((plan.clone(), at));
        self.width += plan.width();
        plan.columns().iter().map(|column| column.moved(&|index| start + index)).collect()
    }

    /// Adds a join's conditions, given the columns of its sides, and gives its own.
    fn joined(&mut self, join: &Join, left: Vec<Expr>, right: Vec<Expr>) -> Vec<Expr> {
        self.conditions
            .extend(join.keys.iter().map(|[one, other]| equal(one.over(&left), other.over(&right))));
        let columns = [left, right].concat();
        let own = join.conditions.iter().flat_map(|condition| conjuncts(&condition.over(&columns)));
        self.conditions.extend(own.flat_map(|condition| factored(&condition)));
        columns
    }
}

/// Puts a semi join on the one relation that it tests, if it is better done first. Tells whether it did.
fn sink(semi: &Join, columns: &[Expr], graph: &mut Graph) -> bool {
    let keys: Vec<_> = semi.keys.iter().map(|[left, _]| left.over(columns)).collect();
    let read = keys.iter().fold(0, |read, key| read | graph.relations_of(key));
    if read.count_ones() != 1 || !semi.conditions.is_empty() || !keys.iter().all(Expr::is_harmless) {
        return false;
    }
    let result_rows = order::joined(graph).0.estimate().rows;
    let (relation, mut sunk) = (&mut graph.relations[read.trailing_zeros() as usize], semi.clone());
    sunk.sides[0] = relation.plan.clone();
    sunk.keys
        .iter_mut()
        .zip(keys)
        .for_each(|(pair, key)| pair[0] = key.moved(&|index| index - relation.start));
    let share = share_matched(&sunk);
    if share > SELECTIVE_SHARE || relation.plan.estimate().rows * share > result_rows {
        return false;
    }
    relation.plan = sunk.plan();
    true
}

/// Pushes the condition down to a side if it reads only that side, and returns whether it did. Otherwise it pushes
/// down what the condition implies for that side.
fn hand_down(join: &Join, side: usize, condition: &Expr, below: &mut [Vec<Expr>; 2]) -> bool {
    let is_own = |column| join.place_in(side, column).is_some();
    let moved =
        |condition: &Expr| condition.moved(&|column| join.place_in(side, column).expect("it is this side's"));
    let moves = condition.all_columns(is_own);
    below[side].extend(if moves {
        Some(moved(condition))
    } else {
        implied_for(condition, is_own).as_ref().map(moved)
    });
    moves
}
