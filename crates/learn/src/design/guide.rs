//! What a first, small ELM shows: the directions that matter, and the rows that are hard.

use elm::{Elm, HiddenLayer, Metric, RidgePath};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::kind::Kind;
use super::size::{Size, quickest};
use crate::Activation;
use crate::Result;
use crate::rows::Rows;

/// Each learner of a fold has a copy of the metric, and its decomposition a few more.
pub(super) const COPIES: usize = 8;
/// Rows that score the pilot and give its gradients.
const PROBE_ROWS: usize = 512;
/// More rows than this bear a second round, and a sharper metric.
const SECOND_ROUND_ROWS: usize = 1500;

#[derive(Clone)]
pub(crate) struct Guide {
    pub metric: Metric,
    pilot: Elm,
}

impl Guide {
    pub(super) fn learn(rows: &Rows, size: &Size, seed: u64) -> Result<Self> {
        let first = Self::round(rows, None, size, seed ^ 1)?;
        if rows.len() > SECOND_ROUND_ROWS {
            Self::round(rows, Some(&first.metric), size, seed ^ 2)
        } else {
            Ok(first)
        }
    }

    /// From a ReLU pilot whose ridge is chosen by leave-one-out.
    fn round(rows: &Rows, metric: Option<&Metric>, size: &Size, seed: u64) -> Result<Self> {
        let (probe, cs) = (
            rows.thinned(PROBE_ROWS),
            RidgePath::grid(rows.mean_weight()),
        );
        let layer = Kind::Ridge(Activation::Relu).draw(
            (rows, None),
            metric,
            size.pilot(rows),
            seed,
            (0, 1),
        )?;
        let path = fit(&layer, rows)?;
        let pilot = path.model(path.best_c(probe.block()?, &cs)?)?;
        Ok(Self {
            metric: Metric::learn(&pilot, &probe.x, Metric::USUAL_POWER)?,
            pilot,
        })
    }

    /// The positions of at most `count` rows, drawn with odds in proportion to the pilot's squared error on them.
    /// Like support vectors, they are where a radial neuron is of most use.
    pub(super) fn hard_rows(&self, rows: &Rows, count: usize, seed: u64) -> Result<Vec<usize>> {
        let errors = rows
            .held_out(self.pilot.predict(&rows.x)?)
            .weighted_errors();
        let mut random = ChaCha8Rng::seed_from_u64(!seed);
        // The first to arrive, of waiting times with those rates, are a draw without replacement.
        let wait = |errors: &[f64]| {
            -(1.0 - random.random::<f64>()).ln() / linalg_core::dot(errors, errors).max(1e-100)
        };
        let waits: Vec<f64> = errors.chunks(rows.y.n_cols()).map(wait).collect();
        let mut order = linalg_core::argsort(&waits);
        order.truncate(count);
        Ok(order)
    }
}

pub(super) fn fit(layer: &HiddenLayer, rows: &Rows) -> Result<RidgePath> {
    let mut statistics = layer
        .statistics(rows.y.n_cols())?
        .precision(quickest(rows.mean_weight()));
    statistics.update(rows.block()?)?;
    Ok(RidgePath::new(statistics.equations(true)?)?)
}
