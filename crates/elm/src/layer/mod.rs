//! A hidden layer is a list of groups of like neurons.
//!
//! Inside the crate a tile of rows is held transposed, with one line for each input or neuron, so
//! that every kernel runs along the rows and a group's outputs are one slice.

mod inputs;
mod parts;
mod projection;
mod radial;
mod rules;

use std::sync::Arc;

use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, MatrixView, MatrixViewMut};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::float::Float;
use crate::{Activation, Error, Result};
use linalg_core::AsMatrix;
use linalg_core::fit::check_magnitude;
use linalg_core::fit::{check_positive, check_size};
use projection::Projection;

pub(crate) const TILE_ROWS: usize = 256;

pub(crate) use radial::Radial;
pub(crate) use rules::{Region, Rule, Rules};

/// The most inputs times neurons that a layer is drawn with: 8 GB of weights.
const MOST_WEIGHTS: usize = 1 << 30;

/// Fixed neurons that turn inputs into the features of a linear model. Cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Stored")
)]
pub struct HiddenLayer {
    n_inputs: usize,
    groups: Vec<Group>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Group {
    neurons: Arc<Neurons>,
    gain: f64,
}

#[derive(Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(crate) enum Neurons {
    Direct,
    Projection(Projection),
    Radial(Radial),
    Rules(Rules),
}

impl Neurons {
    fn len(&self, n_inputs: usize) -> usize {
        match self {
            Self::Direct => n_inputs,
            Self::Projection(group) => group.len(),
            Self::Radial(group) => group.len(),
            Self::Rules(group) => group.0.len(),
        }
    }

    fn validate(&self, n_inputs: usize) -> Result<()> {
        check_dimensions(n_inputs, self.len(n_inputs))?;
        match self {
            Self::Direct => Ok(()),
            Self::Projection(group) => group.validate(n_inputs),
            Self::Radial(group) => group.validate(n_inputs),
            Self::Rules(group) => group.validate(n_inputs),
        }
    }

    fn forward<T: Float>(&self, inputs: MatrixView<'_, T>, out: &mut [T]) -> Result<()> {
        match self {
            Self::Direct => {
                Ok(
                    MatrixViewMut::from_row_major(out, inputs.n_rows(), inputs.n_cols())?
                        .copy_from(inputs)?,
                )
            }
            Self::Projection(group) => group.forward(inputs, out),
            Self::Radial(group) => group.forward(inputs, out),
            Self::Rules(group) => group.forward(inputs, out),
        }
    }
}

fn check_dimensions(n_inputs: usize, neurons: usize) -> Result<()> {
    Error::check_parameter(
        "the number of inputs",
        "at least 1",
        n_inputs as f64,
        n_inputs > 0,
    )?;
    Error::check_parameter("neurons", "at least 1", neurons as f64, neurons > 0)
}

pub(crate) fn check_drawable(n_inputs: usize, neurons: usize) -> Result<()> {
    check_dimensions(n_inputs, neurons)?;
    let weights = n_inputs.saturating_mul(neurons);
    Error::check_parameter(
        "inputs times neurons",
        "at most 2^30",
        weights as f64,
        weights <= MOST_WEIGHTS,
    )
}

/// Stream `stream` of the generator that `seed` starts.
pub(crate) fn generator(seed: u64, stream: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(stream);
    rng
}

impl HiddenLayer {
    pub(crate) fn of(n_inputs: usize, neurons: Neurons) -> Result<Self> {
        neurons.validate(n_inputs)?;
        Ok(Self {
            n_inputs,
            groups: vec![Group {
                neurons: Arc::new(neurons),
                gain: 1.0,
            }],
        })
    }

    /// The classic layer: weights uniform on (-1, 1) and biases uniform on (0, 1).
    ///
    /// Different streams of one seed are independent: an ensemble gives each learner its own.
    pub fn random(
        n_inputs: usize,
        neurons: usize,
        activation: Activation,
        seed: u64,
        stream: u64,
    ) -> Result<Self> {
        check_drawable(n_inputs, neurons)?;
        let mut rng = generator(seed, stream);
        let weights = Matrix::from_fn(neurons, n_inputs, |_, _| rng.random_range(-1.0..1.0));
        Self::from_weights(
            weights,
            (0..neurons).map(|_| rng.random()).collect(),
            activation,
        )
    }

