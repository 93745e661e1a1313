//! The paper's Experiment 1.

use ferrelm_plot::{Figure, Panel, Series};

use super::RULES;
use super::runs::{Feed, Pick, Runs, SPECTRUM, Setup, shown};
use crate::stats::median_line;
use crate::{Context, Findings, Result, Table};

const SEEDS: u64 = 200;
const COUPLED: usize = 0;
const KAISER: usize = 1;
const NQC: usize = 3;
const GRADIENT: usize = 4;

const MEASURES: [(&str, Pick); 7] = [
    ("direction cosine of u", |m| m.cosines[0]),
    ("direction cosine of v", |m| m.cosines[1]),
    ("length of u", |m| m.lengths[0]),
    ("length of v", |m| m.lengths[1]),
    ("singular value", |m| m.value),
    ("left singular error", |m| m.errors[0]),
    ("right singular error", |m| m.errors[1]),
];

/// For each feed, the runs of each rule.
type Results = Vec<(Feed, Vec<Runs>)>;

pub(super) fn run(context: &Context) -> Result<Findings> {
    let (rules, names): (Vec<_>, Vec<_>) = context.rules_after(&RULES).into_iter().unzip();
    let of_feed = |feed| {
        Ok((
            feed,
            rules
                .iter()
                .map(|&rule| Setup::new(rule, feed).runs(SEEDS))
                .collect::<Result<_>>()?,
        ))
    };
    let results: Results = Feed::BOTH.into_iter().map(of_feed).collect::<Result<_>>()?;
    let mut findings = Findings::default();
    findings.note(
        "Our copy of the paper lacks its display equations. The coupled rule here is a reconstruction with the \
         eigenvalues that the paper states, and the verdicts are on it, not on the printed equations. Newton is the step \
         that follows from its Appendix A. Kaiser's rule, NQC and \
         the Hebbian rule are recalled from the literature; the normalised gradient stands in for Kong's rule; the \
         renormalised rule is ours.",
    );
    findings.note(format!(
        "From the paper: an 11 x 9 matrix with cosine vectors, white Gaussian y, x = A y, a step of 0.02, and a start \
         orthogonal to the first pair. Assumed: the DCT-II, the singular values {SPECTRUM:?}, unit start vectors, \
         s(0) = 10 and 2,000 samples. The paper describes steps on single samples; we also run each rule on the running \
         mean of x y'. There are {SEEDS} seeds. A run has diverged once a length passes 1,000."
    ));
    figures(&results, &names, &mut findings);
    table(&results, &names, &mut findings);
    claims(&results, &mut findings);
    match_printed_errors(&mut findings)?;
    Ok(findings)
}

/// Looks among the settings that the paper leaves open for those that give its singular errors.
fn match_printed_errors(findings: &mut Findings) -> Result<()> {
    const PRINTED: [f64; 2] = [0.0095, 0.0104];
    let flat = std::array::from_fn(|i| if i == 0 { 10.0 } else { 5.0 });
    let against: [(&str, [Pick; 2]); 2] = [
        ("true matrix", [|m| m.errors[0], |m| m.errors[1]]),
        (
            "running matrix",
            [|m| m.running_errors[0], |m| m.running_errors[1]],
        ),
    ];
    let mut table = Table::new([
        "singular values",
        "steps",
        "measured against",
        "left singular error",
        "right singular error",
    ]);
    let mut best = (f64::INFINITY, String::new());
    for (spectrum, values) in [(SPECTRUM, "10, 5, 2, ..., 0.01"), (flat, "10, 5, ..., 5")] {
        for steps in [1000, 1500, 2000, 3000] {
            let runs = Setup {
                spectrum,
                steps,
                ..Setup::new(RULES[COUPLED].0, Feed::Running)
            }
            .runs(SEEDS)?;
            for (matrix, picks) in against {
                let errors = picks.map(|pick| runs.last(0, pick));
                let [left, right] = errors.map(|error| shown(error, 4));
                let miss = [0, 1].map(|side| (errors[side] / PRINTED[side]).ln().abs());
                if miss[0].max(miss[1]) < best.0 {
                    best = (
                        miss[0].max(miss[1]),
                        format!(
                            "{left} and {right}, against the {matrix}, with singular values of {values} and {steps} steps"
                        ),
                    );
                }
                table.row([values.into(), steps.to_string(), matrix.into(), left, right]);
            }
        }
    }
    findings.table(
        "table-1-settings",
        "The coupled rule on the running matrix, under settings that the paper leaves open.",
        table,
    );
    findings.claim(
        "Its singular errors are 0.0095 and 0.0104 (Table I)",
        [best.0 < 1.25f64.ln()],
        format!(
            "Some setting gives both within a factor of 1.25. The nearest is {}.",
            best.1
        ),
    );
    Ok(())
}

