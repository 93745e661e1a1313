//! From data to a range, its ticks and their text.

use crate::panel::AxisSpec;

/// Larger magnitudes are drawn at this one, so that differences stay finite.
const LIMIT: f64 = 1e300;

pub(crate) struct Axis {
    log: bool,
    low: f64,
    high: f64,
    /// The fraction of the way along, and the text.
    pub(crate) ticks: Vec<(f64, String)>,
}

fn stretch(value: f64, log: bool) -> Option<f64> {
    let value = if log { value.log10() } else { value };
    value.is_finite().then(|| value.clamp(-LIMIT, LIMIT))
}

impl Axis {
    pub(crate) fn new(spec: &AxisSpec, data: impl Iterator<Item = f64>) -> Self {
        let count = spec.categories.len();
        if count > 0 {
            let place =
                |(i, name): (usize, &String)| ((i as f64 + 0.5) / count as f64, name.clone());
            return Self {
                log: false,
                low: -0.5,
                high: count as f64 - 0.5,
                ticks: spec.categories.iter().enumerate().map(place).collect(),
            };
        }
        let log = spec.log;
        let values: Vec<f64> = data
            .chain(spec.references.iter().map(|line| line.0))
            .filter_map(|v| stretch(v, log))
            .collect();
        let fixed = spec
            .range
            .and_then(|(low, high)| stretch(low, log).zip(stretch(high, log)));
        let (low, high) = fixed
            .filter(|&(low, high)| distinct(low, high))
            .unwrap_or_else(|| padded_range(&values));
        let mut axis = Self {
            log,
            low,
            high,
            ticks: Vec::new(),
        };
        let ticks = if log {
            log_ticks(low, high)
        } else {
            linear_ticks(
                low,
                high,
                if values.len() > 1 && values.iter().all(|v| v.fract() == 0.0) && high - low > 1.5 {
                    1.0
                } else {
                    0.0
                },
            )
        };
        let placed = ticks
            .into_iter()
            .filter_map(|(value, text)| axis.fraction(value).zip(Some(text)));
        axis.ticks = placed
            .filter(|(at, _)| (-1e-9..=1.0 + 1e-9).contains(at))
            .collect();
        axis
    }

    /// 0 at the low end and 1 at the high end; `None` for a value that has no place on this axis.
    pub(crate) fn fraction(&self, value: f64) -> Option<f64> {
        stretch(value, self.log).map(|v| ((v - self.low) / (self.high - self.low)).clamp(-1e6, 1e6))
    }
}

fn distinct(low: f64, high: f64) -> bool {
    high - low > (1e-12 * low.abs().max(high.abs())).max(1.0 / LIMIT)
}

fn padded_range(values: &[f64]) -> (f64, f64) {
    let bound = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).unwrap_or(0.0);
    let (low, high) = (bound(f64::min), bound(f64::max));
    let pad = if distinct(low, high) {
        0.04 * (high - low)
    } else {
        (0.1 * high.abs()).max(0.5)
    };
    (low - pad, high + pad)
}

/// The smallest of 1, 2 or 5 times a power of ten that is at least `least`.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|m| m * power)
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(10.0 * power)
}

fn multiples(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    ((low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64)
        .map(move |i| i as f64 * step)
}

fn linear_ticks(low: f64, high: f64, least_step: f64) -> Vec<(f64, String)> {
    let step = round_step(((high - low) / 6.5).max(least_step));
    let (decade, largest) = ((step.log10() + 1e-9).floor(), low.abs().max(high.abs()));
    let text = |value: f64| match value {
        0.0 => "0".to_owned(),
        _ if (1e-3..1e6).contains(&largest) => format!("{value:.0$}", (-decade).max(0.0) as usize),
        _ => format!(
            "{value:.0$e}",
            (largest.log10().floor() - decade).max(0.0) as usize
        ),
    };
    multiples(step, low, high)
        .map(|value| (value, text(value).replace('-', "−")))
        .collect()
}

fn log_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    if high - low < 0.7 {
        return linear_ticks(10f64.powf(low), 10f64.powf(high).min(f64::MAX), 0.0);
    }
    if high - low < 2.0 {
        let decades = multiples(1.0, low.floor(), high)
            .flat_map(|e| [1.0, 2.0, 5.0].map(|m| m * 10f64.powf(e)));
        return decades.map(|value| (value, number(value))).collect();
    }
    let raised = |digit: char| {
        digit
            .to_digit(10)
            .and_then(|d| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(d as usize))
            .unwrap_or('⁻')
    };
    let power = |e: f64| {
        (
            10f64.powf(e),
            format!(
                "10{}",
                e.to_string().chars().map(raised).collect::<String>()
            ),
        )
    };
    multiples(round_step(((high - low) / 7.5).max(1.0)), low, high)
        .map(power)
        .collect()
}

/// A count in full, and anything else to three significant digits.
pub(crate) fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    let text = match value.abs() {
        size if size < 1e7 && value.fract() == 0.0 => (value + 0.0).to_string(),
        1e-3..1e7 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    };
    text.replace('-', "−")
}
