//! Pairing by a key: y is held in memory, and x is matched against it as it is read.

use std::collections::HashMap;

use ferrelm_table::{Cell, Frame, Reader};
use linalg_core::Matrix;

use super::columns::{missing_cell, numbers};
use super::{Missing, unsuitable};
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Keys {
    x_col: usize,
    frames: Vec<Frame>,
    /// The frame and row of each key of y, until a row of x takes it.
    rows: HashMap<String, Option<(usize, usize)>>,
    /// Rows of x, and of y, that have no partner so far.
    pub(super) unmatched: [u64; 2],
}

fn key(frame: &Frame, row: usize, col: usize, missing: Missing) -> Result<Option<String>> {
    // A key such as NA, for Namibia, is a key; only an empty cell is missing.
    match (frame.text(row, col).trim(), frame.cell(row, col), missing) {
        ("", Cell::Missing, Missing::Error) => Err(missing_cell(frame, row, col)),
        ("", _, _) => Ok(None),
        (text, _, _) => Ok(Some(text.to_owned())),
    }
}

fn repeated(frame: &Frame, row: usize, col: usize) -> Error {
    unsuitable(
        format!(
            "{}: the key {:?} was already used by an earlier row",
            frame.place(row, col),
            frame.text(row, col)
        ),
        "give --key a column that is different in every row",
    )
}

impl Keys {
    pub(super) fn new(
        x: &mut Reader,
        y: &mut Reader,
        name: &str,
        missing: Missing,
    ) -> Result<Self> {
        let (x_col, y_col) = (x.header().find(name)?, y.header().find(name)?);
        x.keep_spelling(x_col);
        y.keep_spelling(y_col);
        let mut keys = Self {
            x_col,
            frames: Vec::new(),
            rows: HashMap::new(),
            unmatched: [0; 2],
        };
        while let Some(frame) = y.next_frame()? {
            for row in 0..frame.n_rows() {
                if let Some(key) = key(&frame, row, y_col, missing)?
                    && keys
                        .rows
                        .insert(key, Some((keys.frames.len(), row)))
                        .is_some()
                {
                    return Err(repeated(&frame, row, y_col));
                }
            }
            keys.unmatched[1] += frame.n_rows() as u64;
            keys.frames.push(frame);
        }
        Ok(keys)
    }

    /// The numbers of the rows of `frame` that have a partner, and of their partners.
    pub(super) fn join(
        &mut self,
        frame: &Frame,
        cols: &[Vec<usize>; 2],
        missing: Missing,
    ) -> Result<[Matrix; 2]> {
        let (mut matched, mut y) = (Vec::new(), Matrix::zeros(0, cols[1].len()));
        for row in 0..frame.n_rows() {
            let Some(partner) =
                key(frame, row, self.x_col, missing)?.and_then(|key| self.rows.get_mut(&key))
            else {
                self.unmatched[0] += 1;
                continue;
            };
            let (y_frame, y_row) = partner
                .take()
                .ok_or_else(|| repeated(frame, row, self.x_col))?;
            y.append_rows(
                numbers(
                    &self.frames[y_frame].select_rows([y_row]),
                    &cols[1],
                    missing,
                )?
                .view(),
            )?;
            self.unmatched[1] -= 1;
            matched.push(row);
        }
        Ok([numbers(&frame.select_rows(matched), &cols[0], missing)?, y])
    }
}
