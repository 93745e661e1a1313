//! How the truth is spread about each prediction.
//!
//! A small forest learns the size of the held-out errors. The errors over that scale are then kept,
//! with their signs, in bands of the prediction, and their conformal quantiles give the bounds.

use forest::{Binned, Bins, Forest, Loss, Targets};
use linalg_core::{LEAST_AVERAGED, Matrix, MatrixView, Observer, mean, mean_around};
use records::{Records, UNSEEN};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::Splitter;
use crate::boosting::{Labelled, Shape};
use crate::calibration;
use crate::clock::Clock;
use crate::quantiles::{even_quantiles, quantile, reach};
use linalg_core::Largest;

/// Rows in one band, at least; the most bands; and the errors that each keeps.
const BAND_ROWS: usize = 250;
const MOST_BANDS: usize = 10;
const MOST_ERRORS: usize = 399;
/// Amounts that are this many times as large as the rest of their band, in so many rows, get one of their own.
const FAR_LARGER: (f64, usize) = (3.0, 20);
/// Zeros are expected up to this many times the largest predictions that had one.
const ZERO_MARGIN: f64 = 1.25;
/// Fewer rows than this get one scale.
const SCALE_ROWS: usize = 100;
const SCALE_FOLDS: usize = 4;

/// An interval with unequal tails must be shorter by this factor, or it may only be lucky in its errors.
const CLEARLY_SHORTER: f64 = 0.97;

