mod boosting;

use linalg_core::{Block, LEAST_AVERAGED, Matrix, MatrixView, Moments, dot, mean_around, product};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::layer::{Neurons, Radial, check_drawable, generator};
use crate::{Activation, Error, HiddenLayer, Metric, Result, neighbourhood_means};
use linalg_core::fit::{check_positive, check_size};

/// Rows from which the spread of the data along a direction is measured.
const SPREAD_ROWS: usize = 512;
/// Further rows among which the neighbours of centres are sought: for each centre, and at least.
const NEIGHBOUR_ROWS: (usize, usize) = (6, 1024);

/// Draws neurons where the rows are, which takes far fewer of them than blind random weights.
/// No neuron lies on a single row, so a layer does not give its rows away.
///
/// Each call draws new neurons. [Join](HiddenLayer::join) the results to mix kinds in one layer.
///
/// ```
/// use elm::{Activation, Block, Draw, Elm, HiddenLayer, Matrix};
///
/// // A slope with a jump in it.
/// let x = Matrix::from_fn(300, 2, |i, j| ((i * (j + 2)) as f64).sin());
/// let y = Matrix::from_fn(300, 1, |i, _| x[(i, 0)] + f64::from(x[(i, 1)] > 0.3));
///
/// let mut draw = Draw::new(Block::new(&x, &y)?, 7, 0)?;
/// let layer = HiddenLayer::join(&[draw.dense(20, Activation::Relu)?, draw.rules(20)?])?;
/// let model = Elm::params().layer(layer).c(100.0).fit(&x, &y)?;
/// assert!((model.predict(&x)?[(1, 0)] - y[(1, 0)]).abs() < 0.1);
/// # Ok::<(), elm::Error>(())
/// ```
#[derive(Debug)]
pub struct Draw<'a> {
    rows: Block<'a>,
    metric: Option<&'a Metric>,
    rng: ChaCha8Rng,
}

impl<'a> Draw<'a> {
    /// Draws on `rows`, with stream `stream` of `seed`.
    pub fn new(rows: Block<'a>, seed: u64, stream: u64) -> Result<Self> {
        if (0..rows.n_rows()).all(|i| rows.weight(i) == 0.0) {
            return Err(Error::NoRows);
        }
        Error::check_parameter(
            "the number of outputs",
            "at least 1",
            0.0,
            rows.y().n_cols() > 0,
        )?;
        Ok(Self {
            rows,
            metric: None,
            rng: generator(seed, stream),
        })
    }

    /// Favours the directions that count under `metric`. By default all count the same.
    pub fn metric(self, metric: &'a Metric) -> Result<Self> {
        check_size(
            "inputs of the metric",
            self.n_inputs(),
            metric.factor().n_cols(),
        )?;
        Ok(Self {
            metric: Some(metric),
            ..self
        })
    }

    fn n_inputs(&self) -> usize {
        self.rows.x().n_cols()
    }

    /// The positions of at most `count` rows, at random.
    fn pick(&mut self, count: usize) -> Vec<usize> {
        let rows = self.rows.n_rows();
        index::sample(&mut self.rng, rows, count.min(rows)).into_vec()
    }

    /// Neurons along Gaussian directions. Each has unit variance before its activation, and is
    /// zero there at the mean of a few rows that are next to each other along it.
    pub fn dense(&mut self, neurons: usize, activation: Activation) -> Result<HiddenLayer> {
        check_drawable(self.n_inputs(), neurons)?;
        let mut weights = Matrix::from_fn(neurons, self.n_inputs(), |_, _| {
            self.rng.sample(StandardNormal)
        });
        if let Some(metric) = self.metric {
            weights = product(weights.view(), metric.factor().view())?;
        }
        self.place(weights, activation)
    }

    /// Like [`dense`](Self::dense), but each neuron reads one, two or three inputs.
    pub fn sparse(&mut self, neurons: usize, activation: Activation) -> Result<HiddenLayer> {
        check_drawable(self.n_inputs(), neurons)?;
        let odds = self
            .metric
            .map_or_else(|| vec![1.0; self.n_inputs()], Metric::diagonal);
        let inputs = WeightedIndex::new(odds).map_err(|_| Error::NoRows)?;
        let mut weights = Matrix::zeros(neurons, self.n_inputs());
        for k in 0..neurons {
            for _ in 0..=k % 3 {
                weights[(k, self.rng.sample(&inputs))] = self.rng.sample(StandardNormal);
            }
        }
        self.place(weights, activation)
    }

