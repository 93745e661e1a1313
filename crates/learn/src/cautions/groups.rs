//! A column of groups that says far more of the target than the inputs do.

use super::Caution;
use crate::HeldOut;
use crate::Task;
use crate::sample::Sample;

const LEAST_SHARE: f64 = 0.25;
const LEAST_ROWS: usize = 30;

/// The covariance of the held-out errors within a group is the variance that knowing the group would remove.
pub(crate) fn find(sample: &Sample, held: Option<&HeldOut>) -> Option<Caution> {
    let (records, held) = (
        &sample.records,
        held.filter(|_| !sample.records.groups.is_empty())?,
    );
    let are_classes = sample.task == Task::Classify;
    let truth = |target: f64, j: usize| {
        if are_classes {
            f64::from(target == j as f64)
        } else {
            target
        }
    };
    let mut order = Vec::from_iter(0..held.rows.len());
    order.sort_by_key(|&i| records.groups[held.rows[i]]);
    let groups =
        order.chunk_by(|&a, &b| records.groups[held.rows[a]] == records.groups[held.rows[b]]);
    let (n_rows, mut variance, mut unexplained, mut shared) = (order.len() as f64, 0.0, 0.0, 0.0);
    let n_paired: usize = groups
        .clone()
        .map(<[usize]>::len)
        .filter(|&len| len > 1)
        .sum();
    for j in 0..if are_classes {
        held.predictions.n_cols()
    } else {
        1
    } {
        let truths = Vec::from_iter(held.targets.view().col(0).map(|target| truth(target, j)));
        let mean = linalg_core::mean(&truths);
        variance += truths.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / n_rows;
        // An error that all groups share, as under weights, is no effect of theirs.
        let bias = mean - held.predictions.view().col(j).sum::<f64>() / n_rows;
        for group in groups.clone() {
            let errors = group
                .iter()
                .map(|&i| truths[i] - held.predictions[(i, j)] - bias);
            let (sum, squares) =
                errors.fold((0.0, 0.0), |(sum, squares), e| (sum + e, squares + e * e));
            unexplained += squares / n_rows;
            shared += (sum * sum - squares) / (group.len() - 1).max(1) as f64 / n_paired as f64;
        }
    }
    let (share, explained) = (
        shared / variance.max(unexplained),
        1.0 - unexplained / variance,
    );
    (n_paired >= LEAST_ROWS && share > LEAST_SHARE.max(2.0 * explained))
        .then_some(Caution::GroupEffect(share))
}
