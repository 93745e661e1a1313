use std::collections::BTreeSet;

use linalg_core::fit::check_size;
use linalg_core::parallel::Parallel;
use linalg_core::{AsMatrix, Matrix, MatrixView, softmax};
use rand::seq::SliceRandom;

use super::{Rows, Scaled, Trainer};
use crate::layer::generator;
use crate::{ClassCalibration, Error, Result, largest, one_hot};

/// Each row is held out of one of so many fits, until enough have been.
const FOLDS: usize = 5;
const ENOUGH_HELD_OUT: usize = 1000;

/// How to fit a [`Classifier`]. It comes from `classifier()` on the parameters of an ELM or an NCELM.
#[derive(Clone, Debug)]
#[must_use]
pub struct ClassifierParams<T>(pub T);

impl<T: Trainer> ClassifierParams<T> {
    /// Learns the `labels` of the rows of `x`.
    pub fn fit<'a, L: Clone + Ord + 'a>(
        &self,
        x: impl AsMatrix,
        labels: impl IntoIterator<Item = &'a L>,
    ) -> Result<Classifier<L>> {
        self.fit_weighted(x, labels, None)
    }

    /// The same, with a weight for each row.
    pub fn fit_weighted<'a, L: Clone + Ord + 'a>(
        &self,
        x: impl AsMatrix,
        labels: impl IntoIterator<Item = &'a L>,
        weights: Option<&[f64]>,
    ) -> Result<Classifier<L>> {
        let labels = Vec::from_iter(labels);
        let classes = Vec::from_iter(
            BTreeSet::from_iter(&labels)
                .into_iter()
                .map(|&it| it.clone()),
        );
        let number = |label: &&L| classes.partition_point(|class| class < *label);
        let y = one_hot(&Vec::from_iter(labels.iter().map(number)), classes.len())?;
        let (model, calibration) = fit(&self.0, x.as_matrix()?.view(), &y, weights)?;
        Ok(Classifier {
            classes,
            model,
            calibration,
        })
    }
}

fn fit(
    trainer: &dyn Trainer,
    x: MatrixView<'_>,
    y: &Matrix,
    weights: Option<&[f64]>,
) -> Result<(Scaled, ClassCalibration)> {
    check_size("number of labels", x.n_rows(), y.n_rows())?;
    let rows = Rows::new(x, y.view(), weights)?;
    let count = y.n_cols().min(rows.weights.len());
    Error::check_parameter(
        "the number of classes",
        "at least 2",
        count as f64,
        count >= 2,
    )?;

    // Dealt class by class, so that each fold has its share of each.
    let mut order = Vec::from_iter(0..rows.weights.len());
    order.shuffle(&mut generator(0, 0));
    order.sort_by_key(|&i| largest(rows.y.row(i)));
    let folds = FOLDS.min(order.len());
    let used = (ENOUGH_HELD_OUT * folds).div_ceil(order.len()).min(folds);
    let block = rows.block()?;
    let side = |is_on: &dyn Fn(usize) -> bool| {
        let picked = (0..order.len()).filter(|at| is_on(at % folds));
        Rows::select(block, &Vec::from_iter(picked.map(|at| order[at])))
    };
    let hold_out = |fold: usize| -> Result<Rows> {
        let (model, held) = (
            Scaled::fit(trainer, &side(&|it| it != fold))?,
            side(&|it| it == fold),
        );
        Ok(Rows {
            x: model.outputs(&held.x)?,
            ..held
        })
    };
    let mut pooled = hold_out(0)?;
    for held in (1..used).par_try(hold_out)? {
        pooled.x.append_rows(held.x.view())?;
        pooled.y.append_rows(held.y.view())?;
        pooled.weights.extend(held.weights);
    }
    Ok((
        Scaled::fit(trainer, &rows)?,
        ClassCalibration::fit(pooled.block()?)?,
    ))
}

/// A model of labels of type `L`, with probabilities that are calibrated on held-out rows.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Stored<L>")
)]
pub struct Classifier<L> {
    classes: Vec<L>,
    model: Scaled,
    calibration: ClassCalibration,
}

impl<L: Clone> Classifier<L> {
    /// The labels of the training rows, in ascending order.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The likeliest label for each row of `x`.
    pub fn predict(&self, x: impl AsMatrix) -> Result<Vec<L>> {
        let label = |outputs| self.classes[largest(outputs)].clone();
        Ok(self.model.outputs(&x)?.iter_rows().map(label).collect())
    }

    /// A row for each row of `x`, and a column for each of the [`classes`](Self::classes).
    pub fn probabilities(&self, x: impl AsMatrix) -> Result<Matrix> {
        let mut outputs = self.model.outputs(&x)?;
        for row in outputs.as_mut_slice().chunks_mut(self.classes.len()) {
            row.iter_mut()
                .for_each(|it| *it = self.calibration.logit(*it));
            softmax(row);
        }
        Ok(outputs)
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Stored<L> {
    classes: Vec<L>,
    model: Scaled,
    calibration: ClassCalibration,
}

#[cfg(feature = "serde")]
impl<L> TryFrom<Stored<L>> for Classifier<L> {
    type Error = Error;
    fn try_from(
        Stored {
            classes,
            model,
            calibration,
        }: Stored<L>,
    ) -> Result<Self> {
        model.validate(classes.len())?;
        Ok(Self {
            classes,
            model,
            calibration,
        })
    }
}
