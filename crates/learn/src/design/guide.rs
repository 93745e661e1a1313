//! What a first, small ELM shows: the directions that matter, and the rows that are hard.

use elm::{Elm, HiddenLayer, Metric, RidgePath};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::folds::first_near_best;
use super::kind::Kind;
use super::size::{Size, quickest};
use crate::Activation;
use crate::Result;
use crate::rows::Rows;

/// A metric is a square matrix of the inputs, and must be decomposed.
pub(super) const MOST_INPUTS: usize = 1024;
/// Each learner of a fold has a copy of it, and its decomposition a few more.
pub(super) const COPIES: usize = 8;
/// Rows that score the pilot and give its gradients.
const PROBE_ROWS: usize = 512;
/// Below 1, so that directions which the pilot missed keep some weight.
const METRIC_POWER: f64 = 0.6;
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
        let (probe, cs) = (rows.thinned(PROBE_ROWS), grid(rows));
        let layer = Kind::Ridge(Activation::Relu).draw(
            (rows, None),
            metric,
            size.pilot(rows),
            seed,
            (0, 1),
        )?;
        let path = fit(&layer, rows)?;
        let held_out = path.leave_one_out(probe.block()?, &cs)?.into_iter();
        let errors: Vec<f64> = held_out
            .map(|outputs| probe.held_out(outputs).squared_error())
            .collect();
        let pilot = path.model(cs[first_near_best(&errors, 0.0)])?;
        Ok(Self {
            metric: Metric::learn(&pilot, &probe.x, METRIC_POWER)?,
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
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_by(|&a, &b| waits[a].total_cmp(&waits[b]));
        order.truncate(count);
        Ok(order)
    }
}

/// Values of `C`, half a decade apart.
pub(super) fn grid(rows: &Rows) -> Vec<f64> {
    (-7..=8)
        .map(|power| 10f64.powf(f64::from(power) / 2.0) / rows.mean_weight())
        .collect()
}

pub(super) fn fit(layer: &HiddenLayer, rows: &Rows) -> Result<RidgePath> {
    let mut statistics = layer
        .statistics(rows.y.n_cols())?
        .precision(quickest(rows.mean_weight()));
    statistics.update(rows.block()?)?;
    Ok(RidgePath::new(statistics.equations(true)?)?)
}
