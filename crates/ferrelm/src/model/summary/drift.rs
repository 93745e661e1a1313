//! Whether new rows differ from those of training by more than chance, and by enough to matter.

use ferrelm_table::{Role, advice::quoted};

use super::shift::{Runs, by_chance, likelihood_ratio, psi};
use super::{Bins, Seen, Watch};
use crate::model::{
    Note,
    wording::{apart, counted, date, listed, short},
};

/// The chance that any column of ordinary rows is said to have drifted.
const FALSE_ALARMS: f64 = 1e-4;
/// The least population stability index that matters. A third of a standard deviation gives that.
const LEAST_PSI: f64 = 0.1;
/// The least share of values outside the range, if none of them is far.
const OUTSIDE: f64 = 0.05;
/// Far values, unseen levels and gaps may have this share of the rows; the last two also twice their own, or this much more.
const STRAYS: f64 = 0.01;
const MOST_MORE: f64 = 0.15;
/// The columns that get a note each. The others are listed.
const MOST_NOTES: usize = 5;

/// How a column of new rows differs from training.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Finding {
    /// Its values are spread otherwise.
    Moved,
    /// Every row has one value.
    Constant,
    /// This many values are far outside training's range.
    OutOfRange(usize),
    UnseenLevels,
    Gaps,
}

