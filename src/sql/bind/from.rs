//! Binds `FROM`: tables, subqueries, and lists that become rows.

use anyhow::Result;
use sqlparser::ast::{
    self, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, JoinConstraint, JoinOperator, LateralView,
    TableAlias, TableFactor, TableWithJoins,
};

use super::join::JoinSides;
use super::lower::check_clause;
use super::scope::{Names, Scope, fold};
use super::table::visible_width;
use super::{Binder, call, typing};
use crate::sql::expr::{Arithmetic, Expr};
use crate::sql::parse::refuse;
use crate::sql::plan::{Plan, integer};
use crate::table::Type;

pub(super) type Relation = (Plan, Scope);

/// DuckDB's names for reading a file. The file's own content says what it is.
const READERS: [&str; 7] = [
    "READ_CSV",
    "READ_CSV_AUTO",
    "READ_PARQUET",
    "READ_JSON",
    "READ_JSON_AUTO",
    "READ_NDJSON",
    "PARQUET_SCAN",
];

/// A function that makes a row of each item of a list.
pub(super) struct Unnesting<'q> {
    /// The list, or with `is_series` the bounds of a list of numbers.
    arguments: Vec<&'q ast::Expr>,
    is_series: bool,
    /// Whether an empty list gives a row of NULLs.
    pub is_outer: bool,
    place: Place,
    table: Option<&'q Ident>,
    columns: Vec<&'q Ident>,
}

/// The column that tells where an item stood in its list.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Omitted,
    /// Hive's `POSEXPLODE`, which counts from 0.
    Before,
    /// `WITH ORDINALITY`, which counts from 1.
    After,
}

impl<'q> Unnesting<'q> {
    fn of_call(name: &ast::ObjectName, arguments: &'q [FunctionArg]) -> Option<Self> {
        let plain = |argument: &'q FunctionArg| match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
            _ => None,
        };
        let (name, arguments) =
            (name.to_string().to_uppercase(), arguments.iter().map(plain).collect::<Option<Vec<_>>>()?);
        let place = match (name.trim_end_matches("_OUTER"), arguments.len()) {
            ("UNNEST" | "EXPLODE", 1) | ("GENERATE_SERIES", 2 | 3) => Place::Omitted,
            ("POSEXPLODE", 1) => Place::Before,
            _ => return None,
        };
        let (is_series, is_outer) = (arguments.len() > 1, name.ends_with("_OUTER"));
        Some(Self { arguments, is_series, is_outer, place, table: None, columns: vec![] })
    }

    pub fn of_factor(factor: &'q TableFactor) -> Option<Self> {
        let (name, arguments, has_ordinality, alias) = match factor {
            TableFactor::Table { name, args: Some(args), with_ordinality, alias, .. } => {
                (name, &args.args, with_ordinality, alias)
            }
            TableFactor::Function { name, args, with_ordinality, alias, lateral: _ } => {
                (name, args, with_ordinality, alias)
            }
            _ => return None,
        };
        let call = Self::of_call(name, arguments)?;
        Some(Self {
            place: if *has_ordinality { Place::After } else { call.place },
            table: alias.as_ref().map(|alias| &alias.name),
            columns: alias.iter().flat_map(|alias| &alias.columns).map(|column| &column.name).collect(),
            ..call
        })
    }

    fn of_view(view: &'q LateralView) -> Option<Self> {
        let LateralView { lateral_view, lateral_view_name, lateral_col_alias, outer } = view;
        let ast::Expr::Function(ast::Function { name, args: FunctionArguments::List(list), .. }) =
            lateral_view
        else {
            return None;
        };
        let call = Self::of_call(name, &list.args)?;
        Some(Self {
            is_outer: call.is_outer || *outer,
            table: lateral_view_name.0.last().and_then(|part| part.as_ident()),
            columns: lateral_col_alias.iter().collect(),
            ..call
        })
    }
}

