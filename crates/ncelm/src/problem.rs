use std::fmt;
use std::ops::Range;

use elm::{HiddenOutputs, NormalEquations};
use linalg_core::parallel::Parallel;
use linalg_core::{Error as Shapes, SourceError, dot};

use crate::map::{Learner, Map, Point};
use crate::way::Scatter;
use crate::{Block, Silent};
use crate::{
    Elm, Error, Fit, HiddenLayer, Matrix, MatrixView, Ncelm, NcelmParams, Observer, Penalty,
    Precision, Report, Result, RowSource, Solver, Statistics, Way, solver,
};
use linalg_core::AsMatrix;

/// Arithmetic between two reports of progress while the learners are built.
const PROGRESS_FLOPS: usize = 1 << 35;

/// Learners that are built and factored, ready to be solved at one penalty after another.
///
/// Each solve after the first starts from the last one's result, so a rising sequence of penalties
/// is the warm-started path of the paper's Section 4.1.
pub struct Problem<'a> {
    pub(crate) map: Map<'a>,
    pub(crate) params: NcelmParams,
    /// `|F0_j|^2` of the plain average.
    pub(crate) plain_squares: Vec<f64>,
    pub(crate) point: Point,
    /// Each output's coupling at `point`.
    couplings: Vec<f64>,
}

impl fmt::Debug for Problem<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Problem")
            .field("params", &self.params)
            .finish_non_exhaustive()
    }
}

fn ranges(layers: &[HiddenLayer]) -> Vec<Range<usize>> {
    layers
        .iter()
        .scan(0, |end, layer| {
            Some(std::mem::replace(end, *end + layer.n_neurons())..*end)
        })
        .collect()
}

fn own_equations(statistics: Vec<Statistics>, intercept: bool) -> Result<Vec<NormalEquations>> {
    statistics
        .into_iter()
        .par_map(|statistics| statistics.equations(intercept))
        .collect()
}

impl<'a> Problem<'a> {
    /// Builds the learners from `source`, in parallel.
    pub fn new(
        params: &NcelmParams,
        source: &'a mut dyn RowSource,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let layers = params.draw(source.n_inputs())?;
        let way = params
            .way
            .unwrap_or_else(|| Way::choose(params, &layers, source));
        let (outputs, precision) = (source.n_outputs(), params.precision);
        let empty = |layer: &HiddenLayer| Ok(layer.statistics(outputs)?.precision(precision));
        let in_f64 = |source| {
            Self::new(
                &params
                    .clone()
                    .layers(layers.clone())
                    .precision(Precision::F64),
                source,
                observer,
            )
        };

        if way == Way::CrossGram {
            let mut statistics = empty(&HiddenLayer::join(&layers)?)?;
            statistics.update_from(source, observer)?;
            let equations = statistics.equations(params.intercept)?;
            drop(statistics);
            return if equations.is_precise_for(params.c_or_1()) {
                Self::joint(params, &layers, equations)
            } else {
                in_f64(source)
            };
        }

        let mut statistics = layers.iter().map(empty).collect::<Result<Vec<_>>>()?;
        let (mut kept, mut done, total) = (Vec::new(), 0, source.n_rows());
        let row_flops: usize = layers
            .iter()
            .map(|layer| layer.n_neurons() * (layer.n_neurons() + 2 * layer.n_inputs()))
            .sum();
        source.try_for_each(|block| {
            block
                .chunks((PROGRESS_FLOPS / row_flops).max(1).next_multiple_of(4096))
                .try_for_each(|rows| {
                    Error::check_progress(observer, "training", done, total)?;
                    done += rows.n_rows();
                    if way == Way::KeepHidden {
                        HiddenOutputs::keep(&mut statistics, rows).map(|outputs| kept.push(outputs))
                    } else {
                        statistics
                            .iter_mut()
                            .par_try(|statistics| statistics.update(rows))
                            .map(drop)
                    }
                })
        })?;
        let equations = own_equations(statistics, params.intercept)?;
        if !equations
            .iter()
            .all(|equations| equations.is_precise_for(params.c_or_1()))
        {
            drop((equations, kept));
            return in_f64(source);
        }
        let scatter = if way == Way::KeepHidden {
            Scatter::Kept(kept)
        } else {
            Scatter::ReadAgain(source, precision)
        };
        Self::separate(params, &layers, equations, scatter)
    }

