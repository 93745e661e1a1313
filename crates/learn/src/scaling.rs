//! From encoded rows to the rows that the hidden layers see.

use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView, MatrixViewMut, Store, dot, gemm, product};
use records::advice;
use records::advice::Setting;
use serde::{Deserialize, Serialize};

use super::column::Column;
use super::rows::Rows;
use super::{Params, Penalty, Task, check_size, unsuitable};
use crate::Result;

fn apply(columns: &[Column], values: MatrixView<'_>) -> Matrix {
    let mut scaled = values.to_matrix();
    let bands = scaled.as_mut_slice().chunks_mut(256 * columns.len());
    bands.par_each(|band| {
        for row in band.chunks_mut(columns.len()) {
            row.iter_mut()
                .zip(columns)
                .for_each(|(value, column)| *value = column.apply(*value));
        }
    });
    scaled
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    pub inputs: Vec<Column>,
    /// A column for each mode that the scaled inputs are projected on.
    pub modes: Option<Matrix>,
    pub targets: Vec<Column>,
    /// Empty unless the classes are balanced.
    pub class_weights: Vec<f64>,
}

impl Scaling {
    /// `totals` has the weight of each class in the whole source.
    pub(crate) fn fit(params: &Params, task: Task, rows: &Rows, totals: &[f64]) -> Result<Self> {
        let Rows { x, y, weights } = rows;
        let inputs = Column::each(
            x,
            weights,
            match (params.preset, params.resumable) {
                (Some(_), _) => Column::standardising,
                // Later rows may bring later dates, and must be learned as they are.
                (None, true) => Column::robust,
                (None, false) => Column::limited,
            },
        );
        // Lambda is in the units of the targets.
        let own_units = task == Task::Classify
            || params.preset.is_some()
            || matches!(params.penalty, Some(Penalty::Lambda(_)));
        let targets = if own_units {
            vec![Column::UNCHANGED; y.n_cols()]
        } else {
            Column::each(y, weights, Column::standardising)
        };
        let class_weights = if params.balanced {
            elm::balanced_weights(totals)
        } else {
            Vec::new()
        };
        Self {
            inputs,
            modes: None,
            targets,
            class_weights,
        }
        .reduced(params.reduce, rows)
    }

    /// The same scaling, with `k` modes found on `rows`. They read the targets, so each fold finds its own.
    pub(crate) fn reduced(&self, k: Option<usize>, rows: &Rows) -> Result<Self> {
        let modes = |k| {
            leading_modes(
                &apply(&self.inputs, rows.x.view()),
                &apply(&self.targets, rows.y.view()),
                k,
            )
        };
        Ok(Self {
            modes: k.map(modes).transpose()?,
            ..self.clone()
        })
    }

    /// For features, with targets whose units are settled.
    pub(crate) fn of_features(x: &Matrix, weights: &[f64], targets: &[Column]) -> Self {
        Self {
            inputs: Column::each(x, weights, Column::limited),
            modes: None,
            targets: targets.to_vec(),
            class_weights: Vec::new(),
        }
    }

    /// The same scaling, with each input multiplied by its factor at the end.
    pub(crate) fn stretched(mut self, factors: &[f64]) -> Self {
        self.inputs
            .iter_mut()
            .zip(factors)
            .for_each(|(column, &factor)| column.stretch = factor);
        self
    }

    pub(crate) fn n_features(&self) -> usize {
        self.modes
            .as_ref()
            .map_or(self.inputs.len(), Matrix::n_cols)
    }

    /// Checks a loaded scaling against the model that it feeds.
    pub(crate) fn validate(&self, n_features: usize, n_outputs: usize) -> Result<()> {
        check_size("scaled targets", n_outputs, self.targets.len())?;
        check_size(
            "class weights",
            if self.class_weights.is_empty() {
                0
            } else {
                n_outputs
            },
            self.class_weights.len(),
        )?;
        let (rows, cols) = self
            .modes
            .as_ref()
            .map_or((n_features, n_features), |modes| {
                (modes.n_rows(), modes.n_cols())
            });
        check_size("scaled inputs", rows.max(1), self.inputs.len())?;
        check_size("modes", n_features, cols)?;
        let valid = self
            .inputs
            .iter()
            .chain(&self.targets)
            .all(|column| column.is_valid())
            && self
                .class_weights
                .iter()
                .all(|weight| weight.is_finite() && *weight > 0.0);
        Ok(elm::Error::check_parameter(
            "a column's scale",
            "positive and finite",
            f64::NAN,
            valid,
        )?)
    }

