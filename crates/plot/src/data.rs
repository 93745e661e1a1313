//! A figure's numbers as one long table.

use crate::Panel;
use crate::panel::Content;

/// Text that a spreadsheet would run as a formula gets a leading apostrophe.
fn text(text: &str) -> String {
    let formula = text.len() > 1
        && text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && text.parse::<f64>().is_err();
    if formula {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

fn number(value: f64) -> String {
    if value.is_nan() {
        String::new()
    } else {
        format!("{value:?}")
    }
}

/// The series, x, and then y, low and high.
fn records(panel: &Panel) -> Vec<(&str, String, [f64; 3])> {
    let (rows, cols, alone) = (&panel.y.categories, &panel.x.categories, |y| {
        [y, f64::NAN, f64::NAN]
    });
    let mut records = Vec::new();
    match &panel.content {
        Content::Bars(values) => records.extend(
            rows.iter()
                .zip(values)
                .map(|(label, &y)| ("", text(label), alone(y))),
        ),
        Content::HeatMap(cells) => {
            let places = rows
                .iter()
                .flat_map(|row| cols.iter().map(move |col| (row, col)));
            records.extend(
                places
                    .zip(cells)
                    .map(|((row, col), &y)| (row.as_str(), text(col), alone(y))),
            );
        }
        Content::Chart => {
            for series in &panel.series {
                for (i, &(x, y)) in series.points.iter().enumerate() {
                    let (low, high) = series.band.get(i).copied().unwrap_or((f64::NAN, f64::NAN));
                    let category = cols.get(x.round() as usize).filter(|_| x > -0.5);
                    records.push((
                        series.name.as_str(),
                        category.map_or_else(|| number(x), |name| text(name)),
                        [y, low, high],
                    ));
                }
            }
        }
    }
    records.extend(
        panel
            .y
            .references
            .iter()
            .map(|(y, name)| (name.as_str(), String::new(), alone(*y))),
    );
    records.extend(
        panel
            .x
            .references
            .iter()
            .map(|(x, name)| (name.as_str(), number(*x), alone(f64::NAN))),
    );
    records
}

pub(crate) fn csv(panels: &[Panel]) -> String {
    // Writing records of equal length to memory cannot fail.
    let mut writer = csv::Writer::from_writer(Vec::new());
    let _ = writer.write_record(["panel", "series", "x", "y", "low", "high"]);
    for panel in panels {
        for (series, x, numbers) in records(panel) {
            let _ = writer.write_record(
                [text(&panel.title), text(series), x]
                    .into_iter()
                    .chain(numbers.map(number)),
            );
        }
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}
