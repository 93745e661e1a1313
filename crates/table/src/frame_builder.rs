use std::sync::Arc;

use crate::{
    Cell, Frame, Header, Place, Result, frame::Slot, header::Declared, limits, number::Syntax,
};
use linalg_core::AsMatrix;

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
    orders: foldhash::HashMap<usize, Vec<String>>,
}

#[derive(Debug)]
enum Values {
    Numbers(Vec<f64>, Declared),
    Texts(Vec<Option<String>>, Declared),
    /// Several columns, as compressed sparse rows.
    Sparse {
        n_cols: usize,
        starts: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f64>,
    },
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers, _) => numbers.len(),
            Self::Texts(texts, _) => texts.len(),
            Self::Sparse { starts, .. } => starts.len().saturating_sub(1),
        }
    }

    fn n_cols(&self) -> usize {
        match self {
            Self::Sparse { n_cols, .. } => *n_cols,
            _ => 1,
        }
    }

    /// Adds the cells that these columns, which start at `first`, have in the last row of `frame`.
    #[inline]
    fn add_cells(
        &self,
        frame: &mut Frame,
        first: usize,
        entries: &mut Vec<(u32, Slot)>,
    ) -> Result<()> {
        let row = frame.n_rows() - 1;
        let slot = match self {
            Self::Numbers(numbers, _) => frame.store_float(numbers[row]),
            Self::Texts(texts, declared) => texts[row]
                .as_deref()
                .map_or(Slot::MISSING, |text| store_text(frame, text, *declared)),
            Self::Sparse {
                n_cols,
                starts,
                indices,
                values,
            } => {
                let range = starts[row]..starts[row + 1];
                let cells =
                    indices
                        .get(range.clone())
                        .zip(values.get(range))
                        .filter(|(indices, _)| {
                            indices.is_sorted_by(|a, b| a < b)
                                && indices.last().is_none_or(|&last| (last as usize) < *n_cols)
                        });
                let (indices, values) = cells.ok_or_else(|| {
                    in_memory().at_line(row as u64 + 1).invalid(
                        "the sparse row is out of range, or its indices do not ascend",
                        "sort the indices, and sum those that are repeated",
                    )
                })?;
                for (&index, &value) in indices.iter().zip(values) {
                    let col = first + index as usize;
                    entries.push((col as u32, frame.store_float(value)));
                }
                return Ok(());
            }
        };
        entries.push((first as u32, slot));
        Ok(())
    }
}

fn store_text(frame: &mut Frame, text: &str, declared: Declared) -> Slot {
    let (syntax, trimmed) = (Syntax::default(), text.trim());
    match (declared, syntax.cell(trimmed)) {
        (Declared::Category, Cell::Missing) => frame.store(Cell::Text(text), text, true),
        (Declared::Category, cell) => frame.store(cell, text, true),
        (Declared::Strings, Cell::Missing) => frame.store(syntax.string(trimmed), trimmed, true),
        (_, cell) => frame.store(cell, trimmed, true),
    }
}

fn owned(values: impl IntoIterator<Item = Option<impl Into<String>>>) -> Vec<Option<String>> {
    values
        .into_iter()
        .map(|text| text.map(Into::into))
        .collect()
}

impl FrameBuilder {
    /// Adds a column of numbers, in which NaN is missing.
    pub fn numbers(self, name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        self.with(
            name,
            Values::Numbers(values.into_iter().collect(), Declared::Nothing),
        )
    }

    /// Adds a column of text, read as the cells of a file are: it may hold numbers, dates and `NA`.
    pub fn texts(
        self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = Option<impl Into<String>>>,
    ) -> Self {
        self.with(name, Values::Texts(owned(values), Declared::Nothing))
    }

    /// Adds a column of categories or labels. Only `None` is missing.
    pub fn categories(
        self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = Option<impl Into<String>>>,
    ) -> Self {
        self.with(name, Values::Texts(owned(values), Declared::Category))
    }

    /// Adds a column of categories whose `levels` are in order, such as grades.
    pub fn ordered(
        mut self,
        name: impl Into<String>,
        levels: impl IntoIterator<Item = impl Into<String>>,
        values: impl IntoIterator<Item = Option<impl Into<String>>>,
    ) -> Self {
        let levels = levels.into_iter().map(Into::into).collect();
        self.orders.insert(self.names.len(), levels);
        self.categories(name, values)
    }

