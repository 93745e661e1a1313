//! The frame of a panel, and the lines and points inside it.

use crate::axis::Axis;
use crate::canvas::{
    Canvas, GRID, INK, LABEL_SIZE, Point, Rect, TICK_SIZE, Type, shorten, text_width,
};
use crate::legend::{Legend, Look};
use crate::{Panel, Series};

/// The most room that the text of a tick may take.
const TICK_ROOM: f64 = 165.0;

fn widest_tick(axis: &Axis) -> f64 {
    axis.ticks
        .iter()
        .map(|(_, text)| text_width(text, TICK_SIZE))
        .fold(0.0, f64::max)
        .min(TICK_ROOM)
}

/// Draws the title, the ticks' text and the labels inside `cell`, and returns what is left for data.
pub(crate) fn frame(canvas: &Canvas<'_>, cell: Rect, panel: &Panel, x: &Axis, y: &Axis) -> Rect {
    let label_room = |label: &str| if label.is_empty() { 0.0 } else { 20.0 };
    let left = cell.left + 14.0 + label_room(&panel.y.label) + widest_tick(y).max(28.0);
    let right = cell.right - 20.0;
    let upwards = (widest_tick(x) + 3.0) * x.ticks.len() as f64 > right - left;
    let bottom = cell.bottom
        - 16.0
        - label_room(&panel.x.label)
        - if upwards { widest_tick(x) } else { TICK_SIZE };
    let area = Rect {
        left,
        top: cell.top + 28.0,
        right,
        bottom,
    };

    // Ticks too close to read are thinned out.
    let every = |axis: &Axis, room: f64| {
        ((axis.ticks.len() as f64 * TICK_SIZE / room).ceil() as usize).max(1)
    };
    for (at, text) in x.ticks.iter().step_by(every(x, area.width())) {
        let (below, set) = if upwards {
            (6.0, Type::ending(TICK_SIZE).upwards())
        } else {
            (12.0, Type::centred(TICK_SIZE))
        };
        canvas.text(
            &shorten(text, TICK_SIZE, TICK_ROOM),
            (area.at((*at, 0.0)).0, bottom + below),
            set,
        );
    }
    for (at, text) in y.ticks.iter().step_by(every(y, area.height())) {
        canvas.text(
            &shorten(text, TICK_SIZE, TICK_ROOM),
            (left - 6.0, area.at((0.0, *at)).1),
            Type::ending(TICK_SIZE),
        );
    }
    let (middle, label) = (area.at((0.5, 0.5)), Type::centred(LABEL_SIZE));
    let title = shorten(&panel.title, LABEL_SIZE * 1.1, cell.width() - 12.0);
    let title_x = middle
        .0
        .min(cell.right - 6.0 - text_width(&title, LABEL_SIZE * 1.1) / 2.0);
    canvas.text(&title, (title_x, cell.top + 15.0), label.bold());
    canvas.text(
        &shorten(&panel.x.label, LABEL_SIZE, area.width() + 36.0),
        (middle.0, cell.bottom - 17.0),
        label,
    );
    canvas.text(
        &shorten(&panel.y.label, LABEL_SIZE, area.height() + 50.0),
        (cell.left + 14.0, middle.1),
        label.upwards(),
    );
    area
}

/// A line right across `area`, at a fraction of its width.
pub(crate) fn vertical(area: Rect, at: f64) -> [Point; 2] {
    [area.at((at, 0.0)), area.at((at, 1.0))]
}

fn horizontal(area: Rect, at: f64) -> [Point; 2] {
    [area.at((0.0, at)), area.at((1.0, at))]
}

