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
    match fast_float2::parse::<f64, _>(text) {
        Ok(number) if number.fract() != 0.0 => (number as f32).to_string(),
        Ok(number) if number.abs() < 1e15 => (number + 0.0).to_string(),
        _ => folded(text),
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
