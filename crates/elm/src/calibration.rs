//! Probabilities from least-squares outputs.

use linalg_core::parallel::Parallel;
use linalg_core::{Block, Matrix, dot, softmax};

use crate::{Error, Result};

/// Probabilities are `softmax(sharpness * asinh(output / floor))`.
///
/// Least squares on 0/1 targets estimates probabilities, whose logarithm a softmax wants, but it
/// also goes below zero. The `asinh` is a logarithm well above `floor`, and falls slowly below it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Stored")
)]
pub struct ClassCalibration {
    sharpness: f64,
    floor: f64,
}

impl ClassCalibration {
    /// The one with the least log loss on `held_out`, whose `x` holds outputs for rows that a fit
    /// did not see, and whose `y` holds their one-hot targets.
    pub fn fit(held_out: Block<'_>) -> Result<Self> {
        linalg_core::fit::check_size("outputs", held_out.y().n_cols(), held_out.x().n_cols())?;
        let tried = [1.0, 0.2, 0.04]
            .into_iter()
            .par_map(|floor| Self::at(floor, held_out));
        let best = tried.min_by(|a, b| a.1.total_cmp(&b.1));
        Ok(best.ok_or(Error::NoRows)?.0)
    }

    /// The best sharpness at `floor`, and its loss.
    fn at(floor: f64, rows: Block<'_>) -> (Self, f64) {
        let (outputs, y) = (rows.x(), rows.y());
        let links = Matrix::from_fn(y.n_rows(), y.n_cols(), |i, j| {
            (outputs[(i, j)] / floor).asinh()
        });
        // Platt's smoothing: were every row right, the sharpness would have no bound.
        let doubt = 1.0 / (rows.n_rows() as f64 + 2.0);
        let (mut sharpness, mut loss, mut p) = (1.0, 0.0, vec![0.0; y.n_cols()]);
        for _ in 0..30 {
            let (mut slope, mut curvature) = (0.0, f64::MIN_POSITIVE);
            loss = 0.0;
            for (i, links) in links.iter_rows().enumerate() {
                p.iter_mut()
                    .zip(links)
                    .for_each(|(p, link)| *p = sharpness * link);
                softmax(&mut p);
                let (mean, weight) = (dot(&p, links), rows.weight(i));
                for ((p, link), y) in p.iter().zip(links).zip(y.row(i)) {
                    let target = (1.0 - doubt) * y + doubt / links.len() as f64;
                    loss -= weight * target * if y > 0.0 { p.max(1e-300).ln() } else { 0.0 };
                    slope += weight * (p - target) * link;
                    curvature += weight * p * (link - mean).powi(2);
                }
            }
            // Newton's method on a convex loss, with bounded steps.
            let next = (sharpness - slope / curvature)
                .clamp(sharpness / 2.0, sharpness * 3.0)
                .clamp(1e-3, 1e4);
            if (std::mem::replace(&mut sharpness, next) / next - 1.0).abs() < 1e-3 {
                break;
            }
        }
        (Self { sharpness, floor }, loss)
    }

    /// One step of descent on further `held_out` rows, which goes about a `share` of the way to their own best sharpness.
    #[must_use]
    pub fn following(self, held_out: Block<'_>, share: f64) -> Self {
        /// The usual curvature of a row's loss in the logarithm of the sharpness.
        const CURVATURE: f64 = 0.3;
        let (mut slope, mut total) = (0.0, f64::MIN_POSITIVE);
        for i in 0..held_out.n_rows() {
            let logits = Vec::from_iter(held_out.x().row(i).map(|output| self.logit(output)));
            let mut errors = logits.clone();
            softmax(&mut errors);
            (errors.iter_mut().zip(held_out.y().row(i))).for_each(|(p, y)| *p -= y);
            slope += held_out.weight(i) * dot(&errors, &logits);
            total += held_out.weight(i);
        }
        let step = (share * slope / total / CURVATURE).clamp(-0.5, 0.5);
        Self {
            sharpness: (self.sharpness * (-step).exp()).clamp(1e-3, 1e4),
            ..self
        }
    }

    /// The factor on the link.
    pub fn sharpness(self) -> f64 {
        self.sharpness
    }

    /// The output at which the link bends.
    pub fn floor(self) -> f64 {
        self.floor
    }

    /// A class's output as a number whose softmax is its probability.
    pub fn logit(self, output: f64) -> f64 {
        self.sharpness * (output / self.floor).asinh()
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Stored {
    sharpness: f64,
    floor: f64,
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for ClassCalibration {
    type Error = Error;
    fn try_from(Stored { sharpness, floor }: Stored) -> Result<Self> {
        for value in [sharpness, floor] {
            let valid = (1e-6..=1e6).contains(&value);
            Error::check_parameter("the calibration", "between 1e-6 and 1e6", value, valid)?;
        }
        Ok(Self { sharpness, floor })
    }
}
