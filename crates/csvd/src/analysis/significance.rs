//! The permutation test.
//!
//! A shuffle of the rows of y changes neither side's principal components. So they are found once,
//! and each shuffle needs only the leading singular values of a product of two small matrices.

use std::sync::atomic::{AtomicUsize, Ordering};

use linalg_core::parallel::{self, Parallel};
use linalg_core::{Matrix, Observer, Store, Svd, axpy, dot, gemm, norm};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::axes::Axes;
use super::blocks::{Blocks, length_for, reach};
use super::lanczos::{Ritz, leading};
use super::progress::report;
use super::scaled::{inverse, rescaled};
use super::sides::Sides;
use crate::Caution;
use crate::plan::Plan;
use crate::{Error, Result, Triplets};

/// Up to this many components on the narrower side, a whole decomposition is the quicker.
const DIRECT: usize = 48;
/// Up to this many rows, a wide side is worth reducing to its components.
const REDUCED_ROWS: usize = 4096;
/// The shuffles whose results are held at a time.
const ROUND: usize = 4096;

/// Both sides' components, each scaled to a total variance of 1.
struct Components {
    x: Matrix,
    y: Matrix,
    k: usize,
}

impl Components {
    fn narrower(&self) -> usize {
        self.x.n_cols().min(self.y.n_cols())
    }

