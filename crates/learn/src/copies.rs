//! The copies among records.

use elm::copies::{self, Cells};
use linalg_core::MatrixView;
use records::Records;

use super::rows::spread;

/// The rows, and the cells, that are looked at.
const MOST_ROWS: usize = 200_000;
const MOST_CELLS: usize = 2_000_000;
/// Of rows that may recur, one in so many stays with its copies.
const KEPT_WHOLE: u64 = 4;

/// What is known of the copies in a table that has some.
#[derive(Clone, Debug)]
pub struct Copies(copies::Copies);

struct CellsOf<'a>(&'a Records);

impl Cells for CellsOf<'_> {
    fn values(&self) -> MatrixView<'_> {
        self.0.values.view()
    }

    fn targets(&self) -> MatrixView<'_> {
        self.0.targets.view()
    }

    fn others(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let sparse = self.0.sparse.row(row).iter();
        std::iter::once((0, self.0.exposure(row) + self.0.offset(row)))
            .chain(sparse.map(|&(at, value)| (1 + at as usize, value)))
    }
}

pub(crate) fn has_more_distinct(records: &Records, count: usize) -> bool {
    copies::has_more_distinct(&CellsOf(records), count)
}

impl Copies {
    /// The rows that are looked at, of `n_rows` with `n_values` values each.
    pub fn positions(n_rows: usize, n_values: usize) -> Vec<usize> {
        spread(n_rows, (MOST_CELLS / n_values.max(1)).min(MOST_ROWS))
    }

    /// `None` also if groups or times decide the splits, since copies share those.
    pub fn find(records: &Records) -> Option<Self> {
        if !(records.groups.is_empty() && records.times.is_empty()) {
            return None;
        }
        let records = records.select(&Self::positions(records.n_rows(), records.values.n_cols()));
        copies::Copies::find(&CellsOf(&records)).map(Self)
    }

    /// A key for each row, which only its copies share. The first row is at position `start` of its table.
    pub fn keys(&self, records: &Records, start: usize) -> Vec<u64> {
        self.0.keys(&CellsOf(records), start)
    }

    /// The same, but if rows may recur, only a few are kept with their copies. A model is then chosen
    /// for a mix of rows that it has seen and new ones, and enough new ones are left to score it on.
    pub(crate) fn keys_with_repeats(&self, records: &Records) -> Vec<u64> {
        let is_whole = |key: u64| !self.0.may_recur() || key.is_multiple_of(KEPT_WHOLE);
        let keys = self.keys(records, 0).into_iter().zip(0..);
        keys.map(|(key, row)| if is_whole(key) { key } else { row })
            .collect()
    }
}
