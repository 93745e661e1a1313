//! The full design on the folds, along a warm-started path of penalties.

use elm::HiddenLayer;
use linalg_core::{Matrix, Observer};
use ncelm::{Problem, Stop};
use rayon::prelude::*;

use super::folds::{Fold, first_near_best, pool};
use crate::learn::calibration::HeldOut;
use crate::learn::predictor::outputs;
use crate::learn::{Choices, Penalty, Precision, Task};
use crate::{Error, Result};

/// Held-out outputs settle long before the weights do.
const TOLERANCE: f64 = 1e-2;
/// A weaker penalty wins if its error is within this fraction of the least.
const AS_GOOD: f64 = 0.002;

/// The position of the weakest penalty with about the least held-out error, and the outputs there.
pub(super) fn run(
    choices: &Choices,
    task: Task,
    folds: &[Fold],
    draw: impl Fn(&Fold) -> Result<Vec<HiddenLayer>> + Sync,
    penalties: &[Penalty],
    memory: usize,
    observer: &dyn Observer,
) -> Result<(usize, HeldOut)> {
    // The same arithmetic whatever precision is asked of the final fit, so the same choices.
    let quick = Choices {
        precision: Precision::Mixed,
        tol: TOLERANCE,
        penalty: penalties[penalties.len() - 1],
        ..choices.clone()
    };
    let path = |fold: &Fold| {
        let (params, mut rows) = (
            quick.ensemble(&draw(fold)?, memory / folds.len()),
            fold.train.block()?,
        );
        let mut problem = Problem::new(&params, &mut rows, observer)?;
        let solve = |&penalty: &Penalty| {
            let fit = problem.solve(penalty, observer)?;
            if fit.report().stop() == Stop::Cancelled {
                Err(Error::Cancelled)
            } else {
                outputs(fit.model(), choices, task, fold.held.x.view())
            }
        };
        penalties.iter().map(solve).collect::<Result<Vec<Matrix>>>()
    };
    let paths = folds
        .par_iter()
        .with_max_len(1)
        .map(path)
        .collect::<Result<Vec<_>>>()?;
    let mut pooled = (0..penalties.len())
        .map(|k| pool(folds, paths.iter().map(|path| &path[k])))
        .collect::<Result<Vec<_>>>()?;
    let errors: Vec<f64> = pooled.iter().map(HeldOut::squared_error).collect();
    let best = first_near_best(&errors, AS_GOOD);
    Ok((best, pooled.swap_remove(best)))
}
