//! The kinds of neuron that an NCELM may have.

use elm::{Draw, HiddenLayer, Metric};

use crate::rows::{Rows, shuffled};
use crate::{Activation, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// Projections in all directions alike.
    Plain(Activation),
    /// Projections, half of them on a few inputs, under the learned metric.
    Ridge(Activation),
    /// The same without it, so that they read what mattered little or never varied.
    Blind(Activation),
    /// Laplace neurons, under the learned metric or without it.
    Radial {
        learned: bool,
    },
    Rules,
}

impl Kind {
    pub(super) fn is_learned(self) -> bool {
        matches!(self, Self::Ridge(_) | Self::Radial { learned: true })
    }

    /// Each kind of each learner has its own random stream. The low half of it has room for four
    /// kinds, and further ones go on in the high half.
    fn stream(self, learner: usize) -> u64 {
        let kind = match self {
            Self::Plain(_) | Self::Ridge(_) => 0,
            Self::Radial { learned } => 1 + u64::from(learned),
            Self::Rules => 3,
            Self::Blind(_) => 4,
        };
        (kind / 4) << 32 | (4 * learner as u64 + kind % 4)
    }

    /// Draws `neurons` for learner `learner` of `learners`. Radial ones lie near the `hard` rows, if those are given.
    pub(super) fn draw(
        self,
        (rows, hard): (&Rows, Option<&[usize]>),
        metric: Option<&Metric>,
        neurons: usize,
        seed: u64,
        (learner, learners): (usize, usize),
    ) -> Result<HiddenLayer> {
        let mut draw = Draw::new(rows.block()?, seed, self.stream(learner))?;
        if let Some(metric) = metric.filter(|_| self.is_learned()) {
            draw = draw.metric(metric)?;
        }
        Ok(match self {
            Self::Ridge(activation) | Self::Blind(activation) if neurons > 1 => {
                HiddenLayer::join(&[
                    draw.dense(neurons - neurons / 2, activation)?,
                    draw.sparse(neurons / 2, activation)?,
                ])
            }
            Self::Plain(activation) | Self::Ridge(activation) | Self::Blind(activation) => {
                draw.dense(neurons, activation)
            }
            // Learners centre their radial neurons on different rows, so that together they cover more.
            Self::Radial { learned } => {
                let mut order = shuffled(hard.map_or(rows.len(), <[usize]>::len), seed);
                order
                    .iter_mut()
                    .for_each(|at| *at = hard.map_or(*at, |hard| hard[*at]));
                let (count, start) = (order.len(), learner * order.len() / learners);
                order.rotate_left(
                    (start
                        + if learned {
                            0
                        } else {
                            count - neurons.min(count)
                        })
                        % count,
                );
                draw.radial_near(&order, neurons, 1.0)
            }
            Self::Rules => draw.rules(neurons),
        }?)
    }

    pub(super) fn name(self) -> String {
        match self {
            Self::Plain(activation) | Self::Ridge(activation) | Self::Blind(activation) => {
                activation.to_string()
            }
            Self::Radial { learned: true } => "radial (learned metric)".into(),
            Self::Radial { learned: false } => "radial".into(),
            Self::Rules => "rules".into(),
        }
    }
}
