//! The analysis of rows that are all in memory: pairs them at a lag, and takes out the baseline.

use std::sync::Arc;

use linalg_core::parallel;
use linalg_core::{Observer, Progress};

use super::progress::report;
use super::significance;
use super::solve::{conclude, unrotated};
use crate::baseline::Baseline;
use crate::held::Held;
use crate::marginals::Pair;
use crate::plan::Plan;
use crate::screen::Screen;
use crate::stream::{Engine, State};
use crate::{CrossSvd, Error, Options, Result, Triplets};

/// Multiply-adds between two looks at the observer.
const PIECE_WORK: usize = 1 << 32;

/// The two tables, and which of their rows can be used.
struct Tables<'a> {
    rows: Pair<'a>,
    screen: Screen,
    /// `None` if there is no NaN.
    whole: Option<[Vec<bool>; 2]>,
    /// Each row's position in time. Empty if the rows follow one another.
    times: &'a [usize],
}

/// The pairs at one lag.
struct Paired<'a> {
    /// The rows as they were given, which serve unless there is a changed `copy`.
    given: Pair<'a>,
    copy: Option<Arc<Held>>,
    /// The position of each pair's row of x.
    positions: Vec<usize>,
    n_dropped: usize,
    baselines: [Option<Baseline>; 2],
}

impl Paired<'_> {
    fn rows(&self) -> Pair<'_> {
        self.copy.as_ref().map_or(self.given, |held| held.rows())
    }

    fn state(&self, plan: Plan, screen: &Screen, observer: &dyn Observer) -> Result<State> {
        let (mut rest, total) = (self.rows(), self.positions.len());
        let mut engine = Engine::new(&plan)?;
        if let Some(copy) = self.copy.as_ref().filter(|_| total <= plan.held_rows(true)) {
            rest.check_cells()?;
            engine = Engine::Rows(copy.clone());
        } else {
            let piece = (PIECE_WORK / plan.entries()).max(4096);
            while rest.n_rows() > 0 {
                report(observer, "summing", total - rest.n_rows(), total)?;
                let (now, later) = rest.split_at(piece.min(rest.n_rows()));
                engine.update(&plan, now)?;
                rest = later;
            }
        }
        let mut screen = screen.clone();
        screen.dropped = self.n_dropped as u64;
        let mut state = CrossSvd(State {
            plan,
            engine,
            screen,
        });
        // Whitening and principal components work from the rows, and not from these triplets.
        if !state.0.plan.options.reshapes() {
            state.converge(self.rows(), observer)?;
        }
        Ok(state.0)
    }
}

impl<'a> Tables<'a> {
    fn new(rows: Pair<'a>, times: &'a [usize], options: &Options) -> Result<Self> {
        let (screen, has_holes) = Screen::of(rows)?;
        let whole = |side, rows| screen.whole_rows(side, rows, options.gaps);
        let whole = match has_holes || screen.has_empty() {
            true => Some([whole(0, rows.x)?, whole(1, rows.y)?]),
            false => None,
        };
        Ok(Self {
            rows,
            screen,
            whole,
            times,
        })
    }

    fn at(&self, lag: i32, options: &Options) -> Result<Paired<'a>> {
        let shift = lag.unsigned_abs() as usize;
        let count = self.rows.n_rows().saturating_sub(shift);
        let starts = if lag < 0 { [shift, 0] } else { [0, shift] };
        let partner = |row: usize| match self.times {
            [] => Some(row + shift).filter(|_| row < count),
            times => times.binary_search(&times[row].checked_add(shift)?).ok(),
        };
        let pairs = (0..self.rows.n_rows()).filter_map(|row| {
            Some(if lag < 0 {
                [partner(row)?, row]
            } else {
                [row, partner(row)?]
            })
        });
        let mut pairs = Vec::from_iter(pairs);
        let n_pairs = pairs.len();
        pairs.retain(|&[i, j]| self.whole.iter().all(|[x, y]| x[i] && y[j]));
        if pairs.is_empty() {
            return Err(Error::NoRows);
        }
        let kept = [0, 1].map(|side| Vec::from_iter(pairs.iter().map(|pair| pair[side])));
        let positions = kept.each_ref().map(|rows| {
            Vec::from_iter(rows.iter().map(|&row| *self.times.get(row).unwrap_or(&row)))
        });
        let period = options.period.unwrap_or(1);
        if options.baseline().is_some() {
            check_phases(&positions[0], period, !self.times.is_empty())?;
        }
        let copy = |side: usize, rows| {
            let mut copy = self.screen.filled(side, rows, &kept[side]);
            let baseline = (options.baseline())
                .map(|_| Baseline::remove(&mut copy, &positions[side], period, options.detrend));
            (copy, baseline)
        };
        let (mut held, mut baselines) = (None, [None, None]);
        if self.whole.is_some() || options.baseline().is_some() || !self.times.is_empty() {
            let (x, y) = parallel::join(|| copy(0, self.rows.x), || copy(1, self.rows.y));
            (held, baselines) = (Some(Arc::new(Held::of(x.0, y.0))), [x.1, y.1]);
        }
        let [positions, _] = positions;
        Ok(Paired {
            given: Pair {
                x: self.rows.x.rows(starts[0]..starts[0] + count),
                y: self.rows.y.rows(starts[1]..starts[1] + count),
            },
            copy: held,
            n_dropped: n_pairs - pairs.len(),
            positions,
            baselines,
        })
    }
}

