//! Follows each column's [`Lineage`] up a plan.

use std::iter::once;
use std::rc::Rc;

use super::{AggregateCall, JoinKind, Node, Plan, WindowFunction};
use crate::sql::table::Lineage;
use crate::table::Field;

impl Plan {
    /// The rows of the last round of a recursion that begins with `seed`.
    pub fn last_round(name: &str, fields: &[Field], seed: &Self) -> Self {
        let mut lineages = seed.lineages().to_vec();
        // A later round may add wider values.
        lineages.iter_mut().for_each(|lineage| lineage.is_narrow = false);
        let lineages = Rc::new(Rc::<[_]>::from(lineages).into());
        Self { lineages, ..Self::new(Node::LastRound(name.to_owned()), fields) }
    }

    /// Of each of its columns.
    pub(super) fn lineages(&self) -> &Rc<[Lineage]> {
        self.lineages.get_or_init(|| self.find_lineages())
    }

    fn find_lineages(&self) -> Rc<[Lineage]> {
        let columns = 0..self.width();
        let of_inputs = || self.node.inputs().iter().flat_map(|input| input.lineages().iter().cloned());
        match &*self.node {
            Node::Filter(input, _) | Node::Sort(input, _) | Node::Limit { input, .. } => {
                input.lineages().clone()
            }
            Node::Scan(table) => columns.map(|index| table.lineage(index)).collect(),
            Node::Project(_, exprs) => exprs.iter().map(|expr| expr.lineage.clone()).collect(),
            Node::Values(rows) | Node::Expand(_, rows) => {
                columns.map(|index| Lineage::merged(rows.iter().map(|row| &row[index].lineage))).collect()
            }
            Node::Union(_) | Node::Recursive(_) => {
                let parts = self.node.inputs();
                columns
                    .map(|index| Lineage::merged(parts.iter().map(|part| &part.lineages()[index])))
                    .collect()
            }
            Node::LastRound(_) => columns.map(|_| Lineage::default()).collect(),
            Node::Aggregate { input, keys, calls } => {
                of_inputs().take(*keys).chain(calls.iter().map(|call| of_aggregate(call, input))).collect()
            }
            Node::Window(window) => {
                let results = window.calls.iter().map(|call| match &call.function {
                    WindowFunction::Shift { column, default: Some(default), .. } => {
                        Lineage::merged([column, default].map(|&index| &window.input.lineages()[index]))
                    }
                    WindowFunction::Shift { column, .. } | WindowFunction::Nth { column, .. } => {
                        window.input.lineages()[*column].clone()
                    }
                    WindowFunction::Aggregate(call) => of_aggregate(call, &window.input),
                    _ => Lineage::default(),
                });
                of_inputs().chain(results).collect()
            }
            Node::Unnest { input, list, .. } => {
                of_inputs().chain([Lineage::default(), input.lineages()[*list].clone()]).collect()
            }
            Node::Join(join) if join.kind == JoinKind::Mark => {
                of_inputs().take(self.width() - 1).chain(once(Lineage::default())).collect()
            }
            Node::Join(_) => of_inputs().take(self.width()).collect(),
        }
    }
}

fn of_aggregate(call: &AggregateCall, input: &Plan) -> Lineage {
    let arguments = call.arguments.iter().map(|&(column, _)| &input.lineages()[column]);
    match call.function.keeps_first_argument() {
        true => Lineage::merged(arguments.take(1)),
        false => Lineage::derived(arguments),
    }
}
