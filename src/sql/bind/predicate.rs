//! Binds the tests that are spelled with simpler ones: `IN`, `BETWEEN`, `LIKE`, `IS`, and comparisons of rows.

use std::sync::Arc;

use anyhow::Result;
use sqlparser::ast;

use super::scope::Names;
use super::{Binder, call, typing};
use crate::sql::expr::{Cast, Comparison, Expr, Op};
use crate::sql::function::Like;
use crate::sql::parse::refuse;
use crate::sql::session;
use crate::table::{Type, Value};

pub(super) fn not_if(negated: bool, expr: Expr) -> Expr {
    if negated { typing::test(Op::Not, vec![expr]) } else { expr }
}

impl Binder<'_, '_> {
    /// The values of a row such as `(a, b)`, or the one value of anything else.
    fn row(&mut self, expr: &ast::Expr, names: Names) -> Result<Vec<Expr>> {
        match expr {
            ast::Expr::Tuple(values) if !values.is_empty() => self.expressions(values, names),
            _ => self.expressions([expr], names),
        }
    }

    pub(super) fn comparison(
        &mut self,
        comparison: Comparison,
        left: &ast::Expr,
        right: &ast::Expr,
        names: Names,
    ) -> Result<Expr> {
        compare_rows(comparison, self.row(left, names)?, self.row(right, names)?)
    }

    pub(super) fn between(&mut self, [value, low, high]: [&ast::Expr; 3], names: Names) -> Result<Expr> {
        let value = self.row(value, names)?;
        let above = compare_rows(Comparison::GreaterOrEqual, value.clone(), self.row(low, names)?)?;
        let below = compare_rows(Comparison::LessOrEqual, value, self.row(high, names)?)?;
        Ok(typing::test(Op::And, vec![above, below]))
    }

    pub(super) fn among(&mut self, subject: &ast::Expr, items: &[ast::Expr], names: Names) -> Result<Expr> {
        let mut subject = self.row(subject, names)?;
        if subject.len() == 1 || items.is_empty() {
            subject.truncate(1);
            subject.extend(self.expressions(items, names)?);
            return typing::among(subject);
        }
        let tests =
            items.iter().map(|item| compare_rows(Comparison::Equal, subject.clone(), self.row(item, names)?));
        Ok(typing::test(Op::Or, tests.collect::<Result<_>>()?))
    }

    pub(super) fn not_distinct(&mut self, left: &ast::Expr, right: &ast::Expr, names: Names) -> Result<Expr> {
        let left = self.expression(left, names)?;
        // SQLite's grammar, which the parser follows here, has no `IS UNKNOWN`.
        if matches!(right, ast::Expr::Identifier(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("UNKNOWN"))
        {
            return Ok(typing::is_null(left));
        }
        typing::not_distinct(left, self.expression(right, names)?)
    }

    /// `IS TRUE` or `IS FALSE`, which are never NULL.
    pub(super) fn is_truth(&mut self, value: &ast::Expr, truth: bool, names: Names) -> Result<Expr> {
        let is_false = typing::test(Op::Not, vec![typing::condition(self.expression(value, names)?)?]);
        let wanted = Expr::typed(Value::Integer((!truth).into()), Type::Condition, is_false.at);
        Ok(typing::test(Op::NotDistinct, vec![is_false, wanted]))
    }

    /// `ILIKE` ignores the case of all letters.
    pub(super) fn like(
        &mut self,
        operands: [&ast::Expr; 2],
        escape: Option<&ast::Expr>,
        is_ilike: bool,
        names: Names,
    ) -> Result<Expr> {
        let mut operands: Vec<_> = self.expressions(operands, names)?.into_iter().map(typing::text).collect();
        operands.iter().for_each(|text| text.lineage.note_read_as_utf8());
        typing::warn_of_missing(&operands);
        let escape = match self.expressions(escape, names)?.first().map(Expr::as_constant) {
            None => None,
            Some(Some(Value::Text(&[byte]))) => Some(byte),
            Some(_) => return Err(refuse(self.at, "ESCAPE takes one ASCII character in quotes")),
        };
        if is_ilike && !matches!(operands[1].as_constant(), Some(Value::Text(pattern)) if pattern.is_ascii())
        {
            operands = operands
                .into_iter()
                .map(|operand| call::apply("LOWER", vec![operand]))
                .collect::<Result<_>>()?;
        }
        let pattern =
            if let Some(Value::Text(pattern)) = operands[1].as_constant() { Some(pattern) } else { None };
        let is_escaped = |pattern: &[u8]| pattern.windows(2).any(|pair| matches!(pair, [b'\\', b'_' | b'%']));
        if escape.is_none() && pattern.is_some_and(is_escaped) {
            session::warn(
                r"in LIKE, a backslash is a plain character: for Hive's \_ or \%, add ESCAPE '\'".to_owned(),
            );
        }
        if let Some([b'%', inner @ .., b'%']) = pattern.filter(|_| escape.is_none()) {
            super::slips::warn_of_escaped(inner);
        }
        let like =
            Like::new(pattern, escape.map(|byte| if is_ilike { byte.to_ascii_lowercase() } else { byte }));
        Ok(typing::test(Op::Like(Arc::new(like)), operands))
    }

    /// As an operator, it gives 1 or 0 like the others.
    pub(super) fn rlike(&mut self, operands: [&ast::Expr; 2], names: Names) -> Result<Expr> {
        let operands = self.expressions(operands, names)?;
        typing::warn_of_missing(&operands);
        let matches = call::apply("RLIKE", operands)?;
        Ok(matches.cast(Type::Condition, Cast::Implied))
    }
}

/// Rows are equal if all their values are, and ordered by the first values that differ.
fn compare_rows(comparison: Comparison, left: Vec<Expr>, right: Vec<Expr>) -> Result<Expr> {
    if left.len() != right.len() {
        let reason = format!("a row of {} values is compared with one of {}", left.len(), right.len());
        return Err(refuse(left[0].at, reason));
    }
    let mut pairs = left.into_iter().zip(right);
    let (strict, connective) = match comparison {
        Comparison::Less | Comparison::LessOrEqual => (Some(Comparison::Less), Op::Or),
        Comparison::Greater | Comparison::GreaterOrEqual => (Some(Comparison::Greater), Op::Or),
        Comparison::Equal => (None, Op::And),
        Comparison::NotEqual => (None, Op::Or),
    };
    let Some(strict) = strict else {
        let mut tests = pairs
            .map(|(left, right)| typing::compare(comparison, left, right))
            .collect::<Result<Vec<_>>>()?;
        return Ok(if tests.len() == 1 { tests.remove(0) } else { typing::test(connective, tests) });
    };
    let (left, right) = pairs.next_back().expect("a row has a value");
    pairs.try_rfold(typing::compare(comparison, left, right)?, |later, (left, right)| {
        let decides = typing::compare(strict, left.clone(), right.clone())?;
        let is_equal = typing::test(Op::Compare(Comparison::Equal), typing::ordered(vec![left, right])?);
        Ok(typing::test(Op::Or, vec![decides, typing::test(Op::And, vec![is_equal, later])]))
    })
}
