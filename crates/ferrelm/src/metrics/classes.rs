use std::collections::BTreeMap;

const BINS: usize = 10;

/// A class that the model cannot predict costs this much probability, and not an infinite loss.
const LEAST_PROBABILITY: f64 = 1e-15;

/// Scores of predicted classes and their probabilities.
#[derive(Clone, Debug)]
pub struct ClassMetrics {
    labels: Vec<String>,
    /// By true and predicted class. Sparse, since there may be thousands of classes.
    counts: BTreeMap<(usize, usize), usize>,
    loss: f64,
    bins: Vec<ConfidenceBin>,
}

/// The rows whose predicted class had a probability in one tenth of the range from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConfidenceBin {
    n_rows: usize,
    n_right: usize,
    confidence: f64,
}

impl ConfidenceBin {
    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// Their mean probability.
    pub fn confidence(&self) -> f64 {
        self.confidence / self.n_rows as f64
    }

    /// The share of them that were right.
    pub fn accuracy(&self) -> f64 {
        self.n_right as f64 / self.n_rows as f64
    }
}

impl ClassMetrics {
    pub(crate) fn new(labels: Vec<String>) -> Self {
        Self {
            labels,
            counts: BTreeMap::new(),
            loss: 0.0,
            bins: vec![ConfidenceBin::default(); BINS],
        }
    }

    /// Adds a class, and returns its index.
    pub(crate) fn add_label(&mut self, label: &str) -> usize {
        self.labels.push(label.into());
        self.labels.len() - 1
    }

    /// Adds a row, with the probabilities that were given to its true and its predicted class.
    pub(crate) fn add(&mut self, actual: usize, predicted: usize, p_actual: f64, p_predicted: f64) {
        *self.counts.entry((actual, predicted)).or_default() += 1;
        self.loss -= p_actual.max(LEAST_PROBABILITY).ln();
        let bin = &mut self.bins[((p_predicted * BINS as f64) as usize).min(BINS - 1)];
        bin.n_rows += 1;
        bin.n_right += usize::from(actual == predicted);
        bin.confidence += p_predicted;
    }

    fn mean_over_bins(&self, total: impl Fn(&ConfidenceBin) -> f64) -> f64 {
        self.bins.iter().map(total).sum::<f64>() / self.n_rows() as f64
    }

    /// The number of rows scored.
    pub fn n_rows(&self) -> usize {
        self.bins.iter().map(|bin| bin.n_rows).sum()
    }

    /// The classes of the model, and then any that only the rows had.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The number of rows of class `actual` that were predicted as `predicted`.
    pub fn count(&self, actual: usize, predicted: usize) -> usize {
        self.counts.get(&(actual, predicted)).copied().unwrap_or(0)
    }

    /// The number of rows of a class.
    pub fn support(&self, class: usize) -> usize {
        self.counts
            .range((class, 0)..=(class, usize::MAX))
            .map(|(_, count)| count)
            .sum()
    }

    /// The share of a class's rows that were predicted as it, if it had any.
    pub fn recall(&self, class: usize) -> Option<f64> {
        Some(self.support(class))
            .filter(|&n| n > 0)
            .map(|n| self.count(class, class) as f64 / n as f64)
    }

    /// The share of rows predicted right.
    pub fn accuracy(&self) -> f64 {
        self.mean_over_bins(|bin| bin.n_right as f64)
    }

    /// The mean recall of the classes that had rows.
    pub fn balanced_accuracy(&self) -> f64 {
        let recalls: Vec<f64> = (0..self.labels.len())
            .filter_map(|class| self.recall(class))
            .collect();
        recalls.iter().sum::<f64>() / recalls.len() as f64
    }

    /// The mean of minus the natural logarithm of the true class's probability.
    pub fn log_loss(&self) -> f64 {
        self.loss / self.n_rows() as f64
    }

    /// The mean probability of the predicted class.
    pub fn confidence(&self) -> f64 {
        self.mean_over_bins(|bin| bin.confidence)
    }

    /// The expected calibration error: the gap between confidence and accuracy in each bin, averaged over rows.
    pub fn calibration_error(&self) -> f64 {
        self.mean_over_bins(|bin| (bin.confidence - bin.n_right as f64).abs())
    }

    /// The bins that have rows, by rising confidence: the points of a reliability curve.
    pub fn bins(&self) -> impl Iterator<Item = &ConfidenceBin> {
        self.bins.iter().filter(|bin| bin.n_rows > 0)
    }
}
