//! The parameters of `CrossSVD` as an analysis.

use ferrelm::csvd::{Analysis, CrossSvd, Method, Rotation};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::invalid;
use crate::options::{count, flag, get, number, seed, set};

type Options<'py> = Bound<'py, PyDict>;

fn one_of<T: Copy>(options: &Options<'_>, name: &str, known: &[(&str, T)]) -> PyResult<Option<T>> {
    let parse = |text: String| {
        let found = known.iter().find(|known| known.0 == text);
        found.map(|known| known.1).ok_or_else(|| {
            let names: Vec<_> = known.iter().map(|known| known.0).collect();
            invalid(format!(
                "unknown {name} {text:?}: choose from {}",
                names.join(", ")
            ))
        })
    };
    get(options, name, "a string")?.map(parse).transpose()
}

fn method(options: &Options<'_>, name: &str) -> PyResult<Option<Method>> {
    let per_sample = flag(options, "per_sample")? == Some(true);
    match one_of(options, name, &Method::NAMES)? {
        Some(Method::Running(rule)) if per_sample => Ok(Some(Method::PerSample(rule))),
        rule @ Some(Method::Running(_)) => Ok(rule),
        _ if per_sample || number(options, "learning_rate")?.is_some() => Err(invalid(
            "per_sample and learning_rate are for a learning rule, such as method=\"kaiser\"",
        )),
        other => Ok(other),
    }
}

fn drops(options: &Options<'_>, name: &str) -> PyResult<Option<bool>> {
    one_of(options, name, &[("error", false), ("drop", true)])
}

fn rotation(options: &Options<'_>, name: &str) -> PyResult<Option<Rotation>> {
    one_of(options, name, &[("varimax", Rotation::Varimax)])
}

fn lag(options: &Options<'_>, name: &str) -> PyResult<Option<i32>> {
    get(options, name, "an integer")
}

fn lags(options: &Options<'_>, name: &str) -> PyResult<Option<std::ops::RangeInclusive<i32>>> {
    let ends = get::<[i32; 2]>(options, name, "the first lag and the last, such as (-6, 6)")?;
    Ok(ends.map(|[first, last]| first..=last))
}

fn weights(options: &Options<'_>, name: &str) -> PyResult<Option<Vec<f64>>> {
    get(options, name, "a number for each column")
}

pub(super) fn analysis(options: &Options<'_>) -> PyResult<Analysis> {
    let params = set! {
        CrossSvd::params(), options,
        modes = count("n_components"), method = method("method"), center = flag("center"),
        standardize = flag("standardize"), forget = number("forget"), working_rank = count("working_rank"),
        learning_rate = number("learning_rate"), seed = seed("random_state")
    };
    let analysis = set! {
        Analysis::new(params), options,
        drop_missing = drops("missing"), keep_fill_values = flag("keep_fill_values"),
        patterns = flag("patterns"), live = flag("live"),
        x_weights = weights("x_column_weights"), y_weights = weights("y_column_weights"),
        whiten = number("whiten"), pca = count("pca"), rotate = rotation("rotate"),
        detrend = flag("detrend"), period = count("period"), lag = lag("lag"), lags = lags("lags"),
        permutations = count("permutations"), block = count("block")
    };
    // `fit` has the rows for the correlations, and Dask would have to send the sums.
    Ok(if analysis.options().live {
        analysis
    } else {
        analysis.lean()
    })
}
