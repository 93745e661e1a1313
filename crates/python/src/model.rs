//! A fitted ELM or NCELM.

use std::path::PathBuf;

use ferrelm::learn::Predictor;
use ferrelm::{Matrix, ModelFile, ModelKind, table};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::arrays::{Array, NewArray, Rows, give, map_rows, view};
use crate::encoder::Encoder;
use crate::error::Result;
use crate::options;
use crate::plan::Plan;
use crate::svd::SvdModel;
use crate::threads::run;

/// Arithmetic that takes as long as one neuron's activation.
const ACTIVATION_FLOPS: usize = 50;

#[pyclass(frozen, module = "ferrelm._native")]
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

impl Model {
    pub(crate) fn assemble(
        encoder: &table::Encoder,
        predictor: Predictor,
        n_rows: usize,
    ) -> Result<Self> {
        Ok(Self(ferrelm::Model::from_parts(
            encoder.clone(),
            predictor,
            n_rows,
        )?))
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

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| self.0.save(path))?)
    }

    #[staticmethod]
    fn fit(
        options: &Bound<'_, PyDict>,
        encoder: &Encoder,
        rows: Rows<'_>,
        threads: usize,
    ) -> Result<Self> {
        let params = options::learner(options)?;
        rows.run(threads, |block, observer| {
            Self::assemble(
                &encoder.0,
                params.fit_source(encoder.0.task(), block, observer)?,
                block.n_rows(),
            )
        })
    }

    fn update(&self, rows: Rows<'_>, threads: usize) -> Result<Self> {
        rows.run(threads, |block, observer| {
            Self::assemble(
                self.0.encoder(),
                self.0.predictor().update(block, observer)?,
                self.0.n_rows() + block.n_rows(),
            )
        })
    }

    /// Its settings and hidden layers, to fit on other rows.
    fn plan(&self, py: Python<'_>, resumable: bool, memory: Option<usize>) -> Result<Plan> {
        let plan = run(py, 1, |_| Ok(self.0.predictor().plan()?))?.resumable(resumable);
        Ok(Plan(
            memory.into_iter().fold(plan, ferrelm::learn::Plan::memory),
        ))
    }

    /// For encoded rows, `what` of "predictions", "scores" and "hidden".
    fn apply<'py>(
        &self,
        py: Python<'py>,
        what: &str,
        x: Array<'py>,
        threads: usize,
    ) -> Result<NewArray<'py>> {
        let (predictor, x) = (self.0.predictor(), view(&x)?);
        if let ("predictions", 1) = (what, x.n_rows()) {
            // Waking the pool would take longer than the row.
            let (row, mut outputs) = (x.to_matrix(), Matrix::zeros(1, predictor.n_outputs()));
            predictor.predict_row(row.as_slice(), outputs.as_mut_slice())?;
            return give(py, outputs);
        }
        let neurons: usize = predictor.network().widths().iter().sum();
        let row_flops =
            neurons * (2 * (predictor.n_inputs() + predictor.n_outputs()) + ACTIVATION_FLOPS);
        map_rows(py, x, row_flops, threads, |piece| {
            Ok(match what {
                "scores" => predictor.scores(piece),
                "hidden" => predictor.transform(piece),
                _ => predictor.predict(piece),
            }?)
        })
    }

    fn half_widths(&self, level: f64) -> Result<Vec<f64>> {
        Ok(self.0.predictor().half_widths(level)?)
    }

    #[getter]
    fn encoder(&self) -> Encoder {
        Encoder(self.0.encoder().clone())
    }

    /// The settings, the report and the importances, as JSON.
    fn describe(&self) -> String {
        let (predictor, report) = (self.0.predictor(), self.0.predictor().report());
        json!({
            "params": predictor.choices(),
            "rows": self.0.n_rows(),
            "resumable": predictor.is_resumable(),
            "missed_tolerance": self.0.missed_tolerance(),
            "importances": self.0.importances().map(|(_, share)| share).collect::<Vec<_>>(),
            "report": report,
            "cautions": self.0.cautions(),
            "diagnosis": predictor.diagnosis(),
        })
        .to_string()
    }
}
