//! Where Picard iteration stops converging, beside what the paper's bounds and the spectral radius say.

use ferrelm_plot::{Figure, Panel, Series};
use linalg_core::parallel::Parallel;
use ncelm::{Bounds, Diagnosis, Penalty, Problem, Report, Silent};

use super::{Data, l1_steps};
use crate::{Context, Findings, Result, Table};

const SEEDS: u64 = 4;
const MOST_STEPS: usize = 1000;
const TRACED_STEPS: usize = 30;
type Bound = (&'static str, fn(&Bounds) -> f64);
const BOUNDS: [Bound; 3] = [
    ("Eq. 48", |b| b.eq48),
    ("Eq. 50 (root of Eq. 51)", |b| b.eq51),
    ("Eq. 52", |b| b.eq52),
];

struct Trial {
    diagnosis: Diagnosis,
    picard: Report,
}

impl Trial {
    fn radius(&self) -> f64 {
        self.diagnosis.spectral_radius().unwrap_or(f64::NAN)
    }

    /// The bound at each traced step.
    fn bounds(&self, (_, of): Bound) -> impl Iterator<Item = f64> {
        self.diagnosis
            .steps()
            .iter()
            .map(move |step| of(&step.bounds))
    }

    fn first(&self, bound: Bound) -> f64 {
        self.bounds(bound).next().unwrap_or(f64::NAN)
    }
}

fn picard(context: &Context, data: &Data, seed: u64, lambda: f64) -> Result<Report> {
    Ok(context
        .paper_params(seed)
        .lambda(lambda)
        .tol(1e-6)
        .max_iter(MOST_STEPS)
        .fit(&data.x, &data.y)?
        .into_parts()
        .1)
}

/// The `lambda` at which `below` turns false, within a factor of 2 of `guess`, to 1%.
fn bisect(guess: f64, mut below: impl FnMut(f64) -> Result<bool>) -> Result<f64> {
    let (mut low, mut high) = (guess / 2.0, guess * 2.0);
    for _ in 0..6 {
        let middle = (low * high).sqrt();
        *(if below(middle)? { &mut low } else { &mut high }) = middle;
    }
    Ok((low * high).sqrt())
}

/// Where Picard stops converging, where the radius is 1, and the rule of thumb.
fn limits(context: &Context, data: &Data, seed: u64) -> Result<[f64; 3]> {
    let mut rows = data.block()?;
    let mut problem = Problem::new(&context.paper_params(seed), &mut rows, &Silent)?;
    let thumb = problem.picard_limit();
    let stable = |lambda| {
        Ok(problem
            .spectral_radius(Penalty::Lambda(lambda), &Silent)?
            .is_some_and(|radius| radius < 1.0))
    };
    Ok([
        bisect(thumb, |lambda| {
            Ok(picard(context, data, seed, lambda)?.converged())
        })?,
        bisect(thumb, stable)?,
        thumb,
    ])
}

fn figure(data: &Data, trials: &[Trial], limit: f64) -> Figure {
    let marked = |panel: Panel| {
        panel
            .log_x()
            .log_y()
            .v_line(limit, "Picard stops converging")
    };
    let over_lambda = |name: &str, value: &dyn Fn(&Trial) -> f64| {
        Series::line(
            name,
            trials.iter().map(|t| (t.diagnosis.lambda(), value(t))),
        )
    };
    let last_ratio = |trial: &Trial| match trial.picard.steps() {
        [.., before, last] => last.l2 / before.l2,
        _ => f64::NAN,
    };
    let observed = Series::points(
        "ratio of Picard's last two steps",
        trials.iter().map(|t| (t.diagnosis.lambda(), last_ratio(t))),
    );
    let radius = marked(Panel::new("The spectral radius").axes("λ", "factor per step"))
        .series(over_lambda("spectral radius", &Trial::radius).style(0, 0))
        .series(observed.style(1, 0))
        .h_line(1.0, "");
    let mut bounds =
        marked(Panel::new("The paper's bounds at the first step").axes("λ", "bound on λ"));
    for (i, bound) in BOUNDS.into_iter().enumerate() {
        bounds = bounds.series(
            over_lambda(bound.0, &|trial| trial.first(bound))
                .markers()
                .style(2 + i, 0),
        );
    }
    bounds = bounds.series(over_lambda("λ itself", &|trial| trial.diagnosis.lambda()).style(5, 1));
    Figure::new(format!("The limit of Picard iteration on {}", data.name))
        .panel(radius)
        .panel(bounds)
}

fn curves(context: &Context, data: &Data, limit: f64) -> Result<Figure> {
    let mut steps = Panel::new("Steps")
        .axes("iteration", "L1 norm of the step")
        .log_y()
        .y_range(1e-9, 1e4);
    let mut bounds = Panel::new("The bound of Eq. 50 at each step")
        .axes("iteration", "bound / λ")
        .log_y()
        .h_line(1.0, "");
    for factor in [0.1, 0.5, 0.9, 1.2, 10.0] {
        let (params, lambda, name) = (
            context.paper_params(0).tol(0.0).max_iter(100),
            factor * limit,
            format!("λ = {:.1e}", factor * limit),
        );
        let mut rows = data.block()?;
        let mut problem = Problem::new(&params, &mut rows, &Silent)?;
        let traced = problem.contractions(Penalty::Lambda(lambda), 100, &Silent)?;
        bounds = bounds.series(Series::line(
            &name,
            (1..)
                .map(f64::from)
                .zip(traced.iter().map(|step| step.bounds.eq50 / lambda)),
        ));
        steps = steps.series(Series::line(
            name,
            l1_steps(problem.solve(Penalty::Lambda(lambda), &Silent)?.report()),
        ));
    }
    Ok(Figure::new(format!(
        "Either side of the limit, λ = {limit:.1e}, on {}",
        data.name
    ))
    .panel(steps)
    .panel(bounds))
}

fn claims_on_bounds(trials: &[Trial], findings: &mut Findings) {
    for bound in BOUNDS {
        let allowed: Vec<_> = trials
            .iter()
            .filter(|trial| trial.diagnosis.lambda() < trial.first(bound))
            .collect();
        let lost = allowed
            .iter()
            .filter(|trial| !trial.picard.converged())
            .count();
        let largest = allowed.last().map_or("none".into(), |trial| {
            format!("{:.1e}", trial.diagnosis.lambda())
        });
        findings.claim(
            format!("A lambda within {} at the first step makes the iteration converge", bound.0),
            [!allowed.is_empty() && lost == 0],
            format!("It admits {} of the {} values tried (largest: {largest}), and {lost} of those do not converge.", allowed.len(), trials.len()),
        );
    }
    let tighter = |steps: std::ops::Range<usize>| {
        let traced = trials.iter().flat_map(|trial| {
            trial
                .diagnosis
                .steps()
                .iter()
                .take(steps.end)
                .skip(steps.start)
        });
        traced
            .map(|step| step.bounds.eq52 <= step.bounds.eq51)
            .collect::<Vec<bool>>()
    };
    let (first, later) = (tighter(0..1), tighter(1..TRACED_STEPS));
    let share = |checks: &[bool]| {
        format!(
            "{} of {}",
            checks.iter().filter(|&&yes| yes).count(),
            checks.len()
        )
    };
    findings.claim(
        "Eq. 52 is more restrictive than Eq. 50",
        [&first[..], &later].concat(),
        format!(
            "It is the smaller at {} first steps, and at {} later ones.",
            share(&first),
            share(&later)
        ),
    );
    // A bound that grows without limit leaves its first value, and lambda, far behind.
    let relaxes = |t: &Trial| {
        t.bounds(BOUNDS[1])
            .last()
            .is_some_and(|last| last > 100.0 * t.first(BOUNDS[1]).max(t.diagnosis.lambda()))
    };
    let count = |converged| {
        trials
            .iter()
            .filter(move |trial| trial.picard.converged() == converged)
    };
    let told = |converged| {
        format!(
            "{} of the {}",
            count(converged).filter(|t| relaxes(t)).count(),
            count(converged).count()
        )
    };
    findings.claim(
        "The bound grows without limit over the iterations (Eq. 55)",
        trials.iter().map(relaxes),
        format!(
            "Within {TRACED_STEPS} steps it passes 100 times both its first value and lambda in {} runs that converge, and in {} that \
             do not: the argument assumes the convergence that it is meant to prove.",
            told(true),
            told(false)
        ),
    );
}

pub(super) fn run(context: &Context) -> Result<Findings> {
    let (data, mut findings) = (Data::of_paper(context)?, Findings::default());
    data.introduce(&mut findings);
    findings.note(format!(
        "The settings are those of Figure 1. A run has converged if its relative step falls to 1e-6 within {MOST_STEPS} iterations. \
         The bounds are computed as printed, for consecutive iterates, and each is the least over learners and outputs."
    ));
    let trial = |half_decades: i32| -> Result<Trial> {
        let (lambda, mut rows) = (10f64.powf(f64::from(half_decades) / 2.0), data.block()?);
        let diagnosis = Problem::new(&context.paper_params(0), &mut rows, &Silent)?.diagnose(
            Penalty::Lambda(lambda),
            TRACED_STEPS,
            &Silent,
        )?;
        Ok(Trial {
            diagnosis,
            picard: picard(context, &data, 0, lambda)?,
        })
    };
    let trials: Vec<Trial> = (-12..=2).par_try(trial)?;
    let limits: Vec<[f64; 3]> = (0..SEEDS).par_try(|seed| limits(context, &data, seed))?;
    let limit = limits[0][0];

    let caption = "Left: Picard's rate is the spectral radius until that reaches 1; beyond, it cycles. Right: a bound admits the values \
                   of lambda at which it lies above the diagonal. Seed 0.";
    findings.figure("bounds", caption, figure(&data, &trials, limit));
    findings.figure(
        "curves",
        "Beyond the limit the step settles at the width of a cycle of two points. Seed 0.",
        curves(context, &data, limit)?,
    );
    let mut table = Table::new([
        "seed",
        "Picard stops converging",
        "spectral radius = 1",
        "4 C / max |F0|²",
    ]);
    for (seed, limits) in limits.iter().enumerate() {
        table.row(
            [seed.to_string()]
                .into_iter()
                .chain(limits.map(|lambda| format!("{lambda:.2e}"))),
        );
    }
    findings.table(
        "limits",
        "The limit on lambda: the first two columns by bisection, to 1%.",
        table,
    );

    let lost: Vec<_> = trials
        .iter()
        .filter(|trial| !trial.picard.converged())
        .collect();
    findings.claim(
        "The iteration converges for any lambda (Section 4.1)",
        [lost.is_empty()],
        format!(
            "{} of {} values from 1e-6 to 10 do not converge. The limit is {limit:.1e}.",
            lost.len(),
            trials.len()
        ),
    );
    let mut rows = data.block()?;
    let rising = (-8..=4).map(|half_octaves| {
        Penalty::Lambda(limit * 2f64.powf(f64::from(half_octaves) / 2.0 + 0.25))
    });
    let path = Problem::new(
        &context.paper_params(0).tol(1e-6).max_iter(MOST_STEPS),
        &mut rows,
        &Silent,
    )?
    .path(rising, &Silent)?;
    let first_lost = path
        .iter()
        .map(|fit| fit.report())
        .find(|report| !report.converged());
    findings.claim(
        "Starting at a small lambda and raising it reaches any lambda (Section 4.1)",
        [first_lost.is_none()],
        first_lost.map_or("Every solve on a path to 4.8 times the limit converges.".into(), |report| {
            format!("With lambda raised by a factor of 1.41 after each solve, the solve at {:.1e} ends {}.", report.lambda(), report.stop())
        }),
    );
    claims_on_bounds(&trials, &mut findings);
    let gap = |column: usize| {
        limits
            .iter()
            .map(|row| (row[column] / row[0] - 1.0).abs())
            .fold(0.0, f64::max)
    };
    findings.claim(
        "Not in the paper: the iteration converges just when the spectral radius at the fixed point is below 1",
        trials.iter().map(|trial| trial.picard.converged() == (trial.radius() < 1.0)).chain([gap(1) < 0.1]),
        format!(
            "Checked at each of the {} values. Over {SEEDS} seeds the radius reaches 1 within {:.0}% of the observed limit (10% is allowed), \
             and the rule of thumb is within {:.0}%.",
            trials.len(),
            100.0 * gap(1),
            100.0 * gap(2)
        ),
    );
    Ok(findings)
}
