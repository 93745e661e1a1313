//! Tables of scores, as a term.

use elm::parts::{Branch, Node, Trees};
use linalg_core::{Matrix, MatrixView, axpy};
use serde::{Deserialize, Serialize};

use super::Axis;
use crate::inputs::View;
use crate::term::{Neurons, Term};
use crate::{Error, Result, check_size};

/// A function of one input or two, which is constant in each cell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table<Of = usize> {
    /// What each side is about, and its cells.
    pub axes: Vec<(Of, Axis)>,
    /// A row for each cell, with the last axis counting fastest, and a column for each score.
    pub scores: Matrix,
}

/// Each cell is a neuron that is 1 inside it, and its scores are the output weights.
#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub(crate) struct Tables {
    pub(super) shape: (usize, usize),
    pub(super) tables: Vec<Table>,
}

impl Table {
    /// The tree of the cells that start with `cell` on the axes before `depth`.
    fn tree(&self, depth: usize, cell: usize, trees: &mut Trees) -> Node {
        let Some((input, axis)) = self.axes.get(depth) else {
            return trees.add_leaf(self.scores.row(cell).iter().map(|&it| it as f32));
        };
        // A single value is a range of its own, from the number just below it.
        let singles = axis.singles.iter().flat_map(|&it| [it.next_down(), it]);
        let mut ends = Vec::from_iter(
            singles
                .chain(axis.edges.iter().copied())
                .chain([f64::INFINITY]),
        );
        linalg_core::sort(&mut ends);
        ends.dedup();
        let below = |value: f64, trees: &mut Trees| {
            self.tree(depth + 1, cell * axis.n_cells() + axis.cell(value), trees)
        };
        let branch = |high, missing, next| Branch {
            input: *input as u32,
            low: f64::NEG_INFINITY,
            high,
            missing,
            next,
        };
        let mut nodes = Vec::from_iter(ends.into_iter().map(|end| (end, below(end, trees))));
        while nodes.len() > 1 {
            let join = |pair: &[(f64, Node)]| match *pair {
                [(middle, low), (end, high)] => {
                    (end, trees.add_branch(branch(middle, false, [high, low])))
                }
                _ => pair[0],
            };
            nodes = nodes.chunks(2).map(join).collect();
        }
        let missing = below(f64::NAN, trees);
        trees.add_branch(branch(f64::MAX, false, [missing, nodes[0].1]))
    }
}

impl Term for Tables {
    fn view(&self) -> View {
        View::Unscaled
    }

    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn scores(&self, x: MatrixView<'_>) -> Result<Matrix> {
        let (x, mut scores) = (x.to_matrix(), Matrix::zeros(x.n_rows(), self.shape.1));
        (0..x.n_rows()).try_for_each(|i| self.row_scores(x.row(i), scores.row_mut(i)))?;
        Ok(scores)
    }

    fn row_scores(&self, x: &[f64], scores: &mut [f64]) -> Result<()> {
        check_size("columns of x", self.shape.0, x.len())?;
        scores.fill(0.0);
        for table in &self.tables {
            let cell = (table.axes.iter()).fold(0, |cell, (input, axis)| {
                cell * axis.n_cells() + axis.cell(x[*input])
            });
            axpy(1.0, table.scores.row(cell), scores);
        }
        Ok(())
    }

    fn neurons(&self) -> Result<Neurons> {
        let mut trees = Trees::new(self.shape.1);
        trees.roots = self
            .tables
            .iter()
            .map(|it| it.tree(0, 0, &mut trees))
            .collect();
        Ok(Neurons {
            trees,
            ..Neurons::default()
        })
    }
}

#[derive(Deserialize)]
struct Stored {
    shape: (usize, usize),
    tables: Vec<Table>,
}

impl TryFrom<Stored> for Tables {
    type Error = Error;

    fn try_from(Stored { shape, tables }: Stored) -> Result<Self> {
        for Table { axes, scores } in &tables {
            let is_valid = (1..=2).contains(&axes.len())
                && axes
                    .iter()
                    .all(|(input, axis)| *input < shape.0 && axis.is_valid())
                && (scores.n_rows(), scores.n_cols())
                    == (axes.iter().map(|it| it.1.n_cells()).product(), shape.1);
            elm::Error::check_parameter("a table of scores", "consistent", f64::NAN, is_valid)?;
            scores.view().check_finite("a table of scores")?;
        }
        Ok(Self { shape, tables })
    }
}
