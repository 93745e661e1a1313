use linalg_core::Block;

use crate::{Elm, Error, HiddenLayer, Recursion, Result, Statistics};
use linalg_core::fit::check_positive;

/// An ELM that is current after every row: it equals one fit of all the rows so far, weighted by their age.
///
/// A row costs `O(neurons^2)`, and so does the model. Start one with [`ElmParams::fit_online`](crate::ElmParams::fit_online).
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "State", try_from = "State")
)]
pub struct OnlineElm {
    state: State,
    recursion: Recursion,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct State {
    statistics: Statistics,
    c: f64,
    intercept: bool,
    forget: f64,
}

impl OnlineElm {
    pub(crate) fn new(
        layer: HiddenLayer,
        first: Block<'_>,
        c: f64,
        intercept: bool,
        forget: f64,
    ) -> Result<Self> {
        let mut statistics = layer.statistics(first.y().n_cols())?;
        statistics.update_fading(first, forget)?;
        State {
            statistics,
            c,
            intercept,
            forget,
        }
        .try_into()
    }

    /// Adds rows. Rows that are refused change nothing.
    pub fn update(&mut self, block: Block<'_>) -> Result<()> {
        self.recursion.update(&mut self.state.statistics, block)
    }

    /// The model of the rows so far.
    pub fn model(&self) -> Result<Elm> {
        self.recursion.model(&self.state.statistics, f64::EPSILON)
    }
}

impl TryFrom<State> for OnlineElm {
    type Error = Error;
    fn try_from(mut state: State) -> Result<Self> {
        let forget = state.forget;
        Error::check_parameter(
            "the forgetting factor",
            "above 0 and at most 1",
            forget,
            forget > 0.0 && forget <= 1.0,
        )?;
        check_positive("C", state.c)?;
        state.statistics = state.statistics.precision(crate::Precision::F64);
        Ok(Self {
            recursion: Recursion::new(&state.statistics, state.c, state.intercept, forget)?,
            state,
        })
    }
}

#[cfg(feature = "serde")]
impl From<OnlineElm> for State {
    fn from(online: OnlineElm) -> Self {
        online.state
    }
}
