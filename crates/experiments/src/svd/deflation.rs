//! The paper's Experiment 2.

use ferrelm_plot::{Figure, Panel};

use super::RULES;
use super::runs::{Feed, Pick, Runs, SPECTRUM, Setup, shown};
use crate::stats::median_line;
use crate::{Context, Findings, Result, Table};

const SEEDS: u64 = 200;

fn panel(runs: &Runs, title: &str, label: &str, pick: Pick) -> Panel {
    (0..3).fold(
        Panel::new(title).axes("samples", label).log_x(),
        |panel, mode| {
            panel.series(median_line(
                format!("triplet {}", mode + 1),
                &runs.samples(mode, pick),
            ))
        },
    )
}

pub(super) fn run(context: &Context) -> Result<Findings> {
    let runs = |rule, feed| {
        Setup {
            steps: 3000,
            modes: 3,
            ..Setup::new(rule, feed)
        }
        .runs(SEEDS)
    };
    let value: Pick = |m| m.value;
    let cosine: Pick = |m| m.cosines[0].min(m.cosines[1]);
    let mut table = Table::new([
        "learns from",
        "rule",
        "diverged",
        "value 1",
        "value 2",
        "value 3",
        "cosine 1",
        "cosine 2",
        "cosine 3",
    ]);
    for feed in Feed::BOTH {
        for (rule, name) in context.rules_after(&RULES[..4]) {
            let runs = runs(rule, feed)?;
            let cells = [value, cosine]
                .into_iter()
                .flat_map(|pick: Pick| [0, 1, 2].map(|mode| shown(runs.last(mode, pick), 3)));
            table.row(
                [
                    feed.name().into(),
                    name.into(),
                    format!("{} of {SEEDS}", runs.diverged()),
                ]
                .into_iter()
                .chain(cells),
            );
        }
    }
    let coupled = runs(RULES[0].0, Feed::Running)?;
    let mut findings = Findings::default();
    findings.note(format!(
        "The first experiment's problem, with three estimates, 3,000 samples and {SEEDS} seeds. As in the paper, the figures \
         use the running matrix. All three estimates step from their old values. Assumed: estimate i + 1 learns from A_i - (u_i' A_i v_i) u_i v_i', and every s(0) is 10."
    ));
    let caption = "The coupled rule: median and quartiles of the runs that have not yet diverged.";
    let sides = |title: &str, label: &str, picks: [Pick; 2]| {
        Figure::new(title)
            .panel(panel(&coupled, "left vectors", label, picks[0]))
            .panel(panel(&coupled, "right vectors", label, picks[1]))
    };
    findings.figure(
        "figure-7",
        caption,
        sides(
            "Figure 7: direction cosines",
            "direction cosine",
            [|m| m.cosines[0], |m| m.cosines[1]],
        ),
    );
    findings.figure(
        "figure-8",
        caption,
        sides(
            "Figure 8: lengths",
            "length",
            [|m| m.lengths[0], |m| m.lengths[1]],
        ),
    );
    let values = SPECTRUM[..3].iter().fold(
        panel(&coupled, "", "singular value", |m| m.value),
        |panel, &s| panel.h_line(s, "true values"),
    );
    findings.figure(
        "figure-9",
        caption,
        Figure::new("Figure 9: singular values").panel(values),
    );
    findings.table("last-steps", "Means of the last 100 steps, as the median over surviving runs. The true values are 10, 5 and 2.", table);

    let (values, cosines) = (
        [0, 1, 2].map(|mode| coupled.last(mode, |m| m.value)),
        [0, 1, 2].map(|mode| coupled.last(mode, cosine)),
    );
    let lost = coupled.diverged_by(usize::MAX);
    findings.claim(
        "Deflation gives the first three triplets",
        (0..3).map(|mode| cosines[mode] > 0.99 && (values[mode] / SPECTRUM[mode] - 1.0).abs() < 0.05).chain([lost <= 5.0]),
        format!(
            "Cosines above 0.99, values within 5%, and at most 5% of runs diverge; running matrix: values {values:.2?}, \
             cosines {cosines:.4?}, {lost:.1}% diverge."
        ),
    );
    Ok(findings)
}
