//! All that a report needs from one pass over a table.

use ferrelm_table::records::Records;
use ferrelm_table::{Frame, Task};
use linalg_core::{Matrix, Observer};

use super::overlap::Overlap;
use crate::model::{Drawn, Output, Scorer, Watch};
use crate::{Batches, Error, Evaluation, Model, Note, Result};

/// The most rows that the charts and segments are made from, and the most cells in them.
const SAMPLE_ROWS: usize = 20_000;
const SAMPLE_CELLS: usize = 4 << 20;
/// The same for the effects of the columns.
const EFFECT_ROWS: usize = 2000;
const WORST_ROWS: usize = 10;

pub(super) struct Evidence<'a> {
    pub model: &'a Model,
    /// The table's name, without its folder.
    pub source: String,
    pub n_rows: usize,
    /// Some of them, in a random order.
    pub sample: Records,
    pub watch: Option<Watch<'a>>,
    pub scored: Option<Scored<'a>>,
    pub notes: Vec<Note>,
    /// A warning, if the rows look like those of training.
    pub overlap: Option<String>,
}

/// What the rows that have a target show.
pub(super) struct Scored<'a> {
    pub model: &'a Model,
    pub evaluation: Evaluation,
    /// In a random order. Their targets are the actual values, or the positions of the classes.
    pub sample: Records,
    pub predictions: Matrix,
    /// The worst first.
    pub worst: Vec<Miss>,
    /// For each input column, its position in the table.
    pub sources: Vec<usize>,
}

/// A row that is predicted badly.
pub(super) struct Miss {
    size: f64,
    pub frame: Frame,
    pub record: Records,
}

/// The first rows of a sample.
pub(super) fn first(sample: &Records, most: usize) -> Records {
    sample.select(&Vec::from_iter(0..most.min(sample.n_rows())))
}

impl<'a> Evidence<'a> {
    pub(super) fn gather(
        model: &'a Model,
        mut batches: Batches<'_>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let source = std::path::Path::new(batches.header().source()).file_name();
        let source = source.unwrap_or_default().to_string_lossy().into_owned();
        let binding = model.encoder().bind(batches.header())?;
        let needs_scores = batches.is_grouped();
        let has_target = needs_scores || binding.targets(batches.header()).is_ok();
        let mut scorer = has_target
            .then(|| Scorer::new(model, &mut batches))
            .transpose()?;
        let width = model.encoder().schema().n_values() + model.encoder().n_outputs();
        let [mut drawn, mut labelled] = [EFFECT_ROWS, SAMPLE_ROWS]
            .map(|most| Drawn::new((SAMPLE_CELLS / width).clamp(100, most)));
        let (mut watch, mut overlap, mut worst, mut n_rows) =
            (model.watch(), Overlap::new(model), Vec::<Miss>::new(), 0);
        let mut notes = batches.watched_by(watch.as_mut(), |frame, rows, records| {
            elm::Error::check_progress(observer, "rows", 0, 0)?;
            let predictions = model.output(&Output::Values, records)?;
            n_rows += rows.len();
            drawn.add(records)?;
            if let Some(scorer) = &mut scorer {
                let (places, scored) = scorer.add(frame, rows.clone(), records)?;
                for (i, &row) in places.iter().enumerate() {
                    let (actual, outputs) =
                        (scored.targets[(i, 0)], predictions.row(row - rows.start));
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
                overlap.add(&scored);
                labelled.add(&scored)?;
            }
            Ok(Some(predictions))
        })?;
        notes.extend(watch.iter().flat_map(Watch::notes));
        let scored = match (
            scorer.and_then(|it| it.finish(notes.clone())),
            labelled.into_shuffled(),
        ) {
            (Some(evaluation), Some(sample)) => {
                notes = evaluation.notes().into();
                let (predictions, sources) = (
                    model.output(&Output::Values, &sample)?,
                    binding.sources().collect(),
                );
                Some(Scored {
                    model,
                    evaluation,
                    sample,
                    predictions,
                    worst,
                    sources,
                })
            }
            (None, _) if !needs_scores => None,
            _ => {
                return Err(Error::unsuitable(
                    "no row has the first target, which the report is about",
                    "use `eval` for such rows",
                ));
            }
        };
        let sample = drawn.into_shuffled().ok_or(elm::Error::NoRows)?;
        Ok(Self {
            model,
            source,
            n_rows,
            sample,
            watch,
            scored,
            notes,
            overlap: overlap.warning(),
        })
    }
}

impl Scored<'_> {
    /// The weighted mean of `value` over these rows of the sample.
    pub(super) fn mean(
        &self,
        rows: impl IntoIterator<Item = usize>,
        value: impl Fn(usize) -> f64,
    ) -> f64 {
        let add = |(sum, total), i| {
            (
                sum + self.sample.weight(i) * value(i),
                total + self.sample.weight(i),
            )
        };
        let (sum, total) = rows.into_iter().fold((0.0, 0.0), add);
        sum / total
    }

    pub(super) fn rows(&self) -> std::ops::Range<usize> {
        0..self.sample.n_rows()
    }

    pub(super) fn actual(&self, row: usize) -> f64 {
        self.sample.targets[(row, 0)]
    }
}