fn figures(results: &Results, names: &[&str], findings: &mut Findings) {
    let panel = |(feed, rules): &(Feed, Vec<Runs>), measure: usize| {
        let (label, pick) = MEASURES[measure];
        // Only the coupled rules estimate the singular value.
        let drawn = rules
            .iter()
            .zip(names)
            .enumerate()
            .filter(|(at, _)| measure < 4 || !(NQC..RULES.len()).contains(at));
        let panel = drawn.fold(
            Panel::new(feed.name()).axes("samples", label).log_x(),
            |panel, (_, (runs, &name))| panel.series(median_line(name, &runs.samples(0, pick))),
        );
        match (measure, feed) {
            (0 | 1, _) => panel.y_range(0.0, 1.02),
            (2 | 3, Feed::Sample) => panel.y_range(0.5, 3.0).h_line(1.0, "true value"),
            (2 | 3, _) => panel.h_line(1.0, "true value"),
            (4, _) => panel.y_range(0.0, 14.0).h_line(SPECTRUM[0], "true value"),
            _ => panel.log_y().y_range(0.01, 3.0),
        }
    };
    for number in 1..=6 {
        let (title, measures) = if number < 6 {
            (MEASURES[number - 1].0, number - 1..number)
        } else {
            ("singular errors", 5..7)
        };
        let panels =
            measures.flat_map(|measure| results.iter().map(move |result| panel(result, measure)));
        findings.figure(
            format!("figure-{number}"),
            "Median and quartiles of the runs that have not yet diverged. A line ends when fewer than a tenth are left. \
             The three coupled rules often lie on one line.",
            panels.fold(Figure::new(format!("Figure {number}: {title}")), Figure::panel),
        );
    }
    let lost = results.iter().map(|(feed, rules)| {
        let panel = Panel::new(feed.name())
            .axes("samples", "runs diverged (%)")
            .y_range(-2.0, 102.0);
        rules.iter().zip(names).fold(panel, |panel, (runs, &name)| {
            panel.series(Series::line(
                name,
                (0..=2000)
                    .step_by(10)
                    .map(|step| (step as f64, runs.diverged_by(step))),
            ))
        })
    });
    findings.figure(
        "diverged",
        "The share of runs that have diverged.",
        lost.fold(Figure::new("Divergence"), Figure::panel),
    );
}

fn table(results: &Results, names: &[&str], findings: &mut Findings) {
    let mut table = Table::new(
        ["learns from", "rule", "diverged", "steps to 0.95"]
            .into_iter()
            .chain(MEASURES.map(|measure| measure.0)),
    );
    for (feed, rules) in results {
        for (runs, &name) in rules.iter().zip(names) {
            let start = [
                feed.name().into(),
                name.into(),
                format!("{} of {SEEDS}", runs.diverged()),
                shown(runs.steps_to_align(), 0),
            ];
            table.row(
                start
                    .into_iter()
                    .chain(MEASURES.map(|(_, pick)| shown(runs.last(0, pick), 4))),
            );
        }
    }
    for printed in [
        [
            "Proposed", "", "", "1.0054", "1.0055", "1.0091", "0.9904", "", "0.0095", "0.0104",
        ],
        [
            "Kaiser", "", "", "1.0059", "1.0058", "1.0100", "0.9901", "", "0.0124", "0.0123",
        ],
        [
            "Feng", "", "", "0.9808", "0.9810", "1.0110", "1.0109", "", "", "",
        ],
        [
            "Kong", "", "", "1.0090", "1.0083", "0.9899", "1.0101", "", "", "",
        ],
    ] {
        table.row(["as printed"].into_iter().chain(printed));
    }
    findings.table(
        "table-1",
        "Table I: means of the last 100 steps, as the median over surviving runs. The last four rows are the paper's own; \
         six of their cosines exceed 1, so they cannot be matched.",
        table,
    );
}

