//! A source whose rows are scaled as they pass.

use std::ops::ControlFlow;

use linalg_core::{Block, RowSource, SourceError};

use crate::ending::Ending;
use crate::inputs::{Inputs, View};
use crate::rows::Rows;
use crate::source::STREAM_CELLS;
use crate::{Fences, Result};

pub(crate) struct Scaled<'a> {
    pub source: &'a mut dyn RowSource,
    pub inputs: &'a Inputs,
    pub ending: &'a Ending,
    pub fences: &'a Fences,
}

impl RowSource for Scaled<'_> {
    fn n_rows(&self) -> usize {
        self.source.n_rows()
    }

    fn n_inputs(&self) -> usize {
        self.inputs.width(View::Scaled)
    }

    fn n_outputs(&self) -> usize {
        self.ending.units.len()
    }

    fn read(
        &mut self,
        visit: &mut dyn FnMut(Block<'_>) -> ControlFlow<()>,
    ) -> Result<(), SourceError> {
        let Self {
            inputs,
            ending,
            fences,
            ..
        } = *self;
        let step = (STREAM_CELLS / (inputs.scaling.inputs.len() + self.n_outputs()))
            .max(1)
            .next_multiple_of(1024);
        let scale = |block: Block<'_>| -> Result<Rows> {
            let x = match inputs.features {
                Some(_) => inputs.view(View::Scaled, &inputs.compact(block.x())?, None),
                None => inputs.scaling.features(block.x()),
            };
            let mut rows = ending.rows(x?, block)?;
            for i in (0..rows.len()).filter(|&i| !fences.admit(block.y().row(i))) {
                rows.weights[i] = 0.0;
                rows.y.row_mut(i).fill(0.0);
            }
            Ok(rows)
        };
        let mut outcome = Ok(());
        self.source.read(&mut |block| {
            block.chunks(step).try_for_each(|block| {
                scale(block)
                    .and_then(|rows| Ok(visit(rows.block()?)))
                    .unwrap_or_else(|error| {
                        outcome = Err(error);
                        ControlFlow::Break(())
                    })
            })
        })?;
        Ok(outcome?)
    }
}
