use super::ranking::{Decile, RANKED, Ranking};
use super::squares::Squares;

/// Points kept for a plot: between this many and half as many.
const MAX_POINTS: usize = 4_000;

/// Scores of predicted numbers. Those of the whole are means over the targets.
#[derive(Clone, Debug)]
pub struct NumberMetrics {
    targets: Vec<TargetMetrics>,
    level: f64,
    /// Of the first target.
    ranking: Ranking,
}

/// Scores of one target.
#[derive(Clone, Debug, Default)]
pub struct TargetMetrics {
    name: String,
    n_rows: usize,
    weight: f64,
    /// Welford's mean and sum of squared deviations of the actual values.
    mean: f64,
    variation: Squares,
    errors: Squares,
    absolute_error: f64,
    predicted_mean: f64,
    power: f64,
    deviance: f64,
    covered: f64,
    width: f64,
    points: Vec<(f64, f64)>,
    /// One row in `2^thinning` is kept as a point.
    thinning: u32,
}

/// The deviance of one value from its predicted mean, for a power from 1 up to 2.
fn tweedie_deviance(y: f64, mean: f64, power: f64) -> f64 {
    let half = match (power, y) {
        (_, ..0.0) => f64::NAN,
        (_, 0.0) => mean.powf(2.0 - power) / (2.0 - power),
        (1.0, _) => y * (y / mean).ln() - y + mean,
        _ => {
            let (a, b) = (1.0 - power, 2.0 - power);
            y.powf(b) / (a * b) - y * mean.powf(a) / a + mean.powf(b) / b
        }
    };
    2.0 * half
}

impl TargetMetrics {
    /// Adds a row, unless its `actual` value is NaN. The ends of its interval are NaN if it has none.
    fn add(&mut self, actual: f64, predicted: f64, [low, high]: [f64; 2], weight: f64) {
        if actual.is_nan() {
            return;
        }
        if self.n_rows.is_multiple_of(1 << self.thinning) {
            self.points.push((actual, predicted));
            if self.points.len() == MAX_POINTS {
                self.points = self.points.iter().copied().step_by(2).collect();
                self.thinning += 1;
            }
        }
        self.n_rows += 1;
        self.weight += weight;
        let (deviation, share) = (actual - self.mean, weight / self.weight);
        self.mean += deviation * share;
        self.variation
            .add(deviation * (weight * (1.0 - share)).sqrt());
        self.errors.add((actual - predicted) * weight.sqrt());
        self.predicted_mean += (predicted - self.predicted_mean) * share;
        if self.power > 0.0 {
            self.deviance += weight * tweedie_deviance(actual, predicted, self.power);
        }
        self.absolute_error += weight * (actual - predicted).abs();
        self.covered += weight * f64::from((low..=high).contains(&actual));
        self.width += weight * (high - low);
    }

    /// The name of its column.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> f64 {
        self.errors.root_mean(self.weight)
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.absolute_error / self.weight
    }

    /// The share of variance explained. For a constant target it is 1 if there is no error, and otherwise 0.
    pub fn r2(&self) -> f64 {
        match self.variation.root_mean(self.weight) {
            0.0 => f64::from(self.rmse() == 0.0),
            spread => 1.0 - (self.rmse() / spread).powi(2),
        }
    }

    /// The mean Tweedie deviance at the [power](NumberMetrics::deviance_power) of the model's loss.
    pub fn deviance(&self) -> f64 {
        match self.power {
            0.0 => self.rmse().powi(2),
            _ => self.deviance / self.weight,
        }
    }

    /// The mean of the actual values.
    pub fn actual_mean(&self) -> f64 {
        if self.n_rows == 0 {
            f64::NAN
        } else {
            self.mean
        }
    }

    /// The mean of the predictions.
    pub fn predicted_mean(&self) -> f64 {
        if self.n_rows == 0 {
            f64::NAN
        } else {
            self.predicted_mean
        }
    }

    /// The share of actual values inside their prediction intervals.
    pub fn coverage(&self) -> f64 {
        if self.width.is_nan() {
            return f64::NAN;
        }
        self.covered / self.weight
    }

    /// The mean width of those intervals.
    pub fn interval_width(&self) -> f64 {
        self.width / self.weight
    }

    /// Actual and predicted values, for a plot: every row, or a few thousand evenly spaced ones.
    pub fn points(&self) -> &[(f64, f64)] {
        &self.points
    }
}

impl NumberMetrics {
    pub(crate) fn new<'a>(names: impl Iterator<Item = &'a str>, level: f64, power: f64) -> Self {
        Self {
            targets: names
                .map(|name| TargetMetrics {
                    name: name.into(),
                    power,
                    ..Default::default()
                })
                .collect(),
            level,
            ranking: Ranking::new(RANKED / 8),
        }
    }

    /// `outputs` has each target's prediction, and the two ends of its interval.
    pub(super) fn add(&mut self, actual: &[f64], outputs: &[f64], weight: f64) {
        for ((target, &actual), outputs) in
            self.targets.iter_mut().zip(actual).zip(outputs.chunks(3))
        {
            target.add(actual, outputs[0], [outputs[1], outputs[2]], weight);
        }
        if !actual[0].is_nan() {
            self.ranking.add_number(outputs[0], actual[0], weight);
        }
    }

    /// By the prediction of the first target, from the top down.
    pub fn deciles(&self) -> Vec<Decile> {
        self.ranking.deciles(true)
    }

    /// The targets that some row had.
    fn scored(&self) -> impl Iterator<Item = &TargetMetrics> {
        self.targets.iter().filter(|target| target.n_rows > 0)
    }

    fn mean(&self, score: impl Fn(&TargetMetrics) -> f64) -> f64 {
        self.scored().map(score).sum::<f64>() / self.scored().count() as f64
    }

    /// The number of rows scored, for the target that has the most.
    pub fn n_rows(&self) -> usize {
        self.scored().map(|target| target.n_rows).max().unwrap_or(0)
    }

    /// The scores of each target.
    pub fn targets(&self) -> &[TargetMetrics] {
        &self.targets
    }

    /// The root of the mean squared error, over all rows and targets.
    pub fn rmse(&self) -> f64 {
        let mut squares = Squares::default();
        self.scored().for_each(|target| squares.add(target.rmse()));
        squares.root_mean(self.scored().count() as f64)
    }

    /// The mean deviance. NaN if an actual value is negative under a log link.
    pub fn deviance(&self) -> f64 {
        self.mean(TargetMetrics::deviance)
    }

    /// The Tweedie power of the deviance: 0 for the squared error, 1 for Poisson's, and up to 2.
    pub fn deviance_power(&self) -> f64 {
        self.targets[0].power
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.mean(TargetMetrics::mae)
    }

    /// The share of variance explained.
    pub fn r2(&self) -> f64 {
        self.mean(TargetMetrics::r2)
    }

    /// The share of values that the intervals are meant to cover.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The share that they did cover.
    pub fn coverage(&self) -> f64 {
        self.mean(TargetMetrics::coverage)
    }
}
