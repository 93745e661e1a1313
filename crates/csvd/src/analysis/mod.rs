//! A whole maximum covariance analysis, on top of the triplets.
//!
//! The steps, in order: `screen` (gaps), `fit` (lag), `baseline` (trend and cycle), the state's own
//! route or `whiten`, `varimax`, `links` (correlations and the regression), and `significance`.

mod axes;
mod blocks;
mod fit;
mod lanczos;
mod links;
mod passes;
mod pooled;
mod progress;
mod scaled;
mod sides;
mod significance;
mod solve;
mod varimax;
mod whiten;

use std::{ops::RangeInclusive, sync::Arc};

use linalg_core::{MatrixView, Observer, Silent};
pub use passes::Pass;
use solve::solve;

use crate::error::check_size;
use crate::marginals::Pair;
use crate::options::first_of;
use crate::plan::Plan;
use crate::{CrossSvd, CrossSvdParams, Error, Gaps, Options, Result, Rotation, Triplets};
use linalg_core::AsMatrix;

/// A maximum covariance analysis: the triplets, with what it takes to trust and to read them.
///
/// NaN is a missing cell. A column that has nothing else is left out, and keeps its place with a
/// loading of 0.
///
/// ```
/// use csvd::{Analysis, CrossSvd, Matrix};
///
/// // Both sides drift, and share one oscillation. The last column of x is land.
/// let wave = |t: usize| ((t * t) as f64).sin();
/// let x = Matrix::from_fn(200, 3, |t, j| [wave(t), t as f64 + wave(t + 9), f64::NAN][j]);
/// let y = Matrix::from_fn(200, 2, |t, j| [wave(t + 99) - t as f64, 2.0 * wave(t)][j]);
///
/// let analysis = Analysis::new(CrossSvd::params().modes(1)).detrend(true).permutations(99);
/// let found = analysis.fit(&x, &y)?;
/// assert!(found.left()[(0, 0)] > 0.99 && found.left()[(2, 0)] == 0.0);
/// assert!(found.score_correlations().is_some_and(|r| r[0] > 0.99));
/// assert_eq!(found.p_values(), Some(&[0.01][..]));
/// # Ok::<(), csvd::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Analysis {
    pub(crate) params: CrossSvdParams,
    pub(crate) options: Options,
}

impl Analysis {
    /// The analysis of the triplets that `params` describe.
    pub fn new(params: CrossSvdParams) -> Self {
        let options = Options {
            gaps: Some(Gaps::Error),
            correlations: true,
            ..Options::default()
        };
        Self { params, options }
    }

    fn with(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }

    /// Whether a pair of rows with a missing cell is left out. By default it is an error.
    pub fn drop_missing(self, drop: bool) -> Self {
        self.with(|o| o.gaps = Some(if drop { Gaps::Drop } else { Gaps::Error }))
    }

    /// Whether a number such as -999 or 1e20, far outside the rest of its column, is data. By default
    /// it is an [error](Error::FillValue), since as a code for a missing value it would make a false mode.
    pub fn keep_fill_values(self, keep: bool) -> Self {
        self.with(|o| o.keep_fill_values = keep)
    }

    /// Whether the patterns are wanted even if they cost a stream much memory. Without this a stream
    /// knows them, and the score correlations, up to 1,024 columns a side; with it, up to 4,096.
    pub fn patterns(self, patterns: bool) -> Self {
        self.with(|o| o.patterns = patterns)
    }

    /// Multiplies each column of x by its weight, after any standardising.
    pub fn x_weights(self, weights: impl Into<Vec<f64>>) -> Self {
        self.with(|o| o.weights[0] = Some(weights.into()))
    }

    /// Multiplies each column of y by its weight, after any standardising.
    pub fn y_weights(self, weights: impl Into<Vec<f64>>) -> Self {
        self.with(|o| o.weights[1] = Some(weights.into()))
    }

    /// Multiplies each side by its own covariance to the power `-fraction / 2`. The default, 0,
    /// maximises the covariance. 1 is canonical correlation analysis.
    pub fn whiten(self, fraction: f64) -> Self {
        self.with(|o| o.whiten = fraction)
    }

    /// Keeps only this many principal components of each side. Whitening needs that when the
    /// columns are many for the rows.
    pub fn pca(self, components: usize) -> Self {
        self.with(|o| o.pca = Some(components))
    }

    /// Rotates the modes. Each value is then the covariance of the mode's two rotated scores.
    pub fn rotate(self, rotation: Rotation) -> Self {
        self.with(|o| o.rotation = Some(rotation))
    }

    /// Whether each column's straight line in the row's position is removed.
    pub fn detrend(self, detrend: bool) -> Self {
        self.with(|o| o.detrend = detrend)
    }

    /// Removes each column's mean cycle of this many rows, such as 12 for the seasons of monthly rows.
    pub fn period(self, rows: usize) -> Self {
        self.with(|o| o.period = Some(rows))
    }

    /// Shuffles the rows of y this many times, for the [p-values](Triplets::p_values). The shuffles
    /// follow from the [seed](CrossSvdParams::seed). With a period, each row keeps its season.
    pub fn permutations(self, count: usize) -> Self {
        self.with(|o| o.permutations = count)
    }

