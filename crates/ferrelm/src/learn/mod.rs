//! Fitting on plain numbers: scaling, automatic choices, probabilities and intervals.
//!
//! [`Model`](crate::Model) adds the reading and encoding of tables to this.
//!
//! ```
//! use ferrelm::learn::{Params, Task};
//! use ferrelm::Matrix;
//!
//! let x = Matrix::from_fn(200, 1, |i, _| i as f64);
//! let y = Matrix::from_fn(200, 1, |i, _| x[(i, 0)].powi(2));
//! let predictor = Params::new().fit(Task::Regress, &x, &y)?;
//! assert!((predictor.predict(&x)?[(100, 0)] - 10_000.0).abs() < 200.0);
//! # Ok::<(), ferrelm::Error>(())
//! ```

mod anatomy;
mod blend;
mod budget;
mod calibration;
mod cautions;
mod choices;
mod column;
mod copies;
mod design;
mod explain;
mod export;
pub(crate) mod extremes;
mod features;
mod fit;
mod intervals;
mod joined;
mod objective;
mod outliers;
mod params;
mod plan;
mod predictor;
mod quantiles;
mod recipe;
pub(crate) mod rows;
mod rules;
mod sample;
mod scaling;
mod smooth;
mod source;
mod split;

pub(crate) use cautions::Caution;
pub use choices::{Choices, Effort, Family, Parts, Preset};
pub(crate) use copies::Copies;
pub use elm::{Activation, Loss, Precision};
pub(crate) use explain::Attribution;
pub use ferrelm_table::Task;
pub use ncelm::{Penalty, Report, Solver, Stop};
pub(crate) use outliers::Fences;
pub use params::Params;
pub use plan::{Plan, Sums};
pub use predictor::Predictor;
#[doc(hidden)]
pub use {
    fit::HeldOut,
    sample::sample_positions,
    source::Expanded,
    split::{Split, Splitter},
};

use crate::Error;

impl From<elm::Error> for Error {
    fn from(error: elm::Error) -> Self {
        match error {
            elm::Error::Data(error) => error.into(),
            elm::Error::Cancelled => Self::Cancelled,
            elm::Error::Parameter { .. } | elm::Error::Name { .. } => {
                Self::Options(error.to_string())
            }
            other => Self::Fit(other),
        }
    }
}

fn unsuitable(cause: impl Into<String>, help: impl Into<crate::error::Help>) -> Error {
    Error::unsuitable(cause, help)
}

fn check_size(what: &'static str, expected: usize, found: usize) -> crate::Result<()> {
    Ok(linalg_core::Error::check_size(what, expected, found)?)
}
