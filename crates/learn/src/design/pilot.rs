//! Small ELMs of one kind of neuron each, which show what suits the table.

use elm::{Loss, Metric, RidgePath, Targets};
use linalg_core::parallel::Parallel;
use linalg_core::{Matrix, Observer};

use super::folds::{Fold, first_near_best, pool};
use super::guide::{self, Guide, fit};
use super::kind::Kind;
use super::mix::{Mix, Part};
use super::size::Size;
use crate::Result;
use crate::{Activation, Params, blend};

/// A smaller `C` wins if its error is within this fraction of the least.
const AS_GOOD: f64 = 0.003;

/// The least share of the blind neurons of a resumable model, and their least `C` times their number.
const BLIND_SHARE: f64 = 0.33;
const BLIND_STRENGTH: f64 = 2.0;

/// One pilot on one fold.
struct Tried {
    path: RidgePath,
    /// Of the held-out rows.
    hidden: Matrix,
}

impl Tried {
    fn outputs(&self, c: f64) -> Result<Matrix> {
        Ok(self.path.model(c)?.predict_hidden(&self.hidden)?)
    }
}

fn try_kind(
    kind: Kind,
    (fold, guide): (&Fold, Option<&Guide>),
    size: &Size,
    seed: u64,
) -> Result<Tried> {
    let layer = kind.draw(
        (&fold.train, None),
        guide.map(|guide| &guide.metric),
        size.pilot(&fold.train),
        seed,
        (0, 1),
    )?;
    Ok(Tried {
        path: fit(&layer, &fold.train)?,
        hidden: layer.transform(&fold.held.x)?,
    })
}

/// What the pilots found.
pub(super) struct Pilots {
    pub mix: Mix,
    /// One for each fold, if the mix uses them.
    pub guides: Vec<Guide>,
    /// The weighted held-out errors of their blend.
    pub errors: Vec<f64>,
}

/// Scores each kind on the folds.
pub(super) fn run(
    params: &Params,
    size: &Size,
    folds: &[Fold],
    observer: &dyn Observer,
) -> Result<Pilots> {
    let learned = size.n_inputs <= Metric::MOST_INPUTS
        && (params.budget()).holds_squares(guide::COPIES * folds.len(), size.n_inputs);
    let mut kinds = vec![Kind::Ridge(params.activation.unwrap_or(Activation::Relu))];
    if params.activation.is_none() {
        kinds.extend(size.is_lone.then_some(Kind::Rules));
        kinds.push(Kind::Radial { learned: false });
        kinds.extend(learned.then_some(Kind::Radial { learned }));
    }
    elm::Error::check_progress(observer, "choosing", 0, 2)?;
    let guided = folds.iter().filter(|_| learned);
    let mut guides = guided.par_try(|fold| Guide::learn(&fold.train, size, params.seed))?;
    elm::Error::check_progress(observer, "choosing", 1, 2)?;

    let blind = Kind::Blind(params.activation.unwrap_or(Activation::Tanh));
    kinds.extend(params.is_resumable().then_some(blind));

    let (cs, held_rows) = (
        RidgePath::grid(folds[0].train.mean_weight()),
        folds.iter().map(|fold| fold.held.len()).sum::<usize>(),
    );
    let score = |&kind: &Kind| -> Result<_> {
        let tried = folds
            .iter()
            .enumerate()
            .par_try(|(at, fold)| try_kind(kind, (fold, guides.get(at)), size, params.seed))?;
        let pooled = |c: f64| pool(folds, &tried.iter().par_try(|tried| tried.outputs(c))?);
        let errors = cs.iter().map(|&c| Ok(pooled(c)?.squared_error()));
        let errors = errors.collect::<Result<Vec<_>>>()?;
        // Where more C no longer helps, the pilot's width is the limit, and a wider model would overfit.
        let best = RidgePath::light_ridge(held_rows, &cs)
            .unwrap_or_else(|| first_near_best(&errors, AS_GOOD));
        let (c, eigenvalues, train) = (cs[best], tried[0].path.eigenvalues(), &folds[0].train);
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
            pooled(c)?.weighted_errors(),
        ))
    };
    let (mut parts, errors): (Vec<Part>, Vec<Vec<f64>>) =
        kinds.iter().par_try(score)?.into_iter().unzip();
    // Errors are scores whose target is 0, in a unit that single precision holds.
    let unit = linalg_core::norm(&errors[0]).max(f64::MIN_POSITIVE);
    let scores = Vec::from_iter(
        (errors.iter()).map(|errors| Vec::from_iter(errors.iter().map(|it| (it / unit) as f32))),
    );
    let shares = blend::shares(
        &Targets::new(Loss::Squared, Matrix::zeros(errors[0].len(), 1))?,
        &Vec::from_iter(scores.iter().map(Vec::as_slice)),
        if held_rows < RidgePath::LEAST_ROWS {
            0
        } else {
            held_rows
        },
    );
    let mut blended = vec![0.0; errors[0].len()];
    for ((part, errors), share) in parts.iter_mut().zip(&errors).zip(shares) {
        part.share = share;
        linalg_core::axpy(share, errors, &mut blended);
    }
    // Later rows may depend on what the first did not show.
    if let Some(part) = parts.last_mut().filter(|part| part.kind == blind) {
        let strength = BLIND_STRENGTH / folds[0].train.mean_weight();
        (part.share, part.strength) = (part.share.max(BLIND_SHARE), part.strength.max(strength));
        let total: f64 = parts.iter().map(|part| part.share).sum();
        parts.iter_mut().for_each(|part| part.share /= total);
    }
    parts.retain(|part| part.share > 0.0);
    if !parts.iter().any(|part| part.kind.is_learned()) {
        guides.clear();
    }
    Ok(Pilots {
        mix: Mix(parts),
        guides,
        errors: blended,
    })
}
