//! The paper's test problem, and runs of a rule on it.

use std::f64::consts::PI;

use csvd::Matrix;
use csvd::rules::{Estimate, Learner, Rule};
use linalg_core::parallel::Parallel;
use linalg_core::{axpy, dot, norm};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::Result;
use crate::stats::median;

pub(super) const M: usize = 11;
pub(super) const N: usize = 9;
/// Measures are kept after each of the first steps, and then after every this many.
const EVERY: usize = 10;
/// The last steps, whose mean is the paper's Table I.
const TAIL: usize = 100;

/// The singular values of the test matrix. They are assumed: our copy of the paper lacks them.
pub const SPECTRUM: [f64; N] = [10.0, 5.0, 2.0, 1.0, 0.5, 0.2, 0.1, 0.05, 0.01];

/// What a rule is given in place of `A` at each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    /// The latest `x y'`.
    Sample,
    /// The mean of all `x y'` so far.
    Running,
}

impl Feed {
    pub(super) const BOTH: [Self; 2] = [Self::Sample, Self::Running];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Sample => "per sample",
            Self::Running => "running matrix",
        }
    }
}

/// Vector `i` of the orthonormal DCT-II basis.
fn cosine_vector(i: usize, len: usize) -> Vec<f64> {
    unit(
        (0..len)
            .map(|j| (PI * ((2 * j + 1) * i) as f64 / (2 * len) as f64).cos())
            .collect(),
    )
}

fn unit(vector: Vec<f64>) -> Vec<f64> {
    let length = norm(&vector);
    vector.iter().map(|v| v / length).collect()
}

/// The 11 x 9 test matrix of these singular values, and its triplets.
pub(super) fn problem(spectrum: [f64; N]) -> (Matrix, Vec<Estimate>) {
    let triplet = |i: usize| Estimate::new(cosine_vector(i, M), spectrum[i], cosine_vector(i, N));
    let truth: Vec<Estimate> = (0..N).map(triplet).collect();
    (
        Matrix::from_fn(M, N, |i, j| {
            truth
                .iter()
                .map(|t| t.left()[i] * t.value() * t.right()[j])
                .sum()
        }),
        truth,
    )
}

/// The paper's measures of one estimate; each pair is left, then right.
#[derive(Clone, Copy, Debug)]
pub struct Measures {
    /// The direction cosines with the true vectors.
    pub cosines: [f64; 2],
    /// The lengths.
    pub lengths: [f64; 2],
    /// The magnitude of the singular value.
    pub value: f64,
    /// The singular errors.
    pub errors: [f64; 2],
    /// The same against the running matrix, which leaves out the noise of the samples.
    pub running_errors: [f64; 2],
}

/// Picks one measure.
pub(super) type Pick = fn(&Measures) -> f64;

/// One run from one seed.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// A step and the measures of each mode there, until the run ends or diverges.
    pub curve: Vec<(usize, Vec<Measures>)>,
    /// The step at which it diverged.
    pub diverged: Option<usize>,
    /// The first step at which both cosines of the first mode were above 0.95.
    pub aligned: Option<usize>,
    tail: Vec<Vec<Measures>>,
}

impl Run {
    /// The mean of a measure of one mode over the last 100 steps, unless the run diverged.
    pub fn last_mean(&self, mode: usize, pick: impl Fn(&Measures) -> f64) -> Option<f64> {
        self.diverged.is_none().then(|| {
            self.tail
                .iter()
                .map(|modes| pick(&modes[mode]))
                .sum::<f64>()
                / self.tail.len() as f64
        })
    }
}

/// The conditions of a run: `y` is white, `x = A y`, and the step is 0.02.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// The rule.
    pub rule: Rule,
    /// What it learns from.
    pub feed: Feed,
    /// The number of samples.
    pub steps: usize,
    /// The number of triplets.
    pub modes: usize,
    /// The singular values.
    pub spectrum: [f64; N],
    /// `s(0)`.
    pub start_value: f64,
}

impl Setup {
    /// The paper's first experiment.
    pub fn new(rule: Rule, feed: Feed) -> Self {
        Self {
            rule,
            feed,
            steps: 2000,
            modes: 1,
            spectrum: SPECTRUM,
            start_value: SPECTRUM[0],
        }
    }

