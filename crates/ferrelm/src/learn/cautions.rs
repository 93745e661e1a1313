//! What a fit notices in its rows that may spoil the model, and that the user should know.

use ferrelm_table::records::Field;
use rayon::prelude::*;

use super::Task;
use super::column::Column;
use super::sample::{FEW_DISTINCT, Sample};

/// Tables of measurements have fewer exact copies than this share of their rows.
const MANY_COPIES: f64 = 0.4;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Caution {
    /// This share of the rows repeat an earlier one, so held-out rows are not new to a fit.
    Copies(f64),
    /// The first input of a column, and its value that is farthest from the rest.
    WildInput(usize, f64),
    WildTarget(usize, f64),
    /// Only one class has any weight.
    OneClass,
    /// The rows were weighted, so the probabilities are those of classes that are equally common.
    Reweighted,
    /// It was fitted like a joined model, without that model's rules.
    SmoothAlone,
    /// The least that the fit holds is this many bytes, which is more than its budget.
    Memory(usize),
}

/// The rows that are looked at.
const MOST_ROWS: usize = 50_000;

pub(super) fn find(sample: &Sample) -> Vec<Caution> {
    let rows = sample
        .records
        .select(&super::rows::spread(sample.len(), MOST_ROWS));
    let farthest = |values: &linalg_core::Matrix, at: usize| {
        let known = values
            .view()
            .col(at)
            .enumerate()
            .filter(|cell| !cell.1.is_nan());
        let (values, weights): (Vec<f64>, Vec<f64>) =
            known.map(|(i, value)| (value, rows.weight(i))).unzip();
        let total: f64 = weights.iter().sum();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        values
            .first()
            .and_then(|_| Column::tamed(&values, &shares))
            .map(|tamed| tamed.1)
    };
    let mut inputs = 0;
    let first_input = |place: (Field, usize)| {
        inputs += place.0.n_inputs();
        (inputs - place.0.n_inputs(), place)
    };
    let places: Vec<_> = sample.schema.places().map(first_input).collect();
    let numbers = places
        .into_par_iter()
        .filter(|(_, place)| matches!(place.0, Field::Number { .. }));
    let mut cautions: Vec<_> = numbers
        .filter_map(|(input, (_, at))| Some(Caution::WildInput(input, farthest(&rows.values, at)?)))
        .collect();
    if sample.task == Task::Regress {
        cautions.extend(
            (0..sample.n_outputs())
                .filter_map(|at| Some(Caution::WildTarget(at, farthest(&rows.targets, at)?))),
        );
    } else if sample
        .tallies
        .iter()
        .filter(|tally| tally.total > 0.0)
        .count()
        == 1
    {
        cautions.push(Caution::OneClass);
    }
    cautions.extend(copies(sample, &rows).map(Caution::Copies));
    cautions
}

/// The share of the rows that are copies, if chance does not explain it.
fn copies(sample: &Sample, rows: &ferrelm_table::records::Records) -> Option<f64> {
    let n_rows = rows.n_rows();
    // `of` gives the row from which each column's cell is taken.
    let distinct = |of: &(dyn Fn(usize, usize) -> usize + Sync)| {
        let hash = |i: usize| {
            let values = (0..rows.values.n_cols()).map(|j| rows.values[(of(i, j), j)]);
            let entries = rows
                .sparse
                .row(i)
                .iter()
                .flat_map(|entry| [entry.0.into(), entry.1]);
            let cells = values
                .chain(entries)
                .chain(rows.targets.row(i).iter().copied());
            cells.fold(0u64, |hash, cell| {
                (hash.rotate_left(29) ^ cell.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            })
        };
        let mut hashes: Vec<u64> = (0..n_rows).into_par_iter().map(hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes.len()
    };
    let found = distinct(&|i, _| i);
    let share = 1.0 - found as f64 / n_rows as f64;
    if share < MANY_COPIES || found <= FEW_DISTINCT || !sample.records.groups.is_empty() {
        return None;
    }
    // Columns of few values make rows agree by chance, as they still do with each column in another order.
    let by_chance = n_rows - distinct(&|i, j| (i + (j + 1) * (n_rows * 5 / 13 + j)) % n_rows);
    (by_chance < n_rows / 20).then_some(share)
}
