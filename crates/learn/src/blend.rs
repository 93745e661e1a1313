//! The weights that join several models' scores, from their scores on held-out rows.

use elm::{Loss, Targets};
use linalg_core::parallel::Parallel;

/// Blends are tried in steps of one over this.
const STEPS: usize = 8;
/// The exponent of the likelihood, for each row. Less than a half is used, as errors have heavy tails.
const EVIDENCE_PER_ROW: f64 = 0.15;
/// A part with less of the blend is left out.
const LEAST_SHARE: f64 = 0.06;

/// The mean of all blends of `n` parts, each weighted by its likelihood on `rows` held-out rows.
/// Few rows leave the shares near equal, where picking the best blend would pick noise.
pub(crate) fn shares(n: usize, rows: usize, loss: impl Fn(&[f64]) -> f64 + Sync) -> Vec<f64> {
    let digits =
        |code: usize| (0..n).map(move |place| code / (STEPS + 1).pow(place as u32) % (STEPS + 1));
    let blends: Vec<Vec<f64>> = (0..(STEPS + 1).pow(n as u32))
        .filter(|&code| digits(code).sum::<usize>() == STEPS)
        .map(|code| {
            digits(code)
                .map(|steps| steps as f64 / STEPS as f64)
                .collect()
        })
        .collect();
    let losses: Vec<f64> = blends
        .iter()
        .par_map(|blend| loss(blend).max(1e-300))
        .collect();
    let least = losses.iter().copied().fold(f64::MAX, f64::min);
    let odds: Vec<f64> = losses
        .iter()
        .map(|loss| (least / loss).powf(rows as f64 * EVIDENCE_PER_ROW))
        .collect();
    let share = |part: usize| {
        blends
            .iter()
            .zip(&odds)
            .map(|(blend, odds)| blend[part] * odds)
            .sum::<f64>()
            / odds.iter().sum::<f64>()
    };
    let shares: Vec<f64> = (0..n)
        .map(share)
        .map(|share| if share < LEAST_SHARE { 0.0 } else { share })
        .collect();
    shares
        .iter()
        .map(|share| share / shares.iter().sum::<f64>())
        .collect()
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
    pub(crate) fn fit(loss: Loss, targets: &Targets, parts: &[&[f32]], centre: &[f64]) -> Self {
        /// The gain is believed to be within about 5% of 1, and held to 30%.
        const GAIN_DOUBT: f64 = 0.05;
        const MOST_GAIN: f64 = 0.3;
        let (n_rows, width) = (targets.n_rows(), targets.n_scores());
        // These are the very models that are blended, and not their pilots, so their rows count double.
        let evidence = 2 * n_rows;
        let shares = shares(parts.len(), evidence, |shares| {
            targets.total_loss(&mixed(parts, shares))
        });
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
        if loss != Loss::Squared {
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
