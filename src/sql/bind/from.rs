//! Binds `FROM`: tables, subqueries and generators.

use anyhow::Result;
use sqlparser::ast::{
    self, FunctionArg, FunctionArgExpr, Ident, JoinConstraint, JoinOperator, LateralView, TableAlias,
    TableFactor, TableWithJoins,
};

use super::Binder;
use super::generator::GeneratorCall;
use super::join::{JoinSides, reads_left};
use super::scope::{Relation, Scope};
use super::table::visible_width;
use crate::sql::parse::refuse;
use crate::sql::plan::Plan;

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
            let Some(call) = GeneratorCall::of_view(view) else {
                let reason = "LATERAL VIEW takes EXPLODE, POSEXPLODE, INLINE, STACK or JSON_TUPLE";
                return Err(refuse(self.tokens.find("LATERAL", self.at), reason));
            };
            relation = self.beside_generated(relation, &call)?;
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
        if let Some(call) = GeneratorCall::of_factor(factor) {
            return self.beside_generated((Plan::one_row(), Scope::default()), &call);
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
            TableFactor::Pivot {
                table,
                aggregate_functions,
                value_column,
                value_source,
                default_on_null: None,
                alias,
            } => {
                let relation = self.factor(table)?;
                (self.pivot(relation, aggregate_functions, value_column, value_source)?, alias, None)
            }
            TableFactor::Unpivot { table, value, name, columns, null_inclusion, alias } => {
                let (relation, keeps_nulls) =
                    (self.factor(table)?, *null_inclusion == Some(ast::NullInclusion::IncludeNulls));
                (self.unpivot(relation, value, name, columns, keeps_nulls)?, alias, None)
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
