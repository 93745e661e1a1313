//! Comparing texts that people mean to be the same.

use std::{borrow::Cow, sync::OnceLock};

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// `text` with accents composed: the two forms look the same, and systems differ in which they save.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.nfc().collect())
    }
}

/// What is left of `text` without case, character width, spacing, underscores and a final full stop.
pub(crate) fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text
            .trim_end_matches('.')
            .replace(|c: char| c.is_whitespace() || c == '_', "")
            .to_ascii_lowercase();
    }
    let kept = text
        .trim_end_matches('.')
        .nfkc()
        .filter(|c| !(c.is_whitespace() || *c == '_'));
    kept.flat_map(char::to_lowercase).collect()
}

/// Finds a text among known ones: exactly or, failing that, as the only one that looks like it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lookup {
    exact: foldhash::HashMap<Box<str>, usize>,
    /// Built when first needed, which for most tables is never.
    alike: OnceLock<foldhash::HashMap<String, Option<usize>>>,
}

impl Lookup {
    pub(crate) fn new<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> Self {
        let mut lookup = Self::default();
        for (index, text) in texts.into_iter().enumerate() {
            lookup.insert(text.as_ref(), index);
        }
        lookup
    }

    pub(crate) fn insert(&mut self, text: &str, index: usize) {
        self.exact.entry(composed(text).into()).or_insert(index);
        self.alike.take();
    }

    /// The number of different texts.
    pub(crate) fn len(&self) -> usize {
        self.exact.len()
    }

    pub(crate) fn exact(&self, text: &str) -> Option<usize> {
        self.exact.get(&*composed(text)).copied()
    }

    pub(crate) fn find(&self, text: &str) -> Option<usize> {
        let build = || {
            let mut alike = foldhash::HashMap::default();
            for (known, &index) in &self.exact {
                alike
                    .entry(likeness(known))
                    .and_modify(|only| *only = None)
                    .or_insert(Some(index));
            }
            alike
        };
        self.exact(text)
            .or_else(|| *self.alike.get_or_init(build).get(&likeness(text))?)
    }
}

/// Equal for texts that differ only in what [`folded`] drops, or are the same number.
/// A fraction counts to single precision, which it may have passed through.
fn likeness(text: &str) -> String {
    // What Python's `str` makes of bytes.
    let text = (text
        .strip_prefix("b'")
        .and_then(|rest| rest.strip_suffix('\'')))
    .unwrap_or(text);
    match fast_float2::parse::<f64, _>(text) {
        Ok(number) if number.fract() != 0.0 => (number as f32).to_string(),
        Ok(number) if number.abs() < 1e15 => (number + 0.0).to_string(),
        _ => folded(text),
    }
}

/// The positions of each set of `texts` that can only be spellings of one thing: `1` and `1.0`, or `Yes` and `yes`.
///
/// Case may carry meaning, as in the genotypes `Aa` and `aa` or in `Mb` and `MB`, so it counts in a text of one or two
/// letters but for answers such as `y` or `no`, and in a whole column that has a case such as that of `AaBb`.
pub(crate) fn respellings(texts: &[impl AsRef<str>]) -> Vec<Vec<usize>> {
    let mut sets = foldhash::HashMap::<String, Vec<usize>>::default();
    for (at, text) in texts.iter().enumerate() {
        sets.entry(likeness(text.as_ref())).or_default().push(at);
    }
    let is_answer = |key: &String| matches!(&**key, "y" | "n" | "t" | "f" | "m");
    let (n_sets, are_answers) = (sets.len(), sets.len() <= 2 && sets.keys().all(is_answer));
    let mut sets = Vec::from_iter(sets.into_values().filter(|set| set.len() > 1));
    let spelled = |set: &[usize]| Vec::from_iter(set.iter().map(|&at| texts[at].as_ref()));
    let case_counts = n_sets == 1 || !sets.iter().flat_map(|set| spelled(set)).all(has_usual_case);
    sets.retain(|set| {
        let set = spelled(set);
        match fast_float2::parse::<f64, _>(set[0]) {
            Ok(_) => set
                .iter()
                .all(|text| without_zero_fraction(text) == without_zero_fraction(set[0])),
            Err(_) => {
                !case_counts
                    && (are_answers
                        || set[0].chars().filter(|c| c.is_alphabetic()).count() > 2
                        || is_short_word(set[0]))
            }
        }
    });
    sets.sort_unstable();
    sets
}

fn is_short_word(text: &str) -> bool {
    matches!(&*folded(text), "no" | "ok" | "ja" | "si" | "sí")
}

/// Whether each word is in capitals, or has none but its first letter.
fn has_usual_case(text: &str) -> bool {
    (text.split(|c: char| !c.is_alphabetic())).all(|word| {
        !word.contains(char::is_lowercase) || !word.chars().skip(1).any(char::is_uppercase)
    })
}

fn without_zero_fraction(text: &str) -> &str {
    match text.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole,
        _ => text,
    }
}

/// The first two of `texts` that look like two spellings of one thing. Single letters are codes.
pub(crate) fn lookalikes(texts: &[String]) -> Option<(&str, &str)> {
    let mut seen = foldhash::HashMap::default();
    texts.iter().find_map(|text| {
        let earlier = seen.insert(likeness(text), text.as_str())?;
        (text.len() > 1 || earlier.len() > 1).then_some((earlier, text.as_str()))
    })
}
