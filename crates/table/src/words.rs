//! Free text as terms: its words, and each pair of neighbouring words.
//!
//! The text is composed (NFC) and put in lower case. A word is then a longest run of letters and
//! digits, or one Chinese or Japanese character, since those scripts have no spaces. A pair is two
//! words with one space between them, whatever parted them in the text.

use crate::text::composed;

/// Kana and the unified ideographs.
fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let first = text.chars().next()?;
        let len = if stands_alone(first) {
            first.len_utf8()
        } else {
            text.find(|c: char| !c.is_alphanumeric() || stands_alone(c))
                .unwrap_or(text.len())
        };
        let word;
        (word, text) = text.split_at(len);
        Some(word)
    })
}

/// Shows each term of `text` as often as it occurs.
pub(crate) fn for_each_term(text: &str, mut visit: impl FnMut(&str)) {
    let (lowered, mut pair, mut before) = (composed(text).to_lowercase(), String::new(), None);
    for word in words(&lowered) {
        visit(word);
        if let Some(before) = before.replace(word) {
            pair.clear();
            pair.extend([before, " ", word]);
            visit(&pair);
        }
    }
}

/// About how many words a reader would count.
pub(crate) fn count(text: &str) -> usize {
    text.split_whitespace().count() + text.chars().filter(|&c| stands_alone(c)).count() / 2
}
