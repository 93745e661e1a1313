//! The pass over a table that fills the tallies.

use super::{
    decide::Forced,
    options::Plan,
    tally::{MAX_LEVELS, Shared, Tally},
    target,
    vocabulary::Vocabulary,
};
use crate::{
    Cell, DateOrder, Error, Frame, Header, Result, Role, Table, Task,
    encode::roles::{self, lacks_target},
    header::Declared,
    limits,
    text::folded,
};

pub(super) struct Scan {
    pub(super) tallies: Vec<Tally>,
    pub(super) n_rows: usize,
    pub(super) n_dropped: usize,
    /// For each column, its missing cells in the rows that were dropped.
    pub(super) missing_in_dropped: Vec<usize>,
    last_row: Option<Frame>,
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
            .filter(|&&forced| forced == Forced::Text)
            .count();
        let tally = |col: usize| {
            let is_text = plan.forced[col] == Forced::Text;
            let mut tally = Tally::new(
                Some(col) == label
                    || is_text
                    || is_category(col)
                    || header.declared[col] == Declared::Category,
            );
            if is_text {
                tally.words.get_or_insert_default().vocabulary = Some(Vocabulary::new(n_texts));
            }
            tally
        };
        let tallies = (0..header.n_cols()).map(tally).collect();
        let mut scan = Self {
            tallies,
            n_rows: 0,
            n_dropped: 0,
            missing_in_dropped: vec![0; header.n_cols()],
            last_row: None,
            fault: None,
        };
        // Labels have a budget of their own, so that other columns cannot crowd them out.
        let mut shared = [MAX_LEVELS, limits::CLASSES + 1].map(|most| Shared::new(header, most));
        let checked: Vec<usize> = (0..header.n_cols())
            .filter(|&col| match plan.roles[col] {
                Role::Weight | Role::Group | Role::Exposure => true,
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
            scan.last_row = Some(frame.select_rows(frame.n_rows().checked_sub(1)));
            match label.filter(|&col| target::is_hopeless(&scan.tallies[col], plan.task)) {
                Some(col) => Err(target::too_many_classes(
                    &frame.header().place.in_column(&frame.header().names()[col]),
                )),
                None => Ok(()),
            }
        })?;
        for tally in &mut scan.tallies {
            tally.add_zeros(scan.n_rows, &mut shared[0]);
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

    /// A spreadsheet's row of totals, which would otherwise be learned as a huge outlier.
    pub(super) fn totals_row(&self, header: &Header, plan: &Plan) -> Option<Error> {
        let last = self.last_row.as_ref().filter(|last| {
            last.n_rows() == 1
                && self.n_rows > 5
                && !lacks_target(last, 0, &plan.targets, plan.has_numeric_targets)
        })?;
        let is_sum = |col: &usize| {
            let numbers = &self.tallies[*col].numbers;
            let is_close = |value: f64| {
                value != 0.0 && (numbers.sum - 2.0 * value).abs() <= 1e-3 * value.abs()
            };
            plan.roles[*col] != Role::Unused
                && matches!(last.cell(0, *col), Cell::Number(value) if is_close(value))
        };
        let is_titled = (0..header.n_cols()).any(|col| matches!(last.cell(0, col), Cell::Text(text) if matches!(folded(text).trim_end_matches(':'), "total" | "totals" | "grandtotal" | "sum")));
        let n_sums = (0..header.n_cols()).filter(is_sum).count();
        let n_numbers = (0..header.n_cols())
            .filter(|&col| matches!(last.cell(0, col), Cell::Number(_)))
            .count();
        (n_sums >= 1 && is_titled || n_sums >= 3 && n_sums == n_numbers).then(|| {
            header.place.at_line(last.lines[0]).invalid(
                "the last row holds the totals of the rows above it",
                "remove that row",
            )
        })
    }
}

fn check_role(frame: &Frame, row: usize, col: usize, plan: &Plan) -> Result<()> {
    if plan.time == Some(col) {
        // Which order the dates are in is for the whole column to show.
        let time = |order| roles::time(frame, row, col, Some(order));
        time(DateOrder::Dmy).or_else(|_| time(DateOrder::Mdy))?;
    }
    match plan.roles[col] {
        Role::Target => roles::check_not_negative(frame, row, col),
        Role::Weight => frame.weight(row, col).map(drop),
        Role::Exposure => roles::exposure(frame, row, col).map(drop),
        Role::Group if frame.cell(row, col) == Cell::Missing => {
            roles::group(frame, row, col).map(drop)
        }
        _ => Ok(()),
    }
}
