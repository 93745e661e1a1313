//! The automatic choices.

use elm::{Draw, HiddenLayer, RidgePath};
use linalg_core::Observer;
use rayon::prelude::*;

use super::calibration::HeldOut;
use super::predictor::outputs;
use super::sample::Rows;
use super::{Activation, Choices, Effort, Family, Params, Penalty, Precision, Task};
use crate::Result;

pub(super) struct Design {
    pub choices: Choices,
    pub layers: Vec<HiddenLayer>,
    /// Outputs of this design on rows that it did not see, if choosing made any.
    pub held_out: Option<HeldOut>,
}

pub(super) fn design(
    params: &Params,
    _task: Task,
    rows: &Rows,
    _n_rows: usize,
    _observer: &dyn Observer,
) -> Result<Design> {
    let (model, paper) = (
        params.model.unwrap_or(Family::Ncelm),
        params.preset.is_some(),
    );
    let single = model == Family::Elm;
    let learners = if single {
        1
    } else {
        params.learners.unwrap_or(if paper { 25 } else { 4 })
    };
    let neurons = params.neurons.unwrap_or(if paper { 50 } else { 200 });
    let activation = params.activation.unwrap_or(if paper {
        Activation::Sigmoid
    } else {
        Activation::Relu
    });
    let block = rows.block()?;
    let layer = |s: usize| match paper {
        true => HiddenLayer::random(rows.x.n_cols(), neurons, activation, params.seed, s as u64),
        false => Draw::new(block, params.seed, s as u64)?.dense(neurons, activation),
    };
    let layers = (0..learners)
        .into_par_iter()
        .map(layer)
        .collect::<Result<Vec<_>, _>>()?;
    let c = match params.c.or(paper.then_some(1.0)) {
        Some(c) => c,
        None => {
            let mut statistics = layers[0].statistics(rows.y.n_cols())?;
            statistics.update(block)?;
            let (probe, cs) = (rows.thinned(1000), [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]);
            let tried =
                RidgePath::new(statistics.equations(true)?)?.leave_one_out(probe.block()?, &cs)?;
            let error = |k: usize| {
                tried[k]
                    .as_slice()
                    .iter()
                    .zip(probe.y.as_slice())
                    .map(|(f, y)| (f - y).powi(2))
                    .sum::<f64>()
            };
            cs[elm::largest(&(0..cs.len()).map(|k| -error(k)).collect::<Vec<_>>())]
        }
    };
    let penalty = if paper && !single {
        Penalty::Lambda(1e-4)
    } else {
        Penalty::Coupling(0.0)
    };
    let choices = Choices {
        model,
        preset: params.preset,
        effort: params.effort.unwrap_or(Effort::Normal),
        learners,
        neurons,
        activation,
        layer: format!("{} {activation}", if paper { "random" } else { "dense" }),
        c,
        penalty: params.penalty.unwrap_or(penalty),
        solver: params.solver.unwrap_or_default(),
        max_iter: params.max_iter.unwrap_or(1000),
        tol: params.tol.unwrap_or(1e-9),
        precision: params.precision.unwrap_or(Precision::F64),
        seed: params.seed,
        reduce: params.reduce,
        balanced: params.balanced,
    };
    Ok(Design {
        choices,
        layers,
        held_out: None,
    })
}

/// The outputs on a fifth of the rows, from a fit on the rest.
pub(super) fn hold_out(
    choices: &Choices,
    layers: &[HiddenLayer],
    task: Task,
    rows: &Rows,
    memory: usize,
    observer: &dyn Observer,
) -> Result<HeldOut> {
    let (held, kept): (Vec<usize>, Vec<usize>) = (0..rows.len()).partition(|i| i % 5 == 0);
    let (held, kept) = (
        rows.select(&held),
        if kept.is_empty() {
            rows.clone()
        } else {
            rows.select(&kept)
        },
    );
    let fit = choices
        .ensemble(layers, memory)
        .fit_source(&mut kept.block()?, observer)?;
    Ok(HeldOut {
        outputs: outputs(fit.model(), choices, task, held.x.view())?,
        y: held.y,
        weights: held.weights,
    })
}
