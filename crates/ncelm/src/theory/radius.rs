//! The spectral radius of the Jacobian of the map, by Arnoldi's method on its products with vectors.

use linalg_core::parallel::Parallel;
use linalg_core::{axpy, dot, norm, product, rank_one_solve};

use crate::map::{Learner, Point};
use crate::{Error, Matrix, Observer, Penalty, Problem, Result, Solver, Stop, solver};

/// The most Arnoldi steps, and the relative change of the estimate that ends them.
const MOST_STEPS: usize = 96;
const SETTLED: f64 = 1e-8;
const STEPS_BETWEEN_ESTIMATES: usize = 4;

/// The derivative of one learner's `T = (A + mu g g')^-1 H'Y` at a fixed point, for the changes `dg`
/// of `g = H'F`: `dT = -mu (A + mu g g')^-1 (dg g'T + g dg'T)`.
fn derivative(learner: &Learner, mu: f64, point: &Point, changes: &Matrix) -> Result<Matrix> {
    let own = |whole: &Matrix| whole.view().cols(learner.neurons.clone()).to_matrix();
    let (t, g, mut right) = (own(&point.weights), own(&point.correlations), own(changes));
    for (j, (t, g)) in t.iter_rows().zip(g.iter_rows()).enumerate() {
        let (along, across) = (dot(g, t), dot(right.row(j), t));
        right
            .row_mut(j)
            .iter_mut()
            .zip(g)
            .for_each(|(dg, g)| *dg = -mu * (*dg * along + g * across));
    }
    let (mut z, mut change) = (g.clone(), g.clone());
    learner.factor.solve_rows(z.view_mut())?;
    learner.factor.solve_rows(right.view_mut())?;
    for j in 0..g.n_rows() {
        rank_one_solve(right.row(j), z.row(j), g.row(j), mu, change.row_mut(j))?;
    }
    Ok(change)
}

/// An orthonormal basis of one output's Krylov space, and the Jacobian within it.
struct Arnoldi {
    basis: Vec<Vec<f64>>,
    columns: Vec<Vec<f64>>,
    /// Whether the Jacobian leaves the space as it is.
    complete: bool,
}

impl Arnoldi {
    fn new(neurons: usize) -> Self {
        let mut start: Vec<f64> = (1..=neurons).map(|i| (i as f64).powi(2).sin()).collect();
        let length = norm(&start);
        start.iter_mut().for_each(|value| *value /= length);
        Self {
            basis: vec![start],
            columns: Vec::new(),
            complete: false,
        }
    }

    fn newest(&self) -> &[f64] {
        &self.basis[self.basis.len() - 1]
    }

    /// Takes the Jacobian's product with the newest vector.
    fn extend(&mut self, image: &[f64]) {
        if self.complete {
            return;
        }
        let (mut rest, mut column) = (image.to_vec(), vec![0.0; self.basis.len()]);
        // A second sweep restores what rounding took from orthogonality.
        for _ in 0..2 {
            for (vector, entry) in self.basis.iter().zip(&mut column) {
                let part = dot(vector, &rest);
                axpy(-part, vector, &mut rest);
                *entry += part;
            }
        }
        let length = norm(&rest);
        self.complete = length <= 1e-12 * norm(image);
        if !self.complete {
            column.push(length);
            self.basis
                .push(rest.into_iter().map(|value| value / length).collect());
        }
        self.columns.push(column);
    }

    /// `lim |M^k|^(1/k)` by repeated squaring, which holds for complex eigenvalues too.
    fn radius(&self) -> Result<f64> {
        let size = self.columns.len();
        let mut power = Matrix::from_fn(size, size, |i, j| {
            self.columns[j].get(i).copied().unwrap_or(0.0)
        });
        let mut log_radius = 0.0;
        for squarings in 0..40 {
            let length = norm(power.as_slice());
            if !length.is_normal() {
                return Ok(0.0);
            }
            log_radius += length.ln() / 2f64.powi(squarings);
            power
                .as_mut_slice()
                .iter_mut()
                .for_each(|value| *value /= length);
            power = product(power.view(), power.view())?;
        }
        Ok(log_radius.exp())
    }
}

impl Problem<'_> {
    /// The spectral radius of the Jacobian of the map at its fixed point, for the worst output.
    ///
    /// Below 1, Picard iteration converges from nearby and each step shrinks by this factor; above
    /// 1 it is repelled. `None` means that the accelerated solver did not reach the fixed point.
    pub fn spectral_radius(
        &mut self,
        penalty: Penalty,
        observer: &dyn Observer,
    ) -> Result<Option<f64>> {
        let mu = self.mu_of(penalty)?;
        let Some(point) = self.fixed_point(mu, observer)? else {
            return Ok(None);
        };
        let (outputs, neurons) = (point.weights.n_rows(), point.weights.n_cols());
        let mut spaces: Vec<_> = (0..outputs).map(|_| Arnoldi::new(neurons)).collect();
        let mut radius = f64::NAN;
        for step in 1..=MOST_STEPS {
            Error::check_progress(observer, "diagnosing", step, MOST_STEPS)?;
            let directions = Matrix::from_fn(outputs, neurons, |j, i| spaces[j].newest()[i]);
            let changes = self.map.correlations(directions.view())?;
            let parts = self
                .map
                .learners
                .iter()
                .par_map(|learner| derivative(learner, mu, &point, &changes));
            let images = self
                .map
                .side_by_side(&parts.collect::<Result<Vec<_>>>()?, outputs)?;
            spaces
                .iter_mut()
                .enumerate()
                .par_each(|(j, space)| space.extend(images.row(j)));
            if step % STEPS_BETWEEN_ESTIMATES == 0 {
                let radii = spaces.iter().par_try(Arnoldi::radius)?;
                let last = std::mem::replace(&mut radius, radii.into_iter().fold(0.0, f64::max));
                if (radius - last).abs() <= SETTLED * radius {
                    break;
                }
            }
        }
        Ok(Some(radius))
    }

    fn fixed_point(&mut self, mu: f64, observer: &dyn Observer) -> Result<Option<Point>> {
        let couplings: Vec<f64> = self
            .plain_squares
            .iter()
            .map(|square| Penalty::coupling(mu * square))
            .collect();
        let mut point = self.plain_point()?;
        couplings
            .iter()
            .enumerate()
            .for_each(|(j, kappa)| point.scale(j, 1.0 / (1.0 + kappa)));
        let params = self
            .params
            .clone()
            .solver(Solver::Accelerated)
            .tol(1e-8)
            .max_iter(self.params.max_iter.max(1000));
        match solver::solve(
            &mut self.map,
            &params,
            (mu, &couplings),
            &mut point,
            observer,
        )?
        .stop
        {
            Stop::Converged | Stop::Rounding => Ok(Some(point)),
            Stop::Cancelled => Err(Error::Cancelled),
            Stop::Cycling | Stop::OutOfIterations => Ok(None),
        }
    }
}
