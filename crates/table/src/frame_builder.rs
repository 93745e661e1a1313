use std::sync::Arc;

use linalg_core::MatrixView;

use crate::{Cell, Frame, Header, Place, Result, frame::Slot, header::Declared, number::Syntax};

/// Builds a [`Frame`] from columns in memory.
///
/// ```
/// let frame = ferrelm_table::Frame::builder()
///     .numbers("age", [31.0, f64::NAN])
///     .texts("city", [Some("Oslo"), None])
///     .build()?;
/// assert_eq!(frame.n_rows(), 2);
/// # Ok::<(), ferrelm_table::Error>(())
/// ```
#[derive(Debug, Default)]
#[must_use]
pub struct FrameBuilder {
    names: Vec<String>,
    columns: Vec<Values>,
}

#[derive(Debug)]
enum Values {
    Numbers(Vec<f64>),
    Texts(Vec<Option<String>>, Declared),
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Texts(texts, _) => texts.len(),
        }
    }
}

impl FrameBuilder {
    /// Adds a column of numbers, in which NaN is missing.
    pub fn numbers(self, name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        self.with(name, Values::Numbers(values.into_iter().collect()))
    }

    /// Adds a column of text, read as the cells of a file are: it may hold numbers, dates and `NA`.
    pub fn texts(
        self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = Option<impl Into<String>>>,
    ) -> Self {
        self.with(
            name,
            Values::Texts(
                values
                    .into_iter()
                    .map(|text| text.map(Into::into))
                    .collect(),
                Declared::Nothing,
            ),
        )
    }

    /// Adds a column of categories or labels. Only `None` is missing.
    pub fn categories(
        self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = Option<impl Into<String>>>,
    ) -> Self {
        self.with(
            name,
            Values::Texts(
                values
                    .into_iter()
                    .map(|text| text.map(Into::into))
                    .collect(),
                Declared::Category,
            ),
        )
    }

    fn with(mut self, name: impl Into<String>, values: Values) -> Self {
        self.names.push(name.into());
        self.columns.push(values);
        self
    }

    /// The frame. Columns of unequal length and infinities are errors.
    pub fn build(self) -> Result<Frame> {
        let mut header = Header::new(in_memory(), self.names)?;
        let n_rows = self.columns[0].len();
        for (col, values) in self.columns.iter().enumerate() {
            if values.len() != n_rows {
                let cause = format!(
                    "it has {} values, and the first column has {n_rows}",
                    values.len()
                );
                return Err(header
                    .place
                    .in_column(&header.names()[col])
                    .invalid(cause, "give columns of one length"));
            }
            if let Values::Texts(_, declared) = values {
                header.declared[col] = *declared;
            }
        }
        let syntax = Syntax::default();
        let mut frame = Frame::empty(Arc::new(header));
        frame.slots.reserve_exact(n_rows * self.columns.len());
        for row in 0..n_rows {
            frame.lines.push(row as u64 + 1);
            for (col, values) in self.columns.iter().enumerate() {
                let slot = match values {
                    Values::Numbers(numbers) => frame.checked(numbers[row], row, col)?,
                    Values::Texts(texts, declared) => match &texts[row] {
                        None => Slot::MISSING,
                        Some(text) => match (syntax.cell(text.trim()), declared) {
                            (Cell::Missing, Declared::Category) => {
                                frame.store(Cell::Text(text), text, true)
                            }
                            (cell, Declared::Category) => frame.store(cell, text, true),
                            (cell, Declared::Nothing) => frame.store(cell, text.trim(), true),
                        },
                    },
                };
                frame.slots.push(slot);
            }
        }
        Ok(frame)
    }
}

fn in_memory() -> Place {
    Place::new("the data", false)
}

impl Frame {
    /// Starts a frame from columns in memory.
    pub fn builder() -> FrameBuilder {
        FrameBuilder::default()
    }

    /// A frame of numbers with no names, in which NaN is missing. An infinity is an error.
    pub fn from_matrix<'a>(matrix: impl Into<MatrixView<'a>>) -> Result<Self> {
        let matrix = matrix.into();
        let mut frame = Self::empty(Arc::new(Header::unnamed(in_memory(), matrix.n_cols())?));
        frame.slots.reserve_exact(matrix.n_rows() * matrix.n_cols());
        for row in 0..matrix.n_rows() {
            frame.lines.push(row as u64 + 1);
            for (col, number) in matrix.row(row).enumerate() {
                frame.slots.push(frame.checked(number, row, col)?);
            }
        }
        Ok(frame)
    }

    /// The slot for a binary number in a row whose line is already recorded.
    #[inline]
    pub(crate) fn checked(&self, number: f64, row: usize, col: usize) -> Result<Slot> {
        if number.is_finite() {
            Ok(Slot::number(number))
        } else if number.is_nan() {
            Ok(Slot::MISSING)
        } else {
            Err(self.place(row, col).invalid(
                format!("{number} is not a finite number"),
                "correct the value, or make it NaN",
            ))
        }
    }
}
