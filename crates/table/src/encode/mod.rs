//! Turns rows into inputs and outputs, in the same way for training and for prediction.

mod batch;
mod binding;
mod coding;
mod column;
mod levels;
mod matching;
mod named_row;
pub(crate) mod roles;

mod source;
mod spellings;
mod survey;
mod value;

use std::ops::Range;

pub use binding::Binding;
pub(crate) use coding::{Coding, DateStyle};
pub use column::{Column, Role};
pub(crate) use column::{IGNORED, in_words};

use serde::{Deserialize, Serialize};
pub use source::TableRecords;
pub use spellings::Rule;
pub use survey::Survey;

use crate::Format;
use crate::Kind;
use crate::options::Need;
use crate::{
    DateOrder, Error, Place, Result, Task, advice, advice::Setting, error::listed, limits, number,
    records::Schema, text::Lookup,
};
use crate::{Layout, ReadOptions};

/// The decisions about a table's columns, ready to be applied to any rows with those columns.
///
/// It comes from a [`Profile`](crate::Profile), and does not scale. Deserialising validates.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Encoder {
    stored: Stored,
    inputs: Vec<InputColumn>,
    /// Finds the index of a column.
    names: Lookup,
    labels: Lookup,
    schema: Schema,
    /// Whether a placeholder such as `-` in the target is a gap, and not a class.
    has_numeric_targets: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stored {
    columns: Vec<Column>,
    /// Indices of columns, in the order of the outputs.
    targets: Vec<usize>,
    task: Task,
    labels: Vec<String>,
    /// Whether the columns had names of their own.
    named: bool,
    clock: Option<Clock>,
}

/// The column that puts the rows in order of time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clock {
    pub(crate) col: usize,
    pub(crate) order: Option<DateOrder>,
    pub(crate) first_year: i16,
}

#[derive(Clone, Debug)]
struct InputColumn {
    col: usize,
    coding: Coding,
    /// Finds a level or a term.
    texts: Lookup,
    range: Range<usize>,
    /// Its first sparse position, if its field is sparse.
    place: usize,
}

impl Serialize for Encoder {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored.serialize(serializer)
    }
}

impl PartialEq for Encoder {
    fn eq(&self, other: &Self) -> bool {
        self.stored == other.stored
    }
}

fn invalid(cause: &str) -> Error {
    Error::Options(format!("the columns do not make an encoder: {cause}"))
}

impl TryFrom<Stored> for Encoder {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let Stored {
            columns,
            targets,
            task,
            labels,
            ..
        } = &stored;
        let n_inputs: usize = columns.iter().map(Column::n_inputs).sum();
        if n_inputs > limits::INPUTS
            || columns.len() > limits::INPUTS
            || labels.len() > limits::CLASSES
        {
            let cause = format!(
                "{n_inputs} inputs and {} classes are past the limits of {} and {}",
                labels.len(),
                limits::INPUTS,
                limits::CLASSES
            );
            return Err(Place::new("the data", false).limit(
                cause,
                advice!["leave columns out with {}", Setting::Ignore; "lower {}", Setting::MaxLevels],
            ));
        }
        let (mut inputs, mut n_sparse) = (Vec::<InputColumn>::new(), 0);
        for (col, column) in columns.iter().enumerate() {
            let is_finite = column.coding.as_ref().is_none_or(Coding::is_finite);
            let listed = column.coding.as_ref().map_or(&[][..], Coding::texts);
            let texts = Lookup::new(listed);
            if column.coding.is_some() != (column.role == Role::Input)
                || !is_finite
                || texts.len() != listed.len()
            {
                return Err(invalid("a column's encoding is inconsistent"));
            }
            let start = inputs.last().map_or(0, |input| input.range.end);
            inputs.extend(column.coding.clone().map(|coding| InputColumn {
                col,
                coding,
                texts,
                range: start..start + column.n_inputs(),
                place: n_sparse,
            }));
            if column
                .coding
                .as_ref()
                .is_some_and(|coding| coding.field().is_sparse())
            {
                n_sparse += column.n_inputs();
            }
        }
        let mut sorted_targets = targets.clone();
        sorted_targets.sort_unstable();
        let with_role = |role| (0..columns.len()).filter(move |&col| columns[col].role == role);
        let (names, label_lookup) = (
            Lookup::new(columns.iter().map(Column::name)),
            Lookup::new(labels),
        );
        let outputs_fit = match task {
            Task::Classify => targets.len() == 1 && !labels.is_empty(),
            Task::Regress => !targets.is_empty() && labels.is_empty(),
        };
        if n_inputs == 0
            || !outputs_fit
            || !with_role(Role::Target).eq(sorted_targets)
            || [Role::Weight, Role::Group, Role::Exposure, Role::Offset]
                .into_iter()
                .any(|role| with_role(role).count() > 1)
            || stored.clock.is_some_and(|clock| clock.col >= columns.len())
        {
            return Err(invalid(
                "the inputs, targets and labels do not fit together",
            ));
        }
        if names.len() != columns.len() || label_lookup.len() != labels.len() {
            return Err(invalid("a name or a label is repeated"));
        }
        Ok(Self {
            schema: inputs
                .iter()
                .map(|input| input.coding.field())
                .collect::<Vec<_>>()
                .into(),
            has_numeric_targets: labels
                .iter()
                .all(|label| number::is_number_somewhere(label)),
            stored,
            inputs,
            names,
            labels: label_lookup,
        })
    }
}

