//! A fit in parts, for rows that lie on other machines.

use ferrelm::learn::{self, Expanded};
use ferrelm::linalg_core::SourceError;
use ferrelm::{Matrix, MatrixView};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Array, NewArray, give, view};
use crate::encoder::Encoder;
use crate::error::{Result, invalid};
use crate::model::Model;
use crate::rows::Rows;
use crate::threads::run;

/// Every choice of a fit.
#[pyclass(frozen, module = "ferrelm._native")]
pub(crate) struct Plan(pub(crate) learn::Plan);

/// What a plan needs to know of some rows.
#[pyclass(frozen, module = "ferrelm._native")]
pub(crate) struct Sums(learn::Sums);

#[pymethods]
impl Sums {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> Result<Self> {
        run(py, 1, |_| Ok(Self(rmp_serde::from_slice(bytes)?)))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Result<(Vec<u8>,)> {
        Ok((py.detach(|| rmp_serde::to_vec_named(&self.0))?,))
    }

    /// Dask plans transfers and spilling by this.
    fn __sizeof__(&self, py: Python<'_>) -> Result<usize> {
        Ok(self.__getnewargs__(py)?.0.len())
    }

    /// The sums of all `parts`, in order. They stay as they are, since a task may be run again.
    #[staticmethod]
    fn merged(py: Python<'_>, parts: Vec<Py<Self>>, threads: usize) -> Result<Self> {
        let (first, rest) = parts
            .split_first()
            .ok_or_else(|| invalid("there is nothing to merge"))?;
        run(py, threads, |_| {
            let mut total = first.get().0.clone();
            rest.iter()
                .try_for_each(|part| total.merge(&part.get().0))?;
            Ok(Self(total))
        })
    }
}

/// The rows that a fit on `n_rows` rows of `n_cols` columns samples.
#[pyfunction]
pub(crate) fn sample_positions(effort: &str, n_rows: usize, n_cols: usize) -> Result<Vec<usize>> {
    Ok(learn::sample_positions(
        n_rows,
        n_cols,
        Some(effort.parse()?),
    ))
}

/// Calls the Python function `scatter(centre, weights)`.
fn call(scatter: &Py<PyAny>, centre: &[f64], weights: MatrixView<'_>) -> PyResult<Matrix> {
    Python::attach(|py| {
        let total = scatter.bind(py).call1((
            PyArray1::from_slice(py, centre),
            give(py, weights.to_matrix())?,
        ))?;
        Ok(view(&total.extract()?)?.to_matrix())
    })
}

#[pymethods]
impl Plan {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> Result<Self> {
        run(py, 1, |_| Ok(Self(rmp_serde::from_slice(bytes)?)))
    }

    fn __getnewargs__(&self) -> Result<(Vec<u8>,)> {
        Ok((rmp_serde::to_vec_named(&self.0)?,))
    }

    /// The plan of a model that was fitted on a sample.
    #[staticmethod]
    fn of(py: Python<'_>, pilot: &Model, memory: Option<usize>) -> Result<Self> {
        let plan = run(py, 1, |_| Ok(pilot.0.predictor().plan()?))?;
        Ok(Self(memory.into_iter().fold(plan, learn::Plan::memory)))
    }

    fn sums(
        &self,
        py: Python<'_>,
        encoder: &Encoder,
        rows: Rows<'_>,
        threads: usize,
    ) -> Result<Sums> {
        let (sums, _) = rows.run(py, &encoder.0, threads, |source, _| {
            Ok(self.0.sums(&mut Expanded::new(source, encoder.0.task()))?)
        })?;
        Ok(Sums(sums))
    }

    fn scatter<'py>(
        &self,
        encoder: &Encoder,
        rows: Rows<'py>,
        centre: PyReadonlyArray1<'py, f64>,
        weights: Array<'py>,
        threads: usize,
    ) -> Result<NewArray<'py>> {
        let (py, centre, weights) = (centre.py(), centre.as_slice()?, view(&weights)?);
        let (sum, _) = rows.run(py, &encoder.0, threads, |source, _| {
            let rows = &mut Expanded::new(source, encoder.0.task());
            Ok(self.0.scatter(rows, centre, weights)?)
        })?;
        give(py, sum)
    }

    /// Solves from the sums of all rows. A wide ensemble calls `scatter` once in each iteration.
    fn finish(
        &self,
        py: Python<'_>,
        pilot: &Model,
        sums: &Sums,
        n_rows: usize,
        scatter: Py<PyAny>,
        threads: usize,
    ) -> Result<Model> {
        let scatter = |centre: &[f64], weights: MatrixView<'_>| {
            call(&scatter, centre, weights).map_err(SourceError::from)
        };
        run(py, threads, |observer| {
            let predictor = self.0.finish(sums.0.clone(), scatter, observer)?;
            Ok(Model(pilot.0.completed(predictor, n_rows)?))
        })
    }
}
