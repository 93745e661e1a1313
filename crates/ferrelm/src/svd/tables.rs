//! The rows of one table or two, read into a queue for each side.

use std::collections::VecDeque;

use ferrelm_table::advice::Setting;
use ferrelm_table::advice::quoted;
use ferrelm_table::{Cell, Frame, Reader, advice};

use super::cells::{Empty, read_row};
use super::keys::Keys;
use super::{Missing, Note, unsuitable};
use crate::{Error, Result};

/// The rows of one side that are read and not yet paired.
#[derive(Debug)]
pub(super) struct Queue {
    pub(super) cols: Vec<usize>,
    pub(super) empty: Empty,
    pub(super) cells: VecDeque<f64>,
    /// The columns that name the rows of both sides, and their values that are not yet compared with the other's.
    twins: Vec<(usize, VecDeque<f64>)>,
    read: u64,
    scratch: Vec<f64>,
}

impl Queue {
    pub(super) fn new(cols: Vec<usize>, empty: Empty) -> Self {
        let scratch = vec![0.0; cols.len()];
        Self {
            cols,
            empty,
            cells: VecDeque::new(),
            twins: Vec::new(),
            read: 0,
            scratch,
        }
    }

    pub(super) fn n_rows(&self) -> usize {
        self.cells.len() / self.cols.len()
    }

    /// From now on, compares this column with the next that the other side is told to.
    pub(super) fn watch(&mut self, place: usize) {
        let values = self.cells.iter().skip(place).step_by(self.cols.len());
        self.twins
            .push((self.cols[place], values.copied().collect()));
    }

    /// Takes one column out of the side.
    pub(super) fn remove(&mut self, place: usize) {
        let mut places = (0..self.cols.len()).cycle();
        self.cells.retain(|_| places.next() != Some(place));
        self.cols.remove(place);
        self.scratch.pop();
        self.empty.remove(place);
    }

