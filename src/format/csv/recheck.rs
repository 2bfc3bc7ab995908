//! Looks past the sample, in a column that the query orders, for a value that would be put in the wrong place.

use super::block::RowBlock;
use super::cell::Cell;
use crate::format::split::stats::{ReadStats, excerpt};
use crate::format::table::spelling::Spelling;
use crate::format::table::{OrderBasis, type_option};
use crate::table::Type;

pub(super) struct OrderCheck<'a> {
    /// Among the columns that are read.
    pub place: usize,
    pub name: &'a str,
    pub basis: OrderBasis,
}

impl OrderCheck<'_> {
    /// False once it has warned.
    pub fn goes_on(&self, block: &RowBlock, stats: &mut ReadStats) -> bool {
        let position = block.binding.positions[self.place];
        let sorts_as_text = |cell: &Cell| {
            matches!(Spelling::of(cell.text()), Spelling::Word | Spelling::Date | Spelling::PaddedTime)
        };
        let is_odd = |cell: &Cell| match self.basis {
            OrderBasis::Width(bytes) => cell.text().len() != bytes && !cell.is_missing(),
            OrderBasis::NoValue => !sorts_as_text(cell) && !cell.is_number(),
            OrderBasis::OnlySign => !sorts_as_text(cell) || cell.is_number(),
        };
        let Some(odd) = block.spans.iter().map(|&span| block.cell(span, position)).find(is_odd) else {
            return true;
        };
        stats.remark(&format!(
            "{} is compared as text, and its sample had no value like `{}`: '9' is greater than '10'. \
             {} says that text is meant",
            self.name,
            excerpt(odd.text()),
            type_option(self.name, Type::Text)
        ));
        false
    }
}
