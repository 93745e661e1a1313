use std::{borrow::Cow, sync::Arc};

use linalg_core::Matrix;
use rayon::prelude::*;

use crate::{
    Header, Place, Result, advice,
    advice::{Advice, Setting},
    number,
};

/// The value of one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// Empty, or a marker such as `NA`.
    Missing,
    /// A number.
    Number(f64),
    /// Anything else.
    Text(&'a str),
}

impl From<f64> for Cell<'_> {
    /// NaN is a missing value.
    fn from(number: f64) -> Self {
        if number.is_nan() {
            Self::Missing
        } else {
            Self::Number(number)
        }
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a String> for Cell<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

/// A cell in eight bytes: a finite number as itself, anything else as the payload of a NaN.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot(u64);

impl Slot {
    pub(crate) const MISSING: Self = Self(0x7ff8 << 48);
    pub(crate) const ZERO: Self = Self(0);
    const SPELLED: u64 = 0x7ffc << 48;

    /// `number` must be finite.
    #[inline]
    pub(crate) fn number(number: f64) -> Self {
        Self(number.to_bits())
    }

    #[inline]
    pub(crate) fn as_number(self) -> Option<f64> {
        Some(f64::from_bits(self.0)).filter(|number| !number.is_nan())
    }

    fn spelled_index(self) -> Option<usize> {
        (self.0 >> 48 == Self::SPELLED >> 48).then_some((self.0 ^ Self::SPELLED) as usize)
    }
}

/// A cell whose text is kept. It starts in the frame's text where the one before it ends.
#[derive(Clone, Copy, Debug)]
struct Spelled {
    end: usize,
    /// The number, [`Slot::MISSING`], or `None` for text.
    value: Option<Slot>,
}

/// Rows in memory: a whole table, or one batch from a [`Reader`](crate::Reader).
///
/// Each cell has a type of its own. What a column holds is for a [`Profile`](crate::Profile) to say.
#[derive(Clone, Debug)]
pub struct Frame {
    header: Arc<Header>,
    /// Row after row.
    pub(crate) slots: Vec<Slot>,
    pub(crate) lines: Vec<u64>,
    spelled: Vec<Spelled>,
    text: String,
}

impl Frame {
    pub(crate) fn empty(header: Arc<Header>) -> Self {
        Self {
            header,
            slots: Vec::new(),
            lines: Vec::new(),
            spelled: Vec::new(),
            text: String::new(),
        }
    }

    /// The slot for `cell`, which was written as `text`. The spelling of a number is kept if `verbatim`.
    #[inline]
    pub(crate) fn store(&mut self, cell: Cell<'_>, text: &str, verbatim: bool) -> Slot {
        let value = match cell {
            Cell::Missing => Some(Slot::MISSING),
            Cell::Number(number) => Some(Slot::number(number)),
            Cell::Text(_) => None,
        };
        match value {
            Some(slot) if !verbatim => slot,
            _ => self.store_spelled(text, value),
        }
    }

    fn store_spelled(&mut self, text: &str, value: Option<Slot>) -> Slot {
        self.text.push_str(text);
        self.spelled.push(Spelled {
            end: self.text.len(),
            value,
        });
        Slot(Slot::SPELLED | (self.spelled.len() - 1) as u64)
    }

    fn spelling_at(&self, index: usize) -> &str {
        let start = index
            .checked_sub(1)
            .map_or(0, |before| self.spelled[before].end);
        &self.text[start..self.spelled[index].end]
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    pub(crate) fn shared_header(&self) -> &Arc<Header> {
        &self.header
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.lines.len()
    }

    /// The number of columns.
    pub fn n_cols(&self) -> usize {
        self.header.n_cols()
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[Slot] {
        &self.slots[row * self.n_cols()..][..self.n_cols()]
    }

    #[inline]
    pub(crate) fn value(&self, slot: Slot) -> Cell<'_> {
        if let Some(number) = slot.as_number() {
            return Cell::Number(number);
        }
        match slot.spelled_index() {
            None => Cell::Missing,
            Some(index) => match self.spelled[index].value {
                Some(value) => value.as_number().into(),
                None => Cell::Text(self.spelling_at(index)),
            },
        }
    }

    /// One cell. Panics if it is out of range.
    #[inline]
    pub fn cell(&self, row: usize, col: usize) -> Cell<'_> {
        self.value(self.row(row)[col])
    }

    /// One cell as text. Panics if it is out of range.
    ///
    /// A number is spelled as it was typed if [`Reader::keep_spelling`](crate::Reader::keep_spelling)
    /// was called for its column, and otherwise in its shortest form.
    pub fn text(&self, row: usize, col: usize) -> Cow<'_, str> {
        let slot = self.row(row)[col];
        match (slot.spelled_index(), slot.as_number()) {
            (Some(index), _) => self.spelling_at(index).into(),
            (_, Some(number)) => number::spell(number, &mut zmij::Buffer::new())
                .to_owned()
                .into(),
            _ => "".into(),
        }
    }

    /// The cell as it was typed, if that is kept.
    #[inline]
    pub(crate) fn spelling(&self, row: usize, col: usize) -> Option<&str> {
        self.row(row)[col]
            .spelled_index()
            .map(|index| self.spelling_at(index))
    }

    /// Where a cell is in its file. Panics if it is out of range.
    pub fn place(&self, row: usize, col: usize) -> Place {
        self.header
            .place
            .at_line(self.lines[row])
            .in_column(&self.header.names()[col])
    }

    /// One cell of a column of numbers: `None` if it is missing, and an error if it is a word.
    #[inline]
    pub(crate) fn number(
        &self,
        row: usize,
        col: usize,
        otherwise: fn() -> Advice,
    ) -> Result<Option<f64>> {
        match self.cell(row, col) {
            Cell::Number(number) => Ok(Some(number)),
            Cell::Text(text) if !number::is_placeholder(text) => {
                let (cause, help) = number::explain(text, otherwise());
                Err(self.place(row, col).invalid(cause, help))
            }
            _ => Ok(None),
        }
    }

    /// These columns as a matrix, with NaN for a missing cell. A word is an error that names its place.
    ///
    /// Panics if a column is out of range.
    pub fn numbers(&self, cols: &[usize]) -> Result<Matrix> {
        let mut matrix = Matrix::zeros(self.n_rows(), cols.len());
        for row in 0..self.n_rows() {
            let slots = self.row(row);
            for (out, &col) in matrix.row_mut(row).iter_mut().zip(cols) {
                *out = match slots[col].as_number() {
                    Some(number) => number,
                    None => self
                        .number(
                            row,
                            col,
                            || advice!["list it in {}", Setting::Na; "leave its column out with {}", Setting::Ignore],
                        )?
                        .unwrap_or(f64::NAN),
                };
            }
        }
        Ok(matrix)
    }

    /// A copy of these rows, in this order. Panics if one is out of range.
    pub fn select_rows(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut selected = Self::empty(self.header.clone());
        selected.append(self, rows);
        selected
    }

    /// Appends all the rows of `other`.
    pub(crate) fn extend(&mut self, other: &Self) {
        if !other.spelled.is_empty() {
            return self.append(other, 0..other.n_rows());
        }
        // In parallel, since the time goes in first touching the new pages.
        self.slots
            .par_extend(other.slots.par_iter().with_min_len(1 << 13));
        self.lines.extend(&other.lines);
    }

    pub(crate) fn append(&mut self, other: &Self, rows: impl IntoIterator<Item = usize>) {
        for row in rows {
            let start = self.slots.len();
            self.slots.extend_from_slice(other.row(row));
            self.lines.push(other.lines[row]);
            if other.spelled.is_empty() {
                continue;
            }
            for at in start..self.slots.len() {
                if let Some(index) = self.slots[at].spelled_index() {
                    self.slots[at] =
                        self.store_spelled(other.spelling_at(index), other.spelled[index].value);
                }
            }
        }
    }

    /// Makes every cell that holds one of `numbers` missing.
    pub(crate) fn blank(&mut self, numbers: &[f64]) {
        let spelled = self
            .spelled
            .iter_mut()
            .filter_map(|cell| cell.value.as_mut());
        for slot in self.slots.iter_mut().chain(spelled) {
            if slot
                .as_number()
                .is_some_and(|number| numbers.contains(&number))
            {
                *slot = Slot::MISSING;
            }
        }
    }

    /// The memory that the rows take.
    pub(crate) fn bytes(&self) -> usize {
        8 * (self.slots.capacity() + self.lines.capacity())
            + size_of::<Spelled>() * self.spelled.capacity()
            + self.text.capacity()
    }
}
