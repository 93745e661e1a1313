//! A grown forest, and its predictions.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use linalg_core::Matrix;
use linalg_core::fit::check_size;
use linalg_core::parallel::Parallel;

#[cfg(feature = "serde")]
use crate::Error;
use crate::bins::{Line, TILE};
use crate::descent::{Descent, Places};
use crate::tree::{Tree, leaves};
use crate::{Binned, Bins, Result};
use linalg_core::AsMatrix;

/// An incremental ELM whose neurons are 1 inside a box and 0 outside it. [`ForestParams`](crate::ForestParams) grows one.
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Stored")
)]
pub struct Forest {
    pub(crate) bins: Bins,
    pub(crate) intercepts: Vec<f32>,
    pub(crate) trees: Vec<Tree>,
    /// The loss that the tests of each input removed.
    pub(crate) gains: Vec<f64>,
    /// Added to the scores last, in `f64`.
    pub(crate) origin: Vec<f64>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) descent: OnceLock<Descent>,
}

impl Forest {
    pub(crate) fn constant(bins: Bins, intercepts: Vec<f64>) -> Self {
        Self {
            gains: vec![0.0; bins.edges.len()],
            bins,
            origin: vec![0.0; intercepts.len()],
            intercepts: intercepts.into_iter().map(|score| score as f32).collect(),
            trees: Vec::new(),
            descent: OnceLock::new(),
        }
    }

    /// The number of inputs.
    pub fn n_inputs(&self) -> usize {
        self.bins.edges.len()
    }

    /// The bins that its rules test.
    pub fn bins(&self) -> &Bins {
        &self.bins
    }

    /// The number of scores of a row.
    pub fn n_scores(&self) -> usize {
        self.intercepts.len()
    }

    /// The number of rules, which are the leaves of all trees.
    pub fn n_rules(&self) -> usize {
        self.trees.iter().map(|tree| tree.tests.len() + 1).sum()
    }

    /// The number of trees.
    pub fn n_trees(&self) -> usize {
        self.trees.len()
    }

    /// For each input, the loss that its tests removed.
    pub fn gains(&self) -> &[f64] {
        &self.gains
    }

    /// Its first trees.
    #[must_use]
    pub fn truncated(mut self, trees: usize) -> Self {
        self.trees.truncate(trees);
        self.descent.take();
        self
    }

    /// The weighted sum of one or more forests with the same bins. A tree whose tests an earlier forest has too is added to that one's.
    pub fn sum(parts: Vec<(f64, Self)>) -> Option<Self> {
        let first = &parts.first()?.1;
        let mut sum = Self::constant(first.bins.clone(), vec![0.0; first.n_scores()]);
        for (weight, part) in parts {
            let tests = sum.trees.iter().map(|tree| tree.tests.clone());
            let known = HashMap::<_, _>::from_iter(tests.zip(0..));
            linalg_core::axpy(
                weight / part.gains.iter().sum::<f64>().max(1e-300),
                &part.gains,
                &mut sum.gains,
            );
            linalg_core::axpy(weight, &part.origin, &mut sum.origin);
            let weight = weight as f32;
            sum.intercepts
                .iter_mut()
                .zip(part.intercepts)
                .for_each(|(sum, score)| *sum += weight * score);
            let mut changes = BTreeMap::<usize, Vec<f64>>::new();
            for mut tree in part.trees {
                tree.unit *= weight;
                match known.get(&tree.tests) {
                    Some(&at) => {
                        let total = changes.entry(at).or_insert_with(|| sum.trees[at].values());
                        linalg_core::axpy(1.0, &tree.values(), total);
                    }
                    None => sum.trees.push(tree),
                }
            }
            for (at, values) in changes {
                sum.trees[at] = Tree::new(std::mem::take(&mut sum.trees[at].tests), &values);
            }
        }
        Some(sum)
    }

    pub(crate) fn score_tile(&self, tile: &[Line], scores: &mut [f32]) {
        let width = self.n_scores();
        scores
            .chunks_exact_mut(width)
            .for_each(|row| row.copy_from_slice(&self.intercepts));
        for tree in &self.trees {
            tree.add(&leaves(&tree.tests, tile), width, scores);
        }
    }

