//! Streams the rows of a file of any format.

mod arff;
mod chunks;
mod date_pattern;
mod decode;
mod delimited;
mod fields;
mod jsonl;
mod libsvm;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod requests;
mod short_number;
mod sniff;
mod stream;
mod text;
mod top;
#[cfg(feature = "excel")]
mod workbook;

use std::{fmt, sync::Arc};

pub use self::requests::{Request, Requests};
use self::{chunks::Chunk, stream::Stream, text::TextRows};
use crate::error::no_rows;
use crate::{
    Error, Format, Frame, Header, Input, Layout, Note, Place, ReadOptions, Result, asides::Asides,
    number::Syntax,
};

/// Reads a table once, a batch of rows at a time, in bounded memory.
///
/// Text is parsed on the current rayon pool. From a pipe, rows are handed out as they arrive, once
/// the first four lines have shown the layout, or a model's own header and one row.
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
    pub(crate) verbatim: Vec<bool>,
    pub(crate) ignored: Vec<bool>,
    /// Numbers that stand for a missing value.
    marked: Vec<f64>,
    /// Of a text or a sheet, whose author may have added rows that are not data.
    asides: Option<Asides>,
    notes: Vec<Note>,
    /// Found in the last batch, whose rows before it were handed out first.
    fault: Option<Error>,
}

enum Rows {
    Text(Box<TextRows>),
    #[cfg(feature = "npy")]
    Npy(npy::Npy),
    #[cfg(feature = "parquet")]
    Parquet(Box<parquet::Parquet>),
}

impl Rows {
    fn open(
        input: &Input,
        options: &ReadOptions,
        notes: &mut Vec<Note>,
    ) -> Result<(Self, Header, Layout)> {
        let place = Place::new(input.name(), false);
        #[cfg(feature = "parquet")]
        let of_parquet = |(rows, header)| {
            (
                Self::Parquet(Box::new(rows)),
                header,
                Layout::new(Format::Parquet, true, options),
            )
        };
        #[cfg(feature = "parquet")]
        if let Some(folder) = input.folder() {
            return parquet::Parquet::open_folder(folder, place, options).map(of_parquet);
        }
        let of_text = |(rows, header, layout)| (Self::Text(Box::new(rows)), header, layout);
        let stream = Stream::open(input)?;
        let format = match options.format {
            None => stream.binary_format(&input.place())?,
            given => given,
        };
        match format {
            #[cfg(feature = "npy")]
            Some(Format::Npy) => {
                let (rows, header) = npy::Npy::open(stream.into_file(input)?, place, options)?;
                let layout = Layout::new(Format::Npy, header.has_names(), options);
                Ok((Self::Npy(rows), header, layout))
            }
            #[cfg(feature = "parquet")]
            Some(Format::Parquet) => {
                parquet::Parquet::open(stream.into_file(input)?, place, options).map(of_parquet)
            }
            #[cfg(feature = "excel")]
            Some(Format::Excel) => {
                let sheet = workbook::export(&stream.into_bytes(input)?, place, options, notes)?;
                TextRows::of_sheet(sheet, options, notes).map(of_text)
            }
            None | Some(Format::Csv | Format::Arff | Format::Libsvm | Format::Jsonl) => {
                TextRows::open(stream, input, options, notes).map(of_text)
            }
            #[cfg(not(all(feature = "excel", feature = "npy", feature = "parquet")))]
            Some(format) => Err(place.invalid(
                "this build does not read the file's format",
                format!("build with the feature \"{format}\""),
            )),
        }
    }
}

impl Reader {
    /// Reads as far as the header, and finds whatever `options` leave open.
    pub fn open(input: &Input, options: &ReadOptions) -> Result<Self> {
        let mut notes = Vec::new();
        let (rows, mut header, layout) = Rows::open(input, options, &mut notes)?;
        (header.date_order, header.decimal) = (options.date_order, layout.decimal);
        let (verbatim, ignored) = options.needs(&header);
        Ok(Self {
            marked: Syntax::of(&layout).marked(),
            asides: matches!(layout.format, Format::Csv | Format::Excel)
                .then(|| Asides::knowing(&options.total_levels)),
            verbatim,
            ignored,
            header: Arc::new(header),
            layout,
            rows,
            notes,
            fault: None,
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
        (self.verbatim[col], self.ignored[col]) = (true, false);
    }

    /// Says that a column is not needed, so that a cell of it that cannot be read is missing, and no error.
    pub fn ignore(&mut self, col: usize) {
        self.ignored[col] = true;
    }

    /// The next batch, which has at least one row, or `None` at the end.
    ///
    /// The rows before a bad one are handed out before its error.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        while let Some(frame) = self.next_rows()? {
            let frame = match &mut self.asides {
                Some(asides) => asides.without(frame),
                None => frame,
            };
            if frame.n_rows() > 0 {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }

    fn next_rows(&mut self) -> Result<Option<Frame>> {
        if let Some(fault) = self.fault.take() {
            return Err(fault);
        }
        let mut frame = match &mut self.rows {
            Rows::Text(rows) => rows.next(&self.header, &self.verbatim),
            #[cfg(feature = "npy")]
            Rows::Npy(rows) => rows.next(&self.header, &self.verbatim),
            #[cfg(feature = "parquet")]
            Rows::Parquet(rows) => rows.next(&self.header, &self.verbatim),
        }?;
        if let Rows::Text(rows) = &self.rows
            && let Some(name) = rows.legacy_encoding()
        {
            self.layout.encoding.get_or_insert_with(|| name.into());
        }
        if let Some(frame) = &mut frame {
            let faults = frame
                .faults
                .drain(..)
                .filter(|(col, _)| !self.ignored[*col]);
            let line_of = |fault: &Error| fault.place().and_then(Place::line).unwrap_or(0);
            if let Some((_, fault)) = faults.min_by_key(|(_, fault)| line_of(fault)) {
                match frame.lines.partition_point(|&line| line < line_of(&fault)) {
                    0 => return Err(fault),
                    n_good if n_good == frame.n_rows() => {}
                    n_good => (*frame, self.fault) = (frame.select_rows(0..n_good), Some(fault)),
                }
            }
            if !self.marked.is_empty() {
                frame.blank(&self.marked);
            }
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
    pub fn notes(&self) -> Vec<Note> {
        let mut notes = self.notes.clone();
        notes.extend(self.asides.iter().flat_map(Asides::notes));
        match &self.rows {
            Rows::Text(rows) => notes.extend(rows.notes(&self.header)),
            #[cfg(any(feature = "npy", feature = "parquet"))]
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

/// The trimmed lines of a chunk, with their numbers.
fn lines<'a>(
    chunk: &'a Chunk,
    place: &Place,
) -> Result<impl Iterator<Item = (u64, &'a str)> + use<'a>> {
    let lines = chunk.text(place)?.lines().flat_map(|line| line.split('\r'));
    Ok((chunk.first_line..).zip(lines.map(str::trim)))
}
