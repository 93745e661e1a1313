//! The least-squares solve of an NCELM whose layers are drawn.

use elm::{HiddenLayer, Statistics};
use linalg_core::{Observer, RowSource};
use ncelm::Problem;

use crate::budget::Budget;
use crate::network::Network;
use crate::{Choices, Penalty, Precision, Result, Task};

/// Rows that are summed between two looks at the observer.
pub(crate) const STEP_ROWS: usize = 8192;
/// Picard steps that a diagnosis follows, as in the paper's Figure 1.
const DIAGNOSED_STEPS: usize = 10;

/// The fixed point, with the convergence theory if it is to `diagnose`. If the solve stalls, it is
/// that of the last of the `weaker` penalties at which it does not.
pub(crate) fn network(
    problem: &mut Problem<'_>,
    choices: &Choices,
    mut weaker: Vec<Penalty>,
    task: Task,
    diagnose: bool,
    observer: &dyn Observer,
) -> Result<Network> {
    let mut penalty = choices.penalty;
    let mut network = loop {
        let network = Network::new(problem.solve(penalty, observer)?, choices, task)?;
        match weaker.pop() {
            Some(next) if !network.report.converged() => penalty = next,
            _ => break network,
        }
    };
    if diagnose {
        network.diagnosis = Some(problem.diagnose(penalty, DIAGNOSED_STEPS, observer)?);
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
    let (mut done, total) = (0, source.n_rows());
    source.try_for_each(|block| {
        block.chunks(STEP_ROWS).try_for_each(|rows| {
            elm::Error::check_progress(observer, "training", done, total)?;
            done += rows.n_rows();
            statistics.update_fading(rows, choices.forget.unwrap_or(1.0))
        })
    })?;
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

#[cfg(test)]
mod tests {
    use elm::{Activation, Block};
    use linalg_core::{Matrix, Silent};

    use super::*;
    use crate::Params;

    #[test]
    fn a_coupling_at_which_the_solve_stalls_gives_way_to_a_weaker_one() -> Result<()> {
        let x = Matrix::from_fn(200, 3, |i, j| ((i * i + 7 * j * (i + 1)) as f64).sin());
        let y = Matrix::from_fn(200, 1, |i, _| x[(i, 0)] * x[(i, 1)] + x[(i, 2)]);
        let layer = |s| HiddenLayer::random(3, 30, Activation::Relu, 0, s);
        let layers = (0..8).map(layer).collect::<elm::Result<Vec<_>>>()?;
        let choices = Choices {
            penalty: Penalty::Coupling(1e6),
            max_iter: 60,
            ..crate::design::given(&Params::new())
        };
        let report = |weaker: &[f64]| -> Result<_> {
            let (budget, mut rows) = (Params::new().budget(), Block::new(&x, &y)?);
            let (mut problem, _) = problem(&choices, &layers, budget, false, &mut rows, &Silent)?;
            let weaker = weaker.iter().copied().map(Penalty::Coupling).collect();
            Ok(network(
                &mut problem,
                &choices,
                weaker,
                Task::Regress,
                false,
                &Silent,
            )?
            .report)
        };
        assert!(!report(&[])?.converged());
        let found = report(&[0.1, 1.0])?;
        assert!(found.converged() && found.coupling() == 1.0);
        Ok(())
    }
}
