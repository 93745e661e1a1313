//! An ELM or an NCELM that stands alone: chosen on the sample, and solved on all rows.

use std::collections::HashMap;
use std::time::Instant;

use linalg_core::{Observer, RowSource};
use ncelm::Problem;

use crate::calibration::{Calibration, OutOfFold};
use crate::design::{self, Design, Fold, Size};
use crate::ending::Ending;
use crate::ensemble::Ensemble;
use crate::inputs::{IMPORTANCE_ROWS, Inputs};
use crate::network::Network;
use crate::rows::{Rows, spread};
use crate::sample::Sample;
use crate::scaled::Scaled;
use crate::scaling::Scaling;
use crate::split::{FOLDS, Sides};
use crate::term::Term;
use crate::{Choices, HeldOut, Loss, Params, Penalty, Predictor, Result, Splitter, Task, solve};
use elm::scaling::Column;

/// Rows that calibrate a model whose settings were all given.
const CALIBRATION_ROWS: usize = 500;

/// The sample, scaled.
pub(super) struct Lone<'a> {
    pub params: &'a Params,
    pub sample: &'a Sample,
    inputs: Inputs,
    ending: Ending,
    started: Instant,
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
        let (started, plain) = (Instant::now(), sample.expanded());
        let column = match (params.preset, params.is_resumable()) {
            (Some(_), _) => Column::standardising,
            // Later rows may bring later dates, and must be learned as they are.
            (None, true) => Column::robust,
            (None, false) => Column::limited,
        };
        // Lambda is in the units of the targets.
        let has_own_units = sample.task == Task::Classify
            || params.preset.is_some()
            || matches!(params.penalty, Some(Penalty::Lambda(_)));
        let units = if has_own_units {
            vec![Column::UNCHANGED; plain.y.n_cols()]
        } else {
            Column::each(&plain.y, &plain.weights, Column::standardising)
        };
        let scaling = Scaling::fit(&plain.x, &plain.weights, column).reduced(
            params.reduce,
            &plain,
            &units,
        )?;
        let mut ending = Ending::new(sample.task, Loss::Squared, units);
        if params.balanced {
            (ending.class_weights, ending.are_rows_weighted) =
                (elm::balanced_weights(&sample.totals()), true);
        }
        let splitter = sample
            .splitter(&sample.records, params.seed)
            .thinned(params.budget().allowance().choosing_rows);
        Ok(Self {
            rows: ending.rows(scaling.features(plain.x.view())?, plain.block()?)?,
            params,
            sample,
            inputs: Inputs {
                pieces: Default::default(),
                later_levels: Vec::new(),
                features: None,
                scaling,
            },
            ending,
            started,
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
            let rows = if train.len() > 1 { &train } else { plain };
            let scaling =
                (self.inputs.scaling).reduced(self.params.reduce, rows, &self.ending.units)?;
            let scaled = |rows: &Rows| {
                self.ending
                    .rows(scaling.features(rows.x.view())?, rows.block()?)
            };
            Ok(Fold {
                train: scaled(&train)?,
                held: scaled(&held)?,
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
        // The sample may have lost the order of the rows.
        if self.sample.is_whole() && self.params.forget.is_none() {
            solve(&mut self.rows.block()?)
        } else {
            solve(&mut Scaled {
                source,
                inputs: &self.inputs,
                ending: &self.ending,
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
        let size = Size::new(params, &self.rows, params.remembered(n_rows), true);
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

        let (network, statistics, left_out) = self.on_all(source, |all| {
            let (mut problem, statistics) = solve::problem(
                choices,
                &layers,
                budget,
                params.is_resumable(),
                all,
                observer,
            )?;
            let network = solve::network(
                &mut problem,
                choices,
                design.weaker(params),
                task,
                params.diagnose,
                observer,
            )?;
            let can_leave_out = tried.is_none()
                && network.report.coupling() <= 1.0
                && self.sample.knows_all_copies()
                && params.reduce.is_none();
            let left_out = can_leave_out.then(|| self.leave_one_out(&problem, &network));
            Ok((network, statistics, left_out.transpose()?))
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
        let predictor = self.finish(design.choices, network, evidence)?;
        Ok(Predictor {
            statistics,
            ..predictor
        })
    }

    pub(super) fn finish(
        mut self,
        choices: Choices,
        network: Network,
        evidence: Evidence,
    ) -> Result<Predictor> {
        let task = self.sample.task;
        let shares = network
            .unrescaled()
            .importances(self.rows.thinned(IMPORTANCE_ROWS).x.view())?;
        let importances = self.inputs.scaling.input_shares(shares);
        self.ending.calibration = Some(Calibration::fit(task, &evidence.held_out)?);
        let rows = Vec::from_iter(evidence.sides.into_iter().flat_map(|sides| sides.held));
        let held_out = (!rows.is_empty() && self.sample.len() > 1).then(|| {
            let predictions = self
                .ending
                .finished(&evidence.held_out.outputs, &self.sample.records);
            HeldOut::new(self.sample, &rows, predictions).with_intervals(&self.ending, &[])
        });
        let ensemble = Ensemble::new(self.inputs, vec![0.0; self.sample.n_outputs()], self.ending);
        let mut predictor = Predictor::lone(choices, ensemble, network, importances, self.started)?;
        predictor.members[0].held_out_loss = held_out.as_ref().map(|held| held.loss(task));
        Ok(Predictor {
            held_out,
            ..predictor
        })
    }

    /// The outputs of some rows had each been left out with its copies: exact for an ELM, and close for a weakly coupled ensemble.
    fn leave_one_out(&self, problem: &Problem<'_>, network: &Network) -> Result<OutOfFold> {
        let (keys, mut totals) = (self.sample.kin(&self.sample.records), HashMap::new());
        for (key, weight) in keys.iter().zip(&self.rows.weights) {
            *totals.entry(key).or_insert(0.0) += weight;
        }
        let picked = spread(self.rows.len(), CALIBRATION_ROWS);
        let rows = self.rows.select(&picked);
        let mut outputs = network.scores(rows.x.view())?;
        for (i, leverage) in problem.leverages(rows.x.view())?.into_iter().enumerate() {
            let weight = keys
                .get(picked[i])
                .map_or(rows.weights[i], |key| totals[key]);
            let kept = (1.0 - weight * leverage).max(1e-6);
            (outputs.row_mut(i).iter_mut().zip(rows.y.row(i)))
                .for_each(|(output, y)| *output = y - (y - *output) / kept);
        }
        Ok(rows.held_out(outputs))
    }
}
