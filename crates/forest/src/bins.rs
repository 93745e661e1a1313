//! Each input as one byte. Bin 0 is for missing values.

use std::sync::{Arc, OnceLock};

use linalg_core::MatrixView;
use linalg_core::parallel::Parallel;

use crate::edges::edges;
use crate::lanes::Group;
use crate::lanes::LANES;
use crate::{Constraints, Result};
use linalg_core::fit::check_size;

/// Rows that are stored, and tested, together.
pub(crate) const TILE: usize = 256;
pub(crate) type Line = [u8; TILE];

/// Rows from which the edges are found.
const EDGE_ROWS: usize = 65_536;

/// Where the bins of each input meet.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
pub struct Bins {
    pub(crate) edges: Vec<Vec<f64>>,
}

impl Bins {
    /// At most `most` bins, from 2 to 255, for each column of `x`. NaN is missing.
    pub fn fit(x: MatrixView<'_>, most: usize) -> Self {
        let rows: Vec<usize> = (0..x.n_rows())
            .filter(|&i| (mix(i as u32) as usize) % x.n_rows() < EDGE_ROWS)
            .collect();
        let of_column = |values: &[f64]| {
            let mut values = Vec::from_iter(values.iter().copied().filter(|it| it.is_finite()));
            linalg_core::sort(&mut values);
            edges(&values, most.clamp(2, 255) - 1)
        };
        Self {
            edges: x.map_columns(Some(&rows), of_column),
        }
    }

    /// The number of inputs.
    pub fn n_inputs(&self) -> usize {
        self.edges.len()
    }

    /// Those of one input, ascending. A value that equals an edge is below it.
    pub fn edges(&self, input: usize) -> &[f64] {
        &self.edges[input]
    }

    #[inline]
    pub(crate) fn bin(&self, input: usize, value: f64) -> u8 {
        if value.is_nan() {
            0
        } else {
            1 + self.edges[input].partition_point(|&edge| edge < value) as u8
        }
    }

    /// Writes the bins of `x` into the lines of a tile, from position `start` on.
    pub(crate) fn fill(&self, x: MatrixView<'_>, tile: &mut [Line], start: usize) {
        let values = x.t().to_matrix();
        for (input, line) in tile.iter_mut().enumerate() {
            // All rows take each step of their binary searches together, so that none waits for its last.
            let (edges, mut padded) = (&self.edges[input], [f64::INFINITY; 256]);
            padded[..edges.len()].copy_from_slice(edges);
            let (values, bins) = (values.row(input), &mut line[start..][..x.n_rows()]);
            bins.fill(0);
            for bit in (0..usize::BITS - edges.len().leading_zeros()).rev() {
                for (bin, &value) in bins.iter_mut().zip(values) {
                    *bin |= u8::from(padded[usize::from(*bin | ((1 << bit) - 1))] < value) << bit;
                }
            }
            (bins.iter_mut().zip(values))
                .for_each(|(bin, value)| *bin += u8::from(!value.is_nan()));
        }
    }
}

/// Rows as bins.
#[derive(Clone, Debug)]
pub struct Binned {
    pub(crate) bins: Bins,
    /// The inputs whose values name levels, which a rule may also test for equality.
    pub(crate) levels: Vec<usize>,
    /// The inputs from this position on are extra.
    pub(crate) first_extra: usize,
    pub(crate) constraints: Arc<Constraints>,
    /// For each tile, a line for each input.
    lines: Vec<Line>,
    n_rows: usize,
    groups: OnceLock<Vec<Group>>,
}

impl Binned {
    /// The rows of `x`. The inputs at the positions `levels` name levels.
    pub fn new(bins: &Bins, levels: &[usize], x: MatrixView<'_>) -> Result<Self> {
        let mut binned = Self {
            bins: bins.clone(),
            levels: levels.to_vec(),
            first_extra: usize::MAX,
            constraints: Arc::default(),
            lines: Vec::new(),
            n_rows: 0,
            groups: OnceLock::new(),
        };
        binned.append(x).map(|()| binned)
    }

    /// Marks the inputs from position `first` on as extra, which a forest [may do without](crate::ForestParams::extras).
    #[must_use]
    pub fn with_extras(mut self, first: usize) -> Self {
        self.first_extra = first;
        self.groups.take();
        self
    }

    /// Makes every forest that is grown on these rows obey `constraints`.
    pub fn with_constraints(mut self, constraints: Constraints) -> Result<Self> {
        for len in [constraints.directions.len(), constraints.terms.len()] {
            check_size("constrained inputs", self.n_inputs() * len.min(1), len)?;
        }
        self.constraints = Arc::new(constraints);
        self.groups.take();
        Ok(self)
    }

