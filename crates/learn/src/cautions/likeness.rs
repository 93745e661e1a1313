//! How alike a column is within pairs of rows.
//!
//! If `d` is the squared difference of two values, the pairs explain
//! `1 - mean d of the pairs / mean d of any two rows` (von Neumann's ratio).

/// Classes, or the ranks of numbers, so that a few large ones do not decide.
pub(crate) struct Likeness {
    values: Vec<f64>,
    are_classes: bool,
    /// The mean difference between any two rows.
    by_chance: f64,
}

impl Likeness {
    pub(crate) fn new(
        n_rows: usize,
        value: impl Fn(usize) -> f64 + Copy,
        are_classes: bool,
    ) -> Self {
        let (mut values, n) = (vec![0.0; n_rows], n_rows as f64);
        let (mut below, mut alike) = (0.0, 0.0);
        for tied in in_order(n_rows, value).chunk_by(|&a, &b| value(a).total_cmp(&value(b)).is_eq())
        {
            let share = tied.len() as f64 / n;
            tied.iter().for_each(|&i| values[i] = below + share / 2.0);
            (below, alike) = (below + share, alike + share * share);
        }
        let variance = values.iter().map(|rank| (rank - 0.5).powi(2)).sum::<f64>() / n;
        Self {
            values,
            are_classes,
            by_chance: if are_classes {
                1.0 - alike
            } else {
                2.0 * variance
            },
        }
    }

    /// The share that these pairs explain, and its standard error were they any pairs.
    pub(crate) fn explained(&self, pairs: impl Iterator<Item = impl AsRef<[usize]>>) -> (f64, f64) {
        let (mut sum, mut count) = (0.0, 0.0);
        for pair in pairs {
            let pair = pair.as_ref();
            let gap = self.values[pair[0]] - self.values[pair[1]];
            sum += if self.are_classes {
                f64::from(gap != 0.0)
            } else {
                gap * gap
            };
            count += 1.0;
        }
        // A rare class, or a target that is mostly zero, has few pairs that can differ.
        let differing = if self.are_classes {
            self.by_chance
        } else {
            6.0 * self.by_chance
        };
        (
            1.0 - sum / count / self.by_chance,
            (differing * count).sqrt().recip(),
        )
    }
}

/// Equal values stay in their order, which is shuffled. Missing ones come together.
pub(crate) fn in_order(n_rows: usize, value: impl Fn(usize) -> f64) -> Vec<usize> {
    linalg_core::argsort(&Vec::from_iter((0..n_rows).map(value)))
}
