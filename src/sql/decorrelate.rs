//! Turns a subquery that reads values of an outer row into a join, so that it runs once and not for each row.
//!
//! The conditions and expressions at the top of the subquery become the join's own. What lies below them and still
//! reads outer values is widened: it gets a column for each such value, and gives the rows of all of them at once.
//! The values come from the domain, which is the distinct ones among the outer rows. Where the subquery sets each
//! equal to something of its own, that stands in for it, and the outer rows are not read a second time.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::aggregate::Aggregate;
use super::expr::{Expr, Op};
use super::parse::{Position, refuse};
use super::plan::{AggregateCall, Join, JoinKind, Node, Plan, conjuncts, integer, negated, null};

/// The limit on the terms that inlining nested projections may make, since it can double them at each step.
const MOST_PEELED_TERMS: usize = 10_000;

/// A correlated subquery, and the outer values that it reads.
pub(super) struct Dependent<'a> {
    pub plan: &'a Plan,
    /// How deep it lies among subqueries.
    pub level: usize,
    /// Its outer values, over the outer columns.
    pub values: &'a [Expr],
    /// Rows with those columns, among which are all the outer ones.
    pub source: &'a Plan,
    pub at: Position,
}

/// A plan less its topmost filters and projections, which are written out over the columns of the rest.
struct Peeled {
    base: Plan,
    conditions: Vec<Expr>,
    columns: Vec<Expr>,
}

impl Dependent<'_> {
    /// Makes a `Semi`, `Anti` or `Mark` join that tests whether the subquery has a row.
    pub fn tested(&self, outer: Plan, kind: JoinKind) -> Result<Plan> {
        let Peeled { mut base, conditions, .. } = self.peeled(self.plan);
        if conditions.is_empty() && base.outer_level < self.level {
            base = base.pick([]).then(|input| Node::Limit { input, offset: 0, count: 1 });
        }
        Ok(self.join(Join::new(kind, [outer, base], self.at), &conditions)?.plan())
    }

    /// Adds the columns that its one value follows from, and gives that.
    pub fn scalar(&self, outer: Plan) -> Result<(Plan, Expr)> {
        let (peeled, width) = (self.peeled(self.plan), outer.width());
        if let Node::Aggregate { input, keys: 0, calls } = &*peeled.base.node
            && input.outer_level == self.level
            && calls.iter().all(|call| call.function != Aggregate::Collect)
        {
            let mut widener = Widener::new(self, input);
            let groups = widener.grouped(input, 0, calls, false)?;
            let plan = widener.matched(Join::left([outer, groups], self.at)).plan();
            // An outer row with no group gets the aggregates of no rows.
            let result =
                |(number, call): (usize, &AggregateCall)| match (plan.column(width + number), &call.function)
                {
                    (count, Aggregate::Count | Aggregate::ApproxDistinct) => coalesced(count, integer(0)),
                    (other, _) => other,
                };
            let results: Vec<_> = calls.iter().enumerate().map(result).collect();
            let placed = |expr: &Expr| self.placed(expr, &|column| column.over(&results));
            let having = Expr::all(peeled.conditions.iter().map(placed).collect());
            return Ok((plan, only_if(having, placed(&peeled.columns[0]))));
        }
        let is_unconditional = peeled.conditions.is_empty() && peeled.base.outer_level < self.level;
        let (kind, keeps_all) = match most_rows(self.plan) {
            Some(Rows::One) if is_unconditional => (JoinKind::Pairs, false),
            Some(_) => (JoinKind::Pairs, true),
            None => (JoinKind::Single, true),
        };
        let (plan, mut columns) = self.paired(outer, peeled, kind, keeps_all)?;
        Ok((plan, columns.swap_remove(0)))
    }

    /// Each outer row with each of its rows, for `LATERAL`. With `keeps_all`, an outer row that has none stays.
    pub fn lateral(&self, outer: Plan, keeps_all: bool) -> Result<Plan> {
        let own = outer.columns();
        let (plan, columns) = self.paired(outer, self.peeled(self.plan), JoinKind::Pairs, keeps_all)?;
        Ok(plan.compute(own.into_iter().chain(columns)))
    }

    /// The join, and the subquery's columns over it.
    fn paired(
        &self,
        outer: Plan,
        peeled: Peeled,
        kind: JoinKind,
        keeps_all: bool,
    ) -> Result<(Plan, Vec<Expr>)> {
        let (Peeled { mut base, conditions, columns }, width) = (peeled, outer.width());
        // What is computed above the join must still be NULL for an outer row with no match.
        let needs_marker = |column: &Expr| keeps_all && !column.follows_null(&|_| true);
        let marker = width + base.width();
        if columns.iter().any(needs_marker) {
            base = base.extend([integer(1)]);
        }
        let join = Join { outer: [keeps_all, false], ..Join::new(kind, [outer, base], self.at) };
        let plan = self.join(join, &conditions)?.plan();
        let column = |column: &Expr| {
            let is_matched = needs_marker(column).then(|| negated(plan.column(marker).null_test()));
            only_if(is_matched, self.placed(column, &|own| own.moved(&|index| width + index)))
        };
        let columns = columns.iter().map(column).collect();
        Ok((plan, columns))
    }

    /// Completes a join whose right side is what was left by peeling off `conditions`.
    fn join(&self, mut join: Join, conditions: &[Expr]) -> Result<Join> {
        let width = join.sides[0].width();
        let placed = |condition| self.placed(condition, &|own| own.moved(&|index| width + index));
        join.conditions = conditions.iter().map(placed).collect();
        if join.sides[1].outer_level < self.level {
            return Ok(join);
        }
        let mut widener = Widener::new(self, &join.sides[1]);
        join.sides[1] = widener.widened(&join.sides[1])?;
        Ok(widener.matched(join))
    }

    /// An expression of the subquery over the join's columns, given what becomes of each of its own.
    fn placed(&self, expr: &Expr, own: &dyn Fn(&Expr) -> Expr) -> Expr {
        expr.rewritten(&mut |node| match node.as_outer(self.level) {
            Some(index) => Some(self.values[index].clone()),
            None => node.as_column().map(|_| own(node)),
        })
    }

    fn peeled(&self, plan: &Plan) -> Peeled {
        let whole = || Peeled { base: plan.clone(), conditions: vec![], columns: plan.columns() };
        if plan.outer_level < self.level {
            return whole();
        }
        let peeled = match &*plan.node {
            Node::Sort(input, _) => self.peeled(input),
            Node::Filter(input, condition) => {
                let mut peeled = self.peeled(input);
                peeled.conditions.extend(conjuncts(&condition.over(&peeled.columns)));
                peeled
            }
            Node::Project(input, exprs) => {
                let peeled = self.peeled(input);
                Peeled { columns: exprs.iter().map(|expr| expr.over(&peeled.columns)).collect(), ..peeled }
            }
            _ => return whole(),
        };
        let is_small =
            peeled.conditions.iter().chain(&peeled.columns).all(|expr| expr.size <= MOST_PEELED_TERMS);
        if is_small { peeled } else { whole() }
    }
}

