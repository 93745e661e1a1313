//! Histograms of eight inputs at a time, laid out so that one vector scans all eight.

pub(crate) const LANES: usize = 8;

/// Rows that are fetched before any is used, so that their loads overlap.
pub(crate) const BATCH: usize = 64;

/// Sums over rows of `2 N - 1` slopes and then the curvature, as whole numbers that share a word
/// in pairs. One integer addition serves two, and sums are exact in any order.
pub(crate) type Sums<const N: usize> = [i64; N];
/// One bin of each lane.
pub(crate) type Cells<const N: usize> = [Sums<N>; LANES];
pub(crate) type Vector = [f32; LANES];

#[inline(always)]
pub(crate) fn pack([high, low]: [f32; 2]) -> i64 {
    // Adding 1.5 x 2^52 leaves the nearest whole number in the low bits.
    let whole = |value: f32| (f64::from(value) + 1.5 / f64::EPSILON).to_bits() as i32;
    (i64::from(whole(high)) << 32).wrapping_add(whole(low).into())
}

#[inline(always)]
pub(crate) fn unpack(word: i64) -> [f32; 2] {
    [(word >> 32) as i32 as f32, word as i32 as f32]
}

/// Up to eight inputs, with the bins of each row in one word.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub inputs: Vec<usize>,
    pub words: Vec<[u8; LANES]>,
    /// The bins of each lane, with the one for missing values.
    pub bins: [usize; LANES],
    pub has_missing: bool,
    /// 1 in the lanes that hold levels.
    pub levels: Vector,
    /// The way that the scores must go along each lane, or 0.
    pub directions: Vector,
}

impl Group {
    /// The rows of its histogram.
    pub(crate) fn height(&self) -> usize {
        self.bins[0]
    }

    /// Adds the sums of `rows` to the first `height` rows of `histogram`.
    pub(crate) fn add<const N: usize>(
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
