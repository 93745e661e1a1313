//! The kinds of neurons in a learner, and how they share its width and its ridge.

use elm::HiddenLayer;
use linalg_core::parallel::Parallel;

use super::guide::Guide;
use super::kind::Kind;
use crate::Result;
use crate::rows::Rows;
use crate::{Activation, Choices, Penalty};

/// Radial neurons gain the most from width, so they get this many times their share of it.
const RADIAL_APPETITE: f64 = 2.0;
/// Stands for the coupling while that is still to be chosen: the middle of its path.
const TYPICAL_COUPLING: f64 = 20.0;
/// Keeps `C` within what `NormalEquations::is_precise_for` allows, with a margin.
const MIXED_HEADROOM: f64 = 1e4;

/// What a pilot found for one kind.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub kind: Kind,
    /// Its weight in the best blend of the pilots.
    pub share: f64,
    /// The best `C` times the pilot's neurons, which is what carries over to another width.
    pub strength: f64,
    /// The pilot's degrees of freedom for each of its neurons.
    pub saturation: f64,
    /// The mean variance of its neurons.
    pub variance: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Mix(pub Vec<Part>);

impl Mix {
    pub(super) fn plain(activation: Activation) -> Self {
        Self(vec![Part {
            kind: Kind::Plain(activation),
            share: 1.0,
            strength: 1.0,
            saturation: 1.0,
            variance: 1.0,
        }])
    }

    pub(super) fn saturation(&self) -> f64 {
        self.0.iter().map(|part| part.share * part.saturation).sum()
    }

    /// Each part that gets any of `neurons`, with their number and their `C` without a coupling.
    fn allot(&self, neurons: usize) -> Vec<(Part, usize, f64)> {
        let appetite = |part: &Part| match part.kind {
            Kind::Radial { .. } => RADIAL_APPETITE * part.share,
            _ => part.share,
        };
        let (mut left, mut wanted) = (neurons, self.0.iter().map(appetite).sum::<f64>());
        let allot = |part: &Part| {
            let count = ((left as f64 * appetite(part) / wanted).round() as usize).min(left);
            (left, wanted) = (left - count, wanted - appetite(part));
            (count > 0).then(|| (*part, count, part.share * part.strength / count as f64))
        };
        self.0.iter().filter_map(allot).collect()
    }

    pub(super) fn describe(&self, neurons: usize) -> String {
        self.allot(neurons)
            .iter()
            .map(|(part, count, _)| format!("{count} {}", part.kind.name()))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The `C` of the least penalised kind. The layers' gains give the others theirs.
    pub(super) fn c(
        &self,
        neurons: usize,
        penalties: &[Penalty],
        n_rows: f64,
        mean_weight: f64,
    ) -> f64 {
        let parts = self.allot(neurons);
        // A coupling kappa divides the ridge that the ensemble feels by 1 + kappa.
        let coupling = match penalties {
            [Penalty::Coupling(coupling)] => *coupling,
            [_] => 0.0,
            _ => TYPICAL_COUPLING,
        };
        let largest = parts.iter().map(|part| part.2).fold(0.0, f64::max);
        // Below this ridge mixed precision would be unsafe, and the coupling does the same work.
        let spread: f64 = parts
            .iter()
            .map(|(part, count, c)| part.variance * *count as f64 * c / largest)
            .sum();
        let safe = MIXED_HEADROOM * (neurons as f64 / n_rows).sqrt() / (spread * mean_weight);
        (largest / (1.0 + coupling)).min(safe)
    }

    /// The layer of each learner, in parallel.
    pub(super) fn layers(
        &self,
        choices: &Choices,
        rows: &Rows,
        guide: Option<&Guide>,
    ) -> Result<Vec<HiddenLayer>> {
        let parts = self.allot(choices.neurons);
        let largest = parts.iter().map(|part| part.2).fold(0.0, f64::max);
        let guided = Kind::Radial { learned: true };
        let centres = parts
            .iter()
            .find(|part| part.0.kind == guided)
            .map(|part| part.1 * choices.learners);
        let hard = guide
            .zip(centres.filter(|&centres| centres < rows.len()))
            .map(|(guide, centres)| guide.hard_rows(rows, centres, choices.seed))
            .transpose()?;
        let metric = guide.map(|guide| &guide.metric);
        let layer = |learner| {
            let draw = |&(Part { kind, .. }, count, c): &(Part, usize, f64)| {
                let rows = (rows, hard.as_deref().filter(|_| kind == guided));
                let layer = kind.draw(
                    rows,
                    metric,
                    count,
                    choices.seed,
                    (learner, choices.learners),
                )?;
                Ok(layer.scaled((c / largest).sqrt())?)
            };
            Ok(HiddenLayer::join(
                &parts.iter().map(draw).collect::<Result<Vec<_>>>()?,
            )?)
        };
        (0..choices.learners).par_map(layer).collect()
    }
}
