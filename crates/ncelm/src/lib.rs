//! Negative Correlation Extreme Learning Machines, solved to a verified fixed point.
//!
//! Each of `S` learners is an ELM whose ridge problem also penalises its correlation with the
//! ensemble output `F = (1/S) sum H_s B_s`:
//!
//! ```text
//! T(B)_sj = (I/C + H_s'H_s + (lambda/C) H_s'F_j F_j'H_s)^-1 H_s'Y_j
//! ```
//!
//! Training finds `B = T(B)`. Equation numbers in this crate are those of Perales-González, *Global
//! convergence of Negative Correlation Extreme Learning Machine*, where this is Eq. 10.
//!
//! ```
//! use ncelm::{Matrix, Ncelm, one_hot};
//!
//! // Points inside or outside a circle.
//! let x = Matrix::from_fn(300, 2, |i, j| 2.0 * ((i * (j + 2)) as f64).sin());
//! let labels: Vec<usize> = x.iter_rows().map(|p| usize::from(p[0].hypot(p[1]) > 2.0)).collect();
//! let y = one_hot(&labels, 2)?;
//!
//! let fit = Ncelm::params().learners(8).neurons(20).c(100.0).coupling(3.0).fit(&x, &y)?;
//! assert!(fit.report().converged());
//! assert_eq!(fit.model().classify(&Matrix::from_vec(vec![0.0, 0.0, 2.0, 2.0], 2, 2)?)?, [0, 1]);
//! # Ok::<(), ncelm::Error>(())
//! ```
//!
//! Inputs should be of order 1: this crate does not scale them. With the `serde` feature models
//! and reports can be saved, and models are validated when they are loaded.

mod anderson;
mod choices;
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
    Activation, Block, DataError, Elm, Error, HiddenLayer, Matrix, MatrixView, Observer, Precision,
    Progress, Result, RowSource, Silent, SourceError, Statistics, one_hot,
};
pub use model::{Fit, Ncelm};
pub use params::NcelmParams;
pub use penalty::Penalty;
pub use problem::Problem;
pub use report::{Report, Step, Stop};
pub use theory::{Bounds, Contraction, Diagnosis};
