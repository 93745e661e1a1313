//! Columns of dates, and the order of their days and months.

use super::{Decision, Evidence, Forced, MIN_EVIDENCE, left_out};
use crate::{
    DateOrder, Kind, Result, advice,
    advice::Setting,
    date::{self, FIRST_YEAR, Numbered},
    encode::{Coding, DateStyle},
    error::quoted,
    profile::tally::Words,
};

impl Evidence<'_> {
    pub(super) fn dates(&self, words: &Words) -> Result<Decision> {
        let dates = &words.dates;
        let not_a_date = |sighting| {
            let (place, text) = self.at(sighting);
            let cause = if text.is_empty() {
                "there are numbers among the dates".into()
            } else {
                format!("{} is not a date like the others", quoted(text))
            };
            place.invalid(
                cause,
                advice!["correct the cell"; "pass {}", Setting::Categorical.to(self.name()); "leave it out with {}", Setting::Ignore.to(self.name())],
            )
        };
        if dates.first_other.is_some() || self.tally.numbers.count > 0 {
            return Err(not_a_date(&dates.first_other));
        }
        if words.levels.counts.len() == 1 && self.tally.missing == 0 && !self.plan.more_to_come {
            return Ok(left_out(Kind::Constant, "the same in every row"));
        }
        let order = match self.header.date_order {
            None if dates.first_by_order.is_some() => self.date_order(words)?,
            given => given,
        };
        let read = &dates.by_order[order.unwrap_or(DateOrder::Dmy) as usize];
        if read.first_unread.is_some() {
            return Err(not_a_date(&read.first_unread));
        }
        let how = match order {
            Some(DateOrder::Mdy) => ", month first",
            Some(DateOrder::Dmy) => ", day first",
            Some(DateOrder::Ymd) => ", year first",
            None => "",
        };
        let first_year = read.first_year();
        let fill = read.sum(first_year) / dates.count as f64;
        Ok(Decision {
            kind: Kind::Date,
            reason: match (dates.has_time, dates.n_clocks == dates.count) {
                (true, true) => "as the time of day".into(),
                (true, false) => format!("as elapsed time, season, weekday and time of day{how}"),
                (false, _) => format!("as elapsed time, season and weekday{how}"),
            },
            coding: Some(Coding::Date {
                order,
                fill,
                time: dates.has_time,
                flag: self.n_missing_numbers() > 0,
                style: Some(DateStyle {
                    has_offsets: match dates.n_by_offset {
                        [_, 0] => Some(false),
                        [0, _] => Some(true),
                        _ => None,
                    },
                    has_dots: dates.n_dotted > 0,
                }),
                first_year,
                numbered: None,
            }),
        })
    }

    /// The one order that reads every date, or else the one that reads furthest. Dots need none, if the day is first.
    fn date_order(&self, words: &Words) -> Result<Option<DateOrder>> {
        use DateOrder::{Dmy, Mdy, Ymd};
        let dates = &words.dates;
        let read = |order: DateOrder| &dates.by_order[order as usize];
        let mut orders = vec![Dmy, Mdy, Ymd];
        orders.retain(|&order| read(order).first_unread.is_none());
        // Most dates with a short year last could also have it first. Whichever end is taken for the year
        // wrongly, it jumps by up to 30 from row to row.
        if let [other, .., Ymd] = orders[..] {
            let [usual, year_first] = [other, Ymd].map(|order| read(order).travelled);
            if 20.0 * year_first < usual && dates.count >= 4 * MIN_EVIDENCE {
                orders = vec![Ymd];
            } else if 2.0 * year_first >= usual {
                orders.pop();
            }
        }
        let cause = match orders[..] {
            [Dmy] | [Dmy, Mdy] if dates.n_numeric == 0 => return Ok(None),
            [only] => return Ok(Some(only)),
            [] => {
                return Ok([Ymd, Mdy, Dmy]
                    .into_iter()
                    .max_by_key(|&order| read(order).first_unread.as_ref().map(|it| it.0)));
            }
            [Dmy, Mdy] => "the day or the month first",
            _ => "the year first or last",
        };
        let (place, text) = self.at(&dates.first_by_order);
        Err(place.invalid(
            format!("the date {} could have {cause}", quoted(text)),
            date::order_advice(),
        ))
    }

    /// Dates such as 20240131, which show by their digits, or a spreadsheet's serial numbers under the name of a date.
    pub(super) fn numbered_dates(&self) -> Option<Decision> {
        let numbers = &self.tally.numbers;
        let digits = Numbered::Digits((numbers.max.log10() + 1.0) as u8);
        let days = || {
            numbers
                .sample
                .iter()
                .chain([&numbers.min, &numbers.max])
                .map(|&number| digits.days(number))
        };
        let (numbered, fill, time) = match digits {
            _ if self.forced != Forced::Nothing => return None,
            Numbered::Digits(count @ (6 | 8 | 10 | 12 | 14))
                if numbers.all_whole
                    && days().all(|days| days.is_some())
                    && numbers.distinct_and_median().0 >= MIN_EVIDENCE =>
            {
                let known = Vec::from_iter(
                    days()
                        .flatten()
                        .take(numbers.sample.len())
                        .filter(|days| !days.is_nan()),
                );
                (digits, linalg_core::mean(&known), count > 8)
            }
            _ if [numbers.min, numbers.max]
                .iter()
                .all(|end| Numbered::SERIALS.contains(end))
                && is_date_name(self.name()) =>
            {
                (
                    Numbered::Serial,
                    numbers.mean() - Numbered::SERIAL_EPOCH,
                    !numbers.all_whole,
                )
            }
            _ => return None,
        };
        Some(Decision {
            kind: Kind::Date,
            reason: format!(
                "numbers that stand for dates, as elapsed time, season{}",
                if time {
                    ", weekday and time of day"
                } else {
                    " and weekday"
                }
            ),
            coding: Some(Coding::Date {
                order: None,
                fill,
                time,
                flag: self.n_missing_numbers() + numbers.n_zeros > 0,
                style: None,
                first_year: FIRST_YEAR,
                numbered: Some(numbered),
            }),
        })
    }
}

/// `day`, `order_date` and `OrderDate`, but not `sales_to_date` or `update`.
fn is_date_name(name: &str) -> bool {
    let name = name.replace("Date", " date").to_lowercase();
    let words = Vec::from_iter(name.split(|c: char| !c.is_alphanumeric()));
    name == "day"
        || !words.contains(&"to")
            && ["date", "datetime", "timestamp", "datum", "fecha"]
                .iter()
                .any(|word| words.contains(word))
}
