//! A ridge fit on the sparse entries, which are never expanded. Texts are weighted by TF-IDF.

use linalg_core::parallel::Parallel;
use linalg_core::{LEAST_AVERAGED, Matrix, axpy, dot};
use records::{Field, Records, Schema};
use serde::{Deserialize, Serialize};

use super::effects::PARTS;
use super::residuals::Residuals;
use linalg_core::Largest;

/// Ridges to choose from, for rows whose mean square is 1. Each fit starts from the one before.
const RIDGES: [f64; 7] = [30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.02];
/// Conjugate gradients stop at this fall of the gradient, or after so many steps.
const TOLERANCE: f64 = 3e-3;
const MOST_STEPS: usize = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Terms {
    /// For each sparse position: a term's inverse document frequency, or what a number is multiplied by.
    /// It is 0 where too few rows have an entry, whose weight would be their own.
    pub scales: Vec<f32>,
    /// The first position of each text, and the one after its last.
    pub texts: Vec<(u32, u32)>,
    pub width: usize,
    /// `width` for each position, and then the intercepts.
    pub weights: Vec<f32>,
}

/// Scaled rows, each of which ends in the entry of the intercept.
struct Scaled {
    ends: Vec<usize>,
    entries: Vec<(u32, f32)>,
}

impl Scaled {
    fn rows(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        self.ends
            .windows(2)
            .map(|ends| &self.entries[ends[0]..ends[1]])
    }
}

fn apply(row: &[(u32, f32)], weights: &[f64]) -> f64 {
    row.iter()
        .map(|&(at, value)| weights[at as usize] * f64::from(value))
        .sum()
}

fn spread(row: &[(u32, f32)], factor: f64, sums: &mut [f64]) {
    row.iter()
        .for_each(|&(at, value)| sums[at as usize] += factor * f64::from(value));
}

/// One score's ridge problem, on the rows of weight above zero.
struct Problem<'a> {
    x: &'a Scaled,
    pulls: Vec<f64>,
    weights: Vec<f64>,
}

impl Problem<'_> {
    fn rows(&self) -> impl Iterator<Item = (&[(u32, f32)], f64, f64)> {
        let rows = self.x.rows().zip(&self.pulls).zip(&self.weights);
        rows.map(|((row, &pull), &weight)| (row, pull, weight))
            .filter(|row| row.2 > 0.0)
    }

    /// Conjugate gradients from `solution`, preconditioned by the diagonal.
    fn solve(&self, ridge: f64, mut solution: Vec<f64>) -> Vec<f64> {
        let (mut diagonal, mut whole) = (vec![ridge; solution.len()], vec![0.0; solution.len()]);
        let mut residual: Vec<f64> = solution.iter().map(|w| -ridge * w).collect();
        for (row, pull, weight) in self.rows() {
            row.iter().for_each(|&(at, value)| {
                diagonal[at as usize] += weight * f64::from(value * value)
            });
            spread(row, pull, &mut whole);
            spread(row, pull - weight * apply(row, &solution), &mut residual);
        }
        let size = |v: &[f64]| v.iter().zip(&diagonal).map(|(v, d)| v * v / d).sum::<f64>();
        let (enough, mut before, mut direction) = (
            TOLERANCE.powi(2) * size(&whole),
            f64::INFINITY,
            vec![0.0; solution.len()],
        );
        for _ in 0..MOST_STEPS {
            let now = size(&residual);
            if now <= enough.max(1e-280) {
                break;
            }
            for ((d, r), diagonal) in direction.iter_mut().zip(&residual).zip(&diagonal) {
                *d = r / diagonal + now / before * *d;
            }
            let mut image: Vec<f64> = direction.iter().map(|d| ridge * d).collect();
            self.rows().for_each(|(row, _, weight)| {
                spread(row, weight * apply(row, &direction), &mut image)
            });
            let length = now / dot(&direction, &image);
            axpy(length, &direction, &mut solution);
            axpy(-length, &image, &mut residual);
            before = now;
        }
        solution
    }
}

impl Terms {
    /// With no weights yet.
    fn unfitted(schema: &Schema, records: &Records) -> Self {
        let (mut counts, mut largest) = (
            vec![0.0; schema.n_sparse()],
            vec![Largest::new(LEAST_AVERAGED); schema.n_sparse()],
        );
        for &(at, value) in (0..records.n_rows()).flat_map(|i| records.sparse.row(i)) {
            counts[at as usize] += 1.0;
            largest[at as usize].add(value.abs());
        }
        let mut terms = Self {
            scales: Vec::new(),
            texts: Vec::new(),
            width: 0,
            weights: Vec::new(),
        };
        let (n_rows, per_row) = (
            records.n_rows() as f64,
            records.sparse.n_entries() as f64 / records.n_rows() as f64,
        );
        for (field, at) in schema.places() {
            if let Field::Words { terms: len } = field {
                terms.texts.push((at as u32, (at + len) as u32));
                terms.scales.extend(
                    counts[at..at + len]
                        .iter()
                        .map(|count| (1.0 + ((1.0 + n_rows) / (1.0 + count)).ln()) as f32),
                );
            } else if field.is_sparse() {
                let scale =
                    (1.0 / (linalg_core::mean(largest[at].values()) * per_row.sqrt())) as f32;
                terms
                    .scales
                    .push(if scale.is_finite() { scale } else { 0.0 });
            }
        }
        for (scale, count) in terms.scales.iter_mut().zip(counts) {
            *scale *= f32::from(count >= LEAST_AVERAGED as f64);
        }
        terms
    }