    /// Builds the learners from the statistics of all their layers [joined](HiddenLayer::join),
    /// which may have been updated and merged. `params` must give those layers.
    pub fn from_statistics(params: &NcelmParams, statistics: &Statistics) -> Result<Self> {
        let layers = params.draw(statistics.layer().n_inputs())?;
        if HiddenLayer::join(&layers)? != *statistics.layer() {
            return Err(Error::DifferentLayers);
        }
        Self::joint(params, &layers, statistics.equations(params.intercept)?)
    }

    /// Builds one learner from each of `statistics`, for rows that lie on other machines.
    ///
    /// Each iteration calls `scatter(centre, weights)`, which must return the sum over all rows of
    /// [`HiddenLayer::scatter`] for the joined layers.
    pub fn from_shards(
        params: &NcelmParams,
        statistics: Vec<Statistics>,
        scatter: impl FnMut(&[f64], MatrixView<'_>) -> Result<Matrix, SourceError> + 'a,
    ) -> Result<Self> {
        let layers = params
            .clone()
            .layers(statistics.iter().map(|s| s.layer().clone()).collect())
            .draw(0)?;
        let outputs = statistics[0].n_outputs();
        statistics
            .iter()
            .try_for_each(|s| Shapes::check_size("outputs of a learner", outputs, s.n_outputs()))?;
        Self::separate(
            params,
            &layers,
            own_equations(statistics, params.intercept)?,
            Scatter::Remote(Box::new(scatter)),
        )
    }

    fn joint(
        params: &NcelmParams,
        layers: &[HiddenLayer],
        equations: NormalEquations,
    ) -> Result<Self> {
        let learner = |neurons: Range<usize>| {
            Learner::new(&equations, neurons.clone(), neurons.start, params.c_or_1())
        };
        let map = Map {
            learners: ranges(layers).into_iter().par_try(learner)?,
            layer: HiddenLayer::join(layers)?,
            hidden_center: equations.hidden_center().to_vec(),
            output_center: equations.output_center().to_vec(),
            scatter: Scatter::CrossGram(equations),
            precision: Precision::F64,
        };
        Self::start(params, map)
    }

    fn separate(
        params: &NcelmParams,
        layers: &[HiddenLayer],
        equations: Vec<NormalEquations>,
        scatter: Scatter<'a>,
    ) -> Result<Self> {
        let hidden_center = equations
            .iter()
            .flat_map(NormalEquations::hidden_center)
            .copied()
            .collect();
        let output_center = equations[0].output_center().to_vec();
        let learner = |(equations, neurons): (_, Range<usize>)| {
            Learner::new(&equations, 0..neurons.len(), neurons.start, params.c_or_1())
        };
        let learners = equations.into_iter().zip(ranges(layers)).par_try(learner)?;
        let (layer, precision) = (HiddenLayer::join(layers)?, params.precision);
        Self::start(
            params,
            Map {
                learners,
                layer,
                hidden_center,
                output_center,
                scatter,
                precision,
            },
        )
    }

    /// Starts at the plain ELMs (Eq. 16).
    fn start(params: &NcelmParams, mut map: Map<'a>) -> Result<Self> {
        let outputs = map.output_center.len();
        let weights =
            map.side_by_side(map.learners.iter().map(|learner| &learner.plain), outputs)?;
        let point = Point {
            correlations: map.correlations(weights.view())?,
            weights,
        };
        let plain_squares = point.squares(map.learners.len());
        Ok(Self {
            map,
            params: params.clone(),
            plain_squares,
            point,
            couplings: vec![0.0; outputs],
        })
    }

    /// Finds the fixed point at `penalty`.
    pub fn solve(&mut self, penalty: Penalty, observer: &dyn Observer) -> Result<Fit> {
        penalty.validate()?;
        let mean_square = self.plain_squares.iter().sum::<f64>() / self.plain_squares.len() as f64;
        let mu = penalty.mu(self.params.c_or_1(), mean_square);
        let couplings: Vec<f64> = self
            .plain_squares
            .iter()
            .map(|square| Penalty::coupling(mu * square))
            .collect();
        if self.params.solver == Solver::Accelerated {
            // The fixed point shrinks as 1 / (1 + kappa).
            for (j, (old, new)) in self.couplings.iter().zip(&couplings).enumerate() {
                self.point.scale(j, (1.0 + old) / (1.0 + new));
            }
        }
        self.couplings = couplings;
        let outcome = solver::solve(
            &mut self.map,
            &self.params,
            (mu, &self.couplings),
            &mut self.point,
            observer,
        )?;
        let (lambda, coupling) = match penalty {
            Penalty::Lambda(lambda) => (lambda, Penalty::coupling(mu * mean_square)),
            Penalty::Coupling(coupling) => (mu * self.params.c_or_1(), coupling),
        };
        let solver::Outcome {
            stop,
            steps,
            residual,
        } = outcome;
        let (way, precision) = (self.map.scatter.way(), self.params.precision);
        Ok(Fit {
            model: self.model()?,
            report: Report {
                stop,
                steps,
                residual,
                lambda,
                coupling,
                way,
                precision,
            },
        })
    }

    /// The leverage in the plain average that each row of `x` has at a weight of 1: how far its own
    /// target moves its output. For one learner, dividing a training row's error by `1 - leverage`
    /// gives its exact leave-one-out error.
    pub fn leverages(&self, x: MatrixView<'_>) -> Result<Vec<f64>> {
        let Map {
            learners,
            layer,
            hidden_center,
            ..
        } = &self.map;
        let layers = layer.split(
            &learners
                .iter()
                .map(|learner| learner.neurons.len())
                .collect::<Vec<_>>(),
        )?;
        let of_learner = |(learner, layer): (&Learner, &HiddenLayer)| -> Result<_> {
            let mut hidden = layer.transform(x)?;
            let bands = hidden
                .as_mut_slice()
                .chunks_mut(128 * learner.neurons.len());
            bands.par_try(|band| {
                let (centre, width) = (
                    &hidden_center[learner.neurons.clone()],
                    learner.neurons.len(),
                );
                band.chunks_mut(width)
                    .for_each(|row| linalg_core::axpy(-1.0, centre, row));
                learner
                    .factor
                    .whiten_rows(linalg_core::MatrixViewMut::from_row_major(
                        band,
                        band.len() / width,
                        width,
                    )?)
            })?;
            Ok(hidden
                .iter_rows()
                .map(|row| learner.intercept_leverage + dot(row, row))
                .collect())
        };
        let each: Vec<Vec<f64>> = learners.iter().zip(&layers).par_try(of_learner)?;
        Ok((0..x.n_rows())
            .map(|i| each.iter().map(|leverages| leverages[i]).sum::<f64>() / each.len() as f64)
            .collect())
    }

    fn model(&self) -> Result<Ncelm> {
        let Map {
            learners,
            layer,
            hidden_center,
            output_center,
            ..
        } = &self.map;
        let mut weights = self.point.weights.clone();
        weights
            .as_mut_slice()
            .iter_mut()
            .for_each(|weight| *weight /= learners.len() as f64);
        let cross = self.map.side_by_side(
            learners.iter().map(|learner| &learner.cross),
            output_center.len(),
        )?;
        let scale = |(j, square): (usize, f64)| {
            if square.is_normal() {
                dot(weights.row(j), cross.row(j)) / square
            } else {
                1.0
            }
        };
        let scales = self
            .point
            .squares(learners.len())
            .into_iter()
            .enumerate()
            .map(scale)
            .collect();
        let intercepts = weights
            .iter_rows()
            .zip(output_center)
            .map(|(row, centre)| centre - dot(row, hidden_center))
            .collect();
        let widths = learners
            .iter()
            .map(|learner| learner.neurons.len())
            .collect();
        Ncelm::new(
            Elm::from_parts(layer.clone(), weights, intercepts)?,
            widths,
            output_center.clone(),
            scales,
        )
    }
}

impl NcelmParams {
    /// Fits the targets `y` from the inputs `x`, which are not scaled and should be of order 1.
    pub fn fit(&self, x: impl AsMatrix, y: impl AsMatrix) -> Result<Fit> {
        self.fit_source(&mut Block::new(&x.as_matrix()?, &y.as_matrix()?)?, &Silent)
    }

    /// Fits rows that have weights (a [`Block`]) or that are read piece by piece.
    pub fn fit_source(&self, source: &mut dyn RowSource, observer: &dyn Observer) -> Result<Fit> {
        Problem::new(self, source, observer)?.solve(self.penalty, observer)
    }
}
