//! Weights for a few background rows, under which their mean prediction is that of all rows.

/// The weights stay as even as those of this share of the rows.
const LEAST_EFFECTIVE: f64 = 0.2;

/// The most even weights that give `values` this `mean`, or come near it: `exp(t value)`, over their sum.
pub(super) fn weights(values: &[f64], mean: Option<f64>) -> Vec<f64> {
    let even = linalg_core::mean(values);
    let reach = values
        .iter()
        .fold(0.0, |most: f64, value| most.max((value - even).abs()));
    let Some(mean) = mean.filter(|_| reach.is_normal()) else {
        return vec![1.0 / values.len() as f64; values.len()];
    };
    let side = (mean - even).signum();
    let tilted = |t: f64| {
        let mut weights =
            Vec::from_iter(values.iter().map(|value| side * t * (value - even) / reach));
        linalg_core::softmax(&mut weights);
        weights
    };
    let (mut low, mut high) = (0.0, 64.0);
    for _ in 0..40 {
        let (t, weights) = (f64::midpoint(low, high), tilted(f64::midpoint(low, high)));
        let is_short = side * (mean - linalg_core::dot(&weights, values)) > 0.0;
        let is_even =
            linalg_core::dot(&weights, &weights).recip() >= LEAST_EFFECTIVE * values.len() as f64;
        *(if is_short && is_even {
            &mut low
        } else {
            &mut high
        }) = t;
    }
    tilted(low)
}
