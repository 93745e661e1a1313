use std::{borrow::Cow, ops::Range, sync::Arc};

use linalg_core::Matrix;
use rayon::prelude::*;

use crate::Cell;
use crate::{
    Error, Header, Layout, Place, Result, advice,
    advice::{Advice, Setting},
    number::{self, Syntax},
};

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
    const TEXT: Self = Self(0x7ff9 << 48);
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
    /// The number, [`Slot::MISSING`] or [`Slot::TEXT`].
    value: Slot,
    /// False for a number that is kept only because its spelling says more than its value.
    is_shown: bool,
}

/// Which cells a sparse frame holds. The rest are zero.
#[derive(Clone, Debug, Default)]
struct Held {
    /// The column of each slot, ascending within a row.
    cols: Vec<u32>,
    ends: Vec<usize>,
}

impl Held {
    #[inline]
    fn range(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]
    }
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
    held: Option<Held>,
    /// The first cell of each column that could not be read. It matters unless the column is ignored.
    pub(crate) faults: Vec<(usize, Error)>,
}

impl Frame {
    pub(crate) fn empty(header: Arc<Header>) -> Self {
        Self {
            held: header.is_sparse.then(Held::default),
            faults: Vec::new(),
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
            Cell::Missing if !verbatim => return Slot::MISSING,
            Cell::Number(number) if !verbatim && !number::says_more(text) => {
                return Slot::number(number);
            }
            Cell::Missing => Slot::MISSING,
            Cell::Number(number) => Slot::number(number),
            Cell::Text(_) => return self.store_spelled(text, Slot::TEXT, true),
        };
        self.store_spelled(text, value, verbatim)
    }

    /// The slot for a binary number. An infinity is the text that a CSV file has for it.
    #[inline]
    pub(crate) fn store_float(&mut self, number: f64) -> Slot {
        if number.is_finite() {
            Slot::number(number)
        } else if number.is_nan() {
            Slot::MISSING
        } else {
            self.store_spelled(&number.to_string(), Slot::TEXT, true)
        }
    }

    /// The slot for a binary integer, whose digits are kept if a double may lose some.
    #[cfg(any(feature = "npy", feature = "parquet"))]
    #[inline]
    pub(crate) fn store_whole(&mut self, whole: i128, verbatim: bool) -> Slot {
        if verbatim || whole.unsigned_abs() >= 10_u128.pow(15) {
            self.store(Cell::Number(whole as f64), &whole.to_string(), verbatim)
        } else {
            Slot::number(whole as i64 as f64)
        }
    }

    /// The slot for a cell that could not be read.
    pub(crate) fn store_fault(
        &mut self,
        row: usize,
        col: usize,
        fault: impl FnOnce(Place) -> Error,
    ) -> Slot {
        if self.faults.iter().all(|(known, _)| *known != col) {
            self.faults.push((col, fault(self.place(row, col))));
        }
        Slot::MISSING
    }

    /// Forgets a row that was begun, and whose cells were never all added.
    pub(crate) fn drop_partial_row(&mut self) {
        let n_rows = self
            .held
            .as_ref()
            .map_or(self.slots.len() / self.n_cols(), |held| held.ends.len());
        if self.held.is_none() {
            self.slots.truncate(n_rows * self.n_cols());
        }
        self.lines.truncate(n_rows);
    }

    /// Adds a row in which every cell is missing to a frame that is not sparse.
    pub(crate) fn push_empty_row(&mut self, line: u64) {
        self.lines.push(line);
        self.slots
            .resize(self.lines.len() * self.n_cols(), Slot::MISSING);
    }

    /// Adds the cells of a row that are not zero, whose columns must ascend, and empties `entries`.
    pub(crate) fn push_entries(&mut self, entries: &mut Vec<(u32, Slot)>) {
        let (start, n_cols) = (self.slots.len(), self.n_cols());
        let Some(held) = &mut self.held else {
            self.slots.resize(start + n_cols, Slot::ZERO);
            for (col, slot) in entries.drain(..) {
                self.slots[start + col as usize] = slot;
            }
            return;
        };
        entries.retain(|(_, slot)| slot.0 != Slot::ZERO.0);
        held.cols.extend(entries.iter().map(|entry| entry.0));
        held.ends.push(held.cols.len());
        self.slots.extend(entries.drain(..).map(|entry| entry.1));
    }

