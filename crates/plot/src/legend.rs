//! How each name is drawn, and the legend that says so.

use crate::canvas::{Canvas, LABEL_SIZE, Point, Rgb, Type, shorten, text_width};
use crate::{Panel, Series};

/// The palette of Okabe and Ito, without its yellow, which is faint on white.
pub(crate) const COLOURS: [Rgb; 7] = [
    (0, 114, 178),
    (213, 94, 0),
    (0, 158, 115),
    (204, 121, 167),
    (230, 159, 0),
    (86, 180, 233),
    (0, 0, 0),
];
const DASHES: [Option<Point>; 4] = [None, Some((7.0, 3.0)), Some((2.0, 2.0)), Some((13.0, 4.0))];
const REFERENCE_DASHES: [Option<Point>; 4] =
    [Some((5.0, 4.0)), Some((1.5, 2.5)), Some((12.0, 4.0)), None];
const SAMPLE: f64 = 32.0;
const ROW: f64 = 19.0;

#[derive(Clone, Copy)]
pub(crate) struct Look {
    pub(crate) colour: Rgb,
    dash: Option<Point>,
    width: f64,
    shape: usize,
}

impl Look {
    fn numbered((colour, dash): (usize, usize)) -> Self {
        Self {
            colour: COLOURS[colour % COLOURS.len()],
            dash: DASHES[dash % DASHES.len()],
            width: 1.6,
            shape: dash,
        }
    }

    fn reference(index: usize) -> Self {
        Self {
            colour: (90, 90, 90),
            dash: REFERENCE_DASHES[index % REFERENCE_DASHES.len()],
            width: 1.0,
            shape: 0,
        }
    }

    pub(crate) fn line(self, canvas: &Canvas<'_>, points: &[Point]) {
        canvas.line(points, self.colour, self.width, self.dash);
    }

    /// Markers in a crowd are small and let each other show through.
    pub(crate) fn marker(self, canvas: &Canvas<'_>, (x, y): Point, crowded: bool) {
        let (r, opacity) = if crowded { (1.8, 0.5) } else { (3.0, 1.0) };
        let corners: &[Point] = match self.shape % 4 {
            0 => return canvas.dot((x, y), r, self.colour, opacity),
            1 => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            2 => &[(0.0, -1.3), (1.2, 0.9), (-1.2, 0.9)],
            _ => &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
        };
        canvas.fill(
            &corners
                .iter()
                .map(|(dx, dy)| (x + r * dx, y + r * dy))
                .collect::<Vec<_>>(),
            self.colour,
            opacity,
        );
    }
}

/// The first series of each name, and each name of a reference line, in order of appearance.
pub(crate) struct Legend<'a> {
    series: Vec<&'a Series>,
    references: Vec<&'a str>,
}

impl<'a> Legend<'a> {
    pub(crate) fn new(panels: &'a [Panel]) -> Self {
        let mut legend = Self {
            series: Vec::new(),
            references: Vec::new(),
        };
        for panel in panels {
            for series in &panel.series {
                if !series.name.is_empty()
                    && legend.series.iter().all(|known| known.name != series.name)
                {
                    legend.series.push(series);
                }
            }
            for (_, name) in panel.y.references.iter().chain(&panel.x.references) {
                if !name.is_empty() && !legend.references.contains(&name.as_str()) {
                    legend.references.push(name);
                }
            }
        }
        legend
    }

    pub(crate) fn look(&self, series: &Series) -> Look {
        let index = self
            .series
            .iter()
            .position(|known| known.name == series.name)
            .unwrap_or(0);
        Look::numbered(series.style.unwrap_or((index, index)))
    }

    pub(crate) fn reference_look(&self, name: &str) -> Look {
        // An unnamed line is solid, unlike the first named ones.
        Look::reference(
            self.references
                .iter()
                .position(|known| *known == name)
                .unwrap_or(3),
        )
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.series
            .iter()
            .map(|series| series.name.as_str())
            .chain(self.references.iter().copied())
    }

    /// Where each entry starts, in centred rows below the origin.
    fn places(&self, width: f64) -> Vec<Point> {
        let mut rows: Vec<Vec<f64>> = Vec::new();
        for name in self.names() {
            let needed = (SAMPLE + 22.0 + text_width(name, LABEL_SIZE)).min(width - 16.0);
            match rows.last_mut() {
                Some(row) if row.iter().sum::<f64>() + needed <= width - 16.0 => row.push(needed),
                _ => rows.push(vec![needed]),
            }
        }
        let mut places = Vec::new();
        for (i, row) in rows.iter().enumerate() {
            let mut x = (width - row.iter().sum::<f64>()) / 2.0 + 8.0;
            for needed in row {
                places.push((x, (i as f64 + 0.5) * ROW));
                x += needed;
            }
        }
        places
    }

    pub(crate) fn height(&self, width: f64) -> f64 {
        self.places(width).last().map_or(0.0, |place| place.1 + ROW)
    }

    pub(crate) fn draw(&self, canvas: &Canvas<'_>, top: f64, width: f64) {
        for (i, (name, (x, y))) in self.names().zip(self.places(width)).enumerate() {
            let (y, series) = (top + y, self.series.get(i));
            let look = series.map_or_else(|| self.reference_look(name), |series| self.look(series));
            if series.is_none_or(|series| series.joined) {
                look.line(canvas, &[(x, y), (x + SAMPLE, y)]);
            }
            if series.is_some_and(|series| series.marked) {
                look.marker(canvas, (x + SAMPLE / 2.0, y), false);
            }
            canvas.text(
                &shorten(name, LABEL_SIZE, width - x - SAMPLE - 8.0),
                (x + SAMPLE + 6.0, y),
                Type::starting(LABEL_SIZE),
            );
        }
    }
}
