//! Adds one tree after another, each for what the others left of the targets.

use linalg_core::{Matrix, MatrixView, MatrixViewMut, Store, gemm};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::bins::{Binned, TILE};
use super::lanes::pack;
use super::search::{Scratch, Search};
use super::tree::{Test, Tree, leaves};
use super::{Forest, ForestParams, mix};
use crate::error::check_size;
use crate::layer::generator;
use crate::loss::Derivatives;
use crate::{Error, Loss, Result, Targets};

/// Scores in one task. It is fixed, so that the bits do not depend on the threads.
const TASK_SCORES: usize = 1 << 15;
/// The slopes of many scores are projected on this many random directions, to find the tests.
const SKETCH: usize = 3;
/// Where the curvature vanishes, Newton's step is bounded by this.
const LONGEST_STEP: f64 = 4.0;

/// What all the slopes, and all the curvatures, sum to as whole numbers. It leaves room for the weights of the draw.
const WHOLE: f32 = (1 << 28) as f32;

/// The `2 N - 1` slopes of a row, and then its curvature.
type Summary<const N: usize> = [[f32; 2]; N];

/// Rows, with the scores that the trees so far give them.
#[derive(Debug)]
struct Scored<'a> {
    binned: &'a Binned,
    targets: &'a Targets,
    scores: Vec<f32>,
}

impl<'a> Scored<'a> {
    fn new(forest: &Forest, binned: &'a Binned, targets: &'a Targets) -> Result<Self> {
        check_size("rows of the targets", binned.n_rows(), targets.n_rows())?;
        check_size("number of scores", forest.n_scores(), targets.n_scores())?;
        check_size("number of inputs", forest.n_inputs(), binned.n_inputs())?;
        let scores = forest.scores(binned);
        Ok(Self {
            binned,
            targets,
            scores,
        })
    }
}

#[derive(Debug)]
enum Searches {
    One(Scratch<1>),
    Several(Scratch<{ SKETCH.div_ceil(2) }>),
}

/// A forest that is being grown, and watched on held-out rows.
#[derive(Debug)]
pub struct Growth<'a> {
    params: ForestParams,
    forest: Forest,
    train: Scored<'a>,
    held: Option<Scored<'a>>,
    slopes: Vec<f32>,
    curvatures: Vec<f32>,
    leaves: Vec<u8>,
    searches: Searches,
    rng: ChaCha8Rng,
}

impl<'a> Growth<'a> {
    /// Goes on from `start`, which has the same bins, or from the best constant.
    pub fn new(
        params: &ForestParams,
        start: Option<Forest>,
        (binned, targets): (&'a Binned, &'a Targets),
        held: Option<(&'a Binned, &'a Targets)>,
    ) -> Result<Self> {
        params.validate()?;
        if targets.total_weight() == 0.0 {
            return Err(Error::NoRows);
        }
        let rows = binned.n_rows();
        Error::check_parameter(
            "the number of rows",
            "below 2^32",
            rows as f64,
            u32::try_from(rows).is_ok(),
        )?;
        let forest =
            start.unwrap_or_else(|| Forest::constant(binned.bins.clone(), targets.constant()));
        let train = Scored::new(&forest, binned, targets)?;
        Ok(Self {
            params: params.clone(),
            held: held
                .map(|held| Scored::new(&forest, held.0, held.1))
                .transpose()?,
            slopes: vec![0.0; train.scores.len()],
            curvatures: vec![0.0; train.scores.len()],
            leaves: vec![0; rows],
            searches: match targets.n_scores() {
                1 => Searches::One(Scratch::default()),
                _ => Searches::Several(Scratch::default()),
            },
            rng: generator(params.seed, forest.n_trees() as u64),
            train,
            forest,
        })
    }

    /// Starts again from another model's scores of the training and the held-out rows. The forest is then to be added to that model.
    pub fn upon(mut self, train: Vec<f32>, held: Vec<f32>) -> Result<Self> {
        self.forest = Forest::constant(self.forest.bins.clone(), vec![0.0; self.forest.n_scores()]);
        for (rows, scores) in [Some(&mut self.train), self.held.as_mut()]
            .into_iter()
            .flatten()
            .zip([train, held])
        {
            check_size("number of scores", rows.scores.len(), scores.len())?;
            rows.scores = scores;
        }
        Ok(self)
    }

    /// The forest so far.
    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    /// The forest, without the rest.
    pub fn into_forest(self) -> Forest {
        self.forest
    }

    /// The scores of the training rows, row after row.
    pub fn scores(&self) -> &[f32] {
        &self.train.scores
    }

    /// The scores of the held-out rows, row after row.
    pub fn held_scores(&self) -> &[f32] {
        self.held.as_ref().map_or(&[], |held| &held.scores)
    }

    /// The total loss of the held-out rows.
    pub fn held_loss(&self) -> f64 {
        self.held
            .as_ref()
            .map_or(0.0, |held| held.targets.total_loss(&held.scores))
    }

    /// The rows of one task.
    fn band(&self) -> usize {
        (TASK_SCORES / self.forest.n_scores())
            .max(1)
            .next_multiple_of(TILE)
    }

