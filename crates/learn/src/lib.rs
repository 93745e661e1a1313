#![doc = include_str!("../README.md")]

mod additive;
mod blend;
mod boosting;
mod budget;
mod calibration;
mod cautions;
mod choices;
mod clock;
mod copies;
mod design;
mod encoded;
mod ending;
mod ensemble;
mod error;
mod explain;
#[cfg(feature = "onnx")]
mod export;
mod features;
mod fit;
mod held_out;
mod inputs;
mod intervals;
mod learner;
mod learners;
mod member;
mod network;
mod objective;
#[cfg(feature = "onnx")]
#[doc(hidden)]
pub mod onnx;
mod outliers;
mod params;
mod pieces;
mod plan;
mod predictor;
mod quantiles;
mod recent;
mod resume;
mod rows;
mod ruled;
mod sample;
mod scaled;
mod scaling;
mod scorecard;
mod solve;
mod source;
mod split;
mod strategy;
mod term;

pub use cautions::Caution;
pub use choices::{Choices, Effort, Family, Parts, Preset};
pub use copies::Copies;
pub use elm::{Activation, Loss, Precision};
pub use error::{Error, Result};
pub use explain::Attribution;
pub use features::Subject;
pub use fit::further::{Deal, Earlier, Rules};
pub use held_out::HeldOut;
pub use linalg_core::{Matrix, MatrixView};
pub use member::Member;
pub use ncelm::{Penalty, Report, Solver, Stop};
pub use outliers::{Fences, Slips};
pub use params::Params;
pub use plan::{Plan, Sums};
pub use predictor::Predictor;
pub use records::{Constraint, Task};
pub use sample::sample_positions;
pub use scorecard::{Axis, Scorecard, Table};
pub use source::Expanded;
pub use split::{Split, Splitter};

use error::{check_size, unsuitable};
