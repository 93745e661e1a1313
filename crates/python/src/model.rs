//! A fitted model of a table.

use std::path::PathBuf;

use ferrelm::table::advice::Notice;
use ferrelm::{Fit, ModelFile, ModelKind, metrics::Metrics};
use ferrelm::{Note, Output};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::arrays::{NewArray, give};
use crate::encoder::Encoder;
use crate::error::{Result, terms};
use crate::options;
use crate::predict::{Inputs, Query};
use crate::rows::Rows;
use crate::svd::SvdModel;
use crate::threads::run;

#[pyclass(module = "ferrelm._native")]
pub(crate) struct Model(pub(crate) ferrelm::Model);

/// Reads a model file of either kind.
#[pyfunction]
pub(crate) fn load(py: Python<'_>, path: PathBuf) -> Result<Py<PyAny>> {
    let file = py.detach(|| ModelFile::open(path))?;
    Ok(if file.kind() == ModelKind::Svd {
        SvdModel(run(py, 1, |_| {
            Ok(ferrelm::svd::SvdModel::try_from(&file)?)
        })?)
        .into_py_any(py)?
    } else {
        Model(run(py, 1, |_| Ok(ferrelm::Model::try_from(&file)?))?).into_py_any(py)?
    })
}

fn worded(notes: &[Note]) -> Vec<String> {
    notes.iter().map(|note| note.worded(&terms)).collect()
}

/// Notes, each with whether it quotes a cell, and so must not be saved.
pub(crate) type Marked = Vec<(String, bool)>;

pub(crate) fn marked(notes: &[Note]) -> Marked {
    let marks = notes.iter().map(Note::quotes_a_cell);
    worded(notes).into_iter().zip(marks).collect()
}

impl Model {
    /// The model, and as JSON the notes and held-out scores of its fit.
    fn of_fit(fit: Fit) -> (Self, String) {
        let scores = fit.held_out().map(Metrics::named_json);
        let findings = json!({ "notes": marked(fit.notes()), "held_out": scores });
        (Self(fit.into_model()), findings.to_string())
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> Result<Self> {
        run(py, 1, |_| Ok(Self(ferrelm::Model::from_bytes(bytes)?)))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Result<(Vec<u8>,)> {
        Ok((py.detach(|| self.0.to_bytes())?,))
    }

    /// `record` is what Python needs to restore the estimator.
    fn save(&self, py: Python<'_>, path: PathBuf, record: String) -> Result<()> {
        Ok(py.detach(|| self.0.clone().with_estimator(record).save(path))?)
    }

    fn to_tables(&self) -> Result<Vec<Vec<String>>> {
        Ok(self.0.to_tables()?)
    }

    #[getter]
    fn disclosure(&self) -> Option<&str> {
        self.0.disclosure()
    }

    #[getter]
    fn record(&self) -> Option<&str> {
        self.0.estimator()
    }

    /// If the rows are a sample of `n_rows`, the model is a pilot, for a [`Plan`](crate::plan::Plan).
    #[staticmethod]
    #[pyo3(signature = (options, encoder, rows, threads, n_rows = None))]
    fn fit(
        options: &Bound<'_, PyDict>,
        encoder: &Encoder,
        rows: Rows<'_>,
        threads: usize,
        n_rows: Option<usize>,
    ) -> Result<(Self, String)> {
        let (Encoder(encoder, notes), learner) = (encoder, options::learner(options)?);
        if learner.has_log_link() {
            rows.check_not_negative()?;
        }
        // As in scikit-learn, directions and log odds are those of the second class.
        let params = ferrelm::Model::params().learner(learner);
        let params = if encoder.labels().len() == 2 && encoder.takes_a_side() {
            params.side(1)
        } else {
            params
        };
        let (fit, _) = rows.run(options.py(), encoder, threads, |source, observer| {
            Ok(params.fit_records(encoder, notes, source, n_rows, observer)?)
        })?;
        Ok(Self::of_fit(fit))
    }

    /// One that does not change when this one learns a row.
    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    /// Raises an error that says why, if it cannot take more rows.
    fn check_update(&self) -> Result<()> {
        Ok(self.0.check_update()?)
    }

    /// `what` is "values", "classes", "scores", "hidden", or "interval" or "quantiles" at `levels`.
    /// Each note comes with whether it is only about how the rows are spread.
    #[pyo3(signature = (what, x, threads, levels = Vec::new(), decision = (None, None)))]
    fn apply<'py>(
        &self,
        py: Python<'py>,
        what: &str,
        x: Inputs<'py>,
        threads: usize,
        levels: Vec<f64>,
        decision: (Option<String>, Option<f64>),
    ) -> Result<(NewArray<'py>, Vec<(String, bool)>)> {
        let bounds = |interval, quantiles| Output::Bounds {
            interval,
            quantiles,
        };
        let output = match what {
            "scores" => Output::Scores,
            "hidden" => Output::Hidden,
            "interval" => bounds(levels.first().copied(), Vec::new()),
            "quantiles" => bounds(None, levels),
            _ => Output::Values,
        };
        let decided = match decision {
            (None, None) => None,
            (positive, threshold) => Some(self.0.clone().with_decision(positive, threshold)?),
        };
        let query = Query {
            model: decided.as_ref().unwrap_or(&self.0),
            output,
            decides: what == "classes",
        };
        let (outputs, notes) = query.answer(py, &x, threads)?;
        let shifts = (notes.iter()).map(|note| matches!(note, Note::Drift { is_shift: true, .. }));
        Ok((
            give(py, outputs)?,
            worded(&notes).into_iter().zip(shifts).collect(),
        ))
    }

    #[getter]
    fn encoder(&self) -> Encoder {
        Encoder(self.0.encoder().clone(), Vec::new())
    }

    /// The settings, the report and the importances, as JSON.
    fn describe(&self) -> String {
        let (predictor, report) = (self.0.predictor(), self.0.predictor().report());
        json!({
            "params": predictor.choices(),
            "ensemble": predictor.ensemble(),
        "rows": self.0.n_rows(),
            "resumable": predictor.is_resumable(),
            "missed_tolerance": self.0.missed_tolerance(),
            "importances": self.0.importances().map(|(_, share)| share).collect::<Vec<_>>(),
            "report": report,
            "notes": self.0.notes(),
            "diagnosis": predictor.diagnosis(),
        })
        .to_string()
    }
}
