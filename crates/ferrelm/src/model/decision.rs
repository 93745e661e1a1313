//! From the probabilities of a row to its class.

use ferrelm_table::advice::quoted;
use ferrelm_table::{Encoder, Task, advice, advice::Setting};
use serde::{Deserialize, Serialize};

use super::wording::listed;
use crate::{Error, Result};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Decision {
    pub(super) positive: Option<String>,
    pub(super) threshold: Option<f64>,
    /// The class that directions and offsets are about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) side: Option<usize>,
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
                "there is no class {label}: the classes are {}",
                listed(encoder.labels()),
                label = quoted(label)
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
