/// Rows that are mostly zero, as the positions and values of the rest.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SparseRows {
    ends: Vec<usize>,
    entries: Vec<(u32, f64)>,
}

impl SparseRows {
    /// Adds a row. Its positions must ascend, and its values be finite and not zero.
    pub fn push(&mut self, entries: impl IntoIterator<Item = (u32, f64)>) {
        self.entries.extend(entries);
        self.ends.push(self.entries.len());
    }

    /// The entries of a row. Past the last row there are none.
    pub fn row(&self, row: usize) -> &[(u32, f64)] {
        let start = |row: usize| row.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.ends
            .get(row)
            .map_or(&[], |&end| &self.entries[start(row)..end])
    }

    /// The number of entries in all rows.
    pub fn n_entries(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let mut selected = Self::default();
        for &row in rows.iter().filter(|&&row| row < self.ends.len()) {
            selected.push(self.row(row).iter().copied());
        }
        selected
    }

    pub(super) fn append(&mut self, other: &Self) {
        let start = self.entries.len();
        self.ends.extend(other.ends.iter().map(|end| start + end));
        self.entries.extend(&other.entries);
    }
}
