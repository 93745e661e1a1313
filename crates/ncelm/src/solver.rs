//! The loop that applies the map. Outputs are independent problems, and leave it as they converge.

use linalg_core::parallel::Parallel;
use linalg_core::{axpy, dot, norm};

use crate::Solver;
use crate::anderson::Anderson;
use crate::map::{Map, Point};
use crate::{Matrix, NcelmParams, Observer, Progress, Result, Step, Stop};

/// Two Picard steps that cancel to within this fraction are a settled cycle, which ends the solve.
const SETTLED_CYCLE: f64 = 1e-4;
/// A solve that runs out of iterations with steps that cancel to within this was cycling.
const NEAR_CYCLE: f64 = 0.05;
/// A residual that has set no record for this many steps has stopped falling.
const PATIENCE: usize = 30;
/// No residual above this is put down to rounding.
const MOST_ROUNDING: f64 = 1e-6;

pub(crate) struct Outcome {
    pub stop: Stop,
    pub steps: Vec<Step>,
    pub residual: f64,
}

/// The progress of one output.
struct Track {
    output: usize,
    anderson: Option<Anderson>,
    /// `T(B) - B` at the current point.
    change: Vec<f64>,
    residual: f64,
    /// The length of the last two changes together, over that of the last.
    uncancelled: f64,
    /// The residual that rounding alone could cause.
    rounding: f64,
    /// The least residual so far, and the steps since.
    record: (f64, usize),
}

impl Track {
    fn measure(&mut self, weights: &[f64], mapped: &[f64]) {
        let mut both = std::mem::replace(&mut self.change, mapped.to_vec());
        axpy(-1.0, weights, &mut self.change);
        let length = norm(&self.change);
        self.residual = if length == 0.0 {
            0.0
        } else {
            (length / norm(mapped)).min(f64::MAX)
        };
        self.record = if self.residual < self.record.0 {
            (self.residual, 0)
        } else {
            (self.record.0, self.record.1 + 1)
        };
        if self.anderson.is_none() && !both.is_empty() && self.residual > 1e-6 {
            axpy(1.0, &self.change, &mut both);
            self.uncancelled = norm(&both) / length;
        } else {
            self.uncancelled = f64::INFINITY;
        }
    }

    fn is_done(&self, tol: f64) -> bool {
        self.residual <= tol || (self.residual <= self.rounding && self.record.1 >= PATIENCE)
    }

    fn next(&mut self, weights: &[f64]) -> Vec<f64> {
        match &mut self.anderson {
            Some(anderson) => anderson.step(weights, &self.change),
            None => weights
                .iter()
                .zip(&self.change)
                .map(|(weight, change)| weight + change)
                .collect(),
        }
    }
}

fn outputs_of(tracks: &[Track]) -> Vec<usize> {
    tracks.iter().map(|track| track.output).collect()
}

fn measure(map: &Map<'_>, mu: f64, point: &Point, tracks: &mut [Track]) -> Result<Step> {
    let mapped = map.apply(mu, point, &outputs_of(tracks))?;
    let (mut l1, mut squares) = (0.0, 0.0);
    for (track, mapped) in tracks.iter_mut().zip(mapped.iter_rows()) {
        track.measure(point.weights.row(track.output), mapped);
        l1 += track.change.iter().map(|change| change.abs()).sum::<f64>();
        squares += dot(&track.change, &track.change);
    }
    Ok(Step {
        l1,
        l2: squares.sqrt(),
    })
}

fn advance(map: &mut Map<'_>, point: &mut Point, tracks: &mut [Track]) -> Result<()> {
    let next: Vec<_> = tracks
        .iter_mut()
        .par_map(|track| track.next(point.weights.row(track.output)))
        .collect();
    let next = Matrix::from_vec(next.concat(), tracks.len(), point.weights.n_cols())?;
    map.shift(point, &outputs_of(tracks), &next)
}

/// Iterates from `point`, and leaves there the weights whose residual is reported.
pub(crate) fn solve(
    map: &mut Map<'_>,
    params: &NcelmParams,
    (mu, couplings): (f64, &[f64]),
    point: &mut Point,
    observer: &dyn Observer,
) -> Result<Outcome> {
    let (picard, exhaustive) = (params.solver == Solver::Picard, params.tol == 0.0);
    let condition = map
        .learners
        .iter()
        .map(|learner| learner.condition)
        .fold(1.0, f64::max);
    let track = |(output, kappa): (usize, &f64)| Track {
        output,
        anderson: (!picard).then(|| Anderson::new(1.0 / (1.0 + kappa))),
        change: Vec::new(),
        residual: f64::MAX,
        uncancelled: f64::INFINITY,
        // T(B) is a difference of terms that are 1 + kappa times as large, each from a solve with A.
        rounding: (f64::EPSILON * condition * (1.0 + kappa)).min(MOST_ROUNDING),
        record: (f64::MAX, 0),
    };
    let mut active: Vec<Track> = couplings.iter().enumerate().map(track).collect();
    let (mut steps, mut finished) = (Vec::new(), Vec::new());
    let stop = loop {
        steps.push(measure(map, mu, point, &mut active)?);
        finished.extend(
            active
                .extract_if(.., |track| !exhaustive && track.is_done(params.tol))
                .map(|t| t.residual),
        );
        let cycling = |within: f64| active.iter().any(|track| track.uncancelled <= within);
        if active.is_empty() {
            break Stop::Converged;
        } else if !exhaustive && cycling(SETTLED_CYCLE) {
            break Stop::Cycling;
        } else if steps.len() == params.max_iter {
            let stop = if cycling(NEAR_CYCLE) {
                Stop::Cycling
            } else {
                Stop::OutOfIterations
            };
            if picard {
                // Take the last step too, as the paper does, and measure where it lands.
                advance(map, point, &mut active)?;
                measure(map, mu, point, &mut active)?;
            }
            break if active.iter().all(|track| track.residual <= params.tol) {
                Stop::Converged
            } else {
                stop
            };
        } else if observer
            .progress(Progress::new("iterating", steps.len() as u64, None))
            .is_break()
        {
            break Stop::Cancelled;
        }
        advance(map, point, &mut active)?;
    };
    let residual = active
        .iter()
        .map(|track| track.residual)
        .chain(finished)
        .fold(0.0, f64::max);
    let short = stop == Stop::Converged && residual > params.tol;
    Ok(Outcome {
        stop: if short { Stop::Rounding } else { stop },
        steps,
        residual,
    })
}
