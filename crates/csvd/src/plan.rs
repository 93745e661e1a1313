use std::sync::Arc;

use crate::error::check_size;
use crate::options::first_of;
use crate::{CrossSvdParams, Error, Method, Options, Result, Route};

/// The settings together with the widths, and every choice that follows from them.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Plan {
    pub(crate) params: CrossSvdParams,
    pub(crate) x_cols: usize,
    pub(crate) y_cols: usize,
    pub(crate) options: Arc<Options>,
}

/// Entries up to which summing the matrix costs less than reading its rows from a file.
const CHEAP_ENTRIES: usize = 1 << 22;
/// The same, when it is decomposed again for each report of a live stream.
const CHEAP_LIVE_ENTRIES: usize = 1_000_000;
/// Entries up to which the matrix is so small that holding the rows gains nothing.
const SMALL_ENTRIES: usize = 10_000;
/// The widest side whose own covariance is summed for the correlations, and for patterns or whitening.
const CHEAP_OWN_COLS: usize = 1024;
const MAX_OWN_COLS: usize = 4096;
/// Entries above which the matrix is refused: 2 GB, and its decomposition needs several times that.
const MAX_ENTRIES: usize = 1 << 28;
/// The rows and the cells (800 MB) that `Auto` holds before it starts to track.
const HELD: (usize, usize) = (2_000, 100_000_000);
/// The same for a live stream (160 MB).
const HELD_LIVE: (usize, usize) = (1_000, 20_000_000);
/// Rows whose exact triplets start a rule, which needs `s` to be of the right size.
const WARM_UP_ROWS: usize = 64;

impl Plan {
    pub(crate) fn validate(&self) -> Result<()> {
        let Self {
            params,
            x_cols,
            y_cols,
            ..
        } = *self;
        let (modes, forget) = (self.modes(), params.forget);
        Error::check_parameter(
            self.narrower() > 0,
            "each stream's number of columns",
            "at least 1",
            0.0,
        )?;
        Error::check_parameter(modes > 0, "the number of modes", "at least 1", 0.0)?;
        if modes > self.narrower() {
            return Err(Error::TooManyModes {
                modes,
                x_cols,
                y_cols,
            });
        }
        Error::check_parameter(
            forget > 0.0 && forget <= 1.0,
            "the forgetting factor",
            "above 0 and at most 1",
            forget,
        )?;
        let rank = self.rank();
        Error::check_parameter(
            rank >= modes,
            "the working rank",
            "at least the number of modes",
            rank as f64,
        )?;
        crate::rules::check_rate(self.rate())?;
        self.validate_options()
    }

    fn validate_options(&self) -> Result<()> {
        let options = &self.options;
        for (weights, n_cols) in options.weights.iter().zip([self.x_cols, self.y_cols]) {
            let Some(weights) = weights else { continue };
            check_size("weights of the columns", n_cols, weights.len())?;
            for &weight in weights {
                let valid = (0.0..=1e50).contains(&weight);
                Error::check_parameter(valid, "a column's weight", "from 0 to 1e50", weight)?;
            }
        }
        let valid = (0.0..=1.0).contains(&options.whiten);
        Error::check_parameter(valid, "the whitening", "from 0 to 1", options.whiten)?;
        let counts = [
            (
                options.pca,
                self.modes(),
                "the number of principal components",
                "at least the number of modes",
            ),
            (options.period, 2, "the period", "at least 2 rows"),
            (options.block, 1, "the block", "at least 1 row"),
        ];
        for (count, least, name, must_be) in counts {
            let count = count.unwrap_or(least);
            Error::check_parameter(count >= least, name, must_be, count as f64)?;
        }
        let (first, last) = options.lags.unwrap_or_default();
        Error::check_parameter(
            first <= last,
            "the last lag",
            "at least the first",
            last.into(),
        )?;
        let is_exact = matches!(self.params.method, Method::Auto | Method::Exact);
        let conflicts = [
            (
                options.reshapes() && !is_exact,
                "whitening and principal components need the exact method",
            ),
            (
                options.block.is_some() && options.permutations == 0,
                "a block is for permutations, and none are asked for",
            ),
            (
                self.params.forget < 1.0
                    && (options.baseline().is_some() || options.permutations > 0),
                "a trend, a cycle and permutations take all rows alike, so they cannot go with forgetting",
            ),
        ];
        first_of(conflicts).map_or(Ok(()), |conflict| Err(Error::Conflict(conflict)))
    }

