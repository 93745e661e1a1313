//! Columns whose names say where they lie on a map.

use ferrelm_plot::Panel;

/// More cells than this make a file that a browser draws slowly.
const MAX_CELLS: usize = 100_000;

/// The places of one side's columns. Each name holds two numbers, such as `sst_-22.5_117.5`: the
/// first runs up the map, and the second across.
pub(super) struct Grid {
    /// The values along the rows, from the top, and along the columns.
    axes: [Vec<f64>; 2],
    /// For each cell of the map, its column.
    cells: Vec<Option<usize>>,
}

/// The last two numbers in a name. An S or a W right after one makes it negative.
fn place(name: &str) -> Option<[f64; 2]> {
    let (mut numbers, mut rest) = (Vec::new(), name);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, from) = rest.split_at(start);
        let len = from
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(from.len());
        let size: f64 = from[..len]
            .parse()
            .ok()
            .filter(|size: &f64| size.is_finite())?;
        // A lone dash between two numbers parts them.
        let has_minus = before.ends_with('-') && (before.len() > 1 || numbers.is_empty());
        rest = &from[len..];
        numbers.push(if has_minus || rest.starts_with(['S', 'W']) {
            0.0 - size
        } else {
            size
        });
    }
    numbers.last_chunk().copied()
}

impl Grid {
    /// `None` unless the names fill a good part of a grid, each at a place of its own.
    pub(super) fn of(names: &[String]) -> Option<Self> {
        let places: Vec<[f64; 2]> = names
            .iter()
            .map(|name| place(name))
            .collect::<Option<_>>()?;
        let mut axes = [0, 1].map(|axis| {
            let mut values: Vec<f64> = places.iter().map(|place| place[axis]).collect();
            values.sort_by(f64::total_cmp);
            values.dedup();
            values
        });
        let (height, width) = (axes[0].len(), axes[1].len());
        if height.min(width) < 3
            || names.len() < 16
            || height * width > MAX_CELLS.min(5 * names.len())
        {
            return None;
        }
        let mut cells = vec![None; height * width];
        for (col, place) in places.iter().enumerate() {
            let [up, across] =
                [0, 1].map(|axis| axes[axis].partition_point(|&value| value < place[axis]));
            if cells[(height - 1 - up) * width + across]
                .replace(col)
                .is_some()
            {
                return None;
            }
        }
        axes[0].reverse();
        Some(Self { axes, cells })
    }

    /// A map of one value for each column. The cells of `left_out` columns are grey.
    pub(super) fn map(&self, title: &str, what: &str, values: &[f64], left_out: &[usize]) -> Panel {
        let [rows, cols] = self
            .axes
            .each_ref()
            .map(|axis| axis.iter().map(f64::to_string));
        let value = |cell: &Option<usize>| {
            let col = cell.filter(|col| left_out.binary_search(col).is_err());
            col.map_or(f64::NAN, |col| values[col])
        };
        let largest = values
            .iter()
            .fold(0.0, |most: f64, value| most.max(value.abs()));
        Panel::heat_map(title, rows, cols, self.cells.iter().map(value)).axes(
            format!("{what}, from -{largest:.2} (orange) to {largest:.2} (blue)"),
            "",
        )
    }
}