pub(crate) fn draw(canvas: &Canvas<'_>, cell: Rect, panel: &Panel, legend: &Legend<'_>) {
    let points = || panel.series.iter().flat_map(|series| &series.points);
    let bands = panel
        .series
        .iter()
        .flat_map(|series| &series.band)
        .flat_map(|&(low, high)| [low, high]);
    let x = Axis::new(&panel.x, points().map(|point| point.0));
    let y = Axis::new(&panel.y, points().map(|point| point.1).chain(bands));
    let area = frame(canvas, cell, panel, &x, &y);
    let directions = [
        (&x, &panel.x, vertical as fn(Rect, f64) -> [Point; 2]),
        (&y, &panel.y, horizontal),
    ];
    for (axis, _, across) in directions {
        axis.ticks
            .iter()
            .for_each(|(at, _)| canvas.line(&across(area, *at), GRID, 0.7, None));
    }
    let plot = Plot {
        canvas,
        area,
        x: &x,
        y: &y,
    };
    panel
        .series
        .iter()
        .for_each(|series| plot.band(series, legend.look(series)));
    for (axis, spec, across) in directions {
        for (value, name) in &spec.references {
            if let Some(at) = axis.fraction(*value).filter(|at| (0.0..=1.0).contains(at)) {
                legend.reference_look(name).line(canvas, &across(area, at));
            }
        }
    }
    panel
        .series
        .iter()
        .for_each(|series| plot.series(series, legend.look(series)));
    canvas.line(&area.corners(), INK, 0.8, None);
}

struct Plot<'a, 'b> {
    canvas: &'a Canvas<'b>,
    area: Rect,
    x: &'a Axis,
    y: &'a Axis,
}

fn inside((x, y): Point) -> bool {
    (0.0..=1.0).contains(&x) && (0.0..=1.0).contains(&y)
}

/// The part of a segment that is inside the unit square (Liang and Barsky).
fn clip(from: Point, to: Point) -> Option<[Point; 2]> {
    let (mut enter, mut leave) = (0f64, 1f64);
    for (start, change) in [(from.0, to.0 - from.0), (from.1, to.1 - from.1)] {
        if change != 0.0 {
            let (a, b) = (-start / change, (1.0 - start) / change);
            (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
        } else if !(0.0..=1.0).contains(&start) {
            return None;
        }
    }
    (enter <= leave).then(|| {
        [enter, leave].map(|t| (from.0 + t * (to.0 - from.0), from.1 + t * (to.1 - from.1)))
    })
}

impl Plot<'_, '_> {
    fn band(&self, series: &Series, look: Look) {
        let edge = |(point, &(low, high)): (&Point, &Point)| {
            let x = self
                .x
                .fraction(point.0)
                .filter(|x| (0.0..=1.0).contains(x))?;
            // On a log axis a band may reach down to zero.
            let low = self.y.fraction(low).or((low <= 0.0).then_some(0.0))?;
            Some([low, self.y.fraction(high)?].map(|y| self.area.at((x, y.clamp(0.0, 1.0)))))
        };
        let edges: Vec<_> = series.points.iter().zip(&series.band).map(edge).collect();
        if !series.joined {
            return edges
                .iter()
                .flatten()
                .for_each(|bar| self.canvas.line(bar, look.colour, 1.2, None));
        }
        for run in edges.split(Option::is_none).filter(|run| run.len() > 1) {
            let run = run.iter().flatten();
            let outline: Vec<Point> = run
                .clone()
                .map(|edge| edge[0])
                .chain(run.rev().map(|edge| edge[1]))
                .collect();
            self.canvas.fill(&outline, look.colour, 0.15);
        }
    }

    fn series(&self, series: &Series, look: Look) {
        let places: Vec<_> = series
            .points
            .iter()
            .map(|&(x, y)| self.x.fraction(x).zip(self.y.fraction(y)))
            .collect();
        for run in places.split(Option::is_none) {
            let run: Vec<Point> = run.iter().flatten().copied().collect();
            if series.joined {
                self.path(&run, look);
            }
            // A line of one point would not show.
            if series.marked || run.len() == 1 {
                run.iter()
                    .filter(|&&at| inside(at))
                    .for_each(|&at| look.marker(self.canvas, self.area.at(at), places.len() > 150));
            }
        }
    }

    fn path(&self, run: &[Point], look: Look) {
        let mut piece = Vec::new();
        for (i, pair) in run.windows(2).enumerate() {
            if let Some(ends) = clip(pair[0], pair[1]) {
                let fresh = usize::from(!piece.is_empty());
                piece.extend(ends[fresh..].iter().map(|&end| self.area.at(end)));
            }
            if !piece.is_empty() && (!inside(pair[1]) || i + 2 == run.len()) {
                look.line(self.canvas, &std::mem::take(&mut piece));
            }
        }
    }
}
