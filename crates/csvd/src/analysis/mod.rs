//! A whole maximum covariance analysis, on top of the triplets.
//!
//! The steps, in order: `screen` (gaps), `fit` (lag), `baseline` (trend and cycle), the state's own
//! route or `whiten`, `varimax`, `links` (correlations and the regression), and `significance`.

mod axes;
mod baseline;
mod blocks;
mod fit;
mod lanczos;
mod links;
mod passes;
mod pooled;
mod scaled;
mod screen;
mod significance;
mod solve;
mod varimax;
mod whiten;

use std::{ops::RangeInclusive, sync::Arc};

pub(crate) use baseline::Baseline;
use linalg_core::{MatrixView, Observer, Silent};
pub(crate) use links::Links;
pub use passes::Pass;
pub(crate) use screen::Screen;
pub use solve::Caution;
pub(crate) use solve::{Findings, solve};

use crate::error::check_size;
use crate::marginals::Pair;
use crate::params::Plan;
use crate::{CrossSvd, CrossSvdParams, Error, Method, Result, Triplets};

/// How the modes are rotated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Rotation {
    /// Kaiser's normalised varimax, of both sides' loadings stacked and scaled by the roots of the values.
    Varimax,
}

/// What a NaN does, outside the columns that have nothing else.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Gaps {
    Error,
    Drop,
}

/// What an [`Analysis`] asks for. The default asks for the bare triplets.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Options {
    /// `None` takes no NaN at all.
    pub gaps: Option<Gaps>,
    pub keep_fill_values: bool,
    /// Whether a stream keeps what the correlations need, where that is cheap.
    pub correlations: bool,
    /// Whether it keeps that wherever it can.
    pub patterns: bool,
    pub live: bool,
    pub weights: [Option<Vec<f64>>; 2],
    pub whiten: f64,
    pub pca: Option<usize>,
    pub rotation: Option<Rotation>,
    pub detrend: bool,
    pub period: Option<usize>,
    pub permutations: usize,
    pub block: Option<usize>,
    pub lag: i32,
    pub lags: Option<(i32, i32)>,
}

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
    #[doc(hidden)]
    pub fn live(self, live: bool) -> Self {
        self.with(|o| o.live = live)
    }

    /// Keeps nothing for the correlations, unless the patterns or the whitening need it.
    #[doc(hidden)]
    pub fn lean(self) -> Self {
        self.with(|o| o.correlations = false)
    }

    #[doc(hidden)]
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
    pub fn fit<'a>(
        &self,
        x: impl Into<MatrixView<'a>>,
        y: impl Into<MatrixView<'a>>,
    ) -> Result<Triplets> {
        Ok(self.fit_observed(x.into(), y.into(), &Silent)?.1)
    }

    /// As [`fit`](Self::fit), with the state too.
    #[doc(hidden)]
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
    #[doc(hidden)]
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

fn first_of<const N: usize>(settings: [(bool, &'static str); N]) -> Option<&'static str> {
    settings
        .into_iter()
        .find_map(|(given, name)| given.then_some(name))
}

impl Options {
    /// A setting that needs all the rows, in their order.
    pub fn needs_order(&self) -> Option<&'static str> {
        self.baseline().or(first_of([
            (self.permutations > 0, "permutations"),
            (self.lags.is_some(), "lags"),
            (self.lag != 0, "lag"),
        ]))
    }

    /// A setting that makes a row's scores depend on its position.
    pub fn baseline(&self) -> Option<&'static str> {
        first_of([(self.detrend, "detrend"), (self.period.is_some(), "period")])
    }

    /// Whether the modes are found in the sides' principal components.
    pub(crate) fn reshapes(&self) -> bool {
        self.whiten > 0.0 || self.pca.is_some()
    }

    pub(crate) fn validate(&self, plan: &Plan) -> Result<()> {
        for (weights, n_cols) in self.weights.iter().zip([plan.x_cols, plan.y_cols]) {
            let Some(weights) = weights else { continue };
            check_size("weights of the columns", n_cols, weights.len())?;
            for &weight in weights {
                let valid = (0.0..=1e50).contains(&weight);
                Error::check_parameter(valid, "a column's weight", "from 0 to 1e50", weight)?;
            }
        }
        let valid = (0.0..=1.0).contains(&self.whiten);
        Error::check_parameter(valid, "the whitening", "from 0 to 1", self.whiten)?;
        let counts = [
            (
                self.pca,
                plan.modes(),
                "the number of principal components",
                "at least the number of modes",
            ),
            (self.period, 2, "the period", "at least 2 rows"),
            (self.block, 1, "the block", "at least 1 row"),
        ];
        for (count, least, name, must_be) in counts {
            let count = count.unwrap_or(least);
            Error::check_parameter(count >= least, name, must_be, count as f64)?;
        }
        let (first, last) = self.lags.unwrap_or_default();
        Error::check_parameter(
            first <= last,
            "the last lag",
            "at least the first",
            last.into(),
        )?;
        let is_exact = matches!(plan.params.method, Method::Auto | Method::Exact);
        let conflicts = [
            (
                self.reshapes() && !is_exact,
                "whitening and principal components need the exact method",
            ),
            (
                self.block.is_some() && self.permutations == 0,
                "a block is for permutations, and none are asked for",
            ),
            (
                plan.params.forget < 1.0 && (self.baseline().is_some() || self.permutations > 0),
                "a trend, a cycle and permutations take all rows alike, so they cannot go with forgetting",
            ),
        ];
        first_of(conflicts).map_or(Ok(()), |conflict| Err(Error::Conflict(conflict)))
    }
}
