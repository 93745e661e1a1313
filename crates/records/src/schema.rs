use std::f64::consts::TAU;

use linalg_core::{Matrix, MatrixView};
use serde::{Deserialize, Serialize};

use super::Records;

/// The value of a category whose level training did not have.
pub const UNSEEN: f64 = -1.0;

/// The year, the week and the day, in days.
pub const PERIODS: [f64; 3] = [365.2425, 7.0, 1.0];

/// One input column. Where a value is missing its inputs are `fill` or zeros, and with `flag` a last input is 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Field {
    /// The value is the input.
    Number { fill: f64, flag: bool },
    /// The value is a level's position, or [`UNSEEN`]. With `other`, the position `levels` pools the rare ones.
    Category {
        levels: usize,
        other: bool,
        flag: bool,
    },
    /// The value is days since 1970, to which the inputs add the sine and cosine of each cycle.
    Date { fill: f64, time: bool, flag: bool },
    /// A number that is mostly zero: one sparse position.
    Sparse,
    /// Free text: a sparse position for each term, which holds its count.
    Words { terms: usize },
}

impl Field {
    /// The number of inputs that it stands for.
    pub fn n_inputs(self) -> usize {
        match self {
            Self::Number { flag, .. } => 1 + usize::from(flag),
            Self::Category {
                levels,
                other,
                flag,
            } => levels.saturating_add(usize::from(other) + usize::from(flag)),
            Self::Date { time, flag, .. } => 5 + 2 * usize::from(time) + usize::from(flag),
            Self::Sparse => 1,
            Self::Words { terms } => terms,
        }
    }

    /// Whether it is held in [`Records::sparse`], and not in [`Records::values`].
    pub fn is_sparse(self) -> bool {
        matches!(self, Self::Sparse | Self::Words { .. })
    }

    /// Whether its last input says that the value is missing.
    pub fn has_flag(self) -> bool {
        match self {
            Self::Number { flag, .. } | Self::Category { flag, .. } | Self::Date { flag, .. } => {
                flag
            }
            Self::Sparse | Self::Words { .. } => false,
        }
    }

    /// Writes the inputs of `value` over the zeros in `out`.
    #[inline]
    pub fn expand(self, value: f64, out: &mut [f64]) {
        match self {
            _ if value.is_nan() => {
                if let Self::Number { fill, .. } | Self::Date { fill, .. } = self {
                    out[0] = fill;
                }
                if self.has_flag() {
                    out[out.len() - 1] = 1.0;
                }
            }
            Self::Category { .. } if value == UNSEEN => {}
            Self::Category { .. } => out[value as usize] = 1.0,
            Self::Date { time, .. } => {
                out[0] = value;
                for (pair, period) in out[1..]
                    .chunks_mut(2)
                    .zip(&PERIODS[..2 + usize::from(time)])
                {
                    (pair[0], pair[1]) = (TAU * (value / period).fract()).sin_cos();
                }
            }
            Self::Number { .. } | Self::Sparse | Self::Words { .. } => out[0] = value,
        }
    }

    /// The value that `inputs` were expanded from. A gap with no flag comes back as its fill, or as unseen.
    fn compact(self, inputs: &[f64]) -> f64 {
        let (flag, inputs) = match inputs.split_last() {
            Some((&flag, rest)) if self.has_flag() => (flag, rest),
            _ => (0.0, inputs),
        };
        match self {
            _ if flag > 0.5 => f64::NAN,
            Self::Category { .. } => {
                (inputs.iter().position(|&input| input > 0.5)).map_or(UNSEEN, |level| level as f64)
            }
            _ => inputs[0],
        }
    }
}

/// What is known of an input column of numbers before any row is seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Constraint {
    /// 1 if the prediction must never fall as the column rises, -1 if it must never rise, and otherwise 0.
    pub direction: i8,
    /// Codes among the numbers. Each is a level of its own, outside their order.
    pub special: Vec<f64>,
}

impl Constraint {
    /// Whether it says nothing.
    pub fn is_free(&self) -> bool {
        self.direction == 0 && self.special.is_empty()
    }
}

