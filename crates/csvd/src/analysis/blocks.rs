//! The blocks of rows that a shuffle keeps together, and how long they must be.

use std::collections::BTreeMap;
use std::ops::Range;

use linalg_core::dot;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::scaled::inverse;

/// The blocks of rows, in classes within which they change places.
pub(super) struct Blocks(Vec<Vec<Range<usize>>>);

impl Blocks {
    /// With a period, a block changes places only with one of the same phases. A shuffle then
    /// commutes with the removal of the cycle, which keeps the test exact.
    pub(super) fn new(positions: &[usize], length: usize, period: Option<usize>) -> Self {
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

    pub(super) fn orders(&self) -> usize {
        let factors = self.0.iter().flat_map(|class| 1..=class.len());
        factors.fold(1, usize::saturating_mul)
    }

    /// For each row of x, the row of y that it is paired with.
    pub(super) fn shuffled(&self, n_rows: usize, random: &mut ChaCha8Rng) -> Vec<usize> {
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

/// How many rows the dependence within two centred series reaches over.
///
/// If they are unrelated, their covariance has a variance in proportion to `1 + 2 sum r(h)`, where
/// `r(h)` is the product of their autocorrelations at lag `h` (Bartlett). Blocks of `L` rows cut the
/// share `h / L` of the pairs at lag `h`, and so lose `reach / L` of that variance, with
/// `reach = 2 sum h r(h) / (1 + 2 sum r(h))`. The sums end where an autocorrelation may be chance.
pub(super) fn reach(series: [&[f64]; 2]) -> f64 {
    let n_rows = series[0].len();
    let per_square = series.map(|values| inverse(dot(values, values)));
    let (mut lag, mut sum, mut moment) = (1, 0.0, 0.0);
    while lag < n_rows / 2 {
        let [x, y] = [0, 1].map(|i| {
            let (earlier, later) = (&series[i][..n_rows - lag], &series[i][lag..]);
            (dot(earlier, later) * per_square[i]).abs()
        });
        if x.min(y) < 2.0 / (n_rows as f64).sqrt() {
            break;
        }
        // Far lags differ little from their neighbours, so one stands for several.
        let stride = (lag / 16).max(1);
        sum += stride as f64 * x * y;
        moment += (stride * lag) as f64 * x * y;
        lag += stride;
    }
    2.0 * moment / (1.0 + 2.0 * sum)
}

/// The length that loses a twentieth of the variance, or else that leaves eight blocks. It is then
/// made a divisor or a multiple of the period, so that the blocks have seasons in common.
pub(super) fn length_for(reach: f64, n_rows: usize, period: Option<usize>) -> usize {
    let period = period.unwrap_or(1);
    let length = ((20.0 * reach).ceil() as usize).min(n_rows / 8).max(1);
    let divisor = (length..period).find(|&length| period.is_multiple_of(length));
    divisor.unwrap_or(length.next_multiple_of(period))
}
