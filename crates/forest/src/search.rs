//! Finds the tests of one tree, always splitting the leaf that gains the most.

use std::ops::Range;

use linalg_core::parallel;
use rand::RngExt;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;

use crate::ForestParams;
use crate::bins::Binned;
use crate::lanes::{BATCH, Cells, Group, LANES, Sums, unpack};
use crate::scan::{Cut, Scan};
use crate::tree::Test;

/// A tree of a wide table draws this many groups of inputs.
const MOST_GROUPS: usize = 16;
/// The share of the trees that test a pair of terms, if there are pairs.
const PAIRED_SHARE: f64 = 0.5;
/// Rows times groups in one task.
const TASK_WORDS: usize = 1 << 15;

/// Sums are exact, so sharing them between threads changes no bit.
fn is_worth_sharing(words: usize, has_help: bool) -> bool {
    has_help && words > 2 * TASK_WORDS
}

fn may_test(binned: &Binned, terms: Option<[usize; 2]>, input: usize) -> bool {
    let own = || binned.constraints.terms.get(input);
    terms.is_none_or(|terms| own().is_some_and(|own| terms.contains(own)))
}

fn is_read(binned: &Binned, terms: Option<[usize; 2]>, group: &Group) -> bool {
    (group.inputs.iter()).any(|&input| may_test(binned, terms, input))
}

type Histogram<const N: usize> = Vec<Cells<N>>;

#[derive(Clone, Copy)]
struct Split<const N: usize> {
    gain: f32,
    group: usize,
    lane: usize,
    cut: Cut,
    bin: u8,
    /// The sums of the rows that go to the new leaf.
    moved: Sums<N>,
}

struct Leaf<const N: usize> {
    rows: Range<usize>,
    total: Sums<N>,
    histogram: Histogram<N>,
    split: Option<Split<N>>,
}

/// What the search keeps from one tree to the next, so that it allocates little.
#[derive(Debug, Default)]
pub(crate) struct Scratch<const N: usize> {
    /// The derivatives of each row, as whole numbers.
    pub sums: Vec<Sums<N>>,
    /// The rows that the tree is grown on.
    pub rows: Vec<u32>,
    moved: Vec<u32>,
    histograms: Vec<Histogram<N>>,
}

pub(crate) struct Search<'a, const N: usize> {
    params: &'a ForestParams,
    binned: &'a Binned,
    /// Each with the start of its part of a histogram.
    groups: Vec<(&'a Group, usize)>,
    height: usize,
    /// The terms that the tree may test, once those are settled.
    terms: Option<[usize; 2]>,
    /// Whether there are more threads than searches.
    has_help: bool,
    /// In the units of the sums.
    ridge: f32,
    least_curvature: f32,
    dice: [f32; 512],
    rng: &'a mut ChaCha8Rng,
    scratch: &'a mut Scratch<N>,
}

fn minus<const N: usize>(a: Sums<N>, b: Sums<N>) -> Sums<N> {
    std::array::from_fn(|k| a[k] - b[k])
}

fn sum<'a, const N: usize>(all: impl Iterator<Item = &'a Sums<N>>) -> Sums<N> {
    all.fold([0; N], |sum, next| {
        std::array::from_fn(|k| sum[k] + next[k])
    })
}

fn curvature<const N: usize>(sums: Sums<N>) -> f32 {
    unpack(sums[N - 1])[1]
}

/// Adds `rows` to the parts of `groups` in `histogram`, halving the rows between threads.
fn accumulate<const N: usize>(
    groups: &[(&Group, usize)],
    rows: &[u32],
    sums: &[Sums<N>],
    histogram: &mut [Cells<N>],
    has_help: bool,
) {
    if is_worth_sharing(rows.len() * groups.len(), has_help) {
        let (mut other, (top, bottom)) = (
            vec![[[0; N]; LANES]; histogram.len()],
            rows.split_at(rows.len() / 2),
        );
        parallel::join(
            || accumulate(groups, top, sums, histogram, has_help),
            || accumulate(groups, bottom, sums, &mut other, has_help),
        );
        let ours = histogram.as_flattened_mut().as_flattened_mut().iter_mut();
        return ours
            .zip(other.as_flattened().as_flattened())
            .for_each(|(ours, theirs)| *ours += theirs);
    }
    for &(group, start) in groups {
        // A histogram ends in spare rows, so that any byte is in bounds.
        if let Some(part) = histogram[start..].first_chunk_mut() {
            group.add(rows, sums, part);
        }
    }
}

