//! The ways to form `B H'WH`, and the choice between them.

use elm::{HiddenOutputs, NormalEquations};
use linalg_core::{SourceError, axpy, product};

use crate::Way;
use crate::{
    Error, HiddenLayer, Matrix, MatrixView, NcelmParams, Penalty, Precision, Result, RowSource,
};

/// Arithmetic that takes as long as fetching one number from memory, as a neuron's activation, and
/// as reading one cell again from a source.
const FETCH_FLOPS: f64 = 24.0;
const ACTIVATION_FLOPS: f64 = 50.0;
const READ_FLOPS: f64 = 1000.0;

impl Way {
    /// The way with the least estimated work among those that fit in the memory budget.
    pub(crate) fn choose(
        params: &NcelmParams,
        layers: &[HiddenLayer],
        source: &dyn RowSource,
    ) -> Self {
        let (rows, inputs, outputs) = (
            source.n_rows() as f64,
            source.n_inputs() as f64,
            source.n_outputs() as f64,
        );
        let widths = layers.iter().map(|layer| layer.n_neurons() as f64);
        let neurons: f64 = widths.clone().sum();
        let own_grams: f64 = widths.map(|width| (width + outputs).powi(2)).sum();
        let cross_gram = (neurons + outputs).powi(2);

        // For 0/1 targets |F0_j|^2 is about rows / outputs. Iterations grow with the root of kappa.
        let mean_square = rows / outputs;
        let kappa =
            Penalty::coupling(params.penalty.mu(params.c_or_1(), mean_square) * mean_square);
        let iterations = (2.0 - (0.2 + kappa.sqrt()) * params.tol.min(0.1).ln() / 2.0)
            .min(params.max_iter as f64);

        let sweep = rows * neurons * (4.0 * outputs).max(FETCH_FLOPS);
        let rebuild = rows * (neurons * (2.0 * inputs + ACTIVATION_FLOPS) + inputs * READ_FLOPS);
        let value_bytes = if params.precision == Precision::F64 {
            8.0
        } else {
            4.0
        };
        let kept_bytes = value_bytes * rows * (neurons + layers.len() as f64 * (outputs + 1.0));
        // The cross-Gram is held as a triangle and as a whole matrix at once.
        let ways = [
            (
                Self::KeepHidden,
                rows * own_grams + iterations * sweep,
                kept_bytes,
            ),
            (
                Self::CrossGram,
                cross_gram * (rows + (iterations + 8.0) * (2.0 * outputs).max(FETCH_FLOPS)),
                12.0 * cross_gram,
            ),
            (
                Self::ReadAgain,
                rows * own_grams + iterations * (sweep + rebuild),
                f64::NEG_INFINITY,
            ),
        ];
        let affordable = ways
            .into_iter()
            .filter(|way| way.2 + 12.0 * own_grams <= params.memory as f64);
        affordable
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(Self::ReadAgain, |way| way.0)
    }
}

/// Given the centre of `H` and weights `B`, sums `B H'WH` over rows that lie elsewhere.
pub(crate) type Remote<'a> =
    Box<dyn FnMut(&[f64], MatrixView<'_>) -> Result<Matrix, SourceError> + 'a>;

/// What a way keeps between iterations.
pub(crate) enum Scatter<'a> {
    Kept(Vec<HiddenOutputs>),
    CrossGram(NormalEquations),
    ReadAgain(&'a mut dyn RowSource, Precision),
    Remote(Remote<'a>),
}

impl Scatter<'_> {
    pub(crate) fn way(&self) -> Way {
        match self {
            Self::Kept(_) => Way::KeepHidden,
            Self::CrossGram(_) => Way::CrossGram,
            Self::ReadAgain(..) | Self::Remote(_) => Way::ReadAgain,
        }
    }

    /// `weights H'WH`, for the joined `layer` measured from `centre`.
    pub(crate) fn apply(
        &mut self,
        layer: &HiddenLayer,
        centre: &[f64],
        weights: MatrixView<'_>,
    ) -> Result<Matrix> {
        let mut sum = Matrix::zeros(weights.n_rows(), weights.n_cols());
        let mut add = |part: Matrix| {
            linalg_core::Error::check_size("rows of a sum over rows", sum.n_rows(), part.n_rows())?;
            linalg_core::Error::check_size(
                "columns of a sum over rows",
                sum.n_cols(),
                part.n_cols(),
            )?;
            axpy(1.0, part.as_slice(), sum.as_mut_slice());
            Ok::<_, Error>(())
        };
        match self {
            Self::Kept(blocks) => blocks
                .iter()
                .try_for_each(|kept| add(kept.scatter(centre, weights)?)),
            Self::CrossGram(equations) => {
                add(product(equations.gram(), weights.t())?.t().to_matrix())
            }
            Self::ReadAgain(source, precision) => {
                source.try_for_each(|block| add(layer.scatter(block, centre, weights, *precision)?))
            }
            Self::Remote(remote) => {
                add(remote(centre, weights).map_err(linalg_core::Error::Source)?)
            }
        }?;
        Ok(sum)
    }
}
