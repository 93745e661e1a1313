//! The numbers of one side, a row at a time, so that a bad cell costs no row before it.

use ferrelm_table::advice::Setting;
use ferrelm_table::{Cell, Frame, advice};

use super::{Missing, unsuitable};
use crate::{Error, Result};

/// Sums of products of larger cells could overflow.
const LARGEST: f64 = 1e150;

pub(super) fn missing_cell(frame: &Frame, row: usize, col: usize) -> Error {
    unsuitable(
        format!("{}: the cell is missing", frame.place(row, col)),
        advice!["fill it in"; "pass {} to `svd`", Setting::Missing.to("drop")],
    )
}

/// Writes the numbers of some columns of a row to `out`, with NaN for a missing cell.
pub(super) fn read_row(frame: &Frame, row: usize, cols: &[usize], out: &mut [f64]) -> Result<()> {
    let mut has_words = false;
    for (out, &col) in out.iter_mut().zip(cols) {
        *out = match frame.cell(row, col) {
            Cell::Number(number) => number,
            other => {
                has_words |= other != Cell::Missing;
                f64::NAN
            }
        };
    }
    if has_words {
        // The table knows which words stand for a missing cell, and explains the others.
        out.copy_from_slice(frame.select_rows([row]).numbers(cols)?.as_slice());
    }
    match out.iter().position(|number| number.abs() > LARGEST) {
        Some(place) => Err(unsuitable(
            format!(
                "{}: {:e} is too large to multiply",
                frame.place(row, cols[place]),
                out[place]
            ),
            advice!["scale the column to below 1e150"; "list the number in {}", Setting::Na],
        )),
        None => Ok(()),
    }
}

/// Which columns may be missing in every row.
#[derive(Debug)]
pub(super) enum Empty {
    /// Those that are missing in the first row.
    Open,
    /// The first row, whose missing cells are an error as soon as their columns have a value.
    Like(Box<Frame>, Vec<usize>),
    /// Those that a model has left out, by their places in the side.
    Fixed(Vec<usize>),
}

impl Empty {
    pub(super) fn places(&self) -> &[usize] {
        match self {
            Self::Open => &[],
            Self::Like(_, places) | Self::Fixed(places) => places,
        }
    }

    /// Allows no empty column that a model has not left out already.
    pub(super) fn forbid(&mut self, cols: &[usize]) -> Result<()> {
        match self {
            Self::Like(first, places) if !places.is_empty() => {
                return Err(missing_cell(first, 0, cols[places[0]]));
            }
            Self::Fixed(_) => {}
            _ => *self = Self::Fixed(Vec::new()),
        }
        Ok(())
    }

    /// Closes up after the column at `place`, which is not empty, has left the side.
    pub(super) fn remove(&mut self, place: usize) {
        if let Self::Like(_, places) | Self::Fixed(places) = self {
            places
                .iter_mut()
                .for_each(|p| *p -= usize::from(*p > place));
        }
    }

    /// Refuses a row whose missing `cells` are not just the empty columns, unless it may be dropped.
    pub(super) fn check(
        &mut self,
        (frame, row): (&Frame, usize),
        cols: &[usize],
        cells: &[f64],
        missing: Missing,
    ) -> Result<()> {
        let holes = || (0..cells.len()).filter(|&place| cells[place].is_nan());
        if matches!(self, Self::Open) && missing == Missing::Error && holes().count() < cells.len()
        {
            *self = Self::Like(Box::new(frame.select_rows([row])), holes().collect());
        }
        if let Some(&place) = self.places().iter().find(|&&place| !cells[place].is_nan()) {
            return Err(match self {
                Self::Like(first, _) => missing_cell(first, 0, cols[place]),
                _ => unsuitable(
                    format!(
                        "{}: the cell has a value, but the model left its column out as missing in every row",
                        frame.place(row, cols[place])
                    ),
                    "fit a new model on the rows that have the column",
                ),
            });
        }
        match missing {
            Missing::Error => refuse_holes((frame, row), cols, cells, self.places()),
            Missing::Drop => Ok(()),
        }
    }
}

/// The place of the first missing cell outside the `empty` columns, which are in rising order.
pub(super) fn first_hole(cells: &[f64], empty: &[usize]) -> Option<usize> {
    if !cells.iter().fold(false, |any, v| any | v.is_nan()) {
        return None;
    }
    let mut empty = empty.iter().peekable();
    (0..cells.len()).find(|place| empty.next_if_eq(&place).is_none() && cells[*place].is_nan())
}

pub(super) fn refuse_holes(
    (frame, row): (&Frame, usize),
    cols: &[usize],
    cells: &[f64],
    empty: &[usize],
) -> Result<()> {
    first_hole(cells, empty).map_or(Ok(()), |place| Err(missing_cell(frame, row, cols[place])))
}