/// Moves the rows that pass `test` to the end, in order. Gives the number that stay, and the
/// nearest bins on the two sides of the cut above `bin`.
fn partition(
    words: &[[u8; LANES]],
    lane: usize,
    (test, bin): (Test, u8),
    rows: &mut [u32],
    moved: &mut [u32],
    has_help: bool,
) -> (usize, u8, u8) {
    if is_worth_sharing(rows.len(), has_help) {
        let half = rows.len() / 2;
        let ((top, bottom), (top_room, bottom_room)) =
            (rows.split_at_mut(half), moved.split_at_mut(half));
        let (a, b) = parallel::join(
            || partition(words, lane, (test, bin), top, top_room, has_help),
            || partition(words, lane, (test, bin), bottom, bottom_room, has_help),
        );
        rows[a.0..half + b.0].rotate_left(half - a.0);
        return (a.0 + b.0, a.1.max(b.1), a.2.min(b.2));
    }
    let (mut n_stay, mut below, mut above) = (0, 0, u8::MAX);
    let (mut batch, mut values) = ([0; BATCH], [0; BATCH]);
    for start in (0..rows.len()).step_by(BATCH) {
        let len = BATCH.min(rows.len() - start);
        batch[..len].copy_from_slice(&rows[start..start + len]);
        for (value, &row) in values.iter_mut().zip(&batch[..len]) {
            *value = words[row as usize][lane % LANES];
        }
        // Counted round from the cut, the bins above it come first and those below it last.
        for offset in values[..len]
            .iter()
            .map(|value| value.wrapping_sub(bin).wrapping_sub(1))
        {
            (below, above) = (below.max(offset), above.min(offset));
        }
        let moves = values.map(|value| test.passes(value));
        for (at, (&row, moves)) in (start..).zip(batch[..len].iter().zip(moves)) {
            moved[at - n_stay] = row;
            rows[n_stay] = row;
            n_stay += usize::from(!moves);
        }
    }
    let n_moved = rows.len() - n_stay;
    rows[n_stay..].copy_from_slice(&moved[..n_moved]);
    (n_stay, below, above)
}

impl<'a, const N: usize> Search<'a, N> {
    pub(crate) fn new(
        params: &'a ForestParams,
        binned: &'a Binned,
        has_help: bool,
        rng: &'a mut ChaCha8Rng,
        scratch: &'a mut Scratch<N>,
    ) -> Self {
        // What a pair adds may not show in a first test, so it is drawn and not found.
        let (all, pairs) = (binned.groups(params.extras), &binned.constraints.pairs);
        let terms = (!pairs.is_empty() && rng.random_bool(PAIRED_SHARE))
            .then(|| pairs[rng.random_range(0..pairs.len())]);
        let mut drawn = match terms {
            None => index::sample(rng, all.len(), all.len().min(MOST_GROUPS)).into_vec(),
            _ => Vec::from_iter((0..all.len()).filter(|&at| is_read(binned, terms, &all[at]))),
        };
        drawn.sort_unstable();
        let mut height = 0;
        let place = |at: usize| {
            height += all[at].height();
            (&all[at], height - all[at].height())
        };
        Self {
            params,
            binned,
            groups: drawn.into_iter().map(place).collect(),
            height,
            terms,
            has_help,
            ridge: 0.0,
            least_curvature: 0.0,
            dice: std::array::from_fn(|_| rng.random()),
            rng,
            scratch,
        }
    }

