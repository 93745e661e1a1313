//! Tells a count, such as claims or visits, from classes that happen to be numbered.

use crate::{number, text::folded};

/// A count that stops at 2 would be expected to reach 3 in fewer rows than this.
const MOST_UNSEEN: f64 = 5.0;

/// Classes end abruptly, and a count has less than this share of its rows at its largest value.
const MOST_LAST: f64 = 0.06;

const MOST_STRAY: f64 = 0.01;

/// Whether a column of this name holds classes, however they are spread.
pub(super) fn names_classes(name: &str) -> bool {
    let words = ["class", "label", "category", "type", "code"];
    words.iter().any(|end| folded(name).ends_with(end)) || crate::names::is_identifier_name(name)
}

/// Whether these whole numbers, each with its rows, look like a count: from 0 or 1, with few gaps, and
/// thinning out after one peak. Digits and ratings do not.
pub(super) fn look_like_a_count(levels: &[(&str, usize)]) -> bool {
    let parsed = levels
        .iter()
        .map(|&(text, rows)| Some((number::parse(text, None)?, rows as f64)));
    let Some(mut levels) = parsed.collect::<Option<Vec<_>>>() else {
        return false;
    };
    // A stray -1 does not turn a count into classes.
    let n_rows: f64 = levels.iter().map(|level| level.1).sum();
    levels.retain(|level| level.0 >= 0.0 || level.1 > MOST_STRAY * n_rows);
    linalg_core::sort_by(&mut levels, |it| it.0);
    let (values, rows): (Vec<f64>, Vec<f64>) = levels.into_iter().unzip();
    let (n, total) = (values.len(), rows.iter().sum::<f64>());
    let shares = Vec::from_iter(rows.iter().map(|rows| rows / total));
    let has_enough = match values[..] {
        [0.0, 1.0, _] => {
            rows[1] < rows[0] && rows[2] * rows[2] / rows[1] < MOST_UNSEEN.min(rows[2] / 3.0)
        }
        [0.0, 1.0, _, ..] => shares[n - 1] < MOST_LAST,
        [1.0, 2.0, ..] => n >= 6,
        _ => false,
    };
    if !has_enough || values[n * 3 / 4] > 2.0 * n as f64 {
        return false;
    }
    let peak = (0..n).fold(
        0,
        |peak, at| if shares[at] > shares[peak] { at } else { peak },
    );
    let tail = &shares[n - n.div_ceil(4)..];
    // Zeros may have a peak of their own, and chance makes small bumps.
    let rises: f64 = (shares[peak.max(1)..].windows(2))
        .map(|pair| (pair[1] - pair[0]).max(0.0))
        .sum();
    3 * peak < 2 * n && tail.iter().all(|share| 3.0 * share < shares[peak]) && rises < 0.15
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_count(first: usize, rows: &[usize]) -> bool {
        let labels: Vec<_> = (first..first + rows.len()).map(|v| v.to_string()).collect();
        look_like_a_count(&Vec::from_iter(
            labels.iter().map(String::as_str).zip(rows.iter().copied()),
        ))
    }

    #[test]
    fn counts_thin_out_and_numbered_classes_do_not() {
        assert!(is_count(0, &[900, 80, 15, 5]));
        assert!(is_count(0, &[50, 149, 224, 224, 168, 101, 50, 22, 8]));
        assert!(is_count(0, &[400, 60, 110, 130, 120, 90, 50, 20, 9]));
        assert!(is_count(1, &[280, 340, 150, 130, 60, 20, 10]));
        assert!(!is_count(
            0,
            &[178, 182, 177, 183, 181, 182, 181, 179, 174, 180]
        ));
        assert!(is_count(0, &[900, 90, 8]));
        assert!(look_like_a_count(&[
            ("-1", 1),
            ("0", 900),
            ("1", 80),
            ("2", 15),
            ("3", 5)
        ]));
        assert!(!is_count(0, &[900, 100]));
        assert!(!is_count(0, &[250, 100, 75, 75]));
        assert!(!is_count(0, &[6666, 368, 166]));
        assert!(!is_count(1, &[50, 80, 200, 400, 270]));
        assert!(!is_count(3, &[20, 163, 1457, 2198, 880, 175, 5]));
        assert!(!is_count(0, &[400, 20, 300, 10, 250, 20]));
    }
}
