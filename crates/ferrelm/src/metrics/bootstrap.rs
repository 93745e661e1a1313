//! Intervals on scores, from the scores of the same rows under random weights (Rubin's Bayesian bootstrap).

use std::collections::BTreeMap;

use linalg_core::parallel::Parallel;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Metrics, Outcome};

/// The outputs that are kept, and the fewest rows of each class.
const MOST_CELLS: usize = 40_000;
const LEAST_ROWS: usize = 50;
/// The outputs that are scored again in all, and the fewest and the most draws.
const WORK: usize = 4_000_000;
const DRAWS: [usize; 2] = [80, 400];
/// The share of the draws beyond each end.
const TAIL: f64 = 0.025;

/// Some rows of each class, or of all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bootstrap(BTreeMap<usize, Stratum>);

#[derive(Clone, Debug, Default)]
struct Stratum {
    n_rows: usize,
    /// Each row's class, weight, actual values and outputs.
    kept: Vec<(usize, f64, Vec<f64>, Vec<f64>)>,
}

impl Bootstrap {
    /// `n_classes` is 0 for numbers.
    pub(crate) fn add(&mut self, row: Outcome<'_>, n_classes: usize) {
        let stratum = self
            .0
            .entry(if n_classes > 0 {
                row.actual[0] as usize
            } else {
                0
            })
            .or_default();
        let room = (MOST_CELLS / row.outputs.len() / n_classes.max(1))
            .max(LEAST_ROWS.min(MOST_CELLS / row.outputs.len().pow(2) + 2));
        stratum.n_rows += 1;
        // A reservoir, with the golden ratio for its die.
        let at = ((stratum.n_rows as f64 * 0.618_033_988_749_895).fract() * stratum.n_rows as f64)
            as usize;
        let own = || {
            (
                row.class,
                row.weight,
                row.actual.to_vec(),
                row.outputs.to_vec(),
            )
        };
        if stratum.kept.len() < room {
            stratum.kept.push(own());
        } else if at < room {
            stratum.kept[at] = own();
        }
    }

    /// The scores of the kept rows. `draw` gives weights of mean 1 and variance 1, whose spread is cut to that of all rows (Rao and Wu).
    fn scores(&self, empty: &Metrics, mut draw: impl FnMut() -> f64) -> Vec<(&'static str, f64)> {
        let mut metrics = empty.clone();
        for Stratum { n_rows, kept } in self.0.values() {
            let share = kept.len() as f64 / *n_rows as f64;
            for (class, weight, actual, outputs) in kept {
                let weight = weight / share * (1.0 + share.sqrt() * (draw() - 1.0));
                metrics.add(Outcome {
                    actual,
                    outputs,
                    class: *class,
                    weight,
                });
            }
        }
        metrics.named()
    }

    /// A 95% interval for each [named](Metrics::named) score of `all` the rows. `empty` is those metrics of no
    /// rows, and this is one of so many `parts` that share the work.
    pub(crate) fn intervals(
        &self,
        all: &Metrics,
        empty: &Metrics,
        parts: usize,
    ) -> Vec<(&'static str, [f64; 2])> {
        let cells: usize = self
            .0
            .values()
            .flat_map(|it| &it.kept)
            .map(|row| row.3.len())
            .sum();
        let count = (WORK / parts / cells.max(1)).clamp(DRAWS[0], DRAWS[1]);
        let draws = Vec::from_iter((0..count).par_map(|seed| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed as u64);
            self.scores(empty, || -rng.random_range(1e-12..1.0f64).ln())
        }));
        let interval =
            |(at, ((name, whole), (_, kept))): (usize, ((&'static str, f64), (_, f64)))| {
                let mut scores =
                    Vec::from_iter(draws.iter().map(|scores| whole + (scores[at].1 - kept)));
                linalg_core::sort(&mut scores);
                let beyond = (TAIL * count as f64) as usize - 1;
                (
                    name,
                    [
                        scores[beyond].min(whole),
                        scores[count - 1 - beyond].max(whole),
                    ],
                )
            };
        (all.named()
            .into_iter()
            .zip(self.scores(empty, || 1.0))
            .enumerate())
        .map(interval)
        .collect()
    }
}