impl Encoder {
    pub(crate) fn new(
        columns: Vec<Column>,
        targets: Vec<usize>,
        task: Task,
        labels: Vec<String>,
        named: bool,
        clock: Option<Clock>,
    ) -> Result<Self> {
        Stored {
            columns,
            targets,
            task,
            labels,
            named,
            clock,
        }
        .try_into()
    }

    /// The encoder of a plain matrix, whose columns are the inputs as they are, with no names.
    ///
    /// A missing value is replaced by its column's entry in `fills`. With `labels` there is one
    /// target of those classes, and otherwise there are `n_targets` of numbers.
    pub fn identity(fills: &[f64], n_targets: usize, labels: Option<Vec<String>>) -> Result<Self> {
        labels
            .iter()
            .try_for_each(|labels| refuse_respellings(labels))?;
        let (task, kind, n_targets) = if labels.is_some() {
            (Task::Classify, Kind::Category, 1)
        } else {
            (Task::Regress, Kind::Number, n_targets)
        };
        let column = |name, kind, role, coding| Column {
            name,
            kind,
            role,
            missing: 0,
            reason: "given as a matrix".into(),
            coding,
            constraint: Default::default(),
        };
        let inputs = fills.iter().zip(1..).map(|(&fill, i)| {
            column(
                format!("column_{i}"),
                Kind::Number,
                Role::Input,
                Some(Coding::Number {
                    fill,
                    flag: false,
                    unit: None,
                    ends: None,
                }),
            )
        });
        let targets = (1..=n_targets).map(|j| {
            column(
                if n_targets == 1 {
                    "target".into()
                } else {
                    format!("target_{j}")
                },
                kind,
                Role::Target,
                None,
            )
        });
        Self::new(
            inputs.chain(targets).collect(),
            (fills.len()..fills.len() + n_targets).collect(),
            task,
            labels.unwrap_or_default(),
            false,
            None,
        )
    }

    /// Every column of the training table, in its order.
    pub fn columns(&self) -> &[Column] {
        &self.stored.columns
    }

    /// Whether the columns had names of their own. If not, they are matched by position.
    pub fn has_names(&self) -> bool {
        self.stored.named
    }