/// One value for each row.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Ask {
    Quantile(f64),
    /// The ends of an interval at a level.
    Low(f64),
    High(f64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Band {
    /// Its median prediction.
    centre: f64,
    /// The quantiles of the errors over their scales.
    errors: Vec<f32>,
    /// The share of its rows whose truth is 0, if none is ever below.
    zeros: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Spread {
    /// The mean size of an error, and the logarithm of a row's over that, from its plain features and then its prediction.
    mean_error: f64,
    scale: Option<Forest>,
    bands: Vec<Band>,
    /// The quantiles of all bands together, which reach further than those of one.
    pooled: Vec<f32>,
    /// A row whose prediction is above this does not share the zeros of its band.
    zero_limit: f64,
    /// The position of a category's value, and the least scale of a row whose level there is unseen.
    unseen: Vec<(usize, f64)>,
    is_whole: bool,
}

/// One target on held-out rows.
pub(crate) struct Errors<'a> {
    /// The plain features, or no columns at all for one scale.
    pub features: MatrixView<'a>,
    pub predictions: Vec<f64>,
    pub truths: Vec<f64>,
    pub errors: Vec<f64>,
    pub weights: &'a [f64],
    pub never_negative: bool,
    pub is_whole: bool,
    /// For some categories, the size of the further error of a level that training did not have.
    pub unseen: Vec<(usize, f64)>,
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

/// Where the bands of `sorted` predictions start, and the last one ends. The errors of a large amount
/// are less skewed than those of a small one, from about the size `small` down.
fn band_ends(sorted: &[f64], small: Option<f64>) -> Vec<usize> {
    let (n_bands, (factor, least)) = ((sorted.len() / BAND_ROWS).clamp(1, MOST_BANDS), FAR_LARGER);
    let mut ends = vec![sorted.len()];
    for start in (0..n_bands).rev().map(|at| at * sorted.len() / n_bands) {
        for at in (start + least..ends[ends.len() - 1]).rev() {
            let end = ends[ends.len() - 1];
            let is_far = small
                .is_some_and(|small| sorted[at.midpoint(end)] > factor * (sorted[at - 1] + small));
            ends.extend((is_far && end - at >= least).then_some(at));
        }
        ends.push(start);
    }
    ends.reverse();
    ends
}

impl Spread {
    /// The spread, and the scale of each of its rows from forests that did not see that row.
    pub(crate) fn fit(
        rows: &Errors<'_>,
        splitter: &Splitter,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<(Self, Vec<f64>)> {
        let n_rows = rows.truths.len();
        let errors = &rows.errors;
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
        linalg_core::sort_by(&mut order, |&it| rows.predictions[it]);

        let quantiles = |members: &[usize], most: usize| {
            let scaled = members
                .iter()
                .map(|&i| (errors[i] / scales[i], rows.weights[i]));
            Vec::from_iter(
                even_quantiles(scaled.collect(), most)
                    .into_iter()
                    .map(|z| z as f32),
            )
        };
        let sorted = Vec::from_iter(order.iter().map(|&i| rows.predictions[i]));
        let band = |ends: &[usize]| {
            let members = &order[ends[0]..ends[1]];
            let weight = |only_zeros: bool| {
                members
                    .iter()
                    .filter(|&&i| !only_zeros || rows.truths[i] == 0.0)
                    .map(|&i| rows.weights[i])
                    .sum::<f64>()
            };
            Band {
                centre: mean_around(&sorted, ends[0].midpoint(ends[1])),
                errors: quantiles(members, MOST_ERRORS),
                zeros: if rows.never_negative {
                    weight(true) / weight(false)
                } else {
                    0.0
                },
            }
        };
        let bands = band_ends(&sorted, rows.never_negative.then_some(mean_error))
            .windows(2)
            .map(band)
            .collect();
        let mut of_zeros = Largest::new(LEAST_AVERAGED);
        (0..n_rows)
            .filter(|&i| rows.truths[i] == 0.0)
            .for_each(|i| of_zeros.add(rows.predictions[i]));
        Ok((
            Self {
                mean_error,
                zero_limit: ZERO_MARGIN * mean(of_zeros.values()),
                scale,
                bands,
                pooled: quantiles(&order, calibration::MOST_ERRORS),
                unseen: rows
                    .unseen
                    .iter()
                    .map(|&(at, more)| (at, mean_error.hypot(more)))
                    .collect(),
                is_whole: rows.is_whole,
            },
            scales,
        ))
    }

    /// The scale of each row. `features` start with the plain ones.
    pub(super) fn scales(
        &self,
        records: &Records,
        features: MatrixView<'_>,
        predictions: &[f64],
    ) -> Result<Vec<f64>> {
        let logs = match &self.scale {
            Some(forest) => {
                forest.predict(beside(features.cols(0..forest.n_inputs() - 1), predictions))?
            }
            None => Matrix::zeros(predictions.len(), 1),
        };
        let scale = |(log, i): (&f64, usize)| {
            let unseen = self
                .unseen
                .iter()
                .filter(|column| records.values[(i, column.0)] == UNSEEN);
            unseen.fold(self.mean_error * log.exp(), |scale, column| {
                scale.max(column.1)
            })
        };
        Ok(logs.as_slice().iter().zip(0..).map(scale).collect())
    }

    /// Stretches every scale a `share` of the way to where it fits these errors over their scales, each with its weight.
    pub(crate) fn follow(&mut self, errors: Vec<(f64, f64)>, share: f64) {
        let size = |errors: Vec<(f64, f64)>| {
            let sizes = errors.into_iter().map(|it| (it.0.abs(), it.1)).collect();
            quantile(&even_quantiles(sizes, calibration::MOST_ERRORS), 0.9)
        };
        let expected = size(self.pooled.iter().map(|&it| (it.into(), 1.0)).collect());
        let stretch = (size(errors) / expected).powf(share);
        if (self.mean_error * stretch).is_normal() {
            self.mean_error *= stretch;
            self.unseen
                .iter_mut()
                .for_each(|column| column.1 *= stretch.max(1.0));
        }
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
        if prediction <= self.zero_limit && level <= between(&|band| band.zeros) {
            return 0.0;
        }
        let error = between(&|band| {
            let [low, high] = reach(band.errors.len());
            let (near, own) = (level.clamp(low, high), quantile(&band.errors, level));
            // Past a band's own errors, its tail is at least as long as that of all bands.
            let lent = quantile(&band.errors, near)
                + (quantile(&self.pooled, level) - quantile(&self.pooled, near));
            if level < low {
                own.min(lent)
            } else {
                own.max(lent)
            }
        });
        prediction + scale * error
    }

    pub(crate) fn answer(
        &self,
        ask: Ask,
        prediction: f64,
        scale: f64,
        [floor, ceiling]: [f64; 2],
    ) -> f64 {
        let quantile = |level| {
            self.quantile(prediction, scale, level)
                .max(floor)
                .min(ceiling)
        };
        let interval = |level: f64| {
            let ends = |below: f64| {
                (
                    quantile(below * (1.0 - level)),
                    quantile(level + below * (1.0 - level)),
                )
            };
            // Skewed errors give a shorter interval with more of the risk in their long tail, or all of it if they end at a floor.
            let others = [0.2, 0.8]
                .map(ends)
                .into_iter()
                .chain([(floor, quantile(level))]);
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

    pub(super) fn is_valid(&self, n_features: usize, n_values: usize) -> bool {
        !self.bands.is_empty()
            && !self.pooled.is_empty()
            && self.unseen.iter().all(|column| column.0 < n_values)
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
        Clock::unlimited(observer),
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
