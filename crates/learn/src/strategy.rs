//! The one choice of what kind of model a fit makes.

use crate::{Error, Family, Loss, Params, Parts, Penalty, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strategy {
    /// The learners among these parts, tried on the folds and blended.
    Blend(Parts),
    /// One least-squares solve of all rows, on their plain inputs.
    Ncelm,
    Kernel,
}

/// What a strategy depends on besides the settings.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Table {
    /// Text, sparse columns or an exposure.
    pub is_beyond_plain_inputs: bool,
    /// Whether the rows are a sample, from which to plan a fit by sums.
    pub is_planned: bool,
    pub has_offset: bool,
}

fn refuse<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::Options(cause.into()))
}

impl Strategy {
    pub(crate) fn choose(params: &Params, table: Table) -> Result<Self> {
        let one_solve = [
            (params.preset.is_some(), "a preset"),
            (params.is_resumable(), "a resumable fit"),
            (table.is_planned, "a distributed fit"),
            (params.reduce.is_some(), "a fit on reduced inputs"),
            (params.model == Some(Family::Kernel), "a kernel ELM"),
        ];
        let one_solve = one_solve.into_iter().find(|it| it.0).map(|it| it.1);
        let asked = [
            (params.is_additive(), "be additive"),
            (
                params.is_monotone(),
                "keep a column increasing or decreasing",
            ),
            (!params.constraints.is_empty(), "set special values apart"),
            (table.has_offset, "take an offset"),
        ];
        let given = (params.describes_an_ncelm() || params.diagnose)
            .then_some("an ELM, or an NCELM that is diagnosed or whose settings are given,");
        if let Some((what, (_, asked))) = one_solve.or(given).zip(asked.iter().find(|it| it.0)) {
            return refuse(format!("{what} cannot {asked}; the automatic model can"));
        }
        let needs_blend = params.loss.is_some_and(|loss| loss != Loss::Squared)
            || params.parts.is_some_and(|parts| parts != Parts::Smooth);
        match one_solve {
            Some(what) if needs_blend => {
                refuse(format!("{what} has the squared loss and no grown rules"))
            }
            None if !params.describes_an_ncelm() => {
                Ok(Self::Blend(params.parts.unwrap_or(Parts::Both)))
            }
            None if needs_blend || table.is_beyond_plain_inputs => {
                Ok(Self::Blend(params.parts.unwrap_or(Parts::Smooth)))
            }
            what if params.time_limit.is_some() => refuse(format!(
                "{} is one solve, which cannot end early: a time limit is for the automatic model",
                what.unwrap_or("an ELM, or an NCELM whose settings are given,")
            )),
            _ if params.model == Some(Family::Kernel) => Ok(Self::Kernel),
            _ => Ok(Self::Ncelm),
        }
    }
}

/// Below 0.5 the sums would be those of under three rows.
pub(crate) fn check_forget(forget: Option<f64>) -> Result<()> {
    match forget {
        Some(it) if !(0.5..=1.0).contains(&it) => refuse(format!(
            "the forgetting factor must be from 0.5 to 1, found {it}; 0.999 remembers about 1,000 rows"
        )),
        _ => Ok(()),
    }
}

impl Params {
    /// To describe the NCELM is to ask for that model. How it is solved is no such thing.
    pub(crate) fn describes_an_ncelm(&self) -> bool {
        self.model == Some(Family::Elm)
            || self.learners.or(self.neurons).is_some()
            || self.c.is_some()
            || self.activation.is_some()
            || self.penalty.is_some()
    }

    /// Whether it makes a model that takes many levels, text and sparse input as they are.
    pub fn takes_compact(&self) -> bool {
        matches!(
            Strategy::choose(self, Table::default()),
            Ok(Strategy::Blend(_))
        )
    }

    /// Refuses values that no data could satisfy. Fitting does this first.
    pub fn validate(&self) -> Result<()> {
        let has_ensemble = self.learners.is_some_and(|n| n != 1) || self.penalty.is_some();
        if self.model == Some(Family::Elm) && has_ensemble {
            return refuse(
                "an ELM is one learner: learners, lambda and coupling belong to an NCELM",
            );
        }
        if let Some(seconds) = self.time_limit {
            elm::Error::check_parameter("the time limit", "above 0", seconds, seconds > 0.0)?;
        }
        check_forget(self.forget)?;
        if Strategy::choose(self, Table::default())? == Strategy::Kernel
            && (has_ensemble
                || self.activation.is_some()
                || self.preset.is_some()
                || self.is_resumable()
                || self.diagnose)
        {
            return refuse(
                "a kernel ELM is one solve: it takes c, and neurons as the number of its centres, but no learners, penalty, activation, preset or diagnosis, and is not resumable",
            );
        }
        if self.diagnose && self.parts == Some(Parts::Rules) {
            return refuse("rules alone have no NCELM to diagnose");
        }
        if self.pairs.is_some_and(|pairs| pairs > 0) && !self.is_additive() {
            return refuse("pairs are for the additive model");
        }
        if self.reduce == Some(0) {
            return refuse("reduce must be at least 1");
        }
        let ensemble = ncelm::Ncelm::params()
            .learners(self.learners.unwrap_or(1))
            .neurons(self.neurons.unwrap_or(1))
            .c(self.c.unwrap_or(1.0))
            .penalty(self.penalty.unwrap_or(Penalty::Coupling(0.0)))
            .max_iter(self.max_iter.unwrap_or(1))
            .tol(self.tol.unwrap_or(0.0));
        Ok(ensemble.validate()?)
    }
}
