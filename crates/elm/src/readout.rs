//! Output weights under any convex loss, by L-BFGS.

use std::collections::VecDeque;
use std::ops::Range;

use linalg_core::parallel::Parallel;
use linalg_core::{
    Cholesky, Gram, Matrix, MatrixView, MatrixViewMut, Store, add_product, axpy, dot, gemm,
};

use crate::equations::{centred_model, factor_with_ridge};
use crate::layer::TILE_ROWS;
use crate::{Elm, HiddenLayer, Result, Targets};
use linalg_core::AsMatrix;
use linalg_core::fit::check_magnitude;
use linalg_core::fit::{check_positive, check_size};

/// Pairs of steps that L-BFGS remembers.
const HISTORY: usize = 12;
/// Neurons in one block of the preconditioner, and the tiles that it is estimated from for each so many.
const BLOCK: usize = 512;
const BLOCK_TILES: usize = 8;
/// Tiles in one task. It is fixed, so that the bits do not depend on the threads.
const TASK_TILES: usize = 8;

/// Minimises `sum of w loss(B h(x) + intercept, y) + |B|^2 / 2C` on a fixed layer, a step at a time.
///
/// It keeps the hidden outputs, in `f32`.
///
/// ```
/// use elm::{Activation, HiddenLayer, Loss, Matrix, Readout, Targets};
///
/// let x = Matrix::from_fn(300, 1, |i, _| i as f64 / 150.0 - 1.0);
/// let counts = Matrix::from_fn(300, 1, |i, _| (2.0 * x[(i, 0)]).exp().round());
/// let targets = Targets::new(Loss::Poisson, &counts)?;
/// let layer = HiddenLayer::random(1, 20, Activation::Tanh, 0, 0)?;
///
/// let mut readout = Readout::new(&layer, &x, &targets, 10.0)?;
/// for _ in 0..20 {
///     readout.step()?;
/// }
/// assert!((readout.model()?.predict(&x)?[(225, 0)] - 1.0).abs() < 0.1);
/// # Ok::<(), elm::Error>(())
/// ```
#[derive(Debug)]
pub struct Readout<'a> {
    layer: HiddenLayer,
    targets: &'a Targets,
    ridge: f64,
    /// For one run of neurons after another.
    penalties: Vec<(Range<usize>, Matrix)>,
    /// A line for each neuron, less its `centre`, and then a line of ones.
    tiles: Vec<Matrix<f32>>,
    centre: Vec<f64>,
    /// Blocks of the Hessian, at the mean curvature.
    blocks: Vec<(Range<usize>, Cholesky)>,
    /// A row for each score, which ends in its intercept.
    weights: Matrix,
    scores: Vec<f32>,
    /// The last step, and the gradient before it.
    last: Option<(Matrix, Matrix)>,
    /// Steps, and the changes of the gradient that they made.
    history: VecDeque<(Matrix, Matrix)>,
}

impl<'a> Readout<'a> {
    /// Starts at the best constant.
    pub fn new(
        layer: &HiddenLayer,
        x: impl AsMatrix,
        targets: &'a Targets,
        c: f64,
    ) -> Result<Self> {
        Self::of_view(layer, x.as_matrix()?.view(), targets, c)
    }

    fn of_view(
        layer: &HiddenLayer,
        x: MatrixView<'_>,
        targets: &'a Targets,
        c: f64,
    ) -> Result<Self> {
        let neurons = layer.n_neurons();
        layer.check_inputs(x)?;
        check_magnitude::<f32>("x", x)?;
        check_size("rows of the targets", x.n_rows(), targets.n_rows())?;
        check_positive("C", c)?;
        if targets.total_weight() == 0.0 {
            return Err(crate::Error::NoRows);
        }
        let spread: Vec<usize> = (0..TILE_ROWS).map(|i| i * x.n_rows() / TILE_ROWS).collect();
        let hidden = layer.transform(x.select_rows(&spread))?;
        let centre: Vec<f64> = (0..neurons)
            .map(|k| hidden.view().col(k).sum::<f64>() / TILE_ROWS as f64)
            .collect();
        let tile = |at: usize| {
            let rows = x.rows(at * TILE_ROWS..x.n_rows().min((at + 1) * TILE_ROWS));
            let mut tile = Matrix::<f32>::zeros(neurons + 1, rows.n_rows());
            layer.forward(
                rows.t().convert().view(),
                &mut tile.as_mut_slice()[..neurons * rows.n_rows()],
            )?;
            for (k, &centre) in centre.iter().chain(&[-1.0]).enumerate() {
                tile.row_mut(k).iter_mut().for_each(|h| *h -= centre as f32);
            }
            Ok(tile)
        };
        let (tiles, constant) = (
            (0..x.n_rows().div_ceil(TILE_ROWS)).par_map(tile),
            targets.constant(),
        );
        Ok(Self {
            layer: layer.clone(),
            targets,
            ridge: 1.0 / c,
            penalties: Vec::new(),
            tiles: tiles.collect::<Result<_>>()?,
            centre,
            blocks: Vec::new(),
            weights: Matrix::from_fn(constant.len(), neurons + 1, |j, k| {
                if k == neurons { constant[j] } else { 0.0 }
            }),
            scores: constant
                .iter()
                .map(|&score| score as f32)
                .collect::<Vec<_>>()
                .repeat(x.n_rows()),
            last: None,
            history: VecDeque::new(),
        })
    }

