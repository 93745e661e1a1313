//! Each kind of neuron on a few inputs, where the activation is the cost. An item is one hidden output.

use divan::Bencher;
use divan::counter::ItemsCount;
use elm::{Block, Draw, Elm, Matrix};

const ROWS: usize = 2048;
const NEURONS: usize = 1000;
const KINDS: [&str; 7] = [
    "sigmoid", "tanh", "relu", "sine", "gaussian", "radial", "rules",
];

fn main() {
    divan::main();
}

fn model(kind: &str) -> elm::Result<(Elm, Matrix)> {
    let x = Matrix::from_fn(ROWS, 16, |i, j| ((i * (j + 2)) as f64).sin());
    let y = Matrix::from_fn(ROWS, 1, |i, _| x[(i, 0)] * x[(i, 1)]);
    let mut draw = Draw::new(Block::new(&x, &y)?, 0, 0)?;
    let layer = match kind {
        "radial" => draw.radial(NEURONS, 1.0),
        "rules" => draw.rules(NEURONS),
        activation => draw.dense(NEURONS, activation.parse()?),
    };
    Ok((Elm::params().layer(layer?).fit(&x, &y)?, x))
}

#[divan::bench(args = KINDS)]
fn all_rows(bencher: Bencher<'_, '_>, kind: &str) {
    let (model, x) = model(kind).unwrap();
    bencher
        .counter(ItemsCount::new(ROWS * NEURONS))
        .bench_local(|| model.predict(&x));
}

#[divan::bench(args = KINDS)]
fn one_row(bencher: Bencher<'_, '_>, kind: &str) {
    let ((model, x), mut output) = (model(kind).unwrap(), [0.0]);
    bencher
        .counter(ItemsCount::new(NEURONS))
        .bench_local(|| model.predict_row(x.row(0), &mut output));
}
