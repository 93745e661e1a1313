//! The smooth neurons of a joined model: an NCELM, and output weights on its layer under the model's loss.

use elm::{Elm, Readout, Targets};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, Observer};
use ncelm::{Fit, Ncelm};

use super::calibration::OutOfFold;
use super::design::{Design, Fold, Size};
use super::objective::Objective;
use super::rows::Rows;
use super::{Choices, Loss, Params, Penalty, plan};
use crate::Result;

/// Steps of L-BFGS: at most, between two looks at the held-out loss, and past the best.
const MOST_STEPS: usize = 40;
const STRIDE: usize = 2;
const PATIENCE: usize = 4;
/// A loss that falls by less than this share has not fallen.
const LEAST_FALL: f64 = 2e-3;

/// The design, and how it did on the folds.
pub(crate) struct Smooth {
    pub design: Design,
    size: Size,
    /// Of the least-squares fit.
    pub held_out: OutOfFold,
    /// Under the model's loss, for the held-out rows of all folds.
    pub scores: Vec<f32>,
    /// The model of scores of each fold.
    pub models: Vec<Elm>,
    /// The readout's `C`, and its steps. With none it is the least-squares fit, scaled.
    c: f64,
    steps: usize,
}

/// The scores of `model`, from the outputs of its layer.
fn scores(model: &Elm, hidden: &Matrix) -> Result<Vec<f32>> {
    let sums = linalg_core::product(hidden.view(), model.weights().t())?;
    Ok(sums
        .as_slice()
        .iter()
        .zip(model.intercepts().iter().cycle())
        .map(|(sum, intercept)| (sum + intercept) as f32)
        .collect())
}

fn targets(objective: &Objective, rows: &Rows) -> Result<Targets> {
    objective.targets_of(&rows.y, &rows.weights)
}

/// A readout that starts along the least-squares fit.
fn start<'a>(network: &Ncelm, x: &Matrix, targets: &'a Targets, c: f64) -> Result<Readout<'a>> {
    let fitted = network.rescaled()?;
    let (weights, mut readout) = (
        fitted.weights(),
        Readout::new(fitted.layer(), x, targets, c)?,
    );
    readout.start_along(
        weights
            .view()
            .rows(weights.n_rows() - targets.n_scores()..weights.n_rows()),
    )?;
    Ok(readout)
}

impl Smooth {
    /// For a fit on `n_rows` rows. `rival` has the held-out means of the rules.
    pub(crate) fn choose(
        params: &Params,
        objective: &Objective,
        folds: &[Fold],
        n_rows: usize,
        rival: Option<&OutOfFold>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let size = Size::new(params, &folds[0].train, n_rows, false);
        let mut design = Design::choose(params, objective.task, &size, folds, rival, observer)?;
        let Some(trial) = design.trial.take() else {
            return Err(elm::Error::NoRows.into());
        };
        let c = readout_c(&design.choices, objective.loss, &trial.held_out);
        let (steps, scores, models) = if objective.loss == Loss::Squared {
            let models = trial
                .networks
                .iter()
                .map(Ncelm::rescaled)
                .collect::<Result<_, _>>()?;
            (
                0,
                trial.held_out.outputs.view().convert().into_vec(),
                models,
            )
        } else {
            watch(objective, folds, &trial.networks, c, observer)?
        };
        Ok(Self {
            design,
            size,
            held_out: trial.held_out,
            scores,
            models,
            c,
            steps,
        })
    }

    /// The NCELM of `rows`, and how its solve went in theory if that was asked.
    pub(crate) fn network(
        &self,
        params: &Params,
        rows: &Rows,
        as_folds: bool,
        observer: &dyn Observer,
    ) -> Result<(Fit, Option<ncelm::Diagnosis>)> {
        let (layers, choices, mut block) = (
            self.design.layers(rows, &self.size, as_folds)?,
            &self.design.choices,
            rows.block()?,
        );
        let (mut problem, _) = plan::build(
            choices,
            &layers,
            params.budget(),
            false,
            &mut block,
            observer,
        )?;
        plan::solve(&mut problem, params, choices.penalty, observer)
    }

    /// The model of scores on the layer of `network`.
    pub(crate) fn readout(
        &self,
        objective: &Objective,
        network: &Ncelm,
        rows: &Rows,
        observer: &dyn Observer,
    ) -> Result<Elm> {
        if objective.loss == Loss::Squared {
            return Ok(network.rescaled()?);
        }
        let targets = targets(objective, rows)?;
        let mut readout = start(network, &rows.x, &targets, self.c)?;
        for done in 0..self.steps {
            elm::Error::check_progress(observer, "fitting the readout", done, self.steps)?;
            readout.step()?;
        }
        Ok(readout.model()?)
    }
}

/// The `C` that holds the same belief about the function as the ensemble's does.
fn readout_c(choices: &Choices, loss: Loss, held_out: &OutOfFold) -> f64 {
    let coupling = if let Penalty::Coupling(coupling) = choices.penalty {
        coupling
    } else {
        0.0
    };
    let c = choices.c * (1.0 + coupling) / choices.learners as f64;
    if loss != Loss::Logistic {
        return c;
    }
    // A logit moves a probability by p (1 - p), which is also the variance of its errors.
    let variance = held_out.squared_error()
        / held_out.weights.iter().sum::<f64>()
        / held_out.y.n_cols() as f64;
    c / variance.max(1e-3)
}

/// The steps with the least held-out loss, and the scores and the models there.
fn watch(
    objective: &Objective,
    folds: &[Fold],
    networks: &[Ncelm],
    c: f64,
    observer: &dyn Observer,
) -> Result<(usize, Vec<f32>, Vec<Elm>)> {
    let both = |fold: &Fold| {
        Ok((
            targets(objective, &fold.train)?,
            targets(objective, &fold.held)?,
        ))
    };
    let targets = folds.iter().map(both).collect::<Result<Vec<_>>>()?;
    let starts =
        (0..folds.len()).par_map(|at| start(&networks[at], &folds[at].train.x, &targets[at].0, c));
    let (mut readouts, mut best) = (
        starts.collect::<Result<Vec<_>>>()?,
        (f64::INFINITY, 0, Vec::new(), Vec::new()),
    );
    let hidden = |at: usize| {
        Ok(networks[at]
            .ensemble()
            .layer()
            .transform(&folds[at].held.x)?)
    };
    let hidden = (0..folds.len())
        .map(hidden)
        .collect::<Result<Vec<Matrix>>>()?;
    for steps in (0..=MOST_STEPS).step_by(STRIDE) {
        elm::Error::check_progress(observer, "fitting the readout", steps, MOST_STEPS)?;
        let stride = |(at, readout): (usize, &mut Readout<'_>)| -> Result<_> {
            (0..STRIDE.min(steps)).try_for_each(|_| readout.step())?;
            let scores = scores(&readout.model()?, &hidden[at])?;
            Ok((targets[at].1.total_loss(&scores), scores))
        };
        let (losses, scores): (Vec<f64>, Vec<Vec<f32>>) = readouts
            .iter_mut()
            .enumerate()
            .par_try(stride)?
            .into_iter()
            .unzip();
        let loss: f64 = losses.iter().sum();
        if steps == 0 || loss < best.0 * (1.0 - LEAST_FALL) {
            best = (
                loss,
                steps,
                scores.concat(),
                readouts
                    .iter()
                    .map(Readout::model)
                    .collect::<Result<_, _>>()?,
            );
        } else if steps >= best.1 + PATIENCE {
            break;
        }
    }
    Ok((best.1, best.2, best.3))
}
