//! Panels whose rows are named: bars and heat maps.

use crate::Panel;
use crate::axis::{Axis, number};
use crate::canvas::{Canvas, GRID, INK, PAPER, Rect, TICK_SIZE, Type, text_width};
use crate::chart::{frame, vertical};
use crate::legend::{COLOURS, Legend};

/// The rows' names from the top down.
fn row_axis(panel: &Panel) -> Axis {
    let mut axis = Axis::new(&panel.y, std::iter::empty());
    axis.ticks.truncate(panel.y.categories.len());
    axis.ticks.iter_mut().for_each(|tick| tick.0 = 1.0 - tick.0);
    axis
}

pub(crate) fn bars(
    canvas: &Canvas<'_>,
    cell: Rect,
    panel: &Panel,
    values: &[f64],
    legend: &Legend<'_>,
) {
    // Room is left past the longest bars for their values.
    let finite = || values.iter().copied().filter(|v| v.is_finite());
    let (low, high) = (finite().fold(0.0, f64::min), finite().fold(0.0, f64::max));
    let room = if low < 0.0 && high > 0.0 { 0.3 } else { 0.2 } * (high - low);
    let ends = [
        if low < 0.0 { low - room } else { 0.0 },
        if high > 0.0 { high + room } else { 0.0 },
    ];
    let (x, y) = (Axis::new(&panel.x, finite().chain(ends)), row_axis(panel));
    let area = frame(canvas, cell, panel, &x, &y);
    x.ticks
        .iter()
        .for_each(|(at, _)| canvas.line(&vertical(area, *at), GRID, 0.7, None));
    let place = |value| x.fraction(value).map(|at| at.clamp(0.0, 1.0));
    let (zero, pitch) = (
        place(0.0).unwrap_or(0.0),
        area.height() / values.len() as f64,
    );
    for (&value, (row, _)) in values.iter().zip(&y.ticks) {
        let ((left, middle), (right, _)) = (
            area.at((zero, *row)),
            area.at((place(value).unwrap_or(zero), *row)),
        );
        let half = (0.36 * pitch).min(14.0);
        let bar = Rect {
            left,
            top: middle - half,
            right,
            bottom: middle + half,
        };
        canvas.fill(&bar.corners(), COLOURS[usize::from(value < 0.0)], 1.0);
        if pitch >= TICK_SIZE {
            let (gap, set) = if value < 0.0 {
                (-4.0, Type::ending(10.0))
            } else {
                (4.0, Type::starting(10.0))
            };
            canvas.text(&number(value), (right + gap, middle), set);
        }
    }
    for (value, name) in &panel.x.references {
        place(*value).into_iter().for_each(|at| {
            legend
                .reference_look(name)
                .line(canvas, &vertical(area, at))
        });
    }
    canvas.line(&vertical(area, zero), INK, 0.8, None);
    canvas.line(&area.corners(), INK, 0.8, None);
}

/// White is zero; blue deepens with a positive value and orange with a negative one. No value is grey.
pub(crate) fn heat_map(canvas: &Canvas<'_>, cell: Rect, panel: &Panel, cells: &[f64]) {
    let area = frame(
        canvas,
        cell,
        panel,
        &Axis::new(&panel.x, std::iter::empty()),
        &row_axis(panel),
    );
    let (rows, cols) = (panel.y.categories.len(), panel.x.categories.len().max(1));
    let (width, height) = (area.width() / cols as f64, area.height() / rows as f64);
    let largest = cells
        .iter()
        .filter(|v| v.is_finite())
        .fold(f64::MIN_POSITIVE, |most, v| most.max(v.abs()));
    let widest = cells
        .iter()
        .map(|&v| text_width(&number(v), 1.0))
        .fold(0.0, f64::max);
    let size = (0.9 * width / widest).min(0.8 * height).min(TICK_SIZE);
    for (i, &value) in cells.iter().enumerate().filter(|(_, v)| **v != 0.0) {
        let (left, top) = (
            area.left + (i % cols) as f64 * width,
            area.top + (i / cols) as f64 * height,
        );
        let (patch, depth) = (
            Rect {
                left,
                top,
                right: left + width,
                bottom: top + height,
            },
            0.06 + 0.94 * (value.abs() / largest),
        );
        if !value.is_finite() {
            canvas.fill(&patch.corners(), INK, 0.45);
            continue;
        }
        canvas.fill(&patch.corners(), COLOURS[usize::from(value < 0.0)], depth);
        if size >= 6.0 {
            canvas.text(
                &number(value),
                patch.at((0.5, 0.5)),
                Type::centred(size).colour(if depth > 0.65 { PAPER } else { INK }),
            );
        }
    }
    canvas.line(&area.corners(), INK, 0.8, None);
}
