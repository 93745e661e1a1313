//! The parts that the folds chose, fitted for good.

use elm::{Elm, Forest};
use linalg_core::Observer;
use linalg_core::parallel::{self, Parallel};
use ncelm::{Diagnosis, Fit};

use super::encoded::{Context, Encoded};
use super::trials::{Trials, scores};
use super::windows::Windows;
use crate::Params;
use crate::Result;
use crate::rules::{Start, Watched};
use crate::source::Source;

/// A forest on all rows goes this much further than those of the folds, and on each window beyond the sample this far.
const REACH: f64 = 1.15;
const WINDOW_REACH: f64 = 0.25;

pub(super) struct Finals {
    /// With its weights in the blend.
    pub forest: Option<Forest>,
    pub fit: Fit,
    pub diagnosis: Option<Diagnosis>,
    /// The smooth model of scores, if it has a share. Its weight in the blend is not applied.
    pub readout: Option<Elm>,
}

impl Finals {
    /// With a `source`, `encoded` has the whole sample and the rules are grown again, on all rows.
    /// Without one it is the one fold, whose rules are kept.
    pub(super) fn fit(
        params: &Params,
        context: &Context<'_>,
        trials: &Trials,
        encoded: &Encoded,
        source: Option<&mut Source<'_>>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let refits = source.is_some();
        let finish = |watched: &Watched, start| {
            if refits {
                watched.regrow(&encoded.rules, start, REACH, observer)
            } else {
                Ok(watched.forests[0].clone())
            }
        };
        let grow = || trials.rules.iter().par_try(|part| finish(&part.1, None));
        let solve = || {
            let (fit, diagnosis) =
                trials
                    .smooth
                    .network(params, &encoded.smooth, !refits, observer)?;
            let readout = (trials.smooth_share > 0.0)
                .then(|| {
                    trials
                        .smooth
                        .readout(context.objective, fit.model(), &encoded.smooth, observer)
                })
                .transpose()?;
            let mend = |((weight, watched), model): (&(f64, Watched), &Elm)| {
                let start = Start::Scores(scores(model, &encoded.smooth.x)?, Vec::new());
                Ok::<_, crate::Error>((*weight, finish(watched, Some(start))?))
            };
            let mending = trials
                .mending
                .as_ref()
                .zip(readout.as_ref())
                .map(mend)
                .transpose()?;
            Ok::<_, crate::Error>((fit, diagnosis, readout, mending))
        };
        let (forests, solved) = parallel::join(grow, solve);
        let (mut forests, (fit, diagnosis, readout, mending)) = (forests?, solved?);
        if let Some(source) = source.filter(|_| !forests.is_empty()) {
            let windows = Windows::new(context, encoded, None, params.budget());
            for at in 0..windows.count {
                let Some(rows) = windows.read(source, at)? else {
                    continue;
                };
                let further = |(part, forest): (&(f64, Watched), _)| {
                    part.1
                        .regrow(&rows, Some(Start::Forest(forest)), WINDOW_REACH, observer)
                };
                forests = trials.rules.iter().zip(forests).par_try(further)?;
            }
        }
        let forest = Forest::sum(
            trials
                .rules
                .iter()
                .map(|part| part.0)
                .zip(forests)
                .chain(mending)
                .collect(),
        );
        Ok(Self {
            forest,
            fit,
            diagnosis,
            readout,
        })
    }
}