    fn store_spelled(&mut self, text: &str, value: Slot, is_shown: bool) -> Slot {
        self.text.push_str(text);
        self.spelled.push(Spelled {
            end: self.text.len(),
            value,
            is_shown,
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

    /// The slots that a row holds and, unless that is all of them, their columns.
    #[inline]
    pub(crate) fn row(&self, row: usize) -> (&[Slot], Option<&[u32]>) {
        match &self.held {
            None => (&self.slots[row * self.n_cols()..][..self.n_cols()], None),
            Some(held) => (
                &self.slots[held.range(row)],
                Some(&held.cols[held.range(row)]),
            ),
        }
    }

    #[inline]
    pub(crate) fn slot(&self, row: usize, col: usize) -> Slot {
        match self.row(row) {
            (slots, None) => slots[col],
            (slots, Some(cols)) => {
                assert!(col < self.n_cols(), "the column is out of range");
                cols.binary_search(&(col as u32))
                    .map_or(Slot::ZERO, |at| slots[at])
            }
        }
    }

    #[inline]
    pub(crate) fn value(&self, slot: Slot) -> Cell<'_> {
        if let Some(number) = slot.as_number() {
            return Cell::Number(number);
        }
        match slot.spelled_index() {
            None => Cell::Missing,
            Some(index) => match self.spelled[index].value {
                Slot(bits) if bits == Slot::TEXT.0 => Cell::Text(self.spelling_at(index)),
                value => value.as_number().into(),
            },
        }
    }

    /// One cell. Panics if it is out of range.
    #[inline]
    pub fn cell(&self, row: usize, col: usize) -> Cell<'_> {
        self.value(self.slot(row, col))
    }

    /// One cell as text. Panics if it is out of range.
    ///
    /// A number is spelled as it was typed if [`Reader::keep_spelling`](crate::Reader::keep_spelling)
    /// was called for its column, and otherwise in its shortest form.
    pub fn text(&self, row: usize, col: usize) -> Cow<'_, str> {
        let slot = self.slot(row, col);
        match (slot.spelled_index(), self.value(slot)) {
            (Some(index), _)
                if self.spelled[index].is_shown
                    || number::is_long_code(self.spelling_at(index).as_bytes()) =>
            {
                self.spelling_at(index).into()
            }
            (_, Cell::Number(number)) => number::spell(number, &mut zmij::Buffer::new())
                .to_owned()
                .into(),
            _ => "".into(),
        }
    }

    /// The cell as it was typed, if that is kept.
    #[inline]
    pub(crate) fn spelling(&self, slot: Slot) -> Option<&str> {
        slot.spelled_index().map(|index| self.spelling_at(index))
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
            for (out, &col) in matrix.row_mut(row).iter_mut().zip(cols) {
                *out = match self.slot(row, col).as_number() {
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
        if !other.spelled.is_empty() || other.held.is_some() {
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
            let (slots, cols) = other.row(row);
            self.slots.extend_from_slice(slots);
            if let (Some(held), Some(cols)) = (&mut self.held, cols) {
                held.cols.extend(cols);
                held.ends.push(held.cols.len());
            }
            self.lines.push(other.lines[row]);
            if other.spelled.is_empty() {
                continue;
            }
            for at in start..self.slots.len() {
                if let Some(index) = self.slots[at].spelled_index() {
                    let Spelled {
                        value, is_shown, ..
                    } = other.spelled[index];
                    self.slots[at] = self.store_spelled(other.spelling_at(index), value, is_shown);
                }
            }
        }
    }

    /// Makes every cell that holds one of `numbers` missing.
    pub(crate) fn blank(&mut self, numbers: &[f64]) {
        let spelled = self.spelled.iter_mut().map(|cell| &mut cell.value);
        for slot in self.slots.iter_mut().chain(spelled) {
            if slot
                .as_number()
                .is_some_and(|number| numbers.contains(&number))
            {
                *slot = Slot::MISSING;
            }
        }
    }

    /// Reads the cells of a frame from memory as those of the file with this `layout` were read.
    pub(crate) fn read_like(&mut self, layout: &Layout) {
        let syntax = Syntax::of(layout);
        for index in 0..self.spelled.len() {
            let text = self.spelling_at(index).trim();
            self.spelled[index].value = match (self.spelled[index].value, syntax.string(text)) {
                (_, Cell::Missing) if syntax.missing_markers.is_some() => Slot::MISSING,
                (Slot(bits), Cell::Number(number)) if bits == Slot::TEXT.0 => Slot::number(number),
                (value, _) => value,
            };
        }
        let marked = syntax.marked();
        if !marked.is_empty() {
            self.blank(&marked);
        }
    }

    /// The memory that the rows take.
    pub(crate) fn bytes(&self) -> usize {
        8 * (self.slots.capacity() + self.lines.capacity())
            + size_of::<Spelled>() * self.spelled.capacity()
            + self.text.capacity()
            + self.held.as_ref().map_or(0, |held| {
                4 * held.cols.capacity() + 8 * held.ends.capacity()
            })
    }
}