impl Seen<'_> {
    /// The new rows and those of training in each bin, with those that have no value last.
    pub(crate) fn counts(&self) -> [Vec<f64>; 2] {
        let training = self.training;
        let (n_values, mut ours) = (training.n_counted.max(1) as f64, self.binned.counts.clone());
        let mut theirs = Vec::from_iter(training.shares.iter().map(|share| share * n_values));
        theirs.push(
            n_values * training.missing / (1.0 - training.missing).max(1.0 / n_values.max(1e3)),
        );
        // A level with no bin was no commoner than any that has one. If it is now, it gets its own.
        if let (Some(&most), [.., least, others, _]) = (self.unlisted.values().max(), &theirs[..]) {
            let (now, before, at) = (most as f64, least.min(*others), theirs.len() - 2);
            if now / self.binned.total() > before / n_values {
                for (counts, own) in [(&mut ours, now), (&mut theirs, before)] {
                    counts[at] -= own;
                    counts.insert(at, own);
                }
            }
        }
        [ours, theirs]
    }

    /// The population stability index.
    pub fn psi(&self) -> f64 {
        let [ours, theirs] = self.counts();
        psi(&ours, &theirs)
    }

    /// The share of the rows that have moved: Kolmogorov's distance at the edges for numbers, and total variation for levels.
    fn distance(&self) -> f64 {
        let [ours, theirs] = self.counts();
        let [n, m] = [&ours, &theirs].map(|counts| counts.iter().sum::<f64>());
        let gaps = ours.iter().zip(&theirs).map(|(a, b)| a / n - b / m);
        match self.training.bins {
            Bins::Levels(_) => gaps.map(f64::abs).sum::<f64>() / 2.0,
            Bins::Edges(_) => {
                let step =
                    |(sum, most): (f64, f64), gap| (sum + gap, most.max(f64::abs(sum + gap)));
                gaps.fold((0.0, 0.0), step).1
            }
        }
    }

    /// Whether it is the time, or a date whose rows are mostly later than nine in ten of training's.
    fn moves_on(&self) -> bool {
        let latest = self.binned.counts[self.training.bins.count() - 1];
        self.is_clock || self.is_date && 2.0 * latest > (self.n_rows() - self.n_missing()) as f64
    }

    /// What stands out if this is one of `n_columns`, and whether any of it is drift and not just a few odd rows.
    fn findings(&self, n_columns: usize) -> (Vec<Finding>, bool) {
        let (training, n_rows) = (self.training, self.binned.total());
        let surprise = (n_columns as f64 / FALSE_ALARMS).ln();
        let [ours, theirs] = self.counts();
        // A count is above this share by more than chance, in these rows or in those of training, explains.
        let exceeds = |count: usize, share: f64| {
            let (count, m) = (count as f64, training.n_counted.max(1) as f64);
            let ratio =
                || likelihood_ratio(&[count, n_rows - count], &[m * share, m - m * share]).0;
            count > n_rows * share && ratio() > 2.0 * surprise
        };
        let allowed = |share: f64| (2.0 * share + STRAYS).min(share + MOST_MORE);
        let many_outside = exceeds(self.n_outside, OUTSIDE) || exceeds(self.n_far, STRAYS);
        let many_unseen = exceeds(self.n_unseen, allowed(training.novelty));
        let new_levels = training.novelty == 0.0 && self.n_unseen as f64 >= STRAYS * n_rows;

        let (ratio, n_effective) = likelihood_ratio(&ours, &theirs);
        let independent = by_chance(&ours, &theirs, surprise);
        let dependent = || {
            self.binned.redundancy() * independent
                + n_effective * Runs::allowance(&training.runs, &self.binned)
        };
        let differs = ratio > independent && ratio > dependent();
        let is_constant =
            differs && !self.moves_on() && self.range[0] == self.range[1] && self.n_missing() == 0;
        let many_gaps = differs && exceeds(self.n_missing(), allowed(training.missing));
        let has_moved = differs
            && psi(&ours, &theirs) >= LEAST_PSI
            && !(self.moves_on() || many_gaps || many_unseen);
        let findings = [
            match is_constant {
                true => (!many_unseen).then_some(Finding::Constant),
                false => has_moved.then_some(Finding::Moved),
            },
            match many_outside {
                true => Some(Finding::OutOfRange(self.n_outside)),
                false => (self.n_far > 0).then_some(Finding::OutOfRange(self.n_far)),
            },
            (many_unseen || new_levels && self.n_unseen > 0).then_some(Finding::UnseenLevels),
            (many_gaps || training.missing == 0.0 && self.n_missing() > 0).then_some(Finding::Gaps),
        ];
        let is_drift = is_constant || has_moved || many_outside || many_unseen || many_gaps;
        (findings.into_iter().flatten().collect(), is_drift)
    }

    /// Whether it has drifted, if it is one of `n_columns`; and in words what it has, if anything stands out.
    pub(crate) fn verdict(&self, n_columns: usize) -> (bool, Option<String>) {
        let (findings, is_drift) = self.findings(n_columns);
        (
            is_drift,
            (!findings.is_empty()).then(|| self.describe(&findings)),
        )
    }

    fn describe(&self, findings: &[Finding]) -> String {
        let (training, example, n_rows) = (self.training, &self.example, self.n_rows());
        let landmarks = [training.range[0], training.deciles[1], training.range[1]];
        let shown = match self.is_date {
            true => landmarks.map(|days| date(days.floor())).into(),
            false => apart(&landmarks),
        };
        let describe = |finding: &Finding| match *finding {
            Finding::Moved => {
                let share = format!("{:.0}% of its rows", 100.0 * self.distance());
                match training.bins {
                    Bins::Levels(_) => format!("has drifted: {share} have moved to other levels"),
                    Bins::Edges(_) => format!(
                        "has drifted, or is in another unit: {share} have moved, from a training median of {}",
                        shown[1]
                    ),
                }
            }
            Finding::Constant => "has drifted: it has one value in every row".into(),
            Finding::OutOfRange(count) => {
                let range = match self.is_date || self.is_clock {
                    true => "the times of training".into(),
                    false => format!("the training range of about {} to {}", shown[0], shown[2]),
                };
                let values = counted(count, "value");
                format!("has {values} far outside {range}, as far as {example}")
            }
            Finding::UnseenLevels => format!(
                "has unseen categories in {} of {}, which count as none of the known ones; the first is {example}",
                self.n_unseen,
                counted(n_rows, "row")
            ),
            Finding::Gaps => format!(
                "has {} of {} missing where training had {}",
                self.n_missing(),
                counted(n_rows, "value"),
                match training.missing {
                    0.0 => "none, and they are filled in".into(),
                    share => format!("{}%", short((1e3 * share).ceil() / 10.0)),
                }
            ),
        };
        Vec::from_iter(findings.iter().map(describe)).join("; it ")
    }
}

impl Watch<'_> {
    /// What the user should know. Rows like those of training give nothing.
    pub fn notes(&self) -> Vec<Note> {
        let all = (self.columns().iter()).map(|seen| (seen, seen.findings(self.columns().len()).0));
        let found: Vec<_> = all.filter(|(_, findings)| !findings.is_empty()).collect();
        let note = |fact, columns: &[(&Seen<'_>, Vec<Finding>)]| Note::Drift {
            fact,
            is_shift: columns
                .iter()
                .all(|it| matches!(it.1[..], [Finding::Moved | Finding::Constant])),
            is_held: columns.iter().all(|(seen, findings)| {
                findings[0] == Finding::Constant
                    && (findings.len() == 1 || seen.column.role() != Role::Input)
            }),
        };
        let (told, rest) = found.split_at(found.len().min(MOST_NOTES));
        let mut notes = Vec::new();
        for column @ (seen, findings) in told {
            let fact = format!(
                "column {} {}",
                quoted(seen.column.name()),
                seen.describe(findings)
            );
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
