use std::time::{Duration, Instant};

use ferrelm_table::{Encoder, Frame, Profile, Task};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::{Data, Evaluation, ModelParams, data::Passes, evaluate::Scorer};
use crate::{Error, Result};

/// How rows are dealt into the folds of a cross-validation.
///
/// A row's fold is its index within its class, or for regression among all rows, modulo the number of folds.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Folds {
    count: usize,
    seed: Option<u64>,
}

impl Folds {
    /// This many folds, dealt in the table's order.
    pub fn new(count: usize) -> Self {
        Self { count, seed: None }
    }

    /// Deals in a random order instead.
    pub fn shuffled(self, seed: u64) -> Self {
        Self {
            seed: Some(seed),
            ..self
        }
    }

    /// Each row that has a target, in the table's order, with its fold.
    fn deal(self, frame: &Frame, encoder: &Encoder) -> Result<Vec<(usize, usize)>> {
        let binding = encoder.bind(frame.header())?;
        let targets = binding.targets(frame.header())?;
        let mut rows = binding.rows_with_target(frame, &targets);
        if let Some(seed) = self.seed {
            rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        }
        let mut dealt = vec![0; encoder.n_outputs()];
        let deal = |row| {
            let class = (encoder.task() == Task::Classify)
                .then(|| encoder.class_of(&frame.text(row, targets[0])))
                .flatten();
            let count = &mut dealt[class.unwrap_or(0)];
            *count += 1;
            (row, (*count - 1) % self.count)
        };
        let mut folds: Vec<_> = rows.into_iter().map(deal).collect();
        if dealt.iter().all(|&count| count < self.count) {
            let cause = format!("there are too few rows to fill {} folds", self.count);
            return Err(Error::unsuitable(
                cause,
                "lower --folds; each needs a row, and for classes a row of the largest class",
            ));
        }
        folds.sort_unstable();
        Ok(folds)
    }
}

impl ModelParams {
    /// Scores these options by cross-validation, pooled over all out-of-fold predictions.
    ///
    /// All that is learned, the encoding and the automatic choices too, is learned inside each
    /// fold; only the task is settled on the whole table, which is held in memory.
    pub fn cross_validate(&self, data: impl Into<Data>, folds: Folds) -> Result<Evaluation> {
        self.learner.validate()?;
        if folds.count < 2 {
            return Err(Error::Options(
                "cross-validation needs at least 2 folds".into(),
            ));
        }
        let data = data.into();
        let (params, observer) = (self.within(&data), data.observer.clone());
        let mut table = data.open(None, Passes::Many)?;
        let profile = Profile::new(&mut table, &self.columns)?;
        let (encoder, frame) = (profile.encoder()?, table.to_frame()?);
        let (mut notes, reading) = (
            [table.notes(), profile.notes()].concat(),
            table.time_reading(),
        );
        drop(table);

        let dealt = folds.deal(&frame, &encoder)?;
        let params = params.columns(self.columns.clone().task(encoder.task()));
        let (mut scorer, mut training, mut n_unconverged) =
            (Scorer::new(&encoder), Duration::ZERO, 0);
        let (mut precision_note, mut cautions) = (None, Vec::new());
        for fold in 0..folds.count {
            elm::Error::check_progress(&*observer, "folds", fold, folds.count)?;
            let part = |held_out| {
                frame.select_rows(
                    dealt
                        .iter()
                        .filter(|(_, of)| (*of == fold) == held_out)
                        .map(|(row, _)| *row),
                )
            };
            let fit = params.fit_table(&mut part(false).into(), &*observer, Instant::now())?;
            training += fit.training;
            precision_note = precision_note.or(self.precision_note(&fit.model));
            if cautions.is_empty() {
                cautions = fit.model.cautions();
            }
            n_unconverged += usize::from(fit.model.missed_tolerance());
            scorer.add(&fit.model, part(true).into())?;
        }
        notes.extend(cautions.into_iter().chain(precision_note));
        Ok(Evaluation {
            metrics: scorer.metrics,
            notes,
            n_unconverged,
            reading,
            training,
        })
    }
}
