//! The third view of a row: each number as a line, as a clipped line, and as ramps between its quantiles.

use elm::scaling::{Column, SOFT_LIMIT};
use linalg_core::parallel::Parallel;
use linalg_core::{LEAST_AVERAGED, Matrix, mean_around};
use serde::{Deserialize, Serialize};

use crate::features::{Feature, Whole};
use crate::{Result, check_size};

/// A value that is more deviations out than this is wild, and would decide a line's slope alone.
const LINE_LIMIT: f64 = 20.0;
/// A ramp that is narrower than so many deviations is a step, which rounding could tip.
const LEAST_WIDTH: f64 = 1e-3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pieces {
    pub features: Vec<Feature>,
    /// For each piece, the position of its feature, and its scaling.
    pub of: Vec<usize>,
    pub columns: Vec<Column>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// 0 or 1, less its mean.
    Indicator,
    /// Standardised.
    Line,
    /// The same, within a few deviations.
    Clipped,
    /// It rises by 1 between two quantiles.
    Ramp,
}

/// What a fit knows of a piece.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Role {
    pub kind: Kind,
    /// The same for the pieces of one number, and for the levels of one category.
    pub group: usize,
    /// Whether radial neurons may read it.
    pub is_radial: bool,
    /// Whether it may be a term of a sum.
    pub is_additive: bool,
    /// The sign that its weight must have there, or 0.
    pub direction: i8,
}

/// A constructed number may be missing.
fn filled(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value }
}

/// Where ramps meet. A common value counts as a few rows, so that the others get ramps too.
fn knots(values: &[f64], count: usize, unit: f64) -> Vec<f64> {
    let mut sorted = values.to_vec();
    linalg_core::sort(&mut sorted);
    let most = (values.len() / count).max(LEAST_AVERAGED);
    let runs = sorted.chunk_by(|a, b| a == b);
    let sorted = Vec::from_iter(runs.flat_map(|run| run.iter().take(most)).copied());
    let mut knots =
        Vec::from_iter((0..=count).map(|k| mean_around(&sorted, k * sorted.len() / count)));
    knots.dedup_by(|high, low| !(*high - *low > LEAST_WIDTH * unit && (*high - *low).is_normal()));
    knots
}

fn cut(whole: &Whole, values: &[f64], shares: &[f64]) -> Vec<(Kind, Column)> {
    let mut line = Column::limited(values, shares);
    if !std::mem::take(&mut line.soft) {
        return vec![(Kind::Indicator, line)];
    }
    let (mut clipped, [low, high]) = (line, line.limits);
    let within = |deviations: f64, reach: f64| {
        let margin = reach * high - reach * low;
        [-deviations, deviations].map(|z| line.undo(z).max(low - margin).min(high + margin))
    };
    (clipped.limits, line.limits) = (
        within(SOFT_LIMIT, 0.0),
        within(LINE_LIMIT, whole.goes_on.into()),
    );
    let ramp = |ends: &[f64]| {
        let within = Vec::from_iter(values.iter().map(|it| it.clamp(ends[0], ends[1])));
        let mut ramp = Column::standardising(&within, shares);
        (ramp.scale, ramp.limits) = (ends[1] - ends[0], [ends[0], ends[1]]);
        (Kind::Ramp, ramp)
    };
    let knots = knots(values, whole.n_ramps.max(1), line.scale);
    let ramps = knots.windows(2).filter(|_| knots.len() > 2).map(ramp);
    let clipped = whole.is_radial.then_some((Kind::Clipped, clipped));
    [(Kind::Line, line)]
        .into_iter()
        .chain(clipped)
        .chain(ramps)
        .collect()
}

impl Pieces {
    /// `x` has a column for each of `wholes`.
    pub(crate) fn fit(wholes: Vec<Whole>, x: &Matrix, weights: &[f64]) -> (Self, Vec<Role>) {
        let total: f64 = weights.iter().sum();
        let shares = Vec::from_iter(weights.iter().map(|weight| weight / total));
        let cuts = (wholes.iter().enumerate()).par_map(|(at, whole)| {
            cut(
                whole,
                &Vec::from_iter(x.view().col(at).map(filled)),
                &shares,
            )
        });
        let is_number = |it: &Whole| !it.feature.is_indicator();
        let (mut pieces, mut roles) = (Self::default(), Vec::new());
        for (at, cuts) in cuts.enumerate() {
            let is_kin = |other: &Whole| {
                !is_number(other) && other.feature.value() == wholes[at].feature.value()
            };
            let first = wholes
                .iter()
                .position(is_kin)
                .filter(|_| !is_number(&wholes[at]));
            for (kind, column) in cuts {
                pieces.of.push(at);
                pieces.columns.push(column);
                roles.push(Role {
                    kind,
                    group: first.unwrap_or(at),
                    is_radial: wholes[at].is_radial && kind != Kind::Line,
                    // A number that was constructed to fit these rows would seem to need no ridge.
                    is_additive: !matches!(wholes[at].feature, Feature::Constructed { .. })
                        && kind != Kind::Clipped,
                    direction: wholes[at].direction,
                });
            }
        }
        pieces.features = wholes.into_iter().map(|it| it.feature).collect();
        (pieces, roles)
    }

    /// The pieces of one row's `features`.
    pub(crate) fn of_row<'a>(&'a self, features: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        (self.of.iter().zip(&self.columns)).map(|(&at, column)| column.apply(filled(features[at])))
    }

    /// The same of many rows.
    pub(crate) fn of_rows(&self, features: &Matrix) -> Matrix {
        Matrix::from_each_row(features.n_rows(), self.of.len(), |i, row| {
            (row.iter_mut().zip(self.of_row(features.row(i))))
                .for_each(|(out, piece)| *out = piece);
        })
    }

    /// Checks what was loaded, but for the features.
    pub(crate) fn validate(&self) -> Result<()> {
        let known = self.of.iter().filter(|&&at| at < self.features.len());
        check_size("features of the pieces", self.of.len(), known.count())?;
        check_size("scaled pieces", self.of.len(), self.columns.len())?;
        Ok(Column::validate_each(&self.columns)?)
    }
}
