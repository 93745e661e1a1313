//! The cells that are not inputs: targets, weights, groups, times, exposures and offsets.

use crate::{
    Cell, Frame, Result, Role, advice,
    advice::Setting,
    date::{self, Form},
    encode::Clock,
    error::quoted,
    number,
    text::composed,
};

/// The square of a larger weight, summed over the rows, could overflow.
const MAX_WEIGHT: f64 = 1e100;

/// Whether a row is dropped, since it has none of its targets. Unless the targets `are_numbers`, a placeholder such as `-` is a label.
#[inline]
pub(crate) fn lacks_target(
    frame: &Frame,
    row: usize,
    targets: &[usize],
    are_numbers: bool,
) -> bool {
    !targets.is_empty()
        && targets.iter().all(|&col| match frame.cell(row, col) {
            Cell::Missing => true,
            Cell::Text(text) => are_numbers && number::is_placeholder(text),
            Cell::Number(_) => false,
        })
}

pub(crate) fn check_not_negative(frame: &Frame, row: usize, col: usize) -> Result<()> {
    match frame.cell(row, col) {
        Cell::Number(number) if number < 0.0 => Err(frame.place(row, col).invalid(
            format!(
                "the target is {}, and a count or an amount cannot be negative",
                frame.text(row, col)
            ),
            advice!["correct the cell"; "pass {}", Setting::Loss.to("squared")],
        )),
        _ => Ok(()),
    }
}

impl Frame {
    /// A cell as the weight of its row.
    pub fn weight(&self, row: usize, col: usize) -> Result<f64> {
        let (cause, help) = match self.number(row, col, || {
            advice!["name another column with {}", Setting::Weight]
        })? {
            Some(weight @ 0.0..=MAX_WEIGHT) => return Ok(weight),
            Some(MAX_WEIGHT..) => (
                "a weight must be at most 1e100",
                "correct the cell, or divide all the weights by one number",
            ),
            _ => (
                "a weight must be a number that is not negative",
                "correct the cell; 0 leaves the row out",
            ),
        };
        Err(self.place(row, col).invalid(cause, help))
    }
}

/// An exposure or an offset.
pub(crate) fn known(role: Role, frame: &Frame, row: usize, col: usize) -> Result<f64> {
    let number = frame.number(row, col, || "name another column".into())?;
    checked(role, number).map_err(|cause| {
        frame
            .place(row, col)
            .invalid(cause, "correct the cell, or remove the row")
    })
}

pub(super) fn checked(role: Role, number: Option<f64>) -> Result<f64, String> {
    match number {
        None => Err(format!("the {role} is missing")),
        Some(number) if !number.is_finite() => Err(format!(
            "an {role} must be finite, and this one is {number}"
        )),
        Some(number) if role == Role::Exposure && number <= 0.0 => Err(format!(
            "an exposure must be above zero, and this one is {number}"
        )),
        Some(number) => Ok(number),
    }
}

/// A number as it is, and a date in days.
pub(crate) fn time(
    frame: &Frame,
    row: usize,
    Clock {
        col,
        order,
        first_year,
    }: Clock,
) -> Result<f64> {
    let (cause, help) = match frame.cell(row, col) {
        Cell::Number(number) => return Ok(number),
        Cell::Text(text) if !number::is_placeholder(text) => {
            match date::parse(text).and_then(|reading| reading.days(order, first_year)) {
                Some(days) => return Ok(days),
                None => (
                    format!("the time {} is neither a number nor a date", quoted(text)),
                    advice!["write it as a number or as in 2024-01-31"; "name another column with {}", Setting::Time],
                ),
            }
        }
        _ => (
            "the time is missing, so the row has no place in the order".into(),
            "fill it in, or remove the row".into(),
        ),
    };
    Err(frame.place(row, col).invalid(cause, help))
}

/// The number in an id such as `1043` or `INV-1043`, or else NaN.
pub(crate) fn id(frame: &Frame, row: usize, col: usize) -> f64 {
    match frame.cell(row, col) {
        Cell::Number(number) => number,
        Cell::Text(text) => text
            .trim_start_matches(|c: char| !c.is_ascii_digit())
            .parse::<u64>()
            .map_or(f64::NAN, |id| id as f64),
        Cell::Missing => f64::NAN,
    }
}

pub(crate) fn group(frame: &Frame, row: usize, col: usize) -> Result<u64> {
    match (frame.cell(row, col), frame.spelling(frame.slot(row, col))) {
        (Cell::Missing, _) => Err(frame.place(row, col).invalid(
            "the group is missing, so the row could fall on either side of a split",
            "give the row a group, which may be one of its own, or remove it",
        )),
        (Cell::Number(_), Some(text)) if is_digits(text) => Ok(group_hash(text)),
        (Cell::Number(number), _) => Ok(hash_number(number)),
        (Cell::Text(text), _) => Ok(group_hash(text)),
    }
}

/// A hash of a group's name, which is the same for every way that a format has to write it.
pub fn group_hash(name: &str) -> u64 {
    let name = name.trim();
    // Digits alone say more than their value: 007 is not 7, and long keys outgrow a double.
    if is_digits(name) {
        hash(name.as_bytes())
    } else if let Some(number) = number::parse(name, None).or(number::truth(name)) {
        hash_number(number)
    } else if let Some(days) = date::parse(name)
        .filter(|date| date.form == Form::Certain)
        .and_then(|date| date.by_order[0])
    {
        !hash_number(days)
    } else {
        hash(composed(name).as_bytes())
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn hash_number(number: f64) -> u64 {
    hash((number + 0.0).to_string().as_bytes())
}

/// FNV-1a and SplitMix64's finish. Folds follow from it, so it must not change with a dependency.
fn hash(bytes: &[u8]) -> u64 {
    let fnv = bytes.iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    let mixed = (fnv ^ fnv >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}
