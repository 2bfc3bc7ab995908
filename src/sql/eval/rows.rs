//! A selection of a batch's rows. The loops here are branch-free, since which rows are selected cannot be predicted.

use std::rc::Rc;

use crate::table::true_rows;

#[derive(Clone)]
pub(super) enum Rows {
    All(usize),
    Picked(Rc<Vec<u32>>),
}

impl Rows {
    pub fn len(&self) -> usize {
        match self {
            Self::All(len) => *len,
            Self::Picked(rows) => rows.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the two selections are known to be equal without comparing their rows.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::All(_), Self::All(_)) => true,
            (Self::Picked(rows), Self::Picked(others)) => Rc::ptr_eq(rows, others),
            _ => false,
        }
    }

    pub fn into_vec(self) -> Vec<u32> {
        match self {
            Self::All(len) => (0..len as u32).collect(),
            Self::Picked(rows) => Rc::unwrap_or_clone(rows),
        }
    }

    /// The selection of `kept`, which must be a subset of these rows.
    pub fn narrowed(&self, kept: Vec<u32>) -> Self {
        if kept.len() == self.len() { self.clone() } else { Self::Picked(Rc::new(kept)) }
    }

    /// Those that `passes`, which is given each one's place among these and its number.
    #[inline]
    pub fn filter(&self, mut passes: impl FnMut(usize, u32) -> bool) -> Self {
        let (mut kept, mut count) = (vec![0; self.len()], 0);
        let mut see = |place, row| {
            kept[count] = row;
            count += usize::from(passes(place, row));
        };
        match self {
            Self::All(len) => (0..*len).for_each(|row| see(row, row as u32)),
            Self::Picked(rows) => rows.iter().enumerate().for_each(|(place, &row)| see(place, row)),
        }
        kept.truncate(count);
        self.narrowed(kept)
    }

    /// Those whose flag is set. One flag stands for all.
    pub fn flagged(&self, flags: &[bool]) -> Self {
        match *flags {
            [true] => self.clone(),
            [false] => self.narrowed(Vec::new()),
            _ => {
                let mut kept = true_rows(flags);
                if let Self::Picked(rows) = self {
                    kept.iter_mut().for_each(|place| *place = rows[*place as usize]);
                }
                self.narrowed(kept)
            }
        }
    }

    /// These rows without `gone`, which must be a subset of them.
    pub fn without(&self, gone: &Self) -> Self {
        match gone {
            _ if gone.is_empty() => self.clone(),
            Self::All(_) => self.narrowed(Vec::new()),
            Self::Picked(gone) => {
                let mut next = 0;
                self.filter(|_, row| {
                    let is_gone = gone.get(next) == Some(&row);
                    next += usize::from(is_gone);
                    !is_gone
                })
            }
        }
    }

    /// Where each of `some` lies among these, if all of them do.
    pub fn places(&self, some: &Self) -> Option<Rc<Vec<u32>>> {
        match (self, some) {
            (Self::All(_), Self::Picked(some)) => Some(some.clone()),
            (_, Self::All(len)) => (*len == self.len()).then(|| Rc::new(some.clone().into_vec())),
            (Self::Picked(rows), Self::Picked(some)) => {
                let (mut places, mut next) = (vec![0; some.len() + 1], 0);
                for (place, row) in rows.iter().enumerate() {
                    places[next] = place as u32;
                    next += usize::from(some.get(next) == Some(row));
                }
                places.pop();
                (next == some.len()).then(|| Rc::new(places))
            }
        }
    }
}