    /// Adds a tree.
    pub fn step(&mut self) -> Result<()> {
        let (width, band, targets) = (self.forest.n_scores(), self.band(), self.train.targets);
        let derivatives = self
            .slopes
            .par_chunks_mut(band * width)
            .zip(self.curvatures.par_chunks_mut(band * width));
        (derivatives
            .zip(self.train.scores.par_chunks(band * width))
            .enumerate())
        .for_each(|(at, ((slopes, curvatures), scores))| {
            targets.derive(at * band, scores, Derivatives { slopes, curvatures })
        });
        let round = Round {
            params: &self.params,
            binned: self.train.binned,
            slopes: &self.slopes,
            curvatures: &self.curvatures,
            width,
            band,
        };
        let found = match &mut self.searches {
            Searches::One(scratch) => round.search(scratch, &mut self.rng),
            Searches::Several(scratch) => round.search(scratch, &mut self.rng),
        }?;
        for &(test, gain) in &found {
            self.forest.gains[test.input as usize] += f64::from(gain);
        }
        let tests: Vec<Test> = found.into_iter().map(|found| found.0).collect();
        let longest = if targets.loss() == Loss::Squared {
            f64::MAX
        } else {
            LONGEST_STEP
        };
        let weights = round.weights(&tests, longest, &mut self.leaves);
        let tree = Tree::new(tests, &weights);

        let bands = self
            .train
            .scores
            .par_chunks_mut(band * width)
            .zip(self.leaves.par_chunks(band));
        bands.for_each(|(scores, leaves)| tree.add(leaves, width, scores));
        if let Some(held) = &mut self.held {
            let tiles = held
                .scores
                .par_chunks_mut(TILE * width)
                .with_min_len(band / TILE)
                .enumerate();
            tiles.for_each(|(at, scores)| {
                tree.add(&leaves(&tree.tests, held.binned.tile(at)), width, scores)
            });
        }
        self.forest.trees.push(tree);
        Ok(())
    }
}

/// The derivatives that one tree is fitted to.
struct Round<'a> {
    params: &'a ForestParams,
    binned: &'a Binned,
    slopes: &'a [f32],
    curvatures: &'a [f32],
    width: usize,
    band: usize,
}

impl Round<'_> {
    fn search<const N: usize>(
        &self,
        scratch: &mut Scratch<N>,
        rng: &mut ChaCha8Rng,
    ) -> Result<Vec<(Test, f32)>> {
        let n_rows = self.binned.n_rows();
        scratch.summaries.resize(n_rows, [[0.0; 2]; N]);
        let directions = (self.width > SKETCH).then(|| {
            Matrix::<f32>::from_fn(self.width, 2 * N, |_, _| {
                rng.sample::<f32, _>(StandardNormal) / (SKETCH as f32).sqrt()
            })
        });
        let bands = scratch.summaries.par_chunks_mut(self.band).enumerate();
        let totals =
            bands.map(|(at, rows)| self.summarise(at * self.band, directions.as_ref(), rows));
        let totals = totals.collect::<Result<Vec<_>>>()?;
        let [size, curvature] =
            [0, 1].map(|k| totals.iter().map(|total| total[k]).sum::<f32>().max(1e-20));
        let (slope_unit, curvature_unit) = (WHOLE / size, WHOLE / curvature);

        // A row is drawn with odds that grow with its slope, and weighted by their inverse, which
        // leaves the sums unbiased and less noisy than an even draw does.
        let (
            ForestParams {
                row_share, focus, ..
            },
            salt,
        ) = (self.params, rng.random::<u32>());
        let (even, gain) = (
            row_share * (1.0 - focus),
            row_share * focus * n_rows as f32 / size,
        );
        scratch.rows.resize(n_rows, 0);
        scratch.sums.resize(n_rows, [0; N]);
        let bands = scratch
            .sums
            .par_chunks_mut(self.band)
            .zip(scratch.rows.par_chunks_mut(self.band));
        let counts = bands
            .zip(scratch.summaries.par_chunks(self.band))
            .enumerate()
            .map(|(at, ((sums, rows), summaries))| {
                let start = (at * self.band) as u32;
                pulp::Arch::new().dispatch(
                    #[inline(always)]
                    || {
                        for (i, ((sums, is_drawn), summary)) in
                            sums.iter_mut().zip(&mut *rows).zip(summaries).enumerate()
                        {
                            let odds = (even + gain * slope_size(summary)).min(1.0);
                            let die = (mix((start + i as u32) ^ salt) >> 8) as i32 as f32
                                / (1 << 24) as f32;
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
                    },
                );
                let mut count = 0;
                for i in 0..rows.len() {
                    let is_drawn = rows[i];
                    rows[count] = start + i as u32;
                    count += is_drawn as usize;
                }
                count
            });
        let mut drawn = 0;
        for (at, count) in counts.collect::<Vec<_>>().into_iter().enumerate() {
            scratch
                .rows
                .copy_within(at * self.band..at * self.band + count, drawn);
            drawn += count;
        }
        scratch.rows.truncate(drawn);
        let found = Search::new(self.params, self.binned, rng, scratch)
            .run(curvature_unit, WHOLE / n_rows as f32);
        Ok(found
            .into_iter()
            .map(|(test, gain)| (test, gain * (curvature_unit / slope_unit) / slope_unit))
            .collect())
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
    fn weights(&self, tests: &[Test], longest: f64, row_leaves: &mut [u8]) -> Vec<f64> {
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
            .par_chunks_mut(self.band)
            .enumerate()
            .map(of_band)
            .collect();
        let weight = |at: usize| {
            let [slope, curvature] = [0, len].map(|k| {
                bands
                    .iter()
                    .map(|band| f64::from(band[k + at]))
                    .sum::<f64>()
            });
            -self.params.rate
                * (slope / (curvature + f64::from(self.params.ridge))).clamp(-longest, longest)
        };
        (0..len).map(weight).collect()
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
    pulp::Arch::new().dispatch(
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
