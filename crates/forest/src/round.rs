//! What trees are made from: the derivatives of the rows, summarised, drawn and summed by leaf.

use linalg_core::parallel::Parallel;
use linalg_core::{LEAST_AVERAGED, Matrix, MatrixView, MatrixViewMut, Store, gemm};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::ForestParams;
use crate::Result;
use crate::bins::{Binned, TILE, mix};
use crate::isotonic::make_isotonic;
use crate::lanes::pack;
use crate::search::{Scratch, Search};
use crate::tree::{Test, leaves};

/// The slopes of many scores are projected on this many random directions, to find the tests.
pub(crate) const SKETCH: usize = 3;
/// What all the slopes, and all the curvatures, sum to as whole numbers. It leaves room for the weights of the draw.
const WHOLE: f32 = (1 << 28) as f32;

/// The `2 N - 1` slopes of a row, and then its curvature.
type Summary<const N: usize> = [[f32; 2]; N];

/// The tests of a tree, each with the loss that it removes.
pub(crate) type Found = Vec<(Test, f32)>;

/// Room for the trees that are sought at once, each with its own draws.
#[derive(Debug)]
pub(crate) struct Seekers<const N: usize> {
    summaries: Vec<Summary<N>>,
    each: Vec<(ChaCha8Rng, Scratch<N>)>,
}

impl<const N: usize> Seekers<N> {
    pub(crate) fn new(generators: Vec<ChaCha8Rng>) -> Self {
        Self {
            summaries: Vec::new(),
            each: generators
                .into_iter()
                .map(|rng| (rng, Scratch::default()))
                .collect(),
        }
    }
}

/// The derivatives of the scores so far.
pub(crate) struct Round<'a> {
    pub params: &'a ForestParams,
    pub binned: &'a Binned,
    pub slopes: &'a [f32],
    pub curvatures: &'a [f32],
    pub width: usize,
    /// The rows of one task.
    pub band: usize,
}

