//! The neurons of one kernel machine, and the solve of their output weights.

use elm::{Activation, Elm, Error, HiddenLayer, Loss, Readout, Result, Targets};
use linalg_core::{Matrix, MatrixView, Observer, Store, axpy, gemm, gram};

use super::metric::{Coordinate, Kernel};

/// Added to the diagonal of a kernel matrix, which two centres that coincide would make singular.
const JITTER: f64 = 1e-6;
/// Working targets underrate the variance of a logit, so its penalty gets only this share.
const LOGISTIC_PENALTY: f64 = 0.2;
/// A `C` whose ridge is nothing beside the penalties.
const NO_RIDGE: f64 = 1e12;

/// Radial neurons, and then a linear one for each coordinate.
pub(super) struct Learner {
    radial: HiddenLayer,
    metric: Matrix,
    /// The noise times the inverse of the weights' prior covariance.
    penalty: Matrix,
}

impl Learner {
    pub(super) fn new(
        kernel: &Kernel,
        coordinates: &[Coordinate],
        n_inputs: usize,
        centres: Matrix,
        loss: Loss,
    ) -> Result<Self> {
        let metric = Matrix::from_fn(coordinates.len(), n_inputs, |k, input| {
            kernel.scales[k] * f64::from(coordinates[k].input == input)
        });
        let at_centres = kernel.decayed(kernel.distances(&gram(centres.t())));
        let (count, size) = (centres.n_rows(), centres.n_rows() + coordinates.len());
        let noise = kernel.noise
            * if loss == Loss::Logistic {
                LOGISTIC_PENALTY
            } else {
                1.0
            };
        let penalty = Matrix::from_fn(size, size, |i, j| match i.max(j) < count {
            true => noise / kernel.radial * (at_centres[(i, j)] + JITTER * f64::from(i == j)),
            false => noise / kernel.linear * f64::from(i == j),
        });
        let radial = HiddenLayer::radial(metric.clone(), centres, kernel.rounding)?;
        Ok(Self {
            radial: radial.scaled(kernel.rounding.exp())?,
            metric,
            penalty,
        })
    }

    fn layer(&self) -> Result<HiddenLayer> {
        let biases = vec![0.0; self.metric.n_rows()];
        let linear = HiddenLayer::from_weights(self.metric.clone(), biases, Activation::Identity)?;
        HiddenLayer::join(&[self.radial.clone(), linear])
    }
}

/// Minimises the loss of the `team`'s mean plus its mean penalty. A weight in the mean is a learner's over their number.
pub(super) fn solve(
    team: &[Learner],
    x: MatrixView<'_>,
    targets: &Targets,
    steps: usize,
    observer: &dyn Observer,
) -> Result<Elm> {
    let layers = team
        .iter()
        .map(Learner::layer)
        .collect::<Result<Vec<_>>>()?;
    let penalty = |Learner { penalty, .. }: &Learner| {
        let mut scaled = penalty.clone();
        (scaled.as_mut_slice().iter_mut()).for_each(|it| *it *= team.len() as f64);
        scaled
    };
    let readout = Readout::new(&HiddenLayer::join(&layers)?, x, targets, NO_RIDGE)?;
    let mut readout = readout.penalised(team.iter().map(penalty).collect())?;
    for done in 0..steps {
        Error::check_progress(observer, "solving the kernels", done, steps)?;
        readout.step()?;
    }
    readout.model()
}

/// The mean of the `teams` that the `learners` were solved in, with all linear neurons made one direct link for each input.
pub(super) fn mean(learners: &[Learner], teams: &[Elm]) -> Result<Elm> {
    let (width, n_inputs) = (teams[0].n_outputs(), teams[0].n_inputs());
    let (share, mut intercepts) = (1.0 / teams.len() as f64, vec![0.0; width]);
    // A line for each neuron.
    let [mut all, mut kept] = [(); 2].map(|()| Matrix::zeros(0, width));
    for team in teams {
        all.append_rows(team.weights().t())?;
        axpy(share, team.intercepts(), &mut intercepts);
    }
    all.as_mut_slice().iter_mut().for_each(|it| *it *= share);
    let (mut direct, mut start) = (Matrix::zeros(n_inputs, width), 0);
    for Learner { radial, metric, .. } in learners {
        let linear = start + radial.n_neurons();
        kept.append_rows(all.view().rows(start..linear))?;
        start = linear + metric.n_rows();
        gemm(
            direct.view_mut(),
            Store::Add,
            metric.t(),
            all.view().rows(linear..start),
        )?;
    }
    kept.append_rows(direct.view())?;
    let mut layers = Vec::from_iter(learners.iter().map(|it| it.radial.clone()));
    layers.push(HiddenLayer::direct(n_inputs)?);
    Elm::from_parts(
        HiddenLayer::join(&layers)?,
        kept.t().to_matrix(),
        intercepts,
    )
}
