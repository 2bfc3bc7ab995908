//! Cardinality estimation: guesses the size of each plan node's result from the tables' samples.
//!
//! They depend on nothing but the files and the query, so the plan is the same under any budget. Conditions are
//! taken to be independent, and a join to be of a key with the rows that refer to it.

use super::{Join, JoinKind, Node, Plan};
use crate::sql::expr::{Comparison, Expr, Op};
use crate::table::Value;

/// The assumed selectivity of a condition of which nothing more is known.
const EQUAL_SHARE: f64 = 0.05;
const RANGE_SHARE: f64 = 0.3;
const PATTERN_SHARE: f64 = 0.1;
const OTHER_SHARE: f64 = 0.5;

const ROWS_PER_GROUP: f64 = 10.0;
const ITEMS_PER_LIST: f64 = 4.0;
const ROUNDS: f64 = 10.0;
const ROWS_PER_ROUND: f64 = 100.0;
/// A column is taken for a key if it has this many values for each row.
const KEY_SHARE: f64 = 0.8;
const MOST_ROWS: f64 = 1e30;

#[derive(Clone)]
pub(in crate::sql) struct Estimate {
    pub rows: f64,
    pub columns: Vec<Spread>,
}

/// The distribution of a column's values in the table that it comes from, before any filter.
#[derive(Clone, Copy)]
pub(in crate::sql) struct Spread {
    pub distinct: Option<f64>,
    pub table_rows: f64,
}

impl Plan {
    pub fn estimated_rows(&self) -> u64 {
        self.estimate().rows.ceil() as u64
    }

    pub fn estimated_distinct(&self, column: usize) -> Option<u64> {
        let estimate = self.estimate();
        estimate.columns[column].distinct.map(|distinct| distinct.min(estimate.rows).ceil() as u64)
    }

    pub fn estimate(&self) -> &Estimate {
        self.estimate.get_or_init(|| {
            let Estimate { rows, mut columns } = self.guess();
            let rows = rows.clamp(1.0, MOST_ROWS);
            columns.resize(self.width(), Spread { distinct: None, table_rows: rows });
            Estimate { rows, columns }
        })
    }

    /// It may leave out columns at the end.
    fn guess(&self) -> Estimate {
        let scaled = |input: &Self, factor: f64| Estimate {
            rows: input.estimate().rows * factor,
            ..input.estimate().clone()
        };
        match &*self.node {
            Node::Scan(table) => {
                let rows = (table.rows as f64).max(1.0);
                let spread = |distinct: &Option<u64>| Spread {
                    distinct: distinct.map(|distinct| (distinct as f64).clamp(1.0, rows)),
                    table_rows: rows,
                };
                Estimate { rows, columns: table.distinct.iter().map(spread).collect() }
            }
            Node::Filter(input, condition) => scaled(input, share_passing(condition, input.estimate())),
            Node::Project(input, exprs) => {
                let input = input.estimate();
                Estimate { rows: input.rows, columns: exprs.iter().map(|expr| input.spread(expr)).collect() }
            }
            Node::Join(join) => joined(join),
            Node::Aggregate { input, keys, .. } => grouped(input.estimate(), *keys),
            Node::Sort(input, _) => input.estimate().clone(),
            Node::Window(window) => window.input.estimate().clone(),
            Node::Limit { input, count, .. } => {
                scaled(input, (*count as f64 / input.estimate().rows).min(1.0))
            }
            Node::Union(parts) => {
                let rows = parts.iter().map(|part| part.estimate().rows).sum();
                let spread = |column: usize| Spread {
                    distinct: parts.iter().map(|part| part.estimate().columns[column].distinct).sum(),
                    table_rows: parts.iter().map(|part| part.estimate().columns[column].table_rows).sum(),
                };
                Estimate { rows, columns: (0..self.width()).map(spread).collect() }
            }
            Node::Values(rows) => Estimate { rows: rows.len() as f64, columns: vec![] },
            Node::Expand(input, lists) => {
                let input = input.estimate();
                let columns = lists[0].iter().map(|expr| input.spread(expr)).collect();
                Estimate { rows: input.rows * lists.len() as f64, columns }
            }
            Node::Unnest { input, .. } => scaled(input, ITEMS_PER_LIST),
            Node::Recursive(recursion) => {
                Estimate { rows: recursion.parts[0].estimate().rows * ROUNDS, columns: vec![] }
            }
            Node::LastRound(_) => Estimate { rows: ROWS_PER_ROUND, columns: vec![] },
        }
    }
}

impl Estimate {
    pub fn spread(&self, expr: &Expr) -> Spread {
        match (&expr.op, &*expr.operands) {
            (Op::Column(index, _), _) => self.columns[*index],
            (Op::Cast(_), [operand]) => self.spread(operand),
            (Op::Constant(_), _) => Spread { distinct: Some(1.0), table_rows: self.rows },
            (_, operands) => {
                let spreads: Vec<_> = operands.iter().map(|operand| self.spread(operand)).collect();
                let table_rows = spreads.iter().map(|spread| spread.table_rows).fold(1.0, f64::max);
                // A function has no more values than its arguments, which says little if they have many.
                let distinct: Option<f64> = spreads.iter().map(|spread| spread.distinct).product();
                Spread {
                    distinct: distinct
                        .filter(|distinct| !operands.is_empty() && *distinct < table_rows.sqrt()),
                    table_rows,
                }
            }
        }
    }
}

