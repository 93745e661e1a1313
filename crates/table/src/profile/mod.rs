//! Looks at every row of a table, and decides what each column is.

mod counts;
mod dates;
mod decide;
mod notes;
mod options;
mod scan;
mod sighting;
mod tally;
mod target;
mod vocabulary;

use self::{
    decide::{Decision, Evidence},
    options::Plan,
    scan::Scan,
};
pub use options::ColumnOptions;

use crate::{
    Column, Encoder, Error, Header, Kind, Note, Result, Role, Table, Task, advice,
    advice::Setting,
    encode::{Clock, Coding, in_words},
    header::{Declared, WIDE},
    records::Constraint,
    unit::Unit,
};
use options::Forced;

/// What each column of a table holds, and what is done with it.
///
/// A table that can be read but not learned from, such as one with a word among its numbers, still
/// has a profile; the fault is the error of [`Profile::encoder`].
#[derive(Clone, Debug)]
pub struct Profile {
    n_rows: usize,
    n_dropped: usize,
    columns: Vec<Column>,
    targets: Vec<usize>,
    task: Option<Task>,
    task_was_guessed: bool,
    labels: Vec<String>,
    named: bool,
    clock: Option<Clock>,
    notes: Vec<Note>,
    input_fault: Option<Error>,
    target_fault: Option<Error>,
}

impl Profile {
    /// Reads `table` once, or twice if a column turns out to hold codes or free text. Memory does not
    /// grow with the rows.
    pub fn new(table: &mut Table, options: &ColumnOptions) -> Result<Self> {
        let mut plan = options.plan(table.header())?;
        let mut scan = Scan::run(table, &plan)?;
        if scan.n_rows + scan.n_dropped == 0 {
            return Err(crate::error::no_rows(&table.header().place));
        }
        let mut profile = Self::decide(table.header(), &scan, &plan);
        let findings = profile.findings(table.header(), &scan, &plan);
        let has_gaps = !plan.has_numeric_targets
            && plan.task.is_none()
            && plan.targets.iter().any(|&col| {
                table.header().declared[col] != Declared::Category
                    && target::has_gaps(&scan.tallies[col])
            });
        if has_gaps || !findings.is_empty() {
            plan.has_numeric_targets |= has_gaps;
            for &(col, found) in &findings {
                plan.forced[col] = found;
            }
            drop((scan, profile));
            scan = Scan::run(table, &plan)?;
            profile = Self::decide(table.header(), &scan, &plan);
        }
        if plan.compact {
            profile.make_sparse(&scan, &plan);
        }
        profile.notes = profile.find_notes(&plan, &scan, &findings);
        Ok(profile)
    }

    /// The columns that need a second pass, since the first counted neither their numbers as levels
    /// nor their terms.
    fn findings(&self, header: &Header, scan: &Scan, plan: &Plan) -> Vec<(usize, Forced)> {
        let finding = |col: usize| {
            let (tally, column) = (&scan.tallies[col], &self.columns[col]);
            let evidence = Evidence {
                header,
                col,
                tally,
                forced: plan.forced[col],
                plan,
            };
            match column.coding {
                _ if plan.roles[col] != Role::Input || column.kind == Kind::Date => None,
                _ if let Some(separator) = evidence.separator(column.kind) => {
                    Some(Forced::Items(separator))
                }
                Some(Coding::Category { .. })
                    if tally.numbers.count > 0 && !tally.counts_numbers =>
                {
                    Some(Forced::Category)
                }
                None if column.kind == Kind::Text
                    && plan.compact
                    && evidence.forced != Forced::Text =>
                {
                    Some(Forced::Text)
                }
                _ => {
                    (column.kind != Kind::Index && evidence.may_be_codes()).then_some(Forced::Codes)
                }
            }
        };
        (0..self.columns.len())
            .filter_map(|col| Some((col, finding(col)?)))
            .collect()
    }

