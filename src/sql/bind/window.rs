//! Binds `OVER` and the window functions, and computes them.

use anyhow::Result;
use sqlparser::ast::{self, NamedWindowExpr, WindowFrameBound, WindowFrameUnits, WindowSpec, WindowType};

use super::aggregate::WindowKind;
use super::clauses::{Clauses, Over};
use super::group::place;
use super::order::{SortKeys, whole_number};
use super::scope::{Names, fold};
use super::typing::only_if;
use super::{Binder, typing};
use crate::sql::aggregate::Aggregate;
use crate::sql::deferred::{Aggregation, Deferred};
use crate::sql::expr::{Arithmetic, Expr, Op, list};
use crate::sql::parse::{Exclusion, Position, refuse};
use crate::sql::plan::{
    AggregateCall, Bound, Join, JoinKind, Plan, WindowCall, WindowFunction, equal, integer,
};
use crate::sql::suggest::advice;
use crate::table::sortable::Direction;
use crate::table::{Field, Spelled, Type, Value};

/// A call whose numbers are those of its expression's operands, which begin with the partition's keys and the order's.
#[derive(PartialEq)]
pub(super) struct BoundWindowCall {
    call: WindowCall,
    partition: usize,
    order: Vec<Direction>,
}

impl Binder<'_, '_> {
    pub(super) fn over(&mut self, window: &WindowType, names: Names) -> Result<Over> {
        let (WindowSpec { window_name: _, partition_by, order_by, window_frame }, exclusion) =
            self.spelled_out(window)?;
        let partition = self.expressions(&partition_by, names)?;
        typing::warn_of_grouping(&partition);
        let mut over = Over::new(partition.clone(), self.inner_order(&order_by, names)?);
        let Some(ast::WindowFrame { units, start_bound, end_bound }) = window_frame else { return Ok(over) };
        let bounds = [start_bound, end_bound.unwrap_or(WindowFrameBound::CurrentRow)];
        let at = self.tokens.find(&units.to_string(), self.at);
        if matches!(bounds, [WindowFrameBound::Following(None), _] | [_, WindowFrameBound::Preceding(None)]) {
            return Err(refuse(
                at,
                "a frame cannot start at UNBOUNDED FOLLOWING, or end at UNBOUNDED PRECEDING",
            ));
        }
        let mut offsets = [None, None];
        for (offset, bound) in offsets.iter_mut().zip(&bounds) {
            if let WindowFrameBound::Preceding(Some(given)) | WindowFrameBound::Following(Some(given)) = bound
            {
                *offset = Some(self.offset(given, units, names)?);
            }
        }
        if units != WindowFrameUnits::Rows && offsets.iter().any(Option::is_some) {
            let key = match (units, &order_by[..]) {
                // A frame of groups is a range of their numbers.
                (WindowFrameUnits::Groups, _) => (
                    self.call_of("DENSE_RANK", WindowFunction::DenseRank, vec![], Type::Integer, &over, at),
                    Direction::default(),
                ),
                (_, [key]) => {
                    (measurable(self.expression(&key.expr, names)?)?, self.direction(&key.options)?)
                }
                _ => {
                    return Err(refuse(
                        at,
                        "RANGE with an offset needs exactly one key in ORDER BY: use ROWS",
                    ));
                }
            };
            over = Over::new(partition, vec![key]);
        }
        over.exclusion = exclusion;
        for (side, (bound, offset)) in bounds.iter().zip(offsets).enumerate() {
            let is_preceding = matches!(bound, WindowFrameBound::Preceding(_));
            over.frame[side] = match (bound, offset, units) {
                (WindowFrameBound::CurrentRow, _, WindowFrameUnits::Rows) => Bound::Rows(0),
                (WindowFrameBound::CurrentRow, ..) => Bound::Peers,
                (_, None, _) => Bound::Unbounded,
                (_, Some(offset), WindowFrameUnits::Rows) => {
                    Bound::Rows(whole_number(offset, "ROWS takes")? * if is_preceding { -1 } else { 1 })
                }
                (_, Some(offset), _) => {
                    let key = over.operands[over.partition].clone();
                    let step = if is_preceding == over.order[0].descending {
                        Arithmetic::Add
                    } else {
                        Arithmetic::Subtract
                    };
                    let limit = typing::arithmetic(step, key.clone(), offset)?;
                    over.operands.extend(typing::alike(vec![key, limit]));
                    Bound::Value { key: over.operands.len() - 2, limit: over.operands.len() - 1 }
                }
            };
        }
        Ok(over)
    }

