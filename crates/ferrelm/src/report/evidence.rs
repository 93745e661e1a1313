//! All that a report needs from one pass over a table.

use ferrelm_table::records::{Field, Records};
use ferrelm_table::{Column, Frame, Task};
use linalg_core::{Matrix, Observer};

use super::overlap::Overlap;
use super::page::clipped;
use crate::explain::Drawn;
use crate::model::{Output, Watch};
use crate::{Batches, Evaluation, Model, Result};

/// The most rows that the charts and segments are made from, and the most cells in them.
const SAMPLE_ROWS: usize = 20_000;
const SAMPLE_CELLS: usize = 4 << 20;
const WORST_ROWS: usize = 10;

pub(super) struct Evidence<'a> {
    pub model: &'a Model,
    /// The table's name, without its folder.
    pub source: String,
    pub evaluation: Evaluation,
    /// Scored rows in a random order. Their targets are the actual values, or the positions of the classes.
    pub sample: Records,
    pub predictions: Matrix,
    /// The worst first.
    pub worst: Vec<Miss>,
    /// For each input column, its position in the table.
    pub sources: Vec<usize>,
    pub watch: Option<Watch<'a>>,
    /// A warning, if the rows look like those of training.
    pub overlap: Option<String>,
}

/// A row that is predicted badly.
pub(super) struct Miss {
    size: f64,
    pub frame: Frame,
    pub record: Records,
}

/// One of the model's input columns.
#[derive(Clone, Copy)]
pub(super) struct InputColumn<'a> {
    pub column: &'a Column,
    pub field: Field,
    /// Among the values, or the sparse positions.
    pub at: usize,
}

impl<'a> Evidence<'a> {
    pub(super) fn gather(
        model: &'a Model,
        batches: Batches<'_>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let source = std::path::Path::new(batches.header().source()).file_name();
        let source = source.unwrap_or_default().to_string_lossy().into_owned();
        let sources = model.encoder().bind(batches.header())?.sources().collect();
        let width = model.encoder().schema().n_values() + model.encoder().n_outputs();
        let mut drawn = Drawn::new((SAMPLE_CELLS / width).clamp(100, SAMPLE_ROWS));
        let (mut watch, mut overlap, mut worst) =
            (model.watch(), Overlap::new(model), Vec::<Miss>::new());
        let evaluation = model.evaluate_batches(batches, |frame, rows, scored, outputs| {
            elm::Error::check_progress(observer, "rows", 0, 0)?;
            for (i, &row) in rows.iter().enumerate() {
                let (actual, outputs) = (scored.targets[(i, 0)], outputs.row(i));
                let size = match model.task() {
                    Task::Classify => -outputs.get(actual as usize).unwrap_or(&0.0),
                    _ => (actual - outputs[0]).abs(),
                };
                let rank = worst.partition_point(|miss| miss.size >= size);
                if rank < WORST_ROWS {
                    let (frame, record) = (frame.select_rows([row]), scored.select(&[i]));
                    worst.insert(
                        rank,
                        Miss {
                            size,
                            frame,
                            record,
                        },
                    );
                    worst.truncate(WORST_ROWS);
                }
            }
            watch
                .iter_mut()
                .for_each(|watch| watch.add(scored, |_, _| String::new()));
            overlap.add(scored);
            drawn.add(scored)
        })?;
        let sample = drawn.into_records().filter(|sample| sample.n_rows() > 0);
        let sample = sample.ok_or_else(|| {
            crate::Error::unsuitable(
                "no row has the first target, which the report is about",
                "use `eval` for such rows",
            )
        })?;
        Ok(Self {
            model,
            source,
            evaluation,
            predictions: model.output(&Output::Values, &sample)?,
            sample,
            worst,
            sources,
            watch,
            overlap: overlap.warning(),
        })
    }

    pub(super) fn inputs(&self) -> Vec<InputColumn<'a>> {
        let encoder = self.model.encoder();
        let places = encoder.inputs().zip(encoder.schema().places());
        places
            .map(|((column, _), (field, at))| InputColumn { column, field, at })
            .collect()
    }

    /// The first rows of the sample.
    pub(super) fn some_rows(&self, most: usize) -> Records {
        self.sample
            .select(&Vec::from_iter(0..most.min(self.sample.n_rows())))
    }

    /// The first target, which the charts of numbers are about.
    pub(super) fn target(&self) -> String {
        clipped(
            self.model
                .encoder()
                .targets()
                .next()
                .map_or("", Column::name),
        )
    }

    pub(super) fn target_names(&self) -> String {
        match self.model.encoder().targets().len() {
            1 => self.target(),
            count => format!("{} and {} more", self.target(), count - 1),
        }
    }

    /// The classes that the charts are about: the positive one, or the most frequent.
    pub(super) fn shown_classes(&self, most: usize) -> Vec<usize> {
        let positive = self.model.positive();
        if let Some(class) = positive.and_then(|label| self.model.encoder().class_of(label)) {
            return vec![class];
        }
        let mut counts = vec![0; self.model.labels().len()];
        for class in self.sample.targets.view().col(0) {
            counts
                .get_mut(class as usize)
                .into_iter()
                .for_each(|count| *count += 1);
        }
        let mut classes = Vec::from_iter(0..counts.len());
        classes.sort_by_key(|&class| std::cmp::Reverse(counts[class]));
        classes.truncate(most);
        classes.sort_unstable();
        classes
    }
}

impl InputColumn<'_> {
    /// Its value in each row. Those of a text mean nothing.
    pub(super) fn values(&self, records: &Records) -> Vec<f64> {
        let entry = |i| {
            records
                .sparse
                .row(i)
                .iter()
                .find(|entry| entry.0 as usize == self.at)
                .map_or(0.0, |entry| entry.1)
        };
        match self.field.is_sparse() {
            true => (0..records.n_rows()).map(entry).collect(),
            false => records.values.view().col(self.at).collect(),
        }
    }

    /// One of its values, for people to read.
    pub(super) fn spelled(&self, value: f64) -> String {
        match self.field {
            _ if value.is_nan() => "missing".into(),
            Field::Category { .. } if value < 0.0 => "a level that training did not have".into(),
            Field::Category { .. } => clipped(
                self.column
                    .levels()
                    .get(value as usize)
                    .map_or("a rare level", |level| level),
            ),
            _ if let Some(level) = self.column.levels().get(value.round() as usize) => {
                clipped(level)
            }
            Field::Date { .. } => jiff::Timestamp::from_second((value * 86_400.0) as i64)
                .map_or_else(
                    |_| super::number(value),
                    |time| time.strftime("%F").to_string(),
                ),
            // A year or a postcode must not be rounded.
            _ if value.fract() == 0.0 && value.abs() < 1e15 => value.to_string(),
            _ => super::number(value),
        }
    }
}