impl Round<'_> {
    /// A tree's tests from each of `seekers`.
    pub(crate) fn search<const N: usize>(&self, seekers: &mut Seekers<N>) -> Result<Vec<Found>> {
        let (n_rows, Seekers { summaries, each }) = (self.binned.n_rows(), seekers);
        summaries.resize(n_rows, [[0.0; 2]; N]);
        let directions = (self.width > SKETCH).then(|| {
            Matrix::<f32>::from_fn(self.width, 2 * N, |_, _| {
                each[0].0.sample::<f32, _>(StandardNormal) / (SKETCH as f32).sqrt()
            })
        });
        let bands = summaries.chunks_mut(self.band).enumerate();
        let totals = bands
            .par_try(|(at, rows)| self.summarise(at * self.band, directions.as_ref(), rows))?;
        let totals = [0, 1].map(|k| totals.iter().map(|total| total[k]).sum::<f32>().max(1e-20));
        let [slope_unit, curvature_unit] = totals.map(|total| WHOLE / total);
        let has_help = linalg_core::parallel::threads() > each.len();
        let found = each.iter_mut().par_map(|(rng, scratch)| {
            self.draw(summaries, totals, rng.random(), scratch);
            let mut found = Search::new(self.params, self.binned, has_help, rng, scratch)
                .run(curvature_unit, WHOLE / n_rows as f32);
            for (_, gain) in &mut found {
                *gain = *gain * (curvature_unit / slope_unit) / slope_unit;
            }
            found
        });
        Ok(found.collect())
    }

    /// Draws the rows of a search. A row's odds grow with its slope, and it is weighted by their
    /// inverse, which leaves the sums unbiased and less noisy than an even draw does.
    fn draw<const N: usize>(
        &self,
        summaries: &[Summary<N>],
        [size, curvature]: [f32; 2],
        salt: u32,
        scratch: &mut Scratch<N>,
    ) {
        let ForestParams {
            row_share, focus, ..
        } = self.params;
        let (even, gain) = (
            row_share * (1.0 - focus),
            row_share * focus * summaries.len() as f32 / size,
        );
        let (slope_unit, curvature_unit) = (WHOLE / size, WHOLE / curvature);
        scratch.sums.resize(summaries.len(), [0; N]);
        scratch.rows.resize(summaries.len(), 0);
        let (rows, mut count) = (&mut scratch.rows[..], 0);
        let tiles = scratch.sums.chunks_mut(TILE).zip(summaries.chunks(TILE));
        linalg_core::vectorized(
            #[inline(always)]
            || {
                let mut are_drawn = [0; TILE];
                for (start, (sums, summaries)) in (0u32..).step_by(TILE).zip(tiles) {
                    for (i, ((sums, is_drawn), summary)) in sums
                        .iter_mut()
                        .zip(&mut are_drawn)
                        .zip(summaries)
                        .enumerate()
                    {
                        let odds = (even + gain * slope_size(summary)).min(1.0);
                        let die =
                            (mix((start + i as u32) ^ salt) >> 8) as i32 as f32 / (1 << 24) as f32;
                        *is_drawn = u32::from(die < odds);
                        for k in 0..N {
                            let low_unit = if k == N - 1 {
                                curvature_unit
                            } else {
                                slope_unit
                            };
                            sums[k] = pack([
                                summary[k][0] * odds.recip() * slope_unit,
                                summary[k][1] * odds.recip() * low_unit,
                            ]);
                        }
                    }
                    for (row, &is_drawn) in (start..).zip(&are_drawn[..sums.len()]) {
                        rows[count] = row;
                        count += is_drawn as usize;
                    }
                }
            },
        );
        scratch.rows.truncate(count);
    }

    /// Summarises the rows from `start` on. Gives the totals of their slopes' sizes and of their curvatures.
    fn summarise<const N: usize>(
        &self,
        start: usize,
        directions: Option<&Matrix<f32>>,
        rows: &mut [Summary<N>],
    ) -> Result<[f32; 2]> {
        let (width, n_rows) = (if N == 1 { 1 } else { self.width }, rows.len());
        let [slopes, curvatures] =
            [self.slopes, self.curvatures].map(|all| &all[start * width..][..n_rows * width]);
        if let Some(directions) = directions {
            let sketch = MatrixViewMut::from_row_major(
                rows.as_flattened_mut().as_flattened_mut(),
                n_rows,
                2 * N,
            )?;
            gemm(
                sketch,
                Store::Replace,
                MatrixView::from_row_major(slopes, n_rows, width)?,
                directions.view(),
            )?;
        } else {
            for (row, slopes) in rows.iter_mut().zip(slopes.chunks_exact(width)) {
                (0..2 * N - 1)
                    .for_each(|k| row[k / 2][k % 2] = slopes.get(k).copied().unwrap_or(0.0));
            }
        }
        // A row's curvature lies mostly in the two or three classes that it is torn between.
        let share = 1.0 / width.min(SKETCH) as f32;
        for (row, curvatures) in rows.iter_mut().zip(curvatures.chunks_exact(width)) {
            row[N - 1][1] = share * curvatures.iter().sum::<f32>();
        }
        let mut totals = [[0.0; 8]; 2];
        for rows in rows.chunks(8) {
            for (lane, row) in rows.iter().enumerate() {
                totals[0][lane] += slope_size(row);
                totals[1][lane] += row[N - 1][1];
            }
        }
        Ok(totals.map(|lanes| lanes.iter().sum()))
    }

    /// Newton's step for each leaf, from all the rows. Writes the leaf of each row.
    ///
    /// A leaf of too few rows gets none, since that would tell their targets.
    pub(crate) fn weights(&self, tests: &[Test], longest: f64, row_leaves: &mut [u8]) -> Vec<f64> {
        let (width, len) = (self.width, (tests.len() + 1) * self.width);
        let of_band = |(at, row_leaves): (usize, &mut [u8])| {
            for (tile, out) in (at * self.band / TILE..).zip(row_leaves.chunks_mut(TILE)) {
                out.copy_from_slice(&leaves(tests, self.binned.tile(tile))[..out.len()]);
            }
            let [slopes, curvatures] =
                [self.slopes, self.curvatures].map(|all| &all[at * self.band * width..]);
            leaf_sums(row_leaves, slopes, curvatures, width, len)
        };
        let bands: Vec<_> = row_leaves
            .chunks_mut(self.band)
            .enumerate()
            .par_map(of_band)
            .collect();
        let mut counts = [0; 256];
        let mut n_short = tests.len() + 1;
        for &leaf in &*row_leaves {
            counts[usize::from(leaf)] += 1;
            n_short -= usize::from(counts[usize::from(leaf)] == LEAST_AVERAGED);
            if n_short == 0 {
                break;
            }
        }
        let sum = |at: usize| bands.iter().map(|band| f64::from(band[at])).sum::<f64>();
        let curvature = |at: usize| sum(len + at) + f64::from(self.params.ridge);
        let weight = |at: usize| match counts[at / width] < LEAST_AVERAGED {
            true => 0.0,
            false => -self.params.rate * (sum(at) / curvature(at)).clamp(-longest, longest),
        };
        let mut weights = Vec::from_iter((0..len).map(weight));
        let order = self.binned.constraints.order(tests);
        if !order.is_empty() {
            let of_scores =
                |leaves: [usize; 2]| (0..width).map(move |j| leaves.map(|it| it * width + j));
            let curvatures = Vec::from_iter((0..len).map(|at| curvature(at).max(1e-9)));
            make_isotonic(
                &mut weights,
                &curvatures,
                &Vec::from_iter(order.into_iter().flat_map(of_scores)),
            );
        }
        weights
    }
}

#[inline(always)]
fn slope_size<const N: usize>(row: &Summary<N>) -> f32 {
    row.as_flattened()[..2 * N - 1]
        .iter()
        .map(|slope| slope.abs())
        .sum()
}

/// The `len` sums of the slopes, leaf after leaf, and then those of the curvatures.
fn leaf_sums(
    leaves: &[u8],
    slopes: &[f32],
    curvatures: &[f32],
    width: usize,
    len: usize,
) -> Vec<f32> {
    if width == 1 {
        // Two tables, so that neighbouring rows of one leaf do not wait for each other.
        let mut tables = [[[0.0; 2]; 256]; 2];
        for (i, (&leaf, (slope, curvature))) in
            leaves.iter().zip(slopes.iter().zip(curvatures)).enumerate()
        {
            let cell = &mut tables[i % 2][usize::from(leaf)];
            *cell = [cell[0] + slope, cell[1] + curvature];
        }
        return (0..2 * len)
            .map(|at| tables[0][at % len][at / len] + tables[1][at % len][at / len])
            .collect();
    }
    let mut sums = vec![0.0; 2 * len];
    linalg_core::vectorized(
        #[inline(always)]
        || {
            for (sums, values) in sums.chunks_mut(len).zip([slopes, curvatures]) {
                for (&leaf, values) in leaves.iter().zip(values.chunks_exact(width)) {
                    let sums = &mut sums[usize::from(leaf) * width..][..width];
                    sums.iter_mut()
                        .zip(values)
                        .for_each(|(sum, value)| *sum += value);
                }
            }
        },
    );
    sums
}
