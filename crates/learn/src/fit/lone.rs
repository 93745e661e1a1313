//! An ELM or an NCELM that stands alone: chosen on the sample, and solved on all rows.

use linalg_core::{Observer, RowSource};
use ncelm::{Fit, Ncelm, Problem};

use super::{HELD_OUT_LEVEL, HeldOut};
use crate::Result;
use crate::calibration::{Calibration, OutOfFold};
use crate::design::{self, Design, Fold, Size};
use crate::recipe::{Recipe, Scaled, outputs};
use crate::rows::Rows;
use crate::sample::Sample;
use crate::scaling::Scaling;
use crate::split::Sides;
use crate::{Choices, Params, Predictor, Splitter, Task, plan};

/// Rows that calibrate a model whose settings were all given, and rows that rank the inputs.
const CALIBRATION_ROWS: usize = 500;
pub(super) const IMPORTANCE_ROWS: usize = 200;
pub(super) const FOLDS: usize = 5;

/// The sample, scaled.
pub(super) struct Lone<'a> {
    pub params: &'a Params,
    pub sample: &'a Sample,
    pub scaling: Scaling,
    pub rows: Rows,
    splitter: Splitter,
}

/// Held-out outputs, with the rows of the sample that they are for if a split made them.
pub(super) struct Evidence {
    pub held_out: OutOfFold,
    pub sides: Vec<Sides>,
}

impl<'a> Lone<'a> {
    pub(super) fn new(params: &'a Params, sample: &'a Sample) -> Result<Self> {
        let plain = sample.expanded();
        let scaling = Scaling::fit(params, sample.task, &plain, &sample.totals())?;
        let splitter = sample
            .splitter(&sample.records, params.seed)
            .thinned(params.budget().allowance().choosing_rows);
        Ok(Self {
            rows: scaling.rows(plain.x.view(), plain.block()?)?,
            params,
            sample,
            scaling,
            splitter,
        })
    }

    pub(super) fn folds(&self) -> Result<(Vec<Sides>, Vec<Fold>)> {
        let sides = self
            .splitter
            .choosing(FOLDS, self.params.budget().allowance().lone_held_rows)?;
        let plain = self.params.reduce.map(|_| self.sample.expanded());
        let fold = |Sides { train, held }: &Sides| {
            let Some(plain) = &plain else {
                return Ok(Fold {
                    train: self.rows.select(train),
                    held: self.rows.select(held),
                });
            };
            let (train, held) = (plain.select(train), plain.select(held));
            let scaling = self.scaling.reduced(
                self.params.reduce,
                if train.len() > 1 { &train } else { plain },
            )?;
            Ok(Fold {
                train: scaling.rows(train.x.view(), train.block()?)?,
                held: scaling.rows(held.x.view(), held.block()?)?,
            })
        };
        let folds = sides.iter().map(fold).collect::<Result<_>>()?;
        Ok((sides, folds))
    }

    /// Calls `solve` on all the rows, scaled.
    pub(super) fn on_all<T>(
        &self,
        source: &mut dyn RowSource,
        solve: impl FnOnce(&mut dyn RowSource) -> Result<T>,
    ) -> Result<T> {
        if self.sample.is_whole() {
            solve(&mut self.rows.block()?)
        } else {
            solve(&mut Scaled {
                source,
                features: None,
                scaling: &self.scaling,
                fences: &self.sample.fences,
            })
        }
    }

    /// `planned` is the number of rows to design for, if `source` is only a sample of them.
    pub(super) fn fit(
        self,
        source: &mut dyn RowSource,
        planned: Option<usize>,
        observer: &dyn Observer,
    ) -> Result<Predictor> {
        let (params, task, budget) = (self.params, self.sample.task, self.params.budget());
        let n_rows = planned.unwrap_or(if self.sample.is_whole() {
            self.rows.len()
        } else {
            self.sample.n_rows
        });
        let size = Size::new(params, &self.rows, n_rows, true);
        let (sides, folds) = if design::needs_folds(params) {
            self.folds()?
        } else {
            Default::default()
        };
        let mut design = Design::choose(params, task, &size, &folds, None, observer)?;
        drop(folds);
        let layers = design.layers(&self.rows, &size, params.reduce.is_none())?;
        let (tried, choices) = (
            design.trial.take().map(|trial| trial.held_out),
            &design.choices,
        );

        let (fit, diagnosis, statistics, left_out) = self.on_all(source, |all| {
            let (mut problem, statistics) =
                plan::build(choices, &layers, budget, params.resumable, all, observer)?;
            let (fit, diagnosis) = plan::solve(&mut problem, params, choices.penalty, observer)?;
            let can_leave_out = tried.is_none()
                && fit.report().coupling() <= 1.0
                && self.splitter.is_shuffled()
                && params.reduce.is_none();
            let left_out = can_leave_out.then(|| {
                leave_one_out(
                    &problem,
                    fit.model(),
                    choices,
                    task,
                    self.rows.thinned(CALIBRATION_ROWS),
                )
            });
            Ok((fit, diagnosis, statistics, left_out.transpose()?))
        })?;
        let evidence = match tried.or(left_out) {
            Some(held_out) => Evidence { held_out, sides },
            None => {
                let (sides, folds) = self.folds()?;
                Evidence {
                    held_out: design.hold_out(&layers, task, &folds, budget.memory, observer)?,
                    sides,
                }
            }
        };
        Ok(self
            .finish(design.choices, fit, statistics, evidence)?
            .with_diagnosis(diagnosis))
    }

    pub(super) fn finish(
        self,
        choices: Choices,
        fit: Fit,
        statistics: Option<elm::Statistics>,
        evidence: Evidence,
    ) -> Result<Predictor> {
        let shares = fit
            .model()
            .ensemble()
            .importances(&self.rows.thinned(IMPORTANCE_ROWS).x)?;
        let recipe = Recipe {
            choices,
            features: None,
            calibration: Calibration::fit(self.sample.task, &evidence.held_out)?,
            importances: self.scaling.input_shares(shares),
            scaling: self.scaling,
        };
        let predictor = Predictor::new(recipe, fit, statistics)?;
        let rows: Vec<usize> = evidence
            .sides
            .into_iter()
            .flat_map(|sides| sides.held)
            .collect();
        if rows.is_empty() || self.sample.len() == 1 {
            return Ok(predictor);
        }
        let predictions = predictor.recipe.finished(evidence.held_out.outputs);
        let bounds = predictor.half_widths(HELD_OUT_LEVEL).ok().map(|widths| {
            let end = |sign: f64| {
                linalg_core::Matrix::from_fn(rows.len(), widths.len(), |i, j| {
                    predictions[(i, j)] + sign * widths[j]
                })
            };
            (end(-1.0), end(1.0))
        });
        Ok(predictor.with_held_out(Some(HeldOut::new(self.sample, &rows, predictions, bounds))))
    }
}

/// Leave-one-out outputs of training rows: exact for an ELM, and close for a weakly coupled ensemble.
fn leave_one_out(
    problem: &Problem<'_>,
    model: &Ncelm,
    choices: &Choices,
    task: Task,
    rows: Rows,
) -> Result<OutOfFold> {
    let mut outputs = outputs(model, choices, task, rows.x.view())?;
    for (i, leverage) in problem.leverages(rows.x.view())?.into_iter().enumerate() {
        let kept = (1.0 - rows.weights[i] * leverage).max(1e-6);
        outputs
            .row_mut(i)
            .iter_mut()
            .zip(rows.y.row(i))
            .for_each(|(output, y)| *output = y - (y - *output) / kept);
    }
    Ok(rows.held_out(outputs))
}
