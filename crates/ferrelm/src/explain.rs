//! Why a model predicts what it does, in terms of the user's own columns.

use std::fmt;
use std::ops::Range;

use ferrelm_table::advice::quoted;
use ferrelm_table::{Frame, Task, records::Records};
use linalg_core::Matrix;

use crate::learn::{Attribution, Effort};
use crate::model::{Drawn, Note};
use crate::{Batches, Data, Error, Model, Result};

/// The rows that are drawn from a given background.
const BACKGROUND_ROWS: usize = 100;
/// The most rows, and contributions, that are worked out at once.
const MOST_ROWS: usize = 1024;
const MOST_CELLS: usize = 2 << 20;

/// What to explain, and against which rows.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ExplainOptions {
    output: Option<String>,
    background: Option<Data>,
    effort: Option<Effort>,
}

impl ExplainOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The class whose probability is explained, or the target. By default it is the
    /// [positive](Model::positive) class, else the class that is predicted for each row, or the first target.
    pub fn output(self, name: impl Into<String>) -> Self {
        Self {
            output: Some(name.into()),
            ..self
        }
    }

    /// Compares with up to 100 random rows of this table, in place of those that the model made up from its training rows.
    pub fn background(self, rows: impl Into<Data>) -> Self {
        Self {
            background: Some(rows.into()),
            ..self
        }
    }

    /// How closely the contributions are brought to their Shapley values. The default aims at 5%, and
    /// thorough at 1.5%. Fast works them out from the neurons alone, and can be far off where columns interact.
    pub fn effort(self, effort: Effort) -> Self {
        Self {
            effort: Some(effort),
            ..self
        }
    }

    /// Whether the [effort](Self::effort) is thorough.
    pub fn thorough(self, is_thorough: bool) -> Self {
        Self {
            effort: is_thorough.then_some(Effort::Thorough),
            ..self
        }
    }
}

/// The predictions for some rows, each as a base plus a contribution of each input column.
#[derive(Clone, Debug)]
pub struct Explanations {
    outputs: Vec<usize>,
    bases: Vec<f64>,
    contributions: Matrix,
    totals: Vec<f64>,
    notes: Vec<Note>,
}

impl Explanations {
    /// For each row, the position of the class or of the target that is explained.
    pub fn outputs(&self) -> &[usize] {
        &self.outputs
    }

    /// For each row, the mean of that output on the background rows, with the row's exposure and offset.
    pub fn bases(&self) -> &[f64] {
        &self.bases
    }

    /// A row for each row, and a column for each of [`Explainer::columns`].
    pub fn contributions(&self) -> &Matrix {
        &self.contributions
    }

    /// For each row, the predicted number or probability. It is the base plus the contributions.
    pub fn totals(&self) -> &[f64] {
        &self.totals
    }

    /// The positions of the `count` columns that contribute most to a row, either way, largest first.
    pub fn top(&self, row: usize, count: usize) -> Vec<usize> {
        let sizes = self.contributions.row(row);
        let mut columns = Vec::from_iter(0..sizes.len());
        linalg_core::sort_by(&mut columns, |&it| -sizes[it].abs());
        columns.truncate(count);
        columns
    }

    /// The positions of at most `count` columns that raise a row's total, largest first.
    pub fn adverse(&self, row: usize, count: usize) -> Vec<usize> {
        let raises = |&column: &usize| self.contributions[(row, column)] > 0.0;
        (self.top(row, usize::MAX).into_iter().filter(raises))
            .take(count)
            .collect()
    }

    /// What the user should know, such as that the background rows are made up.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Of no rows.
    pub fn none(n_columns: usize) -> Self {
        Self {
            outputs: Vec::new(),
            bases: Vec::new(),
            contributions: Matrix::zeros(0, n_columns),
            totals: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Adds the rows of `other`.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        self.outputs.extend(&other.outputs);
        self.bases.extend(&other.bases);
        self.totals.extend(&other.totals);
        Ok(self.contributions.append_rows(other.contributions.view())?)
    }
}

/// A model that is ready to explain any rows.
///
/// ```
/// use ferrelm::{ExplainOptions, Model, datasets};
///
/// let model = Model::params().fit(datasets::diabetes())?.into_model();
/// let explainer = model.explainer(ExplainOptions::new())?;
/// let why = explainer.explain(datasets::diabetes())?;
///
/// let sum = why.bases()[0] + why.contributions().row(0).iter().sum::<f64>();
/// assert!((sum - model.predict(datasets::diabetes())?.values()[(0, 0)]).abs() < 1e-9);
/// println!("the main reason is {}", explainer.columns()[why.top(0, 1)[0]]);
/// # Ok::<(), ferrelm::Error>(())
/// ```
pub struct Explainer<'a> {
    model: &'a Model,
    attribution: Attribution<'a>,
    output: Option<usize>,
    is_made_up: bool,
}

impl fmt::Debug for Explainer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Explainer").field("output", &self.output)).finish_non_exhaustive()
    }
}

impl Model {
    /// Explains its prediction for every row of a table, with the default options.
    pub fn explain(&self, data: impl Into<Data>) -> Result<Explanations> {
        self.explainer(ExplainOptions::new())?.explain(data)
    }

