//! Classes are numbered from 0, and fitted as one 0/1 output each.

use linalg_core::Matrix;

use crate::{Error, Result};

fn check_labels(labels: &[usize], classes: usize) -> Result<()> {
    match labels.iter().position(|&label| label >= classes) {
        Some(row) => Err(Error::Label {
            row,
            label: labels[row],
            classes,
        }),
        None => Ok(()),
    }
}

/// Targets with a 1 in the column of each row's label, and 0 elsewhere.
pub fn one_hot(labels: &[usize], n_classes: usize) -> Result<Matrix> {
    check_labels(labels, n_classes)?;
    Ok(Matrix::from_fn(labels.len(), n_classes, |i, j| {
        f64::from(labels[i] == j)
    }))
}

/// Row weights, for [`Block::weighted`](crate::Block::weighted), from a weight for each class.
pub fn class_weights(labels: &[usize], weights: &[f64]) -> Result<Vec<f64>> {
    check_labels(labels, weights.len())?;
    Ok(labels.iter().map(|&label| weights[label]).collect())
}

/// The weight for each class that makes their totals equal and keeps the overall total.
pub fn balanced_weights(totals: &[f64]) -> Vec<f64> {
    let share =
        totals.iter().sum::<f64>() / totals.iter().filter(|&&total| total > 0.0).count() as f64;
    totals
        .iter()
        .map(|&total| if total > 0.0 { share / total } else { 1.0 })
        .collect()
}

/// The position of the largest score. The first wins a tie.
pub fn largest(scores: &[f64]) -> usize {
    (0..scores.len()).fold(0, |best, j| if scores[j] > scores[best] { j } else { best })
}
