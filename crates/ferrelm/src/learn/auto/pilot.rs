//! Small ELMs of one kind of neuron each, which show what suits the table.

use elm::{HiddenLayer, RidgePath};
use linalg_core::{Matrix, Observer, dot, product};
use rayon::prelude::*;

use super::folds::{Fold, first_near_best, pool};
use super::guide::{self, Guide};
use super::mix::{Kind, Mix, Part};
use super::size::Size;
use crate::Result;
use crate::learn::sample::Rows;
use crate::learn::{Activation, Params, Precision};

/// A smaller `C` wins if its error is within this fraction of the least.
const AS_GOOD: f64 = 0.003;
/// A kind with less of the blend is left out.
const LEAST_SHARE: f64 = 0.06;
/// With fewer rows than this, held-out errors say nothing and every kind gets a light ridge.
const LEAST_ROWS: usize = 20;
/// Blends are tried in steps of one over this.
const BLEND_STEPS: usize = 8;
/// A Gaussian likelihood has the exponent rows / 2. Less is used, as errors have heavy tails.
const EVIDENCE_PER_ROW: f64 = 0.15;

/// Values of `C`, half a decade apart.
pub(super) fn grid(rows: &Rows) -> Vec<f64> {
    (-7..=8)
        .map(|power| 10f64.powf(f64::from(power) / 2.0) / rows.mean_weight())
        .collect()
}

pub(super) fn fit(layer: &HiddenLayer, rows: &Rows) -> Result<RidgePath> {
    let mut statistics = layer
        .statistics(rows.y.n_cols())?
        .precision(Precision::Mixed);
    statistics.update(rows.block()?)?;
    Ok(RidgePath::new(statistics.equations(true)?)?)
}

/// One pilot on one fold.
struct Tried {
    /// On the held-out rows, at each `C`.
    outputs: Vec<Matrix>,
    eigenvalues: Vec<f64>,
}

fn try_kind(kind: Kind, fold: &Fold, cs: &[f64], size: &Size, seed: u64) -> Result<Tried> {
    let layer = kind.draw(
        &fold.train,
        fold.guide.as_ref().map(|guide| &guide.metric),
        size.pilot(&fold.train),
        seed,
        (0, 1),
    )?;
    let (path, hidden) = (fit(&layer, &fold.train)?, layer.transform(&fold.held.x)?);
    let outputs = |&c: &f64| {
        let model = path.model(c)?;
        let mut outputs = product(hidden.view(), model.weights().t())?;
        (0..outputs.n_rows())
            .for_each(|i| linalg_core::axpy(1.0, model.intercepts(), outputs.row_mut(i)));
        Ok(outputs)
    };
    Ok(Tried {
        outputs: cs.iter().map(outputs).collect::<Result<_>>()?,
        eigenvalues: path.eigenvalues().to_vec(),
    })
}

