#![doc = include_str!("../README.md")]
//!
//! [`Analysis`] adds the rest of a maximum covariance analysis: patterns, significance, weights,
//! detrending, whitening, rotation and prediction.
//!
//! [`rules`] holds the neural learning rules of Feng, Kong and Ma, "Coupled Cross-correlation
//! Neural Network Algorithm for Principal Singular Triplet Extraction of a Cross-covariance
//! Matrix", with their baselines and their theory.
//!
//! With `serde` a state can be saved and resumed. It may hold rows: save [`CrossSvd::without_rows`] if it is to be handed on.

mod analysis;
mod baseline;
mod dense;
mod error;
mod findings;
mod held;
mod marginals;
mod options;
mod params;
mod plan;
mod projection;
mod rule_stream;
pub mod rules;
mod screen;
#[cfg(feature = "serde")]
mod stored;
mod stream;
mod tracker;
mod triplets;

pub use analysis::{Analysis, Pass};
pub use error::{Error, Result};
pub use findings::Caution;
pub use linalg_core::{AsMatrix, Error as DataError, Matrix, MatrixView};
pub use options::{Gaps, Options, Rotation};
pub use params::{CrossSvdParams, Method, Route};
pub use stream::CrossSvd;
pub use triplets::Triplets;
