//! Shrunken means of residuals by key. Each training row gets those of the parts that it is not in,
//! so that its own target does not leak into its features.

use linalg_core::Matrix;
use linalg_core::parallel::Parallel;

use super::key::{Coded, NONE, Part, Table};
use super::residuals::Residuals;

/// The parts that rows are dealt into.
pub(super) const PARTS: usize = 8;
/// The rows of prior belief in an effect of 0, to choose from.
const RIDGES: [f64; 6] = [0.3, 1.0, 3.0, 10.0, 30.0, 100.0];
/// Rounds of backfitting.
const SWEEPS: usize = 3;

/// A key, with what its effects would gain.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub parts: Vec<Part>,
    pub coded: Coded,
    pub ridge: f64,
    /// The fall in the sum of squared residuals, out of part.
    pub gain: f64,
}

/// For each code and part, the sums of the pulls and then of the weights.
fn part_sums(coded: &Coded, parts: &[u32], residuals: &Residuals) -> Vec<f64> {
    let stride = residuals.width() + 1;
    let mut sums = vec![0.0; coded.codes.len() * PARTS * stride];
    for (i, (&code, &part)) in coded
        .rows
        .iter()
        .zip(parts)
        .enumerate()
        .filter(|(_, row)| *row.0 != NONE)
    {
        let cell = &mut sums[(code as usize * PARTS + part as usize) * stride..][..stride];
        cell.iter_mut()
            .zip(residuals.pulls.row(i))
            .for_each(|(sum, pull)| *sum += pull);
        cell[stride - 1] += residuals.weights[i];
    }
    sums
}

impl Candidate {
    pub(super) fn new(key: Vec<Part>, coded: Coded, parts: &[u32], residuals: &Residuals) -> Self {
        let (width, mut gains) = (residuals.width(), [0.0; RIDGES.len()]);
        let mut totals = vec![0.0; width + 1];
        for cells in part_sums(&coded, parts, residuals).chunks(PARTS * (width + 1)) {
            totals.fill(0.0);
            cells.chunks(width + 1).for_each(|cell| {
                totals
                    .iter_mut()
                    .zip(cell)
                    .for_each(|(total, sum)| *total += sum)
            });
            for cell in cells
                .chunks(width + 1)
                .filter(|cell| cell[width] > 0.0 && cell[width] < totals[width])
            {
                // An effect e on rows of pull p and weight w gains 2 p e - w e^2.
                let others = || {
                    totals[..width]
                        .iter()
                        .zip(cell)
                        .map(|(total, own)| (total - own, own))
                };
                let cross: f64 = others().map(|(other, own)| other * own).sum();
                let square: f64 = others().map(|(other, _)| other * other).sum();
                for (gain, ridge) in gains.iter_mut().zip(RIDGES) {
                    let shrink = 1.0 / (totals[width] - cell[width] + ridge);
                    *gain += shrink * (2.0 * cross - cell[width] * shrink * square);
                }
            }
        }
        let best = elm::largest(&gains);
        Self {
            parts: key,
            coded,
            ridge: RIDGES[best],
            gain: gains[best],
        }
    }
}

/// The joint ridge fit of `keys` on the rows that are not in the part `without`: a row of effects for each code.
fn backfit(
    keys: &[Candidate],
    parts: &[u32],
    residuals: &Residuals,
    without: usize,
) -> Vec<Matrix> {
    let (width, mut pulls) = (residuals.width(), residuals.pulls.clone());
    let mut effects: Vec<Matrix> = keys
        .iter()
        .map(|key| Matrix::zeros(key.coded.codes.len(), width))
        .collect();
    for _ in 0..if keys.len() > 1 { SWEEPS } else { 1 } {
        for (key, effects) in keys.iter().zip(&mut effects) {
            let rows = || {
                let rows = key.coded.rows.iter().zip(parts).enumerate();
                rows.filter(|(_, (code, part))| **code != NONE && **part as usize != without)
                    .map(|(i, (&code, _))| (i, code as usize))
            };
            let mut steps = Matrix::from_fn(effects.n_rows(), width, |code, j| {
                -key.ridge * effects[(code, j)]
            });
            let mut weights = vec![key.ridge; effects.n_rows()];
            for (i, code) in rows() {
                steps
                    .row_mut(code)
                    .iter_mut()
                    .zip(pulls.row(i))
                    .for_each(|(sum, pull)| *sum += pull);
                weights[code] += residuals.weights[i];
            }
            for (steps, weight) in steps.as_mut_slice().chunks_mut(width).zip(weights) {
                steps.iter_mut().for_each(|step| *step /= weight);
            }
            linalg_core::axpy(1.0, steps.as_slice(), effects.as_mut_slice());
            for (i, code) in rows().take_while(|_| keys.len() > 1) {
                pulls
                    .row_mut(i)
                    .iter_mut()
                    .zip(steps.row(code))
                    .for_each(|(pull, step)| *pull -= residuals.weights[i] * step);
            }
        }
    }
    effects
}

/// For each of `keys`, its table and the effects that the training rows get.
pub(super) fn cross_fit(
    keys: &[Candidate],
    parts: &[u32],
    residuals: &Residuals,
) -> Vec<(Table, Matrix)> {
    let fits: Vec<Vec<Matrix>> = (0..=PARTS)
        .par_map(|without| backfit(keys, parts, residuals, without))
        .collect();
    let of_key = |(k, key): (usize, &Candidate)| {
        let own = |i: usize, j| match key.coded.rows[i] {
            NONE => 0.0,
            code => fits[parts[i] as usize][k][(code as usize, j)],
        };
        let table = Table {
            parts: key.parts.clone(),
            codes: key.coded.codes.clone(),
            width: residuals.width(),
            statistics: fits[PARTS][k]
                .as_slice()
                .iter()
                .map(|&effect| effect as f32)
                .collect(),
        };
        (table, Matrix::from_fn(parts.len(), residuals.width(), own))
    };
    keys.iter().enumerate().map(of_key).collect()
}
