//! A predictor as nodes of an ONNX graph.

mod features;
mod trees;

use elm::Activation;
use elm::parts::{Shape, Smooth};
use linalg_core::Matrix;
use records::Schema;

use crate::calibration::Calibration;
use crate::ending::Ending;
use crate::ensemble::Ensemble;
use crate::inputs::View;
use crate::objective::LOG_LIMIT;
use crate::onnx::{Attribute, Graph, Tensor, Value};
use crate::pieces::Pieces;
use crate::scaling::Scaling;
use crate::{Predictor, Result, Task, unsuitable};
use elm::scaling::{Column, SOFT_LIMIT};

impl Predictor {
    /// The predictions for an exposure of 1, from the value of each field of `schema`. None is a text.
    pub fn to_graph<'g>(
        &self,
        graph: &'g Graph,
        schema: &Schema,
        fields: &[Value<'g>],
        offset: Option<Value<'g>>,
    ) -> Result<Value<'g>> {
        if let [only] = &self.ensembles[..] {
            return predictions(only, graph, schema, fields, offset);
        }
        let mut columns = vec![fields[0]; self.n_outputs()];
        for ensemble in &self.ensembles {
            let own = predictions(ensemble, graph, schema, fields, offset)?;
            (ensemble.outputs.iter().enumerate()).for_each(|(k, &j)| columns[j] = own.column(k));
        }
        Ok(graph.join(&columns))
    }

    /// As [`decide`](Self::decide): a column of integers.
    pub fn decision_in_graph<'g>(&self, probabilities: Value<'g>) -> Value<'g> {
        let graph = probabilities.graph;
        let weighted = match &self.first_ending().class_weights {
            weights if weights.len() == self.n_outputs() => {
                probabilities * graph.numbers(weights.iter().copied())
            }
            _ => probabilities,
        };
        graph.apply("ArgMax", &[weighted], vec![Attribute::int("axis", 1)])
    }
}

fn each_scaled<'g>(columns: &[Column], x: Value<'g>) -> Value<'g> {
    let each = |number: fn(&Column) -> f64| x.graph.numbers(columns.iter().map(number));
    let x = x
        .with("Max", each(|it| it.limits[0]))
        .with("Min", each(|it| it.limits[1]));
    let z = ((x - each(|it| it.undo(0.0))) / each(|it| it.scale)).clamp(1e50);
    let ratio = z / each(|it| if it.soft { SOFT_LIMIT } else { f64::INFINITY });
    z / (ratio * ratio + 1.0).map("Sqrt") * each(|it| it.stretch)
}

fn scaled<'g>(scaling: &Scaling, x: Value<'g>) -> Value<'g> {
    let scaled = each_scaled(&scaling.inputs, x);
    match &scaling.modes {
        Some(modes) => scaled.affine(&modes.t().to_matrix(), &[]),
        None => scaled,
    }
}

fn outputs<'g>(group: &Smooth, x: Value<'g>) -> Result<Value<'g>> {
    let mapped = group
        .metric
        .as_ref()
        .map_or(x, |metric| x.affine(metric, &[]));
    let mapped = if group.scale == 1.0 {
        mapped
    } else {
        mapped * group.scale
    };
    let z = mapped.affine(&group.weights, &group.biases);
    let hidden = match group.shape {
        Shape::Linear | Shape::Projection(Activation::Identity) => z,
        Shape::Radial => {
            let square = (mapped * mapped)
                .affine(&Matrix::from_fn(1, group.weights.n_cols(), |_, _| 1.0), &[]);
            (z + square)
                .with("Max", 0.0)
                .map("Sqrt")
                .map("Neg")
                .map("Exp")
        }
        Shape::Projection(Activation::Sigmoid) => z.map("Sigmoid"),
        Shape::Projection(Activation::Tanh) => z.map("Tanh"),
        Shape::Projection(Activation::Relu) => z.with("Max", 0.0),
        Shape::Projection(Activation::Sine) => z.map("Sin"),
        Shape::Projection(Activation::Gaussian) => (z * z).map("Neg").map("Exp"),
        Shape::Projection(other) => {
            return Err(unsuitable(
                format!("the activation {other} has no ONNX form"),
                "fit with another",
            ));
        }
    };
    Ok(hidden.affine(&group.readout, &[]))
}

