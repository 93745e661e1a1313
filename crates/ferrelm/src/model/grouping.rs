//! Scores for each value of a column.

use std::collections::BTreeMap;

use ferrelm_table::advice::{Setting, quoted};
use ferrelm_table::{Frame, Table, advice};

use super::scores::Scores;
use crate::{Error, Result};

const MOST_VALUES: usize = 1000;

#[derive(Debug)]
enum Source {
    Column(usize),
    /// One for each row of the table.
    Values(Vec<String>),
}

#[derive(Debug)]
pub(super) struct Grouping {
    name: String,
    source: Source,
    scores: BTreeMap<String, Scores>,
}

impl Grouping {
    pub(super) fn of_column(table: &mut Table, column: &str) -> Result<Self> {
        let col = table.header().find(column)?;
        table.keep_spelling(col);
        Ok(Self {
            name: table.header().names()[col].clone(),
            source: Source::Column(col),
            scores: BTreeMap::new(),
        })
    }

    pub(super) fn of_values(name: String, values: Vec<String>) -> Self {
        Self {
            name,
            source: Source::Values(values),
            scores: BTreeMap::new(),
        }
    }

    /// The scores that a row of `frame` counts in, which start as `all` did. The frame starts at row `start` of its table.
    pub(super) fn scores(
        &mut self,
        frame: &Frame,
        start: usize,
        row: usize,
        all: &Scores,
    ) -> Result<&mut Scores> {
        let value = match &self.source {
            Source::Column(col) => frame.text(row, *col).into_owned(),
            Source::Values(values) => values.get(start + row).cloned().unwrap_or_default(),
        };
        if self.scores.len() == MOST_VALUES && !self.scores.contains_key(&value) {
            return Err(Error::unsuitable(
                format!(
                    "{} has more than {MOST_VALUES} values, which is too many to score each",
                    quoted(&self.name)
                ),
                advice!["give {} a column of bands or groups", Setting::By],
            ));
        }
        Ok(self.scores.entry(value).or_insert_with(|| all.emptied()))
    }

    /// Its name, and the values that have rows, in order: numbers by size, then texts, then the missing one.
    pub(super) fn finish(self, all: &Scores) -> (String, Vec<(String, Scores)>) {
        let mut found = Vec::from_iter(
            self.scores
                .into_iter()
                .filter(|it| it.1.metrics.n_rows() > 0),
        );
        found
            .iter_mut()
            .for_each(|it| it.1.extend_labels(all.metrics.labels()));
        let size = |value: &str| {
            value.parse().unwrap_or(if value.is_empty() {
                f64::INFINITY
            } else {
                f64::MAX
            })
        };
        found.sort_by(|a, b| size(&a.0).total_cmp(&size(&b.0)));
        (self.name, found)
    }
}
