//! The least-squares solve of an NCELM whose layers are drawn.

use elm::{HiddenLayer, Statistics};
use linalg_core::{Observer, RowSource};
use ncelm::Problem;

use crate::budget::Budget;
use crate::network::Network;
use crate::{Choices, Precision, Result, Task};

/// Picard steps that a diagnosis follows, as in the paper's Figure 1.
const DIAGNOSED_STEPS: usize = 10;

/// The fixed point, with the convergence theory if it is to `diagnose`.
pub(crate) fn network(
    problem: &mut Problem<'_>,
    choices: &Choices,
    task: Task,
    diagnose: bool,
    observer: &dyn Observer,
) -> Result<Network> {
    let mut network = Network::new(problem.solve(choices.penalty, observer)?, choices, task)?;
    if diagnose {
        network.diagnosis = Some(problem.diagnose(choices.penalty, DIAGNOSED_STEPS, observer)?);
    }
    Ok(network)
}

/// Whether the ridge is well above the rounding error of the sums.
pub(crate) fn is_precise(choices: &Choices, statistics: &Statistics) -> Result<bool> {
    Ok(choices.precision == Precision::F64
        || statistics
            .equations(choices.preset.is_none())?
            .is_precise_for(choices.c))
}

/// Builds the learners on scaled rows, and keeps their sums if the fit is to be `resumable`.
pub(crate) fn problem<'a>(
    choices: &Choices,
    layers: &[HiddenLayer],
    budget: Budget,
    resumable: bool,
    source: &'a mut dyn RowSource,
    observer: &dyn Observer,
) -> Result<(Problem<'a>, Option<Statistics>)> {
    let params = choices.ensemble(layers, budget.memory);
    budget.check_model(
        layers.len(),
        layers.iter().map(HiddenLayer::n_neurons).max().unwrap_or(0),
        resumable,
    )?;
    if !resumable {
        return Ok((Problem::new(&params, source, observer)?, None));
    }
    let mut statistics = HiddenLayer::join(layers)?
        .statistics(source.n_outputs())?
        .precision(choices.precision);
    statistics.update_from(source, observer)?;
    if !is_precise(choices, &statistics)? {
        let exact = Choices {
            precision: Precision::F64,
            ..choices.clone()
        };
        drop(statistics);
        return problem(&exact, layers, budget, resumable, source, observer);
    }
    Ok((
        Problem::from_statistics(&params, &statistics)?,
        Some(statistics),
    ))
}
