//! A matrix is `{rows, cols, data}`. Text formats get `data` as numbers; binary formats get it as
//! little-endian bytes, which is compact and fast.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use crate::Matrix;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Matrix")]
struct Stored<Data> {
    rows: usize,
    cols: usize,
    data: Data,
}

impl Serialize for Matrix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (rows, cols, data) = (self.n_rows(), self.n_cols(), self.as_slice());
        if serializer.is_human_readable() {
            return Stored { rows, cols, data }.serialize(serializer);
        }
        let bytes: Vec<[u8; 8]> = data.iter().map(|v| v.to_le_bytes()).collect();
        Stored {
            rows,
            cols,
            data: serde_bytes::Bytes::new(bytes.as_flattened()),
        }
        .serialize(serializer)
    }
}

/// Refuses a wrong length and entries that are not finite.
impl<'de> Deserialize<'de> for Matrix {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { rows, cols, data } = if deserializer.is_human_readable() {
            Stored::<Vec<f64>>::deserialize(deserializer)?
        } else {
            let Stored { rows, cols, data } = Stored::<ByteBuf>::deserialize(deserializer)?;
            let (numbers, []) = data.as_chunks::<8>() else {
                return Err(D::Error::custom("a matrix ends inside a number"));
            };
            Stored {
                rows,
                cols,
                data: numbers.iter().map(|&b| f64::from_le_bytes(b)).collect(),
            }
        };
        let matrix = Self::from_vec(data, rows, cols).map_err(D::Error::custom)?;
        matrix
            .view()
            .check_finite("a stored matrix")
            .map_err(D::Error::custom)?;
        Ok(matrix)
    }
}