    /// The caller's own neurons: one row of `weights` and one bias for each.
    pub fn from_weights(weights: Matrix, biases: Vec<f64>, activation: Activation) -> Result<Self> {
        Self::of(
            weights.n_cols(),
            Neurons::Projection(Projection::new(weights, biases, activation)),
        )
    }

    /// What a radial neuron adds to each squared distance. It rounds off the cusp at the centre, where the square root
    /// would magnify the rounding error of the expanded square.
    pub const RADIAL_SMOOTHING: f64 = 1e-4;

    /// Radial neurons `exp(-sqrt(|metric x - c|^2 + rounding^2))`, one for each row `c` of `centres`.
    pub fn radial(metric: Matrix, centres: Matrix, rounding: f64) -> Result<Self> {
        let n_inputs = metric.n_cols();
        let radial = Radial::new(Some(metric), 1.0, centres, rounding);
        Self::of(n_inputs, Neurons::Radial(radial))
    }

    /// Direct links: neurons that pass the inputs through.
    pub fn direct(n_inputs: usize) -> Result<Self> {
        Self::of(n_inputs, Neurons::Direct)
    }

    /// Layers side by side, on the same inputs.
    pub fn join(layers: &[Self]) -> Result<Self> {
        Error::check_parameter(
            "the number of layers",
            "at least 1",
            0.0,
            !layers.is_empty(),
        )?;
        let n_inputs = layers[0].n_inputs;
        layers
            .iter()
            .try_for_each(|layer| check_size("inputs of a layer", n_inputs, layer.n_inputs))?;
        Ok(Self {
            n_inputs,
            groups: layers
                .iter()
                .flat_map(|layer| layer.groups.clone())
                .collect(),
        })
    }

    /// Undoes [`join`](Self::join), given the neurons of each part.
    pub fn split(&self, widths: &[usize]) -> Result<Vec<Self>> {
        let mut groups = self.groups.iter().cloned();
        let part = |&width: &usize| {
            let (mut part, mut neurons) = (
                Self {
                    n_inputs: self.n_inputs,
                    groups: Vec::new(),
                },
                0,
            );
            while neurons < width
                && let Some(group) = groups.next()
            {
                neurons += group.neurons.len(self.n_inputs);
                part.groups.push(group);
            }
            check_size("neurons of a part of a layer", width.max(1), neurons).map(|()| part)
        };
        let parts = widths.iter().map(part).collect::<Result<Vec<_>>>()?;
        check_size(
            "neurons of all parts of a layer",
            self.n_neurons(),
            widths.iter().sum(),
        )
        .map(|()| parts)
    }

    /// The same neurons with their outputs multiplied by `gain`, which for them is the same as
    /// multiplying `C` by its square.
    pub fn scaled(&self, gain: f64) -> Result<Self> {
        let mut scaled = self.clone();
        for group in &mut scaled.groups {
            group.gain *= gain;
            check_positive("a layer's gain", group.gain)?;
        }
        Ok(scaled)
    }

    /// The number of inputs.
    pub fn n_inputs(&self) -> usize {
        self.n_inputs
    }

    /// The number of neurons, direct links included.
    pub fn n_neurons(&self) -> usize {
        self.groups.iter().fold(0, |sum, group| {
            group.neurons.len(self.n_inputs).saturating_add(sum)
        })
    }

    /// The hidden outputs: a row for each row of `x`, and a column for each neuron.
    pub fn transform(&self, x: impl AsMatrix) -> Result<Matrix> {
        self.map_tiles(
            x.as_matrix()?.view(),
            self.n_neurons(),
            TILE_ROWS,
            &|hidden, mut out| Ok(out.copy_from(hidden.t())?),
        )
    }

    pub(crate) fn check_inputs(&self, x: MatrixView<'_>) -> Result<()> {
        check_size("columns of x", self.n_inputs, x.n_cols())?;
        x.check_finite("x")?;
        check_magnitude::<f64>("x", x)
    }

