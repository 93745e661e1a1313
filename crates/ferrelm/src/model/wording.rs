//! Numbers and names, as messages give them.

use ferrelm_table::advice::quoted;

/// "1 row" or "2 rows".
pub fn counted(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// A number to four significant digits.
pub fn short(number: f64) -> String {
    rounded(number, 4)
}

fn rounded(number: f64, digits: usize) -> String {
    let rounded: f64 = format!("{number:.*e}", digits - 1)
        .parse()
        .unwrap_or(number);
    if rounded == 0.0 || (1e-3..10f64.powi(digits.max(7) as i32)).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// Numbers that are compared, with as many more digits as it takes to show how they differ. NaN is "n/a".
pub fn apart(numbers: &[f64]) -> Vec<String> {
    let needed = |(a, b): (&f64, &f64)| (a.abs().max(b.abs()) / (a - b).abs()).log10().ceil() + 1.0;
    let pairs = numbers
        .iter()
        .flat_map(|a| numbers.iter().map(move |b| (a, b)));
    // Past these digits, a difference is the rounding of the arithmetic.
    let digits = pairs
        .map(needed)
        .filter(|&digits| digits <= 15.0)
        .fold(4.0, f64::max);
    let shown = |&number: &f64| {
        if number.is_nan() {
            "n/a".into()
        } else {
            rounded(number, digits as usize)
        }
    };
    numbers.iter().map(shown).collect()
}

/// Days since 1970, with the time of day if they have one.
pub(crate) fn date(days: f64) -> String {
    let format = if days.fract() == 0.0 { "%F" } else { "%FT%T" };
    let time = jiff::Timestamp::from_second((days * 86_400.0).round() as i64);
    time.map_or_else(|_| short(days), |time| time.strftime(format).to_string())
}

/// The first of `names`, quoted.
pub(crate) fn listed<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 20;
    let shown = names
        .iter()
        .take(SHOWN)
        .map(|name| quoted(name.as_ref()))
        .collect::<Vec<_>>();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
