//! One number that the neurons read.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

/// The year, the week and the day, each with the shift that starts it on its first day.
pub(super) const CYCLES: [(f64, f64); 3] = [
    (records::PERIODS[0], 0.0),
    (records::PERIODS[1], 3.0),
    (records::PERIODS[2], 0.0),
];

/// A row, with the statistics that the tables give it.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub values: &'a [f64],
    pub entries: &'a [(u32, f64)],
    pub statistics: &'a [f64],
}

impl Row<'_> {
    /// Its `features`, in `out`.
    pub(crate) fn features<'o>(self, features: &[Feature], out: &'o mut Vec<f64>) -> &'o [f64] {
        out.clear();
        out.extend(features.iter().map(|feature| feature.of(self)));
        out
    }
}

/// `at` is a position among a row's values. NaN is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Feature {
    /// The value, or `fill` where it is missing or `special`.
    Value {
        at: usize,
        fill: Option<f64>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        special: Vec<f64>,
    },
    /// 1 where it is this special value.
    Code { at: usize, code: f64 },
    /// 1 where it is missing.
    Missing { at: usize },
    /// 1 where it is this level.
    Level { at: usize, level: usize },
    /// How far `value + shift` is through its period, from 0 to 1.
    Phase { at: usize, period: f64, shift: f64 },
    /// `sin(2 pi (value + shift) / period)`, or 0 where the value is missing.
    Wave { at: usize, period: f64, shift: f64 },
    /// The number of a level, `unseen` for one past the end or below 0, and `missing` for none.
    Lookup {
        at: usize,
        numbers: Vec<f32>,
        unseen: f32,
        missing: f32,
    },
    /// The entry at a sparse position, or 0. For a term of a text it is 1 if that occurs.
    Entry { position: u32, is_term: bool },
    /// The sum of the statistics at these positions.
    Statistics(Vec<usize>),
    /// A number that is made of two values. It is missing where it would not be finite.
    Constructed {
        operation: Operation,
        operands: Box<[Feature; 2]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Operation {
    Sum,
    Difference,
    Product,
    Ratio,
}

impl Operation {
    #[inline]
    pub(crate) fn of(self, a: f64, b: f64) -> f64 {
        let exact = match self {
            Self::Sum => a + b,
            Self::Difference => a - b,
            Self::Product => a * b,
            Self::Ratio => a / b,
        };
        // An infinity becomes NaN.
        exact + 0.0 * exact
    }
}

impl Feature {
    pub(crate) fn plain(at: usize, fill: Option<f64>) -> Self {
        Self::Value {
            at,
            fill,
            special: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn of(&self, row: Row<'_>) -> f64 {
        match *self {
            Self::Value {
                at,
                fill,
                ref special,
            } => match row.values[at] {
                value if value.is_nan() || special.contains(&value) => fill.unwrap_or(f64::NAN),
                value => value,
            },
            Self::Code { at, code } => f64::from(row.values[at] == code),
            Self::Missing { at } => f64::from(row.values[at].is_nan()),
            Self::Level { at, level } => f64::from(row.values[at] == level as f64),
            Self::Phase { at, period, shift } => {
                // Rounded, so that the same hour of two days is one value.
                let turns = ((row.values[at] + shift) / period * 1e6).round();
                (turns - (turns / 1e6).floor() * 1e6) / 1e6
            }
            Self::Wave { at, .. } if row.values[at].is_nan() => 0.0,
            Self::Wave { at, period, shift } => {
                (TAU * ((row.values[at] + shift) / period).fract()).sin()
            }
            Self::Lookup {
                at,
                ref numbers,
                unseen,
                missing,
            } => f64::from(match row.values[at] {
                level if level.is_nan() => missing,
                level if level < 0.0 => unseen,
                level => numbers.get(level as usize).copied().unwrap_or(unseen),
            }),
            Self::Entry { position, is_term } => {
                match row.entries.binary_search_by_key(&position, |entry| entry.0) {
                    Ok(_) if is_term => 1.0,
                    Ok(found) => row.entries[found].1,
                    Err(_) => 0.0,
                }
            }
            Self::Statistics(ref positions) => positions.iter().map(|&at| row.statistics[at]).sum(),
            Self::Constructed {
                operation,
                ref operands,
            } => operation.of(operands[0].of(row), operands[1].of(row)),
        }
    }

    pub(crate) fn is_indicator(&self) -> bool {
        matches!(
            self,
            Self::Level { .. } | Self::Missing { .. } | Self::Code { .. }
        )
    }

    /// The position of the value that it reads.
    pub(crate) fn value(&self) -> Option<usize> {
        match *self {
            Self::Value { at, .. }
            | Self::Code { at, .. }
            | Self::Missing { at }
            | Self::Level { at, .. }
            | Self::Phase { at, .. }
            | Self::Wave { at, .. }
            | Self::Lookup { at, .. } => Some(at),
            Self::Entry { .. } | Self::Statistics(_) | Self::Constructed { .. } => None,
        }
    }
}