    /// Fills a matrix of `width` columns in parallel, from the hidden outputs of each tile of `x`.
    /// It is not generic, so that the kernels are compiled here and not in each caller.
    pub(crate) fn map_tiles(
        &self,
        x: MatrixView<'_>,
        width: usize,
        tile_rows: usize,
        finish: &(dyn Fn(MatrixView<'_>, MatrixViewMut<'_>) -> Result<()> + Sync),
    ) -> Result<Matrix> {
        self.check_inputs(x)?;
        let mut result = Matrix::zeros(x.n_rows(), width);
        // A task is a few tiles, which share one buffer.
        let tile = tile_rows * width;
        let tiles = (x.n_rows() / (16 * tile_rows)).clamp(1, 16);
        let tasks = result.as_mut_slice().chunks_mut(tiles * tile).enumerate();
        tasks.par_try(|(task, outs)| {
            let mut hidden = Vec::new();
            outs.chunks_mut(tile)
                .zip(task * tiles..)
                .try_for_each(|(out, at)| {
                    let (start, rows) = (at * tile_rows, out.len() / width);
                    hidden.resize(self.n_neurons() * rows, 0.0);
                    self.forward(
                        x.rows(start..start + rows).t().to_matrix().view(),
                        &mut hidden,
                    )?;
                    finish(
                        MatrixView::from_row_major(&hidden, self.n_neurons(), rows)?,
                        MatrixViewMut::from_row_major(out, rows, width)?,
                    )
                })
        })?;
        Ok(result)
    }

    /// For each neuron, the input that it compares with a threshold, if it is a rule.
    pub(crate) fn tested_inputs(&self) -> Vec<Option<usize>> {
        let of_group = |group: &Group| match &*group.neurons {
            Neurons::Rules(rules) => rules
                .0
                .iter()
                .map(|rule| Some(rule.input as usize))
                .collect(),
            other => vec![None; other.len(self.n_inputs)],
        };
        self.groups.iter().flat_map(of_group).collect()
    }

    /// For each row `i`, the gradient of `weights[i] h(x)` at `x[i]`.
    pub(crate) fn gradients(&self, x: MatrixView<'_>, weights: MatrixView<'_>) -> Result<Matrix> {
        let (mut sum, mut start) = (Matrix::zeros(x.n_rows(), self.n_inputs), 0);
        for Group { neurons, gain } in &self.groups {
            let width = neurons.len(self.n_inputs);
            let weights = Matrix::from_fn(x.n_rows(), width, |i, k| gain * weights[(i, start + k)]);
            start += width;
            match &**neurons {
                Neurons::Direct => linalg_core::axpy(1.0, weights.as_slice(), sum.as_mut_slice()),
                Neurons::Projection(group) => group.add_gradients(x, weights.view(), &mut sum)?,
                Neurons::Radial(group) => group.add_gradients(x, weights.view(), &mut sum)?,
                Neurons::Rules(_) => {}
            }
        }
        Ok(sum)
    }

    /// Writes a line of outputs for each neuron, from a row-major line for each input.
    pub(crate) fn forward<T: Float>(
        &self,
        inputs: MatrixView<'_, T>,
        mut out: &mut [T],
    ) -> Result<()> {
        for Group { neurons, gain } in &self.groups {
            let lines;
            (lines, out) = out.split_at_mut(neurons.len(self.n_inputs) * inputs.n_cols());
            neurons.forward(inputs, lines)?;
            if *gain != 1.0 {
                lines.iter_mut().for_each(|h| *h *= T::from_f64(*gain));
            }
        }
        Ok(())
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Stored {
    n_inputs: usize,
    groups: Vec<Group>,
}

#[cfg(feature = "serde")]
impl TryFrom<Stored> for HiddenLayer {
    type Error = Error;
    fn try_from(Stored { n_inputs, groups }: Stored) -> Result<Self> {
        check_dimensions(n_inputs, groups.len())?;
        groups
            .iter()
            .try_for_each(|group| group.neurons.validate(n_inputs))?;
        Self { n_inputs, groups }.scaled(1.0)
    }
}
