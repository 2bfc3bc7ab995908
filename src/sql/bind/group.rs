//! Binds `GROUP BY`, with its grouping sets, and computes aggregates.

use anyhow::Result;
use sqlparser::ast::{self, GroupByExpr, GroupByWithModifier};

use super::Binder;
use super::call::plain_arguments;
use super::lower::check_clause;
use super::order::OutputColumns;
use super::scope::Names;
use crate::sql::deferred::{Aggregation, Deferred};
use crate::sql::expr::{Expr, Op};
use crate::sql::parse::refuse;
use crate::sql::plan::{AggregateCall, Node, Plan, integer, null};
use crate::table::sortable::Slot;
use crate::table::{Field, Type};

/// The limit on grouping sets. Each input row is copied once for each set.
const MOST_SETS: usize = 4096;

/// A grouping set, as the numbers of its keys.
type GroupingSet = Vec<usize>;

#[derive(Default)]
pub(super) struct GroupKeys {
    pub keys: Vec<Expr>,
    /// Empty if there is no `GROUP BY`.
    pub sets: Vec<GroupingSet>,
}

impl GroupKeys {
    pub fn by(keys: &[Expr]) -> Self {
        let mut groups = Self::default();
        groups.sets = vec![keys.iter().map(|key| place(&mut groups.keys, key)).collect()];
        groups
    }
}

/// The index of `expr` in `list`, to which it is added if it is new.
pub(super) fn place(list: &mut Vec<Expr>, expr: &Expr) -> usize {
    list.iter().position(|other| other == expr).unwrap_or_else(|| {
        list.push(expr.clone());
        list.len() - 1
    })
}

impl Aggregation {
    /// `columns` hold the operands of `expr`, which calls it.
    pub(super) fn call(&self, expr: &Expr, columns: &[usize]) -> AggregateCall {
        let mut arguments: Vec<_> = columns
            .iter()
            .zip(&*expr.operands)
            .map(|(&column, operand)| (column, operand.of.stored()))
            .collect();
        let sorted = arguments.split_off(arguments.len() - self.order.len()).into_iter().zip(&self.order);
        let order = sorted.map(|((column, of), &direction)| Slot { column, of, direction }).collect();
        let result = Field { name: expr.brief(), of: expr.of };
        AggregateCall { function: self.function.clone(), distinct: self.distinct, arguments, order, result }
    }
}

impl Binder<'_, '_> {
    pub(super) fn group_by(
        &mut self,
        clause: &GroupByExpr,
        columns: &OutputColumns,
        names: Names,
    ) -> Result<GroupKeys> {
        let (mut keys, mut sets) = (Vec::new(), vec![GroupingSet::new()]);
        let modifiers = match clause {
            GroupByExpr::Expressions(items, _) if items.is_empty() => return Ok(GroupKeys::default()),
            GroupByExpr::All(modifiers) => {
                let is_key = |expr: &&Expr| {
                    let is_later = |deferred: &Deferred| {
                        !matches!(deferred, Deferred::Subquery(_) | Deferred::Outer { .. })
                    };
                    expr.reads_columns() && expr.find_deferred(is_later).is_none()
                };
                sets[0] = columns
                    .iter()
                    .map(|(_, expr)| expr)
                    .filter(is_key)
                    .map(|key| place(&mut keys, key))
                    .collect();
                modifiers
            }
            GroupByExpr::Expressions(items, modifiers) => {
                for item in items {
                    let choices = self.sets_of(item, &mut keys, columns, names)?;
                    self.check_sets(sets.len() * choices.len())?;
                    sets = sets
                        .iter()
                        .flat_map(|set| choices.iter().map(move |more| [&set[..], more].concat()))
                        .collect();
                }
                modifiers
            }
        };
        let each = || -> Vec<GroupingSet> { sets[0].iter().map(|&key| vec![key]).collect() };
        let sets = match &modifiers[..] {
            [] => sets,
            [GroupByWithModifier::Rollup] if sets.len() == 1 => rollup(&each()),
            [GroupByWithModifier::Cube] if sets.len() == 1 => self.cube(&each())?,
            [GroupByWithModifier::GroupingSets(listed)] if sets.len() == 1 => {
                self.sets_of(listed, &mut keys, columns, names)?
            }
            [.., last] => return Err(self.unsupported(last)),
        };
        self.check_sets(sets.len())?;
        check_clause("GROUP BY", &keys, false)?;
        Ok(GroupKeys { keys, sets })
    }