enum Rows {
    One,
    AtMostOne,
}

fn most_rows(plan: &Plan) -> Option<Rows> {
    match &*plan.node {
        Node::Aggregate { keys: 0, .. } => Some(Rows::One),
        Node::Values(rows) if rows.len() == 1 => Some(Rows::One),
        Node::Limit { count: 0 | 1, .. } => Some(Rows::AtMostOne),
        Node::Project(input, _) | Node::Sort(input, _) => most_rows(input),
        Node::Filter(input, _) => most_rows(input).map(|_| Rows::AtMostOne),
        _ => None,
    }
}

fn coalesced(first: Expr, second: Expr) -> Expr {
    let (of, at) = (first.of, first.at);
    Expr::new(Op::Coalesce, vec![first, second], of, at)
}

fn only_if(condition: Option<Expr>, value: Expr) -> Expr {
    let (of, at) = (value.of, value.at);
    match condition {
        Some(condition) => Expr::new(Op::Case, vec![condition, value, null(of)], of, at),
        None => value,
    }
}

/// Rewrites a subquery's plan to carry each outer value that it uses as an extra last column.
///
/// The rows that have some values of the domain there are just those that the plan gives for these values. There may
/// be rows for other values too, which match no outer row.
struct Widener<'a> {
    dependent: &'a Dependent<'a>,
    /// The numbers of the values.
    used: Vec<usize>,
    /// Until it is needed, no added column holds NULL.
    domain: Option<Plan>,
    done: HashMap<*const Node, Plan>,
}

