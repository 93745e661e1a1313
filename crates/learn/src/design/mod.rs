//! The hidden layers and the settings of an NCELM, chosen from the training rows alone.
//!
//! 1. A small ELM shows the directions that matter and the rows that are hard ([`guide`]).
//! 2. Small pilots of each kind of neuron are scored on held-out rows. That gives each kind its
//!    ridge and its share of the model ([`pilot`]).
//! 3. The width follows from the number of rows, the effort, and how much of their width the
//!    pilots used ([`size`]).
//! 4. An ensemble of that design is solved along a path of couplings and scored on held-out rows
//!    ([`trial`]). Its outputs there also calibrate the final model.

mod folds;
mod guide;
mod kind;
mod mix;
mod pilot;
mod size;
mod trial;

use elm::HiddenLayer;
use linalg_core::Observer;
use linalg_core::parallel::Parallel;

use super::calibration::OutOfFold;
use super::rows::Rows;
use super::{Activation, Choices, Family, Loss, Params, Penalty, Precision, Solver, Task};
use crate::Result;
pub(crate) use folds::{Fold, pool};
use guide::Guide;
use mix::Mix;
use pilot::Pilots;
pub(crate) use size::Size;
pub(crate) use trial::Trial;

/// Couplings to choose from.
const COUPLINGS: [f64; 5] = [1.0, 4.0, 12.0, 40.0, 150.0];
/// A blend averages out some of the variance of its parts, so each may have a lighter ridge.
const JOINED_BOLDNESS: f64 = 3.0;
/// A trial with less than this share of its pilots' error would gain from still more neurons.
const WIDTH_PAYS: f64 = 0.85;
/// Picard iteration cycles above a coupling of 1.
const PICARD_COUPLING: f64 = 0.3;
/// A fit with less arithmetic than this takes milliseconds even in `f64`.
const SMALL_WORK: usize = 1 << 28;
/// The residual for larger fits, which is well below what changes a score.
const LARGE_TOLERANCE: f64 = 1e-4;

pub(crate) struct Design {
    pub choices: Choices,
    /// `None` for the blind random neurons of a preset.
    mix: Option<Mix>,
    /// Those of the folds, if the mix uses them.
    guides: Vec<Guide>,
    /// This design on the folds, if there were any.
    pub trial: Option<Trial>,
}

/// The choices that need no rows: what was given, and otherwise the paper's.
pub(crate) fn given(params: &Params) -> Choices {
    let model = params.model.unwrap_or(Family::Ncelm);
    let activation = params.activation.unwrap_or(if params.preset.is_some() {
        Activation::Sigmoid
    } else {
        Activation::Relu
    });
    let (learners, penalty) = if model == Family::Elm {
        (1, Penalty::Coupling(0.0))
    } else {
        (25, Penalty::Lambda(1e-4))
    };
    Choices {
        model,
        preset: params.preset,
        effort: params.budget().effort,
        learners: params.learners.unwrap_or(learners),
        neurons: params.neurons.unwrap_or(50),
        activation,
        layer: format!("random {activation}"),
        c: params.c.unwrap_or(1.0),
        penalty: params.penalty.unwrap_or(penalty),
        solver: params.solver.unwrap_or_default(),
        max_iter: params.max_iter.unwrap_or(1000),
        tol: params.tol.unwrap_or(1e-9),
        precision: params.precision.unwrap_or(Precision::F64),
        seed: params.seed,
        reduce: params.reduce,
        balanced: params.balanced,
        loss: Loss::Squared,
        rules: 0,
        smooth_share: 1.0,
        forget: params.forget,
    }
}

/// The path of couplings. Learners of very few `neurons` may not converge under a strong one.
fn couplings(neurons: Option<usize>) -> Vec<Penalty> {
    let most = neurons.map_or(f64::MAX, |neurons| 4.0 * (neurons as f64).powi(2));
    COUPLINGS
        .into_iter()
        .filter(|&coupling| coupling <= most)
        .map(Penalty::Coupling)
        .collect()
}

fn penalties(params: &Params) -> Vec<Penalty> {
    let choices = given(params);
    match (params.penalty, choices.model, choices.solver) {
        (None, Family::Ncelm, Solver::Picard) => vec![Penalty::Coupling(PICARD_COUPLING)],
        (None, Family::Ncelm, _) => couplings(params.neurons),
        _ => vec![choices.penalty],
    }
}

fn is_layer_given(params: &Params) -> bool {
    params.activation.is_some() && params.c.is_some()
}

/// Whether anything is left to choose on held-out rows.
pub(crate) fn needs_folds(params: &Params) -> bool {
    params.preset.is_none() && !(is_layer_given(params) && penalties(params).len() == 1)
}

/// The share of its width that an NCELM earns beside a rival, from the weighted errors of both.
fn worth(ours: &[f64], theirs: &[f64]) -> f64 {
    let apart: Vec<f64> = theirs
        .iter()
        .zip(ours)
        .map(|(theirs, ours)| theirs - ours)
        .collect();
    let share = linalg_core::dot(theirs, &apart) / linalg_core::dot(&apart, &apart).max(1e-300);
    (0.2 + 2.0 * share).clamp(0.1, 1.0)
}

