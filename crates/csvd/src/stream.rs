use std::sync::Arc;

use crate::dense::Dense;
use crate::error::check_size;
use crate::held::Held;
use crate::marginals::{Marginals, Pair};
use crate::plan::Plan;
use crate::rule_stream::RuleStream;
use crate::screen::Screen;
use crate::tracker::Tracker;
use crate::{CrossSvdParams, Error, Gaps, Method, Result, Route, Triplets};
use linalg_core::AsMatrix;

/// The state of two streams: takes paired rows, and gives their [`Triplets`] at any time.
///
/// ```
/// use csvd::{CrossSvd, MatrixView, Method};
///
/// let params = CrossSvd::params().method(Method::Exact);
/// let (mut all, mut shard) = (params.start(1, 1)?, params.start(1, 1)?);
/// all.update(MatrixView::from_col(&[1.0, 2.0]), MatrixView::from_col(&[2.0, 4.0]))?;
/// shard.update(MatrixView::from_col(&[4.0]), MatrixView::from_col(&[8.0]))?;
/// all.merge(&shard)?;
/// assert!((all.triplets()?.values()[0] - 14.0 / 3.0).abs() < 1e-12);
/// # Ok::<(), csvd::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CrossSvd(pub(crate) State);

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct State {
    pub(crate) plan: Plan,
    pub(crate) engine: Engine,
    pub(crate) screen: Screen,
}

#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(crate) enum Engine {
    /// Shared, since a state is copied for each report.
    Rows(Arc<Held>),
    Dense(Dense),
    Tracked(Tracker),
    Rule(Box<RuleStream>),
}

impl CrossSvdParams {
    /// An empty state for streams of these widths.
    pub fn start(self, x_cols: usize, y_cols: usize) -> Result<CrossSvd> {
        CrossSvd::new(Plan {
            params: self,
            x_cols,
            y_cols,
            options: Arc::default(),
        })
    }
}

impl CrossSvd {
    /// The default settings.
    pub fn params() -> CrossSvdParams {
        CrossSvdParams::default()
    }

    pub(crate) fn new(plan: Plan) -> Result<Self> {
        plan.validate()?;
        let (engine, screen) = (Engine::new(&plan)?, Screen::default());
        Ok(Self(State {
            plan,
            engine,
            screen,
        }))
    }

    /// The settings that it was started with.
    pub fn settings(&self) -> CrossSvdParams {
        self.0.plan.params
    }

    /// Says what a missing cell does from now on.
    pub fn set_gaps(&mut self, gaps: Gaps) {
        Arc::make_mut(&mut self.0.plan.options).gaps = Some(gaps);
    }

    /// Takes likely fill values as data from now on.
    pub fn keep_fill_values(&mut self) {
        Arc::make_mut(&mut self.0.plan.options).keep_fill_values = true;
    }

    /// The number of pairs of rows that an [`Analysis`](crate::Analysis) has left out for a missing cell.
    pub fn n_dropped(&self) -> u64 {
        self.0.screen.dropped
    }

    /// The method that it was started with.
    pub fn method(&self) -> Method {
        self.0.plan.params.method
    }

    /// Whether it removes each column's mean.
    pub fn is_centered(&self) -> bool {
        self.0.plan.params.center
    }

    /// Whether it divides each column by its spread.
    pub fn is_standardized(&self) -> bool {
        self.0.plan.params.standardize
    }

    /// Its forgetting factor.
    pub fn forget(&self) -> f64 {
        self.0.plan.params.forget
    }

    /// The number of columns of x.
    pub fn x_cols(&self) -> usize {
        self.0.plan.x_cols
    }

    /// The number of columns of y.
    pub fn y_cols(&self) -> usize {
        self.0.plan.y_cols
    }

    /// The number of pairs of rows taken in.
    pub fn n_rows(&self) -> u64 {
        match &self.0.engine {
            Engine::Rows(held) => held.x.n_rows() as u64,
            Engine::Dense(dense) => dense.marginals.rows,
            Engine::Tracked(tracker) => tracker
                .basis
                .marginals
                .rows
                .saturating_add(tracker.pending.x.n_rows() as u64),
            Engine::Rule(stream) => stream.marginals.rows,
        }
    }

