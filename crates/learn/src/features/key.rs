//! What rows can have in common: the value of a column, or those of two.

use linalg_core::LEAST_AVERAGED;
use linalg_core::parallel::Parallel;
use records::{Field, Records, Schema};
use serde::{Deserialize, Serialize};

/// Past this size single precision no longer tells whole numbers apart.
pub(crate) const SINGLE_LIMIT: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

/// Which values count as one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rounding {
    Exact,
    /// Those that agree in single precision, which a price may have passed through.
    Single,
    /// The times of one day.
    Day,
}

/// The values of one column that a few training rows share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub at: usize,
    pub rounding: Rounding,
    /// Whether being missing is a value, after all the others.
    pub missing: bool,
    pub values: Vec<f64>,
}

impl Part {
    /// `None` for a column whose values hardly repeat, or never differ.
    pub(super) fn new(
        field: Field,
        at: usize,
        rounding: Rounding,
        records: &Records,
    ) -> Option<Self> {
        let mut part = Self {
            at,
            rounding,
            missing: field.has_flag()
                && records
                    .values
                    .view()
                    .col(at)
                    .filter(|value| value.is_nan())
                    .count()
                    >= LEAST_AVERAGED,
            values: Vec::new(),
        };
        let is_category = matches!(field, Field::Category { .. });
        let known = records
            .values
            .view()
            .col(at)
            .filter(|&value| !(value.is_nan() || is_category && value < 0.0));
        let mut sorted: Vec<f64> = known.map(|value| part.rounded(value)).collect();
        linalg_core::sort(&mut sorted);
        let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
        part.values = runs
            .iter()
            .filter(|run| run.len() >= LEAST_AVERAGED)
            .map(|run| run[0])
            .collect();
        (part.len() > 1 && (is_category || 2 * runs.len() <= sorted.len())).then_some(part)
    }

    fn rounded(&self, value: f64) -> f64 {
        match self.rounding {
            Rounding::Day => value.floor(),
            Rounding::Single if value.abs() < SINGLE_LIMIT => f64::from(value as f32) + 0.0,
            _ => value + 0.0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.values.len() + usize::from(self.missing)
    }

    #[inline]
    fn code(&self, values: &[f64]) -> Option<u32> {
        let value = self.rounded(values[self.at]);
        if value.is_nan() {
            return self.missing.then_some(self.values.len() as u32);
        }
        // A level is most often at its own position.
        if self.values.get(value as usize) == Some(&value) {
            return Some(value as u32);
        }
        self.values
            .binary_search_by(|known| known.total_cmp(&value))
            .ok()
            .map(|at| at as u32)
    }

    pub(super) fn codes(&self, records: &Records) -> Coded {
        let code = |i| self.code(records.values.row(i)).unwrap_or(NONE);
        Coded {
            rows: (0..records.n_rows()).map(code).collect(),
            codes: (0..self.len() as u64).collect(),
        }
    }
}

/// Stands for a row whose key was not seen.
pub(super) const NONE: u32 = u32::MAX;

/// The rows of training under one key.
#[derive(Clone, Debug)]
pub(super) struct Coded {
    /// For each row, its position among `codes`, or [`NONE`].
    pub rows: Vec<u32>,
    pub codes: Vec<u64>,
}

impl Coded {
    /// This key with one more column, for the values that a few rows of more than one of the `parts` share.
    /// `None` if there are none, or if the codes would overflow.
    pub(super) fn pair(&self, column: &Self, parts: &[u32]) -> Option<Self> {
        let width = column.codes.len();
        self.codes
            .last()?
            .checked_add(1)?
            .checked_mul(width as u64)
            .filter(|&all| all < 1 << 40)?;
        let known = (0..parts.len()).filter(|&i| self.rows[i] != NONE && column.rows[i] != NONE);
        let known = Vec::from_iter(known.map(|i| i as u32));
        let sorted = sorted_by(&sorted_by(&known, column), self);
        let both = |&i: &u32| (self.rows[i as usize], column.rows[i as usize]);
        let (mut rows, mut codes) = (vec![NONE; parts.len()], Vec::new());
        for run in sorted.chunk_by(|a, b| both(a) == both(b)) {
            let is_apart = |&i: &u32| parts[i as usize] != parts[run[0] as usize];
            if run.len() >= LEAST_AVERAGED && run.iter().any(is_apart) {
                run.iter()
                    .for_each(|&i| rows[i as usize] = codes.len() as u32);
                let (ours, theirs) = both(&run[0]);
                codes.push(self.codes[ours as usize] * width as u64 + u64::from(theirs));
            }
        }
        (!codes.is_empty()).then_some(Self { rows, codes })
    }
}

/// A stable counting sort of `rows` by their values of `key`.
fn sorted_by(rows: &[u32], key: &Coded) -> Vec<u32> {
    let mut starts = vec![0; key.codes.len() + 1];
    rows.iter()
        .for_each(|&i| starts[key.rows[i as usize] as usize + 1] += 1);
    (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
    let mut sorted = vec![0; rows.len()];
    for &i in rows {
        let start = &mut starts[key.rows[i as usize] as usize];
        sorted[*start] = i;
        *start += 1;
    }
    sorted
}

/// Statistics for each value of a key. A value that is not listed has zeros.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Table {
    pub parts: Vec<Part>,
    /// Ascending. The code of a pair is the first's times the second's length, plus the second's.
    pub codes: Vec<u64>,
    pub width: usize,
    /// `width` for each code.
    pub statistics: Vec<f32>,
}

impl Table {
    /// Appends the statistics of a row.
    #[inline]
    pub(super) fn look_up(&self, values: &[f64], out: &mut Vec<f64>) {
        let code = self.parts.iter().try_fold(0u64, |code, part| {
            Some(
                code.wrapping_mul(part.len() as u64)
                    .wrapping_add(part.code(values)?.into()),
            )
        });
        let position = |code: u64| match self.codes.get(code as usize) {
            Some(&own) if own == code => Some(code as usize),
            _ => self.codes.binary_search(&code).ok(),
        };
        match code.and_then(position) {
            Some(at) => out.extend(
                self.statistics[at * self.width..][..self.width]
                    .iter()
                    .map(|&v| f64::from(v)),
            ),
            None => out.resize(out.len() + self.width, 0.0),
        }
    }

    pub(super) fn is_valid(&self, n_values: usize) -> bool {
        self.parts.iter().all(|part| part.at < n_values)
            && !self.codes.is_empty()
            && self.codes.len().checked_mul(self.width) == Some(self.statistics.len())
            && self.statistics.iter().all(|value| value.is_finite())
    }
}

/// A column whose values repeat.
pub(super) struct Column {
    pub part: Part,
    pub coded: Coded,
    pub is_category: bool,
}

pub(super) fn columns(schema: &Schema, records: &Records) -> Vec<Column> {
    let ways = schema
        .places()
        .filter(|(field, _)| !field.is_sparse())
        .flat_map(|(field, at)| {
            let roundings: &[Rounding] = match field {
                Field::Number { .. } => &[Rounding::Single],
                Field::Date { time: true, .. } => &[Rounding::Exact, Rounding::Day],
                _ => &[Rounding::Exact],
            };
            roundings.iter().map(move |&rounding| (field, at, rounding))
        });
    let column = |(field, at, rounding)| {
        let part = Part::new(field, at, rounding, records)?;
        Some(Column {
            coded: part.codes(records),
            part,
            is_category: matches!(field, Field::Category { .. }),
        })
    };
    ways.par_map(column).flatten().collect()
}
