//! The columns that matter most.

use ferrelm_table::Task;

use super::evidence::{Evidence, first};
use super::input::{InputColumn, inputs, target};
use super::page::{Cell, Page, clipped};
use super::words::{number, percent, rows};
use crate::{ExplainOptions, Result, learn::Effort};

const EXPLAINED_ROWS: usize = 500;
const MOST_BARS: usize = 15;

/// Gives the columns that have any effect, the largest first.
pub(super) fn write<'a>(page: &mut Page, evidence: &Evidence<'a>) -> Result<Vec<InputColumn<'a>>> {
    let explainer = evidence
        .model
        .explainer(ExplainOptions::new().effort(Effort::Fast))?;
    let (model, explained) = (
        evidence.model,
        first(&evidence.sample, EXPLAINED_ROWS.min(explainer.most_rows())),
    );
    let why = explainer.of_records(&explained)?;
    let size = |at: usize| {
        why.contributions()
            .view()
            .col(at)
            .map(f64::abs)
            .sum::<f64>()
            / explained.n_rows() as f64
    };
    let mut ranked = Vec::from_iter(inputs(model).into_iter().zip((0..).map(size)));
    linalg_core::sort_by(&mut ranked, |it| -it.1);
    let (total, largest) = (ranked.iter().map(|it| it.1).sum::<f64>(), ranked[0].1);

    let is_classes = model.task() == Task::Classify;
    let moved = match explainer.output() {
        _ if !is_classes => format!("the predicted {}", target(model)),
        Some(class) => format!("the probability of “{}”", clipped(&model.labels()[class])),
        None => "the probability of the predicted class".into(),
    };
    page.heading("Importances");
    page.paragraph(&format!(
        "How far each column moves {moved}, up or down, on average."
    ));
    page.table(
        &["Column", "Mean effect", "Share", ""],
        ranked.iter().take(MOST_BARS).map(|&(input, size)| {
            let effect = if is_classes {
                percent(size).replace('%', " points")
            } else {
                number(size)
            };
            vec![
                Cell::name(input.column.name()),
                Cell::Number(effect),
                Cell::Number(percent(size / total)),
                Cell::Bar(size / largest),
            ]
        }),
    );
    let rest = match ranked.get(MOST_BARS..).filter(|rest| !rest.is_empty()) {
        Some(rest) => format!(
            " The other {} have {} in all.",
            rest.len(),
            percent(rest.iter().map(|it| it.1).sum::<f64>() / total)
        ),
        None => String::new(),
    };
    let caution = explainer
        .caution()
        .map_or(String::new(), |it| format!(" Note that {it}."));
    page.aside(&format!(
        "From the contributions to {}, found the fast way, which is rough where columns interact.{rest}{caution}",
        rows(explained.n_rows())
    ));
    Ok(ranked
        .iter()
        .filter(|it| it.1 > 0.0)
        .map(|it| it.0)
        .collect())
}
