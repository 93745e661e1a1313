use linalg_core::Matrix;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::guide::Guide;
use super::size::Size;
use crate::Result;
use crate::learn::Task;
use crate::learn::calibration::HeldOut;
use crate::learn::sample::Rows;

const PARTS: usize = 5;

/// Rows to fit on, and other rows to score on. Whatever reads the targets, such as the metric and
/// the rules, is learned again in each fold.
pub(super) struct Fold {
    pub train: Rows,
    pub held: Rows,
    pub guide: Option<Guide>,
}

impl Fold {
    /// As many of five folds, with the classes spread evenly, as it takes to hold out enough rows.
    pub(super) fn split(rows: &Rows, task: Task, size: &Size, seed: u64) -> Vec<Self> {
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        order.truncate(size.choosing_rows);
        if task == Task::Classify {
            order.sort_by_cached_key(|&i| elm::largest(rows.y.row(i)));
        }
        let count = (size.held_rows * PARTS)
            .div_ceil(order.len())
            .min(PARTS)
            .min(order.len());
        let fold = |part| {
            let side = |held: bool| {
                (0..order.len())
                    .filter(|at| (at % PARTS == part) == held)
                    .map(|at| order[at])
                    .collect::<Vec<_>>()
            };
            Self {
                train: rows.select(&side(order.len() == 1)),
                held: rows.select(&side(true)),
                guide: None,
            }
        };
        (0..count).map(fold).collect()
    }
}

/// The held-out rows of all folds together, given each fold's outputs.
pub(super) fn pool<'a>(
    folds: &[Fold],
    outputs: impl IntoIterator<Item = &'a Matrix>,
) -> Result<HeldOut> {
    let empty = Matrix::zeros(0, folds[0].held.y.n_cols());
    let mut pooled = HeldOut {
        outputs: empty.clone(),
        y: empty,
        weights: Vec::new(),
    };
    for (fold, outputs) in folds.iter().zip(outputs) {
        pooled.outputs.append_rows(outputs.view())?;
        pooled.y.append_rows(fold.held.y.view())?;
        pooled.weights.extend(&fold.held.weights);
    }
    Ok(pooled)
}

impl HeldOut {
    /// The errors, each times the root of its row's weight.
    pub(super) fn weighted_errors(&self) -> Vec<f64> {
        let rows = self
            .outputs
            .iter_rows()
            .zip(self.y.iter_rows())
            .zip(&self.weights);
        rows.flat_map(|((outputs, y), weight)| {
            outputs
                .iter()
                .zip(y)
                .map(move |(output, y)| (output - y) * weight.sqrt())
        })
        .collect()
    }

    pub(super) fn squared_error(&self) -> f64 {
        self.weighted_errors()
            .iter()
            .map(|error| error * error)
            .sum()
    }
}

/// The first of `errors` that is within a fraction `tolerance` of the least.
pub(super) fn first_near_best(errors: &[f64], tolerance: f64) -> usize {
    let least = errors.iter().copied().fold(f64::MAX, f64::min);
    errors
        .iter()
        .position(|&error| error <= least * (1.0 + tolerance))
        .unwrap_or(0)
}
