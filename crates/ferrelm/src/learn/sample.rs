//! The rows from which everything but the output weights is chosen.

use std::collections::BTreeMap;

use linalg_core::{Block, Matrix, RowSource};
use rand::SeedableRng;
use rand::seq::{SliceRandom, index};
use rand_chacha::ChaCha8Rng;

use super::Effort;
use super::calibration::HeldOut;
use crate::Result;

/// The sample has at most this many rows, and for wide tables about this many cells. Neither
/// depends on the memory budget, so that the model does not.
const MOST_ROWS: usize = 50_000;
const MOST_CELLS: usize = 8_000_000;
const THOROUGH_CELLS: usize = 40_000_000;
const LEAST_ROWS: usize = 1000;
/// A table with no more distinct rows than this is put in a canonical form.
pub(super) const FEW_DISTINCT: usize = 32;
const MOST_COPIES: f64 = 20.0;

/// Rows in memory.
#[derive(Clone, Debug)]
pub(super) struct Rows {
    pub x: Matrix,
    pub y: Matrix,
    /// Above zero.
    pub weights: Vec<f64>,
}

impl Rows {
    pub(super) fn len(&self) -> usize {
        self.weights.len()
    }

    pub(super) fn block(&self) -> Result<Block<'_>> {
        let block = Block::new(&self.x, &self.y)?;
        Ok(if self.weights.iter().all(|&w| w == 1.0) {
            block
        } else {
            block.weighted(&self.weights)?
        })
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let weights = rows.iter().map(|&i| self.weights[i]).collect();
        Self {
            x: self.x.view().select_rows(rows),
            y: self.y.view().select_rows(rows),
            weights,
        }
    }

    /// At most `count` of the rows, at random, in their order.
    pub(super) fn thinned(&self, count: usize) -> Self {
        self.select(&spread(self.len(), count))
    }

    /// `count` rows from `start`, going round, in the order that `seed` shuffles them into.
    pub(super) fn shuffled_window(&self, start: usize, count: usize, seed: u64) -> Self {
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        self.select(
            &(start..start + count)
                .map(|at| order[at % order.len()])
                .collect::<Vec<_>>(),
        )
    }

    pub(super) fn mean_weight(&self) -> f64 {
        self.weights.iter().sum::<f64>() / self.len() as f64
    }

    /// These rows with `outputs` from fits that did not see them.
    pub(super) fn held_out(&self, outputs: Matrix) -> HeldOut {
        HeldOut {
            outputs,
            y: self.y.clone(),
            weights: self.weights.clone(),
        }
    }

    /// With few distinct rows: those rows, sorted, in copies of about unit weight. Every choice is
    /// then the same for any order, and for a weight as for as many repeats, which at this size
    /// would otherwise decide the model.
    fn canonical(&self) -> Option<Self> {
        let mut distinct = BTreeMap::new();
        for (i, weight) in self.weights.iter().enumerate() {
            let bits: Vec<u64> = self
                .x
                .row(i)
                .iter()
                .chain(self.y.row(i))
                .map(|v| v.to_bits())
                .collect();
            distinct.entry(bits).or_insert((i, 0.0)).1 += weight;
            if distinct.len() > FEW_DISTINCT {
                return None;
            }
        }
        let (mut rows, mut weights) = (Vec::new(), Vec::new());
        for (row, weight) in distinct.into_values() {
            let copies = f64::min(weight.ceil(), MOST_COPIES);
            rows.extend(std::iter::repeat_n(row, copies as usize));
            weights.resize(rows.len(), weight / copies);
        }
        Some(Self {
            weights,
            ..self.select(&rows)
        })
    }
}

/// At most `count` of the positions below `total`, ascending. Every n-th would alias with periodic rows.
fn spread(total: usize, count: usize) -> Vec<usize> {
    let mut picked =
        index::sample(&mut ChaCha8Rng::seed_from_u64(0), total, count.min(total)).into_vec();
    picked.sort_unstable();
    picked
}

pub(super) struct Sample {
    pub rows: Rows,
    /// Whether `rows` stands for the whole source.
    pub whole: bool,
    /// The weighted sum of each target over the whole source.
    pub totals: Vec<f64>,
}

impl Sample {
    pub(super) fn collect(source: &mut dyn RowSource, effort: Option<Effort>) -> Result<Self> {
        let (total, inputs, outputs) = (source.n_rows(), source.n_inputs(), source.n_outputs());
        let cells = if effort == Some(Effort::Thorough) {
            THOROUGH_CELLS
        } else {
            MOST_CELLS
        };
        let count = (cells / (inputs + outputs).max(1)).clamp(LEAST_ROWS, MOST_ROWS);
        let mut wanted = spread(total, count).into_iter().peekable();
        let mut rows = Rows {
            x: Matrix::zeros(0, inputs),
            y: Matrix::zeros(0, outputs),
            weights: Vec::new(),
        };
        let (mut totals, mut start) = (vec![0.0; outputs], 0);
        source.try_for_each(|block| {
            for i in 0..block.n_rows() {
                let weight = block.weight(i);
                totals
                    .iter_mut()
                    .zip(block.y().row(i))
                    .for_each(|(total, y)| *total += weight * y);
                if wanted.next_if_eq(&(start + i)).is_some() && weight > 0.0 {
                    rows.x.append_rows(block.x().rows(i..i + 1))?;
                    rows.y.append_rows(block.y().rows(i..i + 1))?;
                    rows.weights.push(weight);
                }
            }
            start += block.n_rows();
            Ok::<_, linalg_core::Error>(())
        })?;
        if rows.len() == 0 {
            return Err(elm::Error::NoRows.into());
        }
        Ok(Self {
            rows: rows.canonical().unwrap_or(rows),
            whole: total <= count,
            totals,
        })
    }
}