    /// The target columns, in the order of the outputs.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = &Column> {
        self.stored
            .targets
            .iter()
            .map(|&col| &self.stored.columns[col])
    }

    /// Whether the target is classes or numbers.
    pub fn task(&self) -> Task {
        self.stored.task
    }

    /// The classes as they were typed, in the order of the outputs. Empty for regression.
    pub fn labels(&self) -> &[String] {
        &self.stored.labels
    }

    /// The index of a label: the same text or, failing that, the only one that differs in no more
    /// than case, spacing or the spelling of a number.
    pub fn class_of(&self, label: &str) -> Option<usize> {
        self.labels.find(label)
    }

    /// The same encoder with other classes.
    pub fn with_labels(&self, labels: Vec<String>) -> Result<Self> {
        Stored {
            labels,
            ..self.stored.clone()
        }
        .try_into()
    }

    /// The same encoder with any of `labels` that it lacks. The classes are then put in order again.
    pub fn with_more_labels(&self, labels: &[String]) -> Result<Self> {
        let mut all = self.labels().to_vec();
        all.extend(
            labels
                .iter()
                .filter(|label| self.labels.exact(label).is_none())
                .cloned(),
        );
        if all.len() > self.labels().len() {
            sort_labels(&mut all);
        }
        self.with_labels(all)
    }

    /// The same encoder with a new name for each column, by which tables are then matched.
    pub fn with_names(&self, names: Vec<String>) -> Result<Self> {
        let mut stored = self.stored.clone();
        if names.len() != stored.columns.len() {
            return Err(invalid("there must be one name for each column"));
        }
        for (column, name) in stored.columns.iter_mut().zip(names) {
            column.name = name;
        }
        stored.named = true;
        stored.try_into()
    }

    /// The number of inputs that a row becomes.
    pub fn n_inputs(&self) -> usize {
        self.schema.n_inputs()
    }

    /// A field for each input column.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The column that puts the rows in order of time, if one was named.
    pub fn time_column(&self) -> Option<&Column> {
        self.stored
            .clock
            .map(|clock| &self.stored.columns[clock.col])
    }

    /// The column, left out as an id or else as an index, that records hold as their ids.
    pub fn id_column(&self) -> Option<&Column> {
        self.id_col().map(|col| &self.stored.columns[col])
    }

    fn id_col(&self) -> Option<usize> {
        // A column that the user ignored needs no warning.
        let is_left_out =
            |column: &Column| column.role == Role::Unused && column.reason != column::IGNORED;
        let first = |kind| {
            self.columns()
                .iter()
                .position(|column| column.kind == kind && is_left_out(column))
        };
        let named = self.columns().iter().position(|column| {
            column.kind == Kind::Identifier
                && is_left_out(column)
                && crate::names::is_identifier_name(&column.name)
        });
        named
            .or_else(|| first(Kind::Index))
            .or_else(|| first(Kind::Identifier))
    }

    /// Whether it has a direction or an offset, which must be about one of two classes.
    pub fn takes_a_side(&self) -> bool {
        (self.columns().iter()).any(|it| it.constraint.direction != 0 || it.role == Role::Offset)
    }

    fn with_role(&self, role: Role) -> Option<usize> {
        self.columns().iter().position(|column| column.role == role)
    }

    /// The number of outputs: one for each class, or for each target.
    pub fn n_outputs(&self) -> usize {
        self.stored.labels.len().max(self.stored.targets.len())
    }

    /// Each input column, with the inputs that it becomes.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = (&Column, Range<usize>)> {
        self.inputs
            .iter()
            .map(|input| (&self.stored.columns[input.col], input.range.clone()))
    }

    /// A name for each input, such as `age`, `city=Oslo` or `age (missing)`.
    pub fn input_names(&self) -> Vec<String> {
        self.inputs
            .iter()
            .flat_map(|input| {
                input
                    .coding
                    .input_names(&self.stored.columns[input.col].name)
            })
            .collect()
    }
}

/// Classes that are given cannot be merged, as those of a file are.
pub(crate) fn refuse_respellings(labels: &[String]) -> Result<()> {
    match crate::text::respellings(labels).first() {
        Some(same) => Err(Place::new("the target", false).invalid(
            format!(
                "{} look like one class in several spellings",
                listed(&Vec::from_iter(same.iter().map(|&at| &labels[at])))
            ),
            "spell them alike, or rename one if they differ",
        )),
        None => Ok(()),
    }
}

/// Puts labels in the order of the outputs: by value if all are numbers, and otherwise by text.
pub(crate) fn sort_labels(labels: &mut [String]) {
    labels.sort_unstable();
    let value = |label: &String| number::parse(label, None);
    if labels.iter().all(|label| value(label).is_some()) {
        linalg_core::sort_by(labels, |it| value(it).unwrap_or(0.0));
    }
}

impl ReadOptions {
    /// Reads as the table behind `encoder` was read, wherever the content leaves a doubt. `layout` is
    /// that table's, if it was a file.
    pub fn like(self, layout: Option<&Layout>, encoder: &Encoder) -> Self {
        let in_memory = Layout::new(Format::Csv, encoder.has_names(), &Self::new());
        let names = encoder.columns().iter().map(|column| column.name());
        let need = |column: &Column| match &column.coding {
            Some(coding) if coding.needs_spelling() => Need::Spelling,
            None if column.role == Role::Unused => Need::Nothing,
            _ => Need::Value,
        };
        let levels = encoder.columns().iter().flat_map(Column::levels);
        Self {
            total_levels: levels
                .filter(|level| crate::asides::looks_like_a_total(level))
                .cloned()
                .collect(),
            needs: encoder.columns().iter().map(need).collect(),
            ..self.like_columns(layout.unwrap_or(&in_memory), names)
        }
    }
}
