//! Advice that names options in a typed way, so that each front end words it in its own terms.

use std::{fmt, sync::OnceLock};

/// Builds an [`Advice`] of ways out, parted by `;`. Each `{}` takes a text, a [`Setting`] or a [`Mention`].
///
/// ```
/// use records::{advice, advice::Setting};
///
/// let advice = advice!["correct the cell"; "pass {}", Setting::Categorical.to("unit price")];
/// assert_eq!(advice.as_str(), r#"correct the cell, or pass --categorical "unit price""#);
/// assert_eq!(advice.worded(&|_| None), "correct the cell");
/// ```
#[macro_export]
macro_rules! advice {
    ($($template:literal $(, $part:expr)*);+ $(;)?) => {
        $crate::advice::Advice::default()$(.or_way($template, vec![$($part.into()),*]))+
    };
}

macro_rules! settings {
    ($($variant:ident = $flag:literal),+ $(,)?) => {
        /// Something that the user can set.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Setting { $($variant),+ }

        impl Setting {
            /// Its name on the command line, in whose words errors and notes are displayed.
            pub fn flag(self) -> &'static str {
                match self { $(Self::$variant => concat!("--", $flag)),+ }
            }
        }
    };
}

settings! {
    // Reading.
    Format = "format", Delimiter = "delimiter", Decimal = "decimal", DateOrder = "date-order",
    Header = "header", Encoding = "encoding", Na = "na", Sheet = "sheet",
    // Columns.
    Target = "target", Task = "task", Ignore = "ignore", Categorical = "categorical",
    Numeric = "numeric", Text = "text", MaxLevels = "max-levels", Weight = "weight",
    Group = "group", Time = "time", Exposure = "exposure", Offset = "offset",
    // Training.
    Model = "model", Loss = "loss", Effort = "effort", Parts = "parts", Neurons = "neurons", Learners = "learners",
    Reduce = "reduce", Balanced = "balanced", Resumable = "resumable", Forget = "forget", Like = "like",
    Memory = "memory", Precision = "precision",
    // Predicting and scoring.
    Folds = "folds", Proba = "proba", Positive = "positive", Threshold = "threshold",
    Interval = "interval", Quantiles = "quantiles", By = "by", Reference = "reference",
    // Paired streams.
    X = "x", Y = "y", Key = "key", Lag = "lag", Missing = "missing", Method = "method",
    Modes = "modes", WorkingRank = "working-rank", Patterns = "patterns", Pca = "pca", Block = "block",
    KeepFillValues = "keep-fill-values",
}

impl Setting {
    /// The setting with a value, such as the name of a column.
    pub fn to(self, value: impl ToString) -> Mention {
        Mention {
            setting: self,
            value: Some(value.to_string()),
        }
    }
}

/// A setting as advice names it. It displays as it would be typed on the command line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Mention {
    pub setting: Setting,
    pub value: Option<String>,
}

impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |value: &str| {
            value
                .chars()
                .all(|c| c.is_alphanumeric() || "_.-".contains(c))
        };
        f.write_str(self.setting.flag())?;
        match &self.value {
            Some(value) if is_plain(value) => write!(f, " {value}"),
            Some(value) => write!(f, " {}", quoted(value)),
            None => Ok(()),
        }
    }
}

/// A front end's words for a setting. With `None` it has no such setting, and that way out is left out.
pub type Terms<'a> = &'a dyn Fn(&Mention) -> Option<String>;

/// The command line's terms.
pub fn flags(mention: &Mention) -> Option<String> {
    Some(mention.to_string())
}

/// What takes the place of a `{}`.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Part {
    Text(String),
    Mention(Mention),
}