    /// Adds a column of strings, read as Parquet's are: they may hold numbers and dates, but `NA` is a word.
    pub fn strings(
        self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = Option<impl Into<String>>>,
    ) -> Self {
        self.with(name, Values::Texts(owned(values), Declared::Strings))
    }

    /// Adds a column of booleans, as the words that a file has for them.
    pub fn booleans(
        self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = Option<bool>>,
    ) -> Self {
        self.texts(
            name,
            values
                .into_iter()
                .map(|truth| truth.map(|truth| truth.to_string())),
        )
    }

    /// Adds a column of durations in seconds, in which NaN is missing.
    pub fn durations(
        self,
        name: impl Into<String>,
        seconds: impl IntoIterator<Item = f64>,
    ) -> Self {
        self.with(
            name,
            Values::Numbers(seconds.into_iter().collect(), Declared::Durations),
        )
    }

    /// Adds `n_cols` columns with no names, as compressed sparse rows whose indices ascend in each row.
    pub fn sparse(
        mut self,
        n_cols: usize,
        starts: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f64>,
    ) -> Self {
        self.names
            .resize(self.names.len() + n_cols.min(limits::INPUTS), String::new());
        self.columns.push(Values::Sparse {
            n_cols,
            starts,
            indices,
            values,
        });
        self
    }

    fn with(mut self, name: impl Into<String>, values: Values) -> Self {
        self.names.push(name.into());
        self.columns.push(values);
        self
    }

    /// The frame. Columns of unequal length are an error.
    pub fn build(self) -> Result<Frame> {
        // As in LIBSVM, the limit is on the sparse columns, and a target may come beside them.
        let sparse = self
            .columns
            .iter()
            .filter(|values| matches!(values, Values::Sparse { .. }));
        let n_sparse = sparse.map(Values::n_cols).reduce(usize::saturating_add);
        Header::check_width(&in_memory(), n_sparse.unwrap_or(self.names.len()))?;
        let mut header = Header::of_any_width(in_memory(), self.names);
        (header.is_sparse, header.orders) = (n_sparse.is_some(), self.orders);
        let (n_rows, mut firsts, mut col) = (self.columns[0].len(), Vec::new(), 0);
        for values in &self.columns {
            if values.len() != n_rows {
                let cause = format!(
                    "it has {} values, and the first column has {n_rows}",
                    values.len()
                );
                let name = header.names().get(col).map_or("", String::as_str);
                return Err(header
                    .place
                    .in_column(name)
                    .invalid(cause, "give columns of one length"));
            }
            if let Values::Numbers(_, declared) | Values::Texts(_, declared) = values {
                header.declared[col] = *declared;
            }
            firsts.push(col);
            col += values.n_cols();
        }
        let (mut frame, mut entries) = (Frame::empty(Arc::new(header)), Vec::new());
        if n_sparse.is_none() {
            frame.slots.reserve_exact(n_rows * col);
        }
        for row in 0..n_rows {
            frame.lines.push(row as u64 + 1);
            for (values, &first) in self.columns.iter().zip(&firsts) {
                values.add_cells(&mut frame, first, &mut entries)?;
            }
            frame.push_entries(&mut entries);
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

    /// A frame of numbers with no names, in which NaN is missing.
    pub fn from_matrix(matrix: impl AsMatrix) -> Result<Self> {
        let matrix = matrix.as_matrix().map_err(|error| {
            in_memory().invalid(error.to_string(), "give each row as many numbers")
        })?;
        let matrix = matrix.view();
        let mut frame = Self::empty(Arc::new(Header::unnamed(in_memory(), matrix.n_cols())?));
        frame.slots.reserve_exact(matrix.n_rows() * matrix.n_cols());
        for row in 0..matrix.n_rows() {
            frame.lines.push(row as u64 + 1);
            for number in matrix.row(row) {
                let slot = frame.store_float(number);
                frame.slots.push(slot);
            }
        }
        Ok(frame)
    }
}