    /// Adds `b' P b / 2` to the penalty, for each positive semidefinite `P` of `penalties`, whose `b` are the weights
    /// of one run of neurons after another. With a kernel's values at its centres, that is the norm of the kernel's space.
    pub fn penalised(mut self, penalties: Vec<Matrix>) -> Result<Self> {
        let mut end = 0;
        for penalty in penalties {
            check_size("columns of a penalty", penalty.n_rows(), penalty.n_cols())?;
            end += penalty.n_rows();
            self.penalties.push((end - penalty.n_rows()..end, penalty));
        }
        check_size("rows of the penalties", self.centre.len(), end).map(|()| self)
    }

    /// The model so far. Its outputs are scores: see [`Loss::invert_link`](crate::Loss::invert_link).
    pub fn model(&self) -> Result<Elm> {
        let (weights, neurons) = (self.weights.view(), self.centre.len());
        let mut intercepts = self.targets.origin().to_vec();
        axpy(1.0, &Vec::from_iter(weights.col(neurons)), &mut intercepts);
        centred_model(
            self.layer.clone(),
            weights.cols(0..neurons).to_matrix(),
            &self.centre,
            &intercepts,
        )
    }

    /// Adds the best multiple of `weights`, such as those of a least-squares fit, and then sets the intercepts.
    pub fn start_along(&mut self, weights: MatrixView<'_>) -> Result<()> {
        let (scores, neurons) = (self.weights.n_rows(), self.centre.len());
        check_size("rows of the weights", scores, weights.n_rows())?;
        check_size("columns of the weights", neurons, weights.n_cols())?;
        self.advance(Matrix::from_fn(scores, neurons + 1, |j, k| {
            if k < neurons { weights[(j, k)] } else { 0.0 }
        }))?;
        let (slopes, curvatures) = self.targets.derivatives(&self.scores);
        let total = |all: &[f32], j| {
            all.iter()
                .skip(j)
                .step_by(scores)
                .map(|&v| f64::from(v))
                .sum::<f64>()
        };
        let newton = |j| -total(&slopes, j) / (total(&curvatures, j) + 1.0);
        self.advance(Matrix::from_fn(scores, neurons + 1, |j, k| {
            if k < neurons { 0.0 } else { newton(j) }
        }))?;
        self.last = None;
        Ok(())
    }

    /// Takes one step, which costs two passes over the hidden outputs.
    pub fn step(&mut self) -> Result<()> {
        let (slopes, curvatures) = self.targets.derivatives(&self.scores);
        if self.blocks.is_empty() {
            let total = curvatures.iter().map(|&h| f64::from(h)).sum::<f64>();
            self.blocks = self.factor((total / self.weights.n_rows() as f64).max(1e-9))?;
        }
        let gradient = self.gradient(&slopes)?;
        if let Some((step, before)) = self.last.take() {
            let mut change = gradient.clone();
            axpy(-1.0, before.as_slice(), change.as_mut_slice());
            if dot(step.as_slice(), change.as_slice()) > 0.0 {
                self.history.push_front((step, change));
                self.history.truncate(HISTORY);
            }
        }
        let direction = self.direction(gradient.clone())?;
        self.last = Some((self.advance(direction)?, gradient));
        Ok(())
    }

    fn factor(&self, total_curvature: f64) -> Result<Vec<(Range<usize>, Cholesky)>> {
        let block = |(lines, penalty): (Range<usize>, Option<&Matrix>)| {
            let wanted = (BLOCK_TILES * lines.len() / BLOCK).max(BLOCK_TILES);
            let tiles = self.tiles.iter().step_by(self.tiles.len().div_ceil(wanted));
            let tiles = Vec::from_iter(tiles.map(|tile| tile.view().rows(lines.clone()).t()));
            let mut gram = Gram::new(lines.len());
            gram.update(&tiles)?;
            gram.scale(total_curvature / tiles.iter().map(|it| it.n_rows()).sum::<usize>() as f64);
            let mut hessian = gram.to_matrix();
            if let Some(penalty) = penalty {
                axpy(1.0, penalty.as_slice(), hessian.as_mut_slice());
            }
            Ok((lines, factor_with_ridge(hessian.view(), 1.0 / self.ridge)?))
        };
        let (first, end) = (
            self.penalties.last().map_or(0, |it| it.0.end),
            self.centre.len() + 1,
        );
        let size = (end - first).div_ceil((end - first).div_ceil(BLOCK));
        let rest = (first..end).step_by(size);
        (self.penalties.iter().map(|it| (it.0.clone(), Some(&it.1))))
            .chain(rest.map(|start| (start..end.min(start + size), None)))
            .par_map(block)
            .collect()
    }

