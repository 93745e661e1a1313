//! What two data streams share: the leading singular triplets `(u, s, v)` of their cross-covariance.
//!
//! [`CrossSvd`] takes paired rows in batches of any size and gives [`Triplets`] at any time. By
//! default it is exact when that is cheap, and otherwise tracks the triplets in memory that grows
//! with the sum of the two widths, not with their product. Rows that
//! can be read again are then read until the triplets are exact. No way has a learning rate.
//!
//! ```
//! use csvd::{CrossSvd, Matrix};
//!
//! // One signal drives the first column of x and the second column of y.
//! let signal = |t: usize| (t as f64).sin();
//! let x = Matrix::from_fn(500, 3, |t, j| if j == 0 { signal(t) } else { 1.0 });
//! let y = Matrix::from_fn(500, 2, |t, j| if j == 1 { 4.0 * signal(t) } else { 0.0 });
//!
//! let triplets = CrossSvd::params().modes(1).fit(&x, &y)?;
//! assert!((triplets.values()[0] - 2.0).abs() < 0.01);
//! assert!(triplets.left()[(0, 0)] > 0.999 && triplets.right()[(1, 0)] > 0.999);
//! assert_eq!(triplets.transform_x(&x)?.n_cols(), 1);
//! # Ok::<(), csvd::Error>(())
//! ```
//!
//! [`Analysis`] adds the rest of a maximum covariance analysis: patterns, significance, weights,
//! detrending, whitening, rotation and prediction.
//!
//! [`rules`] holds the neural learning rules of Feng, Kong and Ma, "Coupled Cross-correlation
//! Neural Network Algorithm for Principal Singular Triplet Extraction of a Cross-covariance
//! Matrix", with their baselines and their theory.
//!
//! With the `serde` feature every state can be saved and resumed, and is validated when loaded.
//! A state may hold rows: save [`CrossSvd::without_rows`] if it is to be handed on.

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
pub use linalg_core::{Error as DataError, Matrix, MatrixView};
pub use options::{Gaps, Options, Rotation};
pub use params::{CrossSvdParams, Method, Route};
pub use stream::CrossSvd;
pub use triplets::Triplets;
