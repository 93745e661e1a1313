#![doc = include_str!("../README.md")]
//!
//! A [`Classifier`] or a [`Regressor`] scales its inputs and chooses its settings. [`ElmParams::fit`] is the classic
//! ELM, which does neither. [`Statistics`] fits rows that come in blocks or lie on many machines, and [`OnlineElm`] keeps
//! a model current after every row.
//!
//! A [`Forest`] grows thousands of rule neurons, a [`Readout`] fits output weights under another
//! [`Loss`], and [`KernelParams`] fits the kernel ELM.

mod activation;
mod calibration;
mod classes;
pub mod copies;
mod draw;
mod equations;
mod estimator;
mod float;
mod kernel;
mod layer;
mod metric;
mod model;
mod neighbours;
mod online;
mod params;
pub mod parts;
mod path;
mod readout;
mod recursion;
pub mod scaling;
mod scatter;
mod sensitivity;
mod statistics;
mod tiles;

pub use activation::{Activation, ActivationFunction};
pub use calibration::ClassCalibration;
pub use classes::{balanced_weights, class_weights, largest, one_hot};
pub use draw::Draw;
pub use equations::NormalEquations;
pub use estimator::*;
pub use float::Precision;
pub use forest::{Forest, ForestParams};
pub use kernel::KernelParams;
pub use layer::HiddenLayer;
pub use linalg_core::fit::{Error, Result};
pub use linalg_core::{
    AsMatrix, Block, Error as DataError, Matrix, MatrixView, Observer, Progress, RowSource, Silent,
    SourceError,
};
pub use loss::{Loss, Targets};
pub use metric::Metric;
pub use model::Elm;
pub use neighbours::neighbourhood_means;
pub use online::OnlineElm;
pub use params::ElmParams;
pub use path::RidgePath;
pub use readout::Readout;
pub use recursion::Recursion;
pub use scatter::HiddenOutputs;
pub use statistics::Statistics;