    fn offset(&mut self, given: &ast::Expr, units: WindowFrameUnits, names: Names) -> Result<Expr> {
        let offset = self.expression(given, names)?;
        let offset = if offset.of == Type::Interval { offset } else { typing::number(offset)? };
        let is_valid = match offset.as_constant() {
            None | Some(Value::Null) => false,
            Some(Value::Integer(number)) => number >= 0,
            Some(_) => units == WindowFrameUnits::Range && !given.to_string().contains('-'),
        };
        let kinds = if units == WindowFrameUnits::Range { "number or interval" } else { "whole number" };
        if is_valid {
            Ok(offset)
        } else {
            Err(refuse(offset.at, format!("the offset of {units} is a constant {kinds}, and not negative")))
        }
    }

    /// With what it takes from the windows that it names.
    fn spelled_out(&self, window: &WindowType) -> Result<(WindowSpec, Exclusion)> {
        let named = |name: &ast::Ident| WindowSpec {
            window_name: Some(name.clone()),
            partition_by: vec![],
            order_by: vec![],
            window_frame: None,
        };
        let mut whole = match window {
            WindowType::WindowSpec(spec) => spec.clone(),
            WindowType::NamedWindow(name) => named(name),
        };
        let mut unused: Vec<_> = self.named_windows.iter().collect();
        let mut exclusion = Exclusion::take(&mut whole.window_name);
        while let Some(name) = whole.window_name.take() {
            let Some(found) = unused.iter().position(|known| fold(&known.0.value) == fold(&name.value))
            else {
                let advice = advice(&name.value, unused.iter().map(|known| known.0.value.as_str()));
                return Err(refuse(name.span.start, format!("there is no window {name}{advice}")));
            };
            let mut base = match &unused.remove(found).1 {
                NamedWindowExpr::WindowSpec(spec) => spec.clone(),
                NamedWindowExpr::NamedWindow(other) => named(other),
            };
            let inherited = Exclusion::take(&mut base.window_name);
            exclusion = if whole.window_frame.is_some() { exclusion } else { inherited };
            let repeats = |own: bool, other: bool| own && other;
            if repeats(!whole.partition_by.is_empty(), !base.partition_by.is_empty())
                || repeats(!whole.order_by.is_empty(), !base.order_by.is_empty())
            {
                return Err(refuse(
                    name.span.start,
                    format!("the window {name} has its PARTITION BY or ORDER BY already"),
                ));
            }
            whole.partition_by.extend(base.partition_by);
            whole.order_by.extend(base.order_by);
            (whole.window_name, whole.window_frame) =
                (base.window_name, whole.window_frame.or(base.window_frame));
        }
        Ok((whole, exclusion))
    }

    /// The numbers in `function` are those of the `arguments`.
    fn call_of(
        &mut self,
        name: &'static str,
        function: WindowFunction,
        arguments: Vec<Expr>,
        of: Type,
        over: &Over,
        at: Position,
    ) -> Expr {
        let result = Field { name: format!("{name}({})", list(arguments.first().map(Expr::brief))), of };
        let mut call = WindowCall::new(function, result).moved(&|argument| over.operands.len() + argument);
        (call.frame, call.exclusion) = (over.frame, over.exclusion);
        let call = BoundWindowCall { call, partition: over.partition, order: over.order.clone() };
        let number = self.windows.iter().position(|known| *known == call).unwrap_or_else(|| {
            self.windows.push(call);
            self.windows.len() - 1
        });
        let operands = [over.operands.clone(), arguments].concat();
        Expr::new(Op::Deferred(Deferred::Window(number, name)), operands, of, at)
    }

    /// The number of each row in its partition.
    pub(super) fn row_number(&mut self, partition: Vec<Expr>, order: SortKeys, at: Position) -> Expr {
        self.call_of(
            "ROW_NUMBER",
            WindowFunction::RowNumber,
            vec![],
            Type::Integer,
            &Over::new(partition, order),
            at,
        )
    }

