//! Train on a table in one call, and find what two data streams share, without backpropagation.

// Until `Model` uses them.
#![allow(dead_code)]

pub mod datasets;
mod error;
mod file;
pub mod learn;
pub mod metrics;
mod output;

pub use error::{Error, Result};
pub use ferrelm_table as table;
pub use file::{ModelFile, ModelKind};
pub use linalg_core::{self, Matrix, MatrixView, Observer, Progress, Silent};
pub use output::OutputFile;
pub use {csvd, elm, ncelm};
