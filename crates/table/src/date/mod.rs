//! Dates, with an optional time, as days since 1970.

mod clock;
mod reading;
mod spelling;

pub(crate) use clock::{has_offset, offset_minutes};
pub use reading::Numbered;
#[cfg(feature = "parquet")]
pub(crate) use reading::after_epoch;
pub(crate) use reading::{FIRST_YEAR, Form, century_shift, order_advice, spell, year_of};
pub(crate) use spelling::parse;

use crate::DateOrder;

/// The days since 1970 of a date whose day and month, where that is in doubt, are in `order`.
pub fn days_since_1970(text: &str, order: DateOrder) -> Option<f64> {
    let compact = || {
        Numbered::Digits(
            text.len()
                .try_into()
                .ok()
                .filter(|n| [6, 8, 10, 12, 14].contains(n))?,
        )
        .days(text.parse().ok()?)
    };
    match parse(text) {
        Some(reading) => reading.days(Some(order), FIRST_YEAR),
        None => compact().filter(|days| !days.is_nan()),
    }
}
