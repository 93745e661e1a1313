#![doc = include_str!("../README.md")]
//!
//! A [`Classifier`] or a [`Regressor`] scales its inputs and chooses its settings. [`NcelmParams::fit`] is the
//! paper's ensemble, which does neither, and gives a [`Report`] of its solve.

mod anderson;
mod choices;
mod kernel;
mod map;
mod model;
mod params;
mod penalty;
mod problem;
mod report;
mod solver;
mod theory;
mod way;

pub use choices::{Solver, Way};
pub use elm::{
    Activation, AsMatrix, Block, Classifier, ClassifierParams, DataError, Elm, Error, HiddenLayer,
    Matrix, MatrixView, Observer, Precision, Progress, Regressor, RegressorParams, Result,
    RowSource, Silent, SourceError, Statistics, one_hot,
};
#[cfg(feature = "linfa")]
pub use elm::{Linfa, LinfaError};
pub use kernel::{Coordinate, KernelNcelm};
pub use model::{Fit, Ncelm};
pub use params::NcelmParams;
pub use penalty::Penalty;
pub use problem::Problem;
pub use report::{Report, Step, Stop};
pub use theory::{Bounds, Contraction, Diagnosis};
