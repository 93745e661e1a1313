//! A model of a table: how to read it, how to encode it, and the predictor on those numbers.

mod actuals;
mod batches;
mod cautions;
mod cv;
mod data;
mod decision;
mod drawn;
mod evaluate;
mod fit;
mod folds;
mod grouping;
mod merge;
mod monitor;
mod note;
mod output;
mod predict;
mod requests;
mod resume;
mod scores;
mod summary;
mod threshold;
mod wording;

use std::path::Path;

pub use batches::{Batch, Batches};
pub use cv::{CrossValidation, OutOfFold};
pub use data::Data;
use decision::Decision;
pub(crate) use drawn::Drawn;
pub use evaluate::Evaluation;
#[cfg(feature = "report")]
pub(crate) use evaluate::Scorer;
use ferrelm_table::{Encoder, Layout, Task, records::Records};
pub use fit::{Fit, ModelParams};
pub use folds::Folds;
pub use monitor::{ColumnDrift, Drift};
pub use note::Note;
pub use output::Output;
pub use predict::{Prediction, Predictions};
pub use requests::{Answer, Answers};
pub use resume::{Arrivals, Resumption};
use serde::{Deserialize, Serialize};
pub use summary::{Bins, Distribution, Seen, Summary, Watch};
pub use wording::{apart, counted, short};
pub(crate) use wording::{date, listed};

use crate::{
    Error, ModelFile, ModelKind, OutputFile, Result, file,
    learn::{Family, Predictor},
};

/// A fitted model of a table. It is immutable, and can be shared between threads.
///
/// ```
/// use ferrelm::{Model, datasets};
///
/// let bytes = Model::params().fit(datasets::diabetes())?.model().to_bytes()?;
///
/// let model = Model::from_bytes(&bytes)?;
/// let names = ["age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6"];
/// let values = [59.0, 2.0, 32.1, 101.0, 157.0, 93.2, 38.0, 4.0, 4.86, 87.0];
/// let progression = model.predict_row(names.into_iter().zip(values))?.values()[0];
/// assert!((150.0..260.0).contains(&progression));
/// # Ok::<(), ferrelm::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Model {
    layout: Option<Layout>,
    n_rows: usize,
    encoder: Encoder,
    predictor: Predictor,
    memo: Memo,
}

/// What a model keeps besides the means to predict.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Memo {
    summary: Option<Summary>,
    /// Those of the fit, in the command line's words.
    notes: Vec<String>,
    decision: Decision,
    /// Whether the targets were declared to be counts or amounts.
    not_negative: bool,
    /// What the Python package needs to restore its estimator.
    estimator: Option<String>,
    /// Short hashes of new levels that have had too few rows to be named.
    #[serde(default)]
    sightings: Vec<u16>,
    /// Rows that came one or two at a time, until they are enough to be summarised.
    #[serde(skip)]
    unsummarised: Option<Records>,
}

#[derive(Deserialize)]
struct Stored {
    layout: Option<Layout>,
    n_rows: usize,
    encoder: Encoder,
    predictor: Predictor,
    memo: Memo,
}

impl TryFrom<Stored> for Model {
    type Error = Error;

    fn try_from(
        Stored {
            layout,
            n_rows,
            encoder,
            predictor,
            memo,
        }: Stored,
    ) -> Result<Self> {
        memo.decision.check(&encoder)?;
        (memo.summary.iter()).try_for_each(|summary| summary.validate(&encoder))?;
        Ok(Self {
            layout,
            memo,
            ..Self::from_parts(encoder, predictor, n_rows)?
        })
    }
}

impl TryFrom<&ModelFile> for Model {
    type Error = Error;

    fn try_from(file: &ModelFile) -> Result<Self> {
        file.decode(ModelKind::Table)
    }
}

impl Model {
    /// Joins an encoder to a predictor that was fitted on `n_rows` rows of its inputs and outputs.
    pub fn from_parts(encoder: Encoder, predictor: Predictor, n_rows: usize) -> Result<Self> {
        linalg_core::Error::check_size(
            "inputs of the predictor",
            encoder.n_inputs(),
            predictor.n_inputs(),
        )?;
        linalg_core::Error::check_size(
            "outputs of the predictor",
            encoder.n_outputs(),
            predictor.n_outputs(),
        )?;
        if encoder.task() != predictor.task() {
            return Err(Error::Options(
                "the encoder and the predictor are for different tasks".into(),
            ));
        }
        Ok(Self {
            layout: None,
            n_rows,
            encoder,
            predictor,
            memo: Memo::default(),
        })
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::try_from(&ModelFile::open(path)?)
    }

    /// Writes a model file. If that fails, any old file stays as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputFile::write(path, self.to_bytes()?)
    }

    /// Reads the content of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::try_from(&ModelFile::read("the model", bytes)?)
    }

    /// The content of a model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        file::encode(ModelKind::Table, self)
    }

    /// Whether it predicts classes or numbers.
    pub fn task(&self) -> Task {
        self.encoder.task()
    }

    /// The classes as they were typed, in the order of the probabilities. Empty for regression.
    pub fn labels(&self) -> &[String] {
        self.encoder.labels()
    }

    /// The number of rows that it has learned from, in all its fits, updates and merges.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// A warning if its file and its export hold training rows, as only those of a kernel ELM do.
    pub fn disclosure(&self) -> Option<&'static str> {
        (self.predictor.choices().model == Family::Kernel).then_some(
            "a kernel ELM has its neurons on training rows, so its file holds those rows: share it as you would the data",
        )
    }

    /// The [notes](Fit::notes) of the fit that made its choices, but for those that quote a cell.
    pub fn notes(&self) -> &[String] {
        &self.memo.notes
    }

    /// Its training rows in brief, unless it was put together from parts or its file has none.
    pub fn summary(&self) -> Option<&Summary> {
        self.memo.summary.as_ref()
    }

    /// What the Python package saved with it.
    #[doc(hidden)]
    pub fn estimator(&self) -> Option<&str> {
        self.memo.estimator.as_deref()
    }

    /// The same model, which saves this for the Python package.
    #[doc(hidden)]
    pub fn with_estimator(mut self, record: String) -> Self {
        self.memo.estimator = Some(record);
        self
    }

    /// How the training file was read; `None` if the rows were in memory.
    pub fn layout(&self) -> Option<&Layout> {
        self.layout.as_ref()
    }

    /// The columns, and how they become inputs and outputs.
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// The model on those inputs, with its settings and its convergence report.
    pub fn predictor(&self) -> &Predictor {
        &self.predictor
    }

    /// Whether a solve that its predictions depend on stopped short of the tolerance. A tolerance of 0
    /// asks for a number of steps, and cannot be missed.
    pub fn missed_tolerance(&self) -> bool {
        let choices = self.predictor.choices();
        choices.smooth_share > 0.0 && choices.tol > 0.0 && !self.predictor.report().converged()
    }

    /// Each input column with its share of the importance, in the table's order.
    pub fn importances(&self) -> impl ExactSizeIterator<Item = (&str, f64)> {
        self.encoder.inputs().map(|(column, inputs)| {
            (
                column.name(),
                self.predictor.importances()[inputs].iter().sum(),
            )
        })
    }
}
