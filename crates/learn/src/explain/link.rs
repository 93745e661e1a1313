//! From each column's part in the scores to its Shapley value in the prediction.
//!
//! The columns move the scores from those of a background row to those of the row, one after another,
//! and each is credited with the change in the prediction. Each order is also walked backwards, which
//! shares what any two columns do together exactly.

use linalg_core::{Matrix, axpy};

use crate::Task;
use crate::ending::Ending;

impl Ending {
    /// Adds each column's mean credit, times `factor`, and returns output `chosen` at the `start`.
    /// `steps` has a row for each column: its change in each score that this output depends on.
    pub(super) fn credit(
        &self,
        chosen: usize,
        start: &[f64],
        steps: &Matrix,
        orders: &[Vec<usize>],
        factor: f64,
        credits: &mut [f64],
    ) -> f64 {
        let (mut scores, mut outputs) = (start.to_vec(), vec![0.0; self.units.len()]);
        let mut value = |scores: &[f64]| match self.task {
            Task::Regress => self.number(chosen, scores[0], 1.0),
            Task::Classify => {
                self.finish(scores, 1.0, &mut outputs);
                outputs[chosen]
            }
        };
        let (base, factor) = (value(start), factor / (2 * orders.len()) as f64);
        let mut walk = |order: &mut dyn Iterator<Item = &usize>| {
            scores.copy_from_slice(start);
            let mut before = base;
            for &column in order.filter(|&&j| steps.row(j).iter().any(|&step| step != 0.0)) {
                axpy(1.0, steps.row(column), &mut scores);
                let now = value(&scores);
                credits[column] += factor * (now - std::mem::replace(&mut before, now));
            }
        };
        for order in orders {
            walk(&mut order.iter());
            walk(&mut order.iter().rev());
        }
        base
    }
}
