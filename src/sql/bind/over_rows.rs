//! Binds calls of aggregates, with or without `OVER`. The many names come down to the few that the engine computes.

use std::sync::Arc;

use anyhow::Result;
use sqlparser::ast::{
    self, DuplicateTreatment, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments,
    NullTreatment,
};
use sqlparser::tokenizer::Span;

use super::aggregate::{self, AggregateKind, Regression, WindowKind};
use super::call::apply_at;
use super::clauses::Clauses;
use super::generator::generate;
use super::lower::check_clause;
use super::scope::Names;
use super::slips::warn_of_escape;
use super::typing::only_if;
use super::{Binder, typing};
use crate::sql::aggregate::Aggregate;
use crate::sql::deferred::{Aggregation, Deferred};
use crate::sql::expr::{Arithmetic, Comparison, Expr, Op};
use crate::sql::parse::refuse;
use crate::sql::plan::{integer, negated, null};
use crate::sql::table::Table;
use crate::table::sortable::Direction;
use crate::table::{MOST_DIGITS, Spelled, Type, Value};

impl Binder<'_, '_> {
    /// Binds the call if it needs more than its own row. `name` is in capitals.
    pub(super) fn call_over_rows(
        &mut self,
        call: &ast::Function,
        name: &str,
        names: Names,
    ) -> Result<Option<Expr>> {
        let at = self.at;
        let FunctionArguments::List(list) = &call.args else { return Ok(None) };
        if name == "INPUT_FILE_NAME" && list.args.is_empty() {
            let column = [ast::Ident::with_span(Span::new(at, at), Table::FILE_NAME)];
            let reason = "INPUT_FILE_NAME() needs a SELECT whose FROM names exactly one table of files";
            return self.column(&column, names).map(|(name, _)| Some(name)).map_err(|_| refuse(at, reason));
        }
        let (name, entry) = match aggregate::find(name) {
            // SQLite's MIN(a, b) is LEAST.
            Some(("MIN" | "MAX", _)) if list.args.len() > 1 && call.over.is_none() => return Ok(None),
            Some(found) => found,
            None if call.over.is_none() => return Ok(None),
            None => {
                return Err(refuse(
                    at,
                    format!("{name} is neither an aggregate nor a window function, so it takes no OVER"),
                ));
            }
        };
        let outer_values = self.enclosing.last().map_or(0, |around| around.values.len());
        let is_of_group = call.over.is_none() && !matches!(entry.kind, AggregateKind::Generator(_));
        let names = Names { sees_groups: names.sees_groups && !is_of_group, ..names };
        let (arguments, clauses) = self.arguments(call, list, name, entry.kind, names)?;
        entry.check_arity(name, arguments.len(), at)?;
        self.refuse_any(&[(clauses.distinct && arguments.is_empty(), "DISTINCT without a value")])?;
        if is_of_group {
            let read =
                arguments.iter().chain(&clauses.filter).chain(clauses.order.iter().map(|(key, _)| key));
            check_clause("another aggregate", read, false)?;
        }
        let expr = Expr { at, ..self.over_rows(entry.kind, arguments, clauses)? };
        Ok(Some(if is_of_group { self.owned_outside(expr, outer_values) } else { expr }))
    }