    /// Shuffles whole blocks of this many rows, which keeps the autocorrelation within them. By
    /// default the length is [chosen](Triplets::block) from the scores. 1 says that the rows are independent.
    pub fn block(self, rows: usize) -> Self {
        self.with(|o| o.block = Some(rows))
    }

    /// Pairs row `t` of x with row `t + lag` of y.
    pub fn lag(self, lag: i32) -> Self {
        self.with(|o| o.lag = lag)
    }

    /// Also finds the singular values [at each of these lags](Triplets::lags).
    pub fn lags(self, lags: RangeInclusive<i32>) -> Self {
        self.with(|o| o.lags = Some(lags.into_inner()))
    }

    /// Says that the triplets will be asked for often, so that `Auto` tracks sooner.
    pub fn live(self, live: bool) -> Self {
        self.with(|o| o.live = live)
    }

    /// Keeps nothing for the correlations, unless the patterns or the whitening need it.
    pub fn lean(self) -> Self {
        self.with(|o| o.correlations = false)
    }

    /// What it asks for beyond the triplets.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The name of a setting that cannot work in one pass over streams of these widths, if there is one.
    pub fn needs_rows(&self, x_cols: usize, y_cols: usize) -> Option<&'static str> {
        let (options, unsummed) = (&self.options, !self.plan(x_cols, y_cols).sums_own());
        let wide = [
            (options.whiten > 0.0, "whiten"),
            (options.pca.is_some(), "pca"),
            (options.patterns, "patterns"),
        ];
        options
            .needs_order()
            .or(first_of(wide).filter(|_| unsummed))
    }

    /// An empty state, for one pass. A setting that needs the rows in order is refused.
    pub fn start(&self, x_cols: usize, y_cols: usize) -> Result<CrossSvd> {
        let state = CrossSvd::new(self.plan(x_cols, y_cols))?;
        match self.options.needs_order() {
            Some(setting) => Err(Error::NeedsRows(setting)),
            None => Ok(state),
        }
    }

    /// The analysis of rows that are all in memory, oldest first.
    pub fn fit(&self, x: impl AsMatrix, y: impl AsMatrix) -> Result<Triplets> {
        Ok(self
            .fit_observed(x.as_matrix()?.view(), y.as_matrix()?.view(), &Silent)?
            .1)
    }

    /// As [`fit`](Self::fit), with the state too.
    pub fn fit_observed(
        &self,
        x: MatrixView<'_>,
        y: MatrixView<'_>,
        observer: &dyn Observer,
    ) -> Result<(CrossSvd, Triplets)> {
        self.fit_at(x, y, &[], observer)
    }

    /// The same for rows with gaps between them. A lag, a trend and a cycle count their `positions` in time, which must rise.
    /// With none, the rows follow one another.
    pub fn fit_at(
        &self,
        x: MatrixView<'_>,
        y: MatrixView<'_>,
        positions: &[usize],
        observer: &dyn Observer,
    ) -> Result<(CrossSvd, Triplets)> {
        check_size("rows of y", x.n_rows(), y.n_rows())?;
        self.check(x.n_cols(), y.n_cols())?;
        if !positions.is_empty() {
            check_size("positions", x.n_rows(), positions.len())?;
        }
        if !positions.is_sorted_by(|a, b| a < b) {
            return Err(Error::Conflict("the positions of the rows must rise"));
        }
        fit::fit(
            self.plan(x.n_cols(), y.n_cols()),
            Pair { x, y },
            positions,
            observer,
        )
    }

    /// Refuses settings that no rows of these widths could satisfy.
    pub fn check(&self, x_cols: usize, y_cols: usize) -> Result<()> {
        let count = self.options.permutations;
        let (name, must_be) = ("the number of permutations", "at most 10,000,000");
        Error::check_parameter(count <= 10_000_000, name, must_be, count as f64)?;
        self.plan(x_cols, y_cols).validate()
    }

    fn plan(&self, x_cols: usize, y_cols: usize) -> Plan {
        Plan {
            params: self.params,
            x_cols,
            y_cols,
            options: Arc::new(self.options.clone()),
        }
    }
}

impl CrossSvd {
    /// The analysis that it was started with.
    pub fn analysis(&self) -> Analysis {
        Analysis {
            params: self.settings(),
            options: (*self.0.plan.options).clone(),
        }
    }

    /// The triplets of all the rows so far. Asking does not change what comes later.
    pub fn triplets(&self) -> Result<Triplets> {
        match self.n_rows() {
            0 => Err(Error::NoRows),
            _ => solve(&self.0),
        }
    }
}

impl CrossSvdParams {
    /// The triplets of rows that are all in memory.
    pub fn fit(self, x: impl AsMatrix, y: impl AsMatrix) -> Result<Triplets> {
        let (x, y) = (x.as_matrix()?, y.as_matrix()?);
        let (x, y) = (x.view(), y.view());
        let mut state = self.start(x.n_cols(), y.n_cols())?;
        state.update(x, y)?;
        state.converge(Pair { x, y }, &Silent)?;
        state.triplets()
    }
}
