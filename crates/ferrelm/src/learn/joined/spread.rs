//! How the truth is spread about each prediction.
//!
//! A small forest learns the size of the held-out errors. The errors over that scale are then kept,
//! with their signs, in bands of the prediction, and their conformal quantiles give the bounds.

use elm::{Binned, Bins, Forest, Loss, Targets};
use linalg_core::{Matrix, MatrixView, Observer};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::learn::Splitter;
use crate::learn::rules::{Labelled, Shape};

/// Rows in one band, at least; the most bands; and the errors that each keeps.
const BAND_ROWS: usize = 250;
const MOST_BANDS: usize = 10;
const MOST_ERRORS: usize = 399;
/// Fewer rows than this get one scale.
const SCALE_ROWS: usize = 100;
const SCALE_FOLDS: usize = 4;

/// An interval with unequal tails must be shorter by this factor, or it may only be lucky in its errors.
const CLEARLY_SHORTER: f64 = 0.97;

/// One value for each row.
#[derive(Clone, Copy, Debug)]
pub(in crate::learn) enum Ask {
    Quantile(f64),
    /// The ends of an interval at a level.
    Low(f64),
    High(f64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Band {
    /// Its median prediction.
    centre: f64,
    /// Errors over their scales, at evenly spaced quantiles of the weight.
    errors: Vec<f32>,
    /// The share of its rows whose truth is 0, if none is ever below.
    zeros: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::learn) struct Spread {
    /// The mean size of an error, and the logarithm of a row's over that, from its plain features and then its prediction.
    mean_error: f64,
    scale: Option<Forest>,
    bands: Vec<Band>,
    never_negative: bool,
    is_whole: bool,
}

/// One target on held-out rows.
pub(in crate::learn) struct Errors<'a> {
    /// The plain features, or no columns at all for one scale.
    pub features: MatrixView<'a>,
    pub predictions: Vec<f64>,
    pub truths: Vec<f64>,
    pub weights: &'a [f64],
    pub never_negative: bool,
    pub is_whole: bool,
}

fn beside(features: MatrixView<'_>, predictions: &[f64]) -> Matrix {
    let width = features.n_cols();
    Matrix::from_fn(predictions.len(), width + 1, |i, j| {
        if j < width {
            features[(i, j)]
        } else {
            predictions[i]
        }
    })
}

impl Spread {
    /// The spread, and the scale of each of its rows from forests that did not see that row.
    pub(in crate::learn) fn fit(
        rows: &Errors<'_>,
        splitter: &Splitter,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<(Self, Vec<f64>)> {
        let n_rows = rows.truths.len();
        let errors: Vec<f64> = rows
            .truths
            .iter()
            .zip(&rows.predictions)
            .map(|(truth, prediction)| truth - prediction)
            .collect();
        let mean_error = errors
            .iter()
            .map(|error| error.abs() / n_rows as f64)
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        let (scale, logs) = match n_rows {
            SCALE_ROWS.. if rows.features.n_cols() > 0 => {
                let sizes: Vec<f64> = errors
                    .iter()
                    .map(|error| error.abs() / mean_error)
                    .collect();
                learn_scale(
                    &beside(rows.features, &rows.predictions),
                    &sizes,
                    &splitter.parts(SCALE_FOLDS),
                    seed,
                    observer,
                )?
            }
            _ => (None, vec![0.0; n_rows]),
        };
        let scales: Vec<f64> = logs.into_iter().map(|log| mean_error * log.exp()).collect();

        let mut order: Vec<usize> = (0..n_rows).collect();
        order.sort_by(|&a, &b| rows.predictions[a].total_cmp(&rows.predictions[b]));
        let n_bands = (n_rows / BAND_ROWS).clamp(1, MOST_BANDS);
        let band = |at: usize| {
            let members = &order[at * n_rows / n_bands..(at + 1) * n_rows / n_bands];
            let weight = |only_zeros: bool| {
                members
                    .iter()
                    .filter(|&&i| !only_zeros || rows.truths[i] == 0.0)
                    .map(|&i| rows.weights[i])
                    .sum::<f64>()
            };
            let scaled = members
                .iter()
                .map(|&i| (errors[i] / scales[i], rows.weights[i]))
                .collect();
            Band {
                centre: rows.predictions[members[members.len() / 2]],
                errors: crate::learn::calibration::even_quantiles(scaled, MOST_ERRORS)
                    .into_iter()
                    .map(|z| z as f32)
                    .collect(),
                zeros: if rows.never_negative {
                    weight(true) / weight(false)
                } else {
                    0.0
                },
            }
        };
        let bands = (0..n_bands).map(band).collect();
        Ok((
            Self {
                mean_error,
                scale,
                bands,
                never_negative: rows.never_negative,
                is_whole: rows.is_whole,
            },
            scales,
        ))
    }

    /// The scale of each row. `features` start with the plain ones.
    pub(super) fn scales(&self, features: MatrixView<'_>, predictions: &[f64]) -> Result<Vec<f64>> {
        let Some(forest) = &self.scale else {
            return Ok(vec![self.mean_error; predictions.len()]);
        };
        let logs = forest.predict(&beside(
            features.cols(0..forest.n_inputs() - 1),
            predictions,
        ))?;
        Ok(logs
            .as_slice()
            .iter()
            .map(|log| self.mean_error * log.exp())
            .collect())
    }

    /// The quantile at `level`, which is linear between the centres of the bands.
    fn quantile(&self, prediction: f64, scale: f64, level: f64) -> f64 {
        let above = self.bands.partition_point(|band| band.centre < prediction);
        let (low, high) = (
            &self.bands[above.saturating_sub(1)],
            &self.bands[above.min(self.bands.len() - 1)],
        );
        let along = if high.centre > low.centre {
            (prediction - low.centre) / (high.centre - low.centre)
        } else {
            0.0
        };
        let between =
            |of_band: &dyn Fn(&Band) -> f64| (1.0 - along) * of_band(low) + along * of_band(high);
        if level <= between(&|band| band.zeros) {
            return 0.0;
        }
        // Of n errors, the k-th is above a new one with the chance k / (n + 1).
        let error = between(&|band| {
            let rank = (level * (band.errors.len() + 1) as f64 - 1.0)
                .clamp(0.0, (band.errors.len() - 1) as f64);
            let [below, above] =
                [rank.floor(), rank.ceil()].map(|rank| f64::from(band.errors[rank as usize]));
            below + rank.fract() * (above - below)
        });
        let value = prediction + scale * error;
        if self.never_negative {
            value.max(0.0)
        } else {
            value
        }
    }

    pub(in crate::learn) fn answer(&self, ask: Ask, prediction: f64, scale: f64) -> f64 {
        let quantile = |level| self.quantile(prediction, scale, level);
        let interval = |level: f64| {
            let ends = |below: f64| {
                (
                    quantile(below * (1.0 - level)),
                    quantile(level + below * (1.0 - level)),
                )
            };
            // Skewed errors give a shorter interval with more of the risk in their long tail, or all of it if they end at 0.
            let others = [0.2, 0.8]
                .map(ends)
                .into_iter()
                .chain(self.never_negative.then(|| (0.0, quantile(level))));
            let shorter = |best: (f64, f64), other: (f64, f64)| {
                if other.1 - other.0 < CLEARLY_SHORTER * (best.1 - best.0) {
                    other
                } else {
                    best
                }
            };
            let (low, high) = others.fold(ends(0.5), shorter);
            (low.min(prediction), high.max(prediction))
        };
        match ask {
            Ask::Quantile(level) if self.is_whole => quantile(level).round() + 0.0,
            Ask::Quantile(level) => quantile(level),
            Ask::Low(level) => interval(level).0,
            Ask::High(level) => interval(level).1,
        }
    }

    pub(super) fn is_valid(&self, n_features: usize) -> bool {
        !self.bands.is_empty()
            && self.bands.iter().all(|band| !band.errors.is_empty())
            && self
                .scale
                .as_ref()
                .is_none_or(|forest| forest.n_scores() == 1 && forest.n_inputs() <= n_features + 1)
    }
}

/// The mean of the forests of the folds, and each row's score from the one that did not see it.
fn learn_scale(
    x: &Matrix,
    sizes: &[f64],
    parts: &[u32],
    seed: u64,
    observer: &dyn Observer,
) -> Result<(Option<Forest>, Vec<f64>)> {
    let bins = Bins::fit(x.view(), 32);
    let side = |part: u32, is_held: bool| {
        (0..sizes.len())
            .filter(|&i| (parts[i] == part) == is_held)
            .collect::<Vec<_>>()
    };
    let labelled = |rows: &[usize]| -> Result<Labelled> {
        let sizes = MatrixView::from_col(sizes).select_rows(rows);
        Ok((
            Binned::new(&bins, &[], x.view().select_rows(rows).view())?,
            Targets::new(Loss::Tweedie, &sizes)?,
        ))
    };
    let sides = (0..SCALE_FOLDS as u32).map(|part| (side(part, false), side(part, true)));
    let sides: Vec<_> = sides
        .filter(|(train, held)| !train.is_empty() && !held.is_empty())
        .collect();
    let folds = sides
        .iter()
        .map(|(train, held)| Ok((labelled(train)?, labelled(held)?)))
        .collect::<Result<Vec<_>>>()?;
    let watched = Shape::scale(seed).watch(
        folds.iter().map(|fold| (&fold.0, &fold.1, None)).collect(),
        observer,
    )?;
    let mut logs = vec![0.0; sizes.len()];
    sides
        .iter()
        .flat_map(|side| &side.1)
        .zip(watched.scores)
        .for_each(|(&i, log)| logs[i] = log.into());
    let share = 1.0 / folds.len() as f64;
    Ok((
        Forest::sum(
            watched
                .forests
                .into_iter()
                .map(|forest| (share, forest))
                .collect(),
        ),
        logs,
    ))
}