/// Scores each kind on the folds, and leaves each fold's guide in it if the mix uses one.
pub(super) fn run(
    params: &Params,
    size: &Size,
    folds: &mut [Fold],
    observer: &dyn Observer,
) -> Result<Mix> {
    let learned = folds[0].train.x.n_cols() <= guide::MOST_INPUTS;
    let mut kinds = vec![Kind::Ridge(params.activation.unwrap_or(Activation::Relu))];
    if params.activation.is_none() {
        kinds.extend(
            [Kind::Rules, Kind::Radial { learned: false }]
                .into_iter()
                .chain(learned.then_some(Kind::Radial { learned })),
        );
    }
    elm::Error::check_progress(observer, "choosing", 0, 2)?;
    if learned {
        folds.par_iter_mut().try_for_each(|fold| {
            Guide::learn(&fold.train, size, params.seed).map(|guide| fold.guide = Some(guide))
        })?;
    }
    elm::Error::check_progress(observer, "choosing", 1, 2)?;

    let (cs, held_rows) = (
        grid(&folds[0].train),
        folds.iter().map(|fold| fold.held.len()).sum::<usize>(),
    );
    let score = |&kind: &Kind| {
        let tried = folds
            .par_iter()
            .map(|fold| try_kind(kind, fold, &cs, size, params.seed))
            .collect::<Result<Vec<_>>>()?;
        let pooled = (0..cs.len())
            .map(|k| pool(folds, tried.iter().map(|tried| &tried.outputs[k])))
            .collect::<Result<Vec<_>>>()?;
        let errors: Vec<f64> = pooled
            .iter()
            .map(|held_out| held_out.squared_error())
            .collect();
        // Where more C no longer helps, the pilot's width is the limit, and a wider model would overfit.
        let best = if held_rows < LEAST_ROWS {
            cs.len() * 3 / 4
        } else {
            first_near_best(&errors, AS_GOOD)
        };
        let (c, eigenvalues, train) = (cs[best], &tried[0].eigenvalues, &folds[0].train);
        let mean = |of: &dyn Fn(f64) -> f64| {
            eigenvalues
                .iter()
                .map(|&value| of(value.max(0.0)))
                .sum::<f64>()
                / eigenvalues.len() as f64
        };
        let (saturation, variance) = (
            mean(&|value| value / (value + 1.0 / c)),
            mean(&|value| value) / train.weights.iter().sum::<f64>(),
        );
        Ok((
            Part {
                kind,
                share: 0.0,
                strength: c * eigenvalues.len() as f64,
                saturation,
                variance,
            },
            pooled[best].weighted_errors(),
        ))
    };
    let (mut parts, errors): (Vec<Part>, Vec<Vec<f64>>) = kinds
        .par_iter()
        .with_max_len(1)
        .map(score)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .unzip();
    let shares = blend(&errors, if held_rows < LEAST_ROWS { 0 } else { held_rows });
    parts
        .iter_mut()
        .zip(shares)
        .for_each(|(part, share)| part.share = share);
    parts.retain(|part| part.share >= LEAST_SHARE);
    let kept: f64 = parts.iter().map(|part| part.share).sum();
    parts.iter_mut().for_each(|part| part.share /= kept);
    if !parts.iter().any(|part| part.kind.is_learned()) {
        folds.iter_mut().for_each(|fold| fold.guide = None);
    }
    Ok(Mix(parts))
}

/// The mean of all blends of the pilots, each weighted by its likelihood on `rows` held-out rows.
/// Few rows leave the shares near equal, where picking the best blend would pick noise.
fn blend(errors: &[Vec<f64>], rows: usize) -> Vec<f64> {
    let n = errors.len();
    let products = Matrix::from_fn(n, n, |a, b| dot(&errors[a], &errors[b]));
    let digits = |code: usize| {
        (0..n).map(move |place| code / (BLEND_STEPS + 1).pow(place as u32) % (BLEND_STEPS + 1))
    };
    let blends: Vec<Vec<f64>> = (0..(BLEND_STEPS + 1).pow(n as u32))
        .filter(|&code| digits(code).sum::<usize>() == BLEND_STEPS)
        .map(|code| {
            digits(code)
                .map(|steps| steps as f64 / BLEND_STEPS as f64)
                .collect()
        })
        .collect();
    let error = |blend: &Vec<f64>| {
        products
            .iter_rows()
            .zip(blend)
            .map(|(row, share)| share * dot(row, blend))
            .sum::<f64>()
            .max(1e-300)
    };
    let least = blends.iter().map(error).fold(f64::MAX, f64::min);
    let odds: Vec<f64> = blends
        .iter()
        .map(|blend| (least / error(blend)).powf(rows as f64 * EVIDENCE_PER_ROW))
        .collect();
    (0..n)
        .map(|kind| {
            blends
                .iter()
                .zip(&odds)
                .map(|(blend, odds)| blend[kind] * odds)
                .sum::<f64>()
                / odds.iter().sum::<f64>()
        })
        .collect()
}
