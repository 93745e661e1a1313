//! From the probabilities of a row to its class.

use ferrelm_table::{Encoder, Task, advice, advice::Setting};
use serde::{Deserialize, Serialize};

use super::{Model, wording::listed};
use crate::{Error, Result};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Decision {
    pub(super) positive: Option<String>,
    pub(super) threshold: Option<f64>,
}

impl Decision {
    pub(super) fn check(&self, encoder: &Encoder) -> Result<()> {
        let refuse = |cause: String| Err(Error::Options(cause));
        match (&self.positive, self.threshold) {
            (None, None) => Ok(()),
            _ if encoder.task() != Task::Classify => refuse(
                "a positive class and a threshold are for classes, and the target is numbers"
                    .into(),
            ),
            (_, Some(p)) if !(0.0..=1.0).contains(&p) => refuse(format!(
                "a threshold must be a probability from 0 to 1, found {p}"
            )),
            (Some(label), _) if encoder.class_of(label).is_none() => refuse(format!(
                "there is no class {label:?}: the classes are {}",
                listed(encoder.labels())
            )),
            (None, _) if encoder.labels().len() != 2 => Err(Error::unsuitable(
                "a threshold needs a positive class, which is implied only if there are two classes",
                advice!["name it with {}", Setting::Positive],
            )),
            _ => Ok(()),
        }
    }

    /// The class that was named or, of two classes with these `shares`, the rarer or else the second.
    pub(super) fn positive(&self, encoder: &Encoder, shares: &[f64]) -> Option<usize> {
        match &self.positive {
            Some(label) => encoder.class_of(label),
            None if encoder.labels().len() != 2 => None,
            None => Some(usize::from(!matches!(shares, [a, b] if a < b))),
        }
    }
}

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

    /// With those of the two that are given.
    pub fn with_decision(
        mut self,
        positive: Option<String>,
        threshold: Option<f64>,
    ) -> Result<Self> {
        let decision = &mut self.memo.decision;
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

    pub(super) fn positive_class(&self) -> Option<usize> {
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
