//! What is asked for beyond the triplets.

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Gaps {
    /// It is refused.
    Error,
    /// Its pair of rows is left out.
    Drop,
}

/// What an [`Analysis`](crate::Analysis) asks for. The default asks for the bare triplets.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[allow(missing_docs)] // Each is what the setter of its name says.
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

pub(crate) fn first_of<const N: usize>(
    settings: [(bool, &'static str); N],
) -> Option<&'static str> {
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
}
