//! How the rules are grown: the shapes of tree, and when to stop.

use std::time::Instant;

use forest::{Binned, EarlyStopping, Forest, ForestParams, Growth, Targets};
use linalg_core::parallel::Parallel;
use linalg_core::{Observer, Silent};

use crate::Result;
use crate::budget::{Allowance, Budget};
use crate::clock::Clock;

/// Trees between two looks at the held-out loss, or half as many if the effort lengthens their steps.
const STRIDE: usize = 8;

/// Past this many rows, large trees try more inputs and thresholds.
const PLENTY_ROWS: f64 = 80_000.0;
/// Large trees whose rates add up to less than this have met noise.
const NOISY_DISTANCE: f64 = 11.0;
/// The final forest takes up to this many steps for each one of the folds.
const FINAL_SLOWNESS: f64 = 2.0;
/// It goes this much further, since it has more rows.
const REACH: f64 = 1.15;
/// Forests beside the large one go further still, since the blend averages out what they overfit.
const BOLDNESS: f64 = 1.35;
/// Trees in less than this share of their usual time add nothing to others.
const LEAST_SLOWNESS: f64 = 0.2;
/// So many windows may each grow a whole forest.
const FULL_WINDOWS: f64 = 8.0;
const ORDERED_LEAVES: usize = 64;
/// Haste raises a rate no further.
const HASTY_RATE: f64 = 0.3;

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
    /// Its time, over that of the normal effort.
    slowness: f64,
    /// The sum of the rates that most tables need.
    usual_distance: f64,
    /// Multiplies the steps of the final forest.
    boldness: f64,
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
            slowness,
            usual_distance: NOISY_DISTANCE * haste(n_scores),
            boldness: 1.0,
        }
    }

    /// The same at any effort.
    fn fixed(params: ForestParams, rate: f64, most_trees: usize) -> Self {
        Self {
            params,
            rate,
            most_trees,
            stride: STRIDE,
            slowness: 1.0,
            usual_distance: 0.0,
            boldness: 1.0,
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
        // Few trees average out less of the error of random thresholds.
        let Allowance {
            slowness,
            search_rows,
            ..
        } = *budget.allowance();
        let params = params
            .row_share((search_rows / n_rows as f64).min(0.65) as f32)
            .input_share(0.4 * plenty as f32)
            .thresholds(12.0 * (plenty.powi(3) / slowness.min(1.0).sqrt()) as f32);
        Self::new(budget, n_scores, params, 0.045 * plenty, 1200.0)
    }

    /// What goes best with large trees. A noisy table gets small trees of few choices, and any other
    /// middling trees that try nearly everything.
    pub(crate) fn small(budget: Budget, is_noisy: bool, n_scores: usize, seed: u64) -> Self {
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

    /// Trees that go down to a few rows by way of few choices, much as those of a random forest do. They
    /// see no constructed numbers, so that one learner has the plain view.
    pub(crate) fn deep(budget: Budget, n_scores: usize, seed: u64) -> Self {
        let params = Forest::params().leaves(256).least_rows(2.0).focus(0.0);
        let params = params.ridge(ridge(0.6, n_scores)).input_share(0.07);
        let params = params.thresholds(24.0).extras(false).seed(seed ^ 2);
        Self::new(budget, n_scores, params, 0.03, 400.0)
    }

    /// Trees for what smooth neurons left.
    pub(crate) fn residual(budget: Budget, n_scores: usize, seed: u64) -> Self {
        let params = Forest::params()
            .leaves(12)
            .ridge(ridge(3.0, n_scores))
            .least_rows(8.0)
            .input_share(0.7);
        Self::new(budget, n_scores, params.seed(seed ^ 1), 0.08, 500.0)
    }

    /// The trees of `forest` again, with weights for what it left. They know where the earlier rows had detail.
    pub(crate) fn again(forest: &Forest, budget: Budget, seed: u64) -> Self {
        let n_scores = forest.n_scores();
        let params = Forest::params().ridge(ridge(3.0, n_scores)).seed(seed);
        Self::new(budget, n_scores, params.with_rules_of(forest), 0.04, 1200.0)
    }

    /// Grows trees whose rates add up to `distance`, with no rows held out.
    pub(crate) fn go(
        &self,
        distance: f64,
        rows: &Labelled,
        start: Start,
        observer: &dyn Observer,
    ) -> Result<Forest> {
        let mut growth = growth(
            &self.params.clone().rate(self.rate),
            rows,
            None,
            Some(start),
        )?;
        growth.grow((distance / self.rate).ceil() as usize, observer)?;
        Ok(growth.into_forest())
    }

    /// A few small trees, for choices that need only a rough model.
    pub(crate) fn rough(seed: u64) -> Self {
        Self::fixed(
            Forest::params().leaves(12).least_rows(10.0).seed(seed),
            0.25,
            48,
        )
    }

    /// The same trees in a few long steps.
    pub(crate) fn hurried(&self, budget: Budget) -> Self {
        Self {
            rate: (3.0 * self.rate).min(HASTY_RATE),
            most_trees: self.most_trees.min(budget.for_side_work(64)),
            ..self.clone()
        }
    }

    /// The same trees in fewer and longer steps, unless they would be too few.
    pub(crate) fn in_share_of_time(&self, share: f64) -> Option<Self> {
        (share * self.slowness >= LEAST_SLOWNESS).then(|| Self {
            rate: (self.rate / share).min(HASTY_RATE).max(self.rate),
            most_trees: (self.most_trees as f64 * share) as usize,
            ..self.clone()
        })
    }

    /// The same trees for one of so many windows, which together grow as many as a few forests have.
    pub(crate) fn of_window(self, count: usize) -> Self {
        let share = (FULL_WINDOWS / count as f64).min(1.0);
        Self {
            rate: (self.rate / share).min(HASTY_RATE).max(self.rate),
            most_trees: ((self.most_trees as f64 * share) as usize).max(self.stride),
            ..self
        }
    }

    /// The same trees, for a blend with others.
    pub(crate) fn bold(self) -> Self {
        Self {
            boldness: BOLDNESS,
            ..self
        }
    }

    /// The same for trees that each read one column or a pair, and so do less.
    pub(crate) fn of_one_term(self, has_pairs: bool) -> Self {
        Self {
            params: self.params.leaves(if has_pairs { 6 } else { 4 }),
            rate: (1.5 * self.rate).min(0.5),
            most_trees: 3 * self.most_trees,
            stride: 4 * self.stride,
            ..self
        }
    }

    /// The same for trees that keep an order, which takes the square of their leaves.
    pub(crate) fn in_order(self) -> Self {
        Self {
            params: self.params.most_leaves(ORDERED_LEAVES),
            ..self
        }
    }

    /// Trees for the sizes of errors, which are mostly noise.
    pub(crate) fn scale(seed: u64) -> Self {
        let params = Forest::params().leaves(5).least_rows(25.0).ridge(10.0);
        Self::fixed(params.focus(0.0).seed(seed), 0.1, 120)
    }

    /// Grows all its trees, with no rows held out.
    pub(crate) fn grow(&self, rows: &Labelled, observer: &dyn Observer) -> Result<Forest> {
        let params = self.params.clone().rate(self.rate).trees(self.most_trees);
        Ok(params.grow((&rows.0, &rows.1), observer)?.into_forest())
    }

    /// Grows a forest on the first rows of each fold, all in step, until the loss on the second stops falling or the time is up.
    pub(crate) fn watch(&self, folds: Vec<Fold<'_>>, clock: Clock<'_>) -> Result<Watched> {
        let params = self.params.clone().rate(self.rate);
        let mut growths = (folds.into_iter())
            .par_try(|(train, held, start)| growth(&params, train, Some(held), start))?;
        let held_scores = |growths: &[Growth<'_>]| {
            growths
                .iter()
                .flat_map(Growth::held_scores)
                .copied()
                .collect()
        };
        let mut least = EarlyStopping::new(growths.iter().map(Growth::held_loss).sum());
        let mut best = Watched {
            shape: self.clone(),
            forests: Vec::new(),
            trees: 0,
            steps: 0.0,
            loss: least.loss,
            scores: held_scores(&growths),
            was_cut_short: false,
        };
        let (started, mut grown, mut steps, mut rate) = (Instant::now(), 0, 0.0, self.rate);
        while grown < self.most_trees.min(least.limit(rate)) {
            elm::Error::check_progress(clock.observer, "growing rules", grown, self.most_trees)?;
            if let Some(left) = clock.time_left().filter(|_| grown > 0) {
                // A few long steps are far better than the start of many short ones.
                let affordable = grown as f64 * left.div_duration_f64(started.elapsed());
                let needed = (self.usual_distance - steps * self.rate) / affordable;
                rate = needed.min(HASTY_RATE).max(self.rate);
                best.was_cut_short |= rate > self.rate || left.is_zero();
                if left.is_zero() {
                    break;
                }
            }
            let grow = |growth: &mut Growth<'_>| {
                growth.set_rate(rate)?;
                growth
                    .grow(self.stride, &Silent)
                    .map(|()| growth.held_loss())
            };
            let loss: f64 = growths.iter_mut().par_try(grow)?.iter().sum();
            grown += self.stride;
            steps += self.stride as f64 * (rate / self.rate);
            if least.record(grown, loss) {
                (best.loss, best.trees, best.steps, best.scores) =
                    (loss, grown, steps, held_scores(&growths));
            }
        }
        let forest = |growth: Growth<'_>| growth.into_forest().truncated(best.trees);
        best.forests = growths.into_iter().map(forest).collect();
        Ok(best)
    }
}

