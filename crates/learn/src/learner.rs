//! What a fit asks of each way to learn scores. [`learners`](crate::learners) lists those that there are.

use std::any::Any;
use std::sync::Arc;

use crate::clock::Clock;
use crate::encoded::{Context, Encoded, EncodedFold};
use crate::term::Term;
use crate::{Choices, Parts, Result};

pub(crate) trait Learner: Sync {
    fn name(&self) -> &'static str;

    /// Learners of one round run side by side, and see the trials of earlier rounds.
    fn round(&self) -> usize;

    fn is_among(&self, parts: Parts) -> bool;

    /// Whether it keeps the directions of columns, and can be additive.
    fn can_be_restrained(&self) -> bool {
        false
    }

    /// Fits each fold, unless that is not worth the time. At the clock's deadline it gives what it has, or is cancelled.
    fn try_on(
        &self,
        context: &Context<'_>,
        folds: &[EncodedFold],
        earlier: &[Trial],
        clock: Clock<'_>,
    ) -> Result<Option<Box<dyn Candidate>>>;
}

/// A learner's models of the folds, and what they showed.
pub(crate) trait Candidate: Any + Send + Sync {
    /// Those of the held-out rows of all folds, row after row, with those of any base in them.
    fn held_scores(&self) -> &[f32];

    /// The model of one fold.
    fn of_fold(&self, fold: usize) -> Arc<dyn Term>;

    /// The model of all `rows`, which is to be added to the finished `base` if it has one.
    fn finish(
        &self,
        context: &Context<'_>,
        rows: &Encoded,
        base: Option<&dyn Term>,
        clock: Clock<'_>,
    ) -> Result<Arc<dyn Term>>;

    /// The position of the earlier trial whose residuals it learned.
    fn base(&self) -> Option<usize> {
        None
    }

    /// Whether it needs the means of sets of columns.
    fn reads_sets(&self) -> bool {
        false
    }

    /// Whether the deadline made it less than it would have been.
    fn was_cut_short(&self) -> bool {
        false
    }

    /// Whether the user asked to see it, so that it is finished even with no share.
    fn is_asked_for(&self) -> bool {
        false
    }

    /// Writes what it chose, given its weight in the blend.
    fn describe(&self, _share: f64, _choices: &mut Choices) {}
}

pub(crate) struct Trial {
    pub name: &'static str,
    pub candidate: Box<dyn Candidate>,
    /// The total loss of the held-out rows.
    pub loss: f64,
    pub seconds: f64,
}

impl Trial {
    pub(crate) fn as_a<T: Candidate>(&self) -> Option<&T> {
        (&*self.candidate as &dyn Any).downcast_ref()
    }
}
