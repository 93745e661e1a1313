//! The learners that read pieces. They choose their own settings, so held-out rows only tell their shares.

use std::collections::HashSet;
use std::sync::Arc;

use elm::Elm;
use linalg_core::parallel::Parallel;
use ncelm::{Coordinate, KernelNcelm};

use crate::clock::Clock;
use crate::encoded::{Context, Encoded, EncodedFold};
use crate::features::Feature;
use crate::inputs::View;
use crate::learner::{Candidate, Learner, Trial};
use crate::pieces::Kind;
use crate::rows::spread;
use crate::term::Term;
use crate::{Parts, Result, additive};

/// With fewer rows than this, a centre would be too near to one of them.
const LEAST_ROWS: usize = 20;
/// Rows are believed to be about this far apart, and a ramp to count for this share of a whole number.
const SPREAD: f64 = 0.6;
const RAMP_SCALE: f64 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnPieces {
    Kernel,
    Additive,
}

/// The scales that a kernel gave the pieces of each feature.
type Scales = Vec<(Feature, Vec<f64>)>;

/// Each group starts with an equal share of the distance, unless the folds have `learned` better. A
/// metric that started afresh could miss a faint column that theirs had found.
fn coordinates(rows: &Encoded, learned: Option<&Scales>) -> Vec<Coordinate> {
    let read = Vec::from_iter(rows.roles.iter().enumerate().filter(|it| it.1.is_radial));
    let n_groups = HashSet::<_>::from_iter(read.iter().map(|it| it.1.group)).len();
    let (pieces, mut coordinates) = (&rows.inputs.pieces, Vec::new());
    for own in read.chunk_by(|a, b| pieces.of[a.0] == pieces.of[b.0]) {
        let feature = &pieces.features[pieces.of[own[0].0]];
        let learned = Vec::from_iter(learned.into_iter().flatten().filter(|it| it.0 == *feature));
        for (k, &(input, role)) in own.iter().enumerate() {
            let scales = Vec::from_iter(learned.iter().filter_map(|it| it.1.get(k).copied()));
            let scale = match role.kind {
                _ if !scales.is_empty() => linalg_core::mean(&scales),
                Kind::Ramp => RAMP_SCALE * SPREAD / (n_groups as f64).sqrt(),
                _ => SPREAD / (n_groups as f64).sqrt(),
            };
            let groups = [role.group, pieces.features.len() + role.kind as usize];
            coordinates.push(Coordinate {
                input,
                groups,
                scale,
            });
        }
    }
    coordinates
}

impl OnPieces {
    /// The model of a fold or, after the folds have `learned` their scales, the final one.
    fn fit(
        self,
        context: &Context<'_>,
        rows: &Encoded,
        learned: Option<&Scales>,
        clock: Clock<'_>,
    ) -> Result<(Elm, Scales)> {
        clock.check("fitting pieces")?;
        let (budget, smooth) = (context.params.budget(), &rows.smooth);
        let picked = spread(smooth.len(), budget.piece_rows(rows.roles.len()));
        let (x, targets) = rows.pieces(&picked);
        let kernel = budget.kernel(picked.len(), learned.is_none());
        let Some(most) = kernel.filter(|_| self == Self::Kernel) else {
            return Ok((
                additive::fit(&x, &rows.roles, &targets, budget, &clock)?,
                Vec::new(),
            ));
        };
        let settings = KernelNcelm {
            seed: context.params.seed,
            ..most
        };
        let mut coordinates = coordinates(rows, learned);
        let model = settings.fit(x.view(), &mut coordinates, &targets, &clock)?;
        let pieces = &rows.inputs.pieces;
        let of_feature = |own: &[Coordinate]| {
            let feature = pieces.features[pieces.of[own[0].input]].clone();
            (feature, own.iter().map(|it| it.scale).collect())
        };
        let scales = coordinates.chunk_by(|a, b| pieces.of[a.input] == pieces.of[b.input]);
        Ok((model, scales.map(of_feature).collect()))
    }
}

struct Tried {
    learner: OnPieces,
    /// For each fold.
    models: Vec<Arc<Elm>>,
    learned: Scales,
    scores: Vec<f32>,
}

impl Learner for OnPieces {
    fn name(&self) -> &'static str {
        match self {
            Self::Kernel => "kernel ncelm",
            Self::Additive => "additive ridge",
        }
    }

    fn round(&self) -> usize {
        1
    }

    fn is_among(&self, parts: Parts) -> bool {
        parts != Parts::Rules
    }

    fn can_be_restrained(&self) -> bool {
        *self == Self::Additive
    }

    fn try_on(
        &self,
        context: &Context<'_>,
        folds: &[EncodedFold],
        _: &[Trial],
        clock: Clock<'_>,
    ) -> Result<Option<Box<dyn Candidate>>> {
        let has_kernel = context.params.budget().kernel(LEAST_ROWS, true).is_some()
            && folds.iter().all(|it| it.encoded.smooth.len() >= LEAST_ROWS);
        if context.params.describes_an_ncelm() || *self == Self::Kernel && !has_kernel {
            return Ok(None);
        }
        let mut tried = Tried {
            learner: *self,
            models: Vec::new(),
            learned: Vec::new(),
            scores: Vec::new(),
        };
        let fits = (folds.iter()).par_try(|it| self.fit(context, &it.encoded, None, clock))?;
        for ((model, scales), fold) in fits.into_iter().zip(folds) {
            let scores =
                model.predict(fold.encoded.inputs.view(View::Pieces, &fold.held, None)?)?;
            tried
                .scores
                .extend(scores.as_slice().iter().map(|&it| it as f32));
            tried.models.push(Arc::new(model));
            tried.learned.extend(scales);
        }
        Ok(Some(Box::new(tried)))
    }
}

impl Candidate for Tried {
    fn held_scores(&self) -> &[f32] {
        &self.scores
    }

    fn of_fold(&self, fold: usize) -> Arc<dyn Term> {
        self.models[fold].clone()
    }

    fn finish(
        &self,
        context: &Context<'_>,
        rows: &Encoded,
        _: Option<&dyn Term>,
        clock: Clock<'_>,
    ) -> Result<Arc<dyn Term>> {
        Ok(Arc::new(
            self.learner
                .fit(context, rows, Some(&self.learned), clock)?
                .0,
        ))
    }

    fn reads_sets(&self) -> bool {
        self.learner == OnPieces::Additive
    }
}
