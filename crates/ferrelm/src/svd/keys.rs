//! Pairing by a key: y is held in memory, and x is matched against it as it is read.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use ferrelm_table::advice::Setting;
use ferrelm_table::{Cell, Frame, Reader, advice};

use super::cells::missing_cell;
use super::key_order::{Key, in_time};
use super::{Missing, Note, unsuitable};
use crate::{Error, Result};

/// A frame, and a row of it.
pub(super) type Row = (Arc<Frame>, usize);

/// The rows of x and of y that have one key. At least one is there.
pub(super) type Match = [Option<Row>; 2];

/// A key, its row of x, and its partner with the partner's number.
type Sought = (String, Row, Option<(usize, Row)>);

#[derive(Debug)]
pub(super) struct Keys {
    cols: [usize; 2],
    missing: Missing,
    /// For each key, the number of its row of y and that row, until a row of x takes it.
    rows: HashMap<String, (usize, Option<Row>)>,
    /// The rest of the frame of x that is being matched.
    unread: VecDeque<Row>,
    /// All the matches that are still to come, once they have been put in order.
    sorted: Option<VecDeque<Match>>,
    /// Rows of x, and of y, that have no partner so far.
    pub(super) unmatched: [u64; 2],
}

fn rows_of(frame: Frame) -> impl Iterator<Item = Row> {
    let frame = Arc::new(frame);
    (0..frame.n_rows()).map(move |row| (frame.clone(), row))
}

impl Keys {
    pub(super) fn new(
        x: &mut Reader,
        y: &mut Reader,
        name: &str,
        missing: Missing,
    ) -> Result<Self> {
        let cols = [x.header().find(name)?, y.header().find(name)?];
        x.keep_spelling(cols[0]);
        y.keep_spelling(cols[1]);
        let mut keys = Self {
            cols,
            missing,
            rows: HashMap::new(),
            unread: VecDeque::new(),
            sorted: None,
            unmatched: [0; 2],
        };
        while let Some(frame) = y.next_frame()? {
            for row in rows_of(frame) {
                if let Some(key) = keys.key(1, &row)?
                    && keys
                        .rows
                        .insert(key, (keys.rows.len(), Some(row.clone())))
                        .is_some()
                {
                    return Err(keys.repeated(1, &row));
                }
                keys.unmatched[1] += 1;
            }
        }
        Ok(keys)
    }

    fn key(&self, side: usize, (frame, row): &Row) -> Result<Option<String>> {
        let col = self.cols[side];
        let is_blank_row = || (0..frame.n_cols()).all(|col| frame.text(*row, col).is_empty());
        // A key such as NA, for Namibia, is a key; only an empty cell is missing.
        match (
            frame.text(*row, col).trim(),
            frame.cell(*row, col),
            self.missing,
        ) {
            ("", Cell::Missing, Missing::Error) if !is_blank_row() => {
                Err(missing_cell(frame, *row, col))
            }
            ("", _, _) => Ok(None),
            (text, _, _) => Ok(Some(text.to_owned())),
        }
    }

    fn repeated(&self, side: usize, (frame, row): &Row) -> Error {
        unsuitable(
            format!(
                "{}: the key {} was already used by an earlier row",
                frame.place(*row, self.cols[side]),
                advice::quoted(&frame.text(*row, self.cols[side]))
            ),
            advice![
                "give {} a column that is different in every row",
                Setting::Key
            ],
        )
    }

    /// The key of a match, as it was typed.
    pub(super) fn text(&self, found: &Match) -> String {
        let text = |(side, row): (usize, &Option<Row>)| {
            let (frame, row) = row.as_ref()?;
            Some(frame.text(*row, self.cols[side]).trim().to_owned())
        };
        found.iter().enumerate().find_map(text).unwrap_or_default()
    }

    /// The next row of x that has a key.
    fn next_of_x(&mut self, x: &mut Reader) -> Result<Option<Sought>> {
        loop {
            let Some(row) = self.unread.pop_front() else {
                match x.next_frame()? {
                    Some(frame) => self.unread.extend(rows_of(frame)),
                    None => return Ok(None),
                }
                continue;
            };
            self.unmatched[0] += 1;
            let Some(key) = self.key(0, &row)? else {
                continue;
            };
            let partner = match self
                .rows
                .get_mut(&key)
                .map(|(number, y)| (*number, y.take()))
            {
                Some((number, Some(y))) => Some((number, y)),
                Some((_, None)) => return Err(self.repeated(0, &row)),
                None => None,
            };
            self.unmatched = self.unmatched.map(|n| n - u64::from(partner.is_some()));
            return Ok(Some((key, row, partner)));
        }
    }

    pub(super) fn next(&mut self, x: &mut Reader) -> Result<Option<Match>> {
        if let Some(sorted) = &mut self.sorted {
            return Ok(sorted.pop_front());
        }
        while let Some((_, row, partner)) = self.next_of_x(x)? {
            if let Some((_, partner)) = partner {
                return Ok(Some([Some(row), Some(partner)]));
            }
        }
        Ok(None)
    }

    /// Reads all of x, and puts the matches in the order of their keys. Between the first pair and
    /// the last, a key that only one table has keeps its place.
    pub(super) fn sort(&mut self, x: &mut Reader, notes: &mut Vec<Note>) -> Result<()> {
        if self.sorted.is_some() {
            return Ok(());
        }
        let (mut pairs, mut alone, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        while let Some((key, row, partner)) = self.next_of_x(x)? {
            match partner {
                Some((number, partner)) => {
                    numbers.push(number);
                    pairs.push((key, [Some(row), Some(partner)]));
                }
                None => {
                    self.rows.insert(key.clone(), (0, None));
                    alone.push((key, [Some(row), None]));
                }
            }
        }
        let mut of_y: Vec<_> = self.rows.drain().filter(|(_, y)| y.1.is_some()).collect();
        of_y.sort_by_key(|(_, y)| y.0);
        alone.extend(of_y.into_iter().map(|(key, y)| (key, [None, y.1])));
        let n_pairs = pairs.len();
        let all = [pairs, alone].concat();
        let number = |found: &Match| {
            let (side, (frame, row)) =
                (0..2).find_map(|side| Some((side, found[side].as_ref()?)))?;
            match frame.cell(*row, self.cols[side]) {
                Cell::Number(number) => Some(number),
                _ => None,
            }
        };
        let keys: Vec<Key<'_>> = all
            .iter()
            .map(|(text, found)| Key {
                text,
                number: number(found),
            })
            .collect();
        let dates = x.header().date_order();
        // An odd key without a partner, such as that of a total, need not spoil the order.
        let order = match in_time(&keys, dates, notes)? {
            None => in_time(&keys[..n_pairs], dates, notes)?,
            order => order,
        };
        let order = order.or(numbers.is_sorted().then(|| (0..n_pairs).collect())).ok_or_else(|| {
            unsuitable(
                "the order of the rows matters here, but the keys are neither numbers nor dates, and the two tables have them in different orders",
                "use a key that tells the time, or sort both tables alike",
            )
        })?;
        let first = order.iter().position(|&i| i < n_pairs).unwrap_or(0);
        let end = order
            .iter()
            .rposition(|&i| i < n_pairs)
            .map_or(0, |last| last + 1);
        self.sorted = Some(
            order[first..end]
                .iter()
                .map(|&i| all[i].1.clone())
                .collect(),
        );
        Ok(())
    }
}
