/// The value of one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// Empty, or a marker such as `NA`.
    Missing,
    /// A number.
    Number(f64),
    /// Anything else.
    Text(&'a str),
}