    /// In a wide table of mostly zeros, the columns that are mostly zero are not expanded.
    fn make_sparse(&mut self, scan: &Scan, plan: &Plan) {
        let complete = || {
            let inputs = scan
                .tallies
                .iter()
                .enumerate()
                .filter(|(col, _)| plan.roles[*col] == Role::Input);
            inputs.filter(|(_, tally)| tally.numbers.count == scan.n_rows)
        };
        let (n_cols, n_zeros) = (
            complete().count(),
            complete()
                .map(|(_, tally)| tally.numbers.n_zeros as f64)
                .sum::<f64>(),
        );
        if n_cols <= WIDE || n_zeros < 0.9 * n_cols as f64 * scan.n_rows as f64 {
            return;
        }
        for (col, tally) in complete() {
            let Column {
                coding, constraint, ..
            } = &mut self.columns[col];
            if matches!(
                coding,
                Some(Coding::Number {
                    unit: Some(Unit::Plain),
                    ..
                })
            ) && 2 * tally.numbers.n_zeros >= scan.n_rows
                && constraint.direction == 0
                && !(constraint.special.iter())
                    .any(|code| (tally.numbers.min..=tally.numbers.max).contains(code))
            {
                (*coding, *constraint) = (Some(Coding::Sparse), Constraint::default());
            }
        }
    }

    fn decide(header: &Header, scan: &Scan, plan: &Plan) -> Self {
        let mut profile = Self {
            n_rows: scan.n_rows,
            n_dropped: scan.n_dropped,
            columns: Vec::with_capacity(header.n_cols()),
            targets: plan.targets.clone(),
            task: None,
            task_was_guessed: plan.task.is_none(),
            labels: Vec::new(),
            named: header.has_names(),
            notes: Vec::new(),
            clock: None,
            input_fault: scan.asides.refusal(header).or(scan.fault.clone()),
            target_fault: None,
        };
        let evidence = |col: usize| Evidence {
            header,
            col,
            tally: &scan.tallies[col],
            forced: plan.forced[col],
            plan,
        };
        for col in 0..header.n_cols() {
            let column = profile.decide_column(&evidence(col), plan, scan.missing_in_dropped[col]);
            profile.columns.push(column);
        }
        // A counter that is all there is must be the variable itself, as in y = f(0), f(1), ...
        if !profile
            .columns
            .iter()
            .any(|column| column.role == Role::Input)
        {
            for (col, column) in profile.columns.iter_mut().enumerate() {
                if column.kind == Kind::Index && plan.roles[col] == Role::Input {
                    let Decision {
                        kind,
                        reason,
                        coding,
                    } = evidence(col).as_numbers();
                    *column = Column {
                        kind,
                        reason,
                        coding,
                        role: Role::Input,
                        ..column.clone()
                    };
                }
            }
        }
        if scan.n_rows == 0 {
            let place = header.place.in_column(&header.names()[plan.targets[0]]);
            profile.target_fault = Some(place.invalid(
                "the target is missing in every row",
                advice!["name another column with {}", Setting::Target],
            ));
        } else if scan.n_rows == 1 && !plan.targets.is_empty() {
            profile.target_fault = Some(header.place.invalid(
                "only one row has a target, and that is too few to learn from",
                "give more rows",
            ));
        } else if !profile
            .columns
            .iter()
            .any(|column| column.role == Role::Input)
            && !plan.targets.is_empty()
        {
            let help = match header.n_cols() {
                1 => advice![
                    "the table has one column; if it should have more, pass {}",
                    Setting::Delimiter
                ],
                _ => {
                    advice![
                        "see why with `ferrelm inspect`, and keep a column with {} or {}",
                        Setting::Numeric,
                        Setting::Categorical
                    ]
                }
            };
            profile.target_fault.get_or_insert(
                header
                    .place
                    .invalid("no column is left to predict from", help),
            );
        }
        profile
    }