    /// `expr` is the call as it would be without `OVER`.
    pub(super) fn window_aggregate(&mut self, aggregation: &Aggregation, expr: &Expr, over: &Over) -> Expr {
        let (mut operands, mut over) = (expr.operands.to_vec(), over.clone());
        let mut call = aggregation.call(expr, &(0..operands.len()).collect::<Vec<_>>());
        // A sketch cannot remove a value, as a moving frame needs.
        if call.function == Aggregate::ApproxDistinct && !over.is_running() {
            (call.function, call.distinct) = (Aggregate::Count, true);
        }
        if call.distinct
            && call.order.is_empty()
            && !call.is_list()
            && over.is_running()
            && over.frame[1] != Bound::Unbounded
        {
            operands[0] = only_if(self.is_first_of_value(&operands, &mut over, expr.at), operands[0].clone());
            call.distinct = false;
        }
        self.call_of(aggregation.name, WindowFunction::Aggregate(call), operands, expr.of, &over, expr.at)
    }

    /// Whether no earlier row of the partition has these values. A running `DISTINCT` aggregate is a plain one of
    /// such rows, and the sort that finds them can spill.
    fn is_first_of_value(&mut self, values: &[Expr], over: &mut Over, at: Position) -> Expr {
        let partition = over.operands[..over.partition].to_vec();
        if matches!(over.frame[1], Bound::Rows(_)) {
            // Both sorts must then settle ties alike.
            let number = self.row_number(partition.clone(), over.sort_keys(), at);
            *over = Over {
                frame: over.frame,
                ..Over::new(partition.clone(), vec![(number, Direction::default())])
            };
        }
        equal(self.row_number([&partition[..], values].concat(), over.sort_keys(), at), integer(1))
    }

    pub(super) fn window_function(
        &mut self,
        kind: WindowKind,
        mut arguments: Vec<Expr>,
        call: &Clauses,
    ) -> Result<Expr> {
        let &Clauses { name, at, ignores_nulls, .. } = call;
        let Some(mut over) = call.over.clone() else {
            return Err(refuse(
                at,
                format!("{name} needs OVER, as in {name}(…) OVER (PARTITION BY a ORDER BY b)"),
            ));
        };
        let count = |argument: Expr| match whole_number(argument, &format!("{name} takes"))? {
            number @ 1.. => Ok(number as u64),
            _ => Err(refuse(at, format!("{name} counts from 1"))),
        };
        let nth = |place, from_last| WindowFunction::Nth { column: 0, place, from_last, ignores_nulls };
        let function = match kind {
            WindowKind::RowNumber => WindowFunction::RowNumber,
            WindowKind::Rank => WindowFunction::Rank,
            WindowKind::DenseRank => WindowFunction::DenseRank,
            WindowKind::PercentRank => WindowFunction::PercentRank,
            WindowKind::CumeDist => WindowFunction::CumeDist,
            WindowKind::Ntile => WindowFunction::Ntile(count(arguments.remove(0))?),
            WindowKind::Nth => nth(count(arguments.remove(1))? - 1, false),
            WindowKind::End(is_last) => {
                arguments.truncate(1);
                nth(0, is_last)
            }
            WindowKind::Shift(is_forwards) => {
                let rows = if arguments.len() > 1 {
                    whole_number(arguments.remove(1), &format!("{name} takes"))?
                } else {
                    1
                };
                let offset = if is_forwards { rows } else { rows.saturating_neg() };
                arguments = typing::alike(arguments);
                if ignores_nulls && offset != 0 {
                    // It is the nth value of all the rows on that side.
                    over.exclusion = Exclusion::NoOthers;
                    over.frame = if offset > 0 {
                        [Bound::Rows(1), Bound::Unbounded]
                    } else {
                        [Bound::Unbounded, Bound::Rows(-1)]
                    };
                    let (value, of) = (vec![arguments[0].clone()], arguments[0].of);
                    arguments[0] =
                        self.call_of(name, nth(offset.unsigned_abs() - 1, offset < 0), value, of, &over, at);
                    return Ok(if arguments.len() > 1 {
                        typing::coalesce(arguments)
                    } else {
                        arguments.remove(0)
                    });
                }
                WindowFunction::Shift { column: 0, offset, default: (arguments.len() > 1).then_some(1) }
            }
        };
        let of = match kind {
            WindowKind::PercentRank | WindowKind::CumeDist => Type::Float,
            _ => arguments.first().map_or(Type::Integer, |value| value.of),
        };
        Ok(self.call_of(name, function, arguments, of, &over, at))
    }