    fn arguments(
        &mut self,
        call: &ast::Function,
        list: &ast::FunctionArgumentList,
        name: &'static str,
        kind: AggregateKind,
        names: Names,
    ) -> Result<(Vec<Expr>, Clauses)> {
        let ast::Function {
            name: _,
            uses_odbc_syntax: _,
            args: _,
            parameters,
            within_group,
            filter,
            null_treatment,
            over,
        } = call;
        let at = self.at;
        if *parameters != FunctionArguments::None {
            return Err(self.unsupported(call));
        }
        let (mut arguments, mut nulls) = (Vec::new(), *null_treatment);
        for argument in &list.args {
            match argument {
                // In `FIRST_VALUE(ABS(x) IGNORE NULLS)` the parser gives the last words to the inner call.
                FunctionArg::Unnamed(FunctionArgExpr::Expr(ast::Expr::Function(inner)))
                    if inner.null_treatment.is_some()
                        && aggregate::find(&inner.name.to_string().to_uppercase()).is_none() =>
                {
                    nulls = inner.null_treatment;
                    let inner = ast::Function { null_treatment: None, ..inner.clone() };
                    arguments.push(self.expression(&ast::Expr::Function(inner), names)?);
                }
                FunctionArg::Unnamed(FunctionArgExpr::Expr(ast::Expr::Tuple(items)))
                    if kind == AggregateKind::Count =>
                {
                    // Unlike in `COUNT(DISTINCT a, b)`, a row with a NULL in it counts.
                    let members =
                        items.iter().enumerate().map(|(place, item)| (format!("col{}", place + 1), item));
                    arguments.push(self.structure(members.collect(), names)?);
                }
                FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => {
                    arguments.push(self.expression(expr, names)?)
                }
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard)
                    if kind == AggregateKind::Count && list.args.len() == 1 => {}
                other => return Err(self.unsupported(format!("{other} within {name}"))),
            }
        }
        let mut order = &within_group[..];
        for clause in &list.clauses {
            match clause {
                FunctionArgumentClause::OrderBy(keys) if order.is_empty() => order = keys,
                FunctionArgumentClause::IgnoreOrRespectNulls(treatment) => nulls = Some(*treatment),
                other => return Err(self.unsupported(format!("{other} within {name}"))),
            }
        }
        let order = match (kind, order) {
            // `PERCENTILE_CONT(0.9) WITHIN GROUP (ORDER BY x)`.
            (AggregateKind::Percentile(_) | AggregateKind::Mode, [key])
                if arguments.len() == usize::from(kind != AggregateKind::Mode) =>
            {
                arguments.insert(0, self.expression(&key.expr, names)?);
                vec![(arguments[0].clone(), self.direction(&key.options)?)]
            }
            _ => self.inner_order(order, names)?,
        };
        let mut ignores_nulls = nulls == Some(NullTreatment::IgnoreNulls);
        if let (AggregateKind::End(_) | AggregateKind::Window(WindowKind::End(_)), [_, flag]) =
            (kind, &arguments[..])
        {
            let Some(Value::Integer(flag)) = flag.as_constant() else {
                return Err(refuse(
                    flag.at,
                    format!("the second argument of {name} is TRUE, to ignore NULLs, or FALSE"),
                ));
            };
            ignores_nulls = flag != 0;
        }
        let filter = Expr::all(self.conditions(filter.as_deref(), names)?);
        let over = over.as_ref().map(|over| self.over(over, names)).transpose()?;
        let distinct = list.duplicate_treatment == Some(DuplicateTreatment::Distinct);
        let is_aggregate = match kind {
            AggregateKind::Window(_) | AggregateKind::Grouping | AggregateKind::Generator(_) => false,
            AggregateKind::End(_) => over.is_none(),
            _ => true,
        };
        self.at = at;
        let skips_nulls = is_aggregate && !matches!(kind, AggregateKind::End(_));
        self.refuse_any(&[
            (skips_nulls && nulls == Some(NullTreatment::RespectNulls), "RESPECT NULLS in this call"),
            (!is_aggregate && distinct, "DISTINCT in this call"),
            (!is_aggregate && filter.is_some(), "FILTER in this call"),
            (!is_aggregate && !order.is_empty(), "ORDER BY in this call"),
            (
                matches!(kind, AggregateKind::Grouping | AggregateKind::Generator(_)) && over.is_some(),
                "OVER in this call",
            ),
        ])?;
        Ok((arguments, Clauses { name, at, ignores_nulls, over, distinct, filter, order }))
    }

    /// An aggregate of nothing but outer columns belongs to the query that has them, as in `HAVING EXISTS (… = MAX(t.x))`.
    fn owned_outside(&mut self, expr: Expr, values_before: usize) -> Expr {
        let level = self.enclosing.len();
        let Some(around) = self
            .enclosing
            .last_mut()
            .filter(|_| expr.outer_level() == level && !expr.reads_columns() && !expr.needs_lowering())
        else {
            return expr;
        };
        let outside =
            expr.rewritten(&mut |node| node.as_outer(level).map(|index| around.values[index].clone()));
        around.values.truncate(values_before);
        around.capture(outside)
    }

    fn over_rows(
        &mut self,
        kind: AggregateKind,
        mut arguments: Vec<Expr>,
        mut call: Clauses,
    ) -> Result<Expr> {
        let Some(first) = arguments.first().cloned() else {
            return match kind {
                AggregateKind::Window(kind) => self.window_function(kind, arguments, &call),
                AggregateKind::Grouping => {
                    Ok(Expr::new(Op::Deferred(Deferred::Grouping), vec![], Type::Integer, call.at))
                }
                _ => self.folded(
                    Aggregate::Count,
                    call.filter.iter().map(|_| integer(1)).collect(),
                    Type::Integer,
                    &call,
                ),
            };
        };
        let floats =
            |arguments: Vec<Expr>| arguments.into_iter().map(typing::float).collect::<Result<Vec<_>>>();
        let end = |is_greatest, [least, greatest]: [Aggregate; 2]| if is_greatest { greatest } else { least };
        let (function, arguments, of) = match kind {
            AggregateKind::Window(kind) => return self.window_function(kind, arguments, &call),
            AggregateKind::End(is_last) if call.over.is_some() => {
                return self.window_function(WindowKind::End(is_last), arguments, &call);
            }
            AggregateKind::Grouping => {
                return Ok(Expr::new(Op::Deferred(Deferred::Grouping), arguments, Type::Integer, call.at));
            }
            AggregateKind::Generator(generator) => {
                let mut columns = generate(generator, arguments, false, call.at)?;
                let reason = format!(
                    "{} gives several columns, so it stands alone in SELECT or LATERAL VIEW",
                    call.name
                );
                return if columns.len() == 1 {
                    Ok(columns.remove(0).1)
                } else {
                    Err(refuse(call.at, reason))
                };
            }
            AggregateKind::Regression(asked) => return self.regression(asked, floats(arguments)?, call),
            AggregateKind::BitAnd => (Aggregate::BitAnd, vec![typing::integer(first)?], Type::Integer),
            AggregateKind::BitOr => (Aggregate::BitOr, vec![typing::integer(first)?], Type::Integer),
            AggregateKind::BitXor => (Aggregate::BitXor, vec![typing::integer(first)?], Type::Integer),
            AggregateKind::Mode => (Aggregate::Mode, arguments, first.of),
            AggregateKind::Avg if first.of == Type::Interval => {
                let sum = self.folded(Aggregate::Sum, arguments.clone(), Type::Interval, &call)?;
                let count = self.folded(Aggregate::Count, arguments, Type::Integer, &call)?;
                return typing::arithmetic(Arithmetic::Divide, sum, count);
            }
            AggregateKind::Count => {
                arguments.iter().for_each(typing::warn_of_null_sign);
                (Aggregate::Count, arguments, Type::Integer)
            }
            AggregateKind::CountIf => {
                (Aggregate::Count, vec![only_if(typing::condition(first)?, integer(1))], Type::Integer)
            }
            AggregateKind::ApproxDistinct => (Aggregate::ApproxDistinct, arguments, Type::Integer),
            AggregateKind::Sum => {
                let term = if first.of == Type::Interval { first } else { typing::number(first)? };
                let of = match term.of {
                    Type::Decimal { scale, .. } => Type::Decimal { precision: MOST_DIGITS, scale },
                    of @ (Type::Float | Type::Interval) => of,
                    _ => Type::Integer,
                };
                (Aggregate::Sum, vec![term], of)
            }
            AggregateKind::Total => {
                let sum = self.folded(Aggregate::Sum, floats(arguments)?, Type::Float, &call)?;
                return Ok(typing::coalesce(vec![sum, integer(0)]));
            }
            AggregateKind::Avg => (Aggregate::Avg, vec![typing::number(first)?], Type::Float),
            AggregateKind::Extreme(is_greatest) => {
                let (value, key) = typing::extreme(first)?;
                let functions = if key.is_some() {
                    [Aggregate::MinBy, Aggregate::MaxBy]
                } else {
                    [Aggregate::Min, Aggregate::Max]
                };
                let of = value.of;
                (end(is_greatest, functions), [value].into_iter().chain(key).collect(), of)
            }
            AggregateKind::ExtremeBy(is_greatest) => {
                let (value, key) = typing::extreme(arguments.swap_remove(1))?;
                let of = first.of;
                (
                    end(is_greatest, [Aggregate::MinBy, Aggregate::MaxBy]),
                    vec![first, key.unwrap_or(value)],
                    of,
                )
            }
            AggregateKind::End(is_last) => {
                let (number, of) =
                    (self.row_number(vec![], std::mem::take(&mut call.order), call.at), first.of);
                let number = if call.ignores_nulls {
                    only_if(negated(first.clone().null_test()), number)
                } else {
                    number
                };
                (end(is_last, [Aggregate::MinBy, Aggregate::MaxBy]), vec![first, number], of)
            }
            AggregateKind::Truth(is_any) => {
                let truth = negated(negated(typing::condition(first)?));
                (end(is_any, [Aggregate::Min, Aggregate::Max]), vec![truth], Type::Condition)
            }
            AggregateKind::Concat => {
                match arguments.get(1).map_or(Some(Value::Text(b",")), Expr::as_constant) {
                    Some(Value::Text(separator)) => {
                        arguments.iter().for_each(warn_of_escape);
                        (Aggregate::GroupConcat(separator.into()), vec![typing::text(first)], Type::Text)
                    }
                    _ => {
                        return Err(refuse(
                            call.at,
                            format!("the separator of {} must be text in quotes", call.name),
                        ));
                    }
                }
            }
            AggregateKind::List | AggregateKind::Set => {
                call.distinct |= kind == AggregateKind::Set;
                let item = if first.of == Type::Null { first.of.stored() } else { first.of };
                (Aggregate::Collect, arguments, Type::list(item))
            }
            AggregateKind::Median => {
                return self.percentile(first, Expr::constant(Value::Float(0.5), call.at), false, &call);
            }
            AggregateKind::Percentile(is_discrete) => {
                return self.percentile(first, arguments.swap_remove(1), is_discrete, &call);
            }
            AggregateKind::Variance { is_sample, is_root } => {
                (Aggregate::Variance { is_sample, is_root }, floats(arguments)?, Type::Float)
            }
            AggregateKind::Covariance { is_sample } => {
                (Aggregate::Covariance { is_sample }, floats(arguments)?, Type::Float)
            }
            AggregateKind::Correlation => (Aggregate::Correlation, floats(arguments)?, Type::Float),
        };
        self.folded(function, arguments, of, &call)
    }

    fn percentile(&mut self, value: Expr, fraction: Expr, is_discrete: bool, call: &Clauses) -> Result<Expr> {
        let at = fraction.at;
        if let (Some(Value::List(items)), Type::List(of)) = (fraction.as_constant(), fraction.of) {
            let each = items
                .iter()
                .map(|item| self.percentile(value.clone(), Expr::typed(item, *of, at), is_discrete, call));
            return apply_at("ARRAY", each.collect::<Result<_>>()?, call.at);
        }
        let fraction = match typing::float(fraction).as_ref().map(Expr::as_constant) {
            Ok(Some(Value::Float(fraction))) if (0.0..=1.0).contains(&fraction) => fraction,
            _ => {
                return Err(refuse(
                    at,
                    format!("{} takes a constant fraction from 0 to 1, or a list of them", call.name),
                ));
            }
        };
        // A date has no fraction to interpolate with.
        let is_discrete =
            is_discrete || matches!(value.of, Type::Date | Type::Interval | Type::Spelled(Spelled::Date));
        let is_timestamp = matches!(value.of, Type::Timestamp | Type::Spelled(Spelled::Timestamp));
        let value = match is_discrete {
            // Its key would have lost its months.
            true if value.of == Type::Interval => value,
            true => typing::extreme(value).map(|(value, key)| key.unwrap_or(value))?,
            false if is_timestamp => typing::timestamp(value)?,
            false => typing::float(value)?,
        };
        let of = value.of;
        self.folded(Aggregate::Percentile { fraction, is_discrete }, vec![value], of, call)
    }

    fn regression(&mut self, asked: Regression, both: Vec<Expr>, mut call: Clauses) -> Result<Expr> {
        let present = both.iter().map(|value| negated(value.clone().null_test()));
        call.filter = Expr::all(call.filter.take().into_iter().chain(present).collect());
        let (y, x) = (0, 1);
        let mut of = |function, columns: &[usize]| {
            let of = if function == Aggregate::Count { Type::Integer } else { Type::Float };
            self.folded(function, columns.iter().map(|&column| both[column].clone()).collect(), of, &call)
        };
        let covariance = Aggregate::Covariance { is_sample: false };
        let variance = Aggregate::Variance { is_sample: false, is_root: false };
        let times = |left, right| typing::arithmetic(Arithmetic::Multiply, left, right);
        match asked {
            Regression::Count => of(Aggregate::Count, &[x]),
            Regression::Mean(column) => of(Aggregate::Avg, &[column]),
            Regression::Products(one, other) => {
                times(of(Aggregate::Count, &[x])?, of(covariance, &[one, other])?)
            }
            Regression::Determination => {
                let mut is_constant =
                    |column| typing::compare(Comparison::Equal, of(variance.clone(), &[column])?, integer(0));
                let constants = vec![is_constant(x)?, is_constant(y)?];
                let correlation = of(Aggregate::Correlation, &[y, x])?;
                Ok(typing::case(
                    constants,
                    vec![null(Type::Float), integer(1), times(correlation.clone(), correlation)?],
                ))
            }
            Regression::Slope | Regression::Intercept => {
                let slope =
                    typing::arithmetic(Arithmetic::Divide, of(covariance, &[y, x])?, of(variance, &[x])?)?;
                if asked == Regression::Slope {
                    return Ok(slope);
                }
                let rise = times(slope, of(Aggregate::Avg, &[x])?)?;
                typing::arithmetic(Arithmetic::Subtract, of(Aggregate::Avg, &[y])?, rise)
            }
        }
    }

    /// A call of one of the engine's aggregates, over a group or a window.
    fn folded(
        &mut self,
        function: Aggregate,
        mut operands: Vec<Expr>,
        of: Type,
        call: &Clauses,
    ) -> Result<Expr> {
        // An aggregate skips NULLs, and its arguments are not computed for the rows that FILTER drops.
        if let Some(filter) = &call.filter {
            operands = operands.into_iter().map(|argument| only_if(filter.clone(), argument)).collect();
        }
        let order = match function {
            Aggregate::GroupConcat(_) | Aggregate::Collect => call.order.clone(),
            Aggregate::Percentile { .. } | Aggregate::Mode => {
                let descending = call.order.first().is_some_and(|(_, direction)| direction.descending);
                vec![(operands[0].clone(), Direction { descending, nulls_last: false })]
            }
            _ => vec![],
        };
        let ignores_copies = matches!(
            function,
            Aggregate::Min | Aggregate::Max | Aggregate::MinBy | Aggregate::MaxBy | Aggregate::ApproxDistinct
        );
        let (keys, order): (Vec<_>, _) = order.into_iter().unzip();
        operands.extend(keys);
        let aggregation =
            Aggregation { name: call.name, function, distinct: call.distinct && !ignores_copies, order };
        let expr = Expr::new(
            Op::Deferred(Deferred::Aggregate(Arc::new(aggregation.clone()))),
            operands,
            of,
            call.at,
        );
        Ok(match &call.over {
            Some(over) => self.window_aggregate(&aggregation, &expr, over),
            None => expr,
        })
    }
}
