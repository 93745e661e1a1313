//! More rows for a fitted model.

use ferrelm::front::Resumption;
use ferrelm::learn::{Family, Rules};
use ferrelm::linalg_core::{Silent, parallel};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::Result;
use crate::model::{Marked, Model, marked};
use crate::options;
use crate::rows::Rows;
use crate::threads::run;

/// For a default model, the rows of a distributed fit's first part and the number of its further windows.
#[pyfunction]
pub(crate) fn deal(
    options: &Bound<'_, PyDict>,
    n_rows: usize,
    widths: [usize; 3],
) -> Result<Option<(usize, usize)>> {
    let deal = options::learner(options)?.deal(n_rows, widths)?;
    Ok(deal.map(|it| (it.first_rows, it.windows)))
}

/// The model with these rows too or, unless it is to `update`, with these alone; what was unexpected in them; and the notes.
#[pyfunction]
pub(crate) fn resume(
    model: &Model,
    options: &Bound<'_, PyDict>,
    rows: Rows<'_>,
    update: bool,
    threads: usize,
) -> Result<(Model, Vec<String>, Marked)> {
    let (py, memory) = (options.py(), options::count(options, "memory")?);
    let how = match options::flag(options, "resumable")? {
        _ if update => Resumption::Update,
        resumable => Resumption::Refit {
            resumable: resumable == Some(true),
        },
    };
    let fading = options::number(options, "forget")?.map(|it| model.0.clone().with_forget(it));
    let fading = fading.transpose()?;
    let model = fading.as_ref().unwrap_or(&model.0);
    let arrivals = rows.arrivals(py, model, how)?;
    let encoder = arrivals.as_ref().map_or(model.encoder(), |it| &it.encoder);
    let (new, surprises) = rows.run(py, encoder, threads, |source, observer| {
        Ok(model.resume_records(arrivals.as_ref(), source, (how, memory), observer)?)
    })?;
    let notes = marked(&[new.cautions(), new.news_since(model)].concat());
    Ok((Model(new), surprises, notes))
}

/// Updates a resumable ELM in place, if the `rows` are one of plain numbers and no other thread is using it. Tells whether it did.
#[pyfunction]
pub(crate) fn learn_row(
    model: &Bound<'_, Model>,
    rows: Rows<'_>,
    forget: Option<f64>,
) -> Result<bool> {
    let Ok(mut model) = model.try_borrow_mut() else {
        return Ok(false);
    };
    let (predictor, choices) = (model.0.predictor(), model.0.predictor().choices());
    let is_quick = predictor.is_resumable()
        && choices.model == Family::Elm
        && forget.is_none_or(|it| choices.forget == Some(it));
    let Some(mut row) = rows.lone_row(model.0.encoder())?.filter(|_| is_quick) else {
        return Ok(false);
    };
    // Waking the pool would take longer than the row.
    parallel::alone(|| model.0.learn(&mut row, None, &Silent))?;
    Ok(true)
}

/// What these rows, as one of so many windows, add to the model.
#[pyfunction]
pub(crate) fn grow_rules(
    py: Python<'_>,
    model: &Model,
    rows: Rows<'_>,
    windows: usize,
    threads: usize,
) -> Result<Vec<u8>> {
    let model = &model.0;
    let (rules, _) = rows.run(py, model.encoder(), threads, |source, observer| {
        Ok(model.grow_rules(source, windows, observer)?)
    })?;
    Ok(rmp_serde::to_vec_named(&rules)?)
}

/// The model of `n_rows` rows that has the mean of what some windows add.
#[pyfunction]
pub(crate) fn with_rules(
    py: Python<'_>,
    model: &Model,
    windows: Vec<Vec<u8>>,
    n_rows: usize,
) -> Result<Model> {
    let model = &model.0;
    run(py, 1, |_| {
        let rules = windows
            .iter()
            .map(|bytes| rmp_serde::from_slice::<Rules>(bytes));
        let predictor = model
            .predictor()
            .with_rules(&rules.collect::<std::result::Result<Vec<_>, _>>()?)?;
        Ok(Model(model.completed(predictor, n_rows)?))
    })
}