    /// One run, from random unit vectors orthogonal to the first pair. A seed gives every rule the same data.
    pub fn run(&self, seed: u64) -> Result<Run> {
        let (a, truth) = problem(self.spectrum);
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut gaussian = |len| {
            (0..len)
                .map(|_| random.sample(StandardNormal))
                .collect::<Vec<f64>>()
        };
        let mut orthogonal_to = |first: &[f64]| {
            let mut vector = gaussian(first.len());
            axpy(-dot(&vector, first), first, &mut vector);
            unit(vector)
        };
        let start = (0..self.modes).map(|_| {
            Estimate::new(
                orthogonal_to(truth[0].left()),
                self.start_value,
                orthogonal_to(truth[0].right()),
            )
        });
        let mut learner = Learner::new(self.rule, 0.02, start.collect())?;
        let (mut run, mut mean) = (Run::default(), Matrix::<f64>::zeros(M, N));
        run.curve
            .push((0, measure(learner.estimates(), &a, &mean, &truth)?));
        for step in 1..=self.steps {
            let y = gaussian(N);
            let x: Vec<f64> = a.iter_rows().map(|row| dot(row, &y)).collect();
            for (i, x) in x.iter().enumerate() {
                mean.row_mut(i)
                    .iter_mut()
                    .zip(&y)
                    .for_each(|(mean, y)| *mean += (x * y - *mean) / step as f64);
            }
            let stepped = match self.feed {
                Feed::Sample => learner.update(&x, &y),
                Feed::Running => learner.update_on(&mean),
            };
            if let Err(csvd::Error::Diverged { .. }) = stepped {
                run.diverged = Some(step);
                break;
            }
            stepped?;
            let estimates = learner.estimates();
            if run.aligned.is_none() {
                let (left, right) = estimates[0].direction_cosines(&truth[0])?;
                run.aligned = (left.min(right) > 0.95).then_some(step);
            }
            if step < EVERY || step % EVERY == 0 {
                run.curve
                    .push((step, measure(estimates, &a, &mean, &truth)?));
            }
            if step + TAIL > self.steps {
                run.tail.push(measure(estimates, &a, &mean, &truth)?);
            }
        }
        Ok(run)
    }

    pub(super) fn runs(&self, seeds: u64) -> Result<Runs> {
        (0..seeds).par_try(|seed| self.run(seed)).map(Runs)
    }
}

fn measure(
    estimates: &[Estimate],
    a: &Matrix,
    mean: &Matrix,
    truth: &[Estimate],
) -> Result<Vec<Measures>> {
    let one = |(found, truth): (&Estimate, &Estimate)| {
        Ok(Measures {
            cosines: found.direction_cosines(truth)?.into(),
            lengths: found.lengths().into(),
            value: found.value().abs(),
            errors: found.singular_errors(a)?.into(),
            running_errors: found.singular_errors(mean)?.into(),
        })
    };
    estimates.iter().zip(truth).map(one).collect()
}

/// The runs of one setup from many seeds.
pub(super) struct Runs(Vec<Run>);

impl Runs {
    /// The percentage that had diverged by a step.
    pub(super) fn diverged_by(&self, step: usize) -> f64 {
        100.0
            * self
                .0
                .iter()
                .filter(|run| run.diverged.is_some_and(|at| at <= step))
                .count() as f64
            / self.0.len() as f64
    }

    pub(super) fn diverged(&self) -> usize {
        self.0.iter().filter(|run| run.diverged.is_some()).count()
    }

    /// The median of the surviving runs' last means; NaN if none survived.
    pub(super) fn last(&self, mode: usize, pick: Pick) -> f64 {
        median(self.0.iter().filter_map(|run| run.last_mean(mode, pick)))
    }

    /// The median step of alignment. A run that diverged or never aligned counts as infinite.
    pub(super) fn steps_to_align(&self) -> f64 {
        median(self.0.iter().map(|run| {
            run.aligned
                .filter(|_| run.diverged.is_none())
                .map_or(f64::INFINITY, |step| step as f64)
        }))
    }

    /// A measure of the runs still going at each step, while they are at least a tenth of all.
    pub(super) fn samples(&self, mode: usize, pick: Pick) -> Vec<(f64, Vec<f64>)> {
        let at = |i: usize| {
            let points: Vec<_> = self.0.iter().filter_map(|run| run.curve.get(i)).collect();
            let values = points.iter().map(|(_, modes)| pick(&modes[mode]));
            (10 * points.len() >= self.0.len()).then(|| (points[0].0 as f64, values.collect()))
        };
        (0..).map_while(at).collect()
    }
}

/// A figure for a table or a sentence.
pub(super) fn shown(value: f64, decimals: usize) -> String {
    match value {
        f64::INFINITY => "never".into(),
        _ if value.is_nan() => "none left".into(),
        _ => format!("{value:.decimals$}"),
    }
}
