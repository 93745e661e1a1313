//! Columns from Python, as the table that the command line would have read.

use std::sync::{Mutex, PoisonError};

use ferrelm::table::{self, FrameBuilder, Table};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::error::{Result, invalid};

/// A kind, each row's position among the texts (-1 if it is missing), and the texts.
#[derive(FromPyObject)]
pub(crate) struct Texts<'py>(
    pub(crate) String,
    pub(crate) PyReadonlyArray1<'py, isize>,
    pub(crate) Vec<String>,
);

#[derive(FromPyObject)]
enum Values<'py> {
    /// A kind, and numbers in which NaN is missing.
    Numbers(String, PyReadonlyArray1<'py, f64>),
    Texts(Texts<'py>),
    /// A number of columns, in CSR form.
    Sparse(
        usize,
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, f64>,
    ),
}

/// Copies a column, with the GIL released.
fn add(
    py: Python<'_>,
    frame: FrameBuilder,
    name: &str,
    values: &Values<'_>,
) -> Result<FrameBuilder> {
    Ok(match values {
        Values::Numbers(kind, numbers) => {
            let numbers = numbers.as_array();
            let cells = numbers.iter().copied();
            py.detach(|| match &**kind {
                "booleans" => {
                    frame.booleans(name, cells.map(|it| (!it.is_nan()).then_some(it != 0.0)))
                }
                "durations" => frame.durations(name, cells),
                _ => frame.numbers(name, cells),
            })
        }
        Values::Texts(Texts(kind, codes, texts)) => {
            let codes = codes.as_array();
            let cells = (codes.iter()).map(|&code| texts.get(usize::try_from(code).ok()?));
            py.detach(|| match &**kind {
                "categories" => frame.categories(name, cells),
                "ordered" => frame.ordered(name, texts, cells),
                "strings" => frame.strings(name, cells),
                _ => frame.texts(name, cells),
            })
        }
        Values::Sparse(n_cols, ends, positions, values) => {
            let (ends, positions, values) =
                (ends.as_slice()?, positions.as_slice()?, values.as_slice()?);
            py.detach(|| frame.sparse(*n_cols, ends.into(), positions.into(), values.into()))
        }
    })
}

/// Rows that are not encoded yet.
#[pyclass(frozen, module = "ferrelm._native")]
pub(crate) struct Frame {
    table: Mutex<Option<Table>>,
    pub(crate) n_rows: usize,
}

#[pymethods]
impl Frame {
    #[new]
    fn new(py: Python<'_>, columns: Vec<(String, Values<'_>)>) -> Result<Self> {
        let mut builder = table::Frame::builder();
        for (name, values) in &columns {
            builder = add(py, builder, name, values)?;
        }
        let frame = py.detach(|| builder.build())?;
        Ok(Self {
            n_rows: frame.n_rows(),
            table: Mutex::new(Some(frame.into())),
        })
    }
}

impl Frame {
    /// The rows, for their last use.
    pub(crate) fn take(&self) -> Result<Table> {
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(table
            .take()
            .ok_or_else(|| invalid("the frame is used up"))?)
    }

    pub(crate) fn lend<T>(&self, work: impl FnOnce(&mut Table) -> Result<T>) -> Result<T> {
        let mut table = self.take()?;
        let outcome = work(&mut table);
        *self.table.lock().unwrap_or_else(PoisonError::into_inner) = Some(table);
        outcome
    }
}
