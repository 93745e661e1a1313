#![doc = include_str!("../README.md")]

mod targets;

use std::fmt;
use std::str::FromStr;

use linalg_core::elementary::exp;
pub use linalg_core::fit::{Error, Result};
use pulp::{Arch, Simd, WithSimd};
pub use targets::Targets;

/// Between the Poisson (1) and the gamma (2): a Poisson number of gamma amounts.
const TWEEDIE_POWER: f64 = 1.5;

/// What a model's scores mean, and how their errors count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Loss {
    /// A score is a mean.
    #[default]
    Squared,
    /// Scores are the logits of a softmax. Two classes have one: the log odds of the second.
    Logistic,
    /// A score is the logarithm of the mean of a count.
    Poisson,
    /// A score is the logarithm of the mean of an amount, whose variance goes as that mean to the 1.5.
    Tweedie,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Squared => "squared",
            Self::Logistic => "logistic",
            Self::Poisson => "poisson",
            Self::Tweedie => "tweedie",
        })
    }
}

impl FromStr for Loss {
    type Err = Error;
    fn from_str(name: &str) -> Result<Self, Error> {
        let all = [Self::Squared, Self::Logistic, Self::Poisson, Self::Tweedie];
        let found = all.into_iter().find(|loss| loss.to_string() == name);
        found.ok_or_else(|| Error::Name {
            what: "loss",
            name: name.into(),
            choices: "squared, logistic, poisson, tweedie",
        })
    }
}

impl Loss {
    /// With a log link, the power of the mean that the variance goes as.
    pub fn variance_power(self) -> Option<f64> {
        match self {
            Self::Poisson => Some(1.0),
            Self::Tweedie => Some(TWEEDIE_POWER),
            Self::Squared | Self::Logistic => None,
        }
    }

    /// Replaces one row's scores with the means or the probabilities that they stand for.
    pub fn invert_link(self, scores: &mut [f64]) {
        match (self, scores) {
            (Self::Squared, _) => {}
            (Self::Logistic, [odds]) => *odds = 1.0 / (1.0 + (-*odds).exp()),
            (Self::Logistic, logits) => linalg_core::softmax(logits),
            (Self::Poisson | Self::Tweedie, logs) => logs.iter_mut().for_each(|z| *z = z.exp()),
        }
    }

    /// The scores of the best constant model, given the mean of each target.
    fn link(self, means: &[f64]) -> Vec<f64> {
        let log = |mean: f64| mean.max(1e-9).ln();
        match (self, means) {
            (Self::Squared, _) => means.to_vec(),
            (Self::Logistic, &[share]) => vec![log(share) - log(1.0 - share)],
            _ => means.iter().map(|&mean| log(mean)).collect(),
        }
    }

    /// Half the deviance of one row, which is 0 where the scores are right.
    #[inline]
    fn of_row(self, scores: &[f32], y: &[f32]) -> f64 {
        let pairs = scores.iter().zip(y).map(|(&z, &y)| (z, f64::from(y)));
        match (self, scores) {
            (Self::Squared, _) => pairs.map(|(z, y)| 0.5 * (f64::from(z) - y).powi(2)).sum(),
            (Self::Logistic, &[z]) => f64::from(z.max(0.0) + (-z.abs()).exp().ln_1p() - z * y[0]),
            (Self::Logistic, _) => {
                let largest = scores.iter().copied().fold(f32::MIN, f32::max);
                let total: f32 = scores.iter().map(|z| (z - largest).exp()).sum();
                f64::from(total.ln()) + pairs.map(|(z, y)| y * f64::from(largest - z)).sum::<f64>()
            }
            (Self::Poisson, _) => pairs
                .map(|(z, y)| (f64::from(z), y))
                .map(|(z, y)| z.exp() - y + if y > 0.0 { y * (y.ln() - z) } else { 0.0 })
                .sum(),
            (Self::Tweedie, _) => pairs
                .map(|(z, y)| ((0.5 * f64::from(z)).exp(), y))
                .map(|(root, y)| 2.0 * (root - y.sqrt()).powi(2) / root)
                .sum(),
        }
    }

