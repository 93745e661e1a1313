//! A predictor as nodes of an ONNX graph.

mod features;
mod trees;

use elm::Activation;
use elm::parts::{Shape, Smooth};
use linalg_core::Matrix;
use records::Schema;

use super::anatomy::{Anatomy, Ending};
use super::column::{Column, SOFT_LIMIT, UNBOUNDED};
use super::joined::LOG_LIMIT;
use super::scaling::Scaling;
use super::{Predictor, unsuitable};
use crate::Result;
use crate::onnx::{Attribute, Graph, Value};

impl Predictor {
    /// The predictions for an exposure of 1, from the value of each field of `schema`. None is a text.
    pub fn to_graph<'g>(
        &self,
        graph: &'g Graph,
        schema: &Schema,
        fields: &[Value<'g>],
    ) -> Result<Value<'g>> {
        let anatomy = self.anatomy()?;
        let mut parts = Vec::new();
        let smooth = match anatomy.features {
            None => features::expanded(graph, schema, fields),
            Some(all) => {
                let row = features::Row::new(graph, all, schema, fields)?;
                if !anatomy.forest.roots.is_empty() {
                    parts.push(trees::scores(&anatomy.forest, row.features(&all.rules)));
                }
                row.features(&all.smooth)
            }
        };
        if !anatomy.groups.is_empty() || !anatomy.boxes.roots.is_empty() {
            let scaled = scaled(anatomy.scaling, smooth);
            for group in &anatomy.groups {
                parts.push(outputs(group, scaled)?);
            }
            parts.extend(
                (!anatomy.boxes.roots.is_empty()).then(|| trees::scores(&anatomy.boxes, scaled)),
            );
        }
        // A model with no neurons at all still gives a row for each row.
        let sum = parts.into_iter().reduce(|sum, part| sum + part);
        let sum = sum.unwrap_or_else(|| fields[0].filled(0.0) * 0.0);
        Ok(finished(
            &anatomy,
            sum + graph.numbers(anatomy.intercepts.iter().copied()),
        ))
    }

    /// As [`decide`](Self::decide): a column of integers.
    pub fn decision_in_graph<'g>(&self, probabilities: Value<'g>) -> Value<'g> {
        let graph = probabilities.graph;
        let weighted = match self.class_weights() {
            weights if weights.len() == self.n_outputs() => {
                probabilities * graph.numbers(weights.iter().copied())
            }
            _ => probabilities,
        };
        graph.apply("ArgMax", &[weighted], vec![Attribute::int("axis", 1)])
    }
}

fn scaled<'g>(scaling: &Scaling, x: Value<'g>) -> Value<'g> {
    let each = |number: fn(&Column) -> f64| x.graph.numbers(scaling.inputs.iter().map(number));
    let x = x
        .with("Max", each(|it| it.limits[0]))
        .with("Min", each(|it| it.limits[1]));
    let z = ((x - each(|it| it.undo(0.0))) / each(|it| it.scale)).clamp(1e50);
    let ratio = z / each(|it| if it.soft { SOFT_LIMIT } else { f64::INFINITY });
    let scaled = z / (ratio * ratio + 1.0).map("Sqrt") * each(|it| it.stretch);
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
        Shape::Linear => z,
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

fn finished<'g>(anatomy: &Anatomy<'_>, scores: Value<'g>) -> Value<'g> {
    let (graph, targets) = (scores.graph, &anatomy.scaling.targets);
    match anatomy.ending {
        Ending::Numbers { is_log, bounds } => {
            let means = if is_log {
                scores.clamp(LOG_LIMIT).map("Exp")
            } else {
                scores
            };
            let numbers = means * graph.numbers(targets.iter().map(|it| it.scale))
                + graph.numbers(targets.iter().map(|it| it.undo(0.0)));
            let bound = |end: usize| {
                graph.numbers((0..targets.len()).map(|j| bounds.get(j).unwrap_or(&UNBOUNDED)[end]))
            };
            numbers.with("Max", bound(0)).with("Min", bound(1))
        }
        Ending::Classes(sharpening) => {
            let is_padded = anatomy.intercepts.len() < targets.len();
            let scores = if is_padded {
                scores * graph.numbers([0.0, 1.0])
            } else {
                scores
            };
            let logits = sharpening.map_or(scores, |it| {
                // onnxruntime has no `Asinh` of doubles.
                let size = (scores / it.floor).map("Abs");
                (size + (size * size + 1.0).map("Sqrt")).map("Log")
                    * scores.map("Sign")
                    * it.sharpness
            });
            match &anatomy.scaling.class_weights[..] {
                [] => logits,
                weights => logits - graph.numbers(weights.iter().map(|weight| weight.ln())),
            }
            .map("Softmax")
        }
    }
}
