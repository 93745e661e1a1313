//! Snapshots of convergence curves, each beside a check that any correct implementation passes.

mod ensemble;
mod own;
mod readouts;
mod report;
mod svd;

/// A line for each point of a curve. Five digits, and a floor under the rounding noise, make the
/// text the same on every CPU.
fn curve<const N: usize>(
    header: &str,
    points: impl IntoIterator<Item = (usize, [f64; N])>,
) -> String {
    let cell = |value: f64| {
        if value.abs() < 1e-8 {
            "     <1e-8".to_owned()
        } else {
            format!("{value:10.4e}")
        }
    };
    let lines = points
        .into_iter()
        .map(|(step, values)| format!("\n{step:5}  {}", values.map(cell).join("  ")));
    lines.fold(header.to_owned(), |text, line| text + &line)
}
