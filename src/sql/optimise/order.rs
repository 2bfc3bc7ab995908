//! Chooses the order of inner joins.
//!
//! A plan costs the rows that its joins hold and give. The smaller side of a join is held and the larger streams
//! past it, so the cheapest plans take the largest table once through small, filtered ones. Every tree of a few
//! relations is tried; more are first joined greedily until they are few.

use super::graph::{Graph, RelationSet, members};
use crate::sql::plan::{
    Estimate, Join, JoinKind, Plan, Spread, equal, joint_domain, key_domain, share_passing,
};

/// The most relations for which every join tree is tried. That takes 3ⁿ steps.
const MOST_TRIED: usize = 8;
/// How many times more it costs to put a row in a join's hash table than to look one up.
const HELD_WEIGHT: f64 = 4.0;

#[derive(Clone)]
enum Tree {
    Relation(usize),
    Join(Box<[Tree; 2]>),
}

/// The cost of a join tree. Cross joins are compared first, so that one is made only where no order avoids it.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Cost {
    products: usize,
    rows: f64,
}

struct Unit {
    set: RelationSet,
    rows: f64,
    tree: Tree,
}

/// The statistics from which the size of any set's join is estimated. They are logarithms, since a product of many
/// tables overflows a float.
struct Model {
    rows: Vec<f64>,
    /// The relations of each class of equal values, and how many values it draws from.
    classes: Vec<(RelationSet, f64)>,
    /// For each relation, the earlier ones that share a compound key with it, and what that adds.
    compounds: Vec<Vec<(usize, f64)>>,
    conditions: Vec<(RelationSet, f64)>,
}

/// The joined relations, and where each of the graph's columns lies in their result.
pub(super) fn joined(graph: &Graph) -> (Plan, Vec<usize>) {
    let model = Model::new(graph);
    let unit = |relation: usize| Unit {
        set: 1 << relation,
        rows: model.rows(1 << relation),
        tree: Tree::Relation(relation),
    };
    let mut units: Vec<_> = (0..graph.relations.len()).map(unit).collect();
    while units.len() > MOST_TRIED {
        model.join_cheapest_pair(&mut units);
    }
    let mut places = vec![0; graph.width()];
    (build(graph, &model.best_tree(&units), &mut places).0, places)
}

impl Model {
    fn new(graph: &Graph) -> Self {
        let estimates: Vec<_> = graph.relations.iter().map(|relation| relation.plan.estimate()).collect();
        let all = Estimate {
            rows: 1.0,
            columns: estimates.iter().flat_map(|estimate| &estimate.columns).copied().collect(),
        };
        let spreads: Vec<Vec<(usize, Spread)>> = (graph.classes.iter())
            .map(|class| class.iter().map(|(relation, member)| (*relation, all.spread(member))).collect())
            .collect();
        let classes: Vec<(RelationSet, f64)> = (spreads.iter())
            .map(|class| {
                let set = class.iter().fold(0, |set: RelationSet, (relation, _)| set | 1 << relation);
                (set, key_domain(&class.iter().map(|(_, spread)| *spread).collect::<Vec<_>>()).ln())
            })
            .collect();
        let compound = |one: usize, other: usize| {
            let both: RelationSet = 1 << one | 1 << other;
            let shared = || classes.iter().zip(&spreads).filter(|((set, _), _)| set & both == both);
            let of = |class: &[(usize, Spread)], wanted| {
                class.iter().find(|(relation, _)| *relation == wanted).map(|found| found.1)
            };
            let keys: Vec<_> =
                shared().filter_map(|(_, class)| Some([of(class, one)?, of(class, other)?])).collect();
            let apart: f64 = shared().map(|((_, domain), _)| domain).sum();
            (keys.len() > 1).then(|| (other, apart - joint_domain(&keys).ln()))
        };
        let share = |condition| share_passing(condition, &all).max(f64::MIN_POSITIVE).ln();
        Self {
            rows: estimates.iter().map(|estimate| estimate.rows.ln()).collect(),
            compounds: (0..estimates.len())
                .map(|one| (0..one).filter_map(|other| compound(one, other)).collect())
                .collect(),
            conditions: graph.conditions.iter().map(|(set, condition)| (*set, share(condition))).collect(),
            classes,
        }
    }

    fn rows(&self, set: RelationSet) -> f64 {
        let own = members(set).map(|relation| {
            let compounds = self.compounds[relation].iter().filter(|(other, _)| set & 1 << other != 0);
            self.rows[relation] + compounds.map(|(_, added)| *added).fold(0.0, f64::max)
        });
        let keys = self
            .classes
            .iter()
            .map(|(class, domain)| f64::from((class & set).count_ones().saturating_sub(1)) * domain);
        let conditions =
            self.conditions.iter().filter(|(needed, _)| needed & set == *needed).map(|(_, share)| share);
        const MOST: f64 = 300.0;
        (own.sum::<f64>() - keys.sum::<f64>() + conditions.sum::<f64>()).clamp(0.0, MOST).exp()
    }

    fn has_key(&self, left: RelationSet, right: RelationSet) -> bool {
        self.classes.iter().any(|(class, _)| class & left != 0 && class & right != 0)
    }

