//! How the columns and the predictions differ from those of training.

use super::evidence::Evidence;
use super::page::{Cell, Page};
use crate::model::{ColumnDrift, Drift, Seen};

/// The columns that are listed, unless more have drifted.
const MOST_LINES: [usize; 2] = [12, 100];

pub(super) fn write(page: &mut Page, evidence: &Evidence<'_>) {
    let Some(watch) = &evidence.watch else {
        return page.paragraph("The model did not keep a summary of its training rows, so drift cannot be measured. A new fit keeps one.");
    };
    let drift = Drift::of(watch, evidence.n_rows);
    let mut found = Vec::from_iter(watch.columns().iter().zip(&drift.columns));
    let urgency = |it: &ColumnDrift| (it.drifted, it.finding.is_some());
    found.sort_by(|a, b| {
        urgency(b.1)
            .cmp(&urgency(a.1))
            .then(b.1.psi.total_cmp(&a.1.psi))
    });
    let n_drifted = drift.columns.iter().filter(|it| it.drifted).count();
    page.lead(&match n_drifted {
        _ if found.is_empty() => "Drift is not measured for free text and sparse columns, which are all that this model reads.".into(),
        0 => "No column differs from training by more than chance, and by enough to matter.".into(),
        count => format!(
            "{count} of {} columns {} unlike training. The model may be less reliable on such rows.",
            found.len(),
            if count == 1 { "is" } else { "are" }
        ),
    });
    found.truncate(n_drifted.clamp(MOST_LINES[0], MOST_LINES[1]));
    let columns = found.iter().map(|(seen, it)| {
        line(
            &it.name,
            seen,
            it.finding
                .as_ref()
                .map_or("Nothing of note.".into(), |finding| {
                    format!("It {finding}.")
                }),
        )
    });
    let predictions = watch
        .predictions()
        .map(|seen| line("(the prediction)", seen, String::new()));
    page.table(
        &["Column", "Spread", "PSI", "Finding"],
        columns.chain(predictions),
    );
    page.aside(
        "Grey bars are the training rows and blue bars these rows, by tenths of training or by level, with missing values last. \
         PSI is the population stability index: 0 is no change, and over 0.25 a large one. The columns that differ most are listed.",
    );
}

fn line(name: &str, seen: &Seen<'_>, finding: String) -> Vec<Cell> {
    let [ours, theirs] = seen.counts();
    let [n, m] = [&ours, &theirs].map(|counts| counts.iter().sum::<f64>());
    let shares = ours.iter().zip(&theirs).map(|(a, b)| [b / m, a / n]);
    vec![
        Cell::name(name),
        Cell::Shares(shares.filter(|it| *it != [0.0; 2]).collect()),
        Cell::Number(format!("{:.3}", seen.psi())),
        Cell::Prose(finding),
    ]
}