    /// Other rows, in the same bins.
    pub fn like(&self, x: MatrixView<'_>) -> Result<Self> {
        let mut other = self.select(&[]);
        other.append(x).map(|()| other)
    }

    /// These of its rows. Panics if one is out of range.
    pub fn select(&self, rows: &[usize]) -> Self {
        let line = |(rows, input): (&[usize], usize)| {
            std::array::from_fn(|i| {
                rows.get(i)
                    .map_or(0, |row| self.tile(row / TILE)[input][row % TILE])
            })
        };
        let tiles = rows
            .chunks(TILE)
            .flat_map(|rows| (0..self.n_inputs()).map(move |input| (rows, input)));
        Self {
            bins: self.bins.clone(),
            levels: self.levels.clone(),
            first_extra: self.first_extra,
            constraints: self.constraints.clone(),
            lines: tiles.map(line).collect(),
            n_rows: rows.len(),
            groups: OnceLock::new(),
        }
    }

    /// Adds rows.
    pub fn append(&mut self, x: MatrixView<'_>) -> Result<()> {
        let (width, before) = (self.n_inputs(), self.n_rows);
        check_size("columns of x", width.max(1), x.n_cols())?;
        self.n_rows += x.n_rows();
        self.lines
            .resize(self.n_rows.div_ceil(TILE) * width, [0; TILE]);
        self.groups.take();
        let tiles = self.lines.chunks_mut(width).enumerate();
        tiles.skip(before / TILE).par_each(|(at, tile)| {
            let (start, end) = ((at * TILE).max(before), ((at + 1) * TILE).min(self.n_rows));
            let rows = x.rows(start - before..end - before);
            self.bins.fill(rows, tile, start % TILE);
        });
        Ok(())
    }

    /// Its bins.
    pub fn bins(&self) -> &Bins {
        &self.bins
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of inputs.
    pub fn n_inputs(&self) -> usize {
        self.bins.edges.len()
    }

    pub(crate) fn tile(&self, at: usize) -> &[Line] {
        &self.lines[at * self.n_inputs()..][..self.n_inputs()]
    }

    /// The bins of one input, row after row.
    pub(crate) fn column(&self, input: usize) -> impl Iterator<Item = u8> {
        let lines = self.lines.iter().skip(input).step_by(self.n_inputs());
        lines.flatten().copied().take(self.n_rows)
    }

    pub(crate) fn groups(&self, extras: bool) -> &[Group] {
        let all = self.groups.get_or_init(|| Group::arrange(self));
        &all[..all.partition_point(|group| extras || group.inputs[0] < self.first_extra)]
    }
}

/// Scrambles the bits of a number (the finaliser of MurmurHash3).
#[inline(always)]
pub(crate) fn mix(bits: u32) -> u32 {
    let bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
    bits ^ bits >> 16
}

impl Group {
    /// Inputs with about as many bins share a group, so that few cells go unused.
    fn arrange(rows: &Binned) -> Vec<Self> {
        let bins = |input: usize| rows.bins.edges[input].len() + 2;
        let has_missing = |input: usize| rows.column(input).any(|bin| bin == 0);
        let mut inputs: Vec<usize> = (0..rows.n_inputs())
            .filter(|&input| bins(input) > 2 || has_missing(input))
            .collect();
        let is_extra = |input: &usize| *input >= rows.first_extra;
        inputs.sort_by_key(|input| (is_extra(input), std::cmp::Reverse(bins(*input))));
        let group = |inputs: &[usize]| {
            let mut group = Self {
                inputs: inputs.to_vec(),
                words: vec![[0; LANES]; rows.n_rows()],
                bins: [0; LANES],
                has_missing: inputs.iter().any(|&input| has_missing(input)),
                levels: [0.0; LANES],
                directions: [0.0; LANES],
            };
            for (lane, &input) in inputs.iter().enumerate() {
                group.bins[lane] = bins(input);
                group.levels[lane] = f32::from(rows.levels.contains(&input));
                group.directions[lane] = rows.constraints.direction(input).into();
                for (at, words) in group.words.chunks_mut(TILE).enumerate() {
                    (words.iter_mut().zip(rows.tile(at)[input]))
                        .for_each(|(word, bin)| word[lane] = bin);
                }
            }
            group
        };
        let kinds = inputs.chunk_by(|a, b| is_extra(a) == is_extra(b));
        (kinds.flat_map(|kind| kind.chunks(LANES)))
            .par_map(group)
            .collect()
    }
}