fn claims(results: &Results, findings: &mut Findings) {
    // Each claim is checked once for each feed. A comparison with NaN, where no run survived, fails.
    let mut claim = |statement: &str, test: &str, check: &dyn Fn(&[Runs]) -> (bool, String)| {
        let (checks, figures): (Vec<bool>, Vec<String>) = results
            .iter()
            .map(|(feed, rules)| {
                let (passed, figures) = check(rules);
                (
                    passed,
                    format!(
                        "{} ({}): {figures}",
                        feed.name(),
                        if passed { "yes" } else { "no" }
                    ),
                )
            })
            .unzip();
        findings.claim(
            statement,
            checks,
            format!("{test}; {}.", figures.join("; ")),
        );
    };
    let cosine = |runs: &Runs| runs.last(0, |m| m.cosines[0].min(m.cosines[1]));
    claim(
        "The coupled rule finds both vectors of the first triplet",
        "Both cosines end above 0.95 and at most 5% of runs diverge",
        &|rules| {
            let (lost, cosine) = (
                rules[COUPLED].diverged_by(usize::MAX),
                cosine(&rules[COUPLED]),
            );
            (
                lost <= 5.0 && cosine > 0.95,
                format!("{lost:.1}% diverge, cosine {}", shown(cosine, 4)),
            )
        },
    );
    claim(
        "Its vectors converge to length 1",
        "Both within 0.02",
        &|rules| {
            let off = rules[COUPLED].last(0, |m| {
                (m.lengths[0] - 1.0).abs().max((m.lengths[1] - 1.0).abs())
            });
            (off < 0.02, shown(off, 4))
        },
    );
    claim(
        "It estimates the singular value",
        "Within 5% of 10",
        &|rules| {
            let value = rules[COUPLED].last(0, |m| m.value);
            ((value / SPECTRUM[0] - 1.0).abs() < 0.05, shown(value, 3))
        },
    );
    claim(
        "It is more accurate than Kaiser's rule",
        "A singular error at least 5% lower",
        &|rules| {
            let [ours, theirs] =
                [COUPLED, KAISER].map(|rule| rules[rule].last(0, |m| m.errors[0].max(m.errors[1])));
            (
                ours < 0.95 * theirs,
                format!("{} against {}", shown(ours, 4), shown(theirs, 4)),
            )
        },
    );
    claim(
        "Coupled rules converge faster than NQC",
        "The better of the two coupled rules takes 10% fewer steps to a cosine of 0.95",
        &|rules| {
            let (ours, theirs) = (
                rules[COUPLED]
                    .steps_to_align()
                    .min(rules[KAISER].steps_to_align()),
                rules[NQC].steps_to_align(),
            );
            (
                ours < 0.9 * theirs,
                format!("{} against {}", shown(ours, 0), shown(theirs, 0)),
            )
        },
    );
    claim(
        "Coupled rules are more accurate than the others",
        "The better of the two has 1 - cosine 10% below both NQC and the normalised gradient",
        &|rules| {
            let [ours, theirs] = [[COUPLED, KAISER], [NQC, GRADIENT]]
                .map(|[a, b]| 1.0 - cosine(&rules[a]).max(cosine(&rules[b])));
            (
                ours < 0.9 * theirs,
                format!("{} against {}", shown(ours, 4), shown(theirs, 4)),
            )
        },
    );
}
