//! Rows to learn from, as a source of records.

use std::ops::ControlFlow;

use ferrelm::front::{Arrivals, Resumption};
use ferrelm::linalg_core::SourceError;
use ferrelm::table::advice::Notice;
use ferrelm::table::group_hash;
use ferrelm::table::records::{InMemory, RecordSource, Records, Schema};
use ferrelm::table::{Encoder, Note};
use ferrelm::{MatrixView, Model, Observer};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::arrays::{Array, view};
use crate::error::{Result, invalid, terms};
use crate::frame::{Frame, Texts};
use crate::threads::run;

/// The values in a batch, as for a table.
const BATCH_CELLS: usize = 1 << 19;

#[derive(FromPyObject)]
enum Cells<'py> {
    /// Finite inputs, and the targets or each row's class.
    Plain(Array<'py>, Array<'py>),
    Frame(Bound<'py, Frame>),
}

type Column<'py> = Option<PyReadonlyArray1<'py, f64>>;

/// The cells, and the weights, groups and times that are not among them.
#[derive(FromPyObject)]
pub(crate) struct Rows<'py>(Cells<'py>, Column<'py>, Option<Texts<'py>>, Column<'py>);

fn slice<'a>(column: &'a Column<'_>) -> Result<&'a [f64]> {
    Ok(column.as_ref().map_or(Ok(&[][..]), |it| it.as_slice())?)
}

impl Rows<'_> {
    /// A frame's profile does this for a frame.
    pub(crate) fn check_not_negative(&self) -> Result<()> {
        let Cells::Plain(_, y) = &self.0 else {
            return Ok(());
        };
        let y = view(y)?;
        match (0..y.n_rows()).find(|&row| y.row(row).any(|value| value < 0.0)) {
            Some(row) => Err(invalid(format!(
                "y, row {}: a count or an amount cannot be negative; correct it, or pass loss=\"squared\"",
                row + 1
            ))
            .into()),
            None => Ok(()),
        }
    }

    /// What a frame brings that the model has not had. It is read by the model's markers of a missing value.
    pub(crate) fn arrivals(
        &self,
        py: Python<'_>,
        model: &Model,
        how: Resumption,
    ) -> Result<Option<Arrivals>> {
        let Cells::Frame(frame) = &self.0 else {
            return Ok(None);
        };
        let frame = frame.get();
        py.detach(|| frame.lend(|table| {
            table.read_like(model.layout());
            // No row can be dropped here, since its weight lies beside it.
            match frame.n_rows - model.encoder().positions_with_target(table)?.len() {
                0 => Ok(Some(model.arrivals(table, how)?)),
                rows => Err(invalid(format!("y has a value that the model takes as missing in {rows} of its rows: leave them out")).into()),
            }
        }))
    }

    /// Their one row, if that is all there is and it needs no encoding.
    pub(crate) fn lone_row(&self, encoder: &Encoder) -> Result<Option<InMemory>> {
        let Cells::Plain(x, y) = &self.0 else {
            return Ok(None);
        };
        let (x, y) = (view(x)?, view(y)?);
        if x.n_rows() != 1 || y.n_cols() != encoder.targets().len() {
            return Ok(None);
        }
        Ok(Some(InMemory {
            schema: encoder.schema().clone(),
            records: Records {
                targets: y.to_matrix(),
                weights: slice(&self.1)?.into(),
                ..Records::new(x.to_matrix())
            },
            n_outputs: encoder.n_outputs(),
        }))
    }

    /// Lends the rows to `work`, which is [`run`] on `threads` threads. With its result come notes on
    /// what the encoder did not expect.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        encoder: &Encoder,
        threads: usize,
        work: impl FnOnce(&mut dyn RecordSource, &dyn Observer) -> Result<T> + Send,
    ) -> Result<(T, Vec<String>)> {
        let (weights, times, mut groups) = (slice(&self.1)?, slice(&self.3)?, Vec::new());
        if let Some(Texts(_, codes, names)) = &self.2 {
            let hashes: Vec<u64> = names.iter().map(|name| group_hash(name)).collect();
            groups.extend(codes.as_array().iter().map(|&code| hashes[code as usize]));
        }
        let lend = |source: &mut dyn RecordSource, observer: &dyn Observer| {
            let partners = &mut WithPartners {
                source,
                weights,
                groups: &groups,
                times,
            };
            work(partners, observer)
        };
        match &self.0 {
            Cells::Plain(x, y) => {
                let mut source = Plain {
                    encoder,
                    x: view(x)?,
                    y: view(y)?,
                };
                let width = encoder.targets().len();
                if source.y.n_cols() != width {
                    let found = source.y.n_cols();
                    return Err(invalid(format!(
                        "y has {found} targets, and the model has {width}"
                    ))
                    .into());
                }
                run(py, threads, |observer| {
                    Ok((lend(&mut source, observer)?, Vec::new()))
                })
            }
            Cells::Frame(frame) => {
                let frame = frame.get();
                run(py, threads, |observer| {
                    let mut table = frame.take()?;
                    let mut source = encoder.records(&mut table, frame.n_rows)?;
                    let outcome = lend(&mut source, observer)?;
                    let mut notes = source.binding().notes();
                    notes.retain(|note| *note != Note::ByPosition);
                    Ok((outcome, notes.iter().map(|it| it.worded(&terms)).collect()))
                })
            }
        }
    }
}

/// Arrays that are read in place, a batch at a time.
struct Plain<'a> {
    encoder: &'a Encoder,
    x: MatrixView<'a>,
    y: MatrixView<'a>,
}

type Visit<'a> = &'a mut dyn FnMut(&Records) -> ControlFlow<()>;

impl RecordSource for Plain<'_> {
    fn schema(&self) -> &Schema {
        self.encoder.schema()
    }

    fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    fn n_outputs(&self) -> usize {
        self.encoder.n_outputs()
    }

    fn read(&mut self, visit: Visit<'_>) -> std::result::Result<(), SourceError> {
        let length = (BATCH_CELLS / (self.x.n_cols() + self.y.n_cols())).clamp(16, 8192);
        let _ = (0..self.n_rows()).step_by(length).try_for_each(|start| {
            let rows = start..self.n_rows().min(start + length);
            visit(&Records {
                targets: self.y.rows(rows.clone()).to_matrix(),
                ..Records::new(self.x.rows(rows).to_matrix())
            })
        });
        Ok(())
    }
}

/// A source with those of these that are not empty in place of its own.
struct WithPartners<'a> {
    source: &'a mut dyn RecordSource,
    weights: &'a [f64],
    groups: &'a [u64],
    times: &'a [f64],
}

impl RecordSource for WithPartners<'_> {
    fn schema(&self) -> &Schema {
        self.source.schema()
    }

    fn n_rows(&self) -> usize {
        self.source.n_rows()
    }

    fn n_outputs(&self) -> usize {
        self.source.n_outputs()
    }

    fn read(&mut self, visit: Visit<'_>) -> std::result::Result<(), SourceError> {
        if self.weights.is_empty() && self.groups.is_empty() && self.times.is_empty() {
            return self.source.read(visit);
        }
        let mut start = 0;
        self.source.read(&mut |records| {
            let (rows, mut records) = (start..start + records.n_rows(), records.clone());
            start = rows.end;
            records.weights = self
                .weights
                .get(rows.clone())
                .map_or(records.weights, Vec::from);
            records.groups = self
                .groups
                .get(rows.clone())
                .map_or(records.groups, Vec::from);
            records.times = self.times.get(rows).map_or(records.times, Vec::from);
            visit(&records)
        })
    }
}
