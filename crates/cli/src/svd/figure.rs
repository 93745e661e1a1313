use ferrelm::{
    csvd::Triplets,
    svd::{Side, SvdModel},
};
use ferrelm_plot::{Figure, Panel};

use super::report::strongest;

const MODES_DRAWN: usize = 4;
const COLUMNS_DRAWN: usize = 12;

fn per_mode(title: &str, values: impl Iterator<Item = f64>) -> Panel {
    Panel::bars(
        title,
        values
            .take(COLUMNS_DRAWN)
            .enumerate()
            .map(|(mode, value)| (format!("mode {}", mode + 1), value)),
    )
}

/// The spectrum, and below it a row for each leading mode with the largest loadings of each side.
pub(super) fn modes(model: &SvdModel) -> Figure {
    let (triplets, values) = (model.triplets(), model.triplets().values());
    let shares = match triplets.squared_covariance_fractions() {
        Some(fractions) => per_mode(
            "Share of the squared covariance",
            fractions.iter().map(|share| 100.0 * share),
        ),
        None => per_mode(
            "Squared value, against the first",
            values
                .iter()
                .map(|value| 100.0 * (value / values[0]).powi(2)),
        ),
    };
    let mut figure = Figure::new("What x and y share")
        .columns(2)
        .panel(per_mode("Spectrum", values.iter().copied()).axes("singular value", ""))
        .panel(shares.axes("%", ""));
    for mode in 0..values.len().min(MODES_DRAWN) {
        for (side, name) in [(Side::X, "x"), (Side::Y, "y")] {
            let (loadings, all) = (
                strongest(model, side, mode, COLUMNS_DRAWN),
                model.names(side).len(),
            );
            let which = if loadings.len() < all {
                format!(", largest {} of {all}", loadings.len())
            } else {
                String::new()
            };
            figure = figure.panel(
                Panel::bars(format!("Mode {}: {name}{which}", mode + 1), loadings)
                    .axes("loading", ""),
            );
        }
    }
    figure
}

/// Each mode as an 8 x 8 image: its left vector beside its right one.
pub(super) fn digit_halves(triplets: &Triplets) -> Figure {
    let labels = || (0..8).map(|i| i.to_string());
    let image = |mode: usize| {
        let pixel = move |i: usize| {
            [triplets.left(), triplets.right()][i % 8 / 4][(i / 8 * 4 + i % 4, mode)]
        };
        let title = format!(
            "Mode {}: singular value {:.1}",
            mode + 1,
            triplets.values()[mode]
        );
        Panel::heat_map(
            title,
            labels(),
            labels(),
            (0..64).map(|i| (100.0 * pixel(i)).round()),
        )
        .axes("column: 0 to 3 are x, 4 to 7 are y", "row")
    };
    let figure =
        Figure::new("What the left and right halves of a digit share (loadings times 100)")
            .panel_size(340, 330);
    (0..triplets.values().len())
        .map(image)
        .fold(figure, Figure::panel)
}
