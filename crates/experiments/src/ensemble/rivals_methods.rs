//! Five ways to use the same hidden neurons. Each chooses its settings on the validation rows.

use elm::{Activation, Elm, HiddenLayer, largest};
use linalg_core::{Matrix, axpy};
use ncelm::{Ncelm, Penalty, Problem, Silent};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::data::{Data, Split};
use super::{LEARNERS, NEURONS};
use crate::Result;

pub(super) const METHODS: [&str; 5] = ["NCELM", "plain average", "bagging", "AdaBoost", "one ELM"];
pub(super) const CS: [f64; 5] = [0.01, 0.1, 1.0, 10.0, 100.0];
pub(super) const COUPLINGS: [f64; 4] = [0.3, 3.0, 30.0, 300.0];

/// The test error of the candidate with the least validation error so far.
struct Best<'a> {
    split: &'a Split,
    errors: [f64; 2],
}

impl Best<'_> {
    fn offer(&mut self, predict: impl Fn(&Data) -> Result<Matrix>) -> Result<()> {
        let Split {
            validation, test, ..
        } = self.split;
        let error = validation.error(&predict(validation)?);
        if error < self.errors[0] {
            self.errors = [error, test.error(&predict(test)?)];
        }
        Ok(())
    }
}

fn weighted(layer: &HiddenLayer, train: &Data, weights: &[f64]) -> Result<elm::Statistics> {
    let mut statistics = layer.statistics(train.y.n_cols())?;
    statistics.update(train.block()?.weighted(weights)?)?;
    Ok(statistics)
}

fn average(models: &[Elm], data: &Data) -> Result<Matrix> {
    let mut mean = Matrix::zeros(data.y.n_rows(), data.y.n_cols());
    for model in models {
        axpy(
            1.0 / models.len() as f64,
            model.predict(&data.x)?.as_slice(),
            mean.as_mut_slice(),
        );
    }
    Ok(mean)
}

/// SAMME (Zhu, Zou, Rosset and Hastie) for classes, and AdaBoost.R2 (Drucker) for numbers: each
/// learner with its say.
fn boost(layers: &[HiddenLayer], train: &Data, c: f64) -> Result<Vec<(Elm, f64)>> {
    let rows = train.x.n_rows() as f64;
    let (mut weights, mut learners) = (vec![1.0; train.x.n_rows()], Vec::new());
    for layer in layers {
        let model = weighted(layer, train, &weights)?.solve(c)?;
        let mut losses = train.losses(&model.predict(&train.x)?);
        let worst = losses.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        losses.iter_mut().for_each(|loss| *loss /= worst);
        let error = (linalg_core::dot(&losses, &weights) / rows).max(1e-10);
        let say = ((1.0 - error) / error * (train.y.n_cols().max(2) - 1) as f64).ln();
        // A learner no better than chance is passed over, so that the later ones are still used.
        if say > 0.0 {
            weights
                .iter_mut()
                .zip(&losses)
                .for_each(|(weight, loss)| *weight *= (say * loss).exp());
            let mean = weights.iter().sum::<f64>() / rows;
            weights.iter_mut().for_each(|weight| *weight /= mean);
            learners.push((model, say));
        }
    }
    Ok(learners)
}

/// The weighted vote for classes, or the weighted median for numbers.
fn vote(learners: &[(Elm, f64)], data: &Data) -> Result<Matrix> {
    let outputs = learners
        .iter()
        .map(|(model, say)| Ok((model.predict(&data.x)?, *say)))
        .collect::<Result<Vec<_>>>()?;
    let half = learners.iter().map(|learner| learner.1).sum::<f64>() / 2.0;
    let mut result = Matrix::zeros(data.y.n_rows(), data.y.n_cols());
    for i in 0..result.n_rows() {
        if data.has_classes() {
            outputs
                .iter()
                .for_each(|(output, say)| result[(i, largest(output.row(i)))] += say);
        } else {
            let mut values: Vec<_> = outputs
                .iter()
                .map(|(output, say)| (output[(i, 0)], *say))
                .collect();
            values.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut so_far = 0.0;
            let middle = values.iter().find(|(_, say)| {
                so_far += say;
                so_far >= half
            });
            result[(i, 0)] = middle.map_or(0.0, |middle| middle.0);
        }
    }
    Ok(result)
}

/// The test error of each of [`METHODS`].
pub(super) fn errors(split: &Split, seed: u64) -> Result<[f64; 5]> {
    let (train, rows) = (&split.train, split.train.x.n_rows());
    let draw = |s| {
        HiddenLayer::random(
            train.x.n_cols(),
            NEURONS,
            Activation::Sigmoid,
            seed,
            s as u64,
        )
    };
    let layers = (0..LEARNERS).map(draw).collect::<elm::Result<Vec<_>>>()?;
    let joint = weighted(&HiddenLayer::join(&layers)?, train, &vec![1.0; rows])?;
    let (equations, mut random) = (joint.equations(true)?, ChaCha8Rng::seed_from_u64(seed));
    let resampled = |layer| {
        let mut counts = vec![0.0; rows];
        (0..rows).for_each(|_| counts[random.random_range(0..rows)] += 1.0);
        weighted(layer, train, &counts)
    };
    let bags = layers.iter().map(resampled).collect::<Result<Vec<_>>>()?;

    let mut best = METHODS.map(|_| Best {
        split,
        errors: [f64::INFINITY; 2],
    });
    let [coupled, plain, bagging, boosting, single] = &mut best;
    for c in CS {
        let mut problem = Problem::from_statistics(
            &Ncelm::params().layers(layers.clone()).c(c).tol(1e-3),
            &joint,
        )?;
        let uncoupled = problem.solve(Penalty::Coupling(0.0), &Silent)?;
        plain.offer(|data| Ok(uncoupled.model().ensemble().predict(&data.x)?))?;
        for fit in problem.path(COUPLINGS.map(Penalty::Coupling), &Silent)? {
            coupled.offer(|data| Ok(fit.model().predict(&data.x)?))?;
        }
        let bagged = bags
            .iter()
            .map(|bag| bag.solve(c))
            .collect::<elm::Result<Vec<_>>>()?;
        bagging.offer(|data| average(&bagged, data))?;
        let boosted = boost(&layers, train, c)?;
        boosting.offer(|data| vote(&boosted, data))?;
        let wide = equations.solve(c)?;
        single.offer(|data| Ok(wide.predict(&data.x)?))?;
    }
    Ok(best.map(|best| best.errors[1]))
}