    /// The tests, each with its gain. Both are in the units of the sums, of which a curvature of 1 is `unit`, and an average row's `row_curvature`.
    pub(crate) fn run(mut self, unit: f32, row_curvature: f32) -> Vec<(Test, f32)> {
        let Scratch { rows, sums, .. } = &*self.scratch;
        let (total, n_rows) = (sum(rows.iter().map(|&row| &sums[row as usize])), rows.len());
        self.ridge = self.params.ridge * unit;
        self.least_curvature = (self.params.least_rows * row_curvature).max(1.0);
        self.scratch.moved.resize(n_rows, 0);
        let histogram = self.histogram(0..n_rows);
        let (mut leaves, mut tests) = (vec![self.leaf(0..n_rows, total, histogram)], Vec::new());
        while leaves.len() < self.params.leaves {
            let splits = leaves
                .iter()
                .enumerate()
                .filter_map(|(at, leaf)| Some((at, leaf.split?)));
            let Some((from, split)) = splits.max_by(|a, b| a.1.gain.total_cmp(&b.1.gain)) else {
                break;
            };
            let Leaf { rows, total, .. } = &leaves[from];
            let (test, middle) = self.apply(from, split, rows.clone());
            tests.push((test, split.gain));
            if let Some(&term) = self.binned.constraints.terms.get(test.input as usize) {
                self.terms.get_or_insert([term; 2]);
                (self.groups).retain(|group| is_read(self.binned, self.terms, group.0));
            }
            if leaves.len() + 1 == self.params.leaves {
                break;
            }
            let (stay, moved, total) = (rows.start..middle, middle..rows.end, *total);
            // The larger side's histogram is the parent's less the smaller side's.
            let mut larger = std::mem::take(&mut leaves[from].histogram);
            let smaller = self.histogram(if stay.len() < moved.len() {
                stay.clone()
            } else {
                moved.clone()
            });
            let cells = larger[..self.height].as_flattened_mut().as_flattened_mut();
            linalg_core::vectorized(
                #[inline(always)]
                || {
                    cells
                        .iter_mut()
                        .zip(smaller.as_flattened().as_flattened())
                        .for_each(|(a, b)| *a -= b)
                },
            );
            let (ours, theirs) = if stay.len() < moved.len() {
                (smaller, larger)
            } else {
                (larger, smaller)
            };
            leaves[from] = self.leaf(stay, minus(total, split.moved), ours);
            leaves.push(self.leaf(moved, split.moved, theirs));
        }
        let histograms = leaves.into_iter().map(|leaf| leaf.histogram);
        self.scratch
            .histograms
            .extend(histograms.filter(|histogram| !histogram.is_empty()));
        tests
    }

    fn histogram(&mut self, rows: Range<usize>) -> Histogram<N> {
        let mut histogram = self.scratch.histograms.pop().unwrap_or_default();
        let end = self.groups.last().map_or(0, |last| last.1) + 256;
        histogram.resize(end.max(self.height), [[0; N]; LANES]);
        histogram[..self.height]
            .as_flattened_mut()
            .as_flattened_mut()
            .fill(0);
        accumulate(
            &self.groups,
            &self.scratch.rows[rows],
            &self.scratch.sums,
            &mut histogram,
            self.has_help,
        );
        histogram
    }

    fn leaf(&mut self, rows: Range<usize>, total: Sums<N>, mut histogram: Histogram<N>) -> Leaf<N> {
        let can_split = rows.len() > 1 && curvature(total) >= 2.0 * self.least_curvature;
        // If the inputs and bins that were drawn offer nothing, the others may.
        let split = [false, true]
            .into_iter()
            .filter(|_| can_split)
            .find_map(|all| self.best_split(&histogram, total, all));
        if split.is_none() {
            self.scratch.histograms.push(std::mem::take(&mut histogram));
        }
        Leaf {
            rows,
            total,
            histogram,
            split,
        }
    }

