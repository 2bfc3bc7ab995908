//! `SUMMARIZE`: a row about each column of a query, from one pass over its rows.

use anyhow::Result;

use super::typing;
use crate::sql::aggregate::Aggregate;
use crate::sql::expr::{Arithmetic, Cast, Comparison, Expr};
use crate::sql::parse::Position;
use crate::sql::plan::{AggregateCall, Node, Plan, null};
use crate::table::{Field, Type, Value};

const COLUMNS: [(&str, Type); 9] = [
    ("column", Type::Text),
    ("type", Type::Text),
    ("count", Type::Integer),
    ("nulls", Type::Integer),
    ("approx_distinct", Type::Integer),
    ("min", Type::Text),
    ("max", Type::Text),
    ("mean", Type::Float),
    ("stddev", Type::Float),
];

pub(super) fn summarize(plan: Plan) -> Result<Plan> {
    let fields = plan.fields.clone();
    // Each column is followed, a width later, by its value as a float.
    let float =
        |column: Expr| if column.of.is_number() { typing::float(column) } else { Ok(null(Type::Float)) };
    let floats = plan.columns().into_iter().map(float).collect::<Result<Vec<_>>>()?;
    // After those comes what each is ordered by. A summary does not fail for a value that has no such key.
    let key = |column: Expr| {
        let key = typing::extreme(column.clone())?.1;
        Ok(key.map_or(null(Type::Null), |key| match key.of {
            Type::Interval => key,
            of => column.cast(of, Cast::Tried),
        }))
    };
    let keys = plan.columns().into_iter().map(key).collect::<Result<Vec<_>>>()?;
    let has_key: Vec<_> = keys.iter().map(|key| key.of != Type::Null).collect();
    let input = plan.extend([floats, keys].concat());
    let mut calls = vec![AggregateCall::plain(Aggregate::Count, &input, &[], Type::Integer)];
    let mut rows = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let mut call = |applies: bool, function, columns: &[usize], of| {
            if !applies {
                return null(of);
            }
            calls.push(AggregateCall::plain(function, &input, columns, of));
            Expr::column(calls.len() - 1, &calls[calls.len() - 1].result.name, of)
        };
        let (is_plain, is_number) = (!field.of.is_nested(), field.of.is_number());
        let count = call(true, Aggregate::Count, &[index], Type::Integer);
        let distinct = call(true, Aggregate::ApproxDistinct, &[index], Type::Integer);
        let ends = [(Aggregate::Min, Aggregate::MinBy), (Aggregate::Max, Aggregate::MaxBy)];
        let [least, greatest] = ends.map(|(end, end_by)| {
            let plain = typing::text(call(
                is_plain,
                end,
                &[index],
                if is_plain { field.of.stored() } else { Type::Text },
            ));
            match has_key[index] {
                true => typing::coalesce(vec![
                    typing::text(call(true, end_by, &[index, 2 * fields.len() + index], field.of.stored())),
                    plain,
                ]),
                false => plain,
            }
        });
        let deviation = Aggregate::Variance { is_sample: true, is_root: true };
        let [mean, deviation] = [Aggregate::Avg, deviation]
            .map(|moment| call(is_number, moment, &[fields.len() + index], Type::Float));
        let [name, of] = [field.name.clone(), field.of.to_string()]
            .map(|text| Expr::constant(Value::Text(text.as_bytes()), Position::empty()));
        let nulls = typing::arithmetic(
            Arithmetic::Subtract,
            Expr::column(0, "COUNT(*)", Type::Integer),
            count.clone(),
        )?;
        // The estimate may err upwards.
        let is_over = typing::compare(Comparison::Greater, distinct.clone(), count.clone())?;
        let distinct = typing::case(vec![is_over], vec![count.clone(), distinct]);
        rows.push(vec![name, of, count, nulls, distinct, least, greatest, mean, deviation]);
    }
    let fields = COLUMNS.map(|(name, of)| Field { name: name.into(), of });
    Ok(Plan::new(Node::Expand(input.aggregate(0, calls), rows), fields))
}
