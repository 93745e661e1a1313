#![doc = include_str!("../README.md")]

mod bins;
mod branches;
mod constraints;
mod descent;
mod edges;
mod growth;
mod isotonic;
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
pub use constraints::Constraints;
pub use growth::Growth;
pub use linalg_core::fit::{Error, Result};
pub use linalg_core::{AsMatrix, Matrix, MatrixView, Observer, Silent};
pub use loss::{Loss, Targets};
pub use model::Forest;
pub use params::ForestParams;
pub use shapley::Credits;
pub use stopping::EarlyStopping;
