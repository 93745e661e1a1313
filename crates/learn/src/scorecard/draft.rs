//! A table on its way to being short enough to read.

use linalg_core::{Matrix, axpy};

use super::{Axis, Table};
use crate::features::Subject;

/// A side of a pair is merged down to so many ranges, whatever that costs.
const MOST_PAIRED_RANGES: usize = 16;

pub(super) struct Draft {
    pub axes: Vec<(Subject, Axis)>,
    /// For each cell of the first axis and of any second one: its weight, and then its scores.
    cells: Vec<Vec<Vec<f64>>>,
}

impl Draft {
    pub(super) fn new(
        axes: Vec<(Subject, Axis)>,
        cell: impl Fn(usize, usize) -> (f64, Vec<f64>),
    ) -> Self {
        let length = |k: usize| axes.get(k).map_or(1, |it| it.1.n_cells());
        // A cell with no rows still follows its neighbours.
        let joined =
            |(weight, scores): (f64, Vec<f64>)| [vec![weight.max(1e-100)], scores].concat();
        let line = |a| (0..length(1)).map(|b| joined(cell(a, b))).collect();
        Self {
            cells: (0..length(0)).map(line).collect(),
            axes,
        }
    }

    /// Joins neighbouring ranges while that adds less than `most_loss`. A mean of ordered scores keeps their order.
    pub(super) fn merge(&mut self, most_loss: f64) {
        let most_ranges = if self.axes.len() > 1 {
            MOST_PAIRED_RANGES
        } else {
            usize::MAX
        };
        for (_, axis) in &mut self.axes {
            let loss = |cells: &[Vec<Vec<f64>>], at: usize| {
                let of_two = |(a, b): (&Vec<f64>, &Vec<f64>)| {
                    let squares = a[1..].iter().zip(&b[1..]).map(|(a, b)| (a - b).powi(2));
                    squares.sum::<f64>() * a[0] * b[0] / (a[0] + b[0]) / 2.0
                };
                cells[at]
                    .iter()
                    .zip(&cells[at + 1])
                    .map(of_two)
                    .sum::<f64>()
            };
            while let Some((at, loss)) = (axis.first_range()..axis.n_cells() - 1)
                .map(|at| (at, loss(&self.cells, at)))
                .min_by(|a, b| a.1.total_cmp(&b.1))
                && (loss <= most_loss || axis.edges.len() >= most_ranges)
            {
                let next = self.cells.remove(at + 1);
                for (a, b) in self.cells[at].iter_mut().zip(next) {
                    a[0] += b[0];
                    let share = b[0] / a[0];
                    a[1..]
                        .iter_mut()
                        .zip(&b[1..])
                        .for_each(|(a, b)| *a += share * (b - *a));
                }
                axis.edges.remove(at - axis.first_range());
            }
            if most_ranges < usize::MAX {
                let line = |b: usize| self.cells.iter().map(|line| line[b].clone()).collect();
                self.cells = (0..self.cells[0].len()).map(line).collect();
            }
        }
    }

    /// Moves its mean to `base`, and rounds each score to its `steps`. `input` gives the position of each subject.
    pub(super) fn finish(
        self,
        base: &mut [f64],
        steps: &[f64],
        mut input: impl FnMut(Subject) -> usize,
    ) -> Option<Table> {
        let cells = self.cells.concat();
        let (total, mut mean) = (
            cells.iter().map(|cell| cell[0]).sum::<f64>(),
            vec![0.0; base.len()],
        );
        cells
            .iter()
            .for_each(|cell| axpy(cell[0] / total, &cell[1..], &mut mean));
        axpy(1.0, &mean, base);
        let scores = Matrix::from_fn(cells.len(), base.len(), |i, j| {
            ((cells[i][1 + j] - mean[j]) / steps[j]).round() * steps[j]
        });
        scores
            .as_slice()
            .iter()
            .any(|&score| score != 0.0)
            .then(|| Table {
                axes: self
                    .axes
                    .into_iter()
                    .map(|(subject, axis)| (input(subject), axis))
                    .collect(),
                scores,
            })
    }
}
