//! Small regression trees on binned inputs, grown best split first. Each split is one rule.

use linalg_core::LEAST_AVERAGED;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;

use super::bins::{BINS, Binned};
use crate::layer::{Region, Rule};

/// The share of the inputs that each split may choose from.
const INPUT_SHARE: f64 = 0.3;
/// Added to each leaf's curvature, so that a few rows do not get a large step.
const RIDGE: f32 = 1.0;

/// The first and second derivative of the loss at one row, or their sums.
#[derive(Clone, Copy, Default)]
pub(super) struct Slope {
    pub first: f32,
    pub second: f32,
    pub rows: u32,
}

impl Slope {
    fn plus(self, other: Self) -> Self {
        Self {
            first: self.first + other.first,
            second: self.second + other.second,
            rows: self.rows + other.rows,
        }
    }

    fn minus(self, other: Self) -> Self {
        Self {
            first: self.first - other.first,
            second: self.second - other.second,
            rows: self.rows - other.rows,
        }
    }

    pub(super) fn step(self) -> f32 {
        self.first / (self.second + RIDGE)
    }

    /// Twice the loss that a Newton step on these rows removes.
    fn gain(self) -> f32 {
        self.first * self.step()
    }
}

#[derive(Clone, Copy)]
struct Split {
    gain: f32,
    input: usize,
    bin: u8,
}

pub(super) struct Leaf {
    region: Region,
    /// The rows that choose splits, and the others, which only follow them.
    pub rows: [Vec<u32>; 2],
    pub total: Slope,
    best: Option<Split>,
}

pub(super) struct Forest {
    pub inputs: Vec<Binned>,
    /// Of each row, for the next tree.
    pub slopes: Vec<Slope>,
    pub rules: Vec<Rule>,
}

impl Forest {
    fn leaf(&self, region: Region, rows: [Vec<u32>; 2], rng: &mut ChaCha8Rng) -> Leaf {
        let slopes: Vec<Slope> = rows[0]
            .iter()
            .map(|&row| self.slopes[row as usize])
            .collect();
        let total = slopes
            .iter()
            .fold(Slope::default(), |sum, &slope| sum.plus(slope));
        let mut best: Option<Split> = None;
        let tried =
            ((self.inputs.len() as f64 * INPUT_SHARE).ceil() as usize).min(self.inputs.len());
        for input in index::sample(rng, self.inputs.len(), tried) {
            let Binned { thresholds, bins } = &self.inputs[input];
            // Four histograms, so that a run of equal bins is not one chain of additions.
            let mut histograms = [[Slope::default(); BINS]; 4];
            for (at, (&row, &slope)) in rows[0].iter().zip(&slopes).enumerate() {
                let sum = &mut histograms[at % 4][usize::from(bins[row as usize]) % BINS];
                *sum = sum.plus(slope);
            }
            let mut below = Slope::default();
            for bin in 0..thresholds.len() {
                below = histograms
                    .iter()
                    .fold(below, |sum, histogram| sum.plus(histogram[bin]));
                let above = total.minus(below);
                let gain = below.gain() + above.gain() - total.gain();
                if below.second.min(above.second) > 1e-4 * total.second
                    && below.rows.min(above.rows) as usize >= LEAST_AVERAGED
                    && gain > best.map_or(0.0, |best| best.gain)
                {
                    best = Some(Split {
                        gain,
                        input,
                        bin: bin as u8,
                    });
                }
            }
        }
        Leaf {
            region,
            rows,
            total,
            best,
        }
    }

    /// Adds a tree of at most `splits` rules, best split first, and returns its leaves.
    pub(super) fn tree(
        &mut self,
        rows: [Vec<u32>; 2],
        splits: usize,
        rng: &mut ChaCha8Rng,
    ) -> Vec<Leaf> {
        let mut leaves = vec![self.leaf(Region::Everywhere, rows, rng)];
        for _ in 0..splits {
            let candidates = leaves
                .iter()
                .enumerate()
                .filter_map(|(at, leaf)| Some((at, leaf.best?)));
            let Some((at, split)) = candidates.max_by(|a, b| a.1.gain.total_cmp(&b.1.gain)) else {
                break;
            };
            let (leaf, input) = (leaves.swap_remove(at), &self.inputs[split.input]);
            let [(high, low), (other_high, other_low)] = leaf.rows.map(|rows| {
                rows.iter()
                    .partition::<Vec<u32>, _>(|&&row| input.bins[row as usize] > split.bin)
            });
            // The neuron fires on the smaller side, so that the ridge pulls that side towards the rest.
            let above = high.len() < low.len();
            let rule = self.rules.len() as u32;
            let threshold = input.thresholds[usize::from(split.bin)];
            self.rules.push(Rule {
                within: leaf.region,
                input: split.input as u32,
                threshold,
                above,
            });
            for (rows, fires) in [([high, other_high], above), ([low, other_low], !above)] {
                leaves.push(self.leaf(
                    if fires {
                        Region::Inside(rule)
                    } else {
                        Region::Beside(rule)
                    },
                    rows,
                    rng,
                ));
            }
        }
        leaves
    }
}
