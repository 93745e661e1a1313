//! The kernel ELM, with its width and its ridge chosen on the folds.

use elm::KernelParams;
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, Observer, RowSource};

use super::lone::{Evidence, Lone};
use crate::Result;
use crate::design::{Fold, given, pool};
use crate::network::Network;
use crate::{Choices, Penalty, Precision, Predictor};

/// In units of the root-mean-square distance between rows. A wide Laplace kernel is much like any other wide one.
const WIDTHS: [f64; 3] = [2.0, 0.5, 0.15];
const CS: [f64; 6] = [0.1, 0.5, 2.5, 12.0, 60.0, 1000.0];
/// The rows of a fold that each pair is tried on, as a share of the centres.
const TRIAL_SHARE: usize = 4;

pub(super) fn fit(
    lone: Lone<'_>,
    source: &mut dyn RowSource,
    observer: &dyn Observer,
) -> Result<Predictor> {
    let (params, allowance) = (lone.params, lone.params.budget().allowance());
    let centres = params.neurons.unwrap_or(allowance.centres);
    params
        .budget()
        .check_model(1, centres.min(lone.rows.len()), false)?;
    let (sides, folds) = lone.folds()?;
    let kernel = |(width, c): (f64, f64)| {
        KernelParams::default()
            .width(width)
            .c(c)
            .centres(centres)
            .seed(params.seed)
    };
    let held_out = |pair, rows: usize| {
        let outputs = |fold: &Fold| {
            Ok(kernel(pair)
                .fit(fold.train.thinned(rows).block()?, observer)?
                .predict(&fold.held.x)?)
        };
        pool(
            &folds,
            &folds.iter().map(outputs).collect::<Result<Vec<Matrix>>>()?,
        )
    };
    let cs = params.c.map_or_else(
        || CS.map(|c| c / lone.rows.mean_weight()).to_vec(),
        |c| vec![c],
    );
    let pairs: Vec<(f64, f64)> = WIDTHS
        .iter()
        .flat_map(|&width| cs.iter().map(move |&c| (width, c)))
        .collect();
    let gains = pairs
        .iter()
        .par_map(|&pair| Ok(-held_out(pair, allowance.centres / TRIAL_SHARE)?.squared_error()));
    let best = pairs[elm::largest(&gains.collect::<Result<Vec<_>>>()?)];
    let evidence = Evidence {
        held_out: held_out(best, centres.max(allowance.centres))?,
        sides,
    };
    drop(folds);

    let model = if lone.sample.is_whole() {
        kernel(best).fit(lone.rows.block()?, observer)?
    } else {
        lone.on_all(source, |all| {
            Ok(kernel(best).fit_source(lone.rows.x.view(), all, observer)?)
        })?
    };
    let neurons = model.layer().n_neurons();
    let way = if lone.sample.is_whole() && neurons == lone.rows.len() {
        "one on each row"
    } else {
        "Nystrom centres"
    };
    let choices = Choices {
        learners: 1,
        neurons,
        layer: format!("{neurons} radial of width {}, {way}", best.0),
        c: best.1,
        penalty: Penalty::Coupling(0.0),
        precision: Precision::F64,
        ..given(params)
    };
    let network = Network::new(ncelm::Fit::solved(model)?, &choices, lone.sample.task)?;
    lone.finish(choices, network, evidence)
}
