use std::collections::BTreeMap;

use super::ranking::{Curve, Cut, Decile, RANKED, Ranking};

const BINS: usize = 10;
/// The rankings of all classes share their room, and each has at least this.
const LEAST_RANKED: usize = 128;

/// Those that a table of thresholds has.
const THRESHOLDS: [f64; 16] = [
    0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95,
];

/// A class that the model cannot predict costs this much probability, and not an infinite loss.
const LEAST_PROBABILITY: f64 = 1e-15;

/// Scores of predicted classes and their probabilities.
#[derive(Clone, Debug)]
pub struct ClassMetrics {
    labels: Vec<String>,
    /// The rows and their weight, by true and predicted class. Sparse, since there may be thousands of classes.
    counts: BTreeMap<(usize, usize), (usize, f64)>,
    loss: f64,
    bins: Vec<ConfidenceBin>,
    positive: Option<usize>,
    /// That of the positive class or, if there is none, one for each class.
    rankings: Vec<Ranking>,
}

/// The rows whose predicted class had a probability in one tenth of the range from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConfidenceBin {
    n_rows: usize,
    /// The weight of all, and of those that were right.
    weight: f64,
    right: f64,
    confidence: f64,
}

impl ConfidenceBin {
    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// Their mean probability.
    pub fn confidence(&self) -> f64 {
        self.confidence / self.weight
    }

    /// The share of them that were right.
    pub fn accuracy(&self) -> f64 {
        self.right / self.weight
    }
}

impl ClassMetrics {
    pub(crate) fn new(labels: Vec<String>, positive: Option<usize>) -> Self {
        let n_ranked = positive.map_or(labels.len(), |_| 1);
        Self {
            positive,
            rankings: vec![Ranking::new((RANKED / n_ranked).max(LEAST_RANKED)); n_ranked],
            labels,
            counts: BTreeMap::new(),
            loss: 0.0,
            bins: vec![ConfidenceBin::default(); BINS],
        }
    }

    pub(super) fn add_label(&mut self, label: &str) {
        self.labels.push(label.into());
    }

    /// Adds a row, with the probability of each class of the model.
    pub(super) fn add(
        &mut self,
        actual: usize,
        predicted: usize,
        probabilities: &[f64],
        weight: f64,
    ) {
        let p_actual = probabilities.get(actual).copied().unwrap_or(0.0);
        let p_predicted = probabilities[predicted];
        for (ranking, class) in self.rankings.iter_mut().zip(self.positive.unwrap_or(0)..) {
            ranking.add(probabilities[class], class == actual, weight);
        }
        let cell = self.counts.entry((actual, predicted)).or_default();
        *cell = (cell.0 + 1, cell.1 + weight);
        self.loss -= weight * p_actual.max(LEAST_PROBABILITY).ln();
        let bin = &mut self.bins[((p_predicted * BINS as f64) as usize).min(BINS - 1)];
        bin.n_rows += 1;
        bin.weight += weight;
        bin.right += weight * f64::from(actual == predicted);
        bin.confidence += weight * p_predicted;
    }

    fn weight(&self) -> f64 {
        self.bins.iter().map(|bin| bin.weight).sum()
    }

    /// The rows of a class and their weight, by predicted class.
    fn of_class(&self, class: usize) -> impl Iterator<Item = (usize, f64)> {
        self.counts
            .range((class, 0)..=(class, usize::MAX))
            .map(|(_, &cell)| cell)
    }

    fn mean_over_bins(&self, total: impl Fn(&ConfidenceBin) -> f64) -> f64 {
        self.bins.iter().map(total).sum::<f64>() / self.weight()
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
        self.counts
            .get(&(actual, predicted))
            .map_or(0, |cell| cell.0)
    }

    /// The number of rows of a class.
    pub fn support(&self, class: usize) -> usize {
        self.of_class(class).map(|cell| cell.0).sum()
    }

    /// A class's share of the weight.
    pub fn share(&self, class: usize) -> f64 {
        self.of_class(class).map(|cell| cell.1).sum::<f64>() / self.weight()
    }

