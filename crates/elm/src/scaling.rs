//! The scaling of each column, which gives hidden neurons inputs of order 1.

use crate::{Error, Result};
use linalg_core::{Extremes, LEAST_AVERAGED, Matrix, MatrixView, dot, is_fill_value, mean};

/// Limits that hold every number.
pub const UNBOUNDED: [f64; 2] = [f64::MIN, f64::MAX];

/// Softened inputs approach this many standard deviations.
pub const SOFT_LIMIT: f64 = 3.0;
/// The share of the weight, at each end, that may be wild.
const TAIL: f64 = 0.03;
/// Values are wild if they multiply the spread by more than this.
const WILD: f64 = 4.0;
/// The values from which the tails are found.
const TAIL_ROWS: usize = 2048;
const FEW_VALUES: usize = 10;
/// A limit lies beyond the outermost few values, by this many times their distance from the next few.
const LIMIT_MARGIN: f64 = 1.5;

/// With `v` held within the limits, `z = (v - centre) / scale`, and then, if `soft`, `z / sqrt(1 + (z / 3)^2)`, times `stretch`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Column {
    centre: f64,
    /// The unit.
    pub scale: f64,
    /// Whether far values are drawn in.
    pub soft: bool,
    /// A last factor.
    pub stretch: f64,
    /// The least and the greatest value that counts.
    pub limits: [f64; 2],
}

impl Column {
    /// Leaves values as they are.
    pub const UNCHANGED: Self = Self {
        centre: 0.0,
        scale: 1.0,
        soft: false,
        stretch: 1.0,
        limits: UNBOUNDED,
    };

    /// Scales each column of `values` by its own.
    pub fn apply_each(columns: &[Self], values: MatrixView<'_>) -> Matrix {
        Matrix::from_each_row(values.n_rows(), columns.len(), |i, row| {
            values.copy_row(i, row);
            linalg_core::vectorized(
                #[inline(always)]
                || {
                    for (value, column) in row.iter_mut().zip(columns) {
                        *value = column.apply(*value);
                    }
                },
            );
        })
    }

    /// Divides by `scale`, unless it is 0.
    pub fn dividing(scale: f64) -> Self {
        Self {
            scale: if scale.is_normal() { scale } else { 1.0 },
            ..Self::UNCHANGED
        }
    }

    /// To mean 0 and variance 1. The `shares` of the values add up to 1.
    pub fn standardising(values: &[f64], shares: &[f64]) -> Self {
        let centre = if values.iter().all(|&v| v == values[0]) {
            values.first().copied().unwrap_or(0.0)
        } else {
            dot(values, shares)
        };
        let deviations: Vec<f64> = values
            .iter()
            .zip(shares)
            .map(|(v, share)| (v - centre) * share.sqrt())
            .collect();
        let spread = linalg_core::norm(&deviations);
        Self {
            centre,
            scale: if spread.is_normal() { spread } else { 1.0 },
            ..Self::UNCHANGED
        }
    }

    /// Softens outliers, and leaves 0/1 columns unscaled so that a rare level is not magnified.
    pub fn robust(values: &[f64], shares: &[f64]) -> Self {
        let standardising = Self::standardising(values, shares);
        if values.iter().all(|&v| v == 0.0 || v == 1.0) {
            Self {
                scale: 1.0,
                ..standardising
            }
        } else {
            Self {
                soft: true,
                ..Self::tamed(values, shares).map_or(standardising, |tamed| tamed.0)
            }
        }
    }

    /// The same, with limits just outside the values. Nothing held the neurons there, so they are not asked.
    pub fn limited(values: &[f64], shares: &[f64]) -> Self {
        let (robust, mut extremes) = (
            Self::robust(values, shares),
            Extremes::new(2 * LEAST_AVERAGED),
        );
        if !robust.soft || values.len() < 4 * LEAST_AVERAGED {
            return robust;
        }
        values.iter().for_each(|&value| extremes.add(value));
        let limit = |end: Vec<f64>| {
            let (outer, inner) = (mean(&end[..LEAST_AVERAGED]), mean(&end[LEAST_AVERAGED..]));
            (outer + LIMIT_MARGIN * (outer - inner)).clamp(f64::MIN, f64::MAX)
        };
        Self {
            limits: extremes.ends().map(limit),
            ..robust
        }
    }

    /// If wild values make up nearly all the spread, and would squeeze the rest to a point: the scaling
    /// with those values clipped, and the farthest of them. They are few, or one value that fills gaps.
    pub fn tamed(values: &[f64], shares: &[f64]) -> Option<(Self, f64)> {
        let step = values.len().div_ceil(TAIL_ROWS).max(1) | 1;
        let mut sorted = Vec::from_iter(
            values
                .iter()
                .copied()
                .zip(shares.iter().copied())
                .step_by(step),
        );
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let runs = sorted.chunk_by(|a, b| a.0 == b.0);
        let mut distinct =
            Vec::from_iter(runs.map(|run| (run[0].0, run.iter().map(|it| it.1).sum::<f64>())));
        // A rare 1 is not wild, in a column of 0, 1 and the mean that fills its missing cells.
        let last = distinct.len().checked_sub(4)? + 3;
        // However common the value at an end is, the tail reaches past it, unless it is one of a few prices.
        for end in [0, last] {
            distinct[end].1 *= f64::from(last < FEW_VALUES && !is_fill_value(distinct[end].0));
        }
        let tail = TAIL * distinct.iter().map(|it| it.1).sum::<f64>();
        let past_tail = || {
            let mut passed = 0.0;
            move |(_, share): &&(f64, f64)| {
                passed += share;
                passed > tail
            }
        };
        let (low, high) = (
            distinct.iter().find(past_tail())?.0,
            distinct.iter().rev().find(past_tail())?.0,
        );
        let clip = |value: &f64| value.max(2.0 * low - high).min(2.0 * high - low);
        let clipped = Self::standardising(&values.iter().map(clip).collect::<Vec<_>>(), shares);
        let distance = |value: &f64| (value - clipped.centre).abs();
        let farthest = values
            .iter()
            .copied()
            .max_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        (high > low && WILD * clipped.scale < Self::standardising(values, shares).scale)
            .then_some((clipped, farthest))
    }

    /// Checks columns that were loaded.
    pub fn validate_each(columns: &[Self]) -> Result<()> {
        let is_valid = |it: &Self| {
            it.centre.is_finite()
                && it.stretch.is_finite()
                && it.limits[0] <= it.limits[1]
                && it.scale.is_normal()
                && it.scale > 0.0
        };
        Error::check_parameter(
            "a column's scale",
            "positive and finite",
            f64::NAN,
            columns.iter().all(is_valid),
        )
    }

    /// Applies `fit` to each column of `matrix`, with each row's share of the weight.
    pub fn each<T: Send>(matrix: &Matrix, weights: &[f64], fit: fn(&[f64], &[f64]) -> T) -> Vec<T> {
        let total: f64 = weights.iter().sum();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        matrix
            .view()
            .map_columns(None, |values| fit(values, &shares))
    }

    /// Scales one value.
    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        let value = value.max(self.limits[0]).min(self.limits[1]);
        let z = ((value - self.centre) / self.scale).clamp(-1e50, 1e50);
        self.stretch
            * if self.soft {
                z / (1.0 + (z / SOFT_LIMIT).powi(2)).sqrt()
            } else {
                z
            }
    }

    /// The value whose plain scaling is `z`.
    pub fn undo(self, z: f64) -> f64 {
        self.centre + self.scale * z
    }
}