    /// Adds a column for each call, and gives those. Calls with the same partition and order share one sort.
    pub(super) fn windowed(&mut self, plan: Plan, exprs: &[Expr]) -> Result<(Plan, Vec<Expr>)> {
        let (mut columns, mut sorts) = (plan.columns(), Vec::<(Sort, Vec<(usize, WindowCall)>)>::new());
        for (number, expr) in exprs.iter().enumerate() {
            let Some(&Deferred::Window(index, _)) = expr.as_deferred() else {
                unreachable!("only windows are listed")
            };
            let BoundWindowCall { call, partition, order } = &self.windows[index];
            let places: Vec<_> = expr.operands.iter().map(|operand| place(&mut columns, operand)).collect();
            let is_joined = whole_aggregate(call).is_some();
            let order = places[*partition..]
                .iter()
                .copied()
                .zip(order.iter().copied())
                .filter(|_| !is_joined)
                .collect();
            let sort = Sort { partition: places[..*partition].to_vec(), order, is_joined };
            let call = (number, call.moved(&|operand| places[operand]));
            match sorts.iter_mut().find(|(other, _)| *other == sort) {
                Some((_, calls)) => calls.push(call),
                None => sorts.push((sort, vec![call])),
            }
        }
        let source = if columns.len() > plan.width() { plan.compute(columns) } else { plan };
        let (mut plan, mut values) = (source.clone(), exprs.to_vec());
        for (Sort { partition, order, is_joined }, calls) in sorts {
            let (numbers, calls): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
            plan = self.checked(if is_joined {
                joined(plan, &source, &partition, &calls, self.at)
            } else {
                plan.window(partition, order, calls)
            })?;
            (plan.width() - numbers.len()..)
                .zip(numbers)
                .for_each(|(column, number)| values[number] = plan.column(column));
        }
        Ok((plan, values))
    }
}

#[derive(PartialEq)]
struct Sort {
    partition: Vec<usize>,
    order: Vec<(usize, Direction)>,
    is_joined: bool,
}

/// An aggregate of a whole partition for which a window would have to hold every value in memory.
fn whole_aggregate(call: &WindowCall) -> Option<&AggregateCall> {
    let WindowFunction::Aggregate(aggregate) = &call.function else { return None };
    let holds_values = aggregate.distinct || aggregate.function.is_picked();
    (holds_values && call.frame == [Bound::Unbounded; 2] && call.exclusion == Exclusion::NoOthers)
        .then_some(aggregate)
}

/// Computes such calls by grouping `source`, which can spill, and joins the groups to the rows.
fn joined(plan: Plan, source: &Plan, partition: &[usize], calls: &[WindowCall], at: Position) -> Plan {
    let keys = partition.len();
    let calls =
        calls.iter().filter_map(whole_aggregate).map(|call| call.moved(&|column| keys + column)).collect();
    let groups =
        source.clone().pick(partition.iter().copied().chain(0..source.width())).aggregate(keys, calls);
    let pairs: Vec<_> = partition
        .iter()
        .enumerate()
        .map(|(key, &column)| [plan.column(column), groups.column(key)])
        .collect();
    let mut join = Join::new(JoinKind::Pairs, [plan, groups], at);
    pairs.into_iter().for_each(|pair| join.add_key(pair, true));
    join.plan()
}

/// The key of a `RANGE` frame, as something to which an offset can be added.
fn measurable(key: Expr) -> Result<Expr> {
    match key.of {
        Type::Date | Type::Timestamp | Type::Interval => Ok(key),
        Type::Spelled(Spelled::Date | Spelled::Timestamp) => typing::time(key),
        _ => typing::number(key),
    }
}