    /// The `k` leading singular values of `x' y[order]`. If they are only to be compared with some
    /// `bars`, each is refined until its side of its bar is clear.
    fn values(
        &self,
        order: &[usize],
        bars: Option<&[f64]>,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<f64>> {
        let (x, y) = (&self.x, &self.y);
        let formed = || -> Result<Matrix> {
            let mut cross = Matrix::zeros(x.n_cols(), y.n_cols());
            for (band, partners) in order.chunks(256).enumerate() {
                let rows = x.view().rows(256 * band..256 * band + partners.len());
                gemm(
                    cross.view_mut(),
                    Store::Add,
                    rows.t(),
                    y.view().select_rows(partners).view(),
                )?;
            }
            Ok(cross)
        };
        let mut values = if self.narrower() <= DIRECT.max(4 * self.k) {
            Svd::new(formed()?.view())?.values().to_vec()
        } else {
            // Forming the product costs as much as some tens of steps without it.
            let cross = (self.narrower() <= 512 && x.n_rows() > 2 * x.n_cols())
                .then(formed)
                .transpose()?;
            let apply = |v: &[f64]| {
                let mut image = vec![0.0; y.n_cols()];
                if let Some(cross) = &cross {
                    cross
                        .iter_rows()
                        .for_each(|row| axpy(dot(row, v), row, &mut image));
                } else {
                    let (mut u, pairs) = (vec![0.0; x.n_cols()], x.iter_rows().zip(order));
                    pairs
                        .clone()
                        .for_each(|(row, &t)| axpy(dot(y.row(t), v), row, &mut u));
                    pairs.for_each(|(row, &t)| axpy(dot(row, &u), y.row(t), &mut image));
                }
                image
            };
            let suffices = |i: usize, Ritz { value, residual }| {
                let is_clear = |bars: &[f64]| {
                    let room = bars[i].max(0.0).powi(2) - value;
                    room <= 0.0 || residual <= (0.05 * room).min(0.01 * value)
                };
                residual <= 1e-10 * value.abs() + 1e-20 || bars.is_some_and(is_clear)
            };
            let squares = leading(y.n_cols(), self.k, random, apply, suffices)?;
            squares
                .iter()
                .map(|square| square.max(0.0).sqrt())
                .collect()
        };
        values.resize(self.k, 0.0);
        Ok(values)
    }
}

pub(super) struct Test {
    pub(super) p_values: Vec<f64>,
    pub(super) block: usize,
    pub(super) cautions: Vec<Caution>,
}

/// For each mode, the [`reach`] of its two scores.
fn reaches(sides: &Sides<'_>, triplets: &Triplets) -> Result<Vec<f64>> {
    let mut scores = Vec::new();
    for (side, projection) in [&triplets.0.x, &triplets.0.y].into_iter().enumerate() {
        let per_scale = |i: usize| projection.scale[i].recip();
        let filter = rescaled(projection.filter().view(), per_scale, |_| 1.0);
        let rows = sides
            .centred(side)
            .ok_or(Error::NeedsRows("permutations"))?;
        let mut series = rows.times(filter.view())?.t().to_matrix();
        // Uncentred scores have a mean, which is no dependence.
        for mode in 0..series.n_rows() {
            let values = series.row_mut(mode);
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            values.iter_mut().for_each(|v| *v -= mean);
        }
        scores.push(series);
    }
    let modes = scores[0].iter_rows().zip(scores[1].iter_rows());
    Ok(modes.map(|(x, y)| reach([x, y])).collect())
}

/// The test of each mode, if permutations are asked for.
pub(super) fn test(
    plan: &Plan,
    sides: &mut Sides<'_>,
    triplets: &Triplets,
    positions: &[usize],
    observer: &dyn Observer,
) -> Result<Option<Test>> {
    let (options, known) = (&*plan.options, sides.axes.take());
    let (count, n_rows) = (options.permutations, positions.len());
    let (true, Some(x), Some(y)) = (count > 0, sides.scaled(0), sides.scaled(1)) else {
        return Ok(None);
    };
    let reaches = reaches(sides, triplets)?;
    let longest = reaches.iter().copied().fold(0.0, f64::max);
    let needed = length_for(longest, n_rows, options.period);
    let block = options.block.unwrap_or(needed);
    let blocks = Blocks::new(positions, block, options.period);
    if blocks.orders() < 2 {
        return Err(Error::TooFewRows(
            "permutations need two blocks that can change places",
        ));
    }
    let reduce = |side: usize| -> Result<Matrix> {
        let rows = [&x, &y][side];
        let components = match &known {
            Some(axes) => axes[side].components(rows)?,
            None if options.reshapes() || (rows.is_wide() && n_rows <= REDUCED_ROWS) => {
                Axes::of_rows(rows, options)?.components(rows)?
            }
            None => rows.to_matrix(),
        };
        let factor = inverse(norm(components.as_slice()));
        Ok(rescaled(components.view(), |_| factor, |_| 1.0))
    };
    let reduced = parallel::join(|| reduce(0), || reduce(1));
    let components = Components {
        x: reduced.0?,
        y: reduced.1?,
        k: plan.modes(),
    };

    // The tracker has the streams from 0 up.
    let random = |number: usize| {
        let mut random = ChaCha8Rng::seed_from_u64(plan.params.seed);
        random.set_stream(u64::MAX - number as u64);
        random
    };
    let real = components.values(&Vec::from_iter(0..n_rows), None, &mut random(0))?;
    // A tie counts, and rounding must not break it. Lanczos finds the squares, and so half the digits.
    let rounding = if components.narrower() <= DIRECT {
        1e-13
    } else {
        1e-7
    } * real[0];
    // The shuffles vary less than unrelated series would, by what the cuts lose, so the bar is
    // lowered to match. A block that the user gave is taken at its word.
    let bar = |(value, reach): (&f64, &f64)| {
        let lost = options.block.map_or(reach / block as f64, |_| 0.0);
        value * (1.0 - lost).max(0.0).sqrt() * (1.0 - 1e-9) - rounding
    };
    let bars: Vec<f64> = real.iter().zip(&reaches).map(bar).collect();
    let done = AtomicUsize::new(0);
    let reached = |number: usize| -> Result<Vec<bool>> {
        report(
            observer,
            "permutations",
            done.fetch_add(1, Ordering::Relaxed),
            count,
        )?;
        let mut random = random(number + 1);
        let values = components.values(
            &blocks.shuffled(n_rows, &mut random),
            Some(&bars),
            &mut random,
        )?;
        Ok(values
            .iter()
            .zip(&bars)
            .map(|(value, bar)| value >= bar)
            .collect())
    };
    let mut counts = vec![1.0; bars.len()];
    for first in (0..count).step_by(ROUND) {
        for modes in (first..count.min(first + ROUND)).par_try(reached)? {
            let pairs = counts.iter_mut().zip(modes);
            pairs.for_each(|(count, reached)| *count += f64::from(reached));
        }
    }

    let mut cautions = Vec::new();
    if blocks.orders() < 100 {
        cautions.push(Caution::FewOrders {
            orders: blocks.orders(),
        });
    }
    if needed > 2 * block {
        cautions.push(Caution::ShortBlocks { suggested: needed });
    }
    Ok(Some(Test {
        p_values: counts.iter().map(|n| n / (1.0 + count as f64)).collect(),
        block,
        cautions,
    }))
}