    /// Writes the first derivative by each score, and the diagonal of the second, for rows of `width` scores.
    fn derive(self, width: usize, scores: &[f32], y: &[f32], out: Derivatives<'_>) {
        Arch::new().dispatch(Derive {
            loss: self,
            width,
            scores,
            y,
            out,
        });
    }
}

/// Room for the derivatives of some rows.
#[derive(Debug)]
pub struct Derivatives<'a> {
    /// The gradient of the loss, by each score.
    pub slopes: &'a mut [f32],
    /// The diagonal of its hessian.
    pub curvatures: &'a mut [f32],
}

struct Derive<'a> {
    loss: Loss,
    width: usize,
    scores: &'a [f32],
    y: &'a [f32],
    out: Derivatives<'a>,
}

impl WithSimd for Derive<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Derivatives { slopes, curvatures } = self.out;
        if self.loss == Loss::Logistic && self.width > 1 {
            // `exp` is bounded, and scores that start as logs of shares stay far inside its range.
            for (odds, &z) in curvatures.iter_mut().zip(self.scores) {
                *odds = exp::<f32, S>(z);
            }
            let rows = slopes.chunks_exact_mut(self.width);
            for (inverses, odds) in rows.zip(curvatures.chunks_exact(self.width)) {
                inverses.fill(odds.iter().sum::<f32>().recip());
            }
        }
        let all = (slopes.iter_mut().zip(curvatures)).zip(self.scores.iter().zip(self.y));
        macro_rules! each {
            (|$z:pat_param, $y:ident, $held:pat_param| $pair:expr) => {
                for ((slope, curvature), (&$z, &$y)) in all {
                    let $held = *slope * *curvature;
                    (*slope, *curvature) = $pair;
                }
            };
        }
        match self.loss {
            Loss::Squared => each!(|z, y, _| (z - y, 1.0)),
            Loss::Logistic if self.width > 1 => each!(|_, y, p| (p - y, p * (1.0 - p))),
            Loss::Logistic => each!(|z, y, _| {
                let p = (1.0 + exp::<f32, S>(-z)).recip();
                (p - y, p * (1.0 - p))
            }),
            Loss::Poisson => each!(|z, y, _| {
                let mean = exp::<f32, S>(z);
                (mean - y, mean)
            }),
            Loss::Tweedie => each!(|z, y, _| {
                let root = exp::<f32, S>(0.5 * z);
                (root - y / root, 0.5 * (root + y / root))
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derivatives_match_finite_differences() {
        let cases: [(Loss, &[f32], &[f32]); 6] = [
            (Loss::Squared, &[0.3, -1.0], &[1.0, 2.0]),
            (Loss::Logistic, &[0.7], &[1.0]),
            (Loss::Logistic, &[0.7, -0.2, 1.1], &[0.0, 1.0, 0.0]),
            (Loss::Poisson, &[0.4, -0.5], &[3.0, 0.0]),
            (Loss::Tweedie, &[0.4], &[2.5]),
            (Loss::Tweedie, &[-0.6], &[0.0]),
        ];
        for (loss, scores, y) in cases {
            let (mut slopes, mut curvatures) = (scores.to_vec(), scores.to_vec());
            let out = Derivatives {
                slopes: &mut slopes,
                curvatures: &mut curvatures,
            };
            loss.derive(scores.len(), scores, y, out);
            for j in 0..scores.len() {
                let [below, at, above] = [-0.05, 0.0, 0.05].map(|step| {
                    let mut moved = scores.to_vec();
                    moved[j] += step;
                    loss.of_row(&moved, y)
                });
                let (slope, curvature) =
                    ((above - below) / 0.1, (above + below - 2.0 * at) / 0.0025);
                assert!((slope - f64::from(slopes[j])).abs() < 2e-3, "{loss}");
                assert!(
                    (curvature - f64::from(curvatures[j])).abs() < 2e-3,
                    "{loss}"
                );
            }
        }
    }
}
