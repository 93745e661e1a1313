//! Columns to inputs, by the encoder that the command line uses.

use ferrelm::Matrix;
use ferrelm::table::{self, ColumnOptions, Frame, FrameBuilder, Kind, Profile, Role, Task};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::{Array, NewArray, give, view};
use crate::error::{Result, terms};
use crate::threads::run;
use ferrelm::table::advice::Notice;

#[derive(FromPyObject)]
enum Values<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    /// Each row's position among the texts (-1 if it is missing), the texts, and whether they are categories.
    Texts(PyReadonlyArray1<'py, isize>, Vec<String>, bool),
}

/// Rows that are not encoded yet. NaN is a missing number.
#[derive(FromPyObject)]
enum Cells<'py> {
    Array(Array<'py>),
    Columns(Vec<(String, Values<'py>)>),
}

/// Copies the columns, with the GIL released for each.
fn builder(py: Python<'_>, columns: &[(String, Values<'_>)]) -> FrameBuilder {
    columns
        .iter()
        .fold(Frame::builder(), |frame, (name, values)| match values {
            Values::Numbers(numbers) => {
                let numbers = numbers.as_array();
                py.detach(|| frame.numbers(name, numbers.iter().copied()))
            }
            Values::Texts(codes, texts, are_categories) => {
                let codes = codes.as_array();
                let cells = codes
                    .iter()
                    .map(|&code| texts.get(usize::try_from(code).ok()?));
                py.detach(|| {
                    if *are_categories {
                        frame.categories(name, cells)
                    } else {
                        frame.texts(name, cells)
                    }
                })
            }
        })
}

/// How columns become inputs, and what the targets are called.
#[pyclass(frozen, module = "ferrelm._native")]
pub(crate) struct Encoder(pub(crate) table::Encoder);

#[pymethods]
impl Encoder {
    #[new]
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self(rmp_serde::from_slice(bytes)?))
    }

    fn __getnewargs__(&self) -> Result<(Vec<u8>,)> {
        Ok((rmp_serde::to_vec_named(&self.0)?,))
    }

    /// For numbers that are inputs as they are. `names` are those of the inputs and then the targets.
    #[staticmethod]
    fn identity(
        means: Vec<f64>,
        names: Option<Vec<String>>,
        n_targets: usize,
        labels: Option<Vec<String>>,
    ) -> Result<Self> {
        let encoder = table::Encoder::identity(&means, n_targets, labels)?;
        Ok(Self(match names {
            Some(names) => encoder.with_names(names)?,
            None => encoder,
        }))
    }

    /// Decides what each column is, and says what the user should know. Numbers are always kept.
    #[staticmethod]
    fn profile(
        py: Python<'_>,
        cells: Cells<'_>,
        n_rows: usize,
        targets: Vec<String>,
        labels: Option<Vec<String>>,
        threads: usize,
    ) -> Result<(Self, Vec<String>)> {
        // A profile wants targets in its table. Their values decide nothing here, so they are stand-ins.
        let stand_in = |row: usize| (row % 2) as f64;
        let options = ColumnOptions::new().task(if labels.is_some() {
            Task::Classify
        } else {
            Task::Regress
        });
        let (frame, options) = match &cells {
            Cells::Array(x) => {
                let (x, positions) = (view(x)?, |cols: std::ops::Range<usize>| {
                    cols.map(|col| (col + 1).to_string())
                });
                let (width, whole) = (x.n_cols(), x.n_cols() + targets.len());
                let frame = run(py, 1, |_| {
                    let mut rows = Matrix::from_fn(n_rows, whole, |row, _| stand_in(row));
                    rows.view_mut().cols(0..width).copy_from(x)?;
                    Ok(Frame::from_matrix(&rows)?)
                })?;
                (
                    frame,
                    options
                        .numeric(positions(0..width))
                        .targets(positions(width..whole)),
                )
            }
            Cells::Columns(columns) => {
                let named = |test: fn(&Values<'_>) -> bool| {
                    columns
                        .iter()
                        .filter(move |column| test(&column.1))
                        .map(|column| &column.0)
                };
                let options = options.numeric(named(|values| matches!(values, Values::Numbers(_))));
                let options =
                    options.categorical(named(|values| matches!(values, Values::Texts(.., true))));
                let frame = targets.iter().fold(builder(py, columns), |frame, name| {
                    frame.numbers(name, (0..n_rows).map(stand_in))
                });
                (py.detach(|| frame.build())?, options.targets(&targets))
            }
        };
        run(py, threads, |_| {
            let profile = Profile::new(&mut frame.into(), &options)?;
            let encoder = match labels {
                Some(labels) => profile.encoder()?.with_labels(labels)?,
                None => profile.encoder()?,
            };
            Ok((
                Self(encoder),
                profile
                    .typed_notes()
                    .iter()
                    .map(|note| note.worded(&terms))
                    .collect(),
            ))
        })
    }

    /// The inputs, and what the user should know, such as that some categories were new.
    fn encode<'py>(
        &self,
        py: Python<'py>,
        cells: Cells<'py>,
    ) -> Result<(NewArray<'py>, Vec<String>)> {
        let frame = match &cells {
            Cells::Array(x) => {
                let x = view(x)?;
                py.detach(|| Frame::from_matrix(x))
            }
            Cells::Columns(columns) => {
                let frame = builder(py, columns);
                py.detach(|| frame.build())
            }
        }?;
        let mut binding = self.0.bind(frame.header())?;
        let x = py.detach(|| binding.encode(&frame, 0..frame.n_rows()))?;
        Ok((give(py, x)?, binding.notes()))
    }

    /// Whether finite numbers need no encoding.
    #[getter]
    fn is_identity(&self) -> bool {
        let mut columns = self
            .0
            .columns()
            .iter()
            .filter(|column| column.role() != Role::Target);
        columns.all(|column| {
            column.n_inputs() == 1 && column.levels().is_empty() && column.kind() != Kind::Date
        })
    }

    #[getter]
    fn has_names(&self) -> bool {
        self.0.has_names()
    }

    /// Each column that is not a target: its name, whether it is an input, and whether of categories.
    #[getter]
    fn columns(&self) -> Vec<(&str, bool, bool)> {
        let columns = self
            .0
            .columns()
            .iter()
            .filter(|column| !matches!(column.role(), Role::Target | Role::Weight));
        columns
            .map(|column| {
                (
                    column.name(),
                    column.role() == Role::Input,
                    !column.levels().is_empty(),
                )
            })
            .collect()
    }

    #[getter]
    fn labels(&self) -> Vec<String> {
        self.0.labels().to_vec()
    }

    #[getter]
    fn n_outputs(&self) -> usize {
        self.0.n_outputs()
    }
}
