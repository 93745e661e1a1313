use linalg_core::MatrixView;

use crate::dense::Dense;
use crate::error::check_size;
use crate::held::Held;
use crate::marginals::Pair;
use crate::params::Plan;
use crate::rule_stream::RuleStream;
use crate::tracker::Tracker;
use crate::{CrossSvdParams, Error, Method, Result, Route, Triplets};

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
}

#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(crate) enum Engine {
    Rows(Held),
    Dense(Dense),
    Tracked(Tracker),
    Rule(Box<RuleStream>),
}

impl CrossSvd {
    /// The default settings.
    pub fn params() -> CrossSvdParams {
        CrossSvdParams::default()
    }

    pub(crate) fn new(plan: Plan) -> Result<Self> {
        plan.validate()?;
        if let Method::Running(_) = plan.params.method {
            plan.check_dense_fits()?;
        }
        let held = Held::new(&plan);
        let engine = if plan.held_rows() > 0 {
            Engine::Rows(held)
        } else {
            Engine::after(&plan, &held)?
        };
        Ok(Self(State { plan, engine }))
    }

    /// The settings that it was started with.
    pub fn settings(&self) -> CrossSvdParams {
        self.0.plan.params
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
    pub fn update<'a>(
        &mut self,
        x: impl Into<MatrixView<'a>>,
        y: impl Into<MatrixView<'a>>,
    ) -> Result<()> {
        let (State { plan, engine }, rows) = (
            &mut self.0,
            Pair {
                x: x.into(),
                y: y.into(),
            },
        );
        check_size("columns of x", plan.x_cols, rows.x.n_cols())?;
        check_size("columns of y", plan.y_cols, rows.y.n_cols())?;
        check_size("rows of y", rows.x.n_rows(), rows.y.n_rows())?;
        engine.update(plan, rows)
    }

    /// Takes in the rows of an exact state with the same settings, as if they came after its own.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        let State { plan, engine } = &mut self.0;
        check_size("columns of x", plan.x_cols, other.x_cols())?;
        check_size("columns of y", plan.y_cols, other.y_cols())?;
        if plan.params != other.settings() {
            return Err(Error::Merge("the settings differ"));
        }
        match (&mut *engine, &other.0.engine) {
            _ if plan.final_route() != Route::Dense => {
                Err(Error::Merge("only the exact method merges"))
            }
            (_, Engine::Rows(held)) => engine.update(plan, held.rows()),
            (Engine::Dense(dense), Engine::Dense(later)) => dense.merge(plan, later),
            (Engine::Rows(held), Engine::Dense(later)) => {
                let mut dense = Dense::of(plan, held.rows())?;
                dense.merge(plan, later)?;
                *engine = Engine::Dense(dense);
                Ok(())
            }
            _ => Err(Error::Merge("only the exact method merges")),
        }
    }

    /// The triplets of all the rows so far. Asking does not change what comes later.
    pub fn triplets(&self) -> Result<Triplets> {
        let plan = &self.0.plan;
        match &self.0.engine {
            _ if self.n_rows() == 0 => Err(Error::NoRows),
            Engine::Rows(held) => held.triplets(plan),
            Engine::Dense(dense) => dense.triplets(plan),
            Engine::Tracked(tracker) => tracker.triplets(plan),
            Engine::Rule(stream) => Ok(stream.triplets(plan)),
        }
    }
}

impl Engine {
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

    fn update(&mut self, plan: &Plan, rows: Pair<'_>) -> Result<()> {
        match self {
            Self::Dense(dense) => dense.update(plan, rows),
            Self::Tracked(tracker) => tracker.update(plan, rows),
            Self::Rule(stream) => stream.update(plan, rows),
            Self::Rows(held) => {
                let room = plan.held_rows().saturating_sub(held.x.n_rows());
                if rows.n_rows() <= room {
                    rows.check_cells()?;
                    held.append(rows)
                } else if plan.final_route() == Route::Rule {
                    rows.check_cells()?;
                    let (warm_up, rest) = rows.split_at(room);
                    held.append(warm_up)?;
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