/// A condition's selectivity: the share of rows that meet it.
pub(in crate::sql) fn share_passing(condition: &Expr, input: &Estimate) -> f64 {
    let operands = &*condition.operands;
    let one_value = || {
        let distinct = operands
            .iter()
            .filter(|operand| operand.reads_columns())
            .map(|operand| input.spread(operand).distinct);
        distinct.map(|distinct| distinct.map_or(EQUAL_SHARE, f64::recip)).fold(1.0, f64::min)
    };
    let shares = || operands.iter().map(|operand| share_passing(operand, input));
    match &condition.op {
        Op::And => shares().product(),
        Op::Or => 1.0 - shares().map(|share| 1.0 - share).product::<f64>(),
        Op::Not => (1.0 - shares().product::<f64>()).max(EQUAL_SHARE),
        Op::Compare(Comparison::Equal) => one_value(),
        Op::Compare(Comparison::NotEqual) => (1.0 - one_value()).max(OTHER_SHARE),
        Op::Compare(_) if operands.iter().all(Expr::reads_columns) => OTHER_SHARE,
        Op::Compare(_) => RANGE_SHARE,
        Op::In(values) => (values.len() as f64 * one_value()).min(1.0),
        Op::Like(..) => PATTERN_SHARE,
        Op::IsNull => EQUAL_SHARE,
        Op::Constant(_) => {
            f64::from(!matches!(condition.as_constant(), Some(Value::Null | Value::Integer(0))))
        }
        _ => OTHER_SHARE,
    }
}

/// How many values some columns that are set equal draw from.
pub(in crate::sql) fn key_domain(columns: &[Spread]) -> f64 {
    // A sample counts a key's values well, and those of the columns that refer to it badly.
    let is_key =
        |column: &&Spread| column.distinct.is_some_and(|distinct| distinct >= KEY_SHARE * column.table_rows);
    let smallest = columns.iter().map(|column| column.table_rows).fold(MOST_ROWS, f64::min);
    let of_keys = columns.iter().filter(is_key).map(|column| column.table_rows).reduce(f64::max);
    of_keys.unwrap_or_else(|| {
        columns.iter().map(|column| column.distinct.unwrap_or(smallest)).fold(1.0, f64::max)
    })
}

/// How many values a join's keys draw from together, given each one's two columns.
pub(in crate::sql) fn joint_domain(keys: &[[Spread; 2]]) -> f64 {
    let domains = || keys.iter().map(|pair| key_domain(pair));
    // The parts of a compound key are far from independent.
    let table_rows = |side: usize| keys.iter().map(|pair| pair[side].table_rows).fold(1.0, f64::max);
    domains().fold(domains().product::<f64>().min(table_rows(0).min(table_rows(1))), f64::max)
}

/// For each left row, how many rows of the right side have its keys, and what share of those meet the conditions.
fn matches(join: &Join) -> (f64, f64) {
    let [left, right] = join.sides.each_ref().map(Plan::estimate);
    let keys: Vec<_> = join.keys.iter().map(|[one, other]| [left.spread(one), right.spread(other)]).collect();
    let both =
        Estimate { rows: left.rows * right.rows, columns: [&left.columns[..], &right.columns].concat() };
    let share = join.conditions.iter().map(|condition| share_passing(condition, &both)).product();
    (right.rows / joint_domain(&keys), share)
}

/// The share of a join's left rows that have a match.
pub(in crate::sql) fn share_matched(join: &Join) -> f64 {
    let (rows, share) = matches(join);
    (rows * share).min(1.0)
}

fn joined(join: &Join) -> Estimate {
    let [left, right] = join.sides.each_ref().map(Plan::estimate);
    let rows = match join.kind {
        JoinKind::Pairs => {
            let (rows, share) = matches(join);
            let kept = |side: usize| if join.outer[side] { join.sides[side].estimate().rows } else { 0.0 };
            (left.rows * rows * share).max(kept(0)).max(kept(1))
        }
        JoinKind::Single | JoinKind::Mark => left.rows,
        JoinKind::Semi => left.rows * share_matched(join),
        JoinKind::Anti => left.rows * (1.0 - share_matched(join)).max(RANGE_SHARE),
    };
    let has_right = matches!(join.kind, JoinKind::Pairs | JoinKind::Single);
    Estimate { rows, columns: [&left.columns[..], if has_right { &right.columns } else { &[] }].concat() }
}

fn grouped(input: &Estimate, keys: usize) -> Estimate {
    let mut columns = input.columns[..keys].to_vec();
    let values = |column: &Spread| column.distinct.unwrap_or((column.table_rows / ROWS_PER_GROUP).max(1.0));
    let table_rows = columns.iter().map(|column| column.table_rows).fold(input.rows, f64::max);
    let possible = columns.iter().map(values).product::<f64>().min(table_rows);
    // The groups are a table of their own, with these columns as its key.
    columns.iter_mut().for_each(|column| column.table_rows = possible);
    Estimate { rows: possible.min(input.rows), columns }
}
