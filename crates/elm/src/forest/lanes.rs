//! Histograms of eight inputs at a time, laid out so that one vector scans all eight.

use linalg_core::parallel::Parallel;
use pulp::{Arch, Simd, WithSimd};

use super::bins::Binned;

pub(super) const LANES: usize = 8;

/// Rows that are fetched before any is used, so that their loads overlap.
pub(super) const BATCH: usize = 64;

/// Sums over rows of `2 N - 1` slopes and then the curvature, as whole numbers that share a word
/// in pairs. One integer addition serves two, and sums are exact in any order.
pub(super) type Sums<const N: usize> = [i64; N];
/// One bin of each lane.
pub(super) type Cells<const N: usize> = [Sums<N>; LANES];
type Vector = [f32; LANES];

#[inline(always)]
pub(super) fn pack([high, low]: [f32; 2]) -> i64 {
    // Adding 1.5 x 2^52 leaves the nearest whole number in the low bits.
    let whole = |value: f32| (f64::from(value) + 1.5 / f64::EPSILON).to_bits() as i32;
    (i64::from(whole(high)) << 32).wrapping_add(whole(low).into())
}

#[inline(always)]
pub(super) fn unpack(word: i64) -> [f32; 2] {
    [(word >> 32) as i32 as f32, word as i32 as f32]
}

/// Up to eight inputs, with the bins of each row in one word.
#[derive(Clone, Debug)]
pub(super) struct Group {
    pub inputs: Vec<usize>,
    pub words: Vec<[u8; LANES]>,
    /// The bins of each lane, with the one for missing values.
    pub bins: [usize; LANES],
    pub has_missing: bool,
    /// 1 in the lanes that hold levels.
    pub levels: Vector,
}

impl Group {
    /// Inputs with about as many bins share a group, so that few cells go unused.
    pub(super) fn arrange(rows: &Binned) -> Vec<Self> {
        let bins = |input: usize| rows.bins.edges[input].len() + 2;
        let has_missing = |input: usize| rows.column(input).any(|bin| bin == 0);
        let mut inputs: Vec<usize> = (0..rows.n_inputs())
            .filter(|&input| bins(input) > 2 || has_missing(input))
            .collect();
        inputs.sort_by_key(|&input| std::cmp::Reverse(bins(input)));
        let group = |inputs: &[usize]| {
            let mut group = Self {
                inputs: inputs.to_vec(),
                words: vec![[0; LANES]; rows.n_rows()],
                bins: [0; LANES],
                has_missing: inputs.iter().any(|&input| has_missing(input)),
                levels: [0.0; LANES],
            };
            for (lane, &input) in inputs.iter().enumerate() {
                group.bins[lane] = bins(input);
                group.levels[lane] = f32::from(rows.levels.contains(&input));
                let words = group.words.iter_mut();
                words
                    .zip(rows.column(input))
                    .for_each(|(word, bin)| word[lane] = bin);
            }
            group
        };
        inputs.chunks(LANES).par_map(group).collect()
    }

    /// The rows of its histogram.
    pub(super) fn height(&self) -> usize {
        self.bins[0]
    }

    /// Adds the sums of `rows` to the first `height` rows of `histogram`.
    pub(super) fn add<const N: usize>(
        &self,
        rows: &[u32],
        sums: &[Sums<N>],
        histogram: &mut [Cells<N>; 256],
    ) {
        match self.inputs.len() {
            ..=2 => self.add_lanes::<N, 2>(rows, sums, histogram),
            3..=4 => self.add_lanes::<N, 4>(rows, sums, histogram),
            5..=6 => self.add_lanes::<N, 6>(rows, sums, histogram),
            _ => self.add_lanes::<N, LANES>(rows, sums, histogram),
        }
    }

    #[inline(never)]
    fn add_lanes<const N: usize, const USED: usize>(
        &self,
        rows: &[u32],
        sums: &[Sums<N>],
        histogram: &mut [Cells<N>; 256],
    ) {
        let mut batch = [([0; LANES], [0; N]); BATCH];
        for rows in rows.chunks(BATCH) {
            for (fetched, &row) in batch.iter_mut().zip(rows) {
                *fetched = (self.words[row as usize], sums[row as usize]);
            }
            for (word, sums) in &batch[..rows.len()] {
                for lane in 0..USED {
                    let cell = &mut histogram[usize::from(word[lane])][lane];
                    (0..N).for_each(|k| cell[k] += sums[k]);
                }
            }
        }
    }
}

/// The ways to send some bins of an input to a new leaf.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cut {
    /// The bins above one. Missing values stay.
    Above,
    /// The bins up to one. Missing values stay.
    UpTo,
    /// One level.
    Only,
}

/// The best cut of each lane: the score of its two sides, and its bin.
#[derive(Clone, Copy)]
pub(super) struct Best {
    pub scores: Vector,
    pub bins: Vector,
}

/// A search of one group's histogram.
pub(super) struct Scan<'a, const N: usize> {
    pub histogram: &'a [Cells<N>],
    pub total: Sums<N>,
    pub cut: Cut,
    pub ridge: f32,
    pub least_curvature: f32,
    /// A bin is tried in a lane if its die is below the lane's odds.
    pub dice: &'a [f32],
    pub odds: Vector,
}

impl<const N: usize> Scan<'_, N> {
    pub(super) fn run(self) -> Best {
        Arch::new().dispatch(self)
    }
}

impl<const N: usize> WithSimd for Scan<'_, N> {
    type Output = Best;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Best {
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
                if is_tried { score } else { 0.0 }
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
}
