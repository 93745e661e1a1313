//! Text as terms, after it is composed (NFC) and put in lower case.

use serde::{Deserialize, Serialize};
use unicode_normalization::char::is_combining_mark;

use crate::text::composed;

/// What is not part of an item, at either end: `["bus", "tram"]` has the items of `bus,tram`.
const AROUND_ITEMS: [char; 12] = [
    ' ', '\t', '\u{a0}', '"', '\'', '[', ']', '{', '}', '(', ')', ',',
];

/// What the terms of a text are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Splitter {
    /// Words, and each pair of neighbouring words with one space between them. A word is a longest run of
    /// letters, digits and their marks, an emoji, or one character of a script that has no spaces.
    Words,
    /// The same with no emoji and no marks, and with only Chinese and Japanese by the character.
    Runs,
    /// The different items between these separators: ticked boxes, tags, or the words of a short title.
    Items(char),
}

/// Kana and the unified ideographs.
fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Thai, Lao, Burmese and Khmer.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}

impl Splitter {
    fn words(self, mut text: &str) -> impl Iterator<Item = &str> {
        let is_wide = move |c: char| self == Self::Words && !c.is_ascii();
        let is_mark = move |c: char| is_wide(c) && is_combining_mark(c) && c != '\u{fe0f}';
        let stands_alone =
            move |c: char| is_ideograph(c) || is_wide(c) && (is_unspaced(c) || is_emoji(c));
        std::iter::from_fn(move || {
            text = text
                .trim_start_matches(|c: char| !(c.is_alphanumeric() || is_wide(c) && is_emoji(c)));
            let first = text.chars().next()?;
            let goes_on = |c: char| {
                is_mark(c) || !stands_alone(first) && c.is_alphanumeric() && !stands_alone(c)
            };
            let rest = text[first.len_utf8()..].trim_start_matches(goes_on);
            let word;
            (word, text) = text.split_at(text.len() - rest.len());
            Some(word)
        })
    }

    /// Shows each word and pair of `text` as often as it occurs, and each item once.
    pub(crate) fn for_each_term(self, text: &str, mut visit: impl FnMut(&str)) {
        let (lowered, mut pair, mut before) = (composed(text).to_lowercase(), String::new(), None);
        if let Self::Items(separator) = self {
            let items = lowered
                .split(separator)
                .map(|item| item.trim_matches(AROUND_ITEMS));
            let mut items = Vec::from_iter(items.filter(|item| !item.is_empty()));
            items.sort_unstable();
            items.dedup();
            return items.into_iter().for_each(visit);
        }
        for word in self.words(&lowered) {
            visit(word);
            if let Some(before) = before.replace(word) {
                pair.clear();
                pair.extend([before, " ", word]);
                visit(&pair);
            }
        }
    }
}

/// A pattern in RE2's syntax for the texts that have `item` among their [items](Splitter::Items).
pub(crate) fn item_pattern(item: &str, separator: char) -> String {
    let literal = |c: char| format!("\\x{{{:x}}}", u32::from(c));
    let (around, separator) = (AROUND_ITEMS.map(literal).concat(), literal(separator));
    let item = String::from_iter(item.chars().map(literal));
    format!("(?is)(.*{separator})?[{around}]*{item}[{around}]*({separator}.*)?")
}

/// About how many words a reader would count.
pub(crate) fn count(text: &str) -> usize {
    let weight = |c| {
        2 * usize::from(is_ideograph(c))
            + usize::from(is_unspaced(c))
            + 4 * usize::from(is_emoji(c))
    };
    text.split_whitespace().count() + text.chars().map(weight).sum::<usize>() / 4
}