    /// Adds a row, or a row of missing cells in place of one.
    fn push(&mut self, row: Option<(&Frame, usize)>, missing: Missing) -> Result<()> {
        match row {
            Some(row) => {
                read_row(row.0, row.1, &self.cols, &mut self.scratch)?;
                self.empty.check(row, &self.cols, &self.scratch, missing)?;
                for (col, values) in &mut self.twins {
                    values.push_back(match row.0.cell(row.1, *col) {
                        Cell::Number(value) => value,
                        _ => f64::NAN,
                    });
                }
            }
            None => self.scratch.fill(f64::NAN),
        }
        self.read += 1;
        self.cells.extend(&self.scratch);
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct Tables {
    /// One for each table.
    pub(super) readers: Vec<Reader>,
    pub(super) queues: [Queue; 2],
    pub(super) keys: Option<Keys>,
    missing: Missing,
    /// The column of x's table that names the rows, and the names that are read and not yet used.
    pub(super) label: Option<usize>,
    pub(super) labels: VecDeque<String>,
    /// What stopped each table. It is told when the rows before it are used up.
    faults: [Option<Error>; 2],
    pub(super) notes: Vec<Note>,
}

impl Tables {
    pub(super) fn new(
        mut readers: Vec<Reader>,
        queues: [Queue; 2],
        key: Option<&String>,
        label: Option<usize>,
        missing: Missing,
    ) -> Result<Self> {
        label
            .into_iter()
            .for_each(|col| readers[0].keep_spelling(col));
        let last = readers.len() - 1;
        for (table, reader) in readers.iter_mut().enumerate() {
            let mut is_used = vec![false; reader.header().n_cols()];
            let sides = queues.iter().zip([0, last]).filter(|side| side.1 == table);
            let key = key.and_then(|key| reader.header().find(key).ok());
            let named = key.into_iter().chain(label.filter(|_| table == 0));
            (sides
                .flat_map(|side| side.0.cols.iter().copied())
                .chain(named))
            .for_each(|col| is_used[col] = true);
            (0..is_used.len())
                .filter(|&col| !is_used[col])
                .for_each(|col| reader.ignore(col));
        }
        let keys = match (key, &mut readers[..]) {
            (Some(key), [x, y]) => Some(Keys::new(x, y, key, missing)?),
            (Some(_), _) => {
                return Err(Error::Options(format!(
                    "{} pairs the rows of two tables, but there is only one",
                    Setting::Key.flag()
                )));
            }
            (None, _) => None,
        };
        Ok(Self {
            readers,
            queues,
            keys,
            missing,
            label,
            labels: VecDeque::new(),
            faults: [None, None],
            notes: Vec::new(),
        })
    }

    /// Names the rows by the column at this place of x.
    pub(super) fn label_by(&mut self, place: usize) {
        let x = &self.queues[0];
        self.labels = x
            .cells
            .iter()
            .skip(place)
            .step_by(x.cols.len())
            .map(f64::to_string)
            .collect();
        self.label = Some(x.cols[place]);
    }

    /// From here on, rows that are paired by a key come in its order.
    pub(super) fn put_in_order(&mut self) -> Result<()> {
        let sort = |keys: &mut Keys| keys.sort(&mut self.readers[0], &mut self.notes);
        self.keys.as_mut().map_or(Ok(()), sort)
    }

    fn are_together(&self) -> bool {
        self.readers.len() == 1 || self.keys.is_some()
    }

    /// Reads on until `side` has this many rows, or there are no more.
    pub(super) fn fill(&mut self, side: usize, rows: usize) {
        let table = if self.are_together() { 0 } else { side };
        while self.queues[side].n_rows() < rows && self.faults[table].is_none() {
            match self.read(table) {
                Ok(true) => {}
                Ok(false) => break,
                Err(fault) => self.faults[table] = Some(fault),
            }
        }
        self.compare_names();
    }

    /// Ends both sides at the first row that they name differently.
    fn compare_names(&mut self) {
        let [x, y] = &mut self.queues;
        for twin in 0..x.twins.len() {
            let ((col, ours), (_, theirs)) = (&mut x.twins[twin], &mut y.twins[twin]);
            let n_alike = ours
                .iter()
                .zip(&*theirs)
                .take_while(|(a, b)| a == b || a.is_nan() || b.is_nan())
                .count();
            let left = [ours, theirs].map(|values| {
                values.drain(..n_alike);
                values.len()
            });
            if left.iter().all(|&rows| rows > 0) {
                let name = &self.readers[0].header().names()[*col];
                for (queue, rows) in [x, y].into_iter().zip(left) {
                    queue
                        .cells
                        .truncate(queue.cells.len().saturating_sub(rows * queue.cols.len()));
                    queue.twins.clear();
                }
                self.faults = [(); 2].map(|()| Some(differs(name)));
                return;
            }
        }
    }

    /// False at the end of the table.
    fn read(&mut self, table: usize) -> Result<bool> {
        let sides = if self.are_together() {
            0..2
        } else {
            table..table + 1
        };
        if let Some(keys) = &mut self.keys {
            let Some(found) = keys.next(&mut self.readers[0])? else {
                return Ok(false);
            };
            let missing = if found.iter().all(Option::is_some) {
                self.missing
            } else {
                Missing::Drop
            };
            for (queue, row) in self.queues.iter_mut().zip(&found) {
                queue.push(row.as_ref().map(|(frame, row)| (&**frame, *row)), missing)?;
            }
            self.labels.push_back(keys.text(&found));
            return Ok(true);
        }
        let Some(frame) = self.readers[table].next_frame()? else {
            return Ok(false);
        };
        for row in 0..frame.n_rows() {
            for queue in &mut self.queues[sides.clone()] {
                queue.push(Some((&frame, row)), self.missing)?;
            }
            let label = self.label.filter(|_| table == 0);
            self.labels
                .extend(label.map(|col| frame.text(row, col).trim().to_owned()));
        }
        Ok(true)
    }

    /// Why no more pairs can be made, unless both sides have simply ended.
    pub(super) fn check_end(&mut self) -> Result<()> {
        let mut read = self.queues.each_ref().map(|queue| queue.read);
        let short = usize::from(read[1] < read[0]);
        let long = 1 - short;
        if let Some(fault) = [short, long]
            .into_iter()
            .find_map(|table| self.faults[table].take())
        {
            return Err(fault);
        } else if read[0] == read[1] {
            return Ok(());
        }
        // A pipe may never end, so only a file is counted.
        let countable = self.readers[long].progress().1.is_some();
        while countable && let Some(frame) = self.readers[long].next_frame()? {
            read[long] += frame.n_rows() as u64;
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
                read[side]
            )
        };
        Err(unsuitable(
            format!("the tables differ in length: {} and {}", told(0), told(1)),
            advice!["give tables of equal length"; "pair their rows with {}", Setting::Key.to("COL")],
        ))
    }
}

pub(super) fn differs(name: &str) -> crate::Error {
    unsuitable(
        format!(
            "the column {name} seems to name the rows of both tables, but its values differ between them",
            name = quoted(name)
        ),
        advice![
        "pair the rows by passing it to {}", Setting::Key;
        "leave it out with {}", Setting::Ignore;
        "list it in {} and {} if it is data", Setting::X, Setting::Y
        ],
    )
}
