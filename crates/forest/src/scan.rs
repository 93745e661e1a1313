//! Finds the best cut of each of the eight inputs of a histogram.

#[cfg(target_arch = "x86_64")]
use pulp::{NullaryFnOnce, cast, f32x8, i64x4, x86::V3};

use crate::lanes::{Cells, LANES, Sums, Vector, unpack};

/// The ways to send some bins of an input to a new leaf.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cut {
    /// The bins above one. Missing values stay.
    Above,
    /// The bins up to one. Missing values stay.
    UpTo,
    /// One level.
    Only,
}

/// The best cut of each lane: the score of its two sides, and its bin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Best {
    pub scores: Vector,
    pub bins: Vector,
}

/// A search of one group's histogram.
pub(crate) struct Scan<'a, const N: usize> {
    pub histogram: &'a [Cells<N>],
    pub total: Sums<N>,
    pub cut: Cut,
    pub ridge: f32,
    pub least_curvature: f32,
    /// A bin is tried in a lane if its die is below the lane's odds.
    pub dice: &'a [f32],
    pub odds: Vector,
    /// A cut is not tried if the step of one score goes against its lane's sign.
    pub directions: Option<Vector>,
}

impl<const N: usize> Scan<'_, N> {
    pub(crate) fn run(self) -> Best {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = V3::try_new() {
            // A closure that only borrows is called through a shim, which some builds leave without AVX2.
            return simd.vectorize(WithAvx2(self, simd));
        }
        self.portable()
    }

    fn portable(&self) -> Best {
        let mut best = Best {
            scores: [0.0; LANES],
            bins: [0.0; LANES],
        };
        let kept = -i64::from(self.cut != Cut::Only);
        let first = usize::from(self.cut != Cut::Above);
        let (mut sums, mut bin, total) = ([[0; N]; LANES], first as f32, self.total.map(unpack));
        for (cells, &die) in self.histogram[first..].iter().zip(self.dice) {
            for (sum, cell) in sums.as_flattened_mut().iter_mut().zip(cells.as_flattened()) {
                *sum = (*sum & kept) + cell;
            }
            let (mut ours, mut theirs) = ([0.0; LANES], [0.0; LANES]);
            for k in 0..2 * N - 1 {
                for lane in 0..LANES {
                    let slope = unpack(sums[lane][k / 2])[k % 2];
                    ours[lane] += slope * slope;
                    theirs[lane] += (total[k / 2][k % 2] - slope).powi(2);
                }
            }
            // The score of a side is |sum of slopes|^2 / (sum of curvatures + ridge).
            let scores: Vector = std::array::from_fn(|lane| {
                let here = unpack(sums[lane][N - 1])[1];
                let there = total[N - 1][1] - here;
                let is_tried = (here >= self.least_curvature)
                    & (there >= self.least_curvature)
                    & (die < self.odds[lane]);
                let (here, there) = (here + self.ridge, there + self.ridge);
                let score = (ours[lane] * there + theirs[lane] * here) / (here * there);
                let slope = unpack(sums[lane][0])[0];
                let rise = slope * there - (total[0][0] - slope) * here;
                if is_tried && self.directions.is_none_or(|it| it[lane] * rise >= 0.0) {
                    score
                } else {
                    0.0
                }
            });
            let is_better = |lane: usize| scores[lane] > best.scores[lane];
            best = Best {
                bins: std::array::from_fn(|l| if is_better(l) { bin } else { best.bins[l] }),
                scores: std::array::from_fn(|l| {
                    if is_better(l) {
                        scores[l]
                    } else {
                        best.scores[l]
                    }
                }),
            };
            bin += 1.0;
        }
        best
    }

    /// The same bits as `portable`, which the compiler turns into vectors only under some build settings.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn with_avx2(&self, simd: V3) -> Best {
        const { assert!(N <= 2) };
        // The lanes, as the shuffles leave them.
        let order = [[0, 1, 4, 5, 2, 3, 6, 7], [0, 2, 4, 6, 1, 3, 5, 7]][N - 1];
        let (zero, odds) = (
            simd.splat_f32x8(0.0),
            cast(order.map(|lane| self.odds[lane])),
        );
        let (ridge, least) = (
            simd.splat_f32x8(self.ridge),
            simd.splat_f32x8(self.least_curvature),
        );
        let directions = self.directions.map(|it| cast(order.map(|lane| it[lane])));
        let kept = simd.splat_i64x4(-i64::from(self.cut != Cut::Only));
        let (first, total) = (usize::from(self.cut != Cut::Above), self.total.map(unpack));
        let (mut sums, mut bin) = (
            [[simd.splat_i64x4(0); 2]; N],
            simd.splat_f32x8(first as f32),
        );
        let (sums, mut scores, mut bins) = (sums.as_flattened_mut(), zero, zero);
        for (cells, &die) in self.histogram[first..].iter().zip(self.dice) {
            for (sum, &cell) in sums.iter_mut().zip(cells.as_flattened().as_chunks::<4>().0) {
                *sum = simd.wrapping_add_i64x4(simd.and_i64x4(*sum, kept), cast(cell));
            }
            let (mut ours, mut theirs) = (zero, zero);
            for k in 0..2 * N - 1 {
                let slope = unpack_lanes(simd, sums, k / 2)[k % 2];
                let rest = simd.sub_f32x8(simd.splat_f32x8(total[k / 2][k % 2]), slope);
                ours = simd.add_f32x8(ours, simd.mul_f32x8(slope, slope));
                theirs = simd.add_f32x8(theirs, simd.mul_f32x8(rest, rest));
            }
            let here = unpack_lanes(simd, sums, N - 1)[1];
            let there = simd.sub_f32x8(simd.splat_f32x8(total[N - 1][1]), here);
            let mut is_tried = simd.and_m32x8(
                simd.cmp_ge_f32x8(simd.min_f32x8(here, there), least),
                simd.cmp_lt_f32x8(simd.splat_f32x8(die), odds),
            );
            let (here, there) = (simd.add_f32x8(here, ridge), simd.add_f32x8(there, ridge));
            if let Some(directions) = directions {
                let slope = unpack_lanes(simd, sums, 0)[0];
                let rest = simd.sub_f32x8(simd.splat_f32x8(total[0][0]), slope);
                let rise = simd.sub_f32x8(simd.mul_f32x8(slope, there), simd.mul_f32x8(rest, here));
                let is_along = simd.cmp_ge_f32x8(simd.mul_f32x8(directions, rise), zero);
                is_tried = simd.and_m32x8(is_tried, is_along);
            }
            let both = simd.add_f32x8(simd.mul_f32x8(ours, there), simd.mul_f32x8(theirs, here));
            let score = simd.div_f32x8(both, simd.mul_f32x8(here, there));
            let score = simd.select_f32x8(is_tried, score, zero);
            bins = simd.select_f32x8(simd.cmp_gt_f32x8(score, scores), bin, bins);
            scores = simd.max_f32x8(score, scores);
            bin = simd.add_f32x8(bin, simd.splat_f32x8(1.0));
        }
        let [scores, bins] = [scores, bins].map(|shuffled| {
            let mut lanes = [0.0; LANES];
            for (lane, value) in order.into_iter().zip(cast::<_, Vector>(shuffled)) {
                lanes[lane] = value;
            }
            lanes
        });
        Best { scores, bins }
    }
}

