//! What one pass learns about the texts of a column as dates, in each order that they could be in.

use std::collections::BTreeMap;

use super::sighting::{Sighting, sight};
use crate::date::{self, FIRST_YEAR, Form};

#[derive(Debug, Default)]
pub(super) struct Dates {
    pub(super) count: usize,
    /// Those that could as well be codes or scores: months, times of day, and short dates with dots.
    pub(super) n_doubtful: usize,
    pub(super) n_clocks: usize,
    pub(super) first_other: Sighting,
    /// The first date that needs an order.
    pub(super) first_by_order: Sighting,
    /// For each [`DateOrder`](crate::DateOrder).
    pub(super) by_order: [InOrder; 3],
    pub(super) has_time: bool,
    pub(super) n_dotted: usize,
    /// Dates that need an order and have no dots.
    pub(super) n_numeric: usize,
    /// Times without and with an offset.
    pub(super) n_by_offset: [usize; 2],
}

/// The dates as one order reads them.
#[derive(Debug, Default)]
pub(super) struct InOrder {
    pub(super) first_unread: Sighting,
    sum: f64,
    last: Option<f64>,
    /// The days between each date and the next, summed.
    pub(super) travelled: f64,
    /// The number of dates in each year that had two digits.
    short_years: BTreeMap<i16, usize>,
}

impl Dates {
    pub(super) fn add(&mut self, text: &str, line: u64) {
        let Some(reading) = date::parse(text) else {
            return sight(&mut self.first_other, line, text);
        };
        self.count += 1;
        let has_offset = date::has_offset(text);
        match reading.form {
            Form::Certain => {}
            Form::Partial => {
                self.n_doubtful += 1;
                self.n_clocks += usize::from(has_offset.is_some());
            }
            Form::Numeric => self.n_numeric += 1,
            Form::Dotted => {
                self.n_dotted += 1;
                self.n_doubtful += usize::from(reading.has_short_year);
            }
        }
        if self.n_numeric + self.n_dotted > 0 {
            sight(&mut self.first_by_order, line, text);
        }
        if let Some(has_offset) = has_offset {
            self.n_by_offset[usize::from(has_offset)] += 1;
        }
        for (order, days) in self.by_order.iter_mut().zip(reading.by_order) {
            let Some(days) = days else {
                sight(&mut order.first_unread, line, text);
                continue;
            };
            self.has_time |= days.fract() != 0.0;
            order.sum += days;
            order.travelled += order
                .last
                .replace(days)
                .map_or(0.0, |last| (days - last).abs());
            if reading.has_short_year {
                *order.short_years.entry(date::year_of(days)).or_default() += 1;
            }
        }
    }
}

impl InOrder {
    /// Where the hundred years start. If the usual start would cut the column's years in two, as it does births from
    /// 1935 to 1990, it moves to the middle of the longest run of years that no date has.
    pub(super) fn first_year(&self) -> i16 {
        let years = Vec::from_iter(self.short_years.keys().copied());
        let (Some(first), Some(last)) = (years.first(), years.last()) else {
            return FIRST_YEAR;
        };
        let around = first + 100 - last;
        match years.windows(2).max_by_key(|pair| pair[1] - pair[0]) {
            Some(&[before, after]) if around < 10 && after - before > around => {
                // The years then run from `after` to `before` a century later, and their middle keeps its usual meaning.
                let cut = (before + after + 1) / 2;
                if cut < FIRST_YEAR + 50 {
                    cut
                } else {
                    cut - 100
                }
            }
            _ => FIRST_YEAR,
        }
    }

    pub(super) fn sum(&self, first_year: i16) -> f64 {
        let shifts = self
            .short_years
            .iter()
            .map(|(&year, &count)| count as f64 * date::century_shift(year, first_year));
        self.sum + shifts.sum::<f64>()
    }
}
