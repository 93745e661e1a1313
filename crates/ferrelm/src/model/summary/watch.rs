//! Counts how new rows fall among those of training.

use ferrelm_table::{
    Column, Encoder,
    records::{Field, Records, UNSEEN},
};

use super::{Bins, Distribution, Summary};

/// Time moves on, so a date is far only beyond this many spans of the training dates.
const SPANS: f64 = 3.0;

/// The new rows of each column that is not sparse, beside the training rows.
#[derive(Debug)]
pub struct Watch<'a> {
    columns: Vec<Seen<'a>>,
}

/// One column of the new rows.
#[derive(Debug)]
pub struct Seen<'a> {
    /// The column.
    pub column: &'a Column,
    /// What it held in training.
    pub training: &'a Distribution,
    /// The new values in each of training's bins. Unseen levels are in none.
    pub counts: Vec<usize>,
    /// The rows with no value.
    pub n_missing: usize,
    /// The rows with a level that training did not have.
    pub n_unseen: usize,
    /// The values clearly outside training's range.
    pub n_outside: usize,
    /// Those of them that no ordinary row would have.
    pub n_far: usize,
    /// The farthest value, or the first unseen level, as it was written and with its place.
    pub example: String,
    pub(super) is_time: bool,
    /// Its position among the input columns.
    input: usize,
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
    pub(in crate::model) fn new(summary: &'a Summary, encoder: &'a Encoder) -> Self {
        let clock = encoder.time_column().map(Column::name);
        let inputs = encoder.inputs().zip(encoder.schema().fields()).enumerate();
        let dense = inputs.filter(|(_, (_, field))| !field.is_sparse());
        let columns = dense.zip(&summary.columns).map(|(found, training)| {
            let (input, ((column, _), field)) = found;
            let is_time = matches!(field, Field::Date { .. }) || clock == Some(column.name());
            let (inside, fences) = match is_time {
                true => (training.widened(SPANS), training.widened(SPANS)),
                false => (training.widened(0.1), training.fences()),
            };
            Seen {
                column,
                training,
                counts: vec![0; training.bins.count()],
                n_missing: 0,
                n_unseen: 0,
                n_outside: 0,
                n_far: 0,
                example: String::new(),
                is_time,
                input,
                inside,
                fences,
                farthest: 0.0,
            }
        });
        Self {
            columns: columns.collect(),
        }
    }

    /// Counts more rows. `describe(row, input column)` gives a cell's text and its place.
    pub fn add(&mut self, records: &Records, describe: impl Fn(usize, usize) -> String) {
        for row in 0..records.n_rows() {
            for (seen, &value) in self.columns.iter_mut().zip(records.values.row(row)) {
                if seen.add(value) {
                    seen.example = describe(row, seen.input);
                }
            }
        }
    }

    /// The columns, in their order.
    pub fn columns(&self) -> &[Seen<'a>] {
        &self.columns
    }
}

impl Seen<'_> {
    /// Counts a value, and tells whether it is the new example.
    #[inline]
    fn add(&mut self, value: f64) -> bool {
        let has_levels = matches!(self.training.bins, Bins::Levels(_));
        if value.is_nan() {
            self.n_missing += 1;
            return false;
        } else if has_levels && value == UNSEEN {
            self.n_unseen += 1;
            return self.n_unseen == 1;
        }
        self.counts[self.training.bins.of(value)] += 1;
        let excess = (self.inside[0] - value).max(value - self.inside[1]);
        if has_levels || excess <= 0.0 {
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
        self.counts.iter().sum::<usize>() + self.n_missing + self.n_unseen
    }
}