/// A phase with no row has no mean, unless it lies in the gaps, and with only one row of each nothing is left.
fn check_phases(positions: &[usize], period: usize, has_gaps: bool) -> Result<()> {
    let seen: std::collections::HashSet<usize> = positions.iter().map(|t| t % period).collect();
    let span = positions[positions.len() - 1] - positions[0];
    match seen.len() == positions.len() || seen.len() < period && !(has_gaps && period <= span) {
        true => Err(Error::TooFewRows(
            "a trend or a cycle needs more rows than the period, and one in each phase",
        )),
        false => Ok(()),
    }
}

pub(super) fn fit(
    plan: Plan,
    rows: Pair<'_>,
    times: &[usize],
    observer: &dyn Observer,
) -> Result<(CrossSvd, Triplets)> {
    let options = plan.options.clone();
    if rows.n_rows() == 0 {
        return Err(Error::NoRows);
    }
    let tables = Tables::new(rows, times, &options)?;
    tables.screen.refuse_fill_values(&plan)?;
    let lags = options
        .lags
        .map(|lags| scan(&plan, &tables, lags, observer))
        .transpose()?;
    let paired = tables.at(options.lag, &options)?;
    let state = paired.state(plan, &tables.screen, observer)?;
    let (mut triplets, tested) = conclude(&state, Some(paired.rows()), |sides, triplets| {
        significance::test(&state.plan, sides, triplets, &paired.positions, observer)
    })?;
    let findings = &mut triplets.0.findings;
    findings.lags = lags;
    if let Some(test) = tested {
        (findings.p_values, findings.block) = (Some(test.p_values), Some(test.block));
        findings.cautions.extend(test.cautions);
    }
    findings.lag = options.lag;
    [triplets.0.x.baseline, triplets.0.y.baseline] = paired.baselines;
    Ok((CrossSvd(state), triplets))
}

/// The singular values at each lag, from the pairs that it leaves.
fn scan(
    plan: &Plan,
    tables: &Tables<'_>,
    (first, last): (i32, i32),
    observer: &dyn Observer,
) -> Result<Vec<(i32, Vec<f64>)>> {
    if first.unsigned_abs().max(last.unsigned_abs()) as usize + 2 > tables.rows.n_rows() {
        return Err(Error::TooFewRows(
            "each lag of a scan must leave at least two pairs of rows",
        ));
    }
    let options = Options {
        correlations: false,
        patterns: false,
        ..Options::clone(&plan.options)
    };
    let plan = Plan {
        options: Arc::new(options),
        ..plan.clone()
    };
    let at = |lag: i32| {
        let done = |lag: i32| lag.abs_diff(first) as usize;
        let observer = |_| {
            observer.progress(Progress::new(
                "lags",
                done(lag) as u64,
                Some(done(last) as u64 + 1),
            ))
        };
        report(&observer, "lags", 0, 0)?;
        let paired = tables.at(lag, &plan.options)?;
        let state = paired.state(plan.clone(), &tables.screen, &observer)?;
        Ok((lag, unrotated(&state, paired.rows())?.0.values))
    };
    (first..=last).map(at).collect()
}