impl Binder<'_, '_> {
    /// A comma joins tables by the conditions that `WHERE` adds later.
    pub(super) fn from(&mut self, tables: &[TableWithJoins], views: &[LateralView]) -> Result<Relation> {
        let mut relation = match tables.first() {
            Some(first) => self.joined(first)?,
            None => (Plan::one_row(), Scope::default()),
        };
        for table in tables.iter().skip(1) {
            if reads_left(&table.relation) {
                relation = self.join_factor(
                    relation,
                    &table.relation,
                    &JoinOperator::CrossJoin(JoinConstraint::None),
                )?;
                relation = self.join_all(relation, &table.joins)?;
            } else {
                let right = self.joined(table)?;
                relation = self.join(relation, right, JoinSides::INNER, &JoinConstraint::None)?;
            }
        }
        for view in views {
            let Some(unnesting) = Unnesting::of_view(view) else {
                let reason =
                    "LATERAL VIEW takes EXPLODE(list) or POSEXPLODE(list): GET_JSON_OBJECT reads JSON";
                return Err(refuse(self.tokens.find("LATERAL", self.at), reason));
            };
            relation = self.unnested(relation, &unnesting)?;
        }
        Ok(relation)
    }

    fn joined(&mut self, table: &TableWithJoins) -> Result<Relation> {
        let first = self.factor(&table.relation)?;
        self.join_all(first, &table.joins)
    }

    fn join_all(&mut self, first: Relation, joins: &[ast::Join]) -> Result<Relation> {
        joins.iter().try_fold(first, |left, ast::Join { relation, global: _, join_operator }| {
            self.join_factor(left, relation, join_operator)
        })
    }

