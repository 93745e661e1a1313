//! Rule neurons by the thousand: boxes, grown as the leaves of trees.
//!
//! The boxes are added a tree at a time and then fixed, and each tree's weights are a damped Newton
//! step on a convex loss. That is also gradient boosting.
//!
//! ```
//! use forest::{Forest, Loss, Matrix, Silent, Targets};
//!
//! let x = Matrix::from_fn(400, 2, |i, j| ((i * (j + 2)) as f64).sin());
//! let y = Matrix::from_fn(400, 1, |i, _| f64::from(x[(i, 1)] > 0.3));
//! let forest = Forest::params().trees(100).fit(&x, &Targets::new(Loss::Logistic, &y)?, &Silent)?;
//!
//! let mut scores = [0.0];
//! forest.predict_row(&[0.0, 0.8], &mut scores)?;
//! Loss::Logistic.invert_link(&mut scores);
//! assert!(scores[0] > 0.9);
//! # Ok::<(), forest::Error>(())
//! ```

mod bins;
mod branches;
mod edges;
mod growth;
mod lanes;
mod model;
mod params;
mod parts;
mod round;
mod scan;
mod search;
mod shapley;
mod stopping;
mod tree;

pub use bins::{Binned, Bins};
pub use branches::{Branch, Node, Trees};
pub use growth::Growth;
pub use linalg_core::fit::{Error, Result};
pub use linalg_core::{Matrix, MatrixView, Observer, Silent};
pub use loss::{Loss, Targets};
pub use model::Forest;
pub use params::ForestParams;
pub use shapley::Credits;
pub use stopping::EarlyStopping;
