//! The rows of a fit, which come as records or as plain numbers and are read as either.

use std::ops::ControlFlow;

use linalg_core::{Block, Matrix, RowSource, SourceError};
use records::{RecordSource, Records, Schema};

use super::Task;
use super::rows::Rows;
use crate::Result;

/// Cells that are converted at once. The allocator returns larger blocks to the system after each use.
pub(crate) const STREAM_CELLS: usize = 1 << 20;

/// A row whose weight has faded to this share is left out.
const FORGOTTEN: f64 = 1e-3;

/// The rows of about [`STREAM_CELLS`], or more if they are so wide that products would slow down.
/// A power of two divides into whole tiles.
pub(crate) fn block_rows(cells: usize) -> usize {
    1 << (STREAM_CELLS / cells.max(1)).clamp(16, 8192).ilog2()
}

/// The class of a row, whose targets are its position or a 0/1 column for each class.
pub(crate) fn class_of(records: &Records, row: usize, n_classes: usize) -> usize {
    match records.targets.row(row) {
        &[position] if n_classes > 1 => position as usize,
        columns => elm::largest(columns),
    }
}

/// The targets with a column for each output.
pub(crate) fn outputs(records: &Records, task: Task, n_outputs: usize) -> Matrix {
    if task == Task::Regress || (records.targets.n_cols() == n_outputs && n_outputs > 1) {
        return records.targets.clone();
    }
    let mut y = Matrix::zeros(records.n_rows(), n_outputs);
    (0..y.n_rows()).for_each(|i| y[(i, class_of(records, i, n_outputs))] = 1.0);
    y
}

/// Records as plain numbers.
pub(crate) fn expand(schema: &Schema, records: &Records, task: Task, n_outputs: usize) -> Rows {
    Rows {
        x: schema.expand(records),
        y: outputs(records, task, n_outputs),
        weights: (0..records.n_rows()).map(|i| records.weight(i)).collect(),
    }
}

/// Records as a source of plain numbers. A row that lacks a target has no weight.
pub struct Expanded<'a> {
    source: &'a mut dyn RecordSource,
    task: Task,
    /// The positions of the targets that it gives, unless those are all.
    targets: Option<&'a [usize]>,
    n_incomplete: usize,
    /// Each row multiplies the weights of those before it by this.
    forget: f64,
}

impl std::fmt::Debug for Expanded<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Expanded").finish_non_exhaustive()
    }
}

impl<'a> Expanded<'a> {
    /// The inputs and outputs that the records of `source` stand for.
    pub fn new(source: &'a mut dyn RecordSource, task: Task) -> Self {
        Self {
            source,
            task,
            targets: None,
            n_incomplete: 0,
            forget: 1.0,
        }
    }

    pub(crate) fn of_targets(self, targets: &'a [usize]) -> Self {
        Self {
            targets: Some(targets),
            ..self
        }
    }

    pub(crate) fn fading(self, forget: f64) -> Self {
        Self { forget, ..self }
    }

    /// The rows of the last pass that lacked a target.
    pub fn n_incomplete(&self) -> usize {
        self.n_incomplete
    }

    fn read_records(
        &mut self,
        visit: &mut dyn FnMut(&Records) -> ControlFlow<()>,
    ) -> Result<(), SourceError> {
        self.n_incomplete = 0;
        let mut age = self.source.n_rows() as f64;
        self.source.read(&mut |records| {
            let are_known = !records.targets.as_slice().iter().any(|y| y.is_nan());
            if self.targets.is_none() && are_known && self.forget == 1.0 {
                return visit(records);
            }
            let mut known = records.clone();
            if let Some(set) = self.targets {
                known.targets = Matrix::from_fn(known.n_rows(), set.len(), |i, j| {
                    records.targets[(i, set[j])]
                });
            }
            known.weights.resize(known.n_rows(), 1.0);
            for (i, weight) in known.weights.iter_mut().enumerate() {
                age -= 1.0;
                *weight *= Some(self.forget.powf(age))
                    .filter(|&it| it > FORGOTTEN)
                    .unwrap_or(0.0);
                if known.targets.row(i).iter().any(|y| y.is_nan()) {
                    known.targets.row_mut(i).fill(0.0);
                    *weight = 0.0;
                    self.n_incomplete += 1;
                }
            }
            visit(&known)
        })
    }
}

