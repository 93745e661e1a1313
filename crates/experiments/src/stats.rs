//! Summaries over seeds.

use ferrelm_plot::Series;

/// The value of that rank (0 is the least, 1 the greatest), or NaN if there are none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, rank: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
        .get((rank * (values.len() as f64 - 1.0)).round() as usize)
        .copied()
        .unwrap_or(f64::NAN)
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// A line through the median at each x, over a band between the quartiles.
pub(crate) fn median_line(name: impl Into<String>, samples: &[(f64, Vec<f64>)]) -> Series {
    let at = |values: &[f64], rank| quantile(values.iter().copied(), rank);
    Series::line(
        name,
        samples.iter().map(|(x, values)| (*x, at(values, 0.5))),
    )
    .band(
        samples
            .iter()
            .map(|(_, values)| (at(values, 0.25), at(values, 0.75))),
    )
}
