//! Scores that accumulate a row at a time, in memory that does not grow with the rows.

mod bootstrap;
mod classes;
mod json;
mod numbers;
mod ranking;
mod squares;

pub(crate) use bootstrap::Bootstrap;
pub use classes::{ClassMetrics, ConfidenceBin};
pub use numbers::{NumberMetrics, TargetMetrics};
pub use ranking::{Cut, Decile};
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

/// What is scored of one row.
#[derive(Clone, Copy)]
pub(crate) struct Outcome<'a> {
    /// The targets, or the position of the class.
    pub actual: &'a [f64],
    /// The probabilities, or each target's prediction with the ends of its interval.
    pub outputs: &'a [f64],
    /// The class that was predicted.
    pub class: usize,
    pub weight: f64,
}

impl Metrics {
    pub(crate) fn add(&mut self, row: Outcome<'_>) {
        match self {
            Self::Classes(it) => it.add(row.actual[0] as usize, row.class, row.outputs, row.weight),
            Self::Numbers(it) => it.add(row.actual, row.outputs, row.weight),
        }
    }

    /// The labels of classes, and none for numbers.
    pub(crate) fn labels(&self) -> &[String] {
        match self {
            Self::Classes(metrics) => metrics.labels(),
            Self::Numbers(_) => &[],
        }
    }

    /// Adds those of `labels` that come after its own.
    pub(crate) fn extend_labels(&mut self, labels: &[String]) {
        if let Self::Classes(metrics) = self {
            (labels[metrics.labels().len()..].iter()).for_each(|label| metrics.add_label(label));
        }
    }

    /// The rows in tenths by their prediction, of the positive class or the first target.
    pub fn deciles(&self) -> Vec<Decile> {
        match self {
            Self::Classes(metrics) => metrics.deciles(),
            Self::Numbers(metrics) => metrics.deciles(),
        }
    }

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
                ("ks", metrics.ks()),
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
