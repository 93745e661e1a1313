//! The SVD of a cross-covariance.

use std::path::PathBuf;

use ferrelm::ModelFile;
use ferrelm::csvd::CrossSvd;
use ferrelm::svd::{self, Side};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::arrays::{Array, NewArray, give, in_pieces, map_rows, view};
use crate::error::{Result, invalid};
use crate::options;
use crate::threads::run;

/// The rows so far. Each method gives a new state, so an error or Ctrl-C leaves the old one whole.
#[pyclass(frozen, module = "ferrelm._native")]
pub(crate) struct SvdState(CrossSvd);

#[pymethods]
impl SvdState {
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

    #[staticmethod]
    fn start(options: &Bound<'_, PyDict>, x_cols: usize, y_cols: usize) -> Result<Self> {
        let params = options::svd(options)?;
        run(options.py(), 1, |_| Ok(Self(params.start(x_cols, y_cols)?)))
    }

    fn updated(&self, py: Python<'_>, x: Array<'_>, y: Array<'_>, threads: usize) -> Result<Self> {
        let (x, y) = (view(&x)?, view(&y)?);
        ferrelm::linalg_core::Error::check_size("rows of y", x.n_rows(), y.n_rows())?;
        run(py, threads, |observer| {
            let mut state = self.0.clone();
            in_pieces(
                x,
                2 * (x.n_cols() + 8) * (y.n_cols() + 8),
                observer,
                |rows| Ok(state.update(x.rows(rows.clone()), y.rows(rows))?),
            )?;
            Ok(Self(state))
        })
    }

    /// The state of the rows of all `parts`, in order.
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

    fn solve(
        &self,
        py: Python<'_>,
        x_names: Vec<String>,
        y_names: Vec<String>,
        threads: usize,
    ) -> Result<SvdModel> {
        run(py, threads, |_| {
            Ok(SvdModel(svd::SvdModel::new(
                self.0.clone(),
                x_names,
                y_names,
            )?))
        })
    }
}

/// The triplets, with their state and their columns' names.
#[pyclass(frozen, module = "ferrelm._native")]
pub(crate) struct SvdModel(pub(crate) svd::SvdModel);

#[pymethods]
impl SvdModel {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> Result<Self> {
        run(py, 1, |_| {
            Ok(Self(svd::SvdModel::try_from(&ModelFile::read(
                "the model",
                bytes,
            )?)?))
        })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> Result<(Vec<u8>,)> {
        Ok((py.detach(|| self.0.to_bytes())?,))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| self.0.save(path))?)
    }

    #[getter]
    fn state(&self) -> SvdState {
        SvdState(self.0.state().clone())
    }

    /// The left vectors and the right ones, a column for each mode.
    fn vectors<'py>(&self, py: Python<'py>) -> Result<(NewArray<'py>, NewArray<'py>)> {
        Ok((
            give(py, self.0.triplets().left().clone())?,
            give(py, self.0.triplets().right().clone())?,
        ))
    }

    fn transform<'py>(
        &self,
        py: Python<'py>,
        rows: Array<'py>,
        is_y: bool,
        threads: usize,
    ) -> Result<NewArray<'py>> {
        let (triplets, rows) = (self.0.triplets(), view(&rows)?);
        map_rows(
            py,
            rows,
            2 * rows.n_cols() * triplets.values().len(),
            threads,
            |piece| {
                Ok(if is_y {
                    triplets.transform_y(piece)
                } else {
                    triplets.transform_x(piece)
                }?)
            },
        )
    }

    /// All the rest, as JSON.
    fn describe(&self) -> String {
        let triplets = self.0.triplets();
        json!({
            "params": self.0.state().settings(),
            "names": [self.0.names(Side::X), self.0.names(Side::Y)],
            "lag": self.0.lag(),
            "rows": triplets.n_rows(),
            "route": triplets.route(),
            "values": triplets.values(),
            "fractions": triplets.squared_covariance_fractions(),
            "rank_looks_small": triplets.rank_looks_small(),
            "means": [triplets.x_mean(), triplets.y_mean()],
            "scales": [triplets.x_scale(), triplets.y_scale()],
        })
        .to_string()
    }
}