impl Design {
    /// `rival` has the held-out outputs of the forest that it is to be joined to.
    pub(crate) fn choose(
        params: &Params,
        task: Task,
        size: &Size,
        folds: &[Fold],
        rival: Option<&OutOfFold>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let mut choices = given(params);
        if params.preset.is_some() {
            return Ok(Self {
                choices,
                mix: None,
                guides: Vec::new(),
                trial: None,
            });
        }
        let Pilots {
            mix,
            guides,
            errors,
        } = if is_layer_given(params) {
            Pilots {
                mix: Mix::plain(choices.activation),
                guides: Vec::new(),
                errors: Vec::new(),
            }
        } else if size.is_lone {
            pilot::run(params, size, folds, observer)?
        } else {
            let rows = size.choosing_rows / 2;
            let thinned = |fold: &Fold| Fold {
                train: fold.train.thinned(rows),
                held: fold.held.clone(),
            };
            pilot::run(
                params,
                size,
                &folds.iter().map(thinned).collect::<Vec<_>>(),
                observer,
            )?
        };
        let penalties = penalties(params);
        let rival = rival.map(OutOfFold::weighted_errors);
        let mut width = rival.as_ref().map_or(1.0, |rival| worth(&errors, rival));
        let trial = loop {
            (choices.learners, choices.neurons) = size.shape(params, mix.saturation(), width);
            choices.layer = mix.describe(choices.neurons);
            let boldness = if size.is_lone { 1.0 } else { JOINED_BOLDNESS };
            choices.c = params.c.unwrap_or_else(|| {
                boldness
                    * mix.c(
                        choices.neurons,
                        &penalties,
                        size.n_rows as f64,
                        size.mean_weight,
                    )
            });
            choices.penalty = penalties[0];
            if folds.is_empty() {
                break None;
            }
            let draw = |at: usize| mix.layers(&choices, &folds[at].train, guides.get(at));
            let trial = trial::run(
                &choices,
                task,
                folds,
                draw,
                &penalties,
                params.budget().memory,
                observer,
            )?;
            // Pilots too narrow for a table understate it. If more width paid and the trial counts, it gets the whole.
            let found = trial.held_out.weighted_errors();
            let has_gained =
                linalg_core::dot(&found, &found) < WIDTH_PAYS * linalg_core::dot(&errors, &errors);
            if !(width < 0.6
                && has_gained
                && rival
                    .as_ref()
                    .is_some_and(|rival| worth(&found, rival) > 0.5))
            {
                break Some(trial);
            }
            width = 1.0;
        };
        if let Some(trial) = &trial {
            // Far more rows than the trial had overfit less, and so bear the next coupling.
            let is_bolder =
                size.n_rows >= 2 * folds[0].train.len() && size.n_rows > size.choosing_rows;
            choices.penalty =
                penalties[(trial.best + usize::from(is_bolder)).min(penalties.len() - 1)];
        }

        // Sums that are to be merged must not depend on how the rows were cut.
        let work = size
            .n_rows
            .saturating_mul(choices.learners * choices.neurons)
            .saturating_mul(choices.neurons);
        if work > SMALL_WORK && !params.is_resumable() && params.c.is_none() {
            choices.precision = params.precision.unwrap_or(size::quickest(size.mean_weight));
            choices.tol = params.tol.unwrap_or(LARGE_TOLERANCE);
        }
        Ok(Self {
            choices,
            mix: Some(mix),
            guides,
            trial,
        })
    }

    /// The penalties below its own that it could have chosen, unless the user has set when a solve ends.
    pub(crate) fn weaker(&self, params: &Params) -> Vec<Penalty> {
        let is_free = params.max_iter.is_none() && params.tol.is_none() && params.preset.is_none();
        let path = penalties(params).into_iter();
        Vec::from_iter(path.take_while(|it| is_free && *it != self.choices.penalty))
    }

    /// The layer of each learner, drawn on `rows`. `as_folds` says that those have the very features of the folds.
    pub(crate) fn layers(
        &self,
        rows: &Rows,
        size: &Size,
        as_folds: bool,
    ) -> Result<Vec<HiddenLayer>> {
        let Choices {
            learners,
            neurons,
            activation,
            seed,
            ..
        } = self.choices;
        let Some(mix) = &self.mix else {
            let layer =
                |s| HiddenLayer::random(rows.x.n_cols(), neurons, activation, seed, s as u64);
            return Ok((0..learners).par_try(layer)?);
        };
        let guide = match self.guides.as_slice() {
            [] => None,
            // One fold means many rows, on which a new guide would cost time and change little.
            [guide] if as_folds => Some(guide.clone()),
            _ if size.is_lone => Some(Guide::learn(rows, size, seed)?),
            _ => Some(Guide::learn(&rows.thinned(size.choosing_rows), size, seed)?),
        };
        mix.layers(&self.choices, rows, guide.as_ref())
    }

    /// The outputs of given layers on held-out rows, from fits on the others.
    pub(crate) fn hold_out(
        &self,
        layers: &[HiddenLayer],
        task: Task,
        folds: &[Fold],
        memory: usize,
        observer: &dyn Observer,
    ) -> Result<OutOfFold> {
        let (choices, draw) = (&self.choices, |_| Ok(layers.to_vec()));
        Ok(trial::run(
            choices,
            task,
            folds,
            draw,
            &[choices.penalty],
            memory,
            observer,
        )?
        .held_out)
    }
}
