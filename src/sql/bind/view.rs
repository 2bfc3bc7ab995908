//! Keeps the views and temporary tables of a file of statements.
//!
//! A view stands for its query, so it is bound again once a view that it reads is replaced. A temporary table keeps
//! its first plan.

use std::collections::{BTreeSet, HashMap};
use std::mem;

use anyhow::Result;
use sqlparser::ast::Ident;

use super::scope::fold;
use super::{Binder, from};
use crate::sql::parse::{IfKnown, ViewDefinition, refuse};
use crate::sql::plan::Plan;

#[derive(Default)]
pub(super) struct Views<'a> {
    /// Every definition so far, as a replaced view may still be read by the one in its place.
    all: Vec<View<'a>>,
    /// The numbers of those that names mean now, by their folded names.
    named: HashMap<String, usize>,
    /// Those that the statement being bound has read.
    read: BTreeSet<usize>,
}

struct View<'a> {
    definition: &'a ViewDefinition,
    /// The views that its query read when it was defined. Its other names always mean files.
    reads: BTreeSet<usize>,
    plan: Option<Plan>,
    is_being_bound: bool,
}

impl Views<'_> {
    /// Drops the plans that may rest on a view that has gone.
    fn forget_plans(&mut self) {
        let may_change = |view: &&mut View| !view.definition.is_table && !view.reads.is_empty();
        self.all.iter_mut().filter(may_change).for_each(|view| view.plan = None);
    }
}

impl<'a> Binder<'a, '_> {
    pub(super) fn create_view(&mut self, definition: &'a ViewDefinition) -> Result<()> {
        let ViewDefinition { name, if_known, .. } = definition;
        let (folded, number) = (fold(&name.value), self.views.all.len());
        match (self.views.named.contains_key(&folded), if_known) {
            (true, IfKnown::Keep) => return Ok(()),
            (true, IfKnown::Refuse) => {
                return Err(refuse(
                    name.span.start,
                    format!("there is a view {name} already: use CREATE OR REPLACE"),
                ));
            }
            _ => self.views.read.clear(),
        }
        let plan = Some(self.defined(definition)?);
        let reads = mem::take(&mut self.views.read);
        self.views.all.push(View { definition, reads, plan, is_being_bound: false });
        if self.views.named.insert(folded, number).is_some() {
            self.views.forget_plans();
            // Binding the view now finds a cycle of views.
            self.view_plan(number)?;
        }
        Ok(())
    }

    pub(super) fn drop_view(&mut self, name: &Ident, must_exist: bool) -> Result<()> {
        match self.views.named.remove(&fold(&name.value)) {
            Some(_) => self.views.forget_plans(),
            None if must_exist => {
                return Err(refuse(name.span.start, format!("there is no view or temporary table {name}")));
            }
            None => {}
        }
        Ok(())
    }

    /// The view that a folded name means, if any.
    pub(super) fn view(&mut self, name: &str) -> Result<Option<Plan>> {
        let Some(&number) = self.views.named.get(name) else { return Ok(None) };
        self.views.read.insert(number);
        self.view_plan(number).map(Some)
    }

    fn view_plan(&mut self, number: usize) -> Result<Plan> {
        let view = &mut self.views.all[number];
        let (definition, name) = (view.definition, &view.definition.name);
        if let Some(plan) = &view.plan {
            return Ok(plan.clone());
        }
        if mem::replace(&mut view.is_being_bound, true) {
            return Err(refuse(
                name.span.start,
                format!("the view {name} would read itself, through another"),
            ));
        }
        let mut tables = Vec::new();
        for read in view.reads.clone() {
            let other = &self.views.all[read].definition.name;
            let folded = fold(&other.value);
            let now =
                if folded == fold(&name.value) { Some(read) } else { self.views.named.get(&folded).copied() };
            let now = now.ok_or_else(|| {
                refuse(self.at, format!("the view {name} reads {other}, which was dropped"))
            })?;
            tables.push((folded, self.view_plan(now)?));
        }
        // It sees nothing of the query that names it.
        let around = (
            mem::replace(&mut self.with, tables),
            mem::take(&mut self.enclosing),
            mem::take(&mut self.views),
            self.at,
        );
        let plan = self.defined(definition);
        (self.with, self.enclosing, self.views, self.at) = around;
        let view = &mut self.views.all[number];
        view.is_being_bound = false;
        Ok(view.plan.insert(plan?).clone())
    }

    fn defined(&mut self, ViewDefinition { name, columns, query, .. }: &ViewDefinition) -> Result<Plan> {
        from::named(self.query(query)?, name, &columns.iter().collect::<Vec<_>>())
    }
}
