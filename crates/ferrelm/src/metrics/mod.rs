//! Scores that accumulate a row at a time, in memory that does not grow with the rows.

mod classes;
mod numbers;
mod ranking;
mod squares;

pub use classes::{ClassMetrics, ConfidenceBin};
pub use numbers::{NumberMetrics, TargetMetrics};
pub use ranking::Cut;
pub(crate) use squares::spread;

/// How well a model predicted some rows. Scores are weighted, and counts of rows are not.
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

    /// Each score that is one number, under its key in the command line's JSON. NaN is undefined.
    pub fn named(&self) -> Vec<(&'static str, f64)> {
        match self {
            Self::Classes(metrics) => vec![
                ("accuracy", metrics.accuracy()),
                ("balanced_accuracy", metrics.balanced_accuracy()),
                ("log_loss", metrics.log_loss()),
                ("auc", metrics.auc()),
                ("average_precision", metrics.average_precision()),
                ("confidence", metrics.confidence()),
                ("calibration_error", metrics.calibration_error()),
            ],
            Self::Numbers(metrics) => vec![
                ("rmse", metrics.rmse()),
                ("mae", metrics.mae()),
                ("r2", metrics.r2()),
                ("deviance", metrics.deviance()),
                ("coverage", metrics.coverage()),
            ],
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
