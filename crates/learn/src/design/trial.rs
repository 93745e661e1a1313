//! The full design on the folds, along a warm-started path of penalties.

use elm::HiddenLayer;
use linalg_core::Observer;
use linalg_core::parallel::Parallel;
use ncelm::Problem;

use super::folds::{Fold, first_near_best, pool};
use super::size::quickest;
use crate::Result;
use crate::calibration::OutOfFold;
use crate::network::Network;
use crate::{Choices, Penalty, Task};

/// Held-out outputs settle long before the weights do.
const TOLERANCE: f64 = 1e-2;
/// A weaker penalty wins if its error is within this fraction of the least.
const AS_GOOD: f64 = 0.002;

/// The design at the weakest penalty with about the least held-out error.
pub(crate) struct Trial {
    /// The position of that penalty.
    pub best: usize,
    pub held_out: OutOfFold,
    /// For each fold.
    pub networks: Vec<Network>,
}

/// `draw` gives the layers for a fold's position.
pub(super) fn run(
    choices: &Choices,
    task: Task,
    folds: &[Fold],
    draw: impl Fn(usize) -> Result<Vec<HiddenLayer>> + Sync,
    penalties: &[Penalty],
    memory: usize,
    observer: &dyn Observer,
) -> Result<Trial> {
    // The same arithmetic whatever precision is asked of the final fit, so the same choices.
    let quick = Choices {
        precision: quickest(folds[0].train.mean_weight()),
        tol: TOLERANCE,
        penalty: penalties[penalties.len() - 1],
        ..choices.clone()
    };
    let path = |(at, fold): (usize, &Fold)| {
        let (params, mut rows) = (
            quick.ensemble(&draw(at)?, memory / folds.len()),
            fold.train.block()?,
        );
        let mut problem = Problem::new(&params, &mut rows, observer)?;
        let solve =
            |&penalty: &Penalty| Network::new(problem.solve(penalty, observer)?, choices, task);
        let networks = penalties.iter().map(solve).collect::<Result<Vec<_>>>()?;
        let scores = Network::scores_of_all(&networks, fold.held.x.view())?;
        Ok::<_, crate::Error>(Vec::from_iter(scores.into_iter().zip(networks)))
    };
    let paths = folds.iter().enumerate().par_try(path)?;
    let pooled = |k: usize| pool(folds, paths.iter().map(|path| &path[k].0));
    let errors = (0..penalties.len()).map(|k| Ok(pooled(k)?.squared_error()));
    let best = first_near_best(&errors.collect::<Result<Vec<_>>>()?, AS_GOOD);
    Ok(Trial {
        best,
        held_out: pooled(best)?,
        networks: paths
            .into_iter()
            .map(|mut path| path.swap_remove(best).1)
            .collect(),
    })
}
