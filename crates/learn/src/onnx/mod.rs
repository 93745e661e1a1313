//! Builds an ONNX graph from arithmetic on its values.

mod proto;

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

use linalg_core::Matrix;
use prost::Message;

use proto::ValueInfo;
pub use proto::{Attribute, DOUBLE, FLOAT, INT64, STRING, Tensor};

/// The versions of ONNX 1.15, the first with `RegexFullMatch` and with a `LabelEncoder` that takes doubles.
const IR_VERSION: i64 = 9;
const OPERATOR_SETS: [(&str, i64); 2] = [("", 20), (ML, 4)];
const ML: &str = "ai.onnx.ml";

#[derive(Debug)]
pub struct Graph {
    proto: RefCell<proto::Graph>,
    /// Those of all values.
    names: RefCell<Vec<String>>,
    /// Starts the name of each inner value, and of no input.
    prefix: String,
    /// The constants that are 0 in single precision, and not in double.
    tiny: RefCell<Vec<usize>>,
}

/// A tensor of a graph. Unless it is said otherwise, it has doubles, and a row for each row.
#[derive(Clone, Copy, Debug)]
pub struct Value<'g> {
    pub graph: &'g Graph,
    id: usize,
}

impl Graph {
    /// An empty graph, whose inputs will have these names.
    pub fn new(inputs: &[&str]) -> Self {
        let underscores = |name: &&str| name.len() - name.trim_start_matches('_').len();
        Self {
            proto: RefCell::default(),
            names: RefCell::default(),
            tiny: RefCell::default(),
            prefix: "_".repeat(1 + inputs.iter().map(underscores).max().unwrap_or(0)),
        }
    }

    fn value(&self, name: Option<&str>) -> Value<'_> {
        let mut names = self.names.borrow_mut();
        let id = names.len();
        names.push(name.map_or_else(|| format!("{}{id}", self.prefix), String::from));
        Value { graph: self, id }
    }

    /// An input of one column.
    pub fn input(&self, name: &str, elem_type: i32, doc: &str) -> Value<'_> {
        (self.proto.borrow_mut().input).push(ValueInfo::new(name, elem_type, Some(1), doc));
        self.value(Some(name))
    }

    pub fn output(
        &self,
        name: &str,
        value: Value<'_>,
        elem_type: i32,
        width: Option<usize>,
        doc: &str,
    ) {
        self.node("Identity", &[value], Vec::new(), self.value(Some(name)));
        (self.proto.borrow_mut().output).push(ValueInfo::new(name, elem_type, width, doc));
    }

    pub fn constant(&self, mut tensor: Tensor) -> Value<'_> {
        let value = self.value(None);
        tensor.name = value.name();
        self.proto.borrow_mut().initializer.push(tensor);
        value
    }

    /// One number for each column, or one for all.
    pub fn numbers(&self, numbers: impl IntoIterator<Item = f64>) -> Value<'_> {
        let numbers = Vec::from_iter(numbers);
        let is_tiny = matches!(numbers[..], [number] if number != 0.0 && number as f32 == 0.0);
        let value = self.constant(Tensor::doubles(numbers));
        self.tiny.borrow_mut().extend(is_tiny.then_some(value.id));
        value
    }

    pub fn integer(&self, integer: i64) -> Value<'_> {
        self.constant(Tensor::integers([integer]))
    }

    fn node(
        &self,
        operator: &str,
        inputs: &[Value<'_>],
        attribute: Vec<Attribute>,
        output: Value<'_>,
    ) {
        let is_ml = matches!(operator, "LabelEncoder" | "TreeEnsembleRegressor");
        self.proto.borrow_mut().node.push(proto::Node {
            input: inputs.iter().map(|input| input.name()).collect(),
            output: vec![output.name()],
            op_type: operator.into(),
            attribute,
            domain: if is_ml { ML } else { "" }.into(),
        });
    }

    pub fn apply(
        &self,
        operator: &str,
        inputs: &[Value<'_>],
        attributes: Vec<Attribute>,
    ) -> Value<'_> {
        let output = self.value(None);
        self.node(operator, inputs, attributes, output);
        output
    }

    /// The columns of `parts`, side by side.
    pub fn join(&self, parts: &[Value<'_>]) -> Value<'_> {
        self.apply("Concat", parts, vec![Attribute::int("axis", 1)])
    }

    /// The content of the file.
    pub fn encode(self, metadata: impl Iterator<Item = (String, String)>) -> Vec<u8> {
        let set = |(domain, version): (&str, i64)| proto::OperatorSet {
            domain: domain.into(),
            version,
        };
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "ferrelm".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph: Some(proto::Graph {
                name: "ferrelm".into(),
                ..self.proto.into_inner()
            }),
            opset_import: OPERATOR_SETS.map(set).into(),
            metadata_props: metadata
                .map(|(key, value)| proto::Entry { key, value })
                .collect(),
        };
        model.encode_to_vec()
    }
}

/// A value, or a number that stands for a constant.
pub trait Operand<'g> {
    fn in_graph(self, graph: &'g Graph) -> Value<'g>;
}

impl<'g> Operand<'g> for Value<'g> {
    fn in_graph(self, _: &'g Graph) -> Self {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn in_graph(self, graph: &'g Graph) -> Value<'g> {
        graph.numbers([self])
    }
}

