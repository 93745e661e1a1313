//! Plain numbers in memory.

use linalg_core::{Block, Matrix};
use rand::SeedableRng;
use rand::seq::{SliceRandom, index};
use rand_chacha::ChaCha8Rng;

use super::calibration::OutOfFold;
use crate::Result;

#[derive(Clone, Debug)]
pub(crate) struct Rows {
    pub x: Matrix,
    pub y: Matrix,
    /// Above zero.
    pub weights: Vec<f64>,
}

impl Rows {
    pub(crate) fn len(&self) -> usize {
        self.weights.len()
    }

    pub(crate) fn block(&self) -> Result<Block<'_>> {
        let block = Block::new(&self.x, &self.y)?;
        Ok(if self.weights.iter().all(|&w| w == 1.0) {
            block
        } else {
            block.weighted(&self.weights)?
        })
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let weights = rows.iter().map(|&i| self.weights[i]).collect();
        Self {
            x: self.x.view().select_rows(rows),
            y: self.y.view().select_rows(rows),
            weights,
        }
    }

    /// At most `count` of the rows, at random, in their order.
    pub(crate) fn thinned(&self, count: usize) -> Self {
        self.select(&spread(self.len(), count))
    }

    pub(crate) fn mean_weight(&self) -> f64 {
        self.weights.iter().sum::<f64>() / self.len() as f64
    }

    /// These rows with `outputs` from fits that did not see them.
    pub(crate) fn held_out(&self, outputs: Matrix) -> OutOfFold {
        OutOfFold {
            outputs,
            y: self.y.clone(),
            weights: self.weights.clone(),
        }
    }
}

/// At most `count` of the positions below `total`, ascending. Every n-th would alias with periodic rows.
pub(crate) fn spread(total: usize, count: usize) -> Vec<usize> {
    let mut picked =
        index::sample(&mut ChaCha8Rng::seed_from_u64(0), total, count.min(total)).into_vec();
    picked.sort_unstable();
    picked
}

/// The positions below `total`, in the order that `seed` gives.
pub(crate) fn shuffled(total: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..total).collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    order
}
