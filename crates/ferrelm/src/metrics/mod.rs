//! Scores that accumulate a row at a time, in memory that does not grow with the rows.

mod classes;
mod numbers;

pub use classes::{ClassMetrics, ConfidenceBin};
pub use numbers::{NumberMetrics, TargetMetrics};

/// How well a model predicted some rows. Every row counts once, whatever its weight in training.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Metrics {
    /// For classification.
    Classes(ClassMetrics),
    /// For regression.
    Numbers(NumberMetrics),
}

impl Metrics {
    /// The number of rows scored.
    pub fn n_rows(&self) -> usize {
        match self {
            Self::Classes(metrics) => metrics.n_rows(),
            Self::Numbers(metrics) => metrics.n_rows(),
        }
    }

    /// The accuracy for classes, and R² for numbers.
    pub fn score(&self) -> f64 {
        match self {
            Self::Classes(metrics) => metrics.accuracy(),
            Self::Numbers(metrics) => metrics.r2(),
        }
    }
}
