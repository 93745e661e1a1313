use std::sync::Arc;

use linalg_core::{MatrixView, Silent};

use crate::marginals::Pair;
use crate::rules::Rule;
use crate::{CrossSvd, Error, Options, Result, Triplets};

/// How the triplets are to be found. Below, x has `m` columns and y has `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Method {
    /// Exact, unless the matrix is large and the rows are many and come only once: those are tracked.
    #[default]
    Auto,
    /// The sample cross-covariance's own triplets. States of this method merge.
    Exact,
    /// The block tracker, in `O(k (m + n))` memory.
    Track,
    /// One step of a rule for each row, on the running `m` x `n` cross-covariance.
    Running(Rule),
    /// One step of a rule for each row, on that row alone: `O(m + n)` for one mode, and noisy.
    PerSample(Rule),
}

impl Method {
    /// The names that the front ends take.
    #[doc(hidden)]
    pub const NAMES: [(&str, Self); 9] = [
        ("auto", Self::Auto),
        ("exact", Self::Exact),
        ("track", Self::Track),
        ("coupled", Self::Running(Rule::Coupled)),
        ("kaiser", Self::Running(Rule::Kaiser)),
        ("renormalized", Self::Running(Rule::Renormalized)),
        ("nqc", Self::Running(Rule::Nqc)),
        ("gradient", Self::Running(Rule::Gradient)),
        ("hebbian", Self::Running(Rule::Hebbian)),
    ];

    /// Its name there. A rule has one name, whether or not it is run per sample.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        let is_this = |known: Self| {
            matches!((known, self), (Self::Running(a), Self::PerSample(b)) if a == b)
                || known == self
        };
        let found = Self::NAMES.into_iter().find(|known| is_this(known.1));
        found.map_or("", |known| known.0)
    }
}

/// The computation that is in use. It can change when more rows come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Route {
    /// Exact, from the summed `m` x `n` matrix.
    Dense,
    /// Exact, from the rows themselves; the matrix is never formed.
    Rows,
    /// The block tracker.
    Tracked,
    /// A learning rule.
    Rule,
    /// Exact, by reading the rows again until the tracker's triplets have converged.
    Iterated,
}

/// The settings of a [`CrossSvd`]. They are checked by [`fit`](Self::fit) and [`start`](Self::start).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct CrossSvdParams {
    pub(crate) modes: Option<usize>,
    pub(crate) method: Method,
    pub(crate) center: bool,
    pub(crate) standardize: bool,
    pub(crate) forget: f64,
    pub(crate) rank: Option<usize>,
    pub(crate) rate: Option<f64>,
    pub(crate) seed: u64,
}

impl Default for CrossSvdParams {
    fn default() -> Self {
        Self {
            modes: None,
            method: Method::Auto,
            center: true,
            standardize: false,
            forget: 1.0,
            rank: None,
            rate: None,
            seed: 0,
        }
    }
}

impl CrossSvdParams {
    /// The number of triplets, `k`. The default is 3, or the narrower stream's width if that is less.
    pub fn modes(self, modes: usize) -> Self {
        Self {
            modes: Some(modes),
            ..self
        }
    }

    /// How they are found. The default is [`Method::Auto`].
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Whether each column's mean is removed. The default is `true`.
    pub fn center(self, center: bool) -> Self {
        Self { center, ..self }
    }

    /// Whether each column is divided by its standard deviation (uncentred: its root mean square),
    /// which gives the triplets of the cross-correlation. The default is `false`.
    pub fn standardize(self, standardize: bool) -> Self {
        Self {
            standardize,
            ..self
        }
    }

    /// The factor in (0, 1] by which each row fades all earlier ones. The default, 1, forgets nothing.
    pub fn forget(self, forget: f64) -> Self {
        Self { forget, ..self }
    }

    /// The number of triplets that the tracker works with. The default is `2 k + 20`.
    pub fn working_rank(self, rank: usize) -> Self {
        Self {
            rank: Some(rank),
            ..self
        }
    }

    /// The step of a learning rule. The default is 0.02, and per sample at most `0.4 / (m + n)`.
    pub fn learning_rate(self, rate: f64) -> Self {
        Self {
            rate: Some(rate),
            ..self
        }
    }

    /// The seed of the tracker's random directions, and of the permutations. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// An empty state for streams of these widths.
    pub fn start(self, x_cols: usize, y_cols: usize) -> Result<CrossSvd> {
        CrossSvd::new(Plan {
            params: self,
            x_cols,
            y_cols,
            options: Arc::default(),
        })
    }

    /// The triplets of rows that are all in memory.
    pub fn fit<'a>(
        self,
        x: impl Into<MatrixView<'a>>,
        y: impl Into<MatrixView<'a>>,
    ) -> Result<Triplets> {
        let (x, y) = (x.into(), y.into());
        let mut state = self.start(x.n_cols(), y.n_cols())?;
        state.update(x, y)?;
        state.converge(Pair { x, y }, &Silent)?;
        state.triplets()
    }
}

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
        self.options.validate(self)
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