    fn cost(&self, [(left, left_rows), (right, right_rows)]: [(RelationSet, f64); 2], rows: f64) -> Cost {
        let (held, streamed) = (left_rows.min(right_rows), left_rows.max(right_rows));
        let has_key = self.has_key(left, right);
        let looked_at = if has_key { streamed } else { streamed * held };
        Cost { products: usize::from(!has_key), rows: HELD_WEIGHT * held + looked_at + rows }
    }

    fn join_cheapest_pair(&self, units: &mut Vec<Unit>) {
        let pairs = || (0..units.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let mut choices: Vec<_> =
            pairs().filter(|&(first, second)| self.has_key(units[first].set, units[second].set)).collect();
        if choices.is_empty() {
            choices = pairs().collect();
        }
        let sized = choices
            .into_iter()
            .map(|(first, second)| (self.rows(units[first].set | units[second].set), first, second));
        let (rows, first, second) =
            sized.min_by(|one, other| one.0.total_cmp(&other.0)).expect("there are two units");
        let (right, left) = (units.remove(second), units.remove(first));
        let set = left.set | right.set;
        units.insert(
            first,
            Unit { set, rows, tree: tree([(left.tree, left.rows), (right.tree, right.rows)]) },
        );
    }

    fn best_tree(&self, units: &[Unit]) -> Tree {
        if let [left, right] = units {
            // The compiler chooses the side to hold, and rows keep the order that the query suggests.
            return Tree::Join(Box::new([left.tree.clone(), right.tree.clone()]));
        }
        // By the subset of the units: its relations and rows, its least cost, and the left part that gives it.
        let mut best: Vec<((RelationSet, f64), Cost, usize)> = vec![Default::default()];
        for subset in 1..1usize << units.len() {
            let set = members(subset as RelationSet).fold(0, |set, unit| set | units[unit].set);
            let (rows, lowest) = (self.rows(set), 1 << subset.trailing_zeros());
            let parts = (1..subset).filter(|part| part & subset == *part && part & lowest != 0);
            let costs = parts.map(|part| {
                let (left, right) = (&best[part], &best[subset ^ part]);
                let own = self.cost([left.0, right.0], rows);
                let products = left.1.products + right.1.products + own.products;
                (Cost { products, rows: left.1.rows + right.1.rows + own.rows }, part)
            });
            let (cost, part) = costs
                .reduce(|least, other| if other.0 < least.0 { other } else { least })
                .unwrap_or_default();
            best.push(((set, rows), cost, part));
        }
        fn chosen(subset: usize, best: &[((RelationSet, f64), Cost, usize)], units: &[Unit]) -> Tree {
            match best[subset].2 {
                0 => units[subset.trailing_zeros() as usize].tree.clone(),
                part => tree([part, subset ^ part].map(|part| (chosen(part, best, units), best[part].0.1))),
            }
        }
        chosen(best.len() - 1, &best, units)
    }
}

/// With the smaller side on the right.
fn tree([(left, left_rows), (right, right_rows)]: [(Tree, f64); 2]) -> Tree {
    Tree::Join(Box::new(if left_rows < right_rows { [right, left] } else { [left, right] }))
}

/// Makes the joins of a tree, and notes where its relations' columns lie in their result.
fn build(graph: &Graph, tree: &Tree, places: &mut [usize]) -> (Plan, RelationSet) {
    let columns_of = |relation: usize| {
        let relation = &graph.relations[relation];
        relation.start..relation.start + relation.plan.width()
    };
    let [(left, left_set), (right, right_set)] = match tree {
        Tree::Join(sides) => sides.each_ref().map(|side| build(graph, side, places)),
        &Tree::Relation(number) => {
            columns_of(number).enumerate().for_each(|(place, column)| places[column] = place);
            // Two of its own columns may be equal through a column of another relation.
            let (relation, mut conditions) = (&graph.relations[number], Vec::new());
            for class in &graph.classes {
                let own: Vec<_> = class
                    .iter()
                    .filter(|(of, _)| *of == number)
                    .map(|(_, member)| relation.local(member))
                    .collect();
                conditions.extend(own.array_windows().map(|[one, other]| equal(one.clone(), other.clone())));
            }
            return (relation.plan.clone().filter(conditions), 1 << number);
        }
    };
    let (set, left_width) = (left_set | right_set, left.width());
    let last = members(set).last().expect("a join has relations");
    let mut join = Join::new(JoinKind::Pairs, [left, right], graph.relations[last].at);
    for class in &graph.classes {
        // The member of the largest relation, whose scan gains most from the other side's keys.
        let within = |side: RelationSet| {
            let found = class.iter().filter(|(relation, _)| side & 1 << relation != 0);
            let (_, member) =
                found.max_by_key(|(relation, _)| graph.relations[*relation].plan.estimated_rows())?;
            Some(member.moved(&|column| places[column]))
        };
        if let (Some(left), Some(right)) = (within(left_set), within(right_set)) {
            join.add_key([left, right], false);
        }
    }
    members(right_set).flat_map(columns_of).for_each(|column| places[column] += left_width);
    let is_new =
        |needed: RelationSet| needed & set == needed && needed & left_set != 0 && needed & right_set != 0;
    for (_, condition) in graph.conditions.iter().filter(|(needed, _)| is_new(*needed)) {
        join.add_condition(condition.moved(&|column| places[column]));
    }
    (join.plan(), set)
}
