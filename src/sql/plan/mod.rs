//! The relational plan of a query: what it computes, before anything is said about jobs.
//!
//! Nodes are shared, as a `WITH` table may be used many times; each knows its depth and its size as a tree, which
//! the binder limits.

mod build;
mod estimate;
mod lineage;
mod logic;
mod window;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

pub(super) use super::aggregate::AggregateCall;
use super::expr::Expr;
use super::parse::Position;
use super::table::{Lineage, Table};
use crate::table::Field;
use crate::table::sortable::Direction;
pub(super) use estimate::{Estimate, Spread, joint_domain, key_domain, share_matched, share_passing};
pub(super) use logic::{conjuncts, equal, integer, negated, null};
pub(super) use window::{Bound, Window, WindowCall, WindowFunction};

#[derive(Clone)]
pub(super) struct Plan {
    pub node: Rc<Node>,
    pub fields: Rc<[Field]>,
    pub depth: usize,
    pub size: usize,
    /// How often it reads a table or a list of values.
    pub scans: usize,
    /// The depth of the innermost subquery whose outer values it reads, or 0.
    pub outer_level: usize,
    estimate: Rc<OnceCell<Estimate>>,
    lineages: Rc<OnceCell<Rc<[Lineage]>>>,
}

#[derive(Clone)]
pub(super) enum Node {
    Scan(Arc<Table>),
    Filter(Plan, Expr),
    Project(Plan, Vec<Expr>),
    /// The columns of the left side, then those of the right.
    Join(Join),
    /// The input's first `keys` columns, then one for each call. With no keys there is exactly one row.
    Aggregate {
        input: Plan,
        keys: usize,
        calls: Vec<AggregateCall>,
    },
    /// Rows that tie keep their order.
    Sort(Plan, Vec<(usize, Direction)>),
    Limit {
        input: Plan,
        offset: u64,
        count: u64,
    },
    /// The rows of each input in turn.
    Union(Vec<Plan>),
    /// Rows of expressions that read no column.
    Values(Vec<Vec<Expr>>),
    /// Each row once for each list of expressions, as grouping sets need.
    Expand(Plan, Vec<Vec<Expr>>),
    /// Each row once for each item of its `list` column: its columns, the item's place from 0, and the item.
    Unnest {
        input: Plan,
        list: usize,
        /// Whether a row with no items is kept, with NULLs.
        is_outer: bool,
    },
    Window(Window),
    Recursive(Recursion),
    /// The rows of the last round of the recursion with this name.
    LastRound(String),
}

#[derive(Clone)]
pub(super) struct Join {
    pub sides: [Plan; 2],
    pub kind: JoinKind,
    /// Whether a side's rows are kept when they match none. The left one's are, in `Single`, `Anti` and `Mark`.
    pub outer: [bool; 2],
    /// Pairs that must be equal, each over its own side's columns and of one type. With none, every pair is tried.
    pub keys: Vec<[Expr; 2]>,
    /// The numbers of the keys in which NULL equals NULL.
    pub null_safe: Vec<usize>,
    /// What else a match must meet, over both sides' columns.
    pub conditions: Vec<Expr>,
    pub at: Position,
}

/// Which rows a join gives. All but `Pairs` and `Single` give each row of the left side at most once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum JoinKind {
    /// Every pair that matches, and what `outer` keeps.
    Pairs,
    /// A left join in which a second match is an error, for a scalar subquery.
    Single,
    /// The left rows that have a match, with their columns alone.
    Semi,
    /// Those that have none.
    Anti,
    /// Every left row, then a column that is 1 if it has a match and else 0.
    Mark,
}

/// `WITH RECURSIVE`: the seed's rows, then those that `step` makes of each round's rows, until it makes none.
#[derive(Clone)]
pub(super) struct Recursion {
    /// The seed, and the step, which reads [`Node::LastRound`].
    pub parts: [Plan; 2],
    pub name: String,
    /// Whether a row that was given before is dropped.
    pub distinct: bool,
}

impl Plan {
    pub fn new(node: Node, fields: impl Into<Rc<[Field]>>) -> Self {
        let inputs = node.inputs();
        let depth = 1 + inputs.iter().map(|input| input.depth).max().unwrap_or(0);
        let fields = fields.into();
        let exprs = node.expressions();
        let own = 1 + fields.len() + exprs.iter().map(|expr| expr.size).sum::<usize>();
        let size = inputs.iter().fold(own, |size, input| size.saturating_add(input.size));
        let reads = usize::from(inputs.is_empty());
        let scans = inputs.iter().fold(reads, |scans, input| scans.saturating_add(input.scans));
        let levels = exprs.iter().map(|expr| expr.outer_level());
        let outer_level = levels.chain(inputs.iter().map(|input| input.outer_level)).max().unwrap_or(0);
        Self {
            node: Rc::new(node),
            fields,
            depth,
            size,
            scans,
            outer_level,
            estimate: Rc::default(),
            lineages: Rc::default(),
        }
    }

