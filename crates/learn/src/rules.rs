//! How the rules are grown: the shapes of tree, and when to stop.

use forest::{Binned, Forest, ForestParams, Growth, Targets};
use linalg_core::parallel::Parallel;
use linalg_core::{Observer, Silent};

use super::budget::Budget;
use crate::Result;

/// Trees between two looks at the held-out loss, or half as many if the effort lengthens their steps.
const STRIDE: usize = 8;
/// A loss that falls by less than this share has not fallen.
const LEAST_FALL: f64 = 2e-4;

/// Past this many rows, large trees try more inputs and thresholds.
const PLENTY_ROWS: f64 = 80_000.0;
/// Large trees whose rates add up to less than this have met noise.
const NOISY_DISTANCE: f64 = 11.0;
/// The final forest takes up to this many steps for each one of the folds.
const FINAL_SLOWNESS: f64 = 2.0;

/// A tree serves only some of many scores, so it takes a longer step.
fn haste(n_scores: usize) -> f64 {
    (n_scores as f64).powf(0.3)
}

/// Each of many scores has less curvature to set a ridge against.
fn ridge(of_one: f64, n_scores: usize) -> f32 {
    (of_one / haste(n_scores).powi(2)) as f32
}

/// Binned rows with their targets.
pub(crate) type Labelled = (Binned, Targets);

/// What a forest goes on from, other than the best constant.
pub(crate) enum Start {
    Forest(Forest),
    /// Another model's scores of the training rows, and of the held-out ones.
    Scores(Vec<f32>, Vec<f32>),
}

fn growth<'a>(
    params: &ForestParams,
    train: &'a Labelled,
    held: Option<&'a Labelled>,
    start: Option<Start>,
) -> elm::Result<Growth<'a>> {
    let new = |forest| {
        Growth::new(
            params,
            forest,
            (&train.0, &train.1),
            held.map(|held| (&held.0, &held.1)),
        )
    };
    match start {
        None => new(None),
        Some(Start::Forest(forest)) => new(Some(forest)),
        Some(Start::Scores(train, held)) => new(None)?.upon(train, held),
    }
}

/// One way to grow trees.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    params: ForestParams,
    rate: f64,
    most_trees: usize,
    stride: usize,
}

impl Shape {
    fn new(
        budget: Budget,
        n_scores: usize,
        params: ForestParams,
        rate: f64,
        most_trees: f64,
    ) -> Self {
        let slowness = budget.allowance().slowness;
        Self {
            params,
            rate: (rate * haste(n_scores) / slowness).min(0.5),
            most_trees: (most_trees * slowness * (20.0 / n_scores as f64).min(1.0)) as usize
                + STRIDE,
            stride: if slowness < 1.0 { STRIDE / 2 } else { STRIDE },
        }
    }

    /// Large trees, for fine detail. More rows need less randomness against overfitting, and bear longer steps.
    pub(crate) fn large(budget: Budget, n_rows: usize, n_scores: usize, seed: u64) -> Self {
        let leaves = (0.7 * (n_rows as f64).sqrt()).clamp(16.0, 256.0) as usize;
        let plenty = (n_rows as f64 / PLENTY_ROWS).powf(0.3).clamp(1.0, 2.2);
        let params = Forest::params()
            .leaves(leaves)
            .ridge(ridge(3.0, n_scores))
            .least_rows(3.0)
            .seed(seed);
        let params = params
            .input_share(0.45 * plenty as f32)
            .thresholds(16.0 * plenty.powi(3) as f32);
        Self::new(budget, n_scores, params, 0.045 * plenty, 1200.0)
    }

    /// What goes best with large trees. A noisy table gets small trees of few choices, and any other
    /// middling trees that try nearly everything.
    pub(crate) fn partner(budget: Budget, is_noisy: bool, n_scores: usize, seed: u64) -> Self {
        let params = Forest::params().least_rows(8.0).seed(!seed);
        if is_noisy {
            Self::new(
                budget,
                n_scores,
                params
                    .leaves(6)
                    .ridge(5.0)
                    .input_share(0.35)
                    .thresholds(10.0),
                0.1,
                600.0,
            )
        } else {
            let params = params
                .leaves(24)
                .ridge(ridge(2.0, n_scores))
                .input_share(0.9)
                .thresholds(64.0);
            Self::new(budget, n_scores, params, 0.08, 1000.0)
        }
    }

    /// Trees for what smooth neurons left: the steps and corners that they round off.
    pub(crate) fn mending(budget: Budget, n_scores: usize, seed: u64) -> Self {
        let params = Forest::params()
            .leaves(12)
            .ridge(ridge(3.0, n_scores))
            .least_rows(8.0)
            .input_share(0.7);
        Self::new(budget, n_scores, params.seed(seed ^ 1), 0.08, 500.0)
    }

    /// A few small trees, for choices that need only a rough model.
    pub(crate) fn rough(seed: u64) -> Self {
        Self {
            params: Forest::params().leaves(12).least_rows(10.0).seed(seed),
            rate: 0.25,
            most_trees: 48,
            stride: STRIDE,
        }
    }

