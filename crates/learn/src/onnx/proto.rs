//! The messages of `onnx.proto` that a model needs, with the fields that it sets.

use prost::Message;

/// `TensorProto.DataType`
pub const FLOAT: i32 = 1;
pub const INT64: i32 = 7;
pub const STRING: i32 = 8;
pub const DOUBLE: i32 = 11;

#[derive(Message)]
pub(super) struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(string, tag = "3")]
    pub producer_version: String,
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = "14")]
    pub metadata_props: Vec<Entry>,
}

#[derive(Message)]
pub(super) struct OperatorSet {
    #[prost(string, required, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Message)]
pub(super) struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<ValueInfo>,
}

#[derive(Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, optional, tag = "3")]
    i: Option<i64>,
    #[prost(string, optional, tag = "4")]
    s: Option<String>,
    #[prost(message, optional, tag = "5")]
    t: Option<Tensor>,
    #[prost(float, repeated, tag = "7")]
    floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    ints: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    strings: Vec<String>,
    #[prost(int32, tag = "20")]
    kind: i32,
}

#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(string, repeated, tag = "6")]
    string_data: Vec<String>,
    #[prost(int64, repeated, tag = "7")]
    int64_data: Vec<i64>,
    #[prost(string, tag = "8")]
    pub(super) name: String,
    #[prost(double, repeated, tag = "10")]
    double_data: Vec<f64>,
}

#[derive(Message)]
pub(super) struct ValueInfo {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, optional, tag = "2")]
    kind: Option<Type>,
    #[prost(string, tag = "3")]
    doc_string: String,
}

#[derive(Message)]
struct Type {
    #[prost(message, optional, tag = "1")]
    tensor_type: Option<TensorType>,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, optional, tag = "2")]
    shape: Option<Shape>,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, optional, tag = "1")]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    dim_param: Option<String>,
}

impl ValueInfo {
    /// A tensor of any number of rows, and `width` columns if it has a second axis.
    pub(super) fn new(name: &str, elem_type: i32, width: Option<usize>, doc: &str) -> Self {
        let rows = Dimension {
            dim_value: None,
            dim_param: Some("rows".into()),
        };
        let columns = width.map(|width| Dimension {
            dim_value: Some(width as i64),
            dim_param: None,
        });
        let shape = Some(Shape {
            dim: [rows].into_iter().chain(columns).collect(),
        });
        Self {
            name: name.into(),
            kind: Some(Type {
                tensor_type: Some(TensorType { elem_type, shape }),
            }),
            doc_string: doc.into(),
        }
    }
}

impl Tensor {
    fn list(data_type: i32, len: usize) -> Self {
        Self {
            dims: vec![len as i64],
            data_type,
            ..Self::default()
        }
    }

    pub fn doubles(values: impl IntoIterator<Item = f64>) -> Self {
        let double_data = Vec::from_iter(values);
        let list = Self::list(DOUBLE, double_data.len());
        Self {
            double_data,
            ..list
        }
    }

    pub fn integers(values: impl IntoIterator<Item = i64>) -> Self {
        let int64_data = Vec::from_iter(values);
        let list = Self::list(INT64, int64_data.len());
        Self { int64_data, ..list }
    }

    pub fn strings(values: &[String]) -> Self {
        Self {
            string_data: values.to_vec(),
            ..Self::list(STRING, values.len())
        }
    }

    pub fn matrix(matrix: &linalg_core::Matrix) -> Self {
        Self {
            dims: vec![matrix.n_rows() as i64, matrix.n_cols() as i64],
            ..Self::doubles(matrix.as_slice().iter().copied())
        }
    }
}

/// The kinds are those of `AttributeProto.AttributeType`.
impl Attribute {
    fn of_kind(name: &str, kind: i32) -> Self {
        Self {
            name: name.into(),
            kind,
            ..Self::default()
        }
    }

    pub fn string(name: &str, value: &str) -> Self {
        Self {
            s: Some(value.into()),
            ..Self::of_kind(name, 3)
        }
    }

    pub fn int(name: &str, value: i64) -> Self {
        Self {
            i: Some(value),
            ..Self::of_kind(name, 2)
        }
    }

    pub fn tensor(name: &str, value: Tensor) -> Self {
        Self {
            t: Some(value),
            ..Self::of_kind(name, 4)
        }
    }

    pub fn floats(name: &str, floats: Vec<f32>) -> Self {
        Self {
            floats,
            ..Self::of_kind(name, 6)
        }
    }

    pub fn ints(name: &str, values: impl IntoIterator<Item = i64>) -> Self {
        Self {
            ints: values.into_iter().collect(),
            ..Self::of_kind(name, 7)
        }
    }

    pub fn strings(name: &str, values: impl IntoIterator<Item = String>) -> Self {
        Self {
            strings: values.into_iter().collect(),
            ..Self::of_kind(name, 8)
        }
    }
}