    /// One row with no columns, for a `SELECT` with no `FROM`.
    pub fn one_row() -> Self {
        Self::new(Node::Values(vec![vec![]]), [])
    }

    /// The node's address, which tells two uses of one shared plan from two equal plans.
    pub fn identity(&self) -> *const Node {
        Rc::as_ptr(&self.node)
    }

    pub fn width(&self) -> usize {
        self.fields.len()
    }

    pub fn columns(&self) -> Vec<Expr> {
        (0..self.width()).map(|index| self.column(index)).collect()
    }

    pub fn column(&self, index: usize) -> Expr {
        let Field { name, of } = &self.fields[index];
        Expr { lineage: self.lineages()[index].clone(), ..Expr::column(index, name, *of) }
    }

    pub fn named_columns(&self) -> Vec<(String, Expr)> {
        self.fields
            .iter()
            .enumerate()
            .map(|(index, field)| (field.name.clone(), self.column(index)))
            .collect()
    }

    pub fn project(self, columns: Vec<(String, Expr)>) -> Self {
        let (fields, exprs): (Vec<_>, _) =
            columns.into_iter().map(|(name, expr)| (Field { name, of: expr.of }, expr)).unzip();
        Self::new(Node::Project(self, exprs), fields)
    }

    /// Puts a node that keeps the columns on top of this plan.
    pub fn then(self, node: impl FnOnce(Self) -> Node) -> Self {
        let fields = self.fields.clone();
        Self::new(node(self), fields)
    }

    /// Whether it reads the last round of the recursion with this name. One within it may have the same name.
    pub fn reads_last_round(&self, name: &str) -> bool {
        match &*self.node {
            Node::LastRound(own) => own == name,
            Node::Recursive(inner) if inner.name == name => inner.parts[0].reads_last_round(name),
            node => node.inputs().iter().any(|input| input.reads_last_round(name)),
        }
    }
}

impl Node {
    pub fn inputs(&self) -> &[Plan] {
        match self {
            Self::Scan(_) | Self::Values(_) | Self::LastRound(_) => &[],
            Self::Recursive(recursion) => &recursion.parts,
            Self::Join(join) => &join.sides,
            Self::Union(inputs) => inputs,
            Self::Filter(input, _)
            | Self::Project(input, _)
            | Self::Aggregate { input, .. }
            | Self::Sort(input, _)
            | Self::Expand(input, _)
            | Self::Unnest { input, .. }
            | Self::Window(Window { input, .. })
            | Self::Limit { input, .. } => std::slice::from_ref(input),
        }
    }

    pub fn inputs_mut(&mut self) -> &mut [Plan] {
        match self {
            Self::Scan(_) | Self::Values(_) | Self::LastRound(_) => &mut [],
            Self::Recursive(recursion) => &mut recursion.parts,
            Self::Join(join) => &mut join.sides,
            Self::Union(inputs) => inputs,
            Self::Filter(input, _)
            | Self::Project(input, _)
            | Self::Aggregate { input, .. }
            | Self::Sort(input, _)
            | Self::Expand(input, _)
            | Self::Unnest { input, .. }
            | Self::Window(Window { input, .. })
            | Self::Limit { input, .. } => std::slice::from_mut(input),
        }
    }

    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Filter(_, condition) => vec![condition],
            Self::Project(_, exprs) => exprs.iter().collect(),
            Self::Join(join) => join.keys.iter().flatten().chain(&join.conditions).collect(),
            Self::Values(rows) | Self::Expand(_, rows) => rows.iter().flatten().collect(),
            _ => vec![],
        }
    }
}

impl Join {
    /// Where a column of the joined row lies in a side, if it is that side's.
    pub fn place_in(&self, side: usize, index: usize) -> Option<usize> {
        let left_width = self.sides[0].fields.len();
        if side == 0 { (index < left_width).then_some(index) } else { index.checked_sub(left_width) }
    }

    /// Whether it is a plain inner join, whose sides may change places with those of others.
    pub fn is_inner(&self) -> bool {
        self.kind == JoinKind::Pairs && self.outer == [false, false] && self.null_safe.is_empty()
    }
}
