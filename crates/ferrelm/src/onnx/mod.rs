//! A model as an ONNX graph, from the raw columns to the prediction.

mod graph;
mod proto;

use std::collections::BTreeMap;

use ferrelm_table::records::{Field, UNSEEN};
use ferrelm_table::{Column, Role, Task, advice::Setting, fixed_advice};
pub(crate) use graph::{Graph, Value};
use proto::STRING;
pub(crate) use proto::{Attribute, DOUBLE, FLOAT, INT64, Tensor};

use crate::{Error, Model, Result};

const DAY: f64 = 86_400.0;
/// The widest column of fixed width whose padding is listed.
const MOST_PADDED: usize = 64;
/// Protocol buffers cannot be longer.
const MOST_BYTES: usize = i32::MAX as usize;

impl Model {
    /// The content of an ONNX file that predicts as this model does.
    ///
    /// Each input column, and any exposure, is an input of shape `[rows, 1]` under its own name: doubles with
    /// NaN for missing, strings with `""` for missing, and dates as doubles in seconds since 1970. The
    /// outputs are `prediction`, or `label` and `probabilities`. A column of free text is refused.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let encoder = self.encoder();
        let columns = encoder.columns().iter();
        let given =
            Vec::from_iter(columns.filter(|it| matches!(it.role(), Role::Input | Role::Exposure)));
        let names = Vec::from_iter(given.iter().map(|column| column.name()));
        self.check_expressible(&names)?;

        let (graph, mut fields) = (Graph::new(&names), encoder.schema().fields().iter());
        let (mut values, mut exposure) = (Vec::new(), None);
        for column in given {
            match column.role() {
                Role::Exposure => {
                    exposure = Some(graph.input(column.name(), DOUBLE, "the exposure"))
                }
                _ => values.extend(fields.next().map(|&field| read(&graph, column, field))),
            }
        }
        let outputs = self
            .predictor()
            .to_graph(&graph, encoder.schema(), &values)?;
        let width = Some(encoder.n_outputs());
        let (key, order): (_, Vec<&str>) = if self.task() == Task::Classify {
            graph.output(
                "label",
                self.label_of(outputs),
                STRING,
                None,
                "the predicted class",
            );
            let doc = "a column for each class, which the metadata names";
            graph.output("probabilities", outputs, DOUBLE, width, doc);
            ("class", self.labels().iter().map(String::as_str).collect())
        } else {
            let prediction = exposure.map_or(outputs, |exposure| outputs * exposure);
            let doc = "a column for each target, which the metadata names";
            graph.output("prediction", prediction, DOUBLE, width, doc);
            ("target", encoder.targets().map(Column::name).collect())
        };
        let metadata = order.into_iter().enumerate();
        let bytes = graph.encode(metadata.map(|(k, name)| (format!("{key}_{k}"), name.into())));
        if bytes.len() > MOST_BYTES {
            return Err(Error::unsuitable(
                "the model is past the 2 GB that an ONNX file can hold",
                "fit a smaller one",
            ));
        }
        Ok(bytes)
    }

    fn check_expressible(&self, inputs: &[&str]) -> Result<()> {
        let fields = self
            .encoder()
            .inputs()
            .zip(self.encoder().schema().fields());
        let texts = fields.filter(|(_, field)| matches!(field, Field::Words { .. }));
        let texts = Vec::from_iter(texts.map(|((column, _), _)| column.name()));
        if !texts.is_empty() {
            let names = crate::model::listed(&texts);
            return Err(Error::unsuitable(
                format!("ONNX cannot split free text into words as the model does, for {names}"),
                fixed_advice!["fit a model without the text, with {}", Setting::Ignore],
            ));
        }
        let outputs: &[&str] = match self.task() {
            Task::Classify => &["label", "probabilities"],
            _ => &["prediction"],
        };
        match inputs.iter().find(|name| outputs.contains(name)) {
            Some(name) => Err(Error::unsuitable(
                format!("column {name:?} has the name of an output, which ONNX does not allow"),
                "rename the column, and fit again",
            )),
            None => Ok(()),
        }
    }

    /// As [`Model::decide`] does, a string for each row.
    fn label_of<'g>(&self, probabilities: Value<'g>) -> Value<'g> {
        let (graph, positive) = (
            probabilities.graph,
            self.positive().and_then(|it| self.encoder().class_of(it)),
        );
        let class = match self.threshold().zip(positive) {
            None => self.predictor().decision_in_graph(probabilities),
            Some((threshold, class)) => {
                let lowered =
                    graph.numbers((0..self.labels().len()).map(|k| 2.0 * f64::from(k == class)));
                let other = self.predictor().decision_in_graph(probabilities - lowered);
                (probabilities.column(class).with("Less", threshold))
                    .choose(other, graph.integer(class as i64))
            }
        };
        (graph.constant(Tensor::strings(self.labels())))
            .with("Gather", class.with("Reshape", graph.integer(-1)))
    }
}

/// Each string that stands for a level, with its position; NaN is missing.
///
/// A table's cells are trimmed, which ONNX cannot do, so the usual paddings are listed: a space at either
/// end, and spaces up to the width of the column. So are the usual cases of true and false.
fn spellings(levels: &[String]) -> BTreeMap<String, f64> {
    let known = || {
        levels
            .iter()
            .map(String::as_str)
            .zip((0u32..).map(f64::from))
            .chain([("", f64::NAN)])
    };
    let width = levels
        .iter()
        .map(|level| level.chars().count())
        .max()
        .unwrap_or(0)
        .min(MOST_PADDED);
    let others = known().flat_map(|(level, at)| {
        let truths = [["true", "True", "TRUE"], ["false", "False", "FALSE"]].into_iter();
        let truths = truths
            .filter(move |cases| cases.contains(&level))
            .flatten()
            .map(String::from);
        let padded = [
            format!("{level} "),
            format!(" {level}"),
            format!("{level:width$}"),
        ];
        padded.into_iter().chain(truths).map(move |text| (text, at))
    });
    let mut all = BTreeMap::new();
    for (text, at) in known()
        .map(|(level, at)| (level.to_owned(), at))
        .chain(others)
    {
        all.entry(text).or_insert(at);
    }
    all
}

/// Adds the input of a column, and gives its value in a record.
fn read<'g>(graph: &'g Graph, column: &Column, field: Field) -> Value<'g> {
    match field {
        Field::Category { levels, other, .. } => {
            let (keys, positions): (Vec<_>, Vec<_>) =
                spellings(column.levels()).into_iter().unzip();
            graph
                .input(
                    column.name(),
                    STRING,
                    "a category, or \"\" if it is missing",
                )
                .looked_up(
                    Attribute::strings("keys_strings", keys),
                    Tensor::doubles(positions),
                    Tensor::doubles([if other { levels as f64 } else { UNSEEN }]),
                )
        }
        Field::Date { .. } => {
            let seconds = graph.input(
                column.name(),
                DOUBLE,
                "seconds since 1970, or NaN if it is missing",
            );
            // The day and the time apart, so that it rounds as a date that is read from a table does.
            let days = (seconds / DAY).map("Floor");
            days + (seconds - days * DAY) / DAY
        }
        _ => {
            let number = graph.input(column.name(), DOUBLE, "a number, or NaN if it is missing");
            if field.is_sparse() {
                number.filled(0.0)
            } else {
                number
            }
        }
    }
}