    /// The sets that one item of `GROUP BY` stands for.
    fn sets_of(
        &mut self,
        item: &ast::Expr,
        keys: &mut Vec<Expr>,
        columns: &OutputColumns,
        names: Names,
    ) -> Result<Vec<GroupingSet>> {
        if let ast::Expr::GroupingSets(lists) = item
            && lists.iter().any(|list| as_nested(list).is_some())
        {
            let mut sets = Vec::new();
            for list in lists {
                let item = as_nested(list).unwrap_or_else(|| ast::Expr::Tuple(list.clone()));
                sets.extend(self.sets_of(&item, keys, columns, names)?);
                self.check_sets(sets.len())?;
            }
            return Ok(sets);
        }
        let mut set = |items: &[ast::Expr]| -> Result<GroupingSet> {
            let mut key = |item| match self.position(item, columns.len(), names)? {
                Some(index) => Ok(Expr { at: self.at, ..columns[index].1.clone() }),
                None => self.expression(item, names),
            };
            items.iter().map(|item| Ok(place(keys, &key(item)?))).collect()
        };
        let lists = match item {
            ast::Expr::Rollup(lists) | ast::Expr::Cube(lists) | ast::Expr::GroupingSets(lists) => {
                lists.iter().map(|list| set(list)).collect::<Result<_>>()?
            }
            ast::Expr::Tuple(items) => vec![set(items)?],
            one => vec![set(std::slice::from_ref(one))?],
        };
        self.check_sets(lists.len())?;
        match item {
            ast::Expr::Rollup(_) => Ok(rollup(&lists)),
            ast::Expr::Cube(_) => self.cube(&lists),
            _ => Ok(lists),
        }
    }

    fn cube(&self, parts: &[GroupingSet]) -> Result<Vec<GroupingSet>> {
        self.check_sets(2usize.saturating_pow(parts.len() as u32))?;
        let double = |sets: Vec<GroupingSet>, part: &GroupingSet| {
            sets.into_iter().flat_map(|set| [[&set[..], part].concat(), set]).collect()
        };
        Ok(parts.iter().fold(vec![GroupingSet::new()], double))
    }

    fn check_sets(&self, count: usize) -> Result<()> {
        let reason = || format!("GROUP BY is past the limit of {MOST_SETS} grouping sets");
        if count > MOST_SETS { Err(refuse(self.at, reason())) } else { Ok(()) }
    }

    /// Groups the rows, and turns `exprs` into expressions over the groups.
    pub(super) fn grouped(&mut self, plan: Plan, groups: GroupKeys, exprs: &mut [Expr]) -> Result<Plan> {
        let GroupKeys { keys, mut sets } = groups;
        super::typing::warn_of_grouping(&keys);
        if sets.is_empty() {
            sets.push(GroupingSet::new());
        }
        let (mut groupings, mut aggregates) = (Vec::new(), Vec::new());
        exprs.iter().try_for_each(|expr| find_results(expr, &keys, &mut groupings, &mut aggregates))?;
        // After the keys come the values of GROUPING and the set's number, which keeps apart groups that look alike.
        let is_expanded = sets.len() > 1 || !groupings.is_empty();
        let mut results = [&keys[..], &groupings].concat();
        let key_count = results.len() + usize::from(is_expanded);
        let mut inputs = keys.clone();
        let mut operands = Vec::new();
        let call = |expr: &Expr| {
            let Some(Deferred::Aggregate(aggregation)) = expr.as_deferred() else {
                unreachable!("only aggregates are listed")
            };
            if aggregation.distinct {
                super::typing::warn_of_grouping(&expr.operands);
            }
            let columns: Vec<_> =
                expr.operands.iter().map(|operand| key_count + place(&mut operands, operand)).collect();
            aggregation.call(expr, &columns)
        };
        let calls: Vec<_> = aggregates.iter().map(call).collect();
        inputs.extend(operands);
        let names: Vec<_> = inputs.iter().map(Expr::brief).collect();
        let input = self.lower(plan, &mut inputs)?.project(names.into_iter().zip(inputs).collect());
        let plan = match is_expanded {
            true => self.by_sets(input, &keys, &sets, &groupings, calls)?,
            false => input.aggregate(key_count, calls),
        };
        let before_aggregates = results.len();
        results.extend(aggregates);
        for expr in exprs {
            *expr = expr.rewritten(&mut |node| {
                let number = results.iter().position(|result| result == node)?;
                let column =
                    if number < before_aggregates { number } else { number - before_aggregates + key_count };
                Some(Expr { at: node.at, ..plan.column(column) })
            });
        }
        self.checked(plan)
    }

