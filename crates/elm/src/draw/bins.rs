use linalg_core::MatrixView;

pub(super) const BINS: usize = 64;
/// Rows whose values give the thresholds.
const QUANTILE_ROWS: usize = 1024;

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
        // The extremes give a rare value its own bin.
        sorted
            .extend([f64::min, f64::max].map(|pick| column.iter().copied().fold(column[0], pick)));
        sorted.sort_unstable_by(f64::total_cmp);
        let mut thresholds = Vec::new();
        let mut start = 0;
        for next in 1..sorted.len() {
            let (low, high) = (sorted[next - 1], sorted[next]);
            // A gap that f32 cannot resolve would put a row on different sides in the two precisions.
            let distinct = high - low > 1e-6 * low.abs().max(high.abs());
            // Sharing out what is left keeps bins for the tail after a run of equal values.
            let full = (next - start) * (BINS - thresholds.len()) >= sorted.len() - start;
            let before_run = sorted
                .get(next + sorted.len() / BINS)
                .is_none_or(|&later| later == high);
            if distinct && (full || before_run) && thresholds.len() < BINS - 1 {
                thresholds.push(low.midpoint(high));
                start = next;
            }
        }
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
