use ferrelm::{
    Matrix,
    csvd::Triplets,
    svd::{Side, SvdModel},
};
use ferrelm_plot::{Figure, Panel, Series};

use super::grid::Grid;
use super::report::{patterns, strongest, vectors};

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

/// The number of the first pair that has scores, from 0, and the scores of each side.
pub(super) type Scores = (usize, [Matrix; 2]);

fn spectrum(triplets: &Triplets) -> [Panel; 2] {
    let values = triplets.values();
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
    [
        per_mode("Spectrum", values.iter().copied()).axes("singular value", ""),
        shares.axes("%", ""),
    ]
}

/// The scan over lags, or else the p-values, or else the score correlations.
fn evidence(triplets: &Triplets) -> Panel {
    if let Some(lags) = triplets.lags() {
        let line = |mode: usize| {
            let points = lags
                .iter()
                .map(|(lag, values)| (f64::from(*lag), values[mode]));
            Series::line(format!("mode {}", mode + 1), points).markers()
        };
        let panel = Panel::new("Singular values by lag").axes("rows by which y follows x", "");
        return (0..triplets.values().len().min(MODES_DRAWN))
            .map(line)
            .fold(panel, Panel::series);
    }
    match (triplets.p_values(), triplets.score_correlations()) {
        (Some(p_values), _) => {
            per_mode("Chance of so large a value", p_values.iter().copied()).axes("p-value", "")
        }
        (_, Some(correlations)) => per_mode(
            "Correlation of the two scores",
            correlations.iter().copied(),
        ),
        _ => per_mode(
            "Correlation of the two scores: not known",
            std::iter::empty(),
        ),
    }
}

/// One value for each column of a side: a map if the names make one, and otherwise bars for the largest.
fn of_columns(
    model: &SvdModel,
    (side, grid): (Side, Option<&Grid>),
    what: &str,
    values: &Matrix,
    mode: usize,
) -> Panel {
    let (triplets, names) = (model.triplets(), model.names(side));
    let (name, left_out) = match side {
        Side::X => ("x", triplets.x_left_out()),
        Side::Y => ("y", triplets.y_left_out()),
    };
    let mut title = format!("Mode {}: {name}", mode + 1);
    if let Some(grid) = grid {
        return grid.map(
            &title,
            what,
            &Vec::from_iter(values.view().col(mode)),
            left_out,
        );
    }
    if names.len() > COLUMNS_DRAWN {
        title += &format!(", largest {COLUMNS_DRAWN} of {}", names.len());
    }
    let bars = strongest(values, mode, COLUMNS_DRAWN).into_iter();
    Panel::bars(title, bars.map(|col| (&names[col], values[(col, mode)]))).axes(what, "")
}

/// Both scores of a mode, each over its own spread.
fn in_time(triplets: &Triplets, (first, scores): &Scores, mode: usize) -> Panel {
    let line = |(side, scores): (usize, &Matrix)| {
        let squares: Vec<f64> = scores
            .view()
            .col(mode)
            .map(|v| v * v)
            .filter(|v| !v.is_nan())
            .collect();
        let spread = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
        let points = (first + 1..).zip(scores.view().col(mode));
        let points = points.map(|(row, score)| (row as f64, score / spread));
        Series::line(["score of x", "score of y"][side], points).style(2 + side, 0)
    };
    let correlation = triplets
        .score_correlations()
        .map(|r| format!(", r = {:.2}", r[mode]));
    let title = format!(
        "Mode {}: scores{}",
        mode + 1,
        correlation.unwrap_or_default()
    );
    let panel = Panel::new(title).axes(
        if *first > 0 {
            "row (the latest)"
        } else {
            "row"
        },
        "standard deviations",
    );
    scores
        .iter()
        .enumerate()
        .map(line)
        .fold(panel, Panel::series)
}

/// The spectrum, and below it each leading mode: the loadings or the patterns of each side, and the scores.
pub(super) fn modes(model: &SvdModel, scores: Option<&Scores>, with_patterns: bool) -> Figure {
    let triplets = model.triplets();
    let grids = [Side::X, Side::Y].map(|side| Grid::of(model.names(side)));
    let sides = [(Side::X, grids[0].as_ref()), (Side::Y, grids[1].as_ref())];
    let mut panels = Vec::from(spectrum(triplets));
    panels.push(evidence(triplets));
    for mode in 0..triplets.values().len().min(MODES_DRAWN) {
        let pattern = |kind: usize, what| {
            let known = sides
                .into_iter()
                .filter_map(|side| Some((side, patterns(model, side.0)[kind]?)));
            Vec::from_iter(known.map(|(side, values)| of_columns(model, side, what, values, mode)))
        };
        let empty = (0, [Matrix::zeros(0, mode + 1), Matrix::zeros(0, mode + 1)]);
        let scores = scores.unwrap_or(&empty);
        if with_patterns && triplets.x_homogeneous().is_some() {
            panels.extend(pattern(0, "homogeneous r"));
            panels.push(in_time(triplets, scores, mode));
            panels.extend(pattern(1, "heterogeneous r"));
            let points = scores.1[0]
                .view()
                .col(mode)
                .zip(scores.1[1].view().col(mode));
            let panel = Panel::new(format!("Mode {}: score against score", mode + 1));
            panels.push(
                panel
                    .axes("score of x", "score of y")
                    .series(Series::points("", points)),
            );
        } else {
            panels.extend(
                sides.map(|side| of_columns(model, side, "loading", vectors(model, side.0), mode)),
            );
            panels.push(in_time(triplets, scores, mode));
        }
    }
    let figure = Figure::new("What x and y share")
        .columns(3)
        .panel_size(420, 326);
    panels.into_iter().fold(figure, Figure::panel)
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
