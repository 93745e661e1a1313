//! From scores to predictions: the link, the calibration and the intervals.

mod spread;

use elm::Loss;
use linalg_core::{Block, Matrix, MatrixView, dot, softmax};
use records::Records;
use records::advice;
use records::advice::Setting;
use serde::{Deserialize, Serialize};
pub(crate) use spread::{Ask, Errors, Spread};

use crate::calibration::{Calibration, OutOfFold};
use crate::inputs::{Inputs, View};
use crate::objective::{self, LOG_LIMIT, Objective};
use crate::rows::Rows;
use crate::{Result, Task, check_size, unsuitable};
use elm::scaling::{Column, UNBOUNDED};

/// The parts of a row's prediction that are not learned.
#[derive(Clone, Copy)]
pub(crate) struct Known {
    exposure: f64,
    offset: f64,
}

impl Known {
    pub(crate) const NOTHING: Self = Self {
        exposure: 1.0,
        offset: 0.0,
    };

    pub(crate) fn of(records: &Records, row: usize) -> Self {
        Self {
            exposure: records.exposure(row),
            offset: records.offset(row),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub task: Task,
    pub loss: Loss,
    /// For each output.
    pub units: Vec<Column>,
    /// For each number, its floor and its ceiling.
    pub bounds: Vec<[f64; 2]>,
    /// The probabilities of classes under the squared loss, or the sizes of the errors of numbers.
    pub calibration: Option<Calibration>,
    /// Empty unless the classes are balanced.
    pub class_weights: Vec<f64>,
    /// Whether they weighed the training rows too, which multiplied each class's odds.
    pub are_rows_weighted: bool,
    /// For each number. Without them, all rows have intervals of one width.
    pub spreads: Vec<Spread>,
    pub has_exposure: bool,
    /// If training had offsets, what multiplies them: -1 if they favour the first of two classes.
    pub offset_sign: Option<f64>,
}

impl Ending {
    /// Not yet calibrated.
    pub(crate) fn new(task: Task, loss: Loss, units: Vec<Column>) -> Self {
        Self {
            task,
            loss,
            bounds: vec![
                UNBOUNDED;
                if task == Task::Classify {
                    0
                } else {
                    units.len()
                }
            ],
            units,
            calibration: None,
            class_weights: Vec::new(),
            are_rows_weighted: false,
            spreads: Vec::new(),
            has_exposure: false,
            offset_sign: None,
        }
    }

    /// For rows that have the parts of `records`.
    pub(crate) fn of(objective: &Objective, records: &Records) -> Self {
        Self {
            has_exposure: !records.exposures.is_empty(),
            offset_sign: records.offsets.first().map(|_| objective.offset_sign),
            bounds: objective.bounds.clone(),
            ..Self::new(objective.task, objective.loss, objective.units.clone())
        }
    }

    /// What it was fitted under, for further `records`.
    pub(crate) fn objective(&self, records: &Records) -> Objective {
        let weights = (0..records.n_rows()).map(|i| objective::weight(self.loss, records, i));
        Objective {
            task: self.task,
            loss: self.loss,
            units: self.units.clone(),
            bounds: self.bounds.clone(),
            mean_weight: linalg_core::mean(&Vec::from_iter(weights)),
            offset_sign: self.offset_sign.unwrap_or(1.0),
        }
    }

    /// From the `scores` of rows that were `held` out.
    pub(crate) fn calibrated(
        objective: &Objective,
        held: &Records,
        scores: &[f32],
    ) -> Result<Self> {
        let fit = || Calibration::fit(objective.task, &Self::means(objective, held, scores)?);
        Ok(Self {
            calibration: (objective.loss != Loss::Logistic).then(fit).transpose()?,
            ..Self::of(objective, held)
        })
    }

    /// Held-out scores as the outputs that least squares would aim at.
    pub(crate) fn means(
        objective: &Objective,
        held: &Records,
        scores: &[f32],
    ) -> Result<OutOfFold> {
        let ending = Self::of(objective, held);
        let mut outputs = objective.score_matrix(scores)?;
        match ending.loss {
            Loss::Logistic => outputs = ending.finished(&outputs, held),
            _ => (outputs.as_mut_slice().iter_mut()).for_each(|score| *score = ending.mean(*score)),
        }
        Ok(OutOfFold {
            outputs,
            y: objective.outputs(held),
            weights: objective.weights(held),
        })
    }

    pub(crate) fn validate(&self, n_scores: usize, inputs: &Inputs) -> Result<()> {
        let n_outputs = self.units.len();
        let n_numbers = if self.task == Task::Classify {
            0
        } else {
            n_outputs
        };
        let n_values = (inputs.features.as_ref()).map_or(0, |all| all.schema.n_values());
        let is_binary = (self.loss, n_outputs) == (Loss::Logistic, 2);
        let valid = n_outputs > 0
            && n_scores == n_outputs - usize::from(is_binary)
            && Column::validate_each(&self.units).is_ok()
            && self.offset_sign.is_none_or(|sign| sign.abs() == 1.0)
            && self.bounds.len() == n_numbers
            && [0, n_numbers].contains(&self.spreads.len())
            && (self.spreads.iter()).all(|it| it.is_valid(inputs.width(View::Unscaled), n_values))
            && [0, n_outputs].contains(&self.class_weights.len())
            && (self.class_weights.iter()).all(|weight| weight.is_finite() && *weight > 0.0)
            && match &self.calibration {
                Some(calibration) => calibration.task() == self.task && !is_binary,
                None => (self.task, self.loss) == (Task::Classify, Loss::Logistic),
            };
        elm::Error::check_parameter("the outputs of the model", "consistent", f64::NAN, valid)?;
        (self.calibration.iter()).try_for_each(|calibration| calibration.validate(n_outputs))
    }

    /// The ending of classes that are the old classes `from`, or new ones.
    pub(crate) fn with_classes(self, from: &[Option<usize>]) -> Self {
        let weight = |old: &Option<usize>| old.map_or(1.0, |old| self.class_weights[old]);
        let weighted = from.iter().filter(|_| !self.class_weights.is_empty());
        Self {
            units: vec![Column::UNCHANGED; from.len()],
            class_weights: weighted.map(weight).collect(),
            ..self
        }
    }

    /// What divides the odds of each class. It may be empty.
    pub(crate) fn row_weights(&self) -> &[f64] {
        if self.are_rows_weighted {
            &self.class_weights
        } else {
            &[]
        }
    }

    /// The rows of `block` for a least-squares fit, with `x` in place of its inputs.
    pub(crate) fn rows(&self, x: Matrix, block: Block<'_>) -> Result<Rows> {
        check_size("columns of y", self.units.len(), block.y().n_cols())?;
        let y = Column::apply_each(&self.units, block.y());
        let weight = |i| match self.row_weights() {
            [] => block.weight(i),
            weights => block.weight(i) * dot(y.row(i), weights),
        };
        Ok(Rows {
            weights: (0..block.n_rows()).map(weight).collect(),
            x,
            y,
        })
    }

    pub(crate) fn has_log_link(&self) -> bool {
        self.loss.variance_power().is_some()
    }

    /// What 1 of a score is, on the scale of the link.
    pub(crate) fn score_unit(&self, score: usize) -> f64 {
        if self.has_log_link() {
            1.0
        } else {
            self.units[score].scale
        }
    }

    /// The mean that a score stands for, in the units of the objective.
    pub(crate) fn mean(&self, score: f64) -> f64 {
        if self.has_log_link() {
            score.clamp(-LOG_LIMIT, LOG_LIMIT).exp()
        } else {
            score
        }
    }

    /// The prediction of one target.
    pub(crate) fn number(&self, target: usize, score: f64, known: Known) -> f64 {
        let ([floor, ceiling], unit) = (self.bounds[target], self.units[target]);
        let whole = match self.has_log_link() {
            true => known.exposure * unit.undo(self.mean(score)) * self.mean(known.offset),
            false => unit.undo(score) + known.offset,
        };
        whole.max(floor).min(ceiling)
    }

    /// A class's score on the scale of log odds.
    pub(crate) fn logit(&self, score: f64) -> f64 {
        (self.calibration.as_ref()).map_or(score, |calibration| calibration.logit(score))
    }

    /// Writes the numbers whose softmax is the probabilities. Two classes may have one score: that of the second.
    pub(crate) fn logits(&self, scores: &[f64], out: &mut [f64]) {
        out[0] = 0.0;
        (out.iter_mut().rev().zip(scores.iter().rev()))
            .for_each(|(out, &score)| *out = self.logit(score));
        (out.iter_mut().zip(self.row_weights())).for_each(|(logit, weight)| *logit -= weight.ln());
    }

    /// Writes one row's prediction.
    pub(crate) fn finish(&self, scores: &[f64], known: Known, out: &mut [f64]) {
        if self.task == Task::Classify {
            self.logits(scores, out);
            if let (Some(sign), [_, second]) = (self.offset_sign, &mut *out) {
                *second += sign * known.offset;
            }
            softmax(out);
        } else {
            (out.iter_mut().enumerate())
                .for_each(|(j, out)| *out = self.number(j, scores[j], known));
        }
    }

    /// The predictions for `records`, from their `scores`.
    pub(crate) fn finished(&self, scores: &Matrix, records: &Records) -> Matrix {
        let mut out = Matrix::zeros(scores.n_rows(), self.units.len());
        for i in 0..scores.n_rows() {
            self.finish(scores.row(i), Known::of(records, i), out.row_mut(i));
        }
        out
    }

    /// Refuses a bound that only this `share` of rows should pass, unless the fit held out enough rows to have met one.
    pub(crate) fn check_tail(&self, share: f64) -> Result<()> {
        let Some(n_rows) = self.calibration.as_ref().and_then(Calibration::n_errors) else {
            return Err(unsuitable(
                "classes have no intervals or quantiles",
                advice!["ask for probabilities, with {}", Setting::Proba],
            ));
        };
        if share * (n_rows as f64 + 1.0) < 1.0 - 1e-9 {
            return Err(unsuitable(
                format!(
                    "the fit held out {n_rows} rows, too few for an interval or a quantile that only one row in {:.0} should pass",
                    1.0 / share
                ),
                advice!["ask for a less extreme level"; "fit on more rows"; "fit with a higher {}", Setting::Effort],
            ));
        }
        Ok(())
    }

    /// For each number, the size of error that a share `level` of the held-out rows were within.
    pub(crate) fn half_widths(&self, level: f64) -> Vec<f64> {
        let scaled = self.calibration.iter().flat_map(|it| it.half_widths(level));
        (scaled.zip(&self.units))
            .map(|(width, unit)| width * unit.scale)
            .collect()
    }

    /// For each spread, the scale of each row. `x` has the features of the rules.
    pub(crate) fn scales(
        &self,
        records: &Records,
        x: MatrixView<'_>,
        predictions: &Matrix,
    ) -> Result<Vec<Vec<f64>>> {
        let of_target = |(j, spread): (usize, &Spread)| {
            spread.scales(records, x, &Vec::from_iter(predictions.view().col(j)))
        };
        self.spreads.iter().enumerate().map(of_target).collect()
    }

    /// A bound for each of `predictions`.
    pub(crate) fn answer(&self, ask: Ask, predictions: &Matrix, scales: &[Vec<f64>]) -> Matrix {
        let signed = match ask {
            Ask::Quantile(level) => 2.0 * level - 1.0,
            Ask::Low(level) => -level,
            Ask::High(level) => level,
        };
        let widths = self.half_widths(signed.abs());
        Matrix::from_each_row(predictions.n_rows(), widths.len(), |i, row| {
            for (j, (bound, &prediction)) in row.iter_mut().zip(predictions.row(i)).enumerate() {
                *bound = match self.spreads.get(j) {
                    Some(spread) => spread.answer(ask, prediction, scales[j][i], self.bounds[j]),
                    None if signed == 0.0 => prediction,
                    None => prediction + widths[j].copysign(signed),
                };
            }
        })
    }
}
