//! From each column's part in the scores to its Shapley value in the prediction, if the columns did not interact.
//!
//! The columns move the scores from those of a background row to those of the row, one after another,
//! and each is credited with the change in the prediction.

use linalg_core::{Matrix, MatrixView, axpy};

use crate::Task;
use crate::ending::{Ending, Known};

/// One output of one row, as a function of its scores.
#[derive(Clone, Copy)]
pub(super) struct Output<'a> {
    pub ending: &'a Ending,
    pub chosen: usize,
    pub known: Known,
}

impl Output<'_> {
    /// `room` has a place for each output.
    pub(super) fn of(self, scores: &[f64], room: &mut [f64]) -> f64 {
        match self.ending.task {
            Task::Regress => self
                .ending
                .number(self.chosen, scores[self.chosen], self.known),
            Task::Classify => {
                self.ending.finish(scores, self.known, room);
                room[self.chosen]
            }
        }
    }

    /// Adds `factor` times each player's credit. Each of its rows of `steps` moves the scores from `start`, in this `order`.
    pub(super) fn walk(
        self,
        start: &[f64],
        steps: &Matrix,
        order: impl Iterator<Item = usize>,
        factor: f64,
        credits: &mut [f64],
    ) {
        let (mut scores, room) = (start.to_vec(), &mut vec![0.0; self.ending.units.len()]);
        let mut before = self.of(start, room);
        for player in order.filter(|&j| steps.row(j).iter().any(|&step| step != 0.0)) {
            axpy(1.0, steps.row(player), &mut scores);
            let now = self.of(&scores, room);
            credits[player] += factor * (now - std::mem::replace(&mut before, now));
        }
    }
}

/// The scores of one row, as sums of parts.
pub(super) struct Sums<'a> {
    pub scores: &'a [f64],
    /// The positions of the scores that count, each with the part of each column.
    pub parts: Vec<(usize, &'a [f64])>,
}

impl Sums<'_> {
    /// For each column, how it moves each score on the way from a background row with these scores and `parts`.
    pub(super) fn steps(&self, start: &[f64], parts: MatrixView<'_>) -> Matrix {
        let mut steps = Matrix::zeros(parts.n_cols(), start.len());
        for &(k, ours) in &self.parts {
            let ends = ours.iter().zip(parts.row(k));
            let changes = ends.map(|(ours, theirs)| ours - theirs);
            // What they leave of the score's own change is shared by their sizes.
            let left = self.scores[k] - start[k] - changes.clone().sum::<f64>();
            let size = changes
                .clone()
                .map(f64::abs)
                .sum::<f64>()
                .max(f64::MIN_POSITIVE);
            (changes.enumerate())
                .for_each(|(j, change)| steps[(j, k)] = change + left * (change.abs() / size));
        }
        steps
    }
}
