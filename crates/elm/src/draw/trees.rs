//! Proposes rules by gradient boosting. The trees' own values are dropped: the ridge solve fits
//! all the rules together.

use linalg_core::{Block, Matrix};
use rand::RngExt;
use rand::seq::{SliceRandom, index};
use rand_chacha::ChaCha8Rng;

use super::bins::{BINS, Binned};
use crate::layer::{Region, Rule, Rules};

/// The first and second derivative of the loss at one row, or their sums.
#[derive(Clone, Copy, Default)]
struct Slope {
    first: f32,
    second: f32,
}

impl Slope {
    fn plus(self, other: Self) -> Self {
        Self {
            first: self.first + other.first,
            second: self.second + other.second,
        }
    }

    fn minus(self, other: Self) -> Self {
        Self {
            first: self.first - other.first,
            second: self.second - other.second,
        }
    }

    fn step(self, ridge: f32) -> f32 {
        self.first / (self.second + ridge)
    }

    /// Twice the loss that a Newton step on these rows removes.
    fn gain(self, ridge: f32) -> f32 {
        self.first * self.step(ridge)
    }
}

#[derive(Clone, Copy)]
struct Split {
    gain: f32,
    input: usize,
    bin: u8,
}

struct Leaf {
    region: Region,
    /// The rows that choose splits, and the others, which only follow them.
    rows: [Vec<u32>; 2],
    total: Slope,
    best: Option<Split>,
}

struct Forest {
    inputs: Vec<Binned>,
    slopes: Vec<Slope>,
    rules: Vec<Rule>,
    ridge: f32,
    share: f64,
    random: bool,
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
            ((self.inputs.len() as f64 * self.share).ceil() as usize).min(self.inputs.len());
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
                if self.random && thresholds.len() > 4 && rng.random_range(0..8) > 0 {
                    continue;
                }
                let above = total.minus(below);
                let gain = below.gain(self.ridge) + above.gain(self.ridge) - total.gain(self.ridge);
                if below.second.min(above.second) > 1e-4 * total.second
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
    fn tree(&mut self, rows: [Vec<u32>; 2], splits: usize, rng: &mut ChaCha8Rng) -> Vec<Leaf> {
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

/// One target column as boosting sees it: by the logistic loss if it is all 0 and 1, and otherwise
/// by squares.
struct Target {
    values: Vec<f32>,
    scores: Vec<f32>,
    logistic: bool,
    /// How much the next tree could remove, roughly.
    left: f32,
}

impl Target {
    fn new(column: &[f64]) -> Self {
        let rows = column.len() as f64;
        let mean = column.iter().sum::<f64>() / rows;
        let variance = column.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / rows;
        let logistic = variance > 0.0 && column.iter().all(|&y| y == 0.0 || y == 1.0);
        let (start, left) = if logistic {
            ((mean / (1.0 - mean)).ln(), variance)
        } else {
            (0.0, f64::from(variance > 0.0))
        };
        let standardise = |&y: &f64| if logistic { y } else { (y - mean) / variance.sqrt().max(f64::MIN_POSITIVE) } as f32;
        Self {
            values: column.iter().map(standardise).collect(),
            scores: vec![start as f32; column.len()],
            logistic,
            left: (left * rows) as f32,
        }
    }

    fn slopes(&mut self, weights: &[f32]) -> Vec<Slope> {
        let slope = |((&y, &score), &weight): ((&f32, &f32), &f32)| {
            let (fitted, curvature) = if self.logistic {
                let p = 1.0 / (1.0 + (-score).exp());
                (p, (p * (1.0 - p)).max(1e-4))
            } else {
                (score, 0.2)
            };
            Slope {
                first: weight * (y - fitted) * if self.logistic { 1.0 } else { 0.2 },
                second: weight * curvature,
            }
        };
        let slopes: Vec<Slope> = self
            .values
            .iter()
            .zip(&self.scores)
            .zip(weights)
            .map(slope)
            .collect();
        self.left = slopes.iter().map(|slope| slope.first * slope.first).sum();
        slopes
    }
}

pub(super) fn grow(block: Block<'_>, neurons: usize, rng: &mut ChaCha8Rng) -> Rules {
    let mut picked: Vec<usize> = (0..block.n_rows())
        .filter(|&i| block.weight(i) > 0.0)
        .collect();
    picked.shuffle(rng);
    picked.truncate(16_000);
    let mean_weight = picked.iter().map(|&i| block.weight(i)).sum::<f64>() / picked.len() as f64;
    let weights: Vec<f32> = picked
        .iter()
        .map(|&i| (block.weight(i) / mean_weight) as f32)
        .collect();
    let columns: Matrix = block.y().select_rows(&picked).t().to_matrix();
    let mut targets: Vec<Target> = columns.iter_rows().map(Target::new).collect();
    // Two classes are one problem.
    if columns.n_rows() == 2
        && columns
            .row(0)
            .iter()
            .zip(columns.row(1))
            .all(|(a, b)| a + b == 1.0)
    {
        targets.pop();
    }
    let inputs = Binned::all(block.x().select_rows(&picked).view());
    let mut forest = Forest {
        inputs,
        slopes: Vec::new(),
        rules: Vec::new(),
        ridge: 1.0,
        share: 0.4,
        random: false,
    };
    let (splits, rate, sub) = (12, 0.4, 0.5);
    for _ in 0..neurons {
        let Ok(odds) = rand::distr::weighted::WeightedIndex::new(
            targets.iter().map(|target| target.left.sqrt()),
        ) else {
            break;
        };
        let target = &mut targets[rng.sample(odds)];
        forest.slopes = target.slopes(&weights);
        let (chosen, others) = (0..picked.len() as u32).partition(|_| rng.random_bool(sub));
        for leaf in forest.tree(
            [chosen, others],
            splits.min(neurons - forest.rules.len()),
            rng,
        ) {
            let step = rate * leaf.total.step(forest.ridge).clamp(-4.0, 4.0);
            leaf.rows
                .iter()
                .flatten()
                .for_each(|&row| target.scores[row as usize] += step);
        }
        if forest.rules.len() == neurons {
            break;
        }
    }
    if forest.rules.is_empty() {
        forest.rules.push(Rule {
            within: Region::Everywhere,
            input: 0,
            threshold: 0.0,
            above: true,
        });
    }
    Rules(forest.rules)
}
