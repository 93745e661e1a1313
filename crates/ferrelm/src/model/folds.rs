//! Which rows train, and which are scored, in each fold of a cross-validation.

use std::ops::ControlFlow;

use ferrelm_table::records::{RecordSource, Records};
use ferrelm_table::{Encoder, Table, Task};

use crate::{
    Result,
    learn::{Copies, Split, Splitter},
};

/// How rows are dealt into the folds of a cross-validation.
///
/// The rows of each class are shuffled and dealt in turn, and copies of a row go with it. With a
/// [group](ferrelm_table::ColumnOptions::group), whole groups are dealt. With a
/// [time](ferrelm_table::ColumnOptions::time), the rows are cut into one more span than there are folds,
/// and each span but the first is scored by a model of those before it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Folds {
    pub(super) count: usize,
    seed: Option<u64>,
}

/// The folds of the rows of one table.
#[derive(Debug)]
pub(super) struct Dealt {
    /// The position in the table of each row that has a target. The rest is in their order.
    positions: Vec<usize>,
    split: Split,
    /// The rows of each class.
    pub(super) class_counts: Vec<f64>,
}

/// One pass, which shows each batch with the position of its first row.
fn each(source: &mut dyn RecordSource, mut visit: impl FnMut(usize, &Records)) -> Result<()> {
    let mut start = 0;
    let pass = source.read(&mut |records| {
        visit(start, records);
        start += records.n_rows();
        ControlFlow::Continue(())
    });
    Ok(pass.map_err(linalg_core::Error::Source)?)
}

impl Folds {
    /// This many folds, shuffled with the seed 0.
    pub fn new(count: usize) -> Self {
        Self {
            count,
            seed: Some(0),
        }
    }

    /// Shuffles with this seed.
    pub fn shuffled(self, seed: u64) -> Self {
        Self {
            seed: Some(seed),
            ..self
        }
    }

    /// Does not shuffle, to match the folds of another tool: a row's fold is its index within its class,
    /// or for regression among all rows, modulo the number of folds. Copies are then parted too.
    pub fn unshuffled(self) -> Self {
        Self { seed: None, ..self }
    }

    pub(super) fn deal(self, table: &mut Table, encoder: &Encoder) -> Result<Dealt> {
        let positions = encoder.positions_with_target(table)?;
        let (mut groups, mut times, mut classes) = (Vec::new(), Vec::new(), Vec::new());
        let mut source = encoder.records(table, positions.len())?;
        let wanted = Copies::positions(positions.len(), encoder.schema().n_values());
        let (mut wanted, mut sample) = (wanted.into_iter().peekable(), None::<Records>);
        each(&mut source, |start, records| {
            groups.extend(&records.groups);
            times.extend(&records.times);
            if encoder.task() == Task::Classify {
                classes.extend(records.targets.iter_rows().map(|class| class[0] as usize));
            }
            let picked =
                (0..records.n_rows()).filter(|i| wanted.next_if_eq(&(start + i)).is_some());
            let picked = records.select(&Vec::from_iter(picked));
            // The batches of one source have the same parts.
            drop(
                sample
                    .get_or_insert_with(|| records.select(&[]))
                    .append(&picked),
            );
        })?;
        let mut class_counts = vec![0.0; encoder.labels().len()];
        classes.iter().for_each(|&class| class_counts[class] += 1.0);
        classes.resize(positions.len(), 0);

        let mut keys = Vec::new();
        if let Some(copies) = self
            .seed
            .and(sample)
            .and_then(|sample| Copies::find(&sample))
        {
            each(&mut source, |start, records| {
                keys.extend(copies.keys(records, start))
            })?;
        }
        let splitter = Splitter::new(&groups, &times, &classes, self.seed.unwrap_or(0));
        let splitter = match self.seed {
            Some(_) => splitter.with_copies(keys),
            None => splitter.unshuffled(),
        };
        Ok(Dealt {
            positions,
            split: splitter.folds(self.count)?,
            class_counts,
        })
    }
}

impl Dealt {
    /// For each row of the table, whether it trains in `fold`.
    pub(super) fn training(&self, fold: usize) -> Vec<bool> {
        let mut trains = vec![false; self.positions.last().map_or(0, |last| last + 1)];
        for (row, &position) in self.positions.iter().enumerate() {
            trains[position] = self.split.trains(fold, row);
        }
        trains
    }

    /// The fold that scores the row at `position` in the table, if one does.
    pub(super) fn scoring(&self, position: usize) -> Option<usize> {
        let row = self.positions.binary_search(&position).ok()?;
        (0..self.split.count()).find(|&fold| self.split.scores(fold, row))
    }
}
