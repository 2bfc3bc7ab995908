//! Analyses and rewrites expressions for the planner.

use crate::sql::deferred::Deferred;
use crate::sql::expr::{Cast, Comparison, Expr, Op};
use crate::sql::function::Bound;
use crate::sql::parse::Position;
use crate::table::{Physical, Type, Value};

pub(in crate::sql) fn integer(number: i64) -> Expr {
    Expr::constant(Value::Integer(number), Position::empty())
}

pub(in crate::sql) fn null(of: Type) -> Expr {
    Expr::typed(Value::Null, of, Position::empty())
}

/// `left = right`, for two expressions of one type.
pub(in crate::sql) fn equal(left: Expr, right: Expr) -> Expr {
    let at = left.at;
    Expr::new(Op::Compare(Comparison::Equal), vec![left, right], Type::Condition, at)
}

pub(in crate::sql) fn negated(condition: Expr) -> Expr {
    let at = condition.at;
    Expr::new(Op::Not, vec![condition], Type::Condition, at)
}

/// The conditions that this one joins with `AND`.
pub(in crate::sql) fn conjuncts(condition: &Expr) -> Vec<Expr> {
    let mut conditions = Vec::new();
    condition.split_and(&mut conditions);
    conditions
}

impl Expr {
    /// Replaces each topmost subexpression for which `rule` returns a replacement.
    pub fn rewritten(&self, rule: &mut dyn FnMut(&Self) -> Option<Self>) -> Self {
        match rule(self) {
            Some(replacement) => replacement,
            None if self.operands.is_empty() => self.clone(),
            None => self.with_operands(self.operands.iter().map(|operand| operand.rewritten(rule)).collect()),
        }
    }

    /// Rewrites it to read the input of the projection that computes `columns`.
    pub fn over(&self, columns: &[Self]) -> Self {
        self.rewritten(&mut |node| {
            let source = &columns[node.as_column()?];
            Some(if node.at.line > 0 { Self { at: node.at, ..source.clone() } } else { source.clone() })
        })
    }

    pub fn null_test(self) -> Self {
        let at = self.at;
        Self::new(Op::IsNull, vec![self], Type::Condition, at)
    }

    pub fn reads_columns(&self) -> bool {
        !self.all_columns(|_| false)
    }

    pub fn as_deferred(&self) -> Option<&Deferred> {
        if let Op::Deferred(deferred) = &self.op { Some(deferred) } else { None }
    }

    pub fn find_deferred(&self, test: impl Fn(&Deferred) -> bool) -> Option<&Self> {
        self.find(&mut |node| node.as_deferred().is_some_and(&test))
    }

    /// Its number among the outer values of the subquery at this level, if it is one.
    pub fn as_outer(&self, wanted: usize) -> Option<usize> {
        match self.as_deferred() {
            Some(&Deferred::Outer { level, index, .. }) if level == wanted => Some(index),
            _ => None,
        }
    }

    pub fn outer_level(&self) -> usize {
        match self.as_deferred() {
            Some(Deferred::Outer { level, .. }) => *level,
            _ => self.operands.iter().map(Self::outer_level).max().unwrap_or(0),
        }
    }

    /// The two halves of `a = b`, if they can be a join's keys.
    pub fn as_equality(&self) -> Option<[&Self; 2]> {
        (self.op == Op::Compare(Comparison::Equal)).then(|| self.key_halves()).flatten()
    }

    /// Its two operands, if equal values of them have equal bytes in a key.
    pub(super) fn key_halves(&self) -> Option<[&Self; 2]> {
        let [left, right] = &*self.operands else { return None };
        let are_alike = match (left.of.stored(), right.of.stored()) {
            (Type::Decimal { scale, .. }, Type::Decimal { scale: other, .. }) => scale == other,
            (Type::Date, Type::Timestamp) | (Type::Timestamp, Type::Date) | (Type::Interval, _) => false,
            (one, other) => {
                one == other || (one.physical(), other.physical()) == (Physical::Integer, Physical::Integer)
            }
        };
        are_alike.then_some([left, right])
    }

    /// Whether it is NULL whenever all columns that pass `is_null` are.
    pub fn follows_null(&self, is_null: &dyn Fn(usize) -> bool) -> bool {
        match self.op {
            Op::Column(index, _) => is_null(index),
            Op::Function(Bound { name: Bound::RANK, .. }) => self.operands[0].follows_null(is_null),
            Op::Arithmetic(_) | Op::Compare(_) | Op::Cast(_) | Op::Not | Op::In(_) | Op::Like(..) => {
                self.operands.iter().any(|operand| operand.follows_null(is_null))
            }
            _ => false,
        }
    }

    /// Whether it cannot be true when all columns that pass `is_null` are NULL.
    pub fn rejects_null(&self, is_null: &dyn Fn(usize) -> bool) -> bool {
        match (&self.op, &*self.operands) {
            (Op::And, parts) => parts.iter().any(|part| part.rejects_null(is_null)),
            (Op::Or, parts) => parts.iter().all(|part| part.rejects_null(is_null)),
            (Op::Not, [test]) if test.op == Op::IsNull => test.operands[0].follows_null(is_null),
            _ => self.follows_null(is_null),
        }
    }

    /// Whether it is safe to compute more than once, and for rows that the query would have dropped first.
    pub fn is_harmless(&self) -> bool {
        let is_plain = matches!(
            self.op,
            Op::Column(..)
                | Op::Constant(_)
                | Op::Compare(_)
                | Op::And
                | Op::Or
                | Op::Not
                | Op::IsNull
                | Op::NotDistinct
                | Op::Length
                | Op::Member(_)
                | Op::In(_)
                | Op::Like(..)
                | Op::Case
                | Op::Coalesce
                | Op::Cast(Cast::Tried | Cast::Implied)
                | Op::Function(Bound { name: Bound::RANK, .. })
        );
        is_plain && self.operands.iter().all(Self::is_harmless)
    }
}
