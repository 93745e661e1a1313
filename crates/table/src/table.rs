use std::{
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};

use linalg_core::{Observer, Progress};

use crate::error::changed;
use crate::{Error, Frame, Header, Input, Layout, Note, ReadOptions, Reader, Result};

/// Rows that can be read many times: a file, a pipe that has been copied to one, or a [`Frame`].
///
/// A file that fits in the [cache](Table::cache) is parsed only once.
pub struct Table {
    header: Arc<Header>,
    file: Option<Source>,
    /// Every row, once they are all in memory.
    frames: Option<Vec<Frame>>,
    observer: Option<Arc<dyn Observer + Send>>,
    notes: Vec<Note>,
    reading: Duration,
    /// For each row, whether a pass shows it.
    kept_rows: Option<Vec<bool>>,
}

struct Source {
    input: Input,
    options: ReadOptions,
    layout: Layout,
    /// The reader that found the header, until the first pass takes it.
    unread: Option<Reader>,
    spelled: Vec<bool>,
    ignored: Vec<bool>,
    cache_bytes: usize,
}

impl Table {
    /// Opens a file. A pipe is first copied to a temporary file.
    pub fn open(input: &Input, options: &ReadOptions) -> Result<Self> {
        let started = Instant::now();
        let table = Self::open_once(&input.rewindable()?, options)?.cache(256 << 20);
        Ok(Self {
            reading: started.elapsed(),
            ..table
        })
    }

    /// Opens a file for a single pass. Nothing is cached, and a pipe is read as its rows arrive.
    pub fn open_once(input: &Input, options: &ReadOptions) -> Result<Self> {
        let reader = Reader::open(input, options)?;
        Ok(Self {
            header: reader.shared_header().clone(),
            frames: None,
            observer: None,
            kept_rows: None,
            notes: reader.notes(),
            reading: Duration::ZERO,
            file: Some(Source {
                input: input.clone(),
                options: options.clone(),
                layout: reader.layout().clone(),
                spelled: reader.verbatim.clone(),
                ignored: reader.ignored.clone(),
                unread: Some(reader),
                cache_bytes: 0,
            }),
        })
    }

    /// The most bytes of parsed rows to keep between passes. The default is 256 MB.
    pub fn cache(mut self, bytes: usize) -> Self {
        if let Some(file) = &mut self.file {
            file.cache_bytes = bytes;
        }
        self
    }

    /// Reports each pass over a file as the stage `reading`, and lets the observer cancel it.
    pub fn observer(mut self, observer: Arc<dyn Observer + Send>) -> Self {
        self.observer = Some(observer);
        self
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How the file is read; `None` for a frame.
    pub fn layout(&self) -> Option<&Layout> {
        self.file.as_ref().map(|file| &file.layout)
    }

    /// What the user should know about how the file was read.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Reads rows from memory as those of the file with this `layout` were: by its markers of a missing
    /// value, and its decimal mark. A file has [`ReadOptions::like`] for that.
    pub fn read_like(&mut self, layout: Option<&Layout>) {
        if let (None, Some(frames), Some(layout)) = (&self.file, &mut self.frames, layout) {
            frames.iter_mut().for_each(|frame| frame.read_like(layout));
        }
    }

    /// The time spent in reading and parsing so far.
    pub fn time_reading(&self) -> Duration {
        self.reading
    }

    /// Keeps the cells of a column as they were typed, for [`Frame::text`].
    pub fn keep_spelling(&mut self, col: usize) {
        if let Some(file) = &mut self.file
            && col < self.header.n_cols()
            && !file.spelled[col]
        {
            (file.spelled[col], file.ignored[col]) = (true, false);
            self.frames = None;
        }
    }

    /// Says that a column is not needed, so that a cell of it that cannot be read is missing, and no error.
    pub fn ignore(&mut self, col: usize) {
        if let Some(file) = &mut self.file {
            file.ignored[col] = true;
        }
    }

    /// Makes later passes show only the rows whose entry is true, or with `None` all of them again.
    ///
    /// Entries count every row of the table, with a target or not. Rows past the last are left out.
    pub fn keep_rows(&mut self, kept: Option<Vec<bool>>) {
        self.kept_rows = kept;
    }

    /// One pass over the rows, which ends at the first error. A file with no rows is an error.
    pub fn try_for_each<E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(&Frame) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(kept) = self.kept_rows.take() else {
            return self.pass(visit);
        };
        let mut entries = kept.iter();
        let outcome = self.pass(|frame| {
            let marked = (0..frame.n_rows()).zip(&mut entries);
            let rows: Vec<usize> = marked
                .filter(|(_, kept)| **kept)
                .map(|(row, _)| row)
                .collect();
            // In pieces, since the frame may be the whole table.
            rows.chunks(8192)
                .try_for_each(|rows| visit(&frame.select_rows(rows.iter().copied())))
        });
        self.kept_rows = Some(kept);
        outcome
    }

    fn pass<E: From<Error>>(
        &mut self,
        mut visit: impl FnMut(&Frame) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(file) = self.file.as_mut().filter(|_| self.frames.is_none()) else {
            return self.frames.iter().flatten().try_for_each(visit);
        };
        let mut started = Instant::now();
        let mut reader = file.reader(&self.header)?;
        let (mut kept, mut bytes) = (Some(Vec::new()), 0);
        while let Some(frame) = reader.next_frame()? {
            self.reading += started.elapsed();
            let (done, total) = reader.progress();
            if self.observer.as_ref().is_some_and(|observer| {
                observer
                    .progress(Progress::new("reading", done, total))
                    .is_break()
            }) {
                return Err(Error::Cancelled.into());
            }
            visit(&frame)?;
            bytes += frame.bytes();
            match &mut kept {
                Some(frames) if bytes <= file.cache_bytes => frames.push(frame),
                _ => (kept, file.cache_bytes) = (None, 0),
            }
            started = Instant::now();
        }
        if bytes == 0 {
            return Err(crate::error::no_rows(&self.header.place).into());
        }
        // Rows that are all held stay as they were read, even if the file has grown since.
        if kept.is_none() {
            file.input.check_unchanged()?;
        }
        file.layout = reader.layout().clone();
        (self.frames, self.notes) = (kept, reader.notes());
        Ok(())
    }

    /// All rows in one frame.
    pub fn to_frame(&mut self) -> Result<Frame> {
        let mut all = Frame::empty(self.header.clone());
        self.try_for_each(|frame| {
            all.extend(frame);
            Ok::<_, Error>(())
        })?;
        Ok(all)
    }
}

impl Source {
    fn reader(&mut self, header: &Header) -> Result<Reader> {
        let mut reader = match self.unread.take() {
            Some(reader) => reader,
            None if self.input.is_pipe() => {
                return Err(header
                    .place
                    .invalid("a pipe can be read only once", "open it with Table::open"));
            }
            None => {
                self.input.check_unchanged()?;
                Reader::open(&self.input, &self.options)?
            }
        };
        if reader.header().names() != header.names() {
            return Err(changed(&header.place));
        }
        (reader.verbatim, reader.ignored) = (self.spelled.clone(), self.ignored.clone());
        Ok(reader)
    }
}

impl From<Frame> for Table {
    fn from(frame: Frame) -> Self {
        Self {
            header: frame.shared_header().clone(),
            file: None,
            frames: Some(vec![frame]),
            observer: None,
            notes: Vec::new(),
            kept_rows: None,
            reading: Duration::ZERO,
        }
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("source", &self.header.source())
            .field("layout", &self.layout())
            .finish_non_exhaustive()
    }
}
