/// One named run of points.
#[derive(Clone, Debug)]
#[must_use]
pub struct Series {
    pub(crate) name: String,
    pub(crate) points: Vec<(f64, f64)>,
    pub(crate) band: Vec<(f64, f64)>,
    pub(crate) joined: bool,
    pub(crate) marked: bool,
    pub(crate) style: Option<(usize, usize)>,
}

impl Series {
    /// Points `(x, y)` joined by a line. An empty name keeps it out of the legend.
    pub fn line(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self {
            name: name.into(),
            points: points.into_iter().collect(),
            band: Vec::new(),
            joined: true,
            marked: false,
            style: None,
        }
    }

    /// Points `(x, y)` drawn as markers alone.
    pub fn points(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self {
            joined: false,
            ..Self::line(name, points).markers()
        }
    }

    /// Marks each point of a line.
    pub fn markers(self) -> Self {
        Self {
            marked: true,
            ..self
        }
    }

    /// A `(low, high)` for each point: a shaded band behind a line, or error bars on markers.
    pub fn band(self, band: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self {
            band: band.into_iter().collect(),
            ..self
        }
    }

    /// Chooses the colour and the dash (0 is solid) by number, in place of the order of the names.
    pub fn style(self, colour: usize, dash: usize) -> Self {
        Self {
            style: Some((colour, dash)),
            ..self
        }
    }
}

/// What is asked of one axis.
#[derive(Clone, Debug, Default)]
pub(crate) struct AxisSpec {
    pub(crate) label: String,
    pub(crate) log: bool,
    pub(crate) range: Option<(f64, f64)>,
    pub(crate) categories: Vec<String>,
    /// Positions and names of the reference lines that cross this axis.
    pub(crate) references: Vec<(f64, String)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Chart,
    Bars(Vec<f64>),
    HeatMap(Vec<f64>),
}

/// One plot of a [`Figure`](crate::Figure).
#[derive(Clone, Debug)]
#[must_use]
pub struct Panel {
    pub(crate) title: String,
    pub(crate) x: AxisSpec,
    pub(crate) y: AxisSpec,
    pub(crate) series: Vec<Series>,
    pub(crate) content: Content,
}

fn strings(labels: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    labels.into_iter().map(Into::into).collect()
}

impl Panel {
    /// A panel for lines and points.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            x: AxisSpec::default(),
            y: AxisSpec::default(),
            series: Vec::new(),
            content: Content::Chart,
        }
    }

    /// Horizontal bars from zero, top to bottom, each with its label and its value.
    pub fn bars(
        title: impl Into<String>,
        bars: impl IntoIterator<Item = (impl Into<String>, f64)>,
    ) -> Self {
        let (labels, values): (Vec<_>, _) = bars.into_iter().unzip();
        let mut panel = Self {
            content: Content::Bars(values),
            ..Self::new(title)
        };
        panel.y.categories = strings(labels);
        panel
    }

    /// A grid of shaded cells, given row after row. Each shows its value if there is room.
    pub fn heat_map(
        title: impl Into<String>,
        rows: impl IntoIterator<Item = impl Into<String>>,
        cols: impl IntoIterator<Item = impl Into<String>>,
        cells: impl IntoIterator<Item = f64>,
    ) -> Self {
        let mut panel = Self::new(title).x_categories(cols);
        panel.y.categories = strings(rows);
        panel.content = Content::HeatMap(
            cells
                .into_iter()
                .take(panel.x.categories.len() * panel.y.categories.len())
                .collect(),
        );
        panel
    }

    /// Labels the axes.
    pub fn axes(mut self, x: impl Into<String>, y: impl Into<String>) -> Self {
        (self.x.label, self.y.label) = (x.into(), y.into());
        self
    }

    /// Adds lines or points to a panel made by [`new`](Self::new).
    pub fn series(mut self, series: Series) -> Self {
        self.series.push(series);
        self
    }

    /// Makes the x axis logarithmic.
    pub fn log_x(mut self) -> Self {
        self.x.log = true;
        self
    }

    /// Makes the y axis logarithmic.
    pub fn log_y(mut self) -> Self {
        self.y.log = true;
        self
    }

    /// Fixes the x axis. What lies outside is cut off.
    pub fn x_range(mut self, low: f64, high: f64) -> Self {
        self.x.range = Some((low, high));
        self
    }

    /// Fixes the y axis. What lies outside is cut off.
    pub fn y_range(mut self, low: f64, high: f64) -> Self {
        self.y.range = Some((low, high));
        self
    }

    /// Names the positions x = 0, 1, 2 and so on.
    pub fn x_categories(mut self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.x.categories = strings(labels);
        self
    }

    /// A horizontal reference line, named in the legend unless the name is empty.
    pub fn h_line(mut self, y: f64, name: impl Into<String>) -> Self {
        self.y.references.push((y, name.into()));
        self
    }

    /// A vertical reference line, named in the legend unless the name is empty.
    pub fn v_line(mut self, x: f64, name: impl Into<String>) -> Self {
        self.x.references.push((x, name.into()));
        self
    }
}
