//! The block tracker against the rules and against the exact result.

use csvd::rules::Rule;
use csvd::{CrossSvd, CrossSvdParams, Method};
use ferrelm_plot::{Figure, Panel};
use linalg_core::parallel::Parallel;

use super::streams::{Streams, subspace_sine};
use crate::stats::{median, median_line, quantile};
use crate::{Context, Findings, Result, Table};

const SEEDS: u64 = 5;
const GAP: [f64; 5] = [10.0, 8.0, 6.0, 4.0, 2.0];
const WIDE: [usize; 2] = [512, 256];

pub(super) fn run(_: &Context) -> Result<Findings> {
    let mut findings = Findings::default();
    findings.note(format!(
        "The tracker is not in the paper. The streams here are shared Gaussian factors plus unit noise in every column, \
         with {SEEDS} seeds. An error is the sine of the largest principal angle between two subspaces."
    ));
    beside_the_rules(&mut findings)?;
    against_exact(&mut findings)?;
    abrupt_change(&mut findings)?;
    Ok(findings)
}

fn over_seeds<T: Send>(run: impl Fn(u64) -> Result<T> + Send + Sync) -> Result<Vec<T>> {
    (0..SEEDS).par_map(run).collect()
}

/// Feeds every state up to each stop, and gives its sine to the truth there; NaN once it has diverged.
fn follow(
    states: &mut [CrossSvd],
    streams: &mut Streams,
    stops: &[usize],
    k: usize,
) -> Result<Vec<Vec<f64>>> {
    let (mut sines, mut done) = (vec![Vec::<f64>::new(); states.len()], 0);
    for &stop in stops {
        let (x, y) = streams.draw(stop - done)?;
        done = stop;
        for (state, sines) in states.iter_mut().zip(&mut sines) {
            let lost = sines.last().is_some_and(|sine| sine.is_nan());
            sines.push(match state.update(&x, &y) {
                Ok(()) if !lost => subspace_sine(state.triplets()?.left(), &streams.left(k))?,
                Ok(()) | Err(csvd::Error::Diverged { .. }) => f64::NAN,
                Err(error) => return Err(error.into()),
            });
        }
    }
    Ok(sines)
}

fn start_all(settings: &[CrossSvdParams], [m, n]: [usize; 2]) -> Result<Vec<CrossSvd>> {
    settings
        .iter()
        .map(|params| Ok(params.start(m, n)?))
        .collect()
}

/// One state's sines over the seeds at each stop. NaN sorts last, so a median survives a minority of them.
fn samples(runs: &[Vec<Vec<f64>>], state: usize, stops: &[usize]) -> Vec<(f64, Vec<f64>)> {
    stops
        .iter()
        .enumerate()
        .map(|(i, &stop)| (stop as f64, runs.iter().map(|run| run[state][i]).collect()))
        .collect()
}

fn beside_the_rules(findings: &mut Findings) -> Result<()> {
    let params = CrossSvd::params().modes(1);
    let sample = |rule, rate| params.method(Method::PerSample(rule)).learning_rate(rate);
    let (names, settings): (Vec<&str>, Vec<_>) = [
        ("exact", params.method(Method::Exact)),
        ("tracker", params.method(Method::Track)),
        ("Kaiser, step 0.02", sample(Rule::Kaiser, 0.02)),
        ("Kaiser, step 0.002", sample(Rule::Kaiser, 0.002)),
        ("coupled, step 0.002", sample(Rule::Coupled, 0.002)),
        ("renormalised, step 0.02", sample(Rule::Renormalized, 0.02)),
        (
            "renormalised, step 0.0005",
            sample(Rule::Renormalized, 0.0005),
        ),
    ]
    .into_iter()
    .unzip();
    let stops = [100, 200, 400, 800, 1600, 3200, 6400, 12_800, 25_600];
    let (mut figure, mut checks, mut evidence) = (
        Figure::new("The first triplet, in one pass"),
        Vec::new(),
        Vec::new(),
    );
    for widths in [[64, 48], WIDE] {
        let runs = over_seeds(|seed| {
            follow(
                &mut start_all(&settings, widths)?,
                &mut Streams::new(widths, &[10.0, 5.0, 2.0, 1.0], 0, seed)?,
                &stops,
                1,
            )
        })?;
        let title = format!("{} x {} columns", widths[0], widths[1]);
        let last = |state: usize| median(runs.iter().map(|run| run[state][stops.len() - 1]));
        let best_rule = (2..names.len()).map(last).fold(f64::INFINITY, f64::min);
        checks.push(last(1) < best_rule);
        evidence.push(format!(
            "{title}: tracker {:.3}, exact {:.3}, best rule {best_rule:.3}",
            last(1),
            last(0)
        ));
        let panel = Panel::new(title)
            .axes("samples", "sine to the true vector")
            .log_x()
            .log_y();
        figure = figure.panel(
            names
                .iter()
                .enumerate()
                .fold(panel, |panel, (state, name)| {
                    panel.series(median_line(*name, &samples(&runs, state, &stops)))
                }),
        );
    }
    findings.figure(
        "rules",
        "Median and quartiles. The rules run per sample, from the exact triplet of the first 64 rows. A line ends where most runs have diverged. \
         The tracker lies on the exact line.",
        figure,
    );
    findings.claim(
        "Ours: with no step to tune, the tracker ends closer than every per-sample rule",
        checks,
        format!("Last sines; {}.", evidence.join("; ")),
    );
    Ok(())
}

