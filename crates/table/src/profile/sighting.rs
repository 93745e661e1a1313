/// A text, and the line it is on.
pub(super) type Sighting = Option<(u64, String)>;

pub(super) fn sight(first: &mut Sighting, line: u64, text: &str) {
    first.get_or_insert_with(|| (line, text.to_owned()));
}
