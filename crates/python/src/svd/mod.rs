//! The SVD of a cross-covariance.

mod options;

use std::path::PathBuf;

use ferrelm::csvd::{CrossSvd, Gaps, Method};
use ferrelm::svd::{self, Missing, Note, Side, explain};
use ferrelm::table::advice::Notice;
use ferrelm::{Matrix, ModelFile};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::arrays::{Array, NewArray, give, in_pieces, view};
use crate::error::{Result, invalid, terms};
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
        let analysis = options::analysis(options)?;
        run(options.py(), 1, |_| {
            Ok(Self(analysis.start(x_cols, y_cols).map_err(explain)?))
        })
    }

    #[staticmethod]
    fn refuse_row_names(names: [Vec<String>; 2], x: Array<'_>, y: Array<'_>) -> Result<()> {
        let names = names.each_ref().map(|side| &side[..]);
        Ok(svd::refuse_row_names(names, [view(&x)?, view(&y)?])?)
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
                |rows| {
                    Ok(state
                        .update(x.rows(rows.clone()), y.rows(rows))
                        .map_err(explain)?)
                },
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
                .try_for_each(|part| total.merge(&part.get().0))
                .map_err(explain)?;
            Ok(Self(total))
        })
    }

    /// With an `earlier` model, the modes keep its signs.
    fn solve(
        &self,
        py: Python<'_>,
        names: [Vec<String>; 2],
        earlier: Option<Py<SvdModel>>,
        threads: usize,
    ) -> Result<SvdModel> {
        let [x_names, y_names] = names;
        run(py, threads, |_| {
            let mut model = svd::SvdModel::new(self.0.clone(), x_names, y_names)?;
            earlier
                .iter()
                .for_each(|earlier| model.align_with(earlier.get().0.triplets()));
            Ok(SvdModel(model))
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

    fn save(&self, py: Python<'_>, path: PathBuf, dims: [Vec<String>; 2]) -> Result<()> {
        Ok(py.detach(|| self.0.clone().with_dimensions(dims).save(path))?)
    }

    #[staticmethod]
    fn fit(
        options: &Bound<'_, PyDict>,
        x: Array<'_>,
        y: Array<'_>,
        times: (Vec<f64>, Vec<String>),
        names: [Vec<String>; 2],
        threads: usize,
    ) -> Result<Self> {
        let (analysis, rows) = (options::analysis(options)?, [view(&x)?, view(&y)?]);
        run(options.py(), threads, |observer| {
            Ok(Self(svd::SvdModel::of_matrices(
                &analysis,
                rows,
                (&times.0, &times.1),
                names,
                observer,
            )?))
        })
    }

    fn state(&self, keep_fill_values: bool) -> SvdState {
        let mut state = self.0.state().clone();
        if keep_fill_values {
            state.keep_fill_values();
        }
        state.set_gaps(if self.drops() {
            Gaps::Drop
        } else {
            Gaps::Error
        });
        SvdState(state)
    }

    /// One side's vectors, and its homogeneous and heterogeneous patterns if they are known.
    fn matrices<'py>(&self, py: Python<'py>, is_y: bool) -> Result<Vec<Option<NewArray<'py>>>> {
        let found = self.0.triplets();
        let matrices = match is_y {
            false => [
                Some(found.left()),
                found.x_homogeneous(),
                found.x_heterogeneous(),
            ],
            true => [
                Some(found.right()),
                found.y_homogeneous(),
                found.y_heterogeneous(),
            ],
        };
        let give =
            |matrix: Option<&Matrix>| matrix.map(|matrix| give(py, matrix.clone())).transpose();
        matrices.into_iter().map(give).collect()
    }

    /// The scores of "x" or of "y", or else the y that goes with rows of x.
    fn apply<'py>(
        &self,
        py: Python<'py>,
        what: &str,
        rows: Array<'py>,
        positions: Option<PyReadonlyArray1<'py, i64>>,
        threads: usize,
    ) -> Result<NewArray<'py>> {
        let (triplets, rows, mut outputs) = (self.0.triplets(), view(&rows)?, Matrix::default());
        let positions = positions.as_ref().map(|all| all.as_slice()).transpose()?;
        let row_flops = 2 * rows.n_cols() * triplets.values().len();
        run(py, threads, |observer| {
            in_pieces(rows, row_flops, observer, |range| {
                let position = |i: usize| {
                    self.0.position(
                        positions
                            .and_then(|all| all.get(range.start + i).copied())
                            .unwrap_or(0),
                    )
                };
                let piece = rows.rows(range.clone());
                let piece = match what {
                    "x" | "y" => {
                        triplets.scores(usize::from(what == "y"), piece, &position, self.drops())
                    }
                    _ => triplets.predictions(piece, &position, self.drops()),
                };
                match range.start {
                    0 => outputs = piece.map_err(explain)?,
                    _ => outputs.append_rows(piece.map_err(explain)?.view())?,
                }
                Ok(())
            })
        })?;
        give(py, outputs)
    }

    /// All the rest, as JSON. `params` are those of `CrossSVD`.
    fn describe(&self) -> String {
        let (state, triplets, analysis) =
            (self.0.state(), self.0.triplets(), self.0.state().analysis());
        let (settings, options) = (json!(state.settings()), analysis.options());
        let note = |note: &Note| {
            let warning = match note {
                Note::LeftOut { .. }
                | Note::Dropped { .. }
                | Note::Tracked
                | Note::FewModes { .. } => None,
                Note::RankLooksSmall { .. } | Note::RotationUnsettled => Some("convergence"),
                _ => Some("user"),
            };
            (note.worded(&terms), warning)
        };
        json!({
            "params": {
                "n_components": triplets.values().len(), "method": state.method().name(),
                "per_sample": matches!(state.method(), Method::PerSample(_)),
                "center": state.is_centered(), "standardize": state.is_standardized(), "forget": state.forget(),
                "working_rank": settings["rank"], "learning_rate": settings["rate"], "random_state": settings["seed"],
                "missing": self.0.missing(), "keep_fill_values": options.keep_fill_values, "patterns": options.patterns,
                "x_column_weights": options.weights[0], "y_column_weights": options.weights[1],
                "whiten": options.whiten, "pca": options.pca, "rotate": options.rotation,
                "detrend": options.detrend, "period": options.period, "lag": self.0.lag(), "lags": options.lags,
                "permutations": options.permutations, "block": options.block,
            },
            "names": [self.0.names(Side::X), self.0.names(Side::Y)],
            "left_out": [triplets.x_left_out(), triplets.y_left_out()],
            "dims": self.0.dimensions(),
"has_baseline": options.baseline().is_some(),
            "rows": triplets.n_rows(),
            "positions": self.0.n_positions(),
            "route": triplets.route(),
            "values": triplets.values(),
            "fractions": triplets.squared_covariance_fractions(),
            "correlations": triplets.score_correlations(),
            "p_values": triplets.p_values(),
            "block": triplets.block(),
            "lags": triplets.lags(),
            "means": [triplets.x_mean(), triplets.y_mean()],
            "scales": [triplets.x_scale(), triplets.y_scale()],
            "notes": self.0.notes().iter().map(note).collect::<Vec<_>>(),
        })
        .to_string()
    }
}

impl SvdModel {
    fn drops(&self) -> bool {
        self.0.missing() == Missing::Drop
    }
}