    /// The gradient of the penalty at `weights`.
    fn pull(&self, weights: &Matrix) -> Result<Matrix> {
        let mut pull = Matrix::from_fn(weights.n_rows(), weights.n_cols(), |j, k| {
            self.ridge * weights[(j, k)] * f64::from(k < self.centre.len())
        });
        for (lines, penalty) in &self.penalties {
            let (pull, weights) = (pull.view_mut(), weights.view().cols(lines.clone()));
            gemm(pull.cols(lines.clone()), Store::Add, weights, penalty.t())?;
        }
        Ok(pull)
    }

    fn gradient(&self, slopes: &[f32]) -> Result<Matrix> {
        let (width, lines) = (self.weights.n_rows(), self.weights.n_cols());
        let part = |(tiles, slopes): (&[Matrix<f32>], &[f32])| -> Result<Matrix> {
            let mut sum = Matrix::zeros(width, lines);
            for (tile, slopes) in tiles.iter().zip(slopes.chunks(TILE_ROWS * width)) {
                let slopes = MatrixView::from_row_major(slopes, tile.n_cols(), width)?
                    .t()
                    .to_matrix();
                add_product(sum.view_mut(), slopes.view(), tile.t())?;
            }
            Ok(sum)
        };
        let tasks = self
            .tiles
            .chunks(TASK_TILES)
            .zip(slopes.chunks(TASK_TILES * TILE_ROWS * width));
        let mut gradient = self.pull(&self.weights)?;
        for part in tasks.par_try(part)? {
            axpy(1.0, part.as_slice(), gradient.as_mut_slice());
        }
        Ok(gradient)
    }

    fn precondition(&self, mut rows: Matrix) -> Result<Matrix> {
        for (lines, factor) in &self.blocks {
            factor.solve_rows(rows.view_mut().cols(lines.clone()))?;
        }
        Ok(rows)
    }

    /// The inverse Hessian times `gradient`, by the two loops of Nocedal.
    fn direction(&self, mut gradient: Matrix) -> Result<Matrix> {
        let inner = |a: &Matrix, b: &Matrix| dot(a.as_slice(), b.as_slice());
        let mut factors = Vec::new();
        for (step, change) in &self.history {
            let factor = inner(step, &gradient) / inner(step, change);
            axpy(-factor, change.as_slice(), gradient.as_mut_slice());
            factors.push(factor);
        }
        let mut direction = self.precondition(gradient)?;
        if let Some((step, change)) = self.history.front() {
            let scale = inner(step, change) / inner(change, &self.precondition(change.clone())?);
            direction
                .as_mut_slice()
                .iter_mut()
                .for_each(|d| *d *= scale);
        }
        for ((step, change), factor) in self.history.iter().zip(factors).rev() {
            let back = inner(change, &direction) / inner(step, change);
            axpy(factor - back, step.as_slice(), direction.as_mut_slice());
        }
        Ok(direction)
    }

    /// Moves to the least loss along `direction`, and gives the step.
    fn advance(&mut self, mut direction: Matrix) -> Result<Matrix> {
        let width = self.weights.n_rows();
        let (rounded, mut moves) = (
            direction.view().convert::<f32>(),
            vec![0.0; self.scores.len()],
        );
        let tiles = self.tiles.iter().zip(moves.chunks_mut(TILE_ROWS * width));
        tiles.par_try(|(tile, moves)| {
            let mut lines = Matrix::<f32>::zeros(width, tile.n_cols());
            gemm(
                lines.view_mut(),
                Store::Replace,
                rounded.view(),
                tile.view(),
            )?;
            MatrixViewMut::from_row_major(moves, tile.n_cols(), width)?.copy_from(lines.t())
        })?;
        let pull = self.pull(&direction)?;
        let penalty = |other: &Matrix| dot(pull.as_slice(), other.as_slice());
        let length = self.targets.best_step(
            &self.scores,
            &moves,
            (penalty(&self.weights), penalty(&direction)),
        );
        if length != 0.0 {
            self.scores
                .iter_mut()
                .zip(moves)
                .for_each(|(score, by)| *score += length as f32 * by);
            axpy(length, direction.as_slice(), self.weights.as_mut_slice());
        }
        direction
            .as_mut_slice()
            .iter_mut()
            .for_each(|d| *d *= length);
        Ok(direction)
    }
}