    fn decide_column(
        &mut self,
        evidence: &Evidence<'_>,
        plan: &Plan,
        missing_in_dropped: usize,
    ) -> Column {
        let (tally, mut role) = (evidence.tally, plan.roles[evidence.col]);
        let Decision {
            mut kind,
            mut reason,
            mut coding,
        } = evidence.decide().unwrap_or_else(|fault| {
            let reason = fault.to_string();
            if role == Role::Input || plan.time == Some(evidence.col) {
                self.input_fault.get_or_insert(fault);
            }
            Decision {
                kind: Kind::Mixed,
                reason,
                coding: None,
            }
        });
        if plan.time == Some(evidence.col) {
            let (order, first_year) = match coding {
                Some(Coding::Date {
                    order, first_year, ..
                }) => (order, first_year),
                _ => (evidence.header.date_order, crate::date::FIRST_YEAR),
            };
            self.clock = Some(Clock {
                col: evidence.col,
                order,
                first_year,
            });
            reason.insert_str(0, "the time of each row, ");
        }
        match role {
            Role::Group => (kind, reason) = (Kind::Category, "the group of each row".into()),
            Role::Input if coding.is_none() => role = Role::Unused,
            Role::Input => {}
            Role::Unused => reason = crate::encode::IGNORED.into(),
            Role::Weight | Role::Exposure | Role::Offset => {
                (kind, reason) = (Kind::Number, format!("the {role} of each row"))
            }
            Role::Target => match target::decide(evidence, plan.task) {
                Ok(target) => {
                    kind = if target.task == Task::Classify {
                        Kind::Category
                    } else {
                        Kind::Number
                    };
                    (self.task, self.labels, reason) =
                        (Some(target.task), target.labels, target.reason);
                }
                Err(fault) => {
                    self.target_fault.get_or_insert(fault);
                }
            },
        }
        coding = coding.filter(|_| role == Role::Input);
        let constraint = self.constraint(evidence, coding.as_ref());
        reason += &in_words(&constraint);
        let placeholders = if matches!(kind, Kind::Number | Kind::Date) {
            tally.n_placeholders()
        } else {
            0
        };
        let missing = tally.missing + placeholders + missing_in_dropped;
        Column {
            name: evidence.header.names()[evidence.col].clone(),
            kind,
            role,
            missing,
            reason,
            coding,
            constraint,
        }
    }

    fn constraint(&mut self, evidence: &Evidence<'_>, coding: Option<&Coding>) -> Constraint {
        let Evidence {
            header, col, plan, ..
        } = *evidence;
        let mut constraint = Constraint {
            direction: plan.directions[col],
            special: Vec::new(),
        };
        match coding {
            Some(Coding::Number { .. }) if plan.time != Some(col) => {
                constraint.special.clone_from(&plan.special)
            }
            Some(Coding::Category { .. } | Coding::Words { .. }) if constraint.direction != 0 => {
                self.input_fault.get_or_insert(header.place.in_column(&header.names()[col]).invalid(
                    "it holds categories or text, which have no order to increase or decrease along",
                    "write it as numbers, or take the constraint off it",
                ));
            }
            _ => {}
        }
        constraint
    }

    /// The number of rows that have a target.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of rows that are left out because they have no target.
    pub fn n_dropped(&self) -> usize {
        self.n_dropped
    }

    /// Every column, in the table's order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// What the target is taken as, if it can be learned.
    pub fn task(&self) -> Option<Task> {
        self.task
    }

    /// The decisions that the user should know of, and how to override them.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The first fault in the inputs, such as a word among numbers.
    pub fn check_inputs(&self) -> Result<()> {
        self.input_fault.clone().map_or(Ok(()), Err)
    }

    /// The encoder that carries out these decisions, or the first reason why there can be none.
    pub fn encoder(&self) -> Result<Encoder> {
        self.check_inputs()?;
        match (self.task, &self.target_fault) {
            (_, Some(fault)) => Err(fault.clone()),
            (Some(task), None) => Encoder::new(
                self.columns.iter().map(Column::without_range).collect(),
                self.targets.clone(),
                task,
                self.labels.clone(),
                self.named,
                self.clock,
            ),
            (None, None) => Err(Error::Options("there is no target column".into())),
        }
    }
}
