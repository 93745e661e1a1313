//! The permutation test.
//!
//! A shuffle of the rows of y changes neither side's principal components. So they are found once,
//! and each shuffle needs only the leading singular values of a product of two small matrices.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use linalg_core::parallel::{self, Parallel};
use linalg_core::{Matrix, Observer, Store, Svd, axpy, dot, gemm, norm};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::axes::Axes;
use super::fit::report;
use super::lanczos::{Ritz, leading};
use super::scaled::{inverse, rescaled};
use super::solve::{Caution, Sides};
use crate::params::Plan;
use crate::{Error, Result, Triplets};

/// Up to this many components on the narrower side, a whole decomposition is the quicker.
const DIRECT: usize = 48;
/// Up to this many rows, a wide side is worth reducing to its components.
const REDUCED_ROWS: usize = 4096;

/// The blocks of rows, in classes within which they change places.
struct Blocks(Vec<Vec<Range<usize>>>);

impl Blocks {
    /// With a period, a block changes places only with one of the same phases. A shuffle then
    /// commutes with the removal of the cycle, which keeps the test exact.
    fn new(positions: &[usize], length: usize, period: Option<usize>) -> Self {
        let (mut classes, mut start) = (BTreeMap::<Vec<usize>, Vec<Range<usize>>>::new(), 0);
        let number = |t: &usize| (t - positions[0]) / length;
        for block in positions.chunk_by(|a, b| number(a) == number(b)) {
            let phases = period
                .iter()
                .flat_map(|period| block.iter().map(move |t| t % period));
            classes
                .entry(phases.collect())
                .or_default()
                .push(start..start + block.len());
            start += block.len();
        }
        Self(classes.into_values().collect())
    }

    fn orders(&self) -> usize {
        let factors = self.0.iter().flat_map(|class| 1..=class.len());
        factors.fold(1, usize::saturating_mul)
    }

    /// For each row of x, the row of y that it is paired with.
    fn shuffled(&self, n_rows: usize, random: &mut ChaCha8Rng) -> Vec<usize> {
        let mut order = vec![0; n_rows];
        for class in &self.0 {
            let mut moved = class.clone();
            moved.shuffle(random);
            let places = class.iter().cloned().flatten();
            places
                .zip(moved.into_iter().flatten())
                .for_each(|(to, from)| order[to] = from);
        }
        order
    }
}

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

/// The p-value of each mode and the reasons to doubt them, if permutations are asked for.
pub(super) fn test(
    plan: &Plan,
    sides: &mut Sides<'_>,
    triplets: &Triplets,
    positions: &[usize],
    observer: &dyn Observer,
) -> Result<Option<(Vec<f64>, Vec<Caution>)>> {
    let (options, known) = (&*plan.options, sides.axes.take());
    let (count, length, n_rows) = (
        options.permutations,
        options.block.unwrap_or(1),
        positions.len(),
    );
    let (true, Some(x), Some(y)) = (count > 0, sides.scaled(0), sides.scaled(1)) else {
        return Ok(None);
    };
    let blocks = Blocks::new(positions, length, options.period);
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
    let bars: Vec<f64> = real
        .iter()
        .map(|value| value * (1.0 - 1e-9) - rounding)
        .collect();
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
    let each: Vec<Vec<bool>> = (0..count).par_try(reached)?;
    let reached = (0..bars.len()).map(|mode| each.iter().filter(|each| each[mode]).count());
    let p_values = reached.map(|n| (1.0 + n as f64) / (1.0 + count as f64));

    let mut cautions = Vec::new();
    if blocks.orders() < 100 {
        cautions.push(Caution::FewOrders {
            orders: blocks.orders(),
        });
    }
    let memory = |side: usize| -> Result<f64> {
        let projection = [&triplets.0.x, &triplets.0.y][side];
        let first = rescaled(
            projection.filter().view().cols(0..1),
            |i| projection.scale[i].recip(),
            |_| 1.0,
        );
        let scores = sides
            .centred(side)
            .map(|rows| rows.times(first.view()))
            .transpose()?;
        Ok(scores.map_or(0.0, |scores| autocorrelation(scores.as_slice())))
    };
    let suggested =
        suggested_block(memory(0)?, memory(1)?, n_rows).filter(|&block| block > 2 * length);
    cautions.extend(suggested.map(|block| Caution::ShortBlocks {
        suggested: block.next_multiple_of(options.period.unwrap_or(1)),
    }));
    Ok(Some((p_values.collect(), cautions)))
}

/// Of centred values, at a distance of one row.
fn autocorrelation(values: &[f64]) -> f64 {
    dot(values, &values[1..]) * inverse(dot(values, values))
}

/// For two AR(1) series whose coefficients have the product `r`, blocks of `L` rows lose the share
/// `2 r / (L (1 - r^2))` of the variance of their covariance. This is the `L` that loses a twentieth,
/// or that leaves eight blocks. It is `None` if the autocorrelations may be chance.
fn suggested_block(x: f64, y: f64, n_rows: usize) -> Option<usize> {
    let r = x * y;
    let is_real = r > 0.05 && x.abs().min(y.abs()) > 2.0 / (n_rows as f64).sqrt();
    is_real.then(|| ((40.0 * r / (1.0 - r * r)).ceil() as usize).min(n_rows / 8))
}
