//! Dense linear algebra for the ferrelm crates: matrices over plain slices, products,
//! factorisations and Woodbury updates.
//!
//! A wrong shape is an [`Error`], not a panic; only indexing out of range panics, as it does for a
//! slice. Parallel work runs on the current rayon pool and is cut by shape alone, so results have
//! the same bits at any thread count.
//!
//! ```
//! use linalg_core::{Cholesky, Matrix, MatrixView, gram, product};
//!
//! // Ridge regression of y = 2 x0 + x1.
//! let x = MatrixView::from_row_major(&[1.0, 0.0, 0.0, 1.0, 1.0, 1.0], 3, 2)?;
//! let y = Matrix::from_vec(vec![2.0, 1.0, 3.0], 3, 1)?;
//! let factor = Cholesky::with_ridge(gram(x).view(), 1e-9)?;
//! let weights = factor.solve(product(x.t(), y.view())?.view())?;
//! assert!((weights[(0, 0)] - 2.0).abs() < 1e-6);
//! # Ok::<(), linalg_core::Error>(())
//! ```

mod averages;
mod cholesky;
mod decompositions;
#[doc(hidden)]
pub mod elementary;
mod error;
mod fill_values;
pub mod fit;
mod gram;
mod kernels;
mod matrix;
#[cfg(feature = "serde")]
mod matrix_serde;
mod moments;
mod number;
mod observer;
#[doc(hidden)]
pub mod parallel;
mod products;
mod real;
mod rows;
mod vector;
mod view;
mod woodbury;

pub use averages::{LEAST_AVERAGED, mean, mean_around};
pub use cholesky::Cholesky;
pub use decompositions::{Qr, Svd, SymmetricEigen};
pub use error::{Error, Result, SourceError};
pub use fill_values::is_fill_value;
pub use gram::{Gram, gram};
pub use kernels::Store;
pub use matrix::Matrix;
pub use moments::Moments;
pub use number::Number;
pub use observer::{Observer, Progress, Silent};
pub use products::{add_product, gemm, par_gemm, product};
pub use real::Real;
pub use rows::{Block, RowSource};
pub use vector::{axpy, dot, norm, softmax};
pub use view::{MatrixView, MatrixViewMut};
pub use woodbury::{Woodbury, rank_one_solve};
