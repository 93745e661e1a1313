//! Rows that repeat others exactly.

use ferrelm_table::records::Records;
use linalg_core::parallel::Parallel;

/// Tables of measurements have fewer exact copies than this share of their rows.
const MANY_COPIES: f64 = 0.4;

pub(super) fn n_distinct(rows: &Records) -> usize {
    n_distinct_of(rows, |i, _| i)
}

/// `row_of` gives the row from which each column's cell is taken.
fn n_distinct_of(rows: &Records, row_of: impl Fn(usize, usize) -> usize + Sync) -> usize {
    const BAND: usize = 4096;
    let hash = |i: usize| {
        let values = (0..rows.values.n_cols()).map(|j| rows.values[(row_of(i, j), j)]);
        let entries = rows
            .sparse
            .row(row_of(i, rows.values.n_cols()))
            .iter()
            .flat_map(|entry| [entry.0.into(), entry.1]);
        let cells = values
            .chain(entries)
            .chain(rows.targets.row(i).iter().copied());
        cells.fold(0u64, |hash, cell| {
            (hash.rotate_left(29) ^ cell.to_bits())
                .wrapping_add(1)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        })
    };
    let band = |start: usize| {
        (start..rows.n_rows().min(start + BAND))
            .map(hash)
            .collect::<Vec<_>>()
    };
    let mut hashes: Vec<u64> = (0..rows.n_rows())
        .step_by(BAND)
        .par_map(band)
        .flatten()
        .collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes.len()
}

/// The share of the rows that are copies, if chance does not explain it.
pub(super) fn share(rows: &Records, n_distinct: usize) -> Option<f64> {
    let n_rows = rows.n_rows();
    let share = 1.0 - n_distinct as f64 / n_rows as f64;
    if share < MANY_COPIES || !rows.groups.is_empty() {
        return None;
    }
    // Columns of few values make rows agree by chance, as they still do with each column in another order.
    let order = super::shuffled(n_rows);
    let by_chance = n_rows - n_distinct_of(rows, |i, j| order[(i + 7 * j) % n_rows]);
    (by_chance < n_rows / 20).then_some(share)
}
