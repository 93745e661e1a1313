use std::collections::VecDeque;

use csvd::{CrossSvd, CrossSvdParams};
use ferrelm_table::{Input, ReadOptions, Reader};
use linalg_core::{Matrix, Progress};

use super::columns::{Columns, choose, numbers};
use super::keys::Keys;
use super::model::Habits;
use super::{Missing, Pairing, SvdModel, explain, unsuitable};
use crate::{Error, Result};

/// The paired rows of two tables, or of two sets of columns of one, read once as a stream.
#[derive(Debug)]
pub struct Pairs {
    /// One for each table.
    readers: Vec<Reader>,
    cols: [Vec<usize>; 2],
    columns: [Columns; 2],
    habits: Habits,
    keys: Option<Keys>,
    /// Cells that are read and not yet paired. The side that leads keeps `|lag|` rows more here.
    queues: [VecDeque<f64>; 2],
    /// Rows at the start of each side that the lag leaves without a partner, and that are still to come.
    unpaired: [usize; 2],
    read: [u64; 2],
    dropped: u64,
    notes: Vec<String>,
}

impl Pairs {
    /// Opens two tables, or one that holds both sides.
    pub fn open(
        x: &Input,
        y: Option<&Input>,
        options: &ReadOptions,
        pairing: &Pairing,
    ) -> Result<Self> {
        let readers = [Some(x), y]
            .into_iter()
            .flatten()
            .map(|input| Reader::open(input, options))
            .collect::<Result<Vec<_>, _>>()?;
        let (sides, mut notes) = ([&readers[0], &readers[readers.len() - 1]], Vec::new());
        let cols = choose(sides.map(Reader::header), y.is_none(), pairing, &mut notes)?;
        let columns = [0, 1].map(|side| Columns::of(sides[side], &cols[side]));
        let habits = Habits {
            key: pairing.key.clone(),
            lag: pairing.lag.unwrap_or(0),
            missing: pairing.missing.unwrap_or_default(),
            waiting: Vec::new(),
        };
        Ok(Self {
            notes,
            ..Self::new(readers, cols, columns, habits)?
        })
    }

    /// Opens more rows of the streams that `model` has seen. Its columns are found by name, its lag
    /// carries on from its last rows, and its key and rule for missing cells are the defaults.
    pub fn resume(
        model: &SvdModel,
        x: &Input,
        y: Option<&Input>,
        options: &ReadOptions,
        pairing: &Pairing,
    ) -> Result<Self> {
        let (columns, mut habits) = (model.columns.clone(), model.habits.clone());
        let open = |(input, columns): (&Input, &Columns)| {
            Reader::open(input, &columns.read_options(options))
        };
        let readers = [Some(x), y]
            .into_iter()
            .flatten()
            .zip(&columns)
            .map(open)
            .collect::<Result<Vec<_>, _>>()?;
        if pairing.lag.is_some_and(|lag| lag != habits.lag) {
            return Err(Error::Options(format!(
                "the model has a lag of {}, which cannot change on resuming",
                habits.lag
            )));
        }
        habits.key = pairing.key.clone().or(habits.key.filter(|_| y.is_some()));
        habits.missing = pairing.missing.unwrap_or(habits.missing);
        let headers = [readers[0].header(), readers[readers.len() - 1].header()];
        let cols = [columns[0].find(headers[0])?, columns[1].find(headers[1])?];
        for side in 0..2 {
            if let Some(given) = &pairing.columns[side]
                && !headers[side].find_all(given).map(|given| {
                    cols[side].iter().all(|col| given.contains(col))
                        && (given.len() == cols[side].len() || !pairing.ignore.is_empty())
                })?
            {
                return Err(Error::Options("--x and --y must name the model's own columns; on resuming they can be left out".into()));
            }
        }
        Self::new(readers, cols, columns, habits)
    }

    fn new(
        mut readers: Vec<Reader>,
        cols: [Vec<usize>; 2],
        columns: [Columns; 2],
        habits: Habits,
    ) -> Result<Self> {
        let keys = match (&habits.key, &mut readers[..]) {
            (Some(key), [x, y]) => Some(Keys::new(x, y, key, habits.missing)?),
            (Some(_), _) => {
                return Err(Error::Options(
                    "--key pairs the rows of two tables, but there is only one".into(),
                ));
            }
            (None, _) => None,
        };
        let (mut queues, mut unpaired) = ([VecDeque::new(), VecDeque::new()], [0; 2]);
        let (leader, lag) = habits.leader();
        queues[leader].extend(&habits.waiting);
        unpaired[1 - leader] = if habits.waiting.is_empty() { lag } else { 0 };
        Ok(Self {
            readers,
            cols,
            columns,
            habits,
            keys,
            queues,
            unpaired,
            read: [0; 2],
            dropped: 0,
            notes: Vec::new(),
        })
    }

    /// The model of all the rows. To see results on the way, use [`start`](Self::start),
    /// [`next_batch`](Self::next_batch) and [`model`](Self::model) in its place.
    pub fn fit(&mut self, params: CrossSvdParams) -> Result<SvdModel> {
        let mut state = self.start(params)?;
        while let Some((x, y)) = self.next_batch(usize::MAX)? {
            state.update(&x, &y).map_err(explain)?;
        }
        self.model(state)
    }

