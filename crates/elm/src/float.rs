use std::cell::Cell;
use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use linalg_core::Matrix;
use linalg_core::elementary::Elementary;

use crate::Error;

/// The arithmetic that training uses. Prediction is always in `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum Precision {
    /// `f64` throughout.
    #[default]
    F64,
    /// `f32` for hidden outputs and their products, `f64` for sums and solves: about twice as fast.
    Mixed,
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F64 => "f64",
            Self::Mixed => "mixed",
        })
    }
}

impl FromStr for Precision {
    type Err = Error;
    fn from_str(name: &str) -> Result<Self, Error> {
        let found = [Self::F64, Self::Mixed]
            .into_iter()
            .find(|p| p.to_string() == name);
        found.ok_or_else(|| Error::Name {
            what: "precision",
            name: name.into(),
            choices: "f64, mixed",
        })
    }
}

/// Spare entries that let a buffer start on a cache line, where no vector load straddles two.
pub(crate) const SLACK: usize = 16;

pub(crate) fn aligned_start<T>(buffer: &[T]) -> usize {
    buffer.as_ptr().align_offset(64).min(SLACK)
}

/// What the kernels of this crate need of `f32` and `f64`.
pub(crate) trait Float: Elementary {
    fn of(weights: &Weights) -> &Matrix<Self>;
    fn transposed(weights: &Weights) -> &Matrix<Self>;
    /// Lends `len` numbers of this thread's scratch space, which holds whatever was left in it.
    fn with_scratch<R>(len: usize, work: impl FnOnce(&mut [Self]) -> R) -> R;
}

macro_rules! float {
    ($t:ty, $transposed:tt, |$weights:ident| $of:expr) => {
        impl Float for $t {
            fn with_scratch<R>(len: usize, work: impl FnOnce(&mut [Self]) -> R) -> R {
                thread_local!(static SCRATCH: Cell<Vec<$t>> = const { Cell::new(Vec::new()) });
                let mut scratch = SCRATCH.take();
                scratch.resize((len + SLACK).max(scratch.len()), 0.0);
                let start = aligned_start(&scratch);
                let result = work(&mut scratch[start..][..len]);
                SCRATCH.set(scratch);
                result
            }

            fn of($weights: &Weights) -> &Matrix<Self> {
                $of
            }

            fn transposed(weights: &Weights) -> &Matrix<Self> {
                weights.transposed.$transposed.get_or_init(|| weights.exact.t().convert())
            }
        }
    };
}
float!(f64, 0, |weights| &weights.exact);
float!(f32, 1, |weights| weights
    .rounded
    .get_or_init(|| weights.exact.view().convert()));

/// A matrix that makes its `f32` copy and its transposes when they are first needed.
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
pub(crate) struct Weights {
    pub exact: Matrix,
    #[cfg_attr(feature = "serde", serde(skip))]
    rounded: OnceLock<Matrix<f32>>,
    #[cfg_attr(feature = "serde", serde(skip))]
    transposed: (OnceLock<Matrix>, OnceLock<Matrix<f32>>),
}

impl From<Matrix> for Weights {
    fn from(exact: Matrix) -> Self {
        Self {
            exact,
            rounded: OnceLock::new(),
            transposed: Default::default(),
        }
    }
}

impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        self.exact == other.exact
    }
}
