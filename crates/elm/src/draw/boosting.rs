//! Proposes rules by gradient boosting. The trees' own values are dropped: the ridge solve fits
//! all the rules together.

use std::ops::RangeInclusive;

use linalg_core::{Block, Matrix};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::bins::Binned;
use super::trees::{Forest, Slope};
use crate::layer::{Region, Rule, Rules};

/// The most rows that trees are grown on.
const MOST_ROWS: usize = 16_000;
/// Trees vary in their number of splits, so that both sums and interactions are found.
const SPLITS: RangeInclusive<usize> = 4..=20;
/// The share of its Newton step that a leaf takes.
const RATE: f32 = 0.4;
/// The curvature given to squared errors: about that of the logistic loss, so one ridge suits both.
const SQUARES_CURVATURE: f32 = 0.2;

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
                (score, SQUARES_CURVATURE)
            };
            Slope {
                first: weight
                    * (y - fitted)
                    * if self.logistic {
                        1.0
                    } else {
                        SQUARES_CURVATURE
                    },
                second: weight * curvature,
                rows: 1,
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

fn targets(y: &Matrix) -> Vec<Target> {
    // Two classes are one problem.
    let two_classes = y.n_cols() == 2 && y.iter_rows().all(|row| row[0] + row[1] == 1.0);
    let columns = y.t().to_matrix();
    columns
        .iter_rows()
        .skip(usize::from(two_classes))
        .map(Target::new)
        .collect()
}

/// Exactly `neurons` rules.
pub(super) fn grow(block: Block<'_>, neurons: usize, rng: &mut ChaCha8Rng) -> Rules {
    let mut picked: Vec<usize> = (0..block.n_rows())
        .filter(|&i| block.weight(i) > 0.0)
        .collect();
    picked.shuffle(rng);
    picked.truncate(MOST_ROWS);
    let mean_weight = picked.iter().map(|&i| block.weight(i)).sum::<f64>() / picked.len() as f64;
    let weights: Vec<f32> = picked
        .iter()
        .map(|&i| (block.weight(i) / mean_weight) as f32)
        .collect();
    let mut targets = targets(&block.y().select_rows(&picked));
    let mut forest = Forest {
        inputs: Binned::all(block.x().select_rows(&picked).view()),
        slopes: Vec::new(),
        rules: Vec::new(),
    };
    // A tree may find no split, so the number of trees is bounded too.
    for _ in 0..neurons {
        let room = neurons - forest.rules.len();
        let odds = WeightedIndex::new(targets.iter().map(|target| target.left.sqrt()));
        let (Ok(odds), 1..) = (odds, room) else {
            break;
        };
        let target = &mut targets[rng.sample(odds)];
        forest.slopes = target.slopes(&weights);
        let (chosen, others) = (0..picked.len() as u32).partition(|_| rng.random());
        let splits = rng.random_range(SPLITS).min(room);
        for leaf in forest.tree([chosen, others], splits, rng) {
            let step = RATE * leaf.total.step().clamp(-4.0, 4.0);
            leaf.rows
                .iter()
                .flatten()
                .for_each(|&row| target.scores[row as usize] += step);
        }
    }
    // Where nothing is left to explain, the rest never fire.
    let idle = Rule {
        within: Region::Everywhere,
        input: 0,
        threshold: f64::MAX,
        above: true,
    };
    forest.rules.resize(neurons, idle);
    Rules(forest.rules)
}