impl<'a> Widener<'a> {
    fn new(dependent: &'a Dependent, plan: &Plan) -> Self {
        let (mut used, mut pending) = (BTreeSet::new(), vec![plan]);
        while let Some(plan) = pending.pop() {
            for expr in plan.node.expressions() {
                expr.find(&mut |node| {
                    used.extend(node.as_outer(dependent.level));
                    false
                });
            }
            pending.extend(plan.node.inputs().iter().filter(|input| input.outer_level == dependent.level));
        }
        Self { dependent, used: used.into_iter().collect(), domain: None, done: HashMap::new() }
    }

    fn domain(&mut self) -> Plan {
        let Dependent { source, values, .. } = self.dependent;
        let distinct =
            || (*source).clone().compute(self.used.iter().map(|&index| values[index].clone())).distinct();
        self.domain.get_or_insert_with(distinct).clone()
    }

    fn is_correlated(&self, level: usize) -> bool {
        level == self.dependent.level
    }

    /// The added columns of a widened plan.
    fn added(&self, widened: &Plan) -> Vec<Expr> {
        (widened.width() - self.used.len()..widened.width()).map(|index| widened.column(index)).collect()
    }

    /// Puts `added` in the place of the outer values.
    fn bound(&self, expr: &Expr, added: &[Expr]) -> Expr {
        expr.rewritten(&mut |node| {
            let place = self.used.binary_search(&node.as_outer(self.dependent.level)?).ok()?;
            Some(Expr { of: node.of, at: node.at, ..added[place].clone() })
        })
    }

    /// Sets the outer values of a join's left side equal to the added columns of its right one.
    fn matched(&self, mut join: Join) -> Join {
        for (&index, column) in self.used.iter().zip(self.added(&join.sides[1])) {
            join.add_key([self.dependent.values[index].clone(), column], self.domain.is_some());
        }
        join
    }

    /// Moves the added columns from `start` to the end.
    fn reordered(&self, plan: Plan, start: usize) -> Plan {
        let (end, width) = (start + self.used.len(), plan.width());
        plan.pick((0..start).chain(end..width).chain(start..end))
    }

    fn widened(&mut self, plan: &Plan) -> Result<Plan> {
        if let Some(done) = self.done.get(&plan.identity()) {
            return Ok(done.clone());
        }
        let widened = self.rebuilt(plan)?;
        self.done.insert(plan.identity(), widened.clone());
        Ok(widened)
    }

    fn rebuilt(&mut self, plan: &Plan) -> Result<Plan> {
        let (at, count) = (self.dependent.at, self.used.len());
        if !self.is_correlated(plan.outer_level) {
            return Ok(Join::new(JoinKind::Pairs, [plan.clone(), self.domain()], at).plan());
        }
        let list = |this: &Self, exprs: &[Expr], input: &Plan| -> Vec<Expr> {
            let added = this.added(input);
            exprs.iter().map(|expr| this.bound(expr, &added)).chain(added.iter().cloned()).collect()
        };
        Ok(match &*plan.node {
            Node::Filter(input, condition) => self.filtered(input, conjuncts(condition))?,
            Node::Project(input, exprs) => {
                let input = self.widened(input)?;
                let exprs = list(self, exprs, &input);
                input.compute(exprs)
            }
            Node::Expand(input, lists) => {
                let input = self.widened(input)?;
                let lists = lists.iter().map(|exprs| list(self, exprs, &input)).collect();
                let fields = [&plan.fields[..], &input.fields[input.width() - count..]].concat();
                Plan::new(Node::Expand(input, lists), fields)
            }
            Node::Aggregate { input, keys, calls } => self.grouped(input, *keys, calls, *keys == 0)?,
            Node::Sort(input, order) => self.widened(input)?.then(|input| Node::Sort(input, order.clone())),
            &Node::Limit { ref input, offset, count: rows } => {
                let (sorted, exprs) = match &*input.node {
                    Node::Project(sorted, exprs) => (sorted, exprs.clone()),
                    _ => (input, input.columns()),
                };
                let (input, order) = match &*sorted.node {
                    Node::Sort(input, order) => (input, order.clone()),
                    _ => (sorted, vec![]),
                };
                let partition = (input.width()..input.width() + count).collect();
                let limited = self.widened(input)?.limit_each(partition, order, offset, rows);
                let exprs = list(self, &exprs, &limited);
                limited.compute(exprs)
            }
            Node::Union(parts) => {
                Plan::union(parts.iter().map(|part| self.widened(part)).collect::<Result<_>>()?)
            }
            Node::Unnest { input, list, is_outer } => {
                let unnested = self.widened(input)?.unnest(*list, *is_outer);
                self.reordered(unnested, input.width())
            }
            Node::Window(window) => {
                let width = window.input.width();
                let partition = (width..width + count).chain(window.partition.iter().copied()).collect();
                let plan = self.widened(&window.input)?.window(
                    partition,
                    window.order.clone(),
                    window.calls.clone(),
                );
                self.reordered(plan, width)
            }
            Node::Join(join) => self.joined(join)?,
            Node::Recursive(_) | Node::Scan(_) | Node::Values(_) | Node::LastRound(_) => {
                let reason = "WITH RECURSIVE cannot read a column of an outer query: \
                              start it from all the outer rows, carry their key along, and join on that";
                return Err(refuse(at, reason));
            }
        })
    }

