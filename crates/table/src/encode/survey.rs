use super::{Encoder, roles::lacks_target, sort_labels, value::Given};
use crate::{Result, Table, Task, limits, records::UNSEEN, text::Lookup};

/// What a pass over further rows found.
#[derive(Clone, Debug)]
pub struct Survey {
    n_rows: usize,
    n_dropped: usize,
    new_labels: Vec<String>,
    /// For each input column.
    pub(super) new_levels: Vec<NewLevels>,
}

/// The levels of one input column that the encoder lacks, with their rows.
#[derive(Clone, Debug, Default)]
pub(super) struct NewLevels {
    texts: Lookup,
    counts: Vec<(String, usize)>,
}

impl NewLevels {
    fn add(&mut self, text: &str) {
        match self.texts.exact(text) {
            Some(at) => self.counts[at].1 += 1,
            None if self.counts.len() < limits::MAX_LEVELS => {
                self.texts.insert(text, self.counts.len());
                self.counts.push((text.into(), 1));
            }
            None => {}
        }
    }

    /// With the spellings of one level joined, under the commonest.
    pub(super) fn joined(&self) -> Vec<(String, usize)> {
        let mut counts = self.counts.clone();
        for same in crate::text::respellings(&Vec::from_iter(counts.iter().map(|it| &it.0))) {
            let commonest = same.iter().copied().max_by_key(|&at| counts[at].1);
            let total = same
                .iter()
                .map(|&at| std::mem::take(&mut counts[at].1))
                .sum();
            commonest.into_iter().for_each(|at| counts[at].1 = total);
        }
        counts.retain(|it| it.1 > 0);
        counts
    }
}

impl Survey {
    /// The number of rows that have a target.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of rows that have none.
    pub fn n_dropped(&self) -> usize {
        self.n_dropped
    }

    /// The classes that the encoder does not have, in order.
    pub fn new_labels(&self) -> &[String] {
        &self.new_labels
    }
}

impl Encoder {
    /// Counts the rows of a table other than the one profiled, and finds its new classes and levels.
    pub fn survey(&self, table: &mut Table) -> Result<Survey> {
        let binding = self.bind(table.header())?;
        let targets = binding.targets(table.header())?;
        let inputs = self.inputs.iter().zip(binding.sources()).enumerate();
        let categories = Vec::from_iter(inputs.filter(|it| it.1.0.takes_levels()));
        categories.iter().for_each(|it| table.keep_spelling(it.1.1));
        let label = (self.task() == Task::Classify).then(|| targets[0]);
        label.inspect(|&col| table.keep_spelling(col));
        let mut survey = Survey {
            n_rows: 0,
            n_dropped: 0,
            new_labels: Vec::new(),
            new_levels: vec![NewLevels::default(); self.inputs.len()],
        };
        let mut new = Lookup::default();
        table.try_for_each(|frame| {
            for row in 0..frame.n_rows() {
                if lacks_target(frame, row, &targets, self.has_numeric_targets) {
                    survey.n_dropped += 1;
                    continue;
                }
                survey.n_rows += 1;
                for &(at, (input, col)) in &categories {
                    if input
                        .value(Given::of(frame, frame.slot(row, col), col))
                        .is_ok_and(|it| it == UNSEEN)
                    {
                        survey.new_levels[at].add(&frame.text(row, col));
                    }
                }
                let Some(col) = label else { continue };
                let text = frame.text(row, col);
                if new.exact(&text).or_else(|| self.class_of(&text)).is_none() {
                    if self.labels().len() + new.len() >= limits::CLASSES {
                        return Err(frame.place(row, col).limit(
                            format!("there are more than {} classes", limits::CLASSES),
                            "check that this column holds the labels",
                        ));
                    }
                    new.insert(&text, 0);
                    survey.new_labels.push(text.into());
                }
            }
            Ok(())
        })?;
        if survey.n_rows == 0 {
            return Err(table.header().place.invalid(
                "there are no rows with a target",
                "check that this is the right file",
            ));
        }
        sort_labels(&mut survey.new_labels);
        Ok(survey)
    }

    /// For each row that has a target, its position among all the rows of `table`.
    pub fn positions_with_target(&self, table: &mut Table) -> Result<Vec<usize>> {
        let binding = self.bind(table.header())?;
        let targets = binding.targets(table.header())?;
        let (mut positions, mut start) = (Vec::new(), 0);
        table.try_for_each(|frame| {
            let rows = binding.rows_with_target(frame, &targets);
            positions.extend(rows.iter().map(|row| start + row));
            start += frame.n_rows();
            Ok::<_, crate::Error>(())
        })?;
        Ok(positions)
    }
}
