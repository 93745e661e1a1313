//! The folds of a joined model, each with its own features.

use linalg_core::Observer;
use linalg_core::parallel::{self, Parallel};
use records::Records;

use super::encoded::{Context, Encoded};
use crate::Result;
use crate::features::Groundwork;
use crate::rules::{Labelled, Shape};
use crate::split::Sides;

/// Up to this many rows, keys that win a hurried race must win a whole one too: rules catch up with them late.
const WHOLE_RACE_ROWS: usize = 50_000;

pub(super) struct Tried {
    pub encoded: Encoded,
    /// The rows of the sample that `encoded` has.
    pub train: Vec<usize>,
    pub held: Records,
    /// The held-out rows, for the rules.
    pub labelled: Labelled,
}

impl Tried {
    fn new(
        context: &Context<'_>,
        sides: &Sides,
        groundwork: &Groundwork<'_>,
        seeks_keys: bool,
    ) -> Result<Self> {
        let held = context.sample.records.select(&sides.held);
        let encoded = Encoded::fit(context, groundwork, seeks_keys)?;
        Ok(Self {
            labelled: encoded.labelled(context.objective, &held)?,
            encoded,
            train: sides.train.clone(),
            held,
        })
    }

    /// The effects of keys are noisy, and do harm where rules can find those rows themselves. So the
    /// folds have them only if they clearly help large trees on the first.
    pub(super) fn all(
        context: &Context<'_>,
        sides: &[Sides],
        observer: &dyn Observer,
    ) -> Result<Vec<Self>> {
        let first = Self::first(context, &sides[0], observer)?;
        let other = |sides: &Sides| {
            let train = context.sample.records.select(&sides.train);
            let groundwork = context.groundwork(&train, observer)?;
            Self::new(context, sides, &groundwork, first.encoded.has_keys)
        };
        let others = sides[1..].iter().par_try(other)?;
        Ok(std::iter::once(first).chain(others).collect())
    }

    fn first(context: &Context<'_>, sides: &Sides, observer: &dyn Observer) -> Result<Self> {
        let train = context.sample.records.select(&sides.train);
        let groundwork = context.groundwork(&train, observer)?;
        let mut first = Self::new(context, sides, &groundwork, true)?;
        if first.encoded.has_keys {
            let without = Self::new(context, sides, &groundwork, false)?;
            let shape = &context.large;
            let is_beaten = |shape: &Shape| {
                let loss = |fold: &Self| {
                    shape.watch(vec![(&fold.encoded.rules, &fold.labelled, None)], observer)
                };
                let (ours, theirs) = parallel::join(|| loss(&first), || loss(&without));
                let noise = (first.held.n_rows() as f64).sqrt().recip();
                Ok::<_, crate::Error>(ours?.loss > theirs?.loss * (1.0 - 0.01 - noise))
            };
            if is_beaten(&shape.hurried())?
                || (sides.train.len() <= WHOLE_RACE_ROWS && is_beaten(shape)?)
            {
                first = without;
            }
        }
        Ok(first)
    }
}
