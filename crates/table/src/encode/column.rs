use std::fmt;

use serde::{Deserialize, Serialize};

use super::Coding;
use crate::{Kind, records::Constraint};

/// The reason for a column that the user left out.
pub(crate) const IGNORED: &str = "ignored, as asked";

/// What a column is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// Predicted from.
    Input,
    /// Predicted.
    Target,
    /// The weight of each row.
    Weight,
    /// Left out.
    Unused,
    /// Names the rows that a split keeps together.
    Group,
    /// What the predicted rate is multiplied by.
    Exposure,
    /// What is added to the score, on the scale of the link.
    Offset,
}

impl Role {
    /// The parts of a prediction that are known, and not learned.
    pub const KNOWN: [Self; 2] = [Self::Exposure, Self::Offset];
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Input => "input",
            Self::Target => "target",
            Self::Weight => "weight",
            Self::Unused => "unused",
            Self::Group => "group",
            Self::Exposure => "exposure",
            Self::Offset => "offset",
        })
    }
}

/// What follows the reason for a column.
pub(crate) fn in_words(constraint: &Constraint) -> String {
    let codes = Vec::from_iter(constraint.special.iter().map(f64::to_string)).join(", ");
    let order = match constraint.direction.signum() {
        0 => "",
        1 => "; increasing",
        _ => "; decreasing",
    };
    format!(
        "{order}{}{codes}",
        if codes.is_empty() { "" } else { "; special: " }
    )
}

/// One column, and what was decided about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) role: Role,
    pub(crate) missing: usize,
    pub(crate) reason: String,
    /// There is one exactly if the role is [`Role::Input`].
    pub(crate) coding: Option<Coding>,
    #[serde(default, skip_serializing_if = "Constraint::is_free")]
    pub(crate) constraint: Constraint,
}

impl Column {
    /// The column as a model keeps it. The reason for a number quotes two rows, its least and its greatest.
    pub(crate) fn without_range(&self) -> Self {
        let mut column = self.clone();
        if self.kind == Kind::Number && self.role == Role::Input {
            column.reason = format!("as a number{}", in_words(&self.constraint));
        }
        column
    }

    /// The way that the prediction must go along it, and its special codes.
    pub fn constraint(&self) -> &Constraint {
        &self.constraint
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it holds.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// What it is used for.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The number of its cells that were missing.
    pub fn n_missing(&self) -> usize {
        self.missing
    }

    /// The decision in a few words, for people to read.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The levels that are told apart, if it is an input of categories. Ordered ones are in their order.
    pub fn levels(&self) -> &[String] {
        self.coding.as_ref().map_or(&[], Coding::levels)
    }

    /// The words and pairs of words that are counted, if it is an input of free text.
    pub fn terms(&self) -> &[String] {
        match &self.coding {
            Some(Coding::Words { terms, .. }) => terms,
            _ => &[],
        }
    }

    /// Whether its name is that of an id, or of those whom rows are about.
    pub fn names_subjects(&self) -> bool {
        crate::names::is_identifier_name(&self.name) || crate::names::is_subject_name(&self.name)
    }

    /// The number of inputs that it is encoded as.
    pub fn n_inputs(&self) -> usize {
        self.coding
            .as_ref()
            .map_or(0, |coding| coding.field().n_inputs())
    }
}
