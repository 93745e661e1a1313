use linalg_core::{Block, Matrix, MatrixView, Observer, RowSource, Silent, gram, product};

use crate::equations::{centred_model, factor_with_ridge};
use crate::{
    Activation, ClassifierParams, Elm, Error, HiddenLayer, OnlineElm, Precision, RegressorParams,
    Result, Trainer, Tuning, tiles,
};
use linalg_core::AsMatrix;
use linalg_core::fit::check_positive;

/// How to fit an [`Elm`]. Setters cannot fail: fitting checks the values.
///
/// The defaults that are named below are those of [`fit`](Self::fit). A [`classifier`](Self::classifier) or a
/// [`regressor`](Self::regressor) chooses the neurons and `C` from the data, unless they are set.
#[derive(Clone, Debug)]
#[must_use]
pub struct ElmParams {
    neurons: Option<usize>,
    activation: Option<Activation>,
    seed: u64,
    layer: Option<HiddenLayer>,
    direct_links: bool,
    c: Option<f64>,
    intercept: bool,
    precision: Precision,
}

impl Default for ElmParams {
    fn default() -> Self {
        Self {
            neurons: None,
            activation: None,
            seed: 0,
            layer: None,
            direct_links: false,
            c: None,
            intercept: true,
            precision: Precision::F64,
        }
    }
}

impl ElmParams {
    /// The number of random neurons. Default 100.
    pub fn neurons(self, neurons: usize) -> Self {
        Self {
            neurons: Some(neurons),
            ..self
        }
    }

    /// Their activation. Default sigmoid.
    pub fn activation(self, activation: Activation) -> Self {
        Self {
            activation: Some(activation),
            ..self
        }
    }

    /// The seed that draws them. Default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Uses this layer in place of random neurons.
    pub fn layer(self, layer: HiddenLayer) -> Self {
        Self {
            layer: Some(layer),
            ..self
        }
    }

    /// Whether the inputs also go straight to the outputs. Default no.
    pub fn direct_links(self, direct_links: bool) -> Self {
        Self {
            direct_links,
            ..self
        }
    }

    /// The weight of the errors against that of the output weights: the ridge is `1 / c`. Default 1.
    pub fn c(self, c: f64) -> Self {
        Self { c: Some(c), ..self }
    }

    /// Whether to fit an unpenalised constant for each output. Default yes.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// The arithmetic of training. Default `f64`. Where the ridge is too small for mixed precision,
    /// the fit is repeated in `f64`; [`NormalEquations::is_precise_for`](crate::NormalEquations::is_precise_for) is the test.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// A model of labels, for inputs in any units.
    pub fn classifier(self) -> ClassifierParams<Self> {
        ClassifierParams(self)
    }

    /// A model of numbers, for inputs and targets in any units.
    pub fn regressor(self) -> RegressorParams<Self> {
        RegressorParams(self)
    }

    fn c_or_1(&self) -> f64 {
        self.c.unwrap_or(1.0)
    }

    fn draw(&self, n_inputs: usize) -> Result<HiddenLayer> {
        check_positive("C", self.c_or_1())?;
        let layer = match &self.layer {
            Some(layer) => layer.clone(),
            None => HiddenLayer::random(
                n_inputs,
                self.neurons.unwrap_or(100),
                self.activation.unwrap_or(Activation::Sigmoid),
                self.seed,
                0,
            )?,
        };
        if self.direct_links {
            HiddenLayer::join(&[layer, HiddenLayer::direct(n_inputs)?])
        } else {
            Ok(layer)
        }
    }

    /// Fits the targets `y` from the inputs `x`, which are not scaled and should be of order 1.
    pub fn fit(&self, x: impl AsMatrix, y: impl AsMatrix) -> Result<Elm> {
        self.fit_source(&mut Block::new(&x.as_matrix()?, &y.as_matrix()?)?, &Silent)
    }

