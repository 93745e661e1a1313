use super::decide::Forced;
use crate::{Error, Header, Result, Role, Task, error::quoted};

/// What to do with the columns of a table. Each is given by its name, or by its position from 1.
#[derive(Clone, Debug)]
#[must_use]
pub struct ColumnOptions {
    /// `None` for the format's usual target.
    targets: Option<Vec<String>>,
    ignore: Vec<String>,
    categorical: Vec<String>,
    numeric: Vec<String>,
    weight: Option<String>,
    pub(super) task: Option<Task>,

    pub(super) max_levels: usize,
}

impl Default for ColumnOptions {
    fn default() -> Self {
        Self {
            targets: None,
            ignore: Vec::new(),
            categorical: Vec::new(),
            numeric: Vec::new(),
            weight: None,
            task: None,

            max_levels: 100,
        }
    }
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

    /// Whether the target is classes or numbers.
    pub fn task(mut self, task: Task) -> Self {
        self.task = Some(task);
        self
    }

    /// The most levels of one category that get an input of their own. The default is 100.
    pub fn max_levels(mut self, levels: usize) -> Self {
        self.max_levels = levels;
        self
    }

    pub(super) fn plan(&self, header: &Header) -> Result<Plan> {
        if self.max_levels == 0 {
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
        assign(self.weight.as_slice(), Role::Weight)?;
        let mut targets = assign(self.targets.as_deref().unwrap_or(&[]), Role::Target)?;
        if self.targets.is_none() {
            // pandas writes its index after the last column of a Parquet file.
            let is_free = |&col: &usize| {
                roles[col] == Role::Input && !header.names()[col].starts_with("__index_level_")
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
        ] {
            for col in header.find_all(names)? {
                if ![Forced::Nothing, kind].contains(&std::mem::replace(&mut forced[col], kind)) {
                    return Err(Error::Options(format!(
                        "column {} cannot be both numeric and categorical",
                        quoted(&header.names()[col])
                    )));
                }
            }
        }
        let task = match (self.task, targets.as_slice()) {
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
        })
    }
}
