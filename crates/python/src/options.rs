//! An estimator's parameters as those of the crates. `None` leaves the choice to them.

use std::fmt::Display;
use std::str::FromStr;

use ferrelm::learn::Params;
use ferrelm::table::{ColumnOptions, Task};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::invalid;

pub(crate) fn get<'py, T: FromPyObjectOwned<'py>>(
    options: &Bound<'py, PyDict>,
    name: &str,
    must_be: &str,
) -> PyResult<Option<T>> {
    let given = options.get_item(name)?.filter(|value| !value.is_none());
    given
        .map(|value| {
            value
                .extract()
                .map_err(|_| invalid(format!("{name} must be {must_be}, found {value:?}")))
        })
        .transpose()
}

pub(crate) fn count(options: &Bound<'_, PyDict>, name: &str) -> PyResult<Option<usize>> {
    get(options, name, "a positive integer")
}

pub(crate) fn number(options: &Bound<'_, PyDict>, name: &str) -> PyResult<Option<f64>> {
    get(options, name, "a number")
}

pub(crate) fn flag(options: &Bound<'_, PyDict>, name: &str) -> PyResult<Option<bool>> {
    get(options, name, "True or False")
}

pub(crate) fn seed(options: &Bound<'_, PyDict>, name: &str) -> PyResult<Option<u64>> {
    get(options, name, "an integer that is not negative")
}

fn choice<T: FromStr<Err: Display>>(
    options: &Bound<'_, PyDict>,
    name: &str,
) -> PyResult<Option<T>> {
    get::<String>(options, name, "a string")?
        .map(|text| text.parse().map_err(invalid))
        .transpose()
}

fn loss<T: FromStr<Err: Display>>(options: &Bound<'_, PyDict>, name: &str) -> PyResult<Option<T>> {
    match get::<String>(options, name, "a string")?.as_deref() {
        Some("auto") => Ok(None),
        _ => choice(options, name),
    }
}

fn column(options: &Bound<'_, PyDict>, name: &str) -> PyResult<Option<String>> {
    get(options, name, "the name of a column")
}

fn texts(options: &Bound<'_, PyDict>, name: &str) -> PyResult<Option<Vec<String>>> {
    get(options, name, "a list of strings")
}

fn numbers(options: &Bound<'_, PyDict>, name: &str) -> PyResult<Option<Vec<f64>>> {
    get(options, name, "a list of numbers")
}

macro_rules! set {
    ($params:expr, $options:ident, $($setter:ident = $read:ident($name:literal)),+) => {{
        let mut params = $params;
        $(if let Some(value) = $read($options, $name)? {
            params = params.$setter(value);
        })+
        params
    }};
}
pub(crate) use set;

pub(crate) fn learner(options: &Bound<'_, PyDict>) -> PyResult<Params> {
    if number(options, "lam")?.is_some() && number(options, "coupling")?.is_some() {
        return Err(invalid(
            "lam and coupling are one penalty in two units: give only one",
        ));
    }
    Ok(set! {
        Params::new(), options,
        model = choice("model"), pairs = count("pairs"), loss = loss("loss"), parts = choice("parts"),
        preset = choice("preset"), effort = choice("effort"), time_limit = number("time_limit"),
        learners = count("n_learners"), neurons = count("n_neurons"), activation = choice("activation"),
        c = number("C"), lambda = number("lam"), coupling = number("coupling"),
        solver = choice("solver"), max_iter = count("max_iter"), tol = number("tol"),
        precision = choice("precision"), memory = count("memory"), reduce = count("reduce"),
        seed = seed("random_state"), balanced = flag("balanced"), resumable = flag("resumable"),
        diagnose = flag("diagnose"), forget = number("forget")
    })
}

pub(crate) fn columns(options: &Bound<'_, PyDict>) -> PyResult<ColumnOptions> {
    let has_classes = texts(options, "labels")?.is_some();
    let task = if has_classes {
        Task::Classify
    } else {
        Task::Regress
    };
    Ok(set! {
        ColumnOptions::new().task(task), options,
        targets = texts("targets"), labels = texts("labels"), categorical = texts("categorical"),
        numeric = texts("numeric"), text = texts("text"), max_levels = count("max_levels"),
        group = column("groups"), time = column("time"), exposure = column("exposure"), offset = column("offset"),
        increasing = texts("increasing"), decreasing = texts("decreasing"), special = numbers("special"),
        sampled_from = count("sampled_from")
    })
}
