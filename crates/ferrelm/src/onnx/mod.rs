//! A model as an ONNX graph, from the raw columns to the prediction.

mod inputs;

use ferrelm_table::advice::quoted;
use ferrelm_table::{Column, Layout, Role, Rule, Task, advice, advice::Setting};
use learn::onnx::{DOUBLE, Graph, STRING, Tensor, Value};

use crate::{Error, Model, Result};

/// Protocol buffers cannot be longer.
const MOST_BYTES: usize = i32::MAX as usize;

impl Model {
    /// The content of an ONNX file that predicts as this model does.
    ///
    /// Each input column, and any exposure or offset, is an input of shape `[rows, 1]` under its own name: doubles with
    /// NaN for missing, strings with `""` for missing, and dates as doubles in seconds since 1970, or as the numbers that training had for them. The
    /// outputs are `prediction`, or `label` and `probabilities`. A column of free text is refused.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let encoder = self.encoder();
        let columns = encoder.columns().iter();
        let given = Vec::from_iter(
            columns.filter(|it| matches!(it.role(), Role::Input | Role::Exposure | Role::Offset)),
        );
        let names = Vec::from_iter(given.iter().map(|column| column.name()));
        let rules = encoder.rules(self.layout());
        self.check_expressible(&names, &rules)?;
        let marked = self.layout().map_or(Vec::new(), Layout::missing_numbers);

        let (graph, mut fields) = (
            Graph::new(&names),
            encoder.schema().fields().iter().zip(rules),
        );
        let (mut values, mut exposure, mut offset) = (Vec::new(), None, None);
        for column in given {
            match column.role() {
                Role::Exposure => {
                    exposure = Some(graph.input(column.name(), DOUBLE, "the exposure"))
                }
                Role::Offset => {
                    offset = Some(graph.input(
                        column.name(),
                        DOUBLE,
                        "the offset, on the scale of the link",
                    ))
                }
                _ => values.extend(fields.next().map(|(&field, rule)| {
                    inputs::read(&graph, column.name(), field, rule, &marked)
                })),
            }
        }
        let outputs = self
            .predictor()
            .to_graph(&graph, encoder.schema(), &values, offset)?;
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

    fn check_expressible(&self, inputs: &[&str], rules: &[Rule]) -> Result<()> {
        let texts = self
            .encoder()
            .inputs()
            .zip(rules)
            .filter(|(_, rule)| matches!(rule, Rule::Text));
        let texts = Vec::from_iter(texts.map(|((column, _), _)| column.name()));
        if !texts.is_empty() {
            let names = crate::model::listed(&texts);
            return Err(Error::unsuitable(
                format!("ONNX cannot split free text into words as the model does, for {names}"),
                advice!["fit a model without the text, with {}", Setting::Ignore],
            ));
        }
        let outputs: &[&str] = match self.task() {
            Task::Classify => &["label", "probabilities"],
            _ => &["prediction"],
        };
        match inputs.iter().find(|name| outputs.contains(name)) {
            Some(name) => Err(Error::unsuitable(
                format!(
                    "column {name} has the name of an output, which ONNX does not allow",
                    name = quoted(name)
                ),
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
