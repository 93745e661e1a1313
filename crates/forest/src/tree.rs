//! One tree, as the list of the tests that made its leaves.

use crate::bins::{Line, TILE};

/// The rows of leaf `from` whose bin of `input` is in `low..=high` go to a new leaf. Test `k` makes leaf `k + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "u64", into = "u64")
)]
pub(crate) struct Test {
    pub input: u32,
    pub from: u8,
    pub low: u8,
    pub high: u8,
}

impl From<u64> for Test {
    fn from(packed: u64) -> Self {
        let [from, low, high, ..] = packed.to_le_bytes();
        Self {
            input: (packed >> 24) as u32,
            from,
            low,
            high,
        }
    }
}

impl From<Test> for u64 {
    fn from(test: Test) -> Self {
        u64::from(test.input) << 24
            | u64::from_le_bytes([test.from, test.low, test.high, 0, 0, 0, 0, 0])
    }
}

impl Test {
    #[inline(always)]
    pub(crate) fn passes(self, bin: u8) -> bool {
        bin.wrapping_sub(self.low) <= self.high.wrapping_sub(self.low)
    }
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Tree {
    pub tests: Vec<Test>,
    /// The weights, leaf after leaf, in units of `unit`. Later trees make up for the rounding.
    pub weights: Vec<i16>,
    pub unit: f32,
}

/// The leaf of each row of a tile. Every test is made on every row, which vectors do sooner than a row could branch.
#[inline]
pub(crate) fn leaves(tests: &[Test], tile: &[Line]) -> Line {
    linalg_core::vectorized(
        #[inline(always)]
        || {
            let mut leaves = [0; TILE];
            for (test, new) in tests.iter().zip(1..=u8::MAX) {
                let line = &tile[test.input as usize];
                for (leaf, &bin) in leaves.iter_mut().zip(line) {
                    *leaf = if (*leaf == test.from) & test.passes(bin) {
                        new
                    } else {
                        *leaf
                    };
                }
            }
            leaves
        },
    )
}

impl Tree {
    /// With several scores a weight gets one byte, since they make up most of a model.
    pub(crate) fn new(tests: Vec<Test>, weights: &[f64]) -> Self {
        let steps = if weights.len() > tests.len() + 1 {
            127.0
        } else {
            32767.0
        };
        let largest = weights.iter().fold(1e-30, |most: f64, w| most.max(w.abs()));
        Self {
            tests,
            weights: weights
                .iter()
                .map(|w| (w * steps / largest).round() as i16)
                .collect(),
            unit: (largest / steps) as f32,
        }
    }

    /// The weights, in the units of the scores.
    pub(crate) fn values(&self) -> Vec<f64> {
        let value = |&weight: &i16| f64::from(self.unit) * f64::from(weight);
        self.weights.iter().map(value).collect()
    }

    /// Adds the weights of `leaves` to the rows of `scores`.
    #[inline]
    pub(crate) fn add(&self, leaves: &[u8], width: usize, scores: &mut [f32]) {
        if width == 1 {
            for (score, &leaf) in scores.iter_mut().zip(leaves) {
                *score += self.unit * f32::from(self.weights[usize::from(leaf)]);
            }
            return;
        }
        linalg_core::vectorized(
            #[inline(always)]
            || {
                for (scores, &leaf) in scores.chunks_exact_mut(width).zip(leaves) {
                    let weights = &self.weights[usize::from(leaf) * width..][..width];
                    for (score, &weight) in scores.iter_mut().zip(weights) {
                        *score += self.unit * f32::from(weight);
                    }
                }
            },
        );
    }
}
