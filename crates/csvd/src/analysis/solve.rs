//! From a state, and its rows if they are at hand, to the triplets with all that is known of them.

use linalg_core::Matrix;

use super::axes::Axes;
use super::scaled::{Scaled, inverse};
use super::{Links, varimax, whiten};
use crate::marginals::{Columns, Marginals, Pair};
use crate::params::Plan;
use crate::stream::{Engine, State};
use crate::{Error, Result, Triplets};

/// A reason to doubt a result.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Caution {
    /// The whitened sides have so many components that some of them must match, whatever the data.
    Saturated {
        /// The components of both sides together.
        components: usize,
        /// The rows, less the means and the trend that were fitted.
        rows: usize,
    },
    /// Successive rows are alike, and the blocks that were asked for too short to keep that, so the p-values are too small.
    ShortBlocks {
        /// A length that would do.
        suggested: usize,
    },
    /// The blocks have so few orders that no p-value can be small.
    FewOrders {
        /// The number of orders.
        orders: usize,
    },
    /// The rotation was stopped before it came to rest.
    RotationUnsettled,
}

/// What an analysis adds to the triplets.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Findings {
    pub(crate) links: Option<Links>,
    pub(crate) p_values: Option<Vec<f64>>,
    pub(crate) block: Option<usize>,
    pub(crate) lags: Option<Vec<(i32, Vec<f64>)>>,
    pub(crate) lag: i32,
    /// The modes at the end whose value is zero but for rounding.
    pub(crate) void_modes: usize,
    pub(crate) cautions: Vec<Caution>,
}

/// What is known of each side alone: its rows, its own sums of products, or only its marginals.
pub(super) struct Sides<'a> {
    plan: &'a Plan,
    pub(super) marginals: Marginals,
    /// Each side's own sums, and the cross sums.
    pub(super) sums: Option<(&'a [Matrix; 2], &'a Matrix)>,
    rows: Option<Pair<'a>>,
    /// The root of each row's share of a covariance.
    roots: Vec<f64>,
    /// The axes, if whitening has found them from the rows.
    pub(super) axes: Option<[Axes; 2]>,
}

impl<'a> Sides<'a> {
    fn new(State { plan, engine, .. }: &'a State, rows: Option<Pair<'a>>) -> Result<Self> {
        let (rows, sums) = match engine {
            Engine::Rows(held) => (Some(held.rows()), None),
            Engine::Dense(dense) => (rows, dense.own.as_ref().map(|own| (own, &dense.products))),
            _ => (rows, None),
        };
        let marginals = engine.marginals(plan)?;
        let (newest, fading) = (
            marginals.divisor(plan).sqrt().recip(),
            plan.params.forget.sqrt(),
        );
        let roots = std::iter::successors(Some(newest), |root| Some(root * fading));
        let mut roots: Vec<f64> = roots.take(rows.map_or(0, Pair::n_rows)).collect();
        roots.reverse();
        Ok(Self {
            plan,
            marginals,
            sums,
            rows,
            roots,
            axes: None,
        })
    }

    pub(super) fn divisor(&self) -> f64 {
        self.marginals.divisor(self.plan)
    }

    pub(super) fn free_rows(&self) -> usize {
        free_rows(self.plan, self.marginals.rows)
    }

    fn columns(&self, side: usize) -> &Columns {
        self.marginals.of(side)
    }

    /// Each column's standard deviation.
    pub(super) fn spreads(&self, side: usize) -> Vec<f64> {
        let divisor = self.divisor();
        (self
            .columns(side)
            .squares
            .iter()
            .map(|v| (v / divisor).sqrt()))
        .collect()
    }

    /// What each column is divided by.
    pub(super) fn scales(&self, side: usize) -> Vec<f64> {
        self.columns(side).scales(self.plan, self.divisor())
    }

    /// Each column's weight over its scale.
    pub(super) fn weighted_factors(&self, side: usize) -> Vec<f64> {
        let weight = |j: usize| self.plan.weights(side).map_or(1.0, |weights| weights[j]);
        let scales = self.scales(side).into_iter().enumerate();
        scales.map(|(j, scale)| weight(j) / scale).collect()
    }

