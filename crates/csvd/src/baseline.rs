//! Each column's trend and mean cycle, fitted together by least squares.

use linalg_core::{Matrix, axpy};

/// The value at position `t` is `levels[t mod period] + t slopes`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Baseline {
    pub(crate) levels: Matrix,
    pub(crate) slopes: Vec<f64>,
    /// The rows of the phase that has the fewest.
    pub(crate) fewest: u64,
}

impl Baseline {
    /// Fits the baseline of `rows`, and subtracts it. A phase that no position has gets none.
    ///
    /// The slope is that of the rows about their phases' means (Frisch and Waugh).
    pub(crate) fn remove(
        rows: &mut Matrix,
        positions: &[usize],
        period: usize,
        trend: bool,
    ) -> Self {
        let n_cols = rows.n_cols();
        let (mut counts, mut centres) = (vec![0.0; period], vec![0.0; period]);
        let (mut levels, mut slopes) = (Matrix::zeros(period, n_cols), vec![0.0; n_cols]);
        let mut sizes = vec![0.0_f64; n_cols];
        for (row, &t) in rows.iter_rows().zip(positions) {
            let phase = t % period;
            counts[phase] += 1.0;
            centres[phase] += (t as f64 - centres[phase]) / counts[phase];
            for ((level, size), v) in levels.row_mut(phase).iter_mut().zip(&mut sizes).zip(row) {
                *level += (v - *level) / counts[phase];
                *size = size.max(v.abs());
            }
        }
        let offset = |t: usize| t as f64 - centres[t % period];
        let squares: f64 = positions.iter().map(|&t| offset(t).powi(2)).sum();
        for (i, &t) in positions.iter().enumerate() {
            axpy(-1.0, levels.row(t % period), rows.row_mut(i));
            if trend && squares > 0.0 {
                axpy(offset(t) / squares, rows.row(i), &mut slopes);
            }
        }
        // What is left of a column that is all baseline is rounding, which standardising would blow up.
        let mut varies = vec![false; n_cols];
        for (i, &t) in positions.iter().enumerate() {
            axpy(-offset(t), &slopes, rows.row_mut(i));
            for ((varies, size), v) in varies.iter_mut().zip(&sizes).zip(rows.row(i)) {
                *varies |= v.abs() > 1e-13 * size;
            }
        }
        for col in (0..n_cols).filter(|&col| !varies[col]) {
            (0..positions.len()).for_each(|i| rows[(i, col)] = 0.0);
        }
        for (phase, centre) in centres.iter().enumerate() {
            axpy(-centre, &slopes, levels.row_mut(phase));
        }
        let fewest = counts
            .iter()
            .filter(|&&count| count > 0.0)
            .fold(u64::MAX, |n, &count| n.min(count as u64));
        Self {
            levels,
            slopes,
            fewest,
        }
    }

    /// Adds `sign` times the baseline at `position` to `row`.
    pub(crate) fn add_to(&self, row: &mut [f64], position: i64, sign: f64) {
        let phase = position.rem_euclid(self.levels.n_rows() as i64);
        axpy(sign, self.levels.row(phase as usize), row);
        axpy(sign * position as f64, &self.slopes, row);
    }
}
