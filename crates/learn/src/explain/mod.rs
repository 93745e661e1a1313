//! A prediction as the mean prediction of some background rows, plus the Shapley value of each column.
//!
//! The neurons tell each column's [`parts`] in the scores. Their differences from each background row are
//! carried through the [`link`], and the model's real predictions then [`measure`] what that missed.

mod balance;
mod importance;
mod link;
mod measure;
mod parts;
mod players;
mod stand_in;

pub(crate) use importance::importances;
use linalg_core::Matrix;
use linalg_core::parallel::Parallel;
use link::{Output, Sums};
use measure::{Aim, Case};
use parts::Parts;
use records::{Records, Schema};

use crate::ending::Known;
use crate::ensemble::Ensemble;
use crate::rows::shuffled;
use crate::{Effort, Predictor, Result, Task};

/// Each background row is explained once for each score. Past this many times, they are fewer.
const MOST_BACKGROUND_SCORES: usize = 1000;
const LEAST_BACKGROUND: usize = 10;
/// The most scores of a row that are shared out apart.
const MOST_PASSES: usize = 4;

/// What an effort allows one row: orders of the columns times their steps through the link, and any measuring.
fn allowance(effort: Effort) -> (usize, Option<Aim>) {
    let aim = |error, predictions| Some(Aim { error, predictions });
    match effort {
        Effort::Fast => (1500, None),
        Effort::Normal => (3000, aim(0.05, 10_000)),
        Effort::Thorough => (48_000, aim(0.015, 100_000)),
    }
}

/// A predictor that is ready to be explained against a background.
#[allow(missing_debug_implementations)]
pub struct Attribution<'a>(Vec<Explainer<'a>>);

impl<'a> Attribution<'a> {
    /// The rows are records of `schema`. With no `background`, made-up rows serve. If the `means` of the
    /// outputs are known, the background rows are weighted to have those. A fast `effort` measures nothing.
    pub fn new(
        predictor: &'a Predictor,
        schema: &'a Schema,
        background: Option<&Records>,
        means: Option<&[f64]>,
        effort: Effort,
    ) -> Result<Self> {
        let explainer = |ensemble| Explainer::new(ensemble, schema, background, means, effort);
        predictor
            .ensembles
            .iter()
            .map(explainer)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// The number of background rows that it uses.
    pub fn n_background(&self) -> usize {
        self.0[0].background.n_rows()
    }

    /// For each row, the base of the output that `chosen` names, and each column's contribution to it.
    /// They add up to the prediction, as closely as the rules' single precision allows.
    pub fn explain(&self, records: &Records, chosen: &[usize]) -> Result<(Vec<f64>, Matrix)> {
        let mut bases = vec![0.0; records.n_rows()];
        let mut all = Matrix::zeros(records.n_rows(), self.0[0].schema.fields().len());
        for explainer in &self.0 {
            let own =
                |(i, output)| Some((i, explainer.ensemble.outputs.binary_search(output).ok()?));
            let (rows, chosen): (Vec<_>, Vec<_>) =
                chosen.iter().enumerate().filter_map(own).unzip();
            let (base, parts) = explainer.explain(&records.select(&rows), &chosen)?;
            for (k, i) in rows.into_iter().enumerate() {
                bases[i] = base[k];
                all.row_mut(i).copy_from_slice(parts.row(k));
            }
        }
        Ok((bases, all))
    }
}

/// The same for one ensemble.
struct Explainer<'a> {
    ensemble: &'a Ensemble,
    schema: &'a Schema,
    background: Records,
    /// For each output, the weight of each background row.
    weights: Vec<Vec<f64>>,
    parts: Parts<'a>,
    of_background: Matrix,
    /// Of the columns: as many for each background row.
    orders: Vec<Vec<usize>>,
    aim: Option<Aim>,
}

impl<'a> Explainer<'a> {
    fn new(
        ensemble: &'a Ensemble,
        schema: &'a Schema,
        background: Option<&Records>,
        means: Option<&[f64]>,
        effort: Effort,
    ) -> Result<Self> {
        let all = background
            .cloned()
            .map_or_else(|| stand_in::rows(&ensemble.inputs, schema), Ok)?;
        let count = (MOST_BACKGROUND_SCORES / ensemble.intercepts.len())
            .max(LEAST_BACKGROUND)
            .min(all.n_rows());
        let background = all.select(&Vec::from_iter(0..count));
        let parts = Parts::new(ensemble, schema, &background)?;
        let predictions = ensemble
            .ending
            .finished(&parts.background.scores, &background);
        // A mean that has the offsets of training in it says nothing of rows without one.
        let means = means.filter(|_| ensemble.ending.offset_sign.is_none());
        let weights = |(j, &output): (usize, &usize)| {
            balance::weights(
                &Vec::from_iter(predictions.view().col(j)),
                means.map(|it| it[output]),
            )
        };
        let (n_columns, (work, aim)) = (schema.fields().len(), allowance(effort));
        let n_orders = count * (work / (count * n_columns).max(1)).max(1);
        Ok(Self {
            ensemble,
            schema,
            background,
            weights: ensemble.outputs.iter().enumerate().map(weights).collect(),
            of_background: parts.of_background()?,
            parts,
            orders: (0..n_orders)
                .map(|k| shuffled(n_columns, k as u64))
                .collect(),
            aim,
        })
    }

