//! A model's explanations, scores, drift, report and its ONNX form.

use std::path::PathBuf;

use ferrelm::Note;
use ferrelm::table::advice::Notice;
use ferrelm::{Batches, ExplainOptions, Explanations, Matrix, OutputFile, elm};
use pyo3::prelude::*;
use serde_json::json;

use crate::arrays::{NewArray, give};
use crate::error::{Failure, Result, terms};
use crate::frame::Frame;
use crate::model::Model;
use crate::predict::{is_by_position, is_news};
use crate::threads::run;

/// The contributions; each row's base, total and output; the notes on the rows; and any on the background.
type Explained<'py> = (
    NewArray<'py>,
    NewArray<'py>,
    Vec<String>,
    Option<&'static str>,
);

/// The positive class and the threshold.
type Decision = (Option<String>, Option<f64>);

#[pyfunction]
pub(crate) fn explain<'py>(
    py: Python<'py>,
    model: &Model,
    x: &Frame,
    background: Option<&Frame>,
    output: Option<String>,
    effort: &str,
    threads: usize,
) -> Result<Explained<'py>> {
    let (model, options) = (&model.0, ExplainOptions::new().effort(effort.parse()?));
    let options = output.into_iter().fold(options, ExplainOptions::output);
    let (all, notes, caution) = run(py, threads, |observer| {
        let open = |frame: &Frame| Ok::<_, Failure>(model.batches_of(frame.take()?)?);
        let explainer = model.explainer_against(&options, background.map(open).transpose()?)?;
        let mut all = Explanations::none(explainer.columns().len());
        let notes = explainer.try_for_each(open(x)?, |_, rows, some| {
            elm::Error::check_progress(observer, "rows", rows.start, x.n_rows)?;
            Ok::<_, Failure>(all.append(some)?)
        })?;
        Ok((all, notes, explainer.caution()))
    })?;
    let ends = Matrix::from_fn(all.bases().len(), 3, |i, j| {
        [all.bases()[i], all.totals()[i], all.outputs()[i] as f64][j]
    });
    Ok((
        give(py, all.contributions().clone())?,
        give(py, ends)?,
        worded(notes.iter().filter(|note| is_news(note))),
        caution,
    ))
}

/// The weight of each row; and the name of a column to score by, with its values.
#[derive(FromPyObject)]
pub(crate) struct Scoring(Option<Vec<f64>>, Option<(String, Vec<String>)>);

impl Scoring {
    fn open<'a>(self, model: &'a ferrelm::Model, rows: &Frame) -> Result<Batches<'a>> {
        let batches = model
            .batches_of(rows.take()?)?
            .weighted(self.0.unwrap_or_default());
        Ok(self
            .1
            .into_iter()
            .fold(batches, |it, (name, values)| it.by_values(name, values)))
    }
}

/// The scores as JSON.
#[pyfunction]
pub(crate) fn evaluate(
    py: Python<'_>,
    model: &Model,
    rows: &Frame,
    scoring: Scoring,
    decision: Decision,
    threads: usize,
) -> Result<String> {
    run(py, threads, |_| {
        let model = model.0.clone().with_decision(decision.0, decision.1)?;
        let evaluation = model.evaluate_on(scoring.open(&model, rows)?)?;
        let mut scores = evaluation.json();
        scores["notes"] = worded(evaluation.notes().iter().filter(|it| !is_by_position(it))).into();
        Ok(scores.to_string())
    })
}

/// The drift as JSON.
#[pyfunction]
pub(crate) fn drift(
    py: Python<'_>,
    model: &Model,
    rows: &Frame,
    reference: Option<&Frame>,
    threads: usize,
) -> Result<String> {
    run(py, threads, |_| {
        let open = |frame: &Frame| Ok::<_, Failure>(model.0.batches_of(frame.take()?)?);
        Ok(json!(
            model
                .0
                .drift_on(open(rows)?, reference.map(open).transpose()?)?
        )
        .to_string())
    })
}

fn worded<'a>(notes: impl Iterator<Item = &'a Note>) -> Vec<String> {
    notes.map(|note| note.worded(&terms)).collect()
}

#[pyfunction]
pub(crate) fn report(
    py: Python<'_>,
    model: &Model,
    rows: &Frame,
    scoring: Scoring,
    decision: Decision,
    path: Option<PathBuf>,
    threads: usize,
) -> Result<String> {
    run(py, threads, |observer| {
        let model = model.0.clone().with_decision(decision.0, decision.1)?;
        let report = model.report_on(scoring.open(&model, rows)?, observer)?;
        path.map_or(Ok(()), |path| OutputFile::write(path, report.html()))?;
        Ok(report.html().into())
    })
}

#[pyfunction]
pub(crate) fn to_onnx(
    py: Python<'_>,
    model: &Model,
    decision: Decision,
    path: Option<PathBuf>,
) -> Result<Vec<u8>> {
    run(py, 1, |_| {
        let content = model
            .0
            .clone()
            .with_decision(decision.0, decision.1)?
            .to_onnx()?;
        path.map_or(Ok(()), |path| OutputFile::write(path, &content))?;
        Ok(content)
    })
}