#[cfg(target_arch = "x86_64")]
struct WithAvx2<'a, const N: usize>(Scan<'a, N>, V3);

#[cfg(target_arch = "x86_64")]
impl<const N: usize> NullaryFnOnce for WithAvx2<'_, N> {
    type Output = Best;

    #[inline(always)]
    fn call(self) -> Best {
        self.0.with_avx2(self.1)
    }
}

/// `unpack` of one word of each lane, where a lane has one word or two.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn unpack_lanes(simd: V3, sums: &[i64x4], word: usize) -> [f32x8; 2] {
    let [a, b] = match *sums {
        [a, b, c, d] if word == 0 => cast([
            simd.avx2._mm256_unpacklo_epi64(cast(a), cast(b)),
            simd.avx2._mm256_unpacklo_epi64(cast(c), cast(d)),
        ]),
        [a, b, c, d] => cast([
            simd.avx2._mm256_unpackhi_epi64(cast(a), cast(b)),
            simd.avx2._mm256_unpackhi_epi64(cast(c), cast(d)),
        ]),
        _ => cast([sums[0], sums[1]]),
    };
    [
        simd.convert_i32x8_to_f32x8(cast(simd.avx._mm256_shuffle_ps::<0b11_01_11_01>(a, b))),
        simd.convert_i32x8_to_f32x8(cast(simd.avx._mm256_shuffle_ps::<0b10_00_10_00>(a, b))),
    ]
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::super::lanes::pack;
    use super::*;

    fn compare<const N: usize>(cut: Cut, seed: u64) {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut word = || pack([rng.random_range(-9e3..9e3), rng.random_range(0.0..9e3)]);
        let mut cells = || std::array::from_fn(|_| std::array::from_fn(|_| word()));
        let histogram: Vec<Cells<N>> = (0..40).map(|_| cells()).collect();
        let scan = Scan {
            histogram: &histogram,
            total: std::array::from_fn(|k| histogram.iter().map(|cells| cells[0][k]).sum()),
            cut,
            ridge: 100.0,
            least_curvature: 5e3,
            dice: &rng.random::<[f32; 32]>().repeat(2),
            odds: [1.0, 0.0, 0.2, 0.3, 0.5, 0.6, 0.8, 0.9],
            directions: (seed > 9).then_some([0.0, 1.0, -1.0, 1.0, -1.0, 0.0, 1.0, -1.0]),
        };
        let best = scan.portable();
        assert!(best.scores[0] > 0.0 && best.scores[1] == 0.0);
        assert_eq!(scan.run(), best, "{cut:?} of {N} words, seed {seed}");
    }

    #[test]
    fn the_vector_scan_gives_the_bits_of_the_portable_one() {
        for seed in 0..20 {
            for cut in [Cut::Above, Cut::UpTo, Cut::Only] {
                compare::<1>(cut, seed);
                compare::<2>(cut, seed);
            }
        }
    }
}
