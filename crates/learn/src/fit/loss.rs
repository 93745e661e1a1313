//! The loss, chosen by rough forests on held-out rows.

use forest::{Binned, Bins};
use linalg_core::Observer;
use linalg_core::parallel::Parallel;
use records::Records;
use records::advice;
use records::advice::Setting;

use crate::boosting::{Labelled, Shape};
use crate::clock::Clock;
use crate::features::Features;
use crate::objective::{LOG_LIMIT, Objective};
use crate::sample::Sample;
use crate::split::FOLDS;
use crate::{HeldOut, Loss, Params, Result, Task, unsuitable};

/// An amount with this share of zeros is a Tweedie's, and leans to a log link, which keeps its mean above 0.
const MANY_ZEROS: f64 = 0.05;
/// Whole numbers with a larger mean are amounts, and not counts.
const MOST_COUNT: f64 = 50.0;
/// Targets that are less skewed than this are not tried with a log link.
const LEAST_SKEW: f64 = 0.7;
const HEAVY_SKEW: f64 = 5.0;
/// The loss that is expected to win is given up only for one that is better by this factor.
const CLEARLY: f64 = 1.05;

/// The log loss that suits the targets, with the factor by which it may be worse and still be taken.
fn log_loss(sample: &Sample) -> Option<(Loss, f64)> {
    let (records, n_rows) = (&sample.records, sample.len() as f64);
    let of_target = |j: usize| {
        let values = records.targets.view().col(j);
        let mean: f64 = values.clone().map(|y| y / n_rows).sum();
        let moment = |power| {
            values
                .clone()
                .map(|y| (y / mean - 1.0).powi(power) / n_rows)
                .sum::<f64>()
        };
        let has_zeros = values.clone().filter(|&y| y == 0.0).count() as f64 >= MANY_ZEROS * n_rows;
        let is_count = sample.tallies[j].is_whole && mean < MOST_COUNT;
        let is_skewed = moment(3) > LEAST_SKEW * moment(2).powf(1.5);
        let loss = if has_zeros && !is_count {
            Loss::Tweedie
        } else {
            Loss::Poisson
        };
        // A few rows of a heavy tail decide the race, and by chance.
        let leans = has_zeros || moment(3) > HEAVY_SKEW * moment(2).powf(1.5);
        (is_skewed || !records.exposures.is_empty())
            .then_some((loss, if leans { CLEARLY } else { 1.0 }))
    };
    (0..sample.n_outputs())
        .map(of_target)
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .next()
}

pub(super) fn choose(
    params: &Params,
    sample: &Sample,
    plain: &Features,
    observer: &dyn Observer,
) -> Result<Loss> {
    let has_exposure = !sample.records.exposures.is_empty();
    let least = sample.least();
    if least < 0.0 && (has_exposure || params.has_log_link()) {
        return Err(unsuitable(
            format!("a count or an amount cannot be negative, and a target is {least}"),
            advice!["correct it"; "leave out {} and {}", Setting::Loss, Setting::Exposure],
        ));
    }
    let is_linked = has_exposure || params.has_log_link() || sample.task == Task::Classify;
    let offsets = &sample.records.offsets;
    if let Some(offset) = offsets.iter().find(|it| is_linked && it.abs() > LOG_LIMIT) {
        return Err(unsuitable(
            format!("an offset is a logarithm here, of a rate or of the odds, and one is {offset}"),
            advice!["give the logarithm"; "for a factor of a rate, pass {}", Setting::Exposure],
        ));
    }
    let needs_log_odds = params.is_additive() || params.is_monotone() || !offsets.is_empty();
    let (other, allowed) = match (params.loss, sample.task) {
        (Some(Loss::Logistic), _) if sample.n_outputs() == 1 => return Ok(Loss::Squared),
        (Some(loss), _) => return Ok(loss),
        (None, Task::Classify) if sample.n_outputs() > 1 && needs_log_odds => {
            return Ok(Loss::Logistic);
        }
        // An offset is on the scale of the link, so the rows must not choose that.
        (None, Task::Regress) if !offsets.is_empty() && !has_exposure => return Ok(Loss::Squared),
        (None, Task::Classify) if sample.n_outputs() > 1 => (Loss::Logistic, CLEARLY),
        (None, Task::Regress) if least >= 0.0 => match log_loss(sample) {
            Some(found) => found,
            None => return Ok(Loss::Squared),
        },
        _ => return Ok(Loss::Squared),
    };
    if has_exposure || plain.rules.is_empty() {
        return Ok(other);
    }

    let allowance = params.budget().allowance();
    let splitter = sample
        .splitter(&sample.records, params.seed)
        .thinned(allowance.choosing_rows);
    let sides = splitter.choosing(FOLDS, allowance.held_rows / 2)?;
    let held = Vec::from_iter(sides.iter().flat_map(|sides| &sides.held).copied());
    let folds: Vec<[Records; 2]> = sides
        .iter()
        .map(|sides| [&sides.train, &sides.held].map(|rows| sample.records.select(rows)))
        .collect();
    let bins = Bins::fit(plain.matrix(&plain.rules, &folds[0][0], None).view(), 64);
    let error = |loss: Loss| -> Result<f64> {
        let objective = Objective::new(sample, loss);
        let labelled = |records: &Records| -> Result<Labelled> {
            let x = plain.matrix(&plain.rules, records, None);
            Ok((
                Binned::new(&bins, &plain.levels, x.view())?,
                objective.targets(records)?,
            ))
        };
        let folds = folds
            .iter()
            .map(|[train, held]| Ok((labelled(train)?, labelled(held)?)))
            .collect::<Result<Vec<_>>>()?;
        let scores = Shape::rough(params.seed)
            .watch(
                folds.iter().map(|fold| (&fold.0, &fold.1, None)).collect(),
                Clock::unlimited(observer),
            )?
            .scores;
        let losses = HeldOut::of_scores(sample, &objective, &held, &scores)?.losses(sample.task);
        let units = Objective::new(sample, Loss::Squared).units;
        Ok(match sample.task {
            Task::Classify => losses[0],
            _ => (losses.iter().zip(units))
                .map(|(rmse, unit)| (rmse / unit.scale).powi(2))
                .sum(),
        })
    };
    let errors = [Loss::Squared, other].into_iter().par_try(error)?;
    Ok(if errors[1] <= allowed * errors[0] {
        other
    } else {
        Loss::Squared
    })
}
