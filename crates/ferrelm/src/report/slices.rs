//! The errors of some of the scored rows, as lines of a table.

use std::collections::HashSet;

use ferrelm_table::Task;

use super::evidence::Scored;
use super::page::{Cell, Page};
use super::words::{grouped, number, numbers, percent, percents};

/// A name, and rows of the sample.
pub(super) type Slice = (String, Vec<usize>);

impl Scored<'_> {
    /// The size of a row's miss. For classes it is 1 or 0.
    pub(super) fn error(&self, row: usize) -> f64 {
        match self.model.task() {
            Task::Classify => {
                f64::from(self.model.decide(self.predictions.row(row)) != self.actual(row) as usize)
            }
            _ => (self.predictions[(row, 0)] - self.actual(row)).abs(),
        }
    }

    /// A row's actual value and its prediction: of the first target, or of being the positive class.
    pub(super) fn outcome(&self, row: usize) -> Option<[f64; 2]> {
        match (self.model.task(), self.model.positive_class()) {
            (Task::Classify, class) => class.map(|it| {
                [
                    f64::from(self.actual(row) as usize == it),
                    self.predictions[(row, it)],
                ]
            }),
            _ => Some([self.actual(row), self.predictions[(row, 0)]]),
        }
    }

    /// The error of all rows, in words.
    pub(super) fn overall(&self) -> String {
        let (error, rows) = (
            self.mean(self.rows(), |i| self.error(i)),
            super::words::rows(self.rows().len()),
        );
        match self.model.task() {
            Task::Classify => format!(
                "Among all {rows}, the share that is wrong is {}.",
                percent(error)
            ),
            _ => format!("Among all {rows}, the mean miss is {}.", number(error)),
        }
    }
}

pub(super) fn write(page: &mut Page, scored: &Scored<'_>, heading: &str, slices: Vec<Slice>) {
    let are_classes = scored.model.task() == Task::Classify;
    let (shown, error): (fn([f64; 2]) -> _, _) = if are_classes {
        (percents, "Wrong")
    } else {
        (numbers, "Mean miss")
    };
    let line = |(name, rows): Slice| {
        let mean = |value: &dyn Fn(usize) -> f64| scored.mean(rows.iter().copied(), value);
        let own = mean(&|i| scored.error(i));
        let inside = HashSet::<_>::from_iter(&rows);
        let rest = scored.mean(scored.rows().filter(|i| !inside.contains(i)), |i| {
            scored.error(i)
        });
        let ratio = if rest > 0.0 {
            format!("{:.1}×", own / rest)
        } else {
            "n/a".into()
        };
        let mut cells = vec![grouped(rows.len()), shown([own, rest])[0].clone(), ratio];
        if scored.outcome(0).is_some() {
            cells.extend(shown(
                [0, 1].map(|k| mean(&|i| scored.outcome(i).map_or(0.0, |it| it[k]))),
            ));
        }
        [Cell::Text(name)]
            .into_iter()
            .chain(cells.into_iter().map(Cell::Number))
            .collect()
    };
    let header = [
        heading,
        "Rows",
        error,
        "Against the rest",
        "Mean actual",
        "Mean predicted",
    ];
    page.table(&header, slices.into_iter().map(line));
}
