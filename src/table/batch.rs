//! A batch: up to a few thousand rows, held as columns.

use std::mem::take;
use std::sync::Arc;

use super::selection::{runs, true_rows};
use super::{Builder, CELL_BYTES, Column, Type};

/// Enough rows to hide the cost of walking an expression, and few enough to stay in the cache.
pub(crate) const BATCH_ROWS: usize = 2048;
/// A batch of long rows ends early, at about this many bytes.
pub(crate) const BATCH_BYTES: usize = 256 << 10;

/// The type of each column of some rows; `None` for a column that nothing later reads.
pub(crate) type Layout = Vec<Option<Type>>;

/// Rows held as columns. A column that no later operator reads is `None`, so that the others keep their numbers.
#[derive(Clone, Default)]
pub(crate) struct Batch {
    pub columns: Vec<Option<Arc<Column>>>,
    pub len: usize,
}

impl Batch {
    pub fn column(&self, index: usize) -> &Arc<Column> {
        self.columns[index].as_ref().expect("the planner keeps every column that is read")
    }

    pub fn of(columns: impl IntoIterator<Item = Column>, len: usize) -> Self {
        Self { columns: columns.into_iter().map(|column| Some(Arc::new(column))).collect(), len }
    }

    /// The columns with these numbers.
    pub fn pick<'a>(&'a self, numbers: &'a [usize]) -> impl Iterator<Item = &'a Column> + Clone {
        numbers.iter().map(|&number| &**self.column(number))
    }

    /// What a copy of it would take, whatever its columns share now. It is at least a byte a row.
    pub fn copy_bytes(&self) -> usize {
        self.len + self.columns.iter().flatten().map(|column| column.copy_bytes(0..self.len)).sum::<usize>()
    }

    pub fn halves(&self) -> [Self; 2] {
        [self.slice(0, self.len / 2), self.slice(self.len / 2, self.len)]
    }

    pub fn gather(&self, rows: &[u32]) -> Self {
        let gather = |column: &Arc<Column>| Arc::new(column.gather(rows));
        Self {
            columns: self.columns.iter().map(|column| column.as_ref().map(gather)).collect(),
            len: rows.len(),
        }
    }

    /// Drops the columns that `layout` lacks.
    pub fn narrowed(mut self, layout: &[Option<Type>]) -> Self {
        self.columns.resize(layout.len(), None);
        self.columns
            .iter_mut()
            .zip(layout)
            .filter(|(_, of)| of.is_none())
            .for_each(|(column, _)| *column = None);
        self
    }

    pub fn slice(&self, start: usize, end: usize) -> Self {
        self.gather(&(start as u32..end as u32).collect::<Vec<_>>())
    }

    /// The rows whose flag is set.
    pub fn filter(self, keep: &[bool]) -> Self {
        self.keep(&true_rows(keep))
    }

    /// Keeps only `rows`, which must be ascending. Where few are dropped, the others are moved up in place.
    pub fn keep(mut self, rows: &[u32]) -> Self {
        const LEAST_RUN_ROWS: usize = 16;
        match self.len - rows.len() {
            0 => return self,
            dropped if dropped * LEAST_RUN_ROWS > rows.len() => return self.gather(rows),
            _ => self.len = rows.len(),
        }
        let runs = runs(rows);
        for column in self.columns.iter_mut().flatten() {
            if !Arc::get_mut(column).is_some_and(|column| column.keep_runs(&runs)) {
                *column = Arc::new(column.gather(rows));
            }
        }
        self
    }
}

/// Makes batches row by row.
pub(crate) struct BatchBuilder {
    columns: Vec<Option<Builder>>,
    len: usize,
    bytes: usize,
}

impl BatchBuilder {
    pub fn new(layout: &[Option<Type>]) -> Self {
        Self { columns: layout.iter().map(|of| of.map(Builder::new)).collect(), len: 0, bytes: 0 }
    }

    #[inline]
    pub fn column(&mut self, index: usize) -> &mut Builder {
        self.columns[index].as_mut().expect("only columns that are kept are filled")
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// About what its rows take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn reserve(&mut self, rows: usize) {
        self.columns.iter_mut().flatten().for_each(|column| column.reserve(rows));
    }

    /// Adds a copy of a batch that has at least its columns.
    pub fn extend(&mut self, batch: &Batch) {
        self.len += batch.len;
        self.bytes += batch.len;
        for (number, builder) in self.columns.iter_mut().enumerate() {
            if let Some(builder) = builder {
                builder.extend(batch.column(number));
                self.bytes += batch.column(number).copy_bytes(0..batch.len);
            }
        }
    }

    /// Counts rows that every column has been given, and tells whether the batch is full.
    #[inline]
    pub fn end_rows(&mut self, rows: usize, text_bytes: usize) -> bool {
        self.len += rows;
        self.bytes += text_bytes + rows * self.columns.len() * CELL_BYTES;
        self.len >= BATCH_ROWS || self.bytes >= BATCH_BYTES
    }

    pub fn finish(&mut self) -> Batch {
        self.bytes = 0;
        let finish = |column: &mut Builder| Arc::new(column.finish());
        let columns = self.columns.iter_mut().map(|column| column.as_mut().map(finish)).collect();
        Batch { columns, len: take(&mut self.len) }
    }
}
