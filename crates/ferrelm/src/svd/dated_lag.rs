//! A lag on a stream of dated rows, which must not pair two rows that have a gap between them.

use std::collections::VecDeque;

use ferrelm_table::{DateOrder, Reader};
use linalg_core::Matrix;

use super::calendar::{self, Calendar};
use crate::Result;

#[derive(Debug)]
pub(super) struct DatedLag {
    lag: usize,
    /// What the first rows showed, if they were dated in even steps.
    calendar: Option<(DateOrder, Calendar)>,
    /// The days of the last `lag` rows.
    earlier: Vec<Option<f64>>,
}

impl DatedLag {
    pub(super) fn new(
        lag: usize,
        first: &VecDeque<String>,
        order: Option<DateOrder>,
    ) -> Result<Self> {
        let dated = calendar::dated(first.iter(), order);
        dated
            .iter()
            .try_for_each(|dated| calendar::check_forwards(&dated.1))?;
        Ok(Self {
            lag,
            calendar: dated.and_then(|(order, days)| Some((order, Calendar::of(&days)?))),
            earlier: Vec::new(),
        })
    }

    pub(super) fn is_dated(&self) -> bool {
        self.calendar.is_some()
    }

    /// Makes a row of `x` missing if its partner is further off in time than the lag. The `labels` are of the rows
    /// that are new, and end with that of the later row of the last pair.
    pub(super) fn part(&mut self, x: &mut Matrix, labels: &[String]) {
        let Some((order, calendar)) = self.calendar else {
            return;
        };
        self.earlier
            .extend(labels.iter().map(|label| calendar::days_of(label, order)));
        for (row, span) in (0..x.n_rows())
            .rev()
            .zip(self.earlier.windows(self.lag + 1).rev())
        {
            if span[0]
                .zip(span[self.lag])
                .is_some_and(|(from, to)| calendar.steps(from, to) > self.lag)
            {
                x.row_mut(row).fill(f64::NAN);
            }
        }
        self.earlier
            .drain(..self.earlier.len().saturating_sub(self.lag));
    }
}

/// Whether the dates in this column leave out some steps. A fault is left for the pass that pairs the rows.
pub(super) fn has_gaps(mut reader: Reader, col: usize) -> bool {
    let mut labels = Vec::new();
    reader.keep_spelling(col);
    while let Ok(Some(frame)) = reader.next_frame() {
        labels.extend((0..frame.n_rows()).map(|row| frame.text(row, col).into_owned()));
        if [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd]
            .iter()
            .all(|&order| calendar::days_of(&labels[0], order).is_none())
        {
            return false;
        }
    }
    let dated = calendar::dated(labels.iter(), reader.header().date_order());
    dated.is_some_and(|(_, days)| !calendar::positions(&days, None).is_empty())
}
