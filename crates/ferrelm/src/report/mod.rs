//! One page about a model and a table, for a reader who did not train it.

mod classes;
mod columns;
mod confusion;
mod curves;
mod drift;
mod effects;
mod evidence;
mod input;
mod numbers;
mod overlap;
mod page;
mod periods;
mod scores;
mod segments;
mod slices;
mod words;
mod worst_rows;

use evidence::Evidence;
use linalg_core::Observer;
use page::{Page, clipped};
use words::rows;

use crate::metrics::Metrics;
use crate::{Batches, Data, Evaluation, ExplainOptions, Model, Note, Result, Silent};

/// A report on a model, as one HTML page that needs no other file and no network.
#[derive(Clone, Debug)]
pub struct HtmlReport {
    html: String,
    evaluation: Option<Evaluation>,
    notes: Vec<Note>,
    overlap: Option<String>,
}

impl HtmlReport {
    /// The page.
    pub fn html(&self) -> &str {
        &self.html
    }

    /// The scores that it shows, if the table has the target.
    pub fn evaluation(&self) -> Option<&Evaluation> {
        self.evaluation.as_ref()
    }

    /// What the user should know about the table.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The page's warning, if the rows look like those that the model was trained on.
    pub fn training_rows_warning(&self) -> Option<&str> {
        self.overlap.as_deref()
    }
}

impl Model {
    /// Reports on how it does on a table. With no target there are no scores. A file of any length is streamed.
    pub fn report(&self, data: impl Into<Data>) -> Result<HtmlReport> {
        self.report_on(self.batches(data)?, &Silent)
    }

    /// The same for a table that is open, which may be scored [by](Batches::by) a column.
    pub fn report_on(&self, batches: Batches<'_>, observer: &dyn Observer) -> Result<HtmlReport> {
        let (evidence, mut page) = (Evidence::gather(self, batches, observer)?, Page::default());
        let (source, learned) = (clipped(&evidence.source), rows(self.n_rows()));
        page.aside(&match &evidence.scored {
            Some(it) => format!("Scored on {} of {source}. The model learned from {learned}.", rows(it.evaluation.metrics().n_rows())),
            None => format!("On {} of {source}, which have no target to score against. The model learned from {learned}.", rows(evidence.n_rows)),
        });
        (evidence.overlap.iter()).for_each(|warning| page.warning(warning));

        if let Some(scored) = &evidence.scored {
            page.section("How good it is");
            scores::write(&mut page, scored);
            match scored.evaluation.metrics() {
                Metrics::Classes(metrics) => classes::write(&mut page, scored, metrics),
                Metrics::Numbers(metrics) => numbers::write(&mut page, scored, metrics)?,
            }
            scores::write_deciles(&mut page, scored);
        }
        page.section("What it goes by");
        let ranked = effects::write(&mut page, &evidence)?;
        curves::write(&mut page, &evidence, &ranked, observer)?;
        if let Some(scored) = &evidence.scored {
            page.section("Where it does worst");
            scores::write_by(&mut page, scored);
            segments::write(&mut page, scored);
            periods::write(&mut page, scored);
            worst_rows::write(&mut page, scored, &self.explainer(ExplainOptions::new())?)?;
        }
        page.section("Drift from training");
        drift::write(&mut page, &evidence);
        page.section("Columns and notes");
        columns::write(&mut page, &evidence);

        let title = match self.encoder().targets().len() {
            1 => format!("A model that predicts {}", input::target(self)),
            count => format!(
                "A model that predicts {} and {} more",
                input::target(self),
                count - 1
            ),
        };
        Ok(HtmlReport {
            html: page.finish(&title),
            evaluation: evidence.scored.map(|it| it.evaluation),
            notes: evidence.notes,
            overlap: evidence.overlap,
        })
    }
}