fn against_exact(findings: &mut Findings) -> Result<()> {
    let harmonic: Vec<f64> = (1..=100).map(|i| 10.0 / f64::from(i)).collect();
    let cluster: Vec<f64> = (0..60).map(|i| if i < 5 { 5.0 } else { 4.0 }).collect();
    let cases: [(&str, &[f64], usize); 5] = [
        ("10, 8, 6, 4, 2", &GAP, 0),
        ("10/i for 100 factors", &harmonic, 0),
        ("weak: 1 down to 0.6", &[1.0, 0.9, 0.8, 0.7, 0.6], 0),
        ("five at 5 and 55 at 4", &cluster, 0),
        ("10, 8, 6, 4, 2 and 30 strong unshared factors", &GAP, 30),
    ];
    let mut table = Table::new([
        "singular values",
        "working rank",
        "sine",
        "worst sine",
        "error in values (%)",
        "runs warned",
    ]);
    let (mut close, mut warned) = (Vec::new(), Vec::new());
    for (case, (name, spectrum, unshared)) in cases.into_iter().enumerate() {
        let runs = over_seeds(|seed| {
            let (x, y) = Streams::new(WIDE, spectrum, unshared, seed)?.draw(20_000)?;
            let params = CrossSvd::params().modes(5);
            let exact = params.method(Method::Exact).fit(&x, &y)?;
            let errors = |rank| -> Result<(f64, f64, bool)> {
                let found = params
                    .method(Method::Track)
                    .working_rank(rank)
                    .fit(&x, &y)?;
                let sine = subspace_sine(found.left(), exact.left())?
                    .max(subspace_sine(found.right(), exact.right())?);
                let values = found
                    .values()
                    .iter()
                    .zip(exact.values())
                    .map(|(a, b)| 100.0 * (a / b - 1.0).abs());
                Ok((sine, values.fold(0.0, f64::max), found.rank_looks_small()))
            };
            Ok([errors(30)?, errors(80)?])
        })?;
        for (i, rank) in [30, 80].into_iter().enumerate() {
            let sine = |rank| quantile(runs.iter().map(|run| run[i].0), rank);
            let (values, warnings) = (
                median(runs.iter().map(|run| run[i].1)),
                runs.iter().filter(|run| run[i].2).count(),
            );
            table.row([
                name.into(),
                rank.to_string(),
                format!("{:.3}", sine(0.5)),
                format!("{:.3}", sine(1.0)),
                format!("{values:.2}"),
                format!("{warnings} of {SEEDS}"),
            ]);
            warned.extend(runs.iter().filter(|run| run[i].0 > 0.1).map(|run| run[i].2));
            if case < 2 && i == 0 {
                close.push((
                    sine(1.0) < 0.05 && values < 2.0,
                    format!("{name}: worst sine {:.3}, values {values:.2}%", sine(1.0)),
                ));
            }
        }
    }
    findings.table("accuracy", "Five triplets from 20,000 rows of 512 x 256 columns, against the exact result on the same rows. The default working rank is 30. Medians, unless marked.", table);
    let (checks, evidence): (Vec<bool>, Vec<String>) = close.into_iter().unzip();
    findings.claim("Ours: one pass comes within a sine of 0.05 and 2% of the exact result when the spectrum decays", checks, evidence.join("; ") + ".");
    let evidence = format!(
        "It warned in {} of the {} runs with a sine above 0.1.",
        warned.iter().filter(|&&w| w).count(),
        warned.len()
    );
    findings.claim(
        "Ours: the tracker warns when its working rank is too small",
        warned,
        evidence,
    );
    Ok(())
}

fn abrupt_change(findings: &mut Findings) -> Result<()> {
    let (widths, stops): (_, Vec<usize>) = ([256, 128], (1..=40).map(|i| 100 * i).collect());
    let params = CrossSvd::params().modes(3).forget(0.999);
    let settings = [
        params.method(Method::Exact),
        params.method(Method::Track),
        params.method(Method::Track).forget(1.0),
    ];
    let runs = over_seeds(|seed| {
        let mut states = start_all(&settings, widths)?;
        follow(
            &mut states,
            &mut Streams::new(widths, &GAP[..3], 0, SEEDS + seed)?,
            &[5000],
            3,
        )?;
        follow(
            &mut states,
            &mut Streams::new(widths, &GAP[..3], 0, seed)?,
            &stops,
            3,
        )
    })?;
    let names = [
        "exact, forgetting 0.999",
        "tracker, forgetting 0.999",
        "tracker, no forgetting",
    ]
    .into_iter()
    .enumerate();
    let panel = Panel::new("")
        .axes("samples since the change", "sine to the new subspace")
        .y_range(0.0, 1.03);
    let panel = names.fold(panel, |panel, (state, name)| {
        panel.series(median_line(name, &samples(&runs, state, &stops)))
    });
    findings.figure(
        "change",
        "Three triplets of 256 x 128 columns are replaced after 5,000 rows. Median and quartiles.",
        Figure::new("An abrupt change").panel(panel),
    );
    let [exact, tracked] = [0, 1].map(|state| {
        median(runs.iter().map(|run| {
            run[state]
                .iter()
                .position(|&sine| sine < 0.3)
                .map_or(f64::INFINITY, |i| stops[i] as f64)
        }))
    });
    findings.claim(
        "Ours: with forgetting, the tracker follows a change as fast as the exact weighted SVD",
        [tracked.is_finite() && tracked <= 1.1 * exact],
        format!("At most 10% more rows to a sine of 0.3; tracker {tracked}, exact {exact}."),
    );
    Ok(())
}