fn predictions<'g>(
    ensemble: &Ensemble,
    graph: &'g Graph,
    schema: &Schema,
    fields: &[Value<'g>],
    offset: Option<Value<'g>>,
) -> Result<Value<'g>> {
    let inputs = &ensemble.inputs;
    let row = (inputs.features.as_ref())
        .map(|all| Ok::<_, crate::Error>((all, features::Row::new(graph, all, schema, fields)?)))
        .transpose()?;
    let (mut views, mut sums) = (View::ALL.map(|_| None), Vec::new());
    let mut intercepts = ensemble.intercepts.clone();
    for (weight, view, neurons) in ensemble.neurons()? {
        let x = *views[view as usize].get_or_insert_with(|| match (&row, view) {
            (Some((all, row)), View::Unscaled) => row.features(&all.rules),
            (Some((all, row)), View::Scaled) => scaled(&inputs.scaling, row.features(&all.smooth)),
            (Some((_, row)), View::Pieces) => {
                let Pieces {
                    features,
                    of,
                    columns,
                } = &inputs.pieces;
                let positions = graph.constant(Tensor::integers(of.iter().map(|&at| at as i64)));
                let axis = vec![Attribute::int("axis", 1)];
                each_scaled(
                    columns,
                    graph.apply(
                        "Gather",
                        &[row.features(features).filled(0.0), positions],
                        axis,
                    ),
                )
            }
            (None, _) => scaled(&inputs.scaling, features::expanded(graph, schema, fields)),
        });
        for group in &neurons.groups {
            sums.push(outputs(group, x)? * weight);
        }
        if !neurons.trees.roots.is_empty() {
            sums.push(trees::scores(&neurons.trees, x) * weight);
        }
        (intercepts.iter_mut().zip(neurons.constants))
            .for_each(|(sum, constant)| *sum += weight * constant);
    }
    // A model with no neurons at all still gives a row for each row.
    let sum = sums.into_iter().reduce(|sum, part| sum + part);
    let sum = sum.unwrap_or_else(|| fields[0].filled(0.0) * 0.0);
    let is_padded = intercepts.len() < ensemble.outputs.len();
    let scores = sum + graph.numbers(intercepts);
    Ok(finished(
        &ensemble.ending,
        if is_padded {
            scores * graph.numbers([0.0, 1.0])
        } else {
            scores
        },
        offset,
    ))
}

/// As [`Ending::finish`], for a score of each output.
fn finished<'g>(ending: &Ending, scores: Value<'g>, offset: Option<Value<'g>>) -> Value<'g> {
    let graph = scores.graph;
    if ending.task == Task::Regress {
        let means = if ending.has_log_link() {
            scores.clamp(LOG_LIMIT).map("Exp")
        } else {
            scores
        };
        let numbers = means * graph.numbers(ending.units.iter().map(|it| it.scale))
            + graph.numbers(ending.units.iter().map(|it| it.undo(0.0)));
        let numbers = match offset {
            Some(offset) if ending.has_log_link() => numbers * offset.clamp(LOG_LIMIT).map("Exp"),
            Some(offset) => numbers + offset,
            None => numbers,
        };
        let bound = |end: usize| graph.numbers(ending.bounds.iter().map(|it| it[end]));
        return numbers.with("Max", bound(0)).with("Min", bound(1));
    }
    let logits = match ending.calibration {
        Some(Calibration::Classes(calibration)) => {
            let (sharpness, floor) = (calibration.sharpness(), calibration.floor());
            // onnxruntime has no `Asinh` of doubles.
            let size = (scores / floor).map("Abs");
            (size + (size * size + 1.0).map("Sqrt")).map("Log") * scores.map("Sign") * sharpness
        }
        _ => scores,
    };
    let offset = offset.zip(ending.offset_sign);
    let logits = offset.map_or(logits, |(offset, sign)| {
        logits + offset * graph.numbers([0.0, sign])
    });
    match ending.row_weights() {
        [] => logits,
        weights => logits - graph.numbers(weights.iter().map(|weight| weight.ln())),
    }
    .map("Softmax")
}
