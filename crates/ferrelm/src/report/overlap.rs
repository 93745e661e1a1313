//! Whether the scored rows are those that the model was trained on.

use ferrelm_table::Task;
use ferrelm_table::records::{Field, Records};

use crate::Model;
use crate::model::Bins;

pub(super) struct Overlap<'a> {
    model: &'a Model,

    n_rows: usize,
    /// For each value, what the model remembers of it.
    means: Vec<Mean>,
    /// Of the first target or of being the first class, and of the exposures, all weighted.
    target: (f64, f64),
}

/// The mean of a number in training, or the share of a category's commonest level.
struct Mean {
    at: usize,
    level: Option<f64>,
    training: f64,
    /// The sum and the count in the scored rows.
    scored: (f64, f64),
}

impl<'a> Overlap<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let mean = |(field, at): (Field, usize)| {
            let (level, training) = match field {
                Field::Number { fill, .. } => (None, fill),
                Field::Category { .. } => {
                    let column = &model.summary()?.columns()[at];
                    let Bins::Levels(levels) = &column.bins else {
                        return None;
                    };
                    (Some(*levels.first()? as f64), column.shares[0])
                }
                _ => return None,
            };
            Some(Mean {
                at,
                level,
                training,
                scored: (0.0, 0.0),
            })
        };
        Self {
            model,
            n_rows: 0,
            means: model.encoder().schema().places().filter_map(mean).collect(),
            target: (0.0, 0.0),
        }
    }

    pub(super) fn add(&mut self, records: &Records) {
        for i in 0..records.n_rows() {
            let actual = records.targets[(i, 0)];
            for mean in &mut self.means {
                let value = match (records.values[(i, mean.at)], mean.level) {
                    (value, None) if !value.is_nan() => value,
                    (value, Some(level)) if value >= 0.0 => f64::from(value == level),
                    _ => continue,
                };
                mean.scored = (mean.scored.0 + value, mean.scored.1 + 1.0);
            }
            self.target.0 += records.weight(i)
                * if self.model.task() == Task::Classify {
                    f64::from(actual == 0.0)
                } else {
                    actual
                };
            self.target.1 += records.weight(i) * records.exposure(i);
        }
        self.n_rows += records.n_rows();
    }

    /// Whether there are as many rows as in training, and every mean that the model remembers is theirs too.
    fn has_training_means(&self) -> bool {
        let means = self.means.iter().map(|mean| (mean.training, mean.scored));
        let target = self
            .model
            .summary()
            .map(|summary| (summary.means()[0], self.target));
        let means = Vec::from_iter(means.chain(target));
        let is_same = |&(mean, (sum, count)): &(f64, (f64, f64))| {
            (sum / count - mean).abs() <= 1e-9 * mean.abs() + 1e-12
        };
        // One mean alone could be the same by design, as the share of a class is in two halves of a table.
        let needed = if self.model.summary().is_some() { 2 } else { 1 };
        self.n_rows == self.model.n_rows() && means.len() >= needed && means.iter().all(is_same)
    }

    pub(super) fn warning(&self) -> Option<String> {
        self.has_training_means().then(|| {
            "These rows look like the training rows themselves: they are as many, and have the same means. A model \
             does better on rows that it has seen, so these scores flatter it. Score it on rows that were kept out of training."
                .into()
        })
    }
}
