use linalg_core::Matrix;

use super::axes::Axes;
use super::scaled::{Scaled, inverse};
use crate::Result;
use crate::marginals::{Columns, Marginals, Pair};
use crate::plan::Plan;
use crate::stream::{Engine, State};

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
    pub(super) fn new(
        State { plan, engine, .. }: &'a State,
        rows: Option<Pair<'a>>,
    ) -> Result<Self> {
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
pub(super) fn free_rows(plan: &Plan, rows: u64) -> usize {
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
