//! The speed-stability problem: one step size, and data of every scale.

use ferrelm_plot::{Figure, Panel, Series};

use super::RULES;
use super::runs::{Feed, SPECTRUM, Setup, shown};
use crate::{Context, Findings, Result};

const SEEDS: u64 = 40;

/// For each first singular value: it, the median steps to align, and the percentage diverged.
fn sweep(setup: Setup, start_follows_scale: bool) -> Result<Vec<[f64; 3]>> {
    let at = |half_decades: i32| {
        let scale = 10f64.powf(f64::from(half_decades) / 2.0);
        let start_value = SPECTRUM[0] * if start_follows_scale { scale } else { 1.0 };
        let runs = Setup {
            spectrum: SPECTRUM.map(|value| scale * value),
            start_value,
            ..setup
        }
        .runs(SEEDS)?;
        Ok([
            scale * SPECTRUM[0],
            runs.steps_to_align(),
            runs.diverged_by(usize::MAX),
        ])
    };
    (-6..=4).map(at).collect()
}

/// The fewest and the most steps, and the largest percentage diverged.
fn extremes(sweep: &[[f64; 3]]) -> [f64; 3] {
    sweep
        .iter()
        .fold([f64::INFINITY, 0.0, 0.0], |[fewest, most, lost], point| {
            [fewest.min(point[1]), most.max(point[1]), lost.max(point[2])]
        })
}

pub(super) fn run(context: &Context) -> Result<Findings> {
    let mut findings = Findings::default();
    findings.note(format!(
        "Every singular value of the first experiment is multiplied by one factor, and the step stays 0.02. s(0) is the \
         first singular value, except in the line marked otherwise. There are {SEEDS} seeds at each scale."
    ));
    let rules = context.rules_after(&RULES);
    let lines = rules
        .iter()
        .map(|&(rule, name)| (rule, name, true))
        .chain([(RULES[0].0, "coupled, s(0) = 10 throughout", false)]);
    let (mut figure, mut running) = (Figure::new("Speed and stability against scale"), Vec::new());
    for feed in Feed::BOTH {
        let panel = |label| {
            Panel::new(feed.name())
                .axes("first singular value", label)
                .log_x()
        };
        let (mut speed, mut lost) = (
            panel("steps to a cosine of 0.95")
                .log_y()
                .y_range(10.0, 2000.0),
            panel("runs diverged (%)"),
        );
        for (rule, name, follows) in lines.clone() {
            let sweep = sweep(Setup::new(rule, feed), follows)?;
            let line = |column: usize| {
                Series::line(name, sweep.iter().map(|point| (point[0], point[column]))).markers()
            };
            (speed, lost) = (speed.series(line(1)), lost.series(line(2)));
            if feed == Feed::Running {
                running.push(extremes(&sweep));
            }
        }
        figure = figure.panel(speed).panel(lost);
    }
    findings.figure("sweep", "Steps are medians. A point is missing where half the runs diverge or do not align in 2,000 samples. \
         The three coupled rules and NQC often lie on one line.", figure);

    let steady =
        |line: usize| running[line][1] <= 1.1 * running[line][0] && running[line][2] <= 5.0;
    let told = |line: usize| {
        format!(
            "fewest steps {}, most {}, up to {:.0}% diverge",
            shown(running[line][0], 0),
            shown(running[line][1], 0),
            running[line][2]
        )
    };
    findings.claim(
        "The coupled rule's speed does not depend on the scale of the singular values",
        [steady(0), steady(rules.len())],
        format!(
            "Steps within 10% of each other and at most 5% of runs diverge, on the running matrix; with s(0) scaled to match: {}; \
             with s(0) fixed: {}.",
            told(0),
            told(rules.len())
        ),
    );
    findings.claim(
        "The speed of the rules that are not coupled does",
        [3, 4, 5].map(|line| !steady(line)),
        format!(
            "The same test must fail; {}.",
            [3, 4, 5]
                .map(|line| format!("{}: {}", RULES[line].1, told(line)))
                .join("; ")
        ),
    );
    Ok(findings)
}
