//! Whether new rows differ from those of training by more than chance, and by enough to matter.

use super::{Bins, Seen, Watch};
use crate::model::{
    Note,
    wording::{counted, listed, short},
};

/// The chance that ordinary rows get a note on some column, by the bounds below.
const FALSE_ALARMS: f64 = 1e-4;
/// The least share of a column that must have moved. Half a standard deviation moves 0.2.
const MOVED: f64 = 0.15;
/// The least share of values outside the range, if none of them is far.
const OUTSIDE: f64 = 0.05;
/// The least share of unseen levels, in a column whose levels seemed complete.
const STRAYS: f64 = 0.01;
/// The columns that get a note each. The others are listed.
const MOST_NOTES: usize = 5;

/// How a column of new rows differs from training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drift {
    /// This share of its values would have to move to give training's distribution.
    Moved(f64),
    /// This many values are far outside training's range.
    OutOfRange(usize),
    /// This many cells have a level that training did not, which is more than was to be expected.
    UnseenLevels(usize),
    /// This many cells are missing, where training had none or far fewer.
    Gaps(usize),
}

impl Seen<'_> {
    /// From 0 to 1: Kolmogorov's distance at the edges for numbers, and total variation for levels.
    pub fn distance(&self) -> f64 {
        let n = self.counts.iter().sum::<usize>().max(1) as f64;
        let pairs = self.counts.iter().zip(&self.training.shares);
        let gaps = pairs.map(|(&count, share)| count as f64 / n - share);
        match self.training.bins {
            Bins::Levels(_) => gaps.map(f64::abs).sum::<f64>() / 2.0,
            Bins::Edges(_) => {
                let step =
                    |(sum, most): (f64, f64), gap| (sum + gap, most.max(f64::abs(sum + gap)));
                gaps.fold((0.0, 0.0), step).1
            }
        }
    }

    /// What stands out, if this is one of `n_columns` that are watched.
    pub fn drift(&self, n_columns: usize) -> Vec<Drift> {
        let (training, n_rows) = (self.training, self.n_rows());
        let n_values: usize = self.counts.iter().sum();
        let (n_old, surprise) = (
            training.n_counted as f64,
            (n_columns as f64 / FALSE_ALARMS).ln(),
        );
        // Hoeffding: one of 2^bits shares differs by more than this between two samples of one source.
        let noise = |n_new: usize, bits: usize| {
            let log_odds = surprise + bits as f64 * std::f64::consts::LN_2;
            (log_odds / 2.0 * (1.0 / n_new as f64 + 1.0 / n_old)).sqrt()
        };
        // Chernoff: a count is this far above its expectation.
        let exceeds = |count: usize, expected: f64| {
            let count = count as f64;
            count > expected && count * (count / expected).ln() - count + expected > surprise
        };
        let bits = match training.bins {
            Bins::Edges(_) => 1,
            Bins::Levels(_) => training.bins.count(),
        };
        let has_moved = !self.is_time && self.distance() > noise(n_values, bits).max(MOVED);
        let many_outside = exceeds(self.n_outside, n_values as f64 * OUTSIDE.max(4.0 / n_old));
        let many_unseen = match training.novelty {
            0.0 => self.n_unseen > 0 && self.n_unseen as f64 >= STRAYS * n_rows as f64,
            share => {
                let allowed = (2.0 * share + STRAYS).min(share + MOVED);
                exceeds(self.n_unseen, allowed * n_rows as f64)
            }
        };
        let more_missing = self.n_missing as f64 / n_rows as f64 - training.missing;
        let has_gaps = training.missing == 0.0 && self.n_missing > 0
            || more_missing > noise(n_rows, 0).max(MOVED);
        [
            has_moved.then(|| Drift::Moved(self.distance())),
            match many_outside {
                true => Some(Drift::OutOfRange(self.n_outside)),
                false => (self.n_far > 0).then_some(Drift::OutOfRange(self.n_far)),
            },
            many_unseen.then_some(Drift::UnseenLevels(self.n_unseen)),
            has_gaps.then_some(Drift::Gaps(self.n_missing)),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn describe(&self, drift: Drift) -> String {
        let (training, example, n_rows) = (self.training, &self.example, self.n_rows());
        match drift {
            Drift::Moved(share) => {
                let share = format!("{:.0}% of its rows", 100.0 * share);
                match training.bins {
                    Bins::Levels(_) => format!("has drifted: {share} have moved to other levels"),
                    Bins::Edges(_) => format!(
                        "has drifted, or is in another unit: {share} have moved, from a training median of {}",
                        short(training.deciles[1])
                    ),
                }
            }
            Drift::OutOfRange(count) => {
                let [low, high] = training.range.map(short);
                let range = match self.is_time {
                    true => "the times of training".into(),
                    false => format!("the training range of about {low} to {high}"),
                };
                let values = counted(count, "value");
                format!("has {values} far outside {range}, as far as {example}")
            }
            Drift::UnseenLevels(count) => format!(
                "has unseen categories in {count} of {}, which count as none of the known ones; the first is {example}",
                counted(n_rows, "row")
            ),
            Drift::Gaps(count) => format!(
                "has {count} of {} missing where training had {}",
                counted(n_rows, "value"),
                match training.missing {
                    0.0 => "none, and they are filled in".into(),
                    share => format!("{}%", short((1e3 * share).ceil() / 10.0)),
                }
            ),
        }
    }
}

impl Watch<'_> {
    /// What the user should know. Rows like those of training give nothing.
    pub fn notes(&self) -> Vec<Note> {
        let n_columns = self.columns().len();
        let all = self
            .columns()
            .iter()
            .map(|seen| (seen, seen.drift(n_columns)));
        let found: Vec<_> = all.filter(|(_, drift)| !drift.is_empty()).collect();
        let note = |fact, columns: &[(&Seen<'_>, Vec<Drift>)]| Note::Drift {
            fact,
            is_shift: (columns.iter()).all(|(_, drift)| matches!(drift[..], [Drift::Moved(_)])),
        };
        let (told, rest) = found.split_at(found.len().min(MOST_NOTES));
        let mut notes = Vec::new();
        for column @ (seen, drift) in told {
            let findings: Vec<_> = drift.iter().map(|&drift| seen.describe(drift)).collect();
            let fact = format!("column {:?} {}", seen.column.name(), findings.join("; it "));
            notes.push(note(fact, std::slice::from_ref(column)));
        }
        let names: Vec<_> = rest.iter().map(|(seen, _)| seen.column.name()).collect();
        let more = format!(
            "more columns are unlike those of training: {}",
            listed(&names)
        );
        notes.extend((!rest.is_empty()).then(|| note(more, rest)));
        notes
    }
}
