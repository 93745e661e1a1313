//! Climbs the marginal likelihood of a Gaussian process, on a new draw of rows at each step.
//!
//! Any loss is a weighted least squares about the scores so far: the working targets are a Newton step
//! from them, and each step of the metric moves the scores of its rows to their posterior mean.

use elm::{Error, Result, Targets};
use linalg_core::{Cholesky, Matrix, Observer, dot, gram, product};
use rand::RngExt;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;

use super::KernelNcelm;
use super::metric::{Kernel, Metric, WHOLE};

/// The rows among which a neighbourhood is sought.
const NEIGHBOURS: usize = 20_000;
/// A row counts with at least this share of the mean curvature, and with at least so much.
const LEAST_CURVATURE: (f64, f64) = (0.04, 0.003);
/// Adam's rate for a logarithm whose prior deviation is 1, its two decays, and the slope below which it slows.
const RATE: f64 = 0.26;
const DECAYS: [f64; 2] = [0.7, 0.95];
const SLIGHT: f64 = 0.05;
/// Through a link, a score moves no further in one step.
const LONGEST_STEP: f64 = 3.0;

pub(super) fn climb(
    metric: &mut Metric<'_>,
    x: &Matrix,
    targets: &Targets,
    settings: &KernelNcelm,
    rng: &mut ChaCha8Rng,
    observer: &dyn Observer,
) -> Result<()> {
    let (n_rows, width) = (x.n_rows(), targets.n_scores());
    let steps = settings.lengthened(settings.metric_steps, n_rows);
    let (batch, constant) = (settings.batch.min(n_rows), targets.constant());
    let mut fitted = Matrix::<f64>::zeros(n_rows, width);
    let mut moments = vec![[0.0f64; 2]; metric.logs.len()];
    // glibc keeps twice the largest block that it has freed. Else each step would ask the system for its matrices again.
    drop(std::hint::black_box(Vec::<f64>::with_capacity(
        8 * batch * batch,
    )));
    for step in 0..steps {
        Error::check_progress(observer, "learning a metric", step, steps)?;
        let kernel = metric.kernel();
        // Rows that lie far apart say little of the fine detail that all rows together can show.
        let rows = match n_rows > 2 * batch && step % 2 == 1 {
            true => neighbourhood(x, &kernel, batch, rng),
            false => index::sample(rng, n_rows, batch).into_vec(),
        };
        let before = fitted.view().select_rows(&rows);
        let scores = before.as_slice().iter().zip(constant.iter().cycle());
        let scores = Vec::from_iter(scores.map(|(own, constant)| (own + constant) as f32));
        let (slopes, weights) = targets.select(&rows).as_squares(&scores);
        let least = (LEAST_CURVATURE.0 * linalg_core::mean(&weights)).max(LEAST_CURVATURE.1);
        let variances = Vec::from_iter(weights.iter().map(|weight| 1.0 / weight.max(least)));
        let working = Matrix::from_fn(width, batch, |j, i| {
            before[(i, j)] - f64::from(slopes[i * width + j]) * variances[i]
        });
        let (gradient, pulls) = gradient(
            metric,
            &kernel,
            &kernel.mapped(x, &rows),
            &working,
            &variances,
            targets.freedom(),
        )?;
        for (i, &row) in rows.iter().enumerate() {
            for (j, score) in fitted.row_mut(row).iter_mut().enumerate() {
                let mean = working[(j, i)] - kernel.noise * variances[i] * pulls[(j, i)];
                *score += (mean - *score).clamp(-LONGEST_STEP, LONGEST_STEP);
            }
        }

        // The rate falls to nothing in the second half.
        let rate = RATE * (2.05 - 2.0 * step as f64 / steps as f64).min(1.0);
        for (k, (&(mean, deviation), sums)) in metric.priors.iter().zip(&mut moments).enumerate() {
            let of_prior = (metric.logs[k] - mean) / deviation.powi(2);
            let slope = gradient[k] - of_prior * batch as f64 / n_rows as f64;
            let [first, second] = [0, 1].map(|j| {
                sums[j] += (1.0 - DECAYS[j]) * (slope.powi(j as i32 + 1) - sums[j]);
                sums[j] / (1.0 - DECAYS[j].powi(step as i32 + 1))
            });
            metric.logs[k] +=
                rate * deviation.min(1.5).powf(0.7) * first / (second.sqrt() + SLIGHT);
        }
    }
    Ok(())
}

/// The `count` rows that are nearest to one that is drawn.
fn neighbourhood(x: &Matrix, kernel: &Kernel, count: usize, rng: &mut ChaCha8Rng) -> Vec<usize> {
    let (centre, step) = (
        x.row(rng.random_range(0..x.n_rows())),
        x.n_rows().div_ceil(NEIGHBOURS.max(2 * count)),
    );
    let mut apart = centre.to_vec();
    let mut distance = |i: usize| {
        for ((apart, scale), (a, b)) in
            (apart.iter_mut().zip(&kernel.scales)).zip(centre.iter().zip(x.row(i)))
        {
            *apart = scale * (a - b);
        }
        (dot(&apart, &apart), i)
    };
    let mut all = Vec::from_iter(
        (rng.random_range(0..step)..x.n_rows())
            .step_by(step)
            .map(&mut distance),
    );
    all.select_nth_unstable_by(count - 1, |a, b| a.0.total_cmp(&b.0));
    all[..count].iter().map(|it| it.1).collect()
}