    /// Takes in more rows, oldest first. The tracker and the rules give the same bits however the
    /// rows are cut into batches; the exact routes agree to rounding.
    ///
    /// After an error nothing has changed, except that a rule that [diverged](Error::Diverged) has
    /// learned from the rows before the one that it diverged on.
    ///
    /// If an [`Analysis`](crate::Analysis) drops rows with missing cells, and a column has its first value, all the
    /// earlier rows turn out to have a missing cell, and are dropped.
    pub fn update(&mut self, x: impl AsMatrix, y: impl AsMatrix) -> Result<()> {
        let (x, y) = (x.as_matrix()?, y.as_matrix()?);
        let (plan, rows) = (
            &self.0.plan,
            Pair {
                x: x.view(),
                y: y.view(),
            },
        );
        check_size("columns of x", plan.x_cols, rows.x.n_cols())?;
        check_size("columns of y", plan.y_cols, rows.y.n_cols())?;
        check_size("rows of y", rows.x.n_rows(), rows.y.n_rows())?;
        match (plan.options.baseline(), plan.options.gaps) {
            (Some(setting), _) => Err(Error::NeedsRows(setting)),
            (_, Some(_)) if rows.n_rows() > 0 => self.update_screened(rows),
            _ => self.0.engine.update(&self.0.plan, rows),
        }
    }

    fn is_fresh(&self) -> bool {
        self.n_rows() == 0 && self.n_dropped() == 0
    }

    /// The screen of its rows with those of `later`, and a new engine if its own rows must then be dropped.
    fn meet(&self, later: &Screen) -> Result<(Screen, Option<Engine>)> {
        let State { plan, screen, .. } = &self.0;
        if self.is_fresh() {
            return Ok((later.clone(), None));
        }
        let mut whole = screen.joined(later);
        if screen.fits_in(&whole, plan.options.gaps)? {
            return Ok((whole, None));
        }
        whole.dropped = whole.dropped.saturating_add(self.n_rows());
        Ok((whole, Some(Engine::new(plan)?)))
    }

    fn update_screened(&mut self, rows: Pair<'_>) -> Result<()> {
        let (own, has_holes) = Screen::of(rows)?;
        let (mut whole, mut restarted) = self.meet(&own)?;
        let State {
            plan,
            engine,
            screen,
        } = &mut self.0;
        let target = restarted.as_mut().unwrap_or(engine);
        let outcome = if has_holes || own.has_empty() {
            let usable = whole.usable(rows, plan.options.gaps)?;
            whole.dropped = whole
                .dropped
                .saturating_add((rows.n_rows() - usable.x.n_rows()) as u64);
            target.update(plan, usable.rows())
        } else {
            target.update(plan, rows)
        };
        if matches!(outcome, Ok(()) | Err(Error::Diverged { .. })) {
            *screen = whole;
            restarted.into_iter().for_each(|new| *engine = new);
        }
        outcome
    }

    /// Takes in the rows of an exact state with the same settings, as if they came after its own.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let plan = &self.0.plan;
        check_size("columns of x", plan.x_cols, other.x_cols())?;
        check_size("columns of y", plan.y_cols, other.y_cols())?;
        if *plan != other.0.plan {
            return Err(Error::Merge("the settings differ"));
        } else if plan.final_route() != Route::Dense {
            return Err(Error::Merge("only the exact method merges"));
        } else if let Some(setting) = plan.options.baseline() {
            return Err(Error::NeedsRows(setting));
        } else if other.is_fresh() {
            return Ok(());
        }
        let (mut whole, mut restarted) = self.meet(&other.0.screen)?;
        let State {
            plan,
            engine,
            screen,
        } = &mut self.0;
        if other.0.screen.fits_in(&whole, plan.options.gaps)? {
            restarted
                .as_mut()
                .unwrap_or(engine)
                .merge(plan, &other.0.engine)?;
        } else {
            whole.dropped = whole.dropped.saturating_add(other.n_rows());
        }
        *screen = whole;
        restarted.into_iter().for_each(|new| *engine = new);
        Ok(())
    }
}