    fn place(&mut self, mut weights: Matrix, activation: Activation) -> Result<HiddenLayer> {
        let picked = self.pick(SPREAD_ROWS);
        let mut along = product(weights.view(), self.rows.x().select_rows(&picked).t())?;
        let variances = variances(along.t())?;
        // An input that is seldom on looks constant in a sample, and must not be magnified for it.
        let least = 0.05
            * variances
                .iter()
                .enumerate()
                .map(|(k, v)| v / dot(weights.row(k), weights.row(k)))
                .sum::<f64>()
            / variances.len() as f64;

        let mut biases = Vec::new();
        for (k, variance) in variances.into_iter().enumerate() {
            let variance = variance.max(least * dot(weights.row(k), weights.row(k)));
            let spread = if variance.is_normal() {
                variance.sqrt()
            } else {
                1.0
            };
            // Neurons take the rows in turn, since two kinks at one place would be nearly one neuron.
            let (own, along) = (along[(k, k % picked.len())], along.row_mut(k));
            linalg_core::sort(along);
            let at = along.partition_point(|&other| other < own);
            // The sums of a neuron that only one row passed would be that row's own, so it is turned round.
            let spread = if at + LEAST_AVERAGED < picked.len() {
                spread
            } else {
                -spread
            };
            weights.row_mut(k).iter_mut().for_each(|w| *w /= spread);
            biases.push(-mean_around(along, at) / spread);
        }
        HiddenLayer::from_weights(weights, biases, activation)
    }

    /// Laplace neurons `exp(-distance / width)` each centred on the mean of a row and its nearest
    /// neighbours. The unit of `width` is the root-mean-square distance between two rows.
    pub fn radial(&mut self, neurons: usize, width: f64) -> Result<HiddenLayer> {
        let rows = self.pick(neurons);
        self.radial_near(&rows, neurons, width)
    }

    /// Like [`radial`](Self::radial), near the rows at these positions, in turn.
    pub fn radial_near(
        &mut self,
        rows: &[usize],
        neurons: usize,
        width: f64,
    ) -> Result<HiddenLayer> {
        check_drawable(self.n_inputs(), neurons)?;
        check_positive("the width", width)?;
        if rows.is_empty() || rows.iter().any(|&row| row >= self.rows.n_rows()) {
            return Err(Error::NoRows);
        }
        let (rows, factor) = (
            &rows[..neurons.min(rows.len())],
            self.metric.map(Metric::factor),
        );
        let others = self.pick((NEIGHBOUR_ROWS.0 * neurons).max(NEIGHBOUR_ROWS.1));
        let mut mapped = self.rows.x().select_rows(&[rows, &others].concat());
        if let Some(factor) = factor {
            mapped = product(mapped.view(), factor.t())?;
        }
        let square = 2.0
            * variances(mapped.view().rows(rows.len()..mapped.n_rows()))?
                .iter()
                .sum::<f64>();
        let scale = 1.0 / (width * if square > 1e-20 { square.sqrt() } else { 1.0 });
        let turns = Vec::from_iter((0..rows.len()).cycle().take(neurons));
        let centres = neighbourhood_means(mapped.view(), rows.len())?
            .view()
            .select_rows(&turns);
        let radial = Radial::new(factor.cloned(), scale, centres, 0.0);
        HiddenLayer::of(self.n_inputs(), Neurons::Radial(radial))
    }

    /// Neurons that are 1 inside a box and 0 outside: the nodes of small trees, each grown on part
    /// of the rows to explain what the trees before it left of the targets.
    pub fn rules(&mut self, neurons: usize) -> Result<HiddenLayer> {
        check_drawable(self.n_inputs(), neurons)?;
        let mut picked = self.pick(usize::MAX);
        picked.retain(|&i| self.rows.weight(i) > 0.0);
        picked.truncate(boosting::MOST_ROWS);
        let rules = boosting::grow(self.rows, &picked, neurons, self.rng.random())?;
        HiddenLayer::of(self.n_inputs(), Neurons::Rules(rules))
    }
}

/// The variance of each column.
fn variances(x: MatrixView<'_>) -> Result<Vec<f64>> {
    let mut moments = Moments::new(x.n_cols());
    moments.update(x)?;
    Ok(moments
        .squares()
        .iter()
        .map(|squares| squares / x.n_rows() as f64)
        .collect())
}