    /// The same trees in a few long steps.
    pub(crate) fn hurried(&self) -> Self {
        Self {
            rate: (3.0 * self.rate).min(0.3),
            most_trees: self.most_trees.min(64),
            ..self.clone()
        }
    }

    /// Trees for the sizes of errors, which are mostly noise.
    pub(crate) fn scale(seed: u64) -> Self {
        Self {
            params: Forest::params()
                .leaves(5)
                .least_rows(25.0)
                .ridge(10.0)
                .focus(0.0)
                .seed(seed),
            rate: 0.1,
            most_trees: 120,
            stride: STRIDE,
        }
    }

    /// Grows all its trees, with no rows held out.
    pub(crate) fn grow(&self, rows: &Labelled, observer: &dyn Observer) -> Result<Forest> {
        let params = self.params.clone().rate(self.rate).trees(self.most_trees);
        Ok(params.grow((&rows.0, &rows.1), observer)?.into_forest())
    }

    /// Grows a forest on the first rows of each fold, all in step, until the loss on the second stops falling.
    pub(crate) fn watch(&self, folds: Vec<Fold<'_>>, observer: &dyn Observer) -> Result<Watched> {
        Watch::new(self, folds)?.finish(observer)
    }
}

/// Training rows, held-out rows, and what their forest goes on from.
pub(crate) type Fold<'a> = (&'a Labelled, &'a Labelled, Option<Start>);

/// The forests of the folds while they grow.
pub(crate) struct Watch<'a> {
    shape: &'a Shape,
    growths: Vec<Growth<'a>>,
    grown: usize,
    /// The least held-out loss so far, with the trees and the scores that gave it.
    loss: f64,
    trees: usize,
    scores: Vec<f32>,
}

fn held_scores(growths: &[Growth<'_>]) -> Vec<f32> {
    let all = growths.iter().flat_map(Growth::held_scores);
    all.copied().collect()
}

impl<'a> Watch<'a> {
    pub(crate) fn new(shape: &'a Shape, folds: Vec<Fold<'a>>) -> Result<Self> {
        let params = shape.params.clone().rate(shape.rate);
        let start = |(train, held, start)| growth(&params, train, Some(held), start);
        let growths = folds.into_iter().par_try(start)?;
        Ok(Self {
            shape,
            grown: 0,
            loss: growths.iter().map(Growth::held_loss).sum(),
            trees: 0,
            scores: held_scores(&growths),
            growths,
        })
    }

    /// Grows one stride, unless the loss has stopped falling. Tells whether it did.
    fn advance(&mut self, observer: &dyn Observer) -> Result<bool> {
        let Shape {
            rate,
            most_trees,
            stride,
            ..
        } = *self.shape;
        if self.grown >= most_trees.min(self.trees + self.trees / 6 + (2.0 / rate) as usize) {
            return Ok(false);
        }
        elm::Error::check_progress(observer, "growing rules", self.grown, most_trees)?;
        let grow =
            |growth: &mut Growth<'_>| growth.grow(stride, &Silent).map(|()| growth.held_loss());
        let loss: f64 = self.growths.iter_mut().par_try(grow)?.iter().sum();
        self.grown += stride;
        if loss < self.loss * (1.0 - LEAST_FALL) {
            (self.loss, self.trees, self.scores) = (loss, self.grown, held_scores(&self.growths));
        }
        Ok(true)
    }

    /// Whether large trees soon stop gaining. It grows them only until that is known.
    pub(crate) fn meets_noise(&mut self, n_scores: usize, observer: &dyn Observer) -> Result<bool> {
        while self.trees as f64 * self.shape.rate < NOISY_DISTANCE * haste(n_scores) {
            if !self.advance(observer)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn finish(mut self, observer: &dyn Observer) -> Result<Watched> {
        while self.advance(observer)? {}
        let spare = self.grown - self.trees;
        let forest = |growth: Growth<'_>| {
            let kept = growth.forest().n_trees() - spare;
            growth.into_forest().truncated(kept)
        };
        Ok(Watched {
            shape: self.shape.clone(),
            forests: self.growths.into_iter().map(forest).collect(),
            trees: self.trees,
            loss: self.loss,
            scores: self.scores,
        })
    }
}

/// What watching found.
pub(crate) struct Watched {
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
    pub(crate) fn regrow(
        &self,
        rows: &Labelled,
        start: Option<Start>,
        reach: f64,
        observer: &dyn Observer,
    ) -> Result<Forest> {
        let distance = self.trees as f64 * reach;
        let trees = (distance * FINAL_SLOWNESS)
            .min(self.shape.most_trees as f64)
            .max(distance)
            .ceil();
        let params = self
            .shape
            .params
            .clone()
            .rate(self.shape.rate * (distance / trees).min(1.0));
        let mut growth = growth(&params, rows, None, start)?;
        growth.grow(trees as usize, observer)?;
        Ok(growth.into_forest())
    }
}
