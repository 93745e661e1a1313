//! Train on a table in one call, and find what two data streams share, without backpropagation.
//!
//! [`Model`] takes a table as it is, chooses every setting from the rows, and saves all that
//! prediction needs in one file. The command line and the Python package are thin layers on it.
//!
//! ```
//! use ferrelm::{Folds, Model, datasets, learn::Params};
//!
//! // A path works in place of the embedded table: `.fit("sales.csv")`.
//! let params = Model::params().learner(Params::new().learners(4).neurons(100));
//! let scores = params.cross_validate(datasets::digits(), Folds::new(3))?;
//! assert!(scores.metrics().score() > 0.9);
//!
//! let model = params.fit(datasets::digits())?.into_model();
//! assert_eq!(model.predict(datasets::digits())?.labels()[..3], ["0", "1", "2"]);
//! # Ok::<(), ferrelm::Error>(())
//! ```
//!
//! [`learn`] does the same on plain matrices. The crates beneath are re-exported as [`table`],
//! [`elm`], [`ncelm`], [`csvd`] and [`linalg_core`].
//!
//! The features `excel`, `npy` and `parquet` add those formats. `onnx`, `report` and `svd` are on by default.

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
#[cfg(feature = "svd")]
pub mod svd;

pub use error::{Error, Result};
pub use explain::{ExplainOptions, Explainer, Explanations};
pub use ferrelm_table as table;
pub use file::ModelFile;
pub use linalg_core::{self, Matrix, MatrixView, Observer, Progress, Silent};
pub use model::{
    Batch, Batches, CrossValidation, Data, Evaluation, Fit, Folds, Model, ModelParams, Note,
    OutOfFold, Output, Prediction, Predictions, Summary,
};
pub use model_kind::ModelKind;
pub use output::OutputFile;
#[cfg(feature = "report")]
pub use report::HtmlReport;
pub use {csvd, elm, learn, ncelm};

/// What the command line and the Python package share. It is not part of the promised interface.
#[doc(hidden)]
pub mod front {
    pub use crate::model::{Bins, Distribution, Drift, Resumption, Seen, Watch, counted, short};
}
