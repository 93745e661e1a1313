//! The decisions of a profile that the user should know of.

use super::options::Forced;
use super::{Profile, options::Plan, scan::Scan};
use crate::{
    Column, Kind, Note, Role, Task,
    encode::{Coding, DateStyle},
    number,
    text::lookalikes,
    unit::Unit,
};

impl Profile {
    /// `findings` are what the first pass found, in order of column.
    pub(super) fn find_notes(
        &self,
        plan: &Plan,
        scan: &Scan,
        findings: &[(usize, Forced)],
    ) -> Vec<Note> {
        let names = |keep: &dyn Fn(usize, &Column) -> bool| {
            let columns = self.columns.iter().enumerate();
            let kept = columns
                .filter(|&(col, column)| plan.roles[col] == Role::Input && keep(col, column));
            let names: Vec<String> = kept.map(|(_, column)| column.name.clone()).collect();
            (!names.is_empty()).then_some(names)
        };
        let coded = |keep: fn(&Coding) -> bool| {
            names(&|_, column| column.coding.as_ref().is_some_and(keep))
        };
        let mut notes = Vec::from_iter(self.task_note());
        notes.extend((self.n_dropped > 0).then_some(Note::NoTarget {
            rows: self.n_dropped,
        }));
        for kind in [
            Kind::Index,
            Kind::Identifier,
            Kind::Category,
            Kind::Text,
            Kind::Constant,
            Kind::Empty,
        ] {
            let columns = names(&|_, column| column.kind == kind && column.coding.is_none());
            notes.extend(columns.map(|columns| Note::LeftOut { kind, columns }));
        }
        notes.extend(coded(Coding::has_flag).map(|columns| Note::Filled { columns }));
        let pooled = coded(|coding| matches!(coding, Coding::Category { other: true, .. }));
        notes.extend(pooled.map(|columns| Note::Pooled { columns }));
        notes.extend(
            self.columns
                .iter()
                .filter_map(|column| self.lookalike_note(column))
                .take(5),
        );
        let found = |is: fn(Forced) -> bool| {
            names(&|col, column| {
                let at = findings.binary_search_by_key(&col, |finding| finding.0);
                at.is_ok_and(|at| is(findings[at].1))
                    && column
                        .coding
                        .as_ref()
                        .is_some_and(|coding| !coding.texts().is_empty())
            })
        };
        notes.extend(
            found(|it| it == Forced::Category).map(|columns| Note::MixedLevels { columns }),
        );
        notes.extend(found(|it| it == Forced::Codes).map(|columns| Note::Codes { columns }));
        notes.extend(
            found(|it| matches!(it, Forced::Text | Forced::Items(' ')))
                .map(|columns| Note::Words { columns }),
        );
        notes.extend(
            found(|it| matches!(it, Forced::Items(';' | '|' | ',')))
                .map(|columns| Note::Tags { columns }),
        );
        let merged = self
            .columns
            .iter()
            .zip(&scan.tallies)
            .filter(|(column, tally)| {
                column.kind == Kind::Category
                    && matches!(column.role, Role::Input | Role::Target)
                    && tally
                        .words
                        .as_ref()
                        .is_some_and(|words| words.levels.has_respellings)
            });
        let columns = Vec::from_iter(merged.map(|(column, _)| column.name.clone()));
        notes.extend((!columns.is_empty()).then_some(Note::Merged { columns }));
        let bounded = names(&|col, column| {
            column.kind == Kind::Number
                && scan.tallies[col]
                    .words
                    .as_ref()
                    .is_some_and(|words| words.quantities.unit == Some(Unit::Plain))
        });
        notes.extend(bounded.map(|columns| Note::Bounds { columns }));
        let percent = coded(|coding| {
            matches!(
                coding,
                Coding::Number {
                    unit: Some(Unit::Mixed),
                    ..
                }
            )
        });
        notes.extend(percent.map(|columns| Note::MixedPercent { columns }));
        let offsets = coded(|coding| {
            matches!(
                coding,
                Coding::Date {
                    style: Some(DateStyle {
                        has_offsets: None,
                        ..
                    }),
                    ..
                }
            )
        });
        notes.extend(offsets.map(|columns| Note::MixedOffsets { columns }));
        notes
    }

    fn task_note(&self) -> Option<Note> {
        let task = self.task.filter(|_| self.task_was_guessed)?;
        let column = &self.columns[self.targets[0]];
        let has_numbers = self
            .labels
            .iter()
            .any(|label| number::is_number_somewhere(label));
        Some(Note::TaskGuessed {
            column: column.name.clone(),
            reason: column.reason.clone(),
            other: match task {
                Task::Regress => Some(Task::Classify),
                Task::Classify => has_numbers.then_some(Task::Regress),
            },
        })
    }

    fn lookalike_note(&self, column: &Column) -> Option<Note> {
        let (a, b) = lookalikes(match column.role {
            Role::Target => &self.labels,
            _ => column.levels(),
        })?;
        Some(Note::Lookalikes {
            column: column.name.clone(),
            a: a.into(),
            b: b.into(),
        })
    }
}