    /// The scores that output `chosen` of a row depends on, with those that count most first.
    fn ranked(&self, scores: &[f64], chosen: usize) -> Vec<usize> {
        if self.ensemble.ending.task == Task::Regress {
            return vec![chosen];
        }
        let mut ranked = Vec::from_iter(0..scores.len());
        ranked.sort_by(|&a, &b| {
            (b == chosen)
                .cmp(&(a == chosen))
                .then(scores[b].total_cmp(&scores[a]))
        });
        ranked
    }

    fn explain(&self, records: &Records, chosen: &[usize]) -> Result<(Vec<f64>, Matrix)> {
        let rows = self.parts.prepare(records)?;
        let (n_rows, width) = (records.n_rows(), self.ensemble.intercepts.len());
        let ranked =
            Vec::from_iter((0..n_rows).map(|i| self.ranked(rows.scores.row(i), chosen[i])));
        // The last pass has the mean of all further scores.
        let n_passes = ranked.first().map_or(0, Vec::len).min(MOST_PASSES);
        let pass = |at: usize| {
            let mut directions = Matrix::zeros(n_rows, width);
            for (i, ranked) in ranked.iter().enumerate() {
                let scores = if at + 1 < n_passes {
                    &ranked[at..=at]
                } else {
                    &ranked[at..]
                };
                (scores.iter()).for_each(|&k| directions[(i, k)] = 1.0 / scores.len() as f64);
            }
            self.parts.along(&rows, &directions)
        };
        let passes = (0..n_passes).map(pass).collect::<Result<Vec<_>>>()?;
        let of_row = |i: usize| {
            let parts = ranked[i]
                .iter()
                .zip(0..)
                .map(|(&k, rank)| (k, passes[(n_passes - 1).min(rank)].row(i)));
            self.explain_case(&Case {
                record: records.select(&[i]),
                output: Output {
                    ending: &self.ensemble.ending,
                    chosen: chosen[i],
                    known: Known::of(records, i),
                },
                sums: Sums {
                    scores: rows.scores.row(i),
                    parts: parts.collect(),
                },
                weights: &self.weights[chosen[i]],
            })
        };
        let (bases, credits): (Vec<_>, Vec<_>) = (0..n_rows).par_try(of_row)?.into_iter().unzip();
        Ok((
            bases,
            Matrix::from_vec(credits.concat(), n_rows, self.schema.fields().len())?,
        ))
    }

    /// The scores of background row `z`, and how each column moves them on the way to those of the case.
    fn steps(&self, case: &Case<'_>, z: usize) -> (&[f64], Matrix) {
        let start = self.parts.background.scores.row(z);
        let own = z * start.len()..(z + 1) * start.len();
        (
            start,
            case.sums.steps(start, self.of_background.view().rows(own)),
        )
    }

    /// The base, and each column's contribution.
    fn explain_case(&self, case: &Case<'_>) -> Result<(f64, Vec<f64>)> {
        let [mut credits, mut sizes, mut own] =
            [(); 3].map(|()| vec![0.0; self.schema.fields().len()]);
        let (mut base, room) = (0.0, &mut vec![0.0; self.ensemble.outputs.len()]);
        let each = self.orders.chunks(self.orders.len() / case.weights.len());
        for (z, (orders, weight)) in each.zip(case.weights).enumerate() {
            let (start, steps) = self.steps(case, z);
            let factor = weight / (2 * orders.len()) as f64;
            for order in orders {
                case.output
                    .walk(start, &steps, order.iter().copied(), factor, &mut own);
                case.output
                    .walk(start, &steps, order.iter().rev().copied(), factor, &mut own);
            }
            base += weight * case.output.of(start, room);
            for ((credit, size), own) in credits.iter_mut().zip(&mut sizes).zip(&mut own) {
                (*credit, *size, *own) = (*credit + *own, *size + own.abs(), 0.0);
            }
        }
        if let Some(aim) = self.aim {
            self.measure(case, aim, &sizes, &mut credits)?;
        }
        Ok((base, credits))
    }
}
