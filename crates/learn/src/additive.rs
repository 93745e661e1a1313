//! A sum of one function of each column: a ridge fit on pieces, whose ridges maximise the evidence.
//!
//! The lines, the curve of each number and the levels of each category each have a ridge. They are found by
//! MacKay's fixed point, and each is drawn towards that of all of its kind.

use elm::{Elm, HiddenLayer, Loss, Targets};
use linalg_core::{Cholesky, Gram, Matrix, Observer, axpy, dot, product};

use crate::Result;
use crate::budget::Budget;
use crate::pieces::{Kind, Role};

/// Newton steps under a link, and the updates of the ridges among all steps.
const NEWTON_STEPS: usize = 6;
const UPDATES: usize = 24;
/// A ridge is drawn towards that of its kind as by so many well-determined weights.
const POOLED: f64 = 1.0;
/// Rows that are weighted at once.
const BAND: usize = 1024;

/// Sweeps of coordinate descent end at this many, or at this gain in the log likelihood.
const SWEEPS: usize = 300;
const LEAST_GAIN: f64 = 1e-3;

/// Every piece rises with its number, so a sum of them is monotone if their weights have one sign.
fn signed(role: Option<&Role>, weight: f64) -> f64 {
    if role.is_some_and(|role| f64::from(role.direction) * weight < 0.0) {
        0.0
    } else {
        weight
    }
}

/// The inverse prior variances of the weights, and the variance of the noise.
struct Beliefs {
    precisions: Vec<f64>,
    noise: f64,
}

/// The weighted least squares of one Newton step. The last input is the intercept.
struct Squares {
    gram: Matrix,
    /// A row for each score: the inputs times the weighted working targets.
    cross: Matrix,
    /// The weighted sum of the working targets' squares.
    total: f64,
}

impl Squares {
    fn new(x: &Matrix, targets: &Targets, scores: &[f32]) -> Result<Self> {
        let (slopes, weights) = targets.as_squares(scores);
        let roots = Vec::from_iter(weights.iter().map(|it| it.max(1e-6).sqrt()));
        let (size, width) = (x.n_cols(), targets.n_scores());
        let mut sums = Gram::new(size + width);
        for start in (0..x.n_rows()).step_by(BAND) {
            let height = BAND.min(x.n_rows() - start);
            let rows = Matrix::from_each_row(height, size + width, |i, row| {
                let (i, (inputs, working)) = (start + i, row.split_at_mut(size));
                axpy(roots[i], x.row(i), inputs);
                for (target, at) in working.iter_mut().zip(i * width..) {
                    *target = roots[i] * f64::from(scores[at]) - f64::from(slopes[at]) / roots[i];
                }
            });
            sums.update(&[rows.view()])?;
        }
        let sums = sums.to_matrix();
        Ok(Self {
            gram: sums.view().rows(0..size).cols(0..size).to_matrix(),
            cross: sums
                .view()
                .rows(size..size + width)
                .cols(0..size)
                .to_matrix(),
            total: (size..size + width).map(|j| sums[(j, j)]).sum(),
        })
    }

    fn hessian(&self, beliefs: &Beliefs) -> Matrix {
        let mut hessian = self.gram.clone();
        for k in 0..hessian.n_rows() {
            let ridge = beliefs
                .precisions
                .get(k)
                .map_or(1e-9, |it| it * beliefs.noise);
            hessian[(k, k)] += ridge + 1e-12 * hessian[(k, k)];
        }
        hessian
    }

    /// The best weights that have their signs, by coordinate descent from the best of all.
    fn weights(&self, beliefs: &Beliefs, roles: &[Role]) -> Result<Matrix> {
        let (hessian, mut weights) = (self.hessian(beliefs), self.cross.clone());
        Cholesky::new(hessian.view())?.solve_rows(weights.view_mut())?;
        for j in (0..weights.n_rows()).filter(|_| roles.iter().any(|role| role.direction != 0)) {
            let weights = weights.row_mut(j);
            for _ in 0..SWEEPS {
                let mut gained = 0.0;
                for (k, row) in hessian.iter_rows().enumerate() {
                    let free = weights[k] + (self.cross[(j, k)] - dot(row, weights)) / row[k];
                    let best = signed(roles.get(k), free);
                    gained += row[k] * (best - std::mem::replace(&mut weights[k], best)).powi(2);
                }
                if gained < LEAST_GAIN * beliefs.noise {
                    break;
                }
            }
        }
        Ok(weights)
    }
}