    /// Fits rows that have weights (a [`Block`]) or that are read piece by piece.
    pub fn fit_source(&self, source: &mut dyn RowSource, observer: &dyn Observer) -> Result<Elm> {
        let layer = self.draw(source.n_inputs())?;
        if source.n_rows() < layer.n_neurons() {
            return self.fit_dual(layer, source);
        }
        let mut equations_in = |precision| {
            let mut statistics = layer.statistics(source.n_outputs())?.precision(precision);
            statistics.update_from(source, observer)?;
            statistics.equations(self.intercept)
        };
        let equations = equations_in(self.precision)?;
        if equations.is_precise_for(self.c_or_1()) {
            equations
        } else {
            equations_in(Precision::F64)?
        }
        .solve(self.c_or_1())
    }

    /// Fits the first rows of a stream. With `forget` below 1, each later row multiplies the
    /// weight of all before it by that factor. Online updates are always in `f64`.
    pub fn fit_online(&self, first: Block<'_>, forget: f64) -> Result<OnlineElm> {
        OnlineElm::new(
            self.draw(first.x().n_cols())?,
            first,
            self.c_or_1(),
            self.intercept,
            forget,
        )
    }

    /// `B = H'(I/C + H H')^-1 Y`, which factors a matrix of rows by rows.
    fn fit_dual(&self, layer: HiddenLayer, source: &mut dyn RowSource) -> Result<Elm> {
        let (mut hidden, mut y) = (
            Matrix::zeros(0, layer.n_neurons()),
            Matrix::zeros(0, source.n_outputs()),
        );
        let mut weights = Vec::new();
        source.try_for_each(|block| {
            tiles::check_block::<f64>(block)?;
            hidden.append_rows(layer.transform(block.x())?.view())?;
            weights.extend((0..block.n_rows()).map(|i| block.weight(i)));
            Ok::<_, Error>(y.append_rows(block.y())?)
        })?;
        if weights.iter().all(|&w| w == 0.0) {
            return Err(Error::NoRows);
        }
        let h0 = centre_and_weigh(&mut hidden, &weights, self.intercept)?;
        let y0 = centre_and_weigh(&mut y, &weights, self.intercept)?;
        let duals = factor_with_ridge(gram(hidden.t()).view(), self.c_or_1())?.solve(y.view())?;
        centred_model(layer, product(duals.t(), hidden.view())?, &h0, &y0)
    }
}

impl Trainer for ElmParams {
    fn train(&self, mut rows: Block<'_>) -> Result<Elm> {
        let (layer, c) = match &self.layer {
            Some(layer) => (layer.clone(), Tuning::pilot(rows, layer)?.0),
            None => {
                let tuning = Tuning::new(rows, self.activation, self.seed)?;
                let neurons = self.neurons.unwrap_or((8 * rows.n_rows()).min(1000));
                (tuning.layer(neurons, 0)?, tuning.c(neurons)?)
            }
        };
        let params = self.clone().layer(layer).c(self.c.unwrap_or(c));
        params.fit_source(&mut rows, &Silent)
    }
}

/// Replaces each row `v` with `sqrt(w) (v - centre)`, and returns the centre.
pub(crate) fn centre_and_weigh(
    rows: &mut Matrix,
    weights: &[f64],
    intercept: bool,
) -> Result<Vec<f64>> {
    let total: f64 = weights.iter().sum();
    let shares: Vec<f64> = weights
        .iter()
        .map(|w| if intercept { w / total } else { 0.0 })
        .collect();
    let centre = product(MatrixView::from_row(&shares), rows.view())?.into_vec();
    for (i, weight) in weights.iter().enumerate() {
        rows.row_mut(i)
            .iter_mut()
            .zip(&centre)
            .for_each(|(v, centre)| *v = (*v - centre) * weight.sqrt());
    }
    Ok(centre)
}

impl Elm {
    /// The default parameters, to adjust and fit.
    pub fn params() -> ElmParams {
        ElmParams::default()
    }
}
