//! What the user should know about a fit, a prediction or a score. Each front end words the way out.

use ferrelm_table::advice::quoted;
use ferrelm_table::{
    self as table, advice,
    advice::{Advice, Notice, Setting},
};

use super::{Model, cautions::Finding, wording::counted};
use crate::metrics::Metrics;

/// A class with fewer rows says too little about its recall.
const LEAST_SUPPORT: usize = 10;
/// A class is rare below this part of an equal share.
const RARE: f64 = 0.6;
const HARDLY_FOUND: f64 = 0.1;

/// A note with its facts. It displays as a sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Note {
    Table(table::Note),
    /// What the learner found in the rows.
    Finding {
        fact: String,
        advice: Advice,
        quotes_a_cell: bool,
    },
    /// How new rows differ from those of training.
    Drift {
        fact: String,
        /// Whether it is only their distribution, while each value is ordinary.
        is_shift: bool,
        /// Whether a column is only held at one value, as it is in a question of "what if".
        is_held: bool,
    },
    FullPrecision {
        ridge: f64,
    },
    /// What the rows of an explanation were compared with.
    Background(&'static str),
    /// Of this target, on the rows that were scored.
    NoBetterThanBaseline {
        target: String,
        are_classes: bool,
    },
    NewClasses {
        count: usize,
        first: String,
    },
    NewLevels {
        column: String,
        count: usize,
        first: String,
    },
    UnknownClasses {
        count: usize,
        first: String,
    },
    /// `label` is the largest of `count` such classes.
    HardlyFound {
        label: String,
        found: usize,
        support: usize,
        count: usize,
        is_positive: bool,
    },
    /// `first` is the place of the first.
    NegativeActuals {
        first: String,
    },
}

impl Notice for Note {
    fn fact(&self) -> String {
        match self {
            Self::Table(note) => note.fact(),
            Self::Finding { fact, .. } | Self::Drift { fact, .. } => fact.clone(),
            Self::Background(fact) => (*fact).into(),
            Self::FullPrecision { ridge } => format!(
                "trained in f64, since the ridge 1/C = {ridge:.1e} is too small for mixed precision"
            ),

            Self::NoBetterThanBaseline {
                target,
                are_classes,
            } => format!(
                "on the rows that were scored, the model is no better than the baseline, which gives every row {} of {target} in training",
                if *are_classes {
                    "the class shares"
                } else {
                    "the mean"
                },
                target = quoted(target)
            ),
            Self::NewClasses { count, first } => {
                format!("new classes: {count}, from {first}", first = quoted(first))
            }
            Self::NewLevels {
                column,
                count,
                first,
            } => {
                format!(
                    "new levels of {}: {count}, such as {}",
                    quoted(column),
                    quoted(first)
                )
            }
            Self::UnknownClasses { count, first } => format!(
                "classes that the model does not know count as wrong: {count}, such as {first}",
                first = quoted(first)
            ),
            Self::HardlyFound {
                label,
                found,
                support,
                count,
                ..
            } => {
                let others = match count - 1 {
                    0 => String::new(),
                    more => format!(" ({more} more fare alike)"),
                };
                format!(
                    "the rare class {label} is hardly ever predicted: {found} of its {} are found{others}",
                    counted(*support, "row"),
                    label = quoted(label)
                )
            }
            Self::NegativeActuals { first } => format!(
                "there is no deviance, since training had no negative target and {first} has one"
            ),
        }
    }

    fn advice(&self) -> Advice {
        use Setting::{Balanced, Positive, Threshold};
        match self {
            Self::Table(note) => note.advice(),
            Self::Finding { advice, .. } => advice.clone(),

            Self::HardlyFound {
                is_positive: true, ..
            } => advice!["predict with a low {}", Threshold; "fit with {}", Balanced],
            Self::HardlyFound { label, .. } => advice![
                "predict with {} and a low {}", Positive.to(label), Threshold;
                "fit with {}", Balanced
            ],
            _ => Advice::default(),
        }
    }
}

impl Model {
    /// What its fit noticed in the rows that may spoil it, such as wild values or a column that gives
    /// the target away. These are among the [notes](super::Fit::notes) of the fit, and are not saved.
    pub fn cautions(&self) -> Vec<Note> {
        let note = |finding: &Finding| Note::Finding {
            quotes_a_cell: finding.quotes_a_cell(),
            fact: finding.fact(),
            advice: finding.advice(),
        };
        self.findings().iter().map(note).collect()
    }
}

impl Note {
    /// Whether it has the content of a cell, which a model must not keep.
    pub fn quotes_a_cell(&self) -> bool {
        use table::Note::{PointIsDecimal, TitleRows};
        matches!(
            self,
            Self::Finding {
                quotes_a_cell: true,
                ..
            } | Self::Table(PointIsDecimal { .. } | TitleRows { .. })
        )
    }

    pub(super) fn no_target(rows: usize) -> Option<Self> {
        (rows > 0).then_some(Self::Table(table::Note::NoTarget { rows }))
    }

    /// Among the first `n_known` classes, which are the model's own.
    pub(super) fn hardly_found(metrics: &Metrics, n_known: usize) -> Option<Self> {
        let Metrics::Classes(metrics) = metrics else {
            return None;
        };

        let is_missed = |&class: &usize| {
            metrics.support(class) >= LEAST_SUPPORT
                && metrics.share(class) <= RARE / n_known as f64
                && metrics.recall(class).is_some_and(|it| it < HARDLY_FOUND)
        };
        let missed: Vec<usize> = (0..n_known).filter(is_missed).collect();
        let &class = missed.iter().max_by_key(|&&class| metrics.support(class))?;
        Some(Self::HardlyFound {
            label: metrics.labels()[class].clone(),
            found: metrics.count(class, class),
            support: metrics.support(class),
            count: missed.len(),
            is_positive: metrics.positive() == Some(class),
        })
    }
}

/// In the command line's terms.
impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.worded(&advice::flags))
    }
}

pub(super) fn of_table<'a>(notes: impl IntoIterator<Item = &'a table::Note>) -> Vec<Note> {
    notes.into_iter().cloned().map(Note::Table).collect()
}
