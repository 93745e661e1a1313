//! From the values of a record to its features, in a graph.

use std::f64::consts::{FRAC_PI_2, TAU};

use linalg_core::Matrix;
use records::{Field, PERIODS, Schema};

use crate::Result;
use crate::features::{Feature, Features, Operation, Rounding, SINGLE_LIMIT, Table, Terms};
use crate::onnx::{Attribute, DOUBLE, FLOAT, Graph, INT64, Tensor, Value};
use crate::unsuitable;

/// `2 pi` times what is left of `turns` without its whole part, as `f64::fract` has it.
fn angle(turns: Value<'_>) -> Value<'_> {
    (turns - turns.map("Abs").map("Floor") * turns.map("Sign")) * TAU
}

fn missing(value: Value<'_>) -> Value<'_> {
    value.map("IsNaN").cast(DOUBLE)
}

/// As [`Schema::expand`].
pub(super) fn expanded<'g>(graph: &'g Graph, schema: &Schema, fields: &[Value<'g>]) -> Value<'g> {
    let mut inputs = Vec::new();
    for (&field, &value) in schema.fields().iter().zip(fields) {
        match field {
            Field::Number { fill, .. } => inputs.push(value.filled(fill)),
            Field::Category { levels, other, .. } => {
                let positions = (0..levels + usize::from(other)).map(|level| level as f64);
                inputs.push(value.indicator("Equal", graph.numbers(positions)));
            }
            Field::Date { fill, time, .. } => {
                inputs.push(value.filled(fill));
                for &period in &PERIODS[..2 + usize::from(time)] {
                    let angles = angle(value / period) + graph.numbers([0.0, FRAC_PI_2]);
                    inputs.push(angles.map("Sin").filled(0.0));
                }
            }
            Field::Sparse | Field::Words { .. } => inputs.push(value),
        }
        inputs.extend(field.has_flag().then(|| missing(value)));
    }
    graph.join(&inputs)
}

/// A column for each value, sparse position and statistic.
pub(super) struct Row<'g> {
    graph: &'g Graph,
    values: Vec<Value<'g>>,
    entries: Vec<Value<'g>>,
    statistics: Vec<Value<'g>>,
}

impl<'g> Row<'g> {
    /// `fields` are those of `schema`.
    pub(super) fn new(
        graph: &'g Graph,
        features: &Features,
        schema: &Schema,
        fields: &[Value<'g>],
    ) -> Result<Self> {
        let (own, mut fields) = (features.schema.fields(), fields.to_vec());
        if features.schema != *schema {
            // It was fitted on plain numbers, which are the expanded inputs.
            if !own
                .iter()
                .all(|field| matches!(field, Field::Number { flag: false, .. } | Field::Sparse))
            {
                let cause = "the predictor was fitted on other columns than the encoder has";
                return Err(unsuitable(cause, "export the model that it was fitted as"));
            }
            let inputs = expanded(graph, schema, &fields);
            fields = (0..own.len()).map(|at| inputs.column(at)).collect();
        }
        let of_kind = |is_sparse: bool| {
            let found = own
                .iter()
                .zip(&fields)
                .filter(|(field, _)| field.is_sparse() == is_sparse);
            Vec::from_iter(found.flat_map(|(field, &value)| match *field {
                Field::Words { terms } => (0..terms).map(|term| value.column(term)).collect(),
                _ => vec![value],
            }))
        };
        let mut row = Self {
            graph,
            values: of_kind(false),
            entries: of_kind(true),
            statistics: Vec::new(),
        };
        features.tables.iter().for_each(|table| row.look_up(table));
        if let Some(terms) = &features.terms {
            let count = terms.scales.len();
            let weights =
                Matrix::from_fn(terms.width, count, |j, at| terms.weights_at(at)[j].into());
            let intercepts =
                Vec::from_iter(terms.weights_at(count).iter().map(|&it| f64::from(it)));
            let sums = row.scaled(terms).affine(&weights, &intercepts);
            row.statistics
                .extend((0..terms.width).map(|j| sums.column(j)));
        }
        Ok(row)
    }

    /// As [`Terms::each_scaled`], for terms that count at most once.
    fn scaled(&self, terms: &Terms) -> Value<'g> {
        let text_of = |at: usize| {
            terms
                .texts
                .iter()
                .position(|text| (text.0..text.1).contains(&(at as u32)))
        };
        let positions = Vec::from_iter(0..terms.scales.len());
        let parts = positions
            .chunk_by(|&a, &b| text_of(a) == text_of(b))
            .map(|run| {
                let scales = self
                    .graph
                    .numbers(run.iter().map(|&at| terms.scales[at].into()));
                let scaled = self.graph.join(&self.entries[run[0]..][..run.len()]) * scales;
                if text_of(run[0]).is_none() {
                    return scaled.clamp(1e6);
                }
                let squares =
                    (scaled * scaled).affine(&Matrix::from_fn(1, run.len(), |_, _| 1.0), &[]);
                scaled / squares.map("Sqrt").with("Max", 1e-30)
            });
        self.graph.join(&Vec::from_iter(parts))
    }

    /// Adds the statistics of a table.
    fn look_up(&mut self, table: &Table) {
        let (graph, mut n_codes) = (self.graph, 1i64);
        let code = table.parts.iter().fold(graph.integer(0), |code, part| {
            let (value, known) = (self.values[part.at], part.values.len() as i64);
            let len = known + i64::from(part.missing);
            // An unknown value makes the whole code negative.
            n_codes = n_codes.saturating_mul(len);
            let own = match part.rounding {
                Rounding::Exact => value,
                Rounding::Single => (value.map("Abs").with("Less", SINGLE_LIMIT))
                    .choose(value.cast(FLOAT).cast(DOUBLE), value),
                Rounding::Day => value.map("Floor"),
            }
            .looked_up(
                Attribute::tensor("keys_tensor", Tensor::doubles(part.values.iter().copied())),
                Tensor::integers(0..known),
                Tensor::integers([-n_codes]),
            );
            let gap = graph.integer(if part.missing { known } else { -n_codes });
            code * graph.integer(len) + value.map("IsNaN").choose(gap, own)
        });
        let count = table.codes.len() as i64;
        let position = code.looked_up(
            Attribute::tensor(
                "keys_tensor",
                Tensor::integers(table.codes.iter().map(|&code| code as i64)),
            ),
            Tensor::integers(0..count),
            Tensor::integers([count]),
        );
        self.statistics.extend((0..table.width).map(|j| {
            let column = table.statistics.iter().skip(j).step_by(table.width);
            (graph.numbers(column.map(|&it| it.into()).chain([0.0]))).with("Gather", position)
        }));
    }

    pub(super) fn features(&self, features: &[Feature]) -> Value<'g> {
        self.graph.join(&Vec::from_iter(
            features.iter().map(|feature| self.feature(feature)),
        ))
    }

    fn feature(&self, feature: &Feature) -> Value<'g> {
        let values = &self.values;
        match *feature {
            Feature::Value {
                at,
                fill,
                ref special,
            } => {
                let without = |value: Value<'g>, &code: &f64| {
                    value.with("Equal", code).choose(f64::NAN, value)
                };
                let ordinary = special.iter().fold(values[at], without);
                fill.map_or(ordinary, |fill| ordinary.filled(fill))
            }
            Feature::Code { at, code } => values[at].indicator("Equal", code),
            Feature::Missing { at } => missing(values[at]),
            Feature::Level { at, level } => values[at].indicator("Equal", level as f64),
            Feature::Phase { at, period, shift } => {
                // `Round` takes a half to the even side, and `f64::round` away from zero.
                let exact = (values[at] + shift) / period * 1e6;
                let turns = (exact.map("Abs") + 0.5).map("Floor") * exact.map("Sign");
                (turns - (turns / 1e6).map("Floor") * 1e6) / 1e6
            }
            Feature::Wave { at, period, shift } => {
                angle((values[at] + shift) / period).map("Sin").filled(0.0)
            }
            Feature::Lookup {
                at,
                ref numbers,
                unseen,
                missing,
            } => {
                let all = [missing, unseen]
                    .into_iter()
                    .chain(numbers.iter().copied())
                    .chain([unseen]);
                let level = values[at].filled(-2.0).with("Min", numbers.len() as f64);
                (self.graph.numbers(all.map(f64::from))).with("Gather", (level + 2.0).cast(INT64))
            }
            Feature::Entry {
                position,
                is_term: false,
            } => self.entries[position as usize],
            Feature::Entry {
                position,
                is_term: true,
            } => self.entries[position as usize]
                .map("Abs")
                .indicator("Greater", 0.0),
            Feature::Constructed {
                operation,
                ref operands,
            } => {
                let [a, b] = [0, 1].map(|side| self.feature(&operands[side]));
                let exact = match operation {
                    Operation::Sum => a + b,
                    Operation::Difference => a - b,
                    Operation::Product => a * b,
                    Operation::Ratio => a / b,
                };
                exact + exact * 0.0
            }
            Feature::Statistics(ref positions) => {
                let sum = positions
                    .iter()
                    .map(|&at| self.statistics[at])
                    .reduce(|sum, next| sum + next);
                sum.unwrap_or_else(|| {
                    values
                        .first()
                        .unwrap_or_else(|| &self.entries[0])
                        .filled(0.0)
                        * 0.0
                })
            }
        }
    }
}
