use linalg_core::Real;
use linfa::dataset::DatasetBase;
use linfa::traits::{Fit, PredictInplace};
use linfa_ndarray::{Array1, ArrayBase, Data, Ix1, Ix2};

use super::{Classifier, ClassifierParams, Regressor, RegressorParams, Trainer};
use crate::{Error, Result};

/// Gives parameters linfa's `Fit`, and their model its `Predict`, for one target.
///
/// linfa's `predict` has no way to return an error, so it panics on a wrong number of columns or a
/// value that is not finite. The model inside, `.0`, returns those as errors.
#[derive(Clone, Debug)]
pub struct Linfa<T>(pub T);

/// Why a fit or a cross-validation in linfa failed.
#[derive(Debug, thiserror::Error)]
pub enum LinfaError {
    /// The fit was refused.
    #[error(transparent)]
    Fit(#[from] Error),
    /// linfa's own.
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
}

fn weights<R: linfa::dataset::Records, T>(dataset: &DatasetBase<R, T>) -> Option<Vec<f64>> {
    let weights = &dataset.weights;
    (!weights.is_empty()).then(|| weights.iter().map(|&it| f64::from(it)).collect())
}

fn or_panic<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| panic!("{error}"))
}

impl<T, F, D, Y> Fit<ArrayBase<D, Ix2>, Y, LinfaError> for Linfa<ClassifierParams<T>>
where
    T: Trainer,
    F: Real,
    D: Data<Elem = F>,
    Y: linfa::dataset::AsSingleTargets<Elem: Clone + Ord>,
{
    type Object = Linfa<Classifier<Y::Elem>>;

    fn fit(&self, data: &DatasetBase<ArrayBase<D, Ix2>, Y>) -> Result<Self::Object, LinfaError> {
        let labels = data.targets.as_targets();
        Ok(Linfa(self.0.fit_weighted(
            &data.records,
            labels,
            weights(data).as_deref(),
        )?))
    }
}

impl<L: Clone, F: Real, D: Data<Elem = F>> PredictInplace<ArrayBase<D, Ix2>, Array1<L>>
    for Linfa<Classifier<L>>
{
    fn predict_inplace(&self, x: &ArrayBase<D, Ix2>, y: &mut Array1<L>) {
        *y = or_panic(self.0.predict(x)).into();
    }

    fn default_target(&self, x: &ArrayBase<D, Ix2>) -> Array1<L> {
        Array1::from_elem(x.nrows(), self.0.classes()[0].clone())
    }
}

impl<T, F, D, S> Fit<ArrayBase<D, Ix2>, ArrayBase<S, Ix1>, LinfaError> for Linfa<RegressorParams<T>>
where
    T: Trainer,
    F: Real,
    D: Data<Elem = F>,
    S: Data<Elem = F>,
{
    type Object = Linfa<Regressor>;

    fn fit(
        &self,
        data: &DatasetBase<ArrayBase<D, Ix2>, ArrayBase<S, Ix1>>,
    ) -> Result<Self::Object, LinfaError> {
        Ok(Linfa(self.0.fit_weighted(
            &data.records,
            &data.targets,
            weights(data).as_deref(),
        )?))
    }
}

impl<F: Real, D: Data<Elem = F>> PredictInplace<ArrayBase<D, Ix2>, Array1<F>> for Linfa<Regressor> {
    fn predict_inplace(&self, x: &ArrayBase<D, Ix2>, y: &mut Array1<F>) {
        *y = or_panic(self.0.predict(x))
            .view()
            .col(0)
            .map(F::from_f64)
            .collect();
    }

    fn default_target(&self, x: &ArrayBase<D, Ix2>) -> Array1<F> {
        Array1::from_elem(x.nrows(), F::ZERO)
    }
}
