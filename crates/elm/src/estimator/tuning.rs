use linalg_core::Block;
use rand::seq::index;

use super::Rows;
use crate::layer::{check_drawable, generator};
use crate::{Activation, Draw, Elm, HiddenLayer, Metric, Result, RidgePath};

const PILOT_NEURONS: usize = 200;
const PILOT_ROWS: usize = 4000;
/// A radial neuron varies about this much less than a ReLU does.
const RADIAL_GAIN: f64 = 6.0;
/// Rules have seen the targets, and so need a heavier ridge.
const RULE_GAIN: f64 = 0.5;

/// Neurons and a ridge that suit some rows, as a small pilot ELM shows them.
#[derive(Debug)]
pub struct Tuning<'a> {
    rows: Block<'a>,
    activation: Option<Activation>,
    seed: u64,
    metric: Option<Metric>,
}

impl<'a> Tuning<'a> {
    /// Learns which directions of the inputs matter. With no `activation`, the neurons are ReLUs, radial ones and rules.
    pub fn new(rows: Block<'a>, activation: Option<Activation>, seed: u64) -> Result<Self> {
        let mut tuning = Self {
            rows,
            activation,
            seed,
            metric: None,
        };
        if rows.x().n_cols() <= Metric::MOST_INPUTS {
            let (_, pilot) = Self::pilot(rows, &tuning.smooth(PILOT_NEURONS, u64::MAX)?)?;
            tuning.metric = Some(Metric::learn(&pilot, rows.x(), Metric::USUAL_POWER)?);
        }
        Ok(tuning)
    }

    /// Draws neurons, with stream `stream` of the seed.
    pub fn layer(&self, neurons: usize, stream: u64) -> Result<HiddenLayer> {
        check_drawable(self.rows.x().n_cols(), neurons)?;
        let rules = neurons / 4;
        if self.activation.is_some() || rules == 0 {
            return self.smooth(neurons, stream);
        }
        let grown = Draw::new(self.rows, self.seed, !stream)?.rules(rules)?;
        HiddenLayer::join(&[
            self.smooth(neurons - rules, stream)?,
            grown.scaled(RULE_GAIN)?,
        ])
    }

    fn smooth(&self, neurons: usize, stream: u64) -> Result<HiddenLayer> {
        let mut draw = Draw::new(self.rows, self.seed, stream)?;
        if let Some(metric) = &self.metric {
            draw = draw.metric(metric)?;
        }
        let quarter = neurons / 4;
        if self.activation.is_some() || quarter == 0 {
            return draw.dense(neurons, self.activation.unwrap_or(Activation::Relu));
        }
        HiddenLayer::join(&[
            draw.dense(quarter, Activation::Relu)?,
            draw.sparse(quarter, Activation::Relu)?,
            draw.radial(neurons - 2 * quarter, 1.0)?
                .scaled(RADIAL_GAIN)?,
        ])
    }

    /// The `C` for a [`layer`](Self::layer) of so many neurons.
    pub fn c(&self, neurons: usize) -> Result<f64> {
        // The pilot has no rules, since leaving out a row does not undo their choice.
        let pilot = self.smooth(neurons.min(PILOT_NEURONS), u64::MAX)?;
        // `C` times the neurons is the variance of the function, and carries over to another width.
        Ok(Self::pilot(self.rows, &pilot)?.0 * pilot.n_neurons() as f64 / neurons as f64)
    }

    /// The `C` with the least leave-one-out error for any `layer` on a sample of `rows`, and the model there.
    pub fn pilot(rows: Block<'_>, layer: &HiddenLayer) -> Result<(f64, Elm)> {
        let count = rows.n_rows();
        let picked = index::sample(&mut generator(0, 0), count, count.min(PILOT_ROWS));
        let sample = Rows::select(rows, &picked.into_vec());
        let mut statistics = layer.statistics(sample.y.n_cols())?;
        statistics.update(sample.block()?)?;
        let path = RidgePath::new(statistics.equations(true)?)?;
        let cs = RidgePath::grid(linalg_core::mean(&sample.weights));
        let c = match RidgePath::light_ridge(count, &cs) {
            Some(at) => cs[at],
            None => path.best_c(sample.block()?, &cs)?,
        };
        Ok((c, path.model(c)?))
    }
}
