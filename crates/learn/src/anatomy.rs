//! A predictor of any kind as one list of stages, for those that explain it or translate it.

use elm::parts::{Smooth, Trees};

use super::calibration::Calibration;
use super::features::Features;
use super::recipe::is_rescaled;
use super::scaling::Scaling;
use super::{Predictor, Task};
use crate::Result;

/// The scores are the sum of the intercepts, the forest, the groups and the boxes.
pub(crate) struct Anatomy<'a> {
    /// Without them, the expanded inputs are what is scaled.
    pub features: Option<&'a Features>,
    pub scaling: &'a Scaling,
    pub intercepts: Vec<f64>,
    /// It reads the features of the rules.
    pub forest: Trees,
    /// These two read the scaled features.
    pub groups: Vec<Smooth>,
    pub boxes: Trees,
    pub ending: Ending<'a>,
}

/// From scores to predictions.
pub(crate) enum Ending<'a> {
    /// The score or its exponential, in the target's units. `bounds` may be empty.
    Numbers {
        is_log: bool,
        bounds: &'a [[f64; 2]],
    },
    /// The softmax of the scores, with a 0 before a single score of two classes. Any
    /// class weights of the scaling divide the odds.
    Classes(Option<Sharpening>),
}

/// A score first becomes `sharpness * asinh(score / floor)`.
#[derive(Clone, Copy)]
pub(crate) struct Sharpening {
    pub sharpness: f64,
    pub floor: f64,
}

impl Predictor {
    pub(crate) fn anatomy(&self) -> Result<Anatomy<'_>> {
        let (network, calibration) = match &self.joined {
            Some(joined) => (joined.smooth.clone(), joined.link.calibration.as_ref()),
            None if is_rescaled(self.choices(), self.task()) => (
                Some(self.network.rescaled()?),
                Some(&self.recipe.calibration),
            ),
            None => (
                Some(self.network.ensemble().clone()),
                Some(&self.recipe.calibration),
            ),
        };
        let (groups, boxes) = network.as_ref().map(elm::Elm::parts).unwrap_or_default();
        let joined = self.joined.as_ref();
        let forest = joined.and_then(|joined| joined.forest.as_ref());
        let (forest, constants) = forest.map(elm::Forest::parts).unwrap_or_default();
        let mut intercepts = match (joined, &network) {
            (Some(joined), _) => joined.intercepts.clone(),
            (None, network) => network
                .iter()
                .flat_map(elm::Elm::intercepts)
                .copied()
                .collect(),
        };
        (intercepts.iter_mut().zip(constants)).for_each(|(sum, constant)| *sum += constant);
        let ending = match (self.task(), calibration) {
            (Task::Classify, Some(&Calibration::Classes { sharpness, floor })) => {
                Ending::Classes(Some(Sharpening { sharpness, floor }))
            }
            (Task::Classify, _) => Ending::Classes(None),
            _ => Ending::Numbers {
                is_log: joined.is_some_and(|joined| joined.link.loss.variance_power().is_some()),
                bounds: joined.map_or(&[], |joined| &joined.link.bounds),
            },
        };
        Ok(Anatomy {
            features: self.recipe.features.as_ref(),
            scaling: &self.recipe.scaling,
            intercepts,
            forest,
            groups,
            boxes,
            ending,
        })
    }
}
