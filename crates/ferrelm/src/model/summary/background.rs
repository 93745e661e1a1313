//! Made-up rows that are spread as those of training were, to explain predictions against.
//!
//! Each column holds the means of equal slices of its values. Which of them share a row follows the
//! order of the means of neighbouring rows, so that columns which went together still do.

use ferrelm_table::records::{Field, Records, Schema, UNSEEN};
use linalg_core::parallel::Parallel;
use linalg_core::{LEAST_AVERAGED, Matrix, argsort, mean};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::Result;

const MOST_ROWS: usize = 100;
/// Wide rows are fewer, down to `LEAST_ROWS`, so that the model file stays small.
const MOST_CELLS: usize = 100_000;
const LEAST_ROWS: usize = 10;
/// The rows among which neighbours are sought.
const NEIGHBOUR_ROWS: usize = 2000;

/// In a random order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Background(Vec<Row>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Row {
    /// JSON has no NaN.
    values: Vec<Option<f64>>,
    sparse: Vec<(u32, f64)>,
}

/// `count` values, ascending and then missing, that stand for equal slices of a column.
fn slices(sorted: &[f64], count: usize, is_category: bool, special: &[f64]) -> Vec<Option<f64>> {
    let n_known = sorted.partition_point(|value| !value.is_nan());
    let n_slices = (n_known * count + sorted.len() / 2) / sorted.len();
    let n_slices = n_slices.min(n_known / LEAST_AVERAGED.min(sorted.len()));
    let slice = |k: usize| {
        let slice = &sorted[k * n_known / n_slices..(k + 1) * n_known / n_slices];
        // The range is the mean of the outermost three, and a mean of one or two more would give those away.
        let slice = match slice.len() {
            4 | 5 if k == 0 => &slice[..LEAST_AVERAGED],
            4 | 5 if k + 1 == n_slices => &slice[slice.len() - LEAST_AVERAGED..],
            _ => slice,
        };
        let median = slice[slice.len() / 2];
        // A value that is common is kept as it is, since a mean of two codes is neither.
        let is_common = 2 * slice.iter().filter(|&&value| value == median).count()
            >= slice.len().max(2 * LEAST_AVERAGED);
        let ordinary = Vec::from_iter(slice.iter().copied().filter(|it| !special.contains(it)));
        match slice.iter().find(|it| special.contains(it)) {
            _ if is_category || is_common || special.contains(&median) => median,
            Some(&code) if ordinary.len() < LEAST_AVERAGED => code,
            _ => mean(&ordinary),
        }
    };
    (0..count)
        .map(|k| (k < n_slices).then(|| slice(k)))
        .collect()
}

impl Background {
    /// `sample` is in a random order. `special` has the codes of each column, as far as it goes.
    pub(super) fn new(schema: &Schema, sample: &Records, special: &[&[f64]]) -> Result<Self> {
        let (n_rows, n_values) = (sample.n_rows(), schema.n_values());
        let width = n_values + sample.sparse.n_entries() / n_rows.max(1);
        let count = (MOST_CELLS / width.max(1)).clamp(LEAST_ROWS, MOST_ROWS);
        let count = count.min((n_rows / LEAST_AVERAGED).max(1)).min(n_rows);
        if count == 0 {
            return Ok(Self::default());
        }
        let n_ranked = n_rows.min(NEIGHBOUR_ROWS);
        let of_column = |(k, (field, at)): (usize, (Field, usize))| {
            // Any NaN becomes the positive one, which sorts last.
            let values = sample.values.view().col(at);
            let values = Vec::from_iter(values.map(|v| if v.is_nan() { f64::NAN } else { v }));
            let (order, mut ranks, mut below) = (argsort(&values), vec![0.0; n_rows], 0);
            for tied in order.chunk_by(|&a, &b| values[a].to_bits() == values[b].to_bits()) {
                tied.iter()
                    .for_each(|&i| ranks[i] = (2 * below + tied.len()) as f64);
                below += tied.len();
            }
            let sorted = Vec::from_iter(order.iter().map(|&i| values[i]));
            let is_category = matches!(field, Field::Category { .. });
            (
                ranks,
                slices(
                    &sorted,
                    count,
                    is_category,
                    special.get(k).unwrap_or(&&[][..]),
                ),
            )
        };
        let dense = schema.places().enumerate().filter(|it| !it.1.0.is_sparse());
        let (ranks, columns): (Vec<_>, Vec<_>) = dense.par_map(of_column).unzip();
        let ranks = Matrix::from_fn(n_ranked, n_values, |i, at| ranks[at][i]);
        let means = elm::neighbourhood_means(ranks.view(), count)?;
        let mut rows = vec![
            Row {
                values: vec![None; n_values],
                sparse: Vec::new()
            };
            count
        ];
        for (at, column) in columns.into_iter().enumerate() {
            argsort(&Vec::from_iter(means.view().col(at)))
                .into_iter()
                .zip(column)
                .for_each(|(i, value)| rows[i].values[at] = value);
        }

        // A sparse position is on as often as in the sample, at its mean, and in any rows.
        let mut entries = Vec::from_iter((0..n_rows).flat_map(|i| sample.sparse.row(i)));
        entries.sort_by_key(|entry| entry.0);
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for run in entries
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|run| run.len() >= LEAST_AVERAGED)
        {
            let entry = (
                run[0].0,
                mean(&Vec::from_iter(run.iter().map(|entry| entry.1))),
            );
            for row in &mut rows {
                row.sparse
                    .extend((rng.random_range(0..n_rows) < run.len()).then_some(entry));
            }
        }
        Ok(Self(rows))
    }

    pub(super) fn records(&self) -> Records {
        let n_values = self.0.first().map_or(0, |row| row.values.len());
        let value = |i: usize, j: usize| self.0[i].values[j].unwrap_or(f64::NAN);
        let mut records = Records::new(Matrix::from_fn(self.0.len(), n_values, value));
        for row in &self.0 {
            records.sparse.push(row.sparse.iter().copied());
        }
        records
    }

    pub(super) fn fits(&self, schema: &Schema) -> bool {
        let is_allowed = |(field, value): (&Field, &Option<f64>)| match (*field, *value) {
            (Field::Category { levels, other, .. }, Some(level)) => {
                level == UNSEEN || (0.0..(levels + usize::from(other)) as f64).contains(&level)
            }
            _ => value.is_none_or(f64::is_finite),
        };
        let dense: Vec<_> = schema.fields().iter().filter(|f| !f.is_sparse()).collect();
        self.0.iter().all(|row| {
            row.values.len() == dense.len()
                && dense.iter().copied().zip(&row.values).all(is_allowed)
                && row.sparse.is_sorted_by(|a, b| a.0 < b.0)
                && (row.sparse.last()).is_none_or(|last| (last.0 as usize) < schema.n_sparse())
        })
    }

    /// With a share `part` of its rows from `other`.
    pub(super) fn merged(&self, other: &Self, part: f64) -> Self {
        let count = self.0.len().max(other.0.len());
        let theirs = ((part * count as f64).round() as usize).min(other.0.len());
        let ours = self.0.iter().take(count - theirs);
        Self(ours.chain(&other.0[..theirs]).cloned().collect())
    }
}
