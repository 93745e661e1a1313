//! A fit in parts, for rows that lie on other machines.

use ferrelm::linalg_core::SourceError;
use ferrelm::{Matrix, MatrixView, learn};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Array, NewArray, Rows, give, view};
use crate::encoder::Encoder;
use crate::error::{Result, invalid};
use crate::model::Model;
use crate::options;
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

    /// Makes every choice on `sample`, for a fit on `n_rows` rows.
    #[staticmethod]
    fn choose(
        options: &Bound<'_, PyDict>,
        encoder: &Encoder,
        sample: Rows<'_>,
        n_rows: usize,
        threads: usize,
    ) -> Result<Self> {
        let params = options::learner(options)?;
        sample.run(threads, |block, observer| {
            Ok(Self(params.plan(
                encoder.0.task(),
                block,
                n_rows,
                observer,
            )?))
        })
    }

    fn fit(&self, encoder: &Encoder, rows: Rows<'_>, threads: usize) -> Result<Model> {
        rows.run(threads, |block, observer| {
            Model::assemble(&encoder.0, self.0.fit(block, observer)?, block.n_rows())
        })
    }

    fn sums(&self, rows: Rows<'_>, threads: usize) -> Result<Sums> {
        rows.run(threads, |block, _| Ok(Sums(self.0.sums(block)?)))
    }

    fn scatter<'py>(
        &self,
        py: Python<'py>,
        rows: Rows<'py>,
        centre: PyReadonlyArray1<'py, f64>,
        weights: Array<'py>,
        threads: usize,
    ) -> Result<NewArray<'py>> {
        let (centre, weights) = (centre.as_slice()?, view(&weights)?);
        give(
            py,
            rows.run(threads, |block, _| {
                Ok(self.0.scatter(block, centre, weights)?)
            })?,
        )
    }

    /// Solves from the sums of all rows. A wide ensemble calls `scatter` once in each iteration.
    fn finish(
        &self,
        py: Python<'_>,
        encoder: &Encoder,
        sums: &Sums,
        n_rows: usize,
        scatter: Py<PyAny>,
        threads: usize,
    ) -> Result<Model> {
        let scatter = |centre: &[f64], weights: MatrixView<'_>| {
            call(&scatter, centre, weights).map_err(SourceError::from)
        };
        run(py, threads, |observer| {
            Model::assemble(
                &encoder.0,
                self.0.finish(sums.0.clone(), scatter, observer)?,
                n_rows,
            )
        })
    }
}
