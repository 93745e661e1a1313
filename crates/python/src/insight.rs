//! A model's explanations, its report and its ONNX form.

use std::path::PathBuf;

use ferrelm::Note;
use ferrelm::table::{self, advice::Notice};
use ferrelm::{ExplainOptions, Explanations, Matrix, OutputFile, elm};
use pyo3::prelude::*;

use crate::arrays::{NewArray, give};
use crate::error::{Failure, Result, terms};
use crate::frame::Frame;
use crate::model::Model;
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
    thorough: bool,
    threads: usize,
) -> Result<Explained<'py>> {
    let (model, options) = (&model.0, ExplainOptions::new().thorough(thorough));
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
    let is_news = |note: &&Note| !matches!(note, Note::Table(table::Note::ByPosition));
    let notes = notes.iter().filter(is_news).map(|note| note.worded(&terms));
    Ok((
        give(py, all.contributions().clone())?,
        give(py, ends)?,
        notes.collect(),
        caution,
    ))
}

#[pyfunction]
pub(crate) fn report(
    py: Python<'_>,
    model: &Model,
    rows: &Frame,
    decision: Decision,
    path: Option<PathBuf>,
    threads: usize,
) -> Result<String> {
    run(py, threads, |observer| {
        let model = model.0.clone().with_decision(decision.0, decision.1)?;
        let report = model.report_on(model.batches_of(rows.take()?)?, observer)?;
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