    pub(super) fn factor(&mut self, factor: &TableFactor) -> Result<Relation> {
        if let Some(unnesting) = Unnesting::of_factor(factor) {
            return self.unnested((Plan::one_row(), Scope::default()), &unnesting);
        }
        let (plan, alias, own_name) = match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version: None,
                with_ordinality: false,
                partitions,
                json_path: None,
                sample: None,
                index_directives,
                inheritance: None,
            } if with_hints.is_empty() && partitions.is_empty() && index_directives.is_empty() => {
                let (plan, name) = match args {
                    None => self.table(name)?,
                    Some(args) => self.read(name, &args.args)?,
                };
                (plan, alias, Some(name))
            }
            TableFactor::Derived { lateral: _, subquery, alias, sample: None } => {
                (self.query(subquery)?, alias, None)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let (plan, scope) = self.joined(table_with_joins)?;
                if alias.is_none() {
                    return Ok((plan, scope));
                }
                let columns = scope
                    .within(None)?
                    .map(|(_, column)| (column.name.clone(), column.expr.clone()))
                    .collect();
                (plan.project(columns), alias, None)
            }
            other => return Err(self.unsupported(other)),
        };
        let (plan, name) = match alias {
            Some(alias) => (self.renamed(plan, alias)?, Some(alias.name.value.clone())),
            None => (plan, own_name),
        };
        let mut scope = Scope::of(&plan, name.as_deref());
        scope.columns[visible_width(&plan)..].iter_mut().for_each(|column| column.is_hidden = true);
        Ok((plan, scope))
    }

    fn read(&mut self, name: &ast::ObjectName, arguments: &[FunctionArg]) -> Result<(Plan, String)> {
        self.at = name.0.first().and_then(|part| part.as_ident()).map_or(self.at, |name| name.span.start);
        if let [FunctionArg::Unnamed(FunctionArgExpr::Expr(ast::Expr::Value(path)))] = arguments
            && let ast::Value::SingleQuotedString(path) = &path.value
            && READERS.contains(&&*name.to_string().to_uppercase())
        {
            return self.file(path, false);
        }
        let advice = "FROM takes a path in single quotes, whose options are -D keys, UNNEST of one list, or GENERATE_SERIES(first, last)";
        Err(refuse(self.at, format!("{name}(…) is not supported as a table: {advice}")))
    }

    /// Gives the columns the names of `AS t (a, b)`.
    pub(super) fn renamed(&self, plan: Plan, alias: &TableAlias) -> Result<Plan> {
        let TableAlias { explicit: _, name, columns, at } = alias;
        self.refuse_any(&[
            (at.is_some(), "AT"),
            (columns.iter().any(|column| column.data_type.is_some()), "AS with types"),
        ])?;
        named(plan, name, &columns.iter().map(|column| &column.name).collect::<Vec<_>>())
    }

    /// Each row once for each item of a list that may be computed from it.
    pub(super) fn unnested(
        &mut self,
        (plan, mut scope): Relation,
        unnesting: &Unnesting,
    ) -> Result<Relation> {
        let mut arguments = self.expressions(unnesting.arguments.iter().copied(), Names::of(&scope))?;
        let (name, list) = match unnesting.is_series {
            true => ("generate_series", call::apply("SEQUENCE", arguments)?),
            false => ("col", listed(arguments.remove(0))?),
        };
        let mut list = [list];
        check_clause("FROM", &list, false)?;
        let mut columns = plan.named_columns();
        let plan = self.lower(plan, &mut list)?;
        let start = plan.width();
        let plan = plan.extend(list).unnest(start, unnesting.is_outer);
        let (place, item) = (plan.column(start + 1), plan.column(start + 2));
        let mut added = match unnesting.place {
            Place::Omitted => vec![(name.to_owned(), item)],
            Place::Before => vec![("pos".to_owned(), place), (name.to_owned(), item)],
            Place::After => vec![
                (name.to_owned(), item),
                ("ordinality".to_owned(), typing::arithmetic(Arithmetic::Add, place, integer(1))?),
            ],
        };
        if let Some(extra) = unnesting.columns.get(added.len()) {
            return Err(refuse(
                extra.span.start,
                format!("{extra} names nothing: there are {} columns", added.len()),
            ));
        }
        added.iter_mut().zip(&unnesting.columns).for_each(|((name, _), given)| name.clone_from(&given.value));
        let width = columns.len();
        columns.extend(added);
        let plan = plan.project(columns);
        let table = unnesting.table.map(|table| table.value.as_str());
        scope.columns.extend(Scope::of(&plan, table).columns.split_off(width));
        // With no names for its columns, `UNNEST(tags) AS tag` names the item.
        if let (Some(table), [], Place::Omitted) = (table, &unnesting.columns[..], unnesting.place) {
            let mut same = scope.columns[scope.columns.len() - 1].clone();
            (same.table, same.name, same.folded, same.is_hidden) =
                (None, table.to_owned(), fold(table), true);
            scope.columns.push(same);
        }
        Ok((self.checked(plan)?, scope))
    }
}

/// Whether it may use the columns of the tables before it.
pub(super) fn reads_left(factor: &TableFactor) -> bool {
    matches!(factor, TableFactor::Derived { lateral: true, .. }) || Unnesting::of_factor(factor).is_some()
}

pub(super) fn listed(expr: Expr) -> Result<Expr> {
    match expr.of {
        Type::List(_) => Ok(expr),
        other => Err(refuse(
            expr.at,
            format!("{} is {other}, where a list is needed: SPLIT makes one of text", expr.brief()),
        )),
    }
}

/// Gives the columns of the table `name` these names, if there are any.
pub(super) fn named(plan: Plan, name: &Ident, columns: &[&Ident]) -> Result<Plan> {
    let width = visible_width(&plan);
    match columns.len() {
        0 => Ok(plan),
        count if count == width => {
            let columns = columns.iter().map(|column| column.value.clone()).zip(plan.columns()).collect();
            Ok(plan.project(columns))
        }
        count => Err(refuse(name.span.start, format!("{name} has {width} columns, not {count}"))),
    }
}