impl From<String> for Part {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Mention> for Part {
    fn from(mention: Mention) -> Self {
        Self::Mention(mention)
    }
}

impl From<Setting> for Part {
    fn from(setting: Setting) -> Self {
        Self::Mention(Mention {
            setting,
            value: None,
        })
    }
}

#[derive(Clone, Debug)]
struct Way {
    /// What joins it to the way before.
    joint: &'static str,
    template: &'static str,
    parts: Vec<Part>,
}

impl Way {
    fn worded(&self, terms: Terms<'_>) -> Option<String> {
        let mut pieces = self.template.splitn(self.parts.len() + 1, "{}");
        let mut text = pieces.next()?.to_owned();
        for (part, piece) in self.parts.iter().zip(pieces) {
            match part {
                Part::Text(part) => text.push_str(part),
                Part::Mention(mention) => text.push_str(&terms(mention)?),
            }
            text.push_str(piece);
        }
        Some(text)
    }
}

/// What the user can do about an error or a note.
#[derive(Clone, Debug, Default)]
pub struct Advice {
    ways: Vec<Way>,
    in_flags: OnceLock<Box<str>>,
}

impl Advice {
    /// Adds another way out. [`advice!`] is the short form.
    pub fn or_way(self, template: &'static str, parts: Vec<Part>) -> Self {
        debug_assert_eq!(template.matches("{}").count(), parts.len(), "{template}");
        let ways = vec![Way {
            joint: ", or ",
            template,
            parts,
        }];
        self.or(Self {
            ways,
            ..Self::default()
        })
    }

    /// These ways out, or the `others`.
    pub fn or(mut self, others: impl Into<Self>) -> Self {
        self.ways.extend(others.into().ways);
        self.in_flags.take();
        self
    }

    /// This advice, and after a semicolon the `rest`.
    pub fn and(self, rest: impl Into<Self>) -> Self {
        let mut rest = rest.into();
        if let Some(first) = rest.ways.first_mut() {
            first.joint = "; ";
        }
        self.or(rest)
    }

    /// The advice in a front end's terms. It is empty if no way out is left.
    pub fn worded(&self, terms: Terms<'_>) -> String {
        let mut text = String::new();
        for way in &self.ways {
            if let Some(words) = way.worded(terms) {
                text.push_str(if text.is_empty() { "" } else { way.joint });
                text.push_str(&words);
            }
        }
        text
    }

    /// The advice in the command line's terms.
    pub fn as_str(&self) -> &str {
        self.in_flags.get_or_init(|| self.worded(&flags).into())
    }
}

/// Advice that names no setting.
impl From<&'static str> for Advice {
    fn from(text: &'static str) -> Self {
        Self::default().or_way(text, Vec::new())
    }
}

/// Advice that names no setting.
impl From<String> for Advice {
    fn from(text: String) -> Self {
        advice!["{}", text]
    }
}

/// Something that the user should know. Each layer has an enum of them, which holds the facts.
pub trait Notice {
    /// What happened, with no setting named.
    fn fact(&self) -> String;

    /// How to have it otherwise.
    fn advice(&self) -> Advice;

    /// The whole note in a front end's terms.
    fn worded(&self, terms: Terms<'_>) -> String {
        match self.advice().worded(terms) {
            advice if advice.is_empty() => self.fact(),
            advice => format!("{}; {advice}", self.fact()),
        }
    }
}

/// A user's text for a message: quoted, without the middle if it is long, and with what does not show escaped.
pub fn quoted(text: &str) -> String {
    let starts = || text.char_indices().map(|it| it.0);
    let shown = match (starts().nth(60), starts().nth_back(30)) {
        (Some(head), Some(tail)) if text[head..].chars().nth(40).is_some() => {
            [&text[..head], "...", &text[tail..]].concat()
        }
        _ => text.into(),
    };
    let escaped = |c: char| match c {
        // The joiners are part of how Persian and Hindi are spelled.
        '\'' | '\u{200c}' | '\u{200d}' => c.into(),
        // A combining mark is left as it is only after another character.
        _ => String::from_iter(format!(" {c}").escape_debug().skip(1)),
    };
    format!("\"{}\"", String::from_iter(shown.chars().map(escaped)))
}