/// The fields of a table's input columns, in their order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<Field>", into = "Vec<Field>")]
pub struct Schema {
    fields: Vec<Field>,
    n_inputs: usize,
    n_values: usize,
    n_sparse: usize,
}

impl From<Vec<Field>> for Schema {
    fn from(fields: Vec<Field>) -> Self {
        let inputs = |sparse_only: bool| {
            let counted = fields.iter().filter(|f| f.is_sparse() || !sparse_only);
            counted.fold(0usize, |sum, field| sum.saturating_add(field.n_inputs()))
        };
        Self {
            n_inputs: inputs(false),
            n_sparse: inputs(true),
            n_values: fields.iter().filter(|field| !field.is_sparse()).count(),
            fields,
        }
    }
}

impl From<Schema> for Vec<Field> {
    fn from(schema: Schema) -> Self {
        schema.fields
    }
}

impl Schema {
    /// Numbers that are inputs as they are.
    pub fn plain(n_inputs: usize) -> Self {
        let number = Field::Number {
            fill: 0.0,
            flag: false,
        };
        vec![number; n_inputs].into()
    }

    /// A field for each input column.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The width of an expanded row.
    pub fn n_inputs(&self) -> usize {
        self.n_inputs
    }

    /// The width of [`Records::values`].
    pub fn n_values(&self) -> usize {
        self.n_values
    }

    /// The number of sparse positions.
    pub fn n_sparse(&self) -> usize {
        self.n_sparse
    }

    /// Each field, with its column in [`Records::values`] or its first sparse position.
    pub fn places(&self) -> impl Iterator<Item = (Field, usize)> {
        let (mut value, mut sparse) = (0, 0);
        self.fields.iter().map(move |&field| {
            let (next, step) = if field.is_sparse() {
                (&mut sparse, field.n_inputs())
            } else {
                (&mut value, 1)
            };
            *next += step;
            (field, *next - step)
        })
    }

    /// The inputs of each row.
    pub fn expand(&self, records: &Records) -> Matrix {
        Matrix::from_each_row(records.n_rows(), self.n_inputs, |i, out| {
            self.expand_row(records, i, out);
        })
    }

    /// Writes the inputs of one row over zeros.
    pub fn expand_row(&self, records: &Records, row: usize, mut rest: &mut [f64]) {
        let (values, mut entries) = (
            records.values.row(row),
            records.sparse.row(row).iter().peekable(),
        );
        for (field, place) in self.places() {
            let out;
            (out, rest) = rest.split_at_mut(field.n_inputs());
            if !field.is_sparse() {
                field.expand(values[place], out);
                continue;
            }
            while let Some(entry) = entries.next_if(|e| (e.0 as usize) < place + out.len()) {
                out[entry.0 as usize - place] = entry.1;
            }
        }
    }

    /// Appends the values and the sparse entries of one expanded row.
    pub fn compact_row(&self, x: &[f64], values: &mut Vec<f64>, entries: &mut Vec<(u32, f64)>) {
        let mut rest = x;
        for (field, place) in self.places() {
            let inputs;
            (inputs, rest) = rest.split_at(field.n_inputs());
            if field.is_sparse() {
                let all = (place as u32..).zip(inputs.iter().copied());
                entries.extend(all.filter(|entry| entry.1 != 0.0));
            } else {
                values.push(field.compact(inputs));
            }
        }
    }

    /// The rows that `x` was expanded from.
    pub fn compact(&self, x: MatrixView<'_>) -> Result<Records, linalg_core::Error> {
        linalg_core::Error::check_size("columns of x", self.n_inputs, x.n_cols())?;
        let (mut values, mut sparse) = (Vec::new(), super::SparseRows::default());
        let (mut row, mut entries) = (Vec::new(), Vec::new());
        for i in 0..x.n_rows() {
            row.clear();
            row.extend(x.row(i));
            self.compact_row(&row, &mut values, &mut entries);
            if self.n_sparse > 0 {
                sparse.push(entries.drain(..));
            }
        }
        Ok(Records {
            sparse,
            ..Records::new(Matrix::from_vec(values, x.n_rows(), self.n_values)?)
        })
    }
}