    fn filtered(&mut self, input: &Plan, mut conditions: Vec<Expr>) -> Result<Plan> {
        let stand_in = |&index: &usize| {
            conditions.iter().enumerate().find_map(|(number, condition)| {
                let [one, other] = condition.as_equality()?;
                let is_value = |expr: &Expr| expr.as_outer(self.dependent.level) == Some(index);
                let own = if is_value(one) { other } else { is_value(other).then_some(one)? };
                let fits = one.of.stored() == other.of.stored() && own.is_harmless();
                fits.then(|| (number, own.clone()))
            })
        };
        let stand_ins: Option<Vec<_>> = self.used.iter().map(stand_in).collect();
        let input = match stand_ins.filter(|_| !self.is_correlated(input.outer_level)) {
            None => self.widened(input)?,
            Some(stand_ins) => {
                for (number, own) in &stand_ins {
                    conditions[*number] = negated(own.clone().null_test());
                }
                input.clone().extend(stand_ins.into_iter().map(|(_, own)| own))
            }
        };
        let added = self.added(&input);
        Ok(input.filter(conditions.iter().map(|condition| self.bound(condition, &added)).collect()))
    }

    /// With `is_complete`, values that no row has get a group too.
    fn grouped(
        &mut self,
        input: &Plan,
        keys: usize,
        calls: &[AggregateCall],
        is_complete: bool,
    ) -> Result<Plan> {
        let (width, count) = (input.width(), self.used.len());
        let input = self.widened(input)?.pick((0..keys).chain(width..width + count).chain(keys..width));
        let place = |column| if column < keys { column } else { column + count };
        let calls = calls.iter().map(|call| call.moved(&place)).collect();
        let groups = if is_complete {
            input.aggregate_with(self.domain(), calls)
        } else {
            input.aggregate(keys + count, calls)
        };
        Ok(self.reordered(groups, keys))
    }

    fn joined(&mut self, written: &Join) -> Result<Plan> {
        let reads_values = |side: usize| {
            let mut levels = written.keys.iter().map(|pair| pair[side].outer_level());
            self.is_correlated(written.sides[side].outer_level)
                || levels.any(|level| self.is_correlated(level))
        };
        let widens_right = reads_values(1) || written.outer[1];
        let widens = [reads_values(0) || !(widens_right && written.is_inner()), widens_right];
        let (mut join, mut added) = (written.clone(), [vec![], vec![]]);
        for side in (0..2).filter(|&side| widens[side]) {
            join.sides[side] = self.widened(&written.sides[side])?;
            added[side] = self.added(&join.sides[side]);
            join.keys.iter_mut().for_each(|pair| pair[side] = self.bound(&pair[side], &added[side]));
        }
        let [left, right] = added;
        left.iter().zip(&right).for_each(|(one, other)| join.add_key([one.clone(), other.clone()], true));
        let (old_width, new_width) = (written.sides[0].width(), join.sides[0].width());
        let place = |column| if column < old_width { column } else { column - old_width + new_width };
        let right: Vec<_> = right.iter().map(|column| column.moved(&|index| new_width + index)).collect();
        let of_pair = if widens[0] { &left } else { &right };
        join.conditions
            .iter_mut()
            .for_each(|condition| *condition = self.bound(&condition.moved(&place), of_pair));
        let added = match written.outer[1] {
            true => {
                left.iter().zip(&right).map(|(one, other)| coalesced(one.clone(), other.clone())).collect()
            }
            false => of_pair.clone(),
        };
        let own = written.clone().plan().columns();
        Ok(join.plan().compute(own.iter().map(|column| column.moved(&place)).chain(added)))
    }
}
