//! What is known of the triplets beyond themselves.

use linalg_core::Matrix;

/// A reason to doubt a result.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Caution {
    /// The whitened sides have so many components that some of them must match, whatever the data.
    Saturated {
        /// The components of both sides together.
        components: usize,
        /// The rows, less the means and the trend that were fitted.
        rows: usize,
    },
    /// Successive rows are alike, and the blocks that were asked for too short to keep that, so the p-values are too small.
    ShortBlocks {
        /// A length that would do.
        suggested: usize,
    },
    /// The blocks have so few orders that no p-value can be small.
    FewOrders {
        /// The number of orders.
        orders: usize,
    },
    /// The rotation was stopped before it came to rest.
    RotationUnsettled,
}

/// What an analysis adds to the triplets.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Findings {
    pub(crate) links: Option<Links>,
    pub(crate) p_values: Option<Vec<f64>>,
    pub(crate) block: Option<usize>,
    pub(crate) lags: Option<Vec<(i32, Vec<f64>)>>,
    pub(crate) lag: i32,
    /// The modes at the end whose value is zero but for rounding.
    pub(crate) void_modes: usize,
    pub(crate) cautions: Vec<Caution>,
}

/// How the scores relate to each other and to the columns.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Links {
    pub(crate) correlations: Vec<f64>,
    /// `patterns[a][b]` has the correlations of the columns of side `a` with the scores of side `b`.
    pub(crate) patterns: [[Matrix; 2]; 2],
    /// The least-squares coefficients of each centred column of y on the scores of x.
    pub(crate) regression: Matrix,
}
