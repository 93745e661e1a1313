use linalg_core::MatrixView;

use forest::edges;

pub(super) const BINS: usize = 64;
/// Rows whose values give the thresholds.
const QUANTILE_ROWS: usize = 2048;

/// One input, cut at quantiles.
pub(super) struct Binned {
    pub thresholds: Vec<f64>,
    /// For each row, the number of thresholds that it is above.
    pub bins: Vec<u8>,
}

impl Binned {
    /// Cuts a column of rows that are in random order.
    pub(super) fn new(column: &[f64]) -> Self {
        let mut sorted = column[..column.len().min(QUANTILE_ROWS)].to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let mut thresholds = edges(&sorted, BINS - 1);
        // A gap that f32 cannot resolve would put a row on different sides in the two precisions.
        thresholds.retain(|&edge| {
            let above = sorted.partition_point(|&value| value <= edge);
            let near = &sorted[above.saturating_sub(1)..sorted.len().min(above + 1)];
            near.iter()
                .all(|value| (value - edge).abs() > 5e-7 * edge.abs())
        });
        let bins = column
            .iter()
            .map(|value| thresholds.partition_point(|threshold| threshold < value) as u8)
            .collect();
        Self { thresholds, bins }
    }

    pub(super) fn all(x: MatrixView<'_>) -> Vec<Self> {
        x.t().to_matrix().iter_rows().map(Self::new).collect()
    }
}
