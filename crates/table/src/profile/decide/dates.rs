//! Columns of dates, and the order of their days and months.

use super::{Decision, Evidence, left_out};
use crate::{
    DateOrder, Kind, Result, advice,
    advice::Setting,
    date,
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
        if words.levels.counts.len() == 1 && self.tally.missing == 0 {
            return Ok(left_out(Kind::Constant, "the same in every row"));
        }
        let order = match (self.header.date_order, &dates.not_dmy, &dates.not_mdy) {
            (given, ..) if dates.first_by_order.is_none() => given,
            (None, None, _) if dates.n_by_order == 0 => None,
            (Some(DateOrder::Dmy), None, _) | (None, None, Some(_)) => Some(DateOrder::Dmy),
            (Some(DateOrder::Mdy), _, None) | (None, Some(_), None) => Some(DateOrder::Mdy),
            (None, None, None) => {
                let (place, text) = self.at(&dates.first_by_order);
                return Err(place.invalid(
                    format!(
                        "the date {} could have the day or the month first",
                        quoted(text)
                    ),
                    date::order_advice(),
                ));
            }
            (Some(DateOrder::Dmy), failure, _) | (Some(DateOrder::Mdy), _, failure) => {
                return Err(not_a_date(failure));
            }
            (None, not_dmy, not_mdy) => return Err(not_a_date(not_dmy.max(not_mdy))),
        };
        let (sum, how) = match order {
            Some(DateOrder::Mdy) => (dates.sum_mdy, ", month first"),
            Some(DateOrder::Dmy) => (dates.sum_dmy, ", day first"),
            None => (dates.sum_dmy, ""),
        };
        let fill = sum / dates.count as f64;
        Ok(Decision {
            kind: Kind::Date,
            reason: match (dates.has_time, dates.n_partial == dates.count) {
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
            }),
        })
    }
}
