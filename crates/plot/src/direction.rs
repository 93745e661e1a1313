//! Text that runs from right to left, among text that does not.

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}')
}

/// `text`, with each run of words from right to left between `open` and `close`. Unless they are
/// isolated, such words draw the numbers that follow them to their left.
pub fn isolated(text: &str, open: &str, close: &str) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(is_right_to_left) {
        let is_joint = |c: char| matches!(c, ' ' | '_' | '-' | '\u{200c}' | '\u{200d}');
        let end = rest[start..].find(|c| !(is_right_to_left(c) || is_joint(c)));
        let run = rest[start..end.map_or(rest.len(), |end| start + end)].trim_end_matches(is_joint);
        out.extend([&rest[..start], open, run, close]);
        rest = &rest[start + run.len()..];
    }
    out + rest
}