    pub(crate) fn scores(&self, rows: &Binned) -> Vec<f32> {
        let mut scores = vec![0.0; rows.n_rows() * self.n_scores()];
        let tiles = scores.chunks_mut(TILE * self.n_scores()).enumerate();
        tiles.par_each(|(at, scores)| self.score_tile(rows.tile(at), scores));
        scores
    }

    /// The scores of each row of `x`, in parallel. NaN is missing.
    pub fn predict(&self, x: impl AsMatrix) -> Result<Matrix> {
        let scores = self.scores(&Binned::new(&self.bins, &[], x.as_matrix()?.view())?);
        let rows = scores.len() / self.n_scores();
        Ok(Matrix::from_fn(rows, self.n_scores(), |i, j| {
            self.origin[j] + f64::from(scores[i * self.n_scores() + j])
        }))
    }

    /// Writes the scores of one row. After a thread's first call it allocates nothing.
    pub fn predict_row(&self, x: &[f64], scores: &mut [f64]) -> Result<()> {
        thread_local!(static SCRATCH: Cell<(Vec<u8>, Places, Vec<f32>)> = Cell::default());
        check_size("columns of x", self.n_inputs(), x.len())?;
        check_size("length of the scores", self.n_scores(), scores.len())?;
        let (mut bins, mut places, mut sums) = SCRATCH.take();
        bins.clear();
        bins.extend(
            x.iter()
                .enumerate()
                .map(|(input, &value)| self.bins.bin(input, value)),
        );
        sums.clone_from(&self.intercepts);
        let descent = self.descent.get_or_init(|| Descent::new(&self.trees));
        for (tree, leaf) in self.trees.iter().zip(descent.leaves(&bins, &mut places)) {
            tree.add(&[leaf], scores.len(), &mut sums);
        }
        scores
            .iter_mut()
            .zip(sums.iter().zip(&self.origin))
            .for_each(|(score, (&sum, origin))| *score = origin + f64::from(sum));
        SCRATCH.set((bins, places, sums));
        Ok(())
    }

    #[cfg(feature = "serde")]
    fn validate(&self) -> Result<()> {
        let is_sound = |tree: &Tree| {
            let is_sound = |(k, test): (usize, &crate::tree::Test)| {
                usize::from(test.from) <= k
                    && test.low <= test.high
                    && (test.input as usize) < self.n_inputs()
            };
            tree.tests.len() < 256
                && tree.tests.iter().enumerate().all(is_sound)
                && tree.weights.len() == (tree.tests.len() + 1) * self.n_scores()
                && tree.unit.abs() < 1e20
        };
        let are_edges = |edges: &Vec<f64>| {
            edges.len() < 255 && edges.iter().all(|edge| edge.is_finite()) && edges.is_sorted()
        };
        let valid = self.n_scores() > 0
            && self.n_inputs() > 0
            && self.gains.len() == self.n_inputs()
            && self.origin.len() == self.n_scores()
            && self.origin.iter().all(|score| score.is_finite())
            && self.intercepts.iter().all(|score| score.is_finite())
            && self.bins.edges.iter().all(are_edges)
            && self.trees.iter().all(is_sound);
        Error::check_parameter("a forest", "consistent", f64::NAN, valid)
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Stored {
    bins: Bins,
    intercepts: Vec<f32>,
    trees: Vec<Tree>,
    gains: Vec<f64>,
    /// Format 2 has none.
    #[serde(default)]
    origin: Vec<f64>,
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for Forest {
    type Error = Error;
    fn try_from(
        Stored {
            bins,
            intercepts,
            trees,
            gains,
            mut origin,
        }: Stored,
    ) -> Result<Self> {
        origin.resize(origin.len().max(intercepts.len()), 0.0);
        let forest = Self {
            bins,
            intercepts,
            trees,
            gains,
            origin,
            descent: OnceLock::new(),
        };
        forest.validate().map(|()| forest)
    }
}