    /// Prepares to explain predictions. That takes as long as explaining 100 to 1,000 rows.
    pub fn explainer(&self, mut options: ExplainOptions) -> Result<Explainer<'_>> {
        let background = options.background.take().map(|data| self.batches(data));
        self.explainer_against(&options, background.transpose()?)
    }

    /// The same, with a background table that is open.
    pub fn explainer_against(
        &self,
        options: &ExplainOptions,
        background: Option<Batches<'_>>,
    ) -> Result<Explainer<'_>> {
        let output = match options.output.as_deref().or(self.positive()) {
            Some(name) => Some(self.output_named(name)?),
            None => (self.task() != Task::Classify).then_some(0),
        };
        let means = self
            .summary()
            .filter(|_| background.is_none())
            .map(|it| it.mean_predictions());
        let background = match background {
            Some(batches) => {
                let mut drawn = Drawn::new(BACKGROUND_ROWS);
                batches.try_for_each_records(|_, _, records| drawn.add(records))?;
                drawn.into_shuffled()
            }
            None => self.summary().map(|summary| summary.background()),
        };
        let background = background.filter(|rows| rows.n_rows() > 0);
        let (predictor, schema) = (self.predictor(), self.encoder().schema());
        Ok(Explainer {
            model: self,
            attribution: Attribution::new(
                predictor,
                schema,
                background.as_ref(),
                means.as_deref(),
                options.effort.unwrap_or(Effort::Normal),
            )?,
            output,
            is_made_up: background.is_none(),
        })
    }

    fn output_named(&self, name: &str) -> Result<usize> {
        let targets: Vec<&str> = self
            .encoder()
            .targets()
            .map(|target| target.name())
            .collect();
        let (found, kind, known) = match self.task() {
            Task::Classify => (
                self.encoder().class_of(name),
                "class",
                crate::model::listed(self.labels()),
            ),
            _ => (
                targets.iter().position(|&target| target == name),
                "target",
                crate::model::listed(&targets),
            ),
        };
        found.ok_or_else(|| {
            Error::Options(format!(
                "there is no {kind} {name}: the model has {known}",
                name = quoted(name)
            ))
        })
    }
}

impl<'a> Explainer<'a> {
    /// The names of the model's input columns, in the order of the contributions.
    pub fn columns(&self) -> Vec<&'a str> {
        self.model
            .encoder()
            .inputs()
            .map(|(column, _)| column.name())
            .collect()
    }

    /// The position of the class or target that is explained, unless it is each row's predicted class.
    pub fn output(&self) -> Option<usize> {
        self.output
    }

    /// The number of background rows.
    pub fn n_background(&self) -> usize {
        self.attribution.n_background()
    }

    /// What to tell the user, if the model has no background and none were given.
    pub fn caution(&self) -> Option<&'static str> {
        self.is_made_up.then_some(
            "the model has no background of its own, so it is explained against made-up rows with each column's \
             training mean and spread",
        )
    }

    /// Explains every row of a table. Columns are matched by name, and the target need not be there.
    pub fn explain(&self, data: impl Into<Data>) -> Result<Explanations> {
        let mut all = Explanations::none(self.columns().len());
        let notes = self.try_for_each(self.model.batches(data)?, |_, _, some| all.append(some))?;
        all.notes = notes;
        all.notes.extend(self.caution().map(Note::Background));
        Ok(all)
    }

    /// Gives `visit` a frame, some of its rows and their explanations, in bounded memory.
    pub fn try_for_each<E: From<Error> + From<ferrelm_table::Error>>(
        &self,
        batches: Batches<'_>,
        mut visit: impl FnMut(&Frame, Range<usize>, &Explanations) -> Result<(), E>,
    ) -> Result<Vec<Note>, E> {
        let step = self.most_rows();
        batches.try_for_each_records(|frame, rows, records| {
            (0..rows.len()).step_by(step).try_for_each(|start| {
                let end = rows.len().min(start + step);
                let some = self.of_records(&records.select(&Vec::from_iter(start..end)))?;
                visit(frame, rows.start + start..rows.start + end, &some)
            })
        })
    }

    pub(crate) fn most_rows(&self) -> usize {
        (MOST_CELLS / self.model.encoder().schema().fields().len()).clamp(1, MOST_ROWS)
    }

    pub(crate) fn of_records(&self, records: &Records) -> Result<Explanations> {
        let (predictor, schema) = (self.model.predictor(), self.model.encoder().schema());
        let predictions = predictor.predict_records(schema, records)?;
        let output = |row| self.output.unwrap_or_else(|| self.model.decide(row));
        let outputs: Vec<usize> = predictions.iter_rows().map(output).collect();
        let totals: Vec<f64> = (0..outputs.len())
            .map(|i| predictions[(i, outputs[i])])
            .collect();
        let (mut bases, mut contributions) = self.attribution.explain(records, &outputs)?;
        for (i, (base, total)) in bases.iter_mut().zip(&totals).enumerate() {
            // Rules are summed in single precision. What that rounds off is spread over the contributions.
            let row = contributions.row_mut(i);
            let (gap, size) = (
                total - *base - row.iter().sum::<f64>(),
                row.iter().map(|it| it.abs()).sum::<f64>(),
            );
            if size > 0.0 {
                row.iter_mut().for_each(|it| *it += gap * (it.abs() / size));
            } else {
                *base = *total;
            }
        }
        Ok(Explanations {
            outputs,
            bases,
            contributions,
            totals,
            notes: Vec::new(),
        })
    }
}
