//! The weights that join several models' scores, from their scores on held-out rows.

use elm::{Loss, Targets};
use linalg_core::parallel::Parallel;
use linalg_core::{Cholesky, Matrix, dot};

/// The exponent of the likelihood, for each row. Less than a half is used, as errors have heavy tails.
const EVIDENCE_PER_ROW: f64 = 0.15;
/// A part with less of the blend, and less than half of an equal share, is left out.
const LEAST_SHARE: f64 = 0.06;
const MOST_STEPS: usize = 50;

/// The shares `w` of `parts` with the least `evidence ln loss(w) - sum of ln w`. That is near the mean of all
/// blends, each weighted by its likelihood on `rows` rows, so few rows leave the shares near equal.
pub(crate) fn shares(targets: &Targets, parts: &[&[f32]], rows: usize) -> Vec<f64> {
    let (n, evidence) = (parts.len(), rows as f64 * EVIDENCE_PER_ROW);
    let loss = |shares: &[f64]| targets.total_loss(&mixed(parts, shares)).max(1e-30);
    let cost = |shares: &[f64]| {
        evidence * loss(shares).ln() - shares.iter().map(|it| it.ln()).sum::<f64>()
    };
    let mut shares = vec![1.0 / n as f64; n];
    for _ in 0..MOST_STEPS {
        let Some(step) = newton_step(targets, parts, &shares, evidence / loss(&shares)) else {
            break;
        };
        let reach = step.iter().fold(0.0, |most: f64, it| most.max(it.abs()));
        let moved = |halvings| {
            let length = (0.9 / reach).min(1.0) / f64::from(1 << halvings);
            Vec::from_iter(
                shares
                    .iter()
                    .zip(&step)
                    .map(|(share, step)| share * (1.0 + length * step)),
            )
        };
        let now = cost(&shares);
        match (0..8).map(moved).find(|moved| cost(moved) < now - 1e-4) {
            Some(moved) => shares = moved,
            None => break,
        }
    }
    let least = LEAST_SHARE.min(0.5 / n as f64);
    (shares.iter_mut().filter(|share| **share < least)).for_each(|share| *share = 0.0);
    let total: f64 = shares.iter().sum();
    shares.iter().map(|share| share / total).collect()
}

/// The relative changes of the shares that keep their sum, for the cost `scale x loss - sum of ln w`.
fn newton_step(
    targets: &Targets,
    parts: &[&[f32]],
    shares: &[f64],
    scale: f64,
) -> Option<Vec<f64>> {
    let (n, scores) = (parts.len(), mixed(parts, shares));
    let (slopes, curvatures) = targets.derivatives(&scores);
    let apart = |a: usize| {
        (parts[a].iter().zip(&scores)).map(move |(part, score)| shares[a] * f64::from(part - score))
    };
    let sum = |terms: &mut dyn Iterator<Item = f64>, factors: &[f32]| {
        scale
            * terms
                .zip(factors)
                .map(|(term, &factor)| term * f64::from(factor))
                .sum::<f64>()
    };
    let entry = |at: usize| {
        sum(
            &mut apart(at / n).zip(apart(at % n)).map(|(a, b)| a * b),
            &curvatures,
        )
    };
    let hessian = Matrix::from_vec((0..n * n).par_map(entry).collect(), n, n).ok()?;
    let descent = (0..n).map(|a| 1.0 - sum(&mut apart(a), &slopes));
    let mut sides = Matrix::from_vec(descent.chain(shares.iter().copied()).collect(), 2, n).ok()?;
    (Cholesky::with_ridge(hessian.view(), 1.0)
        .ok()?
        .solve_rows(sides.view_mut()))
    .ok()?;
    let multiplier = dot(shares, sides.row(0)) / dot(shares, sides.row(1));
    Some(
        (0..n)
            .map(|a| sides[(0, a)] - multiplier * sides[(1, a)])
            .collect(),
    )
}

