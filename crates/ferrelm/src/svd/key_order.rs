//! The order of keys in time.

use ferrelm_table::advice::Setting;
use ferrelm_table::{DateOrder, advice, days_since_1970};

use super::{Note, unsuitable};
use crate::Result;

/// One key of either table.
pub(super) struct Key<'a> {
    pub(super) text: &'a str,
    /// Its value, if the table read it as a number.
    pub(super) number: Option<f64>,
}

fn sorted_by<T>(values: &[T], compare: impl Fn(&T, &T) -> std::cmp::Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| compare(&values[a], &values[b]));
    order
}

/// The text around the runs of digits, and the runs as numbers.
fn skeleton(text: &str) -> (Vec<&[u8]>, Vec<u128>) {
    let (mut words, mut numbers) = (Vec::new(), Vec::new());
    for run in text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
    {
        match str::from_utf8(run)
            .ok()
            .filter(|_| run[0].is_ascii_digit())
            .and_then(|run| run.parse().ok())
        {
            Some(number) => numbers.push(number),
            None => words.push(run),
        }
    }
    (words, numbers)
}

/// The order of keys that are one text around a counter, such as `t9` and `t10`, or around a year
/// and what follows it, such as `2024-W07`.
fn counted_order(keys: &[Key<'_>]) -> Option<Vec<usize>> {
    let (words, numbers): (Vec<_>, Vec<_>) = keys.iter().map(|key| skeleton(key.text)).unzip();
    let is_alike = |i: usize| words[i] == words[0] && numbers[i].len() == numbers[0].len();
    if !(0..keys.len()).all(is_alike) {
        return None;
    }
    let varies = |run: &usize| {
        numbers
            .iter()
            .any(|of_key| of_key[*run] != numbers[0][*run])
    };
    let varying: Vec<usize> = (0..numbers.first()?.len()).filter(varies).collect();
    // In `Q1 2024` or `3/2024` the first number is not the slowest.
    let is_year = |run: usize| {
        numbers
            .iter()
            .all(|of_key| (1000..3000).contains(&of_key[run]))
    };
    let slowest = match varying[..] {
        [only] => only,
        [first, second] if is_year(second) && !is_year(first) => second,
        [first, ..] if is_year(first) => first,
        _ => return None,
    };
    Some(sorted_by(&numbers, |a, b| {
        (a[slowest], a).cmp(&(b[slowest], b))
    }))
}

/// The keys' times, if they are all numbers or all dates.
fn times(keys: &[Key<'_>], given: Option<DateOrder>) -> Result<Option<Vec<f64>>> {
    if let Some(numbers) = keys.iter().map(|key| key.number).collect() {
        return Ok(Some(numbers));
    }
    let days = |order| -> Option<Vec<f64>> {
        let is_allowed = given.is_none_or(|given| given == order);
        (keys
            .iter()
            .map(|key| days_since_1970(key.text, order).filter(|_| is_allowed)))
        .collect()
    };
    match [DateOrder::Dmy, DateOrder::Mdy].map(days) {
        [Some(a), Some(b)] if sorted_by(&a, f64::total_cmp) != sorted_by(&b, f64::total_cmp) => {
            Err(unsuitable(
                "the keys are dates that sort in one order with the day first, and in another with the month first",
                advice![
                    "pass {} or {}",
                    Setting::DateOrder.to("dmy"),
                    Setting::DateOrder.to("mdy")
                ],
            ))
        }
        [Some(a), Some(b)] => Ok(Some(if widest_gap(&a).is_some() { b } else { a })),
        [a, b] => Ok(a.or(b)),
    }
}

/// The two keys around the longest step, if it is half as long again as the usual one.
fn widest_gap(times: &[f64]) -> Option<(usize, usize)> {
    let order = sorted_by(times, f64::total_cmp);
    let steps: Vec<f64> = order
        .windows(2)
        .map(|pair| times[pair[1]] - times[pair[0]])
        .collect();
    let by_length = sorted_by(&steps, f64::total_cmp);
    let (longest, usual) = (*by_length.last()?, by_length[(steps.len() - 1) / 2]);
    (steps[longest] > 1.5 * steps[usual]).then(|| (order[longest], order[longest + 1]))
}

/// The keys from the earliest to the latest, or `None` if their text does not tell.
pub(super) fn in_time(
    keys: &[Key<'_>],
    dates: Option<DateOrder>,
    notes: &mut Vec<Note>,
) -> Result<Option<Vec<usize>>> {
    let Some(times) = times(keys, dates)? else {
        return Ok(counted_order(keys));
    };
    notes.extend(widest_gap(&times).map(|(before, after)| Note::UnevenKeys {
        before: keys[before].text.into(),
        after: keys[after].text.into(),
    }));
    // Nanoseconds since 1970 have more digits than a double.
    let pairs: Vec<_> = times.iter().zip(keys.iter().map(|key| key.text)).collect();
    Ok(Some(sorted_by(&pairs, |a, b| {
        a.0.total_cmp(b.0).then(a.1.cmp(b.1))
    })))
}
