//! The automatic choices, made from the training rows alone.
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
mod mix;
mod pilot;
mod size;
mod trial;

use elm::HiddenLayer;
use linalg_core::Observer;
use rayon::prelude::*;

use super::calibration::HeldOut;
use super::sample::Rows;
use super::{Activation, Choices, Effort, Family, Params, Penalty, Precision, Solver, Task};
use crate::Result;
use folds::Fold;
use guide::Guide;
use mix::Mix;
use size::Size;

/// Couplings to choose from.
const COUPLINGS: [f64; 5] = [1.0, 4.0, 12.0, 40.0, 150.0];
/// Picard iteration cycles above a coupling of 1.
const PICARD_COUPLING: f64 = 0.3;
/// A fit with less arithmetic than this takes milliseconds even in `f64`.
const SMALL_WORK: usize = 1 << 28;
/// The residual for larger fits, which is well below what changes a score.
const LARGE_TOLERANCE: f64 = 1e-4;

pub(super) struct Design {
    pub choices: Choices,
    pub layers: Vec<HiddenLayer>,
    /// Outputs of this design on rows that it did not see, if choosing made any.
    pub held_out: Option<HeldOut>,
}

/// The choices that need no rows: what was given, and otherwise the paper's.
fn given(params: &Params) -> Choices {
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
        effort: params.effort.unwrap_or(Effort::Normal),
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

/// Designs a model for `n_rows` rows, of which `rows` is a sample.
pub(super) fn design(
    params: &Params,
    task: Task,
    rows: &Rows,
    n_rows: usize,
    observer: &dyn Observer,
) -> Result<Design> {
    let mut choices = given(params);
    if params.preset.is_some() {
        let layer = |s| {
            HiddenLayer::random(
                rows.x.n_cols(),
                choices.neurons,
                choices.activation,
                choices.seed,
                s as u64,
            )
        };
        let layers = (0..choices.learners)
            .into_par_iter()
            .map(layer)
            .collect::<Result<_, _>>()?;
        return Ok(Design {
            choices,
            layers,
            held_out: None,
        });
    }

    let penalties: Vec<Penalty> = match (params.penalty, choices.model, choices.solver) {
        (None, Family::Ncelm, Solver::Picard) => vec![Penalty::Coupling(PICARD_COUPLING)],
        (None, Family::Ncelm, _) => couplings(params.neurons),
        _ => vec![choices.penalty],
    };
    let size = Size::new(params, choices.effort, rows, n_rows);
    let layer_is_given = params.activation.is_some() && params.c.is_some();
    let mut folds = if layer_is_given && penalties.len() == 1 {
        Vec::new()
    } else {
        Fold::split(rows, task, &size, choices.seed)
    };
    let mix = if layer_is_given {
        Mix::plain(choices.activation)
    } else {
        pilot::run(params, &size, &mut folds, observer)?
    };

    (choices.learners, choices.neurons) = size.shape(params, mix.saturation());
    choices.layer = mix.describe(choices.neurons);
    choices.c = params.c.unwrap_or_else(|| {
        mix.c(
            choices.neurons,
            &penalties,
            n_rows as f64,
            rows.mean_weight(),
        )
    });
    choices.penalty = penalties[0];
    let held_out = if folds.is_empty() {
        None
    } else {
        let draw = |fold: &Fold| mix.layers(&choices, &fold.train, fold.guide.as_ref());
        let (best, held_out) = trial::run(
            &choices,
            task,
            &folds,
            draw,
            &penalties,
            params.memory_budget(),
            observer,
        )?;
        // Far more rows than the trial had overfit less, and so bear the next coupling.
        let bolder = usize::from(n_rows >= 2 * folds[0].train.len() && n_rows > size.choosing_rows);
        choices.penalty = penalties[(best + bolder).min(penalties.len() - 1)];
        Some(held_out)
    };

    // Sums that are to be merged must not depend on how the rows were cut.
    let large = n_rows
        .saturating_mul(choices.learners * choices.neurons)
        .saturating_mul(choices.neurons)
        > SMALL_WORK;
    if large && !params.resumable && params.c.is_none() {
        choices.precision = params.precision.unwrap_or(Precision::Mixed);
        choices.tol = params.tol.unwrap_or(LARGE_TOLERANCE);
    }
    // One fold means many rows, on which a new guide would cost time and change little.
    let guide = match folds.first().and_then(|fold| fold.guide.as_ref()) {
        Some(_) if folds.len() > 1 => Some(Guide::learn(rows, &size, choices.seed)?),
        guide => guide.cloned(),
    };
    drop(folds);
    let layers = mix.layers(&choices, rows, guide.as_ref())?;
    Ok(Design {
        choices,
        layers,
        held_out,
    })
}

/// The outputs of given layers on held-out rows, from fits on the others.
pub(super) fn hold_out(
    params: &Params,
    choices: &Choices,
    layers: &[HiddenLayer],
    task: Task,
    rows: &Rows,
    observer: &dyn Observer,
) -> Result<HeldOut> {
    let folds = Fold::split(
        rows,
        task,
        &Size::new(params, choices.effort, rows, rows.len()),
        choices.seed,
    );
    Ok(trial::run(
        choices,
        task,
        &folds,
        |_| Ok(layers.to_vec()),
        &[choices.penalty],
        params.memory_budget(),
        observer,
    )?
    .1)
}
