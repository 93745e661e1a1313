//! Where `fit`, `update`, `merge`, `eval` and `cv` put their results.

use std::path::{Path, PathBuf};

use ferrelm::{Evaluation, Fit, Model, metrics::Metrics};
use serde_json::{Value, json};

use crate::{
    failure::{Failure, Result},
    files::{self, Output},
    lock::Lock,
    report::{self, plots},
    terminal::{self, short},
};

#[derive(Debug, clap::Args)]
pub(crate) struct ResultArgs {
    /// Draw the result as SVG
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

/// The outputs of a command, opened before it reads any model.
pub(super) struct Results {
    _turn: Option<Lock>,
    model: Option<Output>,
    plot: Option<Output>,
    as_json: bool,
    /// Whether a file has taken standard output, so that the report cannot go there.
    is_stdout_taken: bool,
}

impl ResultArgs {
    pub(super) fn plot(&self) -> &Option<PathBuf> {
        &self.plot
    }

    /// `model` is where a new model goes; `inputs` must not be overwritten.
    pub(super) fn open(&self, inputs: &[&Path], model: &Option<PathBuf>) -> Result<Results> {
        self.open_beside(inputs, model, &None)
    }

    /// The same, for a command that writes a `table` too.
    pub(super) fn open_beside(
        &self,
        inputs: &[&Path],
        model: &Option<PathBuf>,
        table: &Option<PathBuf>,
    ) -> Result<Results> {
        files::check_paths(inputs, &[model, table, &self.plot])?;
        let n_standard = [model, table, &self.plot]
            .into_iter()
            .flatten()
            .filter(|path| files::is_standard(path))
            .count();
        if n_standard + usize::from(self.json) > 1 {
            return Err(files::same_place());
        }
        Ok(Results {
            _turn: model.as_deref().map(files::lock).transpose()?,
            model: Output::optional(model, "model")?,
            plot: Output::optional(&self.plot, "svg")?,
            as_json: self.json,
            is_stdout_taken: n_standard > 0,
        })
    }
}

impl Results {
    fn print(&self, json: impl FnOnce() -> Value, text: impl FnOnce() -> String) -> Result {
        match (self.is_stdout_taken, self.as_json) {
            (true, _) => Ok(()),
            (false, true) => files::print(json()),
            (false, false) => files::print(text()),
        }
    }

    /// Saves, draws and reports a model. `fit` is how it came from a table, if it did.
    pub(super) fn of_model(mut self, model: &Model, fit: Option<&Fit>) -> Result {
        terminal::notes(fit.map_or(&[][..], Fit::notes));
        match self.model.take() {
            Some(output) => {
                output.finish(model.to_bytes()?)?;
                terminal::notes(model.disclosure());
            }
            None => terminal::notes(
                (!self.as_json).then_some("the model is not saved; pass -o FILE to keep it"),
            ),
        }
        if let Some(output) = self.plot.take() {
            output.finish(plots::svg("", plots::of_model(model)))?;
        }
        let seconds = fit.map(|fit| {
            (
                fit.time_reading().as_secs_f64(),
                fit.time_training().as_secs_f64(),
            )
        });
        let diagnosis = model.predictor().diagnosis();
        let json = || {
            let mut value = report::model::json(model);
            if let Some(diagnosis) = diagnosis {
                value["diagnosis"] = json!(diagnosis);
            }
            if let Some((fit, (read, train))) = fit.zip(seconds) {
                value["held_out"] = fit.held_out().map(Metrics::brief_json).into();
                value["rows_without_target"] = json!(fit.n_dropped());
                value["seconds"] = json!({ "read": read, "train": train });
                value["notes"] = fit.notes().iter().map(ToString::to_string).collect();
            }
            value
        };
        let time = seconds.map(|(read, train)| {
            [
                "time".into(),
                format!("{read:.2} s reading, {train:.2} s training"),
            ]
        });
        let printed = self.print(json, || {
            let held_out = fit.and_then(Fit::held_out).map(report::scores::line);
            let held_out = held_out.map(|scores| ["held out".into(), scores]);
            report::model::text(model, held_out.into_iter().chain(time))
                + &diagnosis.map(report::diagnosis::text).unwrap_or_default()
        });
        // This comes first, or a reader that went away would hide it.
        report::model::check_converged(model).and(printed)
    }

    /// Draws and reports the scores of a model, or of a cross-validation.
    pub(super) fn of_scores(mut self, evaluation: &Evaluation) -> Result {
        let folds = Some(evaluation.folds().len()).filter(|&count| count > 0);
        terminal::notes(evaluation.notes());
        let metrics = evaluation.metrics();
        if let Some(output) = self.plot.take() {
            output.finish(plots::svg("", plots::of_scores(metrics)))?;
        }
        let (read, train) = (
            evaluation.time_reading().as_secs_f64(),
            evaluation.time_training().as_secs_f64(),
        );
        let json = || {
            let mut value = evaluation.json();
            if let Some(folds) = folds {
                value["folds"] = json!(folds);
                value["converged"] = json!(evaluation.n_unconverged() == 0);
                value["seconds"] = json!({ "read": read, "train": train });
            }
            value
        };
        let intro = folds
            .map(|folds| format!("{folds} folds, trained in {} s\n\n", short(train)))
            .unwrap_or_default();
        let printed = self.print(json, || intro + &report::scores::text(evaluation));
        match evaluation.n_unconverged() {
            0 => printed,
            n => Err(Failure::not_converged(format!(
                "{} did not converge",
                terminal::counted(n, "fold")
            ))
            .help("run `ferrelm fit` with the same options to see why")),
        }
    }
}
