use crate::limits::MAX_LEVELS;
use crate::words::Splitter;
use crate::{Error, Header, Result, Role, Task, error::quoted};

const MOST_SPECIAL: usize = 32;

/// What to do with the columns of a table. Each is given by its name, or by its position from 1.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ColumnOptions {
    /// `None` for the format's usual target.
    targets: Option<Vec<String>>,
    ignore: Vec<String>,
    categorical: Vec<String>,
    numeric: Vec<String>,
    text: Vec<String>,
    weight: Option<String>,
    group: Option<String>,
    time: Option<String>,
    exposure: Option<String>,
    offset: Option<String>,
    increasing: Vec<String>,
    decreasing: Vec<String>,
    special: Vec<f64>,
    task: Option<Task>,
    max_levels: Option<usize>,
    compact: bool,
    more_to_come: bool,
    not_negative: bool,
    labels: Option<Vec<String>>,
    sampled_from: usize,
}

fn owned(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

/// The options, applied to one header.
pub(super) struct Plan {
    pub(super) roles: Vec<Role>,
    pub(super) forced: Vec<Forced>,
    pub(super) targets: Vec<usize>,
    pub(super) task: Option<Task>,
    /// Whether a placeholder such as `-` in the target is a gap, and not a class.
    pub(super) has_numeric_targets: bool,
    pub(super) not_negative: bool,
    pub(super) time: Option<usize>,
    pub(super) directions: Vec<i8>,
    /// Ascending.
    pub(super) special: Vec<f64>,
    pub(super) compact: bool,
    pub(super) more_to_come: bool,
    pub(super) max_levels: usize,
    pub(super) labels: Option<Vec<String>>,
    /// The rows of the table that this one is a sample of, or 0.
    pub(super) sampled_from: usize,
}

impl ColumnOptions {
    /// Options that leave everything to be decided from the rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// The columns to predict. The default is the last one that has no other use, or LIBSVM's label.
    ///
    /// With none at all, a profile describes every row but gives no encoder.
    pub fn targets(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.targets = Some(owned(columns));
        self
    }

    /// Columns to leave out.
    pub fn ignore(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.ignore = owned(columns);
        self
    }

    /// Columns to take as categories, whatever they hold.
    pub fn categorical(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.categorical = owned(columns);
        self
    }

    /// Columns to keep as numbers, even if they look like an index or are constant.
    pub fn numeric(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.numeric = owned(columns);
        self
    }

    /// The column that holds each row's weight.
    pub fn weight(mut self, column: impl Into<String>) -> Self {
        self.weight = Some(column.into());
        self
    }

    /// Columns to read as free text, whose words are the inputs.
    pub fn text(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.text = owned(columns);
        self
    }

    /// The column that names each row's group. No split parts a group, and it is not an input.
    pub fn group(mut self, column: impl Into<String>) -> Self {
        self.group = Some(column.into());
        self
    }

    /// The column of dates or numbers by which every split trains on earlier rows and scores later
    /// ones. It stays an input, unless it is also ignored.
    pub fn time(mut self, column: impl Into<String>) -> Self {
        self.time = Some(column.into());
        self
    }

    /// The column that a predicted rate is multiplied by. It is not an input, and implies regression.
    pub fn exposure(mut self, column: impl Into<String>) -> Self {
        self.exposure = Some(column.into());
        self
    }

    /// The column that is added to the score on the scale of the link: to the mean, the log of the
    /// rate, or the log odds of the positive class. It is not an input.
    pub fn offset(mut self, column: impl Into<String>) -> Self {
        self.offset = Some(column.into());
        self
    }

    /// Columns along which the prediction, or the positive class's probability, never falls.
    pub fn increasing(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.increasing = owned(columns);
        self
    }

    /// Columns along which it never rises.
    pub fn decreasing(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.decreasing = owned(columns);
        self
    }

    /// Codes among numbers, such as -7 for "no record". In every input, each is a level of its own.
    pub fn special(mut self, codes: impl IntoIterator<Item = f64>) -> Self {
        self.special = codes.into_iter().collect();
        self
    }

    /// The classes, in the order of the outputs. Some may have no row.
    pub fn labels(mut self, labels: Vec<String>) -> Self {
        (self.labels, self.task) = (Some(labels), Some(Task::Classify));
        self
    }

    /// Says that the rows are a sample, in order, of a table of `n_rows`.
    pub fn sampled_from(mut self, n_rows: usize) -> Self {
        self.sampled_from = n_rows;
        self
    }

    /// Says that the learner takes records, so that an input may be far too wide to expand.
    pub fn compact(mut self, compact: bool) -> Self {
        self.compact = compact;
        self
    }

    /// Says that these are only the first rows, so that a column which is constant in them is still an input.
    pub fn more_to_come(mut self, more_to_come: bool) -> Self {
        self.more_to_come = more_to_come;
        self
    }

    /// Says that the target is a count or an amount, so that a negative one is an error.
    pub fn not_negative(mut self, not_negative: bool) -> Self {
        self.not_negative = not_negative;
        self
    }

    /// Whether the target is classes or numbers.
    pub fn task(mut self, task: Task) -> Self {
        self.task = Some(task);
        self
    }

    /// The most levels of one category that are kept apart. The default is 100, or 50,000 for a
    /// learner that takes a category whole.
    pub fn max_levels(mut self, levels: usize) -> Self {
        self.max_levels = Some(levels);
        self
    }

    pub(super) fn plan(&self, header: &Header) -> Result<Plan> {
        if self.max_levels == Some(0) {
            return Err(Error::Options("a category needs at least one level".into()));
        }
        let mut roles = vec![Role::Input; header.n_cols()];
        let mut assign = |names: &[String], role| {
            let columns = header.find_all(names)?;
            for &col in &columns {
                let earlier = std::mem::replace(&mut roles[col], role);
                if earlier != Role::Input && (earlier, role) != (Role::Unused, Role::Unused) {
                    let name = quoted(&header.names()[col]);
                    return Err(Error::Options(format!(
                        "column {name} cannot be both {earlier} and {role}"
                    )));
                }
            }
            Ok(columns)
        };
        assign(&self.ignore, Role::Unused)?;
        for (name, role) in [
            (&self.weight, Role::Weight),
            (&self.group, Role::Group),
            (&self.exposure, Role::Exposure),
            (&self.offset, Role::Offset),
        ] {
            if assign(name.as_slice(), role)?.len() > 1 {
                return Err(Error::Options(format!("only one column can be the {role}")));
            }
        }
        let time = self
            .time
            .as_deref()
            .map(|name| header.find(name))
            .transpose()?;
        let mut targets = assign(self.targets.as_deref().unwrap_or(&[]), Role::Target)?;
        if let Some(col) = time.filter(|col| targets.contains(col)) {
            let name = quoted(&header.names()[col]);
            return Err(Error::Options(format!(
                "column {name} cannot be both time and target"
            )));
        }
        if self.targets.is_none() {
            // pandas writes its index after the last column of a Parquet file.
            let is_free = |&col: &usize| {
                roles[col] == Role::Input
                    && Some(col) != time
                    && !header.names()[col].starts_with("__index_level_")
            };
            let usual = (0..=header.default_target).rev().find(is_free);
            let col =
                usual.ok_or_else(|| Error::Options("no column is left to be the target".into()))?;
            roles[col] = Role::Target;
            targets.push(col);
        }
        let mut forced = vec![Forced::Nothing; header.n_cols()];
        for (names, kind) in [
            (&self.numeric, Forced::Number),
            (&self.categorical, Forced::Category),
            (&self.text, Forced::Text),
        ] {
            for col in header.find_all(names)? {
                if ![Forced::Nothing, kind].contains(&std::mem::replace(&mut forced[col], kind)) {
                    return Err(Error::Options(format!(
                        "column {} can be only one of numeric, categorical and text",
                        quoted(&header.names()[col])
                    )));
                }
            }
        }
        let mut directions = vec![0; header.n_cols()];
        for (names, direction) in [(&self.increasing, 1), (&self.decreasing, -1)] {
            for col in header.find_all(names)? {
                let name = quoted(&header.names()[col]);
                if roles[col] != Role::Input {
                    return Err(Error::Options(format!(
                        "column {name} is not an input, so it cannot be increasing or decreasing"
                    )));
                } else if std::mem::replace(&mut directions[col], direction) == -direction {
                    return Err(Error::Options(format!(
                        "column {name} cannot be both increasing and decreasing"
                    )));
                }
            }
        }
        let mut special = Vec::from_iter(self.special.iter().map(|code| code + 0.0));
        linalg_core::sort(&mut special);
        special.dedup();
        if special.len() > MOST_SPECIAL || !special.iter().all(|code| code.is_finite()) {
            return Err(Error::Options(format!(
                "special values must be finite numbers, and at most {MOST_SPECIAL}"
            )));
        }
        let not_negative = self.not_negative || self.exposure.is_some();
        let task = match (self.task, targets.as_slice()) {
            (Some(Task::Classify), _) if not_negative => {
                return Err(Error::Options("an exposure or a loss with a log link is for counts and amounts, and not for classes".into()));
            }
            _ if not_negative => Some(Task::Regress),
            (Some(Task::Classify), [_, _, ..]) => {
                return Err(Error::Options(
                    "classification takes one target column; several are for regression".into(),
                ));
            }
            (_, [_, _, ..]) => Some(Task::Regress),
            (None, &[col]) if forced[col] == Forced::Category => Some(Task::Classify),
            (None, &[col]) if forced[col] == Forced::Number => Some(Task::Regress),
            (task, _) => task,
        };
        Ok(Plan {
            roles,
            forced,
            targets,
            task,
            has_numeric_targets: task == Some(Task::Regress),
            not_negative,
            time,
            directions,
            special,
            compact: self.compact,
            more_to_come: self.more_to_come,
            labels: self.labels.clone(),
            sampled_from: self.sampled_from,
            max_levels: self
                .max_levels
                .unwrap_or(if self.compact { MAX_LEVELS } else { 100 }),
        })
    }
}

/// What the user, or a first pass, has said that a column is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Forced {
    Nothing,
    Number,
    Category,
    Text,
    /// Texts that a first pass took for lists, with this between their items.
    Items(char),
    /// Whole numbers that a first pass took for codes. They are levels if they repeat.
    Codes,
}

impl Forced {
    pub(super) fn splitter(self) -> Option<Splitter> {
        match self {
            Self::Text => Some(Splitter::Words),
            Self::Items(separator) => Some(Splitter::Items(separator)),
            _ => None,
        }
    }
}
