#![doc = include_str!("../README.md")]
//!
//! [`learn`] does the same on plain matrices. The crates beneath are re-exported as [`table`],
//! [`elm`], [`ncelm`], [`csvd`] and [`linalg_core`].

pub mod datasets;
mod error;
mod explain;
mod file;
pub mod metrics;
mod migrate;
mod model;
mod model_kind;
#[cfg(feature = "onnx")]
mod onnx;
mod output;
#[cfg(feature = "report")]
mod report;
mod scorecard;
#[cfg(feature = "svd")]
pub mod svd;

pub use error::{Error, Result};
pub use explain::{ExplainOptions, Explainer, Explanations};
pub use ferrelm_table as table;
pub use file::ModelFile;
pub use linalg_core::{self, Matrix, MatrixView, Observer, Progress, Silent};
pub use model::{
    Answer, Answers, Batch, Batches, ColumnDrift, CrossValidation, Data, Drift, Evaluation, Fit,
    Folds, Model, ModelParams, Note, OutOfFold, Output, Prediction, Predictions, Summary,
};
pub use model_kind::ModelKind;
pub use output::OutputFile;
#[cfg(feature = "report")]
pub use report::HtmlReport;
pub use {csvd, elm, learn, ncelm};

/// What the command line and the Python package share. It is not part of the promised interface.
#[doc(hidden)]
pub mod front {
    pub use crate::model::{
        Arrivals, Bins, Distribution, Resumption, Seen, Watch, apart, counted, short,
    };
}