    /// The share of a class's rows that were predicted as it, if it had any.
    pub fn recall(&self, class: usize) -> Option<f64> {
        let (found, all) = (
            self.counts.get(&(class, class)),
            self.of_class(class).map(|cell| cell.1).sum::<f64>(),
        );
        (all > 0.0).then(|| found.map_or(0.0, |cell| cell.1) / all)
    }

    /// The share of the rows that were predicted as a class that are of it, if there were any.
    pub fn precision(&self, class: usize) -> Option<f64> {
        let weight = |actual| self.counts.get(&(actual, class)).map_or(0.0, |cell| cell.1);
        let all: f64 = (0..self.labels.len()).map(weight).sum();
        (all > 0.0).then(|| weight(class) / all)
    }

    /// The share of rows predicted right.
    pub fn accuracy(&self) -> f64 {
        self.mean_over_bins(|bin| bin.right)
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
        self.loss / self.weight()
    }

    /// The class whose probability is ranked, if there is one: see [`Model::positive`](crate::Model::positive).
    pub fn positive(&self) -> Option<usize> {
        self.positive
    }

    fn mean_over_curves(&self, score: fn(&Curve) -> f64) -> f64 {
        let curves = self.rankings.iter().filter_map(Ranking::curve);
        let scores: Vec<f64> = curves.map(|curve| score(&curve)).collect();
        scores.iter().sum::<f64>() / scores.len() as f64
    }

    /// The area under the ROC curve of the positive class or, if there is none, the mean of each
    /// class against the rest. NaN if the rows are all of one class.
    pub fn auc(&self) -> f64 {
        self.mean_over_curves(Curve::auc)
    }

    /// The precision averaged over the recall, for the same classes as the [`auc`](Self::auc).
    pub fn average_precision(&self) -> f64 {
        self.mean_over_curves(Curve::average_precision)
    }

    /// The Kolmogorov-Smirnov statistic, for the same classes.
    pub fn ks(&self) -> f64 {
        self.mean_over_curves(Curve::ks)
    }

    /// By the probability of the positive class, from the top down. Empty if there is no such class.
    pub fn deciles(&self) -> Vec<Decile> {
        self.positive
            .map_or(Vec::new(), |_| self.rankings[0].deciles(false))
    }

    /// The [cuts](Self::cuts) at round thresholds from 0.001 to 0.95.
    pub fn usual_cuts(&self) -> Vec<Cut> {
        self.cuts(&THRESHOLDS)
    }

    /// Those of them that pick some rows, and pick them otherwise than the next does.
    pub fn telling_cuts(&self) -> Vec<Cut> {
        let mut cuts = self.usual_cuts();
        cuts.retain(|cut| cut.n_rows > 0);
        // Below the highest threshold that finds the whole class, there are only more false alarms.
        cuts.drain(..cuts.iter().rposition(|cut| cut.recall == 1.0).unwrap_or(0));
        cuts.reverse();
        cuts.dedup_by_key(|cut| cut.n_rows);
        cuts.reverse();
        cuts
    }

    /// The precision and recall of the positive class at each threshold. Empty if there is no such
    /// class, or it has none or all of the rows.
    pub fn cuts(&self, thresholds: &[f64]) -> Vec<Cut> {
        let curve = self.positive.and_then(|_| self.rankings[0].curve());
        let cuts = |curve: Curve| thresholds.iter().map(|&at| curve.cut(at)).collect();
        curve.map(cuts).unwrap_or_default()
    }

    /// The mean probability of the predicted class.
    pub fn confidence(&self) -> f64 {
        self.mean_over_bins(|bin| bin.confidence)
    }

    /// The expected calibration error: the gap between confidence and accuracy in each bin, averaged over rows.
    pub fn calibration_error(&self) -> f64 {
        self.mean_over_bins(|bin| (bin.confidence - bin.right).abs())
    }

    /// The bins that have rows, by rising confidence: the points of a reliability curve.
    pub fn bins(&self) -> impl Iterator<Item = &ConfidenceBin> {
        self.bins.iter().filter(|bin| bin.n_rows > 0)
    }
}
