//! Extreme Learning Machines: a fixed random hidden layer `H = g(X W + b)`, and output weights from
//! one ridge solve, `B = (I/C + H'H)^-1 H'Y`.
//!
//! ```
//! use elm::{Elm, Matrix};
//!
//! let x = Matrix::from_fn(200, 1, |i, _| i as f64 / 100.0 - 1.0);
//! let y = Matrix::from_fn(200, 1, |i, _| x[(i, 0)].powi(2));
//! let model = Elm::params().neurons(40).c(1e6).seed(7).fit(&x, &y)?;
//!
//! let mut prediction = [0.0];
//! model.predict_row(&[0.5], &mut prediction)?;
//! assert!((prediction[0] - 0.25).abs() < 0.01);
//! # Ok::<(), elm::Error>(())
//! ```
//!
//! Inputs should be of order 1: this crate does not scale them. For classes, fit [`one_hot`]
//! targets and call [`Elm::classify`]. [`Statistics`] fits rows that come in blocks or lie on many
//! machines, and [`OnlineElm`] keeps a model current after every row.
//!
//! A [`Forest`] grows thousands of rule neurons, a [`Readout`] fits output weights under another
//! [`Loss`], and [`KernelParams`] fits the kernel ELM.
//!
//! With the `serde` feature every fitted type can be saved, and is validated when it is loaded.

mod activation;
mod classes;
mod draw;
mod equations;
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
mod scatter;
mod sensitivity;
mod statistics;
mod tiles;

pub use activation::{Activation, ActivationFunction};
pub use classes::{balanced_weights, class_weights, largest, one_hot};
pub use draw::Draw;
pub use equations::NormalEquations;
pub use float::Precision;
pub use forest::{Forest, ForestParams};
pub use kernel::KernelParams;
pub use layer::HiddenLayer;
pub use linalg_core::fit::{Error, Result};
pub use linalg_core::{
    Block, Error as DataError, Matrix, MatrixView, Observer, Progress, RowSource, Silent,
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
pub use scatter::HiddenOutputs;
pub use statistics::Statistics;