    fn best_split(
        &mut self,
        histogram: &[Cells<N>],
        total: Sums<N>,
        all: bool,
    ) -> Option<Split<N>> {
        let ForestParams {
            input_share,
            thresholds,
            ..
        } = *self.params;
        let square = total.map(unpack).as_flattened()[..2 * N - 1]
            .iter()
            .map(|slope| slope * slope)
            .sum::<f32>();
        let unsplit = square / (curvature(total) + self.ridge);
        let (mut best, mut least) = (None, unsplit * (1.0 + 1e-5));
        for (at, &(group, start)) in self.groups.iter().enumerate() {
            let draws = self.rng.random::<u128>().to_le_bytes();
            let odds: [f32; LANES] = std::array::from_fn(|lane| match group.bins[lane] {
                0 => 0.0,
                _ if !may_test(self.binned, self.terms, group.inputs[lane]) => 0.0,
                _ if all => 1.0,
                _ if self.terms.is_none() && f32::from(draws[lane]) >= 256.0 * input_share => 0.0,
                bins => thresholds / bins as f32,
            });
            let level_odds = std::array::from_fn(|lane| odds[lane] * group.levels[lane]);
            for (cut, odds) in [
                (Cut::Above, odds),
                (Cut::UpTo, odds),
                (Cut::Only, level_odds),
            ] {
                if odds == [0.0; LANES] || (cut == Cut::UpTo && !group.has_missing) {
                    continue;
                }
                let height = (0..LANES)
                    .find(|&lane| odds[lane] > 0.0)
                    .map_or(0, |lane| group.bins[lane]);
                let found = Scan {
                    histogram: &histogram[start..][..height],
                    total,
                    cut,
                    ridge: self.ridge,
                    least_curvature: self.least_curvature,
                    dice: &self.dice[usize::from(draws[LANES])..],
                    odds,
                    directions: Some(group.directions).filter(|it| N == 1 && *it != [0.0; LANES]),
                }
                .run();
                for lane in 0..group.inputs.len() {
                    if found.scores[lane] > least {
                        least = found.scores[lane];
                        best = Some((at, lane, cut, found.bins[lane] as u8));
                    }
                }
            }
        }
        let (group, lane, cut, bin) = best?;
        let (start, at) = (self.groups[group].1, usize::from(bin));
        let side =
            |bins: Range<usize>| sum(histogram[start..][bins].iter().map(|cells| &cells[lane]));
        Some(Split {
            gain: least - unsplit,
            group,
            lane,
            cut,
            bin,
            moved: match cut {
                Cut::Above => minus(total, side(0..at + 1)),
                Cut::UpTo => side(1..at + 1),
                Cut::Only => side(at..at + 1),
            },
        })
    }

    /// Divides the rows of a leaf. Gives the test, and where the rows of the new leaf start.
    fn apply(&mut self, from: usize, split: Split<N>, rows: Range<usize>) -> (Test, usize) {
        let group = self.groups[split.group].0;
        let input = group.inputs[split.lane];
        let test = |bin: u8| {
            let (low, high) = match split.cut {
                Cut::Above => (bin.min(u8::MAX - 1) + 1, u8::MAX),
                Cut::UpTo => (1, bin),
                Cut::Only => (bin, bin),
            };
            Test {
                input: input as u32,
                from: from as u8,
                low,
                high,
            }
        };
        let Scratch {
            rows: all, moved, ..
        } = &mut *self.scratch;
        let (start, cut) = (rows.start, (test(split.bin), split.bin));
        let (n_stay, below, above) = partition(
            &group.words,
            split.lane,
            cut,
            &mut all[rows],
            moved,
            self.has_help,
        );
        let [below, above] = [below, above]
            .map(|offset| usize::from(offset.wrapping_add(split.bin).wrapping_add(1)));
        // Of the edges between the nearest rows on the two sides, the one nearest the middle.
        let (edges, mut bin) = (&self.binned.bins.edges[input], split.bin);
        if split.cut != Cut::Only
            && (1..=usize::from(bin)).contains(&below)
            && above > usize::from(bin)
        {
            let middle = edges[below - 1] / 2.0 + edges[above - 2] / 2.0;
            let distance = |bin: &usize| (edges[bin - 1] - middle).abs();
            bin = (below..above)
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                .map_or(bin, |bin| bin as u8);
        }
        (test(bin), start + n_stay)
    }
}