/// Training rows, held-out rows, and what their forest goes on from.
pub(crate) type Fold<'a> = (&'a Labelled, &'a Labelled, Option<Start>);

/// What watching found.
pub(crate) struct Watched {
    shape: Shape,
    /// For each fold.
    pub forests: Vec<Forest>,
    pub trees: usize,
    /// The sum of their rates, over the shape's.
    steps: f64,
    pub loss: f64,
    /// Of the held-out rows of all folds.
    pub scores: Vec<f32>,
    pub was_cut_short: bool,
}

impl Watched {
    /// Whether the trees soon stopped gaining.
    pub(crate) fn met_noise(&self) -> bool {
        self.steps * self.shape.rate < self.shape.usual_distance
    }

    /// The forest of all `rows`. It starts with a share `kept` of the first fold's trees, and then the rows must have that fold's bins.
    pub(crate) fn finish(
        &self,
        rows: &Labelled,
        kept: f64,
        observer: &dyn Observer,
    ) -> Result<Forest> {
        let first = || {
            self.forests[0]
                .clone()
                .truncated((kept * self.trees as f64) as usize)
        };
        self.regrow(
            rows,
            (kept > 0.0).then(|| Start::Forest(first())),
            1.0 - kept,
            observer,
        )
    }

    /// Goes a `share` of the way again on other rows, with none held out. Smaller steps average out more of the draws.
    pub(crate) fn regrow(
        &self,
        rows: &Labelled,
        start: Option<Start>,
        share: f64,
        observer: &dyn Observer,
    ) -> Result<Forest> {
        let distance = self.steps * share * REACH * self.shape.boldness;
        // Trees that were hurried stay so.
        let least = self.trees as f64 * share * REACH;
        let trees = (least * FINAL_SLOWNESS)
            .min(self.shape.most_trees as f64 * share)
            .max(least)
            .ceil();
        let params = self
            .shape
            .params
            .clone()
            .rate(self.shape.rate * if trees > 0.0 { distance / trees } else { 1.0 });
        let mut growth = growth(&params, rows, None, start)?;
        growth.grow(trees as usize, observer)?;
        Ok(growth.into_forest())
    }
}
