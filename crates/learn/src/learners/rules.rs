//! The learners that grow rules.

use std::sync::Arc;

use linalg_core::parallel::Parallel;

use crate::boosting::{Shape, Start, Watched};
use crate::clock::Clock;
use crate::encoded::{Context, Encoded, EncodedFold};
use crate::learner::{Candidate, Learner, Trial};
use crate::term::Term;
use crate::{Parts, Result};

/// Smooth neurons whose loss is within this factor of the rules' are worth rules of their own.
const WORTH_RULES: f64 = 1.15;

struct Grown {
    watched: Watched,
    base: Option<usize>,
}

fn grow(
    shape: Shape,
    context: &Context<'_>,
    folds: &[EncodedFold],
    clock: Clock<'_>,
) -> Result<Option<Box<dyn Candidate>>> {
    let watched = context
        .fitting(shape)
        .watch(EncodedFold::for_rules(folds), clock)?;
    Ok(Some(Box::new(Grown {
        watched,
        base: None,
    })))
}

/// Further trees add less as the rows grow, and so get less time.
fn grow_beside(
    shape: &Shape,
    context: &Context<'_>,
    folds: &[EncodedFold],
    clock: Clock<'_>,
) -> Result<Option<Box<dyn Candidate>>> {
    let Some(shape) = shape.in_share_of_time(1.0 - context.kept_share()) else {
        return Ok(None);
    };
    clock.check("growing rules")?;
    grow(shape.bold(), context, folds, clock)
}

/// The scores that `base` gives the rows of the smooth neurons.
fn base_scores(base: &dyn Term, rows: &Encoded) -> Result<Vec<f32>> {
    Ok(base
        .scores(rows.view(base.view()).view())?
        .view()
        .convert()
        .into_vec())
}

impl Candidate for Grown {
    fn held_scores(&self) -> &[f32] {
        &self.watched.scores
    }

    fn of_fold(&self, fold: usize) -> Arc<dyn Term> {
        Arc::new(self.watched.forests[fold].clone())
    }

    fn finish(
        &self,
        context: &Context<'_>,
        rows: &Encoded,
        base: Option<&dyn Term>,
        clock: Clock<'_>,
    ) -> Result<Arc<dyn Term>> {
        Ok(Arc::new(match base {
            None => self
                .watched
                .finish(&rows.rules, context.kept_share(), &clock),
            Some(base) => {
                let start = Start::Scores(base_scores(base, rows)?, Vec::new());
                self.watched
                    .regrow(&rows.rules_of_smooth_rows(), Some(start), 1.0, &clock)
            }
        }?))
    }

    fn base(&self) -> Option<usize> {
        self.base
    }

    fn was_cut_short(&self) -> bool {
        self.watched.was_cut_short
    }
}

pub(super) struct LargeTrees;

impl Learner for LargeTrees {
    fn name(&self) -> &'static str {
        "rules of large trees"
    }

    fn round(&self) -> usize {
        0
    }

    fn is_among(&self, parts: Parts) -> bool {
        parts != Parts::Smooth
    }

    fn can_be_restrained(&self) -> bool {
        true
    }

    fn try_on(
        &self,
        context: &Context<'_>,
        folds: &[EncodedFold],
        _: &[Trial],
        clock: Clock<'_>,
    ) -> Result<Option<Box<dyn Candidate>>> {
        grow(context.large_trees(), context, folds, clock)
    }
}

/// Trees that err otherwise than the large ones.
pub(super) struct SmallTrees;

impl Learner for SmallTrees {
    fn name(&self) -> &'static str {
        "rules of small trees"
    }

    fn round(&self) -> usize {
        1
    }

    fn is_among(&self, parts: Parts) -> bool {
        parts != Parts::Smooth
    }

    fn can_be_restrained(&self) -> bool {
        true
    }

    fn try_on(
        &self,
        context: &Context<'_>,
        folds: &[EncodedFold],
        earlier: &[Trial],
        clock: Clock<'_>,
    ) -> Result<Option<Box<dyn Candidate>>> {
        let is_noisy =
            (earlier.iter().filter_map(Trial::as_a::<Grown>)).any(|it| it.watched.met_noise());
        let (params, n_scores) = (context.params, context.objective.n_scores());
        let shape = Shape::small(params.budget(), is_noisy, n_scores, params.seed);
        grow_beside(&shape, context, folds, clock)
    }
}

/// Trees that tell rows apart by their nearest neighbours.
pub(super) struct DeepTrees;

impl Learner for DeepTrees {
    fn name(&self) -> &'static str {
        "rules of deep trees"
    }

    fn round(&self) -> usize {
        1
    }

    fn is_among(&self, parts: Parts) -> bool {
        parts != Parts::Smooth
    }

    fn can_be_restrained(&self) -> bool {
        true
    }

    fn try_on(
        &self,
        context: &Context<'_>,
        folds: &[EncodedFold],
        _: &[Trial],
        clock: Clock<'_>,
    ) -> Result<Option<Box<dyn Candidate>>> {
        let (params, n_scores) = (context.params, context.objective.n_scores());
        let shape = Shape::deep(params.budget(), n_scores, params.seed);
        grow_beside(&shape, context, folds, clock)
    }
}

/// Trees for what the best smooth learner left: the steps and corners that it rounds off.
pub(super) struct OnResiduals;

impl Learner for OnResiduals {
    fn name(&self) -> &'static str {
        "smooth neurons with rules"
    }

    fn round(&self) -> usize {
        2
    }

    fn is_among(&self, parts: Parts) -> bool {
        parts == Parts::Both
    }

    fn can_be_restrained(&self) -> bool {
        true
    }

    fn try_on(
        &self,
        context: &Context<'_>,
        folds: &[EncodedFold],
        earlier: &[Trial],
        clock: Clock<'_>,
    ) -> Result<Option<Box<dyn Candidate>>> {
        let best = |has_rules: bool| {
            let trials = earlier.iter().enumerate();
            let trials = trials.filter(|it| it.1.as_a::<Grown>().is_some() == has_rules);
            trials.min_by(|a, b| a.1.loss.total_cmp(&b.1.loss))
        };
        let is_worth = |(_, base): &(usize, &Trial)| {
            context.plain.leaves_a_trend_to_rules()
                || best(true).is_some_and(|(_, rules)| base.loss < WORTH_RULES * rules.loss)
        };
        let Some((at, base)) = best(false).filter(is_worth) else {
            return Ok(None);
        };
        clock.check("growing rules")?;
        let (params, n_scores) = (context.params, context.objective.n_scores());
        let mut held_scores = base.candidate.held_scores().iter().copied();
        let held = folds
            .iter()
            .map(|fold| Vec::from_iter(held_scores.by_ref().take(fold.held.n_rows() * n_scores)));
        let rows = Vec::from_iter(folds.iter().map(|fold| fold.encoded.rules_of_smooth_rows()));
        let starts = held.enumerate().par_try(|(k, held)| {
            let train = base_scores(&*base.candidate.of_fold(k), &folds[k].encoded)?;
            Ok::<_, crate::Error>((
                &*rows[k],
                &folds[k].labelled,
                Some(Start::Scores(train, held)),
            ))
        })?;
        let watched = context
            .fitting(Shape::residual(params.budget(), n_scores, params.seed))
            .watch(starts, clock)?;
        Ok((watched.trees > 0).then(|| {
            Box::new(Grown {
                watched,
                base: Some(at),
            }) as _
        }))
    }
}