    fn by_sets(
        &self,
        input: Plan,
        keys: &[Expr],
        sets: &[GroupingSet],
        groupings: &[Expr],
        calls: Vec<AggregateCall>,
    ) -> Result<Plan> {
        self.check_size(sets.len() * (input.width() + groupings.len()))?;
        let key_list = |number: usize| -> Vec<Expr> {
            let key = |index: usize| {
                if sets[number].contains(&index) { input.column(index) } else { null(keys[index].of) }
            };
            let bits = |grouping: &Expr| {
                let asked = if grouping.operands.is_empty() { keys } else { &grouping.operands };
                let is_left_out = |key: &Expr| sets[number].iter().all(|&index| keys[index] != *key);
                integer(asked.iter().fold(0, |bits: i64, key| bits << 1 | i64::from(is_left_out(key))))
            };
            (0..keys.len())
                .map(key)
                .chain(groupings.iter().map(bits))
                .chain([integer(number as i64)])
                .collect()
        };
        let operands = input.columns().split_off(keys.len());
        let lists = (0..sets.len()).map(|number| [key_list(number), operands.clone()].concat()).collect();
        let added = groupings
            .iter()
            .map(Expr::brief)
            .chain(["the grouping set".into()])
            .map(|name| Field { name, of: Type::Integer });
        let key_fields: Vec<_> = input.fields[..keys.len()].iter().cloned().chain(added).collect();
        let fields = [&key_fields[..], &input.fields[keys.len()..]].concat();
        // A set with no keys has its row even if the input has none.
        let totals: Vec<_> =
            (0..sets.len()).filter(|&number| sets[number].is_empty()).map(key_list).collect();
        let expanded = Plan::new(Node::Expand(input, lists), fields);
        Ok(match totals.is_empty() {
            true => expanded.aggregate(key_fields.len(), calls),
            false => expanded.aggregate_with(Plan::new(Node::Values(totals), key_fields), calls),
        })
    }
}

/// Within `GROUPING SETS`, the parser takes `ROLLUP` and `CUBE` for calls.
fn as_nested(set: &[ast::Expr]) -> Option<ast::Expr> {
    let [call] = set else { return None };
    let list =
        |part: &ast::Expr| if let ast::Expr::Tuple(keys) = part { keys.clone() } else { vec![part.clone()] };
    let lists = |name| plain_arguments(call, name).map(|parts| parts.into_iter().map(list).collect());
    lists("ROLLUP").map(ast::Expr::Rollup).or_else(|| lists("CUBE").map(ast::Expr::Cube))
}

fn rollup(parts: &[GroupingSet]) -> Vec<GroupingSet> {
    (0..=parts.len()).rev().map(|count| parts[..count].concat()).collect()
}

/// Lists the calls of `GROUPING` and of aggregates, and refuses a column that is within neither these nor a key.
fn find_results(
    expr: &Expr,
    keys: &[Expr],
    groupings: &mut Vec<Expr>,
    aggregates: &mut Vec<Expr>,
) -> Result<()> {
    match &expr.op {
        _ if keys.contains(expr) => {}
        Op::Deferred(Deferred::Aggregate(_)) => drop(place(aggregates, expr)),
        Op::Deferred(Deferred::Grouping) => {
            if let Some(other) = expr.operands.iter().find(|operand| !keys.contains(operand)) {
                return Err(refuse(
                    other.at,
                    format!("{} is not in GROUP BY, so GROUPING cannot take it", other.brief()),
                ));
            }
            place(groupings, expr);
        }
        Op::Column(_, name) => {
            return Err(refuse(
                expr.at,
                format!("{name} must be in GROUP BY, or within an aggregate such as MIN"),
            ));
        }
        _ => {
            expr.operands.iter().try_for_each(|operand| find_results(operand, keys, groupings, aggregates))?
        }
    }
    Ok(())
}
