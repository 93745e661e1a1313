//! The NCELM as a learner, with output weights on its layer under the model's loss.

use std::sync::Arc;

use elm::{Elm, Readout, Targets};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, Observer};
use ncelm::Ncelm;

use crate::calibration::{Calibration, OutOfFold};
use crate::clock::Clock;
use crate::design::{Design, Fold, Size};
use crate::encoded::{Context, Encoded, EncodedFold};
use crate::ending::Ending;
use crate::learner::{Candidate, Learner, Trial};
use crate::network::Network;
use crate::objective::Objective;
use crate::rows::Rows;
use crate::term::Term;
use crate::{Choices, Loss, Parts, Penalty, Result, solve};

/// Steps of L-BFGS: at most, between two looks at the held-out loss, and past the best.
const MOST_STEPS: usize = 40;
const STRIDE: usize = 2;
const PATIENCE: usize = 4;
/// A loss that falls by less than this share has not fallen.
const LEAST_FALL: f64 = 2e-3;

pub(super) struct Smooth;

/// The design, and how it did on the folds.
struct Designed {
    design: Design,
    size: Size,
    /// Under the model's loss.
    scores: Vec<f32>,
    /// For each fold.
    networks: Vec<Arc<Network>>,
    /// The readout's `C`, and its steps.
    c: f64,
    steps: usize,
    is_asked_for: bool,
}

impl Learner for Smooth {
    fn name(&self) -> &'static str {
        "ncelm"
    }

    fn round(&self) -> usize {
        1
    }

    fn is_among(&self, parts: Parts) -> bool {
        parts != Parts::Rules
    }

    fn try_on(
        &self,
        context: &Context<'_>,
        folds: &[EncodedFold],
        earlier: &[Trial],
        clock: Clock<'_>,
    ) -> Result<Option<Box<dyn Candidate>>> {
        clock.check("choosing")?;
        let Context {
            params, objective, ..
        } = *context;
        // Its design is chosen by least squares, which have no log odds to add to.
        if objective.offsets_the_scores(&context.sample.records) {
            return Ok(None);
        }
        let best = earlier.iter().min_by(|a, b| a.loss.total_cmp(&b.loss));
        let means = |best: &Trial| {
            Ending::means(
                objective,
                &EncodedFold::all_held(folds)?,
                best.candidate.held_scores(),
            )
        };
        let rival = best.map(means).transpose()?;
        let smooth_fold = |fold: &EncodedFold| {
            Ok(Fold {
                train: (fold.encoded.smooth).thinned(params.budget().allowance().choosing_rows),
                held: fold.encoded.rows(objective, &fold.held)?,
            })
        };
        let folds = folds.iter().map(smooth_fold).collect::<Result<Vec<_>>>()?;
        let n_rows = context.sample.len().min(context.smooth_rows());
        let size = Size::new(params, &folds[0].train, n_rows, false);
        let mut design = Design::choose(
            params,
            objective.task,
            &size,
            &folds,
            rival.as_ref(),
            &clock,
        )?;
        let trial = design.trial.take().ok_or(elm::Error::NoRows)?;
        let c = readout_c(&design.choices, objective.loss, &trial.held_out);
        let (steps, scores, readouts) = match objective.loss {
            Loss::Squared => (
                0,
                trial.held_out.outputs.view().convert().into_vec(),
                Vec::new(),
            ),
            _ => watch(objective, &folds, &trial.networks, c, &clock)?,
        };
        let (calibration, mut readouts) = (
            Calibration::fit(objective.task, &trial.held_out)?,
            readouts.into_iter(),
        );
        let term = |mut network: Network| {
            network.calibration = Some(calibration.clone());
            Arc::new(match readouts.next() {
                Some(readout) => network.with_readout(readout),
                None => network,
            })
        };
        let networks = trial.networks.into_iter().map(term).collect();
        Ok(Some(Box::new(Designed {
            design,
            size,
            scores,
            networks,
            c,
            steps,
            is_asked_for: params.diagnose || params.parts == Some(Parts::Smooth),
        })))
    }
}

impl Candidate for Designed {
    fn held_scores(&self) -> &[f32] {
        &self.scores
    }

    fn of_fold(&self, fold: usize) -> Arc<dyn Term> {
        self.networks[fold].clone()
    }

    fn finish(
        &self,
        context: &Context<'_>,
        rows: &Encoded,
        _: Option<&dyn Term>,
        clock: Clock<'_>,
    ) -> Result<Arc<dyn Term>> {
        let (
            Context {
                params, objective, ..
            },
            rows,
        ) = (*context, &rows.smooth);
        let layers = self
            .design
            .layers(rows, &self.size, context.kept_share() > 0.0)?;
        let (choices, mut block) = (&self.design.choices, rows.block()?);
        let (mut problem, _) =
            solve::problem(choices, &layers, params.budget(), false, &mut block, &clock)?;
        let mut network = solve::network(
            &mut problem,
            choices,
            self.design.weaker(params),
            objective.task,
            params.diagnose,
            &clock,
        )?;
        drop(problem);
        network.calibration = self.networks[0].calibration.clone();
        if objective.loss != Loss::Squared {
            let targets = targets(objective, rows)?;
            let mut readout = start(&network.ncelm, &rows.x, &targets, self.c)?;
            for done in 0..self.steps {
                elm::Error::check_progress(&clock, "fitting the readout", done, self.steps)?;
                readout.step()?;
            }
            network = network.with_readout(readout.model()?);
        }
        Ok(Arc::new(network))
    }

    fn is_asked_for(&self) -> bool {
        self.is_asked_for
    }

    fn describe(&self, share: f64, choices: &mut Choices) {
        *choices = Choices {
            smooth_share: share,
            ..self.design.choices.clone()
        };
    }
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
    networks: &[Network],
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
    let starts = (0..folds.len())
        .par_map(|at| start(&networks[at].ncelm, &folds[at].train.x, &targets[at].0, c));
    let (mut readouts, mut best) = (
        starts.collect::<Result<Vec<_>>>()?,
        (f64::INFINITY, 0, Vec::new(), Vec::new()),
    );
    let hidden = |at: usize| {
        Ok(networks[at]
            .ncelm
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
            let scores = readout.model()?.predict_hidden(&hidden[at])?;
            let scores = scores.view().convert().into_vec();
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