impl<'g> Value<'g> {
    fn name(self) -> String {
        self.graph.names.borrow()[self.id].clone()
    }

    /// An operator of one input.
    pub fn map(self, operator: &str) -> Self {
        self.graph.apply(operator, &[self], Vec::new())
    }

    /// An operator of two inputs.
    pub fn with(self, operator: &str, other: impl Operand<'g>) -> Self {
        let other = other.in_graph(self.graph);
        // onnxruntime would drop the addition of a tiny constant as one of 0.
        let (operator, other) = match (operator, self.graph.tiny.borrow().contains(&other.id)) {
            ("Add", true) => ("Sum", other),
            ("Sub", true) => ("Sum", other.map("Neg")),
            _ => (operator, other),
        };
        self.graph.apply(operator, &[self, other], Vec::new())
    }

    pub fn cast(self, data_type: i32) -> Self {
        (self.graph).apply(
            "Cast",
            &[self],
            vec![Attribute::int("to", data_type.into())],
        )
    }

    /// 1 where the comparison holds, and 0 elsewhere.
    pub fn indicator(self, comparison: &str, other: impl Operand<'g>) -> Self {
        self.with(comparison, other).cast(DOUBLE)
    }

    /// For booleans: `yes` where it is true, and `no` elsewhere.
    pub fn choose(self, yes: impl Operand<'g>, no: impl Operand<'g>) -> Self {
        let inputs = [self, yes.in_graph(self.graph), no.in_graph(self.graph)];
        self.graph.apply("Where", &inputs, Vec::new())
    }

    pub fn filled(self, fill: f64) -> Self {
        self.map("IsNaN").choose(fill, self)
    }

    pub fn clamp(self, limit: f64) -> Self {
        self.with("Max", -limit).with("Min", limit)
    }

    pub fn column(self, at: usize) -> Self {
        let inputs = [self, self.graph.integer(at as i64)];
        self.graph
            .apply("Gather", &inputs, vec![Attribute::int("axis", 1)])
    }

    /// `self weights' + biases`. onnxruntime would fuse a `MatMul` with a factor in single precision.
    pub fn affine(self, weights: &Matrix, biases: &[f64]) -> Self {
        let mut inputs = vec![self, self.graph.constant(Tensor::matrix(weights))];
        inputs.extend((!biases.is_empty()).then(|| self.graph.numbers(biases.iter().copied())));
        self.graph
            .apply("Gemm", &inputs, vec![Attribute::int("transB", 1)])
    }

    /// For each of its entries, the value of that key, or `default`.
    pub fn looked_up(self, keys: Attribute, values: Tensor, default: Tensor) -> Self {
        let (values, default) = (
            Attribute::tensor("values_tensor", values),
            Attribute::tensor("default_tensor", default),
        );
        self.graph
            .apply("LabelEncoder", &[self], vec![keys, values, default])
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl<'g, T: Operand<'g>> $operator<T> for Value<'g> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.with(stringify!($operator), other)
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);
