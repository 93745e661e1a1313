//! Streams the rows of a file of any format.

mod arff;
mod chunks;
mod delimited;
mod fields;
mod libsvm;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod short_number;
mod sniff;
mod stream;
mod text;
mod top;

use std::{fmt, sync::Arc};

use self::{chunks::Chunk, stream::Stream, text::TextRows};
use crate::{
    Error, Format, Frame, Header, Input, Layout, Note, Place, ReadOptions, Result,
    advice::in_flags, number,
};

/// Reads a table once, a batch of rows at a time, in bounded memory.
///
/// Text is parsed on the current rayon pool. From a pipe, rows are handed out as they arrive, once
/// the first four lines have shown the layout.
///
/// ```
/// use ferrelm_table::{Input, ReadOptions, Reader};
///
/// let input = Input::bytes("wind.csv", "day;speed\nMon;3,5\nTue;4,25\n");
/// let mut reader = Reader::open(&input, &ReadOptions::new())?;
/// let speed = reader.header().find("speed")?;
/// let mut speeds = Vec::new();
/// while let Some(frame) = reader.next_frame()? {
///     speeds.extend(frame.numbers(&[speed])?.into_vec());
/// }
/// assert_eq!(speeds, [3.5, 4.25]);
/// # Ok::<(), ferrelm_table::Error>(())
/// ```
pub struct Reader {
    header: Arc<Header>,
    layout: Layout,
    rows: Rows,
    verbatim: Vec<bool>,
    /// Numbers that stand for a missing value.
    marked: Vec<f64>,
    notes: Vec<Note>,
}

enum Rows {
    Text(Box<TextRows>),
    #[cfg(feature = "npy")]
    Npy(npy::Npy),
    #[cfg(feature = "parquet")]
    Parquet(parquet::Parquet),
}

/// The rows of one chunk of text.
struct Parsed {
    frame: Frame,
    /// Rows of nothing but delimiters, which are left out.
    empty_rows: usize,
}

impl Reader {
    /// Reads as far as the header, and finds whatever `options` leave open.
    pub fn open(input: &Input, options: &ReadOptions) -> Result<Self> {
        let stream = Stream::open(input)?;
        let format = match options.format {
            None if options
                .encoding
                .as_ref()
                .is_some_and(|label| label.contains("16")) =>
            {
                stream.binary_format(&input.place()).unwrap_or(None)
            }
            None => stream.binary_format(&input.place())?,
            given => given,
        };
        let mut notes = Vec::new();
        let place = Place::new(input.name(), false);
        let (rows, mut header, layout) = match format {
            #[cfg(feature = "npy")]
            Some(Format::Npy) => {
                let (rows, header) = npy::Npy::open(stream.into_file(input)?, place, options)?;
                let layout = Layout::new(Format::Npy, header.has_names(), options);
                (Rows::Npy(rows), header, layout)
            }
            #[cfg(feature = "parquet")]
            Some(Format::Parquet) => {
                let (rows, header) =
                    parquet::Parquet::open(stream.into_file(input)?, place, options)?;
                (
                    Rows::Parquet(rows),
                    header,
                    Layout::new(Format::Parquet, true, options),
                )
            }
            None | Some(Format::Csv | Format::Arff | Format::Libsvm) => {
                let (rows, header, layout) = TextRows::open(stream, input, options, &mut notes)?;
                (Rows::Text(Box::new(rows)), header, layout)
            }
            #[cfg(not(all(feature = "npy", feature = "parquet")))]
            Some(format) => {
                return Err(place.invalid(
                    "this build does not read the file's format",
                    format!("build with the feature \"{format}\""),
                ));
            }
        };
        header.date_order = options.date_order;
        Ok(Self {
            marked: number::marked(
                options.missing_markers.as_deref().unwrap_or_default(),
                layout.decimal,
            ),
            verbatim: vec![false; header.n_cols()],
            header: Arc::new(header),
            layout,
            rows,
            notes,
        })
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    pub(crate) fn shared_header(&self) -> &Arc<Header> {
        &self.header
    }

    /// How the file is being read.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Keeps the cells of a column as they were typed, for [`Frame::text`]: a key `007` is not `7`.
    ///
    /// Call it before the first batch. Panics if the column is out of range.
    pub fn keep_spelling(&mut self, col: usize) {
        self.verbatim[col] = true;
    }

    /// The next batch, which has at least one row, or `None` at the end.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        let mut frame = match &mut self.rows {
            Rows::Text(rows) => rows.next(&self.header, &self.verbatim),
            #[cfg(feature = "npy")]
            Rows::Npy(rows) => rows.next(&self.header, &self.verbatim),
            #[cfg(feature = "parquet")]
            Rows::Parquet(rows) => rows.next(&self.header, &self.verbatim),
        }?;
        if let Some(frame) = &mut frame
            && !self.marked.is_empty()
        {
            frame.blank(&self.marked);
        }
        Ok(frame)
    }

    /// How much is read, and how much there is if that is known, in bytes or in rows.
    pub fn progress(&self) -> (u64, Option<u64>) {
        match &self.rows {
            Rows::Text(rows) => rows.progress(),
            #[cfg(feature = "npy")]
            Rows::Npy(rows) => rows.progress(),
            #[cfg(feature = "parquet")]
            Rows::Parquet(rows) => rows.progress(),
        }
    }

    /// What the user should know about how the file has been read so far.
    pub fn notes(&self) -> Vec<String> {
        in_flags(&self.typed_notes())
    }

    /// The same with their facts.
    #[doc(hidden)]
    pub fn typed_notes(&self) -> Vec<Note> {
        let mut notes = self.notes.clone();
        match &self.rows {
            Rows::Text(rows) if rows.empty_rows > 0 => notes.push(Note::EmptyRows {
                count: rows.empty_rows,
            }),
            _ => {}
        }
        notes
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("source", &self.header.source())
            .field("layout", &self.layout)
            .finish_non_exhaustive()
    }
}

pub(crate) fn no_rows(place: &Place) -> Error {
    place.invalid(
        "there are no rows of data: the table is empty",
        "check that this is the right file, and that it was saved in full",
    )
}

/// The trimmed lines of a chunk, with their numbers.
fn lines<'a>(
    chunk: &'a Chunk,
    place: &Place,
) -> Result<impl Iterator<Item = (u64, &'a str)> + use<'a>> {
    let lines = chunk.text(place)?.lines().flat_map(|line| line.split('\r'));
    Ok((chunk.first_line..).zip(lines.map(str::trim)))
}

/// An IEEE 754 half-precision number.
#[cfg(any(feature = "npy", feature = "parquet"))]
fn half_float(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023) / 1024.0);
    let size = match exponent {
        0 => fraction * 2_f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1.0 + fraction) * 2_f64.powi(exponent - 15),
    };
    if bits >> 15 == 1 { -size } else { size }
}
