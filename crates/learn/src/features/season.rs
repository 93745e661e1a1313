//! Whether a target follows the time of year.

use std::f64::consts::TAU;

use linalg_core::{axpy, dot};
use records::Records;

const YEAR: f64 = 365.2425;
/// Dates further than this from the rest, such as 9999-12-31, stand for none.
const MOST_DAYS: f64 = 200.0 * YEAR;
/// Chance gives a chi-squared of four degrees this large once in 2,000 tables.
const SIGNIFICANT: f64 = 20.0;

/// Whether two harmonics of the year explain some of what a cubic trend in the dates at `at` leaves of the first target.
pub(super) fn has_season(records: &Records, at: usize) -> bool {
    let rows = records
        .values
        .view()
        .col(at)
        .zip(records.targets.view().col(0));
    let (days, mut rest): (Vec<f64>, Vec<f64>) = rows.filter(|row| row.0.abs() < MOST_DAYS).unzip();
    let centre = linalg_core::mean(&days);
    let powers =
        (0..4).map(|power| Vec::from_iter(days.iter().map(|day| (day - centre).powi(power))));
    let waves = [(1.0, 0.0), (1.0, 0.25), (2.0, 0.0), (2.0, 0.25)].map(|(turns, shift)| {
        Vec::from_iter(
            days.iter()
                .map(|day| (TAU * (turns * day / YEAR + shift)).sin()),
        )
    });
    // Gram and Schmidt.
    let (mut basis, mut explained) = (Vec::<Vec<f64>>::new(), 0.0);
    for (is_wave, mut column) in powers
        .map(|it| (false, it))
        .chain(waves.map(|it| (true, it)))
    {
        let before = linalg_core::norm(&column);
        basis
            .iter()
            .for_each(|unit| axpy(-dot(unit, &column), unit, &mut column));
        let length = linalg_core::norm(&column);
        if length > 1e-8 * before {
            column.iter_mut().for_each(|value| *value /= length);
            let along = dot(&column, &rest);
            axpy(-along, &column, &mut rest);
            explained += f64::from(is_wave) * along * along;
            basis.push(column);
        }
    }
    days.len() as f64 * explained > SIGNIFICANT * dot(&rest, &rest)
}
