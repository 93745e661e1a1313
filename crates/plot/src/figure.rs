use crate::canvas::{Canvas, Rect, Type, shorten};
use crate::legend::Legend;
use crate::panel::Content;
use crate::{Panel, categories, chart, data};

/// A title, a grid of panels and one legend.
#[derive(Clone, Debug)]
#[must_use]
pub struct Figure {
    title: String,
    panels: Vec<Panel>,
    columns: Option<usize>,
    panel_size: Option<(u16, u16)>,
}

impl Figure {
    /// A figure without panels. The title may be empty.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            panels: Vec::new(),
            columns: None,
            panel_size: None,
        }
    }

    /// Adds a panel; they fill the grid row after row.
    pub fn panel(mut self, panel: Panel) -> Self {
        self.panels.push(panel);
        self
    }

    /// The panels in each row. The default is up to three, and two by two for four.
    pub fn columns(self, columns: usize) -> Self {
        Self {
            columns: Some(columns),
            ..self
        }
    }

    /// Each panel's size in pixels, at least 240 each way. By default it grows with the named rows and columns.
    pub fn panel_size(self, width: u16, height: u16) -> Self {
        Self {
            panel_size: Some((width, height)),
            ..self
        }
    }

    fn cell_size(&self) -> (f64, f64) {
        if let Some((width, height)) = self.panel_size {
            return (width.max(240).into(), height.max(240).into());
        }
        let most =
            |count: fn(&Panel) -> usize| self.panels.iter().map(count).max().unwrap_or(0) as f64;
        let (width, height) = if self.panels.len() > 1 {
            (420.0, 310.0)
        } else {
            (620.0, 400.0)
        };
        (
            (140.0 + 24.0 * most(|panel| panel.x.categories.len())).clamp(width, 1200.0),
            (110.0 + 18.0 * most(|panel| panel.y.categories.len())).clamp(height, 1000.0),
        )
    }

    /// The figure as a self-contained SVG document.
    pub fn to_svg(&self) -> String {
        let count = self.panels.len().max(1);
        let columns = self
            .columns
            .unwrap_or(if count == 4 { 2 } else { 3 })
            .clamp(1, count);
        let ((cell_width, cell_height), legend) = (self.cell_size(), Legend::new(&self.panels));
        let (width, top) = (
            cell_width * columns as f64,
            if self.title.is_empty() { 0.0 } else { 34.0 },
        );
        let bottom = top + cell_height * count.div_ceil(columns) as f64;
        Canvas::render(width, (bottom + legend.height(width)).ceil(), |canvas| {
            canvas.text(
                &shorten(&self.title, 15.5, width - 12.0),
                (width / 2.0, 20.0),
                Type::centred(14.0).bold(),
            );
            for (i, panel) in self.panels.iter().enumerate() {
                let (left, top) = (
                    (i % columns) as f64 * cell_width,
                    top + (i / columns) as f64 * cell_height,
                );
                let cell = Rect {
                    left,
                    top,
                    right: left + cell_width,
                    bottom: top + cell_height,
                };
                match &panel.content {
                    Content::Chart => chart::draw(canvas, cell, panel, &legend),
                    Content::Bars(values) => categories::bars(canvas, cell, panel, values, &legend),
                    Content::HeatMap(cells) => categories::heat_map(canvas, cell, panel, cells),
                }
            }
            legend.draw(canvas, bottom, width);
        })
    }

    /// Every number of the figure, under the header `panel,series,x,y,low,high`.
    ///
    /// A bar has its label as `x`. A heat map's cell has its row as `series` and its column as `x`.
    /// A reference line has only one of `x` and `y`.
    pub fn to_csv(&self) -> String {
        data::csv(&self.panels)
    }
}
