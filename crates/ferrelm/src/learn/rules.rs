//! How the rules are grown: the shapes of tree, and when to stop.

use elm::{Binned, Forest, ForestParams, Growth, Targets};
use linalg_core::Observer;
use rayon::prelude::*;

use super::budget::Budget;
use super::knob;
use crate::Result;

/// Trees between two looks at the held-out loss.
const STRIDE: usize = 8;
/// A loss that falls by less than this share has not fallen.
const LEAST_FALL: f64 = 2e-4;

/// Binned rows with their targets.
pub(super) type Labelled = (Binned, Targets);

/// One way to grow trees.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    params: ForestParams,
    rate: f64,
    most_trees: usize,
}

impl Shape {
    /// Small trees suit noise, and large ones fine detail.
    pub(super) fn candidates(
        budget: Budget,
        n_rows: usize,
        n_scores: usize,
        seed: u64,
    ) -> Vec<Self> {
        let slowness = budget.allowance().slowness;
        let shape = |leaves: usize, rate: f64, most_trees: f64, params: ForestParams| Self {
            params: params
                .leaves(leaves)
                .seed(seed ^ leaves as u64)
                .row_share(knob("rows", 0.6) as f32)
                .focus(knob("focus", 0.5) as f32)
                .input_share(knob("cols", 0.5) as f32)
                .thresholds(knob("thr", 24.0) as f32),
            rate: (rate / slowness).min(0.5),
            most_trees: (most_trees * slowness * (20.0 / n_scores as f64).min(1.0)) as usize
                + STRIDE,
        };
        let many = (n_scores as f64).powf(knob("kp", 0.3));
        let large = ((n_rows as f64).sqrt() * knob("lv", 0.7)).clamp(16.0, 256.0) as usize;
        vec![
            shape(
                knob("sl", 6.0) as usize,
                knob("sr", 0.1) * many,
                knob("st", 600.0),
                Forest::params()
                    .ridge(knob("sridge", 5.0) as f32)
                    .least_rows(knob("sleast", 8.0) as f32),
            ),
            shape(
                large,
                knob("lr", 0.06) * many,
                knob("lt", 700.0),
                Forest::params()
                    .ridge((knob("lridge", 3.0) / many.powi(2)) as f32)
                    .least_rows(knob("lleast", 3.0) as f32),
            ),
        ]
    }

    /// A few small trees, for choices that need only a rough model.
    pub(super) fn rough(seed: u64) -> Self {
        Self {
            params: Forest::params().leaves(12).least_rows(10.0).seed(seed),
            rate: 0.25,
            most_trees: 48,
        }
    }

    /// The same trees in a few long steps.
    pub(super) fn hurried(&self) -> Self {
        Self {
            rate: (3.0 * self.rate).min(0.3),
            most_trees: self.most_trees.min(64),
            ..self.clone()
        }
    }

    /// Trees for the sizes of errors, which are mostly noise.
    pub(super) fn scale(seed: u64) -> Self {
        Self {
            params: Forest::params()
                .leaves(5)
                .least_rows(25.0)
                .ridge(10.0)
                .focus(0.0)
                .seed(seed),
            rate: 0.1,
            most_trees: 120,
        }
    }

    /// Grows a forest on the first rows of each fold, all in step, until the loss on the second stops falling.
    pub(super) fn watch(
        &self,
        folds: Vec<(&Labelled, &Labelled, Option<Forest>)>,
        observer: &dyn Observer,
    ) -> Result<Watched> {
        let params = self.params.clone().rate(self.rate);
        let start = |(train, held, start)| {
            let (train, held): (&Labelled, &Labelled) = (train, held);
            Growth::new(
                &params,
                start,
                (&train.0, &train.1),
                Some((&held.0, &held.1)),
            )
        };
        let mut growths = folds
            .into_par_iter()
            .map(start)
            .collect::<Result<Vec<_>, _>>()?;
        let scores = |growths: &[Growth<'_>]| {
            growths
                .iter()
                .flat_map(Growth::held_scores)
                .copied()
                .collect::<Vec<f32>>()
        };
        let mut best = (
            growths.iter().map(Growth::held_loss).sum::<f64>(),
            0,
            scores(&growths),
        );
        let mut grown = 0;
        while grown
            < self
                .most_trees
                .min(best.1 + best.1 / 6 + (2.0 / self.rate) as usize)
        {
            elm::Error::check_progress(observer, "growing rules", grown, self.most_trees)?;
            let stride = |growth: &mut Growth<'_>| {
                (0..STRIDE)
                    .try_for_each(|_| growth.step())
                    .map(|()| growth.held_loss())
            };
            let loss: f64 = growths
                .par_iter_mut()
                .with_max_len(1)
                .map(stride)
                .collect::<Result<Vec<_>, _>>()?
                .iter()
                .sum();
            grown += STRIDE;
            if loss < best.0 * (1.0 - LEAST_FALL) {
                best = (loss, grown, scores(&growths));
            }
        }
        let (loss, trees, scores) = best;
        let forest = |growth: Growth<'_>| {
            let kept = growth.forest().n_trees() - (grown - trees);
            growth.into_forest().truncated(kept)
        };
        Ok(Watched {
            shape: self.clone(),
            forests: growths.into_iter().map(forest).collect(),
            trees,
            loss,
            scores,
        })
    }
}

/// What watching found.
pub(super) struct Watched {
    pub shape: Shape,
    /// For each fold.
    pub forests: Vec<Forest>,
    /// The trees that were added.
    pub trees: usize,
    pub loss: f64,
    /// Of the held-out rows of all folds.
    pub scores: Vec<f32>,
}

impl Watched {
    /// Grows `reach` times as far on other rows, with none held out. Smaller steps average out more of the draws.
    pub(super) fn regrow(
        &self,
        rows: &Labelled,
        start: Option<Forest>,
        reach: f64,
        observer: &dyn Observer,
    ) -> Result<Forest> {
        let distance = self.trees as f64 * reach;
        let trees = (distance * knob("slow", 2.0))
            .min(self.shape.most_trees as f64)
            .max(distance)
            .ceil();
        let params = self
            .shape
            .params
            .clone()
            .rate(self.shape.rate * (distance / trees).min(1.0));
        let mut growth = Growth::new(&params, start, (&rows.0, &rows.1), None)?;
        for done in 0..trees as usize {
            elm::Error::check_progress(observer, "growing rules", done, trees as usize)?;
            growth.step()?;
        }
        Ok(growth.into_forest())
    }
}
