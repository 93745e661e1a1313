use std::path::{Path, PathBuf};

use ferrelm::learn::{Effort, Params};
use ferrelm::metrics::{Metrics, NumberMetrics};
use ferrelm::{Model, ModelParams, table::Input};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(crate) fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// `n` rows that `row` makes from points drawn evenly from a square around 0.
pub(crate) fn rows(seed: u64, n: usize, mut row: impl FnMut(f64, f64) -> String) -> Vec<String> {
    let mut rng = rng(seed);
    (0..n)
        .map(|_| row(rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0)))
        .collect()
}

pub(crate) fn csv(header: &str, rows: &[String]) -> Input {
    Input::bytes("t.csv", format!("{header}\n{}\n", rows.join("\n")))
}

pub(crate) fn with(learner: Params) -> ModelParams {
    Model::params().learner(learner)
}

pub(crate) fn fit(learner: Params, table: Input) -> Model {
    with(learner).fit(table).unwrap().into_model()
}

/// The largest difference between what two models predict.
pub(crate) fn disagreement(a: &Model, b: &Model, table: &Input) -> f64 {
    let [a, b] = [a, b].map(|model| {
        model
            .predict(table.clone())
            .unwrap()
            .values()
            .clone()
            .into_vec()
    });
    assert_eq!(a.len(), b.len());
    a.iter()
        .zip(b)
        .map(|(a, b)| (a - b).abs())
        .max_by(f64::total_cmp)
        .unwrap()
}

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub(crate) fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// A draw from the standard normal distribution.
pub(crate) fn normal(rng: &mut ChaCha8Rng) -> f64 {
    let (radius, turn): (f64, f64) = rng.random();
    (-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * turn).cos()
}

/// `n` rows that `row` makes from their position and a generator.
pub(crate) fn drawn(
    seed: u64,
    n: usize,
    mut row: impl FnMut(usize, &mut ChaCha8Rng) -> String,
) -> Vec<String> {
    let mut rng = rng(seed);
    (0..n).map(|i| row(i, &mut rng)).collect()
}

pub(crate) fn fast() -> Params {
    Params::new().effort(Effort::Fast)
}

/// The scores of numbers.
pub(crate) fn numbers(metrics: &Metrics) -> &NumberMetrics {
    match metrics {
        Metrics::Numbers(metrics) => metrics,
        _ => panic!("these are scores of classes"),
    }
}

pub(crate) fn scores(model: &Model, table: Input) -> NumberMetrics {
    numbers(model.evaluate(table).unwrap().metrics()).clone()
}

/// The date so many days after the start of 2020.
pub(crate) fn date(days: usize) -> String {
    (jiff::civil::date(2020, 1, 1) + jiff::Span::new().days(days as i64)).to_string()
}

pub(crate) fn text_of(notes: &[ferrelm::Note]) -> String {
    Vec::from_iter(notes.iter().map(ToString::to_string)).join("\n")
}