impl Beliefs {
    fn update(&mut self, squares: &Squares, roles: &[Role], targets: &Targets) -> Result<()> {
        let inverse = Cholesky::new(squares.hessian(self).view())?.inverse();
        let weights = product(squares.cross.view(), inverse.view())?;
        // For each weight: how far the rows determine it, from 0 to 1, and its mean square.
        let each = Vec::from_iter((0..roles.len()).map(|k| {
            let determined = 1.0 - self.noise * self.precisions[k] * inverse[(k, k)];
            let square = weights.view().col(k).map(|it| it * it).sum::<f64>();
            [determined.max(1e-12), square / targets.freedom()]
        }));
        let kind = |role: &Role| match role.kind {
            Kind::Line => 0,
            Kind::Indicator => 1,
            _ => 2,
        };
        let (mut kinds, mut groups) = ([[0.0; 2]; 3], std::collections::BTreeMap::new());
        for (role, each) in roles.iter().zip(&each) {
            axpy(1.0, each, &mut kinds[kind(role)]);
            axpy(
                1.0,
                each,
                groups.entry((kind(role), role.group)).or_insert([0.0; 2]),
            );
        }
        for (precision, role) in self.precisions.iter_mut().zip(roles) {
            let (all, own) = (kinds[kind(role)], groups[&(kind(role), role.group)]);
            *precision =
                ((own[0] + POOLED) / (own[1] + POOLED * all[1] / all[0])).clamp(1e-6, 1e12);
        }
        if targets.loss() != Loss::Logistic {
            let fitted = product(weights.view(), squares.gram.view())?;
            let left = squares.total - 2.0 * dot(weights.as_slice(), squares.cross.as_slice())
                + dot(weights.as_slice(), fitted.as_slice());
            let spare = targets.n_rows() as f64 - 1.0 - kinds.iter().map(|it| it[0]).sum::<f64>();
            self.noise = (left / targets.freedom() / spare.max(1.0)).max(1e-10);
        }
        Ok(())
    }
}

/// The model of the pieces `x`.
pub(crate) fn fit(
    x: &Matrix,
    roles: &[Role],
    targets: &Targets,
    budget: Budget,
    observer: &dyn Observer,
) -> Result<Elm> {
    let read = Vec::from_iter((0..roles.len()).filter(|&k| roles[k].is_additive));
    let inputs = Matrix::from_each_row(x.n_rows(), read.len() + 1, |i, row| {
        let values = read.iter().map(|&k| x[(i, k)]).chain([1.0]);
        row.iter_mut()
            .zip(values)
            .for_each(|(to, value)| *to = value);
    });
    let roles = Vec::from_iter(read.iter().map(|&k| roles[k]));
    let weights = solve(&inputs, &roles, targets, budget, observer)?;
    let slopes = Matrix::from_fn(weights.n_rows(), x.n_cols(), |j, k| {
        read.binary_search(&k).map_or(0.0, |k| weights[(j, k)])
    });
    let intercepts = weights.view().col(read.len()).collect();
    Ok(Elm::from_parts(
        HiddenLayer::direct(x.n_cols())?,
        slopes,
        intercepts,
    )?)
}

/// A row of weights for each score. The last column of `x` is 1.
fn solve(
    x: &Matrix,
    roles: &[Role],
    targets: &Targets,
    budget: Budget,
    observer: &dyn Observer,
) -> Result<Matrix> {
    let (width, n_inputs, constant) = (targets.n_scores(), roles.len(), targets.constant());
    // The evidence has several peaks. The search starts from free lines and little else, so that it finds the simplest.
    let prior = |role: &Role| {
        if role.kind == Kind::Line {
            0.01
        } else {
            100.0 * roles.len() as f64
        }
    };
    let mut beliefs = Beliefs {
        precisions: roles.iter().map(prior).collect(),
        noise: if targets.loss() == Loss::Squared {
            1e-3
        } else {
            1.0
        },
    };
    let mut weights = Matrix::from_fn(width, n_inputs + 1, |j, k| {
        constant[j] * f64::from(k == n_inputs)
    });
    let scores =
        |weights: &Matrix| product(x.view(), weights.t()).map(|it| it.view().convert().into_vec());
    let steps = if targets.loss() == Loss::Squared {
        1
    } else {
        budget.for_side_work(NEWTON_STEPS)
    };
    for step in 0..steps {
        let before = scores(&weights)?;
        let squares = Squares::new(x, targets, &before)?;
        for _ in 0..budget.for_side_work(UPDATES) / steps {
            elm::Error::check_progress(observer, "fitting an additive model", step, steps)?;
            beliefs.update(&squares, roles, targets)?;
        }
        let mut direction = squares.weights(&beliefs, roles)?;
        axpy(-1.0, weights.as_slice(), direction.as_mut_slice());
        let penalty = |other: &Matrix| {
            let of_row = |(a, b): (&[f64], &[f64])| {
                (0..n_inputs)
                    .map(|k| beliefs.precisions[k] * a[k] * b[k])
                    .sum::<f64>()
            };
            beliefs.noise
                * direction
                    .iter_rows()
                    .zip(other.iter_rows())
                    .map(of_row)
                    .sum::<f64>()
        };
        let length = targets.best_step(
            &before,
            &scores(&direction)?,
            (penalty(&weights), penalty(&direction)),
        );
        weights = Matrix::from_fn(width, n_inputs + 1, |j, k| {
            signed(roles.get(k), weights[(j, k)] + length * direction[(j, k)])
        });
    }
    Ok(weights)
}
