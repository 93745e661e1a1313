//! When to stop adding trees.

/// A loss that falls by less than this share has not fallen.
const LEAST_FALL: f64 = 2e-4;

/// The best point so far on the curve of a held-out loss.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EarlyStopping {
    /// The number of trees there.
    pub trees: usize,
    /// The loss there.
    pub loss: f64,
}

impl EarlyStopping {
    /// Starts from the loss with no trees.
    pub fn new(loss: f64) -> Self {
        Self { trees: 0, loss }
    }

    /// Notes the loss with so many trees, and says whether that is the new best.
    pub fn record(&mut self, trees: usize, loss: f64) -> bool {
        let is_best = loss < self.loss * (1.0 - LEAST_FALL);
        if is_best {
            *self = Self { trees, loss };
        }
        is_best
    }

    /// The number of trees at which to stop unless the loss falls again. Short steps get more patience.
    pub fn limit(&self, rate: f64) -> usize {
        (self.trees + self.trees / 6).saturating_add((2.0 / rate) as usize)
    }
}
