use crate::rules::{LearningRule, Rule};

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
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Exact => "exact",
            Self::Track => "track",
            Self::Running(rule) | Self::PerSample(rule) => rule.name(),
        }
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

/// The settings of a [`CrossSvd`](crate::CrossSvd). They are checked by [`fit`](Self::fit) and [`start`](Self::start).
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
}
