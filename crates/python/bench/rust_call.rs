//! The Rust side of `cargo xtask bench python`: the same calls on the same numbers, with no Python.
//!
//! Its arguments are the model, and the file and the width of X and of Y. For each line of input,
//! `fit`, `predict ROWS` or `row INDEX`, it prints the seconds of that call and the first number that it gave.

use std::error::Error;
use std::ops::Range;
use std::time::Instant;

use ferrelm::learn::{Family, Params, Preset, Task};
use ferrelm::{Matrix, csvd::CrossSvd};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn read(path: &str, width: &str) -> Result<Matrix> {
    let (bytes, width) = (std::fs::read(path)?, width.parse()?);
    let cells: Vec<f64> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&cell| f64::from_ne_bytes(cell))
        .collect();
    let rows = cells.len() / width;
    Ok(Matrix::from_vec(cells, rows, width)?)
}

fn serve<M>(
    fit: impl Fn() -> Result<M>,
    predict: impl Fn(&M, Range<usize>) -> Result<f64>,
) -> Result<()> {
    let mut model = None;
    for line in std::io::stdin().lines() {
        let (line, start) = (line?, Instant::now());
        let first = match line.split_once(' ') {
            Some((verb, number)) => {
                let number = number.parse()?;
                let rows = if verb == "row" {
                    number..number + 1
                } else {
                    0..number
                };
                predict(model.as_ref().ok_or("nothing is fitted")?, rows)?
            }
            None => {
                model = Some(fit()?);
                0.0
            }
        };
        println!("{} {first}", start.elapsed().as_secs_f64());
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [model, x, x_width, y, y_width] = &arguments[..] else {
        return Err("run this through `cargo xtask bench python`".into());
    };
    let (x, y) = (read(x, x_width)?, read(y, y_width)?);
    let params = match model.as_str() {
        "ncelm" => Params::new(),
        "paper" => Params::new().preset(Preset::Paper),
        "elm" => Params::new().model(Family::Elm).neurons(200),
        _ => {
            return serve(
                || Ok(CrossSvd::params().fit(&x, &y)?),
                |triplets, rows| Ok(triplets.transform_x(x.view().rows(rows))?[(0, 0)]),
            );
        }
    };
    let task = if y.n_cols() > 1 {
        Task::Classify
    } else {
        Task::Regress
    };
    serve(
        || Ok(params.fit(task, &x, &y)?),
        |predictor, rows| {
            if rows.len() > 1 {
                return Ok(predictor.predict(x.view().rows(rows))?[(0, 0)]);
            }
            let mut outputs = vec![0.0; predictor.n_outputs()];
            predictor.predict_row(x.row(rows.start), &mut outputs)?;
            Ok(outputs[0])
        },
    )
}
