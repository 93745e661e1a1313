//! Counts how new rows fall among those of training.

use std::collections::HashMap;

use ferrelm_table::records::{Field, Records, UNSEEN};
use ferrelm_table::{Column, Encoder, Role, Task};
use linalg_core::Matrix;

use super::columns::cells;
use super::shift::Counts;
use super::{Bins, Distribution, predictions};

/// Time moves on, so a date is far only beyond this many spans of the training dates.
const SPANS: f64 = 3.0;

/// The new rows of each column that is not sparse, and their predictions, beside the training rows.
#[derive(Debug)]
pub struct Watch<'a> {
    columns: Vec<Seen<'a>>,
    predictions: Option<Seen<'a>>,
    task: Task,
}

/// One column of the new rows.
#[derive(Debug)]
pub struct Seen<'a> {
    /// The column.
    pub column: &'a Column,
    /// What it held in training.
    pub training: &'a Distribution,
    /// The new rows in each of training's bins, and then those with no value.
    pub(super) binned: Counts,
    /// The rows of each known level that has no bin of its own.
    pub(super) unlisted: HashMap<usize, usize>,
    /// The rows with a level that training did not have.
    pub(super) n_unseen: usize,
    /// The values clearly outside training's range.
    pub(super) n_outside: usize,
    /// Those of them that no ordinary row would have.
    pub(super) n_far: usize,
    /// The farthest value, or the first unseen level, as it was written and with its place.
    pub(super) example: String,
    /// The least value and the greatest.
    pub(super) range: [f64; 2],
    pub(super) is_date: bool,
    pub(super) is_clock: bool,
    /// Its position among the columns of the encoder.
    col: usize,
    inside: [f64; 2],
    fences: [f64; 2],
    farthest: f64,
}

impl Distribution {
    /// The values that ordinary rows stay between. The longer a tail is against the distance to
    /// its decile, the heavier it is, and the further the next value may be.
    fn fences(&self) -> [f64; 2] {
        let ([low, high], [first, median, ninth]) = (self.range, self.deciles);
        let few = 1.0 + 30.0 / self.n_counted.max(1) as f64;
        let reach = |tail: f64, body: f64| {
            let reach = tail * (tail / body - 1.0).clamp(1.5, 30.0);
            few * reach.max(0.5 * (high - low)).max(1e-6 * high.abs())
        };
        [
            low - reach(median - low, median - first),
            high + reach(high - median, ninth - median),
        ]
    }

    fn widened(&self, spans: f64) -> [f64; 2] {
        let [low, high] = self.range;
        [low - spans * (high - low), high + spans * (high - low)]
    }
}

impl<'a> Watch<'a> {
    pub(crate) fn new(
        encoder: &'a Encoder,
        columns: &'a [Distribution],
        predictions: Option<&'a Distribution>,
    ) -> Self {
        let all = encoder.columns();
        let with_role = |role: Role| (0..all.len()).filter(move |&col| all[col].role() == role);
        let inputs = with_role(Role::Input).zip(encoder.schema().fields());
        let dense = inputs
            .filter(|it| !it.1.is_sparse())
            .map(|(col, field)| (col, matches!(field, Field::Date { .. })));
        let known = Role::KNOWN
            .into_iter()
            .flat_map(with_role)
            .map(|col| (col, false));
        let seen = |((col, is_date), training): ((usize, bool), &'a Distribution)| {
            let is_clock = encoder
                .time_column()
                .is_some_and(|it| it.name() == all[col].name());
            let (inside, fences) = match is_date || is_clock {
                true => (training.widened(SPANS), training.widened(SPANS)),
                false => (training.widened(0.1), training.fences()),
            };
            Seen {
                column: &all[col],
                training,
                binned: training.bins.counts(),
                unlisted: HashMap::new(),
                n_unseen: 0,
                n_outside: 0,
                n_far: 0,
                example: String::new(),
                range: [f64::INFINITY, f64::NEG_INFINITY],
                is_date,
                is_clock,
                col,
                inside,
                fences,
                farthest: 0.0,
            }
        };
        Self {
            columns: dense.chain(known).zip(columns).map(seen).collect(),
            predictions: with_role(Role::Target)
                .map(|col| (col, false))
                .zip(predictions)
                .map(seen)
                .next(),
            task: encoder.task(),
        }
    }

    /// Counts more rows. `describe(row, column of the encoder)` gives a cell's text and its place.
    pub fn add(&mut self, records: &Records, describe: impl Fn(usize, usize) -> String) {
        for row in 0..records.n_rows() {
            for (seen, value) in self.columns.iter_mut().zip(cells(records, row)) {
                if seen.add(value) {
                    seen.example = describe(row, seen.col);
                }
            }
        }
    }

    /// Counts their predictions.
    pub(crate) fn add_predictions(&mut self, predicted: &Matrix) {
        if let Some(seen) = &mut self.predictions {
            for value in predictions::of_rows(self.task, predicted) {
                seen.add(value);
            }
        }
    }

    /// The columns, in their order.
    pub fn columns(&self) -> &[Seen<'a>] {
        &self.columns
    }

    /// The predictions, if it knows those of training.
    pub(crate) fn predictions(&self) -> Option<&Seen<'a>> {
        self.predictions.as_ref()
    }
}

impl Seen<'_> {
    /// Counts a value, and tells whether it is the new example.
    #[inline]
    fn add(&mut self, value: f64) -> bool {
        let bin = self.training.bins.of(value);
        self.binned.add(bin);
        self.range = [self.range[0].min(value), self.range[1].max(value)];
        if let Bins::Levels(listed) = &self.training.bins {
            if value == UNSEEN {
                self.n_unseen += 1;
            } else if bin == listed.len() {
                *self.unlisted.entry(value as usize).or_default() += 1;
            }
            return value == UNSEEN && self.n_unseen == 1;
        }
        let excess = (self.inside[0] - value).max(value - self.inside[1]);
        if value.is_nan() || excess <= 0.0 || self.column.constraint().special.contains(&value) {
            return false;
        }
        self.n_outside += 1;
        let is_far = value < self.fences[0] || value > self.fences[1];
        self.n_far += usize::from(is_far);
        // A far value goes before any other, which on the heavier side may be further out.
        let is_example =
            is_far && self.n_far == 1 || excess > self.farthest && is_far == (self.n_far > 0);
        if is_example {
            self.farthest = excess;
        }
        is_example
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.binned.total() as usize
    }

    /// The rows with no value.
    pub fn n_missing(&self) -> usize {
        self.binned.counts[self.training.bins.count()] as usize
    }
}
