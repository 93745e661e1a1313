//! Loading checks everything that the arithmetic relies on, so a damaged state is an error.

use linalg_core::Matrix;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::baseline::Baseline;
use crate::findings::{Findings, Links};
use crate::held::Held;
use crate::marginals::{Columns, Marginals};
use crate::plan::Plan;
use crate::projection::Projection;
use crate::rules::{Learner, LearnerState};
use crate::stream::{Engine, State};
use crate::triplets::Parts;
use crate::{CrossSvd, Method, Route, Triplets};

fn shaped(matrix: &Matrix, rows: usize, cols: usize) -> bool {
    (matrix.n_rows(), matrix.n_cols()) == (rows, cols)
}

fn all_at_least(values: &[f64], len: usize, least: f64) -> bool {
    values.len() == len && values.iter().all(|v| v.is_finite() && *v >= least)
}

fn valid_marginals(marginals: &Marginals, plan: &Plan) -> bool {
    let valid = |columns: &Columns, len| {
        all_at_least(&columns.mean, len, f64::MIN) && all_at_least(&columns.squares, len, 0.0)
    };
    let rows = marginals.rows as f64;
    (rows.min(1.0)..=rows).contains(&marginals.weight)
        && valid(&marginals.x, plan.x_cols)
        && valid(&marginals.y, plan.y_cols)
}

fn valid_rows(held: &Held, plan: &Plan) -> bool {
    held.x.n_cols() == plan.x_cols && shaped(&held.y, held.x.n_rows(), plan.y_cols)
}

fn valid_state(
    State {
        plan,
        engine,
        screen,
    }: &State,
) -> bool {
    let (m, n, rank, route) = (plan.x_cols, plan.y_cols, plan.rank(), plan.final_route());
    screen.is_valid([m, n])
        && match engine {
            Engine::Rows(held) => valid_rows(held, plan),
            Engine::Dense(dense) => {
                route == Route::Dense
                    && valid_marginals(&dense.marginals, plan)
                    && shaped(&dense.products, m, n)
                    && dense
                        .own
                        .as_ref()
                        .is_none_or(|[x, y]| shaped(x, m, m) && shaped(y, n, n))
            }
            Engine::Tracked(tracker) => {
                let basis = &tracker.basis;
                // Where `Auto` starts to track has moved between releases.
                matches!(plan.params.method, Method::Auto | Method::Track)
                    && valid_rows(&tracker.pending, plan)
                    && valid_marginals(&basis.marginals, plan)
                    && shaped(&basis.left, m, rank)
                    && shaped(&basis.right, n, rank)
                    && all_at_least(&basis.values, rank, 0.0)
            }
            Engine::Rule(stream) => {
                let estimates = stream.learner.estimates();
                let matrix_fits = match (plan.params.method, &stream.products) {
                    (Method::Running(_), Some(products)) => shaped(products, m, n),
                    (method, products) => {
                        matches!((method, products), (Method::PerSample(_), None))
                    }
                };
                matrix_fits
                    && valid_marginals(&stream.marginals, plan)
                    && estimates.len() == plan.modes()
                    && estimates[0].check_shape(m, n).is_ok()
            }
        }
}

fn valid_triplets(parts: &Parts) -> bool {
    let k = parts.values.len();
    let valid = |Projection {
                     mean,
                     scale,
                     vectors,
                     filter,
                     empty,
                     baseline,
                 }: &Projection| {
        let len = vectors.n_rows();
        vectors.n_cols() == k
            && k <= len
            && all_at_least(mean, len, f64::MIN)
            && all_at_least(scale, len, f64::MIN_POSITIVE)
            && filter.as_ref().is_none_or(|filter| shaped(filter, len, k))
            && empty.iter().all(|&col| col < len)
            && baseline
                .as_ref()
                .is_none_or(|Baseline { levels, slopes, .. }| {
                    shaped(levels, levels.n_rows().max(1), len)
                        && all_at_least(slopes, len, f64::MIN)
                })
    };
    k > 0
        && all_at_least(&parts.values, k, 0.0)
        && parts
            .fractions
            .as_ref()
            .is_none_or(|fractions| all_at_least(fractions, k, 0.0))
        && valid(&parts.x)
        && valid(&parts.y)
        && valid_findings(&parts.findings, k, [parts.x.mean.len(), parts.y.mean.len()])
}

fn valid_findings(findings: &Findings, k: usize, widths: [usize; 2]) -> bool {
    let valid_links = |links: &Links| {
        all_at_least(&links.correlations, k, -1.0)
            && shaped(&links.regression, widths[1], k)
            && (0..4).all(|i| shaped(&links.patterns[i / 2][i % 2], widths[i / 2], k))
    };
    let mut scanned = findings.lags.iter().flatten().map(|(_, values)| values);
    findings.void_modes <= k
        && findings.links.as_ref().is_none_or(valid_links)
        && findings.p_values.iter().all(|p| all_at_least(p, k, 0.0))
        && scanned.all(|values| all_at_least(values, k, 0.0))
}

impl Serialize for CrossSvd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CrossSvd {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let state = State::deserialize(deserializer)?;
        state.plan.validate().map_err(D::Error::custom)?;
        valid_state(&state)
            .then_some(Self(state))
            .ok_or_else(|| D::Error::custom("the stored state does not fit its own settings"))
    }
}

impl Serialize for Triplets {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Triplets {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parts = Parts::deserialize(deserializer)?;
        valid_triplets(&parts)
            .then_some(Self(parts))
            .ok_or_else(|| D::Error::custom("the stored triplets do not fit each other"))
    }
}

impl Serialize for Learner {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.state.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Learner {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_state(LearnerState::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
