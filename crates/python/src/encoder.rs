//! What each column is, as the command line decides it.

use std::collections::HashMap;

use ferrelm::table::{self, Note, Role};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::Result;
use crate::frame::Frame;
use crate::options;
use crate::threads::run;

/// How columns become inputs, with the notes on how that was decided.
#[pyclass(frozen, module = "ferrelm._native")]
pub(crate) struct Encoder(pub(crate) table::Encoder, pub(crate) Vec<Note>);

#[pymethods]
impl Encoder {
    #[new]
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self(rmp_serde::from_slice(bytes)?, Vec::new()))
    }

    fn __getnewargs__(&self) -> Result<(Vec<u8>,)> {
        Ok((rmp_serde::to_vec_named(&self.0)?,))
    }

    /// For numbers that are inputs as they are.
    #[staticmethod]
    fn identity(means: Vec<f64>, n_targets: usize, labels: Option<Vec<String>>) -> Result<Self> {
        let encoder = table::Encoder::identity(&means, n_targets, labels)?;
        Ok(Self(encoder, Vec::new()))
    }

    /// If no column would be left, the `numbers` are kept: scikit-learn fits on constant columns too.
    #[staticmethod]
    fn profile(
        py: Python<'_>,
        options: &Bound<'_, PyDict>,
        frame: &Frame,
        numbers: Vec<String>,
        threads: usize,
    ) -> Result<Self> {
        let params = ferrelm::Model::params().learner(options::learner(options)?);
        let columns = options::columns(options)?;
        run(py, threads, |_| {
            frame.lend(|table| {
                let mut profile = params.clone().columns(columns.clone()).profile(table)?;
                profile.check_inputs()?;
                if !profile.columns().iter().any(|it| it.role() == Role::Input) {
                    profile = params.columns(columns.numeric(numbers)).profile(table)?;
                }
                Ok(Self(profile.encoder()?, profile.notes().to_vec()))
            })
        })
    }

    #[getter]
    fn has_names(&self) -> bool {
        self.0.has_names()
    }

    /// The name and the role of each column.
    #[getter]
    fn columns(&self) -> Vec<(&str, String)> {
        let columns = self.0.columns().iter();
        columns
            .map(|it| (it.name(), it.role().to_string()))
            .collect()
    }

    /// The positions of the targets among the columns, in the order of the outputs.
    #[getter]
    fn targets(&self) -> Vec<usize> {
        let position = |target: &table::Column| {
            self.0
                .columns()
                .iter()
                .position(|it| std::ptr::eq(it, target))
        };
        self.0.targets().filter_map(position).collect()
    }

    /// The position of the exposure and of the offset, for those that there are.
    #[getter]
    fn known(&self) -> HashMap<String, usize> {
        let roles = self.0.columns().iter().map(|it| it.role()).enumerate();
        let known = roles.filter(|(_, role)| Role::KNOWN.contains(role));
        known.map(|(at, role)| (role.to_string(), at)).collect()
    }

    #[getter]
    fn labels(&self) -> Vec<String> {
        self.0.labels().to_vec()
    }
}
