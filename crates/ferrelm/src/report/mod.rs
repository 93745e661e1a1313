//! One page about a model and a table, for a reader who did not train it.

mod classes;
mod columns;
mod effects;
mod evidence;
mod numbers;
mod overlap;
mod page;
mod scores;
mod weaknesses;

use evidence::Evidence;
use linalg_core::Observer;
use page::{Page, clipped};

use crate::metrics::Metrics;
use crate::model::short;
use crate::{Batches, Data, Evaluation, ExplainOptions, Model, Result, Silent};

/// A report on a model, as one HTML page that needs no other file and no network.
#[derive(Clone, Debug)]
pub struct HtmlReport {
    html: String,
    evaluation: Evaluation,
    overlap: Option<String>,
}

impl HtmlReport {
    /// The page.
    pub fn html(&self) -> &str {
        &self.html
    }

    /// The scores that it shows, and the notes on the table.
    pub fn evaluation(&self) -> &Evaluation {
        &self.evaluation
    }

    /// The page's warning, if the rows look like those that the model was trained on.
    pub fn training_rows_warning(&self) -> Option<&str> {
        self.overlap.as_deref()
    }
}

impl Model {
    /// Reports on how it does on a table that has the target. A file of any length is streamed.
    pub fn report(&self, data: impl Into<Data>) -> Result<HtmlReport> {
        self.report_on(self.batches(data)?, &Silent)
    }

    /// The same for a table that is open.
    pub fn report_on(&self, batches: Batches<'_>, observer: &dyn Observer) -> Result<HtmlReport> {
        let evidence = Evidence::gather(self, batches, observer)?;
        let (explainer, mut page) = (self.explainer(ExplainOptions::new())?, Page::default());
        page.aside(&format!(
            "Scored on {} of {}. The model learned from {}.",
            rows(evidence.evaluation.metrics().n_rows()),
            clipped(&evidence.source),
            rows(self.n_rows())
        ));
        evidence
            .overlap
            .iter()
            .for_each(|warning| page.warning(warning));

        page.section("How good it is");
        scores::write(&mut page, &evidence);
        match evidence.evaluation.metrics() {
            Metrics::Classes(metrics) => classes::write(&mut page, &evidence, metrics),
            Metrics::Numbers(metrics) => numbers::write(&mut page, &evidence, metrics)?,
        }
        page.section("What it goes by");
        effects::write(&mut page, &evidence, &explainer, observer)?;
        page.section("Where it does worst");
        weaknesses::write(&mut page, &evidence, &explainer)?;
        page.section("Drift from training");
        columns::write_drift(&mut page, &evidence);
        page.section("Columns and notes");
        columns::write_reading(&mut page, &evidence);

        let title = format!("A model that predicts {}", evidence.target_names());
        Ok(HtmlReport {
            html: page.finish(&title),
            overlap: evidence.overlap,
            evaluation: evidence.evaluation,
        })
    }
}

/// With a comma between thousands.
fn grouped(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

fn rows(count: usize) -> String {
    format!(
        "{} row{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

/// Only all is 100%, and only none is 0%.
fn percent(share: f64) -> String {
    match share {
        _ if !share.is_finite() => "n/a".into(),
        _ if 0.0 < share && share < 0.0005 => "under 0.1%".into(),
        _ if (0.9995..1.0).contains(&share) => "over 99.9%".into(),
        _ => format!("{:.1}%", 100.0 * share),
    }
}

fn number(value: f64) -> String {
    if value.is_nan() {
        "n/a".into()
    } else {
        short(value)
    }
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