    /// An empty state for these columns.
    pub fn start(&self, params: CrossSvdParams) -> Result<CrossSvd> {
        params
            .start(self.cols[0].len(), self.cols[1].len())
            .map_err(explain)
    }

    /// The model of a state that has taken every batch so far.
    pub fn model(&self, state: CrossSvd) -> Result<SvdModel> {
        let (leader, lag) = self.habits.leader();
        let waiting = self.queues[leader]
            .iter()
            .take(lag.saturating_mul(self.cols[leader].len()))
            .copied()
            .collect();
        SvdModel::assemble(
            state,
            self.columns.clone(),
            Habits {
                waiting,
                ..self.habits.clone()
            },
        )
    }

    /// The next rows of x and y, at most `most` of them, or `None` at the end. It waits only for the
    /// rows that it needs, and may have none left after dropping.
    pub fn next_batch(&mut self, most: usize) -> Result<Option<(Matrix, Matrix)>> {
        let widths = self.cols.each_ref().map(Vec::len);
        let wanted = ((1 << 20) / (widths[0] + widths[1]))
            .clamp(64, 8192)
            .min(most.max(1));
        let (leader, lag) = self.habits.leader();
        let mut rows = wanted;
        for (side, width) in widths.into_iter().enumerate() {
            let extra = if side == leader { lag } else { 0 };
            while self.queues[side].len() / width < wanted + extra && self.read_frame(side)? {}
            rows = rows.min((self.queues[side].len() / width).saturating_sub(extra));
        }
        if rows == 0 {
            self.check_lengths()?;
            return Ok(None);
        }
        let mut take = |side: usize| {
            Matrix::from_vec(
                self.queues[side].drain(..rows * widths[side]).collect(),
                rows,
                widths[side],
            )
        };
        let (x, y) = (take(0)?, take(1)?);
        if self.habits.missing == Missing::Error && self.habits.waiting.is_empty() {
            return Ok(Some((x, y)));
        }
        let whole: Vec<usize> = (0..rows)
            .filter(|&i| !x.row(i).iter().chain(y.row(i)).any(|v| v.is_nan()))
            .collect();
        self.dropped += (rows - whole.len()) as u64;
        Ok(Some((
            x.view().select_rows(&whole),
            y.view().select_rows(&whole),
        )))
    }

    /// Reads on in the table that feeds `side`. False at its end.
    fn read_frame(&mut self, side: usize) -> Result<bool> {
        let together = self.readers.len() == 1 || self.keys.is_some();
        let Some(frame) = self.readers[if together { 0 } else { side }].next_frame()? else {
            return Ok(false);
        };
        let missing = self.habits.missing;
        let parts: Vec<(usize, Matrix)> = match &mut self.keys {
            Some(keys) => keys
                .join(&frame, &self.cols, missing)?
                .into_iter()
                .enumerate()
                .collect(),
            None => (0..2)
                .filter(|&part| together || part == side)
                .map(|part| Ok((part, numbers(&frame, &self.cols[part], missing)?)))
                .collect::<Result<_>>()?,
        };
        for (side, rows) in parts {
            let skipped = self.unpaired[side].min(rows.n_rows());
            self.unpaired[side] -= skipped;
            self.read[side] += rows.n_rows() as u64;
            self.queues[side].extend(&rows.as_slice()[skipped * rows.n_cols()..]);
        }
        Ok(true)
    }

    /// One side has ended, and the other has been read past that row if it goes on.
    fn check_lengths(&mut self) -> Result<()> {
        if self.read[0] == self.read[1] {
            return Ok(());
        }
        let long = usize::from(self.read[1] > self.read[0]);
        // A pipe may never end, so only a file is counted.
        let countable = self.readers[long].progress().1.is_some();
        while countable && let Some(frame) = self.readers[long].next_frame()? {
            self.read[long] += frame.n_rows() as u64;
        }
        let told = |side: usize| {
            let bound = if side == long && !countable {
                "at least "
            } else {
                ""
            };
            format!(
                "{} has {bound}{} rows",
                self.readers[side].header().source(),
                self.read[side]
            )
        };
        Err(unsuitable(
            format!("the tables differ in length: {} and {}", told(0), told(1)),
            "give tables of equal length, or pair their rows with --key COL",
        ))
    }

    /// The pairs that were left out for a missing cell.
    pub fn n_dropped(&self) -> u64 {
        self.dropped
    }

    /// The rows of x and of y whose key has found no partner.
    pub fn n_unmatched(&self) -> [u64; 2] {
        self.keys.as_ref().map_or([0; 2], |keys| keys.unmatched)
    }

    /// How much of x is read.
    pub fn progress(&self) -> Progress {
        let (done, total) = self.readers[0].progress();
        Progress::new("reading", done, total)
    }

    /// What the user should know about how the tables were read.
    pub fn notes(&self) -> Vec<String> {
        let of_reader = |reader: &Reader| {
            reader
                .notes()
                .into_iter()
                .map(|note| format!("{}: {note}", reader.header().source()))
                .collect::<Vec<_>>()
        };
        self.readers
            .iter()
            .flat_map(of_reader)
            .chain(self.notes.iter().cloned())
            .collect()
    }
}
