//! One side of a table: the cells that the values of a column fall in.

use forest::Bins;
use linalg_core::{LEAST_AVERAGED, MatrixView};
use records::{Field, PERIODS};
use serde::{Deserialize, Serialize};

use crate::features::{Feature, Features, Subject};

/// Cell 0 has the missing values. Each of the `singles` has one, and then each range between the `edges`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Axis {
    /// Ascending: the positions of levels, or special values.
    pub singles: Vec<f64>,
    /// Ascending. A value that equals an edge is below it. With none, one cell has all other values.
    pub edges: Vec<f64>,
}

/// The number with the fewest digits in the middle half of the way between two others.
fn roundest(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let rounded = (0..17).flat_map(|digits| format!("{middle:.digits$e}").parse::<f64>());
    let mut candidates = std::iter::once(0.0).chain(rounded);
    candidates
        .find(|&it| low.midpoint(middle) < it && it < middle.midpoint(high))
        .unwrap_or(low)
}

impl Subject {
    /// What people count a whole cycle in: days, or the hours of a day. 1 for any other subject.
    pub fn unit(self) -> f64 {
        match self {
            Self::Cycle(_, 2) => 24.0,
            Self::Cycle(_, k) => PERIODS[k],
            _ => 1.0,
        }
    }
}

impl Axis {
    /// With at most `most` ranges or levels, for these `values` of a subject of `features`.
    pub(super) fn fit(features: &Features, subject: Subject, values: &[f64], most: usize) -> Self {
        let mut sorted = Vec::from_iter(values.iter().copied().filter(|it| !it.is_nan()));
        linalg_core::sort(&mut sorted);
        if let Some(Field::Category { levels, .. }) = features.field(subject) {
            let is_told_apart = |run: &&[f64]| (0.0..levels as f64).contains(&run[0]);
            let mut runs = Vec::from_iter(sorted.chunk_by(|a, b| a == b).filter(is_told_apart));
            runs.retain(|run| run.len() >= LEAST_AVERAGED);
            runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
            let mut singles = Vec::from_iter(runs.iter().take(most).map(|run| run[0]));
            linalg_core::sort(&mut singles);
            return Self {
                singles,
                edges: Vec::new(),
            };
        }
        let special = features.rules.iter().find_map(|feature| match feature {
            Feature::Value { at, special, .. } if subject == Subject::Value(*at) => Some(special),
            _ => None,
        });
        let mut singles = special.cloned().unwrap_or_default();
        linalg_core::sort(&mut singles);
        sorted.retain(|value| !singles.contains(value));
        let rounded = |&edge: &f64| {
            let (above, unit) = (sorted.partition_point(|&it| it <= edge), subject.unit());
            let edge = roundest(unit * sorted[above - 1], unit * sorted[above]);
            match subject {
                // To a thousandth of its unit, and then as a phase is, so that a date on the edge equals it.
                Subject::Cycle(..) => ((edge * 1e3).round() * 1e3 / unit).round() / 1e6,
                _ => edge,
            }
        };
        let bins = Bins::fit(MatrixView::from_row(&sorted).t(), most);
        let mut edges = Vec::from_iter(bins.edges(0).iter().map(rounded));
        edges.dedup();
        Self { singles, edges }
    }

    /// The number of its cells.
    pub fn n_cells(&self) -> usize {
        self.first_range() + self.edges.len() + 1
    }

    /// The cell of the lowest values.
    pub fn first_range(&self) -> usize {
        1 + self.singles.len()
    }

    /// The cell of a value.
    pub fn cell(&self, value: f64) -> usize {
        let single = self.singles.partition_point(|&it| it < value);
        match value {
            _ if value.is_nan() => 0,
            _ if self.singles.get(single) == Some(&value) => 1 + single,
            _ => self.first_range() + self.edges.partition_point(|&edge| edge < value),
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_valid = |all: &[f64]| all.is_sorted() && all.iter().all(|it| it.is_finite());
        is_valid(&self.singles) && is_valid(&self.edges)
    }
}