    /// The weights of the columns of x, for side 0, or of y.
    pub(crate) fn weights(&self, side: usize) -> Option<&[f64]> {
        self.options.weights[side].as_deref()
    }

    fn asks_for_own(&self) -> bool {
        (self.options.patterns || self.options.reshapes())
            && self.x_cols.max(self.y_cols) <= MAX_OWN_COLS
    }

    /// Whether the dense route also sums each side's own products.
    pub(crate) fn sums_own(&self) -> bool {
        let is_cheap = self.options.correlations && self.x_cols.max(self.y_cols) <= CHEAP_OWN_COLS;
        (is_cheap || self.asks_for_own()) && self.final_route() == Route::Dense
    }

    pub(crate) fn modes(&self) -> usize {
        self.params.modes.unwrap_or(self.narrower().min(3))
    }

    pub(crate) fn narrower(&self) -> usize {
        self.x_cols.min(self.y_cols)
    }

    pub(crate) fn rank(&self) -> usize {
        let default = self.modes().saturating_mul(2).saturating_add(20);
        self.params.rank.unwrap_or(default).min(self.narrower())
    }

    pub(crate) fn rate(&self) -> f64 {
        self.params.rate.unwrap_or(match self.params.method {
            // The noise of one sample grows with the widths, and the step must shrink to match.
            Method::PerSample(_) => (0.4 / self.width() as f64).min(0.02),
            _ => 0.02,
        })
    }

    fn width(&self) -> usize {
        self.x_cols.saturating_add(self.y_cols)
    }

    pub(crate) fn entries(&self) -> usize {
        self.x_cols.saturating_mul(self.y_cols)
    }

    pub(crate) fn check_dense_fits(&self) -> Result<()> {
        if self.entries() > MAX_ENTRIES {
            return Err(Error::TooLarge {
                x_cols: self.x_cols,
                y_cols: self.y_cols,
            });
        }
        Ok(())
    }

    /// The route once the rows are no longer few.
    pub(crate) fn final_route(&self) -> Route {
        let tracker_cost = self.rank().saturating_mul(self.width()).saturating_mul(5);
        let cheap = if self.options.live {
            CHEAP_LIVE_ENTRIES
        } else {
            CHEAP_ENTRIES
        };
        match self.params.method {
            Method::Auto
                if self.entries() <= tracker_cost.clamp(cheap, MAX_ENTRIES)
                    || self.asks_for_own() =>
            {
                Route::Dense
            }
            Method::Exact => Route::Dense,
            Method::Auto | Method::Track => Route::Tracked,
            Method::Running(_) | Method::PerSample(_) => Route::Rule,
        }
    }

    /// The number of rows that take as much room as the matrix.
    pub(crate) fn rows_of_matrix(&self) -> usize {
        self.entries() / self.width()
    }

    /// How many rows are held as they are, before the final route takes over. Rows that come
    /// `at_once` are in memory already, so only their number counts.
    pub(crate) fn held_rows(&self, at_once: bool) -> usize {
        let options = &self.options;
        let (rows, cells) = if options.live { HELD_LIVE } else { HELD };
        let few = rows.min(if at_once { rows } else { cells / self.width() });
        let for_exact = match (self.params.method, self.final_route()) {
            (Method::Track, _) => return 0,
            (_, Route::Rule) => return WARM_UP_ROWS,
            (_, Route::Tracked) => self.rows_of_matrix().min(few),
            _ if self.entries() <= SMALL_ENTRIES => 0,
            _ => self.rows_of_matrix().min(MAX_ENTRIES / self.width()),
        };
        // The rows stand in for each side's own products, where those are too many.
        let wants_own = options.correlations || options.patterns || options.reshapes();
        for_exact.max(if wants_own && !self.sums_own() {
            few
        } else {
            0
        })
    }
}