    /// The scaling of classes that are the old classes `from`, or new ones.
    pub(crate) fn with_classes(&self, from: &[Option<usize>]) -> Self {
        let weight = |old: &Option<usize>| old.map_or(1.0, |old| self.class_weights[old]);
        let class_weights = if self.class_weights.is_empty() {
            Vec::new()
        } else {
            from.iter().map(weight).collect()
        };
        Self {
            targets: vec![Column::UNCHANGED; from.len()],
            class_weights,
            ..self.clone()
        }
    }

    fn check(&self, x: MatrixView<'_>) -> Result<()> {
        check_size("columns of x", self.inputs.len(), x.n_cols())?;
        Ok(x.check_finite("x")?)
    }

    pub(crate) fn features(&self, x: MatrixView<'_>) -> Result<Matrix> {
        self.check(x)?;
        let scaled = apply(&self.inputs, x);
        Ok(match &self.modes {
            Some(modes) => product(scaled.view(), modes.view())?,
            None => scaled,
        })
    }

    /// The features of one row, at the end of `scratch`.
    pub(crate) fn row_features<'s>(
        &self,
        x: &[f64],
        scratch: &'s mut Vec<f64>,
    ) -> Result<&'s [f64]> {
        self.check(MatrixView::from_row(x))?;
        scratch.clear();
        scratch.extend(
            x.iter()
                .zip(&self.inputs)
                .map(|(&value, column)| column.apply(value)),
        );
        let Some(modes) = &self.modes else {
            return Ok(scratch);
        };
        scratch.resize(x.len() + modes.n_cols(), 0.0);
        let (scaled, scores) = scratch.split_at_mut(x.len());
        gemm(
            MatrixViewMut::from_row_major(scores, 1, modes.n_cols())?,
            Store::Replace,
            MatrixView::from_row(scaled),
            modes.view(),
        )?;
        Ok(scores)
    }

    /// Shares of the features, as shares of the inputs.
    pub(crate) fn input_shares(&self, shares: Vec<f64>) -> Vec<f64> {
        let Some(modes) = &self.modes else {
            return shares;
        };
        let lengths: Vec<f64> = (0..modes.n_cols())
            .map(|k| modes.view().col(k).map(|u| u * u).sum())
            .collect();
        modes
            .iter_rows()
            .map(|row| {
                (0..row.len())
                    .map(|k| shares[k] * row[k] * row[k] / lengths[k])
                    .sum()
            })
            .collect()
    }

    /// The rows of `block`, with `x` in place of its inputs.
    pub(crate) fn rows(&self, x: MatrixView<'_>, block: linalg_core::Block<'_>) -> Result<Rows> {
        check_size("columns of y", self.targets.len(), block.y().n_cols())?;
        let y = apply(&self.targets, block.y());
        let weight = |i| {
            block.weight(i)
                * if self.class_weights.is_empty() {
                    1.0
                } else {
                    dot(y.row(i), &self.class_weights)
                }
        };
        Ok(Rows {
            weights: (0..block.n_rows()).map(weight).collect(),
            x: self.features(x)?,
            y,
        })
    }
}

/// The left singular vectors of the cross-covariance, scaled to give scores of unit variance.
fn leading_modes(x: &Matrix, y: &Matrix, k: usize) -> Result<Matrix> {
    let most = x.n_cols().min(y.n_cols());
    if k > most {
        let cause = format!(
            "cannot reduce to {k} modes: {} inputs and {} targets or classes share at most {most}",
            x.n_cols(),
            y.n_cols()
        );
        return Err(unsuitable(
            cause,
            advice!["pass a smaller {}", Setting::Reduce],
        ));
    }
    let triplets = csvd::CrossSvd::params()
        .modes(k)
        .method(csvd::Method::Exact)
        .fit(x, y);
    let triplets = triplets.map_err(|error| {
        unsuitable(
            format!("cannot reduce the inputs: {error}"),
            advice!["leave out {}", Setting::Reduce],
        )
    })?;
    let modes = triplets.left();
    let scores = Column::each(
        &product(x.view(), modes.view())?,
        &vec![1.0; x.n_rows()],
        Column::standardising,
    );
    // A mode along which the rows hardly vary is rounding error, and is not magnified.
    Ok(Matrix::from_fn(modes.n_rows(), k, |i, j| {
        modes[(i, j)] / scores[j].scale.max(1e-3 * scores[0].scale)
    }))
}