    /// Shows each entry, scaled. A term counts `(1 + ln count) idf`, and each text then has length 1.
    #[inline]
    pub(crate) fn each_scaled(&self, mut entries: &[(u32, f64)], mut visit: impl FnMut(u32, f64)) {
        while let Some(&(first, number)) = entries.first() {
            let Some(text) = self
                .texts
                .iter()
                .find(|text| (text.0..text.1).contains(&first))
            else {
                visit(
                    first,
                    (number * f64::from(self.scales[first as usize])).clamp(-1e6, 1e6),
                );
                entries = &entries[1..];
                continue;
            };
            let terms;
            (terms, entries) = entries.split_at(entries.partition_point(|entry| entry.0 < text.1));
            let weigh = |&(at, count): &(u32, f64)| {
                f64::from(self.scales[at as usize])
                    * if count > 1.0 { 1.0 + count.ln() } else { 1.0 }
            };
            let length = terms
                .iter()
                .map(|term| weigh(term).powi(2))
                .sum::<f64>()
                .sqrt()
                .max(1e-30);
            terms
                .iter()
                .for_each(|term| visit(term.0, weigh(term) / length));
        }
    }

    /// The fit, and the outputs that the training rows get from fits without their part.
    pub(super) fn cross_fit(
        schema: &Schema,
        records: &Records,
        parts: &[u32],
        residuals: &Residuals,
    ) -> (Self, Matrix) {
        let (mut terms, width) = (Self::unfitted(schema, records), residuals.width());
        let mut x = Scaled {
            ends: vec![0],
            entries: Vec::with_capacity(records.sparse.n_entries() + parts.len()),
        };
        for i in 0..records.n_rows() {
            terms.each_scaled(records.sparse.row(i), |at, value| {
                x.entries.push((at, value as f32))
            });
            x.entries.push((schema.n_sparse() as u32, 1.0));
            x.ends.push(x.entries.len());
        }
        let problem = |score: usize, without: usize| Problem {
            x: &x,
            pulls: residuals.pulls.view().col(score).collect(),
            weights: residuals
                .weights
                .iter()
                .zip(parts)
                .map(|(&weight, &part)| {
                    if part as usize == without {
                        0.0
                    } else {
                        weight
                    }
                })
                .collect(),
        };
        let zeros = vec![0.0; schema.n_sparse() + 1];

        // The ridge is lowered while the first score gains on the first part.
        let (first, mut solution, mut best) = (problem(0, 0), zeros.clone(), (RIDGES[0], f64::MIN));
        for ridge in RIDGES {
            solution = first.solve(ridge, solution);
            let held = x
                .rows()
                .enumerate()
                .filter(|(i, _)| parts[*i] == 0)
                .map(|(i, row)| (i, apply(row, &solution)));
            let gain: f64 = held
                .map(|(i, fitted)| fitted * (2.0 * first.pulls[i] - residuals.weights[i] * fitted))
                .sum();
            if gain <= best.1 {
                break;
            }
            best = (ridge, gain);
        }

        // No fit starts from another, which would carry the rows that it must not see.
        let fit = |task: usize| problem(task % width, task / width).solve(best.0, zeros.clone());
        let fits: Vec<Vec<f64>> = (0..(PARTS + 1) * width).par_map(fit).collect();
        let mut outputs = Matrix::zeros(parts.len(), width);
        for (i, row) in x.rows().enumerate() {
            (0..width)
                .for_each(|j| outputs[(i, j)] = apply(row, &fits[parts[i] as usize * width + j]));
        }
        terms.width = width;
        terms.weights = (0..zeros.len() * width)
            .map(|at| fits[PARTS * width + at % width][at / width] as f32)
            .collect();
        (terms, outputs)
    }

    /// The weights of a position.
    pub(crate) fn weights_at(&self, at: usize) -> &[f32] {
        &self.weights[at * self.width..][..self.width]
    }

    /// For each position, the sum of the squares of what it adds to the outputs of `records`.
    pub(super) fn strengths(&self, records: &Records) -> Vec<f64> {
        let mut squares = vec![0.0; self.scales.len()];
        for i in 0..records.n_rows() {
            self.each_scaled(records.sparse.row(i), |at, value| {
                squares[at as usize] += value * value
            });
        }
        let weight = |at| {
            self.weights_at(at)
                .iter()
                .map(|&w| f64::from(w).powi(2))
                .sum::<f64>()
        };
        squares
            .into_iter()
            .enumerate()
            .map(|(at, square)| square * weight(at))
            .collect()
    }

    /// Appends the outputs of a row.
    pub(super) fn look_up(&self, entries: &[(u32, f64)], out: &mut Vec<f64>) {
        let start = out.len();
        out.extend(
            self.weights_at(self.scales.len())
                .iter()
                .map(|&w| f64::from(w)),
        );
        self.each_scaled(entries, |at, value| {
            out[start..]
                .iter_mut()
                .zip(self.weights_at(at as usize))
                .for_each(|(sum, &w)| *sum += value * f64::from(w));
        });
    }

    pub(super) fn is_valid(&self, n_sparse: usize) -> bool {
        self.scales.len() == n_sparse
            && (n_sparse + 1).checked_mul(self.width) == Some(self.weights.len())
            && self
                .scales
                .iter()
                .chain(&self.weights)
                .all(|value| value.is_finite())
    }
}