/// The gradient of the log likelihood of each row `z` of `working` by the metric's logarithms, and the rows `K^-1 z`.
///
/// By `K` it is `Q = (K^-1 z z' K^-1 - K^-1) / 2`. `K` has a constant of 1 for the intercept, and the noise times `variances`.
fn gradient(
    metric: &Metric<'_>,
    kernel: &Kernel,
    u: &Matrix,
    working: &Matrix,
    variances: &[f64],
    freedom: f64,
) -> Result<(Vec<f64>, Matrix)> {
    let (n_rows, products) = (u.n_rows(), gram(u.t()));
    let distances = kernel.distances(&products);
    let radial = kernel.decayed(distances.clone());
    let mut covariance = radial.clone();
    for (entry, product) in covariance
        .as_mut_slice()
        .iter_mut()
        .zip(products.as_slice())
    {
        *entry = kernel.radial * *entry + kernel.linear * product + 1.0;
    }
    for i in 0..n_rows {
        covariance[(i, i)] += kernel.noise * variances[i] + 1e-9 * covariance[(i, i)];
    }
    let mut q = Cholesky::new(covariance.view())?.inverse();
    let pulls = product(working.view(), q.view())?;
    let outer = product(pulls.t(), pulls.view())?;

    // Each row of Q becomes that of the matrix which takes u to half the gradient by u.
    let (mut whole, mut parts) = ([0.0; WHOLE], [(); 2].map(|()| vec![0.0; n_rows]));
    let ones = vec![1.0; n_rows];
    for i in 0..n_rows {
        let (row, [radials, slopes]) = (q.row_mut(i), &mut parts);
        let (outer, radial, distances) = (outer.row(i), radial.row(i), distances.row(i));
        for j in 0..n_rows {
            row[j] = 0.5 * (outer[j] - freedom * row[j]);
            radials[j] = row[j] * kernel.radial * radial[j];
            slopes[j] = radials[j] / distances[j];
        }
        let (of_radial, of_slopes) = (dot(radials, &ones), dot(slopes, &ones));
        whole[0] += of_radial;
        whole[1] += kernel.linear * dot(row, products.row(i));
        whole[2] += kernel.rounding * (of_radial - kernel.rounding * of_slopes);
        whole[3] += kernel.noise * variances[i] * row[i];
        (row.iter_mut().zip(slopes))
            .for_each(|(entry, slope)| *entry = *slope + kernel.linear * *entry);
        row[i] -= of_slopes;
    }
    let (along, mut gradient) = (
        product(q.view(), u.view())?,
        vec![0.0; metric.logs.len() - WHOLE],
    );
    for (k, groups) in metric.groups.iter().enumerate() {
        gradient[k] = 2.0 * (0..n_rows).map(|i| along[(i, k)] * u[(i, k)]).sum::<f64>();
        groups.iter().for_each(|&at| gradient[at] += gradient[k]);
    }
    gradient.extend(whole);
    Ok((gradient, pulls))
}

#[cfg(test)]
mod tests {
    use elm::Loss;
    use linalg_core::SymmetricEigen;

    use super::*;
    use crate::Coordinate;

    #[test]
    fn the_gradient_is_that_of_the_log_likelihood() {
        let wave = |i: usize, j: usize| ((i * i + 7 * j * (i + 1)) as f64).sin();
        let (x, z) = (Matrix::from_fn(12, 3, wave), Matrix::from_fn(2, 12, wave));
        let (rows, variances) = (Vec::from_iter(0..12), [0.5, 1.0, 2.0].repeat(4));
        let coordinates = [(0, 4), (1, 4), (2, 9)].map(|(input, group)| Coordinate {
            input,
            groups: [group, 20],
            scale: 0.7,
        });
        let likelihood = |metric: &Metric<'_>| {
            let kernel = metric.kernel();
            let (u, e) = (kernel.mapped(&x, &rows), kernel.rounding);
            let covariance = Matrix::from_fn(12, 12, |i, j| {
                let square: f64 = (0..3).map(|k| (u[(i, k)] - u[(j, k)]).powi(2)).sum();
                kernel.radial * (e - (square + e * e + 1e-4).sqrt()).exp()
                    + kernel.linear * dot(u.row(i), u.row(j))
                    + 1.0
                    + kernel.noise * variances[i] * f64::from(i == j)
            });
            let eigen = SymmetricEigen::new(covariance.view()).unwrap();
            let along = product(z.view(), eigen.vectors().view()).unwrap();
            let terms = along.as_slice().iter().zip(eigen.values().iter().cycle());
            terms
                .map(|(z, value)| -0.5 * (z * z / value + value.ln()))
                .sum::<f64>()
        };
        let mut metric = Metric::new(&coordinates, Loss::Squared);
        let kernel = metric.kernel();
        let u = kernel.mapped(&x, &rows);
        let found = gradient(&metric, &kernel, &u, &z, &variances, 2.0)
            .unwrap()
            .0;
        assert_eq!(found.len(), 3 + 3 + WHOLE);
        for (k, found) in found.into_iter().enumerate() {
            let [above, below, _] = [1e-5, -2e-5, 1e-5].map(|by| {
                metric.logs[k] += by;
                likelihood(&metric)
            });
            let expected = (above - below) / 2e-5;
            assert!((found - expected).abs() < 1e-5, "{k}: {found} {expected}");
        }
    }
}