/// The scores are `intercepts + sum of weight x part`.
#[derive(Debug)]
pub(crate) struct Blend {
    /// They sum to 1.
    pub shares: Vec<f64>,
    /// Multiplies the shares, since a mean of shrunken models is shrunk too far.
    pub gain: f64,
    pub intercepts: Vec<f64>,
    /// Of the held-out rows.
    pub scores: Vec<f32>,
}

fn mixed(parts: &[&[f32]], shares: &[f64]) -> Vec<f32> {
    let mut scores = vec![0.0; parts[0].len()];
    for (part, &share) in parts.iter().zip(shares) {
        scores
            .iter_mut()
            .zip(*part)
            .for_each(|(score, part)| *score += share as f32 * part);
    }
    scores
}

impl Blend {
    /// `centre` has the scores of the best constant, about which the gain works.
    pub(crate) fn fit(targets: &Targets, parts: &[&[f32]], centre: &[f64]) -> Self {
        /// The gain is believed to be within about 5% of 1, and held to 30%.
        const GAIN_DOUBT: f64 = 0.05;
        const MOST_GAIN: f64 = 0.3;
        let (n_rows, width) = (targets.n_rows(), targets.n_scores());
        // These are the very models that are blended, and not their pilots, so their rows count for more.
        let evidence = 4 * n_rows;
        let shares = shares(targets, parts, evidence);
        let mut scores = mixed(parts, &shares);
        let noise = 2.0 * targets.total_loss(&scores) / n_rows as f64;
        let centred: Vec<f32> = scores
            .iter()
            .zip(centre.iter().cycle())
            .map(|(score, &centre)| score - centre as f32)
            .collect();
        let step = targets
            .best_step(&scores, &centred, (0.0, noise / GAIN_DOUBT.powi(2)))
            .clamp(-MOST_GAIN, MOST_GAIN);
        scores
            .iter_mut()
            .zip(centred)
            .for_each(|(score, centred)| *score += step as f32 * centred);
        let mut intercepts: Vec<f64> = centre.iter().map(|centre| -step * centre).collect();
        // Through a link, the gain moves the mean. The intercepts put it back.
        if targets.loss() != Loss::Squared {
            let before = targets.means(&mixed(parts, &shares));
            for _ in 0..3 {
                let moves: Vec<f64> = targets
                    .means(&scores)
                    .iter()
                    .zip(&before)
                    .map(|(now, before)| before - now)
                    .collect();
                scores.chunks_mut(width).for_each(|row| {
                    row.iter_mut()
                        .zip(&moves)
                        .for_each(|(score, &by)| *score += by as f32)
                });
                linalg_core::axpy(1.0, &moves, &mut intercepts);
            }
        }
        Self {
            shares,
            gain: 1.0 + step,
            intercepts,
            scores,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Part `a` errs by a wave of its own, so the errors are orthogonal, and the best shares go as the inverse squares of their sizes.
    fn shares_of(sizes: &[f32], rows: usize) -> Vec<f64> {
        let wave = |a: usize, i: usize| {
            if (i & (a + 1)).count_ones().is_multiple_of(2) {
                sizes[a]
            } else {
                -sizes[a]
            }
        };
        let parts =
            Vec::from_iter((0..sizes.len()).map(|a| Vec::from_iter((0..64).map(|i| wave(a, i)))));
        let targets = Targets::new(Loss::Squared, Matrix::zeros(64, 1)).unwrap();
        shares(
            &targets,
            &Vec::from_iter(parts.iter().map(Vec::as_slice)),
            rows,
        )
    }

    #[test]
    fn a_dozen_parts_get_their_best_shares_from_many_rows_and_equal_ones_from_none() {
        let sizes = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.5, 100.0, 1e6, 1.0, 1.0, 1e3];
        for (share, size) in shares_of(&sizes, 1_000_000).into_iter().zip(sizes) {
            assert!(
                (share - f64::from(size.powi(-2)) / 12.0).abs() < 1e-3,
                "{share} at {size}"
            );
        }
        assert!(
            shares_of(&sizes, 0)
                .iter()
                .all(|share| (share - 1.0 / 12.0).abs() < 1e-9)
        );
        assert_eq!(shares_of(&[1.0, 0.0, 1.0], 100), [0.0, 1.0, 0.0]);
    }
}
