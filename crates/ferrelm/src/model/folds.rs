//! Which rows train, and which are scored, in each fold of a cross-validation.

use std::ops::ControlFlow;

use ferrelm_table::{Encoder, Table, Task, advice::Setting, fixed_advice, records::RecordSource};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::{
    Error, Result,
    learn::{Split, Splitter},
};

/// How rows are dealt into the folds of a cross-validation.
///
/// A row's fold is its index within its class, or for regression among all rows, modulo the number of
/// folds. With a [group](ferrelm_table::ColumnOptions::group), whole groups are dealt. With a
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
    sides: Sides,
    /// The rows of each class.
    pub(super) class_counts: Vec<f64>,
}

#[derive(Debug)]
enum Sides {
    /// Each row is scored in this fold, and trains in all others.
    Fold(Vec<usize>),
    Split(Split),
}

impl Folds {
    /// This many folds, dealt in the table's order.
    pub fn new(count: usize) -> Self {
        Self { count, seed: None }
    }

    /// Deals in a random order instead.
    pub fn shuffled(self, seed: u64) -> Self {
        Self {
            seed: Some(seed),
            ..self
        }
    }

    pub(super) fn deal(self, table: &mut Table, encoder: &Encoder) -> Result<Dealt> {
        let positions = encoder.positions_with_target(table)?;
        let (mut groups, mut times, mut classes) = (Vec::new(), Vec::new(), Vec::new());
        let mut source = encoder.records(table, positions.len())?;
        let pass = source.read(&mut |records| {
            groups.extend(&records.groups);
            times.extend(&records.times);
            if encoder.task() == Task::Classify {
                classes.extend(records.targets.iter_rows().map(|class| class[0] as usize));
            }
            ControlFlow::Continue(())
        });
        pass.map_err(linalg_core::Error::Source)?;
        let mut class_counts = vec![0.0; encoder.labels().len()];
        classes.iter().for_each(|&class| class_counts[class] += 1.0);
        classes.resize(positions.len(), 0);
        let sides = if groups.is_empty() && times.is_empty() {
            Sides::Fold(self.in_turn(classes, encoder.n_outputs())?)
        } else {
            let splitter = Splitter::new(&groups, &times, &classes, self.seed.unwrap_or(0));
            Sides::Split(splitter.folds(self.count)?)
        };
        Ok(Dealt {
            positions,
            sides,
            class_counts,
        })
    }

    /// Puts each row's fold in the place of its class.
    fn in_turn(self, mut rows: Vec<usize>, n_classes: usize) -> Result<Vec<usize>> {
        let mut order: Vec<usize> = (0..rows.len()).collect();
        if let Some(seed) = self.seed {
            order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        }
        let mut dealt = vec![0; n_classes];
        for row in order {
            let count = &mut dealt[rows[row]];
            rows[row] = *count % self.count;
            *count += 1;
        }
        if dealt.iter().all(|&count| count < self.count) {
            return Err(Error::unsuitable(
                format!("there are too few rows to fill {} folds", self.count),
                fixed_advice![
                    "lower {}; each needs a row, and for classes a row of the largest class",
                    Setting::Folds
                ],
            ));
        }
        Ok(rows)
    }
}

impl Dealt {
    /// For each row of the table, whether it trains in `fold`.
    pub(super) fn training(&self, fold: usize) -> Vec<bool> {
        let mut trains = vec![false; self.positions.last().map_or(0, |last| last + 1)];
        for (row, &position) in self.positions.iter().enumerate() {
            trains[position] = match &self.sides {
                Sides::Fold(folds) => folds[row] != fold,
                Sides::Split(split) => split.trains(fold, row),
            };
        }
        trains
    }

    /// The fold that scores the row at `position` in the table, if one does.
    pub(super) fn scoring(&self, position: usize) -> Option<usize> {
        let row = self.positions.binary_search(&position).ok()?;
        match &self.sides {
            Sides::Fold(folds) => Some(folds[row]),
            Sides::Split(split) => (0..split.count()).find(|&fold| split.scores(fold, row)),
        }
    }
}
