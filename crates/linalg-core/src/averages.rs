//! Means that stand in for the values of single rows, which a model must not keep.

/// A number that a model takes from the data is a mean of at least this many rows.
pub const LEAST_AVERAGED: usize = 3;

/// The mean, which is exact if the values are equal and cannot overflow. That of none is 0.
pub fn mean(values: &[f64]) -> f64 {
    let (first, count) = (values.first().copied().unwrap_or(0.0), values.len() as f64);
    first
        + values
            .iter()
            .map(|v| v / count - first / count)
            .sum::<f64>()
}

/// The mean of the [`LEAST_AVERAGED`] values that are nearest to position `at`.
pub fn mean_around(sorted: &[f64], at: usize) -> f64 {
    let end = (at.saturating_sub(LEAST_AVERAGED / 2) + LEAST_AVERAGED).min(sorted.len());
    mean(&sorted[end.saturating_sub(LEAST_AVERAGED)..end])
}