impl Engine {
    pub(crate) fn new(plan: &Plan) -> Result<Self> {
        if let Method::Running(_) = plan.params.method {
            plan.check_dense_fits()?;
        }
        let held = Held::new(plan);
        match plan.held_rows(true) {
            0 => Self::after(plan, &held),
            _ => Ok(Self::Rows(Arc::new(held))),
        }
    }

    fn merge(&mut self, plan: &Plan, other: &Self) -> Result<()> {
        match (&mut *self, other) {
            (_, Self::Rows(held)) => self.update(plan, held.rows()),
            (Self::Dense(dense), Self::Dense(later)) => dense.merge(plan, later),
            (Self::Rows(held), Self::Dense(later)) => {
                let mut dense = Dense::of(plan, held.rows())?;
                dense.merge(plan, later)?;
                *self = Self::Dense(dense);
                Ok(())
            }
            _ => Err(Error::Merge("only the exact method merges")),
        }
    }

    /// The bare triplets of at least one row.
    pub(crate) fn triplets(&self, plan: &Plan) -> Result<Triplets> {
        match self {
            // Rows may be held for the correlations' sake, long after the matrix is the smaller.
            Self::Rows(held)
                if plan.final_route() == Route::Dense
                    && held.x.n_rows() > 4 * plan.narrower().max(32) =>
            {
                Dense::of(plan, held.rows())?.triplets(plan)
            }
            Self::Rows(held) => held.triplets(plan),
            Self::Dense(dense) => dense.triplets(plan),
            Self::Tracked(tracker) => tracker.triplets(plan),
            Self::Rule(stream) => Ok(stream.triplets(plan)),
        }
    }

    /// Those of all the rows so far.
    pub(crate) fn marginals(&self, plan: &Plan) -> Result<Marginals> {
        let (mut marginals, held) = match self {
            Self::Rows(held) => (Marginals::new(plan), &**held),
            Self::Tracked(tracker) => (tracker.basis.marginals.clone(), &tracker.pending),
            Self::Dense(dense) => return Ok(dense.marginals.clone()),
            Self::Rule(stream) => return Ok(stream.marginals.clone()),
        };
        marginals.extend(plan, held.rows())?;
        Ok(marginals)
    }

    /// The plan's final route, having seen the held rows.
    fn after(plan: &Plan, held: &Held) -> Result<Self> {
        Ok(match plan.params.method {
            Method::Running(rule) | Method::PerSample(rule) => {
                Self::Rule(Box::new(RuleStream::new(plan, rule, held)?))
            }
            _ if plan.final_route() == Route::Tracked => {
                let mut tracker = Tracker::new(plan);
                tracker.update(plan, held.rows())?;
                Self::Tracked(tracker)
            }
            _ => Self::Dense(Dense::of(plan, held.rows())?),
        })
    }

    pub(crate) fn update(&mut self, plan: &Plan, rows: Pair<'_>) -> Result<()> {
        match self {
            Self::Dense(dense) => dense.update(plan, rows),
            Self::Tracked(tracker) => tracker.update(plan, rows),
            Self::Rule(stream) => stream.update(plan, rows),
            Self::Rows(held) => {
                let room = plan
                    .held_rows(held.x.n_rows() == 0)
                    .saturating_sub(held.x.n_rows());
                if rows.n_rows() <= room {
                    rows.check_cells()?;
                    Arc::make_mut(held).append(rows)
                } else if plan.final_route() == Route::Rule {
                    rows.check_cells()?;
                    let (warm_up, rest) = rows.split_at(room);
                    Arc::make_mut(held).append(warm_up)?;
                    *self = Self::after(plan, held)?;
                    self.update(plan, rest)
                } else {
                    let mut next = Self::after(plan, held)?;
                    next.update(plan, rows)?;
                    *self = next;
                    Ok(())
                }
            }
        }
    }
}
