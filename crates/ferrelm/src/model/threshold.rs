//! A model's positive class and threshold.

use super::Model;
use crate::Result;

impl Model {
    /// The same model with another [positive](Self::positive) class.
    pub fn with_positive(self, label: impl Into<String>) -> Result<Self> {
        let threshold = self.memo.decision.threshold;
        self.with_decision(Some(label.into()), threshold)
    }

    /// The same model, which predicts the [positive](Self::positive) class from this probability up.
    pub fn with_threshold(self, threshold: f64) -> Result<Self> {
        self.with_decision(None, Some(threshold))
    }

    /// With those of the two that are given. If only the other of two classes is, the decisions stay.
    pub fn with_decision(
        mut self,
        positive: Option<String>,
        threshold: Option<f64>,
    ) -> Result<Self> {
        let before = self.positive_class().filter(|_| self.labels().len() == 2);
        let named = positive.as_ref().and_then(|it| self.encoder.class_of(it));
        let decision = &mut self.memo.decision;
        if named.zip(before).is_some_and(|(a, b)| a != b) {
            decision.threshold = decision.threshold.map(|it| 1.0 - it);
        }
        decision.positive = positive.or(decision.positive.take());
        decision.threshold = threshold.or(decision.threshold);
        decision.check(&self.encoder)?;
        Ok(self)
    }

    /// The class that a threshold, AUC and average precision are about. Unless one is named, it is the
    /// rarer of two classes in training, or the second if the model does not know; of more there is none.
    pub fn positive(&self) -> Option<&str> {
        self.positive_class().map(|class| &*self.labels()[class])
    }

    /// In words, what its directions and its offset are about.
    #[doc(hidden)]
    pub fn constrained_output(&self) -> String {
        let side = self.memo.decision.side.and_then(|it| self.labels().get(it));
        side.map_or("the prediction".into(), |label| {
            format!("the probability of {label}")
        })
    }

    pub(crate) fn positive_class(&self) -> Option<usize> {
        let shares = self.summary().map_or(&[][..], |summary| summary.means());
        self.memo.decision.positive(&self.encoder, shares)
    }

    /// The probability from which the positive class is predicted, if one was set.
    pub fn threshold(&self) -> Option<f64> {
        self.memo.decision.threshold
    }

    /// The position of the class that is predicted for a row with these probabilities.
    pub fn decide(&self, probabilities: &[f64]) -> usize {
        match self
            .threshold()
            .and_then(|p| Some((p, self.positive_class()?)))
        {
            None => self.predictor.decide(probabilities),
            Some((threshold, class)) if probabilities[class] >= threshold => class,
            Some((_, class)) => {
                let mut others = probabilities.to_vec();
                others[class] = -1.0;
                self.predictor.decide(&others)
            }
        }
    }
}