    /// The factors to work with. Canonical correlations do not depend on them, and are the most
    /// accurate from columns of equal size.
    pub(super) fn factors(&self, side: usize) -> Vec<f64> {
        let mut factors = self.weighted_factors(side);
        if self.plan.options.whiten == 1.0 && self.plan.options.pca.is_none() {
            let used = factors
                .iter_mut()
                .zip(self.spreads(side))
                .filter(|(factor, _)| **factor > 0.0);
            used.for_each(|(factor, spread)| *factor = inverse(spread));
        }
        factors
    }

    pub(super) fn centred(&self, side: usize) -> Option<Scaled<'_>> {
        let rows = self.rows.map(|rows| [rows.x, rows.y][side])?;
        Some(Scaled {
            rows,
            mean: &self.columns(side).mean,
            factors: vec![1.0; rows.n_cols()],
            roots: &self.roots,
        })
    }

    pub(super) fn scaled(&self, side: usize) -> Option<Scaled<'_>> {
        Some(Scaled {
            factors: self.factors(side),
            ..self.centred(side)?
        })
    }
}

/// The rows, less one for each mean and slope that a column has lost.
fn free_rows(plan: &Plan, rows: u64) -> usize {
    let options = &plan.options;
    let means = usize::from(plan.params.center || options.detrend);
    let lost = options
        .period
        .unwrap_or(means)
        .saturating_add(options.detrend.into());
    usize::try_from(rows)
        .unwrap_or(usize::MAX)
        .saturating_sub(lost)
}

/// The number of values that are more than rounding.
fn rank(plan: &Plan, triplets: &Triplets) -> usize {
    let values = triplets.values();
    let noise = f64::EPSILON * plan.x_cols.max(plan.y_cols).max(45) as f64 * values[0];
    let above = values.iter().take_while(|&&value| value > noise).count();
    above.min(free_rows(plan, triplets.n_rows()))
}

/// The triplets before any rotation, and nothing else.
pub(super) fn unrotated(state: &State, rows: Pair<'_>) -> Result<Triplets> {
    match state.plan.options.reshapes() {
        true => Ok(whiten::whitened(&state.plan, &mut Sides::new(state, Some(rows))?)?.0),
        false => state.engine.triplets(&state.plan),
    }
}

pub(crate) fn solve(state: &State) -> Result<Triplets> {
    state.screen.refuse_fill_values(&state.plan)?;
    Ok(conclude(state, None, |_, _| Ok(()))?.0)
}

/// The triplets, and what `test` makes of them before they are rotated.
pub(super) fn conclude<T>(
    state: &State,
    rows: Option<Pair<'_>>,
    test: impl FnOnce(&mut Sides<'_>, &Triplets) -> Result<T>,
) -> Result<(Triplets, T)> {
    let (
        State {
            plan,
            engine,
            screen,
        },
        options,
    ) = (state, &state.plan.options);
    if let Some(setting) = options.baseline().filter(|_| rows.is_none()) {
        return Err(Error::NeedsRows(setting));
    }
    let mut sides = Sides::new(state, rows)?;
    let (mut triplets, loadings) = match options.reshapes() {
        true => {
            whiten::whitened(plan, &mut sides).map(|(found, loadings)| (found, Some(loadings)))?
        }
        false => (engine.triplets(plan)?, None),
    };
    let (tested, rank) = (test(&mut sides, &triplets)?, rank(plan, &triplets));
    if options.rotation.is_some() && rank > 1 {
        let loadings =
            loadings.unwrap_or_else(|| [triplets.left().clone(), triplets.right().clone()]);
        varimax::rotate(&mut triplets, loadings, rank)?;
    }
    triplets.0.x.leave_out(&screen.empty[0]);
    triplets.0.y.leave_out(&screen.empty[1]);
    let links = options
        .gaps
        .map(|_| Links::new(&sides, &triplets))
        .transpose()?;
    let findings = &mut triplets.0.findings;
    findings.links = links.flatten();
    findings.void_modes = plan.modes() - rank;
    Ok((triplets, tested))
}