impl RowSource for Expanded<'_> {
    fn n_rows(&self) -> usize {
        self.source.n_rows()
    }

    fn n_inputs(&self) -> usize {
        self.source.schema().n_inputs()
    }

    fn n_outputs(&self) -> usize {
        self.targets.map_or(self.source.n_outputs(), <[usize]>::len)
    }

    fn read(
        &mut self,
        visit: &mut dyn FnMut(Block<'_>) -> ControlFlow<()>,
    ) -> Result<(), SourceError> {
        let (schema, n_outputs, task) = (self.source.schema().clone(), self.n_outputs(), self.task);
        let step = block_rows(schema.n_inputs() + n_outputs);
        let n_inputs = schema.n_inputs();
        let mut send = |pieces: &mut Vec<Records>| -> Result<_> {
            let places = (pieces.iter()).flat_map(|it| (0..it.n_rows()).map(move |i| (it, i)));
            let places = Vec::from_iter(places);
            let mut rows = Rows {
                x: Matrix::from_each_row(places.len(), n_inputs, |at, out| {
                    schema.expand_row(places[at].0, places[at].1, out);
                }),
                y: Matrix::zeros(0, n_outputs),
                weights: places.iter().map(|(it, i)| it.weight(*i)).collect(),
            };
            for piece in pieces.drain(..) {
                rows.y
                    .append_rows(outputs(&piece, task, n_outputs).view())?;
            }
            Ok(visit(rows.block()?))
        };
        let (mut pending, mut outcome) = (Vec::new(), Ok(ControlFlow::Continue(())));
        // Blocks are cut by the shape alone, so that the sums do not depend on where the rows came from.
        let mut n_pending = 0;
        let mut take = |records: &Records| -> Result<_> {
            let mut start = 0;
            while start < records.n_rows() {
                let end = records.n_rows().min(start + step - n_pending);
                pending.push(records.select(&Vec::from_iter(start..end)));
                (n_pending, start) = ((n_pending + end - start) % step, end);
                if n_pending == 0 && send(&mut pending)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        };
        self.read_records(&mut |records| {
            outcome = take(records);
            *outcome.as_ref().unwrap_or(&ControlFlow::Break(()))
        })?;
        if outcome?.is_continue() && !pending.is_empty() {
            let _ = send(&mut pending)?;
        }
        Ok(())
    }
}

pub(crate) enum Source<'a> {
    Records(Expanded<'a>),
    Plain(&'a mut dyn RowSource),
}

impl Source<'_> {
    pub(crate) fn schema(&self) -> Schema {
        match self {
            Self::Records(expanded) => expanded.source.schema().clone(),
            Self::Plain(source) => Schema::plain(source.n_inputs()),
        }
    }

    /// Whether the rows have exposures, and whether offsets, by a look at the first.
    pub(crate) fn known_parts(&mut self) -> Result<[bool; 2]> {
        let mut found = [false; 2];
        if let Self::Records(expanded) = self {
            let look = expanded.source.read(&mut |records| {
                found = [&records.exposures, &records.offsets].map(|it| !it.is_empty());
                ControlFlow::Break(())
            });
            look.map_err(linalg_core::Error::Source)?;
        }
        Ok(found)
    }

    pub(crate) fn n_incomplete(&self) -> usize {
        match self {
            Self::Records(expanded) => expanded.n_incomplete,
            Self::Plain(_) => 0,
        }
    }

    /// The source as plain numbers.
    pub(crate) fn rows(&mut self) -> &mut dyn RowSource {
        match self {
            Self::Records(expanded) => expanded,
            Self::Plain(source) => *source,
        }
    }

    /// One pass over the records, each piece with the position of its first row.
    pub(crate) fn each(
        &mut self,
        mut visit: impl FnMut(usize, &Records) -> Result<()>,
    ) -> Result<()> {
        let mut start = 0;
        let mut visit = |records: &Records| {
            start += records.n_rows();
            visit(start - records.n_rows(), records)
        };
        match self {
            Self::Records(expanded) => {
                let mut outcome = Ok(());
                let read = expanded.read_records(&mut |records| {
                    outcome = visit(records);
                    if outcome.is_ok() {
                        ControlFlow::Continue(())
                    } else {
                        ControlFlow::Break(())
                    }
                });
                read.map_err(linalg_core::Error::Source)?;
                outcome
            }
            Self::Plain(source) => {
                let step = block_rows(source.n_inputs() + source.n_outputs());
                source.try_for_each(|block| {
                    block.chunks(step).try_for_each(|block| {
                        visit(&Records {
                            targets: block.y().to_matrix(),
                            weights: (0..block.n_rows()).map(|i| block.weight(i)).collect(),
                            ..Records::new(block.x().to_matrix())
                        })
                    })
                })
            }
        }
    }
}
