//! The few drawing primitives, in fractional pixels. Only this file knows plotters.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub(crate) type Point = (f64, f64);
pub(crate) type Rgb = (u8, u8, u8);

pub(crate) const INK: Rgb = (34, 34, 34);
pub(crate) const GRID: Rgb = (228, 228, 228);
pub(crate) const PAPER: Rgb = (255, 255, 255);
pub(crate) const TICK_SIZE: f64 = 11.0;
pub(crate) const LABEL_SIZE: f64 = 12.0;

/// plotters takes whole coordinates, so it draws this many times larger than the figure is shown.
const ZOOM: f64 = 10.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rect {
    pub(crate) left: f64,
    pub(crate) top: f64,
    pub(crate) right: f64,
    pub(crate) bottom: f64,
}

impl Rect {
    pub(crate) fn width(self) -> f64 {
        self.right - self.left
    }

    pub(crate) fn height(self) -> f64 {
        self.bottom - self.top
    }

    /// The point at these fractions of the way right and up.
    pub(crate) fn at(self, (x, y): Point) -> Point {
        (
            self.left + x * self.width(),
            self.bottom - y * self.height(),
        )
    }

    pub(crate) fn corners(self) -> [Point; 5] {
        [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0)].map(|corner| self.at(corner))
    }
}

/// How a piece of text is set. It is always centred across its line.
#[derive(Clone, Copy)]
pub(crate) struct Type {
    size: f64,
    anchor: HPos,
    colour: Rgb,
    bold: bool,
    upwards: bool,
}

impl Type {
    pub(crate) fn centred(size: f64) -> Self {
        Self {
            size,
            anchor: HPos::Center,
            colour: INK,
            bold: false,
            upwards: false,
        }
    }

    pub(crate) fn starting(size: f64) -> Self {
        Self {
            anchor: HPos::Left,
            ..Self::centred(size)
        }
    }

    pub(crate) fn ending(size: f64) -> Self {
        Self {
            anchor: HPos::Right,
            ..Self::centred(size)
        }
    }

    pub(crate) fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub(crate) fn upwards(self) -> Self {
        Self {
            upwards: true,
            ..self
        }
    }

    pub(crate) fn colour(self, colour: Rgb) -> Self {
        Self { colour, ..self }
    }
}

/// A generous guess, since the viewer chooses the font.
pub(crate) fn text_width(text: &str, size: f64) -> f64 {
    let em = |c: char| match c {
        ' ' | '.' | ',' | ':' | 'i' | 'l' | 'j' | 't' | 'f' | 'r' | '(' | ')' => 0.36,
        'm' | 'w' | 'M' | 'W' | '\u{2e80}'.. => 1.0,
        'A'..='Z' => 0.76,
        _ => 0.65,
    };
    size * text.chars().map(em).sum::<f64>()
}

/// The text, without its middle if it is wider than `room`. Long names often differ only at their ends.
pub(crate) fn shorten(text: &str, size: f64, room: f64) -> String {
    if text_width(text, size) <= room + 0.01 {
        return text.to_owned();
    }
    let fitting = |chars: &mut dyn Iterator<Item = char>, share: f64| {
        let mut left = share * (room - size);
        Vec::from_iter(chars.take_while(|c| {
            left -= text_width(c.encode_utf8(&mut [0; 4]), size);
            left >= 0.0
        }))
    };
    let (head, tail) = (
        fitting(&mut text.chars(), 0.6),
        fitting(&mut text.chars().rev(), 0.4),
    );
    head.into_iter()
        .chain(['…'])
        .chain(tail.into_iter().rev())
        .collect()
}

pub(crate) struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Shift>);

fn zoom((x, y): Point) -> (i32, i32) {
    ((x * ZOOM).round() as i32, (y * ZOOM).round() as i32)
}

fn zoom_all(points: &[Point]) -> Vec<(i32, i32)> {
    let mut points: Vec<_> = points.iter().copied().map(zoom).collect();
    points.dedup();
    points
}

fn paint((r, g, b): Rgb) -> RGBColor {
    RGBColor(r, g, b)
}

// Drawing into a string cannot fail, so the results are dropped.
impl Canvas<'_> {
    pub(crate) fn render(width: f64, height: f64, draw: impl FnOnce(&Canvas<'_>)) -> String {
        let (mut svg, (w, h)) = (String::new(), zoom((width, height)));
        {
            let canvas =
                Canvas(SVGBackend::with_string(&mut svg, (w as u32, h as u32)).into_drawing_area());
            let _ = canvas.0.fill(&WHITE);
            draw(&canvas);
        }
        let shown = format!(r#"width="{width:.0}" height="{height:.0}" stroke-linejoin="round""#);
        svg.replacen(&format!(r#"width="{w}" height="{h}""#), &shown, 1)
    }

    /// `dash` is the length of a stroke and of a gap.
    pub(crate) fn line(&self, points: &[Point], colour: Rgb, width: f64, dash: Option<Point>) {
        let (points, style) = (
            zoom_all(points),
            paint(colour).stroke_width((width * ZOOM) as u32),
        );
        let _ = match dash.map(zoom) {
            Some((stroke, gap)) => self
                .0
                .draw(&DashedPathElement::new(points, stroke, gap, style)),
            None => self.0.draw(&PathElement::new(points, style)),
        };
    }

    pub(crate) fn fill(&self, points: &[Point], colour: Rgb, opacity: f64) {
        let _ = self.0.draw(&Polygon::new(
            zoom_all(points),
            paint(colour).mix(opacity).filled(),
        ));
    }

    pub(crate) fn dot(&self, centre: Point, radius: f64, colour: Rgb, opacity: f64) {
        let _ = self.0.draw(&Circle::new(
            zoom(centre),
            (radius * ZOOM) as i32,
            paint(colour).mix(opacity).filled(),
        ));
    }

    pub(crate) fn text(&self, text: &str, at: Point, set: Type) {
        // plotters escapes markup, but XML has no way at all to write most control characters.
        let forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let text: String = text
            .chars()
            .map(|c| {
                if c.is_whitespace() {
                    ' '
                } else if forbidden(c) {
                    '\u{fffd}'
                } else {
                    c
                }
            })
            .collect();
        if text.is_empty() {
            return;
        }
        let weight = if set.bold {
            FontStyle::Bold
        } else {
            FontStyle::Normal
        };
        let turn = if set.upwards {
            FontTransform::Rotate270
        } else {
            FontTransform::None
        };
        // The SVG backend divides sizes by 1.24.
        let font = FontDesc::new(
            FontFamily::Name("Helvetica, Arial, sans-serif"),
            set.size * ZOOM * 1.24,
            weight,
        )
        .transform(turn);
        let style = font
            .color(&paint(set.colour))
            .pos(Pos::new(set.anchor, VPos::Center));
        let _ = self.0.draw_text(
            &crate::direction::isolated(&text, "\u{2067}", "\u{2069}"),
            &style,
            zoom(at),
        );
    }
}
