#![doc = include_str!("../README.md")]

mod averages;
mod cholesky;
mod decompositions;
#[doc(hidden)]
pub mod elementary;
mod error;
mod extremes;
mod fill_values;
pub mod fit;
mod gram;
mod input;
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
mod sorting;
mod vector;
mod view;
mod woodbury;

pub use averages::{LEAST_AVERAGED, mean, mean_around};
pub use cholesky::Cholesky;
pub use decompositions::{Qr, Svd, SymmetricEigen};
pub use error::{Error, Result, SourceError};
pub use extremes::{Extremes, Largest};
pub use fill_values::is_fill_value;
pub use gram::{Gram, gram};
pub use input::{AsMatrix, CowMatrix, Row};
pub use kernels::Store;
pub use matrix::Matrix;
pub use moments::Moments;
pub use number::Number;
pub use observer::{Observer, Progress, Silent};
pub use products::{add_product, gemm, par_gemm, product};
pub use real::Real;
pub use rows::{Block, RowSource};
pub use sorting::{argsort, sort, sort_by};
pub use vector::{axpy, dot, norm, softmax, vectorized};
pub use view::{MatrixView, MatrixViewMut};
pub use woodbury::{Woodbury, rank_one_solve};
