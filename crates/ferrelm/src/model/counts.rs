//! Tells a count, such as claims or visits, from classes that happen to be numbered.

/// Whether these classes, in ascending order with these shares of the rows, look like a count: whole
/// numbers from 0 or 1, with few gaps, that thin out after one peak. Digits and ratings do not.
pub(super) fn look_like_a_count(labels: &[String], shares: &[f64]) -> bool {
    let value = |label: &String| label.parse::<f64>().ok().filter(|v| v.fract() == 0.0);
    let Some(values) = labels.iter().map(value).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let n = values.len();
    let has_enough = match values[..] {
        [0.0, 1.0, ..] => n >= 4,
        [1.0, 2.0, ..] => n >= 6,
        _ => false,
    };
    if !has_enough || values[n * 3 / 4] > 2.0 * n as f64 {
        return false;
    }
    let peak = elm::largest(shares);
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

    fn is_count(first: usize, rows: &[u32]) -> bool {
        let labels: Vec<_> = (first..first + rows.len()).map(|v| v.to_string()).collect();
        let total = f64::from(rows.iter().sum::<u32>());
        let shares: Vec<_> = rows.iter().map(|&n| f64::from(n) / total).collect();
        look_like_a_count(&labels, &shares)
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
        assert!(!is_count(0, &[900, 100]));
        assert!(!is_count(1, &[50, 80, 200, 400, 270]));
        assert!(!is_count(3, &[20, 163, 1457, 2198, 880, 175, 5]));
        assert!(!is_count(0, &[400, 20, 300, 10, 250, 20]));
    }
}
