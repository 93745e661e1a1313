//! Our side of each work in peers.py.

use std::hint::black_box;
use std::path::{Path, PathBuf};

use experiments::Result;
use ferrelm::Matrix;
use ferrelm::csvd::{CrossSvd, Method};
use ferrelm::elm::{Activation, Elm, HiddenLayer, Precision};

use ferrelm::ncelm::{Ncelm, Solver};
use ferrelm::table::{Input, ReadOptions, Table};

use crate::bench::inputs::{load, test_accuracy};
use crate::bench::measure::Reading;

#[derive(clap::Args)]
pub(crate) struct Options {
    work: String,
    precision: Precision,
    folder: PathBuf,
}

pub(crate) fn run(
    Options {
        work,
        precision,
        folder,
    }: Options,
) -> Result<()> {
    let reading = match &*work {
        "csv" => csv(&folder.join("numbers.csv")),
        "svd-exact" => svd(Method::Exact, &folder),
        "svd-track" => svd(Method::Track, &folder),
        work => learn(work, precision, &folder),
    };
    reading.map(Reading::print)
}

fn csv(path: &Path) -> Result<Reading> {
    let read = || Ok(Table::open_once(&Input::path(path), &ReadOptions::new())?.to_frame()?);
    Reading::of(read, |frame| {
        Ok(frame.text(frame.n_rows() - 1, frame.n_cols() - 1).parse()?)
    })
}

fn svd(method: Method, folder: &Path) -> Result<Reading> {
    let (x, y) = (load(folder, "x")?, load(folder, "y")?);
    Reading::of(
        || Ok(CrossSvd::params().modes(5).method(method).fit(&x, &y)?),
        |triplets| Ok(triplets.values()[4]),
    )
}

/// Weights of variance 1 / inputs, as the peers draw them: the classic ones saturate on many inputs.
fn sigmoids(inputs: usize, neurons: usize) -> Result<HiddenLayer> {
    use rand::{RngExt, SeedableRng};
    let (mut random, bound) = (
        rand_chacha::ChaCha8Rng::seed_from_u64(0),
        (3.0 / inputs as f64).sqrt(),
    );
    let weights = Matrix::from_fn(neurons, inputs, |_, _| random.random_range(-bound..bound));
    Ok(HiddenLayer::from_weights(
        weights,
        (0..neurons)
            .map(|_| random.random_range(-1.0..1.0))
            .collect(),
        Activation::Sigmoid,
    )?)
}

fn learn(work: &str, precision: Precision, folder: &Path) -> Result<Reading> {
    let (x, y) = (load(folder, "x")?, load(folder, "y")?);
    let accuracy = |model: Elm| test_accuracy(folder, |x| Ok(model.predict(x)?));
    let elm = |layer| {
        Ok(Elm::params()
            .layer(layer)
            .precision(precision)
            .fit(&x, &y)?)
    };
    let ncelm = |neurons| {
        let params = Ncelm::params()
            .learners(25)
            .neurons(neurons)
            .intercept(false)
            .lambda(1e-4);
        let fit = params
            .solver(Solver::Picard)
            .max_iter(10)
            .tol(0.0)
            .precision(precision)
            .fit(&x, &y)?;
        Ok(fit.model().ensemble().clone())
    };
    match work {
        "ncelm-qsar" => Reading::of(|| ncelm(50), accuracy),
        "ncelm-letter" => Reading::of(|| ncelm(200), accuracy),
        "elm-letter" => Reading::of(|| elm(sigmoids(x.n_cols(), 1000)?), accuracy),
        "elm-fashion" => Reading::of(|| elm(sigmoids(x.n_cols(), 2000)?), accuracy),
        "predict-all" => {
            let model = elm(sigmoids(x.n_cols(), 1000)?)?;
            Reading::of(|| Ok(model.predict(&x)?), |_| accuracy(model.clone()))
        }
        "predict-one" => {
            let (model, mut outputs) = (elm(sigmoids(x.n_cols(), 1000)?)?, vec![0.0; y.n_cols()]);
            let rows = || {
                Ok(x.iter_rows()
                    .take(1000)
                    .try_for_each(|row| model.predict_row(row, black_box(&mut outputs)))?)
            };
            let reading = Reading::of(rows, |()| accuracy(model.clone()))?;
            Ok(Reading {
                seconds: reading.seconds / 1000.0,
                ..reading
            })
        }
        _ => Err(format!("there is no work {work:?}").into()),
    }
}
