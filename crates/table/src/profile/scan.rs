//! The pass over a table that fills the tallies.

use super::options::Forced;
use super::{
    options::Plan,
    tally::{Shared, Tally},
    target,
    vocabulary::Vocabulary,
};
use crate::{
    Cell, DateOrder, Error, Frame, Result, Role, Table, Task,
    asides::Asides,
    date,
    encode::{
        Clock,
        roles::{self, lacks_target},
    },
    header::Declared,
    limits,
};

pub(super) struct Scan {
    pub(super) tallies: Vec<Tally>,
    pub(super) n_rows: usize,
    pub(super) n_dropped: usize,
    /// For each column, its missing cells in the rows that were dropped.
    pub(super) missing_in_dropped: Vec<usize>,
    pub(super) asides: Asides,
    /// The first cell that cannot serve in its role.
    pub(super) fault: Option<Error>,
}

impl Scan {
    pub(super) fn run(table: &mut Table, plan: &Plan) -> Result<Self> {
        let header = table.header();
        let is_category = |col: usize| matches!(plan.forced[col], Forced::Category | Forced::Codes);
        let label = plan
            .targets
            .first()
            .copied()
            .filter(|_| plan.task != Some(Task::Regress));
        let n_texts = plan
            .forced
            .iter()
            .filter(|forced| forced.splitter().is_some())
            .count();
        let tally = |col: usize| {
            let splitter = plan.forced[col].splitter();
            let mut tally = Tally::new(
                Some(col) == label
                    || splitter.is_some()
                    || is_category(col)
                    || header.declared[col] == Declared::Category,
            );
            if let Some(splitter) = splitter {
                tally.words.get_or_insert_default().vocabulary =
                    Some(Vocabulary::new(splitter, n_texts));
            }
            tally
        };
        let tallies = (0..header.n_cols()).map(tally).collect();
        let mut scan = Self {
            tallies,
            n_rows: 0,
            n_dropped: 0,
            missing_in_dropped: vec![0; header.n_cols()],
            asides: Asides::default(),
            fault: None,
        };
        // Labels have a budget of their own, so that other columns cannot crowd them out.
        let mut shared =
            [limits::MAX_LEVELS, limits::CLASSES + 1].map(|most| Shared::new(header, most));
        let checked: Vec<usize> = (0..header.n_cols())
            .filter(|&col| match plan.roles[col] {
                Role::Weight | Role::Group | Role::Exposure | Role::Offset => true,
                role => plan.time == Some(col) || role == Role::Target && plan.not_negative,
            })
            .collect();
        for (col, &role) in plan.roles.iter().enumerate() {
            if Some(col) == label || role == Role::Group || is_category(col) {
                table.keep_spelling(col);
            }
            if role == Role::Unused && plan.time != Some(col) {
                table.ignore(col);
            }
        }
        table.try_for_each(|frame| {
            for row in 0..frame.n_rows() {
                if scan.add_row(frame, row, plan, label, &mut shared) && scan.fault.is_none() {
                    scan.fault = checked
                        .iter()
                        .find_map(|&col| check_role(frame, row, col, plan).err());
                }
            }
            if !frame.header().is_sparse {
                scan.asides.data_rows(frame);
            }
            match label.filter(|&col| target::is_hopeless(&scan.tallies[col], plan.task)) {
                Some(col) => Err(target::too_many_classes(
                    &frame.header().place.in_column(&frame.header().names()[col]),
                )),
                None => Ok(()),
            }
        })?;
        for (tally, declared) in scan.tallies.iter_mut().zip(&table.header().declared) {
            tally.add_zeros(scan.n_rows, &mut shared[0]);
            if let Some(words) = tally
                .words
                .as_mut()
                .filter(|_| *declared != Declared::Category)
            {
                words.levels.merge_respellings();
            }
        }
        Ok(scan)
    }

    /// False if the row is dropped.
    #[inline]
    fn add_row(
        &mut self,
        frame: &Frame,
        row: usize,
        plan: &Plan,
        label: Option<usize>,
        shared: &mut [Shared; 2],
    ) -> bool {
        let ((slots, cols), line) = (frame.row(row), frame.lines[row]);
        let col_at = |at: usize| cols.map_or(at, |cols| cols[at] as usize);
        if lacks_target(frame, row, &plan.targets, plan.has_numeric_targets) {
            self.n_dropped += 1;
            for (at, &slot) in slots.iter().enumerate() {
                self.missing_in_dropped[col_at(at)] +=
                    usize::from(frame.value(slot) == Cell::Missing);
            }
            return false;
        }
        self.n_rows += 1;
        for (at, &slot) in slots.iter().enumerate() {
            let col = col_at(at);
            let tally = &mut self.tallies[col];
            match slot.as_number() {
                Some(number) if !tally.counts_numbers => {
                    tally.numbers.add(number, shared[0].sample_len)
                }
                _ => {
                    let shared = &mut shared[usize::from(Some(col) == label)];
                    tally.add(frame.value(slot), frame.spelling(slot), line, shared);
                }
            }
        }
        true
    }
}

fn check_role(frame: &Frame, row: usize, col: usize, plan: &Plan) -> Result<()> {
    if plan.time == Some(col) {
        // Which order the dates are in is for the whole column to show.
        let time = |order| {
            roles::time(
                frame,
                row,
                Clock {
                    col,
                    order: Some(order),
                    first_year: date::FIRST_YEAR,
                },
            )
        };
        time(DateOrder::Dmy)
            .or_else(|_| time(DateOrder::Mdy))
            .or_else(|_| time(DateOrder::Ymd))?;
    }
    match plan.roles[col] {
        Role::Target => roles::check_not_negative(frame, row, col),
        Role::Weight => frame.weight(row, col).map(drop),
        role @ (Role::Exposure | Role::Offset) => roles::known(role, frame, row, col).map(drop),
        Role::Group if frame.cell(row, col) == Cell::Missing => {
            roles::group(frame, row, col).map(drop)
        }
        _ => Ok(()),
    }
}
