//! A table as a source of compact records, for training.

use std::ops::ControlFlow;

use linalg_core::SourceError;

use super::{Binding, Clock, Encoder, batch::Batch, roles};
use crate::{
    Error, Frame, Result, Role, Table, Task,
    error::changed,
    records::{RecordSource, Records, Schema},
};

/// Values, or sparse entries, in a batch.
const BATCH_CELLS: usize = 1 << 19;

impl Encoder {
    /// The rows of `table` that have a target, of which there are `n_rows`, in the compact form.
    ///
    /// Weights, exposures and offsets are needed if training had them. Groups and times come if they are there.
    pub fn records<'a>(&'a self, table: &'a mut Table, n_rows: usize) -> Result<TableRecords<'a>> {
        let width = self.schema.n_values() + self.stored.targets.len();
        TableRecords::new(self, table, n_rows, (BATCH_CELLS / width).clamp(16, 8192))
    }
}

/// A table as a [`RecordSource`]. Its batches depend on the rows alone, and not on their format.
#[derive(Debug)]
pub struct TableRecords<'a> {
    encoder: &'a Encoder,
    table: &'a mut Table,
    binding: Binding<'a>,
    columns: RoleColumns,
    n_rows: usize,
    batch_rows: usize,
}

/// Indices in the table.
#[derive(Debug)]
struct RoleColumns {
    targets: Vec<usize>,
    weight: Option<usize>,
    known: Vec<(Role, usize)>,
    group: Option<usize>,
    clock: Option<Clock>,
    id: Option<usize>,
}

/// Why a pass ended early.
enum Stop {
    Asked,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl<'a> TableRecords<'a> {
    fn new(
        encoder: &'a Encoder,
        table: &'a mut Table,
        n_rows: usize,
        batch_rows: usize,
    ) -> Result<Self> {
        let binding = encoder.bind_table(table)?;
        let header = table.header();
        let columns = RoleColumns {
            targets: binding.targets(header)?,
            weight: binding.required_for(Role::Weight, header)?,
            known: binding.known(header)?,
            group: encoder
                .with_role(Role::Group)
                .and_then(|col| binding.position(col)),
            id: encoder.id_col().and_then(|col| binding.position(col)),
            clock: encoder.stored.clock.and_then(|clock| {
                Some(Clock {
                    col: binding.position(clock.col)?,
                    order: header.date_order.or(clock.order),
                    ..clock
                })
            }),
        };
        let label = (encoder.task() == Task::Classify).then(|| columns.targets[0]);
        for col in label.into_iter().chain(columns.group) {
            table.keep_spelling(col);
        }
        Ok(Self {
            encoder,
            table,
            binding,
            columns,
            n_rows,
            batch_rows,
        })
    }

    /// The binding, which has the notes on the last pass.
    pub fn binding(&self) -> &Binding<'a> {
        &self.binding
    }

    fn pass(&mut self, visit: &mut dyn FnMut(&Records) -> ControlFlow<()>) -> Result<(), Stop> {
        let Self {
            encoder,
            table,
            binding,
            columns,
            n_rows,
            batch_rows,
        } = self;
        let mut send = |batch: &mut Batch| match visit(&std::mem::take(batch).into_records()) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Stop::Asked),
        };
        let (mut batch, mut seen) = (Batch::default(), 0);
        binding.reset();
        table.try_for_each(|frame| {
            for row in 0..frame.n_rows() {
                if roles::lacks_target(frame, row, &columns.targets, encoder.has_numeric_targets) {
                    continue;
                }
                if seen == *n_rows {
                    return Err(changed(&frame.header().place).into());
                }
                if batch.n_rows == 0 {
                    let rows = (*n_rows - seen).min(*batch_rows);
                    batch.values.reserve_exact(rows * encoder.schema.n_values());
                }
                seen += 1;
                binding.push_inputs(frame, row, &mut batch)?;
                columns.push(encoder, frame, row, &mut batch)?;
                if batch.n_rows == *batch_rows || batch.sparse.n_entries() >= BATCH_CELLS {
                    send(&mut batch)?;
                }
            }
            Ok::<_, Stop>(())
        })?;
        if seen < *n_rows {
            return Err(changed(&table.header().place).into());
        }
        if batch.n_rows > 0 {
            send(&mut batch)?;
        }
        Ok(())
    }
}

impl RoleColumns {
    #[inline]
    fn push(&self, encoder: &Encoder, frame: &Frame, row: usize, batch: &mut Batch) -> Result<()> {
        for &col in &self.targets {
            batch.targets.push(match encoder.task() {
                Task::Classify => {
                    let class = encoder.class_of(&frame.text(row, col));
                    class.ok_or_else(|| changed(&frame.place(row, col)))? as f64
                }
                Task::Regress => frame
                    .number(row, col, || "leave it empty".into())?
                    .unwrap_or(f64::NAN),
            });
        }
        if let Some(col) = self.weight {
            batch.weights.push(frame.weight(row, col)?);
        }
        for &(role, col) in &self.known {
            batch.known(role).push(roles::known(role, frame, row, col)?);
        }
        if let Some(col) = self.group {
            batch.groups.push(roles::group(frame, row, col)?);
        }
        batch
            .ids
            .extend(self.id.map(|col| roles::id(frame, row, col)));
        if let Some(clock) = self.clock {
            batch.times.push(roles::time(frame, row, clock)?);
        }
        Ok(())
    }
}

impl RecordSource for TableRecords<'_> {
    fn schema(&self) -> &Schema {
        self.encoder.schema()
    }

    fn n_rows(&self) -> usize {
        self.n_rows
    }

    fn n_outputs(&self) -> usize {
        self.encoder.n_outputs()
    }

    fn read(
        &mut self,
        visit: &mut dyn FnMut(&Records) -> ControlFlow<()>,
    ) -> Result<(), SourceError> {
        match self.pass(visit) {
            Ok(()) | Err(Stop::Asked) => Ok(()),
            Err(Stop::Failed(error)) => Err(error.into()),
        }
    }
}
