/// Points kept for a plot: between this many and half as many.
const MAX_POINTS: usize = 4_000;

/// Scores of predicted numbers. Those of the whole are means over the targets.
#[derive(Clone, Debug)]
pub struct NumberMetrics {
    pub(crate) targets: Vec<TargetMetrics>,
    level: f64,
}

/// Scores of one target.
#[derive(Clone, Debug, Default)]
pub struct TargetMetrics {
    name: String,
    n_rows: usize,
    /// Welford's mean and sum of squared deviations of the actual values.
    mean: f64,
    variation: f64,
    squared_error: f64,
    absolute_error: f64,

    n_covered: usize,
    width: f64,
    points: Vec<(f64, f64)>,
    /// One row in `2^thinning` is kept as a point.
    thinning: u32,
}

impl TargetMetrics {
    pub(crate) fn add(&mut self, actual: f64, predicted: f64, half_width: f64) {
        if self.n_rows.is_multiple_of(1 << self.thinning) {
            self.points.push((actual, predicted));
            if self.points.len() == MAX_POINTS {
                self.points = self.points.iter().copied().step_by(2).collect();
                self.thinning += 1;
            }
        }
        self.n_rows += 1;
        let deviation = actual - self.mean;
        self.mean += deviation / self.n_rows as f64;
        self.variation += deviation * (actual - self.mean);
        self.squared_error += (actual - predicted).powi(2);
        self.absolute_error += (actual - predicted).abs();
        self.n_covered += usize::from((actual - predicted).abs() <= half_width);
        self.width += 2.0 * half_width;
    }

    /// The name of its column.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> f64 {
        (self.squared_error / self.n_rows as f64).sqrt()
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.absolute_error / self.n_rows as f64
    }

    /// The share of variance explained. For a constant target it is 1 if there is no error, and otherwise 0.
    pub fn r2(&self) -> f64 {
        if self.variation > 0.0 {
            1.0 - self.squared_error / self.variation
        } else {
            f64::from(self.squared_error == 0.0)
        }
    }

    /// The share of actual values inside their prediction intervals.
    pub fn coverage(&self) -> f64 {
        self.n_covered as f64 / self.n_rows as f64
    }

    /// The mean width of those intervals.
    pub fn interval_width(&self) -> f64 {
        self.width / self.n_rows as f64
    }

    /// Actual and predicted values, for a plot: every row, or a few thousand evenly spaced ones.
    pub fn points(&self) -> &[(f64, f64)] {
        &self.points
    }
}

impl NumberMetrics {
    pub(crate) fn new<'a>(names: impl Iterator<Item = &'a str>, level: f64) -> Self {
        Self {
            targets: names
                .map(|name| TargetMetrics {
                    name: name.into(),
                    ..Default::default()
                })
                .collect(),
            level,
        }
    }

    fn mean(&self, score: impl Fn(&TargetMetrics) -> f64) -> f64 {
        self.targets.iter().map(score).sum::<f64>() / self.targets.len() as f64
    }

    /// The number of rows scored.
    pub fn n_rows(&self) -> usize {
        self.targets[0].n_rows
    }

    /// The scores of each target.
    pub fn targets(&self) -> &[TargetMetrics] {
        &self.targets
    }

    /// The root of the mean squared error, over all rows and targets.
    pub fn rmse(&self) -> f64 {
        self.mean(|target| target.squared_error / target.n_rows as f64)
            .sqrt()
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
